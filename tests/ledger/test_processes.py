import os
import random
import subprocess
import sys
import time

import pytest

from payload_fx.store import LedgerFile
from tests.ledger.support import answer, update

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the writers use POSIX resource limits")


@pytest.fixture
def writers(tmp_path):
    """Starts writers on one ledger, and lets them go at the same moment."""
    started = []

    def start(*argument_lists):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-B", "-m", "tests.ledger.writer", tmp_path / "ledger"]
        group = [subprocess.Popen([*command, *map(str, rest)], text=True, **pipes) for rest in argument_lists]
        started.extend(group)
        for writer in group:
            assert writer.stdout.readline() == "ready\n", writer.stderr.read()
        return group

    yield start
    for writer in started:
        with writer:
            writer.kill()


def release(*writers):
    for writer in writers:
        writer.stdin.close()


def test_four_writers_create_one_file_and_lose_nothing(writers, tmp_path):
    group = writers(*((name, 250) for name in "abcd"))
    release(*group)
    assert [writer.wait() for writer in group] == [0] * 4
    file = LedgerFile(tmp_path / "ledger")
    assert file.verify(rejudge=True).unwrap().length == 1001
    log = list(file.payload().unwrap()["log"])
    assert file.path.read_bytes().count(b'"handed":[{') > 3, "the writers never met"
    for name in "abcd":
        assert [item for item in log if item[0] == name] == [f"{name}-{n}" for n in range(250)]


def test_killed_writers_lose_nothing_acknowledged(writers, tmp_path):
    chance, acknowledged = random.Random(4), []
    group = writers(*((f"w{n}", 10**6, 100_000) for n in range(6)))
    for pair in zip(group[::2], group[1::2], strict=True):
        release(*pair)
        acknowledged.append(pair[0].stdout.readline().strip())
        for writer in pair:
            time.sleep(chance.uniform(0, 0.03))
            writer.kill()
            acknowledged += [line.strip() for line in writer.stdout if line.endswith("\n")]
    file = LedgerFile(tmp_path / "ledger")
    _, outcome = file.append(lambda now: answer(now, update(done=True))).unwrap()
    log = list(outcome.payload["log"])
    assert set(acknowledged) <= set(log) and len(set(log)) == len(log) <= len(acknowledged) + len(group)
    assert file.verify(rejudge=True).unwrap().length == len(log) + 2


def test_a_full_disk_loses_nothing_acknowledged(writers, tmp_path):
    no_room, little_room = writers(("a", 1, 0, 100), ("b", 100, 0, 5000))
    release(no_room)
    assert no_room.stderr.read() == "io_error\n"
    assert {path.name for path in tmp_path.iterdir()} <= {"ledger.lock"}
    release(little_room)
    acknowledged = little_room.stdout.read().split()
    assert acknowledged and little_room.stderr.read() == "io_error\n"
    file = LedgerFile(tmp_path / "ledger")
    assert file.verify().unwrap().length == len(acknowledged) + 1
    assert file.append(lambda now: answer(now, update(done=True))).unwrap()[1].payload["log"] == acknowledged
