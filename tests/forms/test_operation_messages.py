"""The `operations` form: what lands, and what the agent is told of the rest."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply
from tests.forms.telling import applied, assert_fails, assert_outcome, fault, skipped

MARKER = "__DELETE__"
PAYLOAD = {"l": [{"id": 1, "v": "x"}, {"id": 2, "v": "x"}], "o": {"k": 1}, "n": 1, "tags": ["a", "b"]}
SET = {"op": "set", "path": "n", "value_json": "2"}
NOT_APPLIED = fault("bad_reply", None, "the reply was not applied")


@pytest.mark.parametrize(
    ("step", "code", "path", "facts"),
    [
        (("set", "l.name", 1), "wrong_shape", "l", ["this is a list", "no keys"]),
        (("set", "n.k", 1), "wrong_shape", "n", ["neither an object nor a list"]),
        (("append", "n", 1), "wrong_shape", "n", ["not a list", "use set"]),
        (("set", "o[0]", 1), "index_on_object", "o", ["an object", '["0"]']),
        (("set", 'l[v="x"].v', 1), "ambiguous_item", "l", ["several items", "by its index"]),
        (("set", "l[id=3].v", 1), "no_such_item", "l", ["no item", "has that value"]),
        (("set", "l[3]", 1), "past_the_end", "l", ["the list has no such item", "use append"]),
        (("set", "o/k", 1), "unclear_path", "", ["a[0].price", '["/pets"]']),
        (("delete", ""), "root_delete", "", ["the whole document", "cannot be deleted"]),
        (("delete", "gone"), "nothing_to_delete", "gone", ["nothing to delete"]),
        (("delete", "tags", "a"), "unclear_delete", "tags", ["by its index", '"null"', "the whole list"]),
        (("append", "tags", MARKER), "marker_dropped", "tags", [MARKER, "never stored"]),
    ],
)
def test_a_skipped_operation_is_named_with_its_cause_and_the_rest_land(step, code, path, facts):
    result = reply("operations", PAYLOAD, operations(("set", "z", 0), step))
    assert_outcome(result, {**PAYLOAD, "z": 0}, [skipped(code, path, "operation 2", *facts)])


OVERRULED = "takes the place of", "an earlier operation wrote here"
DROPPED = MARKER, "left out"


@pytest.mark.parametrize(
    ("payload", "steps", "expected", "notes"),
    [
        ({"a": 1}, [("set", "a", MARKER)], {}, [applied("taken_as_delete", "a", MARKER, "a delete")]),
        ({"a": MARKER}, [("set", "a", MARKER), ("set", "b", 1)], {"a": MARKER, "b": 1}, []),
        ({}, [("set", "a", {"k": MARKER})], {"a": {}}, [applied("marker_dropped", "a", *DROPPED)]),
        ({"a": {"k": MARKER}}, [("set", "a", {"k": MARKER, "n": 1})], {"a": {"k": MARKER, "n": 1}}, []),
        ({"a": [MARKER]}, [("append", "a", [MARKER])], {"a": [MARKER, []]}, [applied("marker_dropped", "a")]),
        ({"a": 1}, [("set", "/a", 2)], {"a": 2}, [applied("path_respelled", "a", "items[0].price")]),
        ({}, [("set", "a", 1), ("set", "a", 2)], {"a": 2}, [applied("overruled", "a", *OVERRULED)]),
        ({}, [("set", "a", 1), ("set", "a", 1)], {"a": 1}, []),
        ({"a": {}}, [("set", "a.k", 1), ("set", "a", 2)], {"a": 2}, [applied("overruled", "a")]),
        ({"a": {"k": 0}}, [("delete", "a.k"), ("set", "a", 2)], {"a": 2}, []),
        ({"l": []}, [("append", "l[0].tags", "a")], {"l": [{"tags": ["a"]}]}, []),
        ({"l": [1]}, [("delete", "l[0]"), ("set", "l[0]", 2)], {"l": [2]}, []),
        ({"l": [None]}, [("delete", "l")], {}, []),
        ({"l": [1]}, [("delete", "l", 2)], {}, []),
        ({"o": {}}, [("set", 'o["0"]', 1), ("set", "o[0]", 1)], {"o": {"0": 1}}, []),
        (
            {"l": [{"v": 1}]},
            [("delete", "l[0]"), ("set", "l[0].v", 2)],
            {"l": []},
            [skipped("item_deleted", "l[0]", "this item was deleted", "as you saw it")],
        ),
        ({"a": 1}, [], {"a": 1}, [skipped("no_change", "", "the request changed nothing")]),
    ],
)
def test_operations_build_on_each_other_and_repairs_are_noted(payload, steps, expected, notes):
    assert_outcome(reply("operations", payload, operations(*steps)), expected, notes)


@pytest.mark.parametrize(
    ("sent", "note"),
    [
        ([SET], applied("unwrapped", "", "the list", '"operations"')),
        ({"operations": fx.dumps([SET])}, applied("unwrapped", "", '"operations"', "as text")),
        ({"operations": [{**SET, "value_json": 2}]}, applied("taken_as_value", "n", '"value_json" was not')),
    ],
)
def test_a_reply_of_nearly_the_right_shape_is_repaired(sent, note):
    assert_outcome(reply("operations", {"n": 1}, sent), {"n": 2}, [note])


@pytest.mark.parametrize(
    ("value", "expected", "notes"),
    [
        ("", {}, []),
        ("not JSON", {}, []),
        ("a", {"l": ["a", 1]}, [skipped("unclear_delete", "l")]),
        (1, {"l": ["a", 1]}, [skipped("unclear_delete", "l")]),
    ],
)
def test_a_delete_takes_any_value_that_is_not_one_of_the_items(value, expected, notes):
    sent = {"operations": [{"op": "delete", "path": "l", "value_json": value}]}
    assert_outcome(reply("operations", {"l": ["a", 1]}, sent), expected, notes)


@pytest.mark.parametrize(
    ("step", "code", "facts"),
    [
        (3, "bad_reply", ["an operation is an object", '"op", "path" and "value_json"']),
        ({**SET, "op": "put"}, "bad_reply", ['"op"', "set, append, append_text, replace_text, delete"]),
        ({**SET, "why": ""}, "bad_reply", ['"why"', '"op", "path", "value_json"']),
        ({**SET, "path": 3}, "bad_reply", ['"path" is text', "items[0].price"]),
        ({**SET, "path": "a["}, "bad_path", ['"path"']),
        ({**SET, "value_json": "bare"}, "bad_json", ['"value_json" is JSON text', "its own quotes"]),
        ({**SET, "value_json": None}, "bad_reply", ['"value_json"', "JSON text", 'send "null"']),
    ],
)
def test_every_malformed_operation_is_listed_by_number(step, code, facts):
    result = reply("operations", PAYLOAD, {"operations": [step, SET, step]})
    assert_fails(result, NOT_APPLIED, *(fault(code, None, f"operation {n}", *facts) for n in (1, 3)))


def test_every_fault_of_the_object_around_the_operations_is_listed():
    assert_fails(
        reply("operations", PAYLOAD, {"operations": 1, "reasoning": 2, "extra": 3}),
        NOT_APPLIED,
        fault("bad_reply", None, '"extra"', '"reasoning", "operations"'),
        fault("bad_reply", None, '"operations" is a list'),
        fault("bad_reply", None, '"reasoning" is text'),
    )


@pytest.mark.parametrize("sent", [3, {"steps": []}])
def test_a_reply_without_operations_is_told_the_shape(sent):
    expected = fault("bad_reply", None, "an object", '"reasoning"', '"operations"')
    assert_fails(reply("operations", PAYLOAD, sent), expected)


def test_the_outcome_keeps_the_reply_and_its_reasoning():
    sent = {"reasoning": "Counted again.", "operations": [SET]}
    outcome = reply("operations", PAYLOAD, sent).unwrap()
    assert (outcome.reasoning, fx.thaw(outcome.reply)) == ("Counted again.", sent)


@pytest.mark.parametrize(
    ("step", "facts"),
    [(("set", "a.b.c.d.e", 1), ['"path"']), (("set", "a", [[[[[[[[1]]]]]]]]), ['"value_json"'])],
)
def test_a_path_and_a_value_keep_to_the_limits_of_the_hand_off(step, facts):
    handoff = fx.hand_off({}, EVERYTHING, limits=fx.Limits(depth=4)).unwrap()
    [detail] = fx.hand_back(handoff, operations(step), form="operations").failure().details
    assert detail.code == "too_deep" and all(fact in detail.message for fact in facts)
