"""Erasing a text: every key and scalar that holds a copy goes, wherever it is.

A text that was built up by splices may have got the secret in pieces, so that neither a splice nor a reply
holds all of it. The pieces are followed back, and the versions and replies that hold one go too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from unicodedata import normalize

from attrs import evolve

from payload_fx.edits.edit import Edit
from payload_fx.edits.text import sentences
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.erasure.search import DISTINCT, Search, texts_in
from payload_fx.ledger.erasure.target import StandIns, rebuilt, with_parts
from payload_fx.ledger.format1 import REMARKS
from payload_fx.ledger.salted import children_of
from payload_fx.ledger.splices import Cut, cuts_of, undone
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot

Span = tuple[int, int]

_MARK = "[erased]"
_SHORTEST_PIECE = 3


def _spellings(text: str) -> re.Pattern[str]:
    forms = (text, normalize("NFC", text), normalize("NFD", text))
    return re.compile("|".join(map(re.escape, forms)), re.IGNORECASE)


def without_text(payload: Json, text: str) -> Json:
    """The payload with a mark in place of each copy. A number that holds one goes whole."""
    search, spellings = Search([text]), _spellings(text)
    mark = next(mark for mark in (_MARK, "*", "") if not search.finds(mark))

    def cleaned(value: Json) -> Json:
        if isinstance(value, JsonMap | JsonList):
            children = [*map(cleaned, children_of(value))]
            if isinstance(value, JsonMap):
                children[::2] = _distinct(value, children[::2])
            return rebuilt(value, children)
        if not search.finds(value):
            return value
        # An escaped copy has no span to replace, so its sentence goes, or failing that the whole text.
        parts = sentences(spellings.sub(mark, value)) if isinstance(value, str) else [mark]
        rest = "".join(mark if search.finds(part) else part for part in parts)
        return mark if search.finds(rest) else rest

    return cleaned(payload)


def _distinct(old: JsonMap, keys: Iterable[Json]) -> Iterator[Json]:
    """Two keys that differed only in the secret must not become one."""
    taken, numbers = set(old), count(2)
    for was, key in zip(old, map(str, keys), strict=True):
        name = key
        while key != was and name in taken:
            name = f"{key}~{next(numbers)}"
        taken.add(name)
        yield name


class TextTarget:
    def __init__(self, text: str, entries: Sequence[Entry], payload: Json, stand_ins: StandIns) -> None:
        """`payload` is what the entries lead to, and holds no copy."""
        self.distinct, self._spellings, self._stand_ins = Search([text]), _spellings(text), stand_ins
        self._pieces: dict[str, set[Span]] = {}
        self._writers: set[int] = set()
        for entry in reversed(entries):
            for edit in entry.edits:
                self._follow_back(entry.number, edit)
        self._partial = self._pieces.keys() - set(texts_in(payload))
        self.search = Search([text, *(piece for piece in self._partial if len(piece) >= DISTINCT)])

    def _follow_back(self, number: int, edit: Edit) -> None:
        old, new = edit.before, edit.after
        if new is not ABSENT and self._pieces and not isinstance(old, str):
            self._writers.update([number] if not self._pieces.keys().isdisjoint(texts_in(new)) else [])
        if not (isinstance(old, str) and isinstance(new, str)):
            return
        spans, earlier = self._spans(new), self._spans(old)
        if not (spans or earlier):
            return
        cuts = cuts_of(edit) or ([(len(old), "", new[len(old) :])] if new.startswith(old) else None)
        if cuts is None or _meet(cuts, earlier) or _meet(undone(cuts), spans):
            self._writers.add(number)
        kept = {piece for span in spans for piece in _outside(undone(cuts), span)} if cuts else set()
        if pieces := {(start, end) for start, end in kept - earlier if end - start >= _SHORTEST_PIECE}:
            self._pieces.setdefault(old, set()).update(pieces)

    def _spans(self, text: str) -> set[Span]:
        return {found.span() for found in self._spellings.finditer(text)} | self._pieces.get(text, set())

    def start(self, payload: Json) -> Json:
        return self._stand_ins.where(self._is_erased, payload)

    def edits(self, entry: Entry) -> list[Edit]:
        return [self.held(entry, edit) for edit in entry.edits]

    def held(self, entry: Entry, edit: Edit) -> Edit:
        at = tuple(key if isinstance(key, int) else str(self.start(key)) for key in edit.at)
        return with_parts(
            edit, evolve(edit, at=at, before=self._slot(edit.before), after=self._slot(edit.after))
        )

    def variable(self, value: Json) -> Json:
        return self.start(value)

    def is_inside(self, entry: Entry, path: Json) -> bool:
        return False

    def is_named_by(self, entry: Entry, field: str) -> bool:
        return entry.number in self._writers and field not in (*REMARKS, "reasoning")

    def _slot(self, value: Slot) -> Slot:
        return value if value is ABSENT else self.start(value)

    def _is_erased(self, value: Json) -> bool:
        return (isinstance(value, str) and value in self._partial) or self.distinct.finds(value)


def _meet(cuts: Sequence[Cut], spans: Iterable[Span]) -> bool:
    """Whether a cut removes a part of a span, or falls inside one."""
    return any(at < end and at + len(removed) > start for start, end in spans for at, removed, _ in cuts)


def _outside(cuts: Sequence[Cut], span: Span) -> Iterator[Span]:
    """Where the parts of a span that the cuts leave are afterwards."""
    (start, end), growth = span, 0
    for at, removed, inserted in cuts:
        if start < min(at, end):
            yield start + growth, min(at, end) + growth
        start, growth = max(start, at + len(removed)), growth + len(inserted) - len(removed)
    if start < end:
        yield start + growth, end + growth
