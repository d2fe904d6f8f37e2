"""The file that `log report` writes."""

import os
import stat
from pathlib import Path

import pytest

import payload_fx as fx
from tests.audit.support import begin, read, reply, stamp, stored


def test_values_that_are_left_out_are_not_in_the_file(cli, apply, ledger):
    selector = {"op": "delete", "path": 'tags[id="chosen"]', "value_json": ""}
    assert (
        apply({"reasoning": "", "operations": [selector]}, "--form", "operations", "--ledger", ledger).status
        == 0
    )
    full = cli("log", "report", ledger, "--output", "-").out
    bare = cli("log", "report", ledger, "--output", "-", "--no-values").out
    for value in ("Tides", "gold", "basic", "Neap", "moon", "Tagging", "better title", "4111"):
        assert value in full
        assert value not in bare
    assert "chosen" not in bare
    assert "billing.plan" in bare
    assert "unintended: probability" in bare


def test_no_kind_of_entry_lets_a_value_into_that_file(cli):
    first = {"rows": [{"id": "zq1", "n": 1}], "pay": 987001, "state": "zq2", "text": "zq3 one. Two."}
    rules = [{"at": "pay", "max": 987002, "else": "ask"}, {"at": "state", "steps": {"zq2": ["zq4"]}}]
    policy = {"agent": "clerk", "read": ["*"], "write": ["*", '!rows[id="zq1"]'], "rules": rules}
    ledger = read(begin(first), policy, 'rows[id="zq1"].n')
    sent = {"updateElements": {"pay": 987003, "state": "zq5", "rows[0].n": 987004}, "reasoning": "zq6"}
    ledger = reply(ledger, policy, sent, context={"who": "zq7"})
    [held] = ledger.entries[-1].holds
    ledger = fx.record_approval(ledger, held, by="Grace", reasoning="zq8", **stamp(ledger)).unwrap()[0]
    edited = ledger.payload.set("text", "zq9")
    ledger = fx.record_edit(ledger, edited, by="Grace", request_id="zq10", **stamp(ledger)).unwrap()[0]
    ledger = reply(ledger, policy, {"updateElements": {"text": "zq11"}}, handed=first)
    ledger = reply(ledger, policy, {"operations": [{"op": "zq12"}]}, form="operations")
    ledger = fx.revert(ledger, 4, reasoning="zq13", **stamp(ledger)).unwrap()[0]
    full = cli("log", "report", stored(ledger, "case.jsonl"), "--output", "-").out
    bare = cli("log", "report", "case.jsonl", "--output", "-", "--no-values").out
    for trace in ("zq", "98700", held):
        assert trace in full
        assert trace not in bare


def test_a_report_with_values_is_not_lost_to_one_without(cli, ledger):
    page = Path("run.jsonl.html")
    assert cli("log", "report", ledger).status == 0
    full = page.read_text()
    assert "--force" in cli("log", "report", ledger, "--no-values").complaint
    assert page.read_text() == full
    for options in ["--force"], []:
        assert cli("log", "report", ledger, "--no-values", *options) == (0, "Wrote run.jsonl.html\n", "")
        assert "Tides" not in page.read_text()
    again = cli("log", "report", ledger)
    assert (again.status, page.read_text()) == (0, full) and again.err


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")
def test_only_the_owner_can_read_the_page(cli, put, ledger):
    os.chmod(put("run.jsonl.html", "an older page"), 0o644)
    assert cli("log", "report", ledger) == (0, "Wrote run.jsonl.html\n", "")
    assert stat.S_IMODE(os.stat("run.jsonl.html").st_mode) == 0o600


def test_the_page_never_replaces_the_ledger(cli, ledger):
    assert "overwrite the ledger" in cli("log", "report", ledger, "--output", ledger).complaint
