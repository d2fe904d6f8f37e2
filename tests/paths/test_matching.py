"""Which places a pattern covers."""

import pytest

import payload_fx as fx
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import ADD, DELETE, UPDATE, parse_pattern
from properties import model


@pytest.mark.parametrize(
    ("text", "covered", "others"),
    [
        ("a.b", [("a", "b"), ("a", "b", 0)], [(), ("a",), ("b",), ("a", "c"), ("x", "a", "b")]),
        ("a[*]", [("a",), ("a", "k")], [(), ("b",)]),
        ("[*].a", [(0, "a")], [("0", "a"), ("k", "a"), (0,), (0, 0, "a")]),
        ("*.a", [(0, "a"), ("k", "a")], [("a",), ("k", "k", "a")]),
        ("a.1", [("a", 1), ("a", "1")], [("a", 0), ("a", "01"), ("a", "None")]),
        ('["1"]', [("1",)], [(1,)]),
        ("**.a", [("a",), (0, "k", "a"), ("a", "k")], [(), ("k", 0)]),
        ("a.**.**.b", [("a", "b"), ("a", 0, 0, "b")], [("a",), ("b",), ("a", 0)]),
        ("**.a.**.b.c", [("a", "b", "b", "c"), (0, "a", 0, "b", "c")], [("a", "b", 0, "c"), ("b", "c")]),
    ],
)
def test_what_a_pattern_covers(text, covered, others):
    pattern = parse_pattern(text)
    granting = Rules([pattern]).root
    excluding = Rules([parse_pattern("*"), parse_pattern(f"!{text}")]).root
    # Twice, since the second walk uses what the first remembered.
    for at in 2 * (covered + others):
        answers = model.covers(pattern, at), bool(granting.at(at).allowed), not excluding.at(at).allowed
        assert answers == (at in covered,) * 3, at


@pytest.mark.parametrize("order", [1, -1])
def test_operations_of_several_patterns_add_up(order):
    texts = ["a:add", "a:update", "*.b:delete", "a.b:add", "!a.b.c:add", "!a.b.c:update", "!*.b.d:delete"]
    root = Rules(map(parse_pattern, texts[::order])).root
    allowed = [root.at(tuple(at)).allowed for at in ("", "a", "ab", "abc", "abd", "xb", "xbd")]
    assert allowed == [0, ADD | UPDATE, ADD | UPDATE | DELETE, DELETE, ADD | UPDATE, DELETE, 0]
    assert [root.at(tuple(at)).allowed_throughout for at in ("a", "ax", "ab", "xb")] == [
        0,
        ADD | UPDATE,
        0,
        0,
    ]


@pytest.mark.parametrize(
    ("pattern", "grants"),
    [
        ("s:add", "*:add"),
        ("s.t.a.*:delete", "a.*:delete"),
        ("*.*.a", "a"),
        ("**.a:update", "**.a:update"),
        ("**.t.a", "**.t.a; a"),
        ("s.**.t.**.a", "**.t.**.a; **.a"),
        ("s.u.a", None),
    ],
)
def test_grants_are_told_relative_to_the_scope(pattern, grants):
    handoff = fx.hand_off({}, {"write": [pattern, "!s.t.secret"], "scope": "/s/t"}).unwrap()
    told = fx.hand_back(handoff, {}).unwrap().receipt.splitlines()[-1]
    assert told == (f"You may write: {grants}" if grants else "You may write nothing.")


def test_an_exclusion_stays_one_inside_a_place():
    assert [str(p) for _, p in Rules([parse_pattern("!a.b:add")]).inside(("a",))] == ["!b:add"]
    assert [str(p) for _, p in Rules([parse_pattern("!a.b:add")]).inside(("a", "b"))] == ["!*:add"]
