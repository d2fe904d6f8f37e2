"""Connections, locks and errors on SQLite and PostgreSQL: all that the SQL store does differently on each."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock
from urllib.parse import unquote
from weakref import WeakValueDictionary

import sqlalchemy as sa

from payload_fx.problems import Refusal, clip, printable
from payload_fx.store import disk
from payload_fx.store.protocol import busy, checked_timeout, holding
from payload_fx.store.urls import has_unescaped_at, without_password

_LONGEST_WAIT_MS = 2**31 - 1
_CONNECT_SECONDS = 10
_LOCK_NOT_AVAILABLE = "55P03"
_UNSENDABLE = re.compile(r"[\0\ud800-\udfff]")
# The wait is set in the same statement, to spare a round trip.
_LOCK_ROW = sa.text(
    "SELECT id FROM payload_fx_ledgers "
    "WHERE id = :id AND set_config('lock_timeout', :wait, true) IS NOT NULL FOR UPDATE"
)
_HAS_ROW = sa.text("SELECT id FROM payload_fx_ledgers WHERE id = :id")
_ADD_ROW = sa.text("INSERT INTO payload_fx_ledgers (id, erasures) VALUES (:id, 0) ON CONFLICT DO NOTHING")


class Database:
    def __init__(self, source: str | sa.Engine, timeout: float) -> None:
        self._timeout = checked_timeout(timeout)
        self._wait_ms = max(int(min(timeout * 1000, _LONGEST_WAIT_MS)), 1)
        self._is_ours = not isinstance(source, sa.Engine)
        self._engine = source if isinstance(source, sa.Engine) else _engine_for(source, self._wait_ms)
        _require_supported(self._engine.url)
        self.name = name_of(source)
        self._is_sqlite = self._engine.dialect.name == "sqlite"
        self._file = _file_of(self._engine.url)
        self._process = os.getpid()
        self._turns: WeakValueDictionary[tuple[int, str], Lock] = WeakValueDictionary()

    @property
    def exists(self) -> bool:
        """Connecting to an SQLite file would create it."""
        return self._file is None or os.path.lexists(self._file)

    def create(self, tables: sa.MetaData) -> None:
        if self._file is not None:
            with disk.refusing("write", self._file), suppress(FileExistsError):
                os.close(os.open(self._file, os.O_CREAT | os.O_EXCL | os.O_WRONLY, disk.OWNER_ONLY))
        with self.transaction() as connection, self.refusing():
            if not self._is_sqlite:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('payload_fx_ledgers'))")
            tables.create_all(connection)

    @contextmanager
    def connection(self) -> Iterator[sa.Connection]:
        with self.refusing(), self._connect() as connection:
            yield connection

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Its block runs the host's own functions, whose errors are not ours to report: use `refusing`."""
        with self.refusing():
            connection = self._connect()
        try:
            with self.refusing():
                if not self._is_ours:
                    # After waiting for the lock, a writer must see what the holder added.
                    connection.execution_options(
                        isolation_level="SERIALIZABLE" if self._is_sqlite else "READ COMMITTED"
                    )
                if self._is_sqlite:
                    connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            with self.refusing("; the change may have been recorded, so repeat it with the same request_id"):
                connection.commit()
        finally:
            with self.refusing():
                connection.close()

    @contextmanager
    def turn_at(self, id: str) -> Iterator[None]:
        """Threads queue for a ledger here. If each waited on a connection, none would be left for others."""
        lock = self._turns.setdefault((os.getpid(), id), Lock())
        with holding(lock, self.name, self._timeout):
            yield

    def _connect(self) -> sa.Connection:
        if self._is_ours and self._process != os.getpid():
            # A forked child must not use its parent's connections.
            self._engine.dispose(close=False)
            self._process = os.getpid()
        return self._engine.connect()

    def lock(self, connection: sa.Connection, id: str, *, create: bool) -> bool:
        """Lock one ledger until the transaction ends, and tell whether it is there."""
        query = _HAS_ROW if self._is_sqlite else _LOCK_ROW
        values = {"id": id, "wait": str(self._wait_ms)}
        with self.refusing():
            if create:
                connection.execute(_ADD_ROW, values)
            return connection.execute(query, values).first() is not None

    def scrub(self) -> None:
        """SQLite keeps old bytes in free space and in its write-ahead log, until both are rewritten."""
        if not self._is_sqlite:
            return
        advice = "; the entries are erased, but old bytes may remain in the files, so erase again"
        with self.connection() as connection, self.refusing(advice):
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql("PRAGMA journal_size_limit = 0")  # A journal can be set to persist.
            connection.exec_driver_sql("VACUUM")
            if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise Refusal("ledger_busy", f"a reader holds the write-ahead log of {self.name}{advice}")

    def close(self) -> None:
        if self._is_ours:
            self._engine.dispose(close=self._process == os.getpid())

    @contextmanager
    def refusing(self, advice: str = "") -> Iterator[None]:
        try:
            yield
        except sa.exc.SQLAlchemyError as error:
            cause = error.orig if isinstance(error, sa.exc.StatementError) else error
            is_locked = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            if is_locked or getattr(cause, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
                raise Refusal(
                    "ledger_busy", busy(self.name, self._timeout).problem.message + advice
                ) from None
            # Later lines quote the statement and its values.
            text = str(cause).strip().partition("\n")[0]
            if password := self._engine.url.password:
                text = text.replace(password, "***")
            raise Refusal(
                "io_error", f"cannot use {self.name}: {printable(clip(text, 300))}{advice}"
            ) from None


def name_of(source: object) -> str:
    text = source.url.render_as_string() if isinstance(source, sa.Engine) else str(source)
    return printable(without_password(text))


def _engine_for(text: object, wait_ms: int) -> sa.Engine:
    if not isinstance(text, str):
        raise Refusal("bad_option", f"a database is named by a URL or an Engine, not {type(text).__name__}")
    if has_unescaped_at(text):
        raise Refusal("bad_option", "the database's URL holds more than one @; write the others as %40")
    # The driver would drop all that follows a NUL, the host too, and connect to its default server.
    if _UNSENDABLE.search(unquote(text)):
        raise Refusal("bad_option", "the database's URL holds a NUL, or bytes that are not UTF-8")
    try:
        url = sa.make_url(text.strip())
        if url.drivername in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg")
        _require_supported(url)
        if url.get_backend_name() == "sqlite":
            # The working folder may change before a later connection is made.
            url = url if (file := _file_of(url)) is None else url.set(database=str(file))
            return sa.create_engine(url, connect_args={"timeout": wait_ms / 1000}, max_overflow=-1)
        usual = {"connect_timeout": str(_CONNECT_SECONDS), "client_encoding": "utf8"}
        url = url.set(query={**usual, **url.query})
        return sa.create_engine(url, isolation_level="READ COMMITTED", pool_pre_ping=True)
    except ImportError as error:
        raise Refusal("bad_option", f"this database needs the package {error.name}") from None
    except (sa.exc.SQLAlchemyError, ValueError):
        # The parser's own message can quote the password.
        forms = "sqlite:///FILE or postgresql://USER:PASSWORD@HOST:PORT/DATABASE"
        raise Refusal("bad_option", f"the database's URL cannot be read; write it as {forms}") from None


def _require_supported(url: sa.URL) -> None:
    backend = url.get_backend_name()
    if backend not in ("sqlite", "postgresql") or url.get_dialect().is_async:
        cause = f"ledgers take SQLite or PostgreSQL, by a driver that is not async, not {url.drivername}"
        raise Refusal("bad_option", cause)
    if backend == "sqlite" and url.database in (None, "", ":memory:"):
        raise Refusal("bad_option", "name SQLite's file, as in sqlite:///FILE; for memory, give no store")


def _file_of(url: sa.URL) -> Path | None:
    is_plain_file = url.get_backend_name() == "sqlite" and "uri" not in url.query
    return disk.resolved_path(url.database) if is_plain_file else None
