"""An agent whose output is its reply."""

from collections.abc import Mapping
from weakref import finalize

from attrs import frozen
from pydantic_ai import ModelRetry, RunContext, StructuredDict
from pydantic_ai.messages import ModelResponse
from returns.pipeline import is_successful
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judge import CHANGE_PURPOSE, CUT_OFF, Plain, must, refusal, seems_complete, show
from payload_fx.integrations.pydantic_ai import _shared
from payload_fx.integrations.pydantic_ai._shared import SharedPayload, change, is_cut_off, limits_of, words_in

_SEVERAL_CALLS = fx.Problem("bad_reply", "the reply came in several calls; send all of it in one")


@frozen
class _Run:
    handoff: fx.Handoff
    step: int
    landed: dict[str, Plain]
    """A stream validates its output more than once, and an append must not land twice."""


def _key_of(ctx: RunContext[object]) -> tuple[int, str | None]:
    """Neither is enough alone: a host may give two runs one id, and a delegate shares its parent's usage."""
    return id(ctx.usage), ctx.run_id


class PayloadOutput:
    """Give an agent `output_type` and `instructions`, and make `validate` its last output validator."""

    def __init__(
        self, shared: SharedPayload, policy: fx.Policy | Mapping[str, object], *, form: fx.Form = "operations"
    ) -> None:
        self._shared, self._form = shared, form
        self._policy = must(fx.Policy.from_json(policy, limits=limits_of(shared)))
        self._rules = must(fx.instructions(self._policy, form, limits=limits_of(shared)))
        self._runs: dict[tuple[int, str | None], _Run] = {}
        schema = must(fx.tool_schema(form))
        self.output_type = StructuredDict(schema, name="reply", description=CHANGE_PURPOSE)

    async def instructions(self, ctx: RunContext[object]) -> str:
        """The reply form and the view. It is called before each request, so a retry sees what is new."""
        handoff = must(_shared.lend(self._shared, self._policy)[1])
        key = _key_of(ctx)
        last = self._runs.get(key)
        if last is None:
            # Nothing tells a validator that a run has ended, but its usage lives at least that long.
            finalize(ctx.usage, self._runs.pop, key)
        landed = last.landed if last and last.step < ctx.run_step else {}
        self._runs[key] = _Run(handoff, ctx.run_step, landed)
        return f"{self._rules}\n\n{show(handoff.view)}"

    async def validate(self, ctx: RunContext[object], output: Plain) -> Plain:
        """Apply the reply, and give `{"receipt", "complete"}`. Outputs that are not a dict pass through."""
        if ctx.partial_output or not isinstance(output, dict):
            return output
        run = self._runs.get(_key_of(ctx))
        if run is None:
            raise ValueError("the agent has not seen its view: give it this PayloadOutput's `instructions`")
        _, response = _shared.split_at_call(ctx.messages, ctx.tool_call_id)
        if problem := self._part_lost(response, ctx.tool_name):
            raise ModelRetry(refusal(problem))
        sent = repr(output)
        if sent not in run.landed:
            # Each refused call of a response counts, so the retries can pass their limit.
            is_last = ctx.retry >= ctx.max_retries
            run.landed[sent] = await self._apply(run.handoff, output, words_in(response), is_last)
        return dict(run.landed[sent])

    def _part_lost(self, response: ModelResponse | None, tool: str | None) -> fx.Problem | None:
        """Why the output is not all that the model sent. pydantic-ai drops the rest without a word."""
        if is_cut_off(response):
            return CUT_OFF
        calls = [call for call in response.tool_calls if call.tool_name == tool] if response else []
        if len(calls) > 1:
            return _SEVERAL_CALLS
        if calls and isinstance(text := calls[0].args, str) and text:
            # A key that is given twice shows only in the text.
            parsed = fx.loads(text, limits=limits_of(self._shared))
            if not is_successful(parsed) and parsed.failure().code == "bad_json":
                return parsed.failure()
        return None

    async def _apply(self, handoff: fx.Handoff, reply: object, message: str | None, is_last: bool) -> Plain:
        def inspect(outcome: fx.Outcome) -> None:
            # A model sends its whole output again, so landing a part now would repeat its appends.
            if not (seems_complete(outcome) or is_last):
                heading = "Nothing is applied yet. Send the whole reply again, without these faults."
                raise ModelRetry(f"{heading}\n{outcome.receipt}")

        # Only a tool can wait for approval, so what a person would have to confirm is withheld.
        result = await change(self._shared, handoff, reply, self._form, message, lambda _: False, inspect)
        if isinstance(result, Failure):
            raise ModelRetry(refusal(result.failure()))
        return {"receipt": result.unwrap().receipt, "complete": seems_complete(result.unwrap())}
