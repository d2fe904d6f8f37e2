"""Try every mutant of some layers, list those that live, and fail if too few die in any one."""

import argparse
import json
import os
import sys
import traceback
from collections import Counter
from pathlib import Path

import pytest

from tests.mutation.mutants import mutants_of
from tests.mutation.session import Trials

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "payload_fx"
RESULTS = ROOT / "build" / "mutants.jsonl"
LEAST_DEAD = 0.9
DEAD = ("killed", "timeout")

_CORE = ("tests/test_cases.py", "tests/forms/test_operations.py", "tests/forms/test_patches.py")
_OPERATIONS = (
    "tests/api",
    "tests/outcome",
    "tests/access/test_exclusions.py",
    "tests/access/test_malformed_policies.py",
    "tests/edits/test_edits_as_json.py",
    "tests/feedback/test_withheld_moves.py",
)
_REPLYING = ("tests/forms", "tests/exchange", "tests/test_cases.py", *_OPERATIONS)
KILLERS = {
    "access": (
        "tests/access",
        "tests/exchange",
        *_OPERATIONS,
        *_CORE,
        "tests/policy_tools/test_values.py",
        "tests/policy_tools/test_flows.py",
        "tests/forms/test_guidance.py",
        "tests/forms/test_masked_moves.py",
        "tests/forms/test_text_edits.py",
    ),
    "paths": ("tests/paths", "tests/access", *_CORE),
    "ledger": ("tests/ledger",),
    "edits": ("tests/edits", "tests/exchange", *_CORE),
    "replies": (
        *_REPLYING,
        "tests/test_memberjunction.py",
        "tests/values/test_numbers.py",
        "tests/reading/test_stand_ins.py",
        "tests/access/test_guesses.py",
    ),
    "exchange": (
        *_REPLYING,
        "tests/test_turn.py",
        "tests/values/test_numbers.py",
        "tests/access/test_guesses.py",
        "tests/access/test_terms.py",
        "tests/schemas",
        "properties/test_schemas.py::test_cases_that_are_seldom_drawn",
        "tests/feedback/test_losses.py",
        "tests/feedback/test_settle.py",
        "tests/ledger/test_looking_back.py",
    ),
}
# A mutant does not reach another process, and the rest would be slow for each mutant that lives.
LEFT_OUT = [
    "test_processes.py",
    "another_process",
    "loads_no_edge_package",
    "verifier_runs_alone",
    "torn_anywhere",
    "verifying_streams",
    "any_one_byte",
    "threads_share",
    "values_at_the_limits",
    "agree_with_fractions",
    "agrees_with_jsonschemas_own",
]


def results():
    return [json.loads(line) for line in RESULTS.read_text().splitlines()]


def name_of(row):
    return row["file"], row["function"], *row["change"]


def try_share(trials, sources, known, share, shares):
    for file, source in list(sources.items())[share::shares]:
        mutants = mutants_of(source)
        # A control: were the swap itself to break a test, every mutant would seem to die.
        if mutants and trials.fate(file, mutants[0], source) in DEAD:
            raise RuntimeError(f"the tests fail on {file} with nothing changed")
        for mutant in mutants:
            row = {
                "file": Path(file).relative_to(PACKAGE).as_posix(),
                "function": mutant.function,
                "line": mutant.line,
                "change": mutant.shown_in(source),
            }
            row["fate"] = known.get(name_of(row)) or trials.fate(file, mutant, mutant.applied_to(source))
            with RESULTS.open("a") as output:
                output.write(json.dumps(row) + "\n")


def try_all(trials, sources, known, jobs):
    workers = []
    for share in range(jobs):
        if worker := os.fork():
            workers.append(worker)
            continue
        try:
            try_share(trials, sources, known, share, jobs)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    statuses = [os.waitpid(worker, 0)[1] for worker in workers]
    if any(statuses):
        pytest.exit("a worker broke down, so there is no figure", returncode=2)


def report(rows):
    for row in sorted(rows, key=lambda row: (row["file"], row["line"])):
        if row["fate"] not in DEAD:
            print("{file}:{line} {fate}\n  - {change[0]}\n  + {change[1]}".format(**row))
    shares = []
    for layer in (*KILLERS, ""):
        if fates := Counter(row["fate"] for row in rows if row["file"].startswith(layer)):
            dead = sum(fates[fate] for fate in DEAD)
            shares.append(dead / fates.total())
            print(f"{layer or 'all':9}{dead:5} of {fates.total():4} die, {shares[-1]:.1%}", {**fates})
    return min(shares) >= LEAST_DEAD


def main():
    parser = argparse.ArgumentParser(prog=".ci/mutants", description=__doc__)
    parser.add_argument("layers", nargs="*", default=list(KILLERS), help=", ".join(KILLERS))
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--survivors", action="store_true", help="skip what died in the last run")
    options = parser.parse_args()
    if not KILLERS.keys() >= set(options.layers):
        parser.error("no such layer")
    last = results() if options.survivors else []
    alive = {name_of(row) for row in last if row["fate"] not in DEAD}
    known = {name_of(row): row["fate"] for row in last if name_of(row) not in alive}
    layers = {file: name for name in options.layers for file in sorted((PACKAGE / name).rglob("*.py"))}
    sources = {str(file): file.read_text(encoding="utf-8") for file in layers}
    killers = {str(file): KILLERS[name] for file, name in layers.items()}
    tests = sorted({test for named in killers.values() for test in named})
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text("")
    plugin = Trials(killers, lambda trials: try_all(trials, sources, known, options.jobs))
    # Other plugins only slow each trial down, and rewritten assertions build messages that nobody reads.
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    quiet = ["-qq", "--capture=sys", "--assert=plain", "-pno:cacheprovider"]
    status = pytest.main([*tests, "-k", f"not ({' or '.join(LEFT_OUT)})", *quiet], plugins=[plugin])
    return status or not report(results())


if __name__ == "__main__":
    sys.exit(main())
