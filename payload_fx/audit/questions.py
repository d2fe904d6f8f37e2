"""An auditor's questions about one ledger, wherever it is kept."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Self, TypeVar, Unpack, get_args

from returns.result import Failure, Result, Success

from payload_fx.access.policy import PolicyLike
from payload_fx.audit.export import Format, Writable, event_of, events_of, write_export
from payload_fx.audit.filters import Filters, read_filters
from payload_fx.audit.signing import Pem, SignedHead
from payload_fx.audit.source import Checks, Kept, Source
from payload_fx.ledger.blame import Change, changes, last_change, read_places
from payload_fx.ledger.entry import Entry, Head, read_head
from payload_fx.ledger.format1 import Key
from payload_fx.ledger.replay import step_numbered
from payload_fx.ledger.sightings import Sighting, sightings
from payload_fx.ledger.verifying import verified
from payload_fx.ledger.what_if import Divergence, divergences, read_policies
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt, expect, require_choice, total
from payload_fx.records import unwrap
from payload_fx.store import FileStore, Store, open_store
from payload_fx.values import Json

T = TypeVar("T")


class Audit:
    """Reads a ledger of either format and never writes to it. Make one with `Audit.open`.

    Each question reads the ledger anew, checks the chain as it goes, and holds one entry at a time. One with
    many answers gives an iterator of Results, whose last item is a Failure if the question was malformed or
    the ledger has a fault. Those take the `Filters` as keywords.

    >>> ledger = fx.start_ledger({"n": 1}, at="2026-03-01T12:00Z").unwrap()
    >>> with Audit.open(ledger).unwrap() as audit:
    ...     [entry.unwrap().kind for entry in audit.entries(since="2026-03-01")]
    ['start']
    """

    def __init__(self, source: Source) -> None:
        self._source = source

    @staticmethod
    def open(ledger: Kept, id: str | None = None, *, key: Key = None) -> "Result[Audit, Problem]":
        """An `Audit` of a ledger. Close it, or use it in a `with` block.

        `ledger` is a `Ledger`, its JSON, a file's path, a database URL or a `Store`.

        The ledger must have this `id`. Without one, a database's only ledger is meant, or else `default`.
        With a `key`, every HMAC is checked. It fails with `bad_option`, `missing_ledger` or `io_error`.
        """
        return attempt(lambda: Audit(Source(ledger, id, key)))

    def close(self) -> None:
        """Let go of the connections to a database that was named by its URL."""
        self._source.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def erasures(self) -> tuple[int, ...]:
        """The `erase` entries that the last question met, once it has been read to its end."""
        return self._source.erasures

    @total
    def verify(
        self,
        *,
        head: Head | SignedHead | str | None = None,
        public_key: Pem | None = None,
        rejudge: bool = False,
        allow_erased: bool = False,
    ) -> Head:
        """Check the whole ledger, and give its `Head`. It fails as `fx.verify` does.

        A `SignedHead` takes its `public_key`, and may fail as its `check` does.
        """
        checks = read_checks(head, public_key, rejudge, allow_erased)
        return verified(self._source.steps(checks))[1]

    @total
    def payload(self, number: int | None = None) -> Json:
        """The current payload, or the one that an entry left. It fails with `missing_entry`."""
        steps = self._source.steps()
        return (deque(steps, maxlen=1)[0] if number is None else step_numbered(steps, number)).payload

    def entries(self, **filters: Unpack[Filters]) -> Iterator[Result[Entry, Problem]]:
        """Each entry, oldest first."""
        return _results(lambda: filter(read_filters(filters), (step.entry for step in self._source.steps())))

    def outcomes(self, **filters: Unpack[Filters]) -> Iterator[Result[tuple[Entry, Outcome], Problem]]:
        """Each reply, revert, approval and edit by the host, with its recorded `Outcome`."""

        def found() -> Iterator[tuple[Entry, Outcome]]:
            passes = read_filters(filters)
            return ((s.entry, s.outcome) for s in self._source.scenes() if passes(s.entry) and s.outcome)

        return _results(found)

    @total
    def blame(self, path: str) -> Change:
        """The last `Change` to a place. It fails as `fx.blame` does."""
        return last_change(self._source.steps, path)

    def history(self, path: str, **filters: Unpack[Filters]) -> Iterator[Result[Change, Problem]]:
        """Each `Change` to a path or to a pattern's places, oldest first. It fails as `fx.history` does."""
        return _results(lambda: self._changes(path, filters))

    def shown(self, path: str, **filters: Unpack[Filters]) -> Iterator[Result[Sighting, Problem]]:
        """Each read and reply whose agent had this place in view, or one that this pattern matches.

        It fails as `history` does. A read that the host did not record cannot be found.
        """

        def found() -> Iterator[Sighting]:
            passes, places = read_filters(filters), read_places(path)
            cited, length = self._source.citations()
            every = sightings(lambda: self._source.steps(length=length), cited, places)
            return (sighting for sighting in every if passes(sighting.entry))

        return _results(found)

    def what_if(
        self, policies: PolicyLike | Sequence[PolicyLike], **filters: Unpack[Filters]
    ) -> Iterator[Result[Divergence, Problem]]:
        """Each entry that these policies would change, as a `Divergence`. It fails as `fx.what_if` does."""

        def found() -> Iterator[Divergence]:
            passes, by_agent = read_filters(filters), read_policies(policies)
            return divergences((scene for scene in self._source.scenes() if passes(scene.entry)), by_agent)

        return _results(found)

    @total
    def export(
        self, file: Writable, format: Format = "jsonl", *, path: str | None = None, **filters: Unpack[Filters]
    ) -> int:
        """Write the entries to an open text file, or with `path` only the `history` of those places.

        It gives the number of entries written. After a Failure the file holds only some.
        """
        require_choice("format", format, get_args(Format))
        if not callable(getattr(file, "write", None)):
            raise Refusal(
                "bad_option", '`file` is an open text file, such as open(name, "w", encoding="utf-8")'
            )
        if path is not None:
            by_entry = groupby(self._changes(path, filters), lambda change: change.entry)
            return write_export(file, format, ((entry, map(event_of, found)) for entry, found in by_entry))
        passes = read_filters(filters)
        chosen = (scene for scene in self._source.scenes() if passes(scene.entry))
        return write_export(file, format, ((s.entry, events_of(s.entry, s.outcome)) for s in chosen))

    def _changes(self, path: str, filters: Filters) -> Iterator[Change]:
        passes = read_filters(filters)
        return (change for change in changes(self._source.steps, read_places(path)) if passes(change.entry))


@total
def list_ledgers(store: str | os.PathLike[str] | Store) -> tuple[str, ...]:
    """The ids of the ledgers in a database or a file, sorted. It fails with `io_error` or `missing_ledger`.

    >>> from payload_fx.store import MemoryStore
    >>> list_ledgers(MemoryStore()).unwrap()
    ()
    """
    opened = unwrap(open_store(store))
    try:
        if isinstance(opened, FileStore):
            next(Source(opened, None, None).steps())  # Any file would pass for a ledger named `default`.
        return tuple(opened.ids())
    finally:
        if opened is not store:
            opened.close()


def read_checks(head: object, public_key: Pem | None, rejudge: bool, allow_erased: bool) -> Checks:
    checks = Checks(None, rejudge, expect(bool, "allow_erased", allow_erased))
    if isinstance(head, SignedHead) and public_key is not None:
        return checks._replace(head=unwrap(head.check(public_key)), id=head.id)
    if isinstance(head, SignedHead) or public_key is not None:
        raise Refusal("bad_option", "a signed head and the signer's `public_key` are given together")
    return checks._replace(head=None if head is None else read_head(head))


def _results(ask: Callable[[], Iterable[T]]) -> Iterator[Result[T, Problem]]:
    def answers() -> Iterator[tuple[T]]:
        yield from ((answer,) for answer in ask())

    stream = answers()
    while not isinstance(result := attempt(lambda: next(stream, None)), Failure):
        if (found := result.unwrap()) is None:
            return
        yield Success(found[0])
    yield Failure(result.failure())
