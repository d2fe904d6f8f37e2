"""A `Problem` lists every fault and names its place, but quotes no value."""

import payload_fx as fx
from tests.replying import exchange


def test_a_failure_gives_every_fault_at_once():
    reply = {"updateElements": {"order": {"total": 0, "tip": 1}, "log": ["x"]}}
    problem = exchange(reply, atomic=True, strict=True).failure()
    assert [(fault.code, fault.path) for fault in problem.details] == [
        ("blocked", "order.total"),
        ("blocked", "log[0]"),
        ("update_on_missing", "order.tip"),
    ]
    assert fx.Problem.from_json(problem.to_json()).unwrap() == problem
    assert len(exchange({"updateElements": 1, "newElements": "{"}).failure().details) == 2


def test_a_record_that_cannot_be_read_names_the_field_and_no_value():
    stored = exchange({"newElements": {"log": ["x"]}}).unwrap().to_json()
    stored["edits"][0]["op"] = "hunter2"
    stored["ignore_stray_keys"] = "no"
    message = fx.Outcome.from_json(stored).failure().message
    assert "edits[0].op" in message
    assert "ignore_stray_keys" in message
    assert "hunter2" not in message


def test_a_result_past_the_size_limit_is_refused_and_names_no_place():
    policy = {"read": ["l"], "write": ["l"]}
    handoff = fx.hand_off({"l": []}, policy, limits=fx.Limits(size=1000)).unwrap()
    reply = {"newElements": {"l": ["x" * 600]}}
    first = fx.hand_back(handoff, reply).unwrap()
    problem = fx.hand_back(handoff, reply, current=first.payload).failure()
    assert (problem.code, problem.path) == ("too_large", None)
