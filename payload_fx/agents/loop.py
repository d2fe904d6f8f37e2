"""Runs a `Conversation`: asks the model and makes its calls, with or without an event loop.

`by_name.py` turns a pydantic-ai model into the function that is asked here.
"""

from collections.abc import Awaitable, Callable
from inspect import isawaitable, iscoroutinefunction
from typing import TYPE_CHECKING, TypeAlias

from returns.result import Failure, Result, Success

from payload_fx.agents.conversation import Call, Conversation, Message, Steps
from payload_fx.agents.conversation import Run as Run
from payload_fx.agents.tools import Tools, Worker, require_workable
from payload_fx.problems import Problem, Refusal, expect, total

if TYPE_CHECKING:
    from pydantic_ai.models import Model

ModelFunction: TypeAlias = Callable[[list[Message], list[Message]], object]
AnyModel: TypeAlias = "str | Model | ModelFunction"

DEFAULT_ROUNDS = 10


@total
def run_agent(
    agent: Worker,
    model: AnyModel,
    task: str,
    *,
    rounds: int,
    budget: int,
    base_url: str | None,
    api_key: str | None,
) -> Run:
    import asyncio

    tools, ask, steps = _prepared(agent, model, task, rounds, budget, base_url, api_key)
    answer: object = None
    # One event loop serves the whole run, since a model's connections belong to the loop that opened them.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    try:
        while True:
            if isinstance(step := steps.send(answer), Call):
                answer = tools.call(step.name, step.arguments)
            elif iscoroutinefunction(ask) and _is_loop_running():
                raise Refusal("bad_option", "an event loop is running, so use `await agent.run_async(...)`")
            elif isawaitable(answer := _asked(ask, step, tools)):
                answer = runner.run(_awaited(answer))
    except StopIteration as stop:
        run: Run = stop.value
        return run
    finally:
        runner.close()


async def run_agent_async(
    agent: Worker,
    model: AnyModel,
    task: str,
    *,
    rounds: int,
    budget: int,
    base_url: str | None,
    api_key: str | None,
) -> Result[Run, Problem]:
    import asyncio

    answer: object = None
    try:
        tools, ask, steps = _prepared(agent, model, task, rounds, budget, base_url, api_key)
        while True:
            if isinstance(step := steps.send(answer), Call):
                answer = await tools.call_async(step.name, step.arguments)
            elif isawaitable(answer := await asyncio.to_thread(_asked, ask, step, tools)):
                answer = await _awaited(answer)
    except StopIteration as stop:
        return Success(stop.value)
    except Refusal as refusal:
        return Failure(refusal.problem)


def _prepared(
    agent: Worker,
    model: AnyModel,
    task: str,
    rounds: int,
    budget: int,
    base_url: str | None,
    api_key: str | None,
) -> tuple[Tools, ModelFunction, Steps]:
    require_workable(budget)
    if type(rounds) is not int or rounds < 1:
        raise Refusal("bad_option", "`rounds` is a whole number, at least 1")
    if not isinstance(model, str) and (base_url is not None or api_key is not None):
        raise Refusal("bad_option", "`base_url` and `api_key` go with a model's name")
    tools = Tools(agent, budget=budget)
    ask = model if callable(model) else _by_name(model, base_url, api_key)
    conversation = Conversation(tools.instructions, expect(str, "task", task), mends=not agent._is_strict)
    return tools, ask, conversation.steps(rounds)


def _by_name(model: "str | Model", base_url: str | None, api_key: str | None) -> ModelFunction:
    try:
        from payload_fx.agents.by_name import Chat
    except ImportError:
        advice = "this model needs the `llm` extra. In a clone of payload_fx, run: pip install '.[llm]'"
        raise Refusal("bad_option", advice) from None
    return Chat(model, base_url, api_key).ask


def _is_loop_running() -> bool:
    import asyncio

    try:
        return asyncio.get_running_loop().is_running()
    except RuntimeError:
        return False


def _asked(ask: ModelFunction, messages: list[Message], tools: Tools) -> object:
    functions = [
        {"name": name, "description": text, "parameters": schema} for name, text, schema in tools.specs
    ]
    try:
        return ask(messages, [{"type": "function", "function": function} for function in functions])
    except Exception as error:
        return error


async def _awaited(answer: Awaitable[object]) -> object:
    try:
        return await answer
    except Exception as error:
        return error
