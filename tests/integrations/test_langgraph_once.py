"""A reply lands once, on the payload that it was meant for, however the graph is cut up, paused or stored."""

import asyncio
import os
import uuid
from dataclasses import dataclass
from typing import Annotated

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.func import task
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel
from typing_extensions import TypedDict

import payload_fx as fx
from payload_fx.integrations.langgraph import PayloadState, gate, guard
from payload_fx.session import Session
from tests.integrations.graphs import THREAD, chain, open_saver, saying
from tests.integrations.samples import EVERYTHING, PAYLOAD, note, ops


class Inner(TypedDict, total=False):
    view: object
    reply: object


def team(*nodes):
    return chain(*nodes, checkpointer=None)


@pytest.mark.parametrize(
    ("middle", "added"),
    [
        (lambda: lambda state: state, []),
        (lambda: team(saying(note("b"))), ["b"]),
        (lambda: team(saying(note("b")), gate()), ["b"]),
        (lambda: team(gate(), saying(note("b")), gate(), saying(note("c"))), ["b", "c"]),
    ],
)
def test_a_node_that_returns_its_state_repeats_no_reply(middle, added):
    graph = chain(saying(note("a")), middle(), gate())
    graph.invoke({"payload": PAYLOAD}, THREAD)
    state = graph.invoke({}, THREAD)
    assert state["payload"]["notes"] == ["a", *added] * 2 and state["inbox"] == []
    assert fx.verify(state["ledger"], rejudge=True).unwrap().length == 3 + 2 * len(added)


def test_a_copy_of_the_inbox_that_arrives_beside_the_gate_is_not_judged_again():
    builder = StateGraph(PayloadState).add_node("a", saying(note("a"))).add_node("first", gate())
    builder.add_node("relay", lambda state: {"inbox": state["inbox"]}).add_node("last", gate())
    builder.add_edge(START, "a").add_edge("a", "first").add_edge("a", "relay")
    graph = builder.add_edge(["first", "relay"], "last").compile()
    assert graph.invoke({"payload": PAYLOAD})["payload"]["notes"] == ["a"]


@pytest.mark.parametrize("wrap", [lambda node: node, team], ids=["node", "team"])
@pytest.mark.parametrize("pauses_again", [False, True])
def test_a_new_input_abandons_the_replies_that_waited(wrap, pauses_again):
    writer = guard(lambda brief: {"reply": note(brief["view"]["case"])}, EVERYTHING)
    graph = chain(wrap(writer), gate())
    graph.invoke({"payload": {"case": "old", "notes": []}}, THREAD, interrupt_before=["n1"])
    fresh = {"payload": {"case": "new", "notes": []}}
    state = graph.invoke(fresh, THREAD, interrupt_before=["n1"] * pauses_again)
    state = graph.invoke(None, THREAD) if pauses_again else state
    assert state["payload"]["notes"] == ["new"]
    assert [(r["problem"], r["complete"]) for r in state["receipts"]] == [("abandoned", True), (None, True)]


def drafting_graph(checkpointer=None):
    def draft(state):
        return {"reply": ops(("set", f"jobs[{state['view']['jobs'].index('b')}]", "B"))}

    return chain(draft, lambda state: interrupt("send?") and {}, state=Inner, checkpointer=checkpointer)


def drafting_function(brief):
    reply = task(lambda: ops(("set", f"jobs[{brief['view']['jobs'].index('b')}]", "B")))().result()
    interrupt("send?")
    return {"reply": reply}


@pytest.mark.parametrize(
    ("node", "is_async"),
    [
        (drafting_graph(), False),
        (drafting_graph(), True),
        (drafting_graph(True), False),
        (drafting_function, False),
    ],
)
def test_a_resumed_node_is_read_against_the_view_that_it_paused_with(node, is_async):
    graph = chain(guard(node, EVERYTHING), gate())
    invoke = (lambda *args: asyncio.run(graph.ainvoke(*args))) if is_async else graph.invoke
    for jobs in (["a", "b"], ["b"]):
        invoke({"payload": {"jobs": jobs}}, THREAD)
        state = invoke(Command(resume=True, update={"payload": {"jobs": ["new", *jobs]}}), THREAD)
        assert state["payload"] == {"jobs": ["new", *jobs[:-1], "B"]}
    assert len(list(graph.get_state_history(THREAD))) == 8


def test_a_sub_graph_that_keeps_its_state_resumes_after_update_state():
    graph = chain(lambda state: {}, guard(drafting_graph(True), EVERYTHING), gate())
    graph.invoke({"payload": {"jobs": ["a", "b"]}}, THREAD)
    graph.update_state(THREAD, {"payload": {"jobs": ["new", "a", "b"]}})
    state = graph.invoke(Command(resume=True), THREAD)
    state = graph.invoke(Command(resume=True), THREAD) if "__interrupt__" in state else state
    assert state["payload"] == {"jobs": ["new", "a", "B"]}


class Reduced(TypedDict, total=False):
    reply: Annotated[object, lambda old, new: new or old]


class Modelled(BaseModel):
    reply: dict | str = ""


@pytest.mark.parametrize("state", [Inner, Reduced, Modelled, MessagesState])
def test_a_sub_graph_that_keeps_its_state_does_not_repeat_its_last_reply(state):
    message = AIMessage("", tool_calls=[{"id": "1", "name": "change_payload", "args": note("x")}])
    turns = iter([{"reply": note("x"), "messages": [message]}, {}])
    graph = chain(guard(chain(lambda _: next(turns), state=state, checkpointer=True), EVERYTHING), gate())
    graph.invoke({"payload": PAYLOAD}, THREAD)
    assert graph.invoke({}, THREAD)["payload"]["notes"] == ["x"]


def test_a_sub_graph_whose_reply_cannot_be_cleared_is_refused():
    builder = StateGraph(Inner, input_schema=MessagesState).add_node("n", lambda _: {}).add_edge(START, "n")
    with pytest.raises(ValueError, match="`reply` in its input"):
        guard(builder.compile(checkpointer=True), EVERYTHING)


@dataclass
class Fields:
    payload: object = None


class NoInbox(TypedDict):
    payload: object


@pytest.mark.parametrize("state", [Fields, NoInbox])
def test_a_state_that_cannot_carry_replies_is_refused(state):
    with pytest.raises(ValueError, match="PayloadState"):
        chain(saying(note("x")), gate(), state=state).invoke({"payload": PAYLOAD}, THREAD)


def counting(turns, state=PayloadState):
    step = guard(lambda brief: {"reply": {"n": brief["view"]["n"] + 1}}, EVERYTHING, form="partial")
    builder = StateGraph(state).add_node("a", step).add_node("gate", gate())
    builder.add_edge(START, "a").add_edge("a", "gate")
    builder.add_conditional_edges("gate", lambda now: END if now["payload"]["n"] >= turns else "a")
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke({"payload": {"n": 0}}, THREAD)
    assert fx.verify(graph.get_state(THREAD).values["ledger"]).unwrap().length == turns + 1
    return graph


class WholeLedger(PayloadState):
    ledger: list[str]


@pytest.mark.parametrize(("state", "copies"), [(PayloadState, 1), (WholeLedger, 10)])
def test_a_ledger_line_is_stored_once_unless_the_state_says_otherwise(state, copies):
    graph = counting(5, state)
    line, saver = graph.get_state(THREAD).values["ledger"][1].encode(), graph.checkpointer
    writes = [write[2][1] for step in saver.writes.values() for write in step.values()]
    assert sum(line in data for data in [*writes, *(blob[1] for blob in saver.blobs.values())]) == copies


def test_a_ledger_that_lost_its_checkpoints_is_reported():
    graph = counting(3)
    graph.checkpointer.writes.clear()
    with pytest.warns(UserWarning, match="ledger is gone"):
        graph.invoke({}, THREAD)
    state = counting(2).get_state(THREAD).values
    with pytest.raises(ValueError, match="entries are missing"):
        gate().invoke({**state, "ledger": state["ledger"][1:]})


@pytest.mark.parametrize("value", ["a\0b", 1e300, -0.0])
def test_postgres_keeps_a_bare_string_or_number_exactly(value):
    pytest.importorskip("langgraph.checkpoint.postgres")
    url = os.environ.get("PAYLOAD_FX_POSTGRES_URL") or pytest.skip("PAYLOAD_FX_POSTGRES_URL is not set")
    inner = chain(lambda state: interrupt("go?") and {"reply": "\0"}, state=Inner, checkpointer=None)
    thread = {"configurable": {"thread_id": uuid.uuid4().hex}}
    with open_saver(url) as saver:
        saver.setup()
        graph = chain(guard(inner, EVERYTHING), gate(), checkpointer=saver)
        graph.invoke({"payload": value}, thread)
        assert repr(graph.get_state(thread, subgraphs=True).tasks[0].state.values["view"]) == repr(value)
        assert graph.invoke(Command(resume=True), thread)["receipts"][0]["problem"]
        assert repr(graph.get_state(thread).values["payload"]) == repr(value)


def test_a_node_that_runs_its_guard_twice_loses_neither_reply():
    session = Session.open(PAYLOAD).unwrap()
    writer = saying(note("a"), session=session)

    def twice(state):
        return {"inbox": [*writer.invoke(state)["inbox"], *writer.invoke(state)["inbox"]]}

    chain(twice, gate(session=session)).invoke({}, THREAD)
    assert list(session.payload["notes"]) == ["a", "a"]
