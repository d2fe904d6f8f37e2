"""The sum of the numbers that a pattern names, kept up by the change.

Containers and the runs of long lists remember their part of a sum, and a later version shares most of them.
A wide object has no runs, so its sum is that of the version summed last, corrected for what differs.
"""

from collections.abc import Iterable
from decimal import Decimal
from functools import reduce
from itertools import starmap
from typing import NamedTuple

from payload_fx.paths.lookup import child, parts_of
from payload_fx.paths.patterns import Part, fits
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot
from payload_fx.values.containers import remembered
from payload_fx.values.numbers import EXACT, amount
from payload_fx.values.wide import Base, Revision, with_latest


class _Tally(NamedTuple):
    total: Decimal = Decimal(0)
    unclear: int = 0
    """How many places hold no number, or lie in an item of which a selector cannot tell."""

    def plus(self, other: "_Tally") -> "_Tally":
        return _Tally(EXACT.add(self.total, other.total), self.unclear + other.unclear)

    def minus(self, other: "_Tally") -> "_Tally":
        return _Tally(EXACT.subtract(self.total, other.total), self.unclear - other.unclear)


class _Question(NamedTuple):
    parts: tuple[Part, ...]
    reached: frozenset[tuple[int, bool]]
    """How many parts can have matched on the way to a place, and whether for sure."""

    @classmethod
    def of(cls, parts: tuple[Part, ...], reached: Iterable[tuple[int, bool]]) -> "_Question":
        found = set()
        for position, is_sure in reached:
            found.add((position, is_sure))
            while parts[position : position + 1] == (Wildcard.DEEP,):
                found.add((position := position + 1, is_sure))
        return cls(parts, frozenset(found))

    def below(self, segment: Segment, item: Slot) -> "_Question":
        reached = []
        for position, is_sure in self.reached:
            part = self.parts[position] if position < len(self.parts) else None
            if part is Wildcard.DEEP:
                reached.append((position, is_sure))
            elif isinstance(part, Select):
                reached += (
                    [] if (answer := part.test(item)) is False else [(position + 1, is_sure and bool(answer))]
                )
            elif part is not None and fits(part, segment):
                reached.append((position + 1, is_sure))
        return _Question.of(self.parts, reached)

    @property
    def next_parts(self) -> list[Part]:
        return [self.parts[position] for position, _ in self.reached if position < len(self.parts)]


def total(payload: Json, parts: tuple[Part, ...]) -> Decimal | None:
    """`None` if it cannot be told."""
    tally = _tally(payload, _Question.of(parts, [(0, True)]))
    return None if tally.unclear else tally.total


def _added(tallies: Iterable[_Tally]) -> _Tally:
    return reduce(_Tally.plus, tallies, _Tally())


def _tally(value: Slot, question: _Question) -> _Tally:
    if value is ABSENT or not question.reached:
        return _Tally()
    end = len(question.parts)
    if (end, True) in question.reached:
        return _Tally(unclear=1) if (number := amount(value)) is None else _Tally(number)
    if (end, False) in question.reached:
        return _Tally(unclear=1)
    names = {part for part in question.next_parts if isinstance(part, str | int)}
    if len(names) == len(question.next_parts):
        segments = {str(name) for name in names} if isinstance(value, JsonMap) else names
        named = ((segment, child(value, segment)) for segment in segments)
        return _added(_tally(part, question.below(segment, part)) for segment, part in named)
    if isinstance(value, JsonList) and not any(isinstance(name, int) for name in names):
        return _of_run(value, question)
    if isinstance(value, JsonMap) and isinstance(value._members, Base | Revision):
        return _of_wide(Revision.of(value._members), question)
    # A result is judged before it is measured, so an unmeasured object may be large.
    if isinstance(value, JsonMap) and value._height not in (1, 2):
        return remembered(value, question, _of_parts)
    return _of_parts(value, question)


def _of_parts(value: Json, question: _Question) -> _Tally:
    return _added(_tally(part, question.below(segment, part)) for segment, part in parts_of(value))


def _of_run(run: JsonList, question: _Question) -> _Tally:
    if run._shift:
        return _added(remembered(inner, question, _of_run) for inner in run._runs)
    return _added(_tally(item, question.below(0, item)) for item in run._items)


def _of_wide(now: Revision[Json], question: _Question) -> _Tally:
    def of(key: str, member: Slot) -> _Tally:
        return _tally(member, question.below(key, member))

    if last := now.base.sums.get(question):
        changes = now.base.changes(last[0], now.overlay)
        tally = _added([_Tally(*last[1:]), *(of(key, new).minus(of(key, old)) for key, old, new in changes)])
    else:
        tally = _added(starmap(of, now.items()))
    now.base.sums = with_latest(now.base.sums, question, (now.overlay, *tally))
    return tally
