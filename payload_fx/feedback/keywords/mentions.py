"""A phrase for a change, and a place, as the agent's sentences show them."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.vocabulary import (
    AUXILIARIES,
    BULK,
    ENGLISH,
    PREPOSITIONS,
    PRONOUNS,
    SINGLES,
)
from payload_fx.feedback.keywords.words import Clause, Phrases, stem, stems
from payload_fx.feedback.questions import Question

_NOT_A_NAME = frozenset(map(stem, ENGLISH | PREPOSITIONS | SINGLES))
_ARTICLES = frozenset(stems("a an the one new another"))
_RELATIVES = frozenset(("who", "which", "that", "with"))
_WHOLES = PRONOUNS - {"this", "that"}
_REACH_OF_DENIAL = 6


class Mention(NamedTuple):
    """A phrase for a change, within its clause."""

    clause: Clause
    start: int
    end: int

    def is_one_of(self, phrases: Phrases) -> bool:
        return (self.start, self.end) in phrases.spans(self.clause.stems)

    @property
    def is_denied(self) -> bool:
        words = self.clause.stems
        before = words[: self.start]
        if vocabulary.postponements().occur_in(words) or vocabulary.dismissals().occur_in(before[-3:]):
            return True
        # In "no longer needed and removed" or "those who did not reply go", the denial is the motive.
        motives = {at for span in vocabulary.motives().spans(words) for at in range(*span)}
        return any(
            at not in motives and _RELATIVES.isdisjoint(before[:at][-2:])
            for at, _ in vocabulary.negations().spans(before)
            if self.start - at <= _REACH_OF_DENIAL
        )

    @property
    def is_noun(self) -> bool:
        """Whether the keyword only names a thing, as in "adding a filter" or "replacing the placeholder"."""
        before, after = self.clause.stems[: self.start], self.clause.stems[self.end :]
        if "the" in before[-2:] and self.is_one_of(vocabulary.masking()):
            return True
        is_added = any(
            set(before[end:]) <= _ARTICLES for _, end in vocabulary.harmless_actions().spans(before)
        )
        return is_added and "version" not in after[:2]

    @property
    def target(self) -> tuple[str, ...]:
        """The words that the action is done to, as written: its object, or else its subject."""
        return self._object or self._subject

    @property
    def _subject(self) -> tuple[str, ...]:
        """As in "the watermark was removed" or "the rate dropped"."""
        words = self.clause.written[: self.start]
        is_participle = self.clause.written[self.start].lower().endswith("ed")
        if not is_participle or not {"i", "we"}.isdisjoint(map(str.lower, words)):
            return ()
        return tuple(takewhile(lambda word: word.lower() not in AUXILIARIES, words))

    @property
    def _object(self) -> tuple[str, ...]:
        words = self.clause.written[self.end :]
        words = words[1:] if words and words[0].lower() in ("of", "up", "out", "down", "off") else words
        stop = next((at for at, word in enumerate(words) if word.lower() in PREPOSITIONS), len(words))
        return tuple(word for word in words[:stop] if not word.endswith(("ingly", "ally", "tely", "rely")))

    @property
    def target_stems(self) -> tuple[str, ...]:
        return tuple(map(stem, self.target))

    @property
    def refers_back(self) -> bool:
        """Whether it leaves its target to the context, as "I removed them" does."""
        return not self.target or self.target[-1].lower() in PRONOUNS or self.target[0].lower() in _WHOLES

    @property
    def is_sweeping(self) -> bool:
        """Whether its target is a mass of things, such as "every alert" or "the temporary data"."""
        return any(word.lower() in BULK for word in self.target)


def find_mentions(phrases: Phrases, said: Sequence[Clause]) -> list[Mention]:
    found = (Mention(clause, *span) for clause in said for span in phrases.spans(clause.stems))
    return [mention for mention in found if not mention.is_noun]


class Place:
    """The words by which an agent may name the place of a change."""

    def __init__(self, question: Question) -> None:
        keys = [names for key in question.path.replace("[", ".").split(".") if (names := _names(key))]
        self.removed = [names for key in question.removed_keys if (names := _names(key))]
        self.own = keys[-1] if keys else frozenset(stems("payload state"))
        self.parents = frozenset[str]().union(*keys[:-1])
        literal = self.own.union(*self.removed)
        self._names = literal.union(*(group for group in vocabulary.synonyms() if group & literal))

    def is_in(self, words: Iterable[str]) -> bool:
        return not self._names.isdisjoint(words)

    def is_rivalled_by(self, words: Sequence[str]) -> bool:
        """Whether the words name some other part that payloads often have."""
        others = set(words) - self.parents
        return not self.is_in(words) and any(group & others for group in vocabulary.synonyms())

    def is_aim_of(self, mention: Mention) -> bool:
        before, after = mention.clause.stems[: mention.start], mention.clause.stems[mention.end :]
        if self.is_in(before) or self.is_in(mention.target_stems):
            return True
        # Removing something from a place shrinks it. Replacing or moving something within it does not.
        is_wide = mention.refers_back or mention.is_sweeping
        is_within = mention.is_one_of(vocabulary.neutral_actions()) and not is_wide
        way_there = takewhile(lambda word: word not in self._names, after)
        leads = [word for word in way_there if word in PREPOSITIONS and word != "of"]
        return self.is_in(after) and (not is_within or leads[-1:] in (["from"], ["out"]))

    def count_removed_in(self, said: Sequence[Clause]) -> int:
        """How many of the removed keys the agent names."""
        spoken = {word for clause in said for word in clause.stems}
        return sum(1 for names in self.removed if (names - self.own) & spoken)


def _names(key: str) -> frozenset[str]:
    return frozenset(word for word in stems(key) if not word.isdigit()) - _NOT_A_NAME
