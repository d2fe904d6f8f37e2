"""Runs that the release paused for a person resume today."""

import sqlite3
from contextlib import closing

import pytest

import payload_fx as fx
from tests.release.frameworks import PAYLOAD, THREAD, agent, graph
from tests.release.stored import FIXTURES, assert_continues, read_json


@pytest.mark.parametrize("approved", [True, False])
def test_a_langgraph_checkpoint_resumes_under_the_ids_that_the_release_gave(approved):
    pytest.importorskip("langgraph.checkpoint.sqlite")
    from langgraph.types import Command

    from payload_fx.integrations.langgraph import unpack

    answers = {question["id"]: approved for question in read_json("langgraph/interrupt.json")["questions"]}
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        connection.executescript((FIXTURES / "langgraph/checkpoint.sql").read_text(encoding="utf-8"))
        paused = graph(connection)
        stored = paused.get_state(THREAD).values["ledger"]
        state = paused.invoke(Command(resume=answers), THREAD)
        assert paused.get_state(THREAD).values["ledger"] == state["ledger"]

    assert "__interrupt__" not in state and not state["inbox"]
    summary = "The" if approved else PAYLOAD["summary"]
    expected = {**PAYLOAD, "notes": ["opened", "checked", "written"], "summary": summary}
    assert unpack(state["payload"]) == expected
    assert len(stored) == 2 and state["ledger"][:2] == stored
    ledger = fx.Ledger.from_json(state["ledger"]).unwrap()
    assert [entry.agent for entry in ledger.entries[1:]] == ["opener", "checker", "writer"]
    assert ledger.payload == expected
    assert_continues(ledger)


@pytest.mark.parametrize("approved", [True, False])
def test_a_pydantic_ai_history_resumes(approved):
    pytest.importorskip("pydantic_ai")
    from pydantic_ai import DeferredToolResults
    from pydantic_ai.messages import ModelMessagesTypeAdapter

    from payload_fx.integrations.pydantic_ai import SharedPayload

    shared = SharedPayload(
        fx.Ledger.from_json(read_json("pydantic_ai/ledger.json")).unwrap(), decider="person"
    )
    messages = ModelMessagesTypeAdapter.validate_json((FIXTURES / "pydantic_ai/messages.json").read_bytes())
    answers = DeferredToolResults(approvals={"flagged": approved})
    assert agent(shared).run_sync(message_history=messages, deferred_tool_results=answers).output == "Done."

    changed = {"notes": ["opened", "written"], "summary": "The"} if approved else {"notes": ["opened"]}
    assert shared.payload == {**PAYLOAD, **changed}
    assert_continues(shared.ledger)
