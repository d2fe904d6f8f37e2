"""Ledgers that release 93e2af8 wrote open, verify and continue."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import payload_fx as fx
from payload_fx.store import LedgerFile
from tests.release import scenarios
from tests.release.scenarios import AT, FORMS, KEY
from tests.release.stored import FIXTURES, assert_continues, further_step, read_json

ENDS = read_json("ledgers/ends.json")
MISREAD = {
    f"{file.stem}-{name}": data
    for file in sorted((FIXTURES / "misread").glob("*.json"))
    for name, data in read_json(file).items()
}
each_ledger = pytest.mark.parametrize("name", ENDS)
each_misread = pytest.mark.parametrize("name", MISREAD)


def lines_of(name):
    return (FIXTURES / f"ledgers/{name}.jsonl").read_text(encoding="utf-8").splitlines()


def opened(name):
    return fx.Ledger.from_json(lines_of(name)).unwrap()


def key_of(name):
    return KEY if name == "signed" else None


def copy_of(name, folder):
    return Path(shutil.copy(FIXTURES / f"ledgers/{name}.jsonl", folder))


def file_of(data, folder):
    path = folder / "misread.jsonl"
    path.write_text("".join(f"{line}\n" for line in data["entries"]), encoding="utf-8")
    return path


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "payload_fx", *arguments], capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@each_ledger
def test_a_ledger_opens_whole(name):
    ledger = opened(name)
    assert {"head": str(ledger.head), "payload": fx.dumps(ledger.payload)} == ENDS[name]
    assert ledger.to_json()["entries"] == lines_of(name)
    for entry in ledger.entries[1:]:
        outcome = entry.outcome(fx.payload_at(ledger, entry.number - 1).unwrap()).unwrap()
        assert fx.digest(outcome.payload).unwrap() == entry.after


@pytest.mark.parametrize("form", FORMS)
def test_what_was_refused_is_still_on_record(form):
    ledger = opened(form)
    blocked, kept, overwrote, reverted, reviewed = (
        ledger.entries[n].outcome(fx.payload_at(ledger, n - 1).unwrap()).unwrap() for n in (1, 3, 4, 7, 8)
    )
    assert [each.path for each in blocked.blocked] == ["total"]
    clashes = [(each.path, each.overwritten) for o in (kept, overwrote, reverted) for each in o.conflicts]
    assert clashes == [("status", False), ("status", True), ("status", False)]
    assert [each.path for each in reviewed.withheld] == ["summary"]
    assert [change.entry.number for change in fx.history(ledger, "status").unwrap()] == [0, 1, 4]


@each_ledger
def test_a_ledger_verifies_and_continues(name):
    assert str(fx.verify(lines_of(name), key=key_of(name)).unwrap()) == ENDS[name]["head"]
    assert_continues(opened(name), key_of(name))


@each_ledger
def test_an_old_entry_can_be_reverted(name):
    ledger, key = opened(name), key_of(name)
    last = ledger.head.length - 1
    undone, _ = fx.revert(ledger, last, at=AT, key=key).unwrap()
    assert undone.payload == fx.payload_at(ledger, last - 1).unwrap()
    assert fx.verify(undone, key=key, rejudge=True).unwrap() == undone.head


def test_a_signed_ledger_refuses_another_key():
    assert fx.verify(lines_of("signed"), key="another").failure().code == "wrong_key"


@each_ledger
def test_a_ledger_file_continues(name, tmp_path):
    path = copy_of(name, tmp_path)
    stored, file = path.read_bytes(), LedgerFile(path, key=key_of(name))
    head = file.verify(rejudge=True).unwrap()
    assert str(head) == ENDS[name]["head"]
    entry, _ = file.append(lambda current: fx.freeze(current).map(further_step)).unwrap()
    file.revert(entry.number).unwrap()
    assert fx.dumps(file.payload().unwrap()) == ENDS[name]["payload"]
    assert file.verify(head=head, rejudge=True).unwrap().length == head.length + 2
    assert path.read_bytes().startswith(stored)


@each_ledger
def test_the_command_line_verifies_and_reverts(name, tmp_path, monkeypatch):
    monkeypatch.delenv("PAYLOAD_FX_LEDGER_KEY", raising=False)
    if key_of(name):
        monkeypatch.setenv("PAYLOAD_FX_LEDGER_KEY", KEY)
    path, ledger = copy_of(name, tmp_path), opened(name)
    last = ledger.head.length - 1
    command("log", "revert", path, str(last))
    command("log", "verify", path, "--rejudge", "--head", ENDS[name]["head"])
    assert json.loads(command("log", "replay", path)) == fx.thaw(fx.payload_at(ledger, last - 1).unwrap())


@pytest.mark.parametrize(("name", "form"), [*((form, form) for form in FORMS), ("signed", "operations")])
def test_the_same_steps_write_the_same_bytes(name, form):
    assert scenarios.plain_ledger(form, key_of(name)).to_json()["entries"] == lines_of(name)[:-1]


def test_numbers_and_a_scope_are_written_with_the_same_bytes():
    assert scenarios.python_numbers().to_json()["entries"] == lines_of("python-numbers")
    assert scenarios.scoped_ledger().to_json()["entries"] == lines_of("scoped")


def test_the_text_that_a_ledger_started_from_has_the_same_digest():
    assert fx.loads(scenarios.NUMBERS).bind(fx.digest).unwrap() == opened("text-numbers").entries[0].after


@each_misread
def test_a_ledger_with_a_misread_reply_verifies_and_continues(name):
    assert_continues(fx.Ledger.from_json(MISREAD[name]).unwrap())


@pytest.mark.parametrize("name", [name for name in MISREAD if name.startswith("idle_exclusion")])
def test_a_step_that_an_exclusion_now_stops_is_reported_as_checked_by_its_grants(name):
    head = fx.verify(MISREAD[name], rejudge=True).unwrap()
    assert head.by_grants == (() if name.endswith("real-slash-key") else (head.length - 1,))


@each_misread
def test_a_ledger_file_with_a_misread_reply_verifies(name, tmp_path):
    head = LedgerFile(file_of(MISREAD[name], tmp_path)).verify(rejudge=True).unwrap()
    assert head.length == len(MISREAD[name]["entries"])


@pytest.mark.parametrize("name", ["fenced_draft-think", "idle_exclusion-pointer-write", "wrong_revert-keep"])
def test_the_command_line_verifies_a_ledger_with_a_misread_reply(name, tmp_path, monkeypatch):
    monkeypatch.delenv("PAYLOAD_FX_LEDGER_KEY", raising=False)
    head = fx.Ledger.from_json(MISREAD[name]).unwrap().head
    said = command("log", "verify", file_of(MISREAD[name], tmp_path), "--rejudge")
    assert head.hash.encode() in said and b"by their grants alone" in said
