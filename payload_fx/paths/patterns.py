"""Patterns as text: how one is read and printed. `matcher.py` says which places they cover.

People also write places as JSON Pointers and in JSONPath. To this grammar `/a/b` is one key, and such keys
exist, so a grant means just that. But an exclusion that hid nothing would fail silently, so it is read in
every way that it could have been meant.
"""

import re
from contextlib import suppress
from functools import partial
from typing import Final, TypeAlias

from attrs import evolve, field, frozen

from payload_fx.paths.selectors import STRING, Select, Variables, read_select
from payload_fx.paths.syntax import Digits, Selector, Wildcard, malformed, read_steps, scope_parts
from payload_fx.problems import Refusal, Segment, did_you_mean, format_segment, quote
from payload_fx.values import DEFAULT_LIMITS, EMPTY_MAP, STORED_LIMITS

# Operations are bits of a plain int, since the matcher combines them at every node of a walk.
ADD: Final = 1
UPDATE: Final = 2
DELETE: Final = 4
EVERY_OPERATION: Final = ADD | UPDATE | DELETE
OPERATIONS: Final = {"add": ADD, "update": UPDATE, "delete": DELETE}
APPEND: Final = 8
"""Only the word itself sets this bit. `Coverage.appends` knows that `add` and `update` include it."""
SUFFIXES: Final = {**OPERATIONS, "append": APPEND}

Part: TypeAlias = Segment | Wildcard | Select
"""A `str` matches that key. An `int` matches that index, or the key with the same digits."""
Stem: TypeAlias = tuple[Part, ...]

_SELECT = rf'(?=[^\[\]]*?[=<>])(?:{STRING}|[^\[\]"])++'
_QUOTED = rf"\[(?:{STRING}|'(?:[^'\\]++|\\.)*+'|{_SELECT})\]"
_PLACE = re.compile(rf"\s*+(?:!\s*+)?((?:{_QUOTED}|[^:])*+)")
_FOREIGN_MARKS = re.compile(rf"{_QUOTED}|\[\*\]|\.\.|/")
_ROOTS = ("$", "#", "/")


@frozen
class Pattern:
    parts: tuple[Part, ...]
    operations: int = EVERY_OPERATION
    excludes: bool = False
    written: str | None = field(default=None, eq=False)
    """The place as the policy has it, if that can be read in several ways and this is one of them."""

    @property
    def stem(self) -> Stem:
        """The parts that matter for coverage: one wildcard at the very end also covers its container."""
        return self.parts[:-1] if self.parts and isinstance(self.parts[-1], Wildcard) else self.parts

    def __str__(self) -> str:
        place = self.written or "".join(map(self._format_part, self.parts)).removeprefix(".") or "*"
        names = ",".join(name for name, bit in SUFFIXES.items() if self.operations & bit)
        return "!" * self.excludes + place + ("" if self.operations == EVERY_OPERATION else ":" + names)

    def _format_part(self, part: Part) -> str:
        if isinstance(part, Wildcard):
            return "[*]" if part is Wildcard.INDEX else f".{part.value}"
        if isinstance(part, Select):
            return str(part)
        if self.excludes and isinstance(part, str) and ("/" in part or part == self.parts[0] == "$"):
            return f"[{quote(part)}]"
        return format_segment(part)


def fits(part: Segment | Wildcard, segment: Segment) -> bool:
    if isinstance(part, Wildcard):
        return part is not Wildcard.INDEX or isinstance(segment, int)
    return part == segment or (isinstance(part, int) and str(part) == segment)


def parse_pattern(
    written: str, most_parts: int = DEFAULT_LIMITS.segments, variables: Variables = EMPTY_MAP
) -> Pattern:
    """The pattern in this grammar alone, where `/` and `$` are characters of a key like any other."""
    text = written.strip()
    excludes = text.startswith("!")
    start = len(text) - len(text[1:].lstrip()) if excludes else 0
    if text.startswith("!", start):
        raise malformed("bad_pattern", text, start, 'a key that starts with "!" is quoted, as in ["!a"]')
    select = partial(read_select, variables=variables, in_doubt=excludes)
    steps, end = read_steps(text, "bad_pattern", start=start, most=most_parts, select=select)
    if not steps:
        raise malformed("bad_pattern", text, start, 'a pattern names a place; "*" is the whole payload')
    parts: list[Part] = []
    for step in steps:
        assert not isinstance(step, Selector), "`select` reads whatever holds a comparison"
        parts.append(int(step.text) if isinstance(step, Digits) else step)
    return Pattern(tuple(parts), _operations(text, end), excludes)


def parse_entry(
    text: str, most_parts: int = DEFAULT_LIMITS.segments, variables: Variables = EMPTY_MAP
) -> list[Pattern]:
    """What an entry of a read or write list stands for: one grant, or every reading of an exclusion."""
    try:
        literal = parse_pattern(text, most_parts, variables)
    except Refusal as refusal:
        if not (readings := foreign_readings(text, most_parts, variables, is_malformed=True)):
            raise
        if not readings[0].excludes:
            raise Refusal(refusal.problem.code, f"{refusal.problem}; did you mean {readings[0]}?") from None
        return readings
    readings = foreign_readings(text, variables=variables) if literal.excludes else []
    return [evolve(literal, written=readings[0].written), *readings] if readings else [literal]


def parse_place(text: str, most_parts: int, variables: Variables) -> list[Pattern]:
    """A pattern that restricts, as in a mask or a rule. Like an exclusion, it must not miss in silence."""
    try:
        readings = parse_entry("!" + text.strip(), most_parts, variables)
    except Refusal:
        parse_pattern(text, most_parts, variables)  # Its message quotes the text as it was written.
        readings = []
    if any(isinstance(part, Select) and part.is_placed for pattern in readings for part in pattern.parts):
        raise Refusal(
            "bad_pattern", f"{quote(text)}: only in `read` and `write` does a selector name a position"
        )
    if not readings or any(pattern.operations != EVERY_OPERATION for pattern in readings):
        raise Refusal("bad_pattern", f'{quote(text)} names places, so it has no "!" and no operations')
    return [evolve(pattern, excludes=False) for pattern in readings]


def foreign_readings(
    text: str,
    most_parts: int = STORED_LIMITS.segments,
    variables: Variables = EMPTY_MAP,
    *,
    is_malformed: bool = False,
) -> list[Pattern]:
    """The places that the text names if it is JSONPath or a JSON Pointer, or has slashes for dots."""
    if not (found := _PLACE.match(text)):
        return []
    place, suffix, readings = found[1].rstrip(), text[found.end() :], []
    is_pointer = "/" in re.sub(_QUOTED, "", place)
    # Nobody excludes every operation on the whole payload, and `$`, `#` and `/` are real keys.
    is_foreign = is_pointer or place == "#" or re.match(r"\$($|[.\[])", place)
    if not is_foreign or (place in _ROOTS and not suffix):
        return []
    excludes = text.lstrip().startswith("!")
    with suppress(Refusal):
        readings.append(parse_pattern("!" * excludes + _respelled(place) + suffix, most_parts, variables))
    # Any text with a slash is some pointer, so that alone does not excuse a malformed pattern.
    is_deep = place.count("/") > most_parts
    if is_pointer and place not in _ROOTS and (readings or not is_malformed) and not is_deep:
        readings.append(Pattern(_pointer_parts(place), _operations(suffix.strip(), 0), excludes))
    # A pattern is printed with its variables' values, so one that may have any is not kept as written.
    written = place if excludes and not re.search(r'[=<>] *"?\$', place) else None
    return [evolve(pattern, written=written) for pattern in dict.fromkeys(readings)]


def _respelled(place: str) -> str:
    """In this grammar. A `[*]` becomes `*`, since in JSONPath it matches an object's members too."""

    def ours(found: re.Match[str]) -> str:
        if found[0].startswith("['"):
            return '["' + found[0][2:-2].replace("\\'", "'").replace('"', '\\"') + '"]'
        slash = "/" if place[:2] in ("$.", "$[") else "."
        return {"[*]": ".*", "..": ".**.", "/": slash}.get(found[0], found[0])

    below_root = re.sub(r"^[$#](?=$|[./\[])|/$", "", place)
    return _FOREIGN_MARKS.sub(ours, below_root).removeprefix(".") or "*"


def _pointer_parts(place: str) -> tuple[Part, ...]:
    """As in a scope, the first slash is optional and a last one is ignored. A dot is part of a key."""
    from urllib.parse import unquote  # Few policies need it, and it is slow to load.

    pointer = unquote(place[1:]) if place.startswith("#/") else place
    keys = pointer.removeprefix("/").removesuffix("/").split("/")
    parts = scope_parts(tuple(key.replace("~1", "/").replace("~0", "~") for key in keys))
    return tuple(Wildcard(part) if part in ("*", "**") else part for part in parts)


def _operations(text: str, colon: int) -> int:
    if colon == len(text):
        return EVERY_OPERATION
    operations, offset = 0, colon + 1
    for name in text[offset:].split(","):
        bit = SUFFIXES.get(name.strip().lower())
        if bit is None:
            hint = did_you_mean(name.strip(), SUFFIXES, 'a key that holds ":" is quoted, as in ["16:9"]')
            raise malformed("bad_pattern", text, offset, f"expected add, update, delete or append{hint}")
        operations |= bit
        offset += len(name) + 1
    return operations
