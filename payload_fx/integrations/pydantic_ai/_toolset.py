"""Two tools: one reads the view, and one changes it."""

from collections.abc import Mapping, Sequence
from functools import partial

from pydantic_ai import ApprovalRequired, RunContext, ToolDefinition, ToolReturn
from pydantic_ai.messages import ModelMessage, ToolReturnPart
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judge import CHANGE_PURPOSE, CHANGE_TOOL, CUT_OFF, Plain, must, refusal, show
from payload_fx.integrations.pydantic_ai import _shared
from payload_fx.integrations.pydantic_ai._shared import SharedPayload, change, is_cut_off, limits_of, words_in

_READ_TOOL = "read_payload"
_NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}
_UNREAD = fx.Problem(
    "unread", "you had not read the document; check your change against it, and send it again"
)


class PayloadToolset(AbstractToolset[object]):
    """`read_payload` and `change_payload`, for an agent with this policy."""

    def __init__(
        self, shared: SharedPayload, policy: fx.Policy | Mapping[str, object], *, form: fx.Form = "operations"
    ) -> None:
        self._shared, self._form = shared, form
        self._policy = must(fx.Policy.from_json(policy, limits=limits_of(shared)))
        self._rules = must(fx.instructions(self._policy, form, limits=limits_of(shared)))
        self._mark = f"payload_fx:{must(fx.digest(self._policy.to_json()))[:16]}"

    @property
    def id(self) -> str | None:
        return None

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
        head, lent = _shared.lend(self._shared, self._policy)
        if isinstance(lent, Failure):
            return ToolReturn("\n\n".join([*receipt, f"The document cannot be shown: {lent.failure()}"]))
        # The model is not sent metadata. It stays in the history, and says which state this view is of.
        return ToolReturn("\n\n".join([*receipt, show(lent.unwrap().view)]), metadata={self._mark: str(head)})

    async def _change(self, reply: object, ctx: RunContext[object]) -> str:
        """A fault is a result and no `ModelRetry`, since a second one of those would end the run."""
        earlier, response = _shared.split_at_call(ctx.messages, ctx.tool_call_id)
        if is_cut_off(response):
            return refusal(CUT_OFF)
        handoff = self._last_seen(earlier)
        if handoff is None:
            return refusal(_UNREAD)

        def ask_person(outcome: fx.Outcome) -> bool:
            if ctx.tool_call_approved:
                return True
            questions = [{"id": q.id, "path": q.path, "text": q.text} for q in fx.generate_questions(outcome)]
            raise ApprovalRequired({"agent": outcome.agent, "questions": questions})

        result = await change(self._shared, handoff, reply, self._form, words_in(response), ask_person)
        return refusal(result.failure()) if isinstance(result, Failure) else result.unwrap().receipt

    def _last_seen(self, messages: Sequence[ModelMessage]) -> fx.Handoff | None:
        """Indices mean the list as the model saw it, so a reply is read against the last view it was sent."""
        mark = self._mark
        for part in (part for message in reversed(messages) for part in reversed(message.parts)):
            if isinstance(part, ToolReturnPart) and isinstance(part.metadata, dict) and mark in part.metadata:
                head = fx.Head.from_json(part.metadata[mark]).value_or(None)
                return None if head is None else _shared.lend_again(self._shared, self._policy, head)
        return None


class _AsSent:
    """Leaves the arguments to `hand_back`, which lists every fault and refuses a key that is given twice."""

    def validate_json(self, input: str | bytes | bytearray, **_: object) -> dict[str, object]:
        return {"reply": input}

    def validate_python(self, input: object, **_: object) -> dict[str, object]:
        return {"reply": input}
