import io
import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from payload_fx.cli import main
from tests.cli.samples import LATE, PAYLOAD, POLICY, TRESPASS, TRUNCATE


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.err == ""
        return json.loads(self.out)

    @property
    def complaint(self):
        """The message of a run that was refused as bad input."""
        assert (self.status, self.out) == (2, "")
        assert self.err.startswith("payload-fx: ")
        assert self.err.count("payload-fx: ") == 1
        return self.err.removeprefix("payload-fx: ").removesuffix("\n")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "PAYLOAD_FX_LEDGER_KEY", "PAYLOAD_FX_API_KEY"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8"))
        status = main([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run


@pytest.fixture
def put(tmp_path):
    """Writes a file in that folder: bytes and text as they are, anything else as JSON."""

    def write(name, content):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        Path(tmp_path, name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    return write


@pytest.fixture
def apply(cli, put):
    """Applies a reply to the sample payload, under the sample policy."""
    put("payload.json", PAYLOAD)
    put("policy.json", POLICY)

    def run(reply, *options, **given):
        return cli(
            "apply", "payload.json", put("reply.json", reply), "--policy", "policy.json", *options, **given
        )

    return run


@pytest.fixture
def ledger(apply):
    """A ledger of three replies: one partly blocked, one partly withheld, and a late one by another agent."""
    assert apply(TRESPASS, "--ledger", "run.jsonl").status == 0
    assert apply(TRUNCATE, "--ledger", "run.jsonl", "--withhold").status == 0
    Path("policy.json").write_text(json.dumps({**POLICY, "agent": "editor"}))
    assert apply(LATE, "--ledger", "run.jsonl").status == 0
    return "run.jsonl"
