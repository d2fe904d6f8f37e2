"""Which entries would have gone otherwise under other policies.

A reply is read against the view that its agent really had, since that is what it meant: a whole document
that leaves out a hidden field does not ask to delete it. The edits then go through the gate twice, under the
recorded policy and under the new one, so that a difference comes from the policies and from nothing else.
Each entry is judged on the payload that it really found.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from attrs import evolve, field, frozen
from returns.result import Result, Success

from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.access.policy import Guard, Policy, PolicyLike, guard_of
from payload_fx.edits.edit import Edit, change
from payload_fx.edits.origin import Groups, Handed
from payload_fx.edits.patch import diff
from payload_fx.edits.trail import Versions
from payload_fx.exchange.commit import Options, Submission, commit
from payload_fx.exchange.hand_back import Asked, carry, land, read
from payload_fx.exchange.handoff import Handoff, lend
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.rejudge import extra_edits
from payload_fx.ledger.scenes import Scene, scenes_of
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Blocked, Pending
from payload_fx.paths.lookup import locate, value_at
from payload_fx.paths.matcher import Rules
from payload_fx.problems import Problem, Refusal, attempt, prefixed, quote, total
from payload_fx.values import ABSENT, STORED_LIMITS, Json, Slot, equal


@frozen
class Divergence:
    """How one entry would have gone under another policy, where that differs from how it went."""

    entry: Entry
    blocked: tuple[Blocked, ...] = ()
    """The edits that only the new policy blocks."""
    pending: tuple[Pending, ...] = ()
    """The edits that only the new policy holds for a person."""
    allowed: tuple[Edit, ...] = ()
    """The edits that were stopped, and that would have landed."""
    problem: Problem | None = None
    """Set if the new policy refuses the reply whole."""
    view: tuple[Edit, ...] = ()
    """For a `read` entry: the edits from what the agent was shown to what it would have been."""
    in_full: bool = True
    """False if the reply could not be judged again, or the answer may turn on an erased value."""
    outcome: Outcome | None = field(default=None, repr=False, eq=False)
    """All that would have come of the reply, before any review."""

    @property
    def differs(self) -> bool:
        """False if nothing is known to differ, and it is listed only because that cannot be told in full."""
        return self.in_full or bool(self.blocked or self.pending or self.allowed or self.problem or self.view)


@total
def what_if(ledger: Ledger, policies: PolicyLike | Sequence[PolicyLike]) -> tuple[Divergence, ...]:
    """The entries that would have gone otherwise under these policies, and those where that cannot be told.

    A policy stands for the agent that it names, and one without a name for every other agent. An agent
    without one keeps its own. It fails with `bad_policy` or `bad_pattern`.

    >>> ledger = fx.start_ledger({"pay": 0}, at="2026-03-01T12:00Z").unwrap()
    >>> handoff = fx.hand_off(ledger.payload, {"agent": "clerk", "read": ["*"], "write": ["*"]}).unwrap()
    >>> outcome = fx.hand_back(handoff, {"pay": 90}, form="partial").unwrap()
    >>> ledger = fx.record(ledger, outcome, at="2026-03-01T13:00Z").unwrap()
    >>> (found,) = what_if(ledger, {"agent": "clerk", "read": ["*"], "write": ["notes"]}).unwrap()
    >>> found.entry.number, [blocked.path for blocked in found.blocked]
    (1, ['pay'])
    """
    return tuple(divergences(scenes_of(ledger), read_policies(policies)))


def read_policies(policies: object) -> dict[str | None, Policy]:
    listed = [policies] if isinstance(policies, Policy | Mapping) else policies
    if not isinstance(listed, Sequence) or isinstance(listed, str | bytes) or not listed:
        raise Refusal("bad_policy", "`policies` is a policy or a list of at least one")
    by_agent: dict[str | None, Policy] = {}
    for number, given in enumerate(listed, start=1):
        with prefixed(f"policy {number}: "):
            policy = Policy._from_fields(given)
            # One without a name may use `$agent`, since it gets the name of each entry's agent.
            guard_of(evolve(policy, agent="any") if policy.agent is None else policy, STORED_LIMITS)
        if by_agent.setdefault(policy.agent, policy) is not policy:
            whose = "without an `agent`" if policy.agent is None else f"of the agent {quote(policy.agent)}"
            raise Refusal("bad_policy", f"there are two policies {whose}; keep one")
    return by_agent


def divergences(scenes: Iterable[Scene], policies: Mapping[str | None, Policy]) -> Iterator[Divergence]:
    for scene in scenes:
        entry = scene.entry
        if not scene.is_agents_turn or (policy := policies.get(entry.agent, policies.get(None))) is None:
            continue
        with prefixed(f"entry {entry.number}: "):
            guard = guard_of(evolve(policy, agent=entry.agent), STORED_LIMITS)
            if guard.policy == scene.guard.policy:
                continue
            if guard.scope and guard.scope != scene.guard.scope:
                guard = _confined(guard, scene.handed)
            found = _of_read(scene, guard) if entry.kind == "read" else _of_reply(scene, guard)
        if found is not None:
            yield evolve(found, in_full=False) if _may_turn_on_stand_ins(entry, guard) else found


def _may_turn_on_stand_ins(entry: Entry, guard: Guard) -> bool:
    """An entry's digest is erased wherever the payload held an erased value."""
    looks_at_values = (
        guard.rules or guard.policy.schema or guard.write.has_selectors or guard.read.has_selectors
    )
    return "before" in entry.erased and bool(looks_at_values)


def _confined(guard: Guard, payload: Json) -> Guard:
    """A scope confines an agent by what its reply can name. This one named more, so the grants must do it."""
    scope = locate(payload, guard.scope)[0]
    items = [value_at(payload, scope[:depth]) for depth in range(1, len(scope) + 1)]

    def confined(rules: Rules) -> Rules:
        inside = (
            evolve(pattern, parts=(*scope, *pattern.parts)) for _, pattern in rules.inside(scope, items)
        )
        return Rules(inside, masks=rules.masks)

    return guard._replace(read=confined(guard.read), write=confined(guard.write))


def _of_read(scene: Scene, guard: Guard) -> Divergence | None:
    view: list[Edit] = []
    for at in scene.read_places:
        was, would = (shown_at(scene.handed, at, under) for under in (scene.guard, guard))
        view += (evolve(edit, at=(*at, *edit.at)) for edit in _between(was, would))
    return Divergence(scene.entry, view=tuple(view)) if view else None


def _between(old: Slot, new: Slot) -> Sequence[Edit]:
    if old is ABSENT or new is ABSENT:
        return () if old is new else [change((), old, new)]
    return diff(old, new)


def _of_reply(scene: Scene, guard: Guard) -> Divergence | None:
    entry, options = scene.entry, scene.options
    handoff = lend(scene.handed, scene.guard.policy, STORED_LIMITS)
    is_erased = not entry.erased.isdisjoint(("reply", "edits"))
    asked = None if is_erased else attempt(read, handoff, entry.content["reply"], options).value_or(None)
    if asked is None:
        # A reply that could not be read then is no better under another policy.
        return _of_what_landed(scene, guard) if is_erased or entry.kind != "refused" else None

    def landed(asked: Asked, under: Guard) -> Result[Outcome, Problem]:
        shown = Disclosure(scene.handed, under, scene.guard.scope)
        lent = Handoff(scene.handed, under.policy, STORED_LIMITS, shown)
        return attempt(land, lent, asked, options, scene.before, scene.trail)

    was, would = landed(asked, scene.guard).value_or(None), landed(asked, guard)
    if entry.kind == "reply" and (was is None or extra_edits(scene.step, was)):
        # Today's reader does not make of the reply what was recorded.
        return _of_what_landed(scene, guard)
    if (outcome := would.value_or(None)) is None:
        return None if was is None else Divergence(entry, problem=would.failure())
    if was is None:
        return Divergence(entry, outcome.blocked, outcome.pending, outcome.edits, outcome=outcome)
    if equal(was.payload, outcome.payload) and _held(was) == _held(outcome):
        return None
    blocked, held = {blocked.edit for blocked in was.blocked}, _held(was)
    return Divergence(
        entry,
        blocked=tuple(found for found in outcome.blocked if found.edit not in blocked),
        pending=tuple(found for found in outcome.pending if not held.issuperset(found.edits)),
        allowed=tuple(filter(_lands_in(outcome), _stopped(was))),
        # The host's own check refused it then, and is not here to be asked.
        in_full=entry.kind != "refused",
        outcome=outcome,
    )


def _of_what_landed(scene: Scene, guard: Guard) -> Divergence:
    before, edits = scene.before, scene.entry.edits
    submission = Submission(Disclosure(before, guard), before, Options(analysis=None), STORED_LIMITS)
    versions = Versions.of(before, before, guard.identity_keys)
    carry(submission, versions, map(Handed, edits), Groups(), set())
    would = attempt(commit, submission)
    if isinstance(would, Success):
        return Divergence(scene.entry, would.unwrap().blocked, would.unwrap().pending, in_full=False)
    return Divergence(scene.entry, problem=would.failure(), in_full=False)


def _held(outcome: Outcome) -> set[Edit]:
    return {edit for held in outcome.pending for edit in held.edits}


def _stopped(outcome: Outcome) -> list[Edit]:
    return [*(found.edit for found in outcome.blocked), *(e for held in outcome.pending for e in held.edits)]


def _lands_in(outcome: Outcome) -> Callable[[Edit], bool]:
    """Whether neither an edit nor one that holds it is stopped. The gate can stop a part of an edit."""
    stopped = {*_stopped(outcome), *(c.edit for c in outcome.conflicts if not c.overwritten)}
    places = {edit.at for edit in stopped}
    return lambda edit: edit not in stopped and places.isdisjoint(edit.at[:n] for n in range(len(edit.at)))
