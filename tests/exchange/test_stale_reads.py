"""`depends_on`: which changes since the hand-off refuse a late reply."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply
from tests.forms.telling import assert_fails, fault

A, B = {"id": "a", "n": 1, "card": "11112222"}, {"id": "b", "n": 2, "card": "33334444"}
PAYLOAD = {"case": {"items": [A, B], "tags": [], "out": 0}, "rate": 1}


def stale_places(items, depends_on, *, others=None, **fields):
    policy = {"read": ["*"], "write": ["case.out"], "depends_on": depends_on} | fields
    current = {"case": PAYLOAD["case"] | {"items": items} | (others or {}), "rate": 2}
    sent = {"out": 1} if "scope" in fields else {"case": {"out": 1}}
    result = fx.hand_back(fx.hand_off(PAYLOAD, policy).unwrap(), sent, form="partial", current=current)
    problem = result.swap().value_or(None)
    if problem is None:
        assert result.unwrap().payload["case"]["out"] == 1
        return []
    assert problem.code == "stale_read"
    return [detail.path for detail in problem.details or [problem]]


@pytest.mark.parametrize(
    ("items", "pattern", "expected"),
    [
        ([A, B | {"n": 3}], "case.items[*].n", ["case.items[1].n"]),
        ([A, B | {"card": "x"}], "case.items[*].n", []),
        ([A], "case.items[*].n", ["case.items[1].n"]),
        ([B, A], "case.items[*].n", []),
        ([B, A], "case.items", ["case.items"]),
        ([B, A], "case.items[0].n", ["case.items[0].n"]),
        ([A, B | {"n": 3}], "case.items[0].n", []),
        ([A, B | {"n": 3}], "case.items[n=1].card", []),
        ([A, B | {"n": 1}], "case.items[n=1].card", ["case.items[1].card"]),
        ([A | {"n": 3}, B], "case.items[n=1].card", ["case.items[0].card"]),
        ([A, B], "rate", ["rate"]),
    ],
)
def test_only_a_change_to_what_is_depended_on_counts(items, pattern, expected):
    assert stale_places(items, [pattern]) == expected


def test_an_empty_container_that_changes_kind_counts():
    assert stale_places([A, B], ["case.tags"], others={"tags": {}}) == ["case.tags"]


def test_what_the_agent_cannot_see_does_not_count():
    watched, mask = ["**.card"], {"**.card": {"last": 4}}
    assert stale_places([A | {"card": "99992222"}, B], watched, mask=mask) == []
    assert stale_places([A | {"card": "11119999"}, B], watched, mask=mask) == ["case.items[0].card"]
    assert stale_places([A | {"card": "11119999"}, B], watched, read=["*", "!**.card"]) == []


def test_places_are_named_from_the_scope_and_those_outside_it_do_not_count():
    assert stale_places([A | {"n": 5}, B], ["rate", "**.n"], scope="/case") == ["items[0].n"]


def late(handed, current, depends_on, **fields):
    policy = EVERYTHING | {"depends_on": depends_on} | fields
    return reply("partial", handed, {"out": 1}, policy, current=current)


def test_the_agent_is_told_each_place_and_what_to_do():
    assert_fails(
        late({"a": 1, "b": 1}, {"a": 2, "b": 2}, ["a", "b"]),
        fault("stale_read", None, "the reply was not applied", "read again", "decide anew"),
        *(fault("stale_read", key, "this has changed since you read it") for key in "ab"),
    )


@pytest.mark.parametrize(("handed", "current"), [({}, {"a": None}), ({"a": None}, {})])
def test_a_null_that_comes_or_goes_counts(handed, current):
    assert [detail.path for detail in late(handed, current, ["a"]).failure().details] == ["a"]


def test_a_container_that_comes_counts_only_for_what_is_watched_in_it():
    assert late({}, {"a": {"other": 1}}, ["a.n"]).unwrap().payload["out"] == 1


@pytest.mark.parametrize(
    ("pattern", "read"), [("l[n=1].id", ["*"]), ("l[*].id", ["l[n=1]", "out"])], ids=["depends_on", "read"]
)
def test_selectors_pick_among_the_items_of_a_new_list(pattern, read):
    problem = late({}, {"l": [B, A]}, [pattern], read=read).failure()
    assert [detail.path for detail in problem.details] == ["l[1].id"]


def test_in_a_fold_it_is_known_which_of_two_like_items_has_gone():
    start = {"l": [{"n": 1}, {"n": 1}]}
    free, bound = (
        fx.hand_off(start, EVERYTHING | more).unwrap() for more in ({}, {"depends_on": ["l[*].n"]})
    )
    replies = [(free, operations(("delete", "l[0]"))), (bound, operations(("set", "out", 1)))]
    assert "l[0].n" in str(fx.hand_back_all(start, replies, form="operations").failure())
