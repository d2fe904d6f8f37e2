"""Several agents and a script of their replies: playing it, and printing it so that it can be pasted."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from attrs import fields_dict

from payload_fx import Form, Outcome, Policy, PolicyLike, approve, hand_back
from payload_fx.testing.calls import require_like
from payload_fx.testing.plain import copied
from payload_fx.testing.spelling import require_form
from payload_fx.testing.strategies import Setting, as_plain
from payload_fx.testing.user_code import merged
from payload_fx.values import Plain, freeze, thaw

Merge: TypeAlias = Callable[[Plain, Plain], object]
"""From a payload and a reply to the next payload."""
Agents: TypeAlias = Sequence[PolicyLike] | Mapping[str, PolicyLike | Merge] | PolicyLike
Check: TypeAlias = Callable[[Plain, Plain], object]
"""The host's check, as `fx.turn` takes it. Text refuses the reply."""
Like: TypeAlias = Sequence[object] | Mapping[str, Sequence[object]]

OPEN = Policy(read=["*"], write=["*"])


class Agent(NamedTuple):
    name: str
    policy: Policy
    merge: Merge | None
    """If this is set, it stands in for the gate."""
    form: Form
    like: Sequence[Plain] = ()

    def send(self, handed: Setting, reply: Plain, current: Plain, host: "Host") -> Plain:
        """The payload after a reply, which is `current` itself if nothing lands."""
        if self.merge:
            result = merged(self.merge, current, reply)[0]
        else:
            late = None if current is handed.payload else current
            result = hand_back(handed.handoff, reply, form=self.form, current=late, analysis=None).value_or(
                current
            )
        if isinstance(result, Outcome):
            result = _approved(result) if host.approves else result
            result = thaw(result.payload) if result.edits else current
        is_refused = result is not current and host.check and _refuses(host.check, current, result)
        return current if is_refused else result


class Host(NamedTuple):
    """What the host does with each reply, beyond the gate."""

    check: Check | None
    approves: bool


def _approved(outcome: Outcome) -> Outcome:
    """The last outcome, once a person has said yes to all that waits. Another rule may hold an edit again."""
    last = outcome
    for held in outcome.pending:
        after = approve(outcome, held.id, by=f"not {outcome.agent}", current=last.payload).value_or(None)
        if after and ((after := _approved(after)).edits):
            last = after
    return last


def _refuses(check: Check, before: Plain, after: Plain) -> bool:
    try:
        return check(freeze(before), freeze(after)) is not None
    except Exception:
        return True


def read_agents(policies: Agents, sample: Plain, form: Form | None) -> dict[str, Agent]:
    if form is not None:
        require_form(form)
    is_one = isinstance(policies, Mapping) and not all(map(_is_agent, policies.values()))
    named: list[tuple[str | None, Plain]]
    if isinstance(policies, Mapping) and not (is_one and policies.keys() & fields_dict(Policy).keys()):
        named = [*policies.items()]
    else:
        named = [(None, policy) for policy in (policies if isinstance(policies, Sequence) else [policies])]
    if not named:
        raise ValueError("`policies` is empty, so nothing would be tested")
    agents: dict[str, Agent] = {}
    for number, (key, given) in enumerate(named, start=1):
        merge = given if callable(given) else None
        policy = OPEN.replace(agent=key) if merge else Setting.of(_named(given, key), sample).policy
        name = key or policy.agent or f"agent {number}"
        name += f" ({number})" * (name in agents)
        agents[name] = Agent(name, policy, merge, form or ("partial" if merge else "json-patch"))
    return agents


def with_examples(agents: dict[str, Agent], like: Like) -> list[Agent]:
    """`like` is for all the functions, or says by name whose examples they are."""
    functions = [name for name, agent in agents.items() if agent.merge]
    by_name = like if isinstance(like, Mapping) else dict.fromkeys(functions or agents, like)
    for name, examples in by_name.items():
        require_like(examples)
        if examples and name not in functions:
            raise ValueError(f"`like` is for merge functions, and {name!r} is not one")
    return [agent._replace(like=as_plain(by_name.get(name, ()))) for name, agent in agents.items()]


def _named(policy: Plain, name: str | None) -> PolicyLike:
    if isinstance(policy, Policy):
        return policy.replace(agent=policy.agent or name)
    return {"agent": name, **policy} if isinstance(policy, Mapping) else policy


def _is_agent(value: object) -> bool:
    return isinstance(value, Policy | Mapping) or callable(value)


def play(
    payload: object,
    policies: Agents,
    script: Iterable[Sequence[Plain]],
    *,
    form: Form | None = None,
    check: Check | None = None,
    approves: bool = False,
) -> Plain:
    """The plain payload after a script such as `assert_always` prints. A reply that fails changes nothing.

    Each step is `(agent, reply)`, or for a late reply `(agent, reply, n)`, where the agent was handed the
    payload after `n` steps. A malformed step or an unknown agent raises `ValueError`.

    >>> play({"n": 1}, {"ann": {"read": ["n"], "write": ["n"]}}, [("ann", {"n": 2})], form="partial")
    {'n': 2}
    """
    history = [as_plain(payload)]
    agents = read_agents(policies, history[0], form)
    for number, step in enumerate(script, start=1):
        handed = step[2] if len(step) == 3 else number - 1
        if len(step) not in (2, 3) or handed not in range(number):
            raise ValueError(
                f"step {number} is not (agent, reply) or (agent, reply, an earlier step's number)"
            )
        name, reply = step[:2]
        if name not in agents:
            raise ValueError(f"step {number}: there is no agent {name!r}; they are {', '.join(agents)}")
        agent = agents[name]
        history.append(
            agent.send(Setting(agent.policy, history[handed]), reply, history[-1], Host(check, approves))
        )
    return copied(history[-1])
