import json
import pickle
from datetime import datetime

import pytest
from attrs import evolve

import payload_fx as fx
from payload_fx.values import digests
from tests.ledger.support import NOON, answer, lines_of, start, update, verify_independently, write


def test_an_entry_gives_back_its_outcome():
    first = start({"a": 1, "b": 1, "text": "x" * 200})
    ledger = write(first, update(a=2))
    reply = {**update(a=3, b=3, text="short", new=1), "reasoning": "why"}
    outcome = answer(ledger.payload, reply, handed=first.payload, write=["*", "!b"]).unwrap()
    assert outcome.blocked and outcome.conflicts and outcome.notes and outcome.findings
    stored = fx.record(ledger, outcome, at="2026-03-01T13:00+01:00").unwrap()
    entry = fx.Ledger.from_json(json.loads(json.dumps(stored.to_json()))).unwrap().entries[2]
    assert (entry.number, entry.kind, entry.time) == (2, "reply", NOON)
    assert (entry.agent, entry.reasoning, entry.previous) == ("writer", "why", ledger.head.hash)
    assert entry.outcome(ledger.payload).unwrap() == outcome
    assert entry.outcome(first.payload).failure().code == "bad_option"
    assert len(ledger.entries) == 2


def test_records_travel():
    ledger = write(start({"secret": "hunter2"}), update(secret="hunter3"))
    assert pickle.loads(pickle.dumps(ledger)) == ledger
    for value in (ledger, ledger.head, ledger.entries[1], fx.blame(ledger, "secret").unwrap()):
        assert type(value).from_json(json.loads(json.dumps(value.to_json()))).unwrap() == value
        assert "hunter" not in repr(value)
    assert fx.Head.from_json(str(ledger.head)).unwrap() == ledger.head


def test_next_entry_needs_only_the_last_line():
    ledger = write(start({"a": 1}, key="k"), update(a=2), key="k")
    outcome = answer(ledger.payload, update(a=3)).unwrap()
    expected = fx.record(ledger, outcome, at=NOON, key="k").unwrap().entries[-1]
    for last in (ledger.entries[-1], ledger.entries[-1].to_json(), lines_of(ledger)[-1]):
        assert fx.next_entry(last, outcome, at=NOON, key="k").unwrap() == expected
    assert fx.next_entry(lines_of(ledger)[0], outcome, at=NOON, key="k").failure().code == "stale_outcome"


def test_what_cannot_be_recorded():
    ledger, signed = start({"a": 1}), start({"a": 1}, key=b"k")
    outcome = answer({"a": 1}, update(a=2)).unwrap()
    for code, result in [
        ("stale_outcome", fx.record(start({"a": True}), outcome, at=NOON)),
        ("bad_record", fx.record(ledger, evolve(outcome, edits=()), at=NOON)),
        ("not_json", fx.record(ledger, evolve(outcome, reasoning="\ud800"), at=NOON)),
        ("bad_option", fx.record(ledger, outcome, at=datetime(2026, 1, 1))),
        ("bad_option", fx.record(ledger, answer({"a": 1}, update(a=2)), at=NOON)),
        ("bad_option", fx.record(None, outcome, at=NOON)),
        ("bad_option", fx.start_ledger({}, at=NOON, key="")),
        ("not_json", fx.start_ledger({"a": float("nan")}, at=NOON)),
        ("wrong_key", fx.record(signed, outcome, at=NOON)),
        ("wrong_key", fx.record(signed, outcome, at=NOON, key="other")),
        ("wrong_key", fx.record(ledger, outcome, at=NOON, key="k")),
    ]:
        assert result.failure().code == code


@pytest.mark.parametrize("data", [None, 1, "text", {}, [], [1], [{"number": 0}], {"entries": ["{}"]}])
def test_other_data_is_no_ledger(data):
    assert fx.Ledger.from_json(data).failure().code == fx.verify(data).failure().code


def test_null_counts_as_an_empty_object():
    ledger = write(start(None), update(a=1))
    ledger = write(ledger, [{"op": "replace", "path": "", "value": None}], form="json-patch")
    assert ledger.payload == {}
    ledger = write(ledger, update(b=1))
    assert fx.verify(ledger, rejudge=True).unwrap().length == 4


def test_the_payload_is_spelled_as_a_replay_spells_it():
    outcome = answer({"b": 1.0, "a": 1}, update(c=1)).unwrap()
    ledger = fx.record(start({"a": 1, "b": 1}), outcome, at=NOON).unwrap()
    assert fx.dumps(ledger.payload) == fx.dumps(fx.payload_at(ledger, 1).unwrap()) == '{"a":1,"b":1,"c":1}'


def test_awkward_text_stays_on_its_line():
    text = "\n\r\x00\x85\u2028\u2029\ufeff\x1b[2J😀"
    ledger = write(start({text: text}), {text: text * 2}, form="whole", agent=text)
    lines = "\n".join(lines_of(ledger)).splitlines()
    assert fx.verify(lines, rejudge=True).unwrap() == ledger.head
    assert verify_independently(lines)[1] == {text: text * 2}


@pytest.mark.parametrize("limits", [fx.Limits(), fx.Limits(depth=200, digits=6000)])
def test_values_at_the_limits(limits):
    def nested(value):
        for _ in range(limits.depth):
            value = {"a": value}
        return value

    wide = 10**limits.digits - 1
    handoff = fx.hand_off(nested(wide), {"read": ["*"], "write": ["*"]}, limits=limits).unwrap()
    outcome = fx.hand_back(handoff, nested(wide - 1), form="whole").unwrap()
    ledger = fx.record(start(handoff.payload), outcome, at=NOON).unwrap()
    ledger, _ = fx.revert(fx.Ledger.from_json(ledger.to_json()).unwrap(), 1, at=NOON).unwrap()
    assert fx.verify(ledger, rejudge=True).unwrap().length == 3
    assert pickle.loads(pickle.dumps(ledger)).payload == handoff.payload


def test_a_small_change_does_not_rehash_or_store_the_payload(monkeypatch):
    first = start({"items": [{"id": n, "price": n} for n in range(5000)]})
    ledger = write(first, {"updateElements": {"items[7].price": -1}})
    outcome = answer(
        ledger.payload, {"updateElements": {"items[9].price": -1}}, handed=first.payload
    ).unwrap()
    hashed, sha256 = [], digests.sha256
    monkeypatch.setattr(digests, "sha256", lambda data: hashed.append(data) or sha256(data))
    entry = fx.record(ledger, outcome, at=NOON).unwrap().entries[-1]
    assert 0 < len(hashed) < 10
    assert len(entry.line) < 1200
