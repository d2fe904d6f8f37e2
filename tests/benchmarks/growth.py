"""How time grows with the edits, the items and the patterns."""

import random
from itertools import islice, product

import payload_fx as fx
from tests.benchmarks.documents import operation, records, request_for
from tests.benchmarks.figures import Ratio, agree

_ALL = fx.Policy(read=["*"], write=["*"])

# Each takes a size, and gives a call and what prepares its argument.


def many_edits(count):
    payload = fx.freeze({"items": records(count)}).unwrap()
    request = request_for([(("items", index, "state"), "lost") for index in range(count)], padded=True)

    def apply():
        return fx.apply_agent_change_request(payload, request, allowed_paths=["items[*].state"]).unwrap()

    agree("many edits", len(apply().edits), count)
    return apply, None


def shuffled_records(count):
    rows = records(count)
    return _diffing(rows, random.Random(0).sample(rows, count))


def shuffled_without_ids(count):
    rows = [{key: value for key, value in row.items() if key != "id"} for row in records(count)]
    return _diffing(rows, random.Random(0).sample(rows, count))


def all_alike(count):
    rows = [{"state": "new"} for _ in range(count)]
    return _diffing(
        rows, [{"state": "first"}, *rows[: count // 2], {"state": "middle"}, *rows[count // 2 + 3 :]]
    )


def _diffing(before, after):
    agree("a list's diff", fx.thaw(fx.patch(before, fx.diff(before, after).unwrap()).unwrap()), after)
    return (
        lambda pair: fx.diff(*pair).unwrap(),
        lambda _: (fx.freeze(before).unwrap(), fx.freeze(after).unwrap()),
    )


def many_patterns(count):
    payload = fx.freeze({f"k{n}": {"open": n, "secret": n} for n in range(count)}).unwrap()

    def policy(turn):
        """Compiled patterns are remembered, so each turn's differ."""
        patterns = [f"k{n}.open" if n % 2 else f"**.k{n}.open" for n in range(count - 1)] + [f"turn{turn}"]
        return fx.Policy(read=patterns, write=patterns)

    def exchange(policy):
        handoff = fx.hand_off(payload, policy).unwrap()
        return fx.hand_back(handoff, {"updateElements": {"k1": {"open": 0, "secret": 0}}}).unwrap()

    outcome = exchange(policy(0))
    agree("many patterns", (len(outcome.edits), len(outcome.blocked)), (1, 1))
    return exchange, policy


def selectors_on_new_items(count):
    handoff = fx.hand_off({"items": []}, _ALL).unwrap()
    steps = []
    for n in range(count):
        steps += operation("append", "items", {"id": n}), operation("set", f"items[id={n}].state", "new")

    def apply():
        return fx.hand_back(handoff, {"operations": steps}, form="operations").unwrap()

    agree("selectors", fx.thaw(apply().payload["items"]), [{"id": n, "state": "new"} for n in range(count)])
    return apply, None


def lookalike_keys(count):
    spellings = ["".join(letters) for letters in islice(product(*["aA"] * 12), 2 * count)]
    handoff = fx.hand_off({"keys": dict.fromkeys(spellings[:count], 1)}, _ALL).unwrap()

    def apply():
        return fx.hand_back(handoff, {"newElements": {"keys": dict.fromkeys(spellings[count:], 1)}}).unwrap()

    agree("lookalike keys", [note.code for note in apply().notes], ["lookalike_key"] * count)
    return apply, None


def folded_updates(count):
    return _folding(count, lambda n: operation("set", f'items[id="r{n:06}"].state', "lost"))


def folded_appends(count):
    return _folding(count, lambda n: operation("append", "items", {"id": f"late {n}"}))


def _folding(count, nth):
    """The replies are to one hand-off of as many records, and the fold starts from a copy of those."""
    plain = {"items": records(count)}
    handoff = fx.hand_off(plain, _ALL).unwrap()
    replies = [(handoff, {"operations": [nth(n)]}) for n in range(count)]

    def fold():
        return fx.hand_back_all(plain, replies, form="operations").unwrap()

    agree("the fold", [len(outcome.edits) for outcome in fold()], [1] * count)
    return fold, None


_CASES = [
    ("1,000 edits in one request", many_edits, 1_000),
    ("diff of 10,000 records, shuffled", shuffled_records, 10_000),
    ("diff of 10,000 records without ids, shuffled", shuffled_without_ids, 10_000),
    ("diff of 10,000 items, all alike", all_alike, 10_000),
    ("1,000 new patterns, view and reply", many_patterns, 1_000),
    ("1,000 items appended, and each then changed by its id", selectors_on_new_items, 1_000),
    ("1,000 new keys that differ only in letter case", lookalike_keys, 1_000),
    ("1,000 updates folded by `hand_back_all`", folded_updates, 1_000),
    ("1,000 appends folded by `hand_back_all`", folded_appends, 1_000),
]


def growth(bench):
    """Growth. Target: ten times the input takes at most 12 times as long in a fold, and 15 elsewhere."""
    for name, case, size in _CASES:
        tenth, full = bench.time(*case(size // 10)), bench.time(*case(size))
        ratio = Ratio(full / tenth, at_most=12 if "folded" in name else 15)
        yield {"work": name, "a tenth": tenth, "all": full, "growth": ratio}
