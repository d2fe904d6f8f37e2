"""Replacements of passages in a text: collecting those of one reply, and carrying them onto a later text.

A passage is followed only where the text shows that it is the same one. The same words may have gone from
their place and been written in another, and replacing them there would be a guess.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple, TypeAlias

from payload_fx.edits.text import Splice, changed_words, spliced
from payload_fx.edits.text_merge import PARAGRAPH_BREAK

Why: TypeAlias = Literal["rewritten", "repeated"]

_NEIGHBOUR_CHARACTERS = 6


class Lost(NamedTuple):
    """Why a passage cannot be followed."""

    why: Why


def occurrences(text: str, passage: str) -> int:
    """`str.count` alone would find "aa" once in "aaa", where it could mean either of two places."""
    count = text.count(passage)
    return 2 if count == 1 and text.find(passage, text.find(passage) + 1) >= 0 else count


class Revision:
    """A text that is changed step by step, and the splices that take the original to it."""

    def __init__(self, original: str) -> None:
        self.text = original
        self.splices: list[Splice] = []
        """One for each passage as the reply quoted it, or for several that overlap. Appended text is last."""
        self._ends: list[int] = []
        """Where each splice's text ends in `text`."""

    def replace(self, start: int, end: int, new: str) -> None:
        """`start` and `end` count in the text as the earlier steps have left it."""
        first, last = bisect_right(self._ends, start), bisect_right(self._ends, end)
        if last < len(self._ends) and self._ends[last] - len(self.splices[last].text) < end:
            last += 1
        # Text deleted at the very end of the passage is its neighbour, and no part of it.
        while last > first and self._ends[last - 1] == end and not self.splices[last - 1].text:
            last -= 1
        low, high = start, end
        if first < last:
            low = min(start, self._ends[first] - len(self.splices[first].text))
            high = max(end, self._ends[last - 1])
        whole, growth = self.text[low:start] + new + self.text[end:high], len(new) - (end - start)
        self.splices[first:last] = [Splice(low - self._shift(first), high - self._shift(last), whole)]
        self._ends[first:] = [position + growth for position in (high, *self._ends[last:])]
        self.text = self.text[:start] + new + self.text[end:]

    def _shift(self, count: int) -> int:
        """By how much the first so many splices have moved the text after them."""
        return self._ends[count - 1] - self.splices[count - 1].end if count else 0


def followed(base: str, splices: Sequence[Splice], current: str) -> str | Lost:
    """The current text with the splices that were made for `base`, all or none. An empty one appends."""
    later, carried = _Later(base, current), []
    for splice in splices:
        if isinstance(found := later.carry(splice), Lost):
            return found
        carried += found
    carried.sort(key=lambda splice: splice.start)
    if any(one.end > other.start for one, other in pairwise(carried)):
        return Lost("rewritten")
    return spliced(current, carried)


class _Later:
    """A text, and what others have made of it."""

    def __init__(self, base: str, current: str) -> None:
        self._base, self._current = base, current
        self._changes = changed_words(base, current)
        self._shifts = [0, *accumulate(change.growth for change in self._changes)]

    def carry(self, splice: Splice) -> list[Splice] | Lost:
        """The splice at its place in the current text. There is none if others have made it already."""
        base, current = self._base, self._current
        old = base[splice.start : splice.end]
        if not old:
            return [Splice(len(current), len(current), splice.text)]
        first = bisect_left(self._changes, splice.start, key=lambda change: change.end)
        near = self._changes[first : bisect_right(self._changes, splice.end, key=lambda change: change.start)]
        if old == splice.text or (near and self._is_made(splice, near)):
            return []
        if occurrences(current, old) > occurrences(base, old):
            return Lost("repeated")
        start = self._in_place(splice, near, self._shifts[first])
        if start is None and (start := self._in_moved_paragraph(splice)) is None:
            return Lost("rewritten")
        lead = splice.text.find(old)
        is_extended = 0 <= lead <= start and current.startswith(splice.text, start - lead)
        if is_extended and occurrences(current, splice.text) > occurrences(base, splice.text):
            return []
        return [Splice(start, start + len(old), splice.text)]

    def _is_made(self, splice: Splice, near: Sequence[Splice]) -> bool:
        start, end = min(splice.start, near[0].start), max(splice.end, near[-1].end)
        return spliced(self._base, near, start, end) == spliced(self._base, [splice], start, end)

    def _in_place(self, splice: Splice, near: Sequence[Splice], shift: int) -> int | None:
        if any(change.start < splice.end and change.end > splice.start for change in near):
            return None
        start = splice.start + shift + sum(change.growth for change in near if change.end <= splice.start)
        end = start + splice.end - splice.start
        # A word or two can be left standing by chance in a text that was written anew.
        before = _just_before(self._base, splice.start), _just_before(self._current, start)
        after = _just_after(self._base, splice.end), _just_after(self._current, end)
        return start if before[0] == before[1] or after[0] == after[1] else None

    def _in_moved_paragraph(self, splice: Splice) -> int | None:
        base, current, breaks = self._base, self._current, self._breaks
        before, after = bisect_right(breaks, splice.start), bisect_left(breaks, splice.end)
        start = breaks[before - 1]
        paragraph = base[start : breaks[after]].rstrip("\r\n")
        paragraph = base[start : max(start + len(paragraph), splice.end)]
        if occurrences(base, paragraph) != 1 or occurrences(current, paragraph) != 1:
            return None
        now = current.find(paragraph)
        end = now + len(paragraph)
        stands_alone = current[now - 1 : now] in ("", "\n") and current[end : end + 1] in ("", "\r", "\n")
        return now + splice.start - start if stands_alone else None

    @cached_property
    def _breaks(self) -> list[int]:
        return [0, *(found.end() for found in PARAGRAPH_BREAK.finditer(self._base)), len(self._base)]


def _just_before(text: str, at: int) -> str:
    return text[max(at - _NEIGHBOUR_CHARACTERS, 0) : at]


def _just_after(text: str, at: int) -> str:
    return text[at : at + _NEIGHBOUR_CHARACTERS]
