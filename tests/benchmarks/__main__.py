"""Times payload_fx beside its peers, checks that their answers agree, and prints Markdown tables."""

import argparse
import os
import platform
import time
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from tests.benchmarks.documents import SHAPES, SIZES, documents
from tests.benchmarks.figures import Ratio, markdown, timed
from tests.benchmarks.peer import running_peer

_PACKAGES = ("jsonpatch", "deepdiff", "botocore", "matplotlib")


class Bench:
    """What a table needs: the chosen payloads, the clock and the peer."""

    def __init__(self, options, peer):
        self._options, self.peer = options, peer
        self.clock = time.process_time if options.cpu else time.perf_counter
        self.curves = []

    def time(self, call, prepare=None):
        return timed(call, self.clock, self._options.seconds, prepare)

    def documents(self, shapes=(*SHAPES, "real"), sizes=SIZES, largest=SIZES["10 MB"] * 2):
        shapes = [shape for shape in shapes if shape in self._options.shapes]
        sizes = [size for size in sizes if _flag(size) in self._options.sizes and SIZES[size] <= largest]
        return (document for document in documents(shapes, sizes) if document.size <= largest)


def _flag(size):
    return size.replace(" ", "")


def _tables():
    from tests.benchmarks import costs, diffs, growth, judging, linear, merges, rules, steps, views

    return {
        "step": steps.steps,
        "rules": rules.ruled_steps,
        "linear": linear.linear_steps,
        "merge": merges.merges,
        "subtree": views.subtree_views,
        "view": views.pattern_views,
        "diff": diffs.diffs,
        "text": judging.one_sentence,
        "alignment": judging.hard_alignments,
        "growth": growth.growth,
        "freeze": costs.freezing,
        "versions": costs.versions,
        "ledger": costs.ledger,
        "import": costs.importing,
    }


def _options(tables):
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    for flag, choices in ("--only", tables), ("--shapes", (*SHAPES, "real")), ("--sizes", map(_flag, SIZES)):
        choices = list(choices)
        parser.add_argument(flag, nargs="+", choices=choices, default=choices)
    parser.add_argument("--seconds", type=float, default=0.3, help="how long to repeat each call")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the step table to an image")
    options = parser.parse_args()
    if options.plot and "step" not in options.only:
        parser.error("--plot draws the step table, so --only must include it")
    return options


def main():
    try:
        packages = ", ".join(f"{name} {version(name)}" for name in _PACKAGES)
    except PackageNotFoundError as missing:
        raise SystemExit(f"The benchmark needs {missing.name}: pip install -e '.[bench]'") from None
    tables = _tables()
    options = _options(tables)
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores ({platform.machine()}); {packages}\n")
    judged = []
    with running_peer(options.seconds, options.cpu) as peer:
        bench = Bench(options, peer)
        for name in options.only:
            if rows := list(tables[name](bench)):
                print(
                    " ".join(tables[name].__doc__.split()), markdown(rows), "", sep="\n\n", end="", flush=True
                )
            judged += [
                cell for row in rows for cell in row.values() if isinstance(cell, Ratio) and cell.has_target
            ]
    missed = sum(cell.is_missed for cell in judged)
    print(f"{missed} of {len(judged)} figures miss their target; they are in bold.")
    if options.plot and bench.curves:
        from tests.benchmarks.plot import draw

        draw(bench.curves, options.plot)


if __name__ == "__main__":
    main()
