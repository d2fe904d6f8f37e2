"""What patterns allow inside a scope, and a search of all the places that they tell apart.

Every verdict here is the matcher's own, so the tools cannot drift from the view and the gate.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import count, pairwise, product
from typing import Final, NamedTuple, TypeAlias

from toolz import groupby, unique

from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import ADD, APPEND, DELETE, UPDATE, Pattern
from payload_fx.paths.selectors import Condition
from payload_fx.paths.syntax import scope_parts
from payload_fx.problems import Location, Refusal, Segment
from payload_fx.values import ABSENT, Slot, make_map
from payload_fx.values.numbers import EXACT, amount

DEFAULT_STEPS: Final = 200_000


class Budget:
    """Bounds one call, since questions about patterns with `**` can take exponential work."""

    def __init__(self, max_steps: object) -> None:
        if not isinstance(max_steps, int) or isinstance(max_steps, bool) or max_steps < 1:
            raise Refusal("bad_option", "`max_steps` is a whole number above 0")
        self._most = self._left = max_steps

    def spend(self, steps: int = 1) -> None:
        self._left -= steps
        if self._left < 0:
            cause = f"no answer within {self._most} steps; simplify the patterns or allow more steps"
            raise Refusal("too_complex", cause)


class Reach(NamedTuple):
    """One list of patterns at one place. A scope limits it just as one more grant would."""

    rules: Coverage
    scope: Coverage

    @classmethod
    def of(
        cls,
        patterns: Iterable[Pattern],
        scope: tuple[str, ...] = (),
        masks: Iterable[tuple[Pattern, int]] = (),
    ) -> "Reach":
        # Compiled afresh: a search knows a state by its identity, which a full cache would not keep.
        return cls(Rules(patterns, masks=masks).root, Rules([Pattern(scope_parts(scope))]).root)

    @property
    def allowed(self) -> int:
        return self.rules.allowed if self.scope.allowed else 0

    @property
    def allowed_throughout(self) -> int:
        return self.rules.allowed_throughout & self.scope.allowed

    @property
    def possible(self) -> int:
        return self.rules.possible if self.scope.possible else 0

    def child(self, segment: Segment, item: Slot = ABSENT) -> "Reach":
        return Reach(self.rules.child(segment, item), self.scope.child(segment))

    def appended(self, index: int, item: Slot) -> "Reach":
        """A new last item, which `:append` lets in as `add` would."""
        below = self.child(index, item)
        is_let_in = self.scope.allowed and (
            (self.rules.grows and self.rules.appends(ADD)) or below.rules.appends(ADD)
        )
        return below._replace(rules=below.rules.granting(ADD)) if is_let_in else below

    def beyond(self, other: "Reach") -> int:
        """The operations that only this one allows here."""
        excess, mine, theirs = self.allowed & ~other.allowed & ~APPEND, self.rules, other.rules
        if self.scope.allowed and (mine.grows or theirs.excluded & APPEND):
            kinds = [
                kind for kind in (ADD, UPDATE) if mine.appends(kind) and (mine.grows or mine.allowed & kind)
            ]
            # `:append` also makes a text where there is none, which takes `add` otherwise.
            needs = (*kinds, *([ADD] if mine.grows and len(kinds) == 2 else ()))
            is_matched = (
                other.scope.allowed and theirs.appends(k) and (theirs.grows or theirs.allowed & k)
                for k in needs
            )
            excess |= 0 if all(is_matched) else APPEND
        return excess

    def unmasks(self, other: "Reach") -> bool:
        """Whether this one can show more of a value than the other's mask does."""
        mine, theirs = self.rules.mask, other.rules.mask
        return (
            bool(self.allowed)
            and theirs is not None
            and (mine is None or bool(mine.kept and mine.under(theirs) != mine))
        )


def barred_on_scope(at: Sequence[object]) -> int:
    """No reply can delete its own scope, or insert the list item that is its scope."""
    return DELETE | (ADD if at and isinstance(at[-1], int) else 0)


State: TypeAlias = tuple[Reach, ...]


def named_segments(state: Iterable[Reach]) -> set[Segment]:
    return {segment for reach in state for coverage in reach for segment in coverage.names}


def explore(
    start: State, is_open: Callable[[State], bool], budget: Budget, other: str = "other"
) -> Iterator[tuple[Location, State]]:
    """Each state that some place of some payload has, with its shortest path. It goes on from open ones."""
    seen = {start}
    queue: deque[tuple[Location, State]] = deque([((), start)])
    while queue:
        at, state = queue.popleft()
        yield at, state
        if not is_open(state):
            continue
        for segment, item in distinct_steps(state, budget, other):
            places = [tuple(reach.child(segment, item) for reach in state)]
            if isinstance(segment, int) and any(reach.possible & APPEND for reach in state):
                places.append(tuple(reach.appended(segment, item) for reach in state))
            for below in places:
                if below not in seen:
                    seen.add(below)
                    queue.append(((*at, segment), below))


def distinct_steps(state: State, budget: Budget, other: str = "other") -> Iterator[tuple[Segment, Slot]]:
    """Each kind of segment, with each kind of item that the selectors here tell apart."""
    by_key = groupby(
        lambda c: c.key, (c for reach in state for s in reach.rules.selectors for c in s.conditions)
    )
    values = [_distinct_values(conditions) for conditions in by_key.values()]
    for segment in distinct_segments(state, other):
        budget.spend()
        yield segment, ABSENT
        for fields in product(*values) if values else ():
            budget.spend()
            yield (
                segment,
                make_map({key: v for key, v in zip(by_key, fields, strict=True) if v is not ABSENT}),
            )


def _distinct_values(conditions: Sequence[Condition]) -> list[Slot]:
    """One value of a field for each way in which these conditions can come out."""
    points = sorted({number for condition in conditions if (number := amount(condition.value)) is not None})
    edges = [EXACT.subtract(points[0], 1), *points, EXACT.add(points[-1], 1)] if points else []
    between = [EXACT.multiply(EXACT.add(a, b), Decimal("0.5")) for a, b in pairwise(edges)]
    # With this many more zeros, a number's text is in order with the others but equal to none.
    zeros = "0" * max(len(condition.literal) for condition in conditions)
    texts = [f"{number:f}" for number in (*points, *between)]
    candidates: list[Slot] = [ABSENT, "?" + zeros, *(condition.value for condition in conditions)]
    candidates += (text + "." * ("." not in text) + zeros for text in texts)

    def answers(value: Slot) -> tuple[bool | None, ...]:
        item = make_map({} if value is ABSENT else {conditions[0].key: value})
        return tuple(condition.test(item) for condition in conditions)

    return list(unique(candidates, key=answers))


def distinct_segments(state: State, other: str = "other") -> list[Segment]:
    """One segment of each kind: the named ones, another index, and another key that is called `other`."""
    named = named_segments(state)
    other_index = next(index for index in count() if index not in named)
    other_key = next(key for key in (f"{other}{number or ''}" for number in count()) if key not in named)
    indices = sorted(segment for segment in named if isinstance(segment, int))
    keys = sorted(segment for segment in named if isinstance(segment, str))
    return [*indices, *keys, other_key, other_index]


def first_excess(wide: Reach, bound: Reach, budget: Budget) -> Location | None:
    """The shortest place where `wide` allows an operation that `bound` does not."""

    def is_open(state: State) -> bool:
        return bool(
            state[0].possible & ~state[1].allowed_throughout
            or (state[0].possible and state[1].rules.excluded_below)
        )

    found = explore((wide, bound), is_open, budget)
    return next((at for at, (one, other) in found if one.beyond(other) or one.unmasks(other)), None)


def exceeds(
    wide: Sequence[Pattern], bound: Sequence[Pattern], budget: Budget, scope: tuple[str, ...] = ()
) -> bool:
    return first_excess(Reach.of(wide, scope), Reach.of(bound), budget) is not None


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


def _literal_start(pattern: Pattern) -> tuple[str, ...]:
    parts = pattern.parts
    length = next((n for n, part in enumerate(parts) if not isinstance(part, str | int)), len(parts))
    return tuple(map(str, parts[:length]))
