"""Starting a ledger of either format, and adding an outcome to it."""

from datetime import datetime
from typing import Literal

from attrs import evolve
from pyrsistent import pvector

from payload_fx.feedback.review import Review
from payload_fx.ledger import append
from payload_fx.ledger.append import Stamp, change_step, check_stamp
from payload_fx.ledger.chain import entry_after, first_step, next_step, require_signed
from payload_fx.ledger.entry import Entry, read_entry
from payload_fx.ledger.format1 import Key, secret_of
from payload_fx.ledger.held import find_held
from payload_fx.ledger.late import handed_field, trail_since
from payload_fx.ledger.requests import require_same, require_same_reply
from payload_fx.ledger.value import Ledger, Seeded, appended, gather, last_step
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, prefixed, total
from payload_fx.values import ABSENT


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
        if outcome.handed is ABSENT:
            return appended(ledger, next_step(last, outcome, stamp.at, stamp.key, reverts, None))
        with trail_since(ledger, outcome.handed, handed) as trail:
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
