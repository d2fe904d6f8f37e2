"""Runs a program by answering its effects with a `Handler`.

Reading the clock, drawing random bytes and calling a decider happen here, so that the programs stay pure.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from inspect import isawaitable
from os import urandom
from time import monotonic
from typing import Protocol, TypeAlias, TypeVar

from attrs import field, frozen
from returns.result import Failure, Result, Success

from payload_fx.feedback.answers import DecisionResult, failed, timed_out
from payload_fx.feedback.keywords import by_keywords
from payload_fx.feedback.questions import Decision
from payload_fx.problems import Problem, Refusal, total
from payload_fx.program import Execution, Now, Runnable, Seed
from payload_fx.records import Pickled, unwrap

T = TypeVar("T")

Decider: TypeAlias = Callable[[Decision], object]
"""Plain or async. It gives probabilities in order or by question id, or an `Answer`.

They may come in a `Result`, an `IOResult` or a `FutureResult`, whose failure leaves the questions unanswered.
"""


class Flag(Protocol):
    def is_set(self) -> bool: ...


def _system_time() -> datetime:
    return datetime.now(UTC)


@frozen(kw_only=True)
class Handler(Pickled):
    """How `run` answers a program's effects: who decides, which clock is read, and what cancels a review.

    By default `by_keywords` decides and the clock is the system's. `run` checks the fields, not the
    constructor.
    """

    decide: Decider = by_keywords
    clock: Callable[[], datetime] = _system_time
    cancel: Flag | None = None
    """A `threading.Event` or an `asyncio.Event`. Once it is set, questions go unanswered."""
    effects: Mapping[type, Callable[..., object]] | None = field(default=None, hash=False)
    """A function for each class of the host's own effects. `run_async` awaits what it returns, if it can.

    One for `Seed` takes the place of the system's random bytes.
    """


_DEFAULT_HANDLER = Handler()


@total
def run(program: Runnable[T], handler: Handler = _DEFAULT_HANDLER) -> T:
    """Run a program to its end, and give its value in a `Result`.

    It fails as the program does, with `bad_clock` if the clock raises or gives no aware `datetime`, and with
    `bad_option` if the handler is malformed or has no function for an effect. A decider that raises or is too
    slow is no failure: its questions go unanswered. It runs in a thread, so that it can be abandoned.

    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> handler = fx.Handler(decide=lambda decision: [0.9 for _ in decision.questions])
    >>> fx.run(fx.review(outcome), handler).unwrap().verdicts[0].status
    'intended'
    """
    execution = _start(program, handler)
    for effect in execution.effects():
        if isinstance(effect, Decision):
            # Imported here, since asyncio is slow to load and only a decision needs it.
            from payload_fx.effects.calls import call

            watch = _Watch(handler, effect)
            execution.answer = watch.cancellation() or call(handler.decide, effect, watch)
        else:
            execution.answer = _perform(effect, handler)
    return unwrap(execution.result)


async def run_async(program: Runnable[T], handler: Handler = _DEFAULT_HANDLER) -> Result[T, Problem]:
    """Like `run`, with the same results and failures, but it waits for the decider without blocking the loop.

    Cancelling the caller's task cancels the decider too.

    >>> import asyncio
    >>> async def decide(decision):
    ...     return [0.1 for _ in decision.questions]
    >>> outcome = fx.apply_agent_change_request({"bio": "word " * 40}, {"bio": "word"}).unwrap()
    >>> asyncio.run(fx.run_async(fx.review(outcome), fx.Handler(decide=decide))).unwrap().verdicts[0].status
    'unintended'
    """
    from payload_fx.effects.calls import call_async

    try:
        execution = _start(program, handler)
        for effect in execution.effects():
            if isinstance(effect, Decision):
                watch = _Watch(handler, effect)
                execution.answer = watch.cancellation() or await call_async(handler.decide, effect, watch)
            else:
                answer = _perform(effect, handler)
                execution.answer = await answer if isawaitable(answer) else answer
        return Success(unwrap(execution.result))
    except Refusal as refusal:
        return Failure(refusal.problem)


def _start(program: Runnable[T], handler: object) -> Execution[T]:
    if not isinstance(handler, Handler):
        raise Refusal("bad_option", "`handler` is a Handler, such as Handler(decide=my_decider)")
    if not (callable(handler.decide) and callable(handler.clock)):
        raise Refusal("bad_option", "a handler's `decide` and `clock` are callables")
    if handler.cancel is not None and not callable(getattr(handler.cancel, "is_set", None)):
        raise Refusal("bad_option", "a handler's `cancel` is a threading.Event or an asyncio.Event")
    if not isinstance(handler.effects, Mapping | None):
        raise Refusal("bad_option", "a handler's `effects` maps a class of effects to a function")
    return Execution(program)


def _perform(effect: object, handler: Handler) -> object:
    if not isinstance(effect, Now):
        if handler.effects is None or type(effect) not in handler.effects:
            if isinstance(effect, Seed):
                return urandom(16).hex()
            raise Refusal("bad_option", f"the handler has no function for the effect {type(effect).__name__}")
        return handler.effects[type(effect)](effect)
    try:
        return handler.clock()
    except Exception as error:
        raise Refusal("bad_clock", f"the clock raised {type(error).__name__}") from None


class _Watch:
    """Tells whether a call should still be waited for, and if not, what its result is."""

    def __init__(self, handler: Handler, decision: Decision) -> None:
        self._handler, self._decision, self._began = handler, decision, monotonic()

    def cancellation(self) -> DecisionResult | None:
        if self._handler.cancel is not None and self._handler.cancel.is_set():
            return failed(self._decision.questions, "cancelled", "the review was cancelled")
        return None

    def interruption(self) -> DecisionResult | None:
        timeout = self._decision.timeout
        if timeout is not None and self._elapsed() >= timeout:
            return self.cancellation() or timed_out(self._decision.questions, timeout)
        return self.cancellation()

    def _elapsed(self) -> float:
        # Real time counts too, so that a clock that stands still cannot make the wait endless.
        elapsed = monotonic() - self._began
        # The program reports a broken clock when it next asks for the time.
        with suppress(Exception):
            elapsed = max(elapsed, self._decision.elapsed(self._handler.clock()))
        return elapsed
