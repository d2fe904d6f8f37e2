"""The mark of a place that holds nothing, which `None` cannot be since `null` is a value."""

from enum import Enum
from typing import Final


class Absent(Enum):
    ABSENT = "absent"

    def __repr__(self) -> str:
        return "ABSENT"


ABSENT: Final = Absent.ABSENT
