"""Finding a place in a value."""

from collections.abc import Iterator

from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot


def fit(value: Slot, segment: Segment) -> Segment:
    """Digits mean an index on a list and a key on an object."""
    if isinstance(value, JsonMap):
        return str(segment)
    if isinstance(value, JsonList) and (index := as_index(segment)) is not None:
        return index
    return segment


def child(value: Slot, segment: Segment) -> Slot:
    """What a value holds under a segment that already fits it."""
    if type(value) is JsonMap:
        return value._members.get(segment, ABSENT) if isinstance(segment, str) else ABSENT
    if type(value) is JsonList and isinstance(segment, int) and 0 <= segment < value._length:
        return value[segment]
    return ABSENT


def parts_of(value: Slot) -> Iterator[tuple[Segment, Json]]:
    """An object's members or a list's items, each with its segment. Nothing else has parts."""
    if isinstance(value, JsonMap):
        yield from value.items()
    elif isinstance(value, JsonList):
        yield from enumerate(value)


def value_at(value: Slot, at: Location) -> Slot:
    for segment in at:
        value = child(value, segment)
    return value


def locate(value: Slot, at: Location) -> tuple[Location, Slot]:
    """Fit each segment to the value that it meets. Returns the exact location and what is there."""
    fitted: list[Segment] = []
    for segment in at:
        fitted.append(fit(value, segment))
        value = child(value, fitted[-1])
    return tuple(fitted), value


def deepest_present(value: Slot, at: Location) -> tuple[int, Slot]:
    """How many segments of a location exist, and the value that the last of them holds."""
    for depth, segment in enumerate(at):
        below = child(value, segment)
        if below is ABSENT:
            return depth, value
        value = below
    return len(at), value
