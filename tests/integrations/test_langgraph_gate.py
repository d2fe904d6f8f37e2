import asyncio
import json
from datetime import UTC, datetime
from threading import Event

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

from langchain_core.messages import AIMessage
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

import payload_fx as fx
from payload_fx.integrations.langgraph import PayloadState, gate, guard
from tests.integrations.graphs import THREAD, answer, fan_out, saying
from tests.integrations.samples import (
    BEFORE_SWAP,
    EVERYTHING,
    PAYLOAD,
    SUMMARY,
    SWAP,
    UNFIT_WITHOUT_DELETION,
    WRITER,
    holds_hidden,
    note,
    ops,
    truncation,
)


def entries(state):
    assert fx.verify(state["ledger"], rejudge=True).unwrap()
    ledger = fx.Ledger.from_json(state["ledger"]).unwrap()
    assert fx.thaw(ledger.payload) == state["payload"]
    return list(ledger.entries)


def test_replies_merge_in_the_order_of_the_sends_whichever_ends_first():
    ended = Event()

    def slow(brief):
        assert ended.wait(30)
        return {"reply": ops(("append", "notes", "z"), ("set", "summary", SUMMARY + "z"))}

    quick = saying(ops(("append", "notes", "a"), ("set", "summary", SUMMARY + "a")))
    graph = fan_out({"z": guard(slow, WRITER), "a": quick | (lambda update: ended.set() or update)})
    state = graph.invoke({"payload": PAYLOAD}, THREAD)
    assert state["payload"] == {**PAYLOAD, "notes": ["z", "a"], "summary": SUMMARY + "z"}
    assert [entry.agent for entry in entries(state)] == [None, "z", "a"]
    assert "In conflict" in state["receipts"][1]["text"] and not state["receipts"][1]["complete"]


def test_nodes_on_edges_merge_by_name_and_a_late_branch_is_not_lost():
    builder = StateGraph(PayloadState).add_node("gate", gate()).add_node("wait", lambda state: {})
    for name in ("z", "b", "a_late"):
        builder.add_node(name, saying(note(name))).add_edge(name, "gate")
    builder.add_edge(START, "z").add_edge(START, "b").add_edge(START, "wait").add_edge("wait", "a_late")
    state = builder.compile().invoke({"payload": PAYLOAD})
    assert state["payload"]["notes"] == ["b", "z", "a_late"] and len(entries(state)) == 4


def test_a_conditional_edge_can_send_the_receipt_back():
    def learner(brief):
        return {"reply": note("sorry") if brief["receipt"] else ops(("set", "status", "final"))}

    builder = StateGraph(PayloadState).add_node("gate", gate()).add_node("a", guard(learner, WRITER))
    builder.add_edge(START, "a").add_conditional_edges("a", lambda state: "gate")
    builder.add_conditional_edges("gate", lambda state: END if state["receipts"][0]["complete"] else "a")
    state = builder.compile().invoke({"payload": PAYLOAD})
    assert state["payload"] == {**PAYLOAD, "notes": ["sorry"]}
    assert len(entries(state)) == 3 and len(state["receipts"]) == 1


def test_the_hosts_own_change_is_recorded():
    graph = fan_out({"a": saying(note("x"))})
    graph.invoke({"payload": PAYLOAD}, THREAD)
    state = graph.invoke({"payload": {"notes": ["mine"], "word": "__DELETE__"}}, THREAD)
    assert state["payload"] == {"notes": ["mine", "x"], "word": "__DELETE__"}
    assert [entry.agent for entry in entries(state)] == [None, "a", "host", "a"]


def test_the_gate_is_pure_and_its_state_is_plain_json():
    update = saying(truncation()).invoke({"payload": PAYLOAD})
    state = {"payload": PAYLOAD, **update}
    before = json.dumps(state)
    node = gate(clock=lambda: datetime(2030, 1, 1, tzinfo=UTC), key="k")
    merged = node.invoke(state)
    assert merged == node.invoke(json.loads(before)) == json.loads(json.dumps(merged))
    assert json.dumps(state) == before
    assert fx.verify(merged["ledger"], key="k").unwrap().length == 2


@pytest.mark.parametrize(
    ("options", "summary"),
    [
        ({}, SUMMARY),
        ({"decider": None}, "The"),
        ({"decider": lambda decision: [0.9]}, "The"),
        ({"decider": lambda decision: [0.1]}, SUMMARY),
        ({"decider": lambda decision: 1 / 0}, "The"),
        ({"decider": lambda decision: 1 / 0, "on_unanswered": "reject"}, SUMMARY),
    ],
    ids=["default", "none", "meant", "accident", "broken", "broken and closed"],
)
def test_a_flagged_change_goes_to_the_decider(options, summary):
    state = fan_out({"a": saying(truncation())}, **options).invoke({"payload": PAYLOAD}, THREAD)
    assert state["payload"] == {**PAYLOAD, "notes": ["kept"], "summary": summary}
    assert ("Withheld" in state["receipts"][0]["text"]) == (summary == SUMMARY)
    assert len(entries(state)) == 2


def test_an_async_decider_hears_the_models_words_and_nothing_hidden():
    decisions = []

    async def decider(decision):
        decisions.append(decision.to_json())
        return [0.0]

    message = AIMessage(
        "Tidying up.", tool_calls=[{"id": "1", "name": "change_payload", "args": truncation()}]
    )
    graph = fan_out({"a": saying(message)}, decider=decider)
    assert asyncio.run(graph.ainvoke({"payload": PAYLOAD}, THREAD))["payload"]["summary"] == SUMMARY
    assert decisions[0]["message"] == "Tidying up." and not holds_hidden(decisions)


def two_flagged(checkpointer=None):
    nodes = {key: saying(ops(("set", key, "")), EVERYTHING) for key in "ab"}
    return fan_out(nodes, checkpointer, decider="person"), {"payload": {"a": SUMMARY, "b": SUMMARY}}


def test_a_person_is_asked_about_each_reply_and_again_after_a_wrong_answer():
    graph, start = two_flagged()
    state = graph.invoke(start, THREAD)
    [question] = state["__interrupt__"][0].value["questions"]
    for wrong in (True, "yes", {"other": True}, {question["id"]: "no"}):
        state = graph.invoke(Command(resume=wrong), THREAD)
        assert "true or false" in state["__interrupt__"][0].value["error"]
    state = graph.invoke(answer(state, True), THREAD)
    assert state["__interrupt__"][0].value["agent"] == "b"
    state = graph.invoke(answer(state, False), THREAD)
    assert state["payload"] == {"a": "", "b": SUMMARY} and len(entries(state)) == 3


def test_an_answer_is_never_taken_for_another_change():
    graph, start = two_flagged()
    about_a = graph.invoke(start, THREAD)
    graph.update_state(THREAD, {"payload": {"a": "", "b": SUMMARY}}, as_node="a")
    state = graph.invoke(answer(about_a, True), THREAD)
    assert state["__interrupt__"][0].value["agent"] == "b" and state["payload"]["b"] == SUMMARY


def test_an_async_graph_pauses_on_sqlite(tmp_path):
    savers = pytest.importorskip("langgraph.checkpoint.sqlite.aio", reason="needs the sqlite checkpointer")

    async def converse():
        async with savers.AsyncSqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
            graph, start = two_flagged(saver)
            state = await graph.ainvoke(start, THREAD)
            state = await graph.ainvoke(answer(state, False), THREAD)
            return await graph.ainvoke(answer(state, True), THREAD)

    assert asyncio.run(converse())["payload"] == {"a": SUMMARY, "b": ""}


def test_atomic_refuses_a_whole_reply():
    reply = ops(("append", "notes", "x"), ("set", "status", "final"))
    state = fan_out({"a": saying(reply)}, atomic=True).invoke({"payload": PAYLOAD}, THREAD)
    assert state["payload"] == PAYLOAD and state["receipts"][0]["problem"] == "blocked"


def test_a_reply_that_would_outgrow_the_limits_is_refused():
    limits = fx.Limits(size=1000)
    nodes = {name: saying(note(name * 600), limits=limits) for name in "ab"}
    graph = fan_out(nodes, limits=limits)
    graph.invoke({"payload": {"notes": []}}, THREAD)
    state = graph.invoke({}, THREAD)
    assert state["payload"] == {"notes": ["a" * 600]}
    assert [receipt["problem"] for receipt in state["receipts"]] == ["too_large"] * 2


def test_the_deepest_payload_survives_the_checkpointer():
    deep = json.loads("[" * 127 + "]" * 127)
    graph = fan_out({"a": saying({"deep": deep}, EVERYTHING, form="merge-patch")})
    graph.invoke({"payload": {}}, THREAD)
    assert graph.invoke({}, THREAD)["payload"] == {"deep": deep}


def test_a_payload_made_null_is_written_again_as_an_object():
    nodes = {"a": saying([{"op": "replace", "path": "", "value": None}], EVERYTHING, form="json-patch")}
    graph = fan_out(nodes, decider=None)
    graph.invoke({"payload": PAYLOAD}, THREAD)
    state = graph.invoke({}, THREAD)
    assert state["payload"] == {} and len(entries(state)) == 3


@pytest.mark.parametrize("option", ["decider", "on_conflict", "on_unanswered", "analysis", "limits", "clock"])
def test_a_wrong_option_raises_at_once(option):
    with pytest.raises(ValueError, match=option):
        gate(**{option: "wrong"})


@pytest.mark.parametrize(("code", "policy", "options"), UNFIT_WITHOUT_DELETION)
def test_a_reply_that_cannot_stand_without_its_withheld_part_gets_a_receipt(code, policy, options):
    graph = fan_out({"a": saying(SWAP, policy, form="merge-patch", **options)}, **options)
    state = graph.invoke({"payload": BEFORE_SWAP}, THREAD)
    assert (state["payload"], state["inbox"]) == (BEFORE_SWAP, [])
    assert [receipt["problem"] for receipt in state["receipts"]] == [code]
    assert "without the rejected edits" in state["receipts"][0]["text"]


def test_replies_to_lookalike_items_land_exactly():
    nodes = {
        "a": saying(ops(("delete", "l[0]", None)), EVERYTHING),
        "b": saying(ops(("set", "l[1]", "y")), EVERYTHING),
    }
    state = fan_out(nodes).invoke({"payload": {"l": ["x", "x", "x"]}}, THREAD)
    assert state["payload"] == {"l": ["y", "x"]} and len(entries(state)) == 3


def test_the_hosts_check_refuses_a_reply_with_a_receipt():
    graph = fan_out({"a": saying(note("z"))}, check=lambda _, after: "no notes" if after["notes"] else None)
    state = graph.invoke({"payload": PAYLOAD}, THREAD)
    assert state["payload"] == PAYLOAD and state["receipts"][0]["problem"] == "check_failed"


def test_the_gate_merges_texts_when_asked():
    first, last = "It began at noon. " + SUMMARY, SUMMARY + "It is back."
    nodes = {"a": saying(ops(("set", "summary", first))), "b": saying(ops(("set", "summary", last)))}
    state = fan_out(nodes, merge_text=True).invoke({"payload": PAYLOAD}, THREAD)
    assert state["payload"]["summary"] == first + "It is back."
    assert len(entries(state)) == 3


def test_a_stream_of_named_keys_holds_no_hidden_value():
    graph = fan_out({"writer": saying(note("a"))})
    for given in {"payload": PAYLOAD}, {}:
        streamed = list(
            graph.stream(given, THREAD, stream_mode=["updates", "values"], output_keys=["receipts"])
        )
        assert "You may write" in repr(streamed) and not holds_hidden(streamed)
