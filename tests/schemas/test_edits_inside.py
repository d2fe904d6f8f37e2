"""An edit inside a container is refused for each fault that it causes, even in parts that it leaves."""

import pytest

from tests.schemas.checking import DRAFT3, DRAFT7, DRAFT2019, answer, at_v, places

SMALL, DIGIT = {"maximum": 1}, {"maximum": 9}
SMALL_N, LARGE_N = {"properties": {"n": SMALL}}, {"properties": {"n": {"minimum": 5}}}
IS_ON = {"properties": {"on": {"const": True}}}


def faults(rule, old, new, dialect=None):
    return places(answer(at_v(rule, dialect), {"v": old}, {"v": new}))


@pytest.mark.parametrize(
    ("dialect", "rule"),
    [
        (None, {"prefixItems": [DIGIT], "items": SMALL}),
        (None, {"prefixItems": [DIGIT], "unevaluatedItems": SMALL}),
        (DRAFT7, {"items": [DIGIT], "additionalItems": SMALL}),
        (DRAFT3, {"items": [DIGIT], "additionalItems": SMALL}),
    ],
)
@pytest.mark.parametrize(
    ("new", "expected"),
    [([6, 1], []), ([10, 0], ["v[0]"]), ([5, 2], ["v[1]"]), ([5, 0, 1], []), ([1, 5, 0], ["v[1]"])],
)
def test_an_item_is_held_to_the_subschema_of_its_new_position(dialect, rule, new, expected):
    assert faults(rule, [5, 0], new, dialect) == expected


@pytest.mark.parametrize(("dialect", "keyword"), [(None, "prefixItems"), (DRAFT7, "items")])
def test_an_item_may_shift_into_a_tuple(dialect, keyword):
    assert faults({keyword: [SMALL]}, [0, 5], [5], dialect) == ["v[0]"]


@pytest.mark.parametrize("beside", [{}, {"items": DIGIT}])
def test_additional_items_say_nothing_without_a_tuple(beside):
    assert faults({"additionalItems": False, **beside}, [5], [5, 6], DRAFT7) == []


@pytest.mark.parametrize(("dialect", "keyword"), [(None, "dependentSchemas"), (DRAFT7, "dependencies")])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"n": 5}, {"n": 6}, []),
        ({"n": 5}, {"n": 5, "k": 0}, ["v.n"]),
        ({"n": 1}, {"n": 1, "k": 0}, []),
        ({"n": 0, "k": 0}, {"n": 2, "k": 0}, ["v.n"]),
        ({"n": 5, "k": 0}, {"n": 4, "k": 0}, []),
        ({"n": 0, "k": 0}, {"n": 2}, []),
        (["k"], ["k", 2], []),
    ],
)
def test_a_key_brings_its_dependent_schema_with_it(dialect, keyword, old, new, expected):
    assert faults({keyword: {"k": SMALL_N}}, old, new, dialect) == expected


def test_a_key_that_another_needs_cannot_be_deleted():
    assert faults({"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}, DRAFT7) == ["v.b"]


@pytest.mark.parametrize("beside", [{}, {"$dynamicAnchor": "whole"}])
@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ((True, 0), (True, 1), []),
        ((True, 0), (True, 6), ["v.n"]),
        ((False, 5), (False, 6), []),
        ((False, 5), (False, 1), ["v.n"]),
        ((True, 0), (False, 0), ["v.n"]),
        ((False, 5), (True, 5), ["v.n"]),
        ((False, 5), (True, 1), []),
        ((True, 5), (True, 4), []),
    ],
)
def test_a_condition_picks_its_consequence_from_the_result(beside, old, new, expected):
    rule = {"if": IS_ON, "then": SMALL_N, "else": LARGE_N, **beside}
    assert faults(rule, *({"on": on, "n": n} for on, n in (old, new))) == expected


HAS_B = {"properties": {"b": {}}}
ON_AND_B = {"properties": {"on": {"const": True}, "b": {}}}
IS_OFF = {"properties": {"on": {"const": False}}}


@pytest.mark.parametrize(
    "evaluating",
    [
        {"if": ON_AND_B},
        {"if": IS_ON, "then": HAS_B},
        {"if": IS_OFF, "else": HAS_B},
        {"anyOf": [ON_AND_B, {}]},
        {"allOf": [{"anyOf": [ON_AND_B, {}]}]},
    ],
)
def test_one_key_can_leave_another_unevaluated(evaluating):
    rule = {"properties": {"on": {}}, "unevaluatedProperties": False, **evaluating}
    assert faults(rule, {"on": True, "b": 1}, {"on": True, "b": 2}) == []
    assert faults(rule, {"on": True, "b": 1}, {"on": False, "b": 1}) == ["v.b"]


def test_a_deleted_key_can_leave_another_unevaluated():
    rule = {"properties": {"k": {}}, "dependentSchemas": {"k": HAS_B}, "unevaluatedProperties": False}
    assert faults(rule, {"k": 1, "b": 1}, {"b": 1}) == ["v.b"]


TEXT = {"type": "string"}
X, Y = ({"properties": {"kind": {"const": tag}}} for tag in "xy")


@pytest.mark.parametrize(
    "ruled_out",
    [
        {"if": {"required": ["b"]}, "then": TEXT},
        {"if": {"required": ["z"]}, "else": TEXT},
        {"dependentSchemas": {"b": TEXT}},
        {"allOf": [{"dependentSchemas": {"b": TEXT}}]},
        {"allOf": [False]},
        {"oneOf": [X | {"dependentSchemas": {"b": TEXT}}, Y]},
        {"type": "array", "anyOf": [{}]},
        {"anyOf": [{"dependentSchemas": {"b": TEXT}}]},
    ],
)
def test_a_branch_that_was_ruled_out_all_along_does_not_judge_an_edit(ruled_out):
    rule = {"anyOf": [SMALL_N | ruled_out, {"type": "null"}]}
    assert faults(rule, {"kind": "x", "b": 1, "n": 1}, {"kind": "x", "b": 1, "n": 2}) == []


def test_every_edit_is_checked_whatever_was_deleted_before_it():
    rule = {"additionalProperties": SMALL}
    assert faults(rule, {"a": 0, "b": 0, "c": 0}, {"b": 2, "c": 2}) == ["v.b", "v.c"]


def test_the_rules_of_draft_3_reach_an_edit_inside():
    assert faults({"extends": SMALL_N}, {"n": 0}, {"n": 2}, DRAFT3) == ["v.n"]
    assert faults({"type": [SMALL_N]}, {"n": 0}, {"n": 2}, DRAFT3) == ["v"]
    assert faults({"extends": SMALL_N}, {"n": 3}, {"n": 2}, DRAFT3) == []


def test_a_key_is_not_judged_as_the_container_under_it():
    assert faults({"propertyNames": {"type": "string", "required": ["z"]}}, {"a": {"z": 1}}, {"a": {}}) == []


def test_an_old_fault_under_a_tuple_follows_its_item():
    rule = {"items": [{}], "unevaluatedItems": SMALL}
    assert faults(rule, ["a", 0, 5], ["a", 5], DRAFT2019) == []


@pytest.mark.parametrize("beside", [{}, {"$dynamicAnchor": "whole"}])
def test_under_a_scope_old_faults_are_excused_and_new_ones_named_from_it(beside):
    schema, before = {"items": SMALL_N, **beside}, {"case": {"l": [{"id": 1}, {"id": 2, "n": 5}]}}
    assert places(answer(schema, before, [{"id": 2, "n": 4}], scope="/case/l")) == []
    assert places(answer(schema, before, [{"id": 2, "n": 6}], scope="/case/l")) == ["[0].n"]
