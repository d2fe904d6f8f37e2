"""Applying edits that were written by hand, and following a place through them."""

import jsonpatch
import pytest

import payload_fx as fx
from payload_fx import Edit
from payload_fx.edits.edit import arrange, follow

PAYLOAD = {"k": 1, "l": ["a", {"n": 0}, "c"], "o": {"0": 1}}
FIELDS = "an add has `after`, a delete `before`, an update both, and a move `before` and `to`"
TWICE = "two edits change the same place"
INSIDE = "one edit changes this place and another lies inside it"
DROP_A, MOVE_A = Edit("delete", ("l", 0), "a"), Edit("move", ("l", 0), "a", to=3)
CLEAR = Edit("update", ("l",), PAYLOAD["l"], 0)


def add(index, value):
    return Edit("add", ("l", index), after=value)


@pytest.mark.parametrize(
    ("edits", "items"),
    [
        ([add(3, "z"), add(0, "y"), add(0, "x"), DROP_A], ["y", "x", {"n": 0}, "c", "z"]),
        ([Edit("delete", ("l", 2), "c"), DROP_A, add(2, "x")], [{"n": 0}, "x"]),
        ([MOVE_A, Edit("update", ("l", 0), "a", "b")], [{"n": 0}, "c", "b"]),
        ([Edit("update", ("l", 0), "a", "b"), MOVE_A, add(3, "x")], [{"n": 0}, "c", "b", "x"]),
        (
            [Edit("move", ("l", 1), {"n": 0}, to=0), Edit("add", ("l", 1, "m"), after=1)],
            [{"n": 0, "m": 1}, "a", "c"],
        ),
    ],
)
def test_positions_are_those_before_any_edit(edits, items):
    after = PAYLOAD | {"l": items}
    assert fx.patch(PAYLOAD, edits).unwrap() == after
    assert jsonpatch.apply_patch(PAYLOAD, fx.to_json_patch(edits).unwrap()) == after


@pytest.mark.parametrize(
    "edit",
    [
        Edit("update", ("k",), True, 2),
        Edit("add", ("k",), after=2),
        Edit("delete", ("x",), 1),
        Edit("add", ("k", "x"), after=2),
        Edit("add", ("o", 0), after=2),
        Edit("update", ("o", 0), 1, 2),
        Edit("update", ("l", "0"), "a", 2),
        Edit("delete", ("l", 3), "c"),
        Edit("delete", ("l", -1), "c"),
        add(4, "x"),
        add(-1, "x"),
        Edit("move", ("l", 0), "c", to=2),
        Edit("move", ("l", 0), "a", to=4),
    ],
)
def test_an_edit_made_for_another_payload(edit):
    message = f"the payload does not hold what this {edit.op} expects"
    assert fx.patch(PAYLOAD, [edit]).failure() == fx.Problem("stale_edit", message, edit.path)


@pytest.mark.parametrize(
    ("edits", "path", "message"),
    [
        ([Edit("add", ("k",), 1, 2)], "k", FIELDS),
        ([Edit("update", ("k",), 1, 2, to=0)], "k", FIELDS),
        ([Edit("delete", (), PAYLOAD)], "", "the root can only be updated"),
        ([Edit("move", ("k",), 1, to=0)], "k", "only a list item can be moved"),
        *(([one, other], "l[0]", TWICE) for one in (DROP_A, MOVE_A) for other in (DROP_A, MOVE_A)),
        ([CLEAR, CLEAR], "l", TWICE),
        ([CLEAR, DROP_A], "l", INSIDE),
        ([add(0, "x"), CLEAR], "l", INSIDE),
    ],
)
def test_edits_that_fit_no_payload(edits, path, message):
    problem = fx.Problem("bad_edit", message, path)
    assert fx.patch(PAYLOAD, edits).failure() == fx.to_json_patch(edits).failure() == problem


def test_the_operations_of_a_json_patch():
    edits = [Edit("update", ("o", key), 1, 2) for key in ("k", "-")] + [Edit("add", ("x",), after=1)]
    assert [step["op"] for step in fx.to_json_patch(edits).unwrap()] == ["replace", "add", "add"]


@pytest.mark.parametrize(
    ("edits", "at", "now"),
    [
        ([DROP_A], ("o", "0"), ("o", "0")),
        ([DROP_A], ("l",), ("l",)),
        ([DROP_A], ("l", 0), None),
        ([DROP_A], ("l", 1, "n", 0), ("l", 0, "n", 0)),
        ([MOVE_A, add(1, "x")], ("l", 0), ("l", 3)),
        ([MOVE_A, add(1, "x")], ("l", 1), ("l", 1)),
        ([CLEAR], ("l",), ("l",)),
        ([CLEAR], ("l", 0), None),
        ([Edit("delete", ("k",), 1)], ("k",), None),
    ],
)
def test_where_a_place_is_afterwards(edits, at, now):
    assert follow(arrange(edits), at) == now


def test_an_edit_prints_no_value_and_compares_as_json():
    assert [repr(DROP_A), repr(MOVE_A)] == ["Edit(delete l[0])", "Edit(move l[0] to 3)"]
    one, same, other = (Edit("add", ("k",), after=value) for value in (1, 1.0, True))
    assert one == same != other and len({one, same, other}) == 2
    assert one != "add"
