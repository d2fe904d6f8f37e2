"""Taking back one past entry, as a new one."""

from collections.abc import Iterable
from datetime import datetime

from attrs import evolve

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Policy, PolicyLike, guard_of
from payload_fx.edits.rebase import OnConflict
from payload_fx.edits.trail import Trail
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import undo
from payload_fx.ledger.entry import Step
from payload_fx.ledger.format1 import Key, read_policy
from payload_fx.ledger.ledger import Ledger, extend, no_such_entry, steps_of
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, total
from payload_fx.values import STORED_LIMITS, Json


@total
def revert(
    ledger: Ledger,
    number: int,
    *,
    at: datetime | str,
    agent: str | None = None,
    reasoning: str | None = None,
    policy: PolicyLike | None = None,
    on_conflict: OnConflict = "keep",
    merge_text: bool = False,
    key: Key = None,
) -> tuple[Ledger, Outcome]:
    """Undo an entry and keep the later ones. The outcome tells what was in conflict or blocked.

    Without a `policy`, the revert may write anything.
    """
    steps = steps_of(expect(Ledger, "ledger", ledger))
    outcome = undoing(steps, number, agent, reasoning, policy, on_conflict, merge_text)
    return extend(ledger, outcome, at, key, reverts=number), outcome


def undoing(
    steps: Iterable[Step],
    number: int,
    agent: str | None,
    reasoning: str | None,
    policy: PolicyLike | None,
    on_conflict: OnConflict,
    merge_text: bool,
) -> Outcome:
    options = Options(on_conflict=on_conflict, analysis=None, merge_text=merge_text)
    if not isinstance(reasoning, str | None):
        raise Refusal("bad_option", "`reasoning` is text")
    target, current, trail = _find(steps, number)
    guard = guard_of(_policy_for(target, agent, policy), STORED_LIMITS)
    return undo(target.entry.edits, Disclosure(target.payload, guard), current, trail, options, reasoning)


def _find(steps: Iterable[Step], number: int) -> tuple[Step, Json, Trail]:
    """The step to undo, the current payload, and the way from the one to the other."""
    target, current, length, trail = None, None, 0, Trail()
    reverts: list[tuple[int, int]] = []
    for step in steps:
        entry, current, length = step.entry, step.payload, length + 1
        if target is not None:
            trail.extend(entry.edits, entry.number, entry.reverts)
        elif type(number) is int and entry.number == number:
            target = step
        if entry.reverts is not None and entry.edits:
            reverts.append((entry.number, entry.reverts))
    if target is None:
        raise no_such_entry(length)
    if not target.entry.edits:
        cause = "starts the ledger" if number == 0 else "changed nothing"
        raise Refusal("nothing_to_revert", f"entry {number} {cause}, so there is nothing to revert")
    undone_by: dict[int, int] = {}
    for later, earlier in reversed(reverts):
        if later not in undone_by:
            undone_by[earlier] = later
    # A second undo would bring a deleted list item back twice.
    if number in undone_by:
        cause = f"entry {undone_by[number]} has reverted entry {number} already"
        raise Refusal("already_reverted", f"{cause}; to do it another way, revert that one first")
    return target, current, trail


def _policy_for(target: Step, agent: str | None, given: PolicyLike | None) -> Policy:
    policy = Policy(read=("*",), write=("*",))
    if given is not None:
        guard = guard_of(given, STORED_LIMITS)
        if guard.scope:
            raise Refusal("bad_policy", "a revert works on the whole payload, so its policy has no scope")
        policy = guard.policy
    keys = read_policy(target.entry.content).keys if policy.keys is None else policy.keys
    return evolve(policy, agent=policy.agent if agent is None else agent, keys=keys)
