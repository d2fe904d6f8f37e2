"""The work of a check grows with the payload, and ends at a bound. It is counted, never timed."""

import pytest

import payload_fx as fx
from payload_fx.exchange.schema import budget, patterns
from payload_fx.problems import Refusal
from tests.forms.telling import assert_says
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


def test_any_of_stops_at_the_first_branch_that_fits():
    assert measured({"anyOf": [{"minimum": 0}] * 100}, 1) == measured({"anyOf": [{"minimum": 0}]}, 1)


def test_a_branch_that_fails_is_read_once():
    def steps(wrap):
        return measured(wrap({"items": {"minimum": 1}}), [0] * 20)[1]

    assert steps(lambda rule: {"anyOf": [rule]}) <= steps(lambda rule: rule) + 5


def keys(count):
    return [f"k{n}" for n in range(count)]


@pytest.mark.parametrize(
    ("case", "size", "steps"),
    [
        (lambda n: ({"minLength": 1}, "a" * n), 10 * 1024, 10),
        (lambda n: ({"type": "array"}, [0] * n), 10 * 32, 10),
        (lambda n: ({"pattern": "a" * 16}, "a" * (16 + n)), 10 * 128, 10),
        (lambda n: ({"multipleOf": 1}, 10**n), 10 * 16, 10),
        (lambda n: ({"required": keys(n)}, {}), 2 * 16, 2 + 32),
        (lambda n: ({"dependentRequired": {key: [] for key in keys(n)}}, {}), 10 * 4, 10),
        (lambda n: ({"properties": dict.fromkeys(keys(n), True)}, {}), 2 * 16, 2),
        (lambda n: ({"additionalProperties": True}, dict.fromkeys(keys(n))), 2 * 16, 2 + 32),
        (lambda n: ({"unevaluatedItems": True}, [0] * n), 2 * 16, 2 + 32),
        (lambda n: ({"anyOf": [True] * n}, {}), 3 * 8, 3),
    ],
)
def test_work_that_applies_no_subschema_is_charged_by_its_size(case, size, steps):
    (_, short), (_, long) = (measured(*case(n)) for n in (size, 2 * size))
    assert long - short == steps and type(long) is int


@pytest.mark.parametrize(
    ("value", "values"),
    [
        (None, 1),
        ([1, [2]], 4),
        ("a" * 199, 2),
        (["a" * 150, {"k" * 100: 1, "j" * 50: "a" * 100}, {"i": 1}], 7 + 4),
    ],
)
def test_the_bound_is_the_one_that_the_manual_gives(value, values):
    allowance = budget.Budget(fx.freeze(value).unwrap())
    allowance.spend(500_000 + 100 * values)
    with pytest.raises(Refusal) as raised:
        allowance.spend(1)
    facts = ["the reply was not applied", "against the schema", "500,000 steps and 100 for each value"]
    assert_says(raised.value.problem.message, facts)


@pytest.mark.parametrize("beside", [{}, {"$dynamicAnchor": "whole"}])
def test_the_old_payload_has_a_bound_of_its_own(monkeypatch, beside):
    monkeypatch.setattr(budget, "BASE_STEPS", 0)
    schema = {"items": {"minimum": 0}, **beside}
    assert list(told(answer(schema, [*range(100)], [-1]))) == ["[0]"]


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
