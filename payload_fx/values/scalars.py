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
