"""Values that a policy's JSON Schema is likely to accept at one place.

hypothesis-jsonschema makes the scalars. Objects are put together here, since it takes no recursive model, and
fills an open object with keys that nothing reads. The gate has the last word on whether a value fits.
"""

import json
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from random import Random

from hypothesis.errors import HypothesisException

from payload_fx.problems import Location
from payload_fx.testing.plain import get, is_number
from payload_fx.testing.sampling import drawn
from payload_fx.values import ABSENT, Plain

_DEEPEST = 6
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")
_DEMANDS = (*_BOUNDS, "multipleOf", "pattern", "format", "minLength", "maxLength")
_TYPES = {
    "string": str,
    "integer": int,
    "number": int | float,
    "boolean": bool,
    "array": list,
    "object": dict,
}


class SchemaValues:
    def __init__(self, schema: Plain) -> None:
        self._root = schema

    def at(self, at: Location) -> list[Plain]:
        """The subschemas that may apply at a place in the scope, with unions and references laid out."""
        schemas = [*self._branches(self._root)]
        for segment in at:
            schemas = [branch for schema in schemas for branch in self._branches(_part(schema, segment))]
        return schemas

    def _branches(self, schema: Plain, depth: int = 0) -> Iterator[Plain]:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return
        inner = [branch for name in ("anyOf", "oneOf", "allOf") for branch in schema.get(name, ())]
        if (reference := str(schema.get("$ref"))).startswith("#"):
            inner.append(get(self._root, tuple(reference.split("/")[1:])))
        if not inner or schema.keys() & {"type", "properties", "enum"}:
            yield schema
        for branch in inner:
            yield from self._branches(branch, depth + 1)

    def value(self, schemas: list[Plain], random: Random, depth: int = 0) -> Plain:
        """A new value for one of these subschemas, or `ABSENT` if there is none."""
        if not schemas or depth > _DEEPEST:
            return ABSENT
        schema = random.choice(schemas)
        if schema.get("type") == "array":
            count = schema.get("minItems", 0) or int(depth < 2)
            inner = ([*self._branches(_part(schema, index))] for index in range(min(count, 20)))
            items = (self.value(branches, random, depth + 1) for branches in inner)
            return [item for item in items if item is not ABSENT]
        if schema.get("type") == "object" or "properties" in schema:
            required, named = schema.get("required", ()), schema.get("properties", {})
            keys = (key for key in named if key in required or (depth < 2 and random.random() < 0.3))
            members = {key: self.value([*self._branches(named[key])], random, depth + 1) for key in keys}
            return {key: member for key, member in members.items() if member is not ABSENT}
        return random.choice(scalars_of(schema) or [ABSENT])


def _part(schema: Plain, segment: str | int) -> Plain:
    if isinstance(segment, str):
        return schema.get("properties", {}).get(segment, schema.get("additionalProperties"))
    listed = schema.get("prefixItems", ())
    return listed[segment] if segment < len(listed) else schema.get("items")


def listed_in(schema: Plain) -> list[Plain]:
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))


def bounds_in(schema: Plain) -> list[Plain]:
    return [schema[name] for name in _BOUNDS if is_number(schema.get(name))]


def has_type(schema: Plain, value: Plain) -> bool:
    kind = _TYPES.get(str(schema.get("type")))
    return kind is not None and isinstance(value, kind) and isinstance(value, bool) == (kind is bool)


def scalars_of(schema: Plain) -> list[Plain]:
    if listed := listed_in(schema):
        return listed
    kind = schema.get("type")
    if demands := {name: schema[name] for name in _DEMANDS if name in schema}:
        return _generated(json.dumps({"type": kind or ["string", "number"], **demands}))
    usual: dict[str, list[Plain]] = {"string": ["1", "20"], "boolean": [True, False], "null": [None]}
    return usual.get(str(kind), [1, 20] if kind in ("integer", "number") else [])


@lru_cache(maxsize=1024)
def _generated(schema: str) -> list[Plain]:
    from hypothesis_jsonschema import from_schema  # It is slow to load, and only a schema needs it.

    # A pattern that Python's `re` cannot read gets a warning and no value. The sample's own format is left.
    with warnings.catch_warnings(action="ignore"), suppress(HypothesisException):
        return drawn(from_schema(json.loads(schema), codec="ascii", allow_x00=False), 6, seed=0)
    return []
