"""Running a program: the one place where a clock is read and a decider is called."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic
from typing import Protocol, TypeAlias, TypeVar

from attrs import frozen
from returns.result import Failure, Result

from payload_fx.feedback.answers import DecisionResult, failed, timed_out
from payload_fx.feedback.effects import Decision, Execution, Now, Runnable
from payload_fx.feedback.keywords import by_keywords
from payload_fx.problems import Problem, Refusal

T = TypeVar("T")

Decider: TypeAlias = Callable[[Decision], object]
"""Plain or async. It gives probabilities in order or by question id, or an `Answer`."""


class Flag(Protocol):
    def is_set(self) -> bool: ...


def _system_time() -> datetime:
    return datetime.now(UTC)


@frozen(kw_only=True)
class Handler:
    decide: Decider = by_keywords
    clock: Callable[[], datetime] = _system_time
    cancel: Flag | None = None
    """A `threading.Event` or an `asyncio.Event`. Once it is set, questions go unanswered."""


_DEFAULT_HANDLER = Handler()


def run(program: Runnable[T], handler: Handler = _DEFAULT_HANDLER) -> Result[T, Problem]:
    """Run a program to its end. The decider runs in a thread, so that it can be abandoned."""
    # Imported here, since asyncio is slow to load and only running a program needs it.
    from payload_fx.feedback.calls import call

    try:
        execution = _start(program, handler)
        for effect in execution.effects():
            if isinstance(effect, Now):
                execution.answer = _read_clock(handler)
            else:
                watch = _Watch(handler, effect)
                execution.answer = watch.cancellation() or call(handler.decide, effect, watch)
        return execution.result
    except Refusal as refusal:
        return Failure(refusal.problem)


async def run_async(program: Runnable[T], handler: Handler = _DEFAULT_HANDLER) -> Result[T, Problem]:
    """Like `run`, without blocking the loop. Cancelling the caller's task cancels the decider too."""
    from payload_fx.feedback.calls import call_async

    try:
        execution = _start(program, handler)
        for effect in execution.effects():
            if isinstance(effect, Now):
                execution.answer = _read_clock(handler)
            else:
                watch = _Watch(handler, effect)
                execution.answer = watch.cancellation() or await call_async(handler.decide, effect, watch)
        return execution.result
    except Refusal as refusal:
        return Failure(refusal.problem)


def _start(program: Runnable[T], handler: object) -> Execution[T]:
    if not isinstance(handler, Handler):
        raise Refusal("bad_option", "`handler` is a Handler, such as Handler(decide=my_decider)")
    if not (callable(handler.decide) and callable(handler.clock)):
        raise Refusal("bad_option", "a handler's `decide` and `clock` are callables")
    if handler.cancel is not None and not callable(getattr(handler.cancel, "is_set", None)):
        raise Refusal("bad_option", "a handler's `cancel` is a threading.Event or an asyncio.Event")
    return Execution(program)


def _read_clock(handler: Handler) -> datetime:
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
