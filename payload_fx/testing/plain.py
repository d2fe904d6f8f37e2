"""Walking and changing plain JSON in the plainest way, so that a law does not lean on what it tests."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from payload_fx.paths.patterns import Part, fits
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Location, Segment, printable
from payload_fx.values import ABSENT, Plain, Slot, freeze, thaw

T = TypeVar("T")


def plain(slot: Slot) -> Plain:
    return ABSENT if slot is ABSENT else thaw(slot)


def is_container(value: Plain) -> bool:
    return isinstance(value, dict | list)


def parts(value: Plain) -> list[tuple[Segment, Plain]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list) else []


def places(value: Plain, at: Location = ()) -> Iterator[tuple[Location, Plain]]:
    """Every place in a value, parents first."""
    if value is not ABSENT:
        yield at, value
    for segment, part in parts(value):
        yield from places(part, (*at, segment))


def get(value: Plain, at: Location) -> Plain:
    for segment in at:
        if isinstance(value, dict) and isinstance(segment, str):
            value = value.get(segment, ABSENT)
        elif isinstance(value, list) and isinstance(segment, int) and segment < len(value):
            value = value[segment]
        else:
            return ABSENT
    return value


def put(value: Plain, at: Location, new: Plain) -> Plain:
    """A copy with one place set, or removed if `new` is `ABSENT`. Whatever is in the way gives way."""
    if not at:
        return new
    head, below = at[0], put(get(value, at[:1]), at[1:], new)
    if isinstance(head, str):
        members = {**(value if isinstance(value, dict) else {}), head: below}
        return {key: member for key, member in members.items() if member is not ABSENT}
    items = value if isinstance(value, list) else []
    padding: list[Plain] = [{} for _ in range(head - len(items))]
    return items[:head] + padding + ([] if below is ABSENT else [below]) + items[head + 1 :]


def same(a: Plain, b: Plain) -> bool:
    """JSON equality: `true` is not `1`."""
    if a is b or a != b:
        return a is b
    if repr(a) == repr(b):
        return True
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool)


def same_node(a: Plain, b: Plain) -> bool:
    """Equal scalars, or containers of one kind whatever they hold."""
    return type(a) is type(b) if is_container(a) else same(a, b)


def lies_in(at: Location, prefix: Location) -> bool:
    return at[: len(prefix)] == prefix


def overlap(a: Location, b: Location) -> bool:
    return lies_in(a, b) or lies_in(b, a)


def leaves(value: Plain, at: Location = ()) -> dict[Location, Plain]:
    return {place: part for place, part in places(value, at) if not is_container(part)}


def has_index(at: Location) -> bool:
    return any(isinstance(segment, int) for segment in at)


def is_number(value: Plain) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def copied(value: Plain) -> Plain:
    """Like `deepcopy`, but several times as fast, and no two places of the copy share a container."""
    if isinstance(value, dict):
        return {key: copied(member) for key, member in value.items()}
    return [copied(item) for item in value] if isinstance(value, list) else value


def distinct(values: Iterable[T]) -> list[T]:
    """Each value once, in order. Unlike a set, this takes containers and tells `True` from `1`."""
    return [*{repr(value): value for value in values}.values()]


def shape_of(at: Location) -> Location:
    """A place with every index at 0, which the same field of all of a list's items shares."""
    return tuple(0 if isinstance(segment, int) else segment for segment in at)


def typical(found: Iterable[Location]) -> list[Location]:
    """The places, but of many that have one shape only the first three and the last."""
    by_shape: dict[Location, list[Location]] = {}
    for at in found:
        by_shape.setdefault(shape_of(at), []).append(at)
    return [at for alike in by_shape.values() for at in (*alike[:3], *alike[3:][-1:])]


def matched(pattern: Sequence[Part], value: Plain, at: Location = ()) -> Iterator[tuple[Location, Plain]]:
    """The places that a pattern names exactly, as a rule's `at` does."""
    if not pattern:
        yield at, value
        return
    head, rest = pattern[0], pattern[1:]
    if head is Wildcard.DEEP:
        yield from matched(rest, value, at)
        rest = pattern
    for segment, part in parts(value):
        if head.holds(freeze(part)) if isinstance(head, Select) else fits(head, segment):
            yield from matched(rest, part, (*at, segment))


def as_text(value: Plain) -> str:
    """JSON for a message."""
    return "nothing" if value is ABSENT else printable(json.dumps(value, ensure_ascii=False))
