"""What patterns allow inside a scope, and a search of all the places that they tell apart.

Every verdict here is the matcher's own, so the tools cannot drift from the view and the gate.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Final, NamedTuple, TypeAlias

from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import ADD, DELETE, Pattern
from payload_fx.paths.syntax import Wildcard, scope_parts
from payload_fx.problems import Location, Refusal, Segment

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
    def of(cls, patterns: Iterable[Pattern], scope: tuple[str, ...] = ()) -> "Reach":
        # Compiled afresh: a search knows a state by its identity, which a full cache would not keep.
        return cls(Rules(patterns).root, Rules([Pattern(scope_parts(scope))]).root)

    @property
    def allowed(self) -> int:
        return self.rules.allowed & self.scope.allowed

    @property
    def allowed_throughout(self) -> int:
        return self.rules.allowed_throughout & self.scope.allowed

    @property
    def possible(self) -> int:
        return self.rules.possible & self.scope.possible

    def child(self, segment: Segment) -> "Reach":
        return Reach(self.rules.child(segment), self.scope.child(segment))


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
        for segment in distinct_segments(state, other):
            budget.spend()
            below = tuple(reach.child(segment) for reach in state)
            if below not in seen:
                seen.add(below)
                queue.append(((*at, segment), below))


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
        return bool(state[0].possible & ~state[1].allowed_throughout)

    found = explore((wide, bound), is_open, budget)
    return next((at for at, (one, other) in found if one.allowed & ~other.allowed), None)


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
    length = next((n for n, part in enumerate(parts) if isinstance(part, Wildcard)), len(parts))
    return tuple(map(str, parts[:length]))
