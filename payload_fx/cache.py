"""A process-wide cache that is bounded by the memory that it holds.

A count of entries bounds nothing here, since one compiled policy can be ten thousand times the size of
another. Only what a host has written is kept in one, such as patterns and schemas, and never payload content.
"""

from collections.abc import Hashable
from typing import Generic, TypeVar

V = TypeVar("V")


class Cache(Generic[V]):
    """It starts afresh when it is full, as the cache of `re` does.

    That needs no order of use, so a hit is one lookup and threads need no lock. At worst, two of them make
    the same value. Sizes are the caller's estimates, in bytes.
    """

    def __init__(self, most_bytes: int) -> None:
        self._values: dict[Hashable, V] = {}
        self._most, self._size = most_bytes, 0
        self.get = self._values.get

    def keep(self, key: Hashable, value: V, size: int) -> V:
        if size <= self._most:
            self.grow(size)
            self._values[key] = value
        return value

    def grow(self, size: int) -> None:
        """Count memory that a value has taken since it was kept."""
        if self._size + size > self._most:
            self.cache_clear()
        self._size += size

    def cache_clear(self) -> None:
        self._size = 0
        self._values.clear()
