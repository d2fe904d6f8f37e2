"""Following one place of the current payload through a whole ledger, holding one entry at a time.

A path that names a list item means the item that is there now. Its past cannot be told until the end is
known, so the ledger is read twice: once to learn which entry added that item, and once to follow it from
there. Memory grows with the lists on the path, and not with the ledger.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeAlias

from payload_fx.ledger.entry import Step
from payload_fx.ledger.places import Place
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot

Replay: TypeAlias = Callable[[], Iterable[Step]]
"""Gives a ledger's steps from its start, as often as it is called."""


class Followed(NamedTuple):
    step: Step
    before: Slot
    """The whole payload that the entry found."""
    place: Place | None
    """`None` until the entry that adds the list item which the path leads through."""


def follow(replay: Replay, path: Location) -> Iterator[Followed]:
    """Every step, with what it did to the place that `path` names at the ledger's end."""
    last_index = max(
        (depth for depth, segment in enumerate(path, 1) if as_index(segment) is not None), default=0
    )
    born, item, length = _birth(replay(), path[:last_index]) if last_index else (0, (), None)
    # Below the innermost item, digits are an object's key.
    at = (*item, *map(str, path[len(item) :]))
    # Entries that were appended since the first reading could move the item away from `path`.
    for step, root in islice(_roots(replay()), length):
        if born is None or step.entry.number < born:
            yield Followed(step, root.old, None)
            continue
        is_new = step.entry.number == born
        place = _added(root, item).below(at[len(item) :]) if is_new else root.below(at)
        at = place.at
        yield Followed(step, root.old, place)


def _roots(steps: Iterable[Step]) -> Iterator[tuple[Step, Place]]:
    before: Slot = ABSENT
    for step in steps:
        yield step, Place.root(before, step.payload, step.entry.edits)
        before = step.payload


def _added(place: Place, at: Location) -> Place:
    for segment in at:
        place = next(p for p in place.changed_parts() if p.at[-1] == segment and p.new is not ABSENT)
    return place


class _Node:
    """Stands for one place on the path, or for any item of a list on it, and remembers where it was added."""

    __slots__ = ("at", "inside", "number")

    def __init__(self, number: int = 0, at: Location = ()) -> None:
        self.number, self.at = number, at
        self.inside: _Node | list[_Node] | None = None
        """It outlasts a container that is deleted, so that what was in it can still be asked about."""

    def update(self, place: Place, rest: Location, number: int) -> None:
        if not (rest and place.is_changed):
            return
        if isinstance(place.new, JsonList) and as_index(rest[0]) is not None:
            self._update_items(place, rest[1:], number)
        elif isinstance(place.new, JsonMap) and (key := str(rest[0])) in place.new:
            if not isinstance(self.inside, _Node):
                self.inside = _Node()
            self.inside.update(place.below((key,)), rest[1:], number)

    def _update_items(self, place: Place, rest: Location, number: int) -> None:
        if not (isinstance(place.old, JsonList) and isinstance(self.inside, list)):
            self.inside = []
        items, leaving, arriving = self.inside, [], {}
        for part in place.changed_parts():
            old, new = part.old_at[-1] if part.old_at else None, part.at[-1]
            node = items[old] if isinstance(old, int) else _Node(number, part.at)
            node.update(part, rest, number)
            if isinstance(old, int) and (part.move or part.new is ABSENT):
                leaving.append(old)
            if isinstance(new, int) and (part.move or old is None):
                arriving[new] = node
        for index in sorted(leaving, reverse=True):
            del items[index]
        for index in sorted(arriving):
            items.insert(index, arriving[index])


def _birth(steps: Iterable[Step], path: Location) -> tuple[int | None, Location, int]:
    """The entry that added the innermost list item on a path, where it put it, and the ledger's length."""
    root, length = _Node(), 0
    for step, place in _roots(steps):
        root.update(place, path, step.entry.number)
        length += 1
    item = node = root
    for segment in path:
        index = as_index(segment)
        if isinstance(node.inside, _Node):
            node = node.inside
        elif node.inside and index is not None and index < len(node.inside):
            item = node = node.inside[index]
        elif node.inside is None:
            break
        else:
            return None, (), length
    return item.number, item.at, length
