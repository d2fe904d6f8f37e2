"""An approval lands exactly what the person saw, once, or nothing."""

import copy

import pytest

import payload_fx as fx
from tests.forms.telling import assert_fails, assert_says, fault

ASK = {"at": "items[*].pay", "max": {"path": "limit"}, "else": "ask"}
PAYLOAD = {"limit": 50, "note": "", "items": [{"id": name, "pay": 0, "to": "ada"} for name in "abc"]}


def op(name, path, value=None):
    return {"op": name, "path": path, "value_json": fx.dumps(value)}


def holding(*operations, rules=(ASK,), payload=PAYLOAD):
    policy = {"agent": "payer", "read": ["*"], "write": ["*"], "rules": list(rules)}
    reply = {"reasoning": "as billed", "operations": list(operations)}
    return fx.hand_back(fx.hand_off(payload, policy).unwrap(), reply, form="operations").unwrap()


def approve(held, number=0, **options):
    return fx.approve(held, held.pending[number].id, **{"by": "treasurer"} | options)


def changed(change, payload=PAYLOAD):
    current = copy.deepcopy(payload)
    change(current)
    return current


def pays(outcome):
    return {item["id"]: item["pay"] for item in outcome.payload["items"]}


def test_an_approval_says_who_gave_it_and_keeps_the_replys_reasoning():
    held = holding(op("set", "items[1].pay", 90))
    done = approve(held).unwrap()
    assert pays(done) == {"a": 0, "b": 90, "c": 0}
    assert done.approval == fx.Approval(held.pending[0].id, "treasurer", (1,))
    assert (done.reasoning, done.form, done.pending, done.findings) == ("as billed", "operations", (), ())


def test_held_edits_follow_their_item_past_the_edits_that_landed():
    held = holding(op("delete", "items[0]"), op("set", 'items[id="c"].pay', 90))
    assert pays(approve(held).unwrap()) == {"b": 0, "c": 90}


@pytest.mark.parametrize(
    "change",
    [
        lambda p: p.update(note="later"),
        lambda p: p["items"].pop(0),
        lambda p: p["items"].insert(0, {"id": "z", "pay": 1}),
        lambda p: p["items"][2].update(pay=7),
    ],
)
def test_a_change_elsewhere_does_not_stand_in_the_way(change):
    current = changed(change)
    done = approve(holding(op("set", "items[1].pay", 90)), current=current).unwrap()
    next(item for item in current["items"] if item["id"] == "b")["pay"] = 90
    assert fx.thaw(done.payload) == current


@pytest.mark.parametrize(
    ("change", "path"),
    [
        (lambda p: p["items"][1].update(pay=5), "items[1].pay"),
        (lambda p: p["items"][1].update(to="eve"), "items[1]"),
        (lambda p: p["items"].pop(1), "items[1].pay"),
        (lambda p: p.update(limit=60), "limit"),
        (lambda p: p["items"][1].update(pay=90), "items"),
    ],
)
def test_a_change_to_what_the_person_saw_makes_it_stale(change, path):
    problem = approve(holding(op("set", "items[1].pay", 90)), current=changed(change)).failure()
    assert (problem.code, problem.path) == ("stale_approval", path)
    assert_says(problem.message, ["this has changed", "nothing was applied"])


def test_a_sum_is_watched_with_the_fields_that_select_its_terms():
    rule = {"at": "limit", "max": {"sum": 'items[to="ada"].pay'}, "else": "ask"}
    held = holding(op("set", "limit", 70), rules=[rule])
    for change in (lambda p: p["items"][0].update(pay=1), lambda p: p["items"][0].update(to="eve")):
        assert approve(held, current=changed(change)).failure().code == "stale_approval"
    assert approve(held, current=changed(lambda p: p.update(note="x"))).unwrap().payload["limit"] == 70


def test_a_bound_of_a_rule_that_was_not_lifted_may_change():
    rules = [ASK | {"max": 50}, {"at": "items[*].pay", "min": {"path": "limit"}}]
    held = holding(op("set", "items[1].pay", 90), rules=rules)
    assert pays(approve(held, current=changed(lambda p: p.update(limit=0))).unwrap())["b"] == 90


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
@pytest.mark.parametrize(
    "operations",
    [
        [op("set", "items[0].pay", 90), op("set", "items[2].pay", 80)],
        [op("append", "items", {"id": "x", "pay": 90}), op("append", "items", {"id": "y", "pay": 80})],
        [op("append", "items", {"id": "x", "pay": 90}), op("set", "items[2].pay", 80)],
    ],
)
def test_approvals_of_one_reply_land_in_any_order_and_each_once(operations, order):
    rules = [ASK, {"at": "note", "max": {"sum": "items[*].pay"}, "else": "ask"}]
    held = holding(*operations, rules=rules, payload=PAYLOAD | {"note": 0})
    current = held.payload
    for number in order:
        current = approve(held, number, current=current).unwrap().payload
        assert approve(held, number, current=current).failure().code == "stale_approval"
    assert sorted(item["pay"] for item in current["items"] if item["pay"]) == [80, 90]


def test_an_earlier_approval_in_the_same_item_does_not_make_the_next_stale():
    rules = [ASK, {"at": "items[*].to", "else": "ask"}]
    held = holding(op("set", "items[1].pay", 90), op("set", "items[1].to", "eve"), rules=rules)
    done = approve(held, 1, current=approve(held, 0).unwrap().payload).unwrap()
    assert fx.thaw(done.payload["items"][1]) == {"id": "b", "pay": 90, "to": "eve"}


def test_a_second_rule_holds_the_edits_again():
    held = holding(op("set", "items[1].pay", 900), rules=[ASK, ASK | {"max": 500}])
    again = approve(held).unwrap()
    assert (pays(again)["b"], again.pending[0].lifted) == (0, (1,))
    done = approve(again, by="director").unwrap()
    assert (pays(done)["b"], done.approval.lifted) == (900, (1, 2))


@pytest.mark.parametrize(
    ("options", "code", "facts"),
    [
        ({"by": " Payer "}, "bad_approver", ["`by` is the agent", "cannot approve them"]),
        ({"by": " "}, "bad_approver", ["`by` names the person", "as text"]),
        ({"by": None}, "bad_approver", ["`by` names the person", "as text"]),
        ({"check": "no"}, "bad_option", ["`check` is a function or None"]),
        ({"check": lambda before, after: "not today"}, "check_failed", ["not today"]),
    ],
)
def test_bad_arguments_and_the_hosts_check_stop_it(options, code, facts):
    assert_fails(approve(holding(op("set", "items[1].pay", 90)), **options), fault(code, None, *facts))


def test_a_payload_is_not_an_outcome():
    assert_fails(fx.approve(PAYLOAD, "x", by="treasurer"), fault("bad_option", None, "`outcome`"))


@pytest.mark.parametrize("count", [0, 2, 11])
def test_an_unknown_id_is_told_the_first_ten_that_wait(count):
    held = holding(*(op("append", "items", {"id": n, "pay": 90}) for n in range(count)))
    problem = fx.approve(held, "x", by="treasurer").failure()
    assert problem.code == "no_such_pending"
    assert problem.message.endswith(": " + (", ".join(entry.id for entry in held.pending[:10]) or "none"))


def test_the_current_payload_is_held_to_the_outcomes_limits():
    handoff = fx.hand_off(
        PAYLOAD, {"write": ["*"], "rules": [{"at": "note", "else": "ask"}]}, limits=fx.Limits(depth=3)
    )
    held = fx.hand_back(handoff.unwrap(), {"note": "x"}, form="partial").unwrap()
    problem = approve(held, current=PAYLOAD | {"deep": [[[[1]]]]}).failure()
    assert (problem.code, problem.path) == ("too_deep", "deep[0][0]")


def test_an_approval_lands_whole_or_fails():
    rules = [ASK, {"at": "items[*].pay", "max": {"path": "cap"}}]
    held = holding(op("set", "items[1].pay", 90), rules=rules, payload=PAYLOAD | {"cap": 100})
    assert approve(held, current=PAYLOAD | {"cap": 80}).failure().code == "blocked"


def test_what_a_person_has_approved_is_not_questioned_again():
    rules, payload = [{"at": "note", "else": "ask"}], {"note": "A paragraph that matters. " * 20}
    done = approve(holding(op("set", "note", "x"), rules=rules, payload=payload)).unwrap()
    assert (done.payload["note"], done.findings) == ("x", ())


NESTED = {"case": {"bids": [1], "offers": [2]}}
LARGE_BID = {"at": "case.*[*]", "max": 5, "else": "ask"}


def test_a_new_item_is_not_added_again_although_its_list_has_grown_since():
    held = holding(op("append", "case.bids", 9), rules=[LARGE_BID], payload=NESTED)
    problem = approve(held, current={"case": {"bids": [1, 9, 3]}}).failure()
    assert (problem.code, problem.path) == ("stale_approval", "case.bids")


def test_an_equal_item_that_was_there_before_is_not_the_held_one():
    held = holding(op("append", "case.bids", 9), rules=[LARGE_BID], payload={"case": {"bids": [9]}})
    done = approve(held, current={"case": {"bids": [9], "closed": False}}).unwrap()
    assert list(done.payload["case"]["bids"]) == [9, 9]


@pytest.mark.parametrize("current", [{}, {"case": {"bids": 3}}])
def test_a_new_item_whose_list_has_gone_does_not_land(current):
    held = holding(op("append", "case.bids", 9), rules=[LARGE_BID], payload=NESTED)
    assert approve(held, current=current).failure().code == "conflict"


def test_a_held_edit_is_not_taken_for_approved_when_someone_has_written_another_value():
    rules = [ASK, {"at": "items[*].to", "else": "ask"}]
    held = holding(op("set", "items[1].pay", 90), op("set", "items[1].to", "eve"), rules=rules)
    problem = approve(held, 1, current=changed(lambda p: p["items"][1].update(pay=5))).failure()
    assert (problem.code, problem.path) == ("stale_approval", "items[1]")


def test_an_earlier_approval_of_a_new_key_does_not_make_the_next_stale():
    rules = [ASK, {"at": "items[*].iban", "else": "ask"}]
    held = holding(
        op("set", "items[1].pay", 90), op("set", "items[1].iban", "X"), op("delete", "items[0]"), rules=rules
    )
    done = approve(held, 0, current=approve(held, 1).unwrap().payload).unwrap()
    assert fx.thaw(done.payload["items"][0]) == {"id": "b", "pay": 90, "to": "ada", "iban": "X"}


def test_an_item_that_an_unlifted_rule_covers_may_change():
    rules = [{"at": "limit", "else": "ask"}, {"at": "items[*].pay", "max": {"path": "limit"}}]
    held = holding(op("set", "limit", 70), rules=rules)
    assert (
        approve(held, current=changed(lambda p: p["items"][0].update(to="eve"))).unwrap().payload["limit"]
        == 70
    )


def test_a_change_to_any_edit_that_waits_along_makes_it_stale():
    policy = {"read": ["*"], "write": ["*"], "rules": [ASK]}
    sent = {"operations": [op("set", "items[1].pay", 90), op("set", "note", "paid")]}
    held = fx.hand_back(fx.hand_off(PAYLOAD, policy).unwrap(), sent, form="operations", atomic=True).unwrap()
    problem = approve(held, current=PAYLOAD | {"note": "later"}).failure()
    assert (problem.code, problem.path) == ("stale_approval", "note")


def test_a_held_append_to_a_hidden_text_can_be_approved():
    policy = {"write": ["log:append"], "rules": [{"at": "log", "else": "ask"}]}
    sent = {"operations": [op("append_text", "log", "b")]}
    held = fx.hand_back(fx.hand_off({"log": "a"}, policy).unwrap(), sent, form="operations").unwrap()
    assert approve(held).unwrap().payload["log"] == "ab"
