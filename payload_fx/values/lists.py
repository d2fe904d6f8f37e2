"""The payload's vector: pyrsistent's interface, with JSON equality.

Its methods are a front for modules that need the class, so they reach them through the package when called.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Self, SupportsIndex, overload
from weakref import ref

from pyrsistent import PMap, PVector

from payload_fx import values as layer

if TYPE_CHECKING:
    from payload_fx.values.evolvers import ListEvolver
    from payload_fx.values.kinds import Json, Plain
    from payload_fx.values.memo import Memo

    _Vector = PVector["Json"]
else:
    # Inheriting from an abstract class would slow every `isinstance` that misses, so it is registered below.
    _Vector = object

RUN_BITS = 4
RUN = 1 << RUN_BITS
"""The most items, or runs of items, that one node of a list holds. The digest format shares the number."""

_new = object.__new__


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
        "_memo",
        "_runs",
        "_shift",
        "_size",
        "_texts",
        "_unlike",
    )
    _items: tuple[Json, ...]
    _runs: tuple[JsonList, ...]
    _shift: int
    _length: int
    # The same caches as a map's.
    _height: int
    _size: int
    _digest: str | None
    _texts: object
    _memo: Memo
    _unlike: ref[JsonList] | None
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
            return layer.updates.spliced(self, stop, ())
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
        wanted = layer.equality.comparable(value)
        return (index for index, item in enumerate(self) if layer.equality.equal(item, wanted))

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
        return (
            layer.equality.equal_to_data(self, other) if isinstance(other, list | PVector) else NotImplemented
        )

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
        return f"JsonList({layer.thawing.thaw(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_list, tuple(self)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def set(self, i: int, val: object) -> JsonList:
        if operator.index(i) == self._length:
            return self.append(val)
        return layer.updates.with_items(
            self, {position(i, self._length): layer.updates.admit([val], JsonList)[0]}
        )

    def mset(self, *args: Plain) -> JsonList:
        if len(args) % 2:
            raise TypeError("mset expected an even number of arguments")
        for index, value in zip(args[::2], args[1::2], strict=True):
            self = self.set(index, value)
        return self

    def append(self, val: object) -> JsonList:
        return self.extend([val])

    def extend(self, obj: Iterable[object]) -> JsonList:
        return layer.updates.spliced(self, self._length, layer.updates.admit(list(obj), JsonList))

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
        return layer.updates.spliced(self, start, self[stop:]) if start < stop else self

    def remove(self, value: object) -> JsonList:
        return self.delete(self.index(value))

    def evolver(self) -> ListEvolver:
        from payload_fx.values.evolvers import ListEvolver

        return ListEvolver(self)

    # pyrsistent's function asks only for an evolver, so the map's method serves a list as well.
    transform = vars(PMap)["transform"]


PVector.register(JsonList)
Sequence.register(JsonList)


def position(index: SupportsIndex, length: int) -> int:
    """An index counted from the front."""
    return range(length)[index]


def list_of(items: tuple[Json, ...], runs: tuple[JsonList, ...], shift: int, length: int) -> JsonList:
    node = _new(JsonList)
    node._items = items
    node._runs = runs
    node._shift = shift
    node._length = length
    node._height = 0
    node._digest = node._unlike = None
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


def repeated(item: Json, length: int) -> JsonList:
    """One item many times over. Its full runs are one object, so it costs the logarithm of its length."""
    if not (shift := shift_for(length)):
        return list_of((item,) * length, (), 0, length)
    full, rest = divmod(length, 1 << shift)
    runs = (repeated(item, 1 << shift),) * full + ((repeated(item, rest),) if rest else ())
    return list_of((), runs, shift, length)


def _restore_list(*items: Json) -> JsonList:
    return make_list(items)


EMPTY_LIST = make_list(())
