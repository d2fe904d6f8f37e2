"""pyrsistent's evolvers: a mutable handle on a value that is replaced at each change."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Self, overload

from payload_fx.values.kinds import Json
from payload_fx.values.lists import JsonList, make_list
from payload_fx.values.maps import JsonMap

if TYPE_CHECKING:
    from pyrsistent.typing import PMapEvolver, PVectorEvolver

    _MapEvolver = PMapEvolver[str, Json]
    _ListEvolver = PVectorEvolver[Json]
else:
    # The stock types exist only in pyrsistent's stubs.
    _MapEvolver = _ListEvolver = object


class MapEvolver(_MapEvolver):
    def __init__(self, original: JsonMap) -> None:
        self._original = self._current = original

    def __getitem__(self, key: str) -> Json:
        return self._current[key]

    def __contains__(self, key: object) -> bool:
        return key in self._current

    def __len__(self) -> int:
        return len(self._current)

    def __setitem__(self, key: str, val: object) -> None:
        self.set(key, val)

    def __delitem__(self, key: str) -> None:
        self.remove(key)

    def set(self, key: str, val: object) -> Self:
        self._current = self._current.set(key, val)
        return self

    def remove(self, key: str) -> Self:
        self._current = self._current.remove(key)
        return self

    def is_dirty(self) -> bool:
        return self._current is not self._original

    def persistent(self) -> JsonMap:
        self._original = self._current
        return self._current


class ListEvolver(_ListEvolver):
    def __init__(self, original: JsonList) -> None:
        self._original = self._current = original

    @overload
    def __getitem__(self, index: int) -> Json: ...
    @overload
    def __getitem__(self, index: slice) -> "ListEvolver": ...
    def __getitem__(self, index: int | slice) -> "Json | ListEvolver":
        return ListEvolver(self._current[index]) if isinstance(index, slice) else self._current[index]

    def __len__(self) -> int:
        return len(self._current)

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
        self._current = self._current.set(i, val)
        return self

    def append(self, val: object) -> Self:
        return self.extend([val])

    def extend(self, obj: Iterable[object]) -> Self:
        self._current = self._current.extend(obj)
        return self

    def delete(self, value: object) -> Self:
        """Delete by position. The parameter has the name that pyrsistent's stubs give it."""
        if not isinstance(value, int):
            raise TypeError("an item is deleted by its index")
        self._current = self._current.delete(value)
        return self

    def is_dirty(self) -> bool:
        return self._current is not self._original

    def persistent(self) -> JsonList:
        self._original = self._current
        return self._current
