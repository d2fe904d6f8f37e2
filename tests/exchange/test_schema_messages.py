"""What the agent and the host are told when a schema refuses a reply, or cannot be used."""

import pytest

from tests.forms.replying import result_of
from tests.forms.telling import assert_fails, assert_says, fault
from tests.forms.test_schema import checked, faults

REFUSED = fault("schema", None, "the reply was not applied", "would break the schema")
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
UNWANTED = "is not a key that the schema allows"


@pytest.mark.parametrize(
    ("rule", "value", "path", "fact"),
    [
        ({"enum": [1, 2]}, 3, "a", "one of [1,2]"),
        ({"const": "x"}, 3, "a", 'must be "x"'),
        ({"not": {}}, 3, "a", '"not"'),
        ({"propertyNames": {"maxLength": 1}}, {"long": 1}, "a.long", UNWANTED),
        (
            {"patternProperties": {"^x": {}}, "additionalProperties": False},
            {"x1": 1, "y": 1},
            "a.y",
            UNWANTED,
        ),
        ({"oneOf": [{"type": "null"}, {"type": "object", "required": ["k"]}]}, {}, "a.k", "is required"),
        ({"anyOf": [False, {"required": ["k"]}]}, {}, "a.k", "is required"),
        ({"anyOf": [{"required": ["j"]}, {"required": ["k"]}]}, {}, "a", "one of the shapes"),
    ],
)
def test_a_violation_gives_its_place_and_the_schemas_own_terms(rule, value, path, fact):
    result = checked({"properties": {"a": rule}}, {}, ("set", "a", value))
    assert_fails(result, REFUSED, fault("schema", path, fact))


def test_a_schema_that_allows_nothing():
    assert_fails(checked(False, {}, ("set", "a", 1), scope="s"), REFUSED, fault("schema", "", "not allowed"))


def test_a_schema_may_name_its_dialect():
    schema = {"dependencies": {"a": ["b"]}}
    assert_fails(checked(DRAFT_7 | schema, {}, ("set", "a", 1)), REFUSED, fault("schema", "b", "is required"))
    assert result_of(checked(schema, {}, ("set", "a", 1))) == {"a": 1}


def test_a_rule_that_was_broken_excuses_no_other_at_that_place():
    schema = {"properties": {"a": {"minimum": 5, "multipleOf": 2}}}
    assert_fails(checked(schema, {"a": 2}, ("set", "a", 3)), REFUSED, fault("schema", "a", "multiple of 2"))


def test_a_long_term_is_cut_short():
    [message] = faults(checked({"properties": {"a": {"const": "x" * 900}}}, {}, ("set", "a", 1))).values()
    assert message.endswith("x...") and len(message) < 400


@pytest.mark.parametrize("count", [100, 101])
def test_no_more_than_a_hundred_violations_are_listed(count):
    schema = {"properties": {"l": {"items": {"type": "string"}}}}
    problem = checked(schema, {}, ("set", "l", [0] * count)).failure()
    assert len(problem.details) == 100
    assert ("100 of" in problem.message) == ("100 of 101 faults" in problem.message) == (count > 100)


@pytest.mark.parametrize("rule", [{"enum": ["SECRET"]}, {"const": "SECRET"}])
def test_allowed_values_are_not_quoted_where_the_agent_cannot_read(rule):
    result = checked({"properties": {"h": rule}}, {}, ("set", "h", 1), read=[])
    assert_fails(result, REFUSED, fault("schema", "h", "must be a value that the schema lists"))
    assert "SECRET" not in repr(result)


@pytest.mark.parametrize("step", [("set", "o", {"v": 1}), ("set", "o.v", 1)])
def test_a_missing_hidden_key_is_reported_at_the_nearest_shown_place(step):
    schema = {"properties": {"o": {"required": ["h"]}}}
    result = checked(schema, {}, step, read=["o.v"])
    assert_fails(result, REFUSED, fault("schema", "o", "a part that you cannot read"))


def test_an_unwanted_key_that_was_written_blind_is_named():
    result = checked({"additionalProperties": False}, {}, ("set", "h", 1), read=[])
    assert_fails(result, REFUSED, fault("schema", "h", UNWANTED))


@pytest.mark.parametrize(
    ("schema", "facts"),
    [
        ({"properties": {"a": {"type": "text"}}}, ["not valid JSON Schema", "properties.a.type"]),
        ({"$ref": "#/nowhere"}, ["/nowhere", "not in the schema"]),
        ({"$ref": "#"}, ["a $ref leads back to itself"]),
    ],
)
def test_an_unusable_schema_is_told_by_its_fault(schema, facts):
    problem = checked(schema, {}, ("set", "a", 1)).failure()
    assert problem.code == "bad_schema"
    assert_says(problem.message, ["`schema`", *facts])
