"""Records the answers that a program got as plain JSON, and runs it again from them.

A review by a model can so be repeated in a test or an audit, with no model and the same result.
"""

from datetime import datetime
from typing import TypeVar

from attrs import evolve, field, frozen

from payload_fx.feedback.answers import DecisionResult, failed, read_answer
from payload_fx.feedback.questions import Decision
from payload_fx.problems import Refusal, total
from payload_fx.program import Execution, Now, Runnable, Steps, as_program, now
from payload_fx.records import ADDED, Record, read_record, unwrap
from payload_fx.values import Json, Plain, freeze, thaw

T = TypeVar("T")


@frozen(kw_only=True)
class _Step(Record):
    """The time, or a decision and its result, or the class of another effect and its answer."""

    time: datetime | None = None
    decision: Decision | None = None
    result: DecisionResult | None = None
    effect: str | None = field(default=None, metadata=ADDED)
    answer: Json = field(default=None, metadata=ADDED)


@frozen
class _Recording(Record):
    steps: tuple[_Step, ...]


@as_program
def recorded(program: Runnable[T]) -> Steps[tuple[T, dict[str, Plain]]]:
    """A program that gives this one's value paired with a recording: its effects and their answers, as JSON.

    Pass the recording to `rerun`. When run, it fails as the program does, and with `not_json` if an effect of
    the host's own gets an answer that is not JSON.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> review, recording = fx.run(fx.recorded(fx.review(outcome))).unwrap()
    >>> fx.rerun(fx.review(outcome), recording).unwrap() == review
    True
    """
    execution = Execution(program)
    taken: list[_Step] = []
    for effect in execution.effects():
        if isinstance(effect, Now):
            execution.answer = time = yield from now()
            taken.append(_Step(time=time))
        elif isinstance(effect, Decision):
            execution.answer = result = read_answer(effect.questions, (yield effect))
            taken.append(_Step(decision=effect, result=result))
        else:
            execution.answer = yield effect
            taken.append(_Step(effect=type(effect).__name__, answer=freeze(execution.answer)))
    return unwrap(execution.result), _Recording(tuple(taken)).to_json()


@total
def rerun(program: Runnable[T], recording: object) -> T:
    """Run a program from what `recorded` gave, with no decider and no clock, and give its value.

    It fails with `bad_recording` unless the program asks exactly what was recorded, with `bad_record` if
    `recording` is no recording, and as the program does.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> _, recording = fx.run(fx.recorded(fx.review(outcome)), fx.Handler(decide=lambda _: [0.9])).unwrap()
    >>> fx.rerun(fx.review(outcome), recording).unwrap().verdicts[0].probability
    0.9
    >>> fx.rerun(fx.review(outcome, reasoning="Another story."), recording).failure().code
    'bad_recording'
    """
    execution = Execution(program)
    steps = iter(read_record(_Recording, recording).steps)
    asked_once = 0
    for number, effect in enumerate(execution.effects(), start=1):
        if asked_once and isinstance(effect, Decision):
            cause = f"the question is past the limit of {asked_once} for one decision"
            execution.answer, asked_once = failed(effect.questions, "over_limit", cause), 0
            continue
        step = next(steps, None)
        if (
            isinstance(effect, Decision)
            and effect.later
            and step
            and step.decision
            and not step.decision.later
        ):
            # The first release made one decision, and left the other questions unanswered.
            effect, asked_once = evolve(effect, later=0), len(effect.questions)
        execution.answer = _recorded_answer(effect, step, number)
    result = unwrap(execution.result)
    if next(steps, None) is not None:
        raise Refusal("bad_recording", "the program ended before the recording did")
    return result


def _recorded_answer(effect: object, step: _Step | None, number: int) -> object:
    if step is None:
        raise Refusal("bad_recording", f"the recording ends before step {number} of the program")
    if isinstance(effect, Now) and step.time is not None:
        return step.time
    asked = step.decision
    if asked and asked == effect and step.result and step.result.is_about(asked.questions):
        return step.result
    if step.effect == type(effect).__name__:
        return thaw(step.answer)
    wanted = "time" if isinstance(effect, Now) else type(effect).__name__.lower()
    raise Refusal("bad_recording", f"step {number} of the recording is not the {wanted} that was asked for")
