"""An agent whose output is its reply."""

from collections.abc import Mapping

from attrs import define, field
from pydantic_ai import ModelRetry, RunContext, StructuredDict
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judging import Plain, is_complete, must
from payload_fx.integrations._wording import CHANGE_PURPOSE, CUT_OFF, refusal, show
from payload_fx.integrations.pydantic_ai._responses import is_cut_off, split_at_call, words_in
from payload_fx.integrations.pydantic_ai._shared import SharedPayload, change, lend, limits_of


@define
class _Run:
    handoff: fx.Handoff
    landed: dict[str, Plain] = field(factory=dict)
    """A stream validates its output more than once, and an append must not land twice."""


class PayloadOutput:
    """Give an agent `output_type` and `instructions`, and make `validate` its last output validator."""

    def __init__(
        self, shared: SharedPayload, policy: fx.Policy | Mapping[str, object], *, form: fx.Form = "operations"
    ) -> None:
        self._shared, self._form = shared, form
        self._policy = must(fx.Policy.from_json(policy, limits=limits_of(shared)))
        self._rules = must(fx.instructions(self._policy, form, limits=limits_of(shared)))
        self._runs: dict[str | None, _Run] = {}
        self.output_type = StructuredDict(
            must(fx.tool_schema(form)), name="reply", description=CHANGE_PURPOSE
        )

    async def instructions(self, ctx: RunContext[object]) -> str:
        """The reply form and the view. It is called before each request, so a retry sees what is new."""
        handoff = must(lend(self._shared, self._policy)[1])
        self._runs.setdefault(ctx.run_id, _Run(handoff)).handoff = handoff
        return f"{self._rules}\n\n{show(handoff.view)}"

    async def validate(self, ctx: RunContext[object], output: Plain) -> Plain:
        """Apply the reply, and give `{"receipt", "complete"}`. Outputs that are not a dict pass through."""
        if ctx.partial_output or not isinstance(output, dict):
            return output
        run = self._runs.get(ctx.run_id)
        if run is None:
            raise ValueError("the agent has not seen its view: give it this PayloadOutput's `instructions`")
        _, response = split_at_call(ctx.messages, ctx.tool_call_id)
        if is_cut_off(response):
            raise ModelRetry(refusal(CUT_OFF))
        sent = repr(output)
        if sent not in run.landed:
            run.landed[sent] = await self._apply(run.handoff, output, words_in(response), ctx.last_attempt)
        return dict(run.landed[sent])

    async def _apply(self, handoff: fx.Handoff, reply: object, message: str | None, is_last: bool) -> Plain:
        def inspect(outcome: fx.Outcome) -> None:
            # A model sends its whole output again, so landing a part now would repeat its appends.
            if not (is_complete(outcome) or is_last):
                heading = "Nothing is applied yet. Send the whole reply again, without these faults."
                raise ModelRetry(f"{heading}\n{outcome.receipt}")

        # Only a tool can wait for approval, so what a person would have to confirm is withheld.
        result = await change(
            self._shared,
            handoff,
            reply,
            self._form,
            message=message,
            ask_person=lambda _: False,
            inspect=inspect,
        )
        if isinstance(result, Failure):
            raise ModelRetry(refusal(result.failure()))
        return {"receipt": result.unwrap().receipt, "complete": is_complete(result.unwrap())}
