"""All that came of one reply."""

from attrs import field, frozen

from payload_fx.access.policy import Policy
from payload_fx.edits.edit import Edit
from payload_fx.edits.origin import Origin
from payload_fx.edits.rebase import OnConflict
from payload_fx.outcome.findings import Finding
from payload_fx.outcome.receipt import write_receipt
from payload_fx.outcome.records import Approval, Blocked, Conflict, Pending, Verdict, Withheld
from payload_fx.records import ADDED, Record
from payload_fx.replies.forms import Form
from payload_fx.replies.intents import Note
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Json, Limits, Slot


@frozen
class Applied(Record):
    """How many edits of each kind landed. A subtree added or deleted is one edit, and a move is an update."""

    additions: int
    updates: int
    deletions: int


@frozen(kw_only=True)
class Outcome(Record):
    """What came of one reply: the new `payload`, the `edits` that landed, and what did not land and why.

    It is for the host, since it holds hidden values too. Only `receipt` is for the agent.
    """

    derived = ("agent", "applied", "requires_feedback", "receipt")

    payload: Json = field(repr=False)
    edits: tuple[Edit, ...]
    """What was accepted. Patched into `before`, they give `payload`."""
    blocked: tuple[Blocked, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    pending: tuple[Pending, ...] = field(default=(), metadata=ADDED)
    approval: Approval | None = field(default=None, metadata=ADDED)
    """Set if the outcome is that of `approve`."""
    notes: tuple[Note, ...] = ()
    findings: tuple[Finding, ...] = ()
    verdicts: tuple[Verdict, ...] = ()
    """One for each finding, once the outcome is settled."""
    before: Json = field(repr=False)
    handed: Slot = field(default=ABSENT, repr=False)
    """The payload that was handed off, if it is not `before`."""
    policy: Policy = field(repr=False)
    form: Form
    reply: Json = field(repr=False)
    reasoning: str | None = field(default=None, repr=False)
    on_conflict: OnConflict = "keep"
    ignore_stray_keys: bool = False
    merge_text: bool = field(default=False, metadata=ADDED)
    # The rest is what `settle` needs. A ledger keeps only settled results, so equality leaves it out.
    origins: tuple[Origin, ...] = field(default=(), repr=False, eq=False, metadata=ADDED)
    """One for each edit, or none if every edit stands alone, at the position that the agent aimed at."""
    atomic: bool = field(default=False, repr=False, eq=False, metadata=ADDED)
    limits: Limits = field(default=DEFAULT_LIMITS, repr=False, eq=False, metadata=ADDED)
    _is_committed: bool = field(default=False, init=False, repr=False, eq=False)
    """Set by `commit`, and lost by any changed copy. Only then are the edits known to lead to the payload."""

    @property
    def agent(self) -> str | None:
        """The agent's name in its policy, or `None`."""
        return self.policy.agent

    @property
    def applied(self) -> Applied:
        """The numbers of additions, updates and deletions that landed."""
        ops = [edit.op for edit in self.edits]
        return Applied(ops.count("add"), ops.count("update") + ops.count("move"), ops.count("delete"))

    @property
    def requires_feedback(self) -> bool:
        """Whether there are findings that no review has settled yet."""
        return bool(self.findings) and not self.verdicts

    @property
    def complete(self) -> bool:
        """Whether all that was asked landed: nothing was blocked, skipped, held, withheld or in conflict."""
        is_lost = any(not conflict.overwritten for conflict in self.conflicts)
        is_stopped = self.blocked or self.withheld or self.pending
        return not (is_stopped or is_lost or any(note.is_loss for note in self.notes))

    @property
    def receipt(self) -> str:
        """What the agent is told: what did not land, why, and what it may write.

        >>> handoff = fx.hand_off({"note": "", "total": 9}, {"read": ["*"], "write": ["note"]}).unwrap()
        >>> print(fx.hand_back(handoff, {"updateElements": {"total": 0}}).unwrap().receipt)
        Blocked:
        - total: you may not update this
        You may write: note
        """
        return write_receipt(
            self.policy, self.blocked, self.conflicts, self.withheld, self.notes, self.pending
        )
