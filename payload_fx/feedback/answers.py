"""Reads what a decider gave back into a `DecisionResult`, with one `Likelihood` for each question.

A decider is the host's code or a model, and may return anything. Whatever cannot be used leaves a question
unanswered, with the reason, and never breaks the review.
"""

from collections.abc import Collection, Mapping, Sequence, Set
from contextlib import suppress
from decimal import Decimal
from functools import reduce
from math import isfinite
from numbers import Real
from typing import TypeAlias

from attrs import evolve, field, frozen
from returns.io import IO, IOResult
from returns.result import Failure, Success
from returns.unsafe import unsafe_perform_io

from payload_fx.feedback.questions import Question
from payload_fx.problems import Problem, Refusal, Unanswered, clip, printable, quote
from payload_fx.records import Record
from payload_fx.values import Json, JsonMap, freeze, make_map

Probabilities: TypeAlias = Sequence[float | None] | Mapping[str, float | None]
"""In the order of the questions, or by their ids. `None` leaves a question unanswered."""

_LONGEST_CAUSE = 500


@frozen
class Answer:
    """What a decider may return in place of bare probabilities, to name the model and the cost too."""

    probabilities: Probabilities
    model: str | None = field(default=None, kw_only=True)
    usage: Mapping[str, object] | None = field(default=None, kw_only=True)
    cost: float | Decimal | None = field(default=None, kw_only=True)


@frozen
class Likelihood(Record):
    """The probability that one change was meant, or why there is none."""

    question_id: str
    probability: float | None = None
    reason: Unanswered | None = None
    cause: str | None = None
    """Why there is no probability, and what else was amiss in the answer."""


_Likelihoods: TypeAlias = tuple[Likelihood, ...]


@frozen(kw_only=True)
class DecisionResult(Record):
    """What came of asking a decider: one `Likelihood` for each question, and the model, cost and time."""

    likelihoods: tuple[Likelihood, ...]
    model: str | None = None
    usage: Json = None
    cost: float | None = None
    duration: float | None = None
    """Seconds by the handler's clock. `None` when no decision was asked for."""
    failure: Problem | None = None
    """Why the call as a whole gave nothing."""

    def is_about(self, questions: Sequence[Question]) -> bool:
        return [entry.question_id for entry in self.likelihoods] == [question.id for question in questions]


def unanswered(questions: Sequence[Question], reason: Unanswered, cause: str) -> tuple[Likelihood, ...]:
    return tuple(Likelihood(question.id, None, reason, cause) for question in questions)


def failed(questions: Sequence[Question], reason: Unanswered, cause: str) -> DecisionResult:
    return DecisionResult(likelihoods=unanswered(questions, reason, cause), failure=Problem(reason, cause))


def joined(results: Sequence[DecisionResult]) -> DecisionResult:
    """The decisions of one review as one. It has a `failure` only if none of them gave anything."""
    if len(results) == 1:
        return results[0]
    costs = [result.cost for result in results if result.cost is not None]
    return DecisionResult(
        likelihoods=tuple(entry for result in results for entry in result.likelihoods),
        model=next((result.model for result in results if result.model), None),
        usage=reduce(_added_up, (result.usage for result in results)),
        cost=as_number(sum(costs)) if costs else None,
        duration=sum(result.duration or 0.0 for result in results),
        failure=results[0].failure if all(result.failure for result in results) else None,
    )


def _added_up(one: Json, other: Json) -> Json:
    """Counts are summed, key by key. Of anything else the first is kept."""
    if isinstance(one, JsonMap) and isinstance(other, JsonMap):
        return make_map({key: _added_up(one.get(key), other.get(key)) for key in (*one, *other)})
    if type(one) is int and type(other) is int:
        return one + other
    amounts = [amount for amount in map(as_number, (one, other)) if amount is not None]
    return as_number(sum(amounts)) if len(amounts) == 2 else other if one is None else one


def timed_out(questions: Sequence[Question], timeout: float) -> DecisionResult:
    return failed(questions, "timeout", f"the decider did not answer within {timeout:g} s")


def crashed(questions: Sequence[Question], error: object) -> DecisionResult:
    """`error` is what the decider raised, or what its Failure held."""
    cause = type(error).__name__
    with suppress(Exception):
        text = printable(clip(str(error), _LONGEST_CAUSE))
        cause = f"{cause}: {text}" if text and isinstance(error, BaseException) else text or cause
    return failed(questions, "decider_failed", f"the decider failed: {cause}")


def read_answer(questions: Sequence[Question], given: object) -> DecisionResult:
    """Anything at all may come back from a decider, and none of it may break a review."""
    try:
        return _read_answer(questions, _unboxed(given))
    except Exception as error:
        return crashed(questions, error)


def _unboxed(given: object) -> object:
    """The value or the `Failure` inside `returns`' containers. An awaited `FutureResult` is an `IOResult`."""
    while isinstance(given, Success | IO | IOResult):
        if isinstance(given, IOResult):
            given = IO.from_ioresult(given)
        given = unsafe_perform_io(given) if isinstance(given, IO) else given.unwrap()
    return given


def _read_answer(questions: Sequence[Question], given: object) -> DecisionResult:
    if isinstance(given, Failure):
        return crashed(questions, given.failure())
    if isinstance(given, DecisionResult) and given.is_about(questions):
        return given
    record = _as_record(given)
    values = values_for(questions, record.get("probabilities"))
    cause = "the answer is neither a list of probabilities nor a mapping by question id"
    model, cost = record.get("model"), as_number(record.get("cost"))
    return DecisionResult(
        likelihoods=(
            unanswered(questions, "bad_answer", cause)
            if values is None
            else _likelihoods(questions, values, surplus_in(questions, record.get("probabilities")))
        ),
        model=clip(model, _LONGEST_CAUSE) if isinstance(model, str) else None,
        usage=_read_usage(record.get("usage")),
        cost=cost,
        failure=Problem("bad_answer", cause) if values is None else None,
    )


def _likelihoods(questions: Sequence[Question], values: list[object], surplus: str | None) -> _Likelihoods:
    """A surplus is told and spoils nothing, since an answer that is thrown away accepts its change."""
    read = tuple(map(read_likelihood, questions, values))
    if surplus is None:
        return read
    return tuple(evolve(e, cause=f"{e.cause}; {surplus}" if e.cause else surplus) for e in read)


def _as_record(given: object) -> Mapping[str, object]:
    if isinstance(given, Mapping) and "probabilities" in given:
        return given
    if hasattr(given, "probabilities"):
        return {name: getattr(given, name, None) for name in ("probabilities", "model", "usage", "cost")}
    return {"probabilities": given}


def read_hosts_answers(questions: Sequence[Question], answers: object) -> _Likelihoods:
    values = values_for(questions, answers)
    if values is None:
        raise Refusal("bad_answer", "`answers` is a list in the order of the questions, or an object by id")
    if surplus := surplus_in(questions, answers):
        # A mistyped id would otherwise turn a person's "no" into an accepted change.
        raise Refusal("bad_answer", surplus)
    numbers = (float(value) if isinstance(value, bool) else value for value in values)
    return tuple(map(read_likelihood, questions, numbers))


def values_for(questions: Sequence[Question], given: object) -> list[object] | None:
    """What was given for each question, unchecked. `None` if the whole has no usable shape."""
    if given is None:
        return [None] * len(questions)
    if isinstance(given, Mapping):
        return [given.get(question.id) for question in questions]
    # Not `Sequence`, which would leave out a NumPy array.
    if isinstance(given, Collection) and not isinstance(given, str | bytes | bytearray | Set):
        values = iter(given)
        return [next(values, None) for _ in questions]
    return None


def surplus_in(questions: Sequence[Question], given: object) -> str | None:
    """Says so if something was answered that was not asked."""
    if isinstance(given, Mapping):
        known = {question.id for question in questions}
        for name in given:
            if name not in known:
                return f"there is no question with the id {quote(clip(str(name), _LONGEST_CAUSE))}"
    elif isinstance(given, Collection) and len(given) > len(questions):
        return f"there are more answers ({len(given)}) than questions ({len(questions)})"
    return None


def read_likelihood(question: Question, value: object) -> Likelihood:
    if value is None:
        return Likelihood(question.id, None, "no_answer", "no answer was given to this question")
    if (probability := as_probability(value)) is None:
        return Likelihood(question.id, None, "bad_answer", "the answer is not a number from 0 to 1")
    return Likelihood(question.id, probability)


def as_probability(value: object) -> float | None:
    number = as_number(value)
    return number if number is not None and 0 <= number <= 1 else None


def as_number(value: object) -> float | None:
    """A finite number. A boolean is none."""
    if isinstance(value, Real | Decimal) and not isinstance(value, bool):
        with suppress(OverflowError, ValueError):
            return number if isfinite(number := float(value)) else None
    return None


def _read_usage(usage: object) -> Json:
    # Bookkeeping in the wrong shape is no reason to lose the verdicts.
    with suppress(Refusal):
        return freeze(usage)
    return f"a {type(usage).__name__} with no JSON form"
