"""Likely mistakes in policies, found with a sample payload."""

from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.access.policy import Guard, PolicyLike
from payload_fx.exchange.schema import schema_defects
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import APPEND, EVERY_OPERATION, Part, Pattern, foreign_readings
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard, format_pointer, scope_parts
from payload_fx.policy_tools.probes import disclosures
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Neighbours, exceeds
from payload_fx.policy_tools.table import READ, Spot, named_guards, survey
from payload_fx.problems import name_place, printable, quote, total
from payload_fx.records import Record
from payload_fx.values import DEFAULT_LIMITS, Json, JsonList, JsonMap, Limits, freeze

Kind: TypeAlias = Literal[
    "matches_nothing", "outside_scope", "wholly_excluded", "redundant", "write_only", "shared_write",
    "bad_schema", "tells_hidden", "can_unhide",
]  # fmt: skip
_Faults: TypeAlias = dict[int, tuple[Kind, str]]


@frozen
class PolicyIssue(Record):
    """A likely mistake, from `check_policies`. It is for the host: it names exclusions and hidden keys."""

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
    """Likely mistakes in policies, found with a sample payload, as a tuple of `PolicyIssue`.

    Among them are patterns that do nothing, places that an agent can write but not read, and places with
    several writers. It fails as `Policy.from_json` and `freeze` do, with `bad_policy` for an empty list, and
    with `too_complex` after `max_steps`.

    >>> issues = fx.check_policies({"notes": ""}, {"agent": "clerk", "read": ["notes", "ntoes"]}).unwrap()
    >>> [(issue.kind, issue.pattern) for issue in issues]
    [('matches_nothing', 'ntoes')]
    """
    guards, budget = named_guards(policies, limits), Budget(max_steps)
    sample = freeze(payload, limits)
    root = survey(sample, list(guards.values()))
    issues: list[PolicyIssue] = []
    for number, (agent, guard) in enumerate(guards.items()):
        issues += _pattern_issues(agent, guard, sample, budget)
        issues += (PolicyIssue("bad_schema", (agent,), why) for why in schema_defects(guard.policy.schema))
        issues += _write_only(agent, number, root)
        issues += _term_issues(agent, guard, sample)
    return (*issues, *_shared(tuple(guards), root, ()))


def _misses(rules: Rules, sample: Json, *, spares_empty: bool = False) -> list[str | None]:
    """For each pattern that matches no place, the end of a sentence that says so.

    A rule on the items of a list that is still empty is no slip, so `spares_empty` passes over it.
    """
    ends = (
        None if end and spares_empty and _awaits_entries(*end) else end for end in rules.dead_ends(sample)
    )
    return [end and "matches nothing in the sample" + spelling_hint(*end) for end in ends]


def _awaits_entries(part: Part | None, values: list[Json]) -> bool:
    are_empty = all(isinstance(value, JsonList | JsonMap) and not value for value in values)
    return are_empty and isinstance(part, Wildcard | Select)


def spelling_hint(part: Part | None, values: list[Json]) -> str:
    if isinstance(part, Select):
        entries = [entry for value in values for _, entry in parts_of(value)]
        missing = (key for key in part.keys if not any(isinstance(e, JsonMap) and key in e for e in entries))
        return spelling_hint(next(missing, None), entries)
    if not isinstance(part, str):
        return ""
    keys = sorted({key for value in values for key, _ in parts_of(value) if isinstance(key, str)})
    by_spelling = {key.casefold(): key for key in keys}
    if nearest := get_close_matches(part.casefold(), by_spelling, n=1):
        return f"; did you mean {quote(by_spelling[nearest[0]])} for {quote(part)}?"
    items = (item for value in values if isinstance(value, JsonList) for item in value)
    if any(isinstance(item, JsonMap) and part in item for item in items):
        return f"; did you mean to put [*] before {quote(part)}?"
    return ""


def _respelling(grant: Pattern, sample: Json) -> str | None:
    """What to write for a grant that is spelled as a JSON Pointer or in JSONPath, and so names other keys."""
    if grant.excludes or not (readings := foreign_readings(str(grant))):
        return None
    fitting = (p for p, end in zip(readings, Rules(readings).dead_ends(sample), strict=True) if end is None)
    cause = 'matches nothing in the sample, since "/" and "$" are read as parts of keys'
    return f"{cause}; write {next(fitting, readings[0])}"


def _pattern_issues(agent: str, guard: Guard, sample: Json, budget: Budget) -> Iterator[PolicyIssue]:
    if miss := _misses(Rules([Pattern(scope_parts(guard.scope))]), sample)[0]:
        cause = f"the scope {quote(format_pointer(guard.scope))} {miss}"
        yield PolicyIssue("matches_nothing", (agent,), cause)
    lists = {"read": guard.read, "write": guard.write, "keys": Rules(guard.keyed.patterns[::2])}
    for name, rules in lists.items():
        faults = {} if name == "keys" else _idle_grants(rules.patterns, guard.scope, budget)
        # The readings of one exclusion print alike, and it is enough that one of them matches.
        misses = list(zip(map(str, rules.patterns), _misses(rules, sample), strict=True))
        matched = {text for text, miss in misses if not miss}
        last = {text: n for n, (text, _) in enumerate(misses)}
        for n, (text, miss) in enumerate(misses):
            if miss and (advice := _respelling(rules.patterns[n], sample)):
                faults[n] = "matches_nothing", advice
            elif miss and text not in matched and last[text] == n:
                faults.setdefault(n, ("matches_nothing", miss))
            if n in faults:
                yield PolicyIssue(faults[n][0], (agent,), f"{name} pattern {text} {faults[n][1]}", text)


def _term_issues(agent: str, guard: Guard, sample: Json) -> Iterator[PolicyIssue]:
    """Masks, rules and dependencies that miss, and what selectors and bounds give away."""
    terms = [("mask", pattern) for pattern, _ in guard.read.masks]
    terms += (("depends_on pattern", pattern) for pattern in guard.depends.patterns)
    for rule in guard.rules:
        terms.append((f"rule {rule.number}, at", rule.at))
        terms += (
            (f"rule {rule.number}, `{bound.side}`", bound.source) for bound in rule.bounds if bound.source
        )
    exact = Rules(Pattern((*pattern.parts, Wildcard.ANY)) for _, pattern in terms)
    misses = [
        (name, str(pattern), miss)
        for (name, pattern), miss in zip(terms, _misses(exact, sample, spares_empty=True), strict=True)
    ]
    matched = {(name, text) for name, text, miss in misses if not miss}
    for (name, text), miss in {(name, text): miss for name, text, miss in misses}.items():
        if (name, text) not in matched:
            yield PolicyIssue("matches_nothing", (agent,), f"{name} {text} {miss}", text)
    for kind, pattern, cause in disclosures(guard, sample):
        yield PolicyIssue(kind, (agent,), cause, str(pattern))


def _idle_grants(patterns: Sequence[Pattern], scope: tuple[str, ...], budget: Budget) -> _Faults:
    """The grants that could all be struck out together, for any payload."""
    idle: dict[int, tuple[Kind, str]] = {}
    neighbours = Neighbours(patterns)
    for position, grant in reversed(list(enumerate(patterns))):
        if grant.excludes:
            continue
        near = [patterns[p] for p in neighbours.positions(grant) if p != position and p not in idle]
        budget.spend(1 + len(near))
        left = [grant, *(pattern for pattern in near if pattern.excludes)]
        if not exceeds([grant], (), budget, scope):
            idle[position] = "outside_scope", "lies outside the scope; patterns start at the payload root"
        elif not exceeds(left, (), budget, scope):
            idle[position] = "wholly_excluded", "grants nothing, since exclusions cover all of it"
        elif not exceeds(left, [pattern for pattern in near if not pattern.excludes], budget, scope):
            idle[position] = "redundant", "adds nothing to the other grants"
    return idle


def _write_only(agent: str, number: int, spot: Spot) -> Iterator[PolicyIssue]:
    if spot.here[number] & (EVERY_OPERATION | APPEND) and not spot.here[number] & READ:
        extent = "read only in part" if spot.somewhere[number] & READ else "not read"
        cause = f"{name_place(spot.path)} can be written but {extent}"
        yield PolicyIssue("write_only", (agent,), cause, path=spot.path)
    else:
        for below in spot.below:
            yield from _write_only(agent, number, below)


def _shared(agents: tuple[str, ...], spot: Spot, above: tuple[str, ...]) -> Iterator[PolicyIssue]:
    writers = tuple(agent for agent, mask in zip(agents, spot.here, strict=True) if mask & EVERY_OPERATION)
    if len(writers) > 1 and not set(writers) <= set(above):
        yield PolicyIssue("shared_write", writers, f"each can write {name_place(spot.path)}", path=spot.path)
    for below in spot.below:
        yield from _shared(agents, below, writers)
