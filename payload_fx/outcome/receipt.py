"""The text for the agent. It rests on what the agent sent and saw, and names grants but never exclusions."""

from collections.abc import Iterable, Sequence

from toolz import unique

from payload_fx.access.gate import Reason
from payload_fx.access.policy import Policy, guard_of
from payload_fx.edits.rebase import Cause
from payload_fx.outcome.records import Blocked, Conflict, Withheld
from payload_fx.problems import format_path, name_place
from payload_fx.replies.intents import Note
from payload_fx.values import STORED_LIMITS

_MOST_LINES = 100

_WHY_BLOCKED: dict[Reason, str] = {
    "not_granted": "you may not {op} this",
    "excluded": "you may not {op} this",
    "holds_protected": "this would remove something inside it that you may not delete",
    "shifts_items": "you may not {op} an item here, since it reaches list positions that you may not change",
    "follows_blocked_item": "an earlier item of this new list was blocked",
    "ambiguous": "it is unclear which item is which; keep the list's order and length, or go by index",
    "move_incomplete": "this stays, since it could not be written where you moved it",
}
WHY_IN_CONFLICT: dict[Cause, str] = {
    "changed": "someone else has changed this",
    "deleted": "someone else has deleted this, or what held it",
    "not_found": "someone else has changed the list, and this item cannot be found in it",
}


def why_blocked(blocked: Blocked) -> str:
    # At a place that the agent cannot read, even the operation would tell whether something is there.
    return (
        "you may not make this change"
        if blocked.blind
        else _WHY_BLOCKED[blocked.reason].format(op=blocked.op)
    )


def write_receipt(
    policy: Policy,
    blocked: Sequence[Blocked],
    conflicts: Sequence[Conflict],
    withheld: Sequence[Withheld],
    notes: Sequence[Note],
) -> str:
    guard = guard_of(policy, STORED_LIMITS)

    def noted(skipped: bool) -> list[tuple[str, str]]:
        return [(format_path(n.at[len(guard.scope) :]), n.message) for n in notes if n.skipped == skipped]

    def in_conflict(overwritten: bool) -> list[tuple[str, str]]:
        return [
            (conflict.agent_path, WHY_IN_CONFLICT[conflict.cause])
            for conflict in conflicts
            if conflict.agent_path is not None and conflict.overwritten == overwritten
        ]

    unconfirmed = (
        "this looked like an accident and was not confirmed; if you meant it, say so and send it again"
    )
    lines = [
        *_section("Blocked", ((entry.agent_path, why_blocked(entry)) for entry in blocked)),
        *_section("In conflict, not applied", in_conflict(False)),
        *_section("In conflict, applied over the other change", in_conflict(True)),
        *_section("Withheld", ((entry.agent_path, unconfirmed) for entry in withheld)),
        *_section("Skipped", noted(True)),
        *_section("Applied, with a note", noted(False)),
    ] or ["Nothing was blocked or skipped."]
    grants = _capped(guard.grants())
    return "\n".join([*lines, f"You may write: {'; '.join(grants)}" if grants else "You may write nothing."])


def _section(heading: str, entries: Iterable[tuple[str, str]]) -> list[str]:
    # Repeats go, since their number can depend on hidden content.
    lines = list(unique(f"{name_place(path)}: {text}" for path, text in entries))
    return [f"{heading}:", *(f"- {line}" for line in _capped(lines))] if lines else []


def _capped(lines: Sequence[str]) -> list[str]:
    rest = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"and {rest} more"] if rest > 0 else list(lines)
