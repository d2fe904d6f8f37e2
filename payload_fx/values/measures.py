"""How deep and how large a value is. Containers cache both, so a new version is measured by its changes."""

from collections import Counter

from payload_fx.values.absent import ABSENT
from payload_fx.values.containers import Json, JsonList, JsonMap
from payload_fx.values.wide import Base, Revision

PLACE = 16
"""What each member or item adds to the size, before its characters are counted."""


def height(value: Json) -> int:
    """How many containers lie inside one another: 0 for a scalar, 1 for `{}`."""
    return measure(value)[0]


def measure(value: Json) -> tuple[int, int]:
    """The height, and the size that `Limits.size` bounds."""
    if type(value) is JsonMap:
        if not value._height:
            # The height marks a container as measured, so it is stored last.
            value._size, value._height = _measure_map(value)
    elif type(value) is JsonList:
        if not value._height:
            value._size, value._height = _measure_list(value)
    else:
        return 0, len(value) if type(value) is str else 0
    return value._height, value._size


def _measure_map(node: JsonMap) -> tuple[int, int]:
    members = node._members
    if type(members) is Base or type(members) is Revision:
        return _measure_wide(Revision.of(members))
    tallest, size = 0, PLACE * len(members) + len("".join(members))
    for value in members.values():
        if type(value) is str:
            size += len(value)
        elif type(value) is JsonMap or type(value) is JsonList:
            inner_height, inner_size = measure(value)
            size += inner_size
            if inner_height > tallest:
                tallest = inner_height
    return size, tallest + 1


def _measure_list(node: JsonList) -> tuple[int, int]:
    tallest = size = 0
    for part in node._runs or node._items:
        inner_height, inner_size = measure(part)
        size += inner_size
        if inner_height > tallest:
            tallest = inner_height
    return (size, tallest) if node._shift else (size + PLACE * node._length, tallest + 1)


def _measure_wide(revision: Revision) -> tuple[int, int]:
    """Members are counted by height, so that deleting the tallest one needs no search for the next."""
    base = revision.base
    if base.tally is None:
        members = revision.copy()
        measured = list(map(measure, members.values()))
        heights = Counter(inner_height for inner_height, _ in measured)
        size = PLACE * len(members) + sum(map(len, members)) + sum(size for _, size in measured)
    else:
        overlay, heights, size = base.tally
        heights = heights.copy()
        for key, before, after in base.changes(overlay, revision.overlay):
            for sign, value in (-1, before), (1, after):
                if value is not ABSENT:
                    inner_height, inner_size = measure(value)
                    heights[inner_height] += sign
                    size += sign * (PLACE + len(key) + inner_size)
    base.tally = revision.overlay, heights, size
    return size, max(filter(heights.get, heights)) + 1
