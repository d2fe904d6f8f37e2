"""The history of every field, gathered in one pass for the page to look up.

`log blame` and `log history` follow one path through `Place`. This follows all paths through it at once.
"""

from typing import NamedTuple

from attrs import define, field

from payload_fx.cli.report.text import Room
from payload_fx.cli.report.values import Value, own_values
from payload_fx.edits.edit import change
from payload_fx.ledger.entry import Step
from payload_fx.ledger.places import Place
from payload_fx.problems import format_path, short_place
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot

# The entry's card has the change in full.
_ROOM = Room(context=30, change=100)


class Change(NamedTuple):
    entry: int
    path: str
    """Where the field was at that time."""
    op: str
    before: Value | None
    after: Value | None


@define
class Field:
    """Its parts are given by their positions in `Fields.all`."""

    changes: list[Change] = field(factory=list)
    keys: dict[str, int] = field(factory=dict)
    """Every key that it ever had."""
    items: list[int] | None = None
    """Its items in their last order, if it was last a list. They outlast the list's deletion."""
    every_item: list[int] = field(factory=list)


class Fields:
    """Is given each step in order. The first field is the whole payload."""

    def __init__(self, *, with_values: bool) -> None:
        self.all = [Field()]
        self._with_values = with_values
        self._payload: Slot = ABSENT

    def add(self, step: Step) -> None:
        root = Place.root(self._payload, step.payload, step.entry.edits)
        self._payload = step.payload
        if root.is_changed:
            self._note(self.all[0], root, step.entry.number)

    def to_json(self) -> list[object]:
        return [(found.changes, found.keys, found.items, found.every_item) for found in self.all]

    def _note(self, found: Field, place: Place, number: int) -> None:
        op = "move" if place.old is place.new else change(place.at, place.old, place.new).op
        values = own_values(place, _ROOM) if self._with_values else (None, None)
        found.changes.append(Change(number, short_place(format_path(place.at)), op, *values))
        items = found.items if found.items and isinstance(place.old, JsonList) else []
        leaving, arriving = [], {}
        for part in place.changed_parts():
            segment = part.at[-1]
            if isinstance(segment, str):
                if segment not in found.keys:
                    found.keys[segment] = self._new()
                position = found.keys[segment]
            elif part.old_at is None:
                position = arriving[segment] = self._new()
                found.every_item.append(position)
            else:
                old = int(part.old_at[-1])
                position = items[old]
                leaving += [old] * (part.move is not None or part.new is ABSENT)
                arriving |= {segment: position} if part.move else {}
            self._note(self.all[position], part, number)
        if isinstance(place.new, JsonList):
            for index in sorted(leaving, reverse=True):
                del items[index]
            for index in sorted(arriving):
                items.insert(index, arriving[index])
            found.items = items
        elif isinstance(place.new, JsonMap):
            found.items = None

    def _new(self) -> int:
        self.all.append(Field())
        return len(self.all) - 1
