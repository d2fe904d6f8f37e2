"""What is particular to a database: its URL, an engine of the user's, and SQLite's journals."""

import os
import sqlite3
from contextlib import closing

import pytest

from payload_fx.audit import list_ledgers
from payload_fx.problems import attempt
from payload_fx.session import Session
from payload_fx.store import FileStore, LedgerFile, open_store
from payload_fx.store.urls import without_password
from tests.store.places import place
from tests.store.test_protocol import ID, add, line

sa = pytest.importorskip("sqlalchemy")
SqlStore = pytest.importorskip("payload_fx.store.sql").SqlStore


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:hunter2@/db?host=FOLDER",
        "postgres://u:hunter2%40hunter2@/db?host=FOLDER",
        "postgresql://u@/db?host=FOLDER&password=hunter2",
        "postgresql://u:hunter2@hunter2@/db?host=FOLDER",
        "postgresql://u:hunter2/hunter2:hunter2@/db?host=FOLDER",
        "postgresql://u:hunter2/db?host=FOLDER",
        "postgresql:/u:hunter2@/db",
        "postgresql+asyncpg://u:hunter2@/db?host=FOLDER",
        "oracle://u:hunter2@/db",
        "host=FOLDER password=hunter2",
        "sqlite://u:hunter2@/FOLDER/x.db",
    ],
)
def test_a_password_is_in_no_message(url, tmp_path, monkeypatch):
    """The host is an empty folder, in which no server has a socket."""
    monkeypatch.chdir(tmp_path)
    url = url.replace("FOLDER", str(tmp_path))
    problem, store = Session.open({}, url).failure(), SqlStore(url)
    assert problem.code in ("bad_option", "io_error")
    assert "hunter2" not in f"{problem!r} {store} {store!r} {without_password(url)}"
    assert not list(tmp_path.iterdir())


def test_a_refused_password_is_in_no_message(tmp_path):
    with place("postgresql", tmp_path) as url:
        wrong = sa.make_url(url).set(password="hunter2").render_as_string(hide_password=False)
        problem = Session.open({}, wrong).failure()
        with Session.open({}, url).unwrap() as session:
            assert sa.make_url(url).password not in repr(session)
    assert problem.code == "io_error" and "hunter2" not in repr(problem)


@pytest.mark.parametrize("url", ["sqlite://", "sqlite:///:memory:"])
def test_sqlite_in_memory_is_refused(url):
    assert open_store(url).failure().code == "bad_option"


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_an_engine_that_commits_each_statement_still_gets_transactions(kind, tmp_path):
    with place(kind, tmp_path) as url:
        engine = sa.create_engine(
            url.replace("postgresql:", "postgresql+psycopg:"), isolation_level="AUTOCOMMIT"
        )
        add(store := SqlStore(engine), [line(0)])
        with pytest.raises(KeyError), store.writing(ID) as writer:
            writer.append([line(1)])
            raise KeyError
        assert list(store.lines(ID)) == [line(0)]
        engine.dispose()


def test_one_ledger_does_not_wait_for_another_on_postgresql(tmp_path):
    with place("postgresql", tmp_path) as url, closing(open_store(url, timeout=0).unwrap()) as store:
        add(store, [line(0)])
        with store.writing(ID):
            add(store, [line(0)], "another")
        assert store.ids() == ["another", ID]


def test_a_write_ahead_log_is_emptied_or_the_user_is_told(tmp_path):
    def rewrite():
        with store.writing(ID) as writer:
            writer.rewrite({0: line(0)}, [])

    store = open_store(f"sqlite:///{tmp_path / 'db'}", timeout=0.02).unwrap()
    with closing(store), closing(sqlite3.connect(tmp_path / "db")) as other:
        other.execute("PRAGMA journal_mode=WAL")
        add(store, [line(0, text="Lovelace" * 2000)])
        other.execute("BEGIN")
        other.execute("SELECT count(*) FROM payload_fx_entries").fetchall()
        assert attempt(rewrite).failure().code == "ledger_busy"
        other.rollback()
        rewrite()
        assert "db-wal" in os.listdir(tmp_path)
        assert not [path for path in tmp_path.iterdir() if b"Lovelace" in path.read_bytes()]


def test_a_database_that_is_named_as_a_file_is_left_alone(tmp_path):
    Session.open({}, f"sqlite:///{tmp_path / 'db'}").unwrap().close()
    data = (tmp_path / "db").read_bytes()
    assert Session.open({}, tmp_path / "db").failure().code == "bad_option"
    assert (tmp_path / "db").read_bytes() == data


@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_an_error_of_the_hosts_own_database_is_not_taken_for_the_stores(kind, tmp_path):
    def change(_):
        raise sa.exc.NoResultFound

    with place(kind, tmp_path) as url, Session.open({}, url).unwrap() as session:
        with pytest.raises(sa.exc.NoResultFound):
            session.edit(change, by="ops")
        assert session.edit(lambda _: {"a": 1}, by="ops").unwrap().number == 1


@pytest.mark.parametrize("password", ["a%00b", "a\0b", "a\udcffb"])
def test_a_url_that_the_driver_would_cut_short_is_refused_before_connecting(password):
    assert open_store(f"postgresql://u:{password}@/db").failure().code == "bad_option"


@pytest.mark.parametrize("start", ["postgresql://", "DATABASE_URL=postgresql://", "postgresql//"])
def test_a_url_is_not_taken_for_a_file(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    url = f"{start}u:hunter2@/db?host={tmp_path}"
    results = Session.open({}, url), Session.open({}, FileStore(url)), LedgerFile(url).start({})
    assert "hunter2" not in repr([*(r.failure() for r in results), FileStore(url), LedgerFile(url)])


def test_a_mistyped_database_is_not_taken_for_an_empty_one(tmp_path):
    assert list_ledgers(f"sqlite:///{tmp_path / 'db'}").failure().code == "missing_ledger"
    assert not list(tmp_path.iterdir())
