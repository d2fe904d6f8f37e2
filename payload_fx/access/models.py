"""The JSON Schema of a pydantic model, less the parts that JSON cannot hold and no check needs."""

from math import inf, isfinite

_NO_BOUND = {"maximum": inf, "exclusiveMaximum": inf, "minimum": -inf, "exclusiveMinimum": -inf}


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
