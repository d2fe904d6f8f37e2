"""Going forward and back through entries that were checked before, to the payloads and outcomes of then."""

from collections.abc import Iterable, Iterator

from pyrsistent import pvector

from payload_fx.edits.patch import invert, patch
from payload_fx.ledger.chain import check_link, require_signed
from payload_fx.ledger.entry import Entry, Step, read_entry, restore_outcome
from payload_fx.ledger.value import Ledger, no_such_entry, position_in
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, prefixed, total
from payload_fx.values import Json, digest


def steps_of(ledger: Ledger) -> Iterator[Step]:
    """A ledger was checked as it was made, so this only patches."""
    first, *rest = ledger.entries
    payload = first_payload(ledger)
    yield Step(first, payload)
    for entry in rest:
        payload = patch(payload, entry.edits_on(before=payload))
        yield Step(entry, payload)


def first_payload(ledger: Ledger) -> Json:
    """As the first entry at hand left it. The replies of a fan-out all ask for one, so the entry keeps it."""
    first = ledger.entries[0]
    if first.kind == "start":
        return first.content["payload"]
    if not first._payloads:
        first._payloads.append(_found_by(ledger, ledger.payload, len(ledger.entries) - 1, 1))
    return first._payloads[0]


@total
def payload_at(ledger: Ledger, number: int) -> Json:
    """The payload as an entry left it. Entry 0 is the start. It fails with `missing_entry`.

    >>> fx.thaw(payload_at(fx.start_ledger({"a": 1}, at="2026-01-01T00:00Z").unwrap(), 0).unwrap())
    {'a': 1}
    """
    return step_numbered(steps_of(expect(Ledger, "ledger", ledger)), number).payload


def step_numbered(steps: Iterable[Step], number: object) -> Step:
    length = 0
    for step in steps:
        if type(number) is int and step.entry.number == number:
            return step
        length += 1
    raise no_such_entry(length)


def tail(lines: Iterable[object], payload: Json, secret: bytes | None = None) -> Ledger:
    """A run of entries from anywhere in a ledger, with the payload after its last: enough to add to it."""
    entries = [line if isinstance(line, Entry) else read_entry(line) for line in lines]
    if not entries:
        raise Refusal("empty_ledger", "a tail has at least one entry")
    for last, entry in zip([None, *entries], entries, strict=False):
        with prefixed(f"entry {entry.number}: "):
            if last is not None:
                check_link(last, entry, secret)
            elif secret is not None:
                require_signed(entry, secret)
    if digest(payload) != entries[-1].after and "after" not in entries[-1].erased:
        raise Refusal("bad_replay", f"entry {entries[-1].number}: it does not lead to the given payload")
    ledger = Ledger(pvector(entries), payload)
    if spliced := [entry.number for entry in entries if entry.is_spliced and entry.number]:
        _found_by(ledger, payload, len(entries) - 1, position_in(ledger, spliced[0]))  # Fills in their texts.
    return ledger


def outcome_at(ledger: Ledger, number: int) -> Outcome:
    """The outcome that an entry records, found by walking back from the ledger's payload."""
    position = position_in(ledger, number)
    entry = ledger.entries[position]
    found = _found_by(ledger, ledger.payload, len(ledger.entries) - 1, position)
    if entry.handed is None or entry.handed + 1 < ledger.entries[0].number:
        return restore_outcome(entry, found, None)
    handed = _found_by(ledger, found, position - 1, position_in(ledger, entry.handed + 1))
    return restore_outcome(entry, found, handed)


def _found_by(ledger: Ledger, payload: Json, start: int, position: int) -> Json:
    """The payload that the entry at `position` found, given the one that the entry at `start` left."""
    for entry in reversed(ledger.entries[position : start + 1]):
        payload = patch(payload, invert(entry.edits_on(after=payload)))
    return payload
