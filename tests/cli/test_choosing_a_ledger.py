"""Which ledger of a database a command writes to when it is given no `--id`."""

import pytest

from payload_fx.audit import list_ledgers
from payload_fx.session import Session

URL = "sqlite:///jobs.db"
GRANTS = ["--read", "*", "--write", "*", "--ledger", URL]
APPLY = ["apply", "p.json", "r.json", *GRANTS]
SERVE = ["mcp", "p.json", *GRANTS]


@pytest.fixture(autouse=True)
def inputs(cli, put):
    put("p.json", {"stage": "applied"})
    put("r.json", {"updateElements": {"stage": "hired"}})


def start(*ids):
    for id in ids:
        Session.open({"stage": "applied"}, URL, id=id).unwrap().close()


def test_apply_extends_the_only_ledger(cli):
    start("job-1")
    assert cli(*APPLY).status == 0
    assert list(list_ledgers(URL).unwrap()) == ["job-1"]
    assert cli("log", "replay", URL).json == {"stage": "hired"}


def test_apply_starts_the_default_ledger_in_a_new_database(cli):
    assert cli(*APPLY).status == 0
    assert list(list_ledgers(URL).unwrap()) == ["default"]


def test_the_server_takes_the_only_ledger(cli, monkeypatch):
    pytest.importorskip("mcp")
    monkeypatch.setattr("payload_fx.agents.mcp_server.serve", lambda *_: None)
    start("job-1")
    assert cli(*SERVE).status == 0
    assert list(list_ledgers(URL).unwrap()) == ["job-1"]


def test_among_several_none_is_guessed_and_none_is_started(cli):
    start("job-1", "job-2")
    assert '"job-1", "job-2"' in cli(*APPLY).complaint
    assert list(list_ledgers(URL).unwrap()) == ["job-1", "job-2"]
