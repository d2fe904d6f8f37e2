"""The text for the agent. It rests on what the agent sent and saw, and names grants but never exclusions."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from toolz import unique

from payload_fx.access.gate import Reason
from payload_fx.access.policy import Policy, guard_of
from payload_fx.edits.rebase import Cause
from payload_fx.edits.text_follow import Why
from payload_fx.outcome.records import Blocked, Conflict, Pending, Withheld
from payload_fx.problems import bullets, format_path, raising, short_place
from payload_fx.replies.intents import Note
from payload_fx.values import STORED_LIMITS

ALL_CLEAR = "Nothing was blocked or skipped."
_WHY_BLOCKED: dict[Reason, str] = {
    "not_granted": "you may not {op} this",
    "excluded": "you may not {op} this",
    "holds_protected": "this would remove something inside it that you may not delete",
    "shifts_items": "you may not {op} an item here, since it reaches list positions that you may not change",
    "follows_blocked_item": "an earlier item of this new list was blocked",
    "ambiguous": "it is unclear which item is which; name each item by its index or its id",
    "move_incomplete": "this stays, since it could not be written where you moved it",
    "holds_mask": "a masked value cannot be moved or written back elsewhere; leave the mask where it is",
    "breaks_rule": "a rule of your policy does not allow this change",
    "waits_with_held": "this cannot land without a change that waits for a person, and will land with it",
}
_READ_AGAIN = "read it again, and use an index or an id"
WHY_IN_CONFLICT: dict[Cause, str] = {
    "changed": "someone else has changed this",
    "deleted": "someone else has deleted this, or what held it",
    "not_found": "someone else has changed the list, and this item cannot be found in it; " + _READ_AGAIN,
}
WHY_LOST: dict[Why, str] = {
    "rewritten": "someone else has changed or removed a passage that you replace; read this text again",
    "repeated": "someone else has changed this text, and a passage that you replace now matches more than "
    "once; read it again",
}
_WHY_WITHHELD = {
    False: "this looked like an accident and was not confirmed; if you meant it, say so and send it again",
    True: "this stands or falls with a change that looked like an accident; send them again together",
}
_PUT_BACK = (
    "a passage that your text left out was put back, and the rest of your change was applied; "
    "if you meant to remove it, say which passage and send that change again"
)
_Entry: TypeAlias = tuple[str, str]
"""A path as the agent knows it, and what to say of it."""


def why_blocked(blocked: Blocked) -> str:
    if blocked.message is not None:
        return blocked.message
    # At a place that the agent cannot read, even the operation would tell whether something is there.
    if blocked.blind and blocked.reason != "waits_with_held":
        return "you may not make this change"
    return _WHY_BLOCKED[blocked.reason].format(op=blocked.op)


def why_in_conflict(conflict: Conflict) -> str:
    return conflict.message or WHY_IN_CONFLICT[conflict.cause]


def _why_withheld(entry: Withheld) -> str:
    return _PUT_BACK if entry.partly else _WHY_WITHHELD[entry.follows]


def waits(blocked: Blocked) -> bool:
    return blocked.reason == "waits_with_held"


@raising
def write_receipt(
    policy: Policy,
    blocked: Sequence[Blocked],
    conflicts: Sequence[Conflict],
    withheld: Sequence[Withheld],
    notes: Sequence[Note],
    pending: Sequence[Pending] = (),
) -> str:
    guard = guard_of(policy, STORED_LIMITS)

    def noted(skipped: bool) -> list[_Entry]:
        return [(format_path(n.at[len(guard.scope) :]), n.message) for n in notes if n.skipped == skipped]

    def in_conflict(overwritten: bool) -> list[_Entry]:
        told = (conflict for conflict in conflicts if conflict.overwritten == overwritten)
        return [(c.agent_path, why_in_conflict(c)) for c in told if c.agent_path is not None]

    stopped = {
        "Blocked": [(entry.agent_path, why_blocked(entry)) for entry in blocked if not waits(entry)],
        "Waiting for a person's approval, not applied yet; do not send again": [
            *((entry.agent_path, entry.message) for entry in pending),
            *((entry.agent_path, why_blocked(entry)) for entry in blocked if waits(entry)),
        ],
        "In conflict, not applied": in_conflict(False),
        "Withheld": [(e.agent_path, _why_withheld(e)) for e in withheld if not e.blind],
        "Skipped": noted(True),
    }
    remarks = noted(False)
    stops = _Stops(path for entries in stopped.values() for path, _ in entries) if remarks else ()
    # What became of a write to a hidden place is not told, so it is never said to have been applied.
    readable = ((note.at, guard.read.root.at(note.at)) for note in notes)
    unseen = {
        format_path(at[len(guard.scope) :]) for at, there in readable if there.mask or not there.allowed
    }
    sections = {
        **stopped,
        "In conflict, applied over the other change": in_conflict(True),
        "Also noted": [entry for entry in remarks if entry[0] in stops or entry[0] in unseen],
        "Applied, with a note": [entry for entry in remarks if not (entry[0] in stops or entry[0] in unseen)],
    }
    lines = [line for heading, entries in sections.items() for line in _section(heading, entries)]
    return "\n".join([*(lines or [ALL_CLEAR]), guard.what_may_be_written()])


class _Stops:
    """The places at which, around which or inside which something did not land."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(set(paths))

    def __contains__(self, path: str) -> bool:
        holders = ("", path, *(path[: step.start()] for step in re.finditer(r"[.\[]", path)))
        inside = [f"{path}.", f"{path}["] if path else [""]
        return any(self._from(holder) == holder for holder in holders) or any(
            (found := self._from(start)) is not None and found.startswith(start) for start in inside
        )

    def _from(self, start: str) -> str | None:
        position = bisect_left(self._paths, start)
        return self._paths[position] if position < len(self._paths) else None


def _section(heading: str, entries: Iterable[_Entry]) -> list[str]:
    # Repeats go, since their number can depend on hidden content.
    lines = [f"{short_place(path)}: {text}" for path, text in unique(entries)]
    return [f"{heading}:", *bullets(lines)] if lines else []
