import json

import payload_fx as fx
from tests.feedback.outcomes import PROSE, handed_back, truncated

EVERYTHING = {"read": ["*"], "write": ["*"]}


def settled(outcome, answers):
    return fx.settle(outcome, fx.review_from_answers(outcome, answers).unwrap())


def test_only_rejected_edits_are_withheld():
    outcome = settled(truncated(2), [False, True]).unwrap()
    assert fx.thaw(outcome.payload) == {"text0": PROSE, "text1": "Stub.", "status": "done"}
    assert [entry.path for entry in outcome.withheld] == ["text0"]
    assert [[outcome.edits[n].path for n in finding.edits] for finding in outcome.findings] == [[], ["text1"]]
    assert "Withheld:\n- text0: " in outcome.receipt
    assert fx.Outcome.from_json(json.loads(json.dumps(outcome.to_json()))).unwrap() == outcome


def test_list_positions_stay_right():
    items = [{"id": n, "done": False} for n in range(6)]
    reply = {"items": [{"id": 4, "done": True}, {"id": 9}]}
    outcome = handed_back({"items": items}, EVERYTHING, reply, form="whole")
    kept = fx.thaw(settled(outcome, [False]).unwrap().payload)["items"]
    assert [item for item in kept if item["id"] != 9] == [*items[:4], {"id": 4, "done": True}, items[5]]
    assert kept.index({"id": 9}) > 4


def test_the_receipt_is_relative_to_the_scope():
    policy = EVERYTHING | {"scope": "/doc"}
    outcome = settled(handed_back({"doc": {"body": PROSE}}, policy, {"updateElements": {"body": "x"}}), [0])
    assert [(entry.path, entry.agent_path) for entry in outcome.unwrap().withheld] == [("doc.body", "body")]


def test_a_withheld_edit_has_overwritten_nothing():
    theirs = {"body": PROSE + "More.", "status": "theirs"}
    reply = {"updateElements": {"body": "x", "status": "mine"}}
    payload = {"body": PROSE, "status": "old"}
    forced = handed_back(payload, EVERYTHING, reply, current=theirs, on_conflict="overwrite")
    outcome = settled(forced, [False]).unwrap()
    assert fx.thaw(outcome.payload) == theirs | {"status": "mine"}
    assert {c.path: c.overwritten for c in outcome.conflicts} == {"body": False, "status": True}


def test_a_review_of_another_outcome_is_refused():
    review = fx.review_from_answers(truncated(), [False]).unwrap()
    for other in (truncated(2), truncated(reasoning="other words"), truncated(newElements={"a": 1})):
        assert fx.settle(other, review).failure().code == "wrong_review"
    assert fx.settle(truncated(), review.to_json()).failure().code == "bad_option"


def test_settling_again_changes_nothing_and_cannot_reverse_a_verdict():
    once = settled(truncated(), [False]).unwrap()
    assert settled(once, [False]).unwrap() == once
    assert settled(once, [True]).failure().code == "wrong_review"


def test_settling_that_would_break_the_schema_is_reported():
    policy = EVERYTHING | {"schema": {"maxProperties": 1}}
    reply = {"removeElements": {"draft": "__DELETE__"}, "newElements": {"final": "Done."}}
    outcome = handed_back({"draft": PROSE}, policy, reply)
    problem = settled(outcome, [False]).failure()
    assert (problem.code, len(problem.details)) == ("schema", 1)
    assert "without the rejected edits" in problem.message
    assert settled(outcome, [True]).unwrap().payload == outcome.payload


def test_what_came_with_an_overwritten_identity_is_withheld_with_it():
    payload = {"l": [{"id": "a", "qty": 1}, {"id": "b", "qty": 2}]}
    reply = {"updateElements": {"l": [{"id": "c", "qty": 7}, {"qty": 3}]}}
    outcome = fx.apply_agent_change_request(payload, reply).unwrap()
    settled = fx.settle(outcome, fx.review_from_answers(outcome, [False]).unwrap()).unwrap()
    assert fx.thaw(settled.payload) == {"l": [{"id": "a", "qty": 1}, {"id": "b", "qty": 3}]}
