"""What the process keeps between steps is bounded by size, and holds nothing of a payload."""

import gc
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

import payload_fx as fx
from payload_fx.access import policy
from payload_fx.cache import Cache
from payload_fx.exchange import schema
from payload_fx.feedback.keywords import words

ROOM = 2**20


@pytest.fixture(autouse=True)
def small_caches(monkeypatch):
    monkeypatch.setattr(policy, "_COMPILED", Cache(ROOM))
    monkeypatch.setattr(schema, "_VALIDATORS", Cache(ROOM))


def many_patterns(n):
    fx.hand_off({}, {"read": [f"k{n}.k{m}.a" for m in range(100)]}).unwrap()


def long_patterns(n):
    fx.hand_off({}, {"read": [f"k{n}" * 30_000]}).unwrap()


def many_states(n):
    guard = policy.guard_of({"read": [f"**.a.*.*.*.*.*.*.k{n}"]}, fx.Limits())
    for at in product("ab", repeat=7):
        guard.read.root.at(at)


def large_schemas(n):
    schema.require_usable(fx.freeze({"const": [{"k": [n]}] * 400}).unwrap())


@pytest.mark.parametrize("use", [many_patterns, long_patterns, many_states, large_schemas])
def test_memory_is_bounded_however_many_policies_are_used(use):
    use(0)
    tracemalloc.start()
    try:
        for n in range(1, 40):
            use(n)
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 1.2 * ROOM
    finally:
        tracemalloc.stop()


def test_a_policy_is_compiled_once():
    first, second = (policy.guard_of({"read": ["a.b"], "keys": {"l": "k"}}, fx.Limits()) for _ in range(2))
    assert first.read is second.read and first.keyed is second.keyed


def test_no_key_of_a_payload_outlives_it():
    keys = ["".join(["na", "med"]), "".join(["ot", "her"])]
    before = [sys.getrefcount(key) for key in keys]
    rules = {"read": ["named.a", "*.a"], "write": ["named.a", "*.a"], "schema": {"type": "object"}}
    handoff = fx.hand_off({key: {"a": "long " * 99} for key in keys}, rules).unwrap()
    reply = {"updateElements": {key: {"a": ""} for key in keys}, "reasoning": "I cut the text."}
    assert fx.run(fx.review(fx.hand_back(handoff, reply).unwrap())).unwrap().verdicts
    del handoff, reply
    gc.collect()
    assert [sys.getrefcount(key) for key in keys] == before
    assert words.stem.cache_info().currsize == words._spans.cache_info().currsize == 0


def test_threads_get_right_answers_while_the_cache_fills_and_empties():
    def shown(n):
        read = [f"k{n % 7}", *(f"x{n % 30}.{m}" for m in range(100))]
        return list(fx.hand_off({f"k{m}": m for m in range(7)}, {"read": read}).unwrap().view)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(shown, range(200))) == [[f"k{n % 7}"] for n in range(200)]
