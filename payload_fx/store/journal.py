"""Reading a ledger file while others write, and what one process knows of it, so as to catch up."""

import codecs
import json
import logging
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from payload_fx.ledger import format1, format2
from payload_fx.ledger.chain import checked_step
from payload_fx.ledger.entry import Step
from payload_fx.ledger.format1 import hash_field
from payload_fx.problems import Refusal, printable
from payload_fx.store import disk
from payload_fx.store.disk import refusing
from payload_fx.store.protocol import number_in

_BLOCK = 4096
_SQLITE = b"SQLite format 3\0"


class Snapshot:
    """Writers change nothing before the last line feed, so those bytes can be read at leisure."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        with disk.steady(file):
            opening = file.read(len(_SQLITE))
            self._whole_lines, tail = _split_at_last_line_feed(file)
        if opening == _SQLITE:
            raise Refusal("bad_option", "the file is an SQLite database; name it as sqlite:///FILE")
        if any(opening[:4]) and json.detect_encoding(opening).startswith(("utf-16", "utf-32")):
            raise Refusal("bad_encoding", "the ledger was saved as UTF-16 or UTF-32; save it as UTF-8")
        # The first line is written in one piece, so a file without a line feed was never torn by a writer.
        self.torn = tail if self._whole_lines and _is_torn(tail) else b""
        self._unended = b"" if self.torn else tail
        self.size = self._whole_lines + len(self._unended)
        """The bytes that count, which a torn line's do not."""

    @property
    def lacks_line_feed(self) -> bool:
        return bool(self._unended)

    def holds(self, data: bytes, *, ending_at: int) -> bool:
        self._file.seek(ending_at - len(data))
        return ending_at <= self.size and self._file.read(len(data)) == data

    def lines(self, offset: int = 0) -> Iterator[tuple[bytes, int]]:
        """Each line that is not blank, with the offset where its text ends."""
        self._file.seek(offset)
        while offset < self.size and (line := self._file.readline(self.size - offset)):
            text = line.rstrip(b" \t\r\n")
            if b"}\r{" in text:
                raise Refusal("bad_encoding", "the ledger's lines end in a bare CR; save it with LF or CRLF")
            if text.removeprefix(codecs.BOM_UTF8):
                yield text, offset + len(text)
            offset += len(line)

    def lines_from(self, number: int) -> Iterator[bytes]:
        """The lines from that entry on. Finding one near the end costs the same in a file of any size."""
        if not number:
            return self.texts()
        high, stride = self.size, _BLOCK
        while (low := max(high - stride, 0)) and not self._is_before(number, low):
            high, stride = low, stride * 2
        while high - low > _BLOCK:
            middle = (low + high) // 2
            low, high = (middle, high) if self._is_before(number, middle) else (low, middle)
        lines = (line for line, _ in self.lines(self._next_line(low)))
        return dropwhile(lambda line: (found := number_in(line)) is not None and found < number, lines)

    def _next_line(self, offset: int) -> int:
        self._file.seek(offset)
        return offset and offset + len(self._file.readline(self.size - offset))

    def _is_before(self, number: int, offset: int) -> bool:
        """Whether the first line that starts after this offset is that entry's, or an earlier one's."""
        found = next((number_in(line) for line, _ in self.lines(self._next_line(offset))), None)
        return found is not None and found <= number

    def texts(self, progress: Callable[[int, int], object] | None = None) -> Iterator[bytes]:
        for line, offset in self.lines():
            yield line
            if progress is not None:
                progress(offset, self.size)
        if progress is not None:
            progress(self.size, self.size)


@contextmanager
def snapshot_of(path: Path) -> Iterator[Snapshot]:
    with refusing("read", path):
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refusal("io_error", f"cannot read {printable(str(path))}: it is not a regular file")
        with path.open("rb") as file:
            yield Snapshot(file)


def _split_at_last_line_feed(file: BinaryIO) -> tuple[int, bytes]:
    offset, blocks = file.seek(0, os.SEEK_END), []
    while offset:
        length = min(_BLOCK, offset)
        offset = file.seek(offset - length)
        lines, line_feed, rest = file.read(length).rpartition(b"\n")
        blocks.append(rest)
        if line_feed:
            offset += len(lines) + 1
            break
    return offset, b"".join(reversed(blocks))


def _is_torn(tail: bytes) -> bool:
    """Whether this is what an interrupted write leaves. Anything else is an entry, or damage."""
    # After a power cut, some file systems show zeros where the data never arrived.
    text = tail.rstrip(b"\0").decode(errors="replace")
    openings = (format1.OPENING, format2.OPENING)
    if not tail or not any(text.startswith(opening) or opening.startswith(text) for opening in openings):
        return False
    try:
        json.JSONDecoder(parse_int=str).raw_decode(text)
    except (json.JSONDecodeError, RecursionError):
        return True
    return False


log = logging.getLogger("payload_fx.store")


def set_aside(path: Path, size: int, torn: bytes) -> Path:
    with disk.refusing("set aside the torn last line of", path):
        aside = disk.set_aside(path, size, torn)
    log.warning("a torn last line of %d bytes was moved to %s", len(torn), printable(str(aside)))
    return aside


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

    def append(self, end: End, step: Step) -> End:
        data = b"\n" * end.lacks_line_feed + f"{step.entry.line}\n".encode()
        with disk.refusing("write", self.path):
            disk.append(self.path, end.size, data)
        return self._written(step, end.size + len(data))

    def _written(self, step: Step, size: int) -> End:
        self._mark = _Mark(step, size - 1)
        return End(step, size)
