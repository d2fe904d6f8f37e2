"""Returned documents: delete markers, which item is which, and what stays because it was not shown."""

import pytest

from tests.forms.replying import EVERYTHING, reply, result_of
from tests.forms.telling import applied, assert_outcome, skipped

MARKER = "__DELETE__"
HIDING = {"read": ["*", "!**.h"], "write": ["*"]}
A, B, C = ({"id": name, "v": number} for number, name in enumerate("abc"))
STRAY = skipped("marker_dropped", "l", "a delete marker", "stands for no item")


@pytest.mark.parametrize("form", ["whole", "partial"])
@pytest.mark.parametrize(
    ("old", "sent", "expected", "notes"),
    [
        ([1, 2, 3], [1, MARKER, 3], [1, 3], []),
        ([1, 2, 3], [MARKER, 9, 3], [9, 3], []),
        ([1, 2, 3], [MARKER, 3, 2], [3, 2], []),
        ([1, 2], [1, 2, MARKER], [1, 2], [STRAY]),
        ([A, B, C], [C, MARKER, A], [C, A], []),
        ([A, B, C], [MARKER, {**C, "v": 9}], [{**C, "v": 9}], []),
        ([A, B], [MARKER, {**A, "v": 9}, B], [{**A, "v": 9}, B], [STRAY]),
        ([MARKER, 1, 2], [MARKER, MARKER, 2], [MARKER, 2], []),
        ([MARKER, 1], [MARKER, 2], [MARKER, 2], []),
        ([MARKER, 1], [MARKER, 1, 2], [MARKER, 1, 2], []),
        ([MARKER, 1, 2], [1, 2, MARKER], [1, 2, MARKER], []),
        ([1], [1, {"k": MARKER}], [1, {}], [skipped("marker_dropped", "l[1].k")]),
    ],
)
def test_a_marker_in_a_list_deletes_unless_it_was_the_value(form, old, sent, expected, notes):
    assert_outcome(reply(form, {"l": old}, {"l": sent}), {"l": expected}, notes)


def test_a_marker_deletes_a_key_but_not_the_scope():
    assert_outcome(reply("partial", {"a": 1, "b": 2}, {"a": MARKER}), {"b": 2})
    note = skipped("root_delete", "s", "the whole payload cannot be deleted", "delete its keys instead")
    assert_outcome(reply("whole", {"s": 1}, MARKER, {**EVERYTHING, "scope": "s"}), {"s": 1}, [note])


def test_a_marker_keeps_hidden_parts_with_the_items_that_stay():
    payload = {"l": [{"v": 1, "h": "first"}, {"v": 1, "h": "second"}]}
    assert_outcome(reply("whole", payload, {"l": [MARKER, {"v": 1}]}, HIDING), {"l": payload["l"][1:]})


def test_a_partial_document_sets_null_and_keeps_the_rest():
    assert_outcome(
        reply("partial", {"a": 1, "b": 2, "c": 3}, {"a": None, "d": None}),
        {
            "a": None,
            "b": 2,
            "c": 3,
            "d": None,
        },
    )


ANN = {"name": "Ann", "city": "Oslo", "role": "chair"}
BOB = {"name": "Bob", "city": "Rome", "role": "clerk"}
REPLACED = applied("item_replaced", "l", "an item with another name", "as new", "the old one as deleted")


@pytest.mark.parametrize(
    ("old", "sent", "expected", "notes"),
    [
        ([{**ANN, "h": 1}], [BOB], [BOB], [REPLACED]),
        ([ANN], [BOB], [BOB], []),
        ([{**ANN, "h": 1}], [{**ANN, "city": "Rome"}], [{**ANN, "city": "Rome", "h": 1}], []),
        (
            [{"id": 1, "v": 1, "h": 1}],
            [{"id": "1", "v": 2}],
            [{"id": "1", "v": 2, "h": 1}],
            [applied("id_retyped", "l", "another type", "the same item's")],
        ),
    ],
)
def test_hidden_parts_stay_with_their_own_item(old, sent, expected, notes):
    assert_outcome(reply("whole", {"l": old}, {"l": sent}, HIDING), {"l": expected}, notes)


@pytest.mark.parametrize(
    ("sent", "note"),
    [
        ({}, skipped("hidden_parts_kept", "l", "this list was left out", "not all of it was shown")),
        ({"l": [{"v": 1}]}, skipped("hidden_parts_kept", "l[0]", "this item was left out", "not shown")),
    ],
)
def test_what_was_never_shown_is_not_deleted_by_omission(sent, note):
    payload = {"l": [{"h": 1}, {"v": 1}]}
    assert_outcome(reply("whole", payload, sent, HIDING), payload, [note])


@pytest.mark.parametrize("hidden", [{}, {"h": 1}, {"h": 2}, {"h": {"k": 1}}])
@pytest.mark.parametrize("guess", [1, {"k": 1}, {}, MARKER])
def test_a_guess_at_a_hidden_value_is_blocked_whether_or_not_it_is_right(hidden, guess):
    result = reply("partial", {"v": 0, **hidden}, {"h": guess}, {"read": ["v"], "write": ["v"]})
    assert result_of(result) == {"v": 0, **hidden}
    assert {entry.agent_path.partition(".")[0] for entry in result.unwrap().blocked} == {"h"}
