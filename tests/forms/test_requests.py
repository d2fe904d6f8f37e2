"""The `request` form: its repairs, its buckets' precedence, and what the agent is told of each."""

import json

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, reply
from tests.forms.telling import applied, assert_fails, assert_outcome, fault, skipped

MARKER = "__DELETE__"
NEW, UPDATE, REPLACE, REMOVE = "newElements", "updateElements", "replaceElements", "removeElements"
ENVELOPE = "payloadChangeRequest"
NO_CHANGE = skipped("no_change", "")
BY_NAME = "the names in this list", "keys to delete"
AS_ITEM = "this was appended", "as one item"
ITEMS = [{"id": "a", "v": 1}, {"id": "b", "v": 2}, {"id": "c", "v": 3}]
A, B, C = ITEMS

COLUMNS = ("payload", "sent", "expected", "notes")


@pytest.mark.parametrize(
    ("sent", "notes"),
    [
        (json.dumps({UPDATE: {"a": 2}}), [applied("unwrapped", "s", "the request came as text", "JSON")]),
        ({UPDATE: '{"a": 2}'}, [applied("unwrapped", "s", UPDATE, "as text")]),
        ({"update-elements": {"a": 2}}, [applied("bucket_renamed", "s", '"update-elements"', UPDATE)]),
        ({"u_pdateElements": {"a": 2}}, [applied("bucket_renamed", "s")]),
        ({UPDATE: {"a": 2}, "_newElements": {"b": 1}}, [skipped("stray_key", "s._newElements")]),
        ({UPDATE: {"a": 2}, ENVELOPE: None}, []),
        (
            {ENVELOPE: {UPDATE: {"a": 2}}, "reasoning": "", "step": "done", "error": None},
            [applied("unwrapped", "s", ENVELOPE), skipped("outside_envelope", "s", '"step"', ENVELOPE)],
        ),
    ],
)
def test_a_request_is_unwrapped(sent, notes):
    result = reply("request", {"s": {"a": 1}}, sent, {**EVERYTHING, "scope": "s"})
    assert_outcome(result, {"s": {"a": 2}}, notes)


def enveloped(times):
    return {ENVELOPE: enveloped(times - 1)} if times else {}


@pytest.mark.parametrize(
    ("sent", "facts"),
    [
        ([1], ["a request is an object", UPDATE, "JSON list"]),
        ({NEW: 3}, [NEW, "an object or a list", "number"]),
        ({NEW: {"a": 1}, "new_elements": {"a": 2}}, [NEW, "given twice", "different content"]),
        (enveloped(8), ["wrapped 8 times", "send plain JSON"]),
    ],
)
def test_a_request_that_cannot_be_read_is_told_why(sent, facts):
    assert_fails(reply("request", {}, sent), fault("bad_reply", None, *facts))


def test_every_bad_bucket_is_listed():
    assert_fails(
        reply("request", {}, {NEW: 3, UPDATE: "{"}),
        fault("bad_reply", None, "the request cannot be read"),
        fault("bad_reply", None, NEW),
        fault("bad_json", None, UPDATE),
    )


def test_reasoning_that_is_not_text_is_kept_as_json():
    assert reply("request", {}, {"reasoning": ["a", 1]}).unwrap().reasoning == '["a",1]'


@pytest.mark.parametrize(
    COLUMNS,
    [
        ({"a": 1}, {"a": 2}, {"a": 2}, [applied("stray_key", "a", "outside the buckets", UPDATE)]),
        ({}, {"a1": 2}, {"a1": 2}, [applied("stray_key", "a1", NEW)]),
        ({}, {"_meta": 2}, {}, [skipped("stray_key", "_meta", "this key stands outside the buckets")]),
        ({"a": 1}, {"a": 2, UPDATE: {"a": 3}}, {"a": 3}, [skipped("stray_key", "a", "in a bucket wins")]),
        (
            {"o": {"p": {"x": 0, "y": 0}}},
            {"o": {"p": {"x": 1, "y": 1}}, UPDATE: {"o.p.x": 2}},
            {"o": {"p": {"x": 2, "y": 1}}},
            [applied("stray_key", "o", UPDATE, "explicit entries win")],
        ),
        (
            {"o": {"p": {"x": 0, "y": 0}}},
            {"o.p": {"x": 1, "y": 1}, UPDATE: {"o": {"p": {"x": 2}}}},
            {"o": {"p": {"x": 2, "y": 1}}},
            [applied("stray_key", "o.p", "explicit entries win")],
        ),
        (
            {"o": {}},
            {"o": 1, UPDATE: {"o": {"k": 1}}, REPLACE: {}},
            {"o": {"k": 1}},
            [
                skipped("stray_key", "o"),
                applied("update_on_missing", "o.k", "missing", UPDATE, "an add"),
            ],
        ),
        (
            {"o": {"x": 0, "y": 0}},
            {"o": {"x": 1, "y": 1}, REMOVE: {"o": ["x"]}},
            {"o": {"y": 1}},
            [applied("stray_key", "o"), applied("removed_by_name", "o", *BY_NAME)],
        ),
    ],
)
def test_a_key_outside_the_buckets(payload, sent, expected, notes):
    assert_outcome(reply("request", payload, sent), expected, notes)


def test_ignored_stray_keys_are_not_taken_for_another_form():
    sent = {"patch": [{"op": "remove", "path": "/a"}], UPDATE: {"a": 2}}
    result = reply("request", {"a": 1}, sent, ignore_stray_keys=True)
    assert_outcome(result, {"a": 2}, [skipped("stray_key", "patch")])


LITERAL = "this was taken as one key", "keys beside it hold dots"
CREATED = "this was missing", "created to hold the path"


@pytest.mark.parametrize(
    COLUMNS,
    [
        ({"l": [1]}, {UPDATE: {"/l/0": 2}}, {"l": [2]}, [applied("path_respelled", "l[0]", "JSON Pointer")]),
        ({"o": {}}, {NEW: {"o/k": 2}}, {"o": {}}, [skipped("unclear_path", "o/k", "a[0].price")]),
        ({"a.b": 1}, {NEW: {"c.d": 2}}, {"a.b": 1, "c.d": 2}, [applied("literal_key", '["c.d"]', *LITERAL)]),
        ({"a.b": 1}, {NEW: {"c": 2}}, {"a.b": 1, "c": 2}, []),
        ({"a.b": 1, "c": {}}, {NEW: {"c.d": 2}}, {"a.b": 1, "c": {"d": 2}}, []),
        ({"a.b": 1}, {NEW: {'["c"].d': 2}}, {"a.b": 1, "c": {"d": 2}}, [applied("parent_created", "c")]),
        ({}, {UPDATE: {"a.b.c": 1}}, {"a": {"b": {"c": 1}}}, [applied("parent_created", "a", *CREATED)]),
        ([{"k": 1}], {UPDATE: {"0.k": 2}}, [{"k": 2}], []),
        ({"/a.b": 1}, {UPDATE: {"/a.b": 2}}, {"/a.b": 2}, []),
        ({"#/a": 1}, {NEW: {"#/b": 2}}, {"#/a": 1, "#/b": 2}, []),
        ([1], {UPDATE: {"/0": 2}}, [2], [applied("path_respelled", "[0]")]),
        (
            {"n": 1},
            {UPDATE: {"n.k": 2}},
            {"n": 1},
            [skipped("through_scalar", "n", "no path leads through it")],
        ),
        ({"l": [1]}, {UPDATE: {"l[1]": 2}}, {"l": [1, 2]}, []),
        ({"l": [1]}, {UPDATE: {"l[2]": 2}}, {"l": [1]}, [skipped("past_the_end", "l", "end of this list")]),
        (
            {"l": [1]},
            {UPDATE: {"l.k": 2, "l[0]": 3}},
            {"l": [3]},
            [skipped("wrong_shape", "l", "this is a list", "no keys", REPLACE)],
        ),
        ({"l": [{"k": 1}]}, {REPLACE: {"l[0]": {}}}, {"l": [{}]}, []),
        ({"l": [1]}, {UPDATE: {"l[0]": {}}}, {"l": [1]}, [NO_CHANGE]),
    ],
)
def test_a_key_of_a_bucket_is_a_path_or_a_literal(payload, sent, expected, notes):
    assert_outcome(reply("request", payload, sent), expected, notes)


def test_a_key_that_is_a_path_keeps_to_the_depth_limit():
    handoff = fx.hand_off({"a": {"b": 0}}, EVERYTHING, limits=fx.Limits(depth=2)).unwrap()
    assert fx.hand_back(handoff, {REMOVE: {"a.b.c": MARKER}}).failure().code == "too_deep"
    result = fx.hand_back(handoff, {UPDATE: {"/a/b": 1}})
    assert_outcome(result, {"a": {"b": 1}}, [applied("path_respelled", "a.b")])


@pytest.mark.parametrize(
    COLUMNS,
    [
        ({"a": 1, "b": 1}, {REMOVE: ["a"]}, {"b": 1}, [applied("removed_by_name", "", *BY_NAME)]),
        ({"a": 1}, {REMOVE: [1]}, {"a": 1}, [skipped("not_a_delete", "", "an object", MARKER)]),
        ({"o": {"k": 1}}, {REMOVE: {"o": [MARKER]}}, {"o": {"k": 1}}, [skipped("not_a_delete", "o", REMOVE)]),
        ({"l": ["a"]}, {REMOVE: {"l": ["a"]}}, {"l": ["a"]}, [skipped("not_a_delete", "l[0]", MARKER)]),
        ({"l": [1, 2]}, {REMOVE: {"l": {"1": MARKER}}}, {"l": [1]}, []),
        ({"a": 1}, {REMOVE: {"b": MARKER}}, {"a": 1}, [skipped("nothing_to_delete", "b", "nothing here")]),
        ({"a": 1}, {UPDATE: []}, {"a": 1}, [NO_CHANGE]),
        ({"a": 1}, {UPDATE: ["a"]}, {"a": 1}, [skipped("wrong_shape", "", "an object, not a list", REPLACE)]),
        ({"a": 1}, {REPLACE: ["a"]}, {"a": 1}, [skipped("wrong_shape", "")]),
        ({"a": 1}, {REPLACE: []}, {"a": 1}, [skipped("wrong_shape", "")]),
        ([1], {REPLACE: [2, 3]}, [2, 3], []),
        ({"l": [1]}, {NEW: {"l": 2}}, {"l": [1, 2]}, [applied("appended_as_item", "l", *AS_ITEM)]),
        (
            {"l": [1]},
            {NEW: {"l": [2, {"k": MARKER}]}},
            {"l": [1, 2, {}]},
            [skipped("marker_dropped", "l[2].k", "a delete marker", "was dropped")],
        ),
        ({}, {NEW: {"l": [1, MARKER]}}, {"l": [1]}, [skipped("marker_dropped", "l[1]")]),
        ({}, {NEW: {"l": [{}]}}, {"l": [{}]}, []),
        (
            {"l": [1]},
            {UPDATE: {"l": [{}, {"k": MARKER}]}},
            {"l": [1, {}]},
            [skipped("marker_dropped", "l[1].k")],
        ),
        (
            {"l": [1, 2]},
            {UPDATE: {"l": [0]}},
            {"l": [0, 2]},
            [applied("tail_kept", "l", "position", REPLACE)],
        ),
        ({"l": [1, 2]}, {UPDATE: {"l": [MARKER]}}, {"l": [2]}, []),
        ({"l": [[1], 2]}, {UPDATE: {"l": [[0]]}}, {"l": [[0], 2]}, []),
        ({"l": ["a", 1]}, {UPDATE: {"l": ["a"]}}, {"l": ["a", 1]}, [applied("tail_kept", "l")]),
        ({"l": ["a", "b"]}, {UPDATE: {"l": ["b", "a"]}}, {"l": ["b", "a"]}, []),
        (
            {"l": ["a", "b", "c"]},
            {UPDATE: {"l": ["c", "a"]}},
            {"l": ["c", "a"]},
            [applied("shorter_list", "l", "this shorter list", "the new list")],
        ),
        (
            {"l": [{"k": 1}]},
            {UPDATE: {"l": {"0": {"n": 2}}}},
            {"l": [{"k": 1, "n": 2}]},
            [
                applied("update_on_missing", "l[0].n"),
            ],
        ),
    ],
)
def test_what_each_bucket_does_to_a_list_or_with_one(payload, sent, expected, notes):
    assert_outcome(reply("request", payload, sent), expected, notes)


def overruled(path, loser, winner):
    return skipped("overruled", path, f"the entry in {loser}", f"gives way to one in {winner}")


@pytest.mark.parametrize(
    COLUMNS,
    [
        ({"a": 1}, {REPLACE: {"a": 2}, UPDATE: {"a": 3}}, {"a": 2}, [overruled("a", UPDATE, REPLACE)]),
        ({"a": 1}, {REPLACE: {"a": 2}, UPDATE: {"a": 2}}, {"a": 2}, []),
        ({"a": 1}, {REPLACE: {"a": 2}, UPDATE: {"a.k": 2}}, {"a": 2}, [overruled("a", UPDATE, REPLACE)]),
        ({"a": {}}, {UPDATE: {"a": {}}, NEW: {"a": 3}}, {"a": {}}, [overruled("a", NEW, UPDATE)]),
        (
            {"a": {"k": 1}},
            {UPDATE: {"a.k": 3}, NEW: {"a": 3}},
            {"a": {"k": 3}},
            [overruled("a", NEW, UPDATE)],
        ),
        ({"a": {"x": 1}}, {REMOVE: {"a": MARKER}, NEW: {"a.k": 2}}, {"a": {"k": 2}}, []),
        ({"a": 1}, {REMOVE: {"a": MARKER}, NEW: {"a.k": MARKER}}, {}, [skipped("marker_dropped", "a.k")]),
        (
            {"l": ["a", "b", "c"]},
            {REMOVE: {"l": [{}, {}, MARKER]}, UPDATE: {"l": ["c", "a", "b"]}},
            {"l": ["c", "a"]},
            [overruled("l[2]", UPDATE, REMOVE)],
        ),
        ({"a": 1}, {UPDATE: {"a.k": 2}, NEW: {"a": {"n": 3}}}, {"a": {"k": 2, "n": 3}}, []),
        ({"a": 1}, {UPDATE: {"a": {"n": 3}}, NEW: {"a.k": 2}}, {"a": {"k": 2, "n": 3}}, []),
        (
            {},
            {UPDATE: {"a": {"k": 1}}, NEW: {"a": [2]}},
            {"a": {"k": 1}},
            [applied("update_on_missing", "a"), skipped("wrong_shape", "a", "an object, not a list")],
        ),
    ],
)
def test_buckets_that_meet_at_one_place(payload, sent, expected, notes):
    assert_outcome(reply("request", payload, sent), expected, notes)


def taken_for(path, index):
    return applied("other_identity", path, f"item {index}", "taken to mean that item")


def already_taken(path, index):
    return skipped("other_identity", path, f"item {index}", "another entry already addresses")


@pytest.mark.parametrize(
    ("sent", "expected", "notes"),
    [
        ([{**C, "v": 9}], [A, B, {**C, "v": 9}], [taken_for("l[0]", 2)]),
        ([{**B, "v": 8}, {"v": 9}], [A, {**B, "v": 9}, C], [already_taken("l[0]", 1)]),
        (
            [{**C, "v": 8}, {**C, "v": 9}],
            [A, B, {**C, "v": 8}],
            [taken_for("l[0]", 2), already_taken("l[1]", 2)],
        ),
    ],
)
def test_an_update_that_carries_the_identity_of_another_item(sent, expected, notes):
    assert_outcome(reply("request", {"l": ITEMS}, {UPDATE: {"l": sent}}), {"l": expected}, notes)


def test_an_id_further_inside_an_item_is_not_its_identity():
    result = reply("request", {"l": [{**A, "peer": {"id": "a"}}, B]}, {UPDATE: {"l[0].peer": {"id": "b"}}})
    assert_outcome(result, {"l": [{**A, "peer": {"id": "b"}}, B]})


UNSEEN = applied("unseen_list", "h", "you could not see this list", "are appended")


@pytest.mark.parametrize(
    ("hidden", "sent", "expected", "notes"),
    [
        ([1], {NEW: {"h": [{}, 1]}}, [1, 1], []),
        ([1], {NEW: {"h": {"k": 2}}}, [1, {"k": 2}], [applied("appended_as_item", "h", *AS_ITEM)]),
        ([1], {NEW: {"h": {"1": 2}}}, [1, 2], []),
        ({"a": 1}, {NEW: {"h": {"k": 2}}}, {"a": 1, "k": 2}, []),
        (1, {NEW: {"h": 2}}, 2, []),
        (None, {NEW: {"h": {"k": {"n": 2}}}}, {"k": {"n": 2}}, []),
        ([1], {UPDATE: {"h": [1, 2]}}, [1, 2], [UNSEEN]),
        ([1], {UPDATE: {"h": []}}, [1], [UNSEEN]),
        ([1], {REPLACE: {"h": [2]}}, [1, 2], [UNSEEN]),
        ([1], {REPLACE: {"h": 2}}, [1], [skipped("unseen_list", "h", "never replaced", "a list to append")]),
        ([1], {UPDATE: {"h[0]": 2}}, [2], []),
        ({"a": 1}, {UPDATE: {"h": []}}, {"a": 1}, [skipped("wrong_shape", "h", "not a list", REPLACE)]),
        (
            {"0": 1},
            {UPDATE: {"h[0]": 2, "h.k": 3}},
            {"0": 1, "k": 3},
            [skipped("index_on_object", 'h["0"]', "an object", '["0"]')],
        ),
    ],
)
def test_a_request_for_a_place_that_the_agent_cannot_see(hidden, sent, expected, notes):
    result = reply("request", {"h": hidden, "v": 0}, sent, {"read": ["v"], "write": ["*"]})
    assert_outcome(result, {"h": expected, "v": 0}, notes)


def test_a_change_request_goes_to_plain_json_and_back():
    text = b'{"newElements": {"a": 1.50}, "updateElements": {}, "b": 2.50, "reasoning": "Why."}'
    request = fx.ChangeRequest.from_json(text).unwrap()
    wire = request.to_json()
    assert wire == json.loads(text) and type(wire[NEW]["a"]) is type(wire["b"]) is float
    assert repr(request) == f"ChangeRequest({NEW}, {UPDATE})"
    assert fx.dumps(reply("request", {}, request).unwrap().payload) == '{"a":1.50,"b":2.50}'


@pytest.mark.parametrize("field", ["buckets", "strays", "notes"])
def test_a_change_request_that_was_built_wrongly_names_the_field(field):
    result = reply("request", {}, fx.ChangeRequest(**{field: 3}))
    assert_fails(result, fault("bad_reply", None, "a ChangeRequest's", f"`{field}`"))
