"""`patch` and `invert` take the JSON of edits. A batch that does not fit is refused whole."""

import pytest

import payload_fx as fx


def edit(op, path, **values):
    return {"op": op, "path": path, **values}


@pytest.mark.parametrize(
    ("edits", "code"),
    [
        ([edit("update", "a", before=True, after=2)], "stale_edit"),
        ([edit("add", "a", after=2)], "stale_edit"),
        ([edit("add", "l[3]", after=2)], "stale_edit"),
        ([edit("add", "x.y", after=2)], "stale_edit"),
        ([edit("add", "[0]", after=2)], "stale_edit"),
        ([edit("delete", "[0]", before=2)], "stale_edit"),
        ([edit("delete", "l.x", before=2)], "stale_edit"),
        ([edit("move", "l[0]", before=2, to=2)], "stale_edit"),
        ([edit("delete", "a")], "bad_edit"),
        ([edit("add", "", after=1)], "bad_edit"),
        ([edit("move", "a", before=1, to=0)], "bad_edit"),
        ([edit("delete", "a", before=1)] * 2, "bad_edit"),
        ([edit("move", "l[0]", before=1, to=2), edit("delete", "l[0]", before=1)], "bad_edit"),
        ([edit("delete", "l[0]", before=1), edit("move", "l[0]", before=1, to=2)], "bad_edit"),
        ([edit("delete", "l", before=[1, 2]), edit("add", "l[0]", after=1)], "bad_edit"),
        ([fx.Edit("add", "a", after=1)], "bad_edit"),
        ([edit("copy", "a")], "bad_record"),
        ([edit("add", 5, after=1)], "bad_record"),
        ([edit("add", "a.*", after=1)], "bad_record"),
        (["a"], "bad_record"),
        (5, "bad_edit"),
        ({}, "bad_edit"),
    ],
)
def test_edits_that_do_not_fit_fail_whole(edits, code):
    assert fx.patch({"a": 1, "l": [1, 2]}, edits).failure().code == code


def test_invert_takes_the_json_of_edits():
    edits = fx.diff({"a": 1}, {"a": 2}).unwrap()
    assert fx.invert([edit.to_json() for edit in edits]) == fx.diff({"a": 2}, {"a": 1}).unwrap()
