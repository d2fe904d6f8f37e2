"""Does the agent speak of this kind of change at this place?"""

from collections import Counter
from collections.abc import Sequence

from payload_fx.feedback.answers import Answer
from payload_fx.feedback.effects import Decision
from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.amounts import (
    counts_lost_items,
    is_too_small,
    names_new_size,
    names_too_few_keys,
)
from payload_fx.feedback.keywords.deeds import reports_deed
from payload_fx.feedback.keywords.mentions import Mention, Place, find_mentions
from payload_fx.feedback.keywords.vocabulary import AUXILIARIES, ENGLISH, EVERYDAY, GENERAL, NOT_ENGLISH
from payload_fx.feedback.keywords.words import Clause, clauses, is_plural, stems
from payload_fx.feedback.questions import Question

# These rank the evidence. They are not calibrated probabilities.
_STATED = 0.9
_IMPLIED = 0.7
_PLAUSIBLE = 0.55
_UNEXPLAINED = 0.3
_UNMENTIONED = 0.15
_CONTRADICTED = 0.05

# Fewer words than this are a status note, such as "Ready for review".
_SHORTEST_REASON = 7
_ENGLISH_ENDINGS = ("ing", "ed", "ity", "ness", "ght", "ly")
_FILLER = frozenset(stems(" ".join([*ENGLISH, *AUXILIARIES, *GENERAL, "yes do did change edit in as"])))


def by_keywords(decision: Decision) -> Answer:
    """Judge by English keywords, with no model or network. What they cannot read is left unanswered."""
    texts = (decision.reasoning, decision.request_reasoning, decision.message)
    said = clauses("\n".join(text for text in texts if text))
    is_foreign = bool(said) and not _is_english(said)
    return Answer([None if is_foreign else _judge(q, said) for q in decision.questions], model="keywords")


def _judge(question: Question, said: Sequence[Clause]) -> float | None:
    if not said:
        return _UNEXPLAINED
    place = Place(question)
    mentions = find_mentions(vocabulary.actions(question.signal, question.type_after), said)
    given_up = {clause.sentence for clause in said if vocabulary.retractions().occur_in(clause.stems)}
    meant = [m for m in mentions if not m.is_denied and m.clause.sentence not in given_up]
    large = [mention for mention in meant if not is_too_small(mention, question, place)]
    if aimed := [mention for mention in large if place.is_aim_of(mention)]:
        return _UNEXPLAINED if names_too_few_keys(place, aimed, said) else _STATED
    about = [clause for clause in said if place.is_in(clause.stems)]
    if any(map(place.is_aim_of, mentions)) or any(map(_promises_to_keep, about)):
        return _CONTRADICTED
    if any(_confirms(clause, place) for clause in said):
        return _IMPLIED
    if len(large) < len(meant):
        return _UNMENTIONED
    if any(counts_lost_items(question, clause) for clause in said):
        return _PLAUSIBLE
    free = _not_aimed_elsewhere(large, place, said)
    if len(free) < len(large) and not about:
        return _UNMENTIONED
    if about and all(vocabulary.harmless_actions().occur_in(clause.stems) for clause in about):
        sentences = {clause.sentence for clause in about}
        goes_on = any(m.refers_back and m.clause.sentence in sentences for m in free)
        return _PLAUSIBLE if goes_on else _UNMENTIONED
    if about and free:
        return _IMPLIED
    if any(_fits_unnamed(mention, question, place) for mention in free) or _has_motive(question, place, said):
        return _PLAUSIBLE
    if len(meant) < len(mentions) or any(map(_promises_to_keep, said)):
        return _UNMENTIONED
    # Keys that are lost by accident are those that the agent was not thinking of.
    if len(place.removed) > 1 and place.count_removed_in(said) == len(place.removed):
        return _PLAUSIBLE
    if _gives_only_circumstances(said):
        return None
    return _UNEXPLAINED if free else _UNMENTIONED


def _gives_only_circumstances(said: Sequence[Clause]) -> bool:
    """They may be the reason for a loss, but only a reader who knows the world can tell."""
    if any(map(reports_deed, said)):
        return False
    if any(vocabulary.constraints().occur_in(clause.stems) for clause in said):
        return True
    is_news = any(vocabulary.news().occur_in(clause.stems) for clause in said)
    lengths = Counter(clause.sentence for clause in said for _ in clause.stems)
    return not is_news and max(lengths.values()) >= _SHORTEST_REASON


def _confirms(clause: Clause, place: Place) -> bool:
    """Whether it says "I meant that" and no more, as the receipt for a withheld change asks it to."""
    words = clause.stems
    spans = {at for span in vocabulary.confirmations().spans(words) for at in range(*span)}
    if not spans or vocabulary.negations().occur_in(words):
        return False
    return all(at in spans or word in _FILLER or place.is_in([word]) for at, word in enumerate(words))


def _promises_to_keep(clause: Clause) -> bool:
    words = clause.stems
    is_partial = not set(words).isdisjoint(stems("only just under within below"))
    spans = vocabulary.preserving().spans(words)
    return not is_partial and any(not vocabulary.negations().occur_in(words[:start]) for start, _ in spans)


def _not_aimed_elsewhere(mentions: Sequence[Mention], place: Place, said: Sequence[Clause]) -> list[Mention]:
    sentences: dict[int, list[str]] = {}
    for clause in said:
        sentences.setdefault(clause.sentence, []).extend(clause.stems)
    is_named = any(map(place.is_in, sentences.values()))
    of_others = {number for number, words in sentences.items() if is_named and place.is_rivalled_by(words)}

    def is_elsewhere(mention: Mention) -> bool:
        if mention.refers_back:
            # A pronoun stands for what its own sentence named.
            return mention.clause.sentence in of_others
        is_inside = mention.is_one_of(vocabulary.neutral_actions()) and place.is_in(mention.clause.stems)
        return is_inside or place.is_rivalled_by(mention.clause.stems[mention.end :])

    return [mention for mention in mentions if not is_elsewhere(mention)]


def _fits_unnamed(mention: Mention, question: Question, place: Place) -> bool:
    """The place is not named, so the words must fit this kind of change closely."""
    words = mention.clause.stems
    if question.signal == "type_changed" and vocabulary.any_type_names().occur_in(words):
        return vocabulary.type_names(question.type_after).occur_in(words)
    is_typical = mention.is_one_of(vocabulary.typical_actions(question.signal))
    if is_typical and not _names_another_thing(mention, place):
        return True
    if mention.is_one_of(vocabulary.neutral_actions()):
        return False
    if mention.refers_back:
        return not place.is_rivalled_by(words)
    lost_several = question.signal == "list_shortened" or len(question.removed_keys) > 1
    names_several = lost_several and any(map(is_plural, mention.target))
    return mention.is_sweeping or names_several or mention.target_stems[-1] in place.parents


def _names_another_thing(mention: Mention, place: Place) -> bool:
    """Whether it is done to one thing, as in "masked the licence plate", that is not this place."""
    words = [word.lower() for word in mention.target]
    if len(words) < 2 or words[0] not in ("the", "a", "an") or any(map(is_plural, words)):
        return False
    return GENERAL.isdisjoint(words) and place.parents.isdisjoint(mention.target_stems)


def _has_motive(question: Question, place: Place, said: Sequence[Clause]) -> bool:
    """Whether it gives the size to cut to, or a reason to cut while nothing says that it held back."""
    relevant = [clause for clause in said if not place.is_rivalled_by(clause.stems)]
    if any(names_new_size(question, clause) for clause in relevant):
        return True
    if any(map(_promises_to_keep, said)):
        return False
    # A reason that names no place belongs to whatever else the agent says it did.
    is_busy = any(map(reports_deed, said))
    return any(
        (vocabulary.motives().occur_in(clause.stems) and (place.is_in(clause.stems) or not is_busy))
        or (vocabulary.restrictions().occur_in(clause.stems) and not is_busy)
        for clause in relevant
    )


def _is_english(said: Sequence[Clause]) -> bool:
    words = [word.lower() for clause in said for word in clause.written if not word.isdigit()]
    if 2 * sum(len(word) for word in words if not word.isascii()) > sum(map(len, words)):
        return False
    known = (vocabulary.actions(None, None), vocabulary.harmless_actions(), vocabulary.preserving())
    english = sum(word in ENGLISH or word in EVERYDAY for word in words)
    english += sum(len(word) > 4 and word.endswith(_ENGLISH_ENDINGS) for word in words)
    english += sum(len(phrases.spans(clause.stems)) for clause in said for phrases in known)
    return english > sum(word in NOT_ENGLISH or not word.isascii() for word in words)
