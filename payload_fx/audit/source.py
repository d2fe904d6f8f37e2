"""Reading one ledger from wherever it is kept, checked as it is read, and one entry at a time."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple, TypeAlias

from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Head, Step, line_of
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.format2 import label_of
from payload_fx.ledger.recall import citations
from payload_fx.ledger.scenes import Scene, scenes
from payload_fx.ledger.value import Ledger, lines_in
from payload_fx.problems import Refusal, clip, quote
from payload_fx.records import unwrap
from payload_fx.store import FileStore, LedgerFile, Store, open_store
from payload_fx.store.journal import log, snapshot_of
from payload_fx.store.ledger_file import Progress
from payload_fx.store.protocol import DEFAULT_ID, checked_id

Kept: TypeAlias = (
    Ledger | Sequence[object] | Mapping[str, object] | str | os.PathLike[str] | Store | LedgerFile
)

_LONGEST_LIST = 400


class Checks(NamedTuple):
    """What a verification asks for beyond the chain. It also takes a torn last line for a fault."""

    head: Head | None = None
    rejudge: bool = False
    allow_erased: bool = False
    id: str | None = None
    """The id in a signed head."""


class Source:
    """Its methods raise `Refusal`. Each reads the ledger anew."""

    def __init__(self, kept: Kept, id: str | None, key: Key, progress: Progress | None = None) -> None:
        self.id = None if id is None else checked_id(id)
        self._secret, self._progress = secret_of(key), progress
        self._file: LedgerFile | None = None
        self._kept: Store | Iterable[object]
        if isinstance(kept, LedgerFile):
            self._secret = self._secret or secret_of(kept._key)
            kept = kept.path
        self._is_ours = isinstance(kept, str | os.PathLike)
        if isinstance(kept, Ledger):
            self._kept = kept.entries
        elif isinstance(kept, str | os.PathLike | Store):
            self._kept = store = unwrap(open_store(kept))
            if isinstance(store, FileStore):
                self._file = LedgerFile(unwrap(store._resolved), key=self._secret)
            elif id is None:
                self.id = chosen_id(store)
        elif isinstance(kept, Sequence | Mapping):
            self._kept = lines_in(kept)
        else:
            cause = "`ledger` is a Ledger, its JSON, a file's path, a database URL or a Store"
            raise Refusal("bad_option", f"{cause}, not {type(kept).__name__}")
        self.erasures: tuple[int, ...] = ()
        """The `erase` entries that were met by the last reading to go through."""
        self._has_warned = False

    def close(self) -> None:
        if self._is_ours and isinstance(self._kept, Store):
            self._kept.close()

    def lines(self) -> Iterable[object]:
        """Not checked."""
        return self._kept.lines(self.id or DEFAULT_ID) if isinstance(self._kept, Store) else self._kept

    def steps(self, checks: Checks | None = None, length: int | None = None) -> Iterator[Step]:
        """With a `length`, entries that were appended after an earlier reading are checked and left out."""
        erasures = []
        for step in self._checked(checks):
            erasures += [step.entry.number] * (step.entry.kind == "erase")
            if length is None or step.entry.number < length:
                yield step
        self.erasures = tuple(erasures)

    def scenes(self, checks: Checks | None = None) -> Iterator[Scene]:
        cited, length = self.citations()
        return scenes(self.steps(checks, length), cited)

    def citations(self) -> tuple[dict[int, int], int]:
        """What `citations` gives, and the number of lines. A fault is left to the reading that follows."""
        length = 0

        def counted() -> Iterator[object]:
            nonlocal length
            with suppress(Refusal):
                for line in self.lines():
                    length += 1
                    yield line
                return
            length = sys.maxsize

        return citations(counted()), length

    def _checked(self, checks: Checks | None) -> Iterator[Step]:
        head, rejudge, allow_erased, id = checks or Checks()
        if None not in (id, self.id) and id != self.id:
            raise Refusal("wrong_ledger", f"the head was signed for the ledger {quote(str(id))}")
        cited, length = self.citations() if rejudge else (None, None)
        check = partial(
            checked_steps,
            secret=self._secret,
            rejudge=rejudge,
            head=head,
            reverted=cited,
            allow_erased=allow_erased,
            id=id or self._expected_id(),
        )
        if self._file is None:
            yield from check(islice(self.lines(), length))
            return
        with snapshot_of(self._file.path) as snapshot:
            for step in check(islice(snapshot.texts(self._progress), length)):
                yield step
        if (torn := self._file._torn_line(step, snapshot.size, snapshot.torn)) is not None:
            if checks is not None:
                raise Refusal.of(torn)
            if not self._has_warned:
                self._has_warned = True
                log.warning("%s", torn)

    def _expected_id(self) -> str | None:
        """Format 1 has no id, so it goes by the name that its store gives it."""
        is_named_by_store = self.id == DEFAULT_ID or (self._file is None and isinstance(self._kept, Store))
        if self.id is None or (is_named_by_store and label_of(line_of(next(iter(self.lines()), ""))) is None):
            return None
        return self.id


def chosen_id(store: Store) -> str:
    """Which of a database's ledgers is meant when none is named."""
    ids = store.ids()
    if len(ids) == 1 or DEFAULT_ID in ids:
        return ids[0] if len(ids) == 1 else DEFAULT_ID
    if not ids:
        raise Refusal("missing_ledger", "there is no ledger in this database")
    listed = clip(", ".join(map(quote, ids[:_LONGEST_LIST])), _LONGEST_LIST)
    raise Refusal("bad_option", f"there are {len(ids)} ledgers, so name one by its id: {listed}")
