"""What a session and its agents share, and how their work runs with or without an event loop."""

from collections.abc import Callable, Coroutine
from datetime import datetime
from functools import wraps
from typing import ParamSpec, TypedDict, TypeVar

from attrs import frozen

from payload_fx.effects.handlers import Handler, run
from payload_fx.exchange.commit import Check
from payload_fx.problems import Refusal
from payload_fx.program import Program, Steps, now, seed
from payload_fx.records import unwrap
from payload_fx.store.follower import Follower
from payload_fx.values import Limits

P = ParamSpec("P")
T = TypeVar("T")


class Stamped(TypedDict):
    at: datetime
    seed: str | bytes | None
    key: bytes | None


@frozen(repr=False)
class Shell:
    follower: Follower
    handler: Handler
    secret: bytes | None
    check: Check | None
    limits: Limits
    records_reads: bool

    def stamp(self) -> Stamped:
        """The time, the seed and the key of the next entry."""

        def steps() -> Steps[Stamped]:
            at, salt = (yield from now()), (yield from seed())
            return {"at": at, "seed": salt if isinstance(salt, str | bytes) else None, "key": self.secret}

        return unwrap(run(Program(steps), self.handler))


def in_background(method: Callable[P, T]) -> Callable[P, Coroutine[None, None, T]]:
    """The async twin of what blocks on a store. No lock is held across an `await`."""

    @wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        from asyncio import to_thread

        return await to_thread(method, *args, **kwargs)

    twin.__doc__ = f"As `{method.__name__}`, without blocking the loop."
    twin.__name__, twin.__qualname__ = f"{method.__name__}_async", f"{method.__qualname__}_async"
    return twin


def require_function(name: str, value: object) -> None:
    if not (value is None or callable(value)):
        raise Refusal("bad_option", f"`{name}` is a function or None")
