"""From likelihoods to verdicts, and what those mean for the next step of the host and of the agent."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

from attrs import frozen

from payload_fx.edits.edit import Edit
from payload_fx.exchange.commit import require_choice
from payload_fx.feedback.answers import (
    DecisionResult,
    Likelihood,
    as_probability,
    read_likelihood,
    surplus_in,
    values_for,
)
from payload_fx.feedback.questions import Question, generate_questions
from payload_fx.outcome.outcome import Outcome, checked_outcome
from payload_fx.outcome.records import Verdict
from payload_fx.problems import Location, Refusal, bullets, quote, raising, require_instance, total
from payload_fx.records import Record
from payload_fx.values import ABSENT, STORED_LIMITS, digest, freeze

OnUnanswered: TypeAlias = Literal["accept", "reject"]

DEFAULT_THRESHOLD = 0.5


@frozen(kw_only=True)
class Review(Record):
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
    """Build a review from answers that the host gathered, in order or by question id.

    An answer is a probability, `True` for intended, `False` for unintended, or `None`.
    `answers` may also be the result of `query_agent`.
    """
    check_request(outcome, on_unanswered)
    questions = generate_questions(outcome)
    if isinstance(answers, DecisionResult):
        if not answers.is_about(questions):
            raise Refusal("bad_answer", "the decision's result is about other questions")
        return conclude(outcome, questions, answers.likelihoods, answers, threshold, on_unanswered)
    values = values_for(questions, answers)
    if values is None:
        raise Refusal("bad_answer", "`answers` is a list in the order of the questions, or an object by id")
    if surplus := surplus_in(questions, answers):
        # A mistyped id would otherwise turn a person's "no" into an accepted change.
        raise Refusal("bad_answer", surplus)
    numbers = (float(value) if isinstance(value, bool) else value for value in values)
    return conclude(
        outcome, questions, tuple(map(read_likelihood, questions, numbers)), None, threshold, on_unanswered
    )


def check_request(outcome: object, on_unanswered: object) -> None:
    checked_outcome(outcome)
    require_choice("on_unanswered", on_unanswered, get_args(OnUnanswered))


def conclude(
    outcome: Outcome,
    questions: tuple[Question, ...],
    likelihoods: Sequence[Likelihood],
    decision: DecisionResult | None,
    threshold: object,
    on_unanswered: OnUnanswered,
) -> Review:
    bar = DEFAULT_THRESHOLD if (given := as_probability(threshold)) is None else given
    return Review(
        questions=questions,
        verdicts=tuple(
            _verdict(finding.at, likelihood, bar, on_unanswered)
            for finding, likelihood in zip(outcome.findings, likelihoods, strict=True)
        ),
        threshold=bar,
        on_unanswered=on_unanswered,
        decision=decision,
        outcome_digest=outcome_digest(outcome),
    )


def _verdict(at: Location, likelihood: Likelihood, threshold: float, on_unanswered: OnUnanswered) -> Verdict:
    probability = as_probability(likelihood.probability)
    if probability is None:
        return Verdict(
            question_id=likelihood.question_id,
            at=at,
            status="unanswered",
            probability=None,
            explanation=f"{likelihood.cause or 'there is no usable answer'}; {on_unanswered}ed by default",
            accepted=on_unanswered == "accept",
            reason=likelihood.reason or "bad_answer",
        )
    intended = probability >= threshold
    shown = _beside(probability, threshold)
    relation = "reaches" if intended else "is below"
    explanation = f"the probability that it was meant, {shown}, {relation} the threshold of {threshold}"
    return Verdict(
        question_id=likelihood.question_id,
        at=at,
        status="intended" if intended else "unintended",
        probability=probability,
        explanation=f"{explanation}; {likelihood.cause}" if likelihood.cause else explanation,
        accepted=intended,
    )


def _beside(probability: float, threshold: float) -> str:
    """Two decimals, unless rounding would put the figure on the wrong side of the threshold."""
    is_faithful = (round(probability, 2) >= threshold) == (probability >= threshold)
    return f"{probability:.2f}" if is_faithful else repr(probability)


def outcome_digest(outcome: Outcome) -> str:
    """It covers what a review rests on, and is the same before and after settling."""
    edits = (*outcome.edits, *(entry.edit for entry in outcome.withheld))
    facts = [
        outcome.agent and quote(outcome.agent),
        outcome.reasoning,
        digest(outcome.before),
        sorted(map(_edit_facts, edits)),
        [[finding.path, finding.signal] for finding in outcome.findings],
    ]
    return digest(freeze(facts, STORED_LIMITS))


def _edit_facts(edit: Edit) -> list[str]:
    return [edit.op, edit.path, str(edit.to), "" if edit.after is ABSENT else digest(edit.after)]


@frozen
class Feedback(Record):
    derived = ("requires_revision",)

    accepted_paths: tuple[str, ...]
    rejected_paths: tuple[str, ...]

    @property
    def requires_revision(self) -> bool:
        return bool(self.rejected_paths)


@raising
def process_feedback(review: Review) -> Feedback:
    require_instance("review", review, Review)
    return Feedback(
        accepted_paths=tuple(verdict.path for verdict in review.verdicts if verdict.accepted),
        rejected_paths=tuple(verdict.path for verdict in review.verdicts if not verdict.accepted),
    )


@raising
def build_unintended_changes_message(review: Review) -> str | None:
    """The text for an agent whose rejected changes were kept. After `settle`, send the receipt instead."""
    require_instance("review", review, Review)
    doubted = [
        f"{question.description} ({_doubt(verdict)})"
        for question, verdict in zip(review.questions, review.verdicts, strict=False)
        if not verdict.accepted
    ]
    if not doubted:
        return None
    return "\n".join(
        [
            "These changes from your last step may not have been intended:",
            *bullets(doubted),
            "Nothing was reverted: the payload holds these changes now.",
            "If you meant a change, confirm it. If not, rebuild the content from your sources: "
            "send removed keys under `newElements`, and shortened values in full under `updateElements`.",
        ]
    )


def _doubt(verdict: Verdict) -> str:
    # Why a question went unanswered is the host's business: it can quote a provider's error.
    if verdict.probability is None:
        return "it could not be confirmed"
    return f"probability that it was intended: {verdict.probability:.2f}"
