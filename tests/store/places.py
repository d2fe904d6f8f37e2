"""A fixture for each kind of store: what a user would pass as `store=`, made afresh for one test."""

import os
import secrets
from contextlib import contextmanager

import pytest

from payload_fx.store import MemoryStore

KINDS = ["memory", "file", "sqlite", "postgresql"]


@contextmanager
def postgres_schema(url):
    """The URL of an empty schema, which is dropped afterwards."""
    import psycopg

    schema = f"test_{secrets.token_hex(6)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {schema}")
    try:
        yield f"{url}{'&' if '?' in url else '?'}options=-csearch_path%3D{schema}"
    finally:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"DROP SCHEMA {schema} CASCADE")


@contextmanager
def place(kind, folder):
    if kind == "memory":
        yield MemoryStore()
    elif kind == "file":
        yield str(folder / "ledger.jsonl")
    elif pytest.importorskip("sqlalchemy") and kind == "sqlite":
        yield f"sqlite:///{folder / 'ledgers.db'}"
    else:
        url = os.environ.get("PAYLOAD_FX_POSTGRES_URL") or pytest.skip("PAYLOAD_FX_POSTGRES_URL is not set")
        with postgres_schema(url) as inside:
            yield inside


def fixture_of(kinds):
    @pytest.fixture(params=kinds)
    def where(request, tmp_path):
        with place(request.param, tmp_path) as found:
            yield found

    return where
