"""The three tools, as a framework or a server calls them."""

import asyncio
import json

import jsonschema
import pytest
from returns.result import Failure

import payload_fx as fx
from payload_fx.agents import Tools
from tests.reading.scripts import op, plain, reply, team

POLICY = {"read": ["status", "log"], "write": ["status"]}


@pytest.fixture
def working():
    session, agent, _ = team({"status": "new", "pin": "secret", "log": ["entry"] * 200}, POLICY)
    return session, agent.tools(budget=300)


def test_the_definitions_are_valid_and_hold_nothing_of_the_payload(working):
    _, tools = working
    required = {spec.name: spec.schema["required"] for spec in tools.specs}
    assert required == {
        "read_payload": [],
        "search_payload": ["text"],
        "change_payload": ["reasoning", "operations"],
    }
    for spec in tools.specs:
        jsonschema.Draft202012Validator.check_schema(spec.schema)
    assert "You may write: status" in tools.instructions and "pin" not in tools.instructions


@pytest.mark.parametrize("arguments", [None, {}, "", "{}", b"{}", {"path": None}, '{"path": ""}'])
def test_a_read_needs_no_argument(working, arguments):
    result = working[1].call("read_payload", arguments)
    assert 'status = "new"' in result.text and not result.is_error


@pytest.mark.parametrize("wrapped", [dict, json.dumps])
def test_a_change_gives_its_receipt(working, wrapped):
    session, tools = working
    result = tools.call("change_payload", wrapped(reply(op("set", "status", "done"), op("set", "pin", "1"))))
    assert result.text == result.outcome.receipt and not (result.is_error or result.outcome.notes)
    assert (plain(session, "status"), plain(session, "pin")) == ("done", "secret")


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("read_payload", {"paht": "status"}, '"path"'),
        ("read_payload", {"path": 3}, '"path"'),
        ("read_payload", {"budget": "9999"}, '"path"'),
        ("read_payload", "[]", '"path"'),
        ("read_payload", {"path": "statuss"}, '"status"'),
        ("search_payload", {}, '"text"'),
        ("search_payload", '{"text": "a', '"text"'),
        ("search_payload", {"text": " "}, "text"),
        ("change_payload", None, '"operations"'),
        ("change_payload", {"operations": [{"op": "replace", "path": "status", "value": 1}]}, '"value_json"'),
        ("change_payload", reply(op("set", "status", 1)) | {"policy": {}}, '"operations"'),
        ("change_payload", '{"operations": [', '"operations"'),
        ("change_payload", "\ud800", "Nothing was applied"),
        ("change_payload", reply({"op": "set", "path": "log", "value_json": "done"}), r'"\"done\""'),
        ("approve", {}, "change_payload"),
    ],
)
def test_a_bad_call_is_told_what_to_send(working, name, arguments, advice):
    session, tools = working
    result = tools.call(name, arguments)
    assert result.is_error and advice in result.text and plain(session, "status") == "new"


def test_a_repeated_call_lands_once():
    session, agent, _ = team({"log": []})
    for _ in range(2):
        call = agent.tools().call_async("change_payload", reply(op("append", "log", 1)), request_id="call-1")
        assert not asyncio.run(call).is_error
    assert plain(session, "log") == [1]


def test_the_model_is_not_told_why_a_store_failed():
    class Down:
        def read(self, path, budget):
            return Failure(fx.Problem("io_error", "cannot read /srv/ledger"))

    result = Tools(Down()).call("read_payload")
    assert result.is_error and "/srv" not in result.text and result.problem.code == "io_error"


def test_a_budget_in_which_nothing_could_be_read_is_the_hosts_mistake():
    with pytest.raises(ValueError, match="budget"):
        team({})[1].tools(budget=100)
