"""A value's depth, size and traits. Containers cache them, so a new version is measured by its changes."""

from collections.abc import Iterable

from payload_fx.values.containers import Json, JsonList, JsonMap
from payload_fx.values.scalars import ABSENT, ROUNDED, Numeral
from payload_fx.values.wide import Base, Revision

PLACE = 16
"""What each member or item adds to the size, before its characters are counted."""


def height(value: Json) -> int:
    """How many containers lie inside one another: 0 for a scalar, 1 for `{}`."""
    return measure(value)[0]


def measure(value: Json) -> tuple[int, int]:
    """The height, and the size that `Limits.size` bounds."""
    if type(value) is JsonMap or type(value) is JsonList:
        return value._height or _measure(value), value._size
    return 0, len(value) if type(value) is str else 0


def may_be_rounded(value: Json) -> bool:
    """False if every number in the value is sure to be all that its float says."""
    if type(value) is JsonMap or type(value) is JsonList:
        return bool((value._height or _measure(value)) and value._traits & ROUNDED)
    return type(value) is Numeral and bool(value.traits & ROUNDED)


def _measure(node: JsonMap | JsonList) -> int:
    """Fill in a container's caches, and return its height. One stack frame a node, for deep payloads."""
    parts: Iterable[Json]
    size = tallest = traits = 0
    own_level = 1
    if isinstance(node, JsonList):
        if node._shift:
            parts, own_level = node._runs, 0
        else:
            parts, size = node._items, PLACE * node._length
    elif isinstance(members := node._members, Base) or type(members) is Revision:
        parts = ()
        tallest, size, traits = _measure_wide(Revision.of(members))
    else:
        parts, size = members.values(), PLACE * len(members) + len("".join(members))
    for part in parts:
        if type(part) is str:
            size += len(part)
        elif type(part) is JsonList or type(part) is JsonMap:
            inner = part._height or _measure(part)
            size += part._size
            traits |= part._traits
            if inner > tallest:
                tallest = inner
        elif type(part) is Numeral:
            traits |= part.traits
    # The height marks a container as measured, so another thread must see it last.
    node._size, node._traits = size, traits
    node._height = tallest + own_level
    return tallest + own_level


def _measure_wide(revision: Revision[Json]) -> tuple[int, int, int]:
    """The tallest member's height, the size, and the traits of any version so far.

    Members are counted by height, so that deleting the tallest one needs no search for the next.
    """
    base = revision.base
    heights: dict[int, int]
    if base.tally is None:
        heights, size, traits, gone, come = {}, 0, 0, {}, revision.copy()
    else:
        overlay, heights, size, traits = base.tally
        heights, changes = heights.copy(), list(base.changes(overlay, revision.overlay))
        gone = {key: before for key, before, _ in changes if before is not ABSENT}
        come = {key: after for key, _, after in changes if after is not ABSENT}
    for sign, members in (-1, gone), (1, come):
        total = PLACE * len(members) + sum(map(len, members))
        for value in members.values():
            if type(value) is str:
                total += len(value)
            elif type(value) is JsonList or type(value) is JsonMap:
                inner = value._height or _measure(value)
                heights[inner] = heights.get(inner, 0) + sign
                total += value._size
                traits |= value._traits
            elif type(value) is Numeral:
                traits |= value.traits
        size += sign * total
    base.tally = revision.overlay, heights, size, traits
    return max(filter(heights.get, heights), default=0), size, traits
