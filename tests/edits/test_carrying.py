"""A late reply meets what others have done meanwhile."""

import pytest

import payload_fx as fx
from tests.edits.lists import records
from tests.forms.replying import reply


def merged(base, mine, theirs, **options):
    """The value at `v`, and the conflicts."""
    outcome = reply("whole", {"v": base}, {"v": mine}, current={"v": theirs}, **options).unwrap()
    conflicts = [f"{c.op} {c.path} {c.cause}" + " overwritten" * c.overwritten for c in outcome.conflicts]
    return fx.thaw(outcome.payload)["v"], "; ".join(conflicts)


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "kept", "conflicts"),
    [
        ({"a": 0}, {"a": 1}, {"a": 1}, {"a": 1}, ""),
        ({"a": 0}, {"a": 1}, {"a": 2}, {"a": 2}, "update v.a changed"),
        ({"a": 0}, {"a": 1}, {}, {}, "update v.a deleted"),
        ({"a": 0}, {}, {"a": 2}, {"a": 2}, "delete v.a changed"),
        ({"o": {"a": 0}}, {"o": {"a": 1}}, {}, {}, "update v.o.a deleted"),
        ({"a": 0}, {"a": 1}, [], [], "update v.a changed"),
        ([0], [1], {}, {}, "update v[0] changed"),
        (None, {"a": 1, "b": 1}, {"b": 2}, {"a": 1, "b": 2}, "add v.b changed"),
        ({}, {"l": [1, 2]}, {"l": [3]}, {"l": [3, 1, 2]}, ""),
        (None, [1], {}, {}, "update v changed"),
        (None, {}, [1], [1], "update v changed"),
        (0, {"a": 1}, {"b": 2}, {"b": 2}, "update v changed"),
        (0, [1], [2], [2], "update v changed"),
        ([{"a": 0, "b": 0}], [{"a": 1, "b": 0}], [{"a": 0, "b": 2}], [{"a": 1, "b": 2}], ""),
        ([{"a": 0}], [{"a": 0, "b": 1}], [{"a": 2}], [{"a": 2}], "add v[0].b not_found"),
        ([{"a": 0}], [{"a": 1}], [{"a": 1}], [{"a": 1}], ""),
        ([{"a": 0}], [{"a": 1}], [{"a": 2}], [{"a": 2}], "update v[0].a not_found"),
        ([{}], [{"a": 1}], [{"b": 2}], [{"a": 1, "b": 2}], ""),
        ([[]], [[1]], [[2]], [[2, 1]], ""),
        ([[0]], [[0, 1]], [[0, 2]], [[0, 2, 1]], ""),
        ([[0]], [[0, 1]], [[2]], [[2]], "add v[0][1] not_found"),
        ([[0]], [[0, 1]], [{}], [{}], "add v[0][1] not_found"),
        ([{}], [{"a": 1}], [[]], [[]], "add v[0].a not_found"),
        ([0], [1], [{}], [{}], "update v[0] not_found"),
    ],
)
def test_values(base, mine, theirs, kept, conflicts):
    assert merged(base, mine, theirs) == (kept, conflicts)


@pytest.mark.parametrize(
    ("mine", "theirs", "kept", "conflicts"),
    [
        ("axc", "yabc", "yaxc", ""),
        ("axc", "cab", "cax", ""),
        ("axc", "ayc", "ayc", "update v[1] changed"),
        ("axc", "ac", "ac", "update v[1] deleted"),
        ("axc", "aycz", "aycz", "update v[1] not_found"),
        ("xbc", "aycz", "xycz", ""),
        ("xbc", "bc", "bc", "update v[0] deleted"),
        ("xbc", "ybcz", "ybcz", "update v[0] not_found"),
        ("abx", "yab", "yab", "update v[2] deleted"),
        ("axc", "cya", "cya", "update v[1] changed"),
        ("ac", "ac", "ac", ""),
        ("ac", "aycz", "aycz", "delete v[1] not_found"),
        ("abcx", "abcx", "abcxx", ""),
        ("abcx", "ab", "abx", ""),
        ("axbc", "abcy", "axbcy", ""),
        ("axbc", "yabc", "yaxbc", ""),
        ("axbc", "ayc", "axyc", ""),
        ("axbc", "ac", "axc", ""),
        ("axbc", "a", "ax", ""),
        ("axbc", "axbc", "axbc", ""),
        ("xabc", "xabc", "xabc", ""),
        ("axxbc", "axbc", "axxbc", ""),
        ("axbc", "xabc", "xaxbc", ""),
        ("axbc", "abxc", "axbxc", ""),
        ("axbc", "axcz", "axcz", ""),
        ("abxc", "axcz", "axcz", ""),
        ("xabc", "bca", "xbca", ""),
        ("axbc", "cya", "cxya", ""),
        ("axbc", "cab", "caxb", ""),
        ("axbc", "yac", "yaxc", ""),
        ("xabc", "yzbc", "yzxbc", ""),
        ("axbc", "aycz", "ayxcz", ""),
        ("abxc", "ayxcz", "ayxcz", ""),
        ("cab", "abcy", "caby", ""),
        ("cab", "cab", "cab", ""),
        ("cab", "ab", "ab", "move v[2] deleted"),
        ("cab", "aby", "aby", "move v[2] not_found"),
        ("cab", "yabc", "ycab", ""),
        ("cabx", "cab", "cabx", ""),
        ("bca", "bac", "bca", ""),
        ("cab", "acb", "acb", "move v[2] changed"),
    ],
)
def test_items_without_an_identity(mine, theirs, kept, conflicts):
    assert merged(list("abc"), list(mine), list(theirs)) == (list(kept), conflicts)


@pytest.mark.parametrize(
    ("mine", "theirs", "kept", "conflicts"),
    [
        ("a b1", "b a", "b1 a", ""),
        ("a b1", "a b2 c", "a b2 c", "update v[1].n changed"),
        ("a b1", "a c", "a c", "update v[1].n deleted"),
        ("a", "a c", "a c", ""),
        ("a", "b2 a", "b2 a", "delete v[1] changed"),
        ("a b1", "b2 b a", "b2 b1 a", ""),
        ("a b1", "b2 b3 a", "b2 b3 a", "update v[1].n not_found"),
        ("a c b", "a b2 d", "a c b2 d", ""),
    ],
)
def test_items_with_an_identity(mine, theirs, kept, conflicts):
    assert merged(records("a b"), records(mine), records(theirs)) == (records(kept), conflicts)


def test_an_item_that_lost_its_identity_is_not_known_to_be_deleted():
    assert merged(records("a b"), records("a"), [{"id": "a"}, {}])[1] == "delete v[1] not_found"


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "kept", "conflicts"),
    [
        ({"a": 0}, {"a": 1}, {"a": 2}, {"a": 1}, "update v.a changed overwritten"),
        ({"a": 0}, {}, {"a": 2}, {}, "delete v.a changed overwritten"),
        ({"a": 0}, {"a": 1}, {}, {}, "update v.a deleted"),
        ([{"a": 0}], [{"a": 1}], [{"a": 2}], [{"a": 2}], "update v[0].a not_found"),
        ([1, 2, 3, 4], [4, 1, 2, 3], [1, 4, 2, 3], [4, 1, 2, 3], "move v[3] changed overwritten"),
    ],
)
def test_overwriting(base, mine, theirs, kept, conflicts):
    assert merged(base, mine, theirs, on_conflict="overwrite") == (kept, conflicts)


def test_an_item_is_followed_by_the_key_that_the_policy_names():
    policy = {"read": "*", "write": "*", "keys": {"v": "k"}}
    late = merged([{"k": 1}], [{"k": 1, "a": 1}], [{"k": 2}, {"k": 1, "b": 1}], policy=policy)
    assert late == ([{"k": 2}, {"k": 1, "a": 1, "b": 1}], "")


def test_a_null_field_that_is_gone_was_not_kept():
    assert merged([{"a": None}], [{"a": None, "b": 1}], [{"c": 1}]) == ([{"c": 1}], "add v[0].b not_found")


def test_a_scalar_does_not_stand_in_for_an_object():
    assert merged([{"a": 0}], [], [1], on_conflict="overwrite") == ([1], "delete v[0] not_found")


def test_several_items_arrive_at_one_place():
    assert merged([1], [2, 3, 1], [1, 4]) == ([2, 3, 1, 4], "")


@pytest.mark.parametrize("order", [[2, 3, 1], [3, 1, 2]])
def test_the_same_move_made_twice(order):
    assert merged([1, 2, 3], order, order) == (order, "")
