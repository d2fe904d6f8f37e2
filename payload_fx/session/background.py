"""Running what blocks on a store in a thread, for a task that may be cancelled meanwhile.

A thread cannot be stopped. It can see that its caller has gone, and then neither begins a write nor counts a
text as shown.
"""

from collections.abc import Callable, Coroutine
from contextvars import ContextVar
from functools import wraps
from typing import ParamSpec, TypeVar

from attrs import define, field

from payload_fx.problems import Refusal

P = ParamSpec("P")
T = TypeVar("T")


@define
class _Call:
    is_awaited: bool = True
    on_delivery: list[Callable[[], None]] = field(factory=list)


_CALL: ContextVar[_Call | None] = ContextVar("payload_fx call", default=None)


def in_background(method: Callable[P, T]) -> Callable[P, Coroutine[None, None, T]]:
    """The async twin of a method. No lock is held across an `await`."""

    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        from asyncio import to_thread

        call = _Call()

        def work() -> T:
            _CALL.set(call)  # In the thread's own copy of the context.
            return method(*args, **kwargs)

        try:
            result = await to_thread(work)
        except BaseException:
            call.is_awaited = False
            raise
        for action in call.on_delivery:
            action()
        return result

    twin.__doc__ = f"As `{method.__name__}`, without blocking the loop."
    twin.__name__, twin.__qualname__ = f"{method.__name__}_async", f"{method.__qualname__}_async"
    return twin


def require_awaited() -> None:
    if (call := _CALL.get()) is not None and not call.is_awaited:
        raise Refusal("ledger_busy", "the task was cancelled as it waited for the lock")


def once_delivered(action: Callable[[], None]) -> None:
    """Do this if the result reaches the caller, which outside a task it always does."""
    if (call := _CALL.get()) is None:
        action()
    else:
        call.on_delivery.append(action)
