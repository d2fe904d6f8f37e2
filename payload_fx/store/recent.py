"""The end of a ledger, with the few facts about the rest that adding to it takes, and its snapshot.

A snapshot spares replaying the ledger from its start. It is sealed with the ledger's key, if there is one,
names the hash of its entry, and must match that entry's digest. Verifying never reads one.
"""

import hmac
import json
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from attrs import evolve, frozen
from pyrsistent import pvector

from payload_fx.ledger.chain import checked_step, checked_steps
from payload_fx.ledger.entry import Entry, Step
from payload_fx.ledger.replay import tail
from payload_fx.ledger.value import Ledger
from payload_fx.problems import Refusal
from payload_fx.values import STORED_LIMITS, Json, dumps, loads

KEPT_ENTRIES = 64
_ENTRIES_BETWEEN_SNAPSHOTS = 32
_SNAPSHOT_BYTES_PER_ENTRY_BYTE = 4


class HeldKey(NamedTuple):
    number: int
    id: str


@frozen
class Recent:
    entries: tuple[Entry, ...]
    payload: Json
    held: tuple[HeldKey, ...] = ()
    """The edits that wait for a person, oldest first."""
    last_erasure: int = 0
    snapshot_number: int = 0
    """With the two sizes, this tells when the next snapshot is worth its cost. Entry 0 counts as one."""
    snapshot_size: int = 0
    size_since: int = 0

    @property
    def last(self) -> Entry:
        return self.entries[-1]

    def since(self, number: int) -> Ledger:
        return Ledger(pvector(self.entries[number - self.entries[0].number :]), self.payload)

    def after(self, entry: Entry, payload: Json, kept: int = KEPT_ENTRIES) -> "Recent":
        held = self.held
        if entry.decides is not None:
            held = tuple(key for key in held if key != (entry.held_in, entry.decides))
        return Recent(
            (*self.entries[-kept:], entry),
            payload,
            (*held, *(HeldKey(entry.number, id) for id in entry.holds)) if entry.holds else held,
            entry.number if entry.kind == "erase" else self.last_erasure,
            self.snapshot_number,
            self.snapshot_size,
            self.size_since + len(entry.line),
        )

    @property
    def is_due_a_snapshot(self) -> bool:
        """Writing a large payload out is spread over entries of a like size, so a step's cost stays flat."""
        is_far = self.last.number - self.snapshot_number >= _ENTRIES_BETWEEN_SNAPSHOTS
        return is_far and self.size_since * _SNAPSHOT_BYTES_PER_ENTRY_BYTE >= self.snapshot_size

    def snapshot(self, secret: bytes | None) -> str:
        facts = json.dumps([self.last.number, self.last.hash, self.held, self.last_erasure])
        body = f"{facts}\n{dumps(self.payload)}"
        return f"{_seal(body, secret)}\n{body}"

    def with_snapshot(self, snapshot: str) -> "Recent":
        return evolve(self, snapshot_number=self.last.number, snapshot_size=len(snapshot), size_since=0)


def _seal(body: str, secret: bytes | None) -> str:
    text = f"payload_fx snapshot 1\n{body}".encode(errors="replace")
    return hmac.digest(secret or b"", text, "sha256").hex()


def from_steps(steps: Iterable[Step]) -> Recent:
    rest = iter(steps)
    entry, payload = next(rest)
    recent = Recent((entry,), payload, snapshot_size=len(entry.line))
    for step in rest:
        recent = recent.after(step.entry, step.payload)
    return recent


def loaded(snapshot: str | None, lines_from: Callable[[int], Iterator[str]], secret: bytes | None) -> Recent:
    """From the snapshot if that is sound, and otherwise by checking every line."""
    seal, _, body = (snapshot or "").partition("\n")
    if seal.isascii() and hmac.compare_digest(seal, _seal(body, secret)):
        facts, _, payload = body.partition("\n")
        number, line_hash, held, last_erasure = json.loads(facts)
        lines = lines_from(number)
        if (found := _end_at(next(lines, ""), payload, secret)) and found.head.hash == line_hash:
            keys = tuple(HeldKey(*key) for key in held)
            start = Recent(tuple(found.entries), found.payload, keys, last_erasure).with_snapshot(body)
            if recent := continued(start, lines, secret):
                return recent
    return from_steps(checked_steps(lines_from(0), secret=secret))


def _end_at(line: str, payload: str, secret: bytes | None) -> Ledger | None:
    try:
        found = tail([line], loads(payload, STORED_LIMITS), secret)
    except Refusal:
        return None
    return None if found.entries[0].erased else found


def continued(recent: Recent, lines: Iterable[str], secret: bytes | None) -> Recent | None:
    """`None` if the lines do not follow on. After an erasure they may not, and all must be read anew."""
    kept = max(len(recent.entries) - 1, KEPT_ENTRIES)
    for line in lines:
        try:
            entry, payload = checked_step(Step(recent.last, recent.payload), line, secret)
        except Refusal:
            return None
        if entry.kind == "erase" or entry.erased:
            return None
        recent = recent.after(entry, payload, kept)
    return recent
