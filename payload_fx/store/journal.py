"""What one process knows of a ledger file, and how it catches up and adds to it."""

import logging
from pathlib import Path
from typing import NamedTuple

from payload_fx.ledger.chain import checked_step
from payload_fx.ledger.entry import Step
from payload_fx.ledger.format1 import hash_field
from payload_fx.problems import Refusal, printable
from payload_fx.store import disk
from payload_fx.store.snapshot import snapshot_of

log = logging.getLogger("payload_fx.store")


class _Mark(NamedTuple):
    step: Step
    offset: int
    """Where the text of its line ends."""


class End(NamedTuple):
    """How a file ends."""

    step: Step
    size: int
    lacks_line_feed: bool = False
    torn: bytes = b""


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._mark: _Mark | None = None

    @property
    def is_unstarted(self) -> bool:
        """A file that was read before and has gone is lost, which is not the same."""
        if self._mark is not None:
            return False
        with disk.refusing("read", self.path):
            if not self.path.exists():
                return True
        with snapshot_of(self.path) as snapshot:
            return not (snapshot.torn or any(snapshot.lines()))

    def catch_up(self, secret: bytes | None) -> End:
        """Read and check only what was appended since the last time."""
        mark = self._mark
        with snapshot_of(self.path) as snapshot:
            if mark and not snapshot.holds(hash_field(mark.step.entry.hash).encode(), ending_at=mark.offset):
                cause = "it is no longer where it was read, so the file was cut, replaced or edited"
                raise Refusal("ledger_changed", f"entry {mark.step.entry.number}: {cause}")
            for line, offset in snapshot.lines(mark.offset if mark else 0):
                mark = _Mark(checked_step(mark and mark.step, line, secret), offset)
        if mark is None:
            raise Refusal("empty_ledger", "entry 0: it is missing, since the ledger is empty")
        self._mark = mark
        return End(mark.step, snapshot.size, snapshot.lacks_line_feed, snapshot.torn)

    def create(self, step: Step) -> End:
        data = f"{step.entry.line}\n".encode()
        with disk.refusing("write", self.path), disk.replacing(self.path, private=True) as write:
            write(data)
        return self._written(step, len(data))

    def set_aside(self, end: End) -> Path:
        with disk.refusing("set aside the torn last line of", self.path):
            aside = disk.set_aside(self.path, end.size, end.torn)
        log.warning("a torn last line of %d bytes was moved to %s", len(end.torn), printable(str(aside)))
        return aside

    def append(self, end: End, step: Step) -> End:
        data = b"\n" * end.lacks_line_feed + f"{step.entry.line}\n".encode()
        with disk.refusing("write", self.path):
            if self.path.stat().st_size != end.size:
                raise Refusal("ledger_changed", "the file was changed by a writer that did not hold its lock")
            disk.append(self.path, end.size, data)
        return self._written(step, end.size + len(data))

    def _written(self, step: Step, size: int) -> End:
        self._mark = _Mark(step, size - 1)
        return End(step, size)
