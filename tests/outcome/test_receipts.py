"""What a receipt tells the agent, and that it tells nothing of hidden places."""

import pytest

from tests.replying import POLICY, exchange, hand_back


def test_a_receipt_is_relative_to_the_scope():
    reply = {"updateElements": {"total": 0, "card": "1", "tip": 1}, "removeElements": {"gift": "__DELETE__"}}
    assert exchange(reply, {**POLICY, "scope": "/order"}).unwrap().receipt.splitlines() == [
        "Blocked:",
        "- total: you may not update this",
        "Skipped:",
        "- gift: there is nothing here to delete",
        "Applied, with a note:",
        "- tip: this was missing, so its entry in updateElements is an add",
        "You may write: *",
    ]


def test_a_receipt_lists_what_a_deep_grant_means_inside_the_scope():
    policy = {"read": ["*"], "write": ["**.order.note", "log", "*.tip:add"], "scope": "/order"}
    assert exchange({}, policy).unwrap().receipt.endswith("You may write: **.order.note; note; tip:add")


HIDDEN = [{}, {"h": 1}, {"h": None}, {"h": {}}, {"h": {"x": 1}}, {"h": [1]}, {"h": [{"x": 1}, 2]}]
GUESSES = [1, None, {}, {"x": 1}, {"x": "__DELETE__"}, {"0": 1}, [], [1], [{}, 2], "__DELETE__"]


@pytest.mark.parametrize("bucket", ["newElements", "updateElements", "replaceElements", "removeElements"])
@pytest.mark.parametrize("key", ["h", "h.x", "h[0]", "h[5].x"])
def test_without_a_grant_a_receipt_shows_nothing_of_a_hidden_place(bucket, key):
    policy = {"read": ["a"], "write": ["a"]}
    for guess in GUESSES:
        outcomes = [
            exchange({bucket: {key: guess}}, policy, {"a": 1, **hidden}).unwrap() for hidden in HIDDEN
        ]
        assert len({outcome.receipt for outcome in outcomes}) == 1, guess


@pytest.mark.parametrize(("path", "code"), [("l.name", "wrong_shape"), ("l[5]", "past_the_end")])
def test_a_granted_write_that_misses_a_hidden_list_is_noted(path, code):
    outcome = hand_back({"l": [1]}, {"updateElements": {path: 2}}, read=[], write=[path])
    assert [note.code for note in outcome.notes] == [code]
    assert f"Skipped:\n- {path}: " in outcome.receipt


@pytest.mark.parametrize("sent", [3, {"x": 3}])
def test_the_lookalike_note_does_not_tell_whether_a_hidden_key_exists(sent):
    receipts = {
        hand_back({"name": 1, **hidden}, {"updateElements": {"Name": sent}}, read=["name"]).receipt
        for hidden in ({}, {"Name": 2}, {"Name": sent}, {"Name": {"y": 1}})
    }
    assert len(receipts) == 1
    assert 'differs from "name"' in receipts.pop()
