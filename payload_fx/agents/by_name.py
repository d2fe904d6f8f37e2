"""A pydantic-ai model as a function from chat-completions messages to the next. It needs the `llm` extra."""

from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    SystemPromptPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from payload_fx.deciders.llm_request import check, connect
from payload_fx.problems import Refusal
from payload_fx.values import Plain


class Chat:
    """One conversation. It keeps the model's own responses, since some providers want their thoughts back."""

    def __init__(self, model: str | Model, base_url: str | None, api_key: str | None) -> None:
        if base_url is not None and not str(base_url).lower().startswith(("http://", "https://")):
            raise Refusal("bad_option", "`base_url` starts with http:// or https://")
        try:
            check(model, base_url, api_key)
        except ValueError as error:
            raise Refusal("bad_option", str(error)) from None
        self._model, self._base_url, self._api_key = model, base_url, api_key
        self._history: list[ModelMessage] = []
        self._tool_names: dict[str, str] = {}
        self._known = 0

    async def ask(self, messages: list[dict[str, Plain]], tools: list[dict[str, Plain]]) -> dict[str, Plain]:
        self._history.append(ModelRequest([self._part(message) for message in messages[self._known :]]))
        self._known = len(messages) + 1
        definitions = [
            ToolDefinition(
                name=f["name"], description=f["description"], parameters_json_schema=f["parameters"]
            )
            for f in (tool["function"] for tool in tools)
        ]
        parameters = ModelRequestParameters(function_tools=definitions)
        if isinstance(self._model, str):
            async with connect(self._model, self._base_url, self._api_key) as model:
                response = await model_request(model, self._history, model_request_parameters=parameters)
        else:
            response = await model_request(self._model, self._history, model_request_parameters=parameters)
        self._history.append(response)
        self._tool_names = {call.tool_call_id: call.tool_name for call in response.tool_calls}
        calls = [
            {"id": call.tool_call_id, "function": {"name": call.tool_name, "arguments": call.args}}
            for call in response.tool_calls
        ]
        return {"content": response.text, "tool_calls": calls, "finish_reason": response.finish_reason}

    def _part(self, message: dict[str, Plain]) -> ModelRequestPart:
        if message["role"] == "tool":
            call = message["tool_call_id"]
            return ToolReturnPart(self._tool_names[call], message["content"], call)
        return (SystemPromptPart if message["role"] == "system" else UserPromptPart)(message["content"])
