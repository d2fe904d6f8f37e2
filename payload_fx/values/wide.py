"""How the versions of a wide object share their members.

The first version is an ordinary dict, the `Base`, so it costs no more to build or read than one. Each later
version is a `Revision`: that base and a small persistent table of what differs from it.
"""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, Sequence, ValuesView
from decimal import Decimal
from itertools import compress, count
from operator import is_not
from typing import Generic, NamedTuple, TypeAlias, TypeVar, overload
from unicodedata import normalize

from attrs import define

from payload_fx.values.scalars import ABSENT, Absent, Plain

T = TypeVar("T")
V = TypeVar("V")

NARROW = 32
"""An object of up to this many members is copied on each change. The digest format shares the number."""

Bucket: TypeAlias = dict[str, tuple[V | Absent, int]]
"""What each key now holds, and its rank in document order."""
Overlay: TypeAlias = Sequence[Sequence[Bucket[V]]]

_IN_PLACE = -1
"""The rank of a key that still stands where the base has it."""
_MOST_ANSWERS = 16
_BITS = 5
_MASK = (1 << _BITS) - 1
NO_OVERLAY: Overlay[Plain] = (({},) * 2**_BITS,) * 2**_BITS


def fold(key: str) -> str:
    """One spelling for all keys that differ only by letter case or Unicode normalization."""
    if key.isascii():
        return key.lower()
    return normalize("NFKD", normalize("NFKD", normalize("NFD", key).casefold()).casefold())


def bucket_for(overlay: Overlay[V], key: str) -> Bucket[V]:
    """Keys are filed by their folded form, so that lookalikes are found together."""
    code = hash(fold(key))
    return overlay[code & _MASK][code >> _BITS & _MASK]


def unshared(left: Sequence[object], right: Sequence[object]) -> Iterator[int]:
    """The positions at which two sequences do not hold the very same object."""
    return compress(count(), map(is_not, left, right))


class KeyTrie(NamedTuple, Generic[V]):
    """The digest of some members: a few themselves, or many in branches by the hashes of their keys."""

    digest: str
    length: int
    members: Mapping[str, V]
    branches: tuple[KeyTrie[V], ...]
    texts: object = ()


def with_latest(answers: dict[object, T], question: object, answer: T) -> dict[object, T]:
    """A copy with one more answer, and without the oldest if there are many."""
    return {**dict(list(answers.items())[1 - _MOST_ANSWERS :]), question: answer}


class Derived(NamedTuple, Generic[V]):
    """An object that was made from one version, member by member."""

    overlay: Overlay[V]
    next_rank: int
    value: V | None
    """`None` if it was that version itself."""
    altered: int
    """How many members it changed or left out."""


class Base(dict[str, V]):
    """The members of a wide object, never changed, with indexes that all its revisions use.

    `trie`, `tally`, and each of the `views` and `sums` describe whichever version asked last, named by its
    overlay. The next one to ask pays for its distance from that version, and no version has to keep an index
    of its own alive. Each index is replaced whole, so threads need no lock.
    """

    __slots__ = ("folded", "ranks", "sums", "tally", "trie", "views")

    def __init__(self, members: Mapping[str, V]) -> None:
        super().__init__(members)
        self.ranks: dict[str, int] | None = None
        self.folded: dict[str, list[str]] | None = None
        self.trie: tuple[Overlay[V], KeyTrie[V]] | None = None
        self.tally: tuple[Overlay[V], dict[int, int], int, int] | None = None
        self.views: dict[object, Derived[V]] = {}
        self.sums: dict[object, tuple[Overlay[V], Decimal, int]] = {}

    def changes(self, old: Overlay[V], new: Overlay[V]) -> Iterator[tuple[str, V | Absent, V | Absent]]:
        """Each key that holds another object in one version than in the other, in no set order."""
        for row in unshared(old, new):
            for column in unshared(old[row], new[row]):
                left, right = old[row][column], new[row][column]
                for key in left | right:
                    was, now = left.get(key), right.get(key)
                    if was is not now:
                        before = was[0] if was else self.get(key, ABSENT)
                        after = now[0] if now else self.get(key, ABSENT)
                        if before is not after:
                            yield key, before, after


@define(eq=False, repr=False, weakref_slot=False)
class Revision(Mapping[str, V]):
    """A later version of a wide object."""

    base: Base[V]
    overlay: Overlay[V]
    length: int
    next_rank: int
    touched: int

    @staticmethod
    def of(members: Base[T] | Revision[T]) -> Revision[T]:
        if isinstance(members, Base):
            return Revision(members, NO_OVERLAY, len(members), len(members), 0)
        return members

    @overload
    def get(self, key: str, /) -> V | None: ...
    @overload
    def get(self, key: str, default: V | T, /) -> V | T: ...
    def get(self, key: str, default: V | T | None = None, /) -> V | T | None:
        entry = bucket_for(self.overlay, key).get(key) if isinstance(key, str) else None
        if entry is None:
            return self.base.get(key, default)
        return default if entry[0] is ABSENT else entry[0]

    def __getitem__(self, key: str) -> V:
        value = self.get(key, ABSENT)
        if value is ABSENT:
            raise KeyError(key)
        return value

    def __len__(self) -> int:
        return self.length

    def __iter__(self) -> Iterator[str]:
        return iter(self.copy())

    def items(self) -> ItemsView[str, V]:
        return self.copy().items()

    def values(self) -> ValuesView[V]:
        return self.copy().values()

    def copy(self) -> dict[str, V]:
        """The members as a new dict, in document order."""
        members = self.base.copy()
        added = []
        for row in unshared(self.overlay, NO_OVERLAY):
            for bucket in filter(None, self.overlay[row]):
                for key, (value, rank) in bucket.items():
                    if value is ABSENT:
                        members.pop(key, None)
                    elif rank == _IN_PLACE:
                        members[key] = value
                    else:
                        members.pop(key, None)
                        added.append((rank, key, value))
        members.update((key, value) for _, key, value in sorted(added))
        return members

    def in_order(self, keys: list[str]) -> list[str]:
        """Some of this version's keys, in document order."""
        return sorted(keys, key=self._rank) if len(keys) > 1 else keys

    def extends_order(self, overlay: Overlay[V], next_rank: int) -> bool:
        """Whether the keys of another version stand in the same order here, with any others after them."""
        for row in unshared(overlay, self.overlay):
            for column in unshared(overlay[row], self.overlay[row]):
                left, right = overlay[row][column], self.overlay[row][column]
                for key in left | right:
                    in_base = self.base.get(key, ABSENT), _IN_PLACE
                    (was, old_rank), (now, rank) = left.get(key, in_base), right.get(key, in_base)
                    if now is not ABSENT and (rank < next_rank if was is ABSENT else rank != old_rank):
                        return False
        return True

    def _rank(self, key: str) -> int:
        entry = bucket_for(self.overlay, key).get(key)
        if entry and entry[1] != _IN_PLACE:
            return entry[1]
        if self.base.ranks is None:
            self.base.ranks = dict(zip(self.base, count()))
        return self.base.ranks[key]

    def changed(self, changes: Mapping[str, V | Absent]) -> Revision[V]:
        base, length, next_rank, touched = self.base, self.length, self.next_rank, self.touched
        overlay = list(self.overlay)
        for key, value in changes.items():
            code = hash(fold(key))
            at, column = code & _MASK, code >> _BITS & _MASK
            row = overlay[at] = list(overlay[at])
            # Lookalikes share a bucket, which must not be copied once for each of them.
            if (bucket := row[column]) is self.overlay[at][column]:
                bucket = row[column] = bucket.copy()
            touched += key not in bucket
            old, rank = bucket.get(key) or (base.get(key, ABSENT), _IN_PLACE)
            if old is ABSENT:
                rank, next_rank = next_rank, next_rank + 1
            length += (old is ABSENT) - (value is ABSENT)
            bucket[key] = value, rank
        return Revision(base, overlay, length, next_rank, touched)
