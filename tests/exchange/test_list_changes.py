"""A reply's list meets hidden items, hidden fields, and another agent's insertion."""

import pytest

import payload_fx as fx
from tests.replying import hand_back


@pytest.mark.parametrize(("handed", "sent"), [({}, 5), ({"l": 0}, [5]), ({}, {"a": 1})])
def test_overwrite_never_replaces_a_list_that_the_agent_cannot_see(handed, sent):
    options = {"form": "partial", "current": {"l": [1, 2]}, "on_conflict": "overwrite"}
    hidden = hand_back(handed, {"l": sent}, read=[], **options)
    assert fx.thaw(hidden.payload) == {"l": [1, 2]}
    assert [(conflict.path, conflict.overwritten) for conflict in hidden.conflicts] == [("l", False)]
    assert fx.thaw(hand_back(handed, {"l": sent}, **options).payload) == {"l": sent}


def test_an_item_that_names_another_does_not_take_over_hidden_fields():
    payload = {"l": [{"id": 1, "secret": "a"}, {"id": 2, "secret": "b"}]}
    reply = {"l": [{"id": 2, "done": True}, {"title": "new"}]}
    outcome = hand_back(payload, reply, read=["*", "!**.secret"], form="whole")
    assert fx.thaw(outcome.payload) == payload
    assert {entry.reason for entry in outcome.blocked} == {"ambiguous"}
    assert fx.thaw(hand_back(payload, reply, form="whole").payload) == reply


def test_one_insertion_by_another_agent_stands_for_one_equal_insertion():
    outcome = hand_back({"l": ["z"]}, {"l": ["a", "a", "z"]}, form="whole", current={"l": ["a", "z"]})
    assert fx.thaw(outcome.payload) == {"l": ["a", "a", "z"]}
