"""How alike two pieces of content are, in any language: by their words, and by their pairs of words."""

import re
from collections.abc import Hashable, Iterator, Sequence, Set
from itertools import pairwise

from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, dumps

# Thai, Lao, Burmese, Khmer, kana and Han put no space between words, so each character counts as one.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def word_pairs(found: Sequence[str]) -> set[Hashable]:
    """Unrelated texts share many words but few pairs of them. A lone word stands for itself."""
    return set(pairwise(found)) if len(found) > 1 else set(found)


def overlap(one: Set[Hashable], other: Set[Hashable]) -> float:
    """From 0 for nothing in common to 1 for the same."""
    return 2 * len(one & other) / (len(one) + len(other) or 1)


def weight(text: str) -> int:
    """About how much a text says. UTF-8 gives a Chinese character the weight of three Latin letters."""
    return len(text.encode(errors="replace"))


def texts_in(value: Slot) -> Iterator[str]:
    """Every string in a value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, JsonMap | JsonList):
        for part in value.values() if isinstance(value, JsonMap) else value:
            yield from texts_in(part)


def wording(value: Slot) -> str:
    """All that a value says, as one text: its keys, strings and numbers."""
    if isinstance(value, JsonMap):
        return "\n".join(f"{key}\n{wording(member)}" for key, member in value.items())
    if isinstance(value, JsonList):
        return "\n".join(map(wording, value))
    return "" if value is ABSENT else value if isinstance(value, str) else dumps(value)
