"""What only a real process shows: its locale, its pipes and its exit status."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes and locales")
ROOT = Path(__file__).parents[2]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.fixture
def command(tmp_path):
    def run(*arguments, stdout=subprocess.PIPE, **environment):
        return subprocess.run(
            [sys.executable, "-m", "payload_fx", *arguments],
            cwd=tmp_path,
            env={"PYTHONPATH": str(ROOT), **environment},
            stdout=stdout,
            stderr=subprocess.PIPE,
            timeout=60,
        )

    return run


def test_an_ascii_locale_changes_no_result(command, put):
    file = put("größe.json", {"größe": "🙂", "geheim_ü": 1})
    ran = command("view", file, "--read", "*", "--read", "!geheim_ü", **ASCII_LOCALE)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert json.loads(ran.stdout.decode("ascii")) == {"größe": "🙂"}
    ran = command("diff", file, put("empty.json", {}), **ASCII_LOCALE)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert b"gr\\xf6\\xdfe" in ran.stdout


def test_an_ascii_locale_changes_no_answer_about_a_policy(command, put):
    policy = put("bär.json", {"read": ["größe"]})
    ran = command("policy", "explain", "größe", "read", "--policy", policy, "--json", **ASCII_LOCALE)
    assert json.loads(ran.stdout)[0]["allowed"] is True
    ran = command("policy", "table", policy, policy, "--json", **ASCII_LOCALE)
    assert json.loads(ran.stdout)["agents"][0].endswith("bär.json")
    team = put("team.json", [{"agent": "bär", "read": ["größe"]}, {"agent": "other"}])
    ran = command("policy", "narrow", policy, team, "--parent-agent", "bär", **ASCII_LOCALE)
    assert json.loads(ran.stdout)["read"] == ["größe"]


def test_a_closed_pipe_changes_neither_the_work_nor_the_status(command, put, tmp_path):
    files = put("payload.json", {}), put("reply.json", {"newElements": {"a": 1}})
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        ran = command("apply", *files, "--write", "*", "--check", "--output", "new.json", stdout=pipe)
    assert (ran.returncode, ran.stderr) == (0, b"")
    assert json.loads((tmp_path / "new.json").read_text()) == {"a": 1}


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_is_reported(command, put):
    with open("/dev/full", "wb") as full:
        ran = command("view", put("payload.json", {}), "--read", "*", stdout=full)
    assert (ran.returncode, ran.stderr) == (2, b"payload-fx: standard output: no space left on device\n")
