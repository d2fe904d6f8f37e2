"""The default decider, which rates each suspicious change by what the agent said about it.

It looks for a sentence that names this kind of change, at this place, and of about this size.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from payload_fx.feedback.answers import Answer
from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.mentions import Mention, Place, find_meant, find_mentions, promises_to_keep
from payload_fx.feedback.keywords.vocabulary import GENERAL, LOCATIVES, PIECES
from payload_fx.feedback.keywords.words import Clause, cached, clauses, is_plural, split_words, stem, stems
from payload_fx.feedback.questions import Decision, Question
from payload_fx.outcome.likeness import weight

# These rank the evidence. They are not calibrated probabilities.
_STATED = 0.9
_IMPLIED = 0.7
_PLAUSIBLE = 0.55
_UNEXPLAINED = 0.3
_UNMENTIONED = 0.15
_CONTRADICTED = 0.05

_PARTS = ("passage_lost", "items_lost", "key_lost")
_SLIPS = ("text_elided", "escapes_doubled", "digits_lost", "text_redacted")

# Fewer words than this are a status note, such as "No issues found".
_SHORTEST_REASON = 7
_SHORTEST_TELLING_WORD = 5
_ENGLISH_ENDINGS = ("ing", "ed", "ity", "ness", "ght", "ly")
_FILLER = frozenset(
    stems(" ".join([*vocabulary.ENGLISH, *vocabulary.AUXILIARIES, *GENERAL, "yes do did change edit in as"]))
)


@cached()
def by_keywords(decision: Decision) -> Answer:
    """The default decider. It checks changes against the agent's words by English keywords, with no model.

    It gives an `Answer` with a probability for each question, or `None` for one that keywords cannot decide.

    >>> from payload_fx.deciders import by_keywords
    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> program = fx.review(outcome, reasoning="I did not shorten the bio.")
    >>> fx.run(program, fx.Handler(decide=by_keywords)).unwrap().verdicts[0].status
    'unintended'
    """
    reasoning = "\n".join(text for text in (decision.reasoning, decision.request_reasoning) if text)
    said = clauses(f"{reasoning}\n{decision.message or ''}")
    if said and not _is_english(said):
        return Answer([_judge_unread(question) for question in decision.questions], model="keywords")
    # A message such as "Label prepared" reports the end of any step, so it shows no other work.
    is_busy = any(map(reports_deed, clauses(reasoning) or said)) or any(
        vocabulary.HARMLESS_ACTIONS.occur_in(clause.stems) for clause in said
    )
    return Answer([_judge(question, said, is_busy) for question in decision.questions], model="keywords")


def _judge(question: Question, said: Sequence[Clause], is_busy: bool) -> float | None:
    if not said:
        return _UNEXPLAINED
    place = Place(question)
    is_for_items = question.signal == "text_elided" and question.size_after == 0
    if question.signal in _PARTS or question.is_passage or is_for_items:
        return _judge_part(question, said, place)
    probability = _judge_whole(question, said, place, is_busy)
    # Nobody means to store a marker or to garble a value without saying so.
    if question.signal in _SLIPS and (probability is None or probability == _PLAUSIBLE):
        return _UNEXPLAINED
    return probability


def _judge_unread(question: Question) -> float | None:
    """In another language, all that can be told is whether the agent's words point to what was lost."""
    if question.signal in _PARTS:
        is_spoken_of = any(map(_is_telling, question.shared_words))
        return None if question.alone or question.amid_rewriting or is_spoken_of else _UNEXPLAINED
    return _UNEXPLAINED if question.signal in _SLIPS or question.is_passage else None


def _is_telling(word: str) -> bool:
    """In any language, the short words are mostly articles and the like."""
    return weight(word) >= _SHORTEST_TELLING_WORD or word.isupper()


def _judge_part(question: Question, said: Sequence[Clause], place: Place) -> float | None:
    """A word for removing excuses the part that it speaks of, or any part if it speaks of none."""
    mentions = find_mentions(vocabulary.actions(question.signal, None), said, place)
    meant = [m for m in find_meant(mentions, said) if not vocabulary.TRIFLES.occur_in(m.target_stems)]
    verbs = {word for mention in mentions for word in mention.clause.stems[mention.start : mention.end]}
    shared = set(stems(" ".join(question.shared_words))) - _FILLER - verbs
    about = [clause for clause in said if not shared.isdisjoint(clause.stems)]
    # "The FAQ is out of date. I removed it" speaks of the FAQ in both sentences.
    near = {clause.sentence + gap for clause in about for gap in (0, 1)}
    is_spoken_of = any(
        m.clause.sentence in near if m.has_bare_pronoun else not shared.isdisjoint(_reach(m)) for m in meant
    )
    # To remove or shorten something is no reason to leave a marker in its place.
    if is_spoken_of and question.signal != "text_elided":
        return _STATED
    if any(m.clause in about and m not in meant for m in mentions) or any(map(promises_to_keep, about)):
        return _CONTRADICTED
    if any(_confirms(clause, place) for clause in said):
        return _IMPLIED
    if question.signal not in _PARTS:
        masks = [m for m in meant if m.is_one_of(vocabulary.MASKING)]
        is_meant = any(is_spoken_of or place.is_aim_of(m) or m.has_bare_pronoun for m in masks)
        return _IMPLIED if is_meant else _UNMENTIONED
    if any(map(_gives_motive, about)) or (question.alone and (meant or about)):
        return _IMPLIED
    if any(_is_broad(mention, question, place) for mention in meant):
        return _PLAUSIBLE
    return None if question.amid_rewriting else _UNMENTIONED


def _reach(mention: Mention) -> tuple[str, ...]:
    """The words that say what it is done to: those after it, or its subject."""
    return (*mention.clause.stems[mention.end :], *mention.target_stems)


def _is_broad(mention: Mention, question: Question, place: Place) -> bool:
    """Whether it is done to the place at large ("trim the report"), or to parts that it does not name."""
    target, words = mention.target_stems, mention.clause.stems
    if place.is_in(target[-1:]) or mention.names_what_stays or (len(words) <= 4 and mention.refers_back):
        return not is_too_small(mention, question, place)
    if not target or mention.is_one_of(vocabulary.NEUTRAL_ACTIONS) or place.is_rivalled_by(words):
        return False
    if mention.refers_back:
        return mention.is_one_of(vocabulary.typical_actions("text_cut_off"))
    is_unnamed = _FILLER.union(_PIECES, _ORDINALS).issuperset(target)
    is_of_items = question.signal == "items_lost" and (place.is_in(words) or is_plural(mention.target[-1]))
    return mention.is_sweeping or is_unnamed or is_of_items or vocabulary.MOTIVES.occur_in(target)


def _judge_whole(question: Question, said: Sequence[Clause], place: Place, is_busy: bool) -> float | None:
    mentions = find_mentions(vocabulary.actions(question.signal, question.type_after), said, place)
    meant = find_meant(mentions, said)
    large = [m for m in meant if not is_too_small(m, question, place)]
    large = [] if is_played_down(meant, said) else large
    if aimed := [mention for mention in large if place.is_aim_of(mention)]:
        return _UNEXPLAINED if names_too_few_keys(place, aimed, said) else _STATED
    about = [clause for clause in said if place.is_in(clause.stems)]
    if any(map(place.is_aim_of, mentions)) or any(map(promises_to_keep, about)):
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
    if about and all(vocabulary.HARMLESS_ACTIONS.occur_in(clause.stems) for clause in about):
        sentences = {clause.sentence + gap for clause in about for gap in (0, 1, 2)}
        goes_on = any(m.refers_back and m.clause.sentence in sentences for m in free)
        return _PLAUSIBLE if goes_on else _UNMENTIONED
    if about and free:
        return _UNMENTIONED if refer_to_few(free, about, place) else _IMPLIED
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
    return is_other and vocabulary.BULK.isdisjoint(map(str.lower, clause.written)) and _gives_motive(clause)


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
    if any(names_new_size(question, clause) for clause in relevant):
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
    english = sum(word in vocabulary.ENGLISH or word in vocabulary.EVERYDAY for word in words)
    english += sum(len(word) > 4 and word.endswith(_ENGLISH_ENDINGS) for word in words)
    english += sum(len(phrases.spans(clause.stems)) for clause in said for phrases in known)
    foreign = sum(word in vocabulary.NOT_ENGLISH or not word.isascii() for word in words)
    # With no sign either way, as in "dark mode please", short words speak for English.
    return english > foreign or (not foreign and 0 < sum(map(len, words)) <= 5 * len(words))


_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ORDINALS = frozenset(("first", "second", "third", "last", "final"))
_PIECES = frozenset(map(stem, PIECES))
_LEADS_TO_RESULT = frozenset(("to", "into", "for", "with"))
_OF_WHAT_IS_LEFT = frozenset(stems("top best only just first last latest keep leave remain survive advance"))
_CHARACTERS_IN = {stem("character"): 1, "char": 1, "word": 7, stem("line"): 120, stem("sentence"): 150}


def is_too_small(mention: Mention, question: Question, place: Place) -> bool:
    """Whether it speaks of a small change, as "removed one name from the list" does, where much was lost."""
    if question.signal in ("identity_overwritten", "digits_lost", "escapes_doubled"):
        return False
    if question.signal == "type_changed" and mention.is_one_of(vocabulary.type_names(question.type_after)):
        # "Set Saturday to null in the hours" converts a part of the hours.
        after = mention.clause.stems[mention.end :]
        return after[:1] in (("in",), stems("inside"), ("within",)) and place.is_in(after[:4])
    if mention.target_stems[:2] in (stems("that one"), stems("this one")):
        return True
    if vocabulary.TRIFLES.occur_in(mention.clause.stems) and not place.is_in(mention.target_stems[-1:]):
        return True
    if 2 * place.count_removed_in([mention.clause]) > len(place.removed):
        return False
    count = _count(mention, question, place)
    if question.signal == "type_changed":
        return count == 1
    if question.size_before is None or question.size_after is None:
        return False
    lost = question.size_before - question.size_after
    if (percent := _percent(mention.clause)) is not None:
        return 100 * lost > 2 * percent * question.size_before
    if count is None:
        return False
    if question.signal == "text_shortened":
        return count <= 2 or lost > 2 * count * _CHARACTERS_IN.get(mention.target_stems[-1], lost)
    return (
        lost if question.signal in ("list_shortened", "items_lost") else len(question.removed_keys)
    ) > 2 * count


def is_played_down(meant: Sequence[Mention], said: Sequence[Clause]) -> bool:
    """Whether the agent calls its change slight, and does not say what it comes down to."""
    names_result = any(not _LEADS_TO_RESULT.isdisjoint(m.clause.stems[m.start :]) for m in meant)
    return not names_result and any(vocabulary.UNDERSTATEMENTS.occur_in(clause.stems) for clause in said)


def _percent(clause: Clause) -> int | None:
    """The share that is said to go. "To 10 percent" and "the top 10 percent" give what stays."""
    words = clause.stems
    if "percent" not in words[1:] or not _OF_WHAT_IS_LEFT.isdisjoint(words):
        return None
    at = words.index("percent", 1) - 1
    is_share = not {"by", "about", "maybe", "roughly"}.isdisjoint(words[:at][-1:]) or at == 1
    return _number(clause.written[at].lower()) if is_share and "to" not in words[:at][-2:] else None


def _count(mention: Mention, question: Question, place: Place) -> int | None:
    """How many things the action is done to, if the words say."""
    words = [word.lower() for word in mention.target]
    rest = mention.clause.stems[mention.end + len(words) :]
    is_member = not LOCATIVES.isdisjoint(rest[:1]) and place.is_in(rest)
    is_part = is_member and not mention.names_what_stays
    if not words or mention.is_sweeping or not (is_part or mention.is_one_of(vocabulary.REMOVALS)):
        return None
    head = stem(words[-1])
    if head in place.own and not is_plural(words[-1]):
        # "The last track" is one of `tracks`, but "the history" is all of `history`.
        is_one = words[0] in vocabulary.SINGLES or place.is_plural
        return 1 if is_one and question.signal in ("list_shortened", "type_changed") else None
    if rest and rest[0] not in LOCATIVES:
        return None
    # The digit of "beta1" is part of a name.
    names = {stem(word) for key in question.removed_keys for word in split_words(key)}
    if numbers := [number for word in words[:3] if word not in names and (number := _number(word))]:
        return numbers[0]
    if any(map(is_plural, words)) or len(names.intersection(mention.target_stems)) > 2:
        return None
    is_piece = words[0] in vocabulary.SINGLES or not (PIECES | _ORDINALS).isdisjoint(words)
    return 1 if is_piece or (is_member and words[-1] not in GENERAL | vocabulary.PRONOUNS) else None


def names_too_few_keys(place: Place, aimed: Sequence[Mention], said: Sequence[Clause]) -> bool:
    """Whether the agent lists what it removes, and the list leaves out most of what went."""
    named = place.count_removed_in(said)

    def covers_more(mention: Mention) -> bool:
        if mention.refers_back or mention.is_sweeping or (head := mention.target_stems[-1]) in place.own:
            return True
        return is_plural(mention.target[-1]) and not any(head in names for names in place.removed)

    return 0 < named < len(place.removed) / 2 and not any(map(covers_more, aimed))


def refer_to_few(mentions: Sequence[Mention], about: Sequence[Clause], place: Place) -> bool:
    """Whether "it" or "them" is a piece or two of the place, as in "there is a duplicate. Deleting it"."""
    if not all(m.has_bare_pronoun and m.is_one_of(vocabulary.REMOVALS) for m in mentions):
        return False
    if place.removed and not any(place.own.intersection(clause.stems) for clause in about):
        return place.count_removed_in(about) == 1 < len(place.removed) / 2
    # "A quote" is one of `quotes`, but all of `quote`.
    words, pieces = about[-1].stems, _PIECES | place.own if place.is_plural else _PIECES
    counts = (at for at, word in enumerate(words) if word in ("a", "an", "one", "two"))
    return any(not pieces.isdisjoint(words[at + 1 : at + 3]) for at in counts)


def names_new_size(question: Question, clause: Clause) -> bool:
    """Whether it gives about the size that is left, as "the top 3" or "280 characters" may."""
    size, words = question.size_after, clause.stems
    if not size or vocabulary.HARMLESS_ACTIONS.occur_in(words):
        return False
    is_removal = vocabulary.REMOVALS.occur_in(words)
    for at, word in enumerate(clause.written):
        if (number := _number(word.lower())) is None:
            continue
        # "Cut two lines" counts what went, and "cut it to two lines" what is left.
        if is_removal and _LEADS_TO_RESULT.isdisjoint(words[:at][-2:]):
            continue
        if question.signal == "list_shortened":
            if number == size and not _OF_WHAT_IS_LEFT.isdisjoint(words):
                return True
        elif question.signal == "text_shortened" and at + 1 < len(words):
            budget = number * _CHARACTERS_IN.get(words[at + 1], 0)
            if budget / 3 <= size <= budget * 1.5:
                return True
    return False


def counts_lost_items(question: Question, clause: Clause) -> bool:
    """Whether it gives the very number of items that went. Small numbers match by chance."""
    if question.signal != "list_shortened" or question.size_before is None or question.size_after is None:
        return False
    lost = question.size_before - question.size_after
    if lost < 4 or any(p.occur_in(clause.stems) for p in (vocabulary.HARMLESS_ACTIONS, vocabulary.NEGATIONS)):
        return False
    return lost in (_number(word.lower()) for word in clause.written)


def _number(word: str) -> int | None:
    if word in _NUMBER_WORDS:
        return _NUMBER_WORDS.index(word) + 1
    if word in ("few", "couple", "handful"):
        return 3
    return int(word) if word.isdecimal() and len(word) < 6 else None


_DEED = re.compile(
    r"""\b(?:i|let|(?<!this\ )(?:is|are)\ now|changes)\b     # "so I raised it", "it is now high"
    |^we\ (?:\w+\ )?\w+(?:ed|ing)\b                           # "we have raised it"
    |^(?:(?:and|now|next|also|just|only|first|finally)\ )*(?:
        (?!\w*thing\b|during\b|need\b)\w{2,}(?:ed|ing)\b      # "Raising it"
        |(?!(?:this|that|only|just|not|for|in|on|at|as|of|to|with|all|half|is|are
             |it|there|what|when|if|without|than|under|over|from|by)\b)
        \w+(?<!s)\ (?:the|a|an|its|it|them|their)\b           # "Raise the priority"
    )""",
    re.VERBOSE,
)
_PASSIVE = re.compile(r"(?<!\bhas )(?<!\bhave )\b\w\w+(?<!e)ed$")


def reports_deed(clause: Clause) -> bool:
    words = clause.stems
    if vocabulary.HARMLESS_ACTIONS.occur_in(words) or vocabulary.actions(None, None).occur_in(words):
        return True
    if any(start == 0 for start, _ in vocabulary.OTHER_WORK.spans(words)):
        return True
    text = " ".join(clause.written).lower()
    # "Priority raised" is a deed, and "it is deprecated" is a reason.
    is_reason = vocabulary.MOTIVES.occur_in(words) or vocabulary.CONSTRAINTS.occur_in(words)
    return bool(_DEED.search(text) or (_PASSIVE.search(text) and not is_reason))


def is_own_work(clause: Clause) -> bool:
    """Whether the deed is plainly the agent's. "We signed an embargo" may only be the reason for one."""
    words = clause.stems
    opens_with_work = vocabulary.OTHER_WORK.occur_in(words[:2])
    return "i" in words or opens_with_work or vocabulary.HARMLESS_ACTIONS.occur_in(words)
