"""The search for a few replies, by several agents, that together break an invariant.

Independent random scripts seldom get three edits right at once. So the search keeps each payload that shows
something new, such as a value on the other side of a limit or a place that has become writable, and goes on
from there. The script that it finds is then cut down.
"""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from payload_fx import Form, diff, hand_off
from payload_fx.problems import Location, clip, format_path, printable
from payload_fx.testing.calls import Calls
from payload_fx.testing.invariants import Invariant, Verdict
from payload_fx.testing.moves import Aims, Knows, Moves, require_knows
from payload_fx.testing.plain import as_text, distinct, is_container, leaves, places, plain, put, same
from payload_fx.testing.sampling import at_most, require_count
from payload_fx.testing.scripts import Agent, Agents, Check, Host, Like, read_agents, with_examples
from payload_fx.testing.spelling import Wish, spell
from payload_fx.testing.strategies import Setting, as_plain
from payload_fx.testing.target import IntentBroken
from payload_fx.testing.user_code import constants_of, late_refusal
from payload_fx.values import ABSENT, Plain
from payload_fx.values.numbers import amount

_WORK = 250_000
"""How many values the default search may walk. A large sample gets fewer replies."""
_MOST_DEEDS, _MOST_GROWTH = 4, 30


def assert_always(
    payload: object,
    policies: Agents,
    invariant: Callable[..., object],
    *,
    steps: int = 3,
    knows: Knows = "view",
    check: Check | None = None,
    approves: bool = False,
    form: Form | None = None,
    like: Like = (),
    examples: int | None = None,
    seed: int = 0,
) -> Counter[str]:
    """Raise `IntentBroken`, with a short script, if up to `steps` replies can break the invariant.

    `policies` is a list of policies, or maps names to policies or merge functions. The invariant takes
    `(payload)`, `(before, after)`, `(before, after, agent)` or `(before, after, agent, handed)`. It is broken
    if it returns a false value other than `None`, or raises `AssertionError`. Any other exception leaves a
    payload unjudged, with a warning. `like` gives replies in a function's own shape. With `approves`, a
    person says yes to each held edit. A search that would test nothing raises `ValueError`. Otherwise this
    counts the replies that `landed`, were `late`, were `stopped` or went `unjudged`.

    >>> clerk = {"read": ["*"], "write": ["payout"], "rules": [{"at": "payout", "max": 5000}]}
    >>> counts = assert_always({"payout": 0}, {"clerk": clerk}, lambda p: p["payout"] <= 5000, examples=50)
    >>> counts["landed"] > 0
    True
    """
    __tracebackhide__ = True
    require_count("steps", steps)
    require_knows(knows)
    sample, judged = as_plain(payload), Invariant(invariant)
    agents, host = with_examples(read_agents(policies, sample, form), like), Host(check, approves)
    if examples is None:
        examples = max(80, min(4000, _WORK // len([*places(sample)])))
    require_count("examples", examples)
    verdict = Verdict() if judged.is_of_steps else judged.judge(sample, sample, "", sample)
    if verdict.is_broken or verdict.error:
        cause = "does not hold for" if verdict.is_broken else f"raises {type(verdict.error).__name__} on"
        raise ValueError(f"the invariant {cause} the sample, before any reply") from verdict.error
    constants = [c for code in (invariant, check, *(a.merge for a in agents)) for c in constants_of(code)]
    start = partial(_Search, sample, agents, judged, distinct(constants), knows, host, Random(seed))
    if found := (search := start()).run(steps, examples):
        found = search.shrunk(found)
        # Cutting steps out cannot find a shorter script that goes another way.
        while len(found.script) > 1 and (shorter := start().run(len(found.script) - 1, examples // 4)):
            found = search.shrunk(shorter)
        raise _report(found, form, host) from found.verdict.error
    counts, unjudged = search.counts, search.unjudged
    if counts["landed"] == counts["unjudged"]:
        cause = "the invariant raised on every result" if counts["landed"] else "no reply changed anything"
        error = unjudged.verdict.error if unjudged else None
        raise ValueError(f"{cause}, so nothing was tested") from error
    if unjudged:
        share = f"{counts['unjudged']} of {counts['landed']} payloads"
        cause = f"{share} went unjudged. The invariant raises {unjudged.verdict.error!r} after:"
        warnings.warn("\n".join([cause, *_told(unjudged)]), stacklevel=2)
    return counts


class _Step(NamedTuple):
    agent: Agent
    wishes: Sequence[Wish]
    lag: int = 0
    """How many replies have landed since the agent was handed the payload."""


class _State:
    """A payload, and the step that led to it."""

    def __init__(self, payload: Plain, earlier: Sequence["_State"] = ()) -> None:
        self.payload, self.history = payload, (*earlier, self)
        self.step: _Step | None = None
        self.reply: Plain = None
        self.verdict = Verdict()
        self.moves: dict[str, Moves] = {}
        self.calls: dict[str, Calls] = {}

    @property
    def script(self) -> list[_Step]:
        return [state.step for state in self.history if state.step]


class _Search:
    def __init__(
        self,
        sample: Plain,
        agents: list[Agent],
        invariant: Invariant,
        constants: list[Plain],
        knows: Knows,
        host: Host,
        random: Random,
    ) -> None:
        self._agents, self._invariant, self._knows = agents, invariant, knows
        self._host, self._random, self._root = host, random, _State(sample)
        self._constants = constants
        settings = [Setting(agent.policy, sample) for agent in agents]
        aims = self._aims = Aims(sample, [setting.guard for setting in settings], constants)
        aims.secrets = _secrets(aims, settings)
        aims.watched |= dict.fromkeys(invariant.looks_at(sample, sample, agents[0].name, sample))
        named = [*aims.constants, *aims.public]
        self._limits = sorted({number for value in named if (number := amount(value)) is not None})
        self._texts = {value for value in (*named, *aims.secrets) if isinstance(value, str)}
        rules = (rule for guard in aims.guards for rule in guard.rules)
        self._stages = [stage for rule in rules for stage in rule.steps or ()]
        self._start = dict(places(sample))
        self._holders: dict[Hashable, list[_State]] = {}
        """For each trait that a payload has shown, the first few states that have it."""
        self._traits: list[Hashable] = []
        self._kinds: set[Hashable] = set()
        self.counts: Counter[str] = Counter()
        self.unjudged: _State | None = None
        """The first state on which the invariant raised."""

    def run(self, steps: int, examples: int) -> _State | None:
        root, random = self._root, self._random
        self._usual = {*self._openings(root)}
        single = [_Step(a, wishes) for a in self._agents for wishes in self._options(root, a).each(random)]
        first = at_most(examples // 3, single, random)
        for number in range(examples):
            state, step = (root, first[number]) if number < len(first) else self._choose()
            if not step.wishes:
                continue
            reached = self._after(state, step)
            self.counts["landed" if reached else "stopped"] += 1
            if reached is None:
                continue
            if reached.verdict.is_broken:
                return reached
            self.counts.update(["late"] * bool(step.lag) + ["unjudged"] * bool(reached.verdict.error))
            self.unjudged = self.unjudged or (reached if reached.verdict.error else None)
            self._note(reached, step, is_open=len(reached.history) <= steps)
        return None

    def _choose(self) -> tuple[_State, _Step]:
        random, state = self._random, self._root
        if self._traits and random.random() < 0.8:
            # Of two holders the nearer to the sample, which leaves more steps to go.
            holders = self._holders[random.choice(self._traits)]
            state = min(random.choices(holders, k=2), key=lambda holder: len(holder.history))
        agent, depth = random.choice(self._agents), len(state.history) - 1
        lag = random.randint(1, depth) if depth and not agent.merge and random.random() < 0.2 else 0
        moves = self._options(state.history[-1 - lag], agent)
        return state, _Step(agent, moves.draw(random, random.choice([1, 1, 2, 2, 3, 4, 6])), lag)

    def _options(self, state: _State, agent: Agent) -> Moves | Calls:
        if agent.like and agent.name not in state.calls:
            state.calls[agent.name] = Calls(agent.like, state.payload, self._constants)
        return state.calls.get(agent.name) or self._moves(state, agent)

    def _moves(self, state: _State, agent: Agent) -> Moves:
        if agent.name not in state.moves:
            state.moves[agent.name] = Moves(Setting(agent.policy, state.payload), self._aims, self._knows)
        return state.moves[agent.name]

    def _after(self, state: _State, step: _Step) -> _State | None:
        handed = self._moves(state.history[-1 - step.lag], step.agent).setting
        reply = spell("whole" if step.agent.like else step.agent.form, handed.view, step.wishes)
        payload = step.agent.send(handed, reply, state.payload, self._host)
        if payload is state.payload or same(payload, state.payload) or not self._is_usable(payload):
            return None
        reached = _State(payload, state.history)
        reached.step, reached.reply = step, reply
        reached.verdict = self._invariant.judge(state.payload, payload, step.agent.name, handed.payload)
        return reached

    def _is_usable(self, payload: Plain) -> bool:
        """An agent whose scope now leads through a scalar, say, can be handed nothing."""
        scoped = (agent.policy for agent in self._agents if agent.policy.scope)
        return all(hand_off(payload, policy).value_or(None) for policy in scoped)

    def _note(self, state: _State, step: _Step, *, is_open: bool) -> None:
        """Keep a state to go on from, under each of its traits."""
        now = dict(places(state.payload))
        facts = [(at, self._kind(value)) for at, value in now.items() if self._differs(at, value)]
        gone = [(at, None) for at in self._start if at not in now and at[:-1] in now]
        if (kind := (len(state.history), *facts, *gone)) in self._kinds:
            return
        self._kinds.add(kind)
        handed = state.history[-2 - step.lag].payload
        looked = self._invariant.looks_at(state.history[-2].payload, state.payload, step.agent.name, handed)
        if not self._aims.watched.keys() >= {*looked}:
            self._aims.watched |= dict.fromkeys(looked)
            self._root.moves.clear()
        # A payload that has been flooded is slow to go on from.
        if not is_open or len(now) > 2 * len(self._start) + _MOST_GROWTH:
            return
        weights: dict[Hashable, int] = {fact: self._aims.weight(fact[0]) for fact in facts + gone[:1]}
        if not state.verdict.error:
            weights |= {("looks", *looked): 30}
            weights |= {fact: 12 for fact in facts if fact[1] in self._aims.secrets}
            weights |= {fact: 24 for fact in facts if fact[1] in self._stages}
        weights |= {opening: 12 for opening in self._openings(state) if opening not in self._usual}
        for trait, weight in weights.items():
            if trait not in self._holders:
                self._traits += [trait] * weight
            holders = self._holders.setdefault(trait, [])
            holders += [state] * (len(holders) < 12 and (not state.verdict.error or not holders))

    def _differs(self, at: Location, value: Plain) -> bool:
        old = self._start.get(at, ABSENT)
        return type(old) is not type(value) or (len(old) > len(value) if is_container(old) else old != value)

    def _kind(self, value: Plain) -> Hashable:
        """What a test against the known constants could tell of a value."""
        if is_container(value):
            return isinstance(value, list), "of", len(value)
        if isinstance(value, bool | None) or value in self._texts or value in self._aims.secrets:
            return repr(value) if isinstance(value, bool | None) else value
        if (number := amount(value)) is not None:
            return bisect_left(self._limits, number) + bisect_right(self._limits, number), number > 0
        return "text", bool(value)

    def _openings(self, state: _State) -> Iterator[Hashable]:
        """What each agent may write and read there, where that can change."""
        for agent, guard in zip(self._agents, self._aims.guards, strict=True):
            if guard.write.has_selectors:
                yield from (("writes", agent.name, at) for at in self._moves(state, agent).granted)
            if guard.read.has_selectors:
                yield from (
                    ("reads", agent.name, at) for at in leaves(self._moves(state, agent).setting.view)
                )

    def shrunk(self, found: _State) -> _State:
        while smaller := next(filter(None, map(self._broken_by, _simpler(found.script))), None):
            found = smaller
        return found

    def _broken_by(self, script: list[_Step]) -> _State | None:
        state: _State | None = self._root
        for step in script:
            if state is None or state.verdict.is_broken:
                break
            step = step._replace(lag=min(step.lag, len(state.history) - 1))
            moves = self._moves(state.history[-1 - step.lag], step.agent)
            # With a step gone, a later agent may no longer have seen what it writes.
            state = self._after(state, step) if all(moves.could_know(w.value) for w in step.wishes) else None
        return state if state and state.verdict.is_broken else None


def _secrets(aims: Aims, settings: list[Setting]) -> list[Plain]:
    """The values that some agent is not shown. If the invariant names some of them, those are the ones."""
    views = [[*leaves(setting.view).values()] for setting in settings]
    hidden = [value for value in aims.values if not all(value in view for view in views)]
    texts = [text for text in map(str, aims.constants) if len(text) > 2]
    named = [value for value in hidden if any(text in str(value) for text in texts)]
    return distinct([*named, *map(str, named), *(t for t in texts if t in str(named))]) or hidden


def _simpler(script: list[_Step]) -> Iterator[list[_Step]]:
    """The script less one step, one wish or one part of a value, or with one late reply on time."""
    yield from (script[:n] + script[n + 1 :] for n in range(len(script)))
    for n, step in enumerate(script):
        others = [step._replace(lag=0)] if step.lag else []
        for m, (at, value) in enumerate(step.wishes):
            less = [[Wish(at, put(value, part, ABSENT))] for part, _ in places(value) if part]
            wishes = ([*step.wishes[:m], *new, *step.wishes[m + 1 :]] for new in ([], *less))
            others += (step._replace(wishes=fewer) for fewer in wishes if fewer)
        yield from ([*script[:n], other, *script[n + 1 :]] for other in others)


def _report(found: _State, form: Form | None, host: Host) -> IntentBroken:
    count = len(found.history) - 1
    script = [
        (step.agent.name, found.history[number + 1].reply, *[number - step.lag] * bool(step.lag))
        for number, step in enumerate(found.script)
    ]
    options = f", form={form!r}" * bool(form) + ", check=check" * bool(host.check)
    options += ", approves=True" * host.approves
    lines = [f"the invariant is broken after {count} {'reply' if count == 1 else 'replies'}:", *_told(found)]
    lines += ["To replay it:", "script = [", *(f"    {entry!r}," for entry in script), "]"]
    lines.append(f"payload = play(sample, policies, script{options})")
    path = "".join(edit.path for edit in diff(found.history[-2].payload, found.payload).unwrap()[-1:])
    broken = IntentBroken("\n".join(lines), path, found.payload, found.reply, found.script[-1].agent.form)
    broken.script = tuple(script)
    return broken


def _told(found: _State) -> Iterator[str]:
    """Each step in words. What a function makes of a reply need not be what the reply says."""
    for number, step in enumerate(found.script):
        before, state = found.history[number].payload, found.history[number + 1]
        deeds = [_deed(edit.op, edit.at, plain(edit.after)) for edit in diff(before, state.payload).unwrap()]
        if len(deeds) > _MOST_DEEDS + 1:
            deeds[_MOST_DEEDS:] = [f"makes {len(deeds) - _MOST_DEEDS} more changes"]
        who, done = printable(step.agent.name), " and ".join(deeds)
        if step.agent.merge:
            who += f" sends {clip(as_text(state.reply), 200)}, and its function"
            done += late_refusal(step.agent.merge, before, state.reply)
        elif step.lag:
            handed = number - step.lag
            who += f", which read the payload {f'after step {handed}' if handed else 'at the start'},"
        yield f"{number + 1}. {who} {done}"


def _deed(op: str, at: Location, value: Plain) -> str:
    text = clip(as_text(value), 200)
    wordings = {"add": f"adds {text} at {format_path(at)}", "update": f"sets {format_path(at)} to {text}"}
    return wordings.get(op, f"{op}s {format_path(at)}")
