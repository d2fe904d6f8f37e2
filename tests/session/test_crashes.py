"""Every acknowledged change is there exactly once, whoever is killed.

PAYLOAD_FX_CHANGES, the number of changes for each writer, makes the run longer.
"""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import payload_fx as fx
from tests.session.crashes import WRITERS
from tests.session.support import opened
from tests.store.places import place

pytestmark = pytest.mark.skipif(os.name != "posix", reason="forks, and sends signals")

ROOT = Path(__file__).parents[2]
CHANGES = int(os.environ.get("PAYLOAD_FX_CHANGES", "15"))
TEXT_PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": ROOT}


@contextmanager
def own_postgres():
    """Its URL, and a function that crashes and restarts it. It stops when its input ends."""
    script = (
        'source .ci/postgres && echo "$PAYLOAD_FX_POSTGRES_URL" && read -r && postgres_restart && read -r'
    )
    with subprocess.Popen(["bash", "-c", script], **TEXT_PIPES) as server:
        yield server.stdout.readline().strip(), lambda: print(file=server.stdin, flush=True)


def survive(where, folder, halfway=lambda: None):
    """Gives the number of calls that failed and were repeated."""
    command = [sys.executable, "-m", "tests.session.crashes", where, folder, str(CHANGES)]
    with subprocess.Popen(command, **TEXT_PIPES) as writers:
        assert writers.stdout.readline() == "halfway\n"
        halfway()
        kills, failures = map(int, writers.stdout.readline().split())
    assert writers.returncode == 0 and kills
    with opened(where) as session:
        sent = [f"writer{writer} {number}" for writer in range(WRITERS) for number in range(CHANGES)]
        assert sorted(session.payload["log"]) == sorted(sent)
        assert fx.verify(session.store.lines(session.id), rejudge=True).unwrap().length == len(sent) + 1
    print(f"{len(sent)} changes, {kills} kills, {failures} failed calls")
    return failures


@pytest.mark.parametrize("kind", ["file", "sqlite"])
def test_killed_writers(kind, tmp_path):
    with place(kind, tmp_path) as where:
        assert survive(where, tmp_path) == 0


def test_killed_writers_and_a_crash_of_postgresql(tmp_path):
    if not os.environ.get("PAYLOAD_FX_POSTGRES_URL") or not any(
        Path("/usr/lib/postgresql").glob("*/bin/initdb")
    ):
        pytest.skip("PAYLOAD_FX_POSTGRES_URL is not set, or PostgreSQL's programs are not installed")
    with own_postgres() as (url, restart):
        assert survive(url, tmp_path, restart), "no writer met the crash"
