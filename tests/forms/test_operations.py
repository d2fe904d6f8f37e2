import json

import pytest

from tests.forms.replying import operations, reply, result_of

ITEMS = [{"id": "a", "n": 1}, {"id": "b", "n": 2}, {"id": "c", "n": 2}]
A, B, C = ITEMS


@pytest.mark.parametrize(
    ("payload", "steps", "expected"),
    [
        ({"a": 1}, [("set", "a", None), ("set", "b.c", "x")], {"a": None, "b": {"c": "x"}}),
        ({"a": {"x": 1}}, [("set", "a", {})], {"a": {}}),
        ({"a": None}, [("append", "a", 1), ("append", "b.c", [2])], {"a": [1], "b": {"c": [[2]]}}),
        ({"a": []}, [("append", "a", {})], {"a": [{}]}),
        ({"a": 1}, [("set", "", [1])], [1]),
        ([1], [("append", "", 2)], [1, 2]),
        ({"a": {"0": 1}}, [("set", "a.0", 2), ("set", '["x.y"]', 3)], {"a": {"0": 2}, "x.y": 3}),
        ({"l": [0, 1, 2]}, [("delete", "l[0]"), ("delete", "l.1"), ("set", "l[2]", 9)], {"l": [9]}),
        ({"l": [0]}, [("set", "l[1]", 1), ("set", "l[2].a", 2)], {"l": [0, 1, {"a": 2}]}),
        ({}, [("set", "l[0].a", 1), ("set", "l[0].b", 2)], {"l": [{"a": 1, "b": 2}]}),
        ({}, [("set", "a", {"l": [1]}), ("append", "a.l", 2)], {"a": {"l": [1, 2]}}),
        ({"a": {"x": 1}}, [("delete", "a"), ("set", "a.y", 2)], {"a": {"y": 2}}),
        ({"l": [1]}, [("delete", "l"), ("append", "l", 2)], {"l": [2]}),
        ({"l": ITEMS}, [("delete", 'l[id="a"]'), ("set", 'l[id="c"].n', 7)], {"l": [B, {**C, "n": 7}]}),
        ({"l": [A]}, [("set", "l[n=1].id", "z"), ("set", 'l[id="a"].n', 5)], {"l": [{"id": "z", "n": 5}]}),
        ({"l": [A]}, [("append", "l", {"id": "b"}), ("set", 'l[id="b"].n', 2)], {"l": [A, B]}),
    ],
)
def test_carried_out_without_a_note(payload, steps, expected):
    sent = operations(*steps)
    assert result_of(reply("operations", payload, sent, strict=True)) == expected
    assert result_of(reply("operations", payload, json.dumps(sent), strict=True)) == expected


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (("delete", ""), "root_delete"),
        (("set", "", "__DELETE__"), "root_delete"),
        (("delete", "missing.x"), "nothing_to_delete"),
        (("delete", "l[3]"), "nothing_to_delete"),
        (("delete", "tags", "x"), "unclear_delete"),
        (("set", "n.x", 1), "wrong_shape"),
        (("set", "l.x", 1), "wrong_shape"),
        (("append", "n", 1), "wrong_shape"),
        (("append", "l[0]", 1), "wrong_shape"),
        (("set", "l[4]", 1), "past_the_end"),
        (("set", "new.l[1]", 1), "past_the_end"),
        (("set", 'l[id="z"].n', 1), "no_such_item"),
        (("set", "l[n=true].n", 5), "no_such_item"),
        (("set", "l[n=2].n", 1), "ambiguous_item"),
        (("append", "l", "__DELETE__"), "marker_dropped"),
    ],
)
def test_skipped_while_the_rest_lands(step, code):
    payload = {"l": ITEMS, "n": 1, "tags": ["x"]}
    result = reply("operations", payload, operations(step, ("set", "ok", True)))
    assert result_of(result) == {**payload, "ok": True}
    assert [(note.code, note.skipped) for note in result.unwrap().notes] == [(code, True)]


@pytest.mark.parametrize(
    ("steps", "expected", "code"),
    [
        ([("set", "a", "__DELETE__")], {}, "taken_as_delete"),
        ([("set", "a", {"x": "__DELETE__", "l": ["__DELETE__", 1]})], {"a": {"l": [1]}}, "marker_dropped"),
        ([("append", "l", {"x": "__DELETE__"})], {"a": 1, "l": [{}]}, "marker_dropped"),
        ([("set", "a", 2), ("set", "a", 3)], {"a": 3}, "overruled"),
        ([("set", "b.c", 2), ("delete", "b")], {"a": 1}, "overruled"),
    ],
)
def test_carried_out_with_a_note(steps, expected, code):
    result = reply("operations", {"a": 1}, operations(*steps))
    assert result_of(result) == expected
    assert [(note.code, note.skipped) for note in result.unwrap().notes] == [(code, False)]


def test_a_path_through_a_deleted_item_does_not_bring_it_back():
    result = reply("operations", {"l": ITEMS}, operations(("delete", "l[0]"), ("set", "l[0].n", 9)))
    assert result_of(result) == {"l": [B, C]}
    assert [note.code for note in result.unwrap().notes] == ["item_deleted"]


def test_every_fault_is_reported_at_once():
    steps = [
        {"op": "replace", "path": "a[", "value_json": "unquoted"},
        {"op": "set", "path": "a", "value": 1},
        {"op": "set", "path": "a", "value_json": '{"cut": "of'},
        {"op": "set", "path": "a", "value_json": "1"},
        "delete a",
    ]
    problem = reply("operations", {}, {"operations": steps}).failure()
    assert [fault.message[:11] for fault in problem.details] == [
        f"operation {n}" for n in (1, 1, 1, 2, 2, 3, 5)
    ]


@pytest.mark.parametrize(
    "sent", [None, 3, {}, {"operations": 3}, {"operations": [], "newElements": {"a": 1}}]
)
def test_another_shape_is_refused(sent):
    assert reply("operations", {}, sent).failure().code == "bad_reply"


def test_repairs_of_the_wrapping_leave_notes():
    sent = '```json\n[{"op": "set", "path": "a", "value_json": {"b": 1}}]\n```'
    result = reply("operations", {}, sent)
    assert result_of(result) == {"a": {"b": 1}}
    assert [note.code for note in result.unwrap().notes] == ["unwrapped", "unwrapped", "taken_as_value"]


def test_a_selector_cannot_use_a_hidden_field():
    policy = {"read": ["l[*].n"], "write": ["*"]}
    right, wrong = (
        reply("operations", {"l": ITEMS}, operations(("delete", f'l[id="{guess}"]')), policy).unwrap()
        for guess in "az"
    )
    assert right.edits == () and right.receipt == wrong.receipt


def test_blind_writes_reach_the_gate():
    payload = {"log": [1], "box": {"a": 1, "b": 2}, "rows": [{"x": 1}], "locked": 1}
    steps = [("append", "log", 2), ("delete", "box.a"), ("set", "rows[0].x", 2), ("set", "locked", 1)]
    result = reply("operations", payload, operations(*steps), {"write": ["log", "box", "rows"]})
    assert result_of(result) == {"log": [1, 2], "box": {"b": 2}, "rows": [{"x": 2}], "locked": 1}
    assert [entry.path for entry in result.unwrap().blocked] == ["locked"]


def test_paths_are_relative_to_a_scope_that_the_first_write_creates():
    policy = {"read": ["*"], "write": ["*"], "scope": "/a/b"}
    assert result_of(reply("operations", {}, operations(("set", "c", 1)), policy)) == {"a": {"b": {"c": 1}}}
