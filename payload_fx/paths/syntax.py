"""How places are written: the grammar that paths and patterns share, and JSON Pointers for scopes."""

import re
from collections.abc import Callable
from enum import Enum
from typing import TypeAlias

from attrs import frozen

from payload_fx.paths.selectors import STRING, Select
from payload_fx.problems import Location, ProblemCode, Refusal, Segment, quote
from payload_fx.values import Json, Limits, loads, make_map


class Wildcard(Enum):
    ANY = "*"
    INDEX = "[*]"
    DEEP = "**"


@frozen
class Digits:
    """Digits after a dot: an index on a list and a key on an object."""

    text: str


@frozen
class Selector:
    """`[id="a7"]`: the list item whose field has this value."""

    key: str
    value: Json


Step: TypeAlias = Segment | Digits | Wildcard | Selector | Select
SelectReader: TypeAlias = Callable[[str, int], tuple[Select, int] | None]
_Read: TypeAlias = tuple[list[Step], int]

_BARE = re.compile(r"[^.\[\]:]+")
_BRACKET = re.compile(
    rf"\[(?:(?P<index>[0-9]++)|(?P<star>\*)|(?P<key>{STRING})"
    rf'|(?P<field>{STRING}|[^\[\]="]++) *+= *+(?P<value>{STRING}|[^\[\]"]++))\]'
)
# No list is this long, and Python will not convert a number of any length.
_INDEX_DIGITS = 18
_SHOWN_CHARACTERS = 120


def as_index(segment: Segment) -> int | None:
    """The list index that a segment means, if it means one."""
    if isinstance(segment, int):
        return segment
    if not (segment.isascii() and segment.isdigit()) or (segment[0] == "0" and segment != "0"):
        return None
    return int(segment[: _INDEX_DIGITS + 1])


def malformed(code: ProblemCode, text: str, offset: int, cause: str) -> Refusal:
    shown = quote(text[:_SHOWN_CHARACTERS]) + ("..." if len(text) > _SHOWN_CHARACTERS else "")
    return Refusal(code, f"{shown}, character {offset + 1}: {cause}")


def read_steps(
    text: str,
    code: ProblemCode,
    *,
    start: int = 0,
    most: int | None = None,
    select: SelectReader | None = None,
) -> _Read:
    """Read steps up to the end or a colon. Returns them with the offset where it stopped.

    Only a pattern has `select`. A path picks an item by a `Selector`, which knows no variables and no order.
    """
    steps: list[Step] = []
    offset = start
    while offset < len(text) and text[offset] != ":":
        if len(steps) == most:
            raise malformed("too_deep", text, offset, f"more than {most} segments")
        if steps and text[offset] == ".":
            offset += 1
        elif steps and text[offset] != "[":
            raise malformed(code, text, offset, 'expected "." or "["')
        read = _bracket if text.startswith("[", offset) else _bare
        try:
            selected = select and select(text, offset)
        except Refusal as refusal:
            raise malformed(refusal.problem.code, text, offset, refusal.problem.message) from None
        step, offset = selected or read(text, offset, code)
        steps.append(step)
    return steps, offset


def parse_selecting_path(text: str, *, most: int | None = None) -> tuple[Segment | Selector, ...]:
    """A path in which a list item may also be picked by one of its fields."""
    steps, end = read_steps(text, "bad_path", most=most)
    if end < len(text):
        raise malformed("bad_path", text, end, 'a key that holds ":" is quoted, as in ["16:9"]')
    path: list[Segment | Selector] = []
    for step in steps:
        if isinstance(step, Wildcard | Select):
            raise malformed("bad_path", text, text.find("*"), "a path names one place, so it has no wildcard")
        path.append(step.text if isinstance(step, Digits) else step)
    return tuple(path)


def parse_path(text: str, *, most: int | None = None) -> Location:
    """Bracketed digits come back as an index and all else as a key. `lookup.fit` adapts them to a value."""
    steps = parse_selecting_path(text, most=most)
    at = tuple(step for step in steps if not isinstance(step, Selector))
    if len(at) < len(steps):
        raise malformed("bad_path", text, text.find("="), "an item is named by its index here")
    return at


def _bare(text: str, offset: int, code: ProblemCode) -> tuple[Step, int]:
    found = _BARE.match(text, offset)
    if found is None:
        raise malformed(code, text, offset, "expected a key")
    key, end = found.group(), found.end()
    if text.startswith(":", end):
        key = key.rstrip()
    if not key or key != key.strip():
        raise malformed(code, text, offset, 'a key that starts or ends with a space is quoted, as in ["a "]')
    if key in ("*", "**"):
        return Wildcard(key), end
    if "*" in key:
        cause = '"*" stands for a whole key; a key that holds one is quoted, as in ["a*"]'
        raise malformed(code, text, offset + key.index("*"), cause)
    return (Digits(key) if is_small_index(key) else key), end


def _bracket(text: str, offset: int, code: ProblemCode) -> tuple[Step, int]:
    found = _BRACKET.match(text, offset)
    if found is None:
        raise malformed(code, text, offset, 'expected [0], [*] or ["key"]')
    try:
        return _bracket_step(found), found.end()
    except Refusal:
        cause = 'the text in these brackets is not valid JSON, as in ["key"] or [id="a7"]'
        raise malformed(code, text, offset, cause) from None


def _bracket_step(found: re.Match[str]) -> Step:
    if found["index"]:
        digits = found["index"].lstrip("0") or "0"
        return int(digits) if is_small_index(digits) else digits
    if found["star"]:
        return Wildcard.INDEX
    if found["key"]:
        return str(loads(found["key"]))
    field = found["field"].strip()
    return Selector(str(loads(field)) if field.startswith('"') else field, loads(found["value"]))


def is_small_index(text: str) -> bool:
    return len(text) <= _INDEX_DIGITS and as_index(text) is not None


_BAD_ESCAPE = re.compile(r"~(?![01])")


def parse_pointer(text: str, code: ProblemCode) -> tuple[str, ...]:
    """A JSON Pointer, exactly as RFC 6901 has it."""
    if text and not text.startswith("/"):
        raise malformed(code, text, 0, 'a JSON Pointer starts with "/"')
    if bad := _BAD_ESCAPE.search(text):
        raise malformed(code, text, bad.start(), 'write "~0" for "~" and "~1" for "/"')
    return tuple(part.replace("~1", "/").replace("~0", "~") for part in text.split("/")[1:])


def format_pointer(at: Location) -> str:
    return "".join("/" + str(segment).replace("~", "~0").replace("/", "~1") for segment in at)


def parse_scope(scope: object, limits: Limits) -> tuple[str, ...]:
    """A pointer whose leading slash is optional and whose trailing one is ignored."""
    if scope is None:
        return ()
    if not isinstance(scope, str):
        raise Refusal("bad_scope", 'a scope is text, such as "/order/items"')
    if scope.count("/") > limits.depth + 1 or len(segments := _split(scope)) > limits.depth:
        raise Refusal("too_deep", f"the scope has more than {limits.depth} segments")
    try:
        scope.encode()
    except UnicodeEncodeError as error:
        raise malformed("bad_scope", scope, error.start, "a lone surrogate") from None
    return segments


def scope_parts(scope: tuple[str, ...]) -> Location:
    """Digits in a scope mean an index or a key, as a number in a pattern does."""
    return tuple(int(key) if is_small_index(key) else key for key in scope)


def wrap(value: Json, at: Location) -> Json:
    """Put a value inside one object for each segment."""
    for segment in reversed(at):
        value = make_map({str(segment): value})
    return value


def _split(scope: str) -> tuple[str, ...]:
    rooted = scope if scope.startswith("/") else "/" + scope
    return parse_pointer(rooted.removesuffix("/"), "bad_scope")
