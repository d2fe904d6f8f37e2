"""Finding copies of some texts, in any case, Unicode form or depth of escapes."""

import re
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from payload_fx.ledger.format1 import value_text
from payload_fx.ledger.format2 import STAND_IN
from payload_fx.ledger.salted import children_of
from payload_fx.values import Json, JsonList, JsonMap

DISTINCT = 5
"""A shorter text turns up by chance."""

_HEX = "[0-9a-fA-F]"
# Those of JSON and of Python, in which models reply and validators quote.
_ESCAPE = re.compile(rf"""\\(?:(x{_HEX}{{2}}|u{_HEX}{{4}}|U00(?:0{_HEX}|10){_HEX}{{4}})|(["'\\/bfnrt]))""")
_ESCAPED = dict(zip("bfnrt", "\b\f\n\r\t", strict=True))
_MOST_UNESCAPINGS = 16
_ELLIPSIS = "..."
_FEW = 16
# Digits, and Latin, Greek and Cyrillic letters. Other scripts join words, or join particles to them.
_OF_A_WORD = "[0-9a-z\u00df-\u052f\u1e00-\u1fff]"
_EDGE = f"(?:(?<!{_OF_A_WORD})|(?!{_OF_A_WORD}))"


class Search:
    """`anywhere` is found as a part of any text, and `words` only where no word goes on around them."""

    def __init__(self, anywhere: Iterable[str], words: Iterable[str] = ()) -> None:
        self._sought = {folded(text) for text in anywhere} - {""}
        self._width = min(map(len, self._sought), default=0)
        self._lengths: dict[str, set[int]] = {}
        for text in self._sought:
            self._lengths.setdefault(text[: self._width], set()).add(len(text))
        choices = "|".join(sorted(re.escape(folded(word)) for word in set(words) if word))
        self._words = re.compile(f"{_EDGE}(?:{choices}){_EDGE}") if choices else None

    def finds(self, value: Json) -> bool:
        """Whether a text, a key or a number in the value holds a copy."""
        return any(self._holds(reading) for text in texts_in(value) for reading in _readings(text))

    def finds_clipped(self, value: Json) -> bool:
        """A message may cut what it quotes in the middle of a copy."""
        readings = (reading for text in texts_in(value) for reading in _readings(text))
        clipped = [reading for reading in readings if _ELLIPSIS in reading]
        ends = (end for text in self._sought for end in (text[:DISTINCT], text[-DISTINCT:]))
        return bool(clipped) and any(end in reading for end in ends for reading in clipped)

    def _holds(self, text: str) -> bool:
        if self._words is not None and self._words.search(text):
            return True
        if len(self._sought) <= _FEW:
            return any(sought in text for sought in self._sought)
        # One pass, however many values a place has held.
        return any(
            text[start : start + length] in self._sought
            for start in range(len(text))
            for length in self._lengths.get(text[start : start + self._width], ())
        )


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    # Turkish pairs its dotted and dotless i with other capitals than `casefold` does.
    plain = normalize("NFKC", text).casefold().replace("i\u0307", "i").replace("\u0131", "i")
    return normalize("NFKC", plain)


def texts_in(value: Json) -> Iterator[str]:
    """Its texts and keys, and its numbers as they are spelled."""
    if isinstance(value, JsonMap | JsonList):
        for child in children_of(value):
            yield from texts_in(child)
    elif isinstance(value, str):
        yield value
    elif value is not None and not isinstance(value, bool):
        yield value_text(value)


def _readings(text: str) -> Iterator[str]:
    """A reply can be JSON text that holds JSON text, and a key can be part of a JSON Pointer."""
    text = STAND_IN.sub("\0", text)
    for _ in range(_MOST_UNESCAPINGS):
        yield folded(text)
        if "~" in text:
            yield folded(text.replace("~1", "/").replace("~0", "~"))
        plainer, escapes = _ESCAPE.subn(_unescaped, text)
        if not escapes:
            return
        text = plainer.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if escape[1] else _ESCAPED.get(escape[2], escape[2])
