"""The marks that `read` and `search` put where they leave content out, and the refusal to store one.

A model that edits an outline and sends it back would overwrite real content with these. They are made and
recognised in this one file, and the check runs on intents, so it holds for every reply form.
"""

import re
from collections.abc import Iterator

from payload_fx.access.disclosure import Seen
from payload_fx.edits.edit import Edit
from payload_fx.paths.lookup import child, parts_of
from payload_fx.problems import Location, Refusal, format_path
from payload_fx.replies.intents import AppendText, Insert, Intent, ItemOr, Merge, Put, Rebuild, ReviseText
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, differing_indices, differing_keys

# Models often drop the angle brackets, so the full wording is known without them.
_STAND_IN = re.compile(
    r"<<(?:not shown|part of [^\n]{0,2000}?: (?:object|list|text|number) of \d)[^>\n]{0,200}"
    r"|not shown: (?:(?:object|list|text|number|key) of [\d,]++ (?:key|item|character)"
    r"|[\d,]++ more (?:key|item|character|hit)s?;)"
)
_REFUSAL = (
    'the reply holds a "<<not shown>>" mark from a read, which is not data; '
    "change only the parts that you mean to, each by its own path"
)


def left_out(what: str) -> str:
    return f"<<not shown: {what}>>"


def part_of(place: str, what: str) -> str:
    return f"<<part of {place}: {what}>>"


def writes_stand_in(edit: Edit) -> bool:
    keys, after = "\n".join([key for key in edit.at if isinstance(key, str)]), edit.after
    if _marks_in(keys):
        return True
    return bool(_marks_in(after)) if isinstance(after, str) else any(_in_value(after, ABSENT, ()))


def _marks_in(text: str) -> list[str]:
    return _STAND_IN.findall(text) if "not shown" in text or "<<part of" in text else []


def require_no_stand_in(intent: Intent | None, seen: Seen) -> None:
    """One that the view itself holds is data, such as a stored transcript, and may be kept or moved."""
    if found := list(_in_intent(intent, seen.value, ())):
        held = {mark for _, mark in _in_value(seen.value, ABSENT, ())}
        for at, mark in found:
            if mark not in held:
                raise Refusal("stand_in", _REFUSAL, format_path(at))


def _in_intent(intent: Intent | None, shown: Slot, at: Location) -> Iterator[tuple[Location, str]]:
    match intent:
        case Put():
            yield from _in_value(intent.value, shown, at)
        case Merge():
            for segment, inner in intent.children.items():
                yield from _in_value(segment, ABSENT, at)
                yield from _in_intent(inner, child(shown, segment), (*at, segment))
            for arrival in intent.arrivals:
                yield from _in_value(arrival.value, ABSENT, at) if isinstance(arrival, Insert) else ()
        case AppendText():
            yield from _in_value(intent.text, ABSENT, at)
        case ReviseText():
            for splice in intent.splices:
                yield from _in_value(splice.text, ABSENT, at)
        case Rebuild():
            yield from _in_intent(intent.content, shown, at)
        case ItemOr():
            yield from _in_value(intent.item, ABSENT, at)
            yield from _in_intent(intent.otherwise, shown, at)


def _in_value(value: Slot, shown: Slot, at: Location) -> Iterator[tuple[Location, str]]:
    """The marks in a value, less those in parts that are just as they were shown."""
    if isinstance(value, str):
        for mark in _marks_in(value):
            yield at, mark
    elif isinstance(value, JsonMap) and isinstance(shown, JsonMap):
        for key in differing_keys(shown, value):
            yield from _in_value(key, ABSENT, at)
            yield from _in_value(value.get(key, ABSENT), shown.get(key, ABSENT), (*at, key))
    elif isinstance(value, JsonList) and isinstance(shown, JsonList) and len(value) == len(shown):
        for index in differing_indices(shown, value):
            yield from _in_value(value[index], shown[index], (*at, index))
    elif isinstance(value, JsonMap | JsonList):
        for segment, part in parts_of(value):
            yield from _in_value(segment, ABSENT, at)
            yield from _in_value(part, ABSENT, (*at, segment))
