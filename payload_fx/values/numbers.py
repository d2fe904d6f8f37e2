"""Numbers as policies compare them: exactly, and in decimal, since that is how money is counted."""

import re
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

from payload_fx.values.containers import Slot
from payload_fx.values.scalars import Numeral

EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])
"""Sums under it are never rounded."""

_PLAIN_DECIMAL = re.compile(r"-?[0-9]++(?:\.[0-9]++)?")
# An exact sum with `1e-999999999` would have that many digits.
_LARGEST_EXPONENT = 10_000


def decimal_of(number: float) -> Decimal:
    """A number as it was written. An exponent past all bounds gives NaN."""
    if isinstance(number, int):
        return Decimal(number)
    return Decimal(number.literal if isinstance(number, Numeral) else repr(number), EXACT)


def amount(value: Slot) -> Decimal | None:
    """What a number, or a text such as "1200.50", counts as. Nothing else can be put in order."""
    if isinstance(value, str):
        return Decimal(value) if _PLAIN_DECIMAL.fullmatch(value) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    number = decimal_of(value)
    return number if number.is_finite() and abs(number.adjusted()) <= _LARGEST_EXPONENT else None
