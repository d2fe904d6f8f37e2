"""Two tools: one reads the view, and one changes it."""

from collections.abc import Mapping, Sequence
from functools import partial

from pydantic_ai import RunContext, ToolDefinition, ToolReturn
from pydantic_ai.messages import ModelMessage
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judge import (
    CHANGE_PURPOSE,
    CHANGE_TOOL,
    CUT_OFF,
    VIEW_HEADING,
    Plain,
    must,
    refusal,
    show,
)
from payload_fx.integrations.pydantic_ai._call import Call
from payload_fx.integrations.pydantic_ai._keeper import Shown
from payload_fx.integrations.pydantic_ai._messages import is_cut_off, latest_returns, split_at_call
from payload_fx.integrations.pydantic_ai._shared import SharedPayload

_READ_TOOL = "read_payload"
_NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}
_UNREAD = fx.Problem(
    "unread", "you had not read the document; check your change against it, and send it again"
)


class PayloadToolset(AbstractToolset[object]):
    """`read_payload` and `change_payload`, for an agent with this policy.

    A model's mistake comes back to it as a receipt. A malformed policy or form raises `ValueError`.
    """

    def __init__(
        self, shared: SharedPayload, policy: fx.Policy | Mapping[str, object], *, form: fx.Form = "operations"
    ) -> None:
        self._shared, self._form = shared, form
        self._policy = must(fx.Policy.from_json(policy, limits=shared._judge.limits))
        self._rules = must(fx.instructions(self._policy, form, limits=shared._judge.limits))
        self._mark = f"payload_fx:{must(fx.digest(self._policy.to_json()))[:16]}"

    @property
    def id(self) -> str:
        """Durable engines need one that is the same in every process."""
        return self._mark.replace(":", "_")

    async def get_tools(self, ctx: RunContext[object]) -> dict[str, ToolsetTool[object]]:
        purpose = "Read the shared document. Do this before you change it."
        read = ToolDefinition(name=_READ_TOOL, description=purpose, parameters_json_schema={**_NO_ARGUMENTS})
        write = ToolDefinition(
            name=CHANGE_TOOL,
            description=f"{CHANGE_PURPOSE}\n{self._rules}",
            parameters_json_schema=must(fx.tool_schema(self._form)),
            # The calls of one response then land in the order in which the model wrote them.
            sequential=True,
        )
        tool = partial(ToolsetTool, toolset=self, max_retries=1, args_validator=_AsSent())
        return {_READ_TOOL: tool(tool_def=read), CHANGE_TOOL: tool(tool_def=write)}

    async def call_tool(
        self, name: str, tool_args: dict[str, Plain], ctx: RunContext[object], tool: ToolsetTool[object]
    ) -> ToolReturn[str]:
        receipt = [await self._change(tool_args["reply"], ctx)] if name == CHANGE_TOOL else []
        lent = await self._shared._keeper.lend(self._policy)
        if isinstance(lent, Failure):
            return ToolReturn("\n\n".join([*receipt, f"The document cannot be shown: {lent.failure()}"]))
        mark, _, handoff = lent.unwrap()
        # The model is not sent metadata. It stays in the history, and says which state this view is of.
        return ToolReturn("\n\n".join([*receipt, show(handoff.view)]), metadata={self._mark: mark})

    async def _change(self, reply: object, ctx: RunContext[object]) -> str:
        earlier, response = split_at_call(ctx.messages, ctx.tool_call_id)
        if is_cut_off(response):
            return refusal(CUT_OFF)
        shown = await self._last_seen(earlier)
        if shown is None:
            return refusal(_UNREAD)
        return await Call(self._shared, self._form, shown, ctx, earlier, response).answer(reply)

    async def _last_seen(self, messages: Sequence[ModelMessage]) -> Shown | None:
        """Indices mean the list as the model saw it, so a reply is read against the last view it was sent."""
        keeper = self._shared._keeper
        for part in latest_returns(messages):
            if isinstance(part.metadata, dict) and self._mark in part.metadata:
                return await keeper.lend_again(self._policy, str(part.metadata[self._mark]))
            # A history that went through a browser has lost its metadata, so the view is known by its text.
            is_ours = part.metadata is None and part.tool_name.endswith((_READ_TOOL, CHANGE_TOOL))
            if is_ours and isinstance(part.content, str) and VIEW_HEADING in part.content:
                return await keeper.find(self._policy, partial(_ends_with_view, part.content))
        return None


def _ends_with_view(text: str, handoff: fx.Handoff) -> bool:
    return text.endswith(show(handoff.view))


class _AsSent:
    """Leaves the arguments to `hand_back`, which lists every fault and refuses a key that is given twice."""

    def validate_json(self, input: str | bytes | bytearray, **_: object) -> dict[str, object]:
        return {"reply": input}

    def validate_python(self, input: object, **_: object) -> dict[str, object]:
        return {"reply": input}
