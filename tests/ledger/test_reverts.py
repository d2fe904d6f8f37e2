"""When a revert is refused, and what it does with list items that have come back."""

import pytest
from attrs import evolve

import payload_fx as fx
from tests.ledger.exact import EVERYTHING, said
from tests.ledger.support import NOON, answer, start, update, versions, write


def test_what_is_said_of_a_revert():
    ledger, _ = fx.revert(versions({}, {"a": 1}, {"a": 1}), 1, at=NOON).unwrap()
    tries = [(0, {}), (1, {}), (2, {}), (4, {}), (3, {"reasoning": 1}), (3, {"policy": {"scope": "/a"}})]
    assert [said(fx.revert(ledger, number, at=NOON, **options)) for number, options in tries] == [
        "nothing_to_revert: entry 0 starts the ledger, so there is nothing to revert",
        "already_reverted: entry 3 has reverted entry 1 already; to do it another way, revert that one first",
        "nothing_to_revert: entry 2 changed nothing, so there is nothing to revert",
        "missing_entry: there is no such entry: they are numbered from 0 to 3",
        "bad_option: `reasoning` is text",
        "bad_policy: a revert works on the whole payload, so its policy has no scope",
    ]


def test_a_revert_that_was_wholly_blocked_may_be_tried_again():
    ledger, _ = fx.revert(versions({}, {"a": 1}), 1, at=NOON, policy={"agent": "clerk"}).unwrap()
    policy = EVERYTHING | {"keys": {"l": "sku"}}
    ledger, outcome = fx.revert(ledger, 1, at=NOON, policy=policy, on_conflict="overwrite").unwrap()
    assert (ledger.payload, ledger.entries[2].agent) == ({}, "clerk")
    assert (outcome.policy, outcome.on_conflict) == (fx.Policy(**policy), "overwrite")
    assert fx.verify(ledger, rejudge=True).unwrap().length == 4


@pytest.mark.parametrize(("read", "agent_path"), [(["*"], "l[1]"), ([], None)])
def test_an_item_that_is_back_in_another_state_is_a_conflict(read, agent_path):
    a, b = {"id": "a"}, {"id": "b", "n": 0}
    ledger = versions({"l": [a, b]}, {"l": [a]}, {"l": [{"id": "b", "n": 1}, a]})
    _, outcome = fx.revert(ledger, 1, at=NOON, policy={"read": read, "write": ["*"]}).unwrap()
    assert outcome.conflicts == (
        fx.Conflict(fx.Edit("add", ("l", 1), after=fx.freeze(b).unwrap()), "changed", False, agent_path),
    )


def test_a_revert_brings_back_a_twin_if_nothing_has_changed_since():
    twins = {"l": [{"id": 1, "n": 1}, {"id": 1, "n": 2}]}
    ledger = versions(twins, {"l": twins["l"][:1]})
    assert fx.revert(ledger, 1, at=NOON).unwrap()[0].payload == twins


def test_a_revert_knows_an_item_that_is_back_by_the_key_that_the_policy_names():
    a, b = {"k": "a"}, {"k": "b"}
    ledger = versions({"o": {"l": [a, b]}, "z": 1}, {"o": {"l": [a]}}, {"o": {"l": [b, a]}})
    reverted, _ = fx.revert(ledger, 1, at=NOON, policy=EVERYTHING | {"keys": {"o.l": "k"}}).unwrap()
    assert reverted.payload == {"o": {"l": [b, a]}, "z": 1}


def test_a_revert_is_not_held_to_an_old_violation_and_names_its_conflicts():
    ledger = versions({"a": 0}, {"a": 1}, {"a": 2})
    assert fx.revert(ledger, 2, at=NOON, policy=EVERYTHING | {"schema": {"required": ["b"]}}).unwrap()
    assert fx.revert(ledger, 1, at=NOON).unwrap()[1].policy == fx.Policy(**EVERYTHING)


def test_an_item_that_a_revert_removes_is_not_one_that_is_back():
    old, new = {"id": "a", "n": 0}, {"id": "a", "n": 1}
    outcome = answer({"l": [old]}, {}).unwrap()
    edits = (
        fx.Edit("delete", ("l", 0), outcome.before["l"][0]),
        fx.Edit("add", ("l", 1), after=fx.freeze(new).unwrap()),
    )
    swapped = evolve(outcome, edits=edits, payload=fx.freeze({"l": [new]}).unwrap())
    ledger = write(fx.record(start({"l": [old]}), swapped, at=NOON).unwrap(), update(k=1))
    assert fx.revert(ledger, 1, at=NOON).unwrap()[0].payload == {"l": [old], "k": 1}
