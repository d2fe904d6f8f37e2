"""One ledger in a JSON Lines file, as a `Store`. It takes the same lock as `LedgerFile`."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from payload_fx.ledger.entry import line_of
from payload_fx.ledger.format2 import label_of
from payload_fx.problems import Refusal, attempt, prefixed, printable
from payload_fx.records import unwrap
from payload_fx.store import disk
from payload_fx.store.file_cache import FileCache
from payload_fx.store.journal import set_aside, snapshot_of
from payload_fx.store.protocol import DEFAULT_ID, Writer, checked_timeout


class FileStore:
    """A `Store` of one ledger, whatever `id` is asked for. Processes on one machine can share it.

    Beside the file it keeps `NAME.lock`, and `NAME.cache` once the ledger has grown.
    """

    def __init__(self, path: str | os.PathLike[str], *, timeout: float = 60) -> None:
        self._resolved, self._timeout = attempt(disk.resolved_path, path), timeout

    def __repr__(self) -> str:
        return f"FileStore({str(self)!r})"

    def __str__(self) -> str:
        return printable(str(self._resolved.value_or("")))

    def ids(self) -> list[str]:
        """A list of its one ledger's id, or an empty list if the file has no entry."""
        first = next(self.lines(DEFAULT_ID), None)
        return [] if first is None else [label.id if (label := label_of(first)) else DEFAULT_ID]

    def lines(self, id: str, start: int = 0) -> Iterator[str]:
        """Stream the file's lines from entry `start` on, without its lock."""
        return _lines(unwrap(self._resolved), start)

    def snapshot(self, id: str) -> str | None:
        """The snapshot that a writer last kept beside the file, or `None`."""
        path = unwrap(self._resolved)
        return FileCache(path).snapshot() if path.name else None

    @contextmanager
    def writing(self, id: str, *, create: bool = False) -> Iterator[Writer]:
        """Hold the file's lock, waiting up to `timeout` for it. With `create`, the file need not exist."""
        path = unwrap(self._resolved)
        if not create:
            with disk.refusing("read", path):
                path.stat()  # A mistyped name is refused before it gets a lock file.
        with disk.locked(path, checked_timeout(self._timeout)):
            yield _FileWriter(path, create)

    def close(self) -> None:
        """It holds no open file."""


def _lines(path: Path, start: int) -> Iterator[str]:
    with snapshot_of(path) as snapshot:
        for number, data in enumerate(snapshot.lines_from(start), start):
            try:
                line = line_of(data)
            except Refusal:
                with prefixed(f"entry {number}: "):
                    raise
            yield line


class _FileWriter:
    def __init__(self, path: Path, create: bool) -> None:
        self._path, self._cache = path, FileCache(path)
        self._size, self._torn, self._lacks_line_feed = 0, b"", False
        if not create or os.path.lexists(path):
            with snapshot_of(path) as found:
                if not create or found.torn or any(found.lines()):
                    self._size, self._torn = found.size, found.torn
                    self._lacks_line_feed = found.lacks_line_feed

    def lines(self, start: int = 0) -> Iterator[str]:
        return _lines(self._path, start) if self._size else iter(())

    def snapshot(self) -> str | None:
        return self._cache.snapshot()

    def find(self, request_id: str) -> int | None:
        return self._cache.find(request_id, self.lines)

    def append(self, lines: Sequence[str]) -> None:
        data = b"\n" * self._lacks_line_feed + "".join(f"{line}\n" for line in lines).encode()
        if self._torn:
            set_aside(self._path, self._size, self._torn)
            self._torn = b""
        with disk.refusing("write", self._path):
            if self._size:
                disk.append(self._path, self._size, data)
            else:
                self._cache.remove()
                with disk.replacing(self._path, private=True) as write:
                    write(data)
        self._size, self._lacks_line_feed = self._size + len(data), False

    def keep(self, snapshot: str) -> None:
        self._cache.keep(snapshot)

    def rewrite(self, changed: Mapping[int, str], added: Sequence[str]) -> None:
        path = self._path
        with disk.refusing("erase from", path):
            if path.stat().st_nlink > 1:
                cause = "it has another name, a hard link, which would keep the erased text; remove that"
                raise Refusal("io_error", f"cannot erase from {printable(str(path))}: {cause}")
            # The copies go first, so that no crash leaves one beside a ledger which says that they are gone.
            self._cache.remove()
            self._remove_torn_lines()
            disk.sync_folder(path.parent)
            kept = (changed.get(number, line) for number, line in enumerate(self.lines()))
            with disk.replacing(path, private=False) as write:
                write(f"{line}\n".encode() for line in chain(kept, added))
            self._size, self._torn, self._lacks_line_feed = path.stat().st_size, b"", False

    def _remove_torn_lines(self) -> None:
        torn = re.compile(re.escape(self._path.name) + r"\.torn-([0-9]+)")
        numbers = [int(found[1]) for name in os.listdir(self._path.parent) if (found := torn.fullmatch(name))]
        # A writer that was killed while it set a line aside left the draft of the next one.
        for number in {1, *numbers, *(number + 1 for number in numbers)}:
            aside = disk.beside(self._path, f".torn-{number}")
            aside.unlink(missing_ok=True)
            disk.draft_of(aside).unlink(missing_ok=True)
