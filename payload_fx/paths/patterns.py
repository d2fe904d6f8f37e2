"""Patterns: sets of places, with the operations that they grant or exclude there."""

from collections.abc import Sequence
from typing import Final, TypeAlias

from attrs import frozen

from payload_fx.paths.syntax import Digits, Selector, Wildcard, malformed, read_steps
from payload_fx.problems import Location, Refusal, Segment, format_segment
from payload_fx.values import DEFAULT_LIMITS, JsonList, loads

# Operations are bits of a plain int, since the matcher combines them at every node of a walk.
ADD: Final = 1
UPDATE: Final = 2
DELETE: Final = 4
EVERY_OPERATION: Final = ADD | UPDATE | DELETE
OPERATIONS: Final = {"add": ADD, "update": UPDATE, "delete": DELETE}

Part: TypeAlias = Segment | Wildcard
"""A `str` matches that key. An `int` matches that index, or the key with the same digits."""


@frozen
class Pattern:
    parts: tuple[Part, ...]
    operations: int = EVERY_OPERATION
    excludes: bool = False

    @property
    def stem(self) -> tuple[Part, ...]:
        """The parts that matter for coverage: one wildcard at the very end also covers its container."""
        return self.parts[:-1] if self.parts and isinstance(self.parts[-1], Wildcard) else self.parts

    def __str__(self) -> str:
        place = "".join(map(_format_part, self.parts)).removeprefix(".") or "*"
        names = ",".join(name for name, bit in OPERATIONS.items() if self.operations & bit)
        return "!" * self.excludes + place + ("" if self.operations == EVERY_OPERATION else ":" + names)

    def covers(self, at: Location) -> bool:
        return matches((*self.stem, Wildcard.DEEP), at)

    def inside(self, at: Location) -> tuple["Pattern", ...]:
        """The patterns, relative to a place, that cover what this one covers there."""
        if self.covers(at):
            return (Pattern((Wildcard.ANY,), self.operations, self.excludes),)
        positions = _positions(self.stem, at)
        # What follows a `**` is covered by the pattern that still starts with it.
        kept = [
            p for p in sorted(positions) if not (p - 1 in positions and self.stem[p - 1] is Wildcard.DEEP)
        ]
        return tuple(Pattern(self.parts[p:], self.operations, self.excludes) for p in kept)


def part_matches(part: Part, segment: Segment) -> bool:
    if isinstance(part, Wildcard):
        return part is not Wildcard.INDEX or isinstance(segment, int)
    return part == segment or (isinstance(part, int) and str(part) == segment)


def matches(parts: Sequence[Part], at: Location) -> bool:
    """Whether the parts match this very place."""
    return len(parts) in _positions(parts, at)


def parse_pattern(written: str, most_parts: int = DEFAULT_LIMITS.segments) -> Pattern:
    text = written.strip()
    excludes = text.startswith("!")
    start = len(text) - len(text[1:].lstrip()) if excludes else 0
    if text.startswith("!", start):
        raise malformed("bad_pattern", text, start, 'a key that starts with "!" is quoted, as in ["!a"]')
    steps, end = read_steps(text, "bad_pattern", start=start, most=most_parts)
    if not steps:
        raise malformed("bad_pattern", text, start, 'a pattern names a place; "*" is the whole payload')
    parts: list[Part] = []
    for step in steps:
        if isinstance(step, Selector):
            raise malformed(
                "bad_pattern", text, text.find("="), "a pattern cannot pick items by their content"
            )
        parts.append(int(step.text) if isinstance(step, Digits) else step)
    return Pattern(tuple(parts), _operations(text, end), excludes)


def patterns_in_json(text: str) -> tuple[str, ...] | None:
    """The patterns in a JSON list of strings, which is how MemberJunction stores them."""
    try:
        value = loads(text)
    except Refusal:
        return None
    if isinstance(value, JsonList) and all(isinstance(item, str) for item in value):
        return tuple(map(str, value))
    return None


def _operations(text: str, colon: int) -> int:
    if colon == len(text):
        return EVERY_OPERATION
    operations, offset = 0, colon + 1
    for name in text[offset:].split(","):
        bit = OPERATIONS.get(name.strip().lower())
        if bit is None:
            cause = 'expected add, update or delete; a key that holds ":" is quoted, as in ["16:9"]'
            raise malformed("bad_pattern", text, offset, cause)
        operations |= bit
        offset += len(name) + 1
    return operations


def _format_part(part: Part) -> str:
    if not isinstance(part, Wildcard):
        return format_segment(part)
    return "[*]" if part is Wildcard.INDEX else f".{part.value}"


def _positions(parts: Sequence[Part], at: Location) -> set[int]:
    """How far into the parts a match can be after reading a location."""
    positions = _past_deep(parts, {0})
    for segment in at:
        stepped = {
            position + (parts[position] is not Wildcard.DEEP)
            for position in positions
            if position < len(parts) and part_matches(parts[position], segment)
        }
        positions = _past_deep(parts, stepped)
    return positions


def _past_deep(parts: Sequence[Part], positions: set[int]) -> set[int]:
    for position, part in enumerate(parts):
        if part is Wildcard.DEEP and position in positions:
            positions.add(position + 1)
    return positions
