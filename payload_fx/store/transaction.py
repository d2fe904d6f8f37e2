"""One writer's hold on the end of a ledger file."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from returns.result import Result

from payload_fx.ledger.chain import next_step
from payload_fx.ledger.entry import Entry, Head, Step
from payload_fx.ledger.ledger import Ledger, gather, recent
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt
from payload_fx.store.journal import End, Journal
from payload_fx.store.snapshot import snapshot_of
from payload_fx.values import Json, equal


class Transaction:
    """While it is open no one else can append, so `payload` stays current."""

    def __init__(
        self, journal: Journal, end: End, secret: bytes | None, clock: Callable[[], datetime]
    ) -> None:
        self._journal, self._end, self._secret, self._clock = journal, end, secret, clock
        self._is_open = True
        self.set_aside: Path | None = None
        """Where a torn last line was moved, if `record` met one."""

    @property
    def payload(self) -> Json:
        return self._end.step.payload

    @property
    def head(self) -> Head:
        return self._end.step.entry.head

    def record(self, outcome: Outcome) -> Result[Entry, Problem]:
        """Append an outcome that was made from `payload`. On success it is on the disk."""
        return attempt(self._record, outcome)

    def _record(self, outcome: Outcome, reverts: int | None = None) -> Entry:
        return self._append(next_step(self._end.step, outcome, self._clock(), self._secret, reverts))

    def _recent(self, handed: Json) -> Ledger:
        """The ledger since a payload was handed off, for a turn whose last entry goes to `_append`."""
        if not self._end.size or equal(handed, self.payload):
            return gather([self._end.step])
        with snapshot_of(self._journal.path) as snapshot:
            return recent((line for line, _ in snapshot.lines()), self.payload, [handed])

    def _append(self, step: Step) -> Entry:
        if not self._is_open:
            raise Refusal("bad_option", "the transaction has ended; record inside its `with` block")
        if not self._end.size:
            self._end = self._journal.create(self._end.step)
        if self._end.torn:
            self.set_aside = self._journal.set_aside(self._end)
            self._end = self._end._replace(torn=b"")
        self._end = self._journal.append(self._end, step)
        return step.entry

    def _close(self) -> None:
        self._is_open = False
