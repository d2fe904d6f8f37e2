"""Views of a frozen payload."""

import payload_fx as fx
from tests.benchmarks.documents import request_for
from tests.benchmarks.figures import Ratio, speedup


def subtree_views(bench):
    """View of a subtree. Target: independent of its size, taken as within 1.5x the time at 10 KB."""
    smallest = {}
    for document in bench.documents(shapes=["list"]):
        plain, paths = document.plain(), [document.body]
        payload = fx.freeze(plain).unwrap()
        ours = bench.time(lambda payload=payload, paths=paths: _view(payload, paths))
        theirs = _their_view(bench, plain, paths)
        growth = Ratio(ours / smallest.setdefault(document.shape, ours), at_most=1.5)
        yield {"payload": document.name, "ours": ours, "MJ / ours": speedup(ours, theirs), "growth": growth}


def pattern_views(bench):
    """View by a wildcard. Target: the first, 0.5x MemberJunction by `items[*].price` and 0.3x by `**`."""
    for document in bench.documents_and_longest_list():
        patterns = {"list": ["items[*].price", "**.id"], "real": ["**.shape"]}.get(document.shape, ["**.id"])
        yield from (_pattern_row(bench, document, [pattern]) for pattern in patterns)


def _pattern_row(bench, document, paths):
    plain = document.plain()
    ours = bench.time(lambda payload: _view(payload, paths), lambda _: fx.freeze(plain).unwrap())
    theirs = _their_view(bench, plain, paths)
    viewed = fx.freeze(plain).unwrap()
    _view(viewed, paths)

    def next_version(turn):
        outcome = fx.apply_agent_change_request(viewed, request_for(document.changes(turn))).unwrap()
        return fx.freeze(outcome.payload).unwrap()

    following = bench.time(lambda payload: _view(payload, paths), next_version)
    return {
        "payload and pattern": f"{document.name}, `{paths[0]}`",
        "MJ": theirs,
        "first": ours,
        "next": following,
        "MJ / first": speedup(ours, theirs, 0.3 if "**" in paths[0] else 0.5),
        "MJ / next": speedup(following, theirs),
    }


def _view(payload, paths):
    return fx.extract_downstream_payload(payload, paths).unwrap()


def _their_view(bench, plain, paths):
    expected = fx.thaw(_view(plain, paths))
    return bench.peer.time("extractDownstreamPayload", "agent", plain, paths, expected=expected)
