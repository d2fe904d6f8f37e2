"""Replies that are taken after the payload has moved on."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply, result_of
from tests.forms.telling import assert_fails, fault

BLIND = {"read": ["v"], "write": ["*"]}
AT = "2026-01-01T00:00:00Z"


def conflicts(result):
    return [(c.path, c.cause, c.overwritten) for c in result.unwrap().conflicts]


def moves(*pairs):
    return [{"op": "move", "from": source, "path": path} for source, path in pairs]


@pytest.mark.parametrize("options", [{"on_conflict": "fail"}, {"atomic": True}])
def test_a_failure_lists_each_conflict_with_its_cause(options):
    assert_fails(
        reply("partial", {"a": 0, "b": 0}, {"a": 1, "b": 1}, current={"a": 2}, **options),
        fault("conflict", None, "the reply was not applied"),
        fault("conflict", "a", "someone else has changed this"),
        fault("conflict", "b", "someone else has deleted this"),
    )


@pytest.mark.parametrize("changed", ["a", "b"])
def test_every_test_of_a_patch_must_still_hold(changed):
    payload = {"a": 0, "b": 0}
    patch = [{"op": "test", "path": f"/{key}", "value": 0} for key in payload]
    expected = fault("stale_test", changed, "a test no longer holds", "nothing was applied")
    assert_fails(reply("json-patch", payload, patch, current={**payload, changed: 1}), expected)


@pytest.mark.parametrize("guess", [1, 2])
def test_a_right_guess_at_a_hidden_value_meets_a_change_as_a_wrong_one_does(guess):
    result = reply("partial", {"v": 0, "h": 1}, {"h": guess}, BLIND, current={"v": 0, "h": 3})
    assert result_of(result)["h"] == 3 and conflicts(result) == [("h", "changed", False)]


@pytest.mark.parametrize(
    ("policy", "options", "is_refused"),
    [
        (BLIND, {"atomic": True}, True),
        (BLIND, {"on_conflict": "fail"}, True),
        (BLIND, {}, False),
        (BLIND, {"atomic": True, "on_conflict": "overwrite"}, False),
        (EVERYTHING, {"atomic": True}, False),
        (EVERYTHING, {"on_conflict": "fail"}, False),
    ],
)
def test_the_same_change_is_no_conflict_unless_that_would_confirm_a_hidden_value(policy, options, is_refused):
    result = reply("partial", {"v": 0, "h": 1}, {"h": 2}, policy, current={"v": 0, "h": 2}, **options)
    if is_refused:
        assert_fails(result, fault("conflict", None), fault("conflict", None, "changed this"))
    else:
        assert result_of(result) == {"v": 0, "h": 2} and not conflicts(result)


@pytest.mark.parametrize("theirs", [5, 6])
def test_a_move_to_a_hidden_place_does_not_tell_what_someone_else_put_there(theirs):
    current = {"v": 5, "h": theirs}
    result = reply("json-patch", {"v": 5, "h": 0}, moves(("/v", "/h")), BLIND, current=current)
    assert result_of(result) == current and conflicts(result) == [("h", "changed", False)]


@pytest.mark.parametrize(
    ("read", "theirs", "is_overwritten"),
    [(["v"], [1], False), (["v"], 1, True), (["v", "h"], [1], True), (["v", "other"], {"k": 1}, True)],
)
def test_overwriting_never_replaces_a_list_that_the_agent_cannot_see(read, theirs, is_overwritten):
    policy, current = {"read": read, "write": ["*"]}, {"v": 0, "h": theirs}
    result = reply("partial", {"v": 0, "h": 0}, {"h": 2}, policy, current=current, on_conflict="overwrite")
    assert result_of(result)["h"] == (2 if is_overwritten else theirs)
    assert conflicts(result) == [("h", "changed", is_overwritten)]


@pytest.mark.parametrize(
    ("policy", "theirs"),
    [
        ({"write": ["a", "b"]}, {}),
        ({"write": ["a", "b", "l[0]"]}, {"l": [0, {"id": 1}]}),
        ({}, {"l": [{"id": 1, "x": 8, "y": 9}]}),
    ],
)
def test_each_moved_value_stays_if_its_arrival_does_not_land(policy, theirs):
    payload = {"a": 1, "b": 2, "l": [{"id": 1}]}
    patch = moves(("/a", "/l/0/x"), ("/b", "/l/0/y"))
    result = reply("json-patch", payload, patch, EVERYTHING | policy, current=payload | theirs)
    assert result_of(result) == payload | theirs


TWIN, LAST = {"v": "twin"}, {"v": "last", "n": 0}


@pytest.mark.parametrize("on_conflict", ["keep", "overwrite"])
def test_dropping_one_of_two_equal_items_is_a_conflict_if_either_has_changed(on_conflict):
    current = {"l": [TWIN, {**TWIN, "n": 1}, LAST], "k": 0}
    sent = {"l": [TWIN, {**LAST, "n": 1}], "k": 1}
    result = reply("whole", {"l": [TWIN, TWIN, LAST], "k": 0}, sent, current=current, on_conflict=on_conflict)
    assert result_of(result)["k"] == 1 and result_of(result)["l"][:2] == current["l"][:2]
    assert conflicts(result) and not any(overwritten for *_, overwritten in conflicts(result))


def test_dropping_one_of_two_equal_items_is_a_conflict_if_another_has_come_between_them():
    current = {"l": [TWIN, LAST, TWIN]}
    result = reply("whole", {"l": [TWIN, TWIN]}, {"l": [TWIN]}, current=current)
    assert result_of(result) == current
    assert [cause for _, cause, _ in conflicts(result)] == ["not_found"]


def test_an_item_in_doubt_holds_up_no_write_to_one_that_is_not():
    current = {"l": [TWIN, "between", TWIN, LAST]}
    result = reply("whole", {"l": [TWIN, TWIN, LAST]}, {"l": [TWIN, {**LAST, "k": 1}]}, current=current)
    assert result_of(result) == {"l": [TWIN, "between", TWIN, {**LAST, "k": 1}]}


def test_an_added_item_that_may_be_a_doubtful_one_changed_is_held_back_with_it():
    current = {"l": [TWIN, "between", TWIN, LAST]}
    result = reply("whole", {"l": [TWIN, TWIN, LAST]}, {"l": [TWIN, LAST, {"v": "new"}]}, current=current)
    assert result_of(result) == current
    assert {(c.edit.op, c.cause) for c in result.unwrap().conflicts} == {
        ("delete", "not_found"),
        ("add", "not_found"),
    }


def test_dropping_one_of_two_equal_items_lands_if_neither_has_changed():
    result = reply("whole", {"l": [TWIN, TWIN]}, {"l": [TWIN]}, current={"l": [TWIN, TWIN], "k": 1})
    assert result_of(result) == {"l": [TWIN], "k": 1} and not conflicts(result)


def folded(start, *replies):
    entries = [(fx.hand_off(handed, EVERYTHING).unwrap(), operations(*steps)) for handed, *steps in replies]
    outcomes = fx.hand_back_all(start, entries, form="operations").unwrap()
    assert all(outcome.complete for outcome in outcomes)
    return fx.thaw(outcomes[-1].payload)


def test_a_fold_follows_equal_items_from_each_payload_that_it_has_passed_through():
    start, second = {"l": [0, 0, 0, 0]}, {"l": [0, 0, 0]}
    assert folded(
        start,
        (start, ("delete", "l[0]")),
        (second, ("delete", "l[0]")),
        (second, ("set", "l[1]", "second")),
        (start, ("set", "l[3]", "start")),
    ) == {"l": ["second", "start"]}


def test_a_fold_takes_a_reply_to_a_payload_from_before_its_start():
    older, start = {"l": [{"id": 1}, {"id": 2}]}, {"l": [{"id": 0}, {"id": 1}, {"id": 2}]}
    result = folded(start, (start, ("delete", "l[1]")), (older, ("set", "l[1].v", 1)))
    assert result == {"l": [{"id": 0}, {"id": 2, "v": 1}]}


def test_a_fold_counts_null_as_an_empty_object():
    assert folded(None, ({}, ("set", "a", 1))) == {"a": 1}
    assert folded({}, ({}, ("set", "", None)), ({}, ("set", "a", 1))) == {"a": 1}


def test_a_revert_keeps_its_reason_and_does_not_bring_back_an_item_twice():
    item = {"id": 1, "v": 1}
    ledger = fx.start_ledger({"l": [item]}, at=AT).unwrap()
    for step in ("delete", "l[0]"), ("append", "l", item):
        ledger = fx.record(
            ledger, reply("operations", ledger.payload, operations(step)).unwrap(), at=AT
        ).unwrap()
    _, outcome = fx.revert(ledger, 1, at=AT, reasoning="Deleted in error.").unwrap()
    assert (fx.thaw(outcome.payload), outcome.reasoning) == ({"l": [item]}, "Deleted in error.")


@pytest.mark.parametrize(("data", "lands"), [("2030", True), ("2021", False)])
def test_an_item_added_beside_a_shared_deletion_lands_unless_it_may_be_the_deleted_one(data, lands):
    tests = [{"description": f"case {n}", "data": f"202{n}", "valid": False} for n in range(8)]
    kept, new = tests[:1] + tests[2:], {"description": "a new case", "data": data, "valid": False}
    handoff = fx.hand_off(tests, {"read": ["*"], "write": ["*"]}).unwrap()
    outcome = fx.hand_back(handoff, [*kept, new], form="whole", current=kept).unwrap()
    assert (fx.thaw(outcome.payload), bool(outcome.conflicts)) == (kept + [new] * lands, not lands)
