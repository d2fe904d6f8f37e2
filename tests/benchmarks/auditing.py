"""The memory and time of an auditor's commands on a long ledger. `--entries` sets its length."""

import argparse
import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from pyrsistent import pvector
from toolz import partition_all

import payload_fx as fx
from payload_fx.store import open_store
from tests.benchmarks.figures import Ratio, Seconds, markdown

ENTRIES = 100_000
_AT = "2026-03-01T12:00Z"
_POLICY = {"agent": "clerk", "read": ["*"], "write": ["*"]}
_BATCH = 1000
_KEPT = {
    "format 1, file": (1, "{}/1.jsonl"),
    "format 2, file": (2, "{}/2.jsonl"),
    "format 2, SQLite": (2, "sqlite:///{}/2.db"),
}
_COMMANDS = {
    "verify": ["verify"],
    "verify --rejudge": ["verify", "--rejudge"],
    "blame items[0].amount": ["blame", "items[0].amount"],
    "history items[*].amount": ["history", "items[*].amount"],
}
# A child's peak starts from the size of the process that made it, so a small one stands between.
_MEASURE = """
import resource, subprocess, sys
command = [sys.executable, "-m", "payload_fx", "log", *sys.argv[1:]]
subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss * (1 if sys.platform == "darwin" else 1024), used.ru_utime + used.ru_stime)
"""


def _reply(number):
    """In turn: add an item to a list of 20, change an amount, and delete the first item."""
    replies = (
        {"removeElements": {"items": ["__DELETE__"]}},
        {"newElements": {"items": [{"id": f"n{number}", "amount": 0}]}},
        {"updateElements": {"items[10].amount": number}},
    )
    return replies[number % 3]


def _lines(format, entries):
    """Each change of an amount is late: it answers the hand-off before the last."""
    seed = {"seed": os.urandom(16)} if format == 2 else {}
    payload = {"items": [{"id": f"s{n}", "amount": 0} for n in range(20)]}
    ledger = fx.start_ledger(
        payload, at=_AT, format=format, **seed, **({"id": "default"} if seed else {})
    ).unwrap()
    yield ledger.entries[0].line
    for number in range(1, entries):
        if number % 3 != 2:
            handoff = fx.hand_off(ledger.payload, _POLICY).unwrap()
        outcome = fx.hand_back(handoff, _reply(number), current=ledger.payload).unwrap()
        ledger = fx.record(ledger, outcome, at=_AT, **seed).unwrap()
        ledger = fx.Ledger(pvector(ledger.entries[-2:]), ledger.payload)
        yield ledger.entries[-1].line


def _write(format, entries, places):
    stores = [open_store(place).unwrap() for place in places]
    for batch in partition_all(_BATCH, _lines(format, entries)):
        for store in stores:
            with store.writing("default", create=True) as writer:
                writer.append(batch)
    for store in stores:
        store.close()


def auditing(_bench=None, entries=ENTRIES):
    """The peak memory and the CPU time of each `payload-fx log` command, as a process of its own."""
    with TemporaryDirectory() as folder:
        for format in 1, 2:
            _write(
                format, entries, [place.format(folder) for kind, place in _KEPT.values() if kind == format]
            )
        for name, (command, *rest) in _COMMANDS.items():
            row = {f"{entries:,} entries": f"`{name}`"}
            for kept, (_, place) in _KEPT.items():
                run = [sys.executable, "-c", _MEASURE, command, place.format(folder), *rest]
                size, seconds = map(
                    float, subprocess.run(run, check=True, capture_output=True).stdout.split()
                )
                row |= {kept: Ratio(size / 1e6, at_most=100, unit=" MB"), f"{kept}: CPU": Seconds(seconds)}
            yield row


TABLES = {"auditing": auditing}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.auditing", description=__doc__)
    parser.add_argument("--entries", type=int, default=ENTRIES)
    print(markdown(list(auditing(entries=parser.parse_args().entries))))
