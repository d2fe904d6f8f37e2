"""Calls a decider so that the wait can end at a timeout or a cancellation.

An async decider is cancelled. A blocking one cannot be stopped, so it runs in a thread that is left behind.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from threading import Event, Thread
from typing import ParamSpec, Protocol, TypeAlias, TypeVar

from payload_fx.feedback.answers import DecisionResult, crashed, failed, read_answer
from payload_fx.feedback.questions import Decision

P = ParamSpec("P")
T = TypeVar("T")
_Decider: TypeAlias = Callable[[Decision], object]
_IsRunning: TypeAlias = Callable[[], bool]

# An injected clock and a cancel flag cannot wake anyone, so they are looked at this often, in seconds.
_GLANCE = 0.02
# How long a cancelled call may take to close its connections before it is left behind.
_GRACE = 0.5
# A thread cannot be stopped. Once a decider has left this many behind, it is not called until some return.
_MOST_LEFT_BEHIND = 64

_left_behind: dict[object, set[_IsRunning]] = {}
_threads_of_call: ContextVar[list[_IsRunning] | None] = ContextVar("threads_of_call", default=None)


class Watch(Protocol):
    def cancellation(self) -> DecisionResult | None: ...
    def interruption(self) -> DecisionResult | None: ...


def call(decide: _Decider, decision: Decision, watch: Watch) -> DecisionResult:
    with _counting_threads(decide) as has_room:
        return _call(decide, decision, watch) if has_room else _not_called(decision)


async def call_async(decide: _Decider, decision: Decision, watch: Watch) -> DecisionResult:
    with _counting_threads(decide) as has_room:
        return await _call_async(decide, decision, watch) if has_room else _not_called(decision)


@contextmanager
def _counting_threads(decide: _Decider) -> Iterator[bool]:
    # Counted by its code, since a host may make a new closure for each call, and other deciders should go on.
    function = decide.func if isinstance(decide, partial) else decide
    stuck = _left_behind.setdefault(getattr(function, "__code__", type(function)), set())
    stuck.difference_update([is_running for is_running in stuck.copy() if not is_running()])
    threads: list[_IsRunning] = []
    outer = _threads_of_call.get()
    _threads_of_call.set(threads)
    try:
        yield len(stuck) < _MOST_LEFT_BEHIND
    finally:
        _threads_of_call.set(outer)
        stuck.update([is_running for is_running in threads if is_running()])


def _not_called(decision: Decision) -> DecisionResult:
    cause = f"the decider was not called, since {_MOST_LEFT_BEHIND} earlier calls to it have not returned"
    return failed(decision.questions, "decider_failed", cause)


def _call(decide: _Decider, decision: Decision, watch: Watch) -> DecisionResult:
    given_up, is_async = Event(), Event()

    async def finish(pending: Awaitable[object]) -> DecisionResult:
        asyncio.get_running_loop().set_default_executor(_Daemons())
        task = asyncio.ensure_future(_awaited(pending, decision))
        while not task.done() and not given_up.is_set():
            await asyncio.wait([task], timeout=_GLANCE)
        task.cancel()
        return await task

    def work() -> DecisionResult:
        given = _called(decide, decision)
        if not isawaitable(given):
            return read_answer(decision.questions, given)
        is_async.set()
        return asyncio.run(finish(given))

    future = in_daemon_thread(work)
    try:
        while not wait([future], timeout=_GLANCE).done:
            if interruption := watch.interruption():
                return interruption
        return watch.cancellation() or future.result()
    finally:
        given_up.set()
        if is_async.is_set():
            wait([future], timeout=_GRACE)


async def _call_async(decide: _Decider, decision: Decision, watch: Watch) -> DecisionResult:
    async def work() -> DecisionResult:
        if iscoroutinefunction(decide) or iscoroutinefunction(type(decide).__call__):
            given = _called(decide, decision)
        else:
            given = await asyncio.wrap_future(in_daemon_thread(_called, decide, decision))
        return await _awaited(given, decision)

    task = asyncio.ensure_future(work())
    try:
        while not (await asyncio.wait([task], timeout=_GLANCE))[0]:
            if interruption := watch.interruption():
                return interruption
        cancelled = task.cancelled() and _broke(decision, asyncio.CancelledError())
        return watch.cancellation() or cancelled or task.result()
    finally:
        if task.cancel():
            await asyncio.wait([task], timeout=_GRACE)


def _called(decide: _Decider, decision: Decision) -> object:
    try:
        return decide(decision)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        return _broke(decision, error)


async def _awaited(given: object, decision: Decision) -> DecisionResult:
    try:
        # An async function can return a `FutureResult`.
        while isawaitable(given):
            given = await given
        return read_answer(decision.questions, given)
    except (KeyboardInterrupt, GeneratorExit):
        raise
    except BaseException as error:
        return _broke(decision, error)


def _broke(decision: Decision, error: BaseException) -> DecisionResult:
    if isinstance(error, asyncio.CancelledError):
        return failed(decision.questions, "cancelled", "the decider's call was cancelled")
    return crashed(decision.questions, error)


def in_daemon_thread(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
    """A pool's threads are joined when Python exits, so one stalled call would keep the process alive."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=(work,), name="payload-fx decider", daemon=True).start()
    if (threads := _threads_of_call.get()) is not None:
        threads.append(future.running)
    return future


class _Daemons(ThreadPoolExecutor):
    """For the blocking work of an async decider, such as a DNS lookup, on a loop that `call` owns."""

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return in_daemon_thread(function, *args, **kwargs)
