"""A change costs what it changes. Work is counted, never timed."""

import gc
import sys
import tracemalloc
from hashlib import sha256

import pytest

from payload_fx.values import (
    ABSENT,
    EMPTY_LIST,
    Limits,
    differing_indices,
    differing_keys,
    digest,
    digests,
    freeze,
    height,
    loads,
    lookalike_key,
    make_map,
    spliced,
    thaw,
    with_items,
    with_members,
)
from payload_fx.values.containers import remembered
from properties.value_twins import slow_digest


def steps(action):
    """The lines of Python that an action runs."""
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        action()
    finally:
        sys.settrace(previous)
    return count


def wide(width):
    return freeze({f"k{index}": [index] for index in range(width)})


def long(length):
    return freeze([{"id": index} for index in range(length)])


def map_step(value, mark):
    new = with_members(value, {"k1": mark, "k50": ABSENT, f"K{mark}": 0})
    assert differing_keys(value, new) == ["k1", "k50", f"K{mark}"]
    assert lookalike_key(new, f"K{mark}") == f"k{mark}"
    return new, digest(new), height(new)


def list_step(value, mark):
    new = spliced(with_items(value, {1: mark, 50: mark}), len(value) - 1, [mark, mark])
    assert differing_indices(value, new) == [1, 50, len(value) - 1]
    return new, digest(new), height(new)


@pytest.mark.parametrize(("build", "step"), [(wide, map_step), (long, list_step)])
def test_a_hundred_times_the_members_is_under_three_times_the_work(build, step):
    def work(size):
        value = build(size)
        step(value, 2)
        return steps(lambda: step(value, 3))

    assert work(20_000) < 3 * work(200)


@pytest.mark.parametrize(("build", "step"), [(wide, map_step), (long, list_step)])
def test_a_version_takes_under_ten_kilobytes(build, step):
    value = build(10_000)
    step(value, 2)
    tracemalloc.start()
    try:
        versions = [step(value, mark) for mark in range(100, 200)]
        used, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert used < 10_000 * len(versions)


def test_a_diff_is_linear_in_the_depth():
    def work(depth):
        pair = []
        for data in 1, 2:
            for _ in range(depth):
                data = {"same": [1, 2, 3], "next": data}
            pair.append(freeze(data))

        def descend():
            a, b = pair
            for _ in range(depth):
                assert differing_keys(a, b) == ["next"]
                a, b = a["next"], b["next"]

        return steps(descend)

    assert work(120) < 12 * work(12)


@pytest.mark.parametrize("width", [0, 100])
def test_a_long_string_is_not_rehashed_when_its_neighbour_changes(width, monkeypatch):
    value = freeze({"document": "x" * 10**6, **dict.fromkeys(map(str, range(width)))})
    digest(value)
    hashed = []
    monkeypatch.setattr(digests, "sha256", lambda data: hashed.append(len(data)) or sha256(data))
    digest(with_members(value, {f"new{index}": index for index in range(width // 2 or 1)}))
    assert 0 < sum(hashed) < 10**4


def test_a_long_string_is_forgotten_with_its_payload():
    text = "".join(["y"] * 2000)
    references = sys.getrefcount(text)
    digest(make_map({"document": text}))
    gc.collect()
    assert sys.getrefcount(text) == references


def test_nothing_stays_behind_once_the_payloads_have_gone():
    def use(number):
        key = f"{number}" + "k" * 10**5
        value = loads(f'{{"{key}": "{key}!", "n": 1.50}}', Limits(digits=10**6 + number))
        digest(value)
        lookalike_key(value, key.upper())
        remembered(EMPTY_LIST, key, lambda node, question: None)

    use(0)
    tracemalloc.start()
    try:
        for number in range(1, 10):
            use(number)
        gc.collect()
        kept, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert kept < 10**4


def test_an_object_keeps_its_digest_right_as_its_trie_grows_and_shrinks():
    value = wide(420)
    keys = [f"n{index}" for index in range(200)]
    for fill in 0, ABSENT:
        for start in range(0, 200, 20):
            value = with_members(value, dict.fromkeys(keys[start : start + 20], fill))
            assert digest(value) == slow_digest(thaw(value))
    assert digest(value) == digest(wide(420))
