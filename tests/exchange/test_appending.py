"""Under `:append`, a late reply that made a text longer lands after what others have appended."""

import pytest

from tests.forms.replying import operations, reply, result_of

APPENDING = {"read": ["*"], "write": ["log:append", "title"]}


def late(handed, sent, current, policy=APPENDING):
    return reply("partial", handed, sent, policy, current=current)


@pytest.mark.parametrize(
    ("handed", "sent", "current", "expected"),
    [({"log": "a"}, "ab", "ac", "acb"), ({"log": None}, "b", "c", "cb"), ({}, "b", "c", "cb")],
)
def test_both_appends_land(handed, sent, current, expected):
    assert result_of(late(handed, {"log": sent}, {"log": current})) == {"log": expected}


def test_the_grant_follows_the_item_that_a_selector_picked():
    policy = {"read": ["*"], "write": ["cases[open=true].log:append"]}
    handed, current = ({"cases": {"a": {"open": True, "log": log}}} for log in ("a", "ac"))
    assert (
        result_of(late(handed, {"cases": {"a": {"log": "ab"}}}, current, policy))["cases"]["a"]["log"]
        == "acb"
    )


@pytest.mark.parametrize(
    ("policy", "key", "sent"),
    [
        (APPENDING, "title", "ab"),
        ({"read": ["*"], "write": ["*"]}, "log", "ab"),
        ({"read": ["*"], "write": ["log:append,update"]}, "log", "b"),
        ({"read": [], "write": ["log:append,update"]}, "log", "ab"),
    ],
)
def test_any_other_write_over_a_changed_text_is_a_conflict(policy, key, sent):
    outcome = late({key: "a"}, {key: sent}, {key: "ac"}, policy).unwrap()
    assert not outcome.edits and [conflict.cause for conflict in outcome.conflicts] == ["changed"]


def test_a_text_that_is_sent_unchanged_is_no_append():
    sent = operations(("set", "log", "a"))
    outcome = reply("operations", {"log": "a"}, sent, APPENDING, current={"log": "ac"}).unwrap()
    assert not outcome.edits and len(outcome.conflicts) == 1


@pytest.mark.parametrize("write", [["log:append"], ["log", "other:append"]])
def test_a_late_append_to_a_hidden_text_lands(write):
    sent, policy = operations(("append_text", "log", "b")), {"read": [], "write": write}
    assert result_of(reply("operations", {"log": "a"}, sent, policy, current={"log": "ac"})) == {"log": "acb"}
