import json
import os
import subprocess
import sys

import pytest
from attrs import evolve

import payload_fx as fx
from payload_fx.store import LedgerFile
from tests.ledger.support import (
    FIXTURE,
    FIXTURE_KEY,
    NOON,
    VERIFIER,
    answer,
    fault,
    lines_of,
    rewritten,
    start,
    update,
    verify_independently,
    write,
)

FIXTURE_HEAD = "7:398c268ecf2a6baf0111e7249b9a64804dfd527857d2a0b252945d12735b056d"


def three_entries(key=None):
    return write(write(start({"a": 1, "é": 1.0}, key=key), update(a=2), key=key), update(a=3), key=key)


def test_version_1_still_opens():
    """The file stands for ledgers that users hold. It is never made again."""
    file = LedgerFile(FIXTURE, key=FIXTURE_KEY)
    assert str(file.verify(rejudge=True).unwrap()) == FIXTURE_HEAD
    ledger = file.read().unwrap()
    outcomes = [e.outcome(fx.payload_at(ledger, e.number - 1).unwrap()).unwrap() for e in ledger.entries[1:]]
    for part in ("blocked", "conflicts", "withheld", "notes", "findings", "verdicts"):
        assert any(getattr(outcome, part) for outcome in outcomes)
    assert {edit.op for entry in ledger.entries for edit in entry.edits} == {
        "add",
        "update",
        "delete",
        "move",
    }
    assert [fx.payload_at(ledger, n).unwrap()["serial"] for n in (5, 6)] == [2**70 + 1, 2**70]
    assert fx.verify(
        write(ledger, update(more=1), key=FIXTURE_KEY), key=FIXTURE_KEY, head=FIXTURE_HEAD
    ).unwrap()


def test_the_example_verifier_runs_alone():
    def run(*arguments, key):
        command = [sys.executable, "-I", "-S", VERIFIER, FIXTURE, *arguments]
        return subprocess.run(command, env=os.environ | {"LEDGER_KEY": key}, capture_output=True, text=True)

    assert run(FIXTURE_HEAD, key=FIXTURE_KEY).stdout == FIXTURE_HEAD + "\n"
    assert run(key="other").stderr == "entry 0: its HMAC is wrong\n"
    assert run("1" + FIXTURE_HEAD, key="").returncode == 1


def test_a_newer_version_is_refused():
    lines = rewritten(lines_of(three_entries()), 1, version=3)
    assert fault(fx.verify(lines)) == ("newer_version", 1)
    assert "upgrade" in fx.Ledger.from_json(lines).failure().message


def test_any_one_byte_of_a_file(tmp_path):
    """It verifies with no key at hand, so that the HMAC's own bytes are seen to be covered."""
    data = "".join(line + "\n" for line in lines_of(three_entries("k"))[:2]).encode()
    file = LedgerFile(tmp_path / "ledger")
    file.path.write_bytes(data)
    with file.path.open("r+b", buffering=0) as raw:
        for offset, byte in enumerate(data):
            for other in (byte ^ 1, byte ^ 0x20, byte ^ 0x80):
                raw.seek(0)
                raw.write(data[:offset] + bytes([other]) + data[offset + 1 :])
                code, number = fault(file.verify())
                assert number == data.count(b"\n", 0, offset) and code != "torn_line"


def test_respelling_is_a_change():
    first, *rest = lines_of(three_entries())
    for old, new in [("1.0", "1"), ('"a":1,"é":1.0', '"é":1.0,"a":1'), ("é", "\\u00e9"), ('"a":', '"a": ')]:
        assert fault(fx.verify([first.replace(old, new), *rest])) == ("bad_hash", 0)


def test_a_kept_head_still_holds_as_the_ledger_grows():
    ledger = three_entries()
    assert fx.verify(ledger, head=ledger.entries[1].head).unwrap() == ledger.head
    assert fx.verify(ledger, head="3").failure().code == "bad_head"


def test_keys():
    signed = three_entries("k")
    assert fx.verify(signed).unwrap() == fx.verify(signed, key=b"k").unwrap()
    assert fault(fx.verify(signed, key="other")) == ("wrong_key", 0)
    assert fault(fx.verify(three_entries(), key="k")) == ("wrong_key", 0)
    assert fault(fx.verify(rewritten(lines_of(signed), 2, key_id=None))) == ("bad_mac", 2)


@pytest.mark.parametrize(
    ("changes", "code"),
    [
        ({"edits": []}, "bad_replay"),
        ({"edits": [{"op": "update", "at": ["a"], "before": 7, "after": 2}]}, "bad_replay"),
        ({"edits": [{"op": "update", "at": "a"}]}, "bad_entry"),
        ({"before": "0" * 64}, "bad_replay"),
        ({"previous": "0" * 64}, "broken_chain"),
        ({"number": True}, "bad_entry"),
        ({"time": "noon"}, "bad_entry"),
        ({"kind": "start", "payload": {}}, "bad_entry"),
    ],
)
def test_a_fitting_hash_is_not_enough(changes, code):
    assert fault(fx.verify(rewritten(lines_of(three_entries()), 1, **changes))) == (code, 1)


def test_a_ledger_object_is_not_trusted():
    assert fault(fx.verify(evolve(three_entries(), payload=fx.freeze({}).unwrap()))) == ("bad_replay", 2)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policy": {"agent": "writer", "read": ["*"], "write": ["b"]}}, "at a: its policy does not allow"),
        ({"policy": {"agent": "writer", "read": ["*"], "write": ["*"], "scope": "/b"}}, "does not lead to"),
        ({"reply": update(a=9)}, "at a: its reply does not lead to this update"),
        ({"reply": "prose"}, "its reply is refused"),
        ({"agent": "another"}, "another agent's"),
        ({"handed": [{"op": "update", "at": ["a"], "before": 1, "after": 0}]}, "does not lead to"),
    ],
)
def test_rejudging_finds_what_should_not_have_got_in(changes, cause):
    lines = rewritten(lines_of(three_entries()), 1, **changes)
    assert fx.verify(lines).unwrap().length == 3
    assert fault(fx.verify(lines, rejudge=True)) == ("not_allowed", 1)
    assert cause in fx.verify(lines, rejudge=True).failure().message


def test_rejudging_minds_the_order_and_number_of_appends():
    lines = lines_of(write(start({"log": []}), {"newElements": {"log": [1, 2, 2]}}))
    for sent in ([2, 2, 1], [1, 2]):
        forged = rewritten(lines, 1, reply={"newElements": {"log": sent}})
        assert fault(fx.verify(forged, rejudge=True)) == ("not_allowed", 1)


def test_rejudging_ignores_wording_and_unknown_fields():
    lines = rewritten(lines_of(three_entries()), 1, notes=[{"new": "shape"}], findings=[7], later="field")
    assert fx.verify(lines, rejudge=True).unwrap().length == 3
    assert verify_independently(lines)[1]["a"] == 3


def test_rejudging_takes_withheld_edits_of_a_late_reply_whose_keys_were_in_another_order():
    handed = {"c": 1, "b": 1, "a": 1}
    ledger = write(start({"a": 1, "b": 1, "c": 1}), update(d=1))
    outcome = answer(ledger.payload, {}, handed=handed, form="whole").unwrap()
    kept = outcome.edits[:2]
    settled = evolve(outcome, edits=kept, payload=fx.patch(outcome.before, kept).unwrap())
    ledger = fx.record(ledger, settled, at=NOON).unwrap()
    assert json.loads(ledger.entries[2].line)["handed"] == [{"op": "delete", "at": ["d"], "before": 1}]
    assert fx.verify(ledger, rejudge=True).unwrap().length == 3


def test_rejudging_holds_a_revert_to_its_policy():
    ledger, _ = fx.revert(three_entries(), 2, at=NOON).unwrap()
    forged = rewritten(lines_of(ledger), 3, policy={"read": ["*"], "write": ["b"]})
    assert fault(fx.verify(forged, rejudge=True)) == ("not_allowed", 3)


def test_rejudging_holds_a_revert_to_the_entry_that_it_names(tmp_path):
    ledger = write(write(start({"a": 0, "b": 0}), update(a=1)), update(b=1))
    honest = lines_of(fx.revert(ledger, 1, at=NOON).unwrap()[0])
    other_value = [{"op": "update", "at": ["a"], "before": 1, "after": 9}]
    forgeries = [
        rewritten(honest, 3, reverts=2),
        rewritten(honest, 3, edits=other_value, after=fx.digest({"a": 9, "b": 1}).unwrap()),
    ]
    file = tmp_path / "ledger.jsonl"
    file.write_text("\n".join(honest))
    assert LedgerFile(file).verify(rejudge=True).unwrap() == fx.verify(iter(honest), rejudge=True).unwrap()
    for forged in forgeries:
        file.write_text("\n".join(forged))
        assert fx.verify(forged).unwrap().length == 4
        assert fault(fx.verify(iter(forged), rejudge=True)) == ("not_allowed", 3)
        assert fault(LedgerFile(file).verify(rejudge=True)) == ("not_allowed", 3)


def test_words_that_are_put_in_an_agents_mouth_fail_rejudging():
    lines = lines_of(write(start({"a": 1, "b": 1}), {**update(a=2), "reasoning": "Asked by the customer."}))
    blocked = write(start({"a": 1, "b": 1}), update(b=2), write=[]).entries[1].content["blocked"]
    for forgery in ({"reasoning": "Approved by legal."}, {"blocked": fx.thaw(blocked)}):
        assert fault(fx.verify(rewritten(lines, 1, **forgery), rejudge=True)) == ("not_allowed", 1)


def test_an_entry_without_edits_is_rejudged():
    lines = lines_of(write(start({"a": 1}), {}))
    assert fault(fx.verify(rewritten(lines, 1, form="nonsense"), rejudge=True)) == ("bad_entry", 1)
    assert fault(fx.verify(rewritten(lines, 1, reasoning="Said so."), rejudge=True)) == ("not_allowed", 1)


def test_the_key_does_not_extend_a_forged_last_entry():
    forged = {"limit": 10**6}
    lines = lines_of(start({"limit": 500}, key="k"))
    (line,) = rewritten(lines, 0, payload=forged, after=fx.digest(forged).unwrap())
    outcome = answer(forged, update(paid=True)).unwrap()
    assert fault(fx.next_entry(line, outcome, at=NOON, key="k")) == ("bad_mac", 0)
