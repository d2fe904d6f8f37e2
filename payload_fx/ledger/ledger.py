"""The ledger as a persistent value: starting it, adding to it, checking it, and looking back through it."""

from collections import deque
from collections.abc import Iterable, Iterator
from datetime import datetime

from attrs import evolve, field, frozen
from pyrsistent import PVector, pvector
from returns.result import Result

from payload_fx.edits.patch import patch
from payload_fx.edits.trail import Trail
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import take_reply
from payload_fx.exchange.handoff import Handoff
from payload_fx.ledger.chain import checked_steps, entry_after, first_step, next_step
from payload_fx.ledger.entry import Entry, Head, Step, read_entry, read_head, trail_of
from payload_fx.ledger.format1 import Key, after_in, secret_of
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt, expect, total
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Plain, Slot, digest


@frozen(repr=False)
class Ledger:
    """For the host alone: it holds the whole payload, and all that it ever held."""

    entries: PVector[Entry]
    payload: Json = field(eq=False)
    """What the entries lead to."""

    @property
    def head(self) -> Head:
        return self.entries[-1].head

    def to_json(self) -> dict[str, Plain]:
        return {"entries": [entry.line for entry in self.entries]}

    @staticmethod
    def from_json(data: object) -> "Result[Ledger, Problem]":
        """It takes a bare list of entries too. The chain is checked and replayed."""
        return attempt(lambda: gather(checked_steps(lines_in(data))))

    def __repr__(self) -> str:
        return f"Ledger({self.head})"


@total
def start_ledger(payload: object, *, at: datetime | str, key: Key = None) -> Ledger:
    """A ledger whose entry 0 holds the payload. With a key, every entry carries an HMAC."""
    return gather([first_step(payload, at, key)])


@total
def record(ledger: Ledger, outcome: Outcome, *, at: datetime | str, key: Key = None) -> Ledger:
    """The ledger with one more entry. The outcome must have been made from its current payload."""
    return extend(expect(Ledger, "ledger", ledger), outcome, at, key)


@total
def next_entry(last: object, outcome: Outcome, *, at: datetime | str, key: Key = None) -> Entry:
    """The entry that `record` would add, made from the last entry alone: an `Entry`, its JSON or its line."""
    entry = last if isinstance(last, Entry) else read_entry(last)
    return entry_after(entry, outcome, at, key, None, None).entry


def hand_back_at_head(ledger: Ledger, handoff: object, reply: object, options: Options) -> Outcome:
    """Judge a reply against the ledger's payload, following the entries since its hand-off."""
    trail = _trail_since(ledger, expect(Handoff, "handoff", handoff).payload)
    return take_reply(handoff, reply, options, ledger.payload, trail)


def extend(ledger: Ledger, outcome: Outcome, at: object, key: object, reverts: int | None = None) -> Ledger:
    trail = _trail_since(ledger, expect(Outcome, "outcome", outcome).handed)
    entry, payload = next_step(Step(ledger.entries[-1], ledger.payload), outcome, at, key, reverts, trail)
    return Ledger(ledger.entries.append(entry), payload)


def _trail_since(ledger: Ledger, payload: Slot) -> Trail | None:
    """The edits since the last entry that left this payload, if one did."""
    if payload is ABSENT or payload is ledger.payload:
        return None
    wanted, entries = digest(payload), ledger.entries
    found = next((n for n in reversed(range(len(entries))) if entries[n].after == wanted), None)
    return None if found is None else trail_of(entries[found + 1 :])


def gather(steps: Iterable[Step]) -> Ledger:
    entries = []
    payload = None
    for step in steps:
        entries.append(step.entry)
        payload = step.payload
    return Ledger(pvector(entries), payload)


def steps_of(ledger: Ledger) -> Iterator[Step]:
    """A ledger was checked as it was made, so this only patches."""
    payload = ledger.entries[0].content["payload"]
    for entry in ledger.entries:
        payload = patch(payload, entry.edits)
        yield Step(entry, payload)


def lines_in(data: object) -> Iterable[object]:
    lines = data.get("entries") if isinstance(data, dict | JsonMap) else data
    if isinstance(lines, str | bytes | Result) or not isinstance(lines, Iterable | JsonList):
        raise Refusal("bad_record", "expected a Ledger, its JSON, or a list of its entries")
    return lines


def no_such_entry(length: int) -> Refusal:
    return Refusal("missing_entry", f"there is no such entry: they are numbered from 0 to {length - 1}")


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


@total
def verify(
    ledger: Ledger | Iterable[object],
    *,
    head: Head | str | None = None,
    key: Key = None,
    rejudge: bool = False,
) -> Head:
    """Check every hash and link, and replay every edit. A failure's message starts with the first bad entry.

    It takes a `Ledger`, its JSON, or any stream of entries. `head` may be an earlier one.
    With `rejudge`, the head's `by_grants` lists the entries that could be checked only against their grants.
    """
    lines = ledger.entries if isinstance(ledger, Ledger) else lines_in(ledger)
    kept = None if head is None else read_head(head)
    last, found = verified(checked_steps(lines, secret=secret_of(key), rejudge=rejudge, head=kept))
    if isinstance(ledger, Ledger) and digest(ledger.payload) != last.after:
        raise Refusal("bad_replay", f"entry {last.number}: it does not lead to the ledger's `payload`")
    return found


@total
def payload_at(ledger: Ledger, number: int) -> Json:
    """The payload as an entry left it. Entry 0 is the start."""
    return step_numbered(steps_of(expect(Ledger, "ledger", ledger)), number).payload


def step_numbered(steps: Iterable[Step], number: object) -> Step:
    length = 0
    for step in steps:
        if type(number) is int and step.entry.number == number:
            return step
        length += 1
    raise no_such_entry(length)


def verified(steps: Iterable[Step]) -> tuple[Entry, Head]:
    """Go through checked steps, of which there is at least one. Gives the last entry and its head."""
    by_grants = []
    for step in steps:
        by_grants += [step.entry.number] if step.by_grants else []
    return step.entry, evolve(step.entry.head, by_grants=tuple(by_grants))
