"""Held edits can be approved whatever else their reply did, and only once."""

import json

import pytest

import payload_fx as fx

CLAIM = {"items": [{"id": 1, "assignee": "ann", "amount": 10, "approved": False}]}
POLICY = {
    "agent": "ann",
    "read": ["*"],
    "write": ["items[assignee=$agent]", "!items[approved=true]"],
    "rules": [{"at": "items[*].amount", "max": 50, "else": "ask"}],
}


def take(payload, policy, *steps):
    operations = [{"op": op, "path": path, "value_json": json.dumps(value)} for op, path, value in steps]
    handoff = fx.hand_off(payload, policy).unwrap()
    return fx.hand_back(handoff, {"operations": operations}, form="operations").unwrap()


@pytest.mark.parametrize(("field", "value"), [("assignee", "bob"), ("approved", True)])
def test_handing_on_or_freezing_an_item_waits_with_its_held_edit(field, value):
    held = take(CLAIM, POLICY, ("set", "items[0].amount", 90), ("set", f"items[0].{field}", value))
    assert [(entry.path, entry.reason) for entry in held.blocked] == [
        (f"items[0].{field}", "waits_with_held")
    ]
    approved = fx.approve(held, held.pending[0].id, by="Pat").unwrap()
    assert fx.thaw(approved.payload) == {"items": [CLAIM["items"][0] | {"amount": 90, field: value}]}


def test_a_field_that_no_selector_reads_does_not_wait():
    held = take(CLAIM, POLICY, ("set", "items[0].amount", 90), ("set", "items[0].note", "seen"))
    assert [edit.path for edit in held.edits] == ["items[0].note"]


def test_equal_new_items_wait_as_one():
    policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "bids[*]", "max": 5, "else": "ask"}]}
    held = take({"bids": []}, policy, ("append", "bids", 9), ("append", "bids", 9))
    (pending,) = held.pending
    approved = fx.approve(held, pending.id, by="Pat").unwrap()
    assert fx.thaw(approved.payload) == {"bids": [9, 9]}
    assert fx.approve(held, pending.id, by="Pat", current=approved.payload).failure().code == "stale_approval"


def test_edits_that_look_like_a_shift_once_they_have_landed_do_not_land_again():
    rewrite = (
        ("set", "items[0].id", 2),
        ("set", "items[0].amount", 90),
        ("append", "items", CLAIM["items"][0]),
    )
    held = take(CLAIM, POLICY, *rewrite)
    (pending,) = held.pending
    approved = fx.approve(held, pending.id, by="Pat").unwrap()
    assert fx.approve(held, pending.id, by="Pat", current=approved.payload).failure().code == "stale_approval"


def test_a_new_item_waits_with_a_held_change_to_an_equal_one():
    policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "bids[*].n", "max": 5, "else": "ask"}]}
    held = take({"bids": [{"n": 9}]}, policy, ("set", "bids[0].n", 8), ("append", "bids", {"n": 9}))
    assert [len(pending.edits) for pending in held.pending] == [2]


def test_handing_on_one_item_does_not_wait_with_a_held_edit_to_another():
    claim = {"items": [CLAIM["items"][0] | {"id": n} for n in (1, 2)]}
    held = take(claim, POLICY, ("set", "items[0].amount", 90), ("set", "items[1].assignee", "bob"))
    assert [edit.path for edit in held.edits] == ["items[1].assignee"] and not held.blocked


def test_an_equal_item_is_found_in_a_nested_list_that_the_reply_has_shifted():
    policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "o.bids[*].n", "max": 5, "else": "ask"}]}
    steps = ("delete", "o.bids[0]", None), ("set", "o.bids[1].n", 8), ("append", "o.bids", {"n": 9})
    held = take({"o": {"bids": [{"n": 1}, {"n": 9}]}}, policy, *steps)
    assert [len(pending.edits) for pending in held.pending] == [2]
