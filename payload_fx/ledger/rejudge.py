"""Whether a recorded change is one that its policy allowed and its reply, or the entry it reverts, asked for.

Only what got in is compared. Notes, findings and reasons may be worded otherwise by another release.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar, get_args

from payload_fx.access.gate import Proposal, judge
from payload_fx.access.policy import Policy, guard_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import decide
from payload_fx.exchange.handoff import lend
from payload_fx.ledger.entry import Entry, Step
from payload_fx.ledger.format1 import bad_field, read_edits, read_policy, without_null_root
from payload_fx.ledger.inverse import carry_inverse
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal
from payload_fx.replies.forms import Form
from payload_fx.values import STORED_LIMITS, Json, JsonMap, equal

T = TypeVar("T")


def require_allowed(entry: Entry, before: Json, after: Json, earlier: Mapping[int, Step]) -> None:
    """`earlier` holds at least the steps that are reverted, by number."""
    policy = read_policy(entry.content)
    if policy.agent != entry.agent:
        raise Refusal("not_allowed", "its policy is another agent's")
    if not entry.edits:
        return
    if entry.reverts is None:
        outcome, source = _decide_again(entry, before, policy), "its reply"
    else:
        _require_granted(entry.edits, before, policy)
        outcome = _revert_again(entry, earlier.get(entry.reverts), before, policy)
        source = f"reverting entry {entry.reverts}"
    if equal(outcome.payload, after):
        return
    # A review may have withheld some of what the gate let in.
    if (extra := next(_unmatched(entry.edits, without_null_root(outcome.edits)), None)) is not None:
        _require_granted(entry.edits, before, policy)
        raise Refusal("not_allowed", f"{source} does not lead to this {extra.op}", extra.path)


def _decide_again(entry: Entry, before: Json, policy: Policy) -> Outcome:
    fields = entry.content
    try:
        options = Options(
            form=_choice(fields, "form", get_args(Form)),
            on_conflict=_choice(fields, "on_conflict", get_args(OnConflict)),
            ignore_stray_keys=bool(fields["ignore_stray_keys"]),
            analysis=None,
        )
        handed = patch(before, read_edits(fields, "handed"))
        return decide(lend(handed, policy, STORED_LIMITS), fields["reply"], options, before)
    except Refusal as refusal:
        raise Refusal("not_allowed", f"its reply is refused: {refusal.problem}") from None


def _revert_again(entry: Entry, target: Step | None, before: Json, policy: Policy) -> Outcome:
    if target is None:
        raise bad_field("reverts")
    try:
        options = Options(on_conflict=_choice(entry.content, "on_conflict", get_args(OnConflict)))
        return carry_inverse(target, before, guard_of(policy, STORED_LIMITS), options)
    except Refusal as refusal:
        raise Refusal("not_allowed", f"its revert is refused: {refusal.problem}") from None


def _choice(fields: JsonMap, name: str, choices: Iterable[T]) -> T:
    for choice in choices:
        if choice == fields[name]:
            return choice
    raise bad_field(name)


def _require_granted(edits: Iterable[Edit], before: Json, policy: Policy) -> None:
    _, denials = judge(before, guard_of(policy, STORED_LIMITS), [Proposal(edit) for edit in edits])
    if denials:
        edit = denials[0].edit
        raise Refusal("not_allowed", f"its policy does not allow this {edit.op}", edit.path)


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
