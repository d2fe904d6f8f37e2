"""What one agent can see or do that another cannot, and how one agent's writes reach another.

Each answer holds for all payloads. Where an exact one would be costly, it errs towards "it can".
`flows.py` joins the answers into chains.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from attrs import evolve, frozen
from toolz import unique

from payload_fx.access.policy import Guard
from payload_fx.access.sight import selected_fields
from payload_fx.paths.patterns import APPEND, DELETE, Part, Pattern, Stem
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard, scope_parts
from payload_fx.policy_tools.compare import implies
from payload_fx.policy_tools.reach import Budget, Reach, State, distinct_segments, distinct_steps, explore
from payload_fx.policy_tools.schemas import keeps_schema
from payload_fx.problems import Location
from payload_fx.records import Record

Action: TypeAlias = Literal["reads", "writes", "opens", "sees_shape", "tests"]

_ANY_KEY = "\0"


@frozen
class FlowStep(Record):
    """One thing that an agent does along a `Flow`. It could do so at any of the `paths`."""

    agent: str
    action: Action
    paths: tuple[str, ...]


Steps: TypeAlias = tuple[FlowStep, ...]


class Opened(NamedTuple):
    """An agent's patterns once others' writes have moved items into them, and one such write."""

    reach: Reach
    by: FlowStep


class Agent:
    """One policy among several. `team` holds them all, and `region` is the places that are asked about."""

    def __init__(
        self, name: str, guard: Guard, team: Sequence["Agent"], region: Reach, budget: Budget
    ) -> None:
        self.name, self.guard, self._team, self._region, self._budget = name, guard, team, region, budget
        self.reads = Reach.of(guard.read.patterns, guard.scope, guard.read.masks)
        self.writes = Reach.of(guard.write.patterns, guard.scope)
        in_place = (evolve(p, operations=p.operations & ~APPEND) for p in guard.write.patterns)
        # Without `:append`, whose new items hold nothing old.
        self._rewrites = Reach.of((p for p in in_place if p.operations), guard.scope)

    def learns(self, other: "Agent") -> Iterator[tuple[str, Steps]]:
        """The ways in which this agent can learn more of the region than the other may read."""

        def excess(*sight: Reach) -> str | None:
            return self._first((self._region, other.reads, *sight), _shows_more, _may_show_more)

        if other is not self and (path := excess(self.reads)) is not None:
            yield path, (FlowStep(self.name, "reads", (path,)),)
        if (opened := self._opened_reads) and (path := excess(opened.reach)) is not None:
            yield path, (opened.by, FlowStep(self.name, "reads", (path,)))
        for tested in self._tested:
            if (path := excess(tested)) is not None:
                yield path, (FlowStep(self.name, "tests", (path,)),)
                return

    def changes(self, other: "Agent") -> Iterator[tuple[str, Steps]]:
        """The ways in which this agent can change the region as the other may not."""

        def excess(theirs: Reach, mine: Reach) -> str | None:
            return self._first((self._region, theirs, mine), _allows_more, _may_allow_more)

        if other is not self and (path := excess(self._free_of(other), self.writes)) is not None:
            yield path, (FlowStep(self.name, "writes", (path,)),)
        if (opened := self._opened_writes) and (path := excess(other.writes, opened.reach)) is not None:
            yield path, (opened.by, FlowStep(self.name, "writes", (path,)))

    def hands_content(self, reader: "Agent") -> Steps:
        """Writes that the reader is shown, or nothing."""
        sights: list[tuple[Reach, Steps]] = [(reader.reads, ())]
        sights += [(opened.reach, (opened.by,))] if (opened := reader._opened_reads) else []
        for reach, opening in sights:
            if self._meets(self.writes, reach) is not None:
                found = (self._meets(grant, reach) for grant in self._each_grant)
                paths = tuple(unique(path for path in found if path is not None))
                return FlowStep(self.name, "writes", paths), *opening, FlowStep(reader.name, "reads", paths)
        return ()

    def hands_hints(self, reader: "Agent") -> Steps:
        """Writes that the reader is not shown, but can tell apart, or nothing."""
        sight = reader._opened_reads.reach if reader._opened_reads else reader.reads
        if (path := self._first((self.writes, sight), self._shows_shape, _all_possible)) is not None:
            return FlowStep(self.name, "writes", (path,)), FlowStep(reader.name, "sees_shape", (path,))
        for tested in reader._tested:
            if (path := self._meets(self.writes, tested)) is not None:
                return FlowStep(self.name, "writes", (path,)), FlowStep(reader.name, "tests", (path,))
        return ()

    def _first(
        self, start: State, is_found: Callable[[State], object], is_open: Callable[[State], bool]
    ) -> str | None:
        places = explore(start, is_open, self._budget, _ANY_KEY)
        return next((_named(at) for at, state in places if is_found(state)), None)

    def _meets(self, writes: Reach, sight: Reach) -> str | None:
        return self._first((writes, sight), lambda s: s[0].allowed and _shows_content(s[1]), _all_possible)

    def _shows_shape(self, state: State) -> bool:
        """A mask hides no key and no `null`, and a view keeps a list's length and the keys that lead on."""
        writes, sight = state
        if not _all_possible(state):
            return False
        if writes.allowed and sight.allowed:
            return True
        for segment, item in distinct_steps(state, self._budget, _ANY_KEY):
            if isinstance(segment, int):
                if writes.appended(segment, item).allowed:
                    return True
            elif segment == _ANY_KEY:
                below = writes.child(segment, item), sight.child(segment, item)
                if self._first(below, _makes_what_is_shown, _all_possible) is not None:
                    return True
        return False

    def _free_of(self, other: "Agent") -> Reach:
        """The other's write patterns, less the places where it has a rule or a schema that this one lacks."""
        mine, theirs = self.guard, other.guard
        self._budget.spend(len(mine.rules) * len(theirs.rules))
        held = [rule.at.parts for rule in theirs.rules if not any(implies(own, rule) for own in mine.rules)]
        held += [] if keeps_schema(mine, theirs) else [scope_parts(theirs.scope)]
        barred = [_covering(_loosened(parts), excludes=True) for parts in held]
        return Reach.of((*theirs.write.patterns, *barred), theirs.scope) if barred else other.writes

    @cached_property
    def _each_grant(self) -> list[Reach]:
        exclusions = [p for p in self.guard.write.patterns if p.excludes]
        grants = (p for p in self.guard.write.patterns if not p.excludes)
        return [Reach.of((grant, *exclusions), self.guard.scope) for grant in grants]

    @cached_property
    def _tested(self) -> list[Reach]:
        """The places that decide what this agent is shown or may write, so that each try tells it a bit."""
        guard = self.guard
        sources = [bound.source for rule in guard.rules for bound in rule.bounds if bound.source]
        listed = (*guard.read.patterns, *guard.write.patterns, *guard.depends.patterns, *sources)
        patterns = (*listed, *(p for p, _ in guard.read.masks), *(rule.at for rule in guard.rules))
        judged_by_old_value = (
            rule.at
            for rule in guard.rules
            if rule.steps or any(b.source for b in rule.bounds) or any(selected_fields(rule.at.parts))
        )
        fields = (field for pattern in patterns for field in selected_fields(pattern.parts))
        places = (*fields, *(pattern.parts for pattern in (*sources, *judged_by_old_value)))
        return [Reach.of(_exactly(parts)) for parts in unique(map(_loosened, places))]

    @cached_property
    def _opened_reads(self) -> Opened | None:
        return self._opened(self.guard.read.patterns, self.guard.read.masks)

    @cached_property
    def _opened_writes(self) -> Opened | None:
        return self._opened(self.guard.write.patterns, ())

    def _opened(self, patterns: Iterable[Pattern], masks: Iterable[tuple[Pattern, int]]) -> Opened | None:
        """A selector or an index counts for nothing if some agent can change which items it picks."""
        levers: list[FlowStep] = []

        def movable(stem: Stem, *, restricts: bool) -> list[int]:
            found = {n: self._lever(stem[:n], part, restricts=restricts) for n, part in enumerate(stem)}
            levers.extend(lever for lever in found.values() if lever)
            return [n for n, lever in found.items() if lever]

        kept = []
        for pattern in patterns:
            moved = movable(pattern.stem, restricts=pattern.excludes)
            if not (moved and pattern.excludes):
                parts = (Wildcard.ANY if n in moved else part for n, part in enumerate(pattern.stem))
                kept.append(evolve(pattern, parts=(*parts, Wildcard.ANY)))
        masks = [mask for mask in masks if not movable(mask[0].stem, restricts=True)]
        depth = min(movable(scope_parts(self.guard.scope), restricts=False), default=None)
        return Opened(Reach.of(kept, self.guard.scope[:depth], masks), levers[0]) if levers else None

    def _lever(self, above: Stem, part: Part, *, restricts: bool) -> FlowStep | None:
        """A write that brings an old item under this part of a grant, or out from under a restriction."""
        above, targets = _loosened(above), []
        entry = Wildcard.INDEX if self._is_list(above) else Wildcard.ANY
        if isinstance(part.only if isinstance(part, Select) else part, int):
            targets.append(_exactly((*above, Wildcard.INDEX)))
        for condition in part.conditions if isinstance(part, Select) else ():
            picked, every = ((*above, step, condition.key) for step in (part, entry))
            place = picked if restricts else every
            # Only `!=` tells a missing field from the object that a write beneath the field would make.
            covered = [_covering(place)] if condition.op == "!=" else _exactly(place)
            is_apart = restricts or Wildcard.DEEP in above
            targets.append(covered if is_apart else [*covered, _covering(picked, excludes=True)])
        for target in map(Reach.of, targets):
            for agent in self._team:
                start = target, agent.writes, agent._rewrites
                if (path := self._first(start, _is_rewritten, lambda s: _all_possible(s[:2]))) is not None:
                    return FlowStep(agent.name, "opens", (path,))
        return None

    def _is_list(self, parts: Stem) -> bool:
        """Whether the question takes this place for a list, into whose items `:append` does not reach."""
        region = self._region
        for part in parts:
            if not isinstance(part, str):
                return False
            region = region.child(part)
        keys = (key for key in distinct_segments((region,)) if isinstance(key, str))
        return bool(region.child(0).possible) and not any(region.child(key).possible for key in keys)


def _all_possible(state: State) -> bool:
    return all(reach.possible for reach in state)


def _shows_content(sight: Reach) -> bool:
    return bool(sight.allowed) and (sight.rules.mask is None or sight.rules.mask.kept > 0)


def _shows_more(state: State) -> bool:
    region, theirs, mine = state
    return bool(region.allowed) and _shows_content(mine) and (not theirs.allowed or mine.unmasks(theirs))


def _may_show_more(state: State) -> bool:
    region, theirs, mine = state
    return bool(region.possible and mine.possible and not theirs.allowed_throughout)


def _allows_more(state: State) -> bool:
    region, theirs, mine = state
    return bool(region.allowed and mine.beyond(theirs))


def _may_allow_more(state: State) -> bool:
    region, theirs, mine = state
    is_hemmed = mine.possible & ~theirs.allowed_throughout or theirs.rules.excluded_below
    return bool(region.possible and mine.possible and is_hemmed)


def _makes_what_is_shown(state: State) -> bool:
    """The objects that lead to a permitted write are made for free."""
    writes, sight = state
    return bool(writes.possible & ~DELETE and sight.allowed)


def _is_rewritten(state: State) -> bool:
    target, writes, rewrites = state
    return bool(target.allowed and (rewrites.allowed or writes.allowed & APPEND))


def _loosened(parts: Stem) -> Stem:
    """Items can move and change, so any may come to stand where a selector or an index points."""
    return tuple(Wildcard.ANY if isinstance(part, Select | int) else part for part in parts)


def _covering(parts: Stem, *, excludes: bool = False) -> Pattern:
    """One more wildcard keeps a last one of `parts` from covering its container."""
    return Pattern((*parts, Wildcard.ANY), excludes=excludes)


def _exactly(parts: Stem) -> list[Pattern]:
    """These places without what is beneath them. After `**`, one of them can lie beneath another."""
    beneath = [] if Wildcard.DEEP in parts else [_covering((*parts, Wildcard.ANY), excludes=True)]
    return [_covering(parts), *beneath]


def _named(at: Location) -> str:
    return str(Pattern(tuple(Wildcard.ANY if segment == _ANY_KEY else segment for segment in at)))
