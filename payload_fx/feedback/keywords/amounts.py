"""Whether the amount that the agent speaks of fits the size of the change."""

from collections.abc import Sequence

from payload_fx.feedback.keywords import vocabulary
from payload_fx.feedback.keywords.mentions import Mention, Place
from payload_fx.feedback.keywords.vocabulary import GENERAL, LOCATIVES, PIECES, PRONOUNS, SINGLES
from payload_fx.feedback.keywords.words import Clause, is_plural, split_words, stem, stems
from payload_fx.feedback.questions import Question

_NUMBER_WORDS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_ORDINALS = frozenset(("first", "second", "third", "last", "final"))
_PIECES = frozenset(map(stem, PIECES))
_LEADS_TO_RESULT = frozenset(("to", "into", "for", "with"))
_OF_WHAT_IS_LEFT = frozenset(stems("top best only just first last latest keep leave remain survive advance"))
_CHARACTERS_IN = {stem("character"): 1, "char": 1, "word": 7, stem("line"): 120, stem("sentence"): 150}


def is_too_small(mention: Mention, question: Question, place: Place) -> bool:
    """Whether it speaks of a small change, as "removed one name from the list" does, where much was lost."""
    if question.signal == "identity_overwritten":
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
    return (lost if question.signal == "list_shortened" else len(question.removed_keys)) > 2 * count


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
        is_one = words[0] in SINGLES or place.is_plural
        return 1 if is_one and question.signal in ("list_shortened", "type_changed") else None
    if rest and rest[0] not in LOCATIVES:
        return None
    # The digit of "beta1" is part of a name.
    names = {stem(word) for key in question.removed_keys for word in split_words(key)}
    if numbers := [number for word in words[:3] if word not in names and (number := _number(word))]:
        return numbers[0]
    if any(map(is_plural, words)) or len(names.intersection(mention.target_stems)) > 2:
        return None
    is_piece = words[0] in SINGLES or not (PIECES | _ORDINALS).isdisjoint(words)
    return 1 if is_piece or (is_member and words[-1] not in GENERAL | PRONOUNS) else None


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
