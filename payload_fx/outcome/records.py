"""The parts of an outcome: edits that did not land as they were sent, and verdicts on suspicious ones."""

from typing import Literal, TypeAlias

from attrs import field, frozen

from payload_fx.access.gate import Reason
from payload_fx.edits.edit import AboutEdit, Edit, Placed
from payload_fx.edits.rebase import Cause
from payload_fx.problems import Location
from payload_fx.records import ADDED, Record


@frozen
class Blocked(AboutEdit):
    """An edit that the gate did not let in, and the `reason`. The rest of the reply may have landed."""

    edit: Edit
    reason: Reason
    rule: str | None
    """The exclusion or the rule that decided, if one did. It is for the host alone."""
    agent_path: str
    blind: bool
    """The path leads through a place that the agent cannot read."""
    message: str | None = field(default=None, metadata=ADDED)
    """What the agent is told of the rule that it breaks."""


@frozen
class Pending(Placed):
    """Edits that a rule holds for a person. They are not applied until `approve` is given the `id`."""

    id: str
    at: Location
    edits: tuple[Edit, ...]
    """Their paths are positions in the outcome's `before`."""
    rule: int
    """Its position among the policy's rules, from 1."""
    agent_path: str
    message: str
    lifted: tuple[int, ...] = ()
    """The rules that people have already lifted for these edits."""


@frozen
class Approval(Record):
    """The record of a person's approval: which held edits it let land, and who gave it."""

    id: str
    by: str
    lifted: tuple[int, ...]
    """The positions of the rules that do not hold these edits back."""


@frozen
class Conflict(AboutEdit):
    """An edit that met someone else's change. Its path is a position in the payload that was handed off."""

    edit: Edit
    cause: Cause
    overwritten: bool
    """The edit landed all the same, under `on_conflict="overwrite"`."""
    agent_path: str | None
    """`None` where the agent cannot read, and so is not told."""
    message: str | None = field(default=None, metadata=ADDED)
    """For a `replace_text`, what has become of its passage."""


@frozen
class Withheld(AboutEdit):
    """An edit that the gate let in, and that was taken back because it was not confirmed as meant."""

    edit: Edit
    agent_path: str
    blind: bool = field(default=False, metadata=ADDED)
    """The agent cannot read the place, and is not told: whether it was suspicious depends on what it held."""
    follows: bool = field(default=False, metadata=ADDED)
    """It only went with a rejected edit: in an atomic reply, or as the other half of a move."""
    partly: bool = field(default=False, metadata=ADDED)
    """Only the passages that it lost were put back. The rest of it is among the outcome's `edits`."""


Status: TypeAlias = Literal["intended", "unintended", "unanswered"]


@frozen(kw_only=True)
class Verdict(Placed):
    """A review's answer on one suspicious change: whether it was meant, and whether it stays."""

    question_id: str
    at: Location
    status: Status
    probability: float | None
    explanation: str
    accepted: bool
    """Whether the change stays. For an unanswered question the review's `on_unanswered` decides."""
    reason: str | None = None
    """A code for why the question is unanswered."""
