"""JSON Patch and merge patch: how each fails, and what each does where the agent cannot see."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, reply, result_of
from tests.forms.telling import applied, assert_fails, assert_outcome, fault, skipped

PAYLOAD = {"l": [{"v": 1}], "o": {"p": {"n": 1}, "0": {}}}
BLIND = {"read": ["*", "!**.h"], "write": ["*"]}


def add(path, value=1):
    return {"op": "add", "path": path, "value": value}


def replace(path, value=1):
    return {"op": "replace", "path": path, "value": value}


def check(path, value):
    return {"op": "test", "path": path, "value": value}


def remove(path):
    return {"op": "remove", "path": path}


def move(source, path):
    return {"op": "move", "from": source, "path": path}


def copy(source, path):
    return {"op": "copy", "from": source, "path": path}


def limited(payload, patch, **limits):
    handoff = fx.hand_off(payload, EVERYTHING, limits=fx.Limits(**limits)).unwrap()
    return fx.hand_back(handoff, patch, form="json-patch")


@pytest.mark.parametrize(
    ("step", "facts"),
    [
        ("add", ["an operation is an object", '"op" and "path"']),
        ({"op": "set", "path": ""}, ['"op"', "add, remove, replace, move, copy, test"]),
        *(({"op": op, "path": "/l"}, [op, '"value"']) for op in ("add", "replace", "test")),
        ({"op": "remove"}, ['"path"', "JSON Pointer", '"/items/0/price"']),
        ({"op": "move", "path": "/a"}, ['"from"', "JSON Pointer"]),
        (remove("l"), []),
    ],
)
def test_every_malformed_operation_is_listed_by_number(step, facts):
    assert_fails(
        reply("json-patch", PAYLOAD, [step, add("/a"), step]),
        fault("bad_reply", None, "the patch was not applied"),
        *(fault("bad_reply", None, f"operation {number}", *facts) for number in (1, 3)),
    )


def test_a_reply_that_is_no_patch_is_told_the_shape():
    assert_fails(reply("json-patch", {}, add("/a")), fault("bad_reply", None, "a list of operations"))


@pytest.mark.parametrize(
    ("step", "path", "facts"),
    [
        (check("/l/0/v", 2), "l[0].v", ["the test failed"]),
        (check("/o/0/k", 2), 'o["0"].k', ["there is nothing here"]),
        (copy("/l/1", "/b"), "l[1]", ["there is nothing here"]),
        (replace("/o/gone"), "o.gone", ["there is nothing here"]),
        (add("/o/p/n/k"), "o.p.n", ["neither an object nor a list"]),
        (add("/l/2"), "l[2]", ["an item goes at an index", "length", '"-"']),
        (remove(""), "", ["the whole document", "cannot be removed"]),
        (move("/o", "/o/p/q"), "o", ["cannot be moved into itself"]),
    ],
)
def test_a_patch_that_the_rfc_fails_names_the_operation_the_place_and_the_cause(step, path, facts):
    result = reply("json-patch", PAYLOAD, [add("/a"), step])
    assert_fails(result, fault("patch_failed", path, "operation 2", *facts))


@pytest.mark.parametrize(
    ("payload", "patch", "expected"),
    [
        ({"h": [1, 2]}, [add("/h/1", 9)], {"h": [1, 9, 2]}),
        ({"h": [1, 2]}, [add("/h/-", 9), copy("/h", "/mine")], {"h": [1, 2, 9], "mine": [9]}),
        ({"h": {"k": 1}}, [add("/h/n", 9), copy("/h", "/mine")], {"h": {"k": 1, "n": 9}, "mine": {"n": 9}}),
        ({"h": [1, 2, 3]}, [remove("/h/2"), remove("/h/0")], {"h": [2]}),
        ({"h": [1, 2]}, [add("/h/1", 8), replace("/h/0", 9)], {"h": [9, 8, 2]}),
        ({"h": {"0": 1}}, [replace("/h/0", 9)], {"h": {"0": 9}}),
        ({}, [add("/h/-", 9)], {"h": [9]}),
        ({}, [add("/h/k", 9)], {"h": {"k": 9}}),
        ({}, [remove("/h")], {}),
        ({"h": [1], "a": 2}, [move("/a", "/h/-")], {"h": [1, 2]}),
        ({"o": {"h": 1, "v": 2}}, [move("/o", "/p")], {"o": {"h": 1}, "p": {"v": 2}}),
        ({"o": {"l": [1]}}, [move("/o/l/0", "/o/n")], {"o": {"l": [], "n": 1}}),
        ({"o": {"l": [{"h": 1}, 2]}}, [move("/o/l/0", "/o/l/1")], {"o": {"l": [2, {"h": 1}]}}),
        ({"o": {"a": [1], "b": [2]}}, [move("/o/a/0", "/o/b/0")], {"o": {"a": [], "b": [1, 2]}}),
        ({}, [add("/a"), move("/a", "/b"), check("/b", 1)], {"b": 1}),
        ({}, [add("/a", {"k": "__DELETE__"})], {"a": {"k": "__DELETE__"}}),
    ],
)
def test_a_patch_writes_beside_and_inside_hidden_parts(payload, patch, expected):
    assert_outcome(reply("json-patch", payload, patch, BLIND), expected)


@pytest.mark.parametrize("first", [add("/1"), remove("/1")])
@pytest.mark.parametrize("second", [add("/1"), remove("/2"), replace("/1"), replace("/2/k")])
@pytest.mark.parametrize("hidden", [[1, 2, 3], {"1": 1}])
def test_an_index_that_may_have_shifted_in_a_hidden_place_is_refused(first, second, hidden):
    patch = [{**step, "path": "/o/h" + step["path"]} for step in (first, second)]
    expected = fault("patch_failed", "o.h", "operation 2", "you cannot read this", "from highest to lowest")
    assert_fails(reply("json-patch", {"o": {"h": hidden, "v": 1}}, patch, BLIND), expected)


@pytest.mark.parametrize(
    ("hidden", "patch", "note"),
    [
        ([1], [add("/h/5")], skipped("past_the_end", "h", "an index is past the end")),
        ([1], [replace("/h/5")], skipped("past_the_end", "h[5]", "an index is past the end")),
        ([1], [add("/h/k")], skipped("wrong_shape", "h.k", "this is in a list", "no keys")),
        ({"k": 1}, [add("/h/-")], skipped("wrong_shape", "h", "an object, not a list", "set it whole")),
        (1, [add("/h/k")], skipped("through_scalar", "h", "this is neither an object nor a list")),
    ],
)
def test_a_write_that_does_not_fit_a_hidden_place_is_skipped(hidden, patch, note):
    assert_outcome(reply("json-patch", {"h": hidden}, patch, BLIND), {"h": hidden}, [note])


@pytest.mark.parametrize("target", ["/o/out", "/o/m/0"])
def test_an_item_that_may_have_hidden_parts_stays_in_its_list(target):
    result = reply("json-patch", {"o": {"l": [{"v": 1}], "m": []}}, [move("/o/l/0", target)], BLIND)
    assert_fails(result, fault("patch_failed", "o.l[0]", "parts that you cannot read", "within its list"))


@pytest.mark.parametrize(
    "patch",
    [
        [add("/locked", []), move("/a", "/locked/0")],
        [add("/locked", [{}]), move("/a", "/locked/0/k")],
        [add("/locked", {"l": []}), move("/a", "/locked/l/-")],
        [add("/h/-", {}), move("/a", "/h/-")],
        [move("/a", "/h/-"), add("/locked")],
    ],
)
def test_a_value_stays_where_it_was_if_what_it_moved_into_is_blocked(patch):
    payload = {"a": "only copy", "h": [0]}
    result = reply("json-patch", payload, patch, {**BLIND, "write": ["a"]})
    assert result_of(result) == payload
    [held] = [entry for entry in result.unwrap().blocked if entry.reason == "move_incomplete"]
    assert (held.edit.op, held.path) == ("delete", "a")


def test_values_stay_where_they_were_if_their_arrivals_are_skipped():
    payload = {"a": 1, "b": 2, "o": {"h": 0, "v": 0}, "h": 0}
    result = reply("json-patch", payload, [move("/a", "/h/k"), move("/b", "/o/h/k")], BLIND)
    assert_outcome(result, payload, [skipped("through_scalar", "h"), skipped("through_scalar", "o.h")])


def test_copies_may_not_add_up_to_more_than_the_limit():
    payload, there_and_back = {"a": "x" * 200}, [copy("/a", "/b"), remove("/b")]
    assert_outcome(limited(payload, there_and_back * 9, size=2000), payload)
    expected = fault("too_large", "a", "operation 19", "the patch copies too much")
    assert_fails(limited(payload, there_and_back * 10, size=2000), expected)


@pytest.mark.parametrize("is_sent", [False, True])
def test_a_large_value_may_be_copied_four_times(is_sent):
    large = {"a": "x" * 2**21}
    payload, start = ({}, [add("/a", large["a"])]) if is_sent else (large, [])
    there_and_back = [copy("/a", "/b"), remove("/b")]
    assert result_of(reply("json-patch", payload, start + there_and_back * 4)) == large
    assert reply("json-patch", payload, start + there_and_back * 5).failure().code == "too_large"


def test_a_pointer_may_be_as_deep_as_the_limit():
    payload = {"a": {"b": {"c": 0}}}
    assert_outcome(limited(payload, [add("/a/b/c")], depth=3), {"a": {"b": {"c": 1}}})
    assert_fails(
        limited(payload, [add("/a/b/c/d")], depth=3),
        fault("bad_reply", None),
        fault("too_deep", None, '"path"', "3 segments"),
    )
    expected = fault("too_deep", "a.b.c", "deeper than 3 levels")
    assert_fails(limited(payload, [add("/a/b/c", [1])], depth=3), expected)


def test_a_patch_may_come_as_text():
    text = fx.dumps([add("/a")])
    assert_outcome(reply("json-patch", {}, text), {"a": 1})
    assert_outcome(reply("json-patch", {}, {"patch": text}), {"a": 1}, [applied("unwrapped", "", '"patch"')])


def test_a_patch_treats_a_missing_scope_as_an_empty_object():
    result = reply("json-patch", {}, [check("", {}), add("/a")], {**EVERYTHING, "scope": "s"})
    assert_outcome(result, {"s": {"a": 1}})


AS_VALUE = applied("taken_as_value", "s", "the reply is no JSON object", "the new value")
UNWRAPPED = applied("unwrapped", "s", "the reply", "out of the text")


@pytest.mark.parametrize(
    ("payload", "patch", "expected", "notes"),
    [
        ({"s": {"a": 1}}, "word", {"s": "word"}, [AS_VALUE]),
        ({}, "word", {"s": "word"}, [AS_VALUE]),
        ({"s": "old"}, "two words", {"s": "two words"}, []),
        ({"s": "old"}, '{"a": 1}', {"s": {"a": 1}}, []),
        ({"s": {}}, '```json\n{"a": 1}\n```', {"s": {"a": 1}}, [UNWRAPPED]),
        ({}, '```json\n{"a": 1}\n```', {"s": {"a": 1}}, [UNWRAPPED]),
        ({"s": {"h": 1}}, {"h": {"k": 2}}, {"s": {"h": {"k": 2}}}, []),
        ({"s": {"h": [1]}}, {"h": {"0": 2}}, {"s": {"h": [1]}}, [skipped("wrong_shape", 's.h["0"]')]),
    ],
)
def test_a_merge_patch(payload, patch, expected, notes):
    assert_outcome(reply("merge-patch", payload, patch, {**BLIND, "scope": "s"}), expected, notes)
