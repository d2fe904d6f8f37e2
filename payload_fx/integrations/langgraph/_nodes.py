"""Prepares each kind of node that `guard` takes: a chat model, a function or a sub-graph."""

from collections.abc import Callable
from contextlib import suppress
from inspect import Parameter, signature
from typing import get_args

from langchain_core.language_models import BaseChatModel
from langchain_core.outputs import ChatResult
from langchain_core.prompt_values import ChatPromptValueConcrete
from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.channels import BinaryOperatorAggregate, LastValue
from langgraph.pregel import Pregel
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Overwrite

import payload_fx as fx
from payload_fx.integrations._judge import CHANGE_PURPOSE, CHANGE_TOOL, Plain, must
from payload_fx.integrations.langgraph._channels import ExactValue

Node = Runnable[Plain, Plain] | Callable[..., object]

# LangChain's adapter for Gemini drops the parts of a schema that allow any JSON. Its adapter for Ollama
# parses each top-level string argument that looks like JSON. In these forms such models reply in text.
_BY_GEMINI = ("whole", "partial", "merge-patch", "json-patch", "request")
_FORMS_GARBLED = {
    "chat-google-generative-ai": _BY_GEMINI,
    "vertexai": _BY_GEMINI,
    "chat-ollama": ("whole", "partial", "merge-patch"),
}

# What LangGraph gives a function: each parameter's name, its type's name, and where its value is.
_INJECTED: dict[str, tuple[str, Callable[[Runtime[None]], object]]] = {
    "runtime": ("Runtime", lambda runtime: runtime),
    "store": ("BaseStore", lambda runtime: runtime.store),
    "writer": ("Callable", lambda runtime: runtime.stream_writer),
}


def prepared(node: Node, form: fx.Form) -> Runnable[Plain, Plain]:
    if isinstance(node, BaseChatModel):
        return _with_tool(_keeping_arguments(node), form)
    if isinstance(node, Pregel):
        return _with_exact_channels(node)
    return node if isinstance(node, Runnable) else RunnableLambda(node)


def takes_messages(runnable: Runnable[Plain, Plain]) -> bool:
    """Whether it is a chat model, or begins with one, however that is wrapped."""
    try:
        return ChatPromptValueConcrete in get_args(runnable.InputType)
    except TypeError:  # A runnable need not say what it takes.
        return False


def _with_tool(model: BaseChatModel, form: fx.Form) -> Runnable[Plain, Plain]:
    tool = {"name": CHANGE_TOOL, "description": CHANGE_PURPOSE, "parameters": must(fx.tool_schema(form))}
    if form not in _FORMS_GARBLED.get(model._llm_type, ()):
        # A model without tools replies in text.
        with suppress(NotImplementedError):
            return model.bind_tools([{"type": "function", "function": tool}])
    return model


def _keeping_arguments(model: BaseChatModel) -> BaseChatModel:
    """A copy of a chat-completions model that keeps the text of its calls, where a repeated key shows."""
    convert = getattr(model, "_create_chat_result", None)
    if convert is None:
        return model

    def convert_and_keep(response: Plain, *args: object, **kwargs: object) -> ChatResult:
        result: ChatResult = convert(response, *args, **kwargs)
        sent = response if isinstance(response, dict) else response.model_dump(warnings=False)
        for generation, choice in zip(result.generations, sent.get("choices") or (), strict=False):
            if calls := (choice.get("message") or {}).get("tool_calls"):
                generation.message.additional_kwargs.setdefault("tool_calls", calls)
        return result

    copy = model.model_copy()
    vars(copy)["_create_chat_result"] = convert_and_keep
    return copy


def _with_exact_channels(graph: Pregel[Plain, Plain, Plain, Plain]) -> Runnable[Plain, Plain]:
    plain = [
        key for key in ("view", "task", "receipt", "reply") if type(graph.channels.get(key)) is LastValue
    ]
    exact = {key: ExactValue(object, key) for key in plain}
    return graph.copy({"channels": {**graph.channels, **exact}})


def keeps_its_state(node: object) -> bool:
    return isinstance(node, Pregel) and node.checkpointer is True


def blank_reply(node: object) -> dict[str, object]:
    """The input that makes a sub-graph forget its last reply, which would otherwise land again."""
    if not (isinstance(node, Pregel) and keeps_its_state(node) and "reply" in node.channels):
        return {}
    builder: Plain = getattr(node, "builder", None)
    if builder is not None and "reply" not in builder.schemas[builder.input_schema]:
        raise ValueError(
            "a sub-graph with `checkpointer=True` needs `reply` in its input, so it can be cleared"
        )
    if isinstance(node.channels["reply"], BinaryOperatorAggregate):
        return {"reply": Overwrite(None)}
    field = getattr(builder and builder.state_schema, "model_fields", {}).get("reply")
    return {
        "reply": None
        if field is None or field.is_required()
        else field.get_default(call_default_factory=True)
    }


def injected_names(node: Node) -> list[str]:
    """The parameters that LangGraph would fill if the function were not guarded."""
    if isinstance(node, Runnable):
        return []
    parameters = list(signature(node).parameters.values())[1:]
    return [parameter.name for parameter in parameters if _is_injected(parameter)]


def _is_injected(parameter: Parameter) -> bool:
    if parameter.name not in _INJECTED:
        return False
    kinds = (_INJECTED[parameter.name][0], "StreamWriter")
    return parameter.default is Parameter.empty or any(kind in str(parameter.annotation) for kind in kinds)


def injected(names: list[str]) -> dict[str, object]:
    return {name: _INJECTED[name][1](get_runtime()) for name in names}
