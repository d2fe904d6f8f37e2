"""Keeping up with one ledger in a store, of either format, and adding to it under its lock.

Threads share what is known, as one value that is replaced whole. It never includes an entry that the store
has not acknowledged, so a write that fails, or whose fate is unknown, leaves nothing to take back.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from threading import Lock

from attrs import evolve

from payload_fx.ledger.chain import checked_steps, require_signed
from payload_fx.ledger.entry import Entry, read_entry
from payload_fx.ledger.format1 import after_in, hash_field
from payload_fx.ledger.replay import first_payload, steps_of, tail
from payload_fx.ledger.value import Ledger, gather, no_such_entry
from payload_fx.problems import Refusal, prefixed
from payload_fx.store.protocol import Store, Writer
from payload_fx.store.recent import KEPT_ENTRIES, Recent, continued, from_steps, loaded
from payload_fx.values import Json

_Lines = Callable[[int], Iterator[str]]


class Window:
    """A ledger as it was at one moment, read back only as far as is asked for."""

    def __init__(self, recent: Recent, lines_from: _Lines, secret: bytes | None) -> None:
        self.recent, self._lines_from, self._secret = recent, lines_from, secret
        self._earliest_asked = recent.last.number

    def since(self, number: object) -> Ledger:
        """The entries from this one to the last, with the current payload."""
        entries, payload = self.recent.entries, self.recent.payload
        if type(number) is not int or not 0 <= number <= entries[-1].number:
            raise no_such_entry(entries[-1].number + 1)
        if (lacking := entries[0].number - number) > 0:
            longer = tail([*islice(self._lines_from(number), lacking), *entries], payload, self._secret)
            if len(longer.entries) != lacking + len(entries):
                raise _lost(number)
            self.recent = evolve(self.recent, entries=tuple(longer.entries))
        self._earliest_asked = min(self._earliest_asked, number)
        return self.recent.since(number)

    def end(self) -> Ledger:
        return self.recent.since(self.recent.last.number)

    def payload_at(self, number: object) -> Json:
        return first_payload(self.since(number))

    def last_that_left(self, digest: str) -> int | None:
        """The last entry that left a payload with this digest. The search goes back in doubling strides."""
        stride = KEPT_ENTRIES
        found = [entry.number for entry in self.recent.entries if entry.after == digest]
        end = self.recent.entries[0].number
        while end and not found:
            start, stride = max(end - stride, 0), stride * 2
            lines = zip(range(start, end), self._lines_from(start), strict=False)
            found, end = [number for number, line in lines if after_in(line) == digest], start
        return found[-1] if found else None

    def entry(self, number: int) -> Entry:
        """One entry, checked on its own, without those after it."""
        if number >= (first := self.recent.entries[0].number):
            return self.recent.entries[number - first]
        with prefixed(f"entry {number}: "):
            entry = read_entry(next(self._lines_from(number), ""))
            if self._secret is not None:
                require_signed(entry, self._secret)
        if entry.number != number:
            raise _lost(number)
        return entry

    def whole(self) -> Ledger:
        return gather(checked_steps(self._lines_from(0), secret=self._secret))


class Appending(Window):
    """The ledger while its lock is held."""

    def __init__(self, recent: Recent, writer: Writer, secret: bytes | None, *, is_stored: bool) -> None:
        super().__init__(recent, writer.lines, secret)
        self._writer, self.is_stored = writer, is_stored

    def requested(self, request_id: object) -> Ledger | None:
        """If an entry has this request id: the ledger from far enough back to give its outcome again."""
        if not isinstance(request_id, str) or (number := self._writer.find(request_id)) is None:
            return None
        handed = self.since(number).entries[0].handed
        return self.since(number if handed is None else handed)

    def add(self, ledger: Ledger) -> None:
        """Store the entry that this ledger has beyond the window's last, if it has one."""
        entry, recent = ledger.entries[-1], self.recent
        if entry.number == recent.last.number:
            return
        # The replies of one fan-out all reach back to one entry, which should not be read again for each.
        recent = recent.after(entry, ledger.payload, max(entry.number - self._earliest_asked, KEPT_ENTRIES))
        self._writer.append([entry.line] if self.is_stored else [self.recent.last.line, entry.line])
        self.is_stored = True
        self.recent = self._snapshotted(recent) if recent.is_due_a_snapshot else recent

    def start(self) -> None:
        if not self.is_stored:
            self._writer.append([self.recent.last.line])
            self.is_stored = True

    def rewrite(self, before: Ledger, after: Ledger) -> None:
        """Store what an erasure has made of the whole ledger."""
        pairs = zip(before.entries, after.entries, strict=False)
        changed = {new.number: new.line for old, new in pairs if old.line != new.line}
        self._writer.rewrite(changed, [entry.line for entry in after.entries[len(before.entries) :]])
        self.recent = self._snapshotted(from_steps(steps_of(after)))

    def _snapshotted(self, recent: Recent) -> Recent:
        self._writer.keep(snapshot := recent.snapshot(self._secret))
        return recent.with_snapshot(snapshot)


class Follower:
    def __init__(self, store: Store, id: str, secret: bytes | None) -> None:
        self.store, self._id, self._secret = store, id, secret
        self.known: Recent | None = None
        self._publishing = Lock()

    def reading(self) -> Window:
        """Catch up, without the lock."""
        recent = self._caught_up(partial(self.store.lines, self._id), partial(self.store.snapshot, self._id))
        self.remember(recent)
        return self.window_on(recent)

    def window_on(self, recent: Recent) -> Window:
        return Window(recent, partial(self.store.lines, self._id), self._secret)

    def prepare(self, number: int) -> None:
        """Read far back before taking the lock, so that other writers do not wait for it."""
        if self.known is None or number < self.known.entries[0].number:
            with suppress(Refusal):  # Any fault is met again under the lock.
                (window := self.reading()).since(number)
                self.remember(window.recent)

    @contextmanager
    def writing(self, start: Callable[[], Ledger] | None = None) -> Iterator[Appending]:
        """Hold the lock. If there is no ledger yet, `start` gives one, to be stored with its next entry."""
        # A ledger that was read before and has gone is lost, and must not be begun again.
        start = start if self.known is None else None
        with self.store.writing(self._id, create=start is not None) as writer:
            if start is not None and next(writer.lines(), None) is None:
                window = Appending(from_steps(steps_of(start())), writer, self._secret, is_stored=False)
            else:
                recent = self._caught_up(writer.lines, writer.snapshot)
                self.remember(recent)
                window = Appending(recent, writer, self._secret, is_stored=True)
            yield window
        if window.is_stored:
            self.remember(window.recent)

    def remember(self, recent: Recent) -> None:
        with self._publishing:
            known = self.known
            if known is None or _rank(recent) > _rank(known):
                self.known = recent

    def _caught_up(self, lines_from: _Lines, snapshot: Callable[[], str | None]) -> Recent:
        if (known := self.known) is not None:
            lines = lines_from(known.last.number)
            if not next(lines, "").endswith(hash_field(known.last.hash)):
                raise _lost(known.last.number)
            if recent := continued(known, lines, self._secret):
                return recent
        return loaded(snapshot(), lines_from, self._secret)


def _rank(recent: Recent) -> tuple[int, int]:
    return recent.last.number, len(recent.entries)


def _lost(number: int) -> Refusal:
    cause = "it is no longer as it was read, so the ledger was cut, replaced or edited"
    return Refusal("ledger_changed", f"entry {number}: {cause}")
