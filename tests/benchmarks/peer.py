"""MemberJunction's PayloadManager, run under Node."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.benchmarks.figures import Seconds, agree

_INSTALLER = Path(__file__).resolve().parents[3] / "shared" / "peer" / "install"


class Peer:
    def __init__(self, process, budget, cpu, *, version=None, lack=None):
        """`lack` is the message to stop with, if there is no peer and a table must not go without it."""
        self._process, self._settings = process, {"budget": budget, "cpu": cpu}
        self.version, self._lack = version, lack

    def time(self, method, *args, field=None, expected, comparable=lambda answer: answer):
        """A call's time, once its answer is seen to be ours. `None` if the peer is absent or overflows."""
        if self._lack:
            raise SystemExit(self._lack)
        if self._process is None:
            return None
        call = {"method": method, "args": args, "field": field, **self._settings}
        print(json.dumps(call), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SystemExit(f"MemberJunction stopped during {method}")
        if (reply := json.loads(line)).get("overflowed"):
            print(f"MemberJunction's stack overflowed in {method}, so that cell is empty.\n")
            return None
        agree(f"MemberJunction's {method}", comparable(expected), comparable(reply["answer"]))
        return Seconds(reply["seconds"])


@contextmanager
def running_peer(budget, cpu, *, is_required=False):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("PAYLOAD_FX_MJ_DIR") or scratch).resolve()
        if obstacle := _obstacle(folder):
            print(f"MemberJunction is skipped: {obstacle}.\n")
            yield Peer(
                None, budget, cpu, lack=is_required and f"This table needs MemberJunction: {obstacle}."
            )
            return
        command = ["node", Path(__file__).with_suffix(".mjs"), folder]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        ) as node:
            yield Peer(node, budget, cpu, version=_version(folder))


def _version(folder):
    package = json.loads((folder / "ai-agents" / "package.json").read_text(encoding="utf-8"))
    node = subprocess.check_output(["node", "--version"], text=True).strip().removeprefix("v")
    return f"MemberJunction {package['version']} on Node {node}"


def _obstacle(folder):
    """Why the peer cannot run, after installing it if that is possible."""
    if shutil.which("node") is None:
        return "Node is not installed"
    if (folder / "ai-agents" / "dist" / "PayloadManager.js").exists():
        return None
    if not _INSTALLER.exists():
        return "PAYLOAD_FX_MJ_DIR does not name a folder that holds it (see docs/memberjunction.md)"
    return "its installation failed" if subprocess.run([_INSTALLER, folder]).returncode else None
