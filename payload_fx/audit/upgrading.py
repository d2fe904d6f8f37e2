"""Copying a ledger of format 1 into a new one of format 2, from which data can be erased."""

import os
from collections.abc import Iterable
from contextlib import closing, nullcontext

from attrs import evolve

from payload_fx.audit.source import Checks, Kept, Source
from payload_fx.ledger.append import Stamp, first_step
from payload_fx.ledger.chain import require_key
from payload_fx.ledger.entry import Head, read_head
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.format2 import COPIED_FROM
from payload_fx.ledger.ledger import extend
from payload_fx.ledger.salted import SEED_BYTES
from payload_fx.ledger.scenes import Scene
from payload_fx.ledger.value import Ledger, gather
from payload_fx.ledger.verifying import verified
from payload_fx.problems import Refusal, prefixed, quote, total
from payload_fx.records import unwrap
from payload_fx.store import Store, open_store
from payload_fx.store.protocol import DEFAULT_ID, checked_id
from payload_fx.values import ABSENT, digest

# Format 1 does not say which release read a reply, so the copies must not claim today's reader.
_UNKNOWN_READER = 0


@total
def upgrade(
    ledger: Kept,
    to: str | os.PathLike[str] | Store,
    *,
    id: str = DEFAULT_ID,
    key: Key = None,
    head: Head | str | None = None,
    rejudge: bool = False,
) -> Head:
    """Copy every entry of a format 1 ledger into a new ledger `id` in a file or a store, and give its head.

    Entries keep their numbers and times, and the first one's context cites the old head as `copied_from`.
    The old ledger is verified on the way, with `key`, `head` and `rejudge`, and is left as it is. It fails as
    `verify` does, or with `ledger_exists` or `wrong_key`, and then writes nothing.

    >>> from payload_fx.store import MemoryStore
    >>> old, store = fx.start_ledger({"n": 1}, at="2026-03-01T12:00Z").unwrap(), MemoryStore()
    >>> upgrade(old, store, id="case-7").unwrap().length, store.ids()
    (1, ['case-7'])
    """
    with closing(Source(ledger, None, key)) as source:
        return copy_to(source, to, id, key, Checks(None if head is None else read_head(head), rejudge))


def copy_to(source: Source, to: str | os.PathLike[str] | Store, id: str, key: Key, checks: Checks) -> Head:
    if to is None:
        raise Refusal("bad_option", "`to` is a file's path, a database URL or a Store")
    store, id = unwrap(open_store(to)), checked_id(id)
    last = verified(source.steps(checks))[1]
    # Against that head, so that what is copied is what the copy cites.
    copy = _copied(source.scenes(Checks(last)), last, id, key)
    with nullcontext() if store is to else closing(store), store.writing(id, create=True) as writer:
        if next(writer.lines(), None) is not None:
            raise Refusal(
                "ledger_exists", f"{store} holds a ledger already; the copy {quote(id)} was not made"
            )
        writer.append([entry.line for entry in copy.entries])
    return copy.head


def _copied(scenes: Iterable[Scene], old: Head, id: str, key: Key) -> Ledger:
    left_by: dict[str, int] = {}
    for scene in scenes:
        entry = scene.entry
        stamp = Stamp(entry.time, key, os.urandom(SEED_BYTES), reader=_UNKNOWN_READER)
        if entry.format != 1:
            raise Refusal("bad_option", "the ledger is in format 2 already")
        if entry.number >= old.length:
            raise Refusal("ledger_changed", "entries were added during the copy; stop its writers first")
        if (outcome := scene.outcome) is None:
            require_key(entry, secret_of(key))
            cited = {COPIED_FROM: str(old)}
            copy = gather([first_step(scene.step.payload, id, stamp._replace(context=cited))])
        else:
            handed = None if outcome.handed is ABSENT else left_by.get(digest(outcome.handed))
            if handed is None and outcome.handed is not ABSENT:
                # Format 2 can only cite an entry, and no entry left the payload that this agent was handed.
                outcome, stamp = evolve(outcome, handed=ABSENT), stamp._replace(context={"handed": "unknown"})
            with prefixed(f"entry {entry.number}: "):
                copy = extend(copy, outcome, stamp, entry.reverts, handed=handed)
        left_by[entry.after] = entry.number
    return copy
