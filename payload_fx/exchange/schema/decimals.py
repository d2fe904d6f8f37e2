"""`multipleOf` on numbers as they are written in JSON. As binary floats, 19.99 is no multiple of 0.01."""

from decimal import Decimal


def is_multiple(number: str, unit: str) -> bool:
    """Both are JSON text. The work depends on how many digits they have, never on their exponents."""
    (digits, exponent), (unit_digits, unit_exponent) = _scientific(number), _scientific(unit)
    if not digits:
        return True
    if exponent < unit_exponent:
        return False
    # Powers of ten supply only twos and fives, and the unit has fewer of either than it has bits.
    shift = min(exponent - unit_exponent, unit_digits.bit_length())
    return digits * pow(10, shift, unit_digits) % unit_digits == 0


def _scientific(text: str) -> tuple[int, int]:
    """The digits with no sign or trailing zero, and the power of ten that they are multiplied by."""
    mantissa, _, exponent = text.lower().lstrip("-").partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = (whole + fraction).rstrip("0")
    # `int` refuses very long text, which raised limits let in. `Decimal` does not.
    return int(Decimal(digits or 0)), int(Decimal(exponent or 0)) + len(whole) - len(digits)
