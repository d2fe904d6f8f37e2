"""What the model's response says about the reply in it."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse


def split_at_call(
    messages: Sequence[ModelMessage], tool_call_id: str | None
) -> tuple[Sequence[ModelMessage], ModelResponse | None]:
    """What the model had been sent, and the response in which it made a call. With no id, its last one."""
    for position in reversed(range(len(messages))):
        response = messages[position]
        if isinstance(response, ModelResponse) and (
            tool_call_id is None or any(call.tool_call_id == tool_call_id for call in response.tool_calls)
        ):
            return messages[:position], response
    return messages, None


def is_cut_off(response: ModelResponse | None) -> bool:
    """pydantic-ai notices only arguments that do not parse, and a provider may close them off."""
    return response is not None and response.finish_reason in ("length", "content_filter", "error")


def words_in(response: ModelResponse | None) -> str | None:
    """What the model said beside its tool calls, which helps a decider."""
    return response.text if response is not None and response.tool_calls else None
