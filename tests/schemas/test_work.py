"""The work of a check grows with the payload, and ends at a bound. It is counted, never timed."""

import pytest

from payload_fx.exchange.schema import budget, patterns
from tests.schemas.checking import answer, at_v, code, measured, takes, told


def tree_schema(union, is_tagged):
    def shape(kind):
        tag = {"const": kind} if is_tagged else {"pattern": kind}
        return {"properties": {"child": {"$ref": "#"}, "kind": tag, "n": {"maximum": 0}}}

    return {union: [shape(kind) for kind in "abc"]}


def tree(depth, n=0):
    node = {"kind": "c", "n": n}
    for _ in range(depth):
        node = {"kind": "c", "child": node}
    return node


@pytest.mark.parametrize("union", ["oneOf", "anyOf"])
@pytest.mark.parametrize("is_tagged", [True, False])
@pytest.mark.parametrize("n", [0, 1])
def test_a_recursive_union_is_linear_whether_or_not_the_value_fits(union, is_tagged, n):
    (is_valid, short), (_, long) = (measured(tree_schema(union, is_tagged), tree(d, n)) for d in (30, 120))
    assert is_valid == (n == 0) and long <= 4 * short


@pytest.mark.parametrize("is_tagged", [True, False])
def test_an_old_fault_is_weighed_at_the_deepest_level_allowed(is_tagged):
    schema = tree_schema("oneOf", is_tagged)
    assert [code(answer(schema, tree(125, 2), tree(125, n))) for n in (1, 3)] == ["lands", "schema"]


def test_a_tag_spares_the_other_branches():
    shapes = [{"properties": {"kind": {"const": n}, "n": {"type": "integer"}}} for n in range(100)]
    assert measured({"oneOf": shapes}, {"kind": 99, "n": 1})[1] < 50


def test_unique_items_is_linear():
    is_valid, steps = measured({"uniqueItems": True}, [{"id": n} for n in range(20_000)])
    assert is_valid and steps < 2 * 20_000


@pytest.mark.parametrize("keyword", ["allOf", "anyOf", "oneOf"])
@pytest.mark.parametrize("beside", [{}, {"unevaluatedProperties": False}])
def test_references_that_double_are_followed_once(keyword, beside):
    levels = {f"d{n}": {keyword: [{"$ref": f"#/$defs/d{n + 1}"}] * 2, **beside} for n in range(60)}
    schema = {"$defs": {**levels, "d60": at_v({"maximum": 0})}, "$ref": "#/$defs/d0"}
    is_valid, steps = measured(schema, {"v": 1})
    assert not is_valid and steps < 20 * 60
    assert [code(answer(schema, {"v": 2}, {"v": v})) for v in (1, 3)] == ["lands", "schema"]


def test_the_bound_grows_with_the_payload_and_names_no_size(monkeypatch):
    monkeypatch.setattr(budget, "BASE_STEPS", 1000)
    assert takes({"items": {"minimum": 0}}, list(range(2000)))
    wide = at_v({"items": {"allOf": [{"minimum": -n} for n in range(200)]}})
    short, long = (answer(wide, {}, {"v": list(range(length))}).failure() for length in (20, 40))
    assert short.code == "too_complex" and short == long


@pytest.mark.parametrize("pattern", ["^(a+)+$", "^(a|aa)+$", r"^(\w+\s?)*$"])
def test_nested_repeats_do_not_backtrack(pattern):
    assert list(told(answer(at_v({"pattern": pattern}), {}, {"v": "a" * 5000 + "!"}))) == ["v"]


@pytest.mark.parametrize(
    ("module", "name", "bound"), [(patterns, "_MOST_SECONDS", 0.001), (budget, "BASE_STEPS", 0)]
)
def test_a_pattern_that_must_backtrack_is_stopped(monkeypatch, module, name, bound):
    monkeypatch.setattr(module, name, bound)
    assert code(answer(at_v({"pattern": "^(?=a)(a|aa)+$"}), {}, {"v": "a" * 90 + "!"})) == "too_complex"
