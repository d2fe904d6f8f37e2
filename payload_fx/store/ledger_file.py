"""A ledger kept in a file."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeAlias

from returns.result import Failure, Result, Success

from payload_fx.access.policy import PolicyLike
from payload_fx.edits.rebase import OnConflict
from payload_fx.ledger.chain import checked_steps, first_step, next_step, require_key
from payload_fx.ledger.entry import Entry, Head, Step, read_head
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.recall import citations
from payload_fx.ledger.replay import step_numbered
from payload_fx.ledger.revert import undoing
from payload_fx.ledger.value import Ledger, gather
from payload_fx.ledger.verifying import verified
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt, printable, total
from payload_fx.records import unwrap
from payload_fx.store.disk import locked, resolved_path, wait_for_writer
from payload_fx.store.journal import End, Journal, log, set_aside, snapshot_of
from payload_fx.store.protocol import checked_timeout
from payload_fx.values import ABSENT, Json

_Clock: TypeAlias = Callable[[], datetime]


class Transaction:
    """A `LedgerFile` under its lock. While it is open no one else can append, so `payload` stays current."""

    def __init__(self, journal: Journal, end: End, secret: bytes | None, clock: _Clock) -> None:
        self._journal, self._end, self._secret, self._clock = journal, end, secret, clock
        self._is_open = True
        self.set_aside: Path | None = None
        """Where a torn last line was moved, if `record` met one."""

    @property
    def payload(self) -> Json:
        """The current payload, with what this transaction has recorded."""
        return self._end.step.payload

    @property
    def head(self) -> Head:
        """The current head, with what this transaction has recorded."""
        return self._end.step.entry.head

    def record(self, outcome: Outcome) -> Result[Entry, Problem]:
        """Append an outcome that was made from `payload`. On success it is on the disk."""
        return attempt(self._record, outcome)

    def _record(self, outcome: Outcome, reverts: int | None = None) -> Entry:
        return self._append(next_step(self._end.step, outcome, self._clock(), self._secret, reverts, None))

    def _append(self, step: Step) -> Entry:
        if not self._is_open:
            raise Refusal("bad_option", "the transaction has ended; record inside its `with` block")
        if not self._end.size:
            self._end = self._journal.create(self._end.step)
        if self._end.torn:
            self.set_aside = set_aside(self._journal.path, self._end.size, self._end.torn)
            self._end = self._end._replace(torn=b"")
        self._end = self._journal.append(self._end, step)
        return step.entry

    def _close(self) -> None:
        self._is_open = False


Progress: TypeAlias = Callable[[int, int], object]
"""Is told the bytes read so far, and the bytes in all."""


def _now() -> datetime:
    return datetime.now(UTC)


class LedgerFile:
    """A ledger in a file that several processes share. It writes format 1, and reads format 2 as well.

    It holds no open file, and threads may share it. Keep it, since it remembers how far it has read. With a
    `key`, new entries are signed and every entry read is checked against it. `timeout` is the seconds to wait
    for another writer.

    Any method may fail with `missing_ledger`, `io_error` or `bad_option`, and as `fx.verify` does for the
    entries that it reads. One that writes may also fail with `ledger_busy` or `wrong_key`.

    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     file = LedgerFile(f"{folder}/order.jsonl")
    ...     change = fx.step(fx.apply_agent_change_request, {"updateElements": {"total": 12}})
    ...     entry, outcome = file.append(change, start={"total": 9}).unwrap()
    ...     entry.number, fx.thaw(file.payload().unwrap())
    (1, {'total': 12})
    """

    def __init__(
        self, path: str | os.PathLike[str], *, key: Key = None, timeout: float = 60, clock: _Clock = _now
    ) -> None:
        resolved = attempt(resolved_path, path)
        self.path = resolved.value_or(Path())
        self._resolved = resolved
        self._key, self._timeout, self._clock = key, timeout, clock
        self._journal = Journal(self.path)

    def __repr__(self) -> str:
        return f"LedgerFile({str(self.path)!r})"

    @total
    def start(self, payload: object, *, exist_ok: bool = False) -> Json:
        """Begin the ledger with a payload, and give the current payload.

        If there is a ledger already, it fails with `ledger_exists`. Under `exist_ok` it gives that one's
        payload.
        """
        secret = self._checked_options()
        with locked(self.path, self._timeout):
            if self._journal.is_unstarted:
                return self._journal.create(first_step(payload, self._clock(), secret)).step.payload
            if not exist_ok:
                raise Refusal("ledger_exists", f"{printable(str(self.path))} exists already")
            return self._journal.catch_up(secret).step.payload

    @contextmanager
    def transaction(self, *, start: object = ABSENT) -> Iterator[Result[Transaction, Problem]]:
        """Hold the lock. If there is no ledger yet, it begins from `start` when something is recorded."""
        with ExitStack() as stack:
            yield attempt(stack.enter_context, self._transaction(start))

    @total
    def append(
        self, decide: Callable[[Json], Result[Outcome, Problem]], *, start: object = ABSENT
    ) -> tuple[Entry, Outcome]:
        """Under the lock, give `decide` the current payload, and record the outcome that it returns.

        It gives the new `Entry` and the `Outcome`. If `decide` returns a Failure, that is the result and
        nothing is written. If there is no ledger yet, it begins from `start`.
        """
        with self._transaction(start) as transaction:
            decided = decide(transaction.payload) if callable(decide) else None
            if not isinstance(decided, Result):
                raise Refusal("bad_option", "`decide` takes the current payload, and returns a Result")
            outcome = unwrap(decided)
            return transaction._record(outcome), outcome

    @total
    def revert(
        self,
        number: int,
        *,
        agent: str | None = None,
        reasoning: str | None = None,
        policy: PolicyLike | None = None,
        on_conflict: OnConflict = "keep",
        merge_text: bool = False,
    ) -> tuple[Entry, Outcome]:
        """Undo an entry and keep the later ones, as `payload_fx.revert` does."""
        with self._transaction(ABSENT) as transaction, snapshot_of(self.path) as snapshot:
            steps = checked_steps(snapshot.texts())
            outcome = undoing(steps, number, agent, reasoning, policy, on_conflict, merge_text)
            return transaction._record(outcome, reverts=number), outcome

    @total
    def payload(self, number: int | None = None) -> Json:
        """The current payload, or the payload as one entry left it."""
        if number is not None:
            return step_numbered(self._steps(None), number).payload
        end = self._journal.catch_up(self._checked_options())
        if problem := self._torn_line(end.step, end.size, end.torn):
            log.warning("%s", problem)
        return end.step.payload

    @total
    def read(self, *, progress: Progress | None = None) -> Ledger:
        """The whole ledger, checked, in memory."""
        return gather(self._steps(progress))

    @total
    def verify(
        self,
        *,
        head: Head | str | None = None,
        rejudge: bool = False,
        progress: Progress | None = None,
        allow_erased: bool = False,
    ) -> Head:
        """As `payload_fx.verify`, holding one entry at a time. A torn last line is a failure too."""
        return verified(self._steps(progress, head, rejudge, allow_erased, whole=True))[1]

    def replay(
        self,
        *,
        head: Head | str | None = None,
        rejudge: bool = False,
        progress: Progress | None = None,
        allow_erased: bool = False,
    ) -> Iterator[Result[Step, Problem]]:
        """Each sound entry with the payload that it leaves, and then the failure of `verify`, if any."""
        steps = self._steps(progress, head, rejudge, allow_erased, whole=True)
        advance = total(lambda: next(steps, None))
        while not isinstance(result := advance(), Failure):
            if (step := result.unwrap()) is None:
                return
            yield Success(step)
        yield Failure(result.failure())

    def _checked_options(self) -> bytes | None:
        """Gives the key's bytes. The constructor has no Result to refuse an option with."""
        unwrap(self._resolved)
        checked_timeout(self._timeout)
        if not callable(self._clock):
            raise Refusal("bad_option", "`clock` is a function that gives the time")
        return secret_of(self._key)

    @contextmanager
    def _transaction(self, start: object) -> Iterator[Transaction]:
        secret = self._checked_options()
        if start is ABSENT:
            with snapshot_of(self.path):  # A mistyped name is refused before it gets a lock file.
                pass
        with locked(self.path, self._timeout):
            if start is not ABSENT and self._journal.is_unstarted:
                end = End(first_step(start, self._clock(), secret), size=0)
            else:
                end = self._journal.catch_up(secret)
            require_key(end.step.entry, secret)
            transaction = Transaction(self._journal, end, secret, self._clock)
            try:
                yield transaction
            finally:
                transaction._close()

    def _steps(
        self,
        progress: Progress | None,
        head: object = None,
        rejudge: bool = False,
        allow_erased: bool = False,
        whole: bool = False,
    ) -> Iterator[Step]:
        kept, secret = None if head is None else read_head(head), self._checked_options()
        if not (progress is None or callable(progress)):
            raise Refusal("bad_option", "`progress` takes the bytes read and the bytes in all")
        with snapshot_of(self.path) as snapshot:
            reverted = citations(snapshot.texts()) if rejudge else ()
            lines = snapshot.texts(progress)
            for step in checked_steps(
                lines, secret=secret, rejudge=rejudge, head=kept, reverted=reverted, allow_erased=allow_erased
            ):
                yield step
        if problem := self._torn_line(step, snapshot.size, snapshot.torn):
            if whole:
                raise Refusal.of(problem)
            log.warning("%s", problem)

    def _torn_line(self, last: Step, size: int, torn: bytes) -> Problem | None:
        if not torn or self._is_being_written(size, torn):
            return None
        cause = (
            f"its line is torn after {len(torn)} bytes, as when a writer is interrupted; "
            "the entries before it are sound, and the next append will set it aside"
        )
        return Problem("torn_line", f"entry {last.entry.number + 1}: {cause}")

    def _is_being_written(self, size: int, torn: bytes) -> bool:
        """A reader takes no lock, so it can meet a line that a live writer has yet to finish."""
        wait_for_writer(self.path, min(self._timeout, 1))
        with snapshot_of(self.path) as now:
            return (now.size, now.torn) != (size, torn)
