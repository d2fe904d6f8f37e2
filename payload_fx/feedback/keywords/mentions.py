"""Finds each mention of a change in an agent's words: its phrase, its place, and if it is done or denied."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.vocabulary import GENERAL, LOCATIVES, PREPOSITIONS, PRONOUNS
from payload_fx.feedback.keywords.words import Clause, Phrases, is_plural, stem, stems
from payload_fx.feedback.questions import Question

_NOT_A_NAME = frozenset(map(stem, vocabulary.ENGLISH | PREPOSITIONS | vocabulary.SINGLES))
_GENERAL = frozenset(map(stem, GENERAL))
_CONTAINERS = frozenset(stems("list field object array section"))
_EXTENTS = frozenset(stems("whole entire full long"))
_ARTICLES = frozenset(stems("a an the one new another"))
_WHOLES = PRONOUNS - {"this", "that"}


class Mention(NamedTuple):
    """A phrase for a change, within its clause."""

    clause: Clause
    start: int
    end: int

    def is_one_of(self, phrases: Phrases) -> bool:
        return (self.start, self.end) in phrases.spans(self.clause.stems)

    @property
    def is_noun(self) -> bool:
        """Whether the keyword only names a thing, as in "adding a filter" or "replacing the placeholder"."""
        before, after = self.clause.stems[: self.start], self.clause.stems[self.end :]
        if "the" in before[-2:] and self.is_one_of(vocabulary.MASKING):
            return True
        is_added = any(set(before[end:]) <= _ARTICLES for _, end in vocabulary.HARMLESS_ACTIONS.spans(before))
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
        return tuple(takewhile(lambda word: word.lower() not in vocabulary.AUXILIARIES, words))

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
    def has_bare_pronoun(self) -> bool:
        return self.target_stems in (("it",), ("them",))

    @property
    def names_what_stays(self) -> bool:
        """As "keep the first line" and "down to the result" do."""
        phrase = self.clause.stems[self.start : self.end]
        return not {"keep", "only", "just", "to"}.isdisjoint(phrase)

    @property
    def is_sweeping(self) -> bool:
        """Whether its target is a mass of things, such as "every alert" or "the temporary data"."""
        return any(word.lower() in vocabulary.BULK for word in self.target)


class Place:
    """The words by which an agent may name the place of a change."""

    def __init__(self, question: Question) -> None:
        keys = [names for key in question.path.replace("[", ".").split(".") if (names := _names(key))]
        self.removed = [names for key in question.removed_keys if (names := _names(key))]
        self.own = keys[-1] if keys else frozenset(stems("payload state"))
        self.is_plural = is_plural(question.path)
        self.parents = frozenset[str]().union(*keys[:-1])
        literal = self.own.union(*self.removed)
        self._names = literal.union(*(group for group in vocabulary.SYNONYMS if group & literal))

    def is_in(self, words: Iterable[str]) -> bool:
        return not self._names.isdisjoint(words)

    def is_rivalled_by(self, words: Sequence[str]) -> bool:
        """Whether the words name some other part that payloads often have."""
        others = set(words) - self.parents
        return not self.is_in(words) and any(group & others for group in vocabulary.SYNONYMS)

    def is_named_by(self, mention: Mention) -> bool:
        """Whether the keyword is only a word of the place's name, as in "the rate limit" or "the samples"."""
        is_verb = mention.start == 0 or mention.clause.written[mention.start].endswith(("ed", "ing"))
        return not is_verb and mention.clause.stems[mention.start] in self.own

    def is_passed_over_by(self, mention: Mention) -> bool:
        """Whether it is done to another thing ("masked the plate") or in another place ("from the inbox")."""
        words = mention.clause.stems
        if self.is_in(words):
            return False
        after = words[mention.end :]
        leads = LOCATIVES | {"for"} if mention.clause.stems[mention.start] == "placeholder" else LOCATIVES
        if not mention.has_bare_pronoun and any(
            word in leads and after[at + 1] == "the" and not self.may_be(after[at + 2 : at + 3])
            for at, word in enumerate(after[:-2])
        ):
            return True
        is_vague = mention.is_sweeping or mention.refers_back or any(map(is_plural, mention.target))
        target = mention.target_stems
        return not (is_vague or mention.names_what_stays) and target[0] == "the" and not self.may_be(target)

    def may_be(self, words: Sequence[str]) -> bool:
        """Whether the words could stand for the place without its name, as "the text" could."""
        if len(words) > 2 and words[-1] in _CONTAINERS and words[-2] not in _EXTENTS:
            # "The venue object" is the venue.
            words = words[:-1]
        return not (self.parents.isdisjoint(words) and _GENERAL.isdisjoint(words[-1:]))

    def is_aim_of(self, mention: Mention) -> bool:
        before, after = mention.clause.stems[: mention.start], mention.clause.stems[mention.end :]
        if self.is_in(before) or self.is_in(mention.target_stems):
            return True
        # Removing something from a place shrinks it. Replacing or moving something within it does not.
        is_wide = mention.refers_back or mention.is_sweeping
        is_within = mention.is_one_of(vocabulary.NEUTRAL_ACTIONS) and not is_wide
        way_there = takewhile(lambda word: word not in self._names, after)
        leads = [word for word in way_there if word in PREPOSITIONS and word != "of"]
        return self.is_in(after) and (not is_within or leads[-1:] in (["from"], ["out"]))

    def count_removed_in(self, said: Sequence[Clause]) -> int:
        """How many of the removed keys the agent names."""
        spoken = {word for clause in said for word in clause.stems}
        return sum(1 for names in self.removed if (names - self.own) & spoken)


def find_mentions(phrases: Phrases, said: Sequence[Clause], place: Place) -> list[Mention]:
    found = (Mention(clause, *span) for clause in said for span in phrases.spans(clause.stems))
    return [mention for mention in found if not (mention.is_noun or place.is_named_by(mention))]


def _names(key: str) -> frozenset[str]:
    return frozenset(word for word in stems(key) if not word.isdigit()) - _NOT_A_NAME


_RELATIVES = frozenset(("who", "which", "that", "with"))
_NEW_SUBJECTS = frozenset(
    stems("who whose which that what whatever where when as before after until once if i we they")
)
_FINITE_VERBS = frozenset(stems("would could might will can is was seem require"))
_SMALL_WORDS = frozenset(
    stems("i we it they them that are is was be will do did wo can all yet now today just am")
)
_PRONOUNS = frozenset(stems("it they them"))
_PARTLY = frozenset(stems("only just under within below rest other else otherwise"))


def find_meant(mentions: Sequence[Mention], said: Sequence[Clause]) -> list[Mention]:
    """Those that are neither denied in their own clause nor taken back in this sentence or the next."""
    position = {clause: at for at, clause in enumerate(said)}
    last_retraction = {clause.sentence: at for at, clause in enumerate(said) if _takes_back(clause)}

    def is_taken_back(clause: Clause) -> bool:
        return any(last_retraction.get(clause.sentence + gap, -1) > position[clause] for gap in (0, 1))

    return [m for m in mentions if not (_is_denied(m) or _is_discussed(m) or is_taken_back(m.clause))]


def promises_to_keep(clause: Clause) -> bool:
    words = clause.stems
    spans = vocabulary.PRESERVING.spans(words)
    is_stated = any(not vocabulary.NEGATIONS.occur_in(words[:start]) for start, _ in spans)
    return is_stated and _PARTLY.isdisjoint(words)


def _is_denied(mention: Mention) -> bool:
    words = mention.clause.stems
    before = words[: mention.start]
    if vocabulary.POSTPONEMENTS.occur_in(words) or vocabulary.HESITATIONS.occur_in(before):
        return True
    if any(end == len(before) for _, end in vocabulary.DISMISSAL.spans(before)):
        return True
    # In "no longer needed and removed" or "those who did not reply go", the denial is the motive.
    motives = {at for span in vocabulary.MOTIVES.spans(words) for at in range(*span)}
    return any(
        at not in motives and _RELATIVES.isdisjoint(before[:at][-3:]) and "who" not in before[:at]
        for at, _ in vocabulary.NEGATIONS.spans(before)
    )


def _is_discussed(mention: Mention) -> bool:
    """Whether the change is the subject of a remark, as in "cutting it would lose the nuance"."""
    if mention.start > 1 or not mention.clause.written[mention.start].endswith("ing"):
        return False
    after = mention.clause.stems[mention.end :]
    verb = next((at for at, word in enumerate(after) if word in _FINITE_VERBS), None)
    return verb is not None and _NEW_SUBJECTS.isdisjoint(after[:verb])


def _takes_back(clause: Clause) -> bool:
    """As "I decided against it", "I won't" and "so they stay" do."""
    words = clause.stems
    if vocabulary.RETRACTIONS.occur_in(words):
        return True
    rest = [word for word in words if word not in _SMALL_WORDS]
    if rest in (["no"], ["not"]):
        return True
    is_kept = vocabulary.KEEPING_WHOLE.occur_in(words) and promises_to_keep(clause)
    return not _PRONOUNS.isdisjoint(words[:4]) and (is_kept or rest in (["keep"], ["stay"], ["leav"]))
