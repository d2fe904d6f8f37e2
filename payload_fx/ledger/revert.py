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
from payload_fx.ledger.append import Stamp, check_stamp
from payload_fx.ledger.entry import Step
from payload_fx.ledger.format1 import Key, read_policy, write_edits
from payload_fx.ledger.format2 import holds_stand_in
from payload_fx.ledger.ledger import extend
from payload_fx.ledger.replay import outcome_at, steps_of
from payload_fx.ledger.requests import require_same
from payload_fx.ledger.value import Ledger, Seeded, no_such_entry
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, total
from payload_fx.values import STORED_LIMITS, Json, freeze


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
    seed: Seeded = None,
    request_id: str | None = None,
    context: object = None,
) -> tuple[Ledger, Outcome]:
    """Undo an entry and keep the later ones. The outcome tells what was in conflict or blocked.

    Without a `policy`, the revert may write anything. It fails with `missing_entry`, `nothing_to_revert` or
    `already_reverted`, with `erased` if a part of the entry's edits was, and as `record` does.

    >>> ledger = fx.start_ledger({"a": 1}, at="2026-01-01T00:00Z").unwrap()
    >>> handoff = fx.hand_off(ledger.payload, {"read": ["*"], "write": ["a"]}).unwrap()
    >>> ledger, _ = fx.run(fx.turn(ledger, handoff, {"a": 2}, form="partial")).unwrap()
    >>> fx.thaw(revert(ledger, 1, at="2026-01-02T00:00Z").unwrap()[0].payload)
    {'a': 1}
    """
    stamp = Stamp(at, key, seed, request_id, context)
    check_stamp(expect(Ledger, "ledger", ledger).entries[-1], stamp)
    if first := ledger._requested(request_id):
        require_same(first, ("revert",), reverts=number)
        return ledger, outcome_at(ledger, first.number)
    outcome = undoing(steps_of(ledger), number, agent, reasoning, policy, on_conflict, merge_text)
    return extend(ledger, outcome, stamp, reverts=number), outcome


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
        entry, current, length = step.entry, step.payload, step.entry.number + 1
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
    if "edits" in target.entry.erased and holds_stand_in(
        freeze(write_edits(target.entry.edits), STORED_LIMITS)
    ):
        raise Refusal("erased", f"a part of entry {number}'s edits was erased, so they cannot be undone")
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
    is_inherited = policy.keys is None and target.entry.kind != "host"
    keys = read_policy(target.entry.content).keys if is_inherited else policy.keys
    return evolve(policy, agent=policy.agent if agent is None else agent, keys=keys)
