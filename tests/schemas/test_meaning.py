"""Numbers, patterns, dialects and references are read as the standard and pydantic read them."""

from fractions import Fraction
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

import payload_fx as fx
from payload_fx.exchange.schema.decimals import is_multiple
from tests.schemas.checking import (
    DRAFT3,
    DRAFT4,
    DRAFT7,
    DRAFT2019,
    DRAFT2020,
    OPEN,
    answer,
    at_v,
    code,
    measured,
    takes,
    told,
)


@pytest.mark.parametrize("dialect", [None, DRAFT3, DRAFT4, DRAFT7])
def test_every_price_is_a_multiple_of_a_cent(dialect):
    cents = {"divisibleBy" if dialect == DRAFT3 else "multipleOf": 0.01}
    assert takes({"items": cents}, [n / 100 for n in range(-500, 2500)], dialect)
    assert not takes(cents, 19.999, dialect)


@pytest.mark.parametrize(
    ("text", "unit", "expected"),
    [
        ("1e308", 1e-308, "lands"),
        ("1e308", 3, "schema"),
        ("1e-300", 0.01, "schema"),
        ("1999e-2", 0.01, "lands"),
        ("1" + "0" * 400, 0.5, "lands"),
        ("12345678901234567.891", 0.01, "schema"),
    ],
)
def test_a_number_counts_as_it_is_written(text, unit, expected):
    assert code(answer(at_v({"multipleOf": unit}), {}, f'{{"v": {text}}}')) == expected


def test_an_exponent_is_never_written_out():
    assert is_multiple("1e99999999999999", "0.25") and not is_multiple("1e-99999999999999", "0.25")


@given(*[st.from_regex(r"[1-9][0-9]{0,2}(\.[0-9]{1,3})?(e-?[0-9])?", fullmatch=True)] * 2)
def test_multiples_agree_with_fractions(number, unit):
    assert is_multiple(number, unit) == (Fraction(number) % Fraction(unit) == 0)


@pytest.mark.parametrize("dialect", [None, DRAFT7])
@pytest.mark.parametrize("look_ahead", ["", "(?=.)"])
@pytest.mark.parametrize(
    ("pattern", "good", "bad"),
    [
        (r"^\p{L}+$", "Zoë", "Zo3"),
        (r"^[a-z]+$", "abc", "abc\n"),
        (r"^[$]\$\Z", "$$", "$$\n"),
        (r"^[\w-.]+$", "a-b.c", "a,b"),
        (r"^[^]+$", "a\nb", ""),
        (r"^\u{1F600}\ud83d\ude00$", "😀😀", "😀"),
        (r"^a\cJ\0[\b]\<\/$", "a\n\0\b</", "a"),
        (r"^(?<x>a|b)\k<x>$", "aa", "ab"),
        (r"(?m)^b$", "a\nb\nc", "abc"),
        (r"^\S\s\D\W$", "a b!", "a bb"),
    ],
)
def test_both_engines_read_a_pattern_alike(pattern, good, bad, look_ahead, dialect):
    rule = {"pattern": pattern.replace("^", "^" + look_ahead, 1)}
    assert takes(rule, good, dialect) and not takes(rule, bad, dialect)


@pytest.mark.parametrize(("pattern", "text"), [(r"^\d$", "٣"), (r"^.$", "\r")])
def test_shorthands_follow_pydantic_unless_a_dialect_is_named(pattern, text):
    assert takes({"pattern": pattern}, text) and not takes({"pattern": pattern}, text, DRAFT2020)


@pytest.mark.parametrize(
    "rule",
    [
        {"propertyNames": {"pattern": r"^\p{L}+$"}},
        {"patternProperties": {r"^\p{L}+$": True}, "additionalProperties": False},
        {"allOf": [{"patternProperties": {r"^\p{L}+$": True}}], "unevaluatedProperties": False},
    ],
)
def test_patterns_for_keys_are_read_the_same_way(rule):
    assert takes(rule, {"Zoë": 1}) and not takes(rule, {"Zoë\n": 1})


def test_a_model_may_have_an_infinite_default_or_bound():
    class Budget(BaseModel):
        default: float = Field(inf, ge=0, le=inf)
        steps: list[float] = [1, inf]

    assert code(answer(Budget, {}, {"default": 2})) == "lands"
    assert told(answer(Budget, {}, {"default": -1})) == {"default": "must be at least 0"}


@pytest.mark.parametrize(
    ("dialect", "rule", "good", "bad"),
    [
        (None, {"uniqueItems": True}, [[1], [True]], [[1], [True], [1.0]]),
        (None, {"contains": {"const": 1}, "minContains": 2, "maxContains": 2}, [1, 0, 1], [1, 1, 1]),
        (None, {"$ref": DRAFT7}, {"type": "null"}, {"type": "nil"}),
        (DRAFT3, {"properties": {"a": {"required": True}}}, {"a": 1}, {}),
        (DRAFT3, {"type": ["null", {"minimum": 1}], "disallow": "string"}, 1, 0),
        (DRAFT4, {"dependencies": {"a": ["b"], "b": {"maxProperties": 2}}}, {"a": 1, "b": 1}, {"a": 1}),
        (DRAFT7, {"items": [{}], "additionalItems": False}, [1], [1, 2]),
        (DRAFT7, {"items": True, "additionalItems": False, "maxItems": 2}, [1, 2], [1, 2, 3]),
        (DRAFT2019, {"allOf": [{"items": [{}]}], "unevaluatedItems": False}, [1], [1, 2]),
    ],
)
def test_the_keywords_of_each_dialect(dialect, rule, good, bad):
    assert takes(rule, good, dialect) and not takes(rule, bad, dialect)


def test_an_exclusive_bound_of_draft_4_is_worded_as_one():
    schema = at_v({"minimum": 5, "exclusiveMinimum": True}, DRAFT4)
    assert told(answer(schema, {}, {"v": 5})) == {"v": "must be more than 5"}


@pytest.mark.parametrize(
    ("dialect", "anchor", "reference"),
    [
        (DRAFT2020, {"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}),
        (DRAFT2019, {"$recursiveAnchor": True}, {"$recursiveRef": "#"}),
    ],
)
def test_a_dynamic_reference_leads_to_the_outermost_anchor(dialect, anchor, reference):
    tree = {"$id": "tree", **anchor, "properties": {"child": reference}}
    strict = {"$id": "https://example.com/strict", **anchor, "$ref": "tree", "unevaluatedProperties": False}
    schema = {"$schema": dialect, **strict, "$defs": {"tree": tree}}
    assert list(told(answer(schema, {}, {"child": {"child": {}, "chlid": {}}}))) == ["child.chlid"]


@pytest.mark.parametrize(
    "schema",
    [
        {"$schema": DRAFT7, "$ref": "#/definitions/T", "definitions": {"T": at_v({"maxItems": 1})}},
        {"$schema": DRAFT7, "$id": "#", "$ref": "#/$defs/T", "$defs": {"T": at_v({"maxItems": 1})}},
        at_v({"items": [{"type": "integer"}], "additionalItems": False}, DRAFT7),
        {"id": "urn:old", **at_v({"items": {"maximum": 2, "exclusiveMaximum": True}}, DRAFT4)},
    ],
)
def test_narrowing_keeps_each_schema_in_its_dialect(schema):
    newer = {"$ref": "#/$defs/T", "$defs": {"T": at_v({"prefixItems": [{"minimum": 1}]})}}
    joint = fx.narrow({**OPEN, "schema": schema}, {**OPEN, "schema": newer}).unwrap().schema
    assert [code(answer(joint, {}, {"v": v})) for v in ([1], [1, 2], [0])] == ["lands", "schema", "schema"]


def test_narrowing_refuses_two_meanings_of_an_inner_id():
    one, other = (
        {"schema": {"$ref": "urn:n", "$defs": {"n": {"$id": "urn:n", "minimum": n}}}} for n in (1, 2)
    )
    assert fx.narrow(one, other).failure().code == "bad_policy"


@pytest.mark.parametrize(
    ("schema", "place"),
    [
        (at_v({"type": "text"}), "properties.v.type"),
        (at_v({"type": "str"}, DRAFT3), "properties.v"),
        (at_v({"pattern": "("}), "properties.v.pattern"),
        (at_v({"pattern": "((a{1000}){1000}){1000}"}), "properties.v.pattern"),
        (at_v({"patternProperties": {"(": {}}}, DRAFT4), "properties.v.patternProperties"),
        (at_v({"$ref": "#/nowhere"}), "properties.v"),
        (at_v({"allOf": [{"$ref": "#/properties/v"}]}), "properties.v"),
        (at_v({"$schema": DRAFT4, "minimum": 1, "exclusiveMinimum": 1}), "properties.v.exclusiveMinimum"),
    ],
)
def test_policy_check_finds_what_would_fail_a_reply(schema, place):
    (issue,) = fx.check_policies({"v": 1}, {**OPEN, "schema": schema}).unwrap()
    failure = answer(schema, {}, {"v": 1}).failure()
    assert issue.kind == failure.code == "bad_schema"
    assert place in issue.message and place in failure.message


def test_a_broken_reference_fails_only_the_check_that_reaches_it():
    assert code(answer(at_v({"$ref": "#/nowhere"}), {}, {"other": 1})) == "lands"


KEYS = st.sampled_from("ab")
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, "a"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=4,
)
LEAVES = st.booleans() | st.sampled_from(
    [{"const": 0}, {"enum": [1, "a"]}, {"type": "object"}, {"type": "null"}, {"required": ["a"]}]
)


def applicators(inner):
    terms = {
        "properties": st.dictionaries(KEYS, inner),
        **dict.fromkeys(["anyOf", "oneOf", "allOf"], st.lists(inner, min_size=1, max_size=3)),
        **dict.fromkeys(
            ["not", "if", "then", "items", "additionalProperties", "unevaluatedProperties"], inner
        ),
    }
    chosen = st.lists(st.sampled_from(list(terms)), min_size=1, max_size=3)
    return chosen.flatmap(lambda keywords: st.fixed_dictionaries({k: terms[k] for k in keywords}))


@given(st.recursive(LEAVES, applicators, max_leaves=8), st.lists(VALUES, min_size=3, max_size=3))
def test_the_walk_agrees_with_jsonschemas_own(schema, values):
    for value in values:
        assert measured(schema, value)[0] == Draft202012Validator(schema).is_valid(value)


@pytest.mark.parametrize("pattern", [r"^\w+$", r"^[\w]+$", r"é\b", r"^[^\W]+$"])
def test_a_word_may_have_any_letters_in_every_dialect(pattern):
    assert takes({"pattern": pattern}, "José") and takes({"pattern": pattern}, "José", DRAFT2020)
