"""Runs jsonschema's own code for a keyword: types, bounds, and which subschema applies to which part.

Such a function takes a validator, and calls its `descend` for each subschema. Here `descend` only names the
subschema, and the walk checks it, so that every check is counted and none is done twice.
"""

from typing import NamedTuple

from jsonschema import ValidationError

from payload_fx.exchange.schema.dialects import Dialect
from payload_fx.exchange.schema.visit import Steps, Visit
from payload_fx.problems import Segment
from payload_fx.values import Json, JsonList, JsonMap, Plain, kind_of


class _Descent(NamedTuple):
    subschema: Plain
    segment: Segment | None
    part: Json


class _Validator(NamedTuple):
    dialect: Dialect

    def is_type(self, instance: Plain, name: str) -> bool:
        return self.dialect.validator.TYPE_CHECKER.is_type(instance, name)

    def descend(
        self, instance: Json, schema: Plain, path: Segment | None = None, schema_path: Segment | None = None
    ) -> tuple[_Descent]:
        return (_Descent(schema, path, instance),)


# jsonschema writes the value into each error's message, which for a container would cost its whole size.
class _Object(dict[str, Json]):
    def __repr__(self) -> str:
        return "an object"


class _Array(list[Json]):
    def __repr__(self) -> str:
        return "a list"


def top_level(visit: Visit) -> Plain:
    """The value as jsonschema expects it. What is inside a container stays frozen."""
    value = visit.value
    if isinstance(value, str):
        visit.budget.spend(len(value) // 1024)
    elif type(value) is JsonMap or type(value) is JsonList:
        visit.budget.spend(len(value) // 32)
        return _Object(value.items()) if isinstance(value, JsonMap) else _Array(value)
    return value


def apply_stock(visit: Visit, keyword: str, term: Plain, instance: Plain) -> Steps:
    node = visit.node
    if keyword == "properties":
        visit.budget.spend(len(term) // 16)
    function = node.dialect.validator.VALIDATORS[keyword]
    for found in function(_Validator(node.dialect), term, instance, node.schema):
        if not isinstance(found, _Descent):
            _record(visit, keyword, found)
        elif found.segment is None:
            visit.require((yield visit.on_value(visit.schema.node(found.subschema))))
        else:
            report = yield visit.on_part(found.subschema, found.segment, found.part)
            visit.require_of_part(found.segment, report)


def _record(visit: Visit, keyword: str, error: ValidationError) -> None:
    value = visit.value
    if keyword == "type":
        visit.report.is_other_type = True
        visit.fail(keyword, variant=kind_of(value))
    elif keyword == "properties":
        # Draft 3 marks a key as required in that key's own schema.
        visit.fail("required", key=str(error.path[0]))
    else:
        size = len(value) if isinstance(value, str | JsonMap | JsonList) else value or 0
        fault = visit.fault(keyword, degree=size if "max" in keyword.lower() else -size)
        # Drafts 3 and 4 make a bound exclusive with a flag beside it.
        exclusive = "exclusive" + keyword.title()
        is_exclusive = visit.node.schema.get(exclusive) is True
        visit.report.add(fault._replace(keyword=exclusive) if is_exclusive else fault)
