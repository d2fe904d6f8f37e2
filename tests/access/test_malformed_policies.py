"""A malformed pattern or policy is a Failure that says where the fault is."""

import pytest
from returns.result import Failure

import payload_fx as fx


@pytest.mark.parametrize(
    ("pattern", "character"),
    [
        ("", 1),
        ("!", 2),
        ("a..b", 3),
        ("a.", 3),
        ("a[x]", 2),
        ("a[0]b", 5),
        ("user*", 5),
        ("a:add,drop", 7),
        ("a:", 3),
        ("a. b", 3),
        ("!!a", 2),
        ("a['b']", 2),
        ('a["\\q"]', 2),
        ("a[id=x]", 2),
        ("16:9", 4),
    ],
)
def test_a_malformed_pattern_is_pointed_at(pattern, character):
    problem = fx.extract_downstream_payload({}, [pattern]).failure()
    assert problem.code == "bad_pattern"
    assert f"character {character}:" in problem.message


@pytest.mark.parametrize(
    "policy",
    [
        None,
        [],
        {"read": 5},
        {"read": [5]},
        {"read": {"a": 1}},
        {"read": b"a"},
        {"read": ["\ud800"]},
        {"agent": 5},
        {"agent": "\ud800"},
        {"scope": 5},
        {"scope": "/a~2"},
        {"scope": "\ud800"},
        {"keys": ["id"]},
        {"keys": {"l": 1}},
        {"keys": {"!l": "id"}},
        {"keys": {"id"}},
        {"schema": 5},
        {"schema": int},
        {1: 2},
    ],
    ids=ascii,
)
def test_an_unusable_policy_is_a_failure(policy):
    assert isinstance(fx.hand_off({}, policy), Failure)
    assert isinstance(fx.Policy.from_json(policy), Failure)


@pytest.mark.parametrize("field", ["keys", "schema"])
def test_a_policy_that_cannot_be_read_stays_refused_after_a_round_trip(field):
    policy = fx.Policy(**{field: {1: 2}})
    assert fx.hand_off({}, policy).failure().code == "bad_policy"
    assert fx.Policy.from_json(policy.to_json()).failure().code == "bad_policy"
