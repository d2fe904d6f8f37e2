"""Replies that are written for another tool: a path in another notation, or a reply in another form.

Taken literally, either would be stored as data under a key that nobody meant. So each is read as it was meant
where that is certain, and turned away with advice where it is not. A key in the view is always itself.
"""

import re
from typing import NamedTuple

from payload_fx.access.disclosure import Seen
from payload_fx.paths.lookup import locate
from payload_fx.paths.selectors import STRING
from payload_fx.paths.syntax import Selector, parse_pointer, parse_selecting_path
from payload_fx.problems import Refusal, Segment, attempt, quote
from payload_fx.replies.request.wire import known_name
from payload_fx.replies.unwrap import unwrap_text
from payload_fx.values import (
    ABSENT,
    DEFAULT_LIMITS,
    EMPTY_LIST,
    EMPTY_MAP,
    Json,
    JsonList,
    JsonMap,
    Limits,
    Slot,
)

RESPELLED = "the path was read as a JSON Pointer or JSONPath; write paths as in items[0].price"
UNCLEAR = 'write a path as in a[0].price, and a key that holds "/", "." or "$" in brackets, as in ["/pets"]'
INDEX_ON_OBJECT = 'this is an object, so it has no index; a key of digits is written as in ["0"]'

# Each first passes over a quoted string, so that nothing inside one is rewritten.
_SINGLE_QUOTED = re.compile(rf"({STRING})|'([^'\\]*+)'")
_FILTER = re.compile(rf"({STRING})|\[\?\(? *+@\.(\w++) *+===? *+({STRING}|[\w.+-]++) *+\)?\]")
_LISTS_OF_STEPS = {"operations": "operations", "patch": "json-patch"}
# No form has more fields than this, so a large document need not be gone through.
_MOST_FIELDS = 32
_OPS = ("add", "append", "copy", "delete", "move", "remove", "replace", "set", "test")


class Foreign(NamedTuple):
    path: tuple[Segment | Selector, ...] | None
    """`None` if it may as well be a key as a path."""


class Notation:
    """Recognises the paths in one reply that are not in this library's grammar."""

    def __init__(self, seen: Seen, limits: Limits) -> None:
        self._view, self._limits = seen.value, limits
        self._is_empty = not seen.blind and (seen.value is ABSENT or seen.value == EMPTY_MAP)
        self._has_slashed_key: bool | None = None

    def foreign(self, text: str) -> Foreign | None:
        if "/" not in text and not text.startswith("$"):
            return None
        head = _head(text)
        if self._at(text) is not ABSENT or self._at(head) is not ABSENT:
            return None
        if head == "$":
            return Foreign(self._json_path(text))
        if text.startswith(("/", "#/")):
            return self._pointer(text)
        leads_inside = "/" in head and isinstance(self._at(head.partition("/")[0]), JsonMap | JsonList)
        return Foreign(None) if leads_inside else None

    def leads_inside(self, text: str) -> bool:
        """Whether text that is no valid path starts as a path into something that is shown."""
        return "[" in text and isinstance(self._at(_head(text)), JsonMap | JsonList)

    def _at(self, key: str) -> Slot:
        return locate(self._view, (key,))[1]

    def _json_path(self, text: str) -> tuple[Segment | Selector, ...] | None:
        quoted = _SINGLE_QUOTED.sub(lambda found: found[1] or quote(found[2]), text)
        ours = _FILTER.sub(lambda found: found[1] or f"[{found[2]}={found[3]}]", quoted)[1:].removeprefix(".")
        try:
            return parse_selecting_path(ours, most=self._limits.depth) or None
        except Refusal:
            return None

    def _pointer(self, text: str) -> Foreign | None:
        if self._has_slashed_key is None:
            keys = self._view if isinstance(self._view, JsonMap) else ()
            self._has_slashed_key = any(key.startswith(("/", "#/")) for key in keys)
        try:
            path = parse_pointer(text.removeprefix("#"), "bad_path")
        except Refusal:
            return Foreign(None)
        is_shown = self._at(path[0]) is not ABSENT
        # An empty object, such as the `paths` of a new OpenAPI document, has no key yet to show their style.
        if self._has_slashed_key or (self._is_empty and text.rfind("/") == 0 and all(path)):
            return Foreign(None) if is_shown else None
        return Foreign(path if is_shown and all(path) and len(path) <= self._limits.depth else None)


def is_index_on_object(value: Slot, step: Segment) -> bool:
    return isinstance(step, int) and isinstance(value, JsonMap) and str(step) not in value


def _head(text: str) -> str:
    return text.partition("[")[0].partition(".")[0]


def require_own_form(reply: Json, seen: Seen) -> None:
    """For the forms in which any object or list would pass for data."""
    view, form = seen.value, None
    if isinstance(reply, JsonMap) and len(reply) <= _MOST_FIELDS:
        unknown = (key for key in reply if not (isinstance(view, JsonMap) and key in view))
        form = next(filter(None, (_form_of(key, reply) for key in unknown)), None)
    elif _are_steps(reply) and (
        isinstance(view, JsonMap) or (isinstance(view, JsonList) and view and not _are_steps(view))
    ):
        form = "a list of operations"
    if form is not None:
        raise Refusal("other_form", f"the reply is {form}; send the form that you were asked for")


def _form_of(key: str, reply: JsonMap) -> str | None:
    if not (key in _LISTS_OF_STEPS or known_name(key)):
        return None
    value = attempt(unwrap_text, reply[key], DEFAULT_LIMITS).value_or(reply[key])
    # An empty field shows no form by itself, but it does in a reply that holds nothing else.
    is_bare = all(other in (key, "reasoning") or known_name(other) for other in reply)
    if key in _LISTS_OF_STEPS:
        is_steps = _are_steps(value) or (is_bare and value == EMPTY_LIST)
        return f"in the `{_LISTS_OF_STEPS[key]}` form" if is_steps else None
    return (
        "a change request" if isinstance(value, JsonMap | JsonList) or (is_bare and value is None) else None
    )


def _are_steps(value: Json) -> bool:
    steps = value if isinstance(value, JsonList) else ()
    return bool(steps) and all(isinstance(s, JsonMap) and s.get("op") in _OPS and "path" in s for s in steps)
