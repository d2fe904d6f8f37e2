"""Gives a model a task and the tools, and answers its calls until it has no more or the rounds run out.

The conversation is kept as chat-completions messages, which is what a plain function is given and gives back.
`by_name.py` turns a pydantic-ai model into such a function.
"""

import re
from collections.abc import Awaitable, Callable, Generator, Mapping, Sequence
from inspect import isawaitable, iscoroutinefunction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from attrs import field, frozen
from returns.result import Failure, Result, Success

from payload_fx.agents.tools import CHANGE, READ, ToolResult, Tools, Worker, is_of_the_host, require_workable
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.receipt import ALL_CLEAR
from payload_fx.problems import Problem, Refusal, clip, expect, printable, total
from payload_fx.reading.pages import DEFAULT_BUDGET
from payload_fx.values import Plain, dumps

if TYPE_CHECKING:
    from pydantic_ai.models import Model

Message: TypeAlias = dict[str, Plain]
ModelFunction: TypeAlias = Callable[[list[Message], list[Message]], object]
AnyModel: TypeAlias = "str | Model | ModelFunction"

DEFAULT_ROUNDS = 10

_CALL_AS_TEXT = re.compile(r'"operations"\s*+:|"value_json"\s*+:|<tool_call>')
_NOT_A_CALL = f"That was text and not a tool call, so nothing was applied. Call {CHANGE}."
_CUT_OFF = "Your reply was cut off before its end. Send a shorter one."
_GO_ON = "That change is finished. If the task is done, say so."
_SHAPES = "a model function gives a text, an assistant message, or a list of (tool name, arguments) pairs"


@frozen
class Run:
    """What came of a task. It is for the host, since `outcomes` holds hidden values too."""

    answer: str | None
    """The model's last words, or `None` if the rounds ran out first."""
    rounds: int
    """How many times the model was asked."""
    outcomes: tuple[Outcome, ...] = field(repr=False)
    """One for each change that was judged. One that was refused whole is in `refusals`."""
    refusals: tuple[Problem, ...] = field(repr=False)
    messages: tuple[Message, ...] = field(repr=False, hash=False)
    """The conversation, as chat-completions messages."""

    @property
    def finished(self) -> bool:
        """Whether the model stopped by itself. That does not say that it did the task."""
        return self.answer is not None


class _Call(NamedTuple):
    id: str
    name: str
    arguments: str


_Steps: TypeAlias = Generator[list[Message] | _Call, object, Run]
"""Yields the messages to send to the model or a call to make, and is sent the answer."""


@total
def run_agent(
    agent: Worker,
    model: AnyModel,
    task: str,
    *,
    rounds: int = DEFAULT_ROUNDS,
    budget: int = DEFAULT_BUDGET,
    base_url: str | None = None,
    api_key: str | None = None,
) -> Run:
    import asyncio

    tools, ask, steps = _prepared(agent, model, task, rounds, budget, base_url, api_key)
    answer: object = None
    # One event loop serves the whole run, since a model's connections belong to the loop that opened them.
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    try:
        while True:
            if isinstance(step := steps.send(answer), _Call):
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
    rounds: int = DEFAULT_ROUNDS,
    budget: int = DEFAULT_BUDGET,
    base_url: str | None = None,
    api_key: str | None = None,
) -> Result[Run, Problem]:
    import asyncio

    answer: object = None
    try:
        tools, ask, steps = _prepared(agent, model, task, rounds, budget, base_url, api_key)
        while True:
            if isinstance(step := steps.send(answer), _Call):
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
) -> tuple[Tools, ModelFunction, _Steps]:
    require_workable(budget)
    if type(rounds) is not int or rounds < 1:
        raise Refusal("bad_option", "`rounds` is a whole number, at least 1")
    if not isinstance(model, str) and (base_url is not None or api_key is not None):
        raise Refusal("bad_option", "`base_url` and `api_key` go with a model's name")
    tools = Tools(agent, budget=budget)
    ask = model if callable(model) else _by_name(model, base_url, api_key)
    return tools, ask, _conversation(tools.instructions, expect(str, "task", task), rounds)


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


def _conversation(instructions: str, task: str, rounds: int) -> _Steps:
    first = yield from _performed(_Call("", READ, "{}"))
    messages: list[Message] = [
        {"role": "system", "content": instructions},
        {"role": "user", "content": f"The document, as {READ} gives it:\n{first.text}\n\nThe task: {task}"},
    ]
    outcomes: list[Outcome] = []
    refusals: list[Problem] = []
    for number in range(1, rounds + 1):
        if isinstance(reply := (yield [*messages]), Exception):
            cause = printable(clip(f"{type(reply).__name__}: {reply}", 500))
            kept = "; the changes of earlier rounds stay" if outcomes else ""
            raise Refusal("model_failed", f"in round {number} the model failed with {cause}{kept}")
        text, calls = _text_and_calls(reply, number)
        messages.append(_assistant_message(text, calls))
        objection = None if calls else _why_not_done(reply, text, has_changed=bool(outcomes))
        if not (calls or objection):
            return Run(text, number, tuple(outcomes), tuple(refusals), tuple(messages))
        results: dict[int, ToolResult] = {}
        # Changes go first: the model wrote them before it could see what a read beside them gives.
        for position, call in sorted(enumerate(calls), key=lambda pair: pair[1].name != CHANGE):
            result = results[position] = yield from _performed(call)
            outcomes += [result.outcome] if result.outcome else []
            refusals += [result.problem] if result.problem and call.name == CHANGE else []
        answers = [
            {"role": "tool", "tool_call_id": c.id, "content": _told(results[n])} for n, c in enumerate(calls)
        ]
        messages += answers or [{"role": "user", "content": objection}]
    return Run(None, rounds, tuple(outcomes), tuple(refusals), tuple(messages))


def _told(result: ToolResult) -> str:
    """A small model does not take a receipt with no complaint for success, and sends its change again."""
    is_clear = result.outcome is not None and result.text.startswith(ALL_CLEAR)
    return f"{result.text}\n{_GO_ON}" if is_clear else result.text


def _why_not_done(reply: object, text: str, *, has_changed: bool) -> str | None:
    """Text ends a run, unless it was cut off or was meant as a call. After a change it may be quoting one."""
    if isinstance(reply, Mapping) and reply.get("finish_reason") == "length":
        return _CUT_OFF
    return _NOT_A_CALL if _CALL_AS_TEXT.search(text) and not has_changed else None


def _performed(call: _Call) -> Generator[_Call, object, ToolResult]:
    result = yield call
    assert isinstance(result, ToolResult), "a call is answered by the tools"
    if result.problem and is_of_the_host(result.problem):
        raise Refusal.of(result.problem)
    return result


def _text_and_calls(reply: object, number: int) -> tuple[str, list[_Call]]:
    match reply:
        case str():
            return reply, []
        case Mapping() if isinstance(reply.get("content"), str | None) and {"content", "tool_calls"} & {
            *reply
        }:
            text, sent = reply.get("content") or "", reply.get("tool_calls") or ()
        case Sequence():
            text, sent = "", reply
        case _:
            raise Refusal("model_failed", f"{_SHAPES}, not {type(reply).__name__}")
    return text, [_call(call, f"call_{number}_{n}") for n, call in enumerate(sent, start=1)]


def _call(sent: object, own_id: str) -> _Call:
    match sent:
        case {"function": {"name": str(name), **function}, **rest}:
            own_id, arguments = str(rest.get("id") or own_id), function.get("arguments")
        case [str(name), arguments]:
            pass
        case _:
            raise Refusal("model_failed", _SHAPES)
    return _Call(own_id, name, arguments if isinstance(arguments, str) else dumps(arguments or {}))


def _assistant_message(text: str, calls: Sequence[_Call]) -> Message:
    sent = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": sent} if sent else {})
