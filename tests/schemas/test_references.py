"""Where a reference leads, and what the host is told of a schema that cannot be used."""

import pytest

import payload_fx as fx
from tests.forms.telling import assert_says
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
    places,
)

SMALL = {"maximum": 1}
ITSELF = {"$ref": "#"}


def verdicts(schema, *values):
    return [code(answer(schema, {}, {"v": value})) for value in values]


def defects(schema):
    return [issue.message for issue in fx.check_policies({"v": 1}, {**OPEN, "schema": schema}).unwrap()]


@pytest.mark.parametrize(
    "schema",
    [
        at_v({"$ref": "#small"}) | {"$defs": {"s": {"$anchor": "small", **SMALL}}},
        at_v({"$ref": "#small"}, DRAFT2019) | {"$defs": {"s": {"$anchor": "small", **SMALL}}},
        at_v({"$ref": "#small"}, DRAFT7) | {"definitions": {"s": {"$id": "#small", **SMALL}}},
        at_v({"$ref": "#small"}, DRAFT4) | {"definitions": {"s": {"id": "#small", **SMALL}}},
        at_v({"$ref": "#/parts/s"}, DRAFT4) | {"parts": {"s": {"maximum": 2, "exclusiveMaximum": True}}},
        at_v({"$ref": "#/parts/a"}) | {"$id": "urn:s", "parts": {"a": {"$ref": "#/parts/b"}, "b": SMALL}},
        at_v({"$ref": "#/parts/a"}) | {"parts": {"a": {"$ref": "#/parts/b"}, "b": SMALL}},
    ],
)
def test_a_reference_finds_an_anchor_or_a_part_under_any_key(schema):
    assert verdicts(schema, 1, 2) == ["lands", "schema"]


@pytest.mark.parametrize(
    ("dialect", "verdict"), [(DRAFT4, "lands"), (DRAFT7, "lands"), (DRAFT2019, "schema")]
)
def test_keywords_beside_a_reference_count_only_after_draft_7(dialect, verdict):
    schema = at_v({"$ref": "#/definitions/any", **SMALL}, dialect) | {"definitions": {"any": {}}}
    assert verdicts(schema, 2) == [verdict]


def test_a_dialect_that_is_not_known_is_read_as_2020_12():
    schema = at_v({"prefixItems": [SMALL]}, "urn:house-rules")
    assert verdicts(schema, [1, 2], [2, 1]) == ["lands", "schema"]


@pytest.mark.parametrize(
    ("value", "faults"),
    [
        ({"a": "b"}, []),
        ({"a": "long"}, ["v.a"]),
        ({"long": "b"}, ["v.long"]),
        ({"a": "b", "bc": "d"}, ["v.bc"]),
    ],
)
def test_a_shared_subschema_judges_each_key_and_each_value_anew(value, faults):
    short = {"$ref": "#/$defs/short"}
    schema = at_v({"propertyNames": short, "additionalProperties": short})
    assert places(answer(schema | {"$defs": {"short": {"maxLength": 1}}}, {}, {"v": value})) == faults


def test_a_shared_subschema_judges_each_item_anew():
    schema = at_v({"contains": {"$ref": "#/$defs/small"}}) | {"$defs": {"small": SMALL}}
    assert verdicts(schema, [5, 1], [5, 6]) == ["lands", "schema"]


def test_a_dynamic_anchor_holds_throughout_its_resource():
    listing = {"$id": "list", "items": {"$dynamicRef": "#item"}, "$defs": {"any": {"$dynamicAnchor": "item"}}}
    parts = {"list": listing, "item": {"$dynamicAnchor": "item", **SMALL}}
    assert verdicts(at_v({"$ref": "list"}) | {"$defs": parts}, [1], [2]) == ["lands", "schema"]


def test_a_dynamic_reference_keeps_its_target_if_no_anchor_is_on_the_way():
    other = {"$id": "other", "$dynamicAnchor": "item", **SMALL}
    schema = at_v({"$dynamicRef": "other#item"}) | {"$defs": {"other": other}}
    assert verdicts(schema, 1, 2) == ["lands", "schema"]


@pytest.mark.parametrize(
    ("anchor", "verdict"), [({"$recursiveAnchor": True}, "schema"), ({"$recursiveAnchor": False}, "lands")]
)
def test_a_recursive_reference_goes_outwards_only_from_an_anchor(anchor, verdict):
    inner = {"$id": "inner", **anchor, **at_v({"$recursiveRef": "#"})}
    schema = {"$schema": DRAFT2019, "$recursiveAnchor": True, "$ref": "inner", **SMALL, "$defs": {"i": inner}}
    assert verdicts(schema, 1, 2) == ["lands", verdict]


@pytest.mark.parametrize(
    ("dialect", "anchor", "reference"),
    [
        (DRAFT2020, {"$dynamicAnchor": "node"}, {"$dynamicRef": "#node"}),
        (DRAFT2019, {"$recursiveAnchor": True}, {"$recursiveRef": "#"}),
    ],
)
def test_a_circle_of_dynamic_references_is_named_where_it_closes(dialect, anchor, reference):
    inner = {"$id": "inner", **anchor, **reference}
    schema = {"$schema": dialect, **anchor, "$ref": "inner", "$defs": {"inner": inner}}
    problem = answer(schema, {}, {"v": 1}).failure()
    assert problem.code == "bad_schema"
    assert_says(problem.message, ["leads back to itself", "its root"])


def nested(depth):
    return {"not": nested(depth - 1)} if depth else {}


@pytest.mark.parametrize(
    ("schema", "fact"),
    [
        (nested(125), "it is nested too deep"),
        ({"$id": "https://example.com/", "$ref": "//[nowhere"}, "it is not valid JSON Schema"),
        (at_v({"$ref": "#/parts/a"}) | {"parts": {"a": {"type": "text"}}}, "at parts.a.type"),
        (at_v({"disallow": "text"}, DRAFT3), "unknown type at properties.v"),
        (at_v({"pattern": "("}), "it is not a regular expression"),
        (at_v({"pattern": "(?=a)a{100001}"}), "it repeats too often"),
        (at_v({"$ref": "#small"}, DRAFT7) | {"$defs": {"s": {"$id": "#small"}}}, "not in the schema"),
        (at_v({"$ref": "other.json#/a"}), "nothing is fetched"),
        ({"if": True, "then": ITSELF}, "leads back to itself"),
        ({"if": False, "else": ITSELF}, "leads back to itself"),
    ],
)
def test_the_cause_is_told_in_advance_and_when_a_reply_meets_it(schema, fact):
    (message,) = defects(schema)
    problem = answer(schema, {}, {"v": 1}).failure()
    assert problem.code == "bad_schema"
    assert_says(message, [fact])
    assert_says(problem.message, [fact])


@pytest.mark.parametrize("schema", [at_v(ITSELF), {"then": ITSELF}, {"else": ITSELF}])
def test_a_reference_that_descends_or_never_applies_is_no_circle(schema):
    assert defects(schema) == []
