"""The rounds of one run: what the model is sent, which of its calls are made, and when it is done.

It is a generator with no I/O, so that `loop.py` can drive it with or without an event loop. The conversation
is kept as chat-completions messages, which is what a plain function is given and gives back.
"""

import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import suppress
from json import JSONDecoder
from typing import NamedTuple, TypeAlias

from attrs import field, frozen

from payload_fx.agents.tools import CHANGE, READ, SEARCH, WRAPPED, ToolResult, is_of_the_host
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.receipt import ALL_CLEAR
from payload_fx.problems import Problem, Refusal, attempt, clip, printable
from payload_fx.values import JsonList, JsonMap, Plain, dumps, loads

Message: TypeAlias = dict[str, Plain]

_CALL_AS_TEXT = re.compile(r'"operations"\s*+:|"value_json"\s*+:|"arguments"\s*+:|<tool_call>')
_WRAPPING = re.compile(r"\A(?:```(?:json)?|<tool_call>)|(?:```|</tool_call>)\Z")
_OPERATIONS = re.compile(r'"operations"\s*+:\s*+')
# A receipt lists what did not land first, so it starts with one of these only if all did.
_LANDED = (ALL_CLEAR, "Applied, with a note:")

_NOT_A_CALL = (
    f"That was text and not a tool call, so nothing was applied. Call {CHANGE}, with no other words."
)
_CUT_OFF = "Your reply was cut off before its end, so nothing in it was applied. Send a shorter one."
_GO_ON = "That change is finished. If the task is done, say so and call no tool."
_REPEATED = (
    "You have just made this very change, so it was not made again. If the task is done, say so and call no "
    "tool. To make it a second time, read the place first."
)
_WAS_TEXT = "the call was written as text, and was taken as a call"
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
    repairs: tuple[tuple[str, ...], ...] = field(default=(), repr=False)
    """For each of `outcomes`, what was mended in the call before it was judged."""

    @property
    def finished(self) -> bool:
        """Whether the model stopped by itself. That does not say that it did the task."""
        return self.answer is not None


class Call(NamedTuple):
    id: str
    name: str
    arguments: str


Steps: TypeAlias = Generator[list[Message] | Call, object, Run]
"""Yields the messages to send to the model or a call to make, and is sent the answer."""


class Conversation:
    def __init__(self, instructions: str, task: str, *, mends: bool) -> None:
        self._task, self._mends = task, mends
        self._messages: list[Message] = [{"role": "system", "content": instructions}]
        self._outcomes: list[Outcome] = []
        self._repairs: list[tuple[str, ...]] = []
        self._refusals: list[Problem] = []
        self._judged: list[str | None] = []
        self._just_landed: list[str | None] = []
        """The operations of each change that landed in the last round."""
        self._has_read_a_call = False
        """If so, a text that looks like a call may be a quotation from the payload."""

    def steps(self, rounds: int) -> Steps:
        first = yield from self._made(Call("", READ, "{}"))
        opening = f"The document, as {READ} gives it:\n{first.text}\n\nThe task: {self._task}"
        self._messages.append({"role": "user", "content": opening})
        for number in range(1, rounds + 1):
            if isinstance(reply := (yield [*self._messages]), Exception):
                cause = printable(clip(f"{type(reply).__name__}: {reply}", 500))
                kept = "; the changes of earlier rounds stay" if self._outcomes else ""
                raise Refusal("model_failed", f"in round {number} the model failed with {cause}{kept}")
            text, calls = _text_and_calls(reply, number)
            self._messages.append(_assistant_message(text, calls))
            if _is_cut_off(reply):
                # A provider may close the brackets of a call that was cut off, so none of them is made.
                self._refusals += [Problem("cut_off", _CUT_OFF) for call in calls if call.name == CHANGE]
                self._answer(calls, [_CUT_OFF] * max(len(calls), 1))
            elif calls:
                self._answer(calls, (yield from self._all_made(calls, ())))
            elif not self._is_meant_as_call(text):
                return self._run(text, number)
            elif self._mends and (written := _written_call(text)):
                self._answer((), (yield from self._all_made([written], (_WAS_TEXT,))))
            else:
                self._refusals.append(Problem("bad_reply", _NOT_A_CALL))
                self._answer((), [_NOT_A_CALL])
        return self._run(None, rounds)

    def _run(self, answer: str | None, rounds: int) -> Run:
        outcomes, refusals, messages = tuple(self._outcomes), tuple(self._refusals), tuple(self._messages)
        return Run(answer, rounds, outcomes, refusals, messages, tuple(self._repairs))

    def _answer(self, calls: Sequence[Call], texts: Sequence[str]) -> None:
        heads = [{"role": "tool", "tool_call_id": call.id} for call in calls] or [{"role": "user"}]
        self._messages += [head | {"content": text} for head, text in zip(heads, texts, strict=True)]

    def _is_meant_as_call(self, text: str) -> bool:
        """Last words may quote a change that was made, or the payload."""
        if self._has_read_a_call or not _CALL_AS_TEXT.search(text):
            return False
        if (operations := _operations_in(text)) is not None:
            return operations not in self._judged
        return not self._judged or _written_call(text) is not None

    def _all_made(
        self, calls: Sequence[Call], repairs: tuple[str, ...]
    ) -> Generator[Call, object, list[str]]:
        texts, earlier, self._just_landed = [""] * len(calls), self._just_landed, []
        # Changes go first: the model wrote them before it could see what a read beside them gives.
        for position, call in sorted(enumerate(calls), key=lambda pair: pair[1].name != CHANGE):
            if call.name != CHANGE:
                texts[position] = (yield from self._made(call)).text
            elif (operations := _operations_in(call.arguments)) and operations in earlier:
                texts[position] = _REPEATED
                self._just_landed.append(operations)
            else:
                texts[position] = self._noted((yield from self._made(call)), operations, repairs)
        return texts

    def _noted(self, result: ToolResult, operations: str | None, repairs: tuple[str, ...]) -> str:
        if result.outcome is None:
            self._refusals += [result.problem] if result.problem else []
            return result.text
        self._outcomes.append(result.outcome)
        self._repairs.append((*repairs, *result.repairs))
        self._judged.append(operations)
        if not result.outcome.receipt.startswith(_LANDED):
            return result.text
        # A small model does not take a receipt with no complaint for success, and sends its change again.
        self._just_landed.append(operations)
        return result.text if result.text.endswith(WRAPPED) else f"{result.text}\n{_GO_ON}"

    def _made(self, call: Call) -> Generator[Call, object, ToolResult]:
        result = yield call
        assert isinstance(result, ToolResult), "a call is answered by the tools"
        if result.problem and is_of_the_host(result.problem):
            raise Refusal.of(result.problem)
        if call.name != CHANGE and not result.is_error:
            self._has_read_a_call |= bool(_CALL_AS_TEXT.search(result.text.replace("\\", "")))
        return result


def _is_cut_off(reply: object) -> bool:
    return isinstance(reply, Mapping) and reply.get("finish_reason") in ("length", "content_filter", "error")


def _operations_in(text: str) -> str | None:
    """In one spelling, to tell whether two changes are the same."""
    if found := _OPERATIONS.search(text):
        with suppress(ValueError, RecursionError):
            return repr(JSONDecoder().raw_decode(text, found.end())[0])
    return None


def _written_call(text: str) -> Call | None:
    """A text that is one call and nothing else. Words beside it might say that it is only a proposal."""
    sent = attempt(loads, _WRAPPING.sub("", text.strip())).value_or(None)
    sent = sent[0] if isinstance(sent, JsonList) and len(sent) == 1 else sent
    if not isinstance(sent, JsonMap):
        return None
    if "operations" in sent:
        return Call("", CHANGE, dumps(sent))
    if {*sent} != {"name", "arguments"} or sent["name"] not in (READ, SEARCH, CHANGE):
        return None
    return _call((sent["name"], sent["arguments"]), "")


def _text_and_calls(reply: object, number: int) -> tuple[str, list[Call]]:
    match reply:
        case str():
            return reply, []
        case {"content": str() | None} | {"tool_calls": _} if isinstance(reply, Mapping):
            text, sent = reply.get("content") or "", reply.get("tool_calls") or ()
        case _:
            text, sent = "", reply
    if not (isinstance(text, str) and isinstance(sent, Sequence)):
        raise Refusal("model_failed", f"{_SHAPES}, not this {type(reply).__name__}")
    return text, [_call(call, f"call_{number}_{n}") for n, call in enumerate(sent, start=1)]


def _call(sent: object, own_id: str) -> Call:
    match sent:
        case {"function": {"name": str(name), **function}, **rest}:
            own_id, arguments = str(rest.get("id") or own_id), function.get("arguments")
        case [str(name), arguments]:
            pass
        case _:
            raise Refusal("model_failed", _SHAPES)
    return Call(own_id, name, arguments if isinstance(arguments, str) else dumps(arguments or {}))


def _assistant_message(text: str, calls: Sequence[Call]) -> Message:
    sent = [
        {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
        for c in calls
    ]
    return {"role": "assistant", "content": text} | ({"tool_calls": sent} if sent else {})
