"""Where each item of a list is in a later version of it, and which gap now stands for an old one."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import Literal, NamedTuple, TypeAlias

from payload_fx.edits.align import Alignment, Arrival, align, from_pairs, in_place
from payload_fx.edits.identity import identity_of
from payload_fx.edits.lcs import longest_in_order
from payload_fx.edits.order import Span
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, differing_indices, equal, token

Certainty: TypeAlias = Literal["sure", "in_its_place", "unsure"]
"""`in_its_place` is an item that stands where the old one stood, and has nothing in common with it."""


class Trace(NamedTuple):
    now: int | None
    """Where the item is, or `None` if it is gone."""
    certainty: Certainty = "sure"


class Following:
    """Where the items of one list are now. `found` is `None` when every item has kept its position."""

    def __init__(
        self, old: JsonList, new: JsonList, found: dict[int, int] | None, doubted: dict[int, Trace]
    ) -> None:
        self._old, self._new, self._found, self._doubted = old, new, found, doubted
        pairs = sorted((found or {}).items(), key=itemgetter(1))
        self._staying = longest_in_order(pairs)
        self._taken = {now for _, now in pairs}
        self._added: dict[int, tuple[Json, ...]] = {}
        self.moved = {index for index, _ in set(pairs).difference(self._staying)}
        """The old indices of the items that others have moved."""

    @classmethod
    def by_content(cls, old: JsonList, new: JsonList, keys: Sequence[str]) -> "Following":
        alignment = align(old, new, keys)
        unlabelled = ((i, j) for i, j in alignment.changed if i not in alignment.labelled)
        strangers = {i for i, j in unlabelled if not _kept_part(old[i], new[j])}
        is_in_place = not alignment.dropped and all(a == (len(old), a.new, None) for a in alignment.arrivals)
        found = None
        if not is_in_place or (strangers and alignment.arrivals):
            found = {i: j for i, j in alignment.pairs(len(old)) if i not in strangers}
        following = cls(old, new, found, {})
        for index in {*strangers, *alignment.dropped} - alignment.labelled:
            if len(old) == len(new) and index not in following._taken:
                following._doubted[index] = Trace(index, "in_its_place")
            elif following.added_before(index):
                following._doubted[index] = Trace(None, "unsure")
        for index in alignment.unsure:
            following._doubted[index] = Trace(following.trace(index).now, "unsure")
        return following

    def trace(self, index: int) -> Trace:
        return self._doubted.get(index) or Trace(index if self._found is None else self._found.get(index))

    def is_new(self, index: int) -> bool:
        return index >= len(self._old) if self._found is None else not self._is_taken(index)

    def gap(self, target: int) -> int | None:
        """The index that now means "before this old index", or `None` if that lies among items in doubt."""
        if target == len(self._old):
            return len(self._new)
        if target and self.trace(target - 1).certainty == self.trace(target).certainty == "unsure":
            return None
        now = self.trace(target).now
        if now is not None and target not in self.moved:
            return now
        was_overwritten = now is None and len(self._old) == len(self._new) and not self._is_taken(target)
        return target if was_overwritten else self._around(target).stop

    def added_before(self, target: int) -> tuple[Json, ...]:
        """The items that others have put into the gap around an old index."""
        if self._found is None:
            return ()
        gap = self._around(target)
        if gap.start not in self._added:
            self._added[gap.start] = tuple(self._new[n] for n in gap if not self._is_taken(n))
        return self._added[gap.start]

    def _is_taken(self, index: int) -> bool:
        return index in self._taken

    def _around(self, target: int) -> range:
        """The new indices between the last item that stayed before an old index, and the next that stayed."""
        after = bisect_left(self._staying, (target, 0))
        start = self._staying[after - 1][1] + 1 if after else 0
        return range(start, self._staying[after][1] if after < len(self._staying) else len(self._new))

    def alignment(self) -> Alignment:
        if self._found is None:
            return in_place(self._old, self._new, differing_indices(self._old, self._new))
        return from_pairs(list(self._old), list(self._new), [*self._found.items()])


class Shifted(Following):
    """The usual case of known edits, which only add, delete and change items. No answer reads the whole list.

    `spans` are in the same order in both lists, and `touched` holds the old index of every changed item.
    """

    def __init__(self, old: JsonList, new: JsonList, spans: list[Span], touched: Collection[object]) -> None:
        super().__init__(old, new, {}, {})
        self._touched = touched
        # An empty span at each end puts every gap between two spans.
        self._spans = [Span(0, 0, 0), *spans, Span(len(old), len(new), 0)]

    def trace(self, index: int) -> Trace:
        span = self._spans[bisect_right(self._spans, index, key=itemgetter(0)) - 1]
        return Trace(span.new + index - span.old if index < span.old + span.length else None)

    def _is_taken(self, index: int) -> bool:
        span = self._spans[bisect_right(self._spans, index, key=itemgetter(1)) - 1]
        return index < span.new + span.length

    def _around(self, target: int) -> range:
        after = bisect_left(self._spans, target, lo=1, key=itemgetter(0))
        span = self._spans[after - 1]
        if target < span.old + span.length:
            return range(now := span.new + target - span.old, now)
        return range(span.new + span.length, self._spans[after].new)

    @cached_property
    def dropped(self) -> list[int]:
        return [index for a, b in pairwise(self._spans) for index in range(a.old + a.length, b.old)]

    @cached_property
    def arrivals(self) -> list[Arrival]:
        return [Arrival(b.old, n) for a, b in pairwise(self._spans) for n in range(a.new + a.length, b.new)]

    def may_have_added_again(self, keys: Iterable[str]) -> bool:
        """Whether a new item has the id of a dropped one, under any key that could be the list's identity."""
        if sum(span.length for span in self._spans) in (len(self._old), len(self._new)):
            return False
        gone, come = [self._old[i] for i in self.dropped], [self._new[a.new] for a in self.arrivals]
        return any(
            ({identity_of(item, key) for item in gone} - {ABSENT}) & {identity_of(item, key) for item in come}
            for key in keys
        )

    def alignment(self) -> Alignment:
        traced = ((i, self.trace(i).now) for i in self._touched if isinstance(i, int))
        changed = [(i, j) for i, j in traced if j is not None and not equal(self._old[i], self._new[j])]
        return Alignment(sorted(changed), self.dropped, self.arrivals)


def _kept_part(old: Json, new: Json) -> bool:
    if isinstance(old, JsonMap) and isinstance(new, JsonMap):
        return not old or any(equal(value, new.get(key, ABSENT)) for key, value in old.items())
    if isinstance(old, JsonList) and isinstance(new, JsonList):
        return not old or not set(map(token, old)).isdisjoint(map(token, new))
    return False
