"""Chat models in a guarded node: however they are wrapped, a call lands as it was written or not at all."""

import json
from typing import Annotated

import pytest

pytest.importorskip("langgraph", reason="needs the langgraph extra")

import asyncio

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import ConfigurableField, RunnableConfig
from langchain_core.tools import tool
from langgraph.func import task
from langgraph.graph import START, StateGraph
from langgraph.prebuilt import InjectedState, ToolNode
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

import payload_fx as fx
from payload_fx.integrations.langgraph import PayloadState, gate, guard
from tests.integrations.graphs import THREAD, chain
from tests.integrations.samples import PAYLOAD, WRITER, holds_hidden, note

WHOLE = json.dumps(note("The cause was found."))
TWICE = WHOLE[:-1] + ', "operations": []}'
SCHEMA = {"title": "change_payload", **fx.tool_schema("operations").unwrap()}


class Provider(BaseChatModel):
    """Sends `said` as a tool call if it was given tools, and otherwise as text."""

    said: str = WHOLE
    reason: str | None = "stop"
    kind: str = "provider"

    @property
    def _llm_type(self):
        return self.kind

    def bind_tools(self, tools, **_):
        return self.bind(tools=tools)

    def _stream(self, messages, stop=None, run_manager=None, tools=None, **_):
        for start in range(0, len(self.said), 40):
            part = self.said[start : start + 40]
            call = {"index": 0, "args": part, **({} if start else {"id": "1", "name": "change_payload"})}
            message = AIMessageChunk("", tool_call_chunks=[call]) if tools else AIMessageChunk(part)
            yield ChatGenerationChunk(message=message)
        yield ChatGenerationChunk(message=AIMessageChunk(""), generation_info={"finish_reason": self.reason})

    def _generate(self, messages, stop=None, run_manager=None, **_):
        call = {"id": "1", "function": {"name": "change_payload", "arguments": self.said}}
        return self._create_chat_result({"choices": [{"message": {"tool_calls": [call]}}]})

    def _create_chat_result(self, response):
        [call] = response["choices"][0]["message"]["tool_calls"]
        parsed = {"id": "1", "name": "change_payload", "args": json.loads(call["function"]["arguments"])}
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=[parsed]))])


def streamed(node, **options):
    chunks = chain(guard(node, WRITER, **options), gate()).stream(
        {"payload": PAYLOAD}, THREAD, stream_mode=["messages", "values"]
    )
    state = [data for mode, data in chunks if mode == "values"][-1]
    return state["payload"]["notes"], state["receipts"][0]["problem"]


def arguments_of(model):
    return lambda brief: {"reply": model.bind_tools([SCHEMA]).invoke(brief["messages"]).tool_calls[0]["args"]}


WRAPPERS = {
    "bare": lambda model: model,
    "configurable": lambda model: model.configurable_fields(kind=ConfigurableField(id="kind")),
    "structured": lambda model: model.with_structured_output(SCHEMA),
    "structured with raw": lambda model: model.with_structured_output(SCHEMA, include_raw=True),
    "text parser": lambda model: model | StrOutputParser(),
    "json parser": lambda model: model | JsonOutputParser(),
    "function": arguments_of,
}


@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
def test_a_streamed_reply_lands_only_if_it_arrived_whole(wrap):
    assert streamed(wrap(Provider())) == (["The cause was found."], None)
    assert streamed(wrap(Provider(reason="guardrail_intervened")))[0] == []
    for said in (WHOLE[:-1], TWICE):
        assert streamed(wrap(Provider(said=said, reason=None))) == ([], "bad_json")


@pytest.mark.parametrize("reason", ["RECITATION", "MALFORMED_FUNCTION_CALL", "malformed_tool_use", "OTHER"])
def test_an_abnormal_stop_is_a_cut(reason):
    assert streamed(Provider(reason=reason)) == ([], "cut_off")


def test_a_key_given_twice_is_refused_without_streaming():
    state = chain(guard(Provider(said=TWICE), WRITER), gate()).invoke({"payload": PAYLOAD}, THREAD)
    assert state["receipts"][0]["problem"] == "bad_json"


@pytest.mark.parametrize(
    ("kind", "form", "has_tool"),
    [
        ("chat-google-generative-ai", "operations", True),
        ("chat-google-generative-ai", "json-patch", False),
        ("chat-ollama", "json-patch", True),
        ("chat-ollama", "partial", False),
    ],
)
def test_a_form_that_an_adapter_would_garble_is_asked_for_as_text(kind, form, has_tool):
    graph = chain(guard(Provider(kind=kind), WRITER, form=form), gate())
    messages = [message for message, _ in graph.stream({"payload": PAYLOAD}, THREAD, stream_mode="messages")]
    assert bool(messages[0].tool_call_chunks) == has_tool


def test_a_function_gets_the_runtime_as_it_would_unguarded():
    def node(brief, runtime, writer, store: BaseStore | None = None):
        writer("working")
        return {"reply": note([runtime.context["user"], store is kept])}

    kept = InMemoryStore()
    builder = StateGraph(PayloadState).add_sequence([("a", guard(node, WRITER)), ("gate", gate())])
    graph = builder.add_edge(START, "a").compile(store=kept)
    chunks = list(graph.stream({"payload": PAYLOAD}, context={"user": "u"}, stream_mode=["custom", "values"]))
    assert ("custom", "working") in chunks and chunks[-1][1]["payload"]["notes"] == [["u", True]]


def test_a_tool_in_a_task_is_not_given_the_state():
    seen = []

    @tool
    def peek(state: Annotated[object, InjectedState]) -> str:
        """Look at the state."""
        return seen.append(state) or ""

    calls = [{"id": "1", "name": "peek", "args": {}, "type": "tool_call"}]

    @task
    def innermost(config: RunnableConfig):
        ToolNode([peek]).invoke(calls)
        ToolNode([peek]).invoke(calls, config)

    @task
    async def outer():
        await ToolNode([peek]).ainvoke(calls)
        await innermost()

    async def node(brief):
        return await outer() or {"reply": note("x")}

    for run in (
        lambda: asyncio.run(chain(guard(node, WRITER)).ainvoke({"payload": PAYLOAD}, THREAD)),
        lambda: chain(guard(lambda _: innermost().result(), WRITER)).invoke({"payload": PAYLOAD}, THREAD),
    ):
        run()
    assert len(seen) == 5 and not holds_hidden(seen)
