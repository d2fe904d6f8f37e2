"""Finds words in the keys and values of a view, and lists the best hits that fit a budget.

A hit is a place whose own key or value holds one of the words, while the rest are there too or in the keys
that lead to it. So "orders status" finds each order's status, and no other.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from heapq import nsmallest
from typing import NamedTuple

from attrs import evolve

from payload_fx.exchange.handoff import Handoff
from payload_fx.paths.lookup import child, parts_of
from payload_fx.problems import Location, Refusal, Segment, attempt, expect, quote, total
from payload_fx.reading.pages import (
    DEFAULT_BUDGET,
    ENOUGH,
    Page,
    checked_budget,
    counted,
    fitting,
    is_long_key,
    line_for,
    size_of,
    too_small,
)
from payload_fx.reading.places import Place, find, keys_of
from payload_fx.replies.stand_ins import left_out
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, dumps
from payload_fx.values.wide import fold

_MOST_WORDS = 32
_CONTEXT = 60
_SMALL_RECORD = 240
_SHORTEST_LINE = 6
_PUNCTUATION = re.compile(r"""["'`:=,./\[\]{}*]""")
_NOTHING = "No hits. Try one word, or a part of one."
_LOOSELY = "No hits. Without punctuation:\n"
_TOO_DEEP = "a hit whose path is too long to print; read"


class _Hit(NamedTuple):
    rank: int
    """0 if a key or a value is the text itself, 1 if it holds the text, and 2 if it holds only words."""
    number: int
    at: Location


@total
def search(handoff: Handoff, text: str, *, path: str = "", budget: int = DEFAULT_BUDGET) -> str:
    """Text for a model, of at most `budget` characters: the places of the view that hold the words of `text`.

    Keys and values both count, and letter case does not. Exact hits come first, and a last line counts those
    that did not fit. `path` narrows the search. It fails as `read` does, or with `bad_option` for no words.

    >>> payload = {"items": [{"id": "a1", "colour": "Red", "supplier": "Redwood"}]}
    >>> handoff = fx.hand_off(payload, {"read": ["items", "!**.supplier"]}).unwrap()
    >>> print(search(handoff, "red").unwrap())
    items[0] = {"id":"a1","colour":"Red"}
    """
    return hits_for(handoff, text, path, budget).text


def hits_for(handoff: Handoff, text: object, path: object, budget: object) -> Page:
    room, query = checked_budget(budget), _Query(expect(str, "text", text))
    start = find(expect(Handoff, "handoff", handoff), path)
    best = nsmallest(room // _SHORTEST_LINE + 1, query.hits(start))
    # Models search for `"status": "new"` or `customer.city`, which no one key or value holds.
    bare = _PUNCTUATION.sub(" ", query.phrase)
    if not best and bare != query.phrase and room >= ENOUGH:
        loose = attempt(hits_for, handoff, bare, path, room - len(_LOOSELY)).value_or(Page(_NOTHING))
        if loose.text != _NOTHING:
            return evolve(loose, text=_LOOSELY + loose.text)
    if not best and len(_NOTHING) <= room:
        return Page(_NOTHING)
    pages: dict[str, Page] = {}
    used, left = -1, query.found
    for hit in best:
        page = _shown(start, hit.at, query, room)
        needed = 0 if page.text in pages else len(page.text) + 1
        if used + needed + len(_ending(left - 1)) > room:
            break
        pages[page.text], used, left = page, used + needed, left - 1
    if not pages:
        raise too_small(room)
    whole = [at for page in pages.values() for at in page.whole]
    opened = {at: span for page in pages.values() for at, span in page.opened.items()}
    named = [at for page in pages.values() for at in page.named]
    return Page("\n".join(pages) + _ending(left), whole, opened, named)


def _ending(left: int) -> str:
    return "\n" + left_out(f"{counted(left, 'more hit')}; add a word, or give a path") if left else ""


class _Query:
    def __init__(self, text: str) -> None:
        self.phrase = fold(text.strip())
        self.words = tuple(dict.fromkeys(self.phrase.split()))
        if not 0 < len(self.words) <= _MOST_WORDS:
            raise Refusal("bad_option", f"`text` is what to look for: from 1 to {_MOST_WORDS} words")
        self.found = 0

    def hits(self, start: Place) -> Iterator[_Hit]:
        """Each `at` is counted from the start."""
        missing = self._lacking(self.words, fold(" ".join(s for s in start.at or () if isinstance(s, str))))
        if not isinstance(start.value, JsonMap | JsonList):
            value, span = start.value, start.span
            value = value[span.start : span.stop] if span and isinstance(value, str) else value
            return self._in_parts([("", value)], None, missing)
        if start.span is None:
            return self._in_parts(list(parts_of(start.value)), (), missing)
        segments = keys_of(start.value) if isinstance(start.value, JsonMap) else range(len(start.value))
        parts = [(segments[n], child(start.value, segments[n])) for n in start.span]
        return self._in_parts([(s, part) for s, part in parts if part is not ABSENT], (), missing)

    def _in_parts(
        self, parts: Sequence[tuple[Segment, Json]], at: Location | None, missing: Sequence[str]
    ) -> Iterator[_Hit]:
        for segment, value in parts:
            key = fold(segment) if isinstance(segment, str) else ""
            is_container = isinstance(value, JsonMap | JsonList)
            own = "" if is_container else fold(value if isinstance(value, str) else _literal(value))
            lacking = self._lacking(missing, key)
            here = () if at is None else (*at, segment)
            if not self._lacking(lacking, own) and any(word in key or word in own for word in self.words):
                self.found += 1
                yield _Hit(self._rank(key, own), self.found, here)
            if is_container:
                yield from self._in_parts(list(parts_of(value)), here, lacking)

    def _rank(self, key: str, own: str) -> int:
        if self.phrase in (key, own) or key in self.words:
            return 0
        return 1 if self.phrase in key or self.phrase in own else 2

    @staticmethod
    def _lacking(words: Sequence[str], text: str) -> Sequence[str]:
        return [word for word in words if word not in text] if text else words

    def position_in(self, text: str) -> int | None:
        folded = fold(text)
        found = next((n for word in (self.phrase, *self.words) if (n := folded.find(word)) >= 0), None)
        if found is None or text.isascii():
            return found
        # Folding changes lengths, so the position is looked for again in the text as it stands.
        return bisect_left(range(len(text)), found, key=lambda n: len(fold(text[:n])))


def _literal(value: Json) -> str:
    return str(value) if type(value) is int and value.bit_length() < 64 else dumps(value)


def _shown(start: Place, at: Location, query: _Query, room: int) -> Page:
    """A hit as a line. A small record is shown whole, since that is what would be read next."""
    place, longest = start._replace(path=start.path if len(start.path) <= room // 4 else "*"), room // 3
    for depth, segment in enumerate(at):
        is_holder = depth == len(at) - 1 and place.path and (depth or start.span is None)
        if is_holder and (record := fitting(place.value, min(_SMALL_RECORD, longest))):
            return Page(f"{place.path} = {record}", place.in_view)
        if len((part := _part(place, segment, room)).path) > longest:
            return Page(left_out(f"{_TOO_DEEP} {place.path or quote('')}"))
        place = part
    if isinstance(text := place.value, str) and not fitting(text, 2 * _CONTEXT):
        return _excerpt(place, text, query, longest)
    line = line_for(place, min(_SMALL_RECORD, longest))
    return Page(line.text, line.whole, named=line.named)


def _part(place: Place, segment: Segment, room: int) -> Place:
    value = child(place.value, segment)
    assert value is not ABSENT, "a hit is in the view"
    if isinstance(segment, str) and isinstance(place.value, JsonMap) and is_long_key(segment, room):
        return place.part(segment, value, f"[#{keys_of(place.value).index(segment)}]")
    return place.part(segment, value)


def _excerpt(place: Place, text: str, query: _Query, longest: int) -> Page:
    """The words around the first hit in a long text, and where to search for the next."""
    searched = place.span or range(len(text))
    position = searched.start + (query.position_in(text[searched.start : searched.stop]) or 0)
    width = 3 * _CONTEXT
    while True:
        span = range(len(text))[max(0, position - width // 3) :][:width]
        passage = f"{place.path}[{span.start}:{span.stop}] = {quote(text[span.start : span.stop])}"
        if len(passage) <= longest or width == 1:
            break
        width //= 2
    # The next search starts inside this passage, so that a hit across its end is not lost.
    onward = max(position + 1, span.stop - len(query.phrase) + 1)
    has_more = query.phrase in fold(text[onward : searched.stop])
    more = f"; more hits from [{onward}:]" if has_more else ""
    return Page(f"{passage} {left_out(size_of(text) + more)}", (), dict.fromkeys(place.in_view, span))
