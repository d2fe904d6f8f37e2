"""What a session and its agents share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from inspect import iscoroutinefunction
from typing import TypedDict

from attrs import frozen

from payload_fx.effects.handlers import Handler, run
from payload_fx.exchange.commit import Check
from payload_fx.ledger.value import Ledger
from payload_fx.problems import Refusal
from payload_fx.program import Program, Steps, now, seed
from payload_fx.records import unwrap
from payload_fx.session.background import require_awaited
from payload_fx.store.follower import Appending, Follower
from payload_fx.values import Limits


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

    @contextmanager
    def writing(self, start: Callable[[], Ledger] | None = None) -> Iterator[Appending]:
        """As `Follower.writing`, unless the caller has been cancelled by the time that the lock is free."""
        with self.follower.writing(start) as window:
            require_awaited()
            yield window


def require_function(name: str, value: object) -> None:
    """An async function would never be awaited, so a guard written as one would guard nothing."""
    if not (value is None or callable(value)) or iscoroutinefunction(value):
        raise Refusal("bad_option", f"`{name}` is a function that is not async")
