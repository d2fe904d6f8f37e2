"""How a value can spread from agent to agent, and how one agent can steer what another writes."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import groupby, product
from operator import itemgetter
from typing import ClassVar, Literal, TypeAlias, get_args

from attrs import frozen

from payload_fx.access.policy import PolicyLike
from payload_fx.paths.lookup import parts_of
from payload_fx.paths.matcher import Coverage, Rules
from payload_fx.paths.patterns import Pattern, Stem, parse_place
from payload_fx.paths.syntax import Wildcard
from payload_fx.paths.trie import any_item
from payload_fx.policy_tools.channels import Action, Agent, FlowStep, Steps
from payload_fx.policy_tools.check import spelling_hint
from payload_fx.policy_tools.reach import DEFAULT_STEPS, Budget, Reach
from payload_fx.policy_tools.table import named_guards
from payload_fx.problems import Refusal, printable, quote, total
from payload_fx.records import Record
from payload_fx.values import DEFAULT_LIMITS, Json, Limits, freeze

Kind: TypeAlias = Literal["leak", "steer"]

_MOST_OTHER_PATHS = 4
_STEPS_PER_PAIR = 500
_WORDING: dict[Action, str] = {
    "reads": "reads {}",
    "writes": "writes {}",
    "opens": "changes {} (which decides what a pattern picks)",
    "sees_shape": "sees the keys, length or order of {}",
    "tests": "tests {} through a selector or a rule",
}


@frozen
class Flow(Record):
    """One chain by which `agent` could learn (`leak`) or change (`steer`) `path`, though its policy says no.

    `str()` gives it in words. It is for the host: it names hidden places.
    """

    derived: ClassVar[tuple[str, ...]] = ("direct",)

    kind: Kind
    agent: str
    path: str
    steps: tuple[FlowStep, ...]

    @property
    def direct(self) -> bool:
        """Whether content itself is passed on at each step, and not only hints of it."""
        return all(step.action not in ("sees_shape", "tests") for step in self.steps)

    def __str__(self) -> str:
        before = (None, *self.steps)
        worded = [(step.agent, _in_words(step, last)) for last, step in zip(before, self.steps, strict=False)]
        deeds = (
            f"{printable(agent)} {' and '.join(words for _, words in done)}"
            for agent, done in groupby(worded, itemgetter(0))
        )
        verb = "learn" if self.kind == "leak" else "steer"
        return f"{printable(self.agent)} could {verb} {self.path}: {'; then '.join(deeds)}"


def _in_words(step: FlowStep, last: FlowStep | None) -> str:
    if last and last.action == "writes" and last.paths == step.paths:
        return _WORDING[step.action].format("that")
    first, *others = step.paths
    if len(others) > _MOST_OTHER_PATHS + 1:
        others[_MOST_OTHER_PATHS:] = [f"{len(others) - _MOST_OTHER_PATHS} more"]
    return _WORDING[step.action].format(first + f" (or {', '.join(others)})" * bool(others))


@total
def flows(
    policies: Sequence[PolicyLike] | PolicyLike,
    pattern: str,
    *,
    kind: Kind | None = None,
    payload: object = None,
    max_steps: int | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> tuple[Flow, ...]:
    """The chains by which places could reach an agent that may not read them, or be steered by one.

    There is one `Flow` for each agent that a chain can start at and each that it can end at, shortest first.
    It may report a chain that no payload allows. `kind` asks for leaks or for steering alone, and a sample
    `payload` narrows the pattern to the places that the sample has.

    It fails with `bad_policy` or `bad_pattern`, also if the sample has no such place, and with `too_complex`
    after `max_steps`, whose default grows with the number of pairs of agents.

    >>> clerk = {"agent": "clerk", "read": ["ssn"], "write": ["notes"]}
    >>> mailer = {"agent": "mailer", "read": ["notes"]}
    >>> print(*flows([clerk, mailer], "ssn").unwrap())
    mailer could learn ssn: clerk reads ssn and writes notes; then mailer reads that
    """
    if kind is not None and kind not in get_args(Kind):
        raise Refusal("bad_option", '`kind` is "leak", "steer" or None for both')
    guards = named_guards(policies, limits)
    budget = Budget(DEFAULT_STEPS + _STEPS_PER_PAIR * len(guards) ** 2 if max_steps is None else max_steps)
    region = _region(pattern, None if payload is None else freeze(payload, limits), limits)
    team: list[Agent] = []
    team += (Agent(name, guard, team, region, budget) for name, guard in guards.items())
    routes, found = _router(team), []
    for start, end in product(team, repeat=2):
        if kind != "steer" and (gains := list(start.learns(end))) and end in routes(start):
            leaks = (Flow("leak", end.name, path, steps + routes(start)[end]) for path, steps in gains)
            found.append(min(leaks, key=_cost))
        if kind != "leak" and (gain := next(end.changes(start), None)) and end in routes(start):
            found.append(Flow("steer", start.name, gain[0], routes(start)[end] + gain[1]))
    return tuple(sorted(found, key=_cost))


def _cost(flow: Flow) -> tuple[bool, int, Kind]:
    return not flow.direct, len(flow.steps), flow.kind


def _router(team: Sequence[Agent]) -> Callable[[Agent], dict[Agent, Steps]]:
    """Gives the shortest chain from an agent to each that it can reach, by content alone where it can."""
    content = cache(Agent.hands_content)
    anything = cache(lambda writer, reader: content(writer, reader) or writer.hands_hints(reader))

    def reached(start: Agent, link: Callable[[Agent, Agent], Steps]) -> dict[Agent, Steps]:
        chains: dict[Agent, Steps] = {start: ()}
        queue = deque([start])
        while queue:
            writer = queue.popleft()
            for reader in team:
                if reader not in chains and (steps := link(writer, reader)):
                    chains[reader] = chains[writer] + steps
                    queue.append(reader)
        return chains

    @cache
    def routes(start: Agent) -> dict[Agent, Steps]:
        direct = reached(start, content)
        return direct if len(direct) == len(team) else reached(start, anything) | direct

    return routes


def _region(pattern: object, sample: Json, limits: Limits) -> Reach:
    if not isinstance(pattern, str):
        raise Refusal("bad_pattern", '`pattern` is text, such as "**.ssn"')
    readings = parse_place(pattern, limits.segments, {})
    region = Reach.of(readings)
    if sample is None:
        return region
    rules = Rules(readings)
    if not (places := set(_places(sample, rules.root, ()))):
        hint = next((spelling_hint(*end) for end in rules.dead_ends(sample) if end), "")
        raise Refusal("bad_pattern", f"{quote(pattern)} matches nothing in the sample{hint}")
    return region._replace(scope=Rules(Pattern((*parts, Wildcard.ANY)) for parts in places).root)


def _places(value: Json, coverage: Coverage, at: Stem) -> Iterator[Stem]:
    """Where the sample has what the pattern names. Any item of a list stands for them all."""
    if coverage.allowed:
        yield at
    elif coverage.possible:
        for segment, part in parts_of(value):
            step = Wildcard.INDEX if isinstance(segment, int) else segment
            yield from _places(part, coverage.child(segment, any_item), (*at, step))
