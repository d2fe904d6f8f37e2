"""`Agent.run`, with scripted models."""

import asyncio
import gzip
import json
from pathlib import Path

import pytest

import payload_fx as fx
from tests.reading.scripts import op, plain, reply, team

PAYLOAD = {"status": "new", "pin": "secret"}
POLICY = {"read": ["status"], "write": ["status"]}
CLOSE = ("change_payload", reply(op("set", "status", "closed")))


def scripted(*replies):
    remaining = iter(replies)
    return lambda messages, tools: next(remaining)


def run_async(agent, *args, **options):
    return asyncio.run(agent.run_async(*args, **options))


@pytest.fixture(params=[lambda agent, *args, **options: agent.run(*args, **options), run_async])
def run(request):
    return request.param


def test_each_call_is_answered_until_the_model_is_done(run):
    session, agent, _ = team(PAYLOAD, POLICY)
    as_message = {
        "tool_calls": [{"id": "x", "function": {"name": CLOSE[0], "arguments": json.dumps(CLOSE[1])}}]
    }
    model = scripted([("change_payload", {}), ("read_payload", {"path": "pin"})], as_message, "Closed.")
    done = run(agent, model, "Close it.").unwrap()
    assert (done.answer, done.finished, done.rounds) == ("Closed.", True, 3)
    assert [problem.code for problem in done.refusals] == ["bad_reply"]
    assert done.messages[-2]["tool_call_id"] == "x"
    assert done.messages[-2]["content"].startswith(done.outcomes[0].receipt)
    assert plain(session, "status") == "closed" and "secret" not in json.dumps(done.messages)


def test_it_stops_at_the_stated_number_of_rounds(run):
    async def restless(messages, tools):
        return [(tools[0]["function"]["name"], {})]

    done = run(team(PAYLOAD)[1], restless, "Look.", rounds=3).unwrap()
    assert (done.answer, done.finished, done.rounds) == (None, False, 3)


@pytest.mark.parametrize("first", [json.dumps(CLOSE[1]), {"content": "I will", "finish_reason": "length"}])
def test_a_change_sent_as_text_or_a_reply_cut_off_does_not_pass_for_done(first):
    session, agent, _ = team(PAYLOAD)
    assert agent.run(scripted(first, [CLOSE], "Done."), "Close it.").unwrap().rounds == 3
    assert plain(session, "status") == "closed"


def test_a_read_beside_a_change_cannot_renumber_it():
    session, agent, other = team({"rows": ["a", "b"]})

    def model(messages, tools):
        if len(messages) > 2:
            return "Done."
        other({"op": "add", "path": "/rows/0", "value": "z"})
        return [("read_payload", {"path": "rows"}), ("change_payload", reply(op("delete", "rows[0]")))]

    agent.run(model, "Delete a.").unwrap()
    assert plain(session, "rows") == ["z", "b"]


@pytest.mark.parametrize("second", [None, 3, {"operations": []}, ["read_payload"], [("read_payload", {1j})]])
def test_a_model_that_gives_no_message(run, second):
    session, agent, _ = team(PAYLOAD)
    assert run(agent, scripted([CLOSE], second), "Close it.").failure().code in ("model_failed", "not_json")
    assert plain(session, "status") == "closed"


def test_a_model_that_raises(run):
    def broken(messages, tools):
        raise ConnectionError("no route")

    problem = run(team(PAYLOAD)[1], broken, "Close it.").failure()
    assert problem.code == "model_failed" and "no route" in problem.message


@pytest.mark.parametrize(
    "options",
    [{"rounds": 0}, {"budget": 10}, {"task": None}, {"base_url": "http://localhost"}, {"model": "bare"}],
)
def test_bad_options(run, options):
    given = {"model": scripted("Done."), "task": "Close it."} | options
    assert run(team(PAYLOAD)[1], **given).failure().code == "bad_option"


def test_an_async_model_cannot_be_waited_for_inside_a_running_loop():
    async def model(messages, tools):
        return "Done."

    async def host():
        return team(PAYLOAD)[1].run(model, "Close it.")

    assert asyncio.run(host()).failure().code == "bad_option"


def test_a_pydantic_ai_model(run):
    pytest.importorskip("pydantic_ai")
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    seen = []

    def respond(messages, info):
        seen.append(repr(messages))
        assert [tool.name for tool in info.function_tools] == [
            "read_payload",
            "search_payload",
            "change_payload",
        ]
        return ModelResponse([ToolCallPart(*CLOSE)] if len(messages) == 1 else [TextPart("Closed.")])

    session, agent, _ = team(PAYLOAD, POLICY)
    assert run(agent, FunctionModel(respond), "Close it.").unwrap().answer == "Closed."
    assert plain(session, "status") == "closed" and "ToolReturnPart" in seen[1] and "secret" not in seen[1]


def test_one_field_of_the_ec2_model_is_found_and_changed_in_under_10000_characters():
    folder = Path(pytest.importorskip("botocore").__file__).parent / "data" / "ec2"
    text = gzip.decompress(max(folder.glob("*/service-2.json.gz")).read_bytes())
    assert len(text) > 3_000_000
    _, agent, _ = team(fx.loads(text).unwrap())

    def model(messages, tools):
        """It knows the field's name, and takes each path from what it was last told."""
        last = messages[-1]["content"]
        match len(messages):
            case 2:
                return [("search_payload", {"text": "RunInstancesRequest MaxCount documentation"})]
            case 4:
                path = last.partition(" ")[0].partition("[")[0]
                return [("change_payload", reply(op("append_text", path, "<p>At least 1.</p>")))]
        return "Done."

    done = agent.run(model, "Document MaxCount in RunInstancesRequest.").unwrap()
    assert [edit.path for edit in done.outcomes[0].edits] == [
        "shapes.RunInstancesRequest.members.MaxCount.documentation"
    ]
    told = [message["content"] for message in done.messages if message["role"] != "assistant"]
    assert sum(map(len, told)) + len(json.dumps(agent.tools().specs)) < 10_000
