"""Asks whether an agent meant its suspicious changes, and turns the answers into verdicts.

A review changes nothing. `settle` takes the rejected changes back, or the host keeps them and tells the
agent.
"""

from collections.abc import Sequence
from datetime import UTC, timedelta
from functools import partial
from typing import Literal, TypeAlias, get_args

from attrs import evolve, frozen

from payload_fx import problems
from payload_fx.edits.edit import Edit
from payload_fx.feedback import answers
from payload_fx.feedback.answers import (
    DecisionResult,
    Likelihood,
    as_number,
    as_probability,
    read_hosts_answers,
)
from payload_fx.feedback.questions import Decision, Question, generate_questions, text_option
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Status, Verdict
from payload_fx.problems import Location, Refusal, expect, quote, raising, require_choice, total
from payload_fx.program import Steps, as_program, now, value_of
from payload_fx.records import Record
from payload_fx.values import ABSENT, STORED_LIMITS, digest, freeze

OnUnanswered: TypeAlias = Literal["accept", "reject"]
_Answered: TypeAlias = Sequence[Likelihood] | DecisionResult

DEFAULT_THRESHOLD = 0.5
_USER = "system"
_TIMEOUT = 30.0
_MAX_QUESTIONS = 10
_PROMPT_NAME = "Payload Change Intent"
_TEMPERATURE = 0.1
_HOW_TO_MEND = """Nothing was reverted: the payload holds these changes now.
If you meant a change, confirm it. If not, rebuild the content from your sources: \
send removed keys under `newElements`, and shortened values in full under `updateElements`."""


@frozen(kw_only=True)
class Review(Record):
    """The questions about one outcome, and the verdict on each. Pass it to `settle` with that outcome."""

    questions: tuple[Question, ...]
    verdicts: tuple[Verdict, ...]
    """One for each question, in order."""
    threshold: float
    on_unanswered: OnUnanswered
    decision: DecisionResult | None
    """`None` when there was nothing to ask, or the host brought the answers."""
    outcome_digest: str
    """Ties the review to the outcome that it is about."""


@total
def review_from_answers(
    outcome: Outcome,
    answers: object,
    *,
    threshold: float = DEFAULT_THRESHOLD,
    on_unanswered: OnUnanswered = "accept",
) -> Review:
    """Build a `Review` from answers that the host gathered, in order or by question id.

    An answer is a probability, `True` for intended, `False` for unintended, or `None`. `answers` may also be
    the result of `query_agent`. It fails with `bad_answer` if they are no list or mapping or answer something
    that was not asked, and with `bad_option` for another wrong argument.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> fx.review_from_answers(outcome, {"change_1": False}).unwrap().verdicts[0].status
    'unintended'
    >>> fx.review_from_answers(outcome, {"change_2": False}).failure().code
    'bad_answer'
    """
    check_request(outcome, on_unanswered)
    questions = generate_questions(outcome)
    if isinstance(answers, DecisionResult):
        if not answers.is_about(questions):
            raise Refusal("bad_answer", "the decision's result is about other questions")
        return _conclude(outcome, answers, threshold, on_unanswered)
    return _conclude(outcome, read_hosts_answers(questions, answers), threshold, on_unanswered)


def check_request(outcome: object, on_unanswered: object) -> None:
    expect(Outcome, "outcome", outcome)
    require_choice("on_unanswered", on_unanswered, get_args(OnUnanswered))


def _conclude(outcome: Outcome, answered: _Answered, threshold: object, fallback: OnUnanswered) -> Review:
    decision = answered if isinstance(answered, DecisionResult) else None
    likelihoods = answered.likelihoods if isinstance(answered, DecisionResult) else answered
    bar = DEFAULT_THRESHOLD if (given := as_probability(threshold)) is None else given
    pairs = zip(outcome.findings, likelihoods, strict=True)
    return Review(
        questions=generate_questions(outcome),
        verdicts=tuple(_verdict(finding.at, likelihood, bar, fallback) for finding, likelihood in pairs),
        threshold=bar,
        on_unanswered=fallback,
        decision=decision,
        outcome_digest=outcome_digest(outcome),
    )


def _verdict(at: Location, likelihood: Likelihood, threshold: float, on_unanswered: OnUnanswered) -> Verdict:
    probability = as_probability(likelihood.probability)
    verdict = partial(Verdict, question_id=likelihood.question_id, at=at, probability=probability)
    if probability is None:
        cause = f"{likelihood.cause or 'there is no usable answer'}; {on_unanswered}ed by default"
        accepted, reason = on_unanswered == "accept", likelihood.reason or "bad_answer"
        return verdict(status="unanswered", explanation=cause, accepted=accepted, reason=reason)
    intended = probability >= threshold
    shown = _beside(probability, threshold)
    relation = "reaches" if intended else "is below"
    explanation = f"the probability that it was meant, {shown}, {relation} the threshold of {threshold}"
    explanation += f"; {likelihood.cause}" if likelihood.cause else ""
    status: Status = "intended" if intended else "unintended"
    return verdict(status=status, explanation=explanation, accepted=intended)


def _beside(probability: float, threshold: float) -> str:
    """Two decimals, unless rounding would put the figure on the wrong side of the threshold."""
    is_faithful = (round(probability, 2) >= threshold) == (probability >= threshold)
    return f"{probability:.2f}" if is_faithful else repr(probability)


def outcome_digest(outcome: Outcome) -> str:
    """It covers what a review rests on, and is the same before and after settling."""
    amended = {entry.edit.at for entry in outcome.withheld if entry.partly}
    landed = (edit for edit in outcome.edits if not (edit.op == "update" and edit.at in amended))
    edits = (*landed, *(entry.edit for entry in outcome.withheld))
    findings = [[finding.path, finding.signal] for finding in outcome.findings]
    agent = outcome.agent and quote(outcome.agent)
    facts = [agent, outcome.reasoning, digest(outcome.before), sorted(map(_edit_facts, edits)), findings]
    return digest(freeze(facts, STORED_LIMITS))


def _edit_facts(edit: Edit) -> list[str]:
    return [edit.op, edit.path, str(edit.to), "" if edit.after is ABSENT else digest(edit.after)]


@frozen
class Feedback(Record):
    """The paths that a review accepted and those that it rejected, as `process_feedback` gives them."""

    derived = ("requires_revision",)

    accepted_paths: tuple[str, ...]
    rejected_paths: tuple[str, ...]

    @property
    def requires_revision(self) -> bool:
        """Whether any change was rejected."""
        return bool(self.rejected_paths)


@raising
def process_feedback(review: Review) -> Feedback:
    """A review's paths, sorted into accepted and rejected. Anything but a `Review` raises `ValueError`.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> fx.process_feedback(fx.review_from_answers(outcome, [False]).unwrap())
    Feedback(accepted_paths=(), rejected_paths=('bio',))
    """
    expect(Review, "review", review)
    # One text can have several verdicts. It counts as accepted only if all of them are.
    rejected = dict.fromkeys(verdict.path for verdict in review.verdicts if not verdict.accepted)
    accepted = dict.fromkeys(verdict.path for verdict in review.verdicts if verdict.path not in rejected)
    return Feedback(tuple(accepted), tuple(rejected))


@raising
def build_unintended_changes_message(review: Review) -> str | None:
    """The text that asks an agent to confirm or mend its rejected changes, or `None` if there are none.

    It is for a host that keeps those changes. After `settle`, send the receipt instead. Anything but a
    `Review` raises `ValueError`.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> text = fx.build_unintended_changes_message(fx.review_from_answers(outcome, [False]).unwrap())
    >>> print(text.splitlines()[0])
    These changes from your last step may not have been intended:
    """
    expect(Review, "review", review)
    pairs = zip(review.questions, review.verdicts, strict=False)
    doubted = [f"{asked.description} ({_doubt(verdict)})" for asked, verdict in pairs if not verdict.accepted]
    opening = "These changes from your last step may not have been intended:"
    return "\n".join([opening, *problems.bullets(doubted), _HOW_TO_MEND]) if doubted else None


def _doubt(verdict: Verdict) -> str:
    # Why a question went unanswered is the host's business: it can quote a provider's error.
    if verdict.probability is None:
        return "it could not be confirmed"
    return f"probability that it was intended: {verdict.probability:.2f}"


@as_program
def review(
    outcome: Outcome,
    *,
    reasoning: str | None = None,
    message: str | None = None,
    on_unanswered: OnUnanswered = "accept",
    threshold: float = DEFAULT_THRESHOLD,
    timeout: float | None = _TIMEOUT,
    max_questions: int = _MAX_QUESTIONS,
    user: str | None = _USER,
    prompt_name: str = _PROMPT_NAME,
    temperature: float = _TEMPERATURE,
) -> Steps[Review]:
    """A program that asks whether the agent meant each suspicious change. `run` gives its `Review`.

    `reasoning` and `message` are what the agent said in this step, beside the reasoning in its reply. A
    change counts as intended if its probability reaches `threshold`. If the decider fails or takes over
    `timeout` seconds, `on_unanswered` decides. When run, it fails with `bad_option` or `bad_clock`.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> fx.run(fx.review(outcome)).unwrap().verdicts[0].status
    'unintended'
    >>> fx.run(fx.review(outcome, reasoning="I shortened the bio.")).unwrap().verdicts[0].status
    'intended'
    """
    check_request(outcome, on_unanswered)
    said, told = text_option("reasoning", reasoning), text_option("message", message)
    questions = generate_questions(outcome, reasoning=said, message=told)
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
    return _conclude(outcome, result if questions else (), threshold, on_unanswered)


@as_program
def query_agent(
    questions: Sequence[Question],
    *,
    reasoning: str | None = None,
    request_reasoning: str | None = None,
    message: str | None = None,
    agent: str | None = None,
    timeout: float | None = _TIMEOUT,
    max_questions: int = _MAX_QUESTIONS,
    user: str | None = _USER,
    prompt_name: str = _PROMPT_NAME,
    temperature: float = _TEMPERATURE,
) -> Steps[DecisionResult]:
    """A program that puts questions to the handler's decider. `run` gives its `DecisionResult`.

    This is the asking part of `review`, without the verdicts. The decider gets `max_questions` at a time, and
    `timeout` seconds for all of them. If it fails, each likelihood has a `reason` in place of a probability.
    When run, the program fails with `bad_option` or `bad_clock`.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> program = fx.query_agent(fx.generate_questions(outcome))
    >>> [answer] = fx.run(program, fx.Handler(decide=lambda _: [0.9])).unwrap().likelihoods
    >>> answer.question_id, answer.probability
    ('change_1', 0.9)
    """
    if not isinstance(questions, Sequence) or not all(isinstance(q, Question) for q in questions):
        raise Refusal("bad_option", "`questions` is what `generate_questions` gave")
    if type(max_questions) is not int or max_questions < 1:
        raise Refusal("bad_option", "`max_questions` is a whole number, at least 1")
    seconds, heat = as_number(timeout), as_number(temperature)
    if timeout is not None and (seconds is None or seconds <= 0):
        raise Refusal("bad_option", "`timeout` is a number of seconds above 0, or None for no limit")
    if heat is None or heat < 0:
        raise Refusal("bad_option", "`temperature` is a number, at least 0")
    said = text_option("reasoning", reasoning), text_option("request_reasoning", request_reasoning)
    told, prompt = text_option("message", message), text_option("prompt_name", prompt_name) or _PROMPT_NAME
    runs_as, author = text_option("user", user), text_option("agent", agent)
    if not questions:
        return DecisionResult(likelihoods=())
    if runs_as is None:
        return answers.failed(questions, "no_user", "there is no user to run the decision as")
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
    return (yield from _in_batches(decision, questions))


def _in_batches(first: Decision, questions: Sequence[Question]) -> Steps[DecisionResult]:
    """Each decision has what is left of the first one's time."""
    results: list[DecisionResult] = []
    size, decision = len(first.questions), first
    for start in range(0, len(questions), size):
        batch, rest = tuple(questions[start : start + size]), questions[start + size :]
        result = yield from _decide(evolve(decision, questions=batch, later=len(rest)))
        results.append(result)
        spent, reason = result.duration or 0.0, result.likelihoods[0].reason
        if rest and result.failure and reason in ("timeout", "cancelled", "over_limit"):
            results.append(answers.failed(rest, reason, result.failure.message))
            break
        if rest and decision.timeout is not None and spent >= decision.timeout:
            results.append(answers.timed_out(rest, first.timeout or spent))
            break
        time = decision.asked_at.astimezone(UTC) + timedelta(seconds=spent)
        decision = evolve(decision, asked_at=time, timeout=decision.timeout and decision.timeout - spent)
    return answers.joined(results)


def _decide(decision: Decision) -> Steps[DecisionResult]:
    result = answers.read_answer(decision.questions, (yield decision))
    if result.failure and result.failure.code == "over_limit":
        # Only a replay says so, of a decision that was never made and so took no time.
        return result
    duration = max(0.0, decision.elapsed((yield from now())))
    if decision.timeout is not None and duration >= decision.timeout and result.failure is None:
        # A late answer is ignored, but it was still paid for.
        late = answers.timed_out(decision.questions, decision.timeout)
        result = evolve(result, likelihoods=late.likelihoods, failure=late.failure)
    return evolve(result, duration=duration)
