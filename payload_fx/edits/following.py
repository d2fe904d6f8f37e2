"""Where the items of a list are now that others have changed it."""

from bisect import bisect_left
from collections.abc import Sequence
from operator import itemgetter
from typing import NamedTuple

from payload_fx.edits.alignment import align_in_place, equal_pairs
from payload_fx.edits.identity import find_identity, identity_of
from payload_fx.edits.subsequence import Pairs, longest_in_order
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, equal, token


class Trace(NamedTuple):
    now: int | None
    """Where the item is. With `is_sure` false, only what stands in its place."""
    is_sure: bool
    """With no place, whether the item is known to have been deleted."""


class Following:
    """By identity, else by content, else by position if the list kept its length and the item a field."""

    def __init__(self, old: JsonList, new: JsonList, keys: Sequence[str]) -> None:
        self._old, self._new, self._keys = old, new, keys
        self._found: dict[int, int] | None = None
        """`None` when every item kept its position, which the changed items alone can show."""
        self._by_identity = self._absence_is_sure = False
        self._staying: Pairs = []
        self._taken: set[int] = set()
        self._added: dict[int, tuple[Json, ...]] = {}
        self.moved: set[int] = set()
        """The old indices of the items that others have moved."""
        self._unsettled: set[int] = set()
        """Items that changed while the list grew. Only an identity, which all items must show, finds them."""
        if (in_place := align_in_place(old, new, keys)) is None:
            self._pair_all()
        elif in_place.changed and in_place.arrivals:
            self._unsettled = {len(old), *(index for index, _ in in_place.changed)}

    def _pair_all(self) -> None:
        self._found, self._unsettled = self._pair(), set()
        pairs = sorted(self._found.items(), key=itemgetter(1))
        self._staying = longest_in_order(pairs)
        self._taken = set(self._found.values())
        self.moved = {index for index, _ in set(pairs).difference(self._staying)}

    def _settle(self, *indices: int) -> None:
        if not self._unsettled.isdisjoint(indices):
            self._pair_all()

    def trace(self, index: int) -> Trace:
        self._settle(index)
        if self._found is not None and index in self._found:
            return Trace(self._found[index], True)
        if self._by_identity:
            return Trace(None, self._absence_is_sure)
        if self._found is None or (len(self._old) == len(self._new) and index not in self._taken):
            old, new = self._old[index], self._new[index]
            if equal(old, new) or _kept_some_field(old, new):
                return Trace(index, True)
            return Trace(index, False)
        return Trace(None, not self.added_before(index))

    def gap(self, target: int) -> int:
        """The index that now means "before this old index"."""
        if target == len(self._old):
            return len(self._new)
        self._settle(target)
        if self._found is None:
            return target
        place = self.trace(target)
        if place.now is not None and target not in self.moved:
            return place.now
        was_overwritten = place.now is None and len(self._old) == len(self._new) and target not in self._taken
        return target if was_overwritten else self._next_staying(target)

    def added_before(self, target: int) -> tuple[Json, ...]:
        """The items that others have put into the gap around an old index."""
        self._settle(target - 1, target)
        if self._found is None:
            return ()
        after = bisect_left(self._staying, (target, 0))
        start = self._staying[after - 1][1] + 1 if after else 0
        if start not in self._added:
            gap = range(start, self._next_staying(target))
            self._added[start] = tuple(self._new[n] for n in gap if n not in self._taken)
        return self._added[start]

    def _next_staying(self, target: int) -> int:
        after = bisect_left(self._staying, (target, 0))
        return self._staying[after][1] if after < len(self._staying) else len(self._new)

    def _pair(self) -> dict[int, int]:
        if (identity := find_identity(self._old, self._keys)) is None:
            return dict(equal_pairs(self._old, self._new))
        key, old_indices = identity
        holders: dict[object, list[int]] = {}
        for index, item in enumerate(self._new):
            holders.setdefault(identity_of(item, key), []).append(index)
        self._by_identity, self._absence_is_sure = True, ABSENT not in holders
        found: dict[int, int] = {}
        for name, index in old_indices.items():
            candidates = holders.get(name, [])
            if len(candidates) > 1:
                self._absence_is_sure = False
                candidates = [n for n in candidates if equal(self._old[index], self._new[n])]
            if candidates:
                found[index] = candidates[0]
        return found


def _kept_some_field(old: Json, new: Json) -> bool:
    if isinstance(old, JsonMap) and isinstance(new, JsonMap):
        return not old or any(equal(value, new.get(key, ABSENT)) for key, value in old.items())
    if isinstance(old, JsonList) and isinstance(new, JsonList):
        return not old or not set(map(token, old)).isdisjoint(map(token, new))
    return False
