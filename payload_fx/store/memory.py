"""Ledgers in this process's memory."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Lock

from payload_fx.store.protocol import Writer, checked_id, checked_timeout, holding, missing, request_id_in


class _Kept:
    def __init__(self) -> None:
        self.lock = Lock()
        self.texts: list[str] = []
        self._requests: dict[str | None, int] = {}
        self._snapshot: str | None = None

    def lines(self, start: int = 0) -> Iterator[str]:
        texts = self.texts  # A rewrite makes a new list, so a reader goes on in the one it began with.
        return (texts[number] for number in range(start, len(texts)))

    def snapshot(self) -> str | None:
        return self._snapshot

    def find(self, request_id: str) -> int | None:
        return self._requests.get(request_id)

    def append(self, lines: Sequence[str]) -> None:
        self._index(lines)
        self.texts.extend(lines)

    def keep(self, snapshot: str) -> None:
        self._snapshot = snapshot

    def rewrite(self, changed: Mapping[int, str], added: Sequence[str]) -> None:
        self._snapshot = None
        self._index(added)
        self.texts = [*(changed.get(number, line) for number, line in enumerate(self.texts)), *added]

    def _index(self, added: Sequence[str]) -> None:
        for number, line in enumerate(added, len(self.texts)):
            self._requests.setdefault(request_id_in(line), number)


class MemoryStore:
    """A `Store` that ends with the process. Sessions that are given the same one share its ledgers."""

    def __init__(self, *, timeout: float = 60) -> None:
        self._timeout = timeout
        self._ledgers: dict[str, _Kept] = {}

    def __repr__(self) -> str:
        return "MemoryStore()"

    def ids(self) -> list[str]:
        """The ids of its ledgers, sorted."""
        return sorted(id for id, kept in self._ledgers.copy().items() if kept.texts)

    def lines(self, id: str, start: int = 0) -> Iterator[str]:
        """A ledger's lines from entry `start` on."""
        return self._existing(id).lines(start)

    def snapshot(self, id: str) -> str | None:
        """The snapshot that a writer last kept, or `None`."""
        kept = self._ledgers.get(checked_id(id))
        return None if kept is None else kept.snapshot()

    @contextmanager
    def writing(self, id: str, *, create: bool = False) -> Iterator[Writer]:
        """Hold a ledger's lock, waiting up to `timeout` for it. With `create`, the ledger need not exist."""
        kept = self._ledgers.setdefault(checked_id(id), _Kept()) if create else self._existing(id)
        with holding(kept.lock, id, checked_timeout(self._timeout)):
            yield kept

    def close(self) -> None:
        """It holds no connection, and keeps its ledgers."""

    def _existing(self, id: str) -> _Kept:
        if (kept := self._ledgers.get(checked_id(id))) is None or not kept.texts:
            raise missing(self, id)
        return kept
