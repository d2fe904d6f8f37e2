import csv
import json
import os
import stat
from pathlib import Path

import pytest

from tests.audit.support import ASSESSOR, PAYER, begin, case, stored

CASE = case()


@pytest.fixture(params=["case.jsonl", "sqlite:///cases.db"])
def kept(request, cli):
    return stored(CASE, request.param)


def numbers(ran):
    assert ran.status == 0
    return [int(line.split()[0]) for line in ran.out.splitlines() if line[0].isdigit()]


def test_each_kind_of_entry_is_shown_verified_and_reported(cli, kept):
    shown = cli("log", "show", kept, "--id", "case-7")
    assert numbers(shown) == [*range(7)] and '"t1"' in shown.out and "line 1" in shown.out
    verified = cli("log", "verify", kept, "--rejudge", "--head", CASE.head)
    assert verified.status == 0 and '"case-7"' in verified.out
    assert cli("log", "report", kept, "--output", "page.html").status == 0
    assert "Grace" in Path("page.html").read_text()
    assert cli("log", "replay", kept).json == CASE.payload
    assert cli("log", "list", kept).out == "case-7\n"


def test_filters(cli, kept):
    assert numbers(
        cli("log", "show", kept, "--agent", "Grace", "--agent", "ops", "--since", "2026-03-04")
    ) == [4, 6]
    assert numbers(cli("log", "show", kept, "--context", "try.no=2", "--kind", "reply")) == [3]
    nothing = cli("log", "show", kept, "--until", "2026-02-01")
    assert numbers(nothing) == [] and nothing.err
    for option in ("--context", "trace"), ("--kind", "replies"), ("--since", "yesterday"):
        assert cli("log", "show", kept, *option).complaint


def test_history_and_who_was_shown(cli, kept):
    history = cli("log", "history", kept, "items[*].amount", "--since", "2026-03-02")
    assert numbers(history) == [2, 3, 6] and "7 -> 8" in history.out
    assert numbers(cli("log", "blame", kept, "items[1].amount")) == [3]
    shown = cli("log", "shown", kept, "**.iban")
    assert numbers(shown) == [1] and "***2051" in shown.out and "DE02" not in shown.out
    assert cli("log", "shown", kept, "**.ibn").complaint


def test_what_if(cli, kept, put):
    put("same.json", [ASSESSOR.to_json(), PAYER.replace(agent="payre").to_json()])
    same = cli("log", "what-if", kept, "--policy", "same.json")
    assert same.status == 0 and '"payer"' in same.out and '"payre"' in same.out
    put("other.yaml", 'assessor: {read: ["*"], write: [claimant]}')
    other = cli("log", "what-if", kept, "--policy", "other.yaml")
    assert other.status == 1 and all(
        path in other.out for path in ("payout", "claimant.name", "items[1].amount")
    )


def test_export(cli, kept):
    lines = cli("log", "export", kept, "--kind", "host").out.splitlines()
    assert [json.loads(line)["by"] for line in lines] == ["Grace"]
    assert cli("log", "export", kept, "--output", "a.CSV", "--path", "payout").status == 0
    with open("a.CSV", encoding="utf-8-sig") as file:
        assert [row["after"] for row in csv.DictReader(file)] == ["0", "90"]
    assert stat.S_IMODE(os.stat("a.CSV").st_mode) == 0o600
    assert cli("log", "export", kept, "--output", kept.removeprefix("sqlite:///")).complaint
    assert cli("log", "export", kept, "--output", "b.csv", "--path", "nowhere").complaint
    assert not Path("b.csv").exists()


def test_naming_a_ledger_wrongly(cli):
    url = stored(begin({}, id="other"), stored(CASE, "sqlite:///cases.db"))
    assert '"case-7", "other"' in cli("log", "verify", url).complaint
    assert cli("log", "verify", url, "--id", "none").complaint
    assert url in cli("log", "verify", "cases.db").complaint
    assert cli("log", "verify", stored(CASE, "case.jsonl"), "--id", "other").status == 1


@pytest.mark.parametrize("command", ["verify", "show", "list", "export"])
def test_a_password_is_never_printed(cli, command):
    assert "hunter2" not in cli("log", command, "nosuchdb://ada:hunter2@/cases").complaint


def test_signing_and_checking_a_head(cli, kept, put, monkeypatch):
    pytest.importorskip("cryptography")
    assert cli("log", "keygen", "key").status == cli("log", "keygen", "other").status == 0
    assert stat.S_IMODE(os.stat("key").st_mode) == 0o600 and cli("log", "keygen", "key").complaint
    assert cli("log", "sign", kept, "--private-key", "key", "--output", "key").complaint
    assert cli("log", "sign", kept, "--private-key", "key", "--output", "head.json").status == 0
    os.remove("key")
    assert str(CASE.head) in cli("log", "check-head", "head.json", "--public-key", "key.pub").out
    signed = ("--signed-head", "head.json", "--public-key")
    assert cli("log", "verify", kept, *signed, "key.pub").status == 0
    assert cli("log", "verify", kept, *signed, "other.pub").status == 1
    assert cli("log", "verify", stored(case(), "again.jsonl"), *signed, "key.pub").status == 1
    assert cli("log", "sign", "again.jsonl", "--private-key", "other", *signed, "key.pub").status == 1
    assert cli("log", "verify", kept, *signed, "other").complaint
    assert cli("log", "verify", kept, "--signed-head", "head.json").complaint


def test_upgrade(cli, ledger):
    assert cli("log", "upgrade", ledger, "sqlite:///new.db", "--id", "run", "--rejudge").status == 0
    assert cli("log", "replay", "sqlite:///new.db").json == cli("log", "replay", ledger).json
    assert cli("log", "verify", "sqlite:///new.db", "--id", "run", "--rejudge").status == 0
    assert cli("log", "upgrade", ledger, ledger).complaint
