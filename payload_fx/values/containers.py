"""The payload's map and vector: pyrsistent's interface, with document order and JSON equality."""

from __future__ import annotations

import operator
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from itertools import chain
from typing import TYPE_CHECKING, Any, Self, SupportsIndex, TypeAlias, TypeVar, overload

from pyrsistent import PMap, PVector

from payload_fx.values.absent import ABSENT, Absent
from payload_fx.values.wide import NARROW, Base, Revision

if TYPE_CHECKING:
    _Vector = PVector["Json"]
else:
    # Inheriting from an abstract class would slow every `isinstance` that misses, so it is registered below.
    _Vector = object

T = TypeVar("T")

Plain: TypeAlias = Any
"""Ordinary dicts, lists and scalars. It is `Any` for the reason that the result of `json.loads` is."""

RUN_BITS = 4
RUN = 1 << RUN_BITS
"""The most items, or runs of items, that one node of a list holds. The digest format shares the number."""

_new = object.__new__


class JsonMap(PMap[str, "Json"]):
    """A persistent JSON object. Whatever is put into it is checked and frozen."""

    # A height of 0 means that the height and the size have not been measured yet.
    __slots__ = ("_digest", "_height", "_members")
    _members: dict[str, Json] | Revision
    _digest: str | None
    _height: int
    _size: int
    _cached_hash: int

    def __new__(cls, members: Mapping[str, object] | Iterable[tuple[str, object]] = ()) -> JsonMap:
        return EMPTY_MAP.update(members if isinstance(members, Mapping) else dict(members))

    def __getitem__(self, key: str) -> Json:
        return self._members[key]

    @overload
    def get(self, key: str, /) -> Json: ...
    @overload
    def get(self, key: str, default: Json | T) -> Json | T: ...
    def get(self, key: str, default: Json | T = None) -> Json | T:
        return self._members.get(key, default)

    def __getattr__(self, key: str) -> Json:
        # Python and its libraries probe for underscored hooks, which a payload must not be able to supply.
        if key.startswith("_") or key not in self._members:
            raise AttributeError(f"JsonMap has no attribute {key!r}")
        return self._members[key]

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def keys(self) -> KeysView[str]:
        return self._members.keys()

    def values(self) -> ValuesView[Json]:
        return self._members.values()

    def items(self) -> ItemsView[str, Json]:
        return self._members.items()

    def iteritems(self) -> Iterator[tuple[str, Json]]:
        return iter(self._members.items())

    def __eq__(self, other: object) -> bool:
        return equality.equal_to_data(self, other) if isinstance(other, Mapping) else NotImplemented

    def __hash__(self) -> int:
        if not hasattr(self, "_cached_hash"):
            self._cached_hash = hash(frozenset(self._members.items()))
        return self._cached_hash

    def __repr__(self) -> str:
        return f"JsonMap({thawing.thaw(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        # Flat arguments, because pickle spends stack on every container it enters.
        members = self._members.copy()
        return _restore_map, (tuple(members), *members.values())

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def set(self, key: str, val: object) -> JsonMap:
        return self.update({key: val})

    def remove(self, key: str) -> JsonMap:
        if key not in self:
            raise KeyError(key)
        return updates.with_members(self, {key: ABSENT})

    def discard(self, key: str) -> JsonMap:
        return self.remove(key) if key in self else self

    def update(self, *maps: Mapping[str, object]) -> JsonMap:
        changes = {key: value for members in maps for key, value in members.items()}
        return updates.with_members(self, freezing.admit_members(changes))

    def __add__(self, other: Mapping[str, object]) -> JsonMap:
        return self.update(other)

    __or__ = __add__

    def evolver(self) -> evolvers.MapEvolver:
        return evolvers.MapEvolver(self)


class JsonList(_Vector):
    """A persistent JSON list. Whatever is put into it is checked and frozen.

    A short list holds its items. A longer one holds runs of `2 ** _shift` items, each a `JsonList` itself and
    only the last one shorter. So the shape follows from the length alone, and each run caches its digest.
    """

    __slots__ = (
        "__weakref__",
        "_digest",
        "_hash",
        "_height",
        "_items",
        "_length",
        "_runs",
        "_shift",
        "_size",
    )
    _items: tuple[Json, ...]
    _runs: tuple[JsonList, ...]
    _shift: int
    _length: int
    _digest: str | None
    _height: int
    _size: int
    _hash: int

    def __new__(cls, items: Iterable[object] = ()) -> JsonList:
        return EMPTY_LIST.extend(items)

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, index: int) -> Json: ...
    @overload
    def __getitem__(self, index: slice) -> JsonList: ...
    def __getitem__(self, index: int | slice) -> Json:
        if isinstance(index, slice):
            return self._sliced(*index.indices(self._length))
        if not self._shift:
            return self._items[index]
        node, index = self, position(index, self._length)
        while shift := node._shift:
            node, index = node._runs[index >> shift], index & ((1 << shift) - 1)
        return node._items[index]

    def _sliced(self, start: int, stop: int, step: int) -> JsonList:
        if start == 0 and step == 1:
            return updates.spliced(self, stop, ())
        wanted = range(start, stop, step)
        few = len(wanted) * RUN < self._length
        return make_list(map(self.__getitem__ if few else self.tolist().__getitem__, wanted))

    def __iter__(self) -> Iterator[Json]:
        return chain.from_iterable(self._runs) if self._shift else iter(self._items)

    def __reversed__(self) -> Iterator[Json]:
        return chain.from_iterable(map(reversed, self._runs[::-1])) if self._shift else reversed(self._items)

    def tolist(self) -> list[Json]:
        return list(self)

    def _positions_of(self, value: object) -> Iterator[int]:
        wanted = equality.comparable(value)
        return (index for index, item in enumerate(self) if equality.equal(item, wanted))

    def __contains__(self, value: object) -> bool:
        return next(self._positions_of(value), None) is not None

    def count(self, value: object) -> int:
        return sum(1 for _ in self._positions_of(value))

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        window = range(self._length)[start:stop]
        for index in self._positions_of(value):
            if index in window:
                return index
        raise ValueError("the value is not in the list")

    def __eq__(self, other: object) -> bool:
        return equality.equal_to_data(self, other) if isinstance(other, list | PVector) else NotImplemented

    def _ordered(self, other: object, holds: Callable[[Plain, Plain], bool]) -> bool:
        return holds(self.tolist(), list(other) if isinstance(other, PVector) else other)

    def __lt__(self, other: object) -> bool:
        return self._ordered(other, operator.lt)

    def __le__(self, other: object) -> bool:
        return self._ordered(other, operator.le)

    def __gt__(self, other: object) -> bool:
        return self._ordered(other, operator.gt)

    def __ge__(self, other: object) -> bool:
        return self._ordered(other, operator.ge)

    def __hash__(self) -> int:
        if not hasattr(self, "_hash"):
            self._hash = hash(tuple(self))
        return self._hash

    def __repr__(self) -> str:
        return f"JsonList({thawing.thaw(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_list, tuple(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def set(self, i: int, val: object) -> JsonList:
        if operator.index(i) == self._length:
            return self.append(val)
        return updates.with_items(self, {position(i, self._length): freezing.admit_items([val])[0]})

    def mset(self, *args: Plain) -> JsonList:
        if len(args) % 2:
            raise TypeError("mset expected an even number of arguments")
        for index, value in zip(args[::2], args[1::2], strict=True):
            self = self.set(index, value)
        return self

    def append(self, val: object) -> JsonList:
        return self.extend([val])

    def extend(self, obj: Iterable[object]) -> JsonList:
        return updates.spliced(self, self._length, freezing.admit_items(list(obj)))

    def __add__(self, other: Iterable[object]) -> JsonList:
        return self.extend(other)

    def __mul__(self, times: Plain) -> JsonList:
        return make_list(self.tolist() * times)

    __rmul__ = __mul__

    def delete(self, index: int, stop: int | None = None) -> JsonList:
        if stop is None:
            index = position(index, self._length)
            stop = index + 1
        start, stop, _ = slice(index, stop).indices(self._length)
        return updates.spliced(self, start, self[stop:]) if start < stop else self

    def remove(self, value: object) -> JsonList:
        return self.delete(self.index(value))

    def evolver(self) -> evolvers.ListEvolver:
        return evolvers.ListEvolver(self)

    # pyrsistent's function asks only for an evolver, so the map's method serves a list as well.
    transform = vars(PMap)["transform"]


PVector.register(JsonList)
Sequence.register(JsonList)

Json: TypeAlias = JsonMap | JsonList | str | int | float | bool | None
Slot: TypeAlias = Json | Absent
"""What a place holds, if anything."""


def position(index: SupportsIndex, length: int) -> int:
    """An index counted from the front."""
    return range(length)[index]


def map_of(members: dict[str, Json] | Revision) -> JsonMap:
    node = _new(JsonMap)
    node._members = members
    node._height = 0
    node._digest = None
    return node


def make_map(members: dict[str, Json]) -> JsonMap:
    """Wrap members that are already frozen. The caller gives up the dict."""
    return map_of(members if len(members) <= NARROW else Base(members))


def list_of(items: tuple[Json, ...], runs: tuple[JsonList, ...], shift: int, length: int) -> JsonList:
    node = _new(JsonList)
    node._items = items
    node._runs = runs
    node._shift = shift
    node._length = length
    node._height = 0
    node._digest = None
    return node


def shift_for(length: int) -> int:
    """Runs are as long as the largest power of `RUN` that is less than the length."""
    return ((length - 1).bit_length() - 1) // RUN_BITS * RUN_BITS if length > RUN else 0


def make_list(items: Iterable[Json]) -> JsonList:
    """Wrap items that are already frozen."""
    items = tuple(items)
    length = len(items)
    if length <= RUN:
        return list_of(items, (), 0, length)
    shift = shift_for(length)
    step = 1 << shift
    runs = [make_list(items[start : start + step]) for start in range(0, length, step)]
    return list_of((), tuple(runs), shift, length)


def _restore_map(keys: Iterable[str], *values: Json) -> JsonMap:
    return make_map(dict(zip(keys, values, strict=True)))


def _restore_list(*items: Json) -> JsonList:
    return make_list(items)


EMPTY_MAP = make_map({})
EMPTY_LIST = make_list(())

_KINDS = {
    JsonMap: "object",
    JsonList: "list",
    str: "string",
    int: "number",
    float: "number",
    bool: "boolean",
    type(None): "null",
}


def kind_of(value: Json) -> str:
    return _KINDS[type(value)]


# The methods above are a front for these modules, which in turn need the classes.
from payload_fx.values import equality, evolvers, freezing, thawing, updates  # noqa: E402
