"""Repairs the quotes that small models leave out of a change, where it can then mean only one thing.

`hand_back` refuses these calls, and rightly, since it serves programs too. A call that it would accept is
never touched, and nor is one whose meaning is in doubt: `True` may be a text or a boolean, and the indices of
a JSON Patch count differently from ours.
"""

from collections.abc import Callable
from functools import cache

from returns.result import Failure

from payload_fx.paths.lookup import value_at
from payload_fx.paths.syntax import parse_selecting_path
from payload_fx.problems import attempt
from payload_fx.reading.aims import located
from payload_fx.reading.places import requoted
from payload_fx.replies.intents import MARKER
from payload_fx.replies.unwrap import receive
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Json, JsonList, JsonMap, Slot, dumps, loads
from payload_fx.values.containers import make_list, make_map

_OTHER_VALUES = {"true", "false", "null", "none", "nil", "undefined", "nan", "infinity", MARKER.casefold()}
_QUOTES_AND_BRACKETS = "{}[]\"'`“”‘’"  # noqa: RUF001


def mended(reply: object, view_now: Callable[[], Json]) -> tuple[object, tuple[str, ...]]:
    """The reply to judge, and a line for each repair. With none, it is the reply as it came."""
    sent = attempt(receive, reply, DEFAULT_LIMITS).value_or(None)
    if not (isinstance(sent, JsonMap) and isinstance(steps := sent.get("operations"), JsonList)):
        return reply, ()
    view, operations, repairs = cache(view_now), list(steps), []
    for position, step in enumerate(steps):
        for field, mend, repair in _MENDS:
            if isinstance(step, JsonMap) and (text := attempt(mend, step, view).value_or(None)):
                step = operations[position] = make_map({**step, field: text})
                repairs.append(f"operation {position + 1}: {repair}")
    return (make_map({**sent, "operations": make_list(operations)}) if repairs else reply), tuple(repairs)


def _path(step: JsonMap, view: Callable[[], Json]) -> str | None:
    if not isinstance(path := step.get("path"), str) or (quoted := requoted(path)) == path:
        return None
    return None if located(view(), parse_selecting_path(quoted)) is None else quoted


def _value(step: JsonMap, view: Callable[[], Json]) -> str | None:
    """A text without its quotes, for a place that holds a text, or words for one that holds nothing."""
    op, path, text = step.get("op"), step.get("path"), step.get("value_json")
    if op not in ("set", "append", "append_text") or not (isinstance(path, str) and _is_bare(text)):
        return None
    at = located(view(), parse_selecting_path(path))
    held: Slot = ABSENT if at is None else value_at(view(), at)
    if op == "append" and isinstance(held, JsonList):
        held = held[-1] if held else ABSENT
    is_empty = held is None or held is ABSENT
    return dumps(text) if isinstance(held, str) or (is_empty and str(text)[0].isalpha()) else None


def _is_bare(text: Slot) -> bool:
    if not (isinstance(text, str) and any(map(str.isalnum, text))):
        return False
    words = text.strip()
    if words[0] in _QUOTES_AND_BRACKETS or words[-1] in _QUOTES_AND_BRACKETS:
        return False
    return words.rstrip(",;.").casefold() not in _OTHER_VALUES and isinstance(attempt(loads, text), Failure)


_MENDS = (
    ("path", _path, 'the value in the brackets of "path" was given double quotes'),
    ("value_json", _value, '"value_json" had no quotes of its own, and was taken as a text'),
)
