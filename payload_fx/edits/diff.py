"""The edits between two values."""

from collections.abc import Iterator

from payload_fx.edits.align import USUAL_KEYS, align_in_place, align_whole
from payload_fx.edits.edit import Edit, change
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, differing_keys, equal


def diff(before: Json, after: Json) -> tuple[Edit, ...]:
    return tuple(_diff((), before, after))


def _diff(at: Location, before: Slot, after: Slot) -> Iterator[Edit]:
    if isinstance(before, JsonMap) and isinstance(after, JsonMap):
        for key in differing_keys(before, after):
            yield from _diff((*at, key), before.get(key, ABSENT), after.get(key, ABSENT))
    elif isinstance(before, JsonList) and isinstance(after, JsonList):
        yield from _diff_lists(at, before, after)
    elif not equal(before, after):
        yield change(at, before, after)


def _diff_lists(at: Location, before: JsonList, after: JsonList) -> Iterator[Edit]:
    alignment = align_in_place(before, after, USUAL_KEYS) or align_whole(before, after, USUAL_KEYS)
    for old, new in alignment.changed:
        yield from _diff((*at, old), before[old], after[new])
    for old in alignment.dropped:
        yield Edit("delete", (*at, old), before=before[old])
    for arrival in alignment.arrivals:
        if arrival.old is None:
            yield Edit("add", (*at, arrival.target), after=after[arrival.new])
        else:
            yield Edit("move", (*at, arrival.old), before=before[arrival.old], to=arrival.target)
