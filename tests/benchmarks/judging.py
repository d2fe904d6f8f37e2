"""Judging a long text, beside comparing its two versions line by line."""

import random

import payload_fx as fx
from tests.benchmarks.figures import Ratio, agree

_SIZE = 1_000_000
_ALL = fx.Policy(read=["*"], write=["*"])


def _lines(size):
    chance = random.Random(0)
    words = ["".join(chance.choices("aeioubdfgklmnprst", k=chance.randint(2, 8))) for _ in range(5000)]
    return [" ".join(chance.choices(words, k=12)).capitalize() + "." for _ in range(size // 73)]


def _changed_lines(before, after):
    pairs = zip(before.splitlines(), after.splitlines(), strict=False)
    return [n for n, (old, new) in enumerate(pairs) if old != new]


def _judging(bench, old, new):
    before, after = "\n".join(old), "\n".join(new)
    handoff = fx.hand_off({"text": before}, _ALL).unwrap()

    def judge():
        return fx.hand_back(handoff, {"text": after}, form="whole").unwrap()

    return bench.time(judge), judge().findings


def one_sentence(bench):
    """Handing back a 1 MB text in which one sentence has changed. Target: at most 10 times a comparison of
    the two texts line by line."""
    old = _lines(_SIZE)
    middle = len(old) // 2
    changes = {"reworded": ([old[middle].replace(" ", " very ", 1)], 0), "dropped": ([], 1)}
    for name, (lines, expected) in changes.items():
        new = [*old[:middle], *lines, *old[middle + 1 :]]
        ours, findings = _judging(bench, old, new)
        agree("findings", len(findings), expected)
        texts = "\n".join(old), "\n".join(new)
        theirs = bench.time(lambda texts=texts: _changed_lines(*texts))
        ratio = Ratio(ours / theirs, at_most=10)
        yield {"sentence": name, "judging": ours, "line by line": theirs, "judging / line by line": ratio}


_HARD = {
    "lines shuffled": lambda old: (old, random.Random(1).sample(old, len(old))),
    "every line changed": lambda old: (old, [f"So {line}" for line in old]),
    "every other line dropped": lambda old: (old, old[::2]),
    "two lines, repeated": lambda old: (
        old[:2] * (len(old) // 2),
        [old[1], old[1], old[0]] * (len(old) // 4),
    ),
    "one line with no sentences": lambda old: tuple([" ".join(o).replace(".", "")] for o in (old, old[::-1])),
}


def hard_alignments(bench):
    """Texts that are hard to align, at 100 KB and at 400 KB. Target: at most 8 times as long for the larger,
    where quadratic time would give 16."""
    for name, pair in _HARD.items():
        small, large = (_judging(bench, *pair(_lines(size)))[0] for size in (100_000, 400_000))
        yield {"text": name, "100 KB": small, "400 KB": large, "growth": Ratio(large / small, at_most=8)}
