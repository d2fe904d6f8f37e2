"""Reads JSON text into persistent values, and writes them back with each number spelled as it came."""

import json
import re
import sys
from decimal import Decimal
from math import isfinite

from payload_fx.problems import Refusal
from payload_fx.values.containers import Json, JsonList, JsonMap, unfrozen
from payload_fx.values.freezer import Fault, RepeatedKeys, freeze, too_deep, too_many_digits
from payload_fx.values.hints import explain, explain_encoding, line_and_column
from payload_fx.values.limits import DEFAULT_LIMITS, STORED_LIMITS, Limits
from payload_fx.values.scalars import SHORT_FLOAT, Numeral, read_float

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_SAFE_RECURSION_LIMIT = 5000
# The encoder cannot be given raw text. So a literal goes through it as a string between these two lone
# surrogates, which no frozen string holds, and they are then taken out along with the quotes.
_OPEN, _CLOSE = "\ud800", "\ud801"
_COMPACT = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


def loads(text: str | bytes, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Read exactly one JSON document. Nothing is repaired or completed."""
    if not isinstance(text, str | bytes | bytearray):
        raise Refusal("bad_json", f"expected JSON text or bytes, not {type(text).__name__}")
    if _longer_than(text, limits.text_bytes):
        cause = f"the text is longer than {limits.text_bytes:,} bytes (the `text_bytes` limit)"
        raise Refusal("too_large", cause)
    text = text.removeprefix("\ufeff") if isinstance(text, str) else decode(text)
    # The parser stops only at the recursion limit. Where a program has raised that, it would crash first.
    if sys.getrecursionlimit() > _SAFE_RECURSION_LIMIT:
        _check_nesting(text, limits)
    try:
        data = (_USUAL_PARSERS.get(limits.digits) or _parser(limits.digits)).decode(text)
    except json.JSONDecodeError as error:
        raise Refusal("bad_json", explain(error)) from None
    except RecursionError:
        _check_nesting(text, limits)
        raise Refusal("too_deep", "the data is nested deeper than Python's stack allows") from None
    return freeze(data, limits, "bad_json")


def _longer_than(text: str | bytes, limit: int) -> bool:
    if isinstance(text, str) and limit // 4 < len(text) <= limit and not text.isascii():
        text = text.encode(errors="surrogatepass")
    return len(text) > limit


def _check_nesting(text: str, limits: Limits) -> None:
    depth = 0
    for found in _STRING_OR_BRACKET.finditer(text):
        first = text[found.start()]
        depth += (first in "[{") - (first in "]}")
        if depth > limits.depth:
            cause = f"{too_deep(limits)} at {line_and_column(text, found.start())}"
            raise Refusal("too_deep", cause) from None


def _parser(digits: int) -> json.JSONDecoder:
    short, short_float = min(digits, sys.int_info.str_digits_check_threshold), min(digits, SHORT_FLOAT)

    def integer(literal: str) -> float | Fault:
        if len(literal) <= short:
            return int(literal) if literal != "-0" else read_float(literal)
        if _has_more_digits(literal, digits):
            return Fault("too_large", too_many_digits(digits))
        # `int` has a digit limit of its own, set for the whole process.
        return int(Decimal(literal))

    def real(literal: str) -> float | Fault:
        is_short = len(literal) <= short_float and literal[-1] != "0"
        if is_short and not ("e" in literal or "E" in literal or "0.0000" in literal):
            return float(literal)  # Python prints it just so, which spares asking the slow `repr`.
        if _has_more_digits(literal, digits):
            return Fault("too_large", too_many_digits(digits))
        number = read_float(literal)
        return number if isfinite(number) else Fault("bad_json", "the number is too large for a 64-bit float")

    return json.JSONDecoder(object_pairs_hook=_members, parse_int=integer, parse_float=real)


def _has_more_digits(literal: str, digits: int) -> bool:
    return len(literal) > digits and len(literal) - sum(map(literal.count, "+-.eE")) > digits


def _members(pairs: list[tuple[str, object]]) -> dict[str, object] | RepeatedKeys:
    members = dict(pairs)
    return members if len(members) == len(pairs) else RepeatedKeys(pairs)


_USUAL_PARSERS = {limits.digits: _parser(limits.digits) for limits in (DEFAULT_LIMITS, STORED_LIMITS)}


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. No other encoding is guessed at."""
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        raise Refusal("bad_encoding", explain_encoding(error, encoding)) from None


def dumps(value: object, *, indent: int | None = None, digits: int = sys.maxsize) -> str:
    """JSON text in document order, compact unless indented, with non-ASCII characters left as they are.

    A number of more than `digits` digits is refused, for the sake of text that must be read back.
    """

    def marked(number: Numeral | int) -> str:
        literal = number.literal if isinstance(number, Numeral) else str(Decimal(number))
        if _has_more_digits(literal, digits):
            raise Refusal("too_large", too_many_digits(digits))
        return _OPEN + literal + _CLOSE

    frozen = value if isinstance(value, JsonMap | JsonList) else freeze(value, STORED_LIMITS)
    encode = _COMPACT if indent is None else json.JSONEncoder(ensure_ascii=False, indent=indent).encode
    try:
        text = encode(unfrozen(frozen, {Numeral: marked}))
    except ValueError:
        # An integer is longer than Python agrees to print, which a raised limit lets in.
        text = encode(unfrozen(frozen, {Numeral: marked, int: marked}))
    return text.replace('"' + _OPEN, "").replace(_CLOSE + '"', "")
