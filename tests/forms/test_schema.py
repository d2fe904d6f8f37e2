import socket
import subprocess
import sys

import pytest

from tests.forms.replying import EVERYTHING, operations, reply, result_of

ROWS = {"properties": {"l": {"items": {"properties": {"n": {"type": "integer"}}, "required": ["n", "m"]}}}}


def checked(schema, payload, *steps, current=None, **policy):
    return reply(
        "operations", payload, operations(*steps), {**EVERYTHING, **policy, "schema": schema}, current=current
    )


def faults(result):
    assert result.failure().code == "schema"
    return {fault.path: fault.message for fault in result.failure().details}


def test_every_new_violation_is_listed_by_path_without_its_value():
    result = checked(ROWS, {"l": []}, ("append", "l", {"n": "PRIVATE"}), ("append", "l", {"m": 1}))
    assert faults(result) == {
        "l[0].m": "is required",
        "l[0].n": 'must be of type "integer"',
        "l[1].n": "is required",
    }
    assert "PRIVATE" not in repr(result)


def test_old_violations_are_followed_through_shifts():
    payload = {"l": [{"n": 1, "m": 1}, {"n": "old"}]}
    assert result_of(checked(ROWS, payload, ("delete", "l[0]"))) == {"l": [{"n": "old"}]}
    result = checked(ROWS, payload, ("delete", "l[0]"), ("append", "l", {"n": "new", "m": 1}))
    assert list(faults(result)) == ["l[1].n"]


@pytest.mark.parametrize(
    ("schema", "step", "path"),
    [
        ({"required": ["a", "b"]}, ("delete", "a"), "a"),
        ({"dependentRequired": {"a": ["b"], "c": ["d"]}}, ("set", "c", 1), "d"),
        ({"additionalProperties": False}, ("set", "c", 1), "c"),
        ({"unevaluatedProperties": False}, ("set", "c", 1), "c"),
        ({"propertyNames": {"minLength": 2}}, ("set", "c", 1), "c"),
        ({"anyOf": [{"type": "null"}, {"additionalProperties": {"type": "string"}}]}, ("set", "c", 1), "c"),
    ],
)
def test_an_old_violation_excuses_no_new_one(schema, step, path):
    assert list(faults(checked(schema, {"a": 1}, step))) == [path]
    assert result_of(checked(schema, {"a": 1}, ("set", "a", 2))) == {"a": 2}


def test_it_is_checked_inside_the_scope_and_on_the_current_payload():
    schema, payload = {"properties": {"l": {"maxItems": 1}}}, {"s": {"l": []}, "l": [1, 2]}
    assert result_of(checked(schema, payload, ("append", "l", 1), scope="s"))["s"] == {"l": [1]}
    late = checked(schema, payload, ("append", "l", 1), scope="s", current={"s": {"l": [0]}})
    assert faults(late) == {"l": "must have at most 1 items"}


def test_a_scope_that_the_reply_creates_must_be_valid():
    assert list(faults(checked({"required": ["a"]}, {}, ("set", "b", 1), scope="x/y"))) == ["a"]


def test_a_blocked_edit_is_not_checked():
    result = checked(
        {"additionalProperties": {"type": "integer"}}, {}, ("set", "a", 1), ("set", "b", ""), write="a"
    )
    assert result_of(result) == {"a": 1}


@pytest.mark.parametrize(
    "demand",
    [
        {"required": ["hidden_name"]},
        {"properties": {"hidden_key": {"const": "OTHER"}}},
        {"properties": {"go": True}, "additionalProperties": False},
        {"const": {"hidden_key": "OTHER"}},
    ],
)
def test_nothing_hidden_is_named(demand):
    schema = {"if": {"required": ["go"]}, "then": demand}
    result = checked(schema, {"hidden_key": "VALUE"}, ("set", "go", 1), read=["go"])
    assert list(faults(result)) == [""]
    assert not any(word in repr(result) for word in ("hidden_", "VALUE", "OTHER"))


def test_a_blind_write_is_told_its_own_fault():
    result = checked({"properties": {"a": {"type": "integer"}}}, {"a": 1}, ("set", "a", "x"), read=[])
    assert faults(result) == {"a": 'must be of type "integer"'}


def test_a_pydantic_model():
    pydantic = pytest.importorskip("pydantic")
    line = pydantic.create_model("Line", qty=(int, pydantic.Field(gt=0)))
    order = pydantic.create_model("Order", line=(line | None, None))
    assert faults(checked(order, {}, ("set", "line.qty", 0))) == {"line.qty": "must be more than 0"}
    assert result_of(checked(order, {}, ("set", "line.qty", 1))) == {"line": {"qty": 1}}


@pytest.mark.parametrize(
    "schema", [{"type": "text"}, {"pattern": "("}, {"$schema": 3}, {"$ref": "#/nowhere"}, {"$ref": "#"}]
)
def test_an_unusable_schema_is_a_failure(schema):
    assert checked(schema, {}, ("set", "a", 1)).failure().code == "bad_schema"


def test_a_ref_is_never_fetched(tmp_path):
    (tmp_path / "open.json").write_text("true")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for ref in (tmp_path / "open.json").as_uri(), f"http://127.0.0.1:{server.getsockname()[1]}/s.json":
            assert "nothing is fetched" in checked({"$ref": ref}, {}, ("set", "a", 1)).failure().message
        with pytest.raises(BlockingIOError):
            server.accept()


def test_jsonschema_is_loaded_only_for_a_schema():
    code = "import sys, payload_fx as fx; fx.hand_back(fx.hand_off({}, {}).unwrap(), {}); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "payload_fx" in loaded and "jsonschema" not in loaded
