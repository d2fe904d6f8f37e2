"""Merging a returned document into a frozen parent."""

from math import inf

import payload_fx as fx
from tests.benchmarks.figures import agree, speedup


def merges(bench):
    """Merge. Targets, from 1 MB: a small view 50x MemberJunction, a whole plain document 10x."""
    for document in bench.documents_and_longest_list():
        changes, header = document.changes(0), document.header
        small, whole = document.changed(changes[:1]), document.changed(changes)
        row = {"payload": document.name}
        for name, returned, paths, expected, target in [
            ("small", {header: small[header]}, [f"{header}.*"], small, 50),
            ("whole", whole, document.writable, whole, 10),
        ]:
            ours, theirs = _times(bench, document, returned, paths, expected)
            row[name] = ours
            row[f"MJ / {name}"] = speedup(ours, theirs, target if document.size > 900_000 else -inf)
        yield row


def _times(bench, document, returned, paths, expected):
    plain = document.plain()
    parent = fx.freeze(plain).unwrap()

    def merge():
        return fx.merge_upstream_payload(parent, returned, paths).unwrap().payload

    agree("the merge", fx.thaw(merge()), expected)
    theirs = bench.peer.time(
        "mergeUpstreamPayload", "agent", plain, returned, paths, field="result", expected=expected
    )
    return bench.time(merge), theirs
