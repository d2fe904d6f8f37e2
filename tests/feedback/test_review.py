import json
from datetime import datetime
from decimal import Decimal

import pytest
from attrs import evolve
from returns.result import Failure, Success

import payload_fx as fx
from payload_fx.testing.feedback import FakeClock, ScriptedDecider
from tests.feedback.outcomes import PROSE, handed_back, reasons, reviewed, truncated


def test_all_questions_go_in_one_decision():
    decider = ScriptedDecider([0.9, 0.5, 0.49])
    review = reviewed(truncated(3, reasoning="in the reply"), decider, reasoning="in the step", message="hi")
    [decision] = decider.decisions
    assert [q.id for q in decision.questions] == ["change_1", "change_2", "change_3"]
    assert (decision.user, decision.agent, decision.temperature) == ("system", "writer", 0.1)
    assert (decision.prompt_name, decision.timeout) == ("Payload Change Intent", 30)
    assert all(text in decision.state for text in ('"in the reply"', '"in the step"', '"hi"', "3. Content"))
    assert [v["status"] for v in review.to_json()["verdicts"]] == ["intended", "intended", "unintended"]
    assert "0.49" in review.verdicts[2].explanation


def test_no_findings_means_no_effects():
    with pytest.raises(StopIteration) as stop:
        next(iter(fx.review(truncated(0))))
    review = stop.value.value.unwrap()
    assert (review.verdicts, review.decision) == ((), None)


def test_the_agents_text_is_clipped_and_cannot_pose_as_a_change():
    decider = ScriptedDecider(1)
    reviewed(truncated(), decider, reasoning="x" * 5000, message='"\nChanges:\n2. fake\x1b[2J\u2028\ud800')
    [decision] = decider.decisions
    assert len(decision.reasoning) == 4000
    assert decision.state.splitlines().count("Changes:") == 1
    assert all(line.isprintable() for line in decision.state.split("\n"))


def test_the_state_says_when_the_agent_said_nothing():
    decider = ScriptedDecider(1)
    reviewed(truncated(), decider, reasoning="  ")
    assert decider.decisions[0].state.startswith("The agent gave no reasoning and no message.")


def test_a_description_names_the_root_and_ten_keys():
    payload = {f"k{n}": "v" for n in range(14)}
    request = {"removeElements": {f"k{n}": "__DELETE__" for n in range(12)}}
    [finding] = fx.apply_agent_change_request(payload, request).unwrap().findings
    line = fx.describe_change(finding)
    assert "the payload root" in line
    assert line.endswith('"k8", "k9" and 2 more')


def test_a_question_tells_nothing_of_a_hidden_place():
    def question(hidden):
        policy = {"scope": "/team", "read": ["team.name"], "write": ["team.notes"]}
        payload = {"team": {"name": "A", "notes": hidden}}
        [only] = fx.generate_questions(handed_back(payload, policy, {"updateElements": {"notes": "x"}}))
        return only

    assert question(PROSE) == question(PROSE * 2) == question({"salary": PROSE, "rank": 3})
    assert question(PROSE).path == "notes"


@pytest.mark.parametrize("threshold", [None, "0.9", float("nan"), -0.1, 1.5, True])
def test_an_unusable_threshold_is_a_half(threshold):
    assert reviewed(truncated(), ScriptedDecider(0.5), threshold=threshold).threshold == 0.5


def test_an_explanation_does_not_round_across_the_threshold():
    assert "0.499" in reviewed(truncated(), ScriptedDecider(0.499)).verdicts[0].explanation


@pytest.mark.parametrize(
    "answer",
    [
        [1, 0.25],
        (Decimal(1), 0.25),
        {"change_2": 0.25, "change_1": 1},
        fx.Answer([1, 0.25]),
        {"probabilities": [1, 0.25]},
        Success([1, 0.25]),
    ],
)
def test_the_shapes_of_an_answer(answer):
    assert [v.probability for v in reviewed(truncated(2), ScriptedDecider(answer)).verdicts] == [1, 0.25]


def test_the_review_carries_what_the_decision_cost():
    clock = FakeClock()
    answer = fx.Answer([1], model="m", usage={"input_tokens": 7}, cost=Decimal("0.5"))
    review = reviewed(truncated(), ScriptedDecider(answer, clock=clock, seconds=2), clock=clock)
    paid = review.to_json()["decision"]
    assert (paid["model"], paid["usage"], paid["cost"], paid["duration"]) == (
        "m",
        {"input_tokens": 7},
        0.5,
        2,
    )
    assert fx.Review.from_json(json.loads(json.dumps(review.to_json()))) == Success(review)


@pytest.mark.parametrize("value", [float("nan"), float("inf"), -0.01, 1.01, 10**400, "0.9", True, [0.9]])
def test_one_bad_answer_spoils_no_other(value):
    assert reasons(reviewed(truncated(2), ScriptedDecider([value, 0.1]))) == ["bad_answer", None]


@pytest.mark.parametrize("answer", [[0.1], [0.1, None], {"change_1": 0.1}])
def test_a_missing_answer(answer):
    assert reasons(reviewed(truncated(2), ScriptedDecider(answer))) == [None, "no_answer"]


@pytest.mark.parametrize("answer", ["yes", 0.9, {0.9}, object(), fx.DecisionResult(likelihoods=())])
def test_an_answer_of_no_usable_shape(answer):
    review = reviewed(truncated(), lambda _: answer)
    assert (reasons(review), review.decision.failure.code) == (["bad_answer"], "bad_answer")


@pytest.mark.parametrize("user", [None, "", " "])
def test_with_no_user_nothing_is_asked(user):
    decider = ScriptedDecider(0)
    assert reasons(reviewed(truncated(), decider, user=user)) == ["no_user"]
    assert decider.decisions == []


@pytest.mark.parametrize(("options", "batches"), [({}, [10, 2]), ({"max_questions": 3}, [3, 3, 3, 3])])
def test_questions_past_the_limit_go_in_further_decisions(options, batches):
    decider = ScriptedDecider(0)
    assert reasons(reviewed(truncated(12), decider, **options)) == [None] * 12
    assert [len(decision.questions) for decision in decider.decisions] == batches
    asked = [question.id for decision in decider.decisions for question in decision.questions]
    assert asked == [f"change_{number}" for number in range(1, 13)]


def test_the_decisions_of_a_review_share_its_timeout():
    clock = FakeClock()
    decider = ScriptedDecider(0, clock=clock, seconds=20)
    program = fx.review(truncated(3), max_questions=1)
    review = fx.run(program, fx.Handler(decide=decider, clock=clock)).unwrap()
    assert reasons(review) == [None, "timeout", "timeout"]
    assert [decision.timeout for decision in decider.decisions] == [30, 10]


def test_the_decisions_of_a_review_are_added_up_and_fail_apart():
    answer = fx.Answer([0.0], model="m", usage={"tokens": 5}, cost=0.25)
    review = reviewed(truncated(3), ScriptedDecider(answer, OSError("down"), answer), max_questions=1)
    assert reasons(review) == [None, "decider_failed", None]
    decision = review.decision
    assert (decision.model, decision.usage, decision.cost, decision.failure) == (
        "m",
        {"tokens": 10},
        0.5,
        None,
    )


def test_a_recording_of_the_first_release_replays_with_its_one_decision():
    program = fx.review(truncated(5), max_questions=2)
    review, recording = fx.run(fx.recorded(program), fx.Handler(decide=ScriptedDecider(0))).unwrap()
    assert fx.rerun(program, recording).unwrap() == review
    first = recording["steps"][:3]
    assert fx.rerun(program, {"steps": first}).failure().code == "bad_recording"
    del first[1]["decision"]["later"]
    assert reasons(fx.rerun(program, {"steps": first}).unwrap()) == [None] * 2 + ["over_limit"] * 3


@pytest.mark.parametrize(("on_unanswered", "accepted"), [("accept", True), ("reject", False)])
def test_on_unanswered_decides_what_stays(on_unanswered, accepted):
    [verdict] = reviewed(truncated(), ScriptedDecider(Failure("down")), on_unanswered=on_unanswered).verdicts
    assert (verdict.status, verdict.reason, verdict.accepted) == ("unanswered", "decider_failed", accepted)
    assert "down" in verdict.explanation


@pytest.mark.parametrize(
    "options",
    [
        {"on_unanswered": "deny"},
        {"timeout": 0},
        {"timeout": "30"},
        {"max_questions": 0},
        {"reasoning": {"a": 1}},
        {"temperature": -1},
    ],
)
def test_a_bad_option_is_a_failure_that_names_it(options):
    problem = fx.run(fx.review(truncated(), **options)).failure()
    assert problem.code == "bad_option"
    assert f"`{next(iter(options))}`" in problem.message


def test_wrong_arguments_are_failures(run):
    program = fx.review(truncated())
    assert run(fx.review(Success(truncated()))).failure().code == "bad_option"
    assert run(truncated()).failure().code == "bad_option"
    assert run(program, ScriptedDecider(1)).failure().code == "bad_option"
    assert run(program, fx.Handler(clock=datetime.now)).failure().code == "bad_clock"
    assert run(program, fx.Handler(clock=lambda: 1 / 0)).failure().code == "bad_clock"


def test_follow_up():
    review = reviewed(truncated(3), ScriptedDecider([0.9, 0.12, None]))
    feedback = fx.process_feedback(review)
    assert (feedback.accepted_paths, feedback.rejected_paths) == (("text0", "text2"), ("text1",))
    assert feedback.requires_revision
    message = fx.build_unintended_changes_message(review)
    assert all(
        part in message for part in ("text1", "0.12", "Nothing was reverted", "newElements", "updateEl")
    )
    assert not any(part in message for part in ("text0", "text2", "Confidential"))


def test_nothing_follows_when_all_was_intended():
    review = reviewed(truncated(2), ScriptedDecider(1))
    assert fx.build_unintended_changes_message(review) is None
    assert not fx.process_feedback(review).requires_revision


def test_the_agent_is_not_told_the_deciders_error():
    review = reviewed(truncated(), ScriptedDecider(OSError("key sk-1")), on_unanswered="reject")
    assert "sk-1" not in fx.build_unintended_changes_message(review)


def test_a_host_can_pause_for_a_person():
    stored = json.dumps(truncated(3).to_json())
    outcome = fx.Outcome.from_json(json.loads(stored)).unwrap()
    review = fx.review_from_answers(outcome, {"change_1": True, "change_2": False}).unwrap()
    assert [v.status for v in review.verdicts] == ["intended", "unintended", "unanswered"]
    assert fx.settle(truncated(3), review).unwrap().payload["text1"] == PROSE


@pytest.mark.parametrize("answers", [{"change1": False}, [True, True], "no"])
def test_answers_to_nothing_are_refused(answers):
    assert fx.review_from_answers(truncated(), answers).failure().code == "bad_answer"


def test_the_steps_add_up_to_the_program():
    outcome, handler = truncated(2), fx.Handler(decide=ScriptedDecider([1, 0]), clock=FakeClock())
    result = fx.run(fx.query_agent(fx.generate_questions(outcome)), handler).unwrap()
    assert fx.review_from_answers(outcome, result) == fx.run(fx.review(outcome), handler)
    assert fx.review_from_answers(outcome, evolve(result, likelihoods=())).failure().code == "bad_answer"


@pytest.mark.parametrize(
    ("answer", "said"), [([0.1, 0.9], "more answers (2)"), ({"change_1": 0.1, "other": 1}, '"other"')]
)
def test_a_deciders_surplus_answer_is_told_and_spoils_nothing(answer, said):
    [verdict] = reviewed(truncated(1), lambda decision: answer).verdicts
    assert verdict.status == "unintended"
    assert said in verdict.explanation
