r"""A schema's regular expressions, read as pydantic and the standard read them.

Python's `re` does neither: it lacks `\p{L}`, lets `$` match before a final newline, and can backtrack for
ever. So a pattern runs in pydantic's own engine, which takes linear time. That engine has no look-around or
back-references, so a pattern with those runs in `regex`, which backtracks but can be stopped.
"""

import re
from functools import partial
from math import prod

import regex
from pydantic_core import SchemaError, SchemaValidator, core_schema

from payload_fx.exchange.schema.budget import Budget, too_complex

_MOST_REPEATS = 100_000
_FIRST_SECONDS, _MOST_SECONDS = 0.0001, 0.5
_STEPS_PER_SECOND = 500_000

_ESCAPE = r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\{[0-9a-fA-F]+\}|\\c[A-Za-z]|\\k<\w+>|\\0(?!\d)|\\."
# A `]` straight after the opening is a member for pydantic, and closes the class in the standard.
_PYDANTIC_TOKEN = re.compile(rf"{_ESCAPE}|\[\^?+\]?+(?:\\.|[^\]\\])*+\]|\[\^?\]|[$.]", re.DOTALL)
_STANDARD_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*+\]|[$.]", re.DOTALL)
_CLASS_TOKEN = re.compile(rf"((?<!-)-)?(\\[dDwWsS])(-(?!-))?|{_ESCAPE}|\[(?!:)|[&~]", re.DOTALL)
_FLAGS = re.compile(r"\(\?([a-zA-Z]+)[-:)]")
_ANY = r"\x00-\U0010FFFF"
# The standard keeps `\w` and `\b` to ASCII too, but whoever writes `^\w+$` for a name means José as well.
_STANDARD_RANGES = {
    r"\d": "0-9",
    r"\D": r"\x00-/:-\U0010FFFF",
    r"\s": r"\t-\r\x20\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff",
    r"\S": r"\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e\u2030-\u205e"
    r"\u2060-\u2fff\u3001-\ufefe\uff00-\U0010FFFF",
}


class Pattern:
    """Raises `ValueError` for text that is no pattern.

    Where the standard and pydantic disagree, `is_standard` says which to follow.
    """

    def __init__(self, text: str, *, is_standard: bool) -> None:
        self._length = len(text)
        self._engine: SchemaValidator | regex.Pattern[str]
        try:
            linear = _respelled(text, is_standard=is_standard, backtracks=False)
            self._engine = SchemaValidator(core_schema.str_schema(pattern=linear, regex_engine="rust-regex"))
        except SchemaError:
            self._engine = _backtracking(_respelled(text, is_standard=is_standard, backtracks=True))

    def is_found_in(self, text: str, budget: Budget) -> bool:
        budget.spend(1 + len(text) * (16 + self._length) // 4096)
        if isinstance(self._engine, SchemaValidator):
            return self._engine.isinstance_python(text)
        # `regex` counts no steps. Each try that runs out of time is charged as steps, so that many slow
        # matches meet the bound as one very slow match does.
        seconds = _FIRST_SECONDS
        while seconds < _MOST_SECONDS:
            try:
                return self._engine.search(text, timeout=seconds, concurrent=False) is not None
            except TimeoutError:
                budget.spend(round(seconds * _STEPS_PER_SECOND))
                seconds *= 2
        raise too_complex("a pattern backtracks too much on the text; send less, or simplify the pattern")


def _backtracking(text: str) -> "regex.Pattern[str]":
    # `regex` writes out the least count of each repeat, so repeats of repeats would fill the memory.
    of_groups = prod(int(count) or 1 for count in re.findall(r"\)\{(\d+)", text))
    longest = max(map(int, re.findall(r"[^)]\{(\d+)", text)), default=1)
    if of_groups * max(longest, 1) > _MOST_REPEATS:
        raise ValueError("it repeats too often")
    try:
        return regex.compile(text, regex.VERSION0)
    except (regex.error, KeyError, OverflowError, RecursionError):
        raise ValueError("it is not a regular expression") from None


def _respelled(text: str, *, is_standard: bool, backtracks: bool) -> str:
    """The same pattern in the syntax of one of the two engines."""
    flags = "".join(_FLAGS.findall(text))
    end = r"\Z" if backtracks else r"\z"
    spellings = {r"\Z": end, r"\z": end, "[^]": f"[{_ANY}]", "[]": f"[^{_ANY}]"}
    if "m" not in flags:
        spellings["$"] = end
    if is_standard:
        spellings |= {short: f"[{ranges}]" for short, ranges in _STANDARD_RANGES.items()}
        if "s" not in flags:
            spellings["."] = r"[^\n\r\u2028\u2029]"

    def respell(found: re.Match[str]) -> str:
        token = found[0]
        if token in spellings:
            return spellings[token]
        if token.startswith("["):
            return "[" + _CLASS_TOKEN.sub(partial(_in_class, is_standard=is_standard), token[1:])
        return _plain_escape(token)

    return (_STANDARD_TOKEN if is_standard else _PYDANTIC_TOKEN).sub(respell, text)


def _in_class(found: re.Match[str], *, is_standard: bool) -> str:
    before, shorthand, after = found.groups()
    if shorthand:
        # A hyphen beside a shorthand is only a hyphen.
        members = _STANDARD_RANGES.get(shorthand, shorthand) if is_standard else shorthand
        return (r"\-" if before else "") + members + (r"\-" if after else "")
    if found[0] in "[&~":
        # For pydantic, these nest classes and combine them.
        return "\\" + found[0] if is_standard else found[0]
    return r"\x08" if found[0] == r"\b" else _plain_escape(found[0])


def _plain_escape(token: str) -> str:
    """An escape that only the standard has, in a form that both engines read."""
    if token in (r"\<", r"\>"):
        return token[1]
    if token == r"\0":
        return r"\x00"
    if len(token) <= 2:
        return token
    if token.startswith(r"\k"):
        return f"(?P={token[3:-1]})"
    if token.startswith(r"\c"):
        return rf"\x{ord(token[2]) % 32:02x}"
    if token.startswith(r"\u{"):
        return rf"\U{int(token[3:-1], 16):08x}"
    surrogates = bytes.fromhex(token.replace(r"\u", ""))
    return rf"\U{ord(surrogates.decode('utf-16-be')):08x}"
