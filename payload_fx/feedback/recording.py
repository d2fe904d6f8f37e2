"""A run as plain JSON, and the same run again from it."""

from collections.abc import Iterator
from datetime import datetime
from typing import TypeVar

from attrs import frozen

from payload_fx.feedback.answers import DecisionResult, read_answer
from payload_fx.feedback.effects import Decision, Effect, Execution, Now, Program, Runnable, Steps, now
from payload_fx.problems import Refusal, total
from payload_fx.records import Record, read_record, unwrap
from payload_fx.values import Plain

T = TypeVar("T")


@frozen(kw_only=True)
class _Step(Record):
    """Either the time, or a decision and its result."""

    time: datetime | None = None
    decision: Decision | None = None
    result: DecisionResult | None = None


@frozen
class _Recording(Record):
    steps: tuple[_Step, ...]


def recorded(program: Runnable[T]) -> Program[tuple[T, dict[str, Plain]]]:
    """A program that gives the same result, paired with a recording of its effects and their answers."""

    def steps() -> Steps[tuple[T, dict[str, Plain]]]:
        execution = Execution(program)
        taken: list[_Step] = []
        for effect in execution.effects():
            if isinstance(effect, Now):
                execution.answer = time = yield from now()
                taken.append(_Step(time=time))
            else:
                execution.answer = result = read_answer(effect.questions, (yield effect))
                taken.append(_Step(decision=effect, result=result))
        return unwrap(execution.result), _Recording(tuple(taken)).to_json()

    return Program(steps)


@total
def rerun(program: Runnable[T], recording: object) -> T:
    """Run a program from a recording, with no decider and no clock. It must ask exactly what was recorded."""
    execution = Execution(program)
    steps = iter(read_record(_Recording, recording).steps)
    for number, effect in enumerate(execution.effects(), start=1):
        execution.answer = _recorded_answer(effect, steps, number)
    result = unwrap(execution.result)
    if next(steps, None) is not None:
        raise Refusal("bad_recording", "the program ended before the recording did")
    return result


def _recorded_answer(effect: Effect, steps: Iterator[_Step], number: int) -> datetime | DecisionResult:
    step = next(steps, None)
    if step is None:
        raise Refusal("bad_recording", f"the recording ends before step {number} of the program")
    if isinstance(effect, Now) and step.time is not None:
        return step.time
    if (
        step.decision
        and step.decision == effect
        and step.result
        and step.result.is_about(step.decision.questions)
    ):
        return step.result
    wanted = "the time" if isinstance(effect, Now) else "the decision that the program asks for"
    raise Refusal("bad_recording", f"step {number} of the recording is not {wanted}")
