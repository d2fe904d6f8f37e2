"""The exact bytes and fields of an entry in format 1."""

import hashlib
import hmac

import payload_fx as fx
from tests.ledger.exact import EVERYTHING
from tests.ledger.support import NOON, answer, lines_of, start, update, versions


def test_the_bytes_of_a_signed_line():
    key_id = hmac.digest(b"k", b"payload_fx key id", "sha256").hex()[:16]
    body = (
        '{"format":"payload_fx ledger","version":1,"number":0,"kind":"start",'
        '"time":"2026-03-01T12:00:00+00:00","agent":null,"payload":["é\\u2028\\u0085"],"before":null,'
        f'"after":"{fx.digest(["é" + chr(0x2028) + chr(0x85)]).unwrap()}","previous":null,"key_id":"{key_id}"'
    )
    body += f',"mac":"{hmac.digest(b"k", body.encode(), "sha256").hex()}"'
    line_hash = hashlib.sha256(body.encode()).hexdigest()
    ledger = start(["é\u2028\x85"], key="k")
    assert lines_of(ledger) == [f'{body},"hash":"{line_hash}"}}']
    assert (repr(ledger), ledger.head.to_json()) == (
        f"Ledger(1:{line_hash})",
        {"length": 1, "hash": line_hash},
    )


def test_what_an_entry_tells():
    ledger = start({"a": 1})
    handoff = fx.hand_off({"a": 1, "b": 1}, EVERYTHING | {"agent": "clerk"}).unwrap()
    sent = update(a=2) | {"reasoning": "why", "stray": 1}
    options = {"current": ledger.payload, "on_conflict": "overwrite", "ignore_stray_keys": True}
    outcome = fx.hand_back(handoff, sent, **options).unwrap()
    ledger = fx.record(ledger, outcome, at="2026-03-01T12:00:00Z").unwrap()
    assert fx.verify(ledger, rejudge=True).unwrap() == ledger.head
    first = ledger.entries[0]
    assert (first.kind, first.edits, first.agent, first.previous, first.reverts) == ("start", (), *[None] * 3)
    for entry in (ledger.entries[1], fx.Entry.from_json(ledger.entries[1].to_json()).unwrap()):
        assert (entry.kind, entry.time, entry.agent, entry.reasoning) == ("reply", NOON, "clerk", "why")
        assert (entry.before, entry.previous, entry.edits) == (first.after, first.hash, outcome.edits)
        assert entry.outcome({"a": 1}).unwrap() == outcome


def test_an_entry_keeps_the_form_and_a_null_member():
    ledger = versions({"a": 1}, {"a": None})
    assert ledger.entries[1].outcome({"a": 1}).unwrap().form == "whole"
    outcome = answer({"a": 1}, update(a=None)).unwrap()
    assert fx.record(start({"a": 1}), outcome, at=NOON).unwrap().payload == {"a": None}


def test_what_wider_limits_let_in_can_be_read_back():
    limits, before = fx.Limits(digits=5000, segments=200), {"a": 10**4500}
    handoff = fx.hand_off(before, {"write": ["a", ".".join("k" * 150)]}, limits=limits).unwrap()
    outcome = fx.hand_back(handoff, update(a=1)).unwrap()
    ledger = fx.record(start(handoff.payload), outcome, at=NOON).unwrap()
    assert fx.Ledger.from_json(ledger.to_json()).unwrap().entries[1].outcome(before).unwrap() == outcome
