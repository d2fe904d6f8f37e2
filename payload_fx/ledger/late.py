"""Late replies: finding the entry that left the payload an agent was handed, and the edits since."""

from collections import deque
from collections.abc import Iterable

from pyrsistent import pvector

from payload_fx.edits.trail import Trail
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import take_reply
from payload_fx.exchange.handoff import Handoff
from payload_fx.ledger.entry import read_entry, trail_of
from payload_fx.ledger.format1 import after_in
from payload_fx.ledger.value import Ledger, position_in
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect
from payload_fx.values import ABSENT, Json, Slot, digest


def hand_back_at_head(
    ledger: Ledger, handoff: object, reply: object, options: Options, handed: object = None
) -> Outcome:
    """Judge a reply against the ledger's payload, following the entries since its hand-off."""
    trail = trail_since(ledger, expect(Handoff, "handoff", handoff).payload, handed)
    return take_reply(handoff, reply, options, ledger.payload, trail)


def handed_field(ledger: Ledger, payload: Slot, number: object = None) -> dict[str, object]:
    """What an entry of format 2 says of the payload that was handed off: nothing, unless it is late."""
    position = _position_of(ledger, payload, number)
    return (
        {}
        if position in (None, len(ledger.entries) - 1)
        else {"handed": ledger.entries[position or 0].number}
    )


def trail_since(ledger: Ledger, payload: Slot, number: object) -> Trail | None:
    """The edits since the entry that left this payload, if one did."""
    position = _position_of(ledger, payload, number)
    return None if position is None else trail_of(ledger.entries[position + 1 :])


def _position_of(ledger: Ledger, payload: Slot, number: object) -> int | None:
    """Of the entry with this number, or else of the last that left this payload. `None` if it is current."""
    if payload is ABSENT or payload is ledger.payload:
        return None
    wanted, entries = digest(payload), ledger.entries
    positions = reversed(range(len(entries))) if number is None else [position_in(ledger, number)]
    found = next((n for n in positions if entries[n].after == wanted), None)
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
