"""The ledger as a persistent value: starting it, adding to it, checking it, and looking back through it."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, TypeAlias

from attrs import evolve, field, frozen
from pyrsistent import PMap, PVector, pmap, pvector
from returns.result import Result

from payload_fx.edits.patch import invert, patch
from payload_fx.edits.trail import Trail
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import take_reply
from payload_fx.exchange.handoff import Handoff
from payload_fx.feedback.review import Review
from payload_fx.ledger import append
from payload_fx.ledger.append import Stamp, change_step, check_stamp
from payload_fx.ledger.chain import (
    check_link,
    checked_steps,
    entry_after,
    first_step,
    next_step,
    require_signed,
)
from payload_fx.ledger.entry import Entry, Head, Step, read_entry, read_head, restore_outcome, trail_of
from payload_fx.ledger.format1 import Key, after_in, secret_of
from payload_fx.ledger.held import find_held, waiting
from payload_fx.ledger.recall import citations
from payload_fx.ledger.requests import require_same, require_same_reply
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.problems import Problem, Refusal, attempt, expect, prefixed, total
from payload_fx.records import Pickled
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Plain, Slot, digest

Seeded: TypeAlias = bytes | str | None
"""16 or more random bytes, or their hex."""


@frozen(repr=False)
class Ledger(Pickled):
    """For the host alone: it holds the whole payload, and all that it ever held."""

    entries: PVector[Entry]
    payload: Json = field(eq=False)
    """What the entries lead to."""
    _requests: PMap[str, int] | None = field(default=None, init=False, eq=False)
    """The number of the entry with each request id. It is made when first needed, and handed on."""

    @property
    def format(self) -> Literal[1, 2]:
        return self.entries[-1].format

    @property
    def id(self) -> str | None:
        """`None` in format 1."""
        return self.entries[-1].ledger_id

    @property
    def pending(self) -> tuple[Pending, ...]:
        """The held edits that no entry has granted or denied, oldest first. Only format 2 can tell."""
        return tuple(held.pending for held in waiting(self.entries).values())

    def _requested(self, request_id: object) -> Entry | None:
        """The entry that has this request id, if one does."""
        if not isinstance(request_id, str):
            return None
        if (numbers := self._requests) is None:
            numbers = pmap({entry.request_id: entry.number for entry in self.entries if entry.request_id})
            object.__setattr__(self, "_requests", numbers)
        return self.entries[numbers[request_id] - self.entries[0].number] if request_id in numbers else None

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
def start_ledger(
    payload: object,
    *,
    at: datetime | str,
    key: Key = None,
    format: Literal[1, 2] = 1,
    id: str | None = None,
    seed: Seeded = None,
    context: object = None,
) -> Ledger:
    """A ledger whose entry 0 holds the payload. With a key, every entry carries an HMAC.

    Format 2 takes a random `seed`, and an `id` if you want to choose it. It fails with `bad_option` if the
    seed is missing or one of those comes without `format=2`, and as `freeze` does.

    >>> import os
    >>> ledger = start_ledger({}, at="2026-01-01T00:00Z", format=2, id="case-7", seed=os.urandom(16)).unwrap()
    >>> ledger.id, ledger.head.length
    ('case-7', 1)
    """
    if type(format) is not int or format not in (1, 2):
        raise Refusal("bad_option", "`format` is 1 or 2")
    if format == 2:
        return gather([append.first_step(payload, id, Stamp(at, key, seed, None, context))])
    if (id, seed, context) != (None, None, None):
        raise Refusal("bad_option", "an `id`, a `seed` or a `context` needs `format=2`")
    return gather([first_step(payload, at, key)])


@total
def record(
    ledger: Ledger,
    outcome: Outcome,
    *,
    at: datetime | str,
    key: Key = None,
    seed: Seeded = None,
    request_id: str | None = None,
    context: object = None,
    review: Review | None = None,
    reviewed_by: str | None = None,
) -> Ledger:
    """The ledger with one more entry. The outcome must have been made from its current payload.

    Format 2 takes a `seed`, and keeps the rest: of the `review`, its decider's model. A repeated `request_id`
    gives back the ledger as it is. It fails with `stale_outcome`, `wrong_key`, `request_reused`,
    `unknown_handoff`, or `old_format` if format 1 would drop something.

    >>> ledger = fx.start_ledger({"a": 1}, at="2026-01-01T00:00Z").unwrap()
    >>> handoff = fx.hand_off(ledger.payload, {"read": ["*"], "write": ["a"]}).unwrap()
    >>> outcome = fx.hand_back(handoff, {"a": 2}, form="partial").unwrap()
    >>> fx.thaw(record(ledger, outcome, at="2026-01-01T00:01Z").unwrap().payload)
    {'a': 2}
    """
    model = None if review is None else model_of(expect(Review, "review", review))
    stamp = Stamp(at, key, seed, request_id, context, reviewed_by, model)
    if expect(Ledger, "ledger", ledger).format == 2 and expect(Outcome, "outcome", outcome).approval:
        # The reasoning is the agent's, and must not stand under the approver's name.
        outcome = evolve(outcome, reasoning=None)
    return extend(ledger, outcome, stamp)


@total
def next_entry(
    last: object,
    outcome: Outcome,
    *,
    at: datetime | str,
    key: Key = None,
    seed: Seeded = None,
    context: object = None,
) -> Entry:
    """The entry that `record` would add, made from the last entry alone: an `Entry`, its JSON or its line.

    It fails as `record` does, and with `bad_mac` if the last entry was not written with the key. In format 2
    a late reply or an approval cites an earlier entry, so it takes `record`.

    >>> last = fx.start_ledger({"a": 1}, at="2026-01-01T00:00Z").unwrap().entries[-1].line
    >>> handoff = fx.hand_off({"a": 1}, {"read": ["*"], "write": ["a"]}).unwrap()
    >>> outcome = fx.hand_back(handoff, {"a": 2}, form="partial").unwrap()
    >>> next_entry(last, outcome, at="2026-01-01T00:01Z").unwrap().number
    1
    """
    entry, stamp = read_entry(last), Stamp(at, key, seed, None, context)
    check_stamp(entry, stamp)
    if (secret := secret_of(key)) is not None:
        with prefixed(f"entry {entry.number}: "):
            require_signed(entry, secret)
    if entry.format == 1:
        return entry_after(entry, outcome, at, key, None, None).entry
    return extend(
        Ledger(pvector([entry]), expect(Outcome, "outcome", outcome).before), outcome, stamp
    ).entries[-1]


def model_of(review: Review) -> str | None:
    return review.decision.model if review.decision else None


def hand_back_at_head(
    ledger: Ledger, handoff: object, reply: object, options: Options, handed: object = None
) -> Outcome:
    """Judge a reply against the ledger's payload, following the entries since its hand-off."""
    trail = _trail_since(ledger, expect(Handoff, "handoff", handoff).payload, handed)
    return take_reply(handoff, reply, options, ledger.payload, trail)


def extend(
    ledger: Ledger,
    outcome: Outcome,
    stamp: Stamp,
    reverts: int | None = None,
    *,
    handed: object = None,
    held_in: int | None = None,
    strict: bool = False,
) -> Ledger:
    last, outcome = last_step(ledger), expect(Outcome, "outcome", outcome)
    check_stamp(last.entry, stamp)
    if last.entry.format == 1:
        trail = _trail_since(ledger, outcome.handed, handed)
        return appended(ledger, next_step(last, outcome, stamp.at, stamp.key, reverts, trail))
    first, approval = ledger._requested(stamp.request_id), outcome.approval
    if first is not None:
        if reverts is not None:
            require_same(first, ("revert",), agent=outcome.agent, reverts=reverts)
        elif approval is not None:
            require_same(first, ("approval",), by=approval.by, granted=True, pending_id=approval.id)
        else:
            require_same_reply(first, outcome.agent, outcome.form, outcome.reply)
            require_same(first, ("reply",))
        return ledger
    fields: dict[str, object]
    if reverts is not None:
        kind, fields = "revert", {"reverts": reverts}
    elif approval is not None:
        kind, fields = "approval", {"by": approval.by, "granted": True, "form": outcome.form}
        fields |= {"pending_id": approval.id, "lifted": approval.lifted}
        # In format 1 an approval could be recorded without the outcome that held its edits.
        if stamp.reader or any(approval.id in entry.holds for entry in reversed(ledger.entries)):
            fields["held_in"] = find_held(ledger.entries, approval.id, held_in)
    else:
        kind, fields = "reply", {"form": outcome.form, "reply": outcome.reply}
        fields |= handed_field(ledger, outcome.handed, handed) | ({"strict": True} if strict else {})
    return appended(ledger, change_step(last, kind, outcome, fields, stamp))


def last_step(ledger: Ledger) -> Step:
    return Step(ledger.entries[-1], ledger.payload)


def appended(ledger: Ledger, step: Step) -> Ledger:
    longer, numbers = Ledger(ledger.entries.append(step.entry), step.payload), ledger._requests
    if numbers is not None and (request_id := step.entry.request_id):
        numbers = numbers.set(request_id, step.entry.number)
    object.__setattr__(longer, "_requests", numbers)
    return longer


def handed_field(ledger: Ledger, payload: Slot, number: object = None) -> dict[str, object]:
    """What an entry of format 2 says of the payload that was handed off: nothing, unless it is late."""
    position = _position_of(ledger, payload, number)
    return (
        {}
        if position in (None, len(ledger.entries) - 1)
        else {"handed": ledger.entries[position or 0].number}
    )


def _trail_since(ledger: Ledger, payload: Slot, number: object) -> Trail | None:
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


def position_in(ledger: Ledger, number: object) -> int:
    first, last = ledger.entries[0].number, ledger.entries[-1].number
    if type(number) is not int or not 0 <= number <= last:
        raise no_such_entry(last + 1)
    if number < first:
        raise Refusal(
            "missing_entry", f"entry {number} is needed, and the entries at hand begin with {first}"
        )
    return number - first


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
    entry, found = (
        ledger.entries[position],
        _found_by(ledger, ledger.payload, len(ledger.entries) - 1, position),
    )
    if entry.handed is None or entry.handed + 1 < ledger.entries[0].number:
        return restore_outcome(entry, found, None)
    return restore_outcome(
        entry, found, _found_by(ledger, found, position - 1, position_in(ledger, entry.handed + 1))
    )


def _found_by(ledger: Ledger, payload: Json, start: int, position: int) -> Json:
    """The payload that the entry at `position` found, given the one that the entry at `start` left."""
    for entry in reversed(ledger.entries[position : start + 1]):
        payload = patch(payload, invert(entry.edits_on(after=payload)))
    return payload


def gather(steps: Iterable[Step]) -> Ledger:
    entries = []
    payload = None
    for step in steps:
        entries.append(step.entry)
        payload = step.payload
    return Ledger(pvector(entries), payload)


def steps_of(ledger: Ledger) -> Iterator[Step]:
    """A ledger was checked as it was made, so this only patches."""
    first, *rest = ledger.entries
    is_whole = first.kind == "start"
    payload = first.content["payload"] if is_whole else _found_by(ledger, ledger.payload, len(rest), 1)
    yield Step(first, payload)
    for entry in rest:
        payload = patch(payload, entry.edits_on(before=payload))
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
    allow_erased: bool = False,
    id: str | None = None,
) -> Head:
    """Check every hash and link, and replay every edit. A failure's message starts with the first bad entry.

    It takes a `Ledger`, its JSON, or any stream of entries. `head` may be an earlier one.
    With `rejudge`, the head's `by_grants` and `cannot_tell` list the entries that were not judged in full.
    Its `erasures` lists the erase entries. One after `head` fails with `erased`, unless `allow_erased`, and
    a ledger with another `id` fails with `wrong_ledger`.

    >>> ledger = fx.start_ledger({"a": 1}, at="2026-01-01T00:00Z").unwrap()
    >>> verify(ledger.to_json(), head=ledger.head, rejudge=True).unwrap().length
    1
    """
    lines = ledger.entries if isinstance(ledger, Ledger) else lines_in(ledger)
    steps = checked_steps(
        lines,
        head=None if head is None else read_head(head),
        secret=secret_of(key),
        rejudge=rejudge,
        reverted=citations(lines) if rejudge and isinstance(lines, Sequence) else None,
        allow_erased=expect(bool, "allow_erased", allow_erased),
        id=id,
    )
    last, found = verified(steps)
    if isinstance(ledger, Ledger) and digest(ledger.payload) != last.after:
        raise Refusal("bad_replay", f"entry {last.number}: it does not lead to the ledger's `payload`")
    return found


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


def verified(steps: Iterable[Step]) -> tuple[Entry, Head]:
    """Go through checked steps, of which there is at least one. Gives the last entry and its head."""
    numbers: dict[str, list[int]] = {"by_grants": [], "cannot_tell": [], "erasures": []}
    for step in steps:
        if (name := "erasures" if step.entry.kind == "erase" else step.status) in numbers:
            numbers[name].append(step.entry.number)
    by_grants, cannot_tell, erasures = map(tuple, numbers.values())
    return step.entry, evolve(
        step.entry.head, by_grants=by_grants, cannot_tell=cannot_tell, erasures=erasures
    )
