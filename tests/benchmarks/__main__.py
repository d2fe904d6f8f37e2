"""Times payload_fx beside its peers, checks that their answers agree, and prints Markdown tables."""

import argparse
import os
import platform
import sys
import time
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from tests.benchmarks import manual
from tests.benchmarks.documents import SHAPES, SIZES, documents
from tests.benchmarks.figures import Ratio, markdown, timed
from tests.benchmarks.peer import running_peer
from tests.benchmarks.tables import long_tables, usual_tables

_PACKAGES = ("jsonpatch", "pydantic", "deepdiff", "botocore", "matplotlib")
_SHAPES = [*SHAPES, "real"]
_SIZES = [size.replace(" ", "") for size in SIZES]


class Bench:
    """What a table needs: the chosen payloads, the clock and the peer."""

    def __init__(self, options, peer):
        self._options, self.peer = options, peer
        self.clock = time.process_time if options.cpu else time.perf_counter
        self.curves = []

    def time(self, call, prepare=None):
        return timed(call, self.clock, self._options.seconds, prepare)

    def documents(self, shapes=_SHAPES, sizes=SIZES, largest=SIZES["10 MB"] * 2):
        shapes = [shape for shape in shapes if shape in self._options.shapes]
        sizes = [s for s in sizes if s.replace(" ", "") in self._options.sizes and SIZES[s] <= largest]
        return (document for document in documents(shapes, sizes) if document.size <= largest)

    def documents_and_longest_list(self):
        """For slow work: only the list goes on to 10 MB."""
        for shape in _SHAPES:
            yield from self.documents([shape]) if shape == "list" else self.documents([shape], largest=2e6)


def _options(tables):
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    for flag, choices in ("--only", list(tables)), ("--shapes", _SHAPES), ("--sizes", _SIZES):
        parser.add_argument(flag, nargs="+", choices=choices, default=choices)
    parser.add_argument("--short", action="store_true", help="leave out the tables on stores and auditing")
    parser.add_argument("--seconds", type=float, default=0.3, help="how long to repeat each call")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, for a busy machine")
    parser.add_argument("--write", action="store_true", help=f"rewrite {manual.PAGE.name} and its plot")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the headline table to an image")
    options = parser.parse_args()
    options.only = [name for name in options.only if not (options.short and name in long_tables())]
    if options.plot and "headline" not in options.only:
        parser.error("--plot draws the headline table, so --only must include it")
    if options.write and (options.shapes, options.sizes) != (_SHAPES, _SIZES):
        parser.error("--write takes whole tables, so it goes with neither --shapes nor --sizes")
    return options


def _setting(options, peer):
    """What the figures were measured with."""
    packages = [f"{name} {version(name)}" for name in _PACKAGES if name != "matplotlib"]
    software = ", ".join([f"Python {platform.python_version()}", *packages, *filter(None, [peer.version])])
    clock = "CPU" if options.cpu else "elapsed"
    return f"Last run: {clock} time on {os.cpu_count()} cores ({platform.machine()}), with\n{software}."


def main():
    try:
        for name in _PACKAGES:
            version(name)
    except PackageNotFoundError as missing:
        raise SystemExit(f"The benchmark needs {missing.name}: pip install -e '.[bench]'") from None
    tables = usual_tables() | long_tables()
    options, judged = _options(tables), []
    with running_peer(options.seconds, options.cpu, is_required=options.write) as peer:
        bench = Bench(options, peer)
        print(setting := _setting(options, peer), end="\n\n")
        for name in options.only:
            start = time.perf_counter()
            if not (rows := list(tables[name](bench))):
                continue
            print(" ".join(tables[name].__doc__.split()), markdown(rows), "", sep="\n\n", end="", flush=True)
            print(f"({name}: {time.perf_counter() - start:.0f} s)\n", file=sys.stderr)
            judged += [c for row in rows for c in row.values() if isinstance(c, Ratio) and c.has_target]
            if options.write:
                manual.write(name, markdown(rows, marks_misses=False))
                manual.write("setting", setting)
            if name == "headline":
                _draw(bench.curves, [options.plot, options.write and manual.PLOT])
    missed = sum(cell.is_missed for cell in judged)
    print(f"{missed} of {len(judged)} figures miss their target; they are in bold.")


def _draw(curves, paths):
    from tests.benchmarks.plot import draw

    for path in filter(None, paths):
        draw(curves, path)


if __name__ == "__main__":
    main()
