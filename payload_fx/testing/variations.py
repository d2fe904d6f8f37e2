"""Other values for a place: some that keep the format of the one that is there, and some that do not."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from math import isfinite

from payload_fx.testing.plain import distinct, is_number
from payload_fx.values import Plain
from payload_fx.values.numbers import amount

_RUNS = re.compile(r"[0-9]{1,18}|[^\W\d_]+")
_CANARY, _ODD_NUMBER = "payload-fx-canary", 7_204_918_653
_YEARS = range(1900, 2100)
_SCALES = (0, 1, -1, 5, 17, 50, 100, 700, 5000, 50_000, 10**6, 10**9, -(10**9))


def unlike(value: Plain) -> Plain:
    """Another scalar, of the same type and format where there is one, so that a check lets it by."""
    if isinstance(value, bool):
        return not value
    if is_number(value):
        return value + 1 if value + 1 != value else 0
    if isinstance(value, str) and value:
        shifted = "".join(map(_next_character, value))
        return shifted if shifted != value else value + "x"
    return "changed"


def _next_character(char: str) -> str:
    for first, count in (("0", 10), ("a", 26), ("A", 26)):
        if 0 <= (position := ord(char) - ord(first)) < count:
            return chr(ord(first) + (position + 1) % count)
    return "x" if char.isalpha() else char


def number_like(model: Plain, number: Decimal) -> Plain:
    """A number written as the model is: as text with as many decimals, or as a number."""
    if isinstance(model, str):
        return f"{number:.{len(model.partition('.')[2])}f}"
    if not isfinite(float(number)):
        return model
    return int(number) if number == int(number) and not isinstance(model, float) else float(number)


def around(model: Plain, limits: Sequence[Plain]) -> list[Plain]:
    """Numbers just above, at and just below each limit, written as the model is."""
    numbers = (number for limit in limits if (number := amount(limit)) is not None)
    steps = ((number, 1 if number == int(number) else Decimal("0.01")) for number in numbers)
    return [number_like(model, number + side * step) for number, step in steps for side in (1, 0, -1)]


def near(value: Plain) -> list[Plain]:
    """Scalars of the same type and format."""
    if isinstance(value, bool) or value is None:
        return [unlike(value)]
    if (number := amount(value)) is not None and not str(value).startswith("00"):
        scaled = [number + 1, number * 10 + 7, number - 1, number * 2, -number, *map(Decimal, _SCALES)]
        parts = [number * Decimal(share) for share in ("0.5", "0.1", "0.9", "1.1")]
        fractions = [Decimal(text) for text in ("0.05", "0.5", "0.95")] * (number != int(number))
        scaled += [part if number != int(number) else Decimal(int(part)) for part in parts] + fractions
        return [unlike(value), *(number_like(value, other) for other in scaled)]
    return [unlike(value), *_with_one_run_changed(value)]


def _with_one_run_changed(text: str) -> Iterator[str]:
    """One word or number at a time, so that a date stays a date and an address an address."""
    runs = [*_RUNS.finditer(text)]
    for run in (*runs[:6], *runs[6:][-2:]):
        others = [unlike(run[0])]
        if run[0].isdecimal():
            number = int(run[0])
            numbers = [number + 1, abs(number - 1), *((1930, 2020, 2090) if number in _YEARS else (1, 11))]
            others += (str(other).zfill(len(run[0])) for other in numbers)
        yield from (text[: run.start()] + other + text[run.end() :] for other in others)


def _with_one_character_changed(text: str) -> list[str]:
    """These keep all the rest, such as the last four digits that an agent may see."""
    positions = [*range(len(text))]
    return [text[:n] + _next_character(text[n]) + text[n + 1 :] for n in positions[:20] + positions[20:][-8:]]


def variations(value: Plain, known: Sequence[Plain]) -> list[Plain]:
    """What else a place could hold, the most telling first. `known` are values that the code may test for."""
    texts = [other for other in known if isinstance(other, str)]
    record = dict.fromkeys(texts, "filler")
    found: list[Plain]
    if isinstance(value, dict):
        found = [{**value, "another": "filler"}, {}, None, record | value]
    elif isinstance(value, list):
        items = value or ["filler"]
        found = [[*value, items[-1]], value[1:], [], None, value[::-1], (items * 12)[: len(value) + 12]]
        found += [[*value, record], [*value, 1]]
        found += ([*value, text] for text in texts if all(isinstance(item, str) for item in value))
    elif isinstance(value, bool):
        found = [not value, None]
    elif value is None:
        found = [_CANARY, _ODD_NUMBER, True, "2001-02-03", ["filler"], {"a": 1} | record, *known]
    elif is_number(value):
        found = [*near(value)[:3], 0, None, _ODD_NUMBER, *near(value), *around(value, known), "filler"]
        found += map(int, _with_one_character_changed(str(value)) if isinstance(value, int) else ())
    else:
        changed = _with_one_character_changed(value)
        found = [unlike(value), _CANARY, None, "", *changed[:1], *changed[-1:], *changed, *near(value)]
        found += [value + value[-1:], value[: max(2, len(value) // 2)], value + " q" * 300]
        # Escaping, a line's end or a budget for the whole prompt can each undo a redaction.
        found += [f"{value[:1]}{odd}{value[1:]}" for odd in ("\n", "\"\\é<&' ", " q" * 10_000)]
        found += [value.swapcase(), re.sub(r"\W", "", value), _ODD_NUMBER]
        found += around(value, known) if amount(value) is not None else []
        found += [*texts, *(value + text for text in texts[:20])]
    return [other for other in distinct(found) if repr(other) != repr(value)]
