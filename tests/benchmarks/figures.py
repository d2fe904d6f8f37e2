"""Timing a call, and printing what was measured."""

import gc
from dataclasses import dataclass
from itertools import count
from math import floor, inf, log10
from statistics import median

_LONG_CALL = 1.0
_LONG_PREPARATION = 0.005


def rounded(number):
    """Three digits, with no exponent."""
    digits = 2 - floor(log10(abs(number))) if number else 0
    return f"{round(number, digits):,.{min(max(digits, 0), 2)}f}"


class Seconds(float):
    def __str__(self):
        scale, unit = (1, "s") if self >= 1 else (1e3, "ms") if self >= 1e-3 else (1e6, "µs")
        return f"{rounded(self * scale)} {unit}"


@dataclass
class Ratio:
    value: float
    at_least: float = -inf
    at_most: float = inf
    unit: str = ""

    @property
    def has_target(self):
        return (self.at_least, self.at_most) != (-inf, inf)

    @property
    def is_missed(self):
        return not self.at_least <= self.value <= self.at_most

    def __str__(self):
        return rounded(self.value) + self.unit


def speedup(ours, theirs, at_least=-inf):
    return None if theirs is None else Ratio(theirs / ours, at_least=at_least)


def timed(call, clock, budget, prepare=None):
    """The median call of as many as fit the budget: at least three, unless they take over a second each.

    `prepare(turn)` makes each call's argument, off the clock. The collector stays on, but what was alive
    beforehand is set aside, so that no side pays for scanning the benchmark's own data.
    """
    gc.collect()
    gc.freeze()
    samples, start = [], clock()
    try:
        for turn in count(1):
            before = clock()
            arguments = () if prepare is None else (prepare(turn),)
            if clock() - before > _LONG_PREPARATION:
                gc.collect()  # Or the call would pay for a collection that the preparation has made due.
            before = clock()
            answer = call(*arguments)
            samples.append(clock() - before)
            del answer
            if clock() - start >= budget and (turn >= 3 or min(samples) > _LONG_CALL):
                return Seconds(median(samples))
    finally:
        gc.unfreeze()


def agree(what, ours, theirs):
    if ours != theirs:
        raise SystemExit(f"{what}: the answers differ, so their times cannot be compared")


def markdown(rows, *, marks_misses=True):
    """Each row maps a column's name to a cell. An empty cell was not measured."""

    def text(cell):
        is_bold = marks_misses and isinstance(cell, Ratio) and cell.is_missed
        return "" if cell is None else f"**{cell}**" if is_bold else str(cell)

    columns = list(dict.fromkeys(column for row in rows for column in row))
    cells = [[text(row.get(column)) for column in columns] for row in rows]
    lines = [columns, ["---"] + ["---:"] * (len(columns) - 1), *cells]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
