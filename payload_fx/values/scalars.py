"""What a place can hold besides a container or a built-in scalar."""

from enum import Enum
from typing import Any, Final, TypeAlias

Plain: TypeAlias = Any
"""Ordinary dicts, lists and scalars. It is `Any` for the reason that the result of `json.loads` is."""


class Absent(Enum):
    """The mark of a place that holds nothing, which `None` cannot be since `null` is a value."""

    ABSENT = "absent"

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = Absent.ABSENT


# What may be among the numbers of a value, as bits.
SPELLED = 1
"""A `Numeral`."""
ROUNDED = 2
"""A `Numeral` that says more than its float can hold."""
SHORT_FLOAT = 16
"""The characters in a point and 15 digits, which a float always holds."""


class Numeral(float):
    """A number from JSON text that Python would print otherwise, such as `12.00`. It keeps its literal.

    Only `dumps` looks at the literal. In comparisons, digests and arithmetic it is the nearest float.
    """

    __slots__ = ("literal", "traits")
    literal: str
    traits: int

    def __reduce__(self) -> tuple[object, ...]:
        return read_float, (self.literal,)


def read_float(literal: str) -> float:
    """A plain float, unless that would lose the literal."""
    number = float(literal)
    if repr(number) == literal:
        return number
    numeral = Numeral(number)
    numeral.literal = literal
    numeral.traits = SPELLED | ROUNDED if len(literal) > SHORT_FLOAT or "e" in literal.lower() else SPELLED
    return numeral
