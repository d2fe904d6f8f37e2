"""Rules judge a write to a hidden place although it changes nothing, or a right guess would show."""

import pytest

from tests.forms.replying import operations, reply


def policy_with(rule, hidden):
    return {"read": ["*", f"!{hidden}"], "write": ["*"], "rules": [rule]}


def told(outcome):
    return [(entry.agent_path, entry.reason) for entry in outcome.blocked]


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize("card", [{"id": 1}, {"id": 1, "pin": "12"}])
@pytest.mark.parametrize("step", [("delete", "l[0].pin"), ("set", "l[0].pin", "12")])
def test_a_fixed_key_is_blocked_whether_or_not_it_is_there(step, card, is_late):
    late = {"current": {"l": [{"id": 0}, card]}} if is_late else {}
    policy = policy_with({"at": "l[*].pin"}, "**.pin")
    outcome = reply("operations", {"l": [card]}, operations(step), policy, **late).unwrap()
    assert not outcome.edits and told(outcome) == [("l[0].pin", "breaks_rule")]


def test_a_guess_is_still_judged_after_one_whose_item_has_gone():
    cards = [{"id": n, "pin": "12"} for n in (1, 2)]
    sent = operations(("delete", "l[0].code"), ("set", "l[1].pin", "12"))
    policy = policy_with({"at": "l[*].pin"}, "l[*].pin") | {"read": ["l[*].id"]}
    outcome = reply("operations", {"l": cards}, sent, policy, current={"l": cards[1:]}).unwrap()
    assert told(outcome) == [("l[1].pin", "breaks_rule")]


def test_a_guess_is_judged_beside_an_item_that_is_added():
    sent = [{"op": "replace", "path": "/l/0", "value": 7}, {"op": "add", "path": "/l/0", "value": 1}]
    policy = {"read": ["*"], "write": ["*"], "mask": {"l": "all"}, "rules": [{"at": "l[*]", "max": 5}]}
    outcome = reply("json-patch", {"l": [7]}, sent, policy).unwrap()
    assert told(outcome) == [("l[0]", "breaks_rule")] and list(outcome.payload["l"]) == [1, 7]


def test_a_late_guess_in_a_frozen_item_names_the_pattern_and_is_blocked_once():
    policy = policy_with({"at": "**.pin"}, "**.pin") | {"write": ["*", "!l[done=true]"]}
    handed, current = ({"l": [{"id": 1, "done": done, "pin": "12"}]} for done in (False, True))
    right, wrong = (
        reply("operations", handed, operations(("set", "l[0].pin", pin)), policy, current=current).unwrap()
        for pin in ("12", "99")
    )
    assert told(right) == told(wrong) and len(right.blocked) == 1
    assert (right.blocked[0].rule, right.blocked[0].path) == ("!l[done=true]", "l[0].pin")


@pytest.mark.parametrize("is_late", [False, True])
@pytest.mark.parametrize(("offered", "blocked"), [([1], 0), ([7], 1), ([7, 8], 2), ([1, 9], 1)])
def test_an_item_offered_to_a_hidden_list_is_judged_whether_or_not_it_is_there(offered, blocked, is_late):
    def offer(items):
        payload, policy = {"o": {"l": items}}, policy_with({"at": "o.l[*]", "max": 5}, "o.l")
        late = {"current": payload | {"new": 1}} if is_late else {}
        return reply("partial", payload, {"o": {"l": offered}}, policy, **late).unwrap()

    right, wrong = offer([1, 7, 8]), offer([2, 3, 4])
    assert right.receipt == wrong.receipt
    assert [entry.reason for entry in right.blocked] == ["breaks_rule"] * blocked
    assert [entry.edit.after for entry in right.blocked] == [item for item in offered if item > 5]
