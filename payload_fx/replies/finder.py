"""Finds the list item that a path's selector names, such as `[id="a7"]`, without reading the list."""

from collections import defaultdict
from collections.abc import Collection, Hashable

from attrs import define, field

from payload_fx.edits.identity import holders_of
from payload_fx.paths.syntax import Selector
from payload_fx.replies.draft import Draft
from payload_fx.values import ABSENT, JsonList, token


@define
class _Written:
    """What the items that a reply has visited hold under one key, as of the first `read` visits."""

    read: int = 0
    identities: dict[int, Hashable] = field(factory=dict)
    holders: dict[Hashable, set[int]] = field(factory=lambda: defaultdict(set))


@define
class _Visits:
    """The operations that went into one list. They are forgotten if the list is written anew."""

    reached: dict[int, Draft]
    indices: list[int] = field(factory=list)
    written: dict[str, _Written] = field(factory=lambda: defaultdict(_Written))


class Finder:
    """For one reply, in whose draft no item shifts."""

    def __init__(self) -> None:
        self._visits: dict[Draft, _Visits] = {}

    def _visits_to(self, items: Draft) -> _Visits:
        if items not in self._visits or self._visits[items].reached is not items.reached:
            self._visits[items] = _Visits(items.reached)
        return self._visits[items]

    def visit(self, items: Draft, index: int) -> None:
        """An operation has appended this item, or may change it."""
        self._visits_to(items).indices.append(index)

    def find(self, items: Draft, selector: Selector) -> Collection[int]:
        """Among the items as they were seen or, failing that, as this reply has left them."""
        assert isinstance(items.base, JsonList), "only a list has items to pick from"
        key, wanted = selector.key, token(selector.value)
        if found := holders_of(items.base, key, wanted):
            return found
        visits = self._visits_to(items)
        written = visits.written[key]
        for index in visits.indices[written.read :]:
            written.holders[written.identities.get(index, ABSENT)].discard(index)
            value = items.reached[index].scalar(key)
            written.identities[index] = identity = value if value is ABSENT else token(value)
            written.holders[identity].add(index)
        written.read = len(visits.indices)
        return written.holders[wanted]
