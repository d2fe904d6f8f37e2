"""Users' text, cut into the pieces that the page styles: changed words, deceptive characters, omissions.

A piece is never markup. The template escapes it, and the script sets it as `textContent`.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias

import regex

from payload_fx.edits.text import changed_words

Style: TypeAlias = Literal["", "unseen", "lookalike", "gap", "break"]
Span: TypeAlias = tuple[int, int]

_JOINING_SCRIPTS = "Arab Syrc Nkoo Mong Deva Beng Guru Gujr Orya Taml Telu Knda Mlym Sinh Mymr Khmr"
_JOINING = "[" + "".join(rf"\p{{scx={script}}}" for script in _JOINING_SCRIPTS.split()) + "]"
_FLAGS = "|".join("".join(chr(0xE0000 + ord(c)) for c in name) for name in ("gbeng", "gbsct", "gbwls"))
_RIGHT_TO_LEFT = r"[\p{Bidi_Class=R}\p{Bidi_Class=AL}]"
# Invisible characters where ordinary writing has them. A second in a row is never ordinary.
_ORDINARY = (
    r"[\n\t]|\r(?=\n)",
    r"(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})",
    r"(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[0-9#*])\ufe0f(?=\u20e3)",
    rf"(?<=\U0001f3f4)(?:{_FLAGS})\U000e007f",
    r"(?<=\p{Han})[\ufe00-\ufe02\U000e0100-\U000e011f]",
    rf"(?<={_JOINING})[\u200c\u200d]",
    r"(?<=[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])\u200b",
    rf"(?<={_RIGHT_TO_LEFT}[^\p{{L}}\p{{DI}}]{{0,3}})(?<!\p{{DI}})[\u200e\u200f\u061c]",
)
_INVISIBLE = r"[\p{Cc}\p{DI}\p{Zl}\p{Zp}\p{Cn}\p{Co}\p{Cs}\ufff9-\ufffb]"
_AS_IF_LATIN = r"[\p{Cyrillic}\u039f\u03bf]"
_SPECIAL = regex.compile(
    rf"(?={_INVISIBLE})(?:{'|'.join(_ORDINARY)}|(?P<unseen>.))"
    rf"|(?P<lookalike>(?<=\p{{Latin}}){_AS_IF_LATIN}|{_AS_IF_LATIN}(?=\p{{Latin}}))",
    regex.DOTALL,
)
_ATTACHED = r"[\p{M}\u200c\u200d\p{Emoji_Modifier}\U000e0020-\U000e007f]"
_IN_WORD = r"(?![\p{Han}\p{Hira}\p{Kana}\p{Thai}])[\p{L}\p{M}]"
_INSEPARABLE = regex.compile(rf".{_ATTACHED}|[\u200c\u200d].|(?:{_IN_WORD}){{2}}|\p{{RI}}{{2}}|\r\n")
_LONGEST_WORD = 30
_SHORTEST_GAP = 80
_REWRITTEN = 10
"""Texts that share less than one part in this many have nothing to mark: all of it changed."""


class Piece(NamedTuple):
    text: str
    style: Style = ""
    is_changed: bool = False


class Room(NamedTuple):
    """How many characters are kept beside a change, and at each end of a change. `None` keeps all."""

    context: int
    change: int | None


def pieces(text: str, *, is_changed: bool = False) -> list[Piece]:
    """The whole text. Only a character that could deceive is replaced, by its code point."""
    found, done = [], 0
    is_plain = text.isascii() and text.isprintable()
    for match in () if is_plain else _SPECIAL.finditer(text):
        if match["unseen"]:
            special = Piece(f"U+{ord(match[0]):04X}", "unseen", is_changed)
        elif match["lookalike"]:
            special = Piece(match[0], "lookalike", is_changed)
        else:
            continue
        found += [Piece(text[done : match.start()], "", is_changed), special]
        done = match.end()
    return [piece for piece in (*found, Piece(text[done:], "", is_changed)) if piece.text]


def abridged(text: str, keep: int | None) -> list[Piece]:
    return list(_ends(text, keep, keep))


def compared(old: str, new: str, room: Room) -> tuple[list[Piece], list[Piece]]:
    """Both texts with their changed words marked. A long stretch that did not change is left out."""
    went, came, growth = [], [], 0
    for splice in changed_words(old, new):
        went.append((splice.start, splice.end))
        came.append((splice.start + growth, splice.start + growth + len(splice.text)))
        growth += splice.growth
    kept = len(old) - sum(end - start for start, end in went)
    if kept * _REWRITTEN < min(len(old), len(new)) or kept <= 1:
        return abridged(old, room.change), abridged(new, room.change)
    return list(_marked(old, went, room)), list(_marked(new, came, room))


def _marked(text: str, spans: Sequence[Span], room: Room) -> Iterator[Piece]:
    done = 0
    for number, (start, end) in enumerate(_widened(text, spans)):
        yield from _ends(text[done:start], room.context if number else 0, room.context)
        if text[start:end].isspace() and "\n" in text[start:end]:
            yield Piece("", "break", True)
        yield from _ends(text[start:end], room.change, room.change, is_changed=True)
        done = end
    yield from _ends(text[done:], room.context, 0)


def _widened(text: str, spans: Sequence[Span]) -> list[Span]:
    """A mark takes in a whole emoji or accented word, and runs on over a space to the next mark."""
    merged: list[Span] = []
    for start, end in spans:
        start, end = _whole(text, start, -1), _whole(text, end, 1)
        if merged and text[merged[-1][1] : start] in ("", " "):
            start = merged.pop()[0]
        merged.append((start, end))
    return merged


def _whole(text: str, at: int, step: int) -> int:
    """The nearest position in one direction where a cut breaks no joined characters."""
    for _ in range(_LONGEST_WORD):
        if at == 0 or not _INSEPARABLE.match(text[at - 1 : at + 1]):
            break
        at += step
    return at


def _ends(text: str, head: int | None, tail: int | None, *, is_changed: bool = False) -> Iterator[Piece]:
    if head is None or tail is None or len(text) <= head + tail + _SHORTEST_GAP:
        yield from pieces(text, is_changed=is_changed)
        return
    start, end = _between_words(text, head), _between_words(text, len(text) - tail)
    yield from pieces(text[:start], is_changed=is_changed)
    yield Piece(f"{end - start:,} more characters", "gap", is_changed)
    yield from pieces(text[end:], is_changed=is_changed)


def _between_words(text: str, at: int) -> int:
    space = text.find(" ", at, at + _LONGEST_WORD) if at else 0
    return _whole(text, at, 1) if space < 0 else space
