"""Under ordinary schemas, the steps of a check depend on the reply and not on the payload's size."""

from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, ConfigDict, Field, RootModel

import payload_fx as fx
from payload_fx.exchange.schema.budget import Budget
from tests.schemas.checking import DRAFT4, OPEN, answer, code


class Line(BaseModel):
    model_config = ConfigDict(extra="forbid")
    id: int
    price: float = Field(ge=0)
    tags: set[str] = set()


class Listed(BaseModel):
    model_config = ConfigDict(extra="forbid")
    kind: Literal["order"]
    lines: list[Line] = Field(min_length=1, max_length=5000)


class Nullable(BaseModel):
    lines: list[Line] | None = Field(None, min_length=1)


class Refund(BaseModel):
    kind: Literal["refund"]


class Keyed(BaseModel):
    lines: dict[Annotated[str, Field(max_length=9)], Line] = Field(min_length=1)


Tagged = RootModel[Annotated[Listed | Refund, Field(discriminator="kind")] | None]
LINES = {"properties": {"kind": {}, "lines": {"items": Line.model_json_schema()}}}
CONDITIONAL = {"if": {"properties": {"kind": {"const": "order"}}}, "then": LINES}
CLOSED = {"allOf": [LINES], "unevaluatedProperties": False}
EITHER_KEY = LINES | {"anyOf": [{"required": ["kind"]}, {"required": ["type"]}]}
OTHERWISE = {"if": {"required": ["type"]}, "else": LINES}
DEPENDENT = {"dependentSchemas": {"kind": LINES}}
ORDER, REFUND = ({"properties": {"kind": {"const": kind}}} for kind in ("order", "refund"))
INHERITED_TAG = {"oneOf": [{"allOf": [ORDER, LINES]}, {"allOf": [REFUND, LINES]}]}
NESTED_NULL = {"anyOf": [LINES, {"anyOf": [{"type": "null"}, {"type": "string"}]}]}
NESTED_TAGS = {
    "anyOf": [{"anyOf": [ORDER, {"type": "null"}, {"allOf": [{"type": "null"}]}], **LINES}, REFUND]
}
OLD_DRAFT = {"$schema": DRAFT4, "anyOf": [{"type": "null"}, LINES]}
SCHEMAS = [Listed, Nullable, Tagged, Keyed, CONDITIONAL, CLOSED, EITHER_KEY]
SCHEMAS += [OTHERWISE, DEPENDENT, INHERITED_TAG, NESTED_NULL, NESTED_TAGS, OLD_DRAFT]


def steps_and_verdicts(monkeypatch, schema, length):
    # Every other record has an old fault.
    lines = [{"id": n, "price": -(n % 2)} for n in range(length)]
    path, end = ("lines.k{}" if schema is Keyed else "lines[{}]").format, length
    payload = {
        "kind": "order",
        "lines": {f"k{one['id']}": one for one in lines} if schema is Keyed else lines,
    }
    handoff = fx.hand_off(payload, {**OPEN, "schema": schema}).unwrap()
    replies = [
        {"updateElements": {path(2) + ".price": 5}},
        {"updateElements": {path(3) + ".price": -0.5}},
        {"newElements": {path(end): {"id": -1, "price": 1}}},
        {"removeElements": {path(2): "__DELETE__"}},
        {"updateElements": {path(3) + ".price": -2}},
        {"newElements": {path(2) + ".junk": 1}},
        {"newElements": {path(end): {"id": -1}}},
    ]
    spent = []
    monkeypatch.setattr(Budget, "spend", lambda _, steps: spent.append(steps))
    verdicts = [code(fx.hand_back(handoff, reply)) for reply in replies]
    return sum(spent), verdicts


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_long_list_takes_the_steps_of_a_short_one(monkeypatch, schema):
    short, long = (steps_and_verdicts(monkeypatch, schema, length) for length in (5, 1000))
    assert short == long
    assert long[1] == ["lands"] * 4 + ["schema"] * 3


@pytest.mark.parametrize(
    "rule", [{"minItems": 1, "items": {"minimum": 0}}, {"prefixItems": [{}], "items": {"minimum": 0}}]
)
def test_an_update_reads_no_other_item(monkeypatch, rule):
    def steps(length):
        spent = []
        monkeypatch.setattr(Budget, "spend", lambda _, steps: spent.append(steps))
        assert code(answer(rule, [*range(length)], [0, -1, *range(2, length)])) == "schema"
        return sum(spent)

    assert steps(5) == steps(100)


def test_a_defect_is_found_though_no_edit_is_near_it():
    schema = {"properties": {"a": {"$ref": "#/nowhere"}}}
    assert code(answer(schema, {"a": 1, "b": 1}, {"a": 1, "b": 2})) == "bad_schema"


def test_a_dynamic_reference_keeps_its_meaning_below_the_root():
    inner = {"$id": "inner", "$dynamicAnchor": "node", "properties": {"child": {"$dynamicRef": "#node"}}}
    schema = {"$id": "outer", "$dynamicAnchor": "node", "$ref": "inner", "$defs": {"inner": inner}}
    schema |= {"properties": {"n": {"maximum": 1}}}
    verdicts = [code(answer(schema, {"child": {"n": 0}}, {"child": {"n": n}})) for n in (1, 2)]
    assert verdicts == ["lands", "schema"]
