"""The JSON Schema of a pydantic model, less the parts that JSON cannot hold and no check needs."""

from collections.abc import Callable
from math import inf, isfinite

from payload_fx.cache import Cache
from payload_fx.values import STORED_LIMITS, Json, freeze
from payload_fx.values.measures import measure

_SCHEMAS: Cache[Json] = Cache(most_bytes=16 * 2**20)
_BYTES_PER_SIZE = 100
"""An entry also keeps its model's class alive, which weighs far more than the schema."""
_NO_BOUND = {"maximum": inf, "exclusiveMaximum": inf, "minimum": -inf, "exclusiveMinimum": -inf}


def schema_of(model: object, describe: Callable[[], object]) -> Json:
    """`describe` is the model's `model_json_schema`, which takes longer than all the rest of a step.

    So pydantic's own is asked once, and again after a rebuild, which replaces the validator. Any other may
    answer differently each time.
    """
    is_stock = getattr(describe, "__module__", None) == "pydantic.main"
    key = (model, getattr(model, "__pydantic_validator__", None)) if is_stock else None
    if (known := _SCHEMAS.get(key)) is not None:
        return known
    schema = freeze(without_infinities(describe()), STORED_LIMITS)
    return _SCHEMAS.keep(key, schema, _BYTES_PER_SIZE * measure(schema)[1]) if is_stock else schema


def without_infinities(schema: object) -> object:
    """Drop each default or example that holds an infinity or a NaN, and each bound that bounds nothing."""
    if isinstance(schema, list):
        return [without_infinities(item) for item in schema]
    if not isinstance(schema, dict):
        return schema
    # The inside first, so that a field which is named `default` is kept.
    members = ((key, without_infinities(value)) for key, value in schema.items())
    return {key: value for key, value in members if not _is_idle(key, value)}


def _is_idle(key: str, value: object) -> bool:
    if key in ("default", "examples"):
        return not _is_finite(value)
    return key in _NO_BOUND and value == _NO_BOUND[key]


def _is_finite(value: object) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or isfinite(value)
