"""The one place where an `Outcome` is made, and so where all that must hold of a final payload is checked.

A fresh reply, a late one, a revert and a settled review all end here. Each brings the edits that the gate has
accepted. `commit` drops those that cannot stand without others, applies the rest, and holds the result to the
rules, the options, the limits and the schema.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import TypeAlias, get_args

from attrs import astuple, define, evolve, field
from toolz import concat, unique

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.gate import Proposal
from payload_fx.access.policy import guard_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.origin import Accepted, Current, HandedAt, Origin, falling_with
from payload_fx.edits.patch import patch
from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.holding import Holding, with_ids
from payload_fx.exchange.restoring import with_passages_back
from payload_fx.exchange.schema import require_schema
from payload_fx.outcome.analyzer import analyze
from payload_fx.outcome.container_rules import Sent
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Finding, Thresholds
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.receipt import why_blocked, why_in_conflict
from payload_fx.outcome.records import Approval, Blocked, Conflict, Pending, Verdict, Withheld
from payload_fx.problems import Location, Problem, ProblemCode, Refusal, format_path, require_choice
from payload_fx.replies.forms import Form
from payload_fx.replies.intents import Note
from payload_fx.values import ABSENT, STORED_LIMITS, Json, Limits, Slot, freeze

Check: TypeAlias = Callable[[Json, Json], str | None]
"""Is given the payload before a reply and after it. Text refuses the reply, and is told to the agent."""

_FORMS, _ON_CONFLICT = get_args(Form), get_args(OnConflict)


@define
class Options:
    form: Form = "request"
    on_conflict: OnConflict = "keep"
    strict: bool = False
    atomic: bool = False
    analysis: Thresholds | None = DEFAULT_THRESHOLDS
    ignore_stray_keys: bool = False
    merge_text: bool = False

    def __attrs_post_init__(self) -> None:
        require_choice("form", self.form, _FORMS)
        require_choice("on_conflict", self.on_conflict, _ON_CONFLICT)
        if self.analysis is not None and self.analysis is not DEFAULT_THRESHOLDS:
            numbers = astuple(self.analysis) if isinstance(self.analysis, Thresholds) else [None]
            if not all(isinstance(number, int | float) for number in numbers):
                raise Refusal("bad_option", "`analysis` is a Thresholds of numbers, or None for off")


@define
class Submission:
    """A change that has been through the gate: what may land on `before`, and what has been stopped."""

    handed: Disclosure
    before: Json
    options: Options
    limits: Limits
    reply: Json = None
    reasoning: str | None = None
    is_revert: bool = False
    accepted: list[Accepted] = field(factory=list)
    idle: list[Accepted] = field(factory=list)
    """Writes to hidden places that change nothing. Rules judge them, or a right guess would show."""
    agreed: list[Proposal] = field(factory=list)
    """Late writes to hidden places that would have overwritten someone else's, had the value been another."""
    broken: set[int] = field(factory=set)
    """The groups that have lost an edit."""
    blocked: list[Blocked] = field(factory=list)
    conflicts: list[Conflict] = field(factory=list)
    notes: list[Note] = field(factory=list)
    pending: tuple[Pending, ...] = ()
    approval: Approval | None = None
    sent_lists: Collection[Location] = ()
    """The lists that the reply sent back in full, so that an item can go without being named."""
    edited_texts: Collection[Location] = ()
    """The texts that the reply did not send back, so that no passage can go without being quoted."""


def commit(submission: Submission, reviewed: Sequence[tuple[Finding, Verdict]] = ()) -> Outcome:
    """`reviewed` are the findings about these very edits, if a review has ruled on them."""
    if reviewed and not submission.options.atomic:
        doubted = [finding for finding, verdict in reviewed if not verdict.accepted]
        if amended := with_passages_back(submission.before, submission.accepted, doubted, submission.handed):
            # A text with its passage back may break a rule, the schema or a limit. Then all its edit goes.
            with suppress(Refusal):
                outcome = _commit(submission, reviewed, amended)
                if {edit for edit, _ in amended.values()}.issubset(outcome.edits):
                    return outcome
    return _commit(submission, reviewed, {})


def _commit(
    submission: Submission, reviewed: Sequence[tuple[Finding, Verdict]], amended: Mapping[int, Accepted]
) -> Outcome:
    """`amended` is what lands in place of the edits that are only partly withheld."""
    handed, before, options = submission.handed, submission.before, submission.options
    sent, blocked = _without_stranded(submission)
    accepted = [amended.get(n, entry) for n, entry in enumerate(sent)] if amended else sent
    rejected = {n for finding, verdict in reviewed if not verdict.accepted for n in finding.edits}
    stopped = withheld = _withheld_with(rejected.difference(amended), accepted, atomic=options.atomic)
    pending, approval = submission.pending, submission.approval
    payload: Slot = ABSENT
    if handed.guard.rules:
        holding = Holding(accepted, submission.idle, handed, before, approval.lifted if approval else ())
        stopped, by_rules, held, payload = holding.held(withheld, atomic=options.atomic)
        blocked, pending = blocked + by_rules, (*pending, *held)
    if handed.guard.rules or handed.guard.read.masks or handed.guard.write.has_selectors:
        # A right guess at a hidden value is stopped later than a wrong one, and the order must not show it.
        blocked = sorted(blocked, key=lambda entry: entry.agent_path if entry.blind else "")
    if options.atomic or options.strict or options.on_conflict == "fail":
        _enforce(submission, blocked)
    kept = [entry for n, entry in enumerate(accepted) if n not in stopped] if stopped else accepted
    # Edits name positions in `before`, so any subset of them still means the same list items.
    edits = tuple([edit for edit, _ in kept])
    if payload is ABSENT:
        payload = patch(before, edits)
    _require_fitting(payload, submission.limits)
    require_schema(before, edits, payload, handed.guard)
    if reviewed or options.analysis is None:
        findings = _renumbered([finding for finding, _ in reviewed], len(accepted), stopped)
    else:
        written = Sent(options.form, submission.sent_lists, submission.edited_texts)
        findings = analyze(before, kept, handed, options.analysis, written)
    is_plain = all(origin.at == edit.at and not (origin.groups or origin.needs) for edit, origin in kept)
    conflicts = submission.conflicts and _not_overwritten(submission, [accepted[n] for n in stopped])
    taken_back: tuple[Withheld, ...] = ()
    if rejected:
        positions = sorted(withheld.union(amended))
        taken_back = tuple(
            _withheld(sent[n], handed, follows=n not in rejected, partly=n not in withheld) for n in positions
        )
    outcome = Outcome(
        payload=payload,
        edits=edits,
        origins=() if is_plain else tuple(origin for _, origin in kept),
        blocked=tuple(blocked),
        conflicts=tuple(conflicts),
        withheld=taken_back,
        pending=pending and with_ids(pending, payload),
        approval=approval,
        notes=tuple(submission.notes),
        findings=findings,
        verdicts=tuple(verdict for _, verdict in reviewed) if reviewed else (),
        before=before,
        handed=ABSENT if handed.payload is before or submission.is_revert or approval else handed.payload,
        policy=handed.guard.policy,
        form=options.form,
        reply=submission.reply,
        reasoning=submission.reasoning,
        on_conflict=options.on_conflict,
        ignore_stray_keys=bool(options.ignore_stray_keys),
        merge_text=bool(options.merge_text),
        atomic=bool(options.atomic),
        limits=submission.limits,
    )
    object.__setattr__(outcome, "_is_committed", True)
    return outcome


def resubmitted(outcome: Outcome) -> Submission:
    """An outcome's edits, ready to be committed again."""
    guard = guard_of(outcome.policy, STORED_LIMITS)
    origins = outcome.origins or [Origin(HandedAt(edit.at)) for edit in outcome.edits]
    if len(origins) != len(outcome.edits):
        raise Refusal("bad_record", "the outcome's `origins` are not those of its edits")
    options = Options(outcome.form, outcome.on_conflict, atomic=outcome.atomic, merge_text=outcome.merge_text)
    options.ignore_stray_keys = outcome.ignore_stray_keys
    return Submission(
        handed=Disclosure(outcome.before if outcome.handed is ABSENT else outcome.handed, guard),
        before=outcome.before,
        options=options,
        limits=outcome.limits,
        reply=outcome.reply,
        reasoning=outcome.reasoning,
        accepted=[*map(Accepted, map(Current, outcome.edits), origins)],
        blocked=list(outcome.blocked),
        conflicts=list(outcome.conflicts),
        notes=list(outcome.notes),
        pending=outcome.pending,
        approval=outcome.approval,
    )


def require_check(check: Check | None, outcome: Outcome) -> None:
    try:
        objection = None if check is None else check(outcome.before, outcome.payload)
    except Exception as error:
        # The error's own words may quote a hidden value.
        objection = f"the host's check raised {type(error).__name__}"
    if objection is not None:
        is_text = isinstance(objection, str) and objection
        raise Refusal("check_failed", objection if is_text else "the host's check gave neither text nor None")


def _without_stranded(submission: Submission) -> tuple[list[Accepted], list[Blocked]]:
    """A value that is moved leaves its old place only if it reaches the new one."""
    accepted, name = submission.accepted, submission.handed.name
    if not submission.broken:
        return accepted, submission.blocked
    stranded = falling_with([origin for _, origin in accepted], submission.broken)
    fallen = (accepted[n] for n in sorted(stranded))
    held = [Blocked(edit, "move_incomplete", None, *name(origin.at)) for edit, origin in fallen]
    return [entry for n, entry in enumerate(accepted) if n not in stranded], submission.blocked + held


def _enforce(submission: Submission, blocked: Sequence[Blocked]) -> None:
    """Refuse the whole reply if an option says so, with every fault at once and in the receipt's words."""
    options, start = submission.options, len(submission.handed.scope)

    def problems(notes: Sequence[Note]) -> list[Problem]:
        return [Problem(note.code, note.message, format_path(note.at[start:])) for note in notes]

    faults: dict[ProblemCode, list[Problem]] = {}
    if options.atomic:
        faults["blocked"] = [Problem("blocked", why_blocked(entry), entry.agent_path) for entry in blocked]
    if options.atomic or options.on_conflict == "fail":
        lost = (conflict for conflict in submission.conflicts if not conflict.overwritten)
        faults["conflict"] = [Problem("conflict", why_in_conflict(c), c.agent_path) for c in lost]
    if options.strict:
        faults["strict"] = problems(submission.notes)
    if options.atomic:
        faults["skipped"] = problems([note for note in submission.notes if note.is_loss])
    for code, found in faults.items():
        if found:
            raise Refusal.listing(code, "the reply was not applied", list(unique(concat(faults.values()))))


def _withheld_with(rejected: set[int], accepted: Sequence[Accepted], *, atomic: bool) -> set[int]:
    if not rejected:
        return rejected
    if atomic:
        return set(range(len(accepted)))
    origins = [origin for _, origin in accepted]
    return rejected | falling_with(origins, concat(origins[position].groups for position in rejected))


def _withheld(entry: Accepted, handed: Disclosure, *, follows: bool, partly: bool) -> Withheld:
    at = entry.origin.at
    return Withheld(entry.edit, handed.name(at).path, handed.hides(at), follows, partly)


def _renumbered(findings: Sequence[Finding], length: int, withheld: Collection[int]) -> tuple[Finding, ...]:
    numbers = {old: new for new, old in enumerate(n for n in range(length) if n not in withheld)}
    return tuple(evolve(f, edits=tuple(numbers[old] for old in f.edits if old in numbers)) for f in findings)


def _not_overwritten(submission: Submission, withheld: Sequence[Accepted]) -> list[Conflict]:
    """An edit that was forced over someone else's change and then withheld has overwritten nothing."""

    def aim(edit: Edit, at: Location) -> tuple[Location, bool]:
        # An item can be moved, or have another put before it, as well as be overwritten.
        return at, edit.op == "move"

    gone = {aim(edit, origin.at) for edit, origin in withheld if not (edit.op == "add" and edit.is_on_item)}
    conflicts = submission.conflicts
    return [evolve(c, overwritten=False) if aim(c.edit, c.edit.at) in gone else c for c in conflicts]


def _require_fitting(payload: Json, limits: Limits) -> None:
    """A result past the limits could never be handed off again."""
    try:
        freeze(payload, limits)
    except Refusal as refusal:
        # Its path is left out, since it may lead to a hidden place.
        cause = f"the reply was not applied, since its result would pass a limit: {refusal.problem.message}"
        raise Refusal(refusal.problem.code, cause) from None
