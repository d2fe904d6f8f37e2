"""The marks that a model leaves where it skipped content.

One that stands where content was is known by its shape, in any language. In new content there is no such
place to go by, so only the usual English phrases are known there.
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
_PART_WORDS = ("rest", "remain", "existing", "previous", "brevity", "length", "space")
_ELISION_WORDS = (*_PART_WORDS, "unchanged", "omitted", "same", " as ", "goes here", "...", "…")
_CUT_MARK = re.compile(r"\[(?:truncated|shortened)\]", re.IGNORECASE)
_CUT_ENDINGS = (re.compile(rf"{_DOTS}\Z"), re.compile(r"\betc\.\Z"), re.compile(r"\band more\.?\Z"))
_PLACEHOLDER = re.compile(r"(?:todo|fixme|tbd)(?:\s{0,3}:.*+|\.?)|\[[^\[\]]*+\]|<[^<>]*+>", re.IGNORECASE)

_LONGEST_MARKER = 120
_ELLIPSES = ("..", "…", "⋯", ". . .", "。。")
_BRACKETED = re.compile(
    r"[\[(<{\uff08\uff3b\u3010\u3014][^\[\]<>{}]*[\])>}\uff09\uff3d\u3011\u3015][.\u3002]?"
)
_TAG = re.compile(r"</?\w+(?: [^<>]*=[^<>]*)? ?/?>|<\w+:\S*>|\{[%\"].*")
_COMMENT_LEAD = re.compile(r"\{?/\*|//|<!--|# |-- |% ")
_REDACTION = re.compile(r"[\[<{_*]+[^\W\d][\w :-]*[\]>}_*]+|\S{0,8}[*•█●]{3,}\S{0,8}|[xX]{4,}|REDACTED")
_HIDING = re.compile(r"redact|mask|hidden|secret|filtered|scrubbed|censored|removed", re.IGNORECASE)


def is_marker(line: str) -> bool:
    """Whether a line looks like a remark about a text: short, and bracketed, trailing off or a comment."""
    if len(line := line.strip()) > _LONGEST_MARKER or "\n" in line:
        return False
    bare = line.lstrip("-*_> ").rstrip("*_ ")
    if bare.startswith(_ELLIPSES) or bare.endswith(_ELLIPSES) or _COMMENT_LEAD.match(line):
        return True
    return bool(_BRACKETED.fullmatch(bare) and not _TAG.fullmatch(bare)) or gains_elision("", line)


def is_plain_marker(line: str) -> bool:
    """Whether a marker could hardly be anything else: it opens with dots, or is an aside."""
    bare = line.lstrip("-*_>#/<! [(\uff08\u3010")
    is_aside = line.strip("*_ ")[:1] in "[\uff08\u3010" and not any(sign in line for sign in "\"',=")
    return bare.startswith(_ELLIPSES) or is_aside or gains_elision("", line)


def is_redaction(text: str) -> bool:
    """Whether a whole value looks like what a log or a transcript shows in place of a secret."""
    if len(text) > _LONGEST_MARKER or not _REDACTION.fullmatch(text):
        return False
    is_worded = text[0] in "[<{_*" and text[-1] in "]>}_*" and any(map(str.isalpha, text))
    return not is_worded or (text.isupper() and len(text) > 7) or _HIDING.search(text) is not None


def gains_elision(before: str, after: str) -> bool:
    found = _elisions(after.lower())
    return found > 0 and found > _elisions(before.lower())


def gains_cut_ending(before: str, after: str) -> bool:
    return any(mark.search(_ending(after)) and not mark.search(_ending(before)) for mark in _CUT_ENDINGS)


def gains_cut_mark(before: str, after: str) -> bool:
    return len(_CUT_MARK.findall(after)) > len(_CUT_MARK.findall(before))


def is_cut_mark(text: str) -> bool:
    return (gains_cut_ending("", text) or gains_cut_mark("", text)) and not gains_elision("", text)


def ends_in_cut_mark(text: str) -> bool:
    return "]" in text and _CUT_MARK.search(_ending(text)) is not None


def is_placeholder(text: str) -> bool:
    return _PLACEHOLDER.fullmatch(text.strip()) is not None


def _elisions(text: str) -> int:
    for word in _ELISION_WORDS:
        if word in text:
            return len(_ELISION.findall(text))
    return 0


def _ending(text: str) -> str:
    return text.rstrip()[-12:].lower()
