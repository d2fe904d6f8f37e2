"""A suspicious change, the thresholds that make it one, and the signs in a text that a part was left out."""

import re
from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.edits.edit import Placed
from payload_fx.problems import Location
from payload_fx.records import Record

Kind: TypeAlias = Literal[
    "content_truncation", "pattern_anomaly", "key_removal", "type_change", "unintended_overwrite"
]
Severity: TypeAlias = Literal["medium", "high", "critical"]
Signal: TypeAlias = Literal[
    "text_shortened", "text_cut_off", "text_elided", "text_placeholder", "list_shortened",
    "root_keys_removed", "keys_removed", "large_key_removed", "type_changed", "identity_overwritten",
]  # fmt: skip


@frozen(kw_only=True)
class Finding(Placed):
    """It holds sizes, types and key names, and never a value."""

    kind: Kind
    severity: Severity
    at: Location
    message: str
    signal: Signal
    """The rule that noticed it."""
    edits: tuple[int, ...]
    """The edits behind it, as positions in the outcome's `edits`."""
    size_before: int | None = None
    """Characters of a string, items of a list, keys of an object, or characters of a deleted key's JSON."""
    size_after: int | None = None
    type_before: str | None = None
    type_after: str | None = None
    removed_keys: tuple[str, ...] = ()
    agent_path: str = ""
    """The place as the agent knows it, relative to its scope."""
    touches_hidden: bool = False
    """The agent could not read all of the place, so the message, sizes and types are for the host alone."""


@frozen(kw_only=True)
class Thresholds(Record):
    """Lengths are in characters. A loss is a percentage, and counts when it is exceeded."""

    long_text: int = 100
    text_loss: float = 70
    critical_text_loss: float = 90
    substantial_text: int = 50
    """A longer string is flagged when it becomes a placeholder or null."""
    list_loss: float = 50
    high_list_loss: float = 80
    root_keys: int = 5
    root_key_loss: float = 30
    key_loss: float = 50
    critical_key_loss: float = 80
    large_key: int = 50
    very_large_key: int = 500


DEFAULT_THRESHOLDS = Thresholds()


_GAP = r"[^\S\n]{1,3}"
_PART = r"(?:rest|remainder|remaining|existing|previous|original|other|everything else)"
_SAME = r"(?:unchanged|omitted|the same|as before|as is|as above|goes here)"
_DOTS = r"(?:\.\.\.|…)"
_COMMENT = r"(?://|/\*|#|<!--)"
_OPENING = rf"(?:[\[(<]|{_DOTS}|{_COMMENT})"
_OLD = r"(?:existing|rest of|remaining|previous)"
_WORDS = r"[\w ']{0,40}?"
_ELISION = re.compile(
    "|".join(
        (
            rf"{_OPENING} {{0,3}}(?:{_DOTS} {{0,3}})?(?:the )?{_PART}\b{_WORDS}\b{_SAME}\b",
            rf"(?:{_DOTS}|[\[<]) {{0,3}}\(?(?:the )?{_OLD} {_WORDS} ?(?:{_DOTS}|>|\](?!\())",
            rf"{_COMMENT} {{0,3}}{_DOTS} {{0,3}}(?:other|more) {_WORDS} ?{_DOTS}",
            rf"{_COMMENT} {{0,3}}(?:the )?{_OLD} (?:the )?code(?: here)? {{0,3}}(?:\*/|-->|\r?\n|\Z)",
            rf"{_DOTS} {{0,3}}\(?(?:the )?rest of (?:the )?(?:code|file|text|content|document)\b",
            rf"\b(?:omitted|truncated|removed|shortened|elided|skipped){_GAP}for{_GAP}(?:brevity|length|space)\b",
            rf"[\[(<](?:{_DOTS} ?)?(?:[\w-]{{1,20}} ){{0,3}}(?:unchanged|omitted)(?: ?{_DOTS})?\]",
            r"[\[(<]same as (?:before|above|original)[\])>]",
            rf"\brest{_GAP}of{_GAP}the{_GAP}(?:code|file|text|content|document|article)\b{_WORDS}\b{_SAME}\b",
        )
    )
)
# Every elision holds one of these, and `in` finds them many times faster than the expression could.
_PART_WORDS = ("rest", "remain", "existing", "previous", "brevity", "length", "space")
_ELISION_WORDS = (*_PART_WORDS, "unchanged", "omitted", "same", " as ", "goes here", "...", "…")
_CUT_MARK = re.compile(r"\[truncated\]|\[shortened\]|\band more\b")
_CUT_ENDINGS = (re.compile(rf"{_DOTS}\Z"), re.compile(r"\betc\.\Z"))
_PLACEHOLDER = re.compile(r"(?:todo|fixme|tbd)(?:\s{0,3}:.*+|\.?)|\[[^\[\]]*+\]|<[^<>]*+>", re.IGNORECASE)


def gains_elision(before: str, after: str) -> bool:
    found = _elisions(after.lower())
    return found > 0 and found > _elisions(before.lower())


def gains_cut_mark(before: str, after: str) -> bool:
    if any(mark.search(_ending(after)) and not mark.search(_ending(before)) for mark in _CUT_ENDINGS):
        return True
    found = len(_CUT_MARK.findall(after.lower()))
    return found > 0 and found > len(_CUT_MARK.findall(before.lower()))


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text.strip()) is not None


def _elisions(text: str) -> int:
    return len(_ELISION.findall(text)) if any(map(text.__contains__, _ELISION_WORDS)) else 0


def _ending(text: str) -> str:
    return text.rstrip()[-5:].lower()
