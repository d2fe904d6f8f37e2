"""Replies that could be taken to mean another item, or another kind of value, than the agent meant."""

import pytest

import payload_fx as fx

GONE = "__DELETE__"
A, B = {"id": "a", "qty": 1}, {"id": "b", "qty": 2}
HIDING = ["*", "!**.secret"]


def send(payload, reply, form="request", **policy):
    handoff = fx.hand_off(payload, {"read": ["*"], "write": ["*"], **policy}).unwrap()
    return fx.hand_back(handoff, reply, form=form)


def result(*args, **policy):
    outcome = send(*args, **policy).unwrap()
    return fx.thaw(outcome.payload), [note.code for note in outcome.notes]


@pytest.mark.parametrize(
    ("reply", "items"),
    [
        ({"updateElements": {"items[0]": {"id": "b", "qty": 9}}}, [A, B | {"qty": 9}]),
        ({"updateElements": {"items[0]": {"id": "b", "qty": 9}, "items[1].qty": 5}}, [A, B | {"qty": 5}]),
        ({"updateElements": {"items[0]": B, "items[1]": A | {"qty": 8}}}, [A | {"qty": 8}, B]),
        ({"removeElements": {"items": [{"id": "b", "qty": GONE}]}}, [A, {"id": "b"}]),
    ],
)
def test_an_entry_follows_its_identity_however_its_place_is_spelled(reply, items):
    payload, notes = result({"items": [A, B]}, reply)
    assert payload == {"items": items}
    assert "other_identity" in notes


def test_deleting_an_identity_keeps_the_item_and_its_hidden_fields():
    payload = {"items": [A | {"secret": 7}, B]}
    after, _ = result(payload, {"items": [A | {"id": GONE}, B]}, "whole", read=HIDING)
    assert after == {"items": [{"qty": 1, "secret": 7}, B]}


def test_a_marker_that_stands_for_no_item_is_noted():
    assert result({"items": [A, B]}, {"items": [A, B, GONE]}, "whole") == (
        {"items": [A, B]},
        ["marker_dropped"],
    )


def test_no_item_takes_the_hidden_fields_of_a_marked_one():
    payload = {"l": [{"qty": 1, "secret": "x"}, {"qty": 2, "secret": "y"}]}
    outcome = send(payload, {"l": [GONE, {"qty": 3}, {"qty": 4}]}, "whole", read=HIDING).unwrap()
    assert fx.thaw(outcome.payload) == payload
    assert {entry.reason for entry in outcome.blocked} == {"ambiguous"}


def test_an_item_that_only_looked_empty_is_not_deleted_by_omission():
    payload = {"l": [A, {"secret": "y"}]}
    assert result(payload, {"l": [A]}, "whole", read=HIDING) == (payload, ["hidden_parts_kept"])
    assert result({"l": [A, {}]}, {"l": [A]}, "whole", read=HIDING) == ({"l": [A]}, [])


@pytest.mark.parametrize(
    ("text", "value"), [('{"a": 1}', {"a": 1}), (" [1, 2]\n", [1, 2]), ('```json\n["x"]\n```', ["x"])]
)
def test_json_text_fills_a_null_scope(text, value):
    assert result({"slot": None}, text, "whole", scope="slot")[0] == {"slot": value}


@pytest.mark.parametrize(
    "text", ["Fine.", "[draft] Fine.", "[1] A source", "{name}, hi", "```py\nx = 1\n```"]
)
def test_prose_fills_a_null_scope(text):
    assert result({"slot": None}, text, "whole", scope="slot") == ({"slot": text}, [])


def test_cut_off_json_does_not_fill_a_null_scope():
    assert "line 1" in str(send({"slot": None}, '{"a": [1, ', "whole", scope="slot").failure())


def test_digits_in_a_merge_patch_name_no_item_of_a_hidden_list():
    assert result({"l": [1, 2]}, {"l": {"0": 9}}, "merge-patch", read=[]) == ({"l": [1, 2]}, ["wrong_shape"])


def test_a_dotted_key_sent_to_a_list_is_a_key_of_the_new_item():
    after, _ = result({"files": [{"a": 1}]}, {"newElements": {"index.html": "x"}}, scope="files")
    assert after == {"files": [{"a": 1}, {"index.html": "x"}]}


def test_a_list_of_names_to_remove_leaves_room_for_a_stray_key():
    reply = {"removeElements": {"o": ["a"]}, "o": {"b": 5}}
    assert result({"o": {"a": 1, "b": 2}}, reply)[0] == {"o": {"b": 5}}


def test_an_empty_list_as_a_bucket_leaves_room_for_a_stray_key():
    assert result({"a": 1}, {"updateElements": [], "a": 5}) == ({"a": 5}, ["stray_key"])


@pytest.mark.parametrize("field", ["buckets", "strays", "notes"])
def test_a_misbuilt_request_is_a_failure(field):
    problem = send({}, fx.ChangeRequest(**{field: None})).failure()
    assert (problem.code, field in problem.message) == ("bad_reply", True)
