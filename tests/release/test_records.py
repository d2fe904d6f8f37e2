"""The JSON of the release's records opens whole and can be used, and so can its recording."""

import pytest

import payload_fx as fx
from tests.release.scenarios import AT, ORDER
from tests.release.stored import (
    assert_continues,
    assert_holds,
    assert_records_without_the_summary,
    assert_takes_a_late_reply,
    further_step,
    read_json,
)

RECORDS = read_json("records.json")

# These classes have no name in `payload_fx`, and are reached through the records that hold them.
HELD = {
    "Applied": lambda: opened("late_outcome").applied,
    "Likelihood": lambda: opened("decision_result").likelihoods[0],
    "AccessRow": lambda: opened("access_table").rows[0],
    "Access": lambda: opened("access_row").access[0],
}


def opened(name):
    kind, data = RECORDS[name]
    return (type(HELD[kind]()) if kind in HELD else getattr(fx, kind)).from_json(data).unwrap()


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_gives_back_every_stored_field(name):
    assert_holds(opened(name).to_json(), RECORDS[name][1])


def test_a_policy_and_a_handoff_take_a_reply():
    assert_takes_a_late_reply(opened("handoff"))
    assert_takes_a_late_reply(fx.hand_off(ORDER, opened("policy")).unwrap())
    assert fx.hand_off({"order": ORDER}, opened("scoped_policy")).unwrap().view == opened("handoff").view


@pytest.mark.parametrize("name", ["fresh", "late"])
def test_a_stored_review_settles_its_stored_outcome(name):
    assert_records_without_the_summary(
        fx.settle(opened(f"{name}_outcome"), opened(f"{name}_review")).unwrap()
    )


@pytest.mark.parametrize("name", ["fresh", "late"])
def test_a_stored_outcome_takes_a_new_review(name):
    outcome = opened(f"{name}_outcome")
    assert_records_without_the_summary(
        fx.settle(outcome, fx.review_from_answers(outcome, [False]).unwrap()).unwrap()
    )


def test_a_stored_review_settles_the_same_reply_handed_back_today():
    stored = opened("late_outcome")
    outcome = fx.hand_back(opened("handoff"), stored.reply, current=stored.before).unwrap()
    assert_records_without_the_summary(fx.settle(outcome, opened("late_review")).unwrap())


def test_a_stored_review_does_not_settle_another_outcome():
    assert fx.settle(opened("fresh_outcome"), opened("late_review")).failure().code == "wrong_review"


def test_an_unanswered_review_lets_the_change_land():
    assert fx.settle(opened("late_outcome"), opened("unanswered_review")).unwrap().payload["summary"] == "The"


def test_a_settled_outcome_is_recorded():
    assert_records_without_the_summary(opened("settled_outcome"))


def test_a_ledger_its_entry_and_its_head_continue():
    ledger = opened("ledger")
    assert_continues(ledger)
    entry = fx.next_entry(opened("entry"), further_step(ledger.payload), at=AT).unwrap()
    assert fx.verify([*ledger.to_json()["entries"], entry.line], head=opened("head")).unwrap() == entry.head


def test_a_request_an_edit_and_thresholds_apply():
    outcome = fx.hand_back(opened("handoff"), opened("request"), analysis=opened("thresholds")).unwrap()
    assert outcome.payload == opened("fresh_outcome").payload and not outcome.findings
    assert fx.patch([{"id": 1}, {"id": 2}], [opened("move")]).unwrap() == [{"id": 2}, {"id": 1}]


def test_a_recording_replays():
    outcome = opened("late_outcome")
    review = fx.rerun(fx.review(outcome, reasoning="As asked."), read_json("recording.json")).unwrap()
    assert_holds(review.decision.to_json(), RECORDS["decision_result"][1])
    assert_records_without_the_summary(fx.settle(outcome, review).unwrap())
