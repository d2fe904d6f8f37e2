"""Policy files with selectors and rules."""

import pytest

POLICY = """
read: ["*"]
write: ["items[by=$agent]", "pay"]
rules:
  - {at: pay, max: 10.50, else: ask}
"""
PAYLOAD = {"items": [{"by": "ann", "n": 0}, {"by": "bob", "n": 0}], "pay": 0}
REPLY = {"updateElements": {"items": [{"n": 1}, {"n": 1}], "pay": 11}}


def test_one_file_serves_any_agent_and_held_edits_are_shown_and_recorded(cli, put, tmp_path):
    files = put("p.json", PAYLOAD), put("r.json", REPLY), "--policy", put("policy.yaml", POLICY)
    ran = cli("apply", *files, "--agent", "bob", "--ledger", "l.jsonl", "--check")
    assert ran.status == 1 and "1 updated, 0 deleted; 1 blocked; 1 pending" in ran.out
    assert "rule 1 holds it for a person" in ran.out
    assert cli("log", "verify", "l.jsonl", "--rejudge").status == 0
    assert cli("log", "report", "l.jsonl", "--output", "page.html").status == 0
    assert "rule 1 holds it for a person" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "$agent" in cli("apply", *files).complaint


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.yaml", "agents:\n  ann:\n    rules:\n      - {at: a}\n      - {at: b, mxa: 1}\n"),
        ("a.json", '{"ann": {"rules": [{"at": "a"}, {"at": "b", "mxa": 1}]}}'),
        ("a.toml", '[[ann.rules]]\nat = "a"\n[[ann.rules]]\nat = "b"\nmxa = 1\n'),
    ],
)
def test_a_mistake_in_a_rule_is_pointed_at(cli, put, name, text):
    complaint = cli("policy", "check", put("p.json", PAYLOAD), put(name, text)).complaint
    assert 'in agent "ann": rule 2: there is no key "mxa"; did you mean "max"?' in complaint


def test_an_agent_may_be_called_as_a_field_is(cli, put):
    files = put("p.json", PAYLOAD), "--policy", put("a.json", {"rules": {"read": ["pay"]}})
    assert cli("view", *files, "--agent", "rules").json == {"pay": 0}


@pytest.mark.parametrize("pattern", ["items[*].n", "items[n>1].by"])
def test_a_pattern_that_yaml_cannot_read_bare_gets_advice(cli, put, pattern):
    file = put("a.yaml", f"rules:\n  - {{at: {pattern}, max: 1}}\n")
    assert "in quotes" in cli("policy", "check", put("p.json", PAYLOAD), file).complaint
