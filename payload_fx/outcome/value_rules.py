"""The rules about one value that is replaced by another: a text, a number, or a change of type."""

import re
from collections.abc import Iterator
from decimal import Decimal

from payload_fx.edits.edit import Edit
from payload_fx.outcome import markers
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Severity, Sign, Thresholds, loses, share_lost
from payload_fx.outcome.likeness import texts_in, weight, word_pairs, words
from payload_fx.outcome.moves import Changes
from payload_fx.outcome.passages import Loss, Rewrite, restored
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, kind_of
from payload_fx.values.numbers import amount

_MOST_PASSAGES = 50
"""A text that has lost more is asked about as a whole."""
_TIGHTENING = 3
"""Whoever rewrites a text tightens it here and there, so there a loss must be this many times as large."""
_ESCAPES = (("\n", "\\n"), ("\t", "\\t"), ('"', '\\"'), ("\\", "\\\\"), ("&amp;", "&amp;amp;"))
_UNICODE_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}")
_INSTRUCTION_KEYS = frozenset(("op", "old", "find", "search", "replace", "append"))
_PLAIN = re.compile(r"[^\\&\[…]*[^\\&\[….]\.?")
_EXACT_INTEGERS = 2**53
_FEWEST_DECIMALS_LOST = 3


def is_ordinary(edit: Edit, limits: Thresholds) -> bool:
    """Whether it is one of the small updates that most replies consist of, and that no rule here can flag."""
    before, after = edit.before, edit.after
    if isinstance(before, str) and isinstance(after, str):
        if len(before) > limits.substantial_text or len(before) >= limits.long_text or before[:1] == "0":
            return False
        return bool(_PLAIN.fullmatch(after)) and not (
            markers.is_redaction(after) or markers.gains_elision("", after)
        )
    if type(before) is type(after) is float:
        return len(repr(before)) - len(repr(after)) < _FEWEST_DECIMALS_LOST
    return type(before) is type(after) and isinstance(before, int) and abs(before) < _EXACT_INTEGERS


def value_signs(changes: Changes, number: int, limits: Thresholds) -> Iterator[Sign]:
    before, after = changes.edits[number].before, changes.edits[number].after
    if after is ABSENT or is_ordinary(changes.edits[number], limits):
        return
    if isinstance(before, str) and isinstance(after, str):
        yield from _text_signs(changes, number, before, after, limits)
        return
    for text in texts_in(after):
        if markers.gains_elision("", text) or markers.ends_in_cut_mark(text):
            yield Sign("text_elided", "high", "New content says that a part of it was left out")
            break
    if before is not ABSENT and before is not None:
        yield from _type_signs(changes, number, before, after, limits)


def has_content(value: Slot) -> bool:
    return value is not ABSENT and value is not None and _size(value) != 0


def _type_signs(changes: Changes, number: int, old: Json, new: Json, limits: Thresholds) -> Iterator[Sign]:
    was, now = kind_of(old), kind_of(new)
    if was == now:
        if _loses_digits(old, new) and changes.is_shown(number):
            yield Sign("digits_lost", "medium", "A number lost its last digits")
        return
    message, sizes = f"Type changed from {was} to {now}", (_size(old), _size(new))
    is_long = isinstance(old, str) and len(old) > limits.substantial_text
    if (isinstance(old, JsonMap | JsonList) and len(old) > 0) or (is_long and new is None):
        yield Sign("type_changed", "high", message, sizes)
    elif has_content(old) and new is not None and changes.is_shown(number):
        if isinstance(old, str) and (_is_instruction(new) or (is_long and not _holds(new, old))):
            yield Sign("type_changed", "high", message, sizes)
        elif (
            _is_instruction(new)
            or (isinstance(new, str) and markers.is_redaction(new))
            or (_spells_a_scalar(old) and _spells_a_scalar(new))
        ):
            yield Sign("type_changed", "medium", message, sizes)


def _holds(value: Json, text: str) -> bool:
    """Whether a text was only wrapped, or split into parts."""
    old, new = word_pairs(words(text)), word_pairs(words(" ".join(texts_in(value))))
    return 10 * len(old & new) > 9 * len(old)


def _is_instruction(value: Json) -> bool:
    """As `{"$inc": 1}` and `{"old": "a", "new": "b"}` are."""
    keys = value if isinstance(value, JsonMap) else ()
    return any(key.startswith("$") or key.partition("_")[0] in _INSTRUCTION_KEYS for key in keys)


def _spells_a_scalar(value: Json) -> bool:
    """A word such as "unknown" that gives way to a number is filled in, not retyped."""
    if isinstance(value, str):
        return value.lower() in ("true", "false") or amount(value) is not None
    return isinstance(value, int | float)


def _loses_digits(before: Json, after: Json) -> bool:
    """Whether the new number is the old one as a float would hold it, or without several of its decimals."""
    old, new = amount(before), amount(after)
    if old is None or new is None or old == new:
        return False
    if isinstance(before, int):
        return float(old) == float(new) != float("inf")
    places = _decimals(new)
    is_shorter = places > 0 and _decimals(old) - places >= _FEWEST_DECIMALS_LOST
    return is_shorter and abs(old - new) < Decimal(1).scaleb(-places)


def _decimals(number: Decimal) -> int:
    return len(f"{number:f}".partition(".")[2].rstrip("0"))


def _text_signs(changes: Changes, number: int, before: str, after: str, limits: Thresholds) -> Iterator[Sign]:
    old, new = sizes = len(before), len(after)
    span, is_long = f"(from {old} to {new} characters)", old >= limits.long_text
    rewrite = changes.rewrite(number) if is_long else None
    parts = (rewrite.old_part, rewrite.new_part) if rewrite else (before, after)
    whole = []
    if is_long and loses(old, new, limits.text_loss):
        severity: Severity = "critical" if loses(old, new, limits.critical_text_loss) else "high"
        message = f"Content reduced by {share_lost(old, new)} {span}"
        if not (changes.is_shown(number) and changes.has_moved(number, before)):
            whole.append(Sign("text_shortened", severity, message, sizes))
    # A long text in brackets, or a long to-do, can be reworded without becoming a placeholder.
    if old > limits.substantial_text and markers.is_placeholder(after):
        is_reworded = new > limits.substantial_text and markers.is_placeholder(before)
        message = f"Content replaced by a placeholder {span}"
        whole += [] if is_reworded else [Sign("text_placeholder", "medium", message, sizes)]
    if (sign := _garbling(before, after, parts)) and changes.is_shown(number):
        whole.append(sign)
    if rewrite and not whole and changes.is_shown(number):
        lost = list(_passage_signs(changes, number, rewrite, limits))
        yield from lost
        if marked := [sign.passage for sign in lost if sign.passage and sign.signal != "passage_lost"]:
            # A marker that has its own finding does not put the whole edit in doubt.
            after = restored(before, after, marked)
            parts = (rest := Rewrite(before, after)).old_part, rest.new_part
    yield from (sign for sign in whole if sign.signal == "text_shortened")
    # A text that was not sent back cannot have broken off, whatever words it now ends with.
    trails_off = markers.gains_cut_ending(before, after) and not changes.is_spelled_out(number)
    if is_long and (trails_off or markers.gains_cut_mark(*parts)):
        yield Sign("text_cut_off", "medium", f"Content now looks cut off {span}", sizes)
    if markers.gains_elision(*parts):
        yield Sign("text_elided", "high", f"Content now says that a part of it was left out {span}", sizes)
    if not is_long and markers.ends_in_cut_mark(after) and not markers.ends_in_cut_mark(before):
        yield Sign("text_cut_off", "medium", f"Content now looks cut off {span}", sizes)
    yield from (sign for sign in whole if sign.signal != "text_shortened")


def _garbling(before: str, after: str, parts: tuple[str, str]) -> Sign | None:
    """What a value suffers on its way through a log, a transcript or one more encoder."""
    sizes = len(before), len(after)
    if before and markers.is_redaction(after) and not markers.is_redaction(before):
        return Sign("text_redacted", "medium", "A value was replaced by a redaction mark", sizes)
    if before[:1] == "0" and before.isdecimal() and after == before.lstrip("0") != "":
        return Sign("digits_lost", "medium", "A number lost its leading zeros", sizes)
    if ("\\" in parts[1] or "&" in parts[1]) and _is_escaped_again(*parts):
        return Sign(
            "escapes_doubled", "high", "Line breaks, quotes or other characters were escaped twice", sizes
        )
    return None


def _is_escaped_again(before: str, after: str) -> bool:
    """Whether some character no longer occurs plainly, and its escape has taken its place."""
    for plain, escaped in _ESCAPES:
        was, now = (text.replace(escaped, "").strip().count(plain) for text in (before, after))
        if was > 0 == now and 2 * (after.count(escaped) - before.count(escaped)) >= was:
            return True
    return (
        after.isascii()
        and not before.isascii()
        and (len(_UNICODE_ESCAPE.findall(after)) > len(_UNICODE_ESCAPE.findall(before)))
    )


def _passage_signs(changes: Changes, number: int, rewrite: Rewrite, limits: Thresholds) -> Iterator[Sign]:
    before, after = rewrite.before, rewrite.after
    sizes = len(before), len(after)
    # A host that allows more loss than usual has said that losing a part is ordinary.
    minds_parts = limits.text_loss <= DEFAULT_THRESHOLDS.text_loss and not changes.is_spelled_out(number)
    if minds_parts and _is_replaced(rewrite) and not markers.is_marker(after):
        if not changes.has_moved(number, before):
            message = f"Content replaced by an unrelated text (from {sizes[0]} to {sizes[1]} characters)"
            yield Sign("text_replaced", "high", message, sizes)
        return

    def text_of(loss: Loss) -> str:
        return before[loss.passage.start : loss.passage.end].strip()

    def is_large(loss: Loss) -> bool:
        return weight(text_of(loss)) > limits.substantial_text * (
            _TIGHTENING if loss.is_amid_rewriting else 1
        )

    losses = [
        loss
        for loss in rewrite.losses
        if loss.is_marked or (minds_parts and is_large(loss))
        if not changes.has_moved(number, text_of(loss))
    ]
    if len(losses) > _MOST_PASSAGES:
        yield Sign("text_shortened", "high", f"Content lost {len(losses)} passages", sizes)
        return
    losses = [loss for loss in losses if loss.is_marked or not rewrite.is_repeat(loss)]
    for loss in losses:
        passage, text = loss.passage, text_of(loss)
        line = before.count("\n", 0, before.index(text, passage.start)) + 1
        stands = after[passage.new_start : passage.new_end].strip()
        what, sizes = f"A passage of {len(text)} characters, from line {line},", (len(text), len(stands))
        if not loss.is_marked:
            is_alone = len(losses) == 1 and changes.are_all([number]) and not rewrite.added
            is_slight = weight(text) <= _TIGHTENING * limits.substantial_text
            is_amid = loss.is_condensed or (is_slight and weight(rewrite.added) > _TIGHTENING * weight(text))
            yield Sign("passage_lost", "high", f"{what} was lost", sizes, (), passage, is_alone, is_amid)
        elif passage.new_end == len(after) and markers.is_cut_mark(stands):
            yield Sign("text_cut_off", "medium", f"{what} was cut off", sizes, (), passage)
        else:
            yield Sign("text_elided", "high", f"{what} gave way to a marker", sizes, (), passage)


def _is_replaced(rewrite: Rewrite) -> bool:
    """Whether the whole text gave way to one of under half its weight that shares next to no wording."""
    if rewrite.old_part != rewrite.before or 2 * weight(rewrite.after) >= weight(rewrite.before):
        return False
    old, new = word_pairs(words(rewrite.before)), word_pairs(words(rewrite.after))
    return len(old) > 2 and 4 * len(old & new) <= len(new)


def _size(value: Json) -> int | None:
    return len(value) if isinstance(value, str | JsonMap | JsonList) else None
