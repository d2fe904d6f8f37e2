"""The edits between two values."""

from collections.abc import Iterator

from payload_fx.edits.align import align
from payload_fx.edits.edit import Edit, change
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.edits.trail import Versions
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, differing_keys, equal


def diff(before: Json, after: Json, known: Versions | None = None) -> tuple[Edit, ...]:
    """With `known`, list items are paired as the edits between the two values have left them."""
    return tuple(_diff((), before, after, known))


def _diff(at: Location, before: Slot, after: Slot, known: Versions | None) -> Iterator[Edit]:
    known = known if known and known.is_known else None
    if isinstance(before, JsonMap) and isinstance(after, JsonMap):
        for key in differing_keys(before, after):
            yield from _diff(
                (*at, key), before.get(key, ABSENT), after.get(key, ABSENT), known and known.part(key)
            )
    elif isinstance(before, JsonList) and isinstance(after, JsonList):
        yield from _diff_lists(at, before, after, known)
    elif not equal(before, after):
        yield change(at, before, after)


def _diff_lists(at: Location, before: JsonList, after: JsonList, known: Versions | None) -> Iterator[Edit]:
    alignment = known.items.alignment() if known else align(before, after, USUAL_KEYS)
    for old, new in alignment.changed:
        yield from _diff((*at, old), before[old], after[new], known and known.part(old))
    for old in alignment.dropped:
        yield Edit("delete", (*at, old), before=before[old])
    for arrival in alignment.arrivals:
        if arrival.old is None:
            yield Edit("add", (*at, arrival.target), after=after[arrival.new])
        else:
            yield Edit("move", (*at, arrival.old), before=before[arrival.old], to=arrival.target)
