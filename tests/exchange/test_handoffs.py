"""A hand-off that is stored, and the arguments and limits that a reply is taken under."""

import json

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply, result_of
from tests.forms.telling import assert_fails, fault

POLICY = {"read": ["a"], "write": ["a"], "agent": "clerk"}


def test_a_handoff_survives_json_with_its_hidden_parts_policy_and_limits():
    handoff = fx.hand_off({"a": 1, "h": 2}, POLICY, limits=fx.Limits(depth=5)).unwrap()
    restored = fx.Handoff.from_json(json.loads(json.dumps(handoff.to_json()))).unwrap()
    assert restored == handoff and fx.thaw(restored.view) == {"a": 1}
    assert result_of(fx.hand_back(restored, {"a": 3, "h": 3}, form="whole")) == {"a": 3, "h": 2}


@pytest.mark.parametrize("limits", [{"depth": 0}, {"width": 3}])
def test_a_stored_handoff_with_bad_limits_is_refused(limits):
    stored = {**fx.hand_off({}, POLICY).unwrap().to_json(), "limits": limits}
    assert_fails(fx.Handoff.from_json(stored), fault("bad_record", None, "the hand-off's `limits`"))


def test_no_payload_counts_as_an_empty_object():
    handoff = fx.hand_off(None, EVERYTHING).unwrap()
    assert fx.thaw(handoff.payload) == {}
    assert result_of(fx.hand_back(handoff, {"newElements": {"a": 1}})) == {"a": 1}


def test_the_limits_hold_for_the_payload_and_for_the_current_one():
    limits, deep = fx.Limits(depth=2), {"a": {"b": {"c": 1}}}
    assert fx.hand_off(deep, EVERYTHING, limits=limits).failure().code == "too_deep"
    handoff = fx.hand_off({}, EVERYTHING, limits=limits).unwrap()
    problem = fx.hand_back(handoff, {}, current=deep).failure()
    assert problem.code == "too_deep" and "reply" not in problem.message


@pytest.mark.parametrize(
    ("options", "facts"),
    [
        ({"form": "diff"}, ["`form`", "merge-patch"]),
        ({"on_conflict": "merge"}, ["`on_conflict`", "overwrite"]),
        ({"analysis": True}, ["`analysis`", "Thresholds", "None for off"]),
    ],
)
def test_a_bad_option_is_named_with_what_it_may_be(options, facts):
    handoff = fx.hand_off({}, EVERYTHING).unwrap()
    assert_fails(fx.hand_back(handoff, {}, **options), fault("bad_option", None, *facts))


def test_a_handoff_that_is_still_in_its_result_is_named():
    wrapped, expected = fx.hand_off({}, EVERYTHING), fault("bad_option", None, "`handoff`", "its Result")
    assert_fails(fx.hand_back(wrapped, {}), expected)
    assert_fails(fx.hand_back_all({}, [(wrapped, {})]), expected)


@pytest.mark.parametrize("current", [None, {"l": [0, {"a": 1}]}])
def test_the_host_is_told_which_exclusion_blocked_an_edit(current):
    policy = {"read": ["*"], "write": ["*", "!l[1].a" if current else "!l[0].a"]}
    result = reply("operations", {"l": [{"a": 1}]}, operations(("set", "l[0].a", 2)), policy, current=current)
    [blocked] = result.unwrap().blocked
    assert blocked.agent_path == "l[0].a" and policy["write"][1].endswith(blocked.rule)
