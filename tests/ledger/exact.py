"""A small ledger, and a failure as text, for the tests of exact fields and messages."""

from tests.ledger.support import start, update, write

ZEROS = "0" * 64
EVERYTHING = {"read": ["*"], "write": ["*"]}


def three_entries(key=None):
    return write(write(start({"a": 1}, key=key), update(a=2), key=key), update(a=3), key=key)


def said(result):
    return f"{result.failure().code}: {result.failure()}"
