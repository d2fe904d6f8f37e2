"""Corners where hidden parts, stale payloads and limits meet."""

import pytest

import payload_fx as fx

ALL = ["*"]


def hand_back(payload, reply, read=ALL, write=ALL, **options):
    handoff = fx.hand_off(payload, {"read": read, "write": write}).unwrap()
    return fx.hand_back(handoff, reply, **options).unwrap()


@pytest.mark.parametrize(("path", "code"), [("l.name", "wrong_shape"), ("l[5]", "past_the_end")])
def test_a_granted_write_that_misses_a_hidden_list_is_noted(path, code):
    outcome = hand_back({"l": [1]}, {"updateElements": {path: 2}}, read=[], write=[path])
    assert [note.code for note in outcome.notes] == [code]
    assert f"Skipped:\n- {path}: " in outcome.receipt


@pytest.mark.parametrize(("handed", "sent"), [({}, 5), ({"l": 0}, [5]), ({}, {"a": 1})])
def test_overwrite_never_replaces_a_list_that_the_agent_cannot_see(handed, sent):
    options = {"form": "partial", "current": {"l": [1, 2]}, "on_conflict": "overwrite"}
    hidden = hand_back(handed, {"l": sent}, read=[], **options)
    assert fx.thaw(hidden.payload) == {"l": [1, 2]}
    assert [(conflict.path, conflict.overwritten) for conflict in hidden.conflicts] == [("l", False)]
    assert fx.thaw(hand_back(handed, {"l": sent}, **options).payload) == {"l": sent}


@pytest.mark.parametrize("sent", [3, {"x": 3}])
def test_the_lookalike_note_does_not_tell_whether_a_hidden_key_exists(sent):
    receipts = {
        hand_back({"name": 1, **hidden}, {"updateElements": {"Name": sent}}, read=["name"]).receipt
        for hidden in ({}, {"Name": 2}, {"Name": sent}, {"Name": {"y": 1}})
    }
    assert len(receipts) == 1
    assert 'differs from "name"' in receipts.pop()


def test_an_item_that_names_another_does_not_take_over_hidden_fields():
    payload = {"l": [{"id": 1, "secret": "a"}, {"id": 2, "secret": "b"}]}
    reply = {"l": [{"id": 2, "done": True}, {"title": "new"}]}
    outcome = hand_back(payload, reply, read=["*", "!**.secret"], form="whole")
    assert fx.thaw(outcome.payload) == payload
    assert {entry.reason for entry in outcome.blocked} == {"ambiguous"}
    assert fx.thaw(hand_back(payload, reply, form="whole").payload) == reply


def test_a_scoped_update_by_digits_still_follows_identity_once_transformed():
    payload = {"l": [{"id": 1, "v": 1}, {"id": 2, "v": 2}]}
    request = fx.transform_change_request_paths({"updateElements": {"0": {"id": 2, "v": 9}}}, "/l").unwrap()
    outcome = fx.apply_agent_change_request(payload, request).unwrap()
    assert fx.thaw(outcome.payload) == {"l": [{"id": 1, "v": 1}, {"id": 2, "v": 9}]}


def test_a_result_past_the_size_limit_is_refused_and_names_no_place():
    policy = {"read": ["l"], "write": ["l"]}
    handoff = fx.hand_off({"l": []}, policy, limits=fx.Limits(size=1000)).unwrap()
    reply = {"newElements": {"l": ["x" * 600]}}
    first = fx.hand_back(handoff, reply).unwrap()
    problem = fx.hand_back(handoff, reply, current=first.payload).failure()
    assert (problem.code, problem.path) == ("too_large", None)


def test_each_blocked_edit_names_the_least_exclusion_that_covers_it():
    payload = {"a": {"x": 0, "y": 0}, "b": {"x": 0}, "l": [0], "c": [{"z": 0}]}
    write = ["*", "!a.x", "!*.x", "!a.y", "!a.y:delete", "!l[0]", "!*.*.*"]
    changes = dict.fromkeys(["a.x", "a.y", "b.x", "l[0]", "c[0].z"], 1)
    blocked = hand_back(payload, {"updateElements": changes}, write=write[:-1]).blocked
    assert {entry.path: entry.rule for entry in blocked} == {
        "a.x": "!*.x",
        "a.y": "!a.y",
        "b.x": "!*.x",
        "l[0]": "!l[0]",
    }
    blocked = hand_back(payload, {"updateElements": {"c[0].z": 1}}, write=write).blocked
    assert [entry.rule for entry in blocked] == ["!*.*.*"]


def test_one_insertion_by_another_agent_stands_for_one_equal_insertion():
    outcome = hand_back({"l": ["z"]}, {"l": ["a", "a", "z"]}, form="whole", current={"l": ["a", "z"]})
    assert fx.thaw(outcome.payload) == {"l": ["a", "a", "z"]}
