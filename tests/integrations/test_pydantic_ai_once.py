"""A reply lands once, in order, and a person's yes covers only what they were asked."""

import json

import pytest

pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")

from pydantic_ai import Agent, DeferredToolResults, NativeOutput, PromptedOutput, RunContext
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

import payload_fx as fx
from payload_fx.integrations.pydantic_ai import PayloadOutput, SharedPayload
from tests.integrations.samples import EVERYTHING, PAYLOAD, SUMMARY, WRITER, note, ops, truncation
from tests.integrations.test_pydantic_ai import (
    Script,
    change,
    final,
    meanwhile,
    read,
    run,
    with_output,
    with_tools,
)


def resume(shared, paused, answers=True, policy=WRITER, history=None, **results):
    ids = [call.tool_call_id for call in paused.output.approvals]
    answers = answers if isinstance(answers, list) else [answers] * len(ids)
    model = Script()
    results = DeferredToolResults(approvals=dict(zip(ids, answers, strict=True)), **results)
    history = history or paused.all_messages()
    run(with_tools(shared, model, policy), None, message_history=history, deferred_tool_results=results)
    return model.told()


def beside_a_tool(shared, *turns, policy=WRITER):
    agent = with_output(shared, Script(*turns), policy)

    @agent.tool_plain
    def ping(times: int) -> str:
        return "pong"

    return run(agent).output


FAILING = ToolCallPart("ping", {"times": "many"})


@pytest.mark.parametrize("second", ["x", "y"])
def test_an_output_that_the_run_drops_is_taken_back(second):
    shared = SharedPayload(PAYLOAD)
    assert beside_a_tool(shared, [*final(note("x")), FAILING], final(note(second)))["complete"]
    assert shared.payload["notes"] == [second]
    assert [entry.reverts for entry in shared.ledger.entries] == [None, None, 1, None]


@pytest.mark.parametrize(("second", "complete"), [("first", True), ("other", False)])
def test_a_dropped_output_that_others_built_on_stands(second, complete):
    shared = SharedPayload({"summary": "", "notes": []}, decider=None)
    model = Script(
        [*final(ops(("set", "summary", "first"))), ToolCallPart("build"), FAILING],
        final(ops(("set", "summary", second), reasoning="Again.")),
    )
    agent = with_output(shared, model)

    @agent.tool_plain
    async def build() -> str:
        return await meanwhile(shared, ops(("set", "summary", "theirs")), "built")()

    @agent.tool_plain
    def ping(times: int) -> str:
        return "pong"

    assert run(agent).output["complete"] is complete
    assert shared.payload["summary"] == "theirs" and "was applied" in model.sent[1][1].instructions


@pytest.mark.parametrize("mode", [NativeOutput, PromptedOutput])
@pytest.mark.parametrize("frame", ["{}", "Here it is:\n```json\n{}\n```"])
def test_a_text_output_that_gives_a_key_twice_is_sent_back(mode, frame):
    shared = SharedPayload(PAYLOAD)
    output = PayloadOutput(shared, WRITER)
    texts = (json.dumps(note("x"))[:-1] + "," + json.dumps(note("y"))[1:], json.dumps(note("z")))
    model = Script(*([TextPart(frame.format(text))] for text in texts))
    agent = Agent(model, output_type=mode(output.output_type), instructions=output.instructions)
    agent.output_validator(output.validate)
    run(agent)
    assert shared.payload["notes"] == ["z"]


@pytest.mark.parametrize("restart", [False, True])
def test_an_approval_does_not_cover_a_finding_that_came_later(restart):
    options = {"decider": "person", "on_conflict": "overwrite"}
    shared = SharedPayload({"a": SUMMARY, "b": "?"}, **options)
    paused = run(
        with_tools(shared, Script(read(), change(ops(("set", "a", "."), ("set", "b", ".")))), EVERYTHING)
    )
    run(with_tools(shared, Script(read(), change(ops(("set", "b", SUMMARY)))), EVERYTHING))
    shared = SharedPayload(shared.ledger, **options) if restart else shared
    assert "Withheld:\n- b" in resume(shared, paused, policy=EVERYTHING)
    assert shared.payload == {"a": ".", "b": SUMMARY}


@pytest.mark.parametrize("how", ["same process", "metadata sent back"])
def test_an_approval_covers_a_finding_that_came_between_the_read_and_the_pause(how):
    options = {"decider": "person", "on_conflict": "overwrite"}
    shared = SharedPayload({"b": "?"}, **options)
    late = meanwhile(shared, ops(("set", "b", SUMMARY)), change(ops(("set", "b", "."))))
    paused = run(with_tools(shared, Script(read(), late), EVERYTHING))
    if how == "same process":
        resume(shared, paused, policy=EVERYTHING)
    else:
        shared = SharedPayload(shared.ledger, **options)
        resume(shared, paused, policy=EVERYTHING, metadata=paused.output.metadata)
    assert shared.payload == {"b": "."}


@pytest.mark.parametrize(
    ("answers", "notes"),
    [([True, True], [1, 2, 3, 4, 5]), ([False, True], [1, 4, 5]), ([True, False], [1, 2, 3])],
)
def test_calls_behind_a_paused_one_wait_and_land_in_order(answers, notes):
    shared = SharedPayload(PAYLOAD | {"more": SUMMARY}, decider="person")
    calls = change(
        note(1), truncation(2), note(3), ops(("append", "notes", 4), ("set", "more", ".")), note(5)
    )
    paused = run(with_tools(shared, Script(read(), calls), EVERYTHING))
    assert shared.payload["notes"] == [1]
    for _ in range(2):
        resume(shared, paused, answers, EVERYTHING)
        assert shared.payload["notes"] == notes


def test_a_history_without_metadata_is_read_against_the_view_that_it_holds():
    shared = SharedPayload({**PAYLOAD, "notes": ["a", "b"]}, decider="person")
    paused = run(
        with_tools(shared, Script(read(), change(ops(("set", "notes[1]", "B"), ("set", "summary", ".")))))
    )
    run(
        with_tools(shared, Script(read(), change(ops(("delete", "notes[0]", None), reasoning="Deleted it."))))
    )
    history = VercelAIAdapter.load_messages(VercelAIAdapter.dump_messages(paused.all_messages()))
    resume(shared, paused, history=history)
    assert (shared.payload["notes"], shared.payload["summary"]) == (["B"], ".")


def test_a_durable_replay_lands_nothing_again(monkeypatch):
    monkeypatch.setattr(RunContext, "in_durable_context", True, raising=False)
    shared = SharedPayload(PAYLOAD)
    recorded = [ModelResponse(read()), ModelResponse(change(note("x")))]
    for turns in (recorded, recorded, [ModelResponse(response.parts) for response in recorded]):
        run(with_tools(shared, Script(*turns)))
    assert shared.payload["notes"] == ["x", "x"] and fx.verify(shared.ledger).unwrap().length == 3
