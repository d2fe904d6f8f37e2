"""The order of a list's items through batches of edits, at a cost that does not depend on its length."""

from bisect import bisect_right
from collections import deque
from collections.abc import Mapping, Sequence, Set
from itertools import accumulate
from typing import NamedTuple

_NEW = 2**30
"""No list is this long, so the items that arrive are numbered from here on."""


class Span(NamedTuple):
    """Items that stood side by side, and still do. `old` and `new` are the indices of the first."""

    old: int
    new: int
    length: int


class Order:
    """Which item of the starting list each index now holds, as ranges of their starting indices."""

    __slots__ = ("_next", "_pieces", "_starts")

    def __init__(self) -> None:
        # The list's length is not known, so it is taken to be endless. A gap keeps new items apart from it.
        self._pieces, self._starts, self._next = [range(_NEW - 1)], [0], _NEW

    @property
    def is_changed(self) -> bool:
        return self._pieces[0] != range(_NEW - 1)

    def source(self, index: int) -> int | None:
        """The starting index of the item that is now here, or `None` if it is new."""
        n = bisect_right(self._starts, index) - 1
        source = self._pieces[n].start + index - self._starts[n]
        return source if source < _NEW else None

    def change(self, leaving: Set[int], arriving: Mapping[int, Sequence[int | None]]) -> None:
        """Apply one batch. `arriving` has the sources of the items that go before each index."""
        pieces, starts = self._pieces, self._starts
        # From the back, so that `starts` still holds for what is to come.
        for index in sorted({*leaving, *arriving}, reverse=True):
            n = bisect_right(starts, index) - 1
            piece, cut = pieces[n], index - starts[n]
            come = deque(map(self._piece_for, arriving.get(index, ())))
            # Items that are appended one after another share a piece, or each would slow the next.
            while come and n and not cut and pieces[n - 1].stop == come[0].start:
                pieces[n - 1] = range(pieces[n - 1].start, come.popleft().stop)
            pieces[n : n + 1] = filter(None, (piece[:cut], *come, piece[cut + (index in leaving) :]))
        self._starts = [0, *accumulate(map(len, pieces[:-1]))]

    def _piece_for(self, source: int | None) -> range:
        if source is None:
            source, self._next = self._next, self._next + 1
        return range(source, source + 1)

    def spans(self, length: int) -> list[Span]:
        """What is left of a starting list of this length, in its present order."""
        kept = zip(self._pieces, self._starts, strict=True)
        return [Span(p.start, now, min(p.stop, length) - p.start) for p, now in kept if p.start < length]
