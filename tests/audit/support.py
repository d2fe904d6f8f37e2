from attrs import evolve

import payload_fx as fx
from tests.ledger.support import NOON, answer


def rewrite(ledger, at, value):
    """The ledger with an entry that writes a container whole, in one edit."""
    old = ledger.payload
    for segment in at:
        old = old[segment]
    edits = (fx.Edit("update", at, old, fx.freeze(value).unwrap()),)
    outcome = answer(ledger.payload, {}).unwrap()
    outcome = evolve(outcome, edits=edits, payload=fx.patch(ledger.payload, edits).unwrap())
    return fx.record(ledger, outcome, at=NOON).unwrap()
