"""Patterns as sets of places: which may meet, which holds which, and what two have in common."""

from collections.abc import Iterable
from functools import cache
from typing import TypeAlias

from attrs import frozen

from payload_fx.paths.patterns import Part, Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.policy_tools.reach import Budget


@frozen
class OnlyIndex:
    """What `[*]` and `[3]` have in common. No pattern says it, since `[3]` matches the key "3" too."""

    index: int


Stem: TypeAlias = tuple[Part, ...]
Common: TypeAlias = tuple[Part | OnlyIndex, ...]


def stem_of(pattern: Pattern) -> Stem:
    stem = pattern.stem
    while stem and stem[-1] is Wildcard.DEEP:
        stem = stem[:-1]
    return stem


def pattern_of(stem: Stem, operations: int, *, excludes: bool = False) -> Pattern:
    """A pattern loses one last wildcard, so a stem that ends in one is given another."""
    spare = (Wildcard.ANY,) if not stem or isinstance(stem[-1], Wildcard) else ()
    return Pattern(stem + spare, operations, excludes)


class Neighbours:
    """Finds the patterns that may share a place with one, without trying every pair."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        self._patterns = list(patterns)
        self._ending: dict[tuple[str, ...], list[int]] = {}
        self._passing: dict[tuple[str, ...], list[int]] = {}
        for position, pattern in enumerate(self._patterns):
            start = _literal_start(pattern)
            self._ending.setdefault(start, []).append(position)
            for length in range(len(start)):
                self._passing.setdefault(start[:length], []).append(position)

    def positions(self, pattern: Pattern) -> list[int]:
        start = _literal_start(pattern)
        above = (p for length in range(len(start) + 1) for p in self._ending.get(start[:length], ()))
        return sorted([*above, *self._passing.get(start, ())])

    def of(self, pattern: Pattern) -> list[Pattern]:
        return [self._patterns[position] for position in self.positions(pattern)]


def plainly_holds(outer: Stem, inner: Stem, budget: Budget) -> bool:
    """True only if `outer` covers all that `inner` does. It misses odd cases: `*.**.a` holds `**.*.a`."""

    @cache
    def holds(i: int, j: int) -> bool:
        budget.spend()
        if i == len(outer) or j == len(inner):
            return i == len(outer)
        if outer[i] is Wildcard.DEEP:
            return holds(i + 1, j) or holds(i, j + 1)
        return (
            inner[j] is not Wildcard.DEEP
            and _common_part(outer[i], inner[j]) == inner[j]
            and holds(i + 1, j + 1)
        )

    return holds(0, 0)


def common(one: Stem, other: Stem, budget: Budget) -> tuple[Common, ...]:
    """Stems that together cover exactly the places that both of these cover."""

    @cache
    def rest(i: int, j: int) -> tuple[Common, ...]:
        if i == len(one) or j == len(other):
            return (one[i:] + other[j:],)
        head: Part | OnlyIndex | None
        if one[i] is Wildcard.DEEP and other[j] is Wildcard.DEEP:
            skipped: tuple[Common, ...] = ()
            head, tails = Wildcard.DEEP, rest(i + 1, j) + rest(i, j + 1)
        elif one[i] is Wildcard.DEEP:
            skipped, head, tails = rest(i + 1, j), other[j], rest(i, j + 1)
        elif other[j] is Wildcard.DEEP:
            skipped, head, tails = rest(i, j + 1), one[i], rest(i + 1, j)
        else:
            skipped, head = (), _common_part(one[i], other[j])
            tails = () if head is None else rest(i + 1, j + 1)
        budget.spend(1 + len(skipped) + len(tails))
        return (
            skipped if head is None else tuple(dict.fromkeys((*skipped, *((head, *tail) for tail in tails))))
        )

    if plainly_holds(one, other, budget):
        return (other,)
    return (one,) if plainly_holds(other, one, budget) else rest(0, 0)


def _common_part(one: Part, other: Part) -> Part | OnlyIndex | None:
    for wide, slim in ((one, other), (other, one)):
        if wide is Wildcard.ANY or wide == slim or (isinstance(wide, int) and str(wide) == slim):
            return slim
        if wide is Wildcard.INDEX and isinstance(slim, int):
            return OnlyIndex(slim)
    return None


def _literal_start(pattern: Pattern) -> tuple[str, ...]:
    parts = pattern.parts
    length = next((n for n, part in enumerate(parts) if isinstance(part, Wildcard)), len(parts))
    return tuple(map(str, parts[:length]))
