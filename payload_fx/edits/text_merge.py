"""Three-way merge of a long text that two sides have each rewritten.

The unit is the sentence, or the line where that is shorter: two changes to one sentence may each be right
and still be wrong together. A merge is whole or it does not happen, so no conflict marker is ever written.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from payload_fx.edits.text import differences, sentences

_LONG_CHARACTERS = 200
PARAGRAPH_BREAK = re.compile(r"\n\r?\n")


class _Change(NamedTuple):
    """New sentences in place of the old ones from `start` up to `end`."""

    start: int
    end: int
    parts: tuple[str, ...]
    earliest: int
    """Among repeated sentences, it could as well have started anywhere from here on."""

    @property
    def leaves_room(self) -> bool:
        """It rewords sentences one for one, or has an unchanged part to spare, such as a blank line."""
        return len(self.parts) == self.end - self.start or self.earliest < self.start

    @property
    def sentences(self) -> set[str]:
        return {part.strip() for part in self.parts} - {""}


def is_long(text: str) -> bool:
    """A short text is one value, such as an address, whose parts are right only together."""
    return len(text) >= _LONG_CHARACTERS or PARAGRAPH_BREAK.search(text.strip()) is not None


def merged(base: str, ours: str, theirs: str) -> str | None:
    """The text with both sides' changes, or `None` if they overlap or the text is short."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if not is_long(base):
        return None
    # With a line end after each text, adding a line does not change the one that was last.
    old, left, right = (sentences(text + "\n") for text in (base, ours, theirs))
    one, other = ({change[:3]: change for change in _changes(old, side)} for side in (left, right))
    # A change that both sides made counts once, and is in nobody's way.
    if _overlap([one[key] for key in one if key not in other], [other[k] for k in other if k not in one]):
        return None
    parts: list[str] = []
    done = 0
    for start, end, new in sorted(one | other):
        parts += [*old[done:start], *new]
        done = end
    return "".join([*parts, *old[done:]]).removesuffix("\n")


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """Each is put as late as it can go, so that one change made by both sides looks the same in both."""
    found = differences(old, new)
    floor = 0
    for number, (start, end, new_start, new_end) in enumerate(found, start=1):
        ceiling = found[number].start - 1 if number < len(found) else len(old)
        back = on = 0
        if start == end or new_start == new_end:
            parts, first, last = (new, new_start, new_end) if start == end else (old, start, end)
            while start - back > floor and parts[first - back - 1] == parts[last - back - 1]:
                back += 1
            while end + on < ceiling and parts[first + on] == parts[last + on]:
                on += 1
        yield _Change(start + on, end + on, tuple(new[new_start + on : new_end + on]), start - back)
        floor = end + on


def _overlap(ours: Sequence[_Change], theirs: Sequence[_Change]) -> bool:
    first = 0
    for one in ours:
        while first < len(theirs) and theirs[first].end < one.earliest:
            first += 1
        near = first
        while near < len(theirs) and theirs[near].earliest <= one.end:
            if _clash(one, theirs[near]):
                return True
            near += 1
    return False


def _clash(one: _Change, other: _Change) -> bool:
    """Of two changes that touch or overlap. Those that only touch may merge if their order is plain."""
    only_touch = one.end == other.earliest or other.end == one.earliest
    both_insert = one.start == one.end and other.start == other.end
    if both_insert or not only_touch or not (one.leaves_room or other.leaves_room):
        return True
    # Both may have added the same sentence here, and it would land twice.
    return not one.sentences.isdisjoint(other.sentences)
