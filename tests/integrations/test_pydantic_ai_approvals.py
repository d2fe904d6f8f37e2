"""Held edits pause a run, with the payload in memory or in a session."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier, BrokenBarrierError

import pytest

pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")

from pydantic_ai import DeferredToolResults, RunContext
from pydantic_ai.messages import ModelResponse
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

import payload_fx as fx
from payload_fx.integrations.pydantic_ai import SharedPayload
from payload_fx.session import Session
from tests.integrations.samples import (
    EVERYTHING,
    PAYING,
    PAYLOAD,
    PAYMENT,
    TWO_RULES,
    UNPAID,
    holds_hidden,
    note,
    ops,
    truncation,
)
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
from tests.integrations.test_pydantic_ai_once import FAILING, beside_a_tool, resume


@pytest.fixture(params=["memory", "session"])
def restart(request, tmp_path):
    """Makes a SharedPayload as a new process would, from what the last one left."""

    def start(last=None, **options):
        if request.param == "session":
            return SharedPayload(Session.open(UNPAID, tmp_path / "ledger.jsonl").unwrap(), **options)
        return SharedPayload(last.ledger if last else UNPAID, **options)

    return start


def by(paused, name):
    return {call.tool_call_id: {"by": name} for call in paused.output.approvals}


@pytest.mark.parametrize("policy", [PAYING, TWO_RULES])
def test_a_held_call_waits_whole_for_a_named_person(restart, policy):
    shared = restart()
    paused = run(with_tools(shared, Script(read(), change(PAYMENT)), policy))
    [asked] = paused.output.metadata.values()
    assert {held["path"] for held in asked["pending"]} == {"pay"} and shared.payload == UNPAID

    shared = restart(shared)
    resume(shared, paused, False, policy)
    for metadata in ({}, by(paused, "clerk")):
        with pytest.raises(ValueError, match="approve"):
            resume(shared, paused, True, policy, metadata=metadata)
    assert shared.payload == UNPAID

    for _ in range(2):
        told = resume(shared, paused, True, policy, metadata=by(paused, "Ann"))
        assert shared.payload == {**UNPAID, "pay": 90, "notes": ["paid"]}
    assert (
        "Approved by a person" in told and "Waiting" not in told and "Ann" in shared.ledger.entries[-1].line
    )
    assert fx.verify(shared.ledger, rejudge=True).unwrap()


def test_one_pause_covers_a_finding_and_a_hold(restart):
    shared = restart(decider="person")
    paused = run(
        with_tools(shared, Script(read(), change(ops(("set", "pay", 90), ("set", "summary", ".")))), PAYING)
    )
    [(call, asked)] = paused.output.metadata.items()
    assert len(asked["questions"]) == len(asked["pending"]) == 1
    history = VercelAIAdapter.load_messages(VercelAIAdapter.dump_messages(paused.all_messages()))
    is_recent = hasattr(DeferredToolResults(), "answered_by")
    named = {"answered_by": {call: "Ann"}} if is_recent else {"metadata": by(paused, "Ann")}
    resume(shared, paused, True, PAYING, history, **named)
    assert shared.payload == {**UNPAID, "pay": 90, "summary": "."}


def test_held_edits_can_be_left_for_the_session_to_approve():
    session = Session.open(UNPAID).unwrap()
    shared = SharedPayload(session, on_pending="continue")
    assert run(with_tools(shared, Script(read(), change(PAYMENT)), PAYING)).output == "Done."
    session.approve(session.pending[0].id, by="Ann").unwrap()
    assert shared.payload == {**UNPAID, "pay": 90, "notes": ["paid"]}


def test_an_output_leaves_its_held_edits_waiting_once():
    session = Session.open(UNPAID).unwrap()
    output = beside_a_tool(SharedPayload(session), [*final(PAYMENT), FAILING], final(PAYMENT), policy=PAYING)
    assert output["complete"] is False and list(session.payload["notes"]) == ["paid"]
    assert [waiting.path for waiting in session.pending] == ["pay"]


def test_a_sessions_agent_sees_its_view_and_is_read_against_it():
    shared = SharedPayload(Session.open({**PAYLOAD, "notes": ["a", "b"]}).unwrap())
    shift = ops(("delete", "notes[0]", None), reasoning="Deleted it.")
    model = Script(read(), meanwhile(shared, shift, change(ops(("set", "notes[1]", "B")))))
    run(with_tools(shared, model))
    assert shared.payload["notes"] == ["B"] and not holds_hidden(model.sent)
    assert run(with_output(shared, Script(final(truncation()), final(note("x"))))).output["complete"]
    assert shared.payload == {**PAYLOAD, "notes": ["B", "x"]}


def test_a_history_of_another_session_is_not_taken_for_a_read():
    other, shared = (SharedPayload(Session.open({"notes": notes}).unwrap()) for notes in ([1], []))
    history = run(with_tools(other, Script(read()), EVERYTHING)).all_messages()
    run(with_tools(shared, Script(change(note("blind"))), EVERYTHING), message_history=history)
    assert shared.payload == {"notes": []}


def test_a_durable_replay_in_another_process_lands_nothing_again(monkeypatch, tmp_path):
    monkeypatch.setattr(RunContext, "in_durable_context", True, raising=False)
    recorded = [ModelResponse(read()), ModelResponse(change(note("x")))]
    for _ in range(2):
        shared = SharedPayload(Session.open(PAYLOAD, tmp_path / "ledger.jsonl").unwrap())
        run(with_tools(shared, Script(*recorded)))
    assert shared.payload["notes"] == ["x"]


@pytest.mark.parametrize("stored", [False, True])
def test_an_approval_sent_twice_at_once_lands_once(stored):
    both_asked = Barrier(2)

    def check(before, after):
        """Holds each of the two until the other has come as far, if the other can."""
        if is_resuming:
            with suppress(BrokenBarrierError):
                both_asked.wait(0.3)

    is_resuming = False
    shared = SharedPayload(Session.open(UNPAID).unwrap() if stored else UNPAID, check=check)
    paused = run(with_tools(shared, Script(read(), change(PAYMENT)), PAYING))
    is_resuming = True
    with ThreadPoolExecutor() as pool:
        told = [*pool.map(lambda _: resume(shared, paused, policy=PAYING, metadata=by(paused, "Ann")), "12")]
    assert len(shared.payload["notes"]) == 1 and len(shared.ledger.entries) == 3
    assert all("Approved by a person" in text for text in told)
