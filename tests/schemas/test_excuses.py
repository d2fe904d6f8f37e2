"""An old fault excuses itself, and nothing new or worse."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field

import payload_fx as fx
from tests.schemas.checking import DRAFT3, OPEN, answer, at_v, code, told


def closed(*keys):
    return {
        "required": [*keys],
        "properties": {k: {"type": "integer"} for k in keys},
        "additionalProperties": False,
    }


@pytest.mark.parametrize(
    ("rule", "old", "no_worse", "worse"),
    [
        ({"maximum": 5}, 7, 6, 8),
        ({"exclusiveMaximum": -5}, 0, -1, 1),
        ({"minimum": 5}, 3, 4, 2),
        ({"exclusiveMinimum": 5}, 3, 5, 2),
        ({"maxLength": 1}, "abc", "xyz", "abcd"),
        ({"minLength": 5}, "abc", "abcd", "ab"),
        ({"maxItems": 1}, [1, 2, 3], [1, 2], [1, 2, 3, 4]),
        ({"minItems": 5}, [1, 2], [1, 2, 3], [1]),
        ({"maxProperties": 0}, {"a": 1}, {"a": 2}, {"a": 1, "b": 1}),
        ({"minProperties": 3}, {"a": 1}, {"a": 1, "b": 1}, {}),
        ({"uniqueItems": True}, [1, 1, 2], [1, 1, 2, 3], [1, 1, 2, 2]),
        ({"uniqueItems": True}, [1, 1, 1], [1, 1], [1, 1, 1, 1]),
        ({"contains": {"const": 1}, "maxContains": 1}, [1, 1], [1, 1, 2], [1, 1, 1]),
        ({"contains": {"const": 1}, "minContains": 3}, [1, 2], [1, 1], [2]),
        ({"enum": ["a"]}, "b", "b", "c"),
        ({"enum": ["a"]}, [1], [2], {"a": 1}),
        ({"not": {"type": "integer"}}, 1, 1, 2),
        ({"anyOf": [{"type": "null"}, {"type": "string"}]}, 1, 2, [1]),
        ({"pattern": "^a"}, "b", "b", "c"),
        ({"multipleOf": 2}, 1, 1, 3),
        ({"type": "string"}, 1, 2, [1]),
        ({"patternProperties": {"^_": False}}, {"_a": 1}, {"_a": 2}, {"_a": 1, "_b": 1}),
        ({"prefixItems": [{}], "items": False}, [1, 2], [1, 3], [1, 2, 3]),
        ({"unevaluatedItems": False}, [1], [2], [1, 2]),
        ({"unevaluatedProperties": {"maximum": 1}}, {"a": 3}, {"a": 2}, {"a": 4}),
        ({"dependentRequired": {"a": ["z"], "b": ["z"]}}, {"a": 1}, {"a": 2}, {"a": 1, "b": 1}),
        (
            {"not": {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}},
            {"a": 1},
            {"a": 2},
            {"a": 1, "b": 1},
        ),
        ({"if": {"type": "integer"}, "then": {"maximum": 1}}, 3, 2, 4),
        ({"oneOf": [{}, {}, {"minimum": 5}]}, 1, 2, 5),
        ({"anyOf": [{"maximum": 1}, {"minimum": 9}]}, 5, 5, 5.5),
        ({"anyOf": [closed("a", "b", "c"), closed("z")]}, {"a": 1}, {"a": 1, "b": 1}, {"a": "x"}),
        ({"anyOf": [closed("a", "b"), closed("z")]}, {"a": 1}, {"a": 2}, {"a": 1, "junk": 1}),
        ({"anyOf": [{"required": ["b"]}, closed("z")]}, {"a": 1}, {"a": 1, "c": 1}, {"a": 1, "z": "x"}),
        (
            {
                "anyOf": [
                    {"required": ["a", "b"]},
                    {"required": ["z"], "additionalProperties": {"maximum": 0}},
                ]
            },
            {},
            {"a": 1},
            {"c": 1},
        ),
    ],
)
def test_a_fault_may_stay_or_ease_but_not_grow(rule, old, no_worse, worse):
    assert code(answer(at_v(rule), {"v": old}, {"v": no_worse, "other": 1})) == "lands"
    assert code(answer(at_v(rule), {"v": old}, {"v": worse})) == "schema"


def test_a_wrong_type_in_draft_3_is_excused_only_while_it_stays():
    schema = at_v({"type": "string"}, DRAFT3)
    assert [code(answer(schema, {"v": 1}, {"v": v})) for v in (2, [1])] == ["lands", "schema"]


def test_each_banned_shape_behind_a_reference_is_a_fault_of_its_own():
    banned = {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}
    schema = {"not": {"$ref": "#/$defs/banned"}, "$defs": {"banned": banned}}
    assert code(answer(schema, {"a": 1}, {"a": 2})) == "lands"
    assert told(answer(schema, {"a": 1}, {"a": 1, "b": 1})) == {"": """breaks the schema's "not" rule"""}


class Tabby(BaseModel):
    kind: Literal["cat"]
    coat: Literal["tabby"]
    lives: int = Field(le=9)
    name: str


class Manx(BaseModel):
    kind: Literal["cat"]
    coat: Literal["manx"]
    name: str


class Dog(BaseModel):
    kind: Literal["dog"]
    name: str


Cat = Annotated[Tabby | Manx, Field(discriminator="coat")]


class Owner(BaseModel):
    pet: Annotated[Cat | Dog, Field(discriminator="kind")] | None


TABBY = {"kind": "cat", "coat": "tabby", "name": "a"}


def test_a_tagged_union_is_held_to_the_branch_that_its_tags_name():
    def changed(**fields):
        return answer(Owner, {"pet": TABBY}, {"pet": TABBY | fields})

    assert code(changed(name="b")) == "lands"
    assert told(changed(name=[1])) == {"pet.name": 'must be of type "string"'}
    assert told(changed(lives=10)) == {"pet.lives": "must be at most 9"}
    assert list(told(changed(kind="bird"))) == ["pet"]


@pytest.mark.parametrize("pet", [{"name": "a"}, {"kind": "bird", "name": "a"}])
def test_a_missing_or_unknown_tag_excuses_nothing_else(pet):
    assert code(answer(Owner, {"pet": pet}, {"pet": pet | {"name": "b"}})) == "lands"
    assert code(answer(Owner, {"pet": pet}, {"pet": pet | {"name": [1]}})) == "schema"
    assert code(answer(Owner, {"pet": pet}, {"pet": pet | {"lives": 10}})) == "schema"


def blind_write(schema, payload, change, read):
    handoff = fx.hand_off(payload, {**OPEN, "read": read, "schema": schema}).unwrap()
    return fx.hand_back(handoff, change, form="partial")


def test_a_hidden_tag_is_not_told_through_its_branch():
    def refusal(pet):
        return blind_write(Owner, {"pet": pet}, {"pet": {"name": [1]}}, ["pet.name"]).failure()

    assert refusal(TABBY | {"lives": 1}) == refusal({"kind": "dog", "name": "a"})
    assert [fault.path for fault in refusal(TABBY).details] == ["pet"]


@pytest.mark.parametrize("before", [{}, {"v": {"version": 1, "kind": "a", "n": 0}}])
@pytest.mark.parametrize(
    ("read", "path", "demand"),
    [(["v.n", "v.kind"], "v.n", "at most 1"), (["v.n", "v.version"], "v", "one of the shapes")],
)
def test_a_branch_is_named_if_the_tags_that_chose_it_can_be_read(before, read, path, demand):
    shapes = [
        {"properties": {"version": {"const": 1}, "kind": {"const": kind}, "n": {"maximum": 1}}}
        for kind in "ab"
    ]
    change = {"n": 2} if before else {"version": 1, "kind": "a", "n": 2}
    faults = told(blind_write(at_v({"anyOf": shapes}), before, {"v": change}, read))
    assert list(faults) == [path] and demand in faults[path]


def test_a_hidden_number_over_its_cap_cannot_be_found_by_halving():
    lower, higher = (blind_write(at_v({"maximum": 5}), {"v": 60}, {"v": n}, []) for n in (50, 70))
    assert lower.failure() == higher.failure()
