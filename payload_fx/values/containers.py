"""The payload's map and list: pyrsistent's interfaces, with document order and JSON equality.

Each may hold the other, so they share a module. Each class is followed by its updates, which take frozen
values and share all they can with the old version, and by its evolver. Equality comes last.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, ItemsView, Iterable, Iterator, KeysView, Mapping, Sequence, ValuesView
from functools import partialmethod
from itertools import chain
from typing import TYPE_CHECKING, ClassVar, Generic, Self, SupportsIndex, TypeAlias, TypeVar, cast, overload
from weakref import ref

from pyrsistent import PMap, PVector, pvector

from payload_fx.problems import Refusal
from payload_fx.values.scalars import ABSENT, Absent, Numeral, Plain
from payload_fx.values.wide import NARROW, Base, Revision, unshared

if TYPE_CHECKING:
    from pyrsistent.typing import PMapEvolver, PVectorEvolver

    _Vector = PVector["Json"]
    _MapEvolver = PMapEvolver[str, "Json"]
    _ListEvolver = PVectorEvolver["Json"]
else:
    # The stock evolver types exist only in pyrsistent's stubs. Inheriting from the abstract `PVector` would
    # slow every `isinstance` that misses, so the list is registered with it instead.
    _Vector = _MapEvolver = _ListEvolver = object

T = TypeVar("T")
Question = TypeVar("Question")
C = TypeVar("C", "JsonMap", "JsonList")

RUN_BITS = 4
RUN = 1 << RUN_BITS
"""The most items, or runs of items, that one node of a list holds. The digest format shares the number."""

_new = object.__new__
_MOST_ANSWERS = 16
_NO_MEMO: Mapping[object, tuple[object] | None] = {}
_CACHES = "_digest", "_height", "_memo", "_texts", "_traits", "_unlike"
_CACHES_OF_PMAP = "__weakref__", "_cached_hash", "_size"


class Container:
    """What the map and the list have in common. All these fields are caches."""

    __slots__ = ()
    _height: int
    """0 until the container has been measured, which sets the size and the traits of its numbers too."""
    _size: int
    _traits: int
    _digest: str | None
    _texts: object
    _memo: Mapping[object, tuple[object] | None]
    _unlike: ref[Container] | None
    _cached_hash: int

    _freeze: ClassVar[Callable[[object], Json]]
    """Checks what the methods are given. The freezer supplies it, since that is built on these classes."""

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class _Evolver(Generic[C]):
    """pyrsistent's mutable handle on a value, which is replaced at each change."""

    def __init__(self, original: C) -> None:
        self._original: C = original
        self._current: C = original

    def _become(self, changed: C) -> Self:
        self._current = changed
        return self

    def __len__(self) -> int:
        return len(self._current)

    def is_dirty(self) -> bool:
        return self._current is not self._original

    def persistent(self) -> C:
        self._original = self._current
        return self._current


class JsonMap(Container, PMap[str, "Json"]):
    """An immutable JSON object that keeps its keys in order. A method that would change it gives a new one.

    Whatever is put into it is checked and frozen, and what is not JSON raises `ValueError`.

    >>> order = fx.JsonMap({"total": 9})
    >>> order.set("paid", True), order
    (JsonMap({'total': 9, 'paid': True}), JsonMap({'total': 9}))
    """

    __slots__ = ("_members", *_CACHES)
    _members: dict[str, Json] | Revision[Json]
    _buckets = None
    """A stock map's `==` reads this from any `PMap`, and compares the members if it differs from its own."""

    def __new__(cls, members: Mapping[str, object] | Iterable[tuple[str, object]] = ()) -> JsonMap:
        return EMPTY_MAP.update(members if isinstance(members, Mapping) else dict(members))

    def __getitem__(self, key: str) -> Json:
        return self._members[key]

    @overload
    def get(self, key: str, /) -> Json: ...
    @overload
    def get(self, key: str, default: Json | T) -> Json | T: ...
    def get(self, key: str, default: Json | T = None) -> Json | T:
        """The value at `key`, or `default` if there is none."""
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
        """Its keys, in document order."""
        return self._members.keys()

    def values(self) -> ValuesView[Json]:
        """Its values, in document order."""
        return self._members.values()

    def items(self) -> ItemsView[str, Json]:
        """Its pairs of key and value, in document order."""
        return self._members.items()

    def iteritems(self) -> Iterator[tuple[str, Json]]:
        """An iterator over `items()`."""
        return iter(self._members.items())

    def __eq__(self, other: object) -> bool:
        if type(other) is JsonMap:
            return self is other or _equal_maps(self, other)
        return equal(self, _comparable(other)) if isinstance(other, Mapping) else NotImplemented

    def __hash__(self) -> int:
        if not hasattr(self, "_cached_hash"):
            self._cached_hash = hash(frozenset(self._members.items()))
        return self._cached_hash

    def __repr__(self) -> str:
        return f"JsonMap({unfrozen(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        # Flat arguments, because pickle spends stack on every container it enters.
        members = self._members.copy()
        return _restore_map, (tuple(members), *members.values())

    def set(self, key: str, val: object) -> JsonMap:
        """A map with `val` at `key`. A new key goes last."""
        return self.update({key: val})

    def remove(self, key: str) -> JsonMap:
        """A map without `key`. A missing key raises `KeyError`."""
        if key not in self:
            raise KeyError(key)
        return with_members(self, {key: ABSENT})

    def discard(self, key: str) -> JsonMap:
        """A map without `key`, whether or not this one has it."""
        return self.remove(key) if key in self else self

    def update(self, *maps: Mapping[str, object]) -> JsonMap:
        """A map with the members of `maps` too. Where several have a key, the last wins."""
        given = {key: new for members in maps for key, new in _admit(members, JsonMap).items()}
        changes = {key: new for key, new in given.items() if self.get(key, ABSENT) is not new}
        return with_members(self, changes)

    def __add__(self, other: Mapping[str, object]) -> JsonMap:
        return self.update(other)

    __or__ = __add__

    def evolver(self) -> MapEvolver:
        """A mutable draft of this map, whose `persistent()` gives the changed map."""
        return MapEvolver(self)


def map_of(members: dict[str, Json] | Revision[Json]) -> JsonMap:
    node = _new(JsonMap)
    node._members = members
    node._height = 0
    node._digest = node._unlike = None
    return node


def make_map(members: dict[str, Json]) -> JsonMap:
    """Wrap members that are already frozen. The caller gives up the dict."""
    return map_of(members if len(members) <= NARROW else Base(members))


def _restore_map(keys: Iterable[str], *members: Json) -> JsonMap:
    return make_map(dict(zip(keys, members, strict=True)))


EMPTY_MAP = make_map({})


def with_members(node: JsonMap, changes: Mapping[str, Slot]) -> JsonMap:
    """Set members, and delete those given as `ABSENT`. New keys go last."""
    if not changes:
        return node
    members = node._members
    if type(members) is Base or type(members) is Revision:
        revision = Revision.of(members)
        # Once half the base has changed, a fresh copy is paid for and reads faster.
        if 2 * (revision.touched + len(changes)) <= len(revision.base):
            revision = revision.changed(changes)
            return map_of(revision if revision.length > NARROW else revision.copy())
    members = members.copy()
    for key, value in changes.items():
        if value is ABSENT:
            members.pop(key, None)
        else:
            members[key] = value
    return make_map(members)


def merged(base: Slot, over: Json) -> Json:
    """Objects merge, and anything else in `over` wins."""
    if not (isinstance(base, JsonMap) and isinstance(over, JsonMap)):
        return over
    return with_members(base, {key: merged(base.get(key, ABSENT), value) for key, value in over.items()})


class MapEvolver(_Evolver[JsonMap], _MapEvolver):
    def __getitem__(self, key: str) -> Json:
        return self._current[key]

    def __contains__(self, key: object) -> bool:
        return key in self._current

    def __setitem__(self, key: str, val: object) -> None:
        self.set(key, val)

    def __delitem__(self, key: str) -> None:
        self.remove(key)

    def set(self, key: str, val: object) -> Self:
        return self._become(self._current.set(key, val))

    def remove(self, key: str) -> Self:
        return self._become(self._current.remove(key))


class JsonList(Container, _Vector):
    """An immutable JSON list. A method that would change it gives a new one.

    Whatever is put into it is checked and frozen, and what is not JSON raises `ValueError`.

    A short list holds its items. A longer one holds runs of `2 ** _shift` items, each a `JsonList` itself and
    only the last one shorter. So the shape follows from the length alone, and each run caches its digest.

    >>> tags = fx.JsonList(["new"])
    >>> tags.append("paid"), tags
    (JsonList(['new', 'paid']), JsonList(['new']))
    """

    __slots__ = ("_items", "_length", "_runs", "_shift", *_CACHES, *_CACHES_OF_PMAP)
    _items: tuple[Json, ...]
    _runs: tuple[JsonList, ...]
    _shift: int
    _length: int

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
            return spliced(self, stop, ())
        wanted = range(start, stop, step)
        few = len(wanted) * RUN < self._length
        return make_list(map(self.__getitem__ if few else self.tolist().__getitem__, wanted))

    def __iter__(self) -> Iterator[Json]:
        return chain.from_iterable(self._runs) if self._shift else iter(self._items)

    def __reversed__(self) -> Iterator[Json]:
        return chain.from_iterable(map(reversed, self._runs[::-1])) if self._shift else reversed(self._items)

    def tolist(self) -> list[Json]:
        """Its items in a Python list. They stay frozen; `thaw` copies all the way down."""
        return list(self)

    def _positions_of(self, value: object) -> Iterator[int]:
        wanted = _comparable(value)
        return (index for index, item in enumerate(self) if equal(item, wanted))

    def __contains__(self, value: object) -> bool:
        return next(self._positions_of(value), None) is not None

    def count(self, value: object) -> int:
        """How many items equal `value` as JSON, where `True` is not 1."""
        return sum(1 for _ in self._positions_of(value))

    def index(self, value: object, start: int = 0, stop: int | None = None) -> int:
        """Where `value` first stands within `start:stop`. If it is not there, it raises `ValueError`."""
        window = range(self._length)[start:stop]
        for index in self._positions_of(value):
            if index in window:
                return index
        raise ValueError("the value is not in the list")

    def __eq__(self, other: object) -> bool:
        return equal(self, _comparable(other)) if isinstance(other, list | PVector) else NotImplemented

    def _ordered(self, other: object, holds: Callable[[Plain, Plain], bool]) -> bool:
        return holds(self.tolist(), list(other) if isinstance(other, PVector) else other)

    __lt__ = partialmethod(_ordered, holds=operator.lt)
    __le__ = partialmethod(_ordered, holds=operator.le)
    __gt__ = partialmethod(_ordered, holds=operator.gt)
    __ge__ = partialmethod(_ordered, holds=operator.ge)

    def __hash__(self) -> int:
        if not hasattr(self, "_cached_hash"):
            self._cached_hash = hash(pvector(self))  # It equals a stock vector, so it must hash like one.
        return self._cached_hash

    def __repr__(self) -> str:
        return f"JsonList({unfrozen(self)!r})"

    def __reduce__(self) -> tuple[object, ...]:
        return _restore_list, tuple(self)

    def set(self, i: int, val: object) -> JsonList:
        """A list with `val` at index `i`. At the length it appends, and past that it raises `IndexError`."""
        if operator.index(i) == self._length:
            return self.append(val)
        return with_items(self, {position(i, self._length): _admit([val], JsonList)[0]})

    def mset(self, *args: Plain) -> JsonList:
        """A list after `set` of each index and value, given in turns. An odd number raises `TypeError`."""
        if len(args) % 2:
            raise TypeError("mset expected an even number of arguments")
        for index, value in zip(args[::2], args[1::2], strict=True):
            self = self.set(index, value)
        return self

    def append(self, val: object) -> JsonList:
        """A list with `val` added at the end."""
        return self.extend([val])

    def extend(self, obj: Iterable[object]) -> JsonList:
        """A list with the items of `obj` added at the end."""
        return spliced(self, self._length, _admit(list(obj), JsonList))

    def __add__(self, other: Iterable[object]) -> JsonList:
        return self.extend(other)

    def __mul__(self, times: Plain) -> JsonList:
        return make_list(self.tolist() * times)

    __rmul__ = __mul__

    def delete(self, index: int, stop: int | None = None) -> JsonList:
        """A list without item `index`, or the slice `index:stop`. A missing item raises `IndexError`."""
        if stop is None:
            index = position(index, self._length)
            stop = index + 1
        start, stop, _ = slice(index, stop).indices(self._length)
        return spliced(self, start, self[stop:]) if start < stop else self

    def remove(self, value: object) -> JsonList:
        """A list without the first item that equals `value`. If none does, it raises `ValueError`."""
        return self.delete(self.index(value))

    def evolver(self) -> ListEvolver:
        """A mutable draft of this list, whose `persistent()` gives the changed list."""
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
    node._memo = _NO_MEMO  # Every run is asked for it, and reading a slot that was never set is slow.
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


def with_items(node: JsonList, changes: Mapping[int, Json]) -> JsonList:
    """Replace items, by their indices from the front."""
    if not changes:
        return node
    shift = node._shift
    if not shift:
        items = list(node._items)
        for index, value in changes.items():
            items[index] = value
        return list_of(tuple(items), (), 0, node._length)
    by_run: dict[int, dict[int, Json]] = {}
    for index, value in changes.items():
        by_run.setdefault(index >> shift, {})[index & ((1 << shift) - 1)] = value
    runs = list(node._runs)
    for index, inner in by_run.items():
        runs[index] = with_items(runs[index], inner)
    return list_of((), tuple(runs), shift, node._length)


def spliced(node: JsonList, start: int, tail: Iterable[Json]) -> JsonList:
    """`node[:start]` and then `tail`."""
    kept, tail = len(range(node._length)[:start]), tuple(tail)
    if kept == node._length and not tail:
        return node
    length = kept + len(tail)
    shift = shift_for(length)
    if shift < node._shift:
        return spliced(node._runs[0], kept, tail)
    if not shift:
        return make_list(node._items[:kept] + tail)
    step = 1 << shift
    old = node._runs if shift == node._shift else (node,)
    whole, partial = divmod(kept, step)
    runs = list(old[:whole])
    used = step - partial if partial else 0
    if partial:
        runs.append(spliced(old[whole], partial, tail[:used]))
    runs += [make_list(tail[at : at + step]) for at in range(used, len(tail), step)]
    return list_of((), tuple(runs), shift, length)


class ListEvolver(_Evolver[JsonList], _ListEvolver):
    @overload
    def __getitem__(self, index: int) -> Json: ...
    @overload
    def __getitem__(self, index: slice) -> ListEvolver: ...
    def __getitem__(self, index: int | slice) -> Json | ListEvolver:
        return ListEvolver(self._current[index]) if isinstance(index, slice) else self._current[index]

    def __setitem__(self, index: int, val: object) -> None:
        self.set(index, val)

    def __delitem__(self, i: int | slice) -> None:
        if isinstance(i, slice):
            items = self._current.tolist()
            del items[i]
            self._current = make_list(items)
        else:
            self.delete(i)

    def set(self, i: int, val: object) -> Self:
        return self._become(self._current.set(i, val))

    def append(self, val: object) -> Self:
        return self.extend([val])

    def extend(self, obj: Iterable[object]) -> Self:
        return self._become(self._current.extend(obj))

    def delete(self, value: object) -> Self:
        """Delete by position. The parameter has the name that pyrsistent's stubs give it."""
        if not isinstance(value, int):
            raise TypeError("an item is deleted by its index")
        return self._become(self._current.delete(value))


Json: TypeAlias = JsonMap | JsonList | str | int | float | bool | None
Slot: TypeAlias = Json | Absent
"""What a place holds, if anything."""

_KINDS = {JsonMap: "object", JsonList: "list", str: "string", bool: "boolean", type(None): "null"}


def kind_of(value: Json) -> str:
    return _KINDS.get(type(value), "number")


def unfrozen(value: Json, convert: Mapping[type, Callable[[Plain], object]] = {Numeral: float}) -> Plain:
    """New dicts and lists, in which each `Numeral` or `int` is converted, if its type is in `convert`."""
    if type(value) is not JsonMap and type(value) is not JsonList:
        return convert[type(value)](value) if type(value) in convert else value
    plain: Plain = value._members.copy() if isinstance(value, JsonMap) else list(value._items or value)
    if value._height != 1 or value._traits or int in convert:
        for at, item in plain.items() if type(value) is JsonMap else enumerate(plain):
            if type(item) is JsonMap or type(item) is JsonList or type(item) in convert:
                plain[at] = unfrozen(item, convert)
    return plain


def equal(a: Slot, b: Slot) -> bool:
    """`true` is not `1`, `1` is `1.0`, and key order does not count."""
    if a is b:
        return True
    if type(a) is JsonMap:
        return type(b) is JsonMap and _equal_maps(a, b)
    if type(a) is JsonList:
        return type(b) is JsonList and _equal_lists(a, b)
    return type(a) is not bool and type(b) is not bool and a == b


# A diff compares two containers, then the children that differ. So each container on the way to a
# difference remembers, in `_unlike`, what it differed from, or a diff would be quadratic in the depth.


def _equal_maps(a: JsonMap, b: JsonMap) -> bool:
    if a._digest and b._digest:
        return a._digest == b._digest
    left, right = a._members, b._members
    if len(left) != len(right) or ((unlike := a._unlike) and unlike() is b):
        return False
    if type(left) is not dict and (related := related_revisions(left, right)):
        old, new = related
        for _, before, after in old.base.changes(old.overlay, new.overlay):
            if not equal(before, after):
                a._unlike = ref(b)
                return False
        return True
    for key, value in left.items():
        other = right.get(key, ABSENT)
        if value is other:
            continue
        # Comparing two whole documents spends its time here, so the usual cases skip `equal`.
        if type(value) is JsonMap:
            is_equal = type(other) is JsonMap and _equal_maps(value, other)
        elif type(value) is JsonList:
            is_equal = type(other) is JsonList and _equal_lists(value, other)
        else:
            is_equal = value == other if type(value) is type(other) else equal(value, other)
        if not is_equal:
            a._unlike = ref(b)
            return False
    return True


def _equal_lists(a: JsonList, b: JsonList) -> bool:
    if a._digest and b._digest:
        return a._digest == b._digest
    if a._length != b._length or ((unlike := a._unlike) and unlike() is b):
        return False
    if a._shift:
        for index in unshared(a._runs, b._runs):
            if not _equal_lists(a._runs[index], b._runs[index]):
                a._unlike = ref(b)
                return False
        return True
    others = b._items
    for index, item in enumerate(a._items):
        if item is not others[index] and not equal(item, others[index]):
            a._unlike = ref(b)
            return False
    return True


def related_revisions(left: object, right: object) -> tuple[Revision[Json], Revision[Json]] | None:
    """Both sides as versions of one wide object, if that is what they are."""
    if isinstance(left, Base | Revision) and isinstance(right, Base | Revision):
        old, new = Revision.of(left), Revision.of(right)
        if old.base is new.base:
            return old, new
    return None


def _comparable(data: object) -> Slot:
    """Any object in a form that `equal` takes. What is not JSON equals no value."""
    try:
        return data if isinstance(data, JsonMap | JsonList) else Container._freeze(data)
    except Refusal:
        return ABSENT


def _admit(data: object, kind: type[C]) -> C:
    """Freeze what a container's own methods are given. They raise, as pyrsistent's do."""
    try:
        value = Container._freeze(data)
    except Refusal as refusal:
        raise ValueError(refusal.problem.message) from None
    if not isinstance(value, kind):
        raise TypeError(f"a {kind.__name__} cannot be made from {type(data).__name__}")
    return value


def remembered(node: C, question: Question, answer: Callable[[C, Question], T]) -> T:
    """`answer(node, question)`, kept on the container, so that later versions which share it find it.

    `answer` must be pure. The memo is replaced whole, so threads need no lock. In it, `None` stands for the
    container itself, which would otherwise be a cycle.
    """
    memo = getattr(node, "_memo", _NO_MEMO)
    if question in memo:
        # One memo holds answers of several types, and each kind of question always has the same.
        return cast(T, node if (known := memo[question]) is None else known[0])
    found = answer(node, question)
    kept = memo if len(memo) < _MOST_ANSWERS else dict(list(memo.items())[1:])
    if len(node):  # The empty containers live as long as the process.
        node._memo = {**kept, question: None if found is node else (found,)}
    return found
