"""`diff` beside jsonpatch and DeepDiff."""

from math import inf

import jsonpatch

import payload_fx as fx
from tests.benchmarks.figures import agree, speedup


def diffs(bench):
    """Diff, with three fields changed. Targets, from 1 MB: of separately frozen copies, 3x jsonpatch and 30x
    DeepDiff; of versions that share structure, 100x jsonpatch. `plain` counts freezing both sides too."""
    return (_diff_row(bench, document) for document in bench.documents_and_longest_list())


def _diff_row(bench, document):
    changes = document.changes(0)
    before, after = document.plain(), document.changed(changes)
    places = {place for place, _ in changes}
    edits = fx.diff(before, after).unwrap()
    agree("diff", {edit.at for edit in edits}, places)
    agree("jsonpatch", jsonpatch.make_patch(before, after).apply(before), after)

    def diff(pair):
        return fx.diff(*pair).unwrap()

    # Values remember comparisons, so every call gets a pair that has not met before.
    frozen = fx.freeze(before).unwrap()
    copies = bench.time(diff, lambda _: (frozen, fx.freeze(after).unwrap()))
    versions = bench.time(diff, lambda _: (frozen, fx.patch(frozen, edits).unwrap()))
    plain = bench.time(diff, lambda _: (before, after))
    patch = bench.time(lambda: jsonpatch.make_patch(before, after))
    deep = _deep_diff(bench, before, after, places) if document.size < 2_000_000 else None
    targets = (3, 30, 100) if document.size > 900_000 else (-inf,) * 3
    return {
        "payload": document.name,
        "copies": copies,
        "versions": versions,
        "jsonpatch / copies": speedup(copies, patch, targets[0]),
        "DeepDiff / copies": speedup(copies, deep, targets[1]),
        "jsonpatch / versions": speedup(versions, patch, targets[2]),
        "jsonpatch / plain": speedup(plain, patch),
        "DeepDiff / plain": speedup(plain, deep),
    }


def _deep_diff(bench, before, after, places):
    from deepdiff import DeepDiff  # Only the benchmark has it, and the tests load this module.

    found = []
    seconds = bench.time(lambda: found.append(DeepDiff(before, after, view="tree")))
    reported = {tuple(level.path(output_format="list")) for levels in found[0].values() for level in levels}
    agree("DeepDiff", reported, places)
    return seconds
