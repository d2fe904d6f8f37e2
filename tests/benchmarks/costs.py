"""What the library costs beside plain data: freezing, versions, a long ledger and the import."""

import gc
import json
import os
import subprocess
import sys
import tempfile
import tracemalloc
from pathlib import Path
from statistics import median

import payload_fx as fx
from tests.benchmarks.documents import Document, compact, generated, request_for
from tests.benchmarks.figures import Ratio, Seconds, agree, rounded
from tests.benchmarks.steps import NOON


def retained(make):
    """The bytes that stay allocated while what `make` gives is alive."""
    gc.collect()
    tracemalloc.start()
    try:
        _alive = make()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def freezing(bench):
    """Freeze. Targets: at most 2x `json.loads`, in at most 2x the plain data's memory."""
    yield from (_freeze_row(bench, document) for document in bench.documents_and_longest_list())
    points = compact([[n % 100, n % 7] for n in range(140_000)])
    yield _freeze_row(bench, Document("pairs of integers 1 MB", "pairs", points, "", "", [], ()))


def _freeze_row(bench, document):
    plain = document.plain()
    ours, loads = bench.time(lambda: fx.freeze(plain).unwrap()), bench.time(lambda: json.loads(document.text))
    row = {"payload": document.name, "freeze": ours, "freeze / `json.loads`": Ratio(ours / loads, at_most=2)}
    if document.size < 5_000_000:
        memory = retained(lambda: fx.freeze(document.plain()).unwrap()) / retained(document.plain)
        row["frozen / plain memory"] = Ratio(memory, at_most=2)
    return row


def versions(bench):
    """1,000 versions, each three fields from the last and digested. Target: under 10 MB more."""
    for document in bench.documents(sizes=["1 MB"], largest=2_000_000):
        first = fx.freeze(document.plain()).unwrap()
        fx.digest(first).unwrap()
        more = retained(lambda first=first, document=document: _versions(first, document))
        yield {"payload": document.name, "more memory": Ratio(more / 1e6, at_most=10, unit=" MB")}


def _versions(first, document):
    kept = [first]
    for turn in range(1_000):
        kept.append(
            fx.apply_agent_change_request(kept[-1], request_for(document.changes(turn))).unwrap().payload
        )
        fx.digest(kept[-1]).unwrap()
    return kept


_VERIFY = """
import json, pathlib, sys, time
from payload_fx.store import LedgerFile
start = time.{clock}()
length = LedgerFile(sys.argv[1]).verify().unwrap().length
seconds = time.{clock}() - start
status = pathlib.Path("/proc/self/status")
peak = int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 if status.exists() else None
print(json.dumps([length, seconds, peak]))
"""


def ledger(bench):
    """Verifying a ledger file, in a new process. Targets: linear time, taken as at most 15x for ten times the
    entries, and memory that does not grow, taken as at most 1.1x."""
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.jsonl"), Path(folder, "long.jsonl")
        with short.open("w", encoding="utf-8") as start, long.open("w", encoding="utf-8") as whole:
            for number, line in enumerate(_lines(30_000)):
                for file in (start, whole) if number < 3_000 else (whole,):
                    print(line, file=file)
        program = _VERIFY.format(clock=bench.clock.__name__)
        few, many = (json.loads(_python(program, path)) for path in (short, long))
    agree("the ledgers' lengths", (few[0], many[0]), (3_000, 30_000))
    for length, seconds, peak in few, many:
        yield {
            "entries": f"{length:,}",
            "time": Seconds(seconds),
            "peak": peak and f"{rounded(peak / 1e6)} MB",
        }
    yield {
        "entries": "growth",
        "time": Ratio(many[1] / few[1], at_most=15),
        "peak": few[2] and Ratio(many[2] / few[2], at_most=1.1),
    }


def _lines(length):
    document = generated("list", "10 KB")
    start = fx.start_ledger(document.plain(), at=NOON).unwrap()
    entry, payload = start.entries[0], start.payload
    yield entry.line
    for turn in range(1, length):
        outcome = fx.apply_agent_change_request(payload, request_for(document.changes(turn)[1:2])).unwrap()
        entry, payload = fx.next_entry(entry, outcome, at=NOON).unwrap(), outcome.payload
        yield entry.line


def importing(bench):
    """Import, in a new process, from cached bytecode. Target: at most 1.5x its four runtime packages."""
    loads = {
        "its four packages": "import attrs, pyrsistent, returns.result, toolz",
        "import payload_fx": "import payload_fx",
        "and a first step": "import payload_fx as fx; fx.hand_back(fx.hand_off({}, {}).unwrap(), {})",
        "every public name": "from payload_fx import *",
    }
    program = "from time import {} as now; start = now(); {}; print(now() - start)"
    programs = [program.format(bench.clock.__name__, load) for load in loads.values()]
    with tempfile.TemporaryDirectory() as cache:
        rounds = [[float(_python(program, cache=cache)) for program in programs] for _ in range(10)]
    medians = [Seconds(median(times)) for times in zip(*rounds[1:], strict=True)]
    for name, time in zip(loads, medians, strict=True):
        yield {"loading": name, "time": time, "ratio": Ratio(time / medians[0], at_most=1.5)}


def _python(program, *arguments, cache=None):
    caching = {} if cache is None else {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.check_output([sys.executable, "-c", program, *arguments], env=os.environ | caching)
