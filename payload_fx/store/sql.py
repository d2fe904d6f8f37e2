"""Many ledgers in one SQLite or PostgreSQL database. It needs the extra `sql`.

A line is kept as text, since one NUL in a reply would break a cast to `jsonb`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Self

import sqlalchemy as sa

from payload_fx.problems import Refusal, attempt
from payload_fx.records import unwrap
from payload_fx.store.database import Database, name_of
from payload_fx.store.protocol import Writer, checked_id, missing, number_of, request_key, request_key_in

__all__ = ["SqlStore"]

_PAGE = 200

TABLES = sa.MetaData()
LEDGERS = sa.Table(
    "payload_fx_ledgers",
    TABLES,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("erasures", sa.BigInteger, nullable=False),
)
ENTRIES = sa.Table(
    "payload_fx_entries",
    TABLES,
    sa.Column("ledger", sa.Text, primary_key=True),
    sa.Column("number", sa.BigInteger, primary_key=True),
    sa.Column("request", sa.Text),
    sa.Column("line", sa.Text, nullable=False),
    sa.Index("payload_fx_requests", "request", "ledger"),
)
SNAPSHOTS = sa.Table(
    "payload_fx_snapshots",
    TABLES,
    sa.Column("ledger", sa.Text, primary_key=True),
    sa.Column("snapshot", sa.Text, nullable=False),
)

_ID, _NUMBER = sa.bindparam("of", type_=sa.Text), sa.bindparam("at", type_=sa.BigInteger)
_ERASURES = sa.select(LEDGERS.c.erasures).where(LEDGERS.c.id == _ID)
_LINES = (
    sa.select(ENTRIES.c.number, ENTRIES.c.line, _ERASURES.scalar_subquery())
    .where(ENTRIES.c.ledger == _ID, ENTRIES.c.number >= _NUMBER)
    .order_by(ENTRIES.c.number)
    .limit(sa.literal_column(str(_PAGE)))
)
_SNAPSHOT = sa.select(SNAPSHOTS.c.snapshot).where(SNAPSHOTS.c.ledger == _ID)
_DROP_SNAPSHOT = SNAPSHOTS.delete().where(SNAPSHOTS.c.ledger == _ID)
_REQUEST = sa.select(ENTRIES.c.number).where(
    ENTRIES.c.ledger == _ID, ENTRIES.c.request == sa.bindparam("key")
)
_APPEND = ENTRIES.insert()
_REWRITE = ENTRIES.update().where(ENTRIES.c.ledger == _ID, ENTRIES.c.number == _NUMBER)
_COUNT_ERASURE = LEDGERS.update().where(LEDGERS.c.id == _ID).values(erasures=LEDGERS.c.erasures + 1)


class SqlStore:
    """A `Store` in a database, named by its URL or given as an SQLAlchemy `Engine`.

    Its three tables, named `payload_fx_*`, are made when the first ledger is. PostgreSQL locks one ledger at
    a time, and SQLite the whole database. `timeout` is the seconds to wait for another writer.
    """

    def __init__(self, database: str | sa.Engine, *, timeout: float = 60) -> None:
        self._database = attempt(Database, database, timeout)
        self._name = name_of(database)
        self._has_tables = False

    def __repr__(self) -> str:
        return f"SqlStore({self._name!r})"

    def __str__(self) -> str:
        return self._name

    def checked(self) -> Self:
        """The constructor has no `Result` to refuse a bad URL with."""
        unwrap(self._database)
        return self

    def ids(self) -> list[str]:
        if not unwrap(self._database).exists:
            raise Refusal("missing_ledger", f"cannot read {self}: there is no such file")
        if not self._is_set_up():
            return []
        with unwrap(self._database).connection() as connection:
            return sorted(connection.scalars(sa.select(LEDGERS.c.id)))

    def lines(self, id: str, start: int = 0) -> Iterator[str]:
        if not (checked_id(id) and self._is_set_up()):
            raise missing(self, id)
        connect = unwrap(self._database).connection
        lines = _paged(connect, id, start)
        if (first := next(lines, None)) is not None:
            yield first
            yield from lines
            return
        with connect() as connection:
            if connection.scalar(_ERASURES, {"of": id}) is None:
                raise missing(self, id)

    def snapshot(self, id: str) -> str | None:
        if not (checked_id(id) and self._is_set_up()):
            return None
        with unwrap(self._database).connection() as connection:
            snapshot: str | None = connection.scalar(_SNAPSHOT, {"of": id})
        return snapshot

    @contextmanager
    def writing(self, id: str, *, create: bool = False) -> Iterator[Writer]:
        database = unwrap(self._database)
        if checked_id(id) and not self._is_set_up():
            if not create:
                raise missing(self, id)
            database.create(TABLES)
        with database.turn_at(id), database.transaction() as connection:
            if not database.lock(connection, id, create=create):
                raise missing(self, id)
            writer = _SqlWriter(database, connection, id)
            yield writer
            if create and not writer.has_appended:
                with database.refusing():
                    connection.execute(LEDGERS.delete().where(LEDGERS.c.id == id, ~_has_entries(id)))
        if writer.has_rewritten:
            database.scrub()

    def close(self) -> None:
        self._database.map(Database.close)

    def _is_set_up(self) -> bool:
        database = unwrap(self._database)
        if not self._has_tables and database.exists:
            with database.connection() as connection:
                self._has_tables = sa.inspect(connection).has_table(LEDGERS.name)
        return self._has_tables


def _has_entries(id: str) -> sa.Exists:
    return sa.exists().where(ENTRIES.c.ledger == id)


def _paged(
    connect: Callable[[], AbstractContextManager[sa.Connection]], id: str, start: int
) -> Iterator[str]:
    """A page at a time, so that a slow reader keeps no transaction open, and no writer waiting."""
    erasures = None
    while True:
        with connect() as connection:
            rows = connection.execute(_LINES, {"of": id, "at": start}).all()
        for number, line, erased in rows:
            if erasures not in (None, erased):
                raise Refusal("ledger_changed", "an erasure changed the ledger as it was read; read again")
            erasures, start = erased, number + 1
            yield line
        if len(rows) < _PAGE:
            return


class _SqlWriter:
    def __init__(self, database: Database, connection: sa.Connection, id: str) -> None:
        self._database, self._connection, self._id = database, connection, id
        self.has_appended = self.has_rewritten = False

    @contextmanager
    def _using(self) -> Iterator[sa.Connection]:
        with self._database.refusing():
            yield self._connection

    def lines(self, start: int = 0) -> Iterator[str]:
        return _paged(self._using, self._id, start)

    def snapshot(self) -> str | None:
        with self._using() as connection:
            snapshot: str | None = connection.scalar(_SNAPSHOT, {"of": self._id})
        return snapshot

    def find(self, request_id: str) -> int | None:
        with self._using() as connection:
            number: int | None = connection.scalar(_REQUEST, {"of": self._id, "key": request_key(request_id)})
        return number

    def append(self, lines: Sequence[str]) -> None:
        rows = [
            {"ledger": self._id, "number": number_of(line), "request": request_key_in(line), "line": line}
            for line in lines
        ]
        if rows:
            with self._using() as connection:
                connection.execute(_APPEND, rows)
            self.has_appended = True

    def keep(self, snapshot: str) -> None:
        with self._using() as connection:
            connection.execute(_DROP_SNAPSHOT, {"of": self._id})
            connection.execute(SNAPSHOTS.insert(), {"ledger": self._id, "snapshot": snapshot})

    def rewrite(self, changed: Mapping[int, str], added: Sequence[str]) -> None:
        with self._using() as connection:
            connection.execute(_DROP_SNAPSHOT, {"of": self._id})
            if rows := [{"of": self._id, "at": number, "line": line} for number, line in changed.items()]:
                connection.execute(_REWRITE, rows)
                connection.execute(_COUNT_ERASURE, {"of": self._id})
        self.append(added)
        self.has_rewritten = True
