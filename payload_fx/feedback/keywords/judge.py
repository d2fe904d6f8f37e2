"""Does the agent speak of this kind of change at this place?

The figures below rank the evidence. They are not calibrated probabilities.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from payload_fx.feedback.answers import Answer
from payload_fx.feedback.effects import Decision
from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.vocabulary import ENGLISH, NOT_ENGLISH, PREPOSITIONS, PRONOUNS, SINGLES
from payload_fx.feedback.keywords.words import Clause, Phrases, clauses, stems
from payload_fx.feedback.questions import Question

_STATED = 0.9
_IMPLIED = 0.7
_PLAUSIBLE = 0.55
_UNEXPLAINED = 0.3
_UNMENTIONED = 0.15
_CONTRADICTED = 0.05

_NOT_A_NAME = frozenset(stems(" ".join(ENGLISH | PREPOSITIONS | SINGLES)))
_ARTICLES = frozenset(stems("a an the one new another"))
_WHOLES = PRONOUNS - {"this", "that"}
_RELATIVES = frozenset(("who", "which", "that", "with"))
_REACH_OF_DENIAL = 6
_COUNTS = {"two": 2, "three": 3, "four": 4, "five": 5}


def by_keywords(decision: Decision) -> Answer:
    """Judge by English keywords, with no model or network. Other languages are left unanswered."""
    texts = (decision.reasoning, decision.request_reasoning, decision.message)
    said = clauses("\n".join(text for text in texts if text))
    return Answer([_judge(question, said) for question in decision.questions], model="keywords")


class _Mention(NamedTuple):
    """A phrase for a change, within its clause."""

    clause: Clause
    start: int
    end: int

    @property
    def is_denied(self) -> bool:
        words = self.clause.stems
        before = words[: self.start]
        if vocabulary.postponements().occur_in(words) or vocabulary.dismissals().occur_in(before[-3:]):
            return True
        # In "no longer needed and removed" or "those who did not reply go", the denial is the motive.
        motives = {at for span in vocabulary.motives().spans(words) for at in range(*span)}
        return any(
            self.start - at <= _REACH_OF_DENIAL
            and at not in motives
            and _RELATIVES.isdisjoint(before[:at][-2:])
            for at, _ in vocabulary.negations().spans(before)
        )

    @property
    def is_noun(self) -> bool:
        """Whether the keyword only names what is added, as in "adding a filter"."""
        before = self.clause.stems[: self.start]
        return any(set(before[end:]) <= _ARTICLES for _, end in vocabulary.harmless_actions().spans(before))

    @property
    def target(self) -> tuple[str, ...]:
        """The words that the action is done to, as written: up to the next preposition."""
        words = self.clause.written[self.end :]
        stop = next((at for at, word in enumerate(words) if word.lower() in PREPOSITIONS), len(words))
        return words[:stop]

    @property
    def refers_back(self) -> bool:
        """Whether it leaves its target to the context, as "I removed them" does."""
        return not self.target or self.target[-1].lower() in PRONOUNS or self.target[0].lower() in _WHOLES


class _Place:
    """The words by which an agent may name the place of a change."""

    def __init__(self, question: Question) -> None:
        keys = [names for key in question.path.replace("[", ".").split(".") if (names := _names(key))]
        self.removed = [names for key in question.removed_keys if (names := _names(key))]
        self.own = keys[-1] if keys else frozenset(stems("payload state"))
        self.parents = frozenset().union(*keys[:-1])
        literal = self.own.union(*self.removed)
        self.names = literal.union(*(group for group in vocabulary.synonyms() if group & literal))

    def is_in(self, words: Sequence[str]) -> bool:
        return not self.names.isdisjoint(words)

    def is_rivalled_by(self, words: Sequence[str]) -> bool:
        """Whether the words name some other part that payloads often have."""
        others = set(words) - self.parents
        return not self.is_in(words) and any(group & others for group in vocabulary.synonyms())


def _names(key: str) -> frozenset[str]:
    return frozenset(word for word in stems(key) if not word.isdigit()) - _NOT_A_NAME


def _judge(question: Question, said: Sequence[Clause]) -> float | None:
    if not said:
        return _UNEXPLAINED
    place = _Place(question)
    if not _is_english(said):
        return None
    mentions = list(_mentions(vocabulary.actions(question.signal, question.type_after), said))
    meant = [mention for mention in mentions if not mention.is_denied]
    large = [mention for mention in meant if not _is_too_small(mention, question, place)]
    direct = [mention for mention in large if _is_aimed_at(place, mention)]
    if direct:
        return _UNEXPLAINED if _names_too_few_keys(place, direct, said) else _STATED
    about = [clause for clause in said if place.is_in(clause.stems)]
    if any(_is_aimed_at(place, mention) for mention in mentions) or any(map(_promises_to_keep, about)):
        return _CONTRADICTED
    if len(large) < len(meant):
        return _UNMENTIONED
    if about:
        return _by_context(place, about, large, said)
    return _by_paraphrase(question, place, large)


def _mentions(phrases: Phrases, said: Sequence[Clause]) -> Iterator[_Mention]:
    found = (_Mention(clause, *span) for clause in said for span in phrases.spans(clause.stems))
    return (mention for mention in found if not mention.is_noun)


def _is_aimed_at(place: _Place, mention: _Mention) -> bool:
    words = mention.clause.stems
    return place.is_in(words[: mention.start] + words[mention.end :])


def _promises_to_keep(clause: Clause) -> bool:
    words = clause.stems
    is_partial = not set(words).isdisjoint(stems("only just under within below"))
    spans = vocabulary.preserving().spans(words)
    return not is_partial and any(not vocabulary.negations().occur_in(words[:start]) for start, _ in spans)


def _by_context(
    place: _Place, about: Sequence[Clause], large: Sequence[_Mention], said: Sequence[Clause]
) -> float:
    """The place is named, but not in one clause with the change."""
    if all(vocabulary.harmless_actions().occur_in(clause.stems) for clause in about):
        sentences = {clause.sentence for clause in about}
        goes_on = any(m.refers_back and m.clause.sentence in sentences for m in large)
        return _PLAUSIBLE if goes_on else _UNMENTIONED
    if any(m.refers_back or not place.is_rivalled_by(stems(" ".join(m.target))) for m in large):
        return _IMPLIED
    is_held_back = any(vocabulary.preserving().occur_in(clause.stems) for clause in said)
    if not is_held_back and any(vocabulary.motives().occur_in(clause.stems) for clause in about):
        return _PLAUSIBLE
    return _UNMENTIONED


def _by_paraphrase(question: Question, place: _Place, large: Sequence[_Mention]) -> float:
    """The place is not named, so the change must be of the right kind and aimed at nothing else."""
    for mention in large:
        words = mention.clause.stems
        if place.is_rivalled_by(stems(" ".join(mention.target))):
            continue
        starts = (start for start, _ in vocabulary.typical_actions(question.signal).spans(words))
        is_sweeping = bool(mention.target) and mention.refers_back
        names_type = question.signal == "type_changed" and mention.start > 0
        if mention.start in starts or is_sweeping or names_type or not place.parents.isdisjoint(words):
            return _PLAUSIBLE
    return _UNEXPLAINED if large else _UNMENTIONED


def _is_too_small(mention: _Mention, question: Question, place: _Place) -> bool:
    """Whether it speaks of a small change, as "removed one name from the list" does, where much was lost."""
    words, target = mention.clause.stems, mention.target
    if question.signal == "identity_overwritten":
        return False
    if vocabulary.trifles().occur_in(words) and not place.is_in(stems(" ".join(target[-1:]))):
        return True
    if not target or words[mention.end + len(target) :][:1] not in (("from",), ("in",), ("of",), ()):
        return False
    if not vocabulary.removals().occur_in(words[mention.start : mention.end]):
        return False
    count = _count(target, is_part=place.is_in(words[mention.end + len(target) :]), place=place)
    if count is None or question.size_before is None or question.size_after is None:
        return False
    if question.signal == "list_shortened":
        return question.size_before - question.size_after > 2 * count
    return len(question.removed_keys) > 2 * count or (question.signal == "text_shortened" and count <= 2)


def _count(target: Sequence[str], *, is_part: bool, place: _Place) -> int | None:
    """How many things the words name, if they say. `is_part` tells that they are taken out of the place."""
    words = [word.lower() for word in target]
    if not {"all", "every", "everything", "any", "anything", "each", "most", "everyone"}.isdisjoint(words):
        return None
    for word in words[:3]:
        if word in _COUNTS or (word.isdecimal() and len(word) < 4):
            return _COUNTS.get(word) or int(word)
    is_plural = any(word.endswith("s") and not word.endswith("ss") for word in words)
    if words[0] in SINGLES and not is_plural:
        return 1
    is_name = len(target) <= 2 and target[0].istitle()
    is_piece = not set(words).isdisjoint(vocabulary.PIECES) and not place.own & set(stems(words[-1]))
    is_removed_key = any(names & set(stems(" ".join(words))) for names in place.removed)
    return 1 if not is_plural and (is_piece or (is_part and (is_name or is_removed_key))) else None


def _names_too_few_keys(place: _Place, direct: Sequence[_Mention], said: Sequence[Clause]) -> bool:
    """Whether the agent lists what it removes, and the list leaves out most of what went."""
    spoken = {word for clause in said for word in clause.stems}
    named = sum(1 for names in place.removed if (names - place.own) & spoken)
    is_whole = any(
        m.refers_back or place.own & set(stems(" ".join(m.target[-1:]))) or m.target[-1].endswith("s")
        for m in direct
    )
    return 0 < named < len(place.removed) / 2 and not is_whole


def _is_english(said: Sequence[Clause]) -> bool:
    words = [word.lower() for clause in said for word in clause.written if not word.isdigit()]
    if 2 * sum(len(word) for word in words if not word.isascii()) > sum(map(len, words)):
        return False
    known = (vocabulary.actions(None, None), vocabulary.harmless_actions(), vocabulary.preserving())
    english = sum(word in ENGLISH or (len(word) > 4 and word.endswith(("ing", "ed"))) for word in words)
    english += sum(len(phrases.spans(clause.stems)) for clause in said for phrases in known)
    return english > sum(word in NOT_ENGLISH or not word.isascii() for word in words)
