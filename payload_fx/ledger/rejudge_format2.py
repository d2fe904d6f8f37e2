"""Re-judging format 2, where an entry names the reader that wrote it, and parts of it may be erased.

An entry of today's reader is held to all that its reply leads to. One of another reader, or whose reply was
erased, is held to its policy's grants and rules. Where even those turn on an erased value, nothing can be
told. Only a contradiction is a failure.
"""

from collections import Counter
from collections.abc import Container
from contextlib import suppress

from attrs import evolve

from payload_fx.access.breaches import Judgement
from payload_fx.access.policy import Policy, as_first_released, guard_of
from payload_fx.exchange.approve import require_person
from payload_fx.exchange.hand_back import land, read
from payload_fx.exchange.handoff import lend
from payload_fx.ledger import rejudge
from payload_fx.ledger.entry import Entry, GrantedStep, Step, UntoldStep, restore_outcome
from payload_fx.ledger.format1 import read_policy, write_edits
from payload_fx.ledger.format2 import READER, holds_stand_in
from payload_fx.ledger.recall import Recall
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.paths.matcher import Rules
from payload_fx.paths.selectors import Select
from payload_fx.problems import Location, Refusal, prefixed
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonMap, equal, freeze


class Rejudge2:
    """Re-judges the steps of one ledger, in order. `cited` is as for `Recall`."""

    def __init__(self, cited: Container[int] | None) -> None:
        self._recall = Recall(cited)
        self._waiting: dict[tuple[int | None, str | None], tuple[Pending, Policy]] = {}
        self._erased_holders: set[int | None] = set()

    def checked(self, step: Step, before: Json) -> Step:
        entry = step.entry
        if "policy" in entry.content:
            # A schema only ever refuses, and what a validator makes of one changes with its version.
            policy = evolve(read_policy(entry.content), schema=None)
            if policy.agent != entry.agent:
                raise Refusal("not_allowed", "its policy is another agent's")
            if entry.kind in ("reply", "revert", "approval"):
                step = self._judged(step, before, policy)
            self._waiting |= {(entry.number, held.id): (held, policy) for held in entry.pending}
            if "pending" in entry.erased:
                self._erased_holders.add(entry.number)
        if entry.kind in ("host", "erase") and entry.agent != entry.by:
            raise Refusal("not_allowed", "its `agent` is not the one that it says made it")
        self._recall.add(step)
        return step

    def _judged(self, step: Step, before: Json, policy: Policy) -> Step:
        entry, is_in_full = step.entry, False
        cited = entry.reverts if entry.handed is None else entry.handed
        is_altered = bool(
            entry.erased - {"context"} or (cited is not None and self._recall.step(cited).entry.erased)
        )
        lifted: tuple[int, ...] = ()
        if entry.kind == "approval":
            is_in_full, lifted = self._was_held(entry, before, policy)
        elif entry.reader == READER and "reply" not in entry.erased:
            # A reply that was written for the real values may be read otherwise among stand-ins.
            with suppress(*[Refusal] * is_altered):
                is_in_full = self._leads_to(step, before, policy)
        is_told = _is_granted(entry, before, policy) if entry.kind == "approval" or not is_in_full else True
        broken = rejudge.breaches(step, before, policy, lifted)
        rejudge.require_none(found for found in broken if not _may_turn_on_stand_ins(found, entry))
        if broken or not is_told:
            return UntoldStep(*step)
        return step if is_in_full else GrantedStep(*step)

    def _was_held(self, entry: Entry, before: Json, policy: Policy) -> tuple[bool, tuple[int, ...]]:
        """Whether it could be compared with what was held, and the rules that it lifts."""
        require_person(entry.by, policy.agent)
        held = self._waiting.pop((entry.held_in, entry.decides), None)
        if held is None and entry.reader == READER and entry.held_in not in self._erased_holders:
            raise Refusal("not_allowed", "it decides on edits that do not wait")
        if (approval := restore_outcome(entry, before, None).approval) is None:
            return True, ()
        rejudge.require_approvable(policy, approval)
        if held is None or "edits" in entry.erased:
            return False, approval.lifted
        rejudge.require_as_held(entry.edits, policy, approval, *held)
        return True, approval.lifted

    def _leads_to(self, step: Step, before: Json, policy: Policy) -> bool:
        entry = step.entry
        if entry.kind == "revert":
            return not entry.edits or rejudge.revert_leads_to(step, before, policy, self._recall)
        fields, late = entry.content, entry.handed
        options = evolve(rejudge.options_of(fields), atomic=bool(fields.get("atomic")))
        handoff = lend(before if late is None else self._recall.step(late).payload, policy, STORED_LIMITS)
        try:
            asked = read(handoff, fields["reply"], options)
        except Refusal as refusal:
            raise Refusal("not_allowed", f"its reply is refused: {refusal.problem}") from None
        if "reasoning" not in entry.erased:
            rejudge.require_own_words(fields, asked)
        faults = []
        # Whoever wrote a late entry may have had only the two payloads, and not the edits between them.
        for trail in (None,) if late is None else (self._recall.trail(late), None):
            try:
                with prefixed("its reply is refused: "):
                    outcome = land(handoff, asked, options, before, trail)
                _require_same(step, outcome)
                return True
            except Refusal as refusal:
                faults.append(refusal.problem)
        raise Refusal("not_allowed", faults[0].message, faults[0].path)


def _require_same(step: Step, outcome: Outcome) -> None:
    fields = step.entry.content
    for extra in rejudge.extra_edits(step, outcome):
        raise Refusal("not_allowed", f"its reply does not lead to this {extra.op}", extra.path)
    # A review takes edits back, and what the rules make of the rest may then differ.
    if fields["withheld"]:
        return
    if not equal(JsonMap() if outcome.payload is None else outcome.payload, step.payload):
        raise Refusal("not_allowed", "it leaves out an edit that its reply leads to, and does not say why")
    recorded = restore_outcome(step.entry, outcome.before, None).blocked if fields["blocked"] else ()
    stopped = [Counter((b.op, b.path, b.reason) for b in each) for each in (recorded, outcome.blocked)]
    if stopped[0] != stopped[1]:
        raise Refusal(
            "not_allowed", "the edits that it lists as blocked are not those that its policy blocks"
        )
    held = [[(p.rule, p.lifted, p.edits) for p in each] for each in (step.entry.pending, outcome.pending)]
    if held[0] != held[1]:
        raise Refusal("not_allowed", "the edits that it holds are not those that its policy holds")


def _may_turn_on_stand_ins(breach: Judgement, entry: Entry) -> bool:
    """An entry's digests are erased wherever its payloads held an erased value, however far from the rule."""
    if entry.erased.isdisjoint(("before", "after", "vars")):
        return False
    rule, place = breach.rule, breach.match.place
    looks_elsewhere = (
        rule.required
        or any(bound.source for bound in rule.bounds)
        or any(isinstance(part, Select) for part in rule.at.parts)
        # Which item is which is told from the whole list.
        or any(edit.is_on_item for edit in entry.edits)
    )
    values = [value for value in (place.old, place.new) if value is not ABSENT]
    return looks_elsewhere or not entry.erased.isdisjoint(("edits", "vars")) or holds_stand_in(values)


def _is_granted(entry: Entry, before: Json, policy: Policy) -> bool:
    """False if it cannot be told. It fails if the policy denies an edit whatever the erased values were."""
    policy = policy if entry.reader else as_first_released(policy)
    refused, grants = rejudge.denied(entry.edits, before, policy), guard_of(policy, STORED_LIMITS).write
    may_select_otherwise = grants.has_selectors and not entry.erased.isdisjoint(("before", "vars"))
    for edit in refused:
        is_altered = entry.erased and holds_stand_in(freeze(write_edits([edit]), STORED_LIMITS))
        if not (may_select_otherwise or is_altered) or _is_out_of_reach(edit.at, before, grants):
            raise Refusal("not_allowed", f"its policy does not allow this {edit.op}", edit.path)
    return not refused


def _is_out_of_reach(at: Location, before: Json, grants: Rules) -> bool:
    """Whether the keys alone show that nothing may be written at a place or beneath it."""
    is_selected = any(grants.at(at[:depth], before).selectors for depth in range(len(at)))
    return not (is_selected or holds_stand_in(at) or grants.at(at, before).possible)
