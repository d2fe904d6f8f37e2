"""Sums and views are right for every shape of container, and stay right from one version to the next."""

import json
from decimal import Decimal

import pytest

import payload_fx as fx
from payload_fx.access.sums import total
from payload_fx.paths.patterns import parse_pattern
from tests.access.test_gate import add, remove, replace
from tests.forms.replying import reply

ITEMS = [{"n": 1, "k": 1}, {"n": "0.25", "k": 2}, {"k": 1}]
WIDE = {f"k{n}": {"n": n, "on": n % 2, "text": "long " * 30} for n in range(40)}
EDITS = [
    [replace("/v/k1/n", 100)],
    [add("/v/new", {"n": 7, "on": 1}), add("/v/bare", {"text": ""}), add("/v/last", {"n": 8, "on": 1})],
    [remove("/v/k3")],
    [replace("/v/k2/on", 1)],
    [replace("/v/k5/on", 0)],
    [add("/v/k3", {"n": 3, "on": 1})],
    [add("/v/bare/n", 2)],
    [remove("/v/k7/n")],
]


def summed(payload, pattern):
    return total(fx.freeze(payload).unwrap(), parse_pattern(pattern).parts)


def versions(content, patches):
    payload = fx.freeze({"v": content}).unwrap()
    yield payload
    for patch in patches:
        payload = reply("json-patch", payload, patch).unwrap().payload
        yield payload


@pytest.mark.parametrize(
    ("content", "pattern", "expected"),
    [
        ([0.1, 0.2], "v[*]", "0.3"),
        ([], "v[*]", "0"),
        ([1], "missing[*]", "0"),
        ([1, "many"], "v[*]", None),
        ([1, True, None], "v[*]", None),
        ([1, 2], "v.1", "2"),
        ({"0": 1, "1": 2}, "v.1", "2"),
        ({"a": 1, "b": 2}, "v.*", "3"),
        (ITEMS, "v[*].n", "1.25"),
        (ITEMS, "v[k=1].n", "1"),
        (ITEMS, "v[k>1].n", "0.25"),
        ([*ITEMS, {"n": 4}], "v[k>1].n", None),
        ([*ITEMS, {"x": 4}], "v[k>1].n", "0.25"),
        ([{"a": {"k": 2, "n": 1}}], "v[k>1][k>1].n", None),
        ([{"a": {"n": 1}}], "v[k>1].**.n", None),
        ({"n": 1, "a": {"n": 2, "l": [{"n": 4}, {"x": 8}]}}, "v.**.n", "7"),
        ({"a": {"a": {"n": 1}, "n": 2}, "n": 4}, "**.a.**.n", "3"),
        ([{"n": 1}, {"n": 2, "l": [{"n": 4}, {"n": 8}]}], "**.1.n", "10"),
        (list(range(300)), "v[*]", "44850"),
        (WIDE, "v.*.n", "780"),
        (WIDE, "v[on=1].n", "400"),
        (WIDE, "**.k7.n", "7"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_sum_is_exact_or_cannot_be_told(content, pattern, expected):
    assert summed({"v": content}, pattern) == (expected and Decimal(expected))


def test_the_sums_of_a_wide_object_follow_its_versions_forwards_and_back():
    history = [*versions(WIDE, EDITS)]
    for payload in history + history[::-1]:
        members = fx.thaw(payload["v"])
        assert summed(payload, "v.*.n") == sum(m.get("n", 0) for m in members.values())
        assert summed(payload, "v[on=1].n") == sum(m.get("n", 0) for m in members.values() if m.get("on"))
        assert summed(payload, "**.k1.n") == members["k1"]["n"]


@pytest.mark.parametrize(
    ("content", "key"), [({str(n): 1 for n in range(40)}, "7"), ([1] * 40, 7)], ids=["object", "list"]
)
def test_a_sum_can_be_told_again_once_its_terms_are_numbers(content, key):
    patches = [[replace(f"/v/{key}", value)] for value in ("many", "more", 3)]
    assert [summed(payload, "v.*") for payload in versions(content, patches)] == [40, None, None, 42]


def assert_shown(payload, policy, expected):
    view = fx.hand_off(payload, policy).unwrap().view
    assert json.dumps(fx.thaw(view)) == json.dumps(expected)
    assert (view is payload) == (expected == fx.thaw(payload))


@pytest.mark.parametrize(
    ("policy", "part"),
    [
        ({"read": ["v.*.n"]}, lambda m: {"n": m["n"]} if "n" in m else None),
        ({"read": ["v[on=1]"]}, lambda m: m if m.get("on") else None),
        ({"read": ["v", "!v[n=100]"]}, lambda m: None if m.get("n") == 100 else m),
        ({"read": ["v", "!v.*.text"]}, lambda m: {k: m[k] for k in m if k != "text"}),
        (
            {"read": ["v"], "mask": {"v[on=1].n": "all"}},
            lambda m: m | {"n": "***"} if m.get("on") and "n" in m else m,
        ),
    ],
)
def test_the_view_of_a_wide_object_follows_its_versions_forwards_and_back(policy, part):
    history = [*versions(WIDE, EDITS)]
    for payload in history + history[::-1] + history[::3]:
        parts = {key: part(member) for key, member in fx.thaw(payload["v"]).items()}
        assert_shown(payload, policy, {"v": {key: seen for key, seen in parts.items() if seen is not None}})


def test_a_wide_object_leaves_the_view_with_its_last_shown_member():
    patches = [[replace("/v/k1/n", 100)], [replace("/v/k1/n", 0)]]
    for payload, is_shown in zip(versions(WIDE, patches), (False, True, False), strict=True):
        assert_shown(payload, {"read": ["v[n=100].on"]}, {"v": {"k1": {"on": 1}}} if is_shown else {})


@pytest.mark.parametrize("length", [3, 40, 300])
def test_selectors_and_masks_in_lists_of_any_length(length):
    items = [{"n": n} for n in range(length)]
    payload, last = fx.freeze({"l": items, "s": [*range(length)]}).unwrap(), length - 1
    assert_shown(payload, {"read": [f"l[n={last}]"]}, {"l": [{}] * last + items[-1:]})
    assert_shown(
        payload, {"read": [f"l[n={last}]", "l[0]"]}, {"l": [items[0], *[{}] * (last - 1), items[-1]]}
    )
    assert_shown(payload, {"read": ["l[n<0]"]}, {})
    assert_shown(payload, {"read": ["*", "!l[n<0]"]}, fx.thaw(payload))
    assert_shown(payload, {"read": ["s"], "mask": {"s": "all"}}, {"s": ["***"] * length})
    assert_shown(payload, {"read": ["s"], "mask": {"s[0]": "all"}}, {"s": ["***", *range(1, length)]})
    assert_shown(payload, {"read": ["l[*].n"], "mask": {"**.n": "all"}}, {"l": [{"n": "***"}] * length})
