"""Finds the place in a view that a path for reading names.

Such a path is that of an operation, with three additions. It may end in a range, as in `items[20:40]`, which
counts items, keys or characters. `[#3]` is the fourth member of an object and `[@3]` is its key, for keys
that are too long to print.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from payload_fx.edits.identity import holders_of
from payload_fx.exchange.handoff import Handoff, disclosure_of
from payload_fx.paths.lookup import child, fit
from payload_fx.paths.selectors import STRING
from payload_fx.paths.syntax import Selector, parse_selecting_path
from payload_fx.problems import Location, Refusal, Segment, clip, did_you_mean, expect, format_segment, quote
from payload_fx.replies.dialects import Notation
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, dumps, token
from payload_fx.values.containers import remembered

Path: TypeAlias = Sequence[Segment | Selector]

_BRACKETS = re.compile(rf'\[(?:(?P<sign>[#@])(?P<rank>[0-9]{{1,18}})|(?:{STRING}|[^\[\]"])*+)\]')
_RANGE = re.compile(r"\[ *+(-?[0-9]{1,18})? *+: *+(-?[0-9]{1,18})? *+\]\Z")
_LOOSE_SELECTOR = re.compile(r"\[(\w++) *+= *+(?:'([^'\\]*+)'|(?!(?:true|false|null)\])([^\W\d][\w-]*+))\]")
_FROM_THE_END = re.compile(r"\[-([1-9][0-9]{0,17})\]\Z")
_NAMES_OF_ROOT = ("", ".", "/", "$", '""')
# Looking for a near spelling is slow, so it is done only among this many keys.
_MOST_SUGGESTED = 200
_SHOWN_CHARACTERS = 80


class Place(NamedTuple):
    value: Json
    path: str
    """With each selector turned into its index."""
    at: Location | None
    """From the view's root. `None` if the value is the text of a key."""
    span: range | None = None

    @property
    def in_view(self) -> tuple[Location, ...]:
        return () if self.at is None else (self.at,)

    def part(self, segment: Segment, value: Json, written: str | None = None) -> "Place":
        path = (self.path + (written or step_to(segment))).removeprefix(".")
        return Place(value, path, None if self.at is None else (*self.at, segment))


class _Rank(NamedTuple):
    position: int
    is_key: bool


def step_to(segment: Segment) -> str:
    """One step of a path. A key is also quoted if it could pass for the rest of a page's line."""
    is_confusing = isinstance(segment, str) and any(sign in segment for sign in '=<>"')
    return f"[{quote(str(segment))}]" if is_confusing else format_segment(segment)


def keys_of(node: JsonMap) -> tuple[str, ...]:
    """Kept on the object, so that each further page of a wide one costs only its own length."""
    return remembered(node, "keys in order", lambda members, _: tuple(members))


def length_of(value: Json) -> int:
    """What a range counts in: items, keys or characters."""
    return len(value if isinstance(value, JsonMap | JsonList | str) else dumps(value))


def selected(items: Slot, selector: Selector) -> Sequence[int]:
    return holders_of(items, selector.key, token(selector.value)) if isinstance(items, JsonList) else ()


def requoted(path: str) -> str:
    """With `[id=a7]` and `[id='a7']` written as `[id="a7"]`. Neither is part of a valid path."""
    if '"' in path or path.startswith("/"):
        return path
    return _LOOSE_SELECTOR.sub(lambda found: f"[{found[1]}={dumps(found[3] or found[2])}]", path)


def find(handoff: Handoff, path: object) -> Place:
    text = expect(str, "path", path).strip()
    if not text.startswith("/"):
        text = _FROM_THE_END.sub(lambda found: f"[-{found[1]}:{1 - int(found[1]) or ''}]", text)
    ranged = _RANGE.search(text)
    place = _follow_any_notation(handoff, text[: ranged.start()] if ranged else text)
    if not ranged:
        return place
    start, stop = (None if end is None else int(end) for end in ranged.groups())
    if not (span := range(length_of(place.value))[start:stop]):
        cause = f"the range is empty: the length here is {length_of(place.value):,}, and counting starts at 0"
        raise Refusal("missing_path", cause, place.path)
    return place._replace(span=span)


def _follow_any_notation(handoff: Handoff, text: str) -> Place:
    root = Place(handoff.view, "", ())
    try:
        return _follow(root, _steps(text, handoff.limits.depth))
    except Refusal:
        if text in _NAMES_OF_ROOT:
            return root
        foreign = Notation(disclosure_of(handoff).seen, handoff.limits).foreign(text)
        if foreign and foreign.path:
            return _follow(root, iter(foreign.path))
        if text.startswith("*"):
            raise Refusal(
                "bad_path", 'on a page, "*" stands for the path that you read; write that'
            ) from None
        if requoted(text) != text:
            return _follow(root, _steps(requoted(text), handoff.limits.depth))
        raise


def _steps(text: str, most: int) -> Iterator[Segment | Selector | _Rank]:
    start = 0
    for found in _BRACKETS.finditer(text):
        if found["sign"]:
            yield from _ordinary_steps(text, start, found.start(), most)
            yield _Rank(int(found["rank"]), found["sign"] == "@")
            start = found.end()
    yield from _ordinary_steps(text, start, len(text), most)


def _ordinary_steps(text: str, start: int, stop: int, most: int) -> Path:
    part = text[start:stop]
    return parse_selecting_path(part.removeprefix(".") if start else part, most=most)


def _follow(place: Place, steps: Iterator[Segment | Selector | _Rank]) -> Place:
    for step in steps:
        if isinstance(step, _Rank):
            place = _by_rank(place, step)
            continue
        segment = _index_of(place, step) if isinstance(step, Selector) else fit(place.value, step)
        if (value := child(place.value, segment)) is ABSENT:
            raise Refusal("missing_path", _why_missing(place.value, segment), place.path)
        place = place.part(segment, value)
    return place


def _by_rank(place: Place, rank: _Rank) -> Place:
    if not isinstance(place.value, JsonMap) or rank.position >= len(place.value):
        raise Refusal("missing_path", f"there is no key number {rank.position} here", place.path)
    key = keys_of(place.value)[rank.position]
    if rank.is_key:
        return Place(key, f"{place.path}[@{rank.position}]", None)
    return place.part(key, place.value[key], f"[#{rank.position}]")


def _index_of(place: Place, selector: Selector) -> int:
    if len(found := selected(place.value, selector)) == 1:
        return found[0]
    cause = "several items have that value; name one by its index" if found else "no item has that value"
    raise Refusal("missing_path", cause, place.path)


def _why_missing(holder: Json, segment: Segment) -> str:
    if isinstance(holder, JsonList):
        return f"this is a list of length {len(holder):,}; name an item by an index from 0, or by its id"
    if not isinstance(holder, JsonMap):
        return "this is neither an object nor a list, so it has no parts"
    keys = keys_of(holder)[:_MOST_SUGGESTED]
    near = [key for key in keys if len(key) <= _SHOWN_CHARACTERS]
    listed = ", ".join(map(quote, near))
    is_short = 0 < len(near) == len(holder) and len(listed) <= _SHOWN_CHARACTERS
    otherwise = f"its keys are {listed}" if is_short else "search for it, or read this place to see its keys"
    advice = did_you_mean(str(segment), near, otherwise)
    return f"there is no key {quote(clip(str(segment), _SHOWN_CHARACTERS))} here{advice}"
