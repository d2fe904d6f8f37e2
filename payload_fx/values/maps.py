"""The payload's map: pyrsistent's interface, with document order and JSON equality.

Its methods are a front for modules that need the class, so they reach them through the package when called.
"""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, KeysView, Mapping, ValuesView
from typing import TYPE_CHECKING, Self, TypeVar, overload
from weakref import ref

from pyrsistent import PMap

from payload_fx import values as layer
from payload_fx.values.absent import ABSENT
from payload_fx.values.wide import NARROW, Base, Revision

if TYPE_CHECKING:
    from payload_fx.values.evolvers import MapEvolver
    from payload_fx.values.kinds import Json
    from payload_fx.values.memo import Memo

T = TypeVar("T")

_new = object.__new__


class JsonMap(PMap[str, "Json"]):
    """A persistent JSON object. Whatever is put into it is checked and frozen."""

    __slots__ = ("_digest", "_height", "_members", "_memo", "_texts", "_unlike")
    _members: dict[str, Json] | Revision
    # The rest are caches. A height of 0 means that the height and the size have not been measured yet.
    _height: int
    _size: int
    _digest: str | None
    _texts: object
    _memo: Memo
    _unlike: ref[JsonMap] | None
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
        return layer.equality.equal_to_data(self, other) if isinstance(other, Mapping) else NotImplemented

    def __hash__(self) -> int:
        if not hasattr(self, "_cached_hash"):
            self._cached_hash = hash(frozenset(self._members.items()))
        return self._cached_hash

    def __repr__(self) -> str:
        return f"JsonMap({layer.thawing.thaw(self)!r})"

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
        return layer.updates.with_members(self, {key: ABSENT})

    def discard(self, key: str) -> JsonMap:
        return self.remove(key) if key in self else self

    def update(self, *maps: Mapping[str, object]) -> JsonMap:
        given = {key: new for members in maps for key, new in layer.updates.admit(members, JsonMap).items()}
        changes = {key: new for key, new in given.items() if self.get(key, ABSENT) is not new}
        return layer.updates.with_members(self, changes)

    def __add__(self, other: Mapping[str, object]) -> JsonMap:
        return self.update(other)

    __or__ = __add__

    def evolver(self) -> MapEvolver:
        from payload_fx.values.evolvers import MapEvolver

        return MapEvolver(self)


def map_of(members: dict[str, Json] | Revision) -> JsonMap:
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
