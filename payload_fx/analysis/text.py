"""Signs in a string that some of it was left out.

Every repetition in these expressions is bounded, so a search stays linear in the text.
"""

import re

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
_ELISION_WORDS = (
    "rest",
    "remain",
    "existing",
    "previous",
    "unchanged",
    "omitted",
    "same",
    " as ",
    "goes here",
    "brevity",
    "length",
    "space",
    "...",
    "…",
)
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
    return len(_ELISION.findall(text)) if any(word in text for word in _ELISION_WORDS) else 0


def _ending(text: str) -> str:
    return text.rstrip()[-5:].lower()
