"""Where two versions of a text differ, by sentences or by words.

The search for a shortest difference gives up after a fixed number of steps. Past that, the texts are cut at
the parts that each holds once, and a stretch that is still too different counts as one change. So the work
stays in proportion to the length of the texts, whatever they hold.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from payload_fx.edits.lcs import Pairs, bounded_subsequence, longest_in_order

_SENTENCE_END = re.compile(r"(?<=\n)|(?<=[.!?] )|(?<=[\u3002\uff01\uff1f])(?!\n)")
# Chinese, Japanese and Thai put no spaces between words, so there each character stands for one.
_WORD = re.compile(r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+|\S")
_NEAR_CHARACTERS = 200


class Splice(NamedTuple):
    """`text` takes the place of the old text's characters from `start` up to `end`."""

    start: int
    end: int
    text: str

    @property
    def growth(self) -> int:
        return len(self.text) - (self.end - self.start)


class Stretch(NamedTuple):
    """A run of old parts, and the run of new parts that stands in its place. Either may be empty."""

    start: int
    end: int
    new_start: int
    new_end: int


def spliced(text: str, splices: Iterable[Splice], start: int = 0, end: int | None = None) -> str:
    """The text, or its part from `start` to `end`, after splices that are in order and do not overlap."""
    pieces = []
    for splice in splices:
        pieces += [text[start : splice.start], splice.text]
        start = splice.end
    return "".join([*pieces, text[start:end]])


def sentences(text: str) -> list[str]:
    """The text cut after each sentence and each line. Joined, the parts give it back."""
    return [part for part in _SENTENCE_END.split(text) if part]


def words(text: str) -> list[re.Match[str]]:
    """Words and punctuation marks, without the space between them."""
    return list(_WORD.finditer(text))


def differences(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    """The stretches that differ, in order, with at least one equal part between any two."""
    # Blank lines are all alike. Matched along with the rest, they could outvote a sentence that stayed.
    olds, news = ([n for n, part in enumerate(parts) if not part.isspace()] for parts in (old, new))
    pairs = [(olds[i], news[j]) for i, j in _matched([old[n] for n in olds], [new[n] for n in news])]
    for start, end, new_start, new_end in list(_between(pairs, len(old), len(new))):
        pairs += ((start + i, new_start + j) for i, j in _matched(old[start:end], new[new_start:new_end]))
    return list(_between(sorted(pairs), len(old), len(new)))


def changed_words(old: str, new: str) -> list[Splice]:
    """The splices that lead from one text to the other. They cut no word in two."""
    olds, news = sentences(old), sentences(new)
    old_at, new_at = ([0, *accumulate(map(len, parts))] for parts in (olds, news))
    passages: list[Stretch] = []
    for start, end, new_start, new_end in differences(olds, news):
        passage = Stretch(old_at[start], old_at[end], new_at[new_start], new_at[new_end])
        # A short sentence between two changes may be equal by chance, and the words around it will tell.
        if passages and passage.start - passages[-1].end < _NEAR_CHARACTERS:
            passage = passages.pop()._replace(end=passage.end, new_end=passage.new_end)
        passages.append(passage)
    return [
        Splice(start + splice.start, start + splice.end, splice.text)
        for start, end, new_start, new_end in passages
        for splice in _word_splices(old[start:end], new[new_start:new_end])
    ]


def _word_splices(old: str, new: str) -> Iterator[Splice]:
    olds, news = words(old), words(new)
    spellings = [word[0] for word in olds], [word[0] for word in news]
    pairs = _earliest(_matched(*spellings), *spellings)
    kept = [(*olds[i].span(), *news[j].span()) for i, j in pairs]
    bounds = [(0, 0, 0, 0), *kept, (len(old), len(old), len(new), len(new))]
    for (_, start, _, new_start), (end, _, new_end, _) in pairwise(bounds):
        went, came = old[start:end], new[new_start:new_end]
        if went != came:
            head = _shared_space(went, came)
            tail = _shared_space(went[head:][::-1], came[head:][::-1])
            yield Splice(start + head, end - tail, came[head : len(came) - tail])


def _earliest(pairs: Pairs, old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """A word stays with the one before it if it can, so a full stop is not taken for that of added text."""
    i = j = -1
    for next_i, next_j in pairs:
        is_shifted = (next_i == i + 1 or next_j == j + 1) and old[i + 1] == new[j + 1]
        i, j = (i + 1, j + 1) if is_shifted else (next_i, next_j)
        yield i, j


def _shared_space(one: str, other: str) -> int:
    columns = enumerate(zip(one, other, strict=False))
    return next((n for n, (a, b) in columns if a != b or not a.isspace()), min(len(one), len(other)))


def _matched(old: Sequence[str], new: Sequence[str]) -> Pairs:
    shortest = min(len(old), len(new))
    head = next((n for n in range(shortest) if old[n] != new[n]), shortest)
    tail = next((n for n in range(shortest - head) if old[-1 - n] != new[-1 - n]), shortest - head)
    olds, news = old[head : len(old) - tail], new[head : len(new) - tail]
    middle = bounded_subsequence(olds, news)
    return [
        *((n, n) for n in range(head)),
        *((head + i, head + j) for i, j in (_around_landmarks(olds, news) if middle is None else middle)),
        *((len(old) - n, len(new) - n) for n in range(tail, 0, -1)),
    ]


def _around_landmarks(old: Sequence[str], new: Sequence[str]) -> Pairs:
    """Match the parts that each side holds once, and then search each gap between those, once."""
    in_old, in_new = Counter(old), Counter(new)
    single = {part: i for i, part in enumerate(old) if in_old[part] == in_new[part] == 1}
    landmarks = longest_in_order([(single[part], j) for j, part in enumerate(new) if part in single])
    pairs = list(landmarks)
    for start, end, new_start, new_end in _between(landmarks, len(old), len(new)) if landmarks else ():
        found = bounded_subsequence(old[start:end], new[new_start:new_end])
        pairs += ((start + i, new_start + j) for i, j in found or ())
    return sorted(pairs)


def _between(pairs: Pairs, old_length: int, new_length: int) -> Iterator[Stretch]:
    for (i0, j0), (i1, j1) in pairwise([(-1, -1), *pairs, (old_length, new_length)]):
        if i1 - i0 > 1 or j1 - j0 > 1:
            yield Stretch(i0 + 1, i1, j0 + 1, j1)
