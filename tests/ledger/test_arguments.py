"""What the ledger's functions say of an argument that does not fit."""

from attrs import evolve
from returns.result import Success

import payload_fx as fx
from tests.ledger.exact import said, three_entries
from tests.ledger.support import NOON, answer, start, update


def test_what_is_said_of_a_misuse():
    ledger = three_entries()
    outcome = answer(ledger.payload, update(a=4)).unwrap()
    results = [
        fx.record(Success(ledger), outcome, at=NOON),
        fx.record(ledger, Success(outcome), at=NOON),
        fx.record(ledger, outcome, at="noon"),
        fx.record(start({}), outcome, at=NOON),
        fx.record(ledger, evolve(outcome, edits=()), at=NOON),
        fx.record(ledger, evolve(outcome, reasoning="\ud800"), at=NOON),
        ledger.entries[0].outcome({}),
        ledger.entries[1].outcome({}),
        fx.payload_at(ledger, 3),
        fx.blame(ledger, 1),
        fx.blame(ledger, "b"),
    ]
    assert list(map(said, results)) == [
        "bad_option: `ledger` must be of type Ledger, not Success; take it out of its Result",
        "bad_option: `outcome` must be of type Outcome, not Success; take it out of its Result",
        "bad_option: `at` is a time with a time zone, such as datetime.now(UTC)",
        "stale_outcome: the outcome was not made from the ledger's current payload; "
        "pass that payload to `hand_back` as `current`",
        "bad_record: the outcome's edits do not lead to its payload",
        "not_json: at reasoning: a string holds a lone surrogate, which is half of a Unicode character",
        "bad_option: entry 0 starts the ledger, and holds no outcome",
        "bad_option: `before` is not the payload that entry 1 found",
        "missing_entry: there is no such entry: they are numbered from 0 to 2",
        'bad_path: a path is text, such as "items[0].price"',
        "missing_path: at b: the payload has nothing here, and no entry wrote it",
    ]
