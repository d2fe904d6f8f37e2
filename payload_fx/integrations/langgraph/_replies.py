"""Finding the replies in what a node, a sub-graph or a chat model gave back."""

from collections.abc import Mapping, Sequence

from attrs import frozen
from langchain_core.messages import AIMessage, convert_to_messages

import payload_fx as fx
from payload_fx.integrations._judge import CHANGE_TOOL, CUT_OFF, Plain

# LangChain passes on each provider's own words for why the model stopped.
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_CUT_SHORT = {"length", "max_tokens", "model_length", "model_context_window_exceeded", "incomplete"}
_STOPPED = {"content_filter", "content_filtered", "safety", "refusal", "error", "failed"}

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


def read_output(output: object) -> Said:
    if isinstance(output, AIMessage):
        return _read_message(output)
    if not isinstance(output, Mapping) or not ("reply" in output or "messages" in output):
        return Said([_WRONG_SHAPE])
    reply, last = output.get("reply"), _last_from_model(output.get("messages"))
    if isinstance(reply, AIMessage):
        return _read_message(reply)
    if isinstance(reply, fx.ChangeRequest):
        reply = reply.to_json()
    if reply is not None:
        return Said([CUT_OFF if last and _is_cut_off(last) else reply])
    return _read_message(last) if last else Said([_NO_REPLY])


def _last_from_model(messages: Plain) -> AIMessage | None:
    # LangGraph takes one message in place of a list of them, and a tuple may be one: a role and its text.
    is_several = isinstance(messages, list | tuple) and not (
        isinstance(messages, tuple) and messages and isinstance(messages[0], str)
    )
    try:
        converted = convert_to_messages(messages if is_several else [messages])
    except (ValueError, TypeError, KeyError, NotImplementedError):
        return None
    return next((message for message in reversed(converted) if isinstance(message, AIMessage)), None)


def _read_message(message: AIMessage) -> Said:
    # LangChain closes the open strings and brackets of a streamed call, so only the reason shows the cut.
    if _is_cut_off(message):
        return Said([CUT_OFF])
    text = str(message.text).encode(errors="replace").decode()
    calls: list[object] = [
        *(call["args"] if call["name"] == CHANGE_TOOL else _OTHER_TOOL for call in message.tool_calls),
        *(_BROKEN_CALL for _ in message.invalid_tool_calls),
    ]
    if calls:
        return Said(calls, text or None)
    return Said([str(message.text) if text.strip() else _NO_REPLY])


def _is_cut_off(message: AIMessage) -> bool:
    sources = (message.response_metadata, message.additional_kwargs)
    reasons = (str(source.get(key)).lower() for source in sources for key in _REASON_KEYS)
    # Joining streamed chunks joins their strings, so a reason that was sent twice reads "lengthlength".
    return any(not reason.replace(word, "") for reason in reasons if reason for word in _CUT_SHORT | _STOPPED)
