"""What a `show` function gives the agent, as text, and whether two payloads make it differ.

An output may vary by itself, with a timestamp or a random id. So two outputs differ only if something is in
every output for one payload and in none for the other, over many calls that take turns.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise, zip_longest
from typing import TypeAlias

from returns.result import Failure, Result

from payload_fx import Handoff, Outcome
from payload_fx.problems import printable
from payload_fx.testing.plain import copied
from payload_fx.testing.user_code import call
from payload_fx.values import JsonList, JsonMap, Plain, thaw

Show: TypeAlias = Callable[[Plain], object]
"""From a payload to whatever the agent is given, such as a view or a prompt."""

_TURNS = 16
_DEEPEST = 100
_WORDS = re.compile(r"\w+|\S")
_FAILED = "Failure: "
_CONTEXT = 40


def output_of(show: Show, payload: Plain) -> str:
    result = call(show, copied(payload))
    if isinstance(result, Failure):
        return _FAILED + _rendered(result.failure())
    return _rendered(result)


def _rendered(output: object, depth: int = 0) -> str:
    """All that an output holds, also where its `repr` would leave that out."""
    if depth and type(output) in (str, int, bool):
        return repr(output)
    if isinstance(output, Result):
        output = output.value_or(None)
    if isinstance(output, Handoff | Outcome):
        output = output.view if isinstance(output, Handoff) else output.receipt
    if isinstance(output, JsonMap | JsonList):
        return repr(thaw(output))
    if isinstance(output, str | int | float | None) or depth > _DEEPEST:
        return output if isinstance(output, str) and not depth else repr(output)
    if isinstance(output, Mapping):
        return "{" + ", ".join(f"{key!r}: {_rendered(part, depth + 1)}" for key, part in output.items()) + "}"
    if isinstance(output, list | tuple | Iterator):
        return "[" + ", ".join(_rendered(part, depth + 1) for part in output) + "]"
    if " object at 0x" in (text := repr(output)):
        is_printable = type(output).__str__ is not object.__str__
        return str(output) if is_printable else _rendered(getattr(output, "__dict__", None), depth + 1)
    return text


def tried(show: Show, payload: Plain) -> str | None:
    """The output, or `None` if the function raises, as it may on a payload that is not like the sample."""
    try:
        return output_of(show, payload)
    except Exception:
        return None


def difference(
    show: Show, payload: Plain, output: str, other: Plain, excuses: Callable[[str], bool] = lambda _: False
) -> tuple[str, str] | None:
    """An output for each of two payloads, if they differ. `output` is one that the first has given."""
    changed = tried(show, other)
    if changed is None or changed == output or changed.startswith(_FAILED) != output.startswith(_FAILED):
        return None
    if excuses(changed):
        return None
    only_first, only_second = _traits(output) - _traits(changed), _traits(changed) - _traits(output)
    for _ in range(_TURNS):
        output, changed = tried(show, payload) or "", tried(show, other) or ""
        first, second = _traits(output), _traits(changed)
        only_first, only_second = only_first & first - second, only_second & second - first
        if not (only_first or only_second):
            return None
    return output, changed


def _traits(output: str) -> set[object]:
    """The whole text, and its words and pairs of words, each with the number of times that it occurs."""
    words = _WORDS.findall(output)
    return {output, *Counter(words).items(), *Counter(pairwise(words)).items()}


def excerpts(first: str, second: str) -> list[str]:
    """Both texts, around the first place where they differ."""
    unequal = (n for n, (a, b) in enumerate(zip_longest(first, second)) if a != b)
    start = max(0, next(unequal, 0) - _CONTEXT)
    end = start + 2 * _CONTEXT
    cut = ("..." * bool(start) + text[start:end] + "..." * (len(text) > end) for text in (first, second))
    return [printable(text) for text in cut]
