import json
from pathlib import Path

import pytest

from payload_fx.cli import main

FILES = {
    "payload.json": {"a": {"b": 1, "c": 2}},
    "old.json": {"agent": "x", "read": ["a"], "write": ["a.b"]},
    "new.json": {"agent": "x", "read": ["a"], "write": ["a:update"]},
    "team.json": [{"agent": "x", "read": ["a"], "write": ["a.b"]}, {"agent": "y", "read": ["a.c"]}],
    "bad.json": {"read": ["a..b"]},
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, content in FILES.items():
        Path(name).write_text(json.dumps(content))

    def command(line):
        return main(["policy", *line.split()]), *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("line", "status", "text"),
    [
        ("explain a.b update --policy old.json", 0, "update a.b: allowed by a.b\n"),
        ("explain a --read a", 0, "delete a: denied, since no pattern grants it\n"),
        ("check payload.json old.json", 0, "No issues.\n"),
        ("check payload.json old.json new.json", 1, "each can write a.b (shared_write)\n"),
        ("check payload.json old.json new.json --ignore shared_write", 0, "No issues.\n"),
        ("table payload.json team.json", 0, "a.b    RAUD  ----\n"),
        ("compare old.json old.json", 0, "Nothing is allowed that was not before.\n"),
        ("compare new.json old.json", 1, "x now may update a\n"),
        ("compare team.json old.json", 1, "y now may read a.c\n"),
        ("compare old.json team.json", 0, "Nothing"),
    ],
)
def test_text_and_json(run, line, status, text):
    code, out, err = run(line)
    assert (code, err) == (status, "")
    assert text in out
    code, out, _ = run(line + " --json")
    assert code == status
    assert isinstance(json.loads(out), list | dict)


def test_narrow_prints_a_policy(run):
    _, out, _ = run("narrow new.json team.json --parent-agent x")
    assert json.loads(out) == {"agent": "x", "read": ["a"], "write": ["a.b:update"]}


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("compare bad.json old.json", "bad.json"),
        ("table missing.json old.json", "missing.json"),
        ("explain a.* --read a", "wildcard"),
        ("explain a remove --read a", "remove"),
        ("check payload.json old.json --ignore typo", "--ignore"),
        ("compare old.json old.json --max-steps 1", "within 1 steps"),
        ("compare - -", "only once"),
    ],
)
def test_bad_input(run, line, text):
    code, out, err = run(line)
    assert (code, out) == (2, "")
    assert text in err
