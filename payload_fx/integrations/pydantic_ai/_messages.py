"""What a run's messages say about a reply."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from json import JSONDecoder

from pydantic_ai.messages import ModelMessage, ModelResponse, ToolReturnPart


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


def latest_returns(messages: Sequence[ModelMessage]) -> Iterator[ToolReturnPart]:
    parts = (part for message in reversed(messages) for part in reversed(message.parts))
    return (part for part in parts if isinstance(part, ToolReturnPart))


def is_cut_off(response: ModelResponse | None) -> bool:
    """pydantic-ai notices only arguments that do not parse, and a provider may close them off."""
    return response is not None and response.finish_reason in ("length", "content_filter", "error")


def words_in(response: ModelResponse | None) -> str | None:
    """What the model said beside its tool calls, which helps a decider."""
    return response.text if response is not None and response.tool_calls else None


def objects_in(text: str) -> Iterator[str]:
    """Where pydantic-ai may have found a JSON object in a text: all of it, or after a code fence."""
    for start in (0, *(fence.end() for fence in islice(re.finditer(r"```\w*", text), 2))):
        rest = text[start:].lstrip()
        with suppress(ValueError, RecursionError):
            yield rest[: JSONDecoder().raw_decode(rest)[1]]
