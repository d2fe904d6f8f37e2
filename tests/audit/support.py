import os
from datetime import timedelta

from attrs import evolve

import payload_fx as fx
from payload_fx.store import open_store
from tests.ledger.support import NOON, answer

CLAIM = {
    "claimant": {"name": "Ada", "iban": "DE02120300000000202051"},
    "items": [{"id": "a", "amount": 5}, {"id": "b", "amount": 7}],
    "payout": 0,
}
ASSESSOR = fx.Policy(
    agent="assessor",
    read=["*", "!claimant.iban"],
    write=["items", "payout"],
    rules=[{"at": "payout", "max": 50, "else": "ask"}],
)
PAYER = fx.Policy(agent="payer", read=["claimant", "items"], mask={"claimant.iban": {"last": 4}})


def rewrite(ledger, at, value):
    """The ledger with an entry that writes a container whole, in one edit."""
    old = ledger.payload
    for segment in at:
        old = old[segment]
    edits = (fx.Edit("update", at, old, fx.freeze(value).unwrap()),)
    outcome = answer(ledger.payload, {}).unwrap()
    outcome = evolve(outcome, edits=edits, payload=fx.patch(ledger.payload, edits).unwrap())
    return fx.record(ledger, outcome, at=NOON).unwrap()


def stamp(ledger):
    """Entry N is written N days after the start."""
    at = NOON + timedelta(days=len(ledger.entries))
    return {"at": at} | ({"seed": os.urandom(16)} if ledger.format == 2 else {})


def begin(payload, format=2, id="case-7"):
    more = {"format": 2, "id": id, "seed": os.urandom(16)} if format == 2 else {}
    return fx.start_ledger(payload, at=NOON, **more).unwrap()


def reply(ledger, policy, sent, *, handed=None, form="request", context=None, **options):
    handoff = fx.hand_off(ledger.payload if handed is None else handed, policy).unwrap()
    result = fx.hand_back(handoff, sent, form=form, current=ledger.payload, **options)
    given = stamp(ledger) | ({"context": context} if context else {})
    if (outcome := result.value_or(None)) is None:
        return fx.record_refusal(
            ledger, handoff, sent, result.failure(), form=form, **options, **given
        ).unwrap()
    return fx.record(ledger, outcome, **given).unwrap()


def read(ledger, policy, *paths):
    handoff = fx.hand_off(ledger.payload, policy).unwrap()
    return fx.record_read(ledger, handoff, paths or ("",), **stamp(ledger)).unwrap()


def case():
    """One entry of each kind but `erase`."""
    ledger = read(begin(CLAIM), PAYER, "claimant")
    first = ledger.payload
    without_a = {**CLAIM, "items": CLAIM["items"][1:]}
    ledger = fx.record_edit(ledger, without_a, by="Grace", reasoning="Twice", **stamp(ledger)).unwrap()[0]
    late = {"updateElements": {"items[1].amount": 8, "payout": 90, "claimant.name": "Bo"}, "reasoning": "Why"}
    ledger = reply(ledger, ASSESSOR, late, handed=first, context={"trace": {"id": "t1"}, "try.no": 2})
    ledger = fx.record_approval(ledger, ledger.entries[3].holds[0], by="Grace", **stamp(ledger)).unwrap()[0]
    ledger = reply(ledger, ASSESSOR, "{oops")
    return fx.revert(ledger, 2, agent="ops", **stamp(ledger)).unwrap()[0]


def stored(ledger, where, id=None):
    store = open_store(where).unwrap()
    with store.writing(id or ledger.id or "default", create=True) as writer:
        writer.append([entry.line for entry in ledger.entries])
    store.close()
    return where


def answers(results):
    return [result.unwrap() for result in results]
