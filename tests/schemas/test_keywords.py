"""What each keyword takes, and what the agent is told when it objects."""

import pytest

import payload_fx as fx
from tests.schemas.checking import DRAFT3, DRAFT4, DRAFT7, DRAFT2019, answer, at_v, said, takes

ONE = {"const": 1}
X, Y = ({"properties": {"kind": {"const": tag}}} for tag in "xy")
HAS_A, HAS_B = ({"properties": {key: ONE}, "required": [key]} for key in "ab")
CLOSED = {"unevaluatedProperties": False}
UNWANTED = "is not a key that the schema allows"
NO_SHAPE = "must have one of the shapes that the schema allows"


@pytest.mark.parametrize(
    ("dialect", "rule", "good", "bad", "fault"),
    [
        (None, {"pattern": "^a"}, "ab", "ba", 'v: must match the pattern "^a"'),
        (None, {"uniqueItems": True}, [1, 2], [1, 1], "v: must not hold an item twice"),
        (None, {"contains": ONE}, [0, 1], [0], """v: breaks the schema's "contains" rule"""),
        (DRAFT7, {"contains": ONE, "minContains": 2}, [1], [], """v: breaks the schema's "contains" rule"""),
        (DRAFT2019, {"contains": ONE, "minContains": 2}, [1, 1], [1], "v: must have at least 2 items of"),
        (None, {"contains": ONE, "maxContains": 1}, [1, 0], [1, 1], "v: must have at most 1 items of"),
        (None, {"patternProperties": {"^a": ONE}}, {"ab": 1}, {"ab": 2}, "v.ab: must be 1"),
        (None, {"if": ONE, "else": {"minimum": 5}}, 1, 2, "v: must be at least 5"),
        (None, {"oneOf": [X, Y, {}]}, {"kind": "z"}, {"kind": "y"}, "v: must have exactly one of"),
        (None, {"anyOf": [{"type": "null"}, {"type": "string"}]}, "a", {}, f"v: {NO_SHAPE}"),
        (DRAFT3, {"properties": {"a": {"required": True}}}, {"a": 1}, {}, "v.a: is required"),
        (DRAFT3, {"type": ["null", "string"]}, None, 1, 'v: must be of type ["null","string"]'),
        (DRAFT3, {"type": ["string", {"type": "null"}]}, "a", 1, "v: must be of type"),
        (DRAFT3, {"disallow": "null"}, 1, None, """v: breaks the schema's "disallow" rule"""),
    ],
)
def test_a_keyword_names_its_place_and_its_demand(dialect, rule, good, bad, fault):
    assert takes(rule, good, dialect)
    (line,) = said(answer(at_v(rule, dialect), {}, {"v": bad}))
    assert line.startswith(fault)


@pytest.mark.parametrize(
    ("rule", "value"),
    [
        ({"multipleOf": 2}, "3"),
        ({"multipleOf": 2}, True),
        ({"multipleOf": 20}, 0),
        ({"uniqueItems": True}, "aa"),
        ({"uniqueItems": False}, [1, 1]),
        ({"minItems": 1}, {}),
        ({"minProperties": 1}, []),
        ({"maxProperties": 0}, "text"),
        ({"format": "email"}, "no address"),
        ({"then": False, "else": False}, 1),
    ],
)
def test_a_keyword_passes_over_what_it_is_not_about(rule, value):
    assert takes(rule, value)


@pytest.mark.parametrize(
    ("rule", "good", "bad", "fault"),
    [
        (CLOSED | {"properties": {"a": {}}}, {"a": 1}, {"a": 1, "z": 1}, f"v.z: {UNWANTED}"),
        (CLOSED | {"if": HAS_A}, {"a": 1}, {"a": 2}, f"v.a: {UNWANTED}"),
        (CLOSED | {"anyOf": [HAS_A, HAS_B]}, {"a": 1, "b": 1}, {"a": 1, "b": 2}, f"v.b: {UNWANTED}"),
        ({"additionalProperties": False, "unevaluatedProperties": ONE}, {}, {"z": 2}, f"v.z: {UNWANTED}"),
        ({"contains": ONE, "unevaluatedItems": False}, [1, 1], [1, 2], "v[1]: is not allowed by the schema"),
    ],
)
def test_what_another_keyword_has_dealt_with_is_evaluated(rule, good, bad, fault):
    assert takes(rule, good)
    assert said(answer(at_v(rule), {}, {"v": bad})) == [fault]


@pytest.mark.parametrize(
    "other",
    [
        {"anyOf": [{"type": "null"}, {"type": "string"}]},
        {"allOf": [{"type": "string"}]},
        {"type": "string", "allOf": [{}]},
        {"type": "string", "anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
    ],
)
@pytest.mark.parametrize("before", [{}, {"v": {"k": 1}}])
def test_a_branch_for_another_type_is_not_the_one_that_was_meant(other, before):
    schema = at_v({"anyOf": [other, {"required": ["k"]}]})
    assert said(answer(schema, before, {"v": {}})) == ["v.k: is required"]


@pytest.mark.parametrize("dialect", [None, DRAFT4])
def test_a_term_is_quoted_as_it_was_written(dialect):
    schema = fx.dumps(at_v({"maximum": 0}, dialect)).replace('"maximum":0', '"maximum":1.50')
    assert said(answer(fx.loads(schema).unwrap(), {}, {"v": 2})) == ["v: must be at most 1.50"]


@pytest.mark.parametrize(("length", "ending"), [(298, 'x"'), (299, "x...")])
def test_a_term_is_cut_only_past_300_characters(length, ending):
    (line,) = said(answer(at_v({"const": "x" * length}), {}, {"v": 1}))
    assert line.endswith(ending)


def test_the_schemas_true_and_false_are_not_taken_for_each_other():
    assert [len(said(answer(schema, {}, {"v": 1}, scope="s"))) for schema in (True, False)] == [0, 1]
