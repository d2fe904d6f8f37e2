"""Whether a recorded change is one that its policy allowed and its reply, or the entry it reverts, asked for.

What got in is compared, and what the entry says that the agent said. Notes, findings and reasons may be
worded otherwise by another release.

Format 1 does not say which release wrote an entry, and reading has been corrected since the first. So where
today's reader departs from an entry in one of the corrected ways, the entry is checked by its grants alone,
and reported as such. Any other departure is a failure.
"""

from collections import Counter
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar, get_args

from attrs import evolve

from payload_fx.access.breaches import Judgement, judgements
from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.access.gate import Proposal, judge
from payload_fx.access.policy import Guard, Policy, as_first_released, guard_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import invert, patch
from payload_fx.edits.rebase import OnConflict
from payload_fx.edits.trail import Trail
from payload_fx.exchange.approve import require_person
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import Asked, land, read, undo
from payload_fx.exchange.handoff import lend
from payload_fx.ledger.entry import Entry, GrantedStep, Step
from payload_fx.ledger.format1 import bad_field, read_edits, read_policy, without_null_root
from payload_fx.ledger.outcomes import listed
from payload_fx.ledger.recall import Recall
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.passages import Rewrite
from payload_fx.outcome.records import Approval, Pending
from payload_fx.paths.syntax import parse_path
from payload_fx.problems import Location, Refusal, format_path
from payload_fx.records import read_record
from payload_fx.replies.forms import REVISED_CODES, Form, has_revised_words
from payload_fx.values import ABSENT, EMPTY_LIST, STORED_LIMITS, Json, JsonList, JsonMap, Slot, equal, token

T = TypeVar("T")

_REVISED = frozenset({*REVISED_CODES, "stale_test", "id_retyped", "other_identity"})


class Rejudge:
    """Re-judges the steps of one ledger, in order.

    A revert takes the step that it undoes, and the entries since. Without `reverted` to name those, all are
    kept.
    """

    def __init__(self, reverted: Container[int] | None) -> None:
        self._recall = Recall(reverted)
        self._waiting: dict[str, tuple[Pending, Policy]] = {}
        self._spent: set[str] = set()

    def checked(self, step: Step, before: Json) -> Step:
        entry = step.entry
        # A schema only ever refuses, and what a validator makes of one changes with its version.
        policy = evolve(read_policy(entry.content), schema=None)
        if policy.agent != entry.agent:
            raise Refusal("not_allowed", "its policy is another agent's")
        approval = read_record(Approval, entry.content["approval"]) if "approval" in entry.content else None
        if approval is not None:
            is_in_full = self._was_held(step, before, policy, approval)
        elif entry.reverts is not None:
            is_in_full = not entry.edits or revert_leads_to(step, before, policy, self._recall)
        else:
            is_in_full = _reply_leads_to(step, before, policy) or not entry.edits
        require_none(breaches(step, before, policy, approval.lifted if approval else ()))
        self._remember_held(entry, policy)
        if not is_in_full:
            require_granted(entry.edits, before, policy)
        self._recall.add(step)
        return step if is_in_full else GrantedStep(*step)

    def _remember_held(self, entry: Entry, policy: Policy) -> None:
        if not isinstance(listed := entry.content.get("pending", EMPTY_LIST), JsonList):
            raise bad_field("pending")
        for held in (read_record(Pending, data) for data in listed):
            self._waiting[held.id] = held, policy
            self._spent.discard(held.id)

    def _was_held(self, step: Step, before: Json, policy: Policy, approval: Approval) -> bool:
        """False if the outcome that held the edits was not recorded, so that there is nothing to compare."""
        require_approvable(policy, approval)
        require_granted(step.entry.edits, before, policy)
        if approval.id in self._spent:
            raise Refusal("not_allowed", "its approval was used by an earlier entry")
        self._spent.add(approval.id)
        if approval.id not in self._waiting:
            return False
        require_as_held(step.entry.edits, policy, approval, *self._waiting.pop(approval.id))
        return True


def require_approvable(policy: Policy, approval: Approval) -> None:
    require_person(approval.by, policy.agent)
    asking = {rule.number for rule in guard_of(policy, STORED_LIMITS).rules if rule.otherwise == "ask"}
    if not asking.issuperset(approval.lifted):
        raise Refusal("not_allowed", "its approval lifts a rule that does not ask for one")


def require_as_held(
    edits: Iterable[Edit], policy: Policy, approval: Approval, held: Pending, held_under: Policy
) -> None:
    if held_under != policy or approval.lifted != (*held.lifted, held.rule):
        raise Refusal("not_allowed", "its edits were held under another policy or rule")
    waited = Counter((edit.op, _shape(edit.at), _content(edit)) for edit in held.edits)
    if Counter((edit.op, _shape(edit.at), _content(edit)) for edit in edits) - waited:
        raise Refusal("not_allowed", "its edits are not those that were held")


def revert_leads_to(step: Step, before: Json, policy: Policy, recall: Recall) -> bool:
    entry = step.entry
    require_granted(entry.edits, before, policy)
    undone, made = recall.step(entry.reverts or 0)
    on_conflict = choice(entry.content, "on_conflict", get_args(OnConflict))
    options = Options(
        on_conflict=on_conflict, analysis=None, merge_text=bool(entry.content.get("merge_text"))
    )
    sent = _Shapes(invert(undone.edits))
    is_about_lists = any(_is_in_list(edit.at) for edit in undone.edits)
    try:
        handed = Disclosure(made, guard_of(policy, STORED_LIMITS))
        extras = extra_edits(
            step, undo(undone.edits, handed, before, recall.trail(undone.number), options, None)
        )
    except Refusal as refusal:
        if not is_about_lists:
            raise Refusal("not_allowed", f"its revert is refused: {refusal.problem}") from None
        extras = list(entry.edits)
    for extra in extras if entry.format == 2 or as_first_released(policy) is policy else ():
        if not (is_about_lists and sent.hold(extra)):
            cause = f"reverting entry {entry.reverts} does not lead to this {extra.op}"
            raise Refusal("not_allowed", cause, extra.path)
    return not extras


def options_of(fields: JsonMap) -> Options:
    on_conflict = choice(fields, "on_conflict", get_args(OnConflict))
    return Options(
        form=choice(fields, "form", get_args(Form)),
        # What was recorded under "fail" met no conflict then, whatever today's rebase would find.
        on_conflict="overwrite" if on_conflict == "overwrite" else "keep",
        ignore_stray_keys=bool(fields["ignore_stray_keys"]),
        merge_text=bool(fields.get("merge_text")),
        analysis=None,
    )


def require_own_words(fields: JsonMap, asked: Asked) -> None:
    """The reasoning, and the attempts that are said to have been blocked, are put in the agent's mouth."""
    if fields["reasoning"] != asked.reading.reasoning:
        raise Refusal("not_allowed", "its reasoning is not its reply's")
    sent = {
        _shape(edit.at) for edit in (*(p.edit for p in asked.resolved.proposals), *asked.resolved.restated)
    }
    around = {shape[:depth] for shape in sent for depth in range(len(shape))}
    for record in listed(fields, "blocked"):
        shape = _shape(parse_path(str(record.get("path")) if isinstance(record, JsonMap) else ""))
        if shape not in around and not any(shape[:depth] in sent for depth in range(len(shape) + 1)):
            raise Refusal("not_allowed", "it lists as blocked an edit that its reply does not ask for")


def _reply_leads_to(step: Step, before: Json, policy: Policy) -> bool:
    """False if today's reader departs from the entry in a way that is known to have been corrected."""
    fields = step.entry.content
    is_reread = as_first_released(policy) is not policy or has_revised_words(fields["reply"])
    options = options_of(fields)
    try:
        way_back = read_edits(fields, "handed")
        handoff, trail = lend(patch(before, way_back), policy, STORED_LIMITS), Trail()
        trail.extend(invert(way_back))
        asked = read(handoff, fields["reply"], options)
        extras = extra_edits(step, outcome := land(handoff, asked, options, before, trail))
        if extras and way_back:
            # Whoever wrote the entry may have had only the two payloads, and not the edits between them.
            extras = extra_edits(step, land(handoff, asked, options, before, None))
    except Refusal as refusal:
        problems = (refusal.problem, *refusal.problem.details)
        if is_reread or not step.entry.edits or any(problem.code in _REVISED for problem in problems):
            return False
        raise Refusal("not_allowed", f"its reply is refused: {refusal.problem}") from None
    # Which item is which shows in the result only if some of a list is hidden, stopped, or merged with
    # others' work.
    hides = not guard_of(policy, STORED_LIMITS).read.root.allowed_throughout
    is_partial = hides or way_back or outcome.blocked or fields["blocked"] or fields["withheld"]
    aligned = asked.resolved.aligned if is_partial else ()
    is_reread |= bool(asked.reading.transfers) and any(n.code == "inexact_number" for n in outcome.notes)
    if extras and not is_reread and (extra := unexplained(extras, asked, aligned, is_late=bool(way_back))):
        require_granted(step.entry.edits, before, policy)
        raise Refusal("not_allowed", f"its reply does not lead to this {extra.op}", extra.path)
    notes = (*asked.reading.notes, *asked.resolved.notes)
    if not (is_reread or extras or asked.resolved.aligned or any(note.code in _REVISED for note in notes)):
        require_own_words(fields, asked)
    return not extras


def extra_edits(step: Step, outcome: Outcome) -> list[Edit]:
    """The recorded edits that the outcome lacks. It may have more, since a review may have withheld some."""
    if equal(outcome.payload, step.payload):
        return []
    extras = list(_unmatched(step.entry.edits, without_null_root(outcome.edits)))
    updates = {edit.at: edit for edit in outcome.edits if edit.op == "update"} if extras else {}
    guard = guard_of(outcome.policy, STORED_LIMITS)
    return [edit for edit in extras if not _is_rest_of(edit, updates.get(edit.at), outcome.before, guard)]


def _is_rest_of(recorded: Edit, sent: Edit | None, before: Json, guard: Guard) -> bool:
    """Whether it is the sent edit with some of its lost passages put back, as `settle` would leave it."""
    if sent is None or recorded.op != "update" or shown_at(before, sent.at, guard) is not sent.before:
        return False
    if not (isinstance(sent.before, str) and isinstance(sent.after, str) and isinstance(recorded.after, str)):
        return False
    _, denials = judge(before, guard, [Proposal(recorded)])
    return not denials and Rewrite(sent.before, sent.after).is_partly_restored_in(recorded.after)


def unexplained(extras: list[Edit], asked: Asked, aligned: Iterable[Location], is_late: bool) -> Edit | None:
    """The first edit that no corrected way of reading accounts for."""
    _, reading, resolved = asked
    if any(note.code in _REVISED for note in (*reading.notes, *resolved.notes)):
        return None
    lists, sent = set(map(_shape, aligned)), _Shapes(proposal.edit for proposal in resolved.proposals)
    for extra in extras:
        is_realigned = any(_shape(extra.at[:depth]) in lists for depth in range(len(extra.at)))
        is_carried_otherwise = is_late and (reading.transfers or _is_in_list(extra.at)) and sent.hold(extra)
        if not (is_realigned or is_carried_otherwise):
            return extra
    return None


class _Shapes:
    """Edits, without the indices in their paths."""

    def __init__(self, edits: Iterable[Edit]) -> None:
        self._by_shape: dict[Location, list[Edit]] = {}
        for edit in edits:
            self._by_shape.setdefault(_shape(edit.at), []).append(edit)

    def hold(self, edit: Edit) -> bool:
        """Whether an edit is one of these, or a part of one, carried onto another list item."""
        shape = _shape(edit.at)
        is_part = any(shape[:depth] in self._by_shape for depth in range(len(shape)))
        return is_part or any(_is_within(edit.after, other.after) for other in self._by_shape.get(shape, ()))


def _is_within(part: Slot, whole: Slot) -> bool:
    """The gate may have let in only some of a container."""
    return equal(part, whole) or (isinstance(part, JsonMap | JsonList) and type(part) is type(whole))


def _shape(at: Location) -> Location:
    return tuple(0 if isinstance(segment, int) else segment for segment in at)


def _is_in_list(at: Location) -> bool:
    return any(isinstance(segment, int) for segment in at)


def choice(fields: JsonMap, name: str, choices: Iterable[T]) -> T:
    for choice in choices:
        if choice == fields[name]:
            return choice
    raise bad_field(name)


def denied(edits: Iterable[Edit], before: Json, policy: Policy) -> list[Edit]:
    proposals = [Proposal(edit, is_append=True) for edit in edits]
    return [denial.edit for denial in judge(before, guard_of(policy, STORED_LIMITS), proposals)[1]]


def require_granted(edits: Iterable[Edit], before: Json, policy: Policy) -> None:
    for edit in denied(edits, before, as_first_released(policy)):
        raise Refusal("not_allowed", f"its policy does not allow this {edit.op}", edit.path)


def breaches(step: Step, before: Json, policy: Policy, lifted: Container[int]) -> list[Judgement]:
    """Only part of a reply may have been recorded, and a part can break a rule that the whole keeps."""
    if policy.rules is None:
        return []
    judged = judgements(before, step.payload, step.entry.edits, guard_of(policy, STORED_LIMITS))
    return [found for found in judged if not found.holds and found.rule.number not in lifted]


def require_none(broken: Iterable[Judgement]) -> None:
    for found in broken:
        cause = f"it breaks its policy's rule {found.rule.number}"
        raise Refusal("not_allowed", cause, format_path(found.match.place.at))


def _content(edit: Edit) -> Hashable:
    return None if edit.after is ABSENT else token(edit.after)


def _unmatched(recorded: Iterable[Edit], allowed: Sequence[Edit]) -> Iterator[Edit]:
    """Order counts only among items that arrive at one index. Elsewhere it follows key order."""
    by_place: dict[Hashable, list[Edit]] = {}
    for edit in allowed:
        by_place.setdefault(_landing(edit), []).append(edit)
    waiting = {place: iter(edits) for place, edits in by_place.items()}
    return (edit for edit in recorded if edit not in waiting.get(_landing(edit), ()))


def _landing(edit: Edit) -> Hashable:
    if edit.op == "move":
        return "add", (*edit.at[:-1], edit.to)
    return edit.op, edit.at
