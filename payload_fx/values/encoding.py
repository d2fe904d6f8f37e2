"""Bytes, as editors and shells save them, to text."""

import codecs

from payload_fx.problems import Refusal

# The UTF-32 little-endian mark begins with the UTF-16 one, so it is tried first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32-LE"),
    (codecs.BOM_UTF32_BE, "UTF-32-BE"),
    (codecs.BOM_UTF16_LE, "UTF-16-LE"),
    (codecs.BOM_UTF16_BE, "UTF-16-BE"),
    (codecs.BOM_UTF8, "UTF-8"),
)


def decode(data: bytes) -> str:
    """Read UTF-8, UTF-16 or UTF-32, with or without a byte-order mark. No other encoding is guessed at."""
    mark, encoding = next((pair for pair in _MARKS if data.startswith(pair[0])), (b"", _unmarked(data)))
    data = data[len(mark) :]
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        before = data[: error.start].decode(encoding, "replace")
        if error.end == len(data) and ("end of data" in error.reason or "truncated" in error.reason):
            cause = "it ends in the middle of a character, so it was cut off or is in another encoding"
        elif encoding == "UTF-8":
            cause = "it looks like Windows-1252 (ANSI) or another legacy encoding"
        else:
            cause = "a character is damaged"
        where = line_and_column(before, len(before))
        raise Refusal(
            "bad_encoding", f"the text is not {encoding} at {where}: {cause}; save it as UTF-8"
        ) from None


def _unmarked(data: bytes) -> str:
    """A document begins with an ASCII character, so the zero bytes around it tell the encoding."""
    match tuple(data[:4]):
        case (0, 0, 0, first) if first:
            return "UTF-32-BE"
        case (first, 0, 0, 0) if first:
            return "UTF-32-LE"
        case (0, first, *_) if first:
            return "UTF-16-BE"
        case (first, 0, *_) if first:
            return "UTF-16-LE"
    return "UTF-8"


def line_and_column(text: str, offset: int) -> str:
    """Where an editor would show an offset, whichever line endings the text has."""
    breaks = text.count("\n", 0, offset) + text.count("\r", 0, offset) - text.count("\r\n", 0, offset)
    start = max(text.rfind("\n", 0, offset), text.rfind("\r", 0, offset))
    return f"line {breaks + 1}, column {offset - start}"
