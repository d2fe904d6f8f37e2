import asyncio
import pickle

import pytest
from attrs import evolve, frozen
from returns.future import future_safe
from returns.io import IO, IOFailure, IOSuccess
from returns.result import Failure, Success, safe

import payload_fx as fx
from payload_fx.testing import FakeClock, ScriptedDecider
from tests.forms.replying import EVERYTHING, operations

TEXT = "A paragraph that matters. " * 20
START = fx.start_ledger({"text": TEXT, "n": 0, "l": ["x", "x"]}, at="2026-01-01T00:00:00Z").unwrap()
HANDOFF = fx.hand_off(START.payload, EVERYTHING).unwrap()
TRUNCATING = {"updateElements": {"text": "x", "n": 1}}
OUTCOME = fx.hand_back(HANDOFF, TRUNCATING).unwrap()


def taken(sent=TRUNCATING, answer=0, ledger=START, **options):
    handler = fx.Handler(decide=ScriptedDecider(answer), clock=FakeClock())
    return fx.run(fx.turn(ledger, HANDOFF, sent, **options), handler)


def test_a_turn_judges_reviews_settles_and_records():
    ledger, outcome = taken().unwrap()
    assert (ledger.payload["text"], ledger.payload["n"]) == (TEXT, 1)
    assert [entry.path for entry in outcome.withheld] == ["text"] and not outcome.complete
    assert (
        ledger.entries[1].time == FakeClock()()
        and ledger.entries[1].outcome(START.payload).unwrap() == outcome
    )
    assert fx.verify(ledger, rejudge=True).unwrap().by_grants == ()


def test_a_turn_does_nothing_until_it_is_run_and_asks_only_for_what_it_needs():
    program = fx.turn(START, HANDOFF, {"updateElements": {"n": 1}})
    assert next(iter(program)) == fx.Now()
    with pytest.raises(TypeError, match="from"):
        fx.turn(START, HANDOFF, {}, **{"from": "whole"})


def test_the_review_is_told_what_the_agent_said():
    decide = ScriptedDecider(None)
    program = fx.turn(START, HANDOFF, TRUNCATING, reasoning="why", message="hello", on_unanswered="reject")
    assert fx.run(program, fx.Handler(decide=decide)).unwrap().outcome.withheld
    assert [(d.reasoning, d.message) for d in decide.decisions] == [("why", "hello")]


def test_a_reviewer_takes_the_place_of_the_review():
    assert taken(reviewer=False).unwrap().outcome.requires_feedback
    assert taken(reviewer=fx.step(fx.review_from_answers, [True])).unwrap().outcome.complete
    assert taken(answer=0.6, reviewer=fx.step(fx.review, threshold=0.9)).unwrap().outcome.withheld


def test_a_late_reply_follows_the_entries_since_its_hand_off():
    first = taken(operations(("delete", "l[0]")), form="operations").unwrap().ledger
    late = taken(operations(("set", "l[1]", "y")), form="operations", ledger=first).unwrap()
    assert list(late.ledger.payload["l"]) == ["y"] and late.outcome.complete


def test_the_check_sees_the_final_payloads():
    seen = []
    assert taken(check=lambda *payloads: seen.append(payloads)).unwrap().ledger.payload == seen[0][1]
    assert seen[0][0] == START.payload and seen[0][1]["text"] == TEXT
    assert taken(check=lambda *_: "too dear").failure() == fx.Problem("check_failed", "too dear")


@pytest.mark.parametrize("check", [lambda _, after: int(after["text"]), lambda *_: False, lambda *_: ""])
def test_a_check_that_raises_or_is_unclear_refuses_and_quotes_nothing(check):
    problem = taken(check=check).failure()
    assert problem.code == "check_failed" and "paragraph" not in problem.message


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"check": 1}, "bad_option"),
        ({"reviewer": None}, "bad_option"),
        ({"reviewer": lambda _: None}, "bad_option"),
        ({"on_unanswered": "ask", "reviewer": False}, "bad_option"),
        ({"on_unanswered": "reject", "reviewer": fx.step(fx.review, threshold=0.8)}, "bad_option"),
        ({"on_unanswered": "reject", "reviewer": False}, "bad_option"),
        ({"reasoning": "why", "reviewer": fx.review}, "bad_option"),
        ({"message": "hello", "reviewer": fx.review}, "bad_option"),
        ({"reviewer": lambda _: Failure("no")}, "bad_option"),
        ({"ledger": Success(START)}, "bad_option"),
        ({"key": "k", "answer": AssertionError()}, "wrong_key"),
        ({"sent": "{"}, "bad_json"),
    ],
)
def test_a_failure_names_its_cause(options, code):
    assert taken(**options).failure().code == code


def test_programs_map_and_bind():
    settled = fx.review(OUTCOME).bind(lambda review: fx.settle(OUTCOME, review))
    assert fx.run(settled.map(lambda outcome: outcome.payload["text"])).unwrap() == TEXT
    twice = fx.turn(START, HANDOFF, {}).bind(lambda turn: fx.turn(turn.ledger, HANDOFF, {}))
    assert fx.run(twice).unwrap().ledger.head.length == 3
    assert fx.run(fx.review(None).map(pytest.fail).bind(pytest.fail)).failure().code == "bad_option"


@pytest.mark.parametrize("failing", [lambda _: Failure("secret"), safe(lambda _: int("secret"))])
def test_a_failure_that_holds_no_problem_becomes_one(failing):
    program = fx.review(OUTCOME).bind(failing)
    for result in fx.run(program), asyncio.run(fx.run_async(program)):
        assert result.failure().code == "bad_option" and "secret" not in result.failure().message


def test_a_record_that_holds_no_json_raises_no_private_exception():
    with pytest.raises(ValueError, match="NaN"):
        fx.Edit("add", ("a",), after=float("nan")).to_json()
    with pytest.raises(ValueError, match="character 2"):
        _ = evolve(OUTCOME, policy=fx.Policy(write=["a["])).receipt


def test_a_write_to_a_hidden_place_is_never_said_to_be_applied():
    ledger = fx.start_ledger({"b": TEXT, "k": 1}, at="2026-01-01T00:00:00Z").unwrap()
    handoff = fx.hand_off(ledger.payload, {"read": ["b"], "write": ["*"]}).unwrap()
    outcome = fx.run(
        fx.turn(ledger, handoff, {"updateElements": {"b": "..."}, "k": 2}, atomic=True)
    ).unwrap()[1]
    assert not outcome.edits and "Applied" not in outcome.receipt and "Also noted:\n- k" in outcome.receipt


def test_programs_and_steps_pickle():
    program = fx.recorded(fx.review(OUTCOME, message="m").map(fx.process_feedback))
    feedback, _ = fx.run(pickle.loads(pickle.dumps(program))).unwrap()
    assert feedback.rejected_paths == ("text",)
    assert fx.run(pickle.loads(pickle.dumps(fx.turn(START, HANDOFF, TRUNCATING)))).unwrap().outcome.withheld
    step = pickle.loads(pickle.dumps(fx.step(fx.hand_back, {"n": 5}, form="partial")))
    assert step(HANDOFF).unwrap().payload["n"] == 5


@future_safe
async def in_future(answer):
    return [1 / answer - 1]


async def returning_a_future(_):
    return in_future(1)


@pytest.mark.parametrize(
    ("decide", "status"),
    [
        (lambda _: Success([0]), "unintended"),
        (lambda _: IOSuccess([0]), "unintended"),
        (lambda _: IO(fx.Answer([0])), "unintended"),
        (lambda _: in_future(1), "unintended"),
        (returning_a_future, "unintended"),
        (lambda _: Failure("down"), "unanswered"),
        (lambda _: IOFailure("down"), "unanswered"),
        (lambda _: in_future(0), "unanswered"),
    ],
)
@pytest.mark.parametrize("run", [fx.run, lambda *given: asyncio.run(fx.run_async(*given))])
def test_a_decider_may_answer_in_a_container(decide, status, run):
    (verdict,) = run(fx.review(OUTCOME), fx.Handler(decide=decide)).unwrap().verdicts
    assert verdict.status == status and verdict.reason in (None, "decider_failed")


@frozen
class Lookup:
    name: str


def looking_up():
    return Success((yield Lookup("rate")))


def test_a_host_adds_effects_of_its_own():
    async def later(effect):
        return effect.name

    handler = fx.Handler(effects={Lookup: lambda effect: {effect.name: 3}})
    value, recording = fx.run(fx.recorded(looking_up()), handler).unwrap()
    assert value == fx.rerun(looking_up(), recording).unwrap() == {"rate": 3}
    assert asyncio.run(fx.run_async(looking_up(), fx.Handler(effects={Lookup: later}))).unwrap() == "rate"
    assert fx.run(looking_up()).failure().code == "bad_option"
    assert fx.run(looking_up(), fx.Handler(effects=[])).failure().code == "bad_option"


def test_texts_about_many_or_long_changes_are_bounded():
    old = {f"{'k' * 5000}{n}": TEXT for n in range(300)}
    outcome = fx.hand_back(
        fx.hand_off(old, EVERYTHING).unwrap(), dict.fromkeys(old, "y"), form="whole"
    ).unwrap()
    decide = ScriptedDecider(0)
    review = fx.run(fx.review(outcome, on_unanswered="reject"), fx.Handler(decide=decide)).unwrap()
    assert (
        len(fx.build_unintended_changes_message(review)) < 70_000 and len(decide.decisions[0].state) < 30_000
    )


def test_a_bare_unwrap_says_what_failed():
    with pytest.raises(Exception) as raised:
        fx.hand_off({}, {"raed": []}).unwrap()
    assert "raed" in str(raised.value.__cause__)
