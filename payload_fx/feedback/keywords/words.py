"""Splits text into clauses of word stems, so that a keyword matches in any of its inflections."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import NamedTuple

from toolz import groupby, partition_all

_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SHORT_SYLLABLE = re.compile(r"[^aeiou]*[aeiou][^aeiouwxy]")
_SENTENCE_END = re.compile(r"[.!?;]+(?:\s|$)|\n")
_CLAUSE_END = re.compile(
    r"[:()\u2014\u2013]|\s-\s|,\s+which\b"
    r"|\b(?:so|but|because|since|while|whereas|although|though|however|then)\b"
    r"|(?=\b(?:without|rather than|instead of)\b)"
    # "and" and a comma also join a list of nouns, so they end a clause only before a subject or a verb.
    r"|(?:,|\band\b)\s+(?=(?:i|we|it|they|there|also|just|not|nothing|no|left|kept|keep|leave|add|fix|set"
    r"|update|[a-z]+(?:ing|ed)\s+(?:the|a|an|it|them|all|its|one|to))\b)",
    re.IGNORECASE,
)
# The rules are quadratic in a clause, and words further apart than this say nothing of each other.
_LONGEST_CLAUSE = 40
_LONGEST_WORD = 40
_IRREGULAR_FORMS = """
    keep kept, leave left, write wrote written, rewrite rewrote rewritten, overwrite overwrote overwritten,
    hide hid hidden, choose chose, shrink shrank shrunk, throw threw thrown, take took taken, become became,
    make made, go went, stick stuck, tear tore, break broke, id ids, child children, person people
"""
_IRREGULAR = {form: root for root, *forms in map(str.split, _IRREGULAR_FORMS.split(",")) for form in forms}


class Clause(NamedTuple):
    sentence: int
    written: tuple[str, ...]
    stems: tuple[str, ...]


def split_words(text: str) -> list[str]:
    """`lineItems`, `line_items` and "line items" give the same two words."""
    return _WORD.findall(_CAMEL_HUMP.sub(" ", text))


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """Just enough to bring a word's inflections together. A stem need not be a word."""
    word = word[:_LONGEST_WORD].lower()
    word = _IRREGULAR.get(word, word)
    word = re.sub(r"(?<=..)ie[sd]$", "y", word)
    word = re.sub(r"(?<=..[^siu])s$", "", word)
    root = re.sub(r"^(.*[aeiouy].*?)(?:ing|(?<!e)ed)$", r"\1", word) if len(word) > 4 else word
    root = re.sub(r"(?<=...)e$", "", root)
    # A short word needs its "e", or "notes" would be a denial and "scraped" a removal.
    word = f"{root}e" if root != word and _SHORT_SYLLABLE.fullmatch(root) else root
    word = re.sub(r"(?<=..)([b-df-hj-np-rtv-z])\1$", r"\1", word)
    return re.sub(r"(?<=...)iz$", "is", word)


def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, split_words(text)))


def is_plural(word: str) -> bool:
    return word.endswith("s") and not word.endswith(("ss", "us", "is"))


def clauses(text: str) -> list[Clause]:
    plain = re.sub(r"(?i)(?<=\bcan)(?:not|['\u2019]t)\b|(?<!\bca)n['\u2019]t\b", " not", text)
    plain = re.sub(r"(?<=\w)['\u2019](?:s|ll|m|ve|re|d)\b", "", plain).replace("%", " percent ")
    # A model that is stuck repeats itself, and a sentence says no more the second time.
    sentences = dict.fromkeys(_SENTENCE_END.split(plain))
    return [
        Clause(number, tuple(piece), tuple(map(stem, piece)))
        for number, sentence in enumerate(sentences)
        for part in _CLAUSE_END.split(sentence)
        for piece in partition_all(_LONGEST_CLAUSE, split_words(part))
    ]


class Phrases:
    """Phrases, separated by commas, that match in any inflection. `_` stands for up to four words."""

    def __init__(self, phrases: str) -> None:
        self._phrases = phrases

    @cached_property
    def _by_first(self) -> dict[str, list[tuple[tuple[str, ...], ...]]]:
        parsed = (tuple(map(stems, phrase.partition("_")[::2])) for phrase in self._phrases.split(","))
        by_first: dict[str, list[tuple[tuple[str, ...], ...]]] = groupby(lambda parts: parts[0][0], parsed)
        return by_first

    def spans(self, words: tuple[str, ...]) -> Sequence[tuple[int, int]]:
        """Where each match starts, and where its first part ends. The rules ask this of one clause often."""
        return _spans(self, words)

    def occur_in(self, words: tuple[str, ...]) -> bool:
        return bool(self.spans(words))


@lru_cache(maxsize=4096)
def _spans(phrases: Phrases, words: tuple[str, ...]) -> Sequence[tuple[int, int]]:
    return [
        (start, end)
        for start, word in enumerate(words)
        for head, tail in phrases._by_first.get(word, ())
        if words[start : (end := start + len(head))] == head
        and any(words[end + gap : end + gap + len(tail)] == tail for gap in range(5))
    ]


@contextmanager
def cached() -> Iterator[None]:
    """The caches hold an agent's words and a payload's keys, so they last for one decision only."""
    try:
        yield
    finally:
        stem.cache_clear()
        _spans.cache_clear()
