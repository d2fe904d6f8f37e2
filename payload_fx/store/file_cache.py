"""The side file that spares reading a long ledger file: a snapshot, and an index of its request ids.

It is an SQLite database that can be deleted at any time. If it is missing, damaged or out of reach, the
answers come from the ledger itself, more slowly.
"""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from payload_fx.store.disk import OWNER_ONLY, beside
from payload_fx.store.protocol import number_in, request_id_in, request_key

_UNINDEXED_LINES = 32
_LINE_END = 80
_TABLES = """
    CREATE TABLE IF NOT EXISTS snapshots (snapshot TEXT NOT NULL);
    CREATE TABLE IF NOT EXISTS requests (key TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS indexed (number INTEGER NOT NULL, line_end TEXT NOT NULL);
"""


class FileCache:
    """Only `snapshot` may be called without the ledger's lock."""

    def __init__(self, ledger: Path) -> None:
        self._path = beside(ledger, ".cache")

    def snapshot(self) -> str | None:
        with suppress(sqlite3.Error), self._opened() as database:
            for (snapshot,) in database.execute("SELECT snapshot FROM snapshots"):
                return str(snapshot)
        return None

    def keep(self, snapshot: str) -> None:
        with suppress(OSError, sqlite3.Error), self._changing() as database:
            database.execute("DELETE FROM snapshots")
            database.execute("INSERT INTO snapshots VALUES (?)", [snapshot])

    def find(self, request_id: str, lines_from: Callable[[int], Iterator[str]]) -> int | None:
        key = request_key(request_id)
        last, line_end, found = self._look_up(key)
        lines = lines_from(max(last, 0))
        # A line ends in its hash, which tells whether the index is of this ledger.
        if last >= 0 and next(lines, "")[-_LINE_END:] != line_end:
            last, found, lines = -1, None, lines_from(0)
        rest: dict[str | None, int] = {}
        number, line = last, ""
        for number, line in enumerate(lines, last + 1):
            rest.setdefault(request_id_in(line), number)
        if number - last >= _UNINDEXED_LINES and number_in(line) == number:
            keys = {request_key(other): at for other, at in rest.items() if other is not None}
            self._index(keys, number, line, is_whole=last < 0)
        return rest.get(request_id) if found is None else found

    def remove(self) -> None:
        for path in self._path, beside(self._path, "-journal"):
            path.unlink(missing_ok=True)

    def _look_up(self, key: str) -> tuple[int, str, int | None]:
        query = "SELECT number, line_end, (SELECT number FROM requests WHERE key = ?) FROM indexed"
        with suppress(sqlite3.Error), self._opened() as database:
            for last, line_end, found in database.execute(query, [key]):
                return last, line_end, found
        return -1, "", None

    def _index(self, requests: dict[str, int], number: int, line: str, *, is_whole: bool) -> None:
        with suppress(OSError, sqlite3.Error), self._changing() as database:
            database.execute("DELETE FROM indexed")
            if is_whole:
                database.execute("DELETE FROM requests")
            database.executemany("INSERT OR IGNORE INTO requests VALUES (?, ?)", requests.items())
            database.execute("INSERT INTO indexed VALUES (?, ?)", (number, line[-_LINE_END:]))

    def _opened(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(f"{self._path.as_uri()}?mode=rw", uri=True))

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        if not self._path.exists():
            os.close(os.open(self._path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, OWNER_ONLY))
        try:
            with self._opened() as database, database:
                database.executescript(f"BEGIN IMMEDIATE; {_TABLES}")
                yield database
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                self.remove()
            raise
