"""What an agent is told when the passage that it wants replaced is not in the text.

Only text from the agent's view comes here, so what is quoted back is what it has been shown.
"""

from collections import Counter

from payload_fx.edits.text import words
from payload_fx.problems import quote

_QUOTED_CHARACTERS = 240


def nearest_passage(text: str, wanted: str) -> str | None:
    """The run of words, as long as `wanted`, that shares the most with it, if that is at least half."""
    sought = Counter(word[0].casefold() for word in words(wanted))
    found, width = words(text), sought.total()
    spellings = [word[0].casefold() for word in found]
    window: Counter[str] = Counter()
    shared = 0
    best, best_start = (0, False), 0
    opening = next(iter(sought), None)
    for end, word in enumerate(spellings if width else ()):
        window[word] += 1
        shared += window[word] <= sought[word]
        if end >= width:
            gone = spellings[end - width]
            shared -= window[gone] <= sought[gone]
            window[gone] -= 1
        start = max(end - width + 1, 0)
        if (score := (shared, spellings[start] == opening)) > best:
            best, best_start = score, start
    if not width or 2 * best[0] < width:
        return None
    return text[found[best_start].start() : found[min(best_start + width, len(found)) - 1].end()]


def hint(text: str, wanted: str) -> str:
    """The end of the message. A long passage is quoted from near where it departs from `wanted`."""
    if (passage := nearest_passage(text, wanted)) is None:
        return ", nor is anything like it"
    same = next((n for n, (a, b) in enumerate(zip(passage, wanted.lstrip(), strict=False)) if a != b), 0)
    start = max(min(same - _QUOTED_CHARACTERS // 2, len(passage) - _QUOTED_CHARACTERS), 0)
    end = start + _QUOTED_CHARACTERS
    quoted = "..." * (start > 0) + quote(passage[start:end]) + "..." * (end < len(passage))
    return f"; the nearest passage is {quoted}"
