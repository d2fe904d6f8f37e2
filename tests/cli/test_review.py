from pathlib import Path

import pytest

import payload_fx as fx
from payload_fx.cli import payloads
from payload_fx.store import LedgerFile
from tests.cli.samples import ARTICLE, LATE, PAYLOAD, POLICY, RETITLED, TRUNCATE


def test_review_shows_verdicts_and_takes_nothing_back(apply):
    assert "Verdicts" not in apply(TRUNCATE).out
    assert "Verdicts\n  = draft.body   unintended: " in apply(TRUNCATE, "--review").out
    outcome = apply(TRUNCATE, "--review", "--json").json
    assert outcome["payload"]["draft"]["body"] == "Tides follow"
    assert [(v["status"], v["accepted"]) for v in outcome["verdicts"]] == [("unintended", True)]


def test_withhold_takes_back_only_what_was_not_meant(apply):
    outcome = apply(TRUNCATE, "--withhold", "--json").json
    assert outcome["payload"] == RETITLED
    assert [entry["path"] for entry in outcome["withheld"]] == ["draft.body"]
    assert apply(TRUNCATE, "--withhold", "--check").status == 1


@pytest.mark.parametrize(
    ("typed", "options", "body"),
    [
        ("y\n", [], "Tides follow"),
        ("n\n", [], ARTICLE),
        ("", [], "Tides follow"),
        ("", ["--on-unanswered", "reject"], ARTICLE),
    ],
)
def test_a_person_decides(apply, typed, options, body):
    ran = apply(TRUNCATE, "--decider", "person", "--withhold", "--json", *options, stdin=typed)
    assert "Was change 1 intended?" in ran.err
    assert ran._replace(err="").json["payload"]["draft"]["body"] == body


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("openai:gpt-5-mini", ("openai:gpt-5-mini", {})),
        ("qwen:1b@http://127.0.0.1:9/v1", ("qwen:1b", {"base_url": "http://127.0.0.1:9/v1", "api_key": "k"})),
    ],
)
def test_a_model_is_named_by_provider_or_by_url(apply, monkeypatch, name, expected):
    named = []
    monkeypatch.setenv("PAYLOAD_FX_API_KEY", "k")
    monkeypatch.setattr(
        payloads, "by_llm", lambda model, **rest: named.append((model, rest)) or (lambda _: [0.9])
    )
    assert apply(TRUNCATE, "--decider", name, "--json").json["verdicts"][0]["probability"] == 0.9
    assert named == [expected]


def test_other_writers_need_not_wait_for_a_review(cli, apply, monkeypatch):
    asked = []
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()

    def decide(decision):
        asked.append(decision)
        other = LedgerFile("run.jsonl", timeout=0)
        other.append(lambda now: fx.hand_back(handoff, LATE, current=now), start=PAYLOAD).unwrap()
        return [0.0]

    monkeypatch.setattr(payloads, "by_keywords", decide)
    assert "Recorded as entry 2" in apply(TRUNCATE, "--withhold", "--ledger", "run.jsonl").out
    assert cli("log", "replay", "run.jsonl").json["draft"] == {"title": "Neap", "body": ARTICLE}
    assert len(asked) == 1


def test_options_that_cannot_work_are_refused(cli, apply):
    assert "keywords, person" in apply(TRUNCATE, "--decider", "keyword").complaint
    assert "needs --withhold" in apply(TRUNCATE, "--review", "--on-unanswered", "reject").complaint
    arguments = ("apply", "payload.json", "-", "--policy", "policy.json", "--decider", "person")
    assert "standard input" in cli(*arguments, stdin=Path("reply.json").read_text()).complaint
