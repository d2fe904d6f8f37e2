"""The name of a place in a payload, and how text that came from outside is printed.

This sits below every layer because any refusal may have to name a place.
"""

import json
import re
from typing import TypeAlias

Segment: TypeAlias = str | int
Location: TypeAlias = tuple[Segment, ...]
"""Keys and indices from the root down. Its printed form is called a path."""

_BARE_KEY = re.compile(r"(?![0-9]+\Z|[! ])[^.\[\]*:]+(?<! )")


def printable(text: str) -> str:
    """Escape whatever a terminal or a prompt would act on: line breaks, escape codes, direction marks."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text).replace(
        "\x7f", "\\u007f"
    )


def quote(text: str) -> str:
    """A JSON string literal that is safe to print."""
    return printable(json.dumps(text, ensure_ascii=False))


def format_segment(segment: Segment) -> str:
    """One step of a path, with the dot or brackets that join it to the step before."""
    if isinstance(segment, int):
        return f"[{segment}]"
    if _BARE_KEY.fullmatch(segment) and segment.isprintable():
        return "." + segment
    return f"[{quote(segment)}]"


def format_path(at: Location) -> str:
    """Print a location so that it reads back as itself. The root is the empty string."""
    return "".join(map(format_segment, at)).removeprefix(".")


def name_place(path: str) -> str:
    """A path as part of a sentence, where the root's empty string would be lost."""
    return path or "the payload root"
