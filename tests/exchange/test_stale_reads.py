"""`depends_on`: which changes since the hand-off refuse a late reply."""

import pytest

import payload_fx as fx

A, B = {"id": "a", "n": 1, "card": "11112222"}, {"id": "b", "n": 2, "card": "33334444"}
PAYLOAD = {"case": {"items": [A, B], "tags": [], "out": 0}, "rate": 1}


def stale_places(items, depends_on, *, others=None, **fields):
    policy = {"read": ["*"], "write": ["case.out"], "depends_on": depends_on} | fields
    current = {"case": PAYLOAD["case"] | {"items": items} | (others or {}), "rate": 2}
    reply = {"out": 1} if "scope" in fields else {"case": {"out": 1}}
    result = fx.hand_back(fx.hand_off(PAYLOAD, policy).unwrap(), reply, form="partial", current=current)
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
