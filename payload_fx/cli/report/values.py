"""A value before and after an edit, as the page shows it: field by field, so that text is shown as text."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from payload_fx.cli.report.text import Piece, Room, abridged, compared
from payload_fx.ledger.places import Place
from payload_fx.problems import format_path, short_place
from payload_fx.values import ABSENT, STORED_LIMITS, JsonList, JsonMap, Slot, dumps


class Value(NamedTuple):
    type: Literal["text", "json"]
    pieces: list[Piece]


class Difference(NamedTuple):
    label: str
    """The path inside the edited value, which is empty for the value itself."""
    before: Value | None
    after: Value | None
    is_moved: bool = False


def differences(old: Slot, new: Slot, room: Room) -> Iterator[Difference]:
    """Each innermost field that differs. If none does, the value is given as it is."""
    root = Place((), (), old, new, writes=())
    return _innermost(root, room) if root.is_changed else iter([Difference("", None, _shown(new, room))])


def _innermost(place: Place, room: Room) -> Iterator[Difference]:
    label = short_place(format_path(place.at)) if place.at else ""
    before, after = own_values(place, room)
    if before or after or place.move:
        yield Difference(label, before, after, place.move is not None)
    for part in place.changed_parts():
        yield from _innermost(part, room)


def own_values(place: Place, room: Room) -> tuple[Value | None, Value | None]:
    """What a place held and holds, unless its parts tell that."""
    old, new = place.old, place.new
    if old is new or (type(old) is type(new) and isinstance(old, JsonMap | JsonList)):
        return None, None
    if isinstance(old, str) and isinstance(new, str):
        before, after = compared(old, new, room)
        return Value("text", before), Value("text", after)
    before_value, after_value = (None if _has_parts(value) else _shown(value, room) for value in (old, new))
    return before_value, after_value


def _has_parts(value: Slot) -> bool:
    return isinstance(value, JsonMap | JsonList) and len(value) > 0


def _shown(value: Slot, room: Room) -> Value | None:
    if value is ABSENT:
        return None
    if isinstance(value, str):
        return Value("text", abridged(value, room.change))
    return Value("json", abridged(dumps(value, digits=STORED_LIMITS.digits), room.change))
