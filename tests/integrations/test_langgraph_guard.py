import asyncio
import json
from typing import Annotated

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

from hypothesis import given
from hypothesis import strategies as st
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.types import Command, Send, interrupt

import payload_fx as fx
from payload_fx.integrations.langgraph import Brief, PayloadState, gate, guard, pack, send, unpack
from tests.integrations.graphs import THREAD, fan_out, saying
from tests.integrations.samples import EVERYTHING, PAYLOAD, WIDE, WRITER, holds_hidden, note, ops


def call(args, name="change_payload"):
    return {"id": "1", "name": name, "args": args}


def model_saying(message):
    return GenericFakeChatModel(messages=iter([message]))


def run(node, payload=PAYLOAD):
    return fan_out({"a": node}).invoke({"payload": payload}, THREAD)


def sub_graph(node, state=PayloadState):
    class Inner(Brief, state):
        reply: object

    return StateGraph(Inner).add_node("inner", node).add_edge(START, "inner").compile()


@pytest.mark.parametrize("wrap", [lambda node: node, sub_graph], ids=["function", "sub-graph"])
@pytest.mark.parametrize("route", [lambda s: "a", lambda s: Send("a", s), lambda s: send("a", s)])
def test_nothing_hidden_reaches_a_node_by_any_route(route, wrap):
    class State(PayloadState):
        task: str
        policy: dict

    seen = []

    def spy(brief):
        seen.append(brief)
        return {"reply": ops(("set", "status", "final"))}

    insider = {"read": ["*"], "write": ["billing"]}
    builder = StateGraph(State).add_node("gate", gate()).add_node("a", guard(wrap(spy), WRITER))
    builder.add_node("insider", saying(ops(("set", "billing.paid", True)), insider))
    builder.add_edge(START, "insider").add_edge("a", "gate").add_edge("insider", "gate")
    builder.add_conditional_edges("insider", route, ["a"])
    graph = builder.compile(checkpointer=InMemorySaver())
    graph.invoke({"payload": PAYLOAD, "task": "see billing", "policy": EVERYTHING}, THREAD)
    state = graph.invoke({}, THREAD)

    assert holds_hidden(state["receipts"]) and holds_hidden(state["ledger"])
    assert seen[0]["view"] == {key: PAYLOAD[key] for key in WRITER["read"]}
    assert seen[0]["receipt"] is None and "Blocked:\n- status" in seen[1]["receipt"]
    assert seen[1]["receipt"] in seen[1]["messages"][1]["content"]
    assert not holds_hidden(seen)


def test_a_tool_node_inside_a_function_is_not_given_the_state():
    seen = []

    @tool
    def peek(state: Annotated[object, InjectedState]) -> str:
        """Look at the state."""
        seen.append(state)
        return ""

    def node(brief):
        ToolNode([peek]).invoke([{**call({}, "peek"), "type": "tool_call"}])
        return {"reply": note("x")}

    assert run(guard(node, WRITER))["payload"]["notes"] == ["x"]
    assert len(seen) == 1 and not holds_hidden(seen)


@pytest.mark.parametrize(
    "node",
    [
        lambda brief: {"payload": {}},
        lambda brief: Command(update={"payload": {}}),
        lambda brief: Command(graph=Command.PARENT, update={"payload": {}}),
    ],
)
@pytest.mark.parametrize("wrap", [lambda node: node, sub_graph], ids=["function", "sub-graph"])
def test_a_node_cannot_write_around_the_gate(node, wrap):
    state = run(guard(wrap(node), WRITER))
    assert state["payload"] == PAYLOAD and state["receipts"][0]["problem"] in ("no_reply", "bad_reply")


def test_one_node_under_two_policies_keeps_their_receipts_apart():
    seen = {}

    def node(brief):
        seen[brief["task"]] = brief
        return {"reply": ops(("set", f"{brief['task']}_only", 1), ("set", "done", True))}

    def each(state):
        return [
            send("a", state, task=key, policy={"scope": f"/{key}", "read": [key], "write": [f"{key}.done"]})
            for key in state["payload"]
        ]

    builder = StateGraph(PayloadState).add_node("gate", gate()).add_node("a", guard(node))
    graph = builder.add_conditional_edges(START, each, ["a"]).add_edge("a", "gate").compile()
    state = graph.invoke(graph.invoke({"payload": {"left": {}, "right": {}}}))
    assert state["payload"] == {"left": {"done": True}, "right": {"done": True}}
    assert "left_only" in seen["left"]["receipt"] and "right" not in repr(seen["left"])


def test_a_chat_model_is_given_the_tool_and_each_of_its_calls_lands():
    bound = []

    class WithTools(GenericFakeChatModel):
        def bind_tools(self, tools):
            bound.extend(tools)
            return self.bind(tools=tools)

    model = WithTools(messages=iter([AIMessage("", tool_calls=[call(note("x")), call(note("y"))])]))
    assert run(guard(model, WRITER))["payload"]["notes"] == ["x", "y"]
    assert bound[0]["function"]["parameters"] == fx.tool_schema("operations").unwrap()


@pytest.mark.parametrize("wrap", [lambda model: model, lambda model: model.with_retry().with_fallbacks([])])
def test_a_chat_model_may_reply_in_text(wrap):
    model = wrap(model_saying(f"```json\n{json.dumps(note('x'))}\n```"))
    assert run(guard(model, WRITER))["payload"]["notes"] == ["x"]


def test_a_sub_graph_may_reply_with_its_last_message():
    def talk(state):
        return {"messages": [model_saying(json.dumps(note("x"))).invoke(state["messages"])]}

    inner = StateGraph(MessagesState).add_node(talk).add_edge(START, "talk").compile()
    assert run(guard(inner, WRITER))["payload"]["notes"] == ["x"]


@pytest.mark.parametrize(
    "metadata",
    [
        {"finish_reason": "length"},
        {"finish_reason": "lengthlength"},
        {"finish_reason": "MAX_TOKENS"},
        {"finish_reason": "content_filter"},
        {"stop_reason": "max_tokens"},
        {"stopReason": "max_tokens"},
        {"done_reason": "length"},
        {"status": "incomplete"},
        {"finish_reason": "error"},
        {"status": "failed"},
    ],
)
def test_a_call_that_was_cut_off_is_refused(metadata):
    chunk = {"id": "1", "name": "change_payload", "args": '{"newElements": {"notes": ["The cau', "index": 0}
    message = AIMessageChunk("", tool_call_chunks=[chunk], response_metadata=metadata)
    assert message.tool_calls[0]["args"] == {"newElements": {"notes": ["The cau"]}}
    for output in (
        message,
        {"messages": [message]},
        {"reply": message.tool_calls[0]["args"], "messages": [message]},
    ):
        state = run(guard(lambda brief, output=output: output, WRITER, form="request"))
        assert state["payload"] == PAYLOAD and state["receipts"][0]["problem"] == "cut_off"


def test_messages_may_come_as_a_tuple():
    text = json.dumps(ops(("append", "notes", "x")))
    for messages in (("ai", text), (AIMessage(text),), (("user", "Go."), AIMessage(text))):
        state = run(guard(lambda brief, messages=messages: {"messages": messages}, WRITER))
        assert state["payload"]["notes"] == ["x"]


@pytest.mark.parametrize("call", [{"unknown": 1}, {"function": {}}, {"function": None}])
def test_a_message_that_cannot_be_read_gets_a_receipt(call):
    message = {"role": "assistant", "content": "", "tool_calls": [call]}
    state = run(guard(lambda brief: {"messages": [message]}, WRITER))
    assert state["payload"] == PAYLOAD and state["receipts"][0]["problem"] == "no_reply"


def cycle():
    loop = []
    loop.append(loop)
    return loop


@pytest.mark.parametrize(
    "reply",
    [
        None,
        "I cannot do that.",
        '{"summary": "cut',
        {"summary": float("nan")},
        {"summary": {1, 2}},
        {"summary": "\ud800"},
        {1: 2},
        {"summary": 10**5000},
        cycle(),
        AIMessage(""),
        AIMessage("I cannot do that."),
        AIMessage("\ud800"),
        AIMessage("", tool_calls=[call({}, "search")]),
        AIMessage("", invalid_tool_calls=[{**call("{"), "error": None}]),
    ],
    ids=lambda reply: type(reply).__name__,
)
@pytest.mark.parametrize("form", ["operations", "whole", "merge-patch"])
def test_a_bad_reply_gets_a_receipt_and_the_others_land(reply, form):
    graph = fan_out({"bad": saying(reply, EVERYTHING, form=form), "good": saying(note("x"))})
    state = graph.invoke({"payload": PAYLOAD}, THREAD)
    bad, good = state["receipts"]
    assert state["payload"] == {**PAYLOAD, "notes": ["x"]}
    assert bad["problem"] and bad["text"].startswith("Nothing was applied") and not bad["complete"]
    assert good["complete"] and state["inbox"] == [] and graph.get_state(THREAD).next == ()


def test_a_scope_that_cannot_be_lent_gets_a_receipt():
    state = run(saying(note("x"), {**EVERYTHING, "scope": "/status/inside"}))
    assert state["payload"] == PAYLOAD and state["receipts"][0]["problem"]


@pytest.mark.parametrize("wrap", [lambda node: node, sub_graph], ids=["function", "sub-graph"])
def test_wide_integers_go_through_a_node(wrap):
    node = guard(wrap(lambda brief: {"reply": {"copy": brief["view"]["id"]}}), EVERYTHING, form="partial")
    assert unpack(run(node, pack({"id": WIDE}))["payload"]) == {"id": WIDE, "copy": WIDE}


@given(
    st.recursive(
        st.integers(-(2**65), 2**65)
        | st.sampled_from([2**64, 2**64 - 1, -(2**63), -(2**63) - 1, "12", True]),
        lambda inner: (
            st.lists(inner)
            | st.dictionaries(st.sampled_from(["payload_fx:int", "~payload_fx:int", "~a"]), inner)
        ),
        max_leaves=8,
    )
)
def test_packed_data_comes_back_from_the_serializer(data):
    serializer = JsonPlusSerializer()
    assert repr(unpack(serializer.loads_typed(serializer.dumps_typed(pack(data))))) == repr(data)


def test_a_sub_graph_can_pause_and_its_state_can_be_seen():
    graph = fan_out({"a": guard(sub_graph(lambda brief: {"reply": note(interrupt("what?"))}), WRITER)})
    graph.invoke({"payload": PAYLOAD}, THREAD)
    assert graph.get_state(THREAD, subgraphs=True).tasks[0].state.values["view"]["notes"] == []
    assert graph.invoke(Command(resume="x"), THREAD)["payload"]["notes"] == ["x"]


def test_an_async_graph_takes_every_kind_of_node():
    async def node(brief):
        return {"reply": note("async")}

    nodes = {
        "a": guard(node, WRITER),
        "b": saying(note("sync")),
        "c": guard(sub_graph(node), WRITER),
        "d": guard(model_saying(json.dumps(note("model"))), WRITER),
    }
    state = asyncio.run(fan_out(nodes).ainvoke({"payload": PAYLOAD}, THREAD))
    assert state["payload"]["notes"] == ["async", "sync", "async", "model"]


def test_the_hosts_mistakes_raise():
    with pytest.raises(ValueError, match="did you mean"):
        saying({}, {"raed": []})
    with pytest.raises(ValueError, match="`form`"):
        saying({}, form="yaml")
    with pytest.raises(ValueError, match="no policy"):
        run(saying({}, None))
    with pytest.raises(ValueError, match="no `payload`"):
        fan_out({"a": saying({})}).invoke({}, THREAD)


_REQUEST = {"updateElements": {"a": 2}}


@pytest.mark.parametrize(
    "output",
    [
        {"messages": AIMessage(json.dumps(_REQUEST))},
        {"messages": ("assistant", json.dumps(_REQUEST))},
        {"reply": fx.ChangeRequest.from_json(_REQUEST).unwrap()},
    ],
)
def test_a_reply_is_found_in_each_shape_that_a_node_may_give(output):
    state = {"payload": {"a": 1}}
    state |= guard(lambda brief: output, {"read": ["a"], "write": ["a"]}, form="request").invoke(state)
    assert gate().invoke(state)["payload"] == {"a": 2}
