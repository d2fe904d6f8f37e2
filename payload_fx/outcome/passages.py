"""Finds the passages that a rewritten text has lost, and puts them back.

Both texts are cut into sentences and lines. Those that occur once in each are matched first, then those
that share most of their words. What is left between two matches was reworded if about as much stands there
now, and moved if its wording turns up among the new sentences. Otherwise it is lost. Every step is a hash
lookup or a sort, so no input takes quadratic time.

The passages depend on the two texts alone, and re-judging a ledger finds them again to check a partly
withheld edit. So a change to what is found here must keep accepting the entries that were written before it.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from attrs import frozen

from payload_fx.edits.lcs import Pairs, longest_in_order
from payload_fx.outcome.likeness import overlap, weight, word_pairs, words
from payload_fx.outcome.markers import is_marker, is_plain_marker
from payload_fx.records import Record

_BREAK = re.compile(r"\n|(?<=[^\d\s.][.!?])[ \t]|(?<=[\u3002\uff01\uff1f\u0964])")
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_ASIDE = re.compile(r"([\[(\uff08\u3010][^\])\uff09\u3011]{1,118}[\])\uff09\u3011]|\u2026+)\s*(?=\w)")
_SENTENCE_ENDS = tuple(".!?:;\u3002\uff01\uff1f")
_CHUNK = 4096
_FURTHEST_BREAK = 2000
_FEWEST_WORDS = 3
_FEWEST_WORDS_OF_A_CLAUSE = 16
_LONGEST_LABEL = 60
_MOST_HOLDERS = 4
"""A word that is in more sentences than this does not help to tell which is which."""
_SHRINKAGE = 3
"""New text in a passage's place is a rewording unless the passage was this many times as long."""


@frozen
class Passage(Record):
    """The part of a long text that a `Finding` is about.

    Characters `start` to `end` of the old text. They belong in place of `new_start` to `new_end`.
    """

    start: int
    end: int
    new_start: int
    new_end: int


class Loss(NamedTuple):
    passage: Passage
    is_marked: bool
    """A marker such as "[...]" stands in its place."""
    is_amid_rewriting: bool = False
    """The sentences right around it were rewritten, and are longer than it is."""
    is_condensed: bool = False
    """Several new lines or sentences stand in its place, though far shorter ones."""


class _Piece(NamedTuple):
    """A sentence or a line, without the white space around it."""

    start: int
    end: int
    text: str


class _Gap(NamedTuple):
    """The pieces between two matches, and the characters between those matches."""

    olds: Sequence[_Piece]
    news: Sequence[_Piece]
    span: Passage


class _Stretch(NamedTuple):
    """A gap between equal pieces, and which of its pieces are versions of each other."""

    gap: _Gap
    alike: Pairs


class Rewrite:
    """A text before and after an edit. Only the stretch in which they differ is ever cut up."""

    def __init__(self, before: str, after: str) -> None:
        self.before, self.after = before, after
        self._changed = _with_context(before, after, _differing(before, after))
        self.old_part = before[self._changed.start : self._changed.end]
        self.new_part = after[self._changed.new_start : self._changed.new_end]

    @cached_property
    def losses(self) -> list[Loss]:
        """In the order of the text, however short."""
        found = (loss for stretch in self._stretches for loss in self._lost_from(stretch))
        return sorted(found, key=lambda loss: (loss.passage.new_start, loss.passage.start))

    @cached_property
    def added(self) -> str:
        """The sentences that are new or changed."""
        known = {piece.text for piece in self._whole.olds}
        return "\n".join(piece.text for piece in self._whole.news if piece.text not in known)

    def is_repeat(self, loss: Loss) -> bool:
        """Whether the new text holds the passage elsewhere, whole or nearly all of its sentences."""
        text = self.before[loss.passage.start : loss.passage.end].strip()
        held = sum(len(piece.text) for piece in _pieces(text, 0) if piece.text in self._new_sentences)
        return 4 * held > 3 * len(text) or text in self.after

    def is_partly_restored_in(self, text: str) -> bool:
        """Whether `restored` gives this text for some choice among the losses."""
        # Each way of reading the text so far: how much of it is read, and how much of the new text is used.
        ways = {(0, 0)}
        for passage, *_ in self.losses:
            earlier, ways = ways, set()
            for read, used in earlier:
                kept = self.after[used : passage.new_start]
                if text.startswith(kept, read):
                    ways.add((read + len(kept), used + len(kept)))
                    if text.startswith(back := _put_back(self.before, passage, used), read + len(kept)):
                        ways.add((read + len(kept) + len(back), max(used, passage.new_end)))
        return any(text[read:] == self.after[used:] for read, used in ways)

    @cached_property
    def _whole(self) -> _Gap:
        span = self._changed
        return _Gap(_pieces(self.old_part, span.start), _pieces(self.new_part, span.new_start), span)

    @cached_property
    def _new_sentences(self) -> set[str]:
        return {piece.text for piece in self._whole.news}

    @cached_property
    def _stretches(self) -> list[_Stretch]:
        return [_Stretch(gap, _alike_pairs(gap)) for gap in _split(self._whole, _equal_pairs(self._whole))]

    @cached_property
    def _arrived(self) -> set[Hashable]:
        """The wording that is new where it stands, and so may have come from elsewhere."""
        arrived: set[Hashable] = set()
        for (olds, news, _), alike in self._stretches:
            had = word_pairs(words("\n".join(olds[old].text for old, _ in alike)))
            arrived |= word_pairs(words("\n".join(piece.text for piece in news))) - had
        return arrived

    def _lost_from(self, stretch: _Stretch) -> Iterator[Loss]:
        whole, alike = stretch
        rewritten = sum(weight(piece.text) for piece in whole.news)
        clauses = filter(None, (_cut_clause(whole.olds[old], whole.news[new]) for old, new in alike))
        for gap in (*_split(whole, alike), *clauses):
            for loss in self._lost_in(gap):
                lost = weight(self.before[loss.passage.start : loss.passage.end])
                yield loss._replace(is_amid_rewriting=len(whole.news) > 1 and rewritten > lost)

    def _lost_runs(self, gap: _Gap) -> list[list[_Piece]]:
        def is_lost(piece: _Piece) -> bool:
            found = words(piece.text)
            pairs = word_pairs(found)
            return len(found) < _FEWEST_WORDS or 2 * len(pairs & self._arrived) <= len(pairs)

        runs = (list(run) for lost, run in groupby(gap.olds, is_lost) if lost)
        return [run for run in runs if len(words(self.before[run[0].start : run[-1].end])) >= _FEWEST_WORDS]

    def _lost_in(self, gap: _Gap) -> Iterator[Loss]:
        if not (runs := self._lost_runs(gap)):
            return
        lost = sum(weight(piece.text) for run in runs for piece in run)
        first, last, span = runs[0][0], runs[-1][-1], gap.span
        stands = self.after[span.new_start : span.new_end]
        is_all = first is gap.olds[0] and last is gap.olds[-1]
        marker = _marker_in(stands, self.before[span.start : span.end])
        if marker and weight(marker[0]) < lost:
            at = span.new_start
            exact = Passage(first.start, last.end, at + marker.start(), at + marker.end())
            yield Loss(span if is_all and marker[0] == stands.strip() else exact, is_marked=True)
        elif _SHRINKAGE * sum(weight(piece.text) for piece in gap.news) >= lost:
            return
        elif is_all and len(runs) == 1 and _is_label(stands.strip()):
            yield Loss(span, is_marked=False)
        else:
            yield from (Loss(self._placed(run, gap), False, is_condensed=len(gap.news) > 1) for run in runs)

    def _placed(self, run: Sequence[_Piece], gap: _Gap) -> Passage:
        """A passage takes its own white space along, and goes before any new text in its place."""
        start, end, span = run[0].start, run[-1].end, gap.span
        while start > span.start and self.before[start - 1].isspace():
            start -= 1
        if gap.news and span.new_start > 0:
            return Passage(start, end, span.new_start, span.new_start)
        while end < span.end and self.before[end].isspace():
            end += 1
        return Passage(start, end, span.new_start, span.new_start if gap.news else span.new_end)


def restored(before: str, after: str, passages: Iterable[Passage]) -> str:
    """The new text with these passages of the old one back in their places."""
    parts: list[str] = []
    used = 0
    for passage in sorted(passages, key=lambda passage: (passage.new_start, passage.start)):
        parts += after[used : passage.new_start], _put_back(before, passage, used)
        used = max(used, passage.new_end)
    return "".join([*parts, after[used:]])


def _put_back(before: str, passage: Passage, used: int) -> str:
    """Where two passages return to one place, the first has brought the white space between them."""
    text = before[passage.start : passage.end]
    return text.lstrip() if passage.new_start < used else text


def _differing(before: str, after: str) -> Passage:
    """All but the common start and end. Whole chunks are compared, which is far faster than characters."""
    shortest, head, tail = min(len(before), len(after)), 0, 0
    old_end, new_end = len(before), len(after)
    for step in _CHUNK, 64, 1:
        while head + step <= shortest and before[head : head + step] == after[head : head + step]:
            head += step
    for step in _CHUNK, 64, 1:
        while head + tail + step <= shortest and (
            before[old_end - tail - step : old_end - tail] == after[new_end - tail - step : new_end - tail]
        ):
            tail += step
    return Passage(head, old_end - tail, head, new_end - tail)


def _with_context(before: str, after: str, span: Passage) -> Passage:
    """Widened to whole lines, and by the white space around them."""
    earliest, latest = max(span.start - _FURTHEST_BREAK, 0), min(span.end + _FURTHEST_BREAK, len(before))
    start = max(before.rfind("\n", earliest, span.start), earliest)
    end = latest if (found := before.find("\n", span.end, latest)) < 0 else found
    start = earliest + len(before[earliest:start].rstrip())
    end = latest - len(before[end:latest].lstrip())
    return Passage(start, end, start, len(after) - (len(before) - end))


def _pieces(text: str, offset: int) -> list[_Piece]:
    pieces = []
    for start, end in pairwise([0, *(found.end() for found in _BREAK.finditer(text)), len(text)]):
        if bare := text[start:end].strip():
            first = offset + start + len(text[start:end].rstrip()) - len(bare)
            # A marker has no full stop, so within a paragraph it would pass for the next sentence's start.
            if (aside := _ASIDE.match(bare)) and is_plain_marker(aside[1]):
                pieces.append(_Piece(first, first + len(aside[1]), aside[1]))
                first, bare = first + aside.end(), bare[aside.end() :]
            pieces.append(_Piece(first, first + len(bare), bare))
    return pieces


def _equal_pairs(gap: _Gap) -> Pairs:
    """Only pieces that occur once on each side, since a repeated one such as "}" could be any of them."""
    olds, news = Counter(piece.text for piece in gap.olds), Counter(piece.text for piece in gap.news)
    positions = {
        piece.text: n for n, piece in enumerate(gap.olds) if olds[piece.text] == news[piece.text] == 1
    }
    return longest_in_order([(positions[p.text], n) for n, p in enumerate(gap.news) if p.text in positions])


def _alike_pairs(gap: _Gap) -> Pairs:
    if not (gap.olds and gap.news):
        return []
    olds = [set(words(piece.text)) for piece in gap.olds]
    holders: dict[str, list[int]] = {}
    for number, found in enumerate(olds):
        for word in found:
            holders.setdefault(word, []).append(number)
    best: dict[int, tuple[float, int]] = {}
    for new, piece in enumerate(gap.news):
        found = set(words(piece.text))
        rare = (held for word in found if len(held := holders.get(word, [])) <= _MOST_HOLDERS)
        votes = Counter(old for held in rare for old in held)
        # Failing a rare word, it may be a new version of the first or the last piece.
        likely = {*sorted(votes, key=lambda old: (-votes[old], old))[:_MOST_HOLDERS], 0, len(olds) - 1}
        score, old = max((_likeness(gap.olds[n], olds[n], piece, found), -n) for n in likely)
        if score >= 0.5 and score > best.get(-old, (0, 0))[0]:
            best[-old] = score, new
    return longest_in_order(sorted(((old, new) for old, (_, new) in best.items()), key=lambda pair: pair[1]))


def _likeness(old: _Piece, old_words: set[str], new: _Piece, new_words: set[str]) -> float:
    """A sentence that breaks off is still that sentence."""
    is_start = len(new_words) >= _FEWEST_WORDS and old.text.startswith(new.text)
    return max(overlap(old_words, new_words), 0.5 if is_start else 0)


def _split(gap: _Gap, pairs: Pairs) -> Iterator[_Gap]:
    """The smaller gaps between matched pieces, less the equal pieces at their ends."""
    olds, news, span = gap
    for (old, new), (old_end, new_end) in pairwise([(-1, -1), *pairs, (len(olds), len(news))]):
        old, new = old + 1, new + 1
        while old < old_end and new < new_end and olds[old].text == news[new].text:
            old, new = old + 1, new + 1
        while old < old_end and new < new_end and olds[old_end - 1].text == news[new_end - 1].text:
            old_end, new_end = old_end - 1, new_end - 1
        if old < old_end or new < new_end:
            between = Passage(
                olds[old - 1].end if old else span.start,
                olds[old_end].start if old_end < len(olds) else span.end,
                news[new - 1].end if new else span.new_start,
                news[new_end].start if new_end < len(news) else span.new_end,
            )
            yield _Gap(olds[old:old_end], news[new:new_end], between)


def _cut_clause(old: _Piece, new: _Piece) -> _Gap | None:
    """The run of words that went from within a sentence, if it is long or its end, and none replaced it."""
    cut = _differing(old.text, new.text)
    gone, came = old.text[cut.start : cut.end], new.text[cut.new_start : cut.new_end]
    breaks_off = cut.new_end == len(new.text)
    if (len(words(gone)) < _FEWEST_WORDS_OF_A_CLAUSE and not breaks_off) or (
        words(came) and not is_marker(came)
    ):
        return None
    span = Passage(old.start + cut.start, old.start + cut.end, new.start + cut.start, new.start + cut.new_end)
    return _Gap([_Piece(span.start, span.end, gone)], [], span)


def _marker_in(stands: str, stood: str) -> re.Match[str] | None:
    """A marker that is all that stands there, or a plain one among other new lines.

    Among new code, a comment or a line in brackets is likely to be just that.
    """
    lines, known = list(_LINE.finditer(stands)), set(map(str.strip, stood.splitlines()))
    markers = (line for line in lines if line[0] not in known and is_marker(line[0]))
    return next((line for line in markers if len(lines) == 1 or is_plain_marker(line[0])), None)


def _is_label(stands: str) -> bool:
    """A few loose words in a passage's place refer to it. A sentence, an item or a heading is new content."""
    is_loose = stands[:1].isalpha() and "\n" not in stands and not stands.endswith(_SENTENCE_ENDS)
    return not words(stands) or (is_loose and len(stands) <= _LONGEST_LABEL)
