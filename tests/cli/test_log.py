import json
import os
import re
from pathlib import Path

import pytest

from payload_fx.cli import ledgers
from tests.cli.samples import HOSTILE, LATE, PAYLOAD, RETITLE, RETITLED

CURRENT = {**RETITLED, "tags": ["sea", "moon"]}


def rewrite(file, change):
    Path(file).write_bytes(change(Path(file).read_bytes()))


def head_in(ran):
    return re.search(r"Head: (\S+)", ran.out)[1]


def test_late_replies_land_on_the_head(cli, ledger):
    assert cli("log", "replay", ledger).json == CURRENT
    assert cli("log", "replay", ledger, "--at", 0).json == PAYLOAD
    assert cli("log", "replay", "-", "--at", 1, stdin=Path(ledger).read_text()).json == RETITLED
    for command in ("replay", "show"):
        assert "from 0 to 3" in cli("log", command, ledger, "--at", 4).complaint


def test_a_conflict_is_kept_overwritten_or_refused(apply, ledger):
    assert apply(LATE, "--ledger", ledger, "--check").status == 1
    before = Path(ledger).read_bytes()
    assert "draft.title" in apply(LATE, "--ledger", ledger, "--on-conflict", "fail").complaint
    assert Path(ledger).read_bytes() == before
    ran = apply(LATE, "--ledger", ledger, "--on-conflict", "overwrite", "--output", "new.json")
    assert "Recorded as entry 5 of run.jsonl" in ran.out
    assert json.loads(Path("new.json").read_text())["draft"]["title"] == "Neap"


def test_bad_input_records_nothing(apply):
    assert "not valid JSON" in apply("{", "--ledger", "new.jsonl").complaint
    assert "no such file" in apply(RETITLE, "--ledger", "new.jsonl", "--output", "no/out.json").complaint
    assert (
        "overwrite the ledger" in apply(RETITLE, "--ledger", "new.jsonl", "--output", "./new.jsonl").complaint
    )
    assert "standard input" in apply(RETITLE, "--ledger", "-").complaint
    assert apply(RETITLE, "--ledger", "").complaint == '"": is a directory'
    assert not Path("new.jsonl").exists()
    assert apply(RETITLE, "--ledger", "payload.json").complaint.startswith("payload.json: entry 0")
    assert json.loads(Path("payload.json").read_text()) == PAYLOAD


def test_an_output_that_fails_late_says_that_the_reply_was_recorded(apply, ledger, monkeypatch):
    def fail(*_):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr(os, "replace", fail)
    assert apply(RETITLE, "--ledger", ledger, "--output", "new.json").complaint.endswith("as entry 4")


def test_verify_says_what_it_has_shown(cli, ledger):
    ran = cli("log", "verify", ledger)
    assert (ran.status, ran.err) == (0, "")
    assert ran.out.startswith("run.jsonl: verified\nEntries 0 to 3")
    assert "would not show" in ran.out
    again = cli("log", "verify", ledger, "--head", head_in(ran), "--rejudge")
    assert again.status == 0
    assert "judged again" in again.out
    assert "would not show" not in again.out
    rewrite(ledger, lambda data: b"".join(data.splitlines(keepends=True)[:-1]))
    assert cli("log", "verify", ledger).status == 0
    assert cli("log", "verify", ledger, "--head", head_in(ran)).status == 1


@pytest.mark.parametrize(
    ("damage", "entry"),
    [(lambda data: data.replace(b"gold", b"bold"), 1), (lambda data: data[:-30], 3), (lambda data: b"", 0)],
)
def test_verify_exits_1_on_any_fault(cli, ledger, damage, entry):
    rewrite(ledger, damage)
    ran = cli("log", "verify", ledger)
    assert ran.status == 1
    assert ran.out.startswith(f"run.jsonl: failed: entry {entry}: ")


@pytest.mark.parametrize(
    "command", [["verify"], ["show"], ["replay"], ["report"], ["blame", "a"], ["revert", 1]]
)
def test_a_ledger_that_cannot_be_opened_is_bad_input(cli, command):
    Path("folder").mkdir()
    for file in ("missing", "folder"):
        assert cli("log", command[0], file, *command[1:]).complaint.startswith(f"{file}: ")
    assert os.listdir() == ["folder"]


def test_a_malformed_head_is_bad_input(cli, ledger):
    assert cli("log", "verify", ledger, "--head", "abc").complaint.startswith("--head: ")


def test_a_ledger_survives_an_editor(cli, ledger):
    rewrite(ledger, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"))
    assert cli("log", "verify", ledger).status == 0
    assert cli("log", "replay", ledger).json == CURRENT


def test_a_torn_line_is_reported_and_set_aside(cli, apply, ledger):
    rewrite(ledger, lambda data: data[:-30])
    for command in ("show", "replay"):
        ran = cli("log", command, ledger)
        assert ran.status == 0
        assert ran.err.startswith("payload-fx: run.jsonl: entry 3: its line is torn")
    assert "run.jsonl.torn-1" in apply(LATE, "--ledger", ledger).err
    assert cli("log", "verify", ledger).status == 0


def test_a_long_check_shows_progress(cli, ledger, monkeypatch):
    monkeypatch.setattr(ledgers, "_PATIENCE_SECONDS", 0)
    assert cli("log", "verify", ledger).err.endswith("Checked 100%\n")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert "Checking" in cli("log", "verify", ledger).err


def test_the_key_comes_from_the_environment(cli, apply, monkeypatch):
    monkeypatch.setenv("PAYLOAD_FX_LEDGER_KEY", "k" * 32)
    assert apply(RETITLE, "--ledger", "signed").status == 0
    assert "Every HMAC matches" in cli("log", "verify", "signed").out
    monkeypatch.setenv("PAYLOAD_FX_LEDGER_KEY", "j" * 32)
    assert cli("log", "verify", "signed").status == 1
    monkeypatch.setenv("PAYLOAD_FX_LEDGER_KEY", "")
    assert "is empty" in cli("log", "verify", "signed").complaint
    monkeypatch.delenv("PAYLOAD_FX_LEDGER_KEY")
    assert "no HMAC was checked" in cli("log", "verify", "signed").out
    assert "its key" in apply(RETITLE, "--ledger", "signed").complaint


def test_show_tells_each_step(cli, ledger):
    out = cli("log", "show", ledger).out
    assert re.findall(r"^(\d) .* UTC  (\S+)", out, re.MULTILINE) == [
        ("0", "(start)"),
        ("1", "writer"),
        ("2", "writer"),
        ("3", "editor"),
    ]
    assert {"Blocked", "Withheld", "Verdicts", "Conflicts"} <= set(out.split())
    one = cli("log", "show", ledger, "--at", 3).out
    assert one.startswith("3 ")
    assert out.endswith(one)


def test_blame_tells_who_when_and_why(cli, ledger):
    out = cli("log", "blame", ledger, "tags[1]").out
    assert re.fullmatch(
        r'3 .* UTC  editor  wrote tags\[1\]\n +Reasoning: Tagging.\n +\+ tags\[1\]  "moon"\n', out
    )
    assert re.findall(r"^\d", cli("log", "blame", ledger, "draft", "--history").out, re.MULTILINE) == [
        "0",
        "1",
    ]
    assert "at nowhere" in cli("log", "blame", ledger, "nowhere").complaint


def test_revert_adds_an_entry_and_keeps_later_changes(cli, ledger):
    assert (
        "Recorded as entry 4" in cli("log", "revert", ledger, 1, "--agent", HOSTILE, "--reason", HOSTILE).out
    )
    assert cli("log", "replay", ledger).json == {**PAYLOAD, "tags": ["sea", "moon"]}
    assert cli("log", "verify", ledger, "--rejudge").status == 0
    lines = cli("log", "show", ledger, "--at", 4).out.split("\n")
    assert "reverted entry 1" in lines[0]
    assert all(line.isprintable() and not line.startswith("forged") for line in lines)
    assert "already" in cli("log", "revert", ledger, 1).complaint


def test_an_edit_by_hand_is_not_lost_without_a_word(cli, put):
    put("reply.json", {"updateElements": {"a": 1}})
    command = ("apply", "payload.json", "reply.json", "--write", "a", "--ledger", "run.jsonl")
    put("payload.json", {"a": 0})
    assert cli(*command).err == ""
    assert cli(*command, "--output", "payload.json").err == ""

    put("payload.json", {"a": 1, "by_hand": True})
    assert "--output would lose" in cli(*command, "--output", "payload.json").complaint
    assert "by_hand" in Path("payload.json").read_text()
    ran = cli(*command)
    assert ran.status == 0 and "Recorded as entry 3" in ran.out
    assert "payload.json: no entry of run.jsonl left this payload" in ran.err


def test_a_late_reply_follows_the_entries_since_its_payload(cli, put):
    put("payload.json", {"l": ["x", "x", "x"]})
    options = ["--read", "*", "--write", "*", "--form", "json-patch", "--ledger", "run.jsonl", "--check"]
    for step in {"op": "remove", "path": "/l/0"}, {"op": "replace", "path": "/l/1", "value": "y"}:
        assert cli("apply", "payload.json", put("reply.json", [step]), *options).status == 0
    assert cli("log", "replay", "run.jsonl").json == {"l": ["y", "x"]}


def test_texts_are_merged_compared_and_reverted_by_their_parts(cli):
    text = "The roof is sound.\n\nThe floor was relaid in May.\n\nThe door sticks."
    for name, version in (
        ("a", text),
        ("b", text.replace("roof", "wall")),
        ("c", text.replace("door", "gate")),
    ):
        Path(name).write_text(json.dumps({"t": version}))
    assert "The [-roof-]{+wall+} is" in cli("diff", "a", "b").out
    options = ("--read", "*", "--write", "*", "--form", "whole", "--ledger", "t.jsonl", "--merge-text")
    assert cli("apply", "a", "b", *options).status == 0
    merged = cli("apply", "a", "c", *options, "--json").json["payload"]["t"]
    assert merged == text.replace("roof", "wall").replace("door", "gate")
    assert "[-wall-]{+roof+}" in cli("log", "revert", "t.jsonl", "1", "--merge-text").out
    assert cli("log", "verify", "t.jsonl", "--rejudge").status == 0


@pytest.mark.parametrize("before", [[], ["log"], ["log", "verify", "a"], ["log", "export", "a", "--format"]])
def test_a_misplaced_url_does_not_show_its_password(cli, before):
    ran = cli(*before, "postgresql://u:hunter2@/db")
    assert ran.status == 2 and "hunter2" not in ran.out + ran.err
