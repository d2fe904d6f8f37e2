import errno
import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from payload_fx.store.disk import locked
from tests.cli.samples import PAYLOAD, RETITLE, RETITLED, TRESPASS

on_posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and links")


def saved(file):
    return json.loads(Path(file).read_bytes())


@on_posix
def test_output_may_be_the_input_and_keeps_its_mode(apply):
    os.chmod("payload.json", 0o640)
    assert apply(TRESPASS, "--output", "payload.json", "--check").status == 1
    assert saved("payload.json") == RETITLED
    assert stat.S_IMODE(os.stat("payload.json").st_mode) == 0o640


@on_posix
def test_a_link_stays_a_link(apply):
    Path("link.json").symlink_to("payload.json")
    assert apply(RETITLE, "--output", "link.json").status == 0
    assert Path("link.json").is_symlink()
    assert saved("payload.json") == RETITLED


@on_posix
def test_a_pipe_is_written_to_and_not_replaced(apply):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert apply(RETITLE, "--output", "pipe").status == 0
        assert json.load(pipe) == RETITLED


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="root may read and write any file")
def test_permissions_are_respected(apply):
    os.chmod("payload.json", 0o400)
    assert apply(RETITLE, "--output", "payload.json").complaint == "payload.json: permission denied"
    os.chmod("payload.json", 0)
    assert apply(RETITLE).complaint == "payload.json: permission denied"


def test_a_full_disk_leaves_the_old_file_and_no_litter(apply, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert apply(RETITLE, "--output", "payload.json").complaint == "payload.json: no space left on device"
    assert saved("payload.json") == PAYLOAD
    assert sorted(os.listdir()) == ["payload.json", "policy.json", "reply.json"]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (".", "is a directory"),
        ("missing/new.json", "no such file or directory"),
        ("missing/", "this is not the name of a file"),
        ("./policy.json", "--output would overwrite the policy"),
    ],
)
def test_a_bad_destination_is_named(apply, output, cause):
    assert apply(RETITLE, "--output", output).complaint == f"{output}: {cause}"


def test_a_dash_prints_the_payload_and_sets_the_report_aside(apply):
    status, out, err = apply(RETITLE, "--output", "-")
    assert (status, json.loads(out)) == (0, RETITLED)
    assert "Changed" in err
    assert "standard output" in apply(RETITLE, "--output", "-", "--json").complaint


def test_commands_that_replace_one_payload_at_once_all_land(put, tmp_path):
    put("payload.json", {"log": [], "rows": [{"id": n} for n in range(3000)]})
    command = [sys.executable, "-m", "payload_fx", "apply", "payload.json", "reply.json", "--read", "*"]
    command += ["--write", "*", "--output", "payload.json"]
    put("reply.json", {"newElements": {"log": [1]}})
    running = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) for _ in range(6)]
    assert [process.wait() for process in running] == [0] * 6
    assert saved(tmp_path / "payload.json")["log"] == [1] * 6
    assert sorted(os.listdir(tmp_path)) == ["payload.json", "reply.json"]


def test_a_lock_that_leaves_no_file_still_admits_one_holder(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def count(_):
        with locked(counter, 60, tidy=True):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count, range(400)))
    assert counter.read_text() == "400" and os.listdir(tmp_path) == ["counter"]
