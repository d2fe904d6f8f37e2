"""Late replies: finding the entry that left the payload an agent was handed, and the edits since."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from pyrsistent import pvector

from payload_fx.edits.trail import Trail
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import take_reply
from payload_fx.exchange.handoff import Handoff
from payload_fx.ledger.entry import read_entry
from payload_fx.ledger.format1 import after_in
from payload_fx.ledger.value import Ledger, position_in
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect
from payload_fx.values import ABSENT, Json, Slot, digest


def hand_back_at_head(
    ledger: Ledger, handoff: object, reply: object, options: Options, handed: object = None
) -> Outcome:
    """Judge a reply against the ledger's payload, following the entries since its hand-off."""
    with trail_since(ledger, expect(Handoff, "handoff", handoff).payload, handed) as trail:
        return take_reply(handoff, reply, options, ledger.payload, trail)


def handed_field(ledger: Ledger, payload: Slot, number: object = None) -> dict[str, object]:
    """What an entry of format 2 says of the payload that was handed off: nothing, unless it is late."""
    position = _position_of(ledger, payload, number)
    if position is None or position == len(ledger.entries) - 1:
        return {}
    return {"handed": ledger.entries[position].number}


@contextmanager
def trail_since(ledger: Ledger, payload: Slot, number: object) -> Iterator[Trail | None]:
    """The edits since the entry that left this payload, if one did.

    The replies of a fan-out share one trail, which is kept on that entry, so each edit is followed once. A
    trail is mutable, so it is taken off the entry while it is in use, and no two threads ever hold it.
    """
    if (position := _position_of(ledger, payload, number)) is None:
        yield None
        return
    entries, kept = ledger.entries, ledger.entries[position]._trails
    is_shared, trail, reached = bool(kept), Trail(), position
    with suppress(IndexError):
        # A ledger is a value, so the trail may have been taken along another continuation of it.
        if (last := kept.pop()) and entries[end := last[1].number - entries[0].number] is last[1]:
            trail, reached = last[0], end
    for entry in entries[reached + 1 :]:
        trail.extend(entry.edits, entry.number, entry.reverts)
    try:
        yield trail
    finally:
        # Most hand-offs get one reply, and keeping a trail for each of those would only take memory.
        kept[:] = [(trail, entries[-1]) if is_shared else None]


def _position_of(ledger: Ledger, payload: Slot, number: object) -> int | None:
    """Of the entry with this number, or else of the last that left this payload. `None` if it is current."""
    if payload is ABSENT or payload is ledger.payload:
        return None
    wanted, entries = digest(payload), ledger.entries
    found = ledger._last_that_left(wanted) if number is None else position_in(ledger, number)
    found = found if found is not None and entries[found].after == wanted else None
    if found is None and ledger.format == 2:
        cause = "the hand-off is of a payload that this ledger never held, or from which something was erased"
        raise Refusal("unknown_handoff", f"{cause}; hand off the ledger's payload again")
    return found


def recent(lines: Iterable[str | bytes], payload: Json, handed: Iterable[Json]) -> Ledger:
    """The end of a ledger that was checked before: enough to take replies to these hand-offs, and no more."""
    wanted, kept = set(map(digest, handed)), deque[tuple[int, str | bytes]]()
    last_left: dict[str, int] = {}
    for position, line in enumerate(lines):
        kept.append((position, line))
        if (after := after_in(line)) in wanted:
            last_left[after] = position
        while kept[0][0] < min(last_left.values(), default=position):
            kept.popleft()
    return Ledger(pvector(read_entry(line) for _, line in kept), payload)
