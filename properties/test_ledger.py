"""The laws of the ledger: replay and tamper, and a state machine against a plain model."""

import json
import pickle
from itertools import count
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

import payload_fx as fx
from tests.ledger.support import (
    NOON,
    fault,
    lines_of,
    rewritten,
    start,
    update,
    verify_independently,
    versions,
    write,
)

law = settings(deadline=None)

keys = st.sampled_from(["a", "b", "a.b", "*", "0", ""])
values = st.recursive(
    st.sampled_from([None, True, 1, 1.0, 0.5, 2**70, "é", "x"]),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
items = st.lists(
    st.fixed_dictionaries({"id": st.integers(0, 4), "a": st.integers(0, 1)}),
    unique_by=lambda item: item["id"],
)
documents = st.fixed_dictionaries({"l": items}, optional={"a": values, "a.b": values, "0": values})
grants = st.sampled_from([["*"], ["*"], ["*:add,update"], ["l[*].a", "a"], ["*", "!a"], []])


@st.composite
def histories(draw):
    """The ledger after each reply. Replies come late, are partly blocked, and are sometimes reverted."""
    ledgers = [start(draw(documents))]
    for _ in range(draw(st.integers(1, 5))):
        on_conflict = draw(st.sampled_from(["keep", "overwrite"]))
        changes = [entry.number for entry in ledgers[-1].entries if entry.edits]
        if changes and draw(st.integers(0, 3)) == 0:
            undone = fx.revert(ledgers[-1], draw(st.sampled_from(changes)), at=NOON, on_conflict=on_conflict)
            if undone.value_or(None):
                ledgers.append(undone.unwrap()[0])
                continue
            assert undone.failure().code == "already_reverted"
        form, document = draw(st.sampled_from(["whole", "partial", "request"])), draw(documents)
        reply = {"updateElements": document} if form == "request" else document
        handed = draw(st.sampled_from(ledgers)).payload
        read = draw(st.sampled_from([["*"], ["l", "a"], ["*", "!l[*].a"]]))
        options = {"handed": handed, "form": form, "on_conflict": on_conflict}
        ledgers.append(write(ledgers[-1], reply, read=read, write=draw(grants), **options))
    return ledgers


@law
@given(histories())
def test_reverting_the_last_entry_restores_the_payload(ledgers):
    last = ledgers[-1].entries[-1]
    if last.edits:
        ledger, outcome = fx.revert(ledgers[-1], last.number, at=NOON).unwrap()
        assert ledger.payload == ledgers[-2].payload and not outcome.conflicts


def test_replay():
    met = set()

    @settings(law, derandomize=True)  # So that the check on what was met cannot fail by chance.
    @given(histories())
    def holds(ledgers):
        ledger = ledgers[-1]
        lines = lines_of(ledger)
        for number, earlier in enumerate(ledgers):
            assert fx.verify(lines[: number + 1], head=earlier.head).unwrap() == earlier.head
            assert fx.dumps(fx.payload_at(ledger, number).unwrap()) == fx.dumps(earlier.payload)
        assert fx.verify(ledger, rejudge=True).unwrap() == ledger.head
        head, payload = verify_independently(lines)
        assert (head, fx.dumps(payload)) == (str(ledger.head), fx.dumps(ledger.payload))
        for entry in ledger.entries:
            met.update(name for name in ("blocked", "conflicts", "handed") if entry.content.get(name))
            met.update([entry.kind, *(edit.op for edit in entry.edits)])

    holds()
    assert met >= {"blocked", "conflicts", "handed", "revert", "add", "update", "delete", "move"}


@law
@given(st.lists(items, min_size=2, max_size=6))
def test_replay_blames_the_last_writer_through_list_shifts(lists):
    ledger = versions(*({"l": listed} for listed in lists))
    writers, last = {}, {}
    for number, listed in enumerate(lists):
        now = {item["id"]: item["a"] for item in listed}
        writers = {
            name: writers.get(name, []) + [number] * (last.get(name) != value) for name, value in now.items()
        }
        last = now
    for index, item in enumerate(lists[-1]):
        changes = fx.history(ledger, f"l[{index}].a").unwrap()
        assert [change.entry.number for change in changes] == writers[item["id"]]
        assert all(lists[change.entry.number][change.at[1]]["id"] == item["id"] for change in changes)
        assert fx.blame(ledger, f"l[{index}].a").unwrap() == changes[-1]


@law
@given(histories(), st.data())
def test_tamper(ledgers, data):
    """† The end is not cut off, and the hashes are not all made again."""
    lines = [line.encode() for line in lines_of(ledgers[-1])]
    number = data.draw(st.integers(0, len(lines) - 1))
    line = lines[number]
    offset = data.draw(st.integers(0, len(line) - 1))
    other = bytes([line[offset] ^ data.draw(st.integers(1, 255))])
    altered = [line[:offset] + middle + line[offset + 1 :] for middle in (other, b"")]
    tampered = [([*lines[:number], new, *lines[number + 1 :]], number) for new in altered]
    tampered.append(([*lines[: number + 1], *lines[number:]], number + 1))
    if number < len(lines) - 1:
        tampered.append((lines[:number] + lines[number + 1 :], number))
        tampered.append(([*lines[:number], lines[number + 1], line, *lines[number + 2 :]], number))
    for changed, first_bad in tampered:
        assert fault(fx.verify(changed))[1] == first_bad
        with pytest.raises(ValueError, match=f"^entry {first_bad}:"):
            verify_independently(changed)


def test_tamper_by_cutting_or_rewriting_shows_only_against_a_head_or_a_key():
    ledger = write(write(start({}, key="k"), update(a=1), key="k"), update(a=2), key="k")
    cut, forged = lines_of(ledger)[:2], rewritten(lines_of(ledger), 1, reasoning="forged")
    assert fx.verify(cut, key="k").unwrap().length == 2
    assert fx.verify(forged).unwrap().length == 3
    assert fault(fx.verify(cut, head=ledger.head)) == ("wrong_head", 2)
    assert fault(fx.verify(forged, head=ledger.head)) == ("wrong_head", 2)
    assert fault(fx.verify(forged, key="k")) == ("bad_mac", 1)


class Swap(NamedTuple):
    """The model's one operation: a field (named by text) or an item (by number) changes, comes or goes."""

    name: str | int
    old: int | None
    new: int | None


class Agents(RuleBasedStateMachine):
    """The model is a flat dict, in which every value that is ever written is new."""

    def __init__(self):
        super().__init__()
        self.model = {"a": 0, 1: 0, 2: 0}
        self.writers = dict.fromkeys(self.model, 0)
        self.swaps, self.reverted, self.loans, self.fresh = [None], {}, [], count(3)
        self.ledger = start({"fields": {"a": 0}, "items": [{"id": 1, "v": 0}, {"id": 2, "v": 0}]}, key="k")
        self.hand_off(True)

    @rule(may_write=st.sampled_from([True, True, True, False]))
    def hand_off(self, may_write):
        policy = {"read": ["*"], "write": ["*"] if may_write else []}
        self.loans.append((fx.hand_off(self.ledger.payload, policy).unwrap(), dict(self.model), may_write))

    @rule(data=st.data(), deletes=st.booleans(), overwrites=st.booleans())
    def reply(self, data, deletes, overwrites):
        handoff, seen, may_write = data.draw(st.sampled_from(self.loans))
        name = data.draw(st.sampled_from([*seen, "b", next(self.fresh)]))
        swap = Swap(name, seen.get(name), None if deletes and name in seen else next(self.fresh))
        document = fx.thaw(handoff.view)
        if isinstance(name, str):
            document["fields"] = {
                k: v for k, v in (document["fields"] | {name: swap.new}).items() if v is not None
            }
        else:
            listed = {item["id"]: item["v"] for item in document["items"]} | {name: swap.new}
            document["items"] = [{"id": k, "v": v} for k, v in listed.items() if v is not None]
        on_conflict = "overwrite" if overwrites else "keep"
        outcome = fx.hand_back(
            handoff, document, form="whole", current=self.ledger.payload, on_conflict=on_conflict
        ).unwrap()
        self.ledger = fx.record(self.ledger, outcome, at=NOON, key="k").unwrap()
        assert bool(outcome.blocked) != may_write
        assert bool(outcome.conflicts) == self._apply(swap if may_write else None, overwrites)

    @precondition(lambda self: any(self.swaps))
    @rule(data=st.data())
    def revert(self, data):
        number = data.draw(st.sampled_from([n for n, swap in enumerate(self.swaps) if swap]))
        result = fx.revert(self.ledger, number, at=NOON, key="k")
        if self._stands_reverted(number):
            assert result.failure().code == "already_reverted"
            return
        name, old, new = self.swaps[number]
        self.ledger, outcome = result.unwrap()
        assert bool(outcome.conflicts) == self._apply(Swap(name, new, old), overwrites=False)
        if self.swaps[-1]:
            self.reverted[len(self.swaps) - 1] = number

    @rule(by_pickle=st.booleans())
    def reload(self, by_pickle):
        def travelled(value):
            if by_pickle:
                return pickle.loads(pickle.dumps(value))
            return type(value).from_json(json.loads(json.dumps(value.to_json()))).unwrap()

        self.ledger = travelled(self.ledger)
        self.loans = [(travelled(handoff), *rest) for handoff, *rest in self.loans]

    @invariant()
    def agrees_with_the_model(self):
        payload = fx.thaw(self.ledger.payload)
        held = [(name, value, f"fields.{name}") for name, value in payload["fields"].items()]
        held += [(item["id"], item["v"], f"items[{n}].v") for n, item in enumerate(payload["items"])]
        assert {name: value for name, value, _ in held} == self.model and len(held) == len(self.model)
        for name, _, path in held:
            assert fx.blame(self.ledger, path).unwrap().entry.number == self.writers[name]

    def teardown(self):
        assert fx.verify(self.ledger, key="k", rejudge=True).unwrap().length == len(self.swaps)
        assert verify_independently(lines_of(self.ledger), key=b"k")[1] == fx.thaw(self.ledger.payload)

    def _stands_reverted(self, number):
        return any(old == number and not self._stands_reverted(new) for new, old in self.reverted.items())

    def _apply(self, swap, overwrites):
        """Returns whether it was a conflict."""
        self.swaps.append(None)
        if swap is None or (now := self.model.get(swap.name)) == swap.new:
            return False
        is_conflict = now != swap.old
        if not is_conflict or (overwrites and now is not None):
            self.model = {k: v for k, v in (self.model | {swap.name: swap.new}).items() if v is not None}
            self.writers[swap.name] = len(self.swaps) - 1
            self.swaps[-1] = Swap(swap.name, now, swap.new)
        return is_conflict


TestAgents = Agents.TestCase
TestAgents.settings = settings(
    max_examples=settings().max_examples // 2, stateful_step_count=25, deadline=None
)
