"""Adding a reply to a ledger for `apply`, so that a command which is stopped and run again lands it once.

The entry and the `--output` file cannot be written as one. So a signal waits until both are, and a marker
beside the output names the entry in between, for the next run to find if this one is killed outright.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple, TypeAlias

from attrs import frozen
from returns.result import Failure, Result, Success

from payload_fx.cli import files, ledgers, terminal
from payload_fx.cli.terminal import BadInput, about, checked, name_file
from payload_fx.ledger.chain import require_key
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.ledger import start_ledger
from payload_fx.ledger.replay import outcome_at
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, quote
from payload_fx.records import unwrap
from payload_fx.store.disk import create
from payload_fx.store.follower import Appending, Follower
from payload_fx.store.landing import NOT_THE_REPLYS, Reviews, entry_requested
from payload_fx.store.opening import is_url, open_store
from payload_fx.turns import Turn
from payload_fx.values import Json, digest

_Write: TypeAlias = Callable[[str], object] | None


@frozen(kw_only=True)
class Application:
    """What an `apply` command was given."""

    payload_file: str
    reply_file: str
    handed: Json
    output: str | None
    ledger: str
    id: str | None
    request_id: str | None
    key: bytes | None
    fingerprint: bytes
    """Equal for two commands that send the same reply under the same policy."""
    take: Callable[[Ledger], Result[Turn, Problem]]
    refuse: Callable[[Ledger, Problem], Result[Ledger, Problem]]


class Recorded(NamedTuple):
    entry: Entry
    outcome: Outcome
    remark: str | None


def record(given: Application, reviews: Reviews, until_reported: ExitStack) -> Recorded:
    """From the moment of writing until `until_reported` ends, a signal waits."""
    ledgers.require_writable(given.ledger)
    id = ledgers.id_to_write(given.ledger, given.id)
    store = checked(open_store(given.ledger), given.ledger)
    follower, marker = Follower(store, id, given.key), _Marker(given)
    recorded = None

    def land(write: _Write) -> Recorded:
        nonlocal recorded
        with about(given.ledger), follower.writing(lambda: _started(given, id)) as window:
            result = _added(given, window, marker, until_reported)
        recorded = checked(result, given.reply_file)
        if write is not None:
            write(terminal.json_text(window.recent.payload))
        return recorded

    def staging(step: Callable[[_Write], Recorded]) -> Recorded:
        # The output's own lock is taken first and kept, so that it never falls behind a later entry's.
        if given.output is None:
            return step(None)
        with files.staged(given.output, then=marker.remove) as write:
            return step(write)

    with closing(store), ledgers.warnings_shown(given.ledger):
        try:
            if given.output is not None and files.is_device(given.output):
                # It has no lock to let go of for a review, and a pipe's reader leaves when it is closed.
                return staging(lambda write: reviews.repeating(lambda: land(write)))
            return reviews.repeating(lambda: staging(land))
        except BadInput as error:
            if recorded is None:
                raise
            cause = f"{error}; the reply was recorded all the same, as entry {recorded.entry.number}"
            raise BadInput(cause) from None


def _started(given: Application, id: str) -> Ledger:
    at = datetime.now(UTC)
    if not is_url(given.ledger) and (given.id, given.request_id) == (None, None):
        return checked(start_ledger(given.handed, at=at, key=given.key), given.payload_file)
    seed = os.urandom(16)
    return unwrap(start_ledger(given.handed, at=at, key=given.key, format=2, id=id, seed=seed))


def _since_handed(given: Application, window: Appending) -> Ledger:
    require_key(window.recent.last, given.key)
    if given.id not in (None, window.recent.last.ledger_id):
        raise Refusal("wrong_ledger", f"the ledger's id is not {quote(str(given.id))}")
    if earlier := window.requested(given.request_id):
        return earlier
    if (number := window.last_that_left(digest(given.handed))) is not None:
        return window.since(number)
    if window.recent.last.format == 2:
        raise BadInput(f"{_foreign(given)}; `payload-fx log replay` gives its current one")
    if files.is_same_file(given.output, given.payload_file):
        raise BadInput(f"{_foreign(given)}, so --output would lose what the ledger lacks; write it elsewhere")
    return window.end()


def _foreign(given: Application) -> str:
    return f"{name_file(given.payload_file)}: no entry of {name_file(given.ledger)} left this payload"


def _added(
    given: Application, window: Appending, marker: "_Marker", until_reported: ExitStack
) -> Result[Recorded, Problem]:
    if entry := marker.entry_in(window):
        remark = f"an interrupted run recorded this reply as entry {entry.number}; it was not applied again"
        return Success(Recorded(entry, outcome_at(window.since(entry.number), entry.number), remark))
    since = _since_handed(given, window)
    if isinstance(taken := given.take(since), Failure):
        if since.format == 2 and taken.failure().code not in NOT_THE_REPLYS:
            given.refuse(since, taken.failure()).map(window.add)
        return Failure(taken.failure())
    extended, outcome = taken.unwrap()
    if extended.head == since.head:
        entry = entry_requested(since, given.request_id)
        return Success(
            Recorded(entry, outcome, f"entry {entry.number} has this request id; nothing was added")
        )
    entry, is_foreign = extended.entries[-1], since.entries[0].after != digest(given.handed)
    until_reported.enter_context(_uninterrupted(entry.number))
    marker.write(entry)
    window.add(extended)
    remark = f"{_foreign(given)}; the ledger took the reply's changes, and none of the other differences"
    return Success(Recorded(entry, outcome, remark if is_foreign else None))


class _Marker:
    """It holds an entry's number and hash, and nothing of the payload."""

    def __init__(self, given: Application) -> None:
        self._path = None
        if given.output is not None and not files.is_device(given.output):
            output = Path(os.path.realpath(given.output))
            name = sha256(os.fsencode(output.name) + b"\0" + given.fingerprint).hexdigest()[:16]
            self._path = output.parent / f".payload-fx-{name}.unfinished"

    def write(self, entry: Entry) -> None:
        if self._path is not None:
            with about(str(self._path)):
                self.remove()
                create(self._path, f"{entry.number} {entry.hash}".encode())

    def entry_in(self, window: Appending) -> Entry | None:
        """The entry that an earlier run of this command recorded, and did not see through."""
        if self._path is None or not os.path.exists(self._path):
            return None
        number, _, line_hash = self._path.read_text(errors="replace").partition(" ")
        if not (number.isdecimal() and int(number[:18]) <= window.recent.last.number):
            return None
        return entry if (entry := window.entry(int(number))).hash == line_hash else None

    def remove(self) -> None:
        if self._path is not None:
            self._path.unlink(missing_ok=True)


@contextmanager
def _uninterrupted(number: int) -> Iterator[None]:
    with files.signals_held() as held:
        yield
        if held:
            terminal.complain(f"interrupted, but the reply was recorded as entry {number}; do not repeat it")
