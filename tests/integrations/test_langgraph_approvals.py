"""Held edits pause the gate, with the payload in the state or in a session."""

import asyncio
import os

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

import payload_fx as fx
from payload_fx.integrations.langgraph import gate, guard
from payload_fx.session import Session
from tests.integrations.graphs import THREAD, answer, chain, fan_out, saying
from tests.integrations.samples import (
    EVERYTHING,
    PAYING,
    PAYLOAD,
    PAYMENT,
    SECRET,
    TWO_RULES,
    UNPAID,
    WRITER,
    note,
    ops,
    truncation,
)
from tests.integrations.test_langgraph_once import drafting_graph


class Home:
    """Where a graph keeps its payload."""

    def __init__(self, session):
        self.session, self.start = session, {} if session else {"payload": UNPAID}

    def graph(self, *replies, policy=PAYING, **options):
        nodes = {f"a{n}": saying(reply, policy, session=self.session) for n, reply in enumerate(replies)}
        return fan_out(nodes, session=self.session, **options)

    def ledger(self, state):
        ledger = (self.session.ledger() if self.session else fx.Ledger.from_json(state["ledger"])).unwrap()
        assert fx.verify(ledger, rejudge=True).unwrap()
        return ledger


@pytest.fixture(params=["state", "session"])
def home(request):
    return Home(Session.open(UNPAID).unwrap() if request.param == "session" else None)


def ruling(state, approved, by="Ann"):
    pending = state["__interrupt__"][0].value["pending"]
    return Command(resume={held["id"]: {"approved": approved, "by": by} for held in pending})


@pytest.mark.parametrize("approved", [True, False])
def test_held_edits_wait_for_a_named_person_and_the_rest_lands_once(home, approved):
    graph = home.graph(note("before"), PAYMENT, note("after"))
    state = graph.invoke(home.start, THREAD)
    [held] = state["__interrupt__"][0].value["pending"]
    assert (held["path"], held["edits"][0]["after"]) == ("pay", 90)
    for wrong in (Command(resume={held["id"]: True}), ruling(state, True, "clerk"), ruling(state, "yes")):
        assert "error" in graph.invoke(wrong, THREAD)["__interrupt__"][0].value
    state = graph.invoke(ruling(state, approved), THREAD)
    ledger = home.ledger(state)
    assert ledger.payload == {**UNPAID, "pay": 90 * approved, "notes": ["before", "paid", "after"]}
    assert ("Ann" in ledger.entries[3].line) == (approved or home.session is not None)
    assert state["receipts"][1]["complete"] is approved and "Waiting" not in state["receipts"][1]["text"]
    assert not (home.session and home.session.pending)


def test_a_review_and_two_rules_each_get_their_own_answer(home):
    graph = home.graph(ops(("set", "pay", 90), ("set", "summary", ".")), policy=TWO_RULES, decider="person")
    state = asyncio.run(graph.ainvoke(home.start, THREAD))
    state = graph.invoke(answer(state, True), THREAD)
    while "__interrupt__" in state:
        assert "error" not in state["__interrupt__"][0].value
        state = graph.invoke(ruling(state, True), THREAD)
    assert home.ledger(state).payload == {**UNPAID, "pay": 90, "summary": "."}
    assert state["receipts"][0]["complete"]


def test_held_edits_can_be_left_waiting(home):
    state = home.graph(PAYMENT, on_pending="continue").invoke(home.start, THREAD)
    assert (
        home.ledger(state).payload == {**UNPAID, "notes": ["paid"]} and not state["receipts"][0]["complete"]
    )


def test_a_graph_that_cannot_resume_does_not_pause():
    state = chain(saying(PAYMENT, PAYING), gate(), checkpointer=None).invoke({"payload": UNPAID})
    assert state["payload"] == {**UNPAID, "notes": ["paid"]}


@pytest.mark.parametrize("meanwhile", ["denied", "changed"])
def test_an_approval_that_comes_too_late_lands_nothing(meanwhile):
    home = Home(session := Session.open(UNPAID).unwrap())
    graph = home.graph(PAYMENT)
    state = graph.invoke({}, THREAD)
    if meanwhile == "denied":
        session.deny(session.pending[0].id, by="Bo").unwrap()
    else:
        session.edit(lambda payload: payload.update(pay=7), by="Bo").unwrap()
    state = graph.invoke(ruling(state, True), THREAD)
    assert session.payload["pay"] != 90 and not state["receipts"][0]["complete"]


def test_with_a_session_no_checkpoint_and_no_stream_holds_the_payload(tmp_path):
    def opened(config):
        return Session.open(PAYLOAD, tmp_path / f"{config['configurable']['thread_id']}.jsonl").unwrap()

    saver = InMemorySaver()
    nodes = {name: saying(truncation(name), session=opened) for name in "ab"}
    graph = fan_out(nodes, saver, session=opened, decider="person")
    modes = ["updates", "values", "debug"]
    streamed = list(graph.stream({}, THREAD, stream_mode=modes))
    while pauses := graph.get_state(THREAD).interrupts:
        streamed += graph.stream(answer({"__interrupt__": pauses}, False), THREAD, stream_mode=modes)
    assert opened(THREAD).payload == {**PAYLOAD, "notes": ["a", "b"]}
    assert graph.get_state(THREAD).values["gate_memory"]["head"] == str(opened(THREAD).head)
    assert SECRET not in repr((streamed, saver.storage, saver.blobs, saver.writes))


def test_a_gate_that_is_run_again_writes_nothing_to_the_session():
    session = Session.open(PAYLOAD).unwrap()
    graph = chain(saying(note("x"), session=session), gate(session=session))
    first = graph.invoke({}, THREAD)
    before_gate = next(state for state in graph.get_state_history(THREAD) if state.next == ("n1",))
    assert graph.invoke(None, before_gate.config)["receipts"] == first["receipts"]
    graph.invoke({}, THREAD)
    assert list(session.payload["notes"]) == ["x", "x"]


def test_a_reply_that_landed_before_its_run_was_left_is_not_called_abandoned():
    home = Home(session := Session.open(UNPAID).unwrap())
    replies = iter([PAYMENT, note("next")])
    graph = chain(guard(lambda _: {"reply": next(replies)}, PAYING, session=session), gate(session=session))
    graph.invoke({}, THREAD)
    state = graph.invoke({}, THREAD)
    assert [receipt["problem"] for receipt in state["receipts"]] == [None]
    assert list(home.ledger(state).payload["notes"]) == ["paid", "next"] and len(session.pending) == 1


def test_a_paused_node_keeps_its_view_while_the_session_moves_on():
    session = Session.open({"jobs": ["a", "b"]}).unwrap()
    graph = chain(guard(drafting_graph(), EVERYTHING, session=session), gate(session=session))
    asyncio.run(graph.ainvoke({}, THREAD))
    session.edit(lambda payload: payload["jobs"].insert(0, "new"), by="host").unwrap()
    graph.invoke(Command(resume=True), THREAD)
    assert session.payload == {"jobs": ["new", "a", "B"]}


def test_a_store_that_fails_raises_and_the_reply_lands_when_it_is_back(tmp_path):
    session = Session.open(PAYLOAD, path := tmp_path / "ledger.jsonl").unwrap()
    graph = chain(saying(note("x"), session=session), gate(session=session))
    graph.invoke({}, THREAD, interrupt_before=["n1"])
    os.rename(path, tmp_path / "away")
    with pytest.raises((OSError, ValueError), match="ledger"):
        graph.invoke(None, THREAD)
    os.rename(tmp_path / "away", path)
    assert graph.invoke(None, THREAD)["receipts"][0]["complete"] and list(session.payload["notes"]) == ["x"]


def test_a_set_up_that_would_split_the_payload_raises():
    session = Session.open(PAYLOAD).unwrap()
    stored, plain = saying(note("x"), session=session), saying(note("x"), WRITER)
    with pytest.raises(ValueError, match="the state must have none"):
        chain(stored, gate(session=session)).invoke({"payload": PAYLOAD}, THREAD)
    with pytest.raises(ValueError, match="same to the gate"):
        chain(stored, gate()).invoke({}, THREAD)
    with pytest.raises(ValueError, match="same to each guard"):
        gate(session=session).invoke(plain.invoke({"payload": PAYLOAD}))
    with pytest.raises(ValueError, match="unwrap"):
        saying({}, session=Session.open(PAYLOAD)).invoke({})
    for option in ({"key": "k"}, {"decider": lambda decision: [1]}):
        with pytest.raises(ValueError, match=r"Session\.open"):
            gate(session=session, **option)
