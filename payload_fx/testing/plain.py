"""Walking and changing plain JSON in the plainest way, so that a law does not lean on what it tests."""

from collections.abc import Iterator

from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Plain, Slot, thaw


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
    return [item for item in (*items[:head], *padding, below, *items[head + 1 :]) if item is not ABSENT]


def same(a: Plain, b: Plain) -> bool:
    """JSON equality: `true` is not `1`."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and bool(a == b)


def same_node(a: Plain, b: Plain) -> bool:
    """Equal scalars, or containers of one kind whatever they hold."""
    return type(a) is type(b) if is_container(a) else same(a, b)


def lies_in(at: Location, prefix: Location) -> bool:
    return at[: len(prefix)] == prefix
