import copy
import json
from typing import get_args

import pytest
from jsonschema import Draft202012Validator

import payload_fx as fx
from tests.forms.replying import EVERYTHING, reply

FORMS = get_args(fx.Form)


@pytest.mark.parametrize("form", FORMS)
def test_instructions_name_grants_inside_the_scope_and_no_exclusion(form):
    policy = {
        "scope": "job",
        "write": ["job.notes:add", "elsewhere", "!job.notes.salary"],
        "read": ["!job.pin"],
    }
    text = fx.instructions(policy, form).unwrap()
    assert "You may write: notes:add\n" in text
    assert not any(word in text for word in ("salary", "pin", "elsewhere", "job"))
    assert fx.instructions({}, form).unwrap().endswith("You may write nothing.")


@pytest.mark.parametrize("form", ["request", "operations", "json-patch", "merge-patch"])
def test_the_example_in_the_instructions_works_and_fits_the_tool(form):
    example = json.loads(fx.instructions(EVERYTHING, form).unwrap().split("Example: ")[1].splitlines()[0])
    arguments = {"patch": example} if form == "json-patch" else example
    Draft202012Validator(fx.tool_schema(form).unwrap()).validate(arguments)
    payload = {"tags": [], "items": [{"qty": 1}, {"qty": 1}], "meta": {"draft": True}}
    assert reply(form, payload, arguments, strict=True).unwrap().edits


@pytest.mark.parametrize("form", FORMS)
def test_a_tool_schema_is_a_fresh_valid_object_schema(form):
    fx.tool_schema(form).unwrap().clear()
    schema = fx.tool_schema(form).unwrap()
    Draft202012Validator.check_schema(schema)
    assert json.loads(json.dumps(schema)) == schema and schema["type"] == "object"


def test_bad_arguments_are_failures():
    assert fx.tool_schema("xml").failure().code == fx.instructions({}, []).failure().code == "bad_option"
    assert fx.instructions({"write": ["a*"]}).failure().code == "bad_pattern"
    assert fx.to_json_patch(None).failure().code == "bad_edit"
    assert fx.to_json_patch([3]).failure().code == "bad_record"


def test_openai_strict_mode_leaves_operations_unchanged():
    converter = pytest.importorskip("openai.lib._pydantic")
    schema = fx.tool_schema("operations").unwrap()
    sent = copy.deepcopy(schema)
    assert converter._ensure_strict_json_schema(sent, path=(), root=sent) == schema


def test_anthropic_strict_mode_leaves_operations_unchanged_in_meaning():
    anthropic = pytest.importorskip("anthropic")
    schema = fx.tool_schema("operations").unwrap()
    converted = anthropic.transform_schema(copy.deepcopy(schema))
    # It drops `type` beside an `enum`, whose strings say the same.
    converted["properties"]["operations"]["items"]["properties"]["op"].setdefault("type", "string")
    assert converted == schema


def test_anthropic_strict_mode_closes_the_buckets_of_a_request():
    anthropic = pytest.importorskip("anthropic")
    schema, request = fx.tool_schema("request").unwrap(), {"newElements": {"a": 1}}
    assert Draft202012Validator(schema).is_valid(request)
    assert not Draft202012Validator(anthropic.transform_schema(schema)).is_valid(request)


def test_stored_edits_export_too():
    edits = [edit.to_json() for edit in fx.diff({"a/b": [1, 2]}, {"a/b": [2]}).unwrap()]
    assert fx.to_json_patch(edits).unwrap() == [{"op": "remove", "path": "/a~1b/0"}]
