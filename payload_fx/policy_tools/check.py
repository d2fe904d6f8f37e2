"""Likely mistakes in policies, found with a sample payload."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.access.policy import Guard, PolicyLike
from payload_fx.exchange.handoff import checked_limits
from payload_fx.paths.lookup import child, fit, parts_of
from payload_fx.paths.patterns import EVERY_OPERATION, Part, Pattern, part_matches
from payload_fx.paths.syntax import Wildcard, format_pointer, scope_parts
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Reach, first_excess
from payload_fx.policy_tools.stems import Neighbours, Stem, stem_of
from payload_fx.policy_tools.table import READ, Spot, named_guards, survey
from payload_fx.problems import name_place, printable, quote, total
from payload_fx.records import Record
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Json, Limits, freeze

Kind: TypeAlias = Literal[
    "matches_nothing", "outside_scope", "wholly_excluded", "redundant", "write_only", "shared_write"
]


@frozen
class PolicyIssue(Record):
    """For the host: it names exclusions and hidden keys."""

    kind: Kind
    agents: tuple[str, ...]
    message: str
    pattern: str | None = None
    path: str | None = None

    def __str__(self) -> str:
        return f"{', '.join(map(printable, self.agents))}: {self.message}"


@total
def check_policies(
    payload: object,
    policies: Sequence[PolicyLike] | PolicyLike,
    *,
    max_steps: int = DEFAULT_STEPS,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[PolicyIssue, ...]:
    """Patterns that do nothing, places that can be written but not read, and places with several writers."""
    guards, budget = named_guards(policies, checked_limits(limits)), Budget(max_steps)
    frozen_payload = freeze(payload, limits)
    sample, root = _Sample(frozen_payload), survey(frozen_payload, list(guards.values()))
    issues: list[PolicyIssue] = []
    for number, (agent, guard) in enumerate(guards.items()):
        issues += _pattern_issues(agent, guard, sample, budget)
        issues += _write_only(agent, number, root)
    return (*issues, *_shared(tuple(guards), root, ()))


class _Sample:
    """Follows patterns through a payload, and remembers where each beginning led."""

    def __init__(self, payload: Json) -> None:
        self._reached: dict[Stem, list[Json]] = {(): [payload]}

    def miss(self, stem: Stem) -> str | None:
        """`None` if the stem matches some place, or else the end of a sentence that says it does not."""
        for length, part in enumerate(stem):
            values, start = self._reached[stem[:length]], stem[: length + 1]
            if start not in self._reached:
                self._reached[start] = _follow(values, part)
            if not self._reached[start]:
                return "matches nothing in the sample" + _hint(values, part)
        return None


def _follow(values: list[Json], part: Part) -> list[Json]:
    if not isinstance(part, Wildcard):
        fitted = ((value, segment) for value in values if part_matches(part, segment := fit(value, part)))
        return [found for value, segment in fitted if (found := child(value, segment)) is not ABSENT]
    if part is not Wildcard.DEEP:
        return [
            member for value in values for segment, member in parts_of(value) if part_matches(part, segment)
        ]
    reached, pending = {}, list(values)
    while pending:
        if id(value := pending.pop()) not in reached:
            reached[id(value)] = value
            pending += (member for _, member in parts_of(value))
    return list(reached.values())


def _hint(values: list[Json], part: Part) -> str:
    if not isinstance(part, str):
        return ""
    keys = sorted({key for value in values for key, _ in parts_of(value) if isinstance(key, str)})
    by_spelling = {key.casefold(): key for key in keys}
    if nearest := get_close_matches(part.casefold(), by_spelling, n=1):
        return f"; did you mean {quote(by_spelling[nearest[0]])} for {quote(part)}?"
    if _follow(_follow(values, Wildcard.INDEX), part):
        return f"; did you mean to put [*] before {quote(part)}?"
    return ""


def _pattern_issues(agent: str, guard: Guard, sample: _Sample, budget: Budget) -> Iterator[PolicyIssue]:
    if miss := sample.miss(scope_parts(guard.scope)):
        yield PolicyIssue(
            "matches_nothing", (agent,), f"the scope {quote(format_pointer(guard.scope))} {miss}"
        )
    lists = {"read": guard.read.patterns, "write": guard.write.patterns, "keys": [p for p, _ in guard.keys]}
    for name, patterns in lists.items():
        idle = {} if name == "keys" else _idle_grants(patterns, guard.scope, budget)
        for position, pattern in enumerate(patterns):
            miss = sample.miss(stem_of(pattern))
            if fault := idle.get(position, ("matches_nothing", miss) if miss else None):
                yield PolicyIssue(fault[0], (agent,), f"{name} pattern {pattern} {fault[1]}", str(pattern))


def _idle_grants(
    patterns: Sequence[Pattern], scope: tuple[str, ...], budget: Budget
) -> dict[int, tuple[Kind, str]]:
    """The grants that could all be struck out together, for any payload."""
    idle: dict[int, tuple[Kind, str]] = {}
    neighbours = Neighbours(patterns)

    def exceeds(wide: Sequence[Pattern], bound: Sequence[Pattern]) -> bool:
        budget.spend(len(wide) + len(bound))
        return first_excess(Reach.of(wide, scope), Reach.of(bound), budget) is not None

    for position, grant in reversed(list(enumerate(patterns))):
        if grant.excludes:
            continue
        near = [patterns[p] for p in neighbours.positions(grant) if p != position and p not in idle]
        left = [grant, *(pattern for pattern in near if pattern.excludes)]
        if not exceeds([grant], ()):
            idle[position] = "outside_scope", "lies outside the scope; patterns start at the payload root"
        elif not exceeds(left, ()):
            idle[position] = "wholly_excluded", "grants nothing, since exclusions cover all of it"
        elif not exceeds(left, [pattern for pattern in near if not pattern.excludes]):
            idle[position] = "redundant", "adds nothing to the other grants"
    return idle


def _write_only(agent: str, number: int, spot: Spot) -> Iterator[PolicyIssue]:
    if spot.here[number] & EVERY_OPERATION and not spot.here[number] & READ:
        extent = "read only in part" if spot.somewhere[number] & READ else "not read"
        yield PolicyIssue(
            "write_only", (agent,), f"{name_place(spot.path)} can be written but {extent}", path=spot.path
        )
    else:
        for below in spot.below:
            yield from _write_only(agent, number, below)


def _shared(agents: tuple[str, ...], spot: Spot, above: tuple[str, ...]) -> Iterator[PolicyIssue]:
    writers = tuple(agent for agent, mask in zip(agents, spot.here, strict=True) if mask & EVERY_OPERATION)
    if len(writers) > 1 and not set(writers) <= set(above):
        yield PolicyIssue("shared_write", writers, f"each can write {name_place(spot.path)}", path=spot.path)
    for below in spot.below:
        yield from _shared(agents, below, writers)
