"""Notes on writes that probably miss their aim: lookalike keys, repeated ids and very long numbers."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply
from tests.forms.telling import applied, assert_outcome, assert_says, skipped

LONG, NEXT = "12345678901234567.89", "12345678901234567.88"


@pytest.mark.parametrize("payload", [{"name": 1}, {"name": 1, "Name": 0}])
def test_a_lookalike_key_is_noted_alike_whether_or_not_it_is_hidden_there(payload):
    result = reply("partial", payload, {"Name": 2}, {"read": ["name"], "write": ["*"]})
    assert_outcome(
        result, {"name": 1, "Name": 2}, [applied("lookalike_key", "Name", '"name"', "letter case")]
    )


def test_a_key_that_the_agent_was_shown_is_no_lookalike():
    assert_outcome(reply("partial", {"name": 1, "Name": 0}, {"Name": 2}), {"name": 1, "Name": 2})


def test_a_long_lookalike_is_cut_short():
    [note] = reply("partial", {"k" * 500: 1}, {"K" * 500: 2}).unwrap().notes
    assert note.code == "lookalike_key" and "kkk…" in note.message and len(note.message) < 200


REPEATED = applied("id_repeated", "o.p.l", "a new item has an id", "an id of its own")


@pytest.mark.parametrize(
    ("added", "policy", "notes"),
    [
        ([{"id": 1}], {}, [REPEATED]),
        ([{"id": 2}], {}, []),
        ([{"id": 2}, {"id": 2}], {}, [REPEATED]),
        ([{"v": 1}, {"v": 1}], {}, []),
        ([{"id": n} for n in range(1, 30)], {}, [REPEATED]),
        ([{"id": n} for n in range(2, 30)], {}, []),
        ([{"id": 2, "code": "a"}], {"keys": {"o.p.l": "code"}}, [REPEATED]),
        ([{"id": 1}], {"read": ["*", "!**.id"]}, []),
    ],
)
def test_a_new_item_with_an_id_that_is_shown_to_be_taken_is_noted(added, policy, notes):
    first = {"id": 1, "code": "a"}
    sent = {"newElements": {"other": [{"id": 7}], "o.p.l": added}}
    result = reply("request", {"other": [], "o": {"p": {"l": [first]}}}, sent, EVERYTHING | policy)
    assert_outcome(result, {"other": [{"id": 7}], "o": {"p": {"l": [first, *added]}}}, notes)


def test_the_id_of_a_deleted_item_may_be_used_again():
    sent = operations(("delete", "l[0]"), ("append", "l", {"id": 1, "v": "new"}))
    assert_outcome(reply("operations", {"l": [{"id": 1}]}, sent), {"l": [{"id": 1, "v": "new"}]})


@pytest.mark.parametrize(
    ("read", "note"),
    [
        (
            ["*"],
            skipped("inexact_number", "n", "numbers are compared to about 16 digits", "use text for more"),
        ),
        ([], applied("inexact_number", "n", "numbers are compared to about 16 digits", "it still does")),
    ],
)
@pytest.mark.parametrize(
    "sent",
    [
        '{"updateElements": {"n": %s}}',
        '{"removeElements": {"n": "__DELETE__"}, "newElements": {"n": %s}}',
        '{"updateElements": "{\\"n\\": %s}"}',
    ],
)
def test_a_change_past_the_digits_of_a_float_is_explained(sent, read, note):
    payload = fx.loads(f'{{"n": {LONG}}}').unwrap()
    outcome = reply("request", payload, (sent % NEXT).encode(), {"read": read, "write": ["*"]}).unwrap()
    [found] = [entry for entry in outcome.notes if entry.code != "unwrapped"]
    assert (found.code, found.path, found.skipped) == note[:3]
    assert_says(found.message, note[3])
    assert LONG in fx.dumps(outcome.payload)


@pytest.mark.parametrize("literal", ["1.50", "0.1", "12345678901234568.0", "3"])
def test_an_ordinary_number_in_a_hidden_place_gets_no_note(literal):
    sent = {"operations": [{"op": "set", "path": "n", "value_json": literal}]}
    assert_outcome(reply("operations", {"n": 1}, sent, {"write": ["n"]}), {"n": float(literal)})


def test_a_number_that_came_back_through_a_float_gets_no_note():
    payload = fx.loads(f'{{"n": {LONG}, "k": 0}}').unwrap()
    outcome = reply("whole", payload, {"n": float(LONG), "k": 1}).unwrap()
    assert not outcome.notes and LONG in fx.dumps(outcome.payload)


RECREATED = applied("item_recreated", "o.l[0]", "this item was deleted and written anew", "you cannot read")


@pytest.mark.parametrize(
    ("item", "written", "policy", "notes"),
    [
        ({"n": 1}, {"n": 1}, {}, [RECREATED]),
        ({"n": 1}, {"n": 2}, {}, []),
        ({"name": "a", "n": 1}, {"name": "a", "n": 2}, {}, [RECREATED]),
        ({"k": "a", "n": 1}, {"k": "a", "n": 2}, {"keys": {"o.*": "k"}}, [RECREATED]),
        ({"k": "a", "n": 1}, {"k": "a", "n": 2}, {}, []),
    ],
)
def test_an_item_that_is_written_anew_elsewhere_is_noted(item, written, policy, notes):
    payload, sent = (
        {"o": {"l": [item], "m": []}},
        operations(("delete", "o.l[0]"), ("append", "o.m", written)),
    )
    result = reply("operations", payload, sent, {"read": ["*", "!**.pin"], "write": ["*"]} | policy)
    assert_outcome(result, {"o": {"l": [], "m": [written]}}, notes)


def test_an_id_is_not_compared_with_those_of_items_that_a_selector_hides():
    payload, added = {"o": {"l": [{"id": 1}], "open": False}}, {"id": 1}
    policy = {"read": ["*", "![open=false].l[*].id"], "write": ["*"]}
    result = reply("operations", payload, operations(("append", "o.l", added)), policy)
    assert_outcome(result, {"o": {"l": [added, added], "open": False}})


def test_each_new_key_is_compared_with_its_own_siblings():
    payload = {"o": {"a": {"name": 1}, "b": {"other": 1}}}
    sent = {"o": {"a": {"new": 2, "Name": 2}, "b": {"Name": 2}}}
    assert [note.path for note in reply("partial", payload, sent).unwrap().notes] == ["o.a.Name"]


def test_an_item_that_is_written_anew_inside_another_value_is_noted():
    sent = operations(("delete", "o.l[0]"), ("set", "done", {"items": [{"id": 1}]}))
    policy = {"read": ["*", "!**.pin"], "write": ["*"]}
    result = reply("operations", {"o": {"l": [{"id": 1}]}}, sent, policy)
    assert_outcome(result, {"o": {"l": []}, "done": {"items": [{"id": 1}]}}, [RECREATED])
