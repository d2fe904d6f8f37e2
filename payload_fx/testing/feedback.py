"""A clock and deciders for testing code that reviews outcomes, with no model and no sleeping."""

import asyncio
from datetime import UTC, datetime, timedelta

from payload_fx.feedback.questions import Decision


class FakeClock:
    """A clock for `Handler(clock=...)` that stands still until it is advanced."""

    def __init__(self, start: datetime = datetime(2000, 1, 1, tzinfo=UTC)) -> None:
        self._time = start

    def __call__(self) -> datetime:
        return self._time

    def advance(self, seconds: float) -> None:
        """Move the time on by `seconds`."""
        self._time += timedelta(seconds=seconds)


class ScriptedDecider:
    """Gives its answers in turn, one a call, and repeats the last. It keeps what it was asked in `decisions`.

    A number goes for every question, an exception is raised, and anything else is returned as it is.
    With a `clock`, each call takes `seconds` on it.
    """

    def __init__(
        self, answer: object, *later: object, clock: FakeClock | None = None, seconds: float = 0
    ) -> None:
        self._answers, self._clock, self._seconds = (answer, *later), clock, seconds
        self.decisions: list[Decision] = []

    def __call__(self, decision: Decision) -> object:
        answer = self._answers[min(len(self.decisions), len(self._answers) - 1)]
        self.decisions.append(decision)
        if self._clock is not None:
            self._clock.advance(self._seconds)
        if isinstance(answer, BaseException):
            raise answer
        return [answer] * len(decision.questions) if isinstance(answer, int | float) else answer


class StallingDecider:
    """Never answers. It moves the clock to the deadline, so the review times out at once."""

    def __init__(self, clock: FakeClock) -> None:
        self._clock = clock
        self.cancelled = False

    async def __call__(self, decision: Decision) -> None:
        self._clock.advance(decision.timeout or 0)
        try:
            await asyncio.Event().wait()
        finally:
            self.cancelled = True
