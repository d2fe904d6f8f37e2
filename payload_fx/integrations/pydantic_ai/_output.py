"""An agent whose output is its reply."""

from collections.abc import Mapping
from weakref import finalize

from attrs import define, field
from pydantic_ai import ModelRetry, RunContext, StructuredDict
from pydantic_ai.messages import ModelResponse
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judge import (
    CHANGE_PURPOSE,
    CUT_OFF,
    SEVERAL_CALLS,
    Plain,
    must,
    refusal,
    seems_complete,
    show,
    syntax_fault,
    without_held,
)
from payload_fx.integrations.pydantic_ai._keeper import Landed, Shown
from payload_fx.integrations.pydantic_ai._messages import is_cut_off, objects_in, split_at_call, words_in
from payload_fx.integrations.pydantic_ai._shared import SharedPayload

_DROPPED = "pydantic-ai did not use this output, and asked the model for another"
_UNDONE = "Your last reply was not kept. Send all that should change in your next one."
_STANDS = (
    "Your last reply was applied, whatever else you were told, and the document shows it. "
    "Nothing more can be changed in this run: send that reply again to end it."
)


@define
class _Run:
    shown: Shown
    step: int
    landed: Landed | None = None
    """A run has one output, though a stream validates it more than once."""
    sent: Mapping[str, object] = field(factory=dict)


def _key_of(ctx: RunContext[object]) -> tuple[int, str | None]:
    """Neither is enough alone: a host may give two runs one id, and a delegate shares its parent's usage."""
    return id(ctx.usage), ctx.run_id


class PayloadOutput:
    """Give an agent `output_type` and `instructions`, and make `validate` its last output validator.

    A malformed policy or form raises `ValueError`.
    """

    def __init__(
        self, shared: SharedPayload, policy: fx.Policy | Mapping[str, object], *, form: fx.Form = "operations"
    ) -> None:
        self._shared, self._form = shared, form
        self._policy = must(fx.Policy.from_json(policy, limits=shared._judge.limits))
        self._rules = must(fx.instructions(self._policy, form, limits=shared._judge.limits))
        self._runs: dict[tuple[int, str | None], _Run] = {}
        schema = must(fx.tool_schema(form))
        self.output_type = StructuredDict(schema, name="reply", description=CHANGE_PURPOSE)

    async def instructions(self, ctx: RunContext[object]) -> str:
        """The reply form and the view. It is called before each request, so a retry sees what is new."""
        keeper, key = self._shared._keeper, _key_of(ctx)
        last = self._runs.get(key)
        if last is None:
            # Nothing tells a validator that a run has ended, but its usage lives at least that long.
            finalize(ctx.usage, self._runs.pop, key)
        landed = last.landed if last and last.step < ctx.run_step else None
        # The run goes on, so an output that landed was dropped, as when another tool asked for a retry.
        notice = [_STANDS] if landed else []
        if landed is not None and await keeper.take_back(landed, _DROPPED):
            landed, notice = None, [_UNDONE]
        shown = must(await keeper.lend(self._policy))
        self._runs[key] = _Run(shown, ctx.run_step, landed, last.sent if last else {})
        return "\n\n".join([self._rules, *notice, show(shown.handoff.view)])

    async def validate(self, ctx: RunContext[object], output: Plain) -> Plain:
        """Apply the reply, and give `{"receipt", "complete"}`. Outputs that are not a dict pass through.

        A fault of the reply raises `ModelRetry`.
        """
        if ctx.partial_output or not isinstance(output, dict):
            return output
        run = self._runs.get(_key_of(ctx))
        if run is None:
            raise ValueError("the agent has not seen its view: give it this PayloadOutput's `instructions`")
        _, response = split_at_call(ctx.messages, ctx.tool_call_id)
        if problem := self._part_lost(response, ctx.tool_name):
            raise ModelRetry(refusal(problem))
        if run.landed is None:
            # Each refused call of a response counts, so the retries can pass their limit.
            is_last = ctx.retry >= ctx.max_retries
            run.landed, run.sent = await self._apply(run.shown, output, words_in(response), is_last), output
        outcome = run.landed.outcome
        if _changes_in(output) != _changes_in(run.sent):
            heading = "An earlier reply of this run stands, and the last one was not applied."
            return {"receipt": f"{heading}\n{outcome.receipt}", "complete": False}
        return {"receipt": outcome.receipt, "complete": seems_complete(outcome)}

    def _part_lost(self, response: ModelResponse | None, tool: str | None) -> fx.Problem | None:
        """Why the output is not all that the model sent. pydantic-ai drops the rest without a word."""
        if response is None:
            return None
        if is_cut_off(response):
            return CUT_OFF
        calls = [call for call in response.tool_calls if call.tool_name == tool]
        if len(calls) > 1:
            return SEVERAL_CALLS
        # A key that is given twice shows only in the text.
        texts = [calls[0].args] if calls else objects_in(response.text or "")
        limits = self._shared._judge.limits
        return next(filter(None, (syntax_fault(t, limits) for t in texts if isinstance(t, str) and t)), None)

    async def _apply(self, shown: Shown, reply: object, message: str | None, is_last: bool) -> Landed:
        def inspect(outcome: fx.Outcome) -> None:
            # A model sends its whole output again, so landing a part now would repeat its appends.
            # Edits that wait for a person are no fault.
            if not (seems_complete(without_held(outcome)) or is_last):
                heading = "Nothing is applied yet. Send the whole reply again, without these faults."
                raise ModelRetry(f"{heading}\n{without_held(outcome).receipt}")

        # Only a tool can wait for approval, so what a person would have to confirm is withheld.
        reviewer = self._shared._judge.reviewer(message, lambda outcome: [False] * len(outcome.findings))
        taken = await self._shared._keeper.change(shown, reply, self._form, reviewer, inspect, None)
        if isinstance(taken, Failure):
            raise ModelRetry(refusal(taken.failure()))
        return taken.unwrap()


def _changes_in(reply: Mapping[str, object]) -> str:
    return repr({key: value for key, value in reply.items() if key != "reasoning"})
