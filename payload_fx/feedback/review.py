"""The review as a program. It asks for the time and for one decision, and performs neither."""

from collections.abc import Sequence

from attrs import evolve

from payload_fx.feedback.answers import DecisionResult, as_number, failed, read_answer, timed_out, unanswered
from payload_fx.feedback.questions import Decision, Question, generate_questions
from payload_fx.feedback.verdicts import DEFAULT_THRESHOLD, OnUnanswered, Review, check_request, conclude
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, clip
from payload_fx.program import Steps, as_program, now, value_of

_LONGEST_TEXT = 4000
_USER = "system"
DEFAULT_TIMEOUT = 30.0
DEFAULT_MAX_QUESTIONS = 10
_PROMPT_NAME = "Payload Change Intent"
_TEMPERATURE = 0.1


@as_program
def review(
    outcome: Outcome,
    *,
    reasoning: str | None = None,
    message: str | None = None,
    on_unanswered: OnUnanswered = "accept",
    threshold: float = DEFAULT_THRESHOLD,
    timeout: float | None = DEFAULT_TIMEOUT,
    max_questions: int = DEFAULT_MAX_QUESTIONS,
    user: str | None = _USER,
    prompt_name: str = _PROMPT_NAME,
    temperature: float = _TEMPERATURE,
) -> Steps[Review]:
    """Ask whether the agent meant each suspicious change. Give the program to `run` or `run_async`.

    `reasoning` and `message` are what the agent said in this step, beside the reasoning in its reply.
    """
    check_request(outcome, on_unanswered)
    questions = generate_questions(outcome)
    query = query_agent(
        questions,
        reasoning=reasoning,
        request_reasoning=outcome.reasoning,
        message=message,
        agent=outcome.agent,
        timeout=timeout,
        max_questions=max_questions,
        user=user,
        prompt_name=prompt_name,
        temperature=temperature,
    )
    result = yield from value_of(query)
    decision = result if outcome.findings else None
    return conclude(outcome, questions, result.likelihoods, decision, threshold, on_unanswered)


@as_program
def query_agent(
    questions: Sequence[Question],
    *,
    reasoning: str | None = None,
    request_reasoning: str | None = None,
    message: str | None = None,
    agent: str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
    max_questions: int = DEFAULT_MAX_QUESTIONS,
    user: str | None = _USER,
    prompt_name: str = _PROMPT_NAME,
    temperature: float = _TEMPERATURE,
) -> Steps[DecisionResult]:
    """Get one likelihood for each question from one decision, or from none when there are no questions."""
    if not isinstance(questions, Sequence) or not all(isinstance(q, Question) for q in questions):
        raise Refusal("bad_option", "`questions` is what `generate_questions` gave")
    if type(max_questions) is not int or max_questions < 1:
        raise Refusal("bad_option", "`max_questions` is a whole number, at least 1")
    seconds, heat = _seconds(timeout), _temperature(temperature)
    said = _text("reasoning", reasoning), _text("request_reasoning", request_reasoning)
    told, prompt = _text("message", message), _text("prompt_name", prompt_name) or _PROMPT_NAME
    runs_as, author = _text("user", user), _text("agent", agent)
    if not questions:
        return DecisionResult(likelihoods=())
    if runs_as is None:
        return failed(questions, "no_user", "there is no user to run the decision as")
    decision = Decision(
        questions=tuple(questions[:max_questions]),
        reasoning=said[0],
        request_reasoning=said[1],
        message=told,
        user=runs_as,
        agent=author,
        prompt_name=prompt,
        temperature=heat,
        asked_at=(yield from now()),
        timeout=seconds,
    )
    result = yield from _decide(decision)
    cause = f"the question is past the limit of {max_questions} for one decision"
    left_out = unanswered(questions[max_questions:], "over_limit", cause)
    return evolve(result, likelihoods=result.likelihoods + left_out)


def _decide(decision: Decision) -> Steps[DecisionResult]:
    result = read_answer(decision.questions, (yield decision))
    duration = max(0.0, decision.elapsed((yield from now())))
    if decision.timeout is not None and duration >= decision.timeout and result.failure is None:
        # A late answer is ignored, but it was still paid for.
        late = timed_out(decision.questions, decision.timeout)
        result = evolve(result, likelihoods=late.likelihoods, failure=late.failure)
    return evolve(result, duration=duration)


def _text(name: str, value: object) -> str | None:
    if not isinstance(value, str | None):
        raise Refusal("bad_option", f"`{name}` is text, or None")
    return clip(value.strip(), _LONGEST_TEXT) or None if value else None


def _seconds(timeout: object) -> float | None:
    seconds = as_number(timeout)
    if timeout is not None and (seconds is None or seconds <= 0):
        raise Refusal("bad_option", "`timeout` is a number of seconds above 0, or None for no limit")
    return seconds


def _temperature(temperature: object) -> float:
    number = as_number(temperature)
    if number is None or number < 0:
        raise Refusal("bad_option", "`temperature` is a number, at least 0")
    return number
