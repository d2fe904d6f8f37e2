"""A model's schema loses the infinities that JSON cannot hold, and nothing else."""

from math import inf, nan

import pytest

import payload_fx as fx


@pytest.mark.parametrize(
    ("field", "kept"),
    [
        ({"default": inf, "minimum": 0}, {"minimum": 0}),
        ({"default": {"a": [nan]}}, {}),
        ({"examples": [1.5, -inf]}, {}),
        ({"default": {"a": [1.5]}, "examples": ["x"]}, {"default": {"a": [1.5]}, "examples": ["x"]}),
        ({"anyOf": [{"maximum": inf, "exclusiveMinimum": -inf}]}, {"anyOf": [{}]}),
        ({"properties": {"default": {"default": inf}}}, {"properties": {"default": {}}}),
    ],
)
def test_only_what_no_check_needs_is_dropped(field, kept):
    class Model:
        @classmethod
        def model_json_schema(cls):
            return {"properties": {"n": field}}

    assert fx.Policy(schema=Model).to_json()["schema"] == {"properties": {"n": kept}}
