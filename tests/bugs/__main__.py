"""Scores the harness: for each seed, the bugs that it catches and the twins that it fails."""

import argparse
import time
import warnings

from payload_fx.testing import IntentBroken

from . import changes, held_out, leaks, teams

KINDS = {"leaks": leaks.CASES, "changes": changes.CASES, "teams": teams.CASES}


def attempt(case, version, seed, timings):
    """What the harness raised for the case's `buggy` or `twin`, or None if it passed."""
    started = time.process_time()
    try:
        case.check(getattr(case, version), seed=seed)
    except Exception as error:
        return error
    finally:
        timings.append((time.process_time() - started, f"{case.name}, {version}, seed {seed}"))
    return None


def describe(error):
    return "passed" if error is None else f"{type(error).__name__}: {error}".replace("\n", " | ")[:400]


def score(kinds, seed, timings):
    """Print one seed's score. Only IntentBroken is a catch, and any error fails a twin."""
    counts, missed, failed = [], [], []
    for kind, cases in kinds.items():
        caught = 0
        for case in cases:
            error = attempt(case, "buggy", seed, timings)
            if isinstance(error, IntentBroken):
                caught += 1
            else:
                missed.append(f"  missed {case.name}: {describe(error)}")
            if (error := attempt(case, "twin", seed, timings)) is not None:
                failed.append(f"  twin fails {case.name}: {describe(error)}")
        counts.append(f"{kind} {caught}/{len(cases)}")
    total = sum(map(len, kinds.values()))
    summary = (
        f"seed {seed}: caught {total - len(missed)}/{total} ({', '.join(counts)}); {len(failed)} twins fail"
    )
    print(summary, *missed, *failed, sep="\n")
    print("  slowest call so far: {:.2f} s of CPU ({})".format(*max(timings)), flush=True)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bugs", description=__doc__)
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="score N seeds (default: 1)")
    parser.add_argument("--first-seed", type=int, default=0, metavar="S", help="start at seed S (default: 0)")
    parser.add_argument("--held-out", action="store_true", help="score the set in held_out/")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*unjudged")
    timings = []
    for seed in range(options.first_seed, options.first_seed + options.seeds):
        score(held_out.KINDS if options.held_out else KINDS, seed, timings)


if __name__ == "__main__":
    main()
