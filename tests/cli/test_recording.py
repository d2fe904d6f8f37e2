"""`apply --ledger` on each store, and when it is stopped at the worst moments."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

import payload_fx as fx
from payload_fx.cli import payloads
from payload_fx.deciders import by_keywords
from payload_fx.ledger import chain
from payload_fx.session import Session
from payload_fx.store import LedgerFile
from tests.store.places import fixture_of

where = fixture_of(["file", "sqlite", "postgresql"])

APPLY = ["apply", "p.json", "r.json", "--read", "*", "--write", "*"]
IN_PLACE = [*APPLY, "--output", "p.json", "--ledger", "l.jsonl"]
STOPPED = """
import os, signal, sys
from payload_fx.cli import main
signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job starts with it ignored.
number, moment, replace = int(sys.argv[1]), sys.argv[2], os.replace
def stopping(source, target):
    is_output = os.path.basename(target) == "p.json"
    if is_output and moment == "before":
        os.kill(os.getpid(), number)
    replace(source, target)
    if is_output and moment == "after":
        os.kill(os.getpid(), number)
os.replace = stopping
sys.exit(main(sys.argv[3:]))
"""


@pytest.fixture(autouse=True)
def inputs(cli, put):
    put("p.json", {"paid": []})
    put("r.json", {"newElements": {"paid": [50]}})


def stopped(number, moment, *arguments):
    command = [sys.executable, "-c", STOPPED, str(int(number)), moment, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def require_landed_once():
    assert (
        json.loads(Path("p.json").read_text()) == {"paid": [50]} == LedgerFile("l.jsonl").payload().unwrap()
    )
    assert sorted(os.listdir()) == ["l.jsonl", "l.jsonl.lock", "p.json", "r.json"]


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_until_the_output_is_written_and_the_user_is_told(number):
    ran = stopped(number, "before", *IN_PLACE)
    assert ran.returncode and "entry 1" in ran.stderr
    require_landed_once()


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_killed_command_is_finished_by_running_it_again(cli, moment):
    assert stopped(signal.SIGKILL, moment, *IN_PLACE).returncode == -signal.SIGKILL
    again = cli(*IN_PLACE)
    assert again.status == 0 and "entry 1" in again.err
    require_landed_once()
    assert cli(*IN_PLACE).status == 0
    assert LedgerFile("l.jsonl").payload().unwrap() == {"paid": [50, 50]}, "a finished one may be repeated"


def test_it_shares_a_ledger_with_a_session(cli, put, where):
    onto = [*APPLY, "--ledger", where, "--id", "case-7"]
    assert [cli(*onto, "--request-id", "a").status for _ in range(2)] == [0, 0]
    with Session.open(store=where, id="case-7").unwrap() as session:
        session.edit(lambda payload: payload["paid"].append(1), by="ops").unwrap()
        assert cli(*onto).status == 0
        put("r.json", "{oops")
        assert cli(*onto).complaint.startswith("r.json")
        put("p.json", {"paid": ["by hand"]})
        assert cli(*onto).complaint.startswith("p.json")
        kinds = [entry.kind for entry in session.ledger().unwrap().entries]
        assert (kinds, session.payload) == (
            ["start", "reply", "host", "reply", "refused"],
            {"paid": [50, 1, 50]},
        )


def test_it_reads_only_the_end_of_a_long_ledger(cli, put, monkeypatch):
    assert cli(*IN_PLACE).status == 0
    file, read, read_entry = LedgerFile("l.jsonl"), [], chain.read_entry
    early = put("early.json", Path("p.json").read_text())
    for n in range(150):
        file.append(lambda now: fx.apply_agent_change_request(now, {"updateElements": {"n": n}})).unwrap()  # noqa: B023
    assert cli(*IN_PLACE).status == 0
    monkeypatch.setattr(chain, "read_entry", lambda line: read.append(line) or read_entry(line))
    assert cli(*IN_PLACE).status == 0 and read == []
    late = cli("apply", early, *APPLY[2:], "--ledger", "l.jsonl")
    assert (late.status, late.err) == (0, "")
    assert file.verify(rejudge=True).unwrap().length == 155


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has files without a name")
@pytest.mark.parametrize("ledger", [[], ["--ledger", "l.jsonl"]])
def test_a_command_that_is_killed_as_it_writes_leaves_no_copy_of_the_payload(put, ledger):
    put("p.json", {"paid": [], "name": "Lovelace"})
    script = """
import os, sys
from payload_fx.cli import main
write = os.write
def dying(descriptor, data):
    count = write(descriptor, data)
    if b'"name": "Lovelace"' in bytes(data):
        os.kill(os.getpid(), 9)
    return count
os.write = dying
main(sys.argv[1:])
"""
    ran = subprocess.run([sys.executable, "-c", script, *APPLY, "--output", "p.json", *ledger])
    assert ran.returncode == -signal.SIGKILL
    assert {name for name in os.listdir() if b"Lovelace" in Path(name).read_bytes()} == {
        "p.json",
        *ledger[1:],
    }


@pytest.mark.parametrize("ledger", [[], ["--ledger", "l.jsonl"]])
def test_no_lock_is_held_when_another_writer_changes_what_is_under_review(cli, put, monkeypatch, ledger):
    text, asked = "A long report. " * 40, []
    put("p.json", {"a": text, "b": "Short."})
    put("r.json", {"a": "Cut.", "b": "Cut."})
    put("other.json", {"b": text})
    options = [*APPLY[3:], "--form", "partial", "--output", "p.json", *ledger]

    def decider(request):
        for lock in Path().glob("*.lock"):
            with FileLock(lock, timeout=0):
                pass
        asked.append(len(request.questions))
        if len(asked) == 1:
            assert cli("apply", "p.json", "other.json", *options).status == 0
        return by_keywords(request)

    monkeypatch.setattr(payloads, "decider_named", lambda _: decider)
    ran = cli("apply", "p.json", "r.json", *options, "--review", "--on-conflict", "overwrite", "--json")
    assert asked == [1, 2] and ran.json["payload"] == {"a": "Cut.", "b": "Cut."}
