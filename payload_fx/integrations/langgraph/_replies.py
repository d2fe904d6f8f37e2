"""Finds the replies in what a guarded node gives back, and refuses those that did not arrive whole.

LangChain mends a streamed tool call: it closes open strings and brackets, and drops what does not parse. So
the `Transcript` listens to every model in the node, and each call is checked as the model wrote it.
"""

from collections.abc import Mapping, Sequence
from uuid import UUID

from attrs import frozen
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, AIMessageChunk, ToolCall, convert_to_messages
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.outputs import ChatGeneration, LLMResult
from pydantic import BaseModel

import payload_fx as fx
from payload_fx.integrations._judge import CHANGE_TOOL, CUT_OFF, SEVERAL_CALLS, Plain, syntax_fault

# LangChain passes on each provider's own words for why the model stopped. Those for a normal end are too
# many to list, since every server that imitates another has its own.
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_UNFINISHED = {
    "length", "max_tokens", "model_length", "model_context_window_exceeded", "incomplete", "in_progress",
    "pause_turn", "continuation", "content_filter", "content_filtered", "guardrail_intervened", "safety",
    "refusal", "recitation", "prohibited_content", "blocklist", "spii", "language", "model_armor",
    "image_safety", "image_prohibited_content", "image_recitation", "image_other", "escalation",
    "pup_limited_disabled", "error", "error_limit", "error_toxic", "failed", "cancelled", "abort",
    "timeout", "other", "insufficient_system_resource", "malformed_function_call", "malformed_tool_use",
    "malformed_model_output", "malformed_response", "unexpected_tool_call", "too_many_tool_calls",
    "missing_thought_signature",
}  # fmt: skip

_NO_REPLY = fx.Problem("no_reply", "the agent gave no reply")
_OTHER_TOOL = fx.Problem("bad_reply", f"a tool was called that is not {CHANGE_TOOL}")
_BROKEN_CALL = fx.Problem("bad_json", "the arguments of a tool call are not a JSON object")
_WRONG_SHAPE = fx.Problem(
    "no_reply", 'a guarded node returns {"reply": ...}, {"messages": [...]} or an AIMessage'
)


@frozen
class Said:
    replies: Sequence[object]
    """A `Problem` stands for one that cannot be taken."""
    message: str | None = None
    """The model's words beside its tool calls, which help a decider."""


class Transcript(BaseCallbackHandler):
    """What the models in one run of a node said."""

    run_inline = True

    def __init__(self, limits: fx.Limits) -> None:
        self._limits = limits
        self._chunks: dict[UUID, list[AIMessageChunk]] = {}
        self._calls: list[tuple[object, fx.Problem | None]] = []
        self._last: AIMessage | None = None

    def on_llm_new_token(self, token: object, *, chunk: object = None, run_id: UUID, **_: object) -> None:
        if isinstance(part := getattr(chunk, "message", None), AIMessageChunk) and part.tool_call_chunks:
            self._chunks.setdefault(run_id, []).append(part)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: object) -> None:
        chunks = self._chunks.pop(run_id, None)
        for generation in (generation for choices in response.generations for generation in choices[:1]):
            if isinstance(generation, ChatGeneration) and isinstance(generation.message, AIMessage):
                self._last = generation.message
                self._hear(add_ai_message_chunks(*chunks) if chunks else self._last, _is_cut_off(self._last))

    def _hear(self, message: AIMessage, is_cut_off: bool) -> None:
        for call in message.tool_calls:
            self._calls.append((call["args"], CUT_OFF if is_cut_off else self._fault_in(message, call)))

    def _fault_in(self, message: AIMessage, call: ToolCall) -> fx.Problem | None:
        streamed = message.tool_call_chunks if isinstance(message, AIMessageChunk) else ()
        texts = [chunk["args"] for chunk in streamed if chunk["id"] == call["id"]] or [
            raw.get("function", {}).get("arguments")
            for raw in message.additional_kwargs.get("tool_calls") or ()
            if isinstance(raw, dict) and raw.get("id") == call["id"]
        ]
        faults = (syntax_fault(text, self._limits) for text in texts if isinstance(text, str))
        return next(filter(None, faults), None)

    def _checked(self, reply: object) -> object:
        """A node may return a call's arguments without the message, so they are known by their value."""
        return next((fault for args, fault in reversed(self._calls) if args == reply), None) or reply

    def read(self, output: object, prompt: str) -> Said:
        """The replies in a node's output. Messages before `prompt` are from earlier turns."""
        if isinstance(output, AIMessage):
            return self._read_message(output)
        if not isinstance(output, Mapping) or not ("reply" in output or "messages" in output):
            return Said([_WRONG_SHAPE])
        reply, last = output.get("reply"), _last_from_model(output.get("messages"), prompt)
        if isinstance(reply, AIMessage):
            return self._read_message(reply)
        if isinstance(reply, fx.ChangeRequest):
            reply = reply.to_json()
        if reply is not None:
            return Said([CUT_OFF if last and _is_cut_off(last) else self._checked(reply)])
        return self._read_message(last) if last else Said([_NO_REPLY])

    def read_parsed(self, output: object) -> Said:
        """The reply of a chat model that may be followed by a parser, as `with_structured_output` adds."""
        if isinstance(output, Mapping) and isinstance(output.get("raw"), AIMessage):
            output = output.get("parsed")
        if isinstance(output, AIMessage):
            return self._read_message(output)
        if fault := self._lost_in_parsing():
            return Said([fault])
        if isinstance(output, BaseModel):
            output = output.model_dump(mode="json", by_alias=True, exclude_unset=True)
        return Said([_NO_REPLY if output is None else output])

    def _lost_in_parsing(self) -> fx.Problem | None:
        if (last := self._last) is None:
            return None
        if _is_cut_off(last):
            return CUT_OFF
        if len(last.tool_calls) + len(last.invalid_tool_calls) > 1:
            return SEVERAL_CALLS
        if last.tool_calls:
            return self._calls[-1][1]
        # LangChain's JSON parser closes an open object too.
        text = str(last.text).strip().removeprefix("```").removeprefix("json").removesuffix("```").strip()
        return syntax_fault(text, self._limits) if text.startswith(("{", "[")) else None

    def _read_message(self, message: AIMessage) -> Said:
        if _is_cut_off(message):
            return Said([CUT_OFF])
        text = str(message.text).encode(errors="replace").decode()
        calls: list[object] = [
            (self._fault_in(message, call) or self._checked(call["args"]))
            if call["name"] == CHANGE_TOOL
            else _OTHER_TOOL
            for call in message.tool_calls
        ]
        calls += [_BROKEN_CALL] * len(message.invalid_tool_calls)
        if calls:
            return Said(calls, text or None)
        return Said([str(message.text) if text.strip() else _NO_REPLY])


def _last_from_model(messages: Plain, prompt: str) -> AIMessage | None:
    # LangGraph takes one message in place of a list of them, and a tuple may be one: a role and its text.
    is_one = isinstance(messages, tuple) and messages and isinstance(messages[0], str)
    is_several = isinstance(messages, list | tuple) and not is_one
    try:
        converted = convert_to_messages(messages if is_several else [messages])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        return None
    for message in reversed(converted):
        if isinstance(message, AIMessage):
            return message
        if message.content == prompt:
            break
    return None


def _is_cut_off(message: AIMessage) -> bool:
    sources = (message.response_metadata, message.additional_kwargs)
    reasons = (str(source.get(key)).lower() for source in sources for key in _REASON_KEYS)
    # Joining streamed chunks joins their strings, so a reason that was sent twice reads "lengthlength".
    return any(not reason.replace(word, "") for reason in reasons if reason for word in _UNFINISHED)
