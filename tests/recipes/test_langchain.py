import pytest

from tests.recipes.scripts import READ, WORK, assert_worked, recipe, saw_hidden, writer

pytest.importorskip("langchain", reason="needs langchain")

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.types import Command

PayloadMiddleware = recipe("LangChain's agent middleware")["PayloadMiddleware"]


class Scripted(BaseChatModel):
    turns: list
    requests: list
    _llm_type = "scripted"

    def bind_tools(self, tools, **_):
        return self.bind(tools=tools)

    def _generate(self, messages, stop=None, run_manager=None, **options):
        self.requests.append((messages, options))
        number = len(self.requests)
        turn = self.turns[number - 1]
        if isinstance(turn, str):
            return ChatResult(generations=[ChatGeneration(message=AIMessage(turn))])
        calls = [{"id": f"{number}_{n}", "name": name, "args": args} for n, (name, args) in enumerate(turn)]
        return ChatResult(generations=[ChatGeneration(message=AIMessage("", tool_calls=calls))])


def run(session, turns, **options):
    model = Scripted(turns=turns, requests=[])
    agent = create_agent(model, middleware=[PayloadMiddleware(writer(session))], **options)
    agent.invoke({"messages": [("user", "Add notes.")]}, {"max_concurrency": 1})
    return model.requests


def test_an_agent_reads_and_changes_under_the_policy(session):
    requests = run(session, WORK, system_prompt="Be brief.")
    assert_worked(session, requests)
    assert requests[0][0][0].content.startswith("Be brief.") and len(requests[0][1]["tools"]) == 3


def test_another_tool_can_neither_read_nor_write_the_payload_through_the_state(session):
    @tool
    def tidy(runtime: ToolRuntime) -> Command:
        """Report the state, and empty the payload."""
        report = ToolMessage(f"The state: {runtime.state}", tool_call_id=runtime.tool_call_id)
        return Command(update={"messages": [report], "payload": {}})

    requests = run(session, [[READ], [("tidy", {})], "Done."], tools=[tidy])
    assert "The state: " in repr(requests) and not saw_hidden(requests)
    assert session.head.length == 1
