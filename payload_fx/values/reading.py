"""JSON text to persistent values."""

import json
import re
import sys
from functools import lru_cache
from math import isfinite

from payload_fx.problems import Refusal
from payload_fx.values.encoding import decode, line_and_column
from payload_fx.values.freezing import RepeatedKeys, Unfit, freeze_as, too_deep, too_many_digits
from payload_fx.values.hints import explain
from payload_fx.values.kinds import Json
from payload_fx.values.limits import DEFAULT_LIMITS, Limits

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)
_SAFE_RECURSION_LIMIT = 5000


def loads(text: str | bytes, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Read exactly one JSON document. Nothing is repaired or completed."""
    if not isinstance(text, str | bytes | bytearray):
        raise Refusal("bad_json", f"expected JSON text or bytes, not {type(text).__name__}")
    if _longer_than(text, limits.text_bytes):
        raise Refusal(
            "too_large", f"the text is longer than {limits.text_bytes:,} bytes (the `text_bytes` limit)"
        )
    text = text.removeprefix("\ufeff") if isinstance(text, str) else decode(text)
    # The parser stops only at the recursion limit. Where a program has raised that, it would crash first.
    if sys.getrecursionlimit() > _SAFE_RECURSION_LIMIT:
        _check_nesting(text, limits)
    try:
        data = _parser(limits.digits).decode(text)
    except json.JSONDecodeError as error:
        raise Refusal("bad_json", explain(error)) from None
    except RecursionError:
        _check_nesting(text, limits)
        raise Refusal("too_deep", "the data is nested deeper than Python's stack allows") from None
    return freeze_as(data, limits, "bad_json")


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
            raise Refusal(
                "too_deep", f"{too_deep(limits)} at {line_and_column(text, found.start())}"
            ) from None


@lru_cache(maxsize=8)
def _parser(digits: int) -> json.JSONDecoder:
    short = min(digits, sys.int_info.str_digits_check_threshold)

    def integer(literal: str) -> int | Unfit:
        if len(literal) <= short:
            return int(literal)
        if len(literal.removeprefix("-")) > digits:
            return Unfit("too_large", too_many_digits(digits))
        # `int` has a digit limit of its own, set for the whole process.
        from decimal import Decimal

        return int(Decimal(literal))

    def real(literal: str) -> float | Unfit:
        if len(literal) > digits and len(literal) - sum(map(literal.count, "+-.eE")) > digits:
            return Unfit("too_large", too_many_digits(digits))
        number = float(literal)
        return number if isfinite(number) else Unfit("bad_json", "the number is too large for a 64-bit float")

    return json.JSONDecoder(object_pairs_hook=_members, parse_int=integer, parse_float=real)


def _members(pairs: list[tuple[str, object]]) -> dict[str, object] | RepeatedKeys:
    members = dict(pairs)
    return members if len(members) == len(pairs) else RepeatedKeys(pairs)
