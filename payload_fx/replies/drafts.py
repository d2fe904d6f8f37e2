"""A working copy of the view, for the forms that change it one step at a time.

Each part remembers where in the view it came from. Comparing the result with the view would have to guess,
and a wrong guess would leave a hidden field on another item.
"""

from collections.abc import Iterator

from payload_fx.access.view import Seen
from payload_fx.paths import lookup
from payload_fx.places import Segment
from payload_fx.values import (
    ABSENT,
    EMPTY_MAP,
    Absent,
    Json,
    JsonList,
    JsonMap,
    Slot,
    make_list,
    make_map,
    with_members,
)


class Draft:
    """The content of one place, which may be nothing. Its parts become drafts when a path reaches them."""

    __slots__ = ("base", "home", "indexed", "items", "members", "rewritten", "unseen_arrivals")

    def __init__(self, base: Slot, home: Seen | None = None) -> None:
        self.home = home
        """Where it stood in the view, or `None` if the reply brought it."""
        self.rewritten = False
        self._start(base)

    def _start(self, base: Slot) -> None:
        self.base = base
        self.members: dict[str, Draft] = {}
        self.items: list[Draft | int] | None = None
        """A list's items once it has been opened. An untouched one is its index in `base`."""
        self.unseen_arrivals: list[tuple[int | None, Draft]] = []
        """The items added to a list that the agent cannot see, each with the index that it goes before."""
        self.indexed = False
        """The reply treats this unseen place as a list."""

    @property
    def origin(self) -> Seen | None:
        """The place in the view whose content this still is."""
        return None if self.rewritten else self.home

    @property
    def is_blind(self) -> bool:
        return self.origin is not None and self.origin.blind

    def rewrite(self, value: Slot) -> None:
        self.rewritten = True
        self._start(value)

    def member(self, key: str) -> "Draft":
        if key not in self.members:
            self.members[key] = self._part(key)
        return self.members[key]

    def opened(self) -> "list[Draft | int]":
        if self.items is None:
            self.items = list(range(len(self.base))) if isinstance(self.base, JsonList) else []
        return self.items

    def item(self, position: int) -> "Draft":
        items = self.opened()
        entry = items[position]
        if isinstance(entry, int):
            entry = items[position] = self._part(entry)
        return entry

    def _part(self, segment: Segment) -> "Draft":
        return Draft(lookup.child(self.base, segment), self.origin and self.origin.child(segment))

    def parts(self) -> Iterator["Draft"]:
        """The parts that a path has reached."""
        yield from self.members.values()
        yield from (entry for entry in self.items or () if isinstance(entry, Draft))
        yield from (draft for _, draft in self.unseen_arrivals)

    def value(self) -> Slot:
        """What the agent would now see here, its own writes included."""
        base = self.base
        if self.items is not None and isinstance(base, JsonList):
            return _list_of(base[entry] if isinstance(entry, int) else entry.value() for entry in self.items)
        if self.unseen_arrivals:
            return _list_of(draft.value() for _, draft in self.unseen_arrivals)
        members = {key: draft.value() for key, draft in self.members.items()}
        if isinstance(base, JsonMap):
            return with_members(base, members)
        written = {key: value for key, value in members.items() if not isinstance(value, Absent)}
        return make_map(written) if written else base


def draft_of_view(seen: Seen) -> Draft:
    """A view with nothing in it is shown as `{}`."""
    return Draft(EMPTY_MAP if seen.value is ABSENT else seen.value, seen)


def _list_of(slots: Iterator[Slot]) -> Json:
    return make_list(slot for slot in slots if not isinstance(slot, Absent))
