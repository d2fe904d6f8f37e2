"""What a place must do to keep ledgers.

A store keeps lines of text, and judges none of them. Its methods raise `Refusal`, which `Session` turns into
a `Failure`: `missing_ledger`, `ledger_busy`, `ledger_changed` or `io_error`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from hashlib import sha256
from sys import float_info
from threading import TIMEOUT_MAX, Lock
from typing import Protocol, runtime_checkable

from payload_fx.ledger.format2 import label_of
from payload_fx.problems import Refusal, printable, quote

DEFAULT_ID = "default"
_LONGEST_ID = 200
_NUMBER = re.compile(rb'"number":([0-9]{1,18})')
_OPENING_BYTES = 200


class Writer(Protocol):
    """One ledger, while its lock is held. What it writes is safe once its `with` block has ended."""

    def lines(self, start: int = 0) -> Iterator[str]:
        """The lines from entry `start` on. A ledger that is being created has none."""

    def snapshot(self) -> str | None:
        """As `Store.snapshot`."""

    def find(self, request_id: str) -> int | None:
        """The number of the entry that has this `request_id`."""

    def append(self, lines: Sequence[str]) -> None:
        """Add the next entries."""

    def keep(self, snapshot: str) -> None:
        """Keep a snapshot in place of the last one. It is a cache, which may be dropped."""

    def rewrite(self, changed: Mapping[int, str], added: Sequence[str]) -> None:
        """For an erasure: replace lines and add others, all or none, and destroy every old copy."""


@runtime_checkable
class Store(Protocol):
    """Keeps ledgers by their ids. Threads may share it, and its `str` is safe to print.

    Its methods give no `Result`. They raise, and a `Session` or an `Audit` turns that into a Failure with
    `missing_ledger`, `ledger_busy`, `ledger_changed` or `io_error`.
    """

    def ids(self) -> list[str]:
        """The ids of its ledgers, sorted."""

    def lines(self, id: str, start: int = 0) -> Iterator[str]:
        """Stream a ledger's lines from entry `start` on, without its lock."""

    def snapshot(self, id: str) -> str | None:
        """The snapshot that a writer last kept."""

    def writing(self, id: str, *, create: bool = False) -> AbstractContextManager[Writer]:
        """Hold a ledger's lock. With `create`, it need not exist, and begins with the first line added."""

    def close(self) -> None:
        """Let go of connections. A later use makes new ones."""


def checked_id(id: object) -> str:
    if not (isinstance(id, str) and id.isprintable() and 0 < len(id) <= _LONGEST_ID):
        raise Refusal("bad_option", f"a ledger's `id` is printable text of 1 to {_LONGEST_ID} characters")
    return id


def checked_timeout(timeout: object) -> float:
    if isinstance(timeout, int) and not isinstance(timeout, bool) and 0 <= timeout <= float_info.max:
        return float(timeout)
    if isinstance(timeout, float) and timeout >= 0:
        return timeout
    raise Refusal("bad_option", "`timeout` is a number of seconds, from 0 up")


def busy(name: str, timeout: float) -> Refusal:
    return Refusal(
        "ledger_busy", f"another writer has held {printable(name)} for more than {timeout:g} seconds"
    )


@contextmanager
def holding(lock: Lock, name: str, timeout: float) -> Iterator[None]:
    if not lock.acquire(timeout=min(timeout, TIMEOUT_MAX)):
        raise busy(name, timeout)
    try:
        yield
    finally:
        lock.release()


def missing(store: object, id: str) -> Refusal:
    return Refusal("missing_ledger", f"{store} has no ledger with the id {quote(id)}")


def number_in(line: str | bytes) -> int | None:
    """An entry's number, which comes before any text of a user's, so the line is not parsed."""
    opening = line[:_OPENING_BYTES]
    found = _NUMBER.search(opening if isinstance(opening, bytes) else opening.encode(errors="replace"))
    return None if found is None else int(found[1])


def number_of(line: str) -> int:
    if (number := number_in(line)) is None:
        raise Refusal("bad_entry", "a line does not begin as a ledger entry does")
    return number


def request_id_in(line: str) -> str | None:
    return None if (label := label_of(line)) is None else label.request_id


def request_key(request_id: str) -> str:
    """How an index holds a `request_id`, which may be long or hold a NUL."""
    return sha256(request_id.encode(errors="surrogatepass")).hexdigest()[:32]


def request_key_in(line: str) -> str | None:
    request_id = request_id_in(line)
    return None if request_id is None else request_key(request_id)
