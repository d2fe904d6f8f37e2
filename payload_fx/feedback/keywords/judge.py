"""Does the agent speak of this kind of change at this place?"""

from collections.abc import Sequence
from itertools import pairwise

from payload_fx.feedback.answers import Answer
from payload_fx.feedback.keywords import amounts, vocabulary
from payload_fx.feedback.keywords.mentions import (
    Mention,
    Place,
    find_meant,
    find_mentions,
    is_own_work,
    promises_to_keep,
    reports_deed,
)
from payload_fx.feedback.keywords.vocabulary import AUXILIARIES, BULK, ENGLISH, EVERYDAY, GENERAL, NOT_ENGLISH
from payload_fx.feedback.keywords.words import Clause, clauses, remembering_words, stems
from payload_fx.feedback.questions import Decision, Question

# These rank the evidence. They are not calibrated probabilities.
_STATED = 0.9
_IMPLIED = 0.7
_PLAUSIBLE = 0.55
_UNEXPLAINED = 0.3
_UNMENTIONED = 0.15
_CONTRADICTED = 0.05

# Fewer words than this are a status note, such as "No issues found".
_SHORTEST_REASON = 7
_ENGLISH_ENDINGS = ("ing", "ed", "ity", "ness", "ght", "ly")
_FILLER = frozenset(stems(" ".join([*ENGLISH, *AUXILIARIES, *GENERAL, "yes do did change edit in as"])))


@remembering_words()
def by_keywords(decision: Decision) -> Answer:
    """Judge by English keywords, with no model or network. What they cannot read is left unanswered."""
    reasoning = "\n".join(text for text in (decision.reasoning, decision.request_reasoning) if text)
    said = clauses(f"{reasoning}\n{decision.message or ''}")
    if said and not _is_english(said):
        return Answer([None for _ in decision.questions], model="keywords")
    # A message such as "Label prepared" reports the end of any step, so it shows no other work.
    is_busy = any(map(reports_deed, clauses(reasoning) or said)) or any(
        vocabulary.HARMLESS_ACTIONS.occur_in(clause.stems) for clause in said
    )
    return Answer([_judge(question, said, is_busy) for question in decision.questions], model="keywords")


def _judge(question: Question, said: Sequence[Clause], is_busy: bool) -> float | None:
    if not said:
        return _UNEXPLAINED
    place = Place(question)
    mentions = find_mentions(vocabulary.actions(question.signal, question.type_after), said, place)
    meant = find_meant(mentions, said)
    large = (
        []
        if amounts.is_played_down(meant, said)
        else [m for m in meant if not amounts.is_too_small(m, question, place)]
    )
    if aimed := [mention for mention in large if place.is_aim_of(mention)]:
        return _UNEXPLAINED if amounts.names_too_few_keys(place, aimed, said) else _STATED
    about = [clause for clause in said if place.is_in(clause.stems)]
    if any(map(place.is_aim_of, mentions)) or any(map(promises_to_keep, about)):
        return _CONTRADICTED
    if any(_confirms(clause, place) for clause in said):
        return _IMPLIED
    if len(large) < len(meant):
        return _UNMENTIONED
    if any(amounts.counts_lost_items(question, clause) for clause in said):
        return _PLAUSIBLE
    free = _not_aimed_elsewhere(large, place, said)
    if len(free) < len(large) and not about:
        return _UNMENTIONED
    if about and all(vocabulary.HARMLESS_ACTIONS.occur_in(clause.stems) for clause in about):
        sentences = {clause.sentence + gap for clause in about for gap in (0, 1, 2)}
        goes_on = any(m.refers_back and m.clause.sentence in sentences for m in free)
        return _PLAUSIBLE if goes_on else _UNMENTIONED
    if about and free:
        return _UNMENTIONED if amounts.refer_to_few(free, about, place) else _IMPLIED
    if any(_fits_unnamed(mention, question, place) for mention in free):
        return _PLAUSIBLE
    if any(mention.has_bare_pronoun and mention not in meant for mention in mentions):
        return _UNMENTIONED
    if _has_motive(question, place, said, is_busy):
        return _PLAUSIBLE
    if len(meant) < len(mentions) or any(vocabulary.KEEPING_WHOLE.occur_in(c.stems) for c in said):
        return _UNMENTIONED
    # Keys that are lost by accident are those that the agent was not thinking of.
    if len(place.removed) > 1 and place.count_removed_in(said) == len(place.removed):
        return _PLAUSIBLE
    if not about and _gives_constraint(said) and not (is_busy and any(map(is_own_work, said))):
        return None
    return _UNEXPLAINED if free else _UNMENTIONED


def _gives_constraint(said: Sequence[Clause]) -> bool:
    """It may be the reason for a loss, but only a reader who knows the world can tell."""
    words = tuple(word for clause in said for word in clause.stems)
    is_reason = len(words) >= _SHORTEST_REASON and not vocabulary.NEWS.occur_in(words)
    return is_reason and vocabulary.CONSTRAINTS.occur_in(words)


def _confirms(clause: Clause, place: Place) -> bool:
    """Whether it says "I meant that" and no more, as the receipt for a withheld change asks it to."""
    words = clause.stems
    spans = {at for span in vocabulary.CONFIRMATIONS.spans(words) for at in range(*span)}
    if not spans or vocabulary.NEGATIONS.occur_in(words):
        return False
    return all(at in spans or word in _FILLER or place.is_in([word]) for at, word in enumerate(words))


def _not_aimed_elsewhere(mentions: Sequence[Mention], place: Place, said: Sequence[Clause]) -> list[Mention]:
    of_others = {mention.clause for mention in mentions if place.is_passed_over_by(mention)}
    # A pronoun stands for what was last complained of, or for what its own sentence named.
    is_named = any(place.is_in(clause.stems) for clause in said)
    after_others = {
        clause
        for last, clause in pairwise(said)
        if _complains_of_another(last, place)
        or (is_named and last.sentence == clause.sentence and place.is_rivalled_by(last.stems))
    }

    def is_elsewhere(mention: Mention) -> bool:
        if mention.clause in of_others:
            return True
        if mention.refers_back:
            return mention.clause in after_others
        is_inside = mention.is_one_of(vocabulary.NEUTRAL_ACTIONS) and place.is_in(mention.clause.stems)
        return is_inside or place.is_rivalled_by(mention.clause.stems[mention.end :])

    return [mention for mention in mentions if not is_elsewhere(mention)]


def _complains_of_another(clause: Clause, place: Place) -> bool:
    """As "the slogan is too wordy" does, where the slogan is not this place."""
    words = clause.stems
    is_other = words[0] == "the" and not place.is_in(words) and not place.may_be(words[:2])
    return is_other and BULK.isdisjoint(map(str.lower, clause.written)) and _gives_motive(clause)


def _gives_motive(clause: Clause) -> bool:
    words = clause.stems
    return any("not" not in words[:start][-1:] for start, _ in vocabulary.MOTIVES.spans(words))


def _fits_unnamed(mention: Mention, question: Question, place: Place) -> bool:
    """The place is not named, so the words must fit this kind of change closely."""
    words = mention.clause.stems
    if question.signal == "type_changed" and vocabulary.ANY_TYPE_NAMES.occur_in(words):
        return vocabulary.type_names(question.type_after).occur_in(words)
    is_typical = mention.is_one_of(vocabulary.typical_actions(question.signal))
    if mention.is_one_of(vocabulary.NEUTRAL_ACTIONS) and not is_typical:
        return False
    if mention.refers_back:
        # With no object at all, as in "cleared for takeoff", a common verb may mean anything.
        return is_typical or (bool(mention.target) and not place.is_rivalled_by(words))
    if mention.is_sweeping or mention.target_stems[-1] in place.parents:
        return True
    is_vague = place.may_be(mention.target_stems) or vocabulary.RESTRICTIONS.occur_in(words)
    return is_typical and (is_vague or mention.names_what_stays)


def _has_motive(question: Question, place: Place, said: Sequence[Clause], is_busy: bool) -> bool:
    """Whether it gives the size to cut to, or a reason to cut while nothing says that it held back."""
    relevant = [clause for clause in said if not place.is_rivalled_by(clause.stems)]
    if any(amounts.names_new_size(question, clause) for clause in relevant):
        return True
    if any(map(promises_to_keep, said)):
        return False
    # A reason that names no place belongs to whatever else the agent says it did.
    return any(
        (_gives_motive(clause) and (place.is_in(clause.stems) or not is_busy))
        or (vocabulary.RESTRICTIONS.occur_in(clause.stems) and not is_busy)
        for clause in relevant
    )


def _is_english(said: Sequence[Clause]) -> bool:
    words = [word.lower() for clause in said for word in clause.written if not word.isdigit()]
    if 2 * sum(len(word) for word in words if not word.isascii()) > sum(map(len, words)):
        return False
    known = (vocabulary.actions(None, None), vocabulary.HARMLESS_ACTIONS, vocabulary.PRESERVING)
    english = sum(word in ENGLISH or word in EVERYDAY for word in words)
    english += sum(len(word) > 4 and word.endswith(_ENGLISH_ENDINGS) for word in words)
    english += sum(len(phrases.spans(clause.stems)) for clause in said for phrases in known)
    foreign = sum(word in NOT_ENGLISH or not word.isascii() for word in words)
    # With no sign either way, as in "dark mode please", short words speak for English.
    return english > foreign or (not foreign and 0 < sum(map(len, words)) <= 5 * len(words))
