"""One call of `change_payload`: it lands, pauses for a person, or queues behind a call that did."""

from collections.abc import Iterator, Sequence
from hashlib import sha256

from attrs import frozen
from pydantic_ai import ApprovalRequired, RunContext
from pydantic_ai.messages import ModelMessage, ModelResponse, ToolCallPart
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judge import Plain, Ruling, refusal, told, unapproved
from payload_fx.integrations.pydantic_ai._approval import Consent, metadata_of, request_for
from payload_fx.integrations.pydantic_ai._keeper import Landed, Shown
from payload_fx.integrations.pydantic_ai._messages import latest_returns, words_in
from payload_fx.integrations.pydantic_ai._shared import SharedPayload

_QUEUED = (
    "Not applied yet: an earlier call waits for a person's approval. If that is approved, this call is "
    "applied after it, and its result says so. Otherwise, send this one again."
)


class _QueuedError(Exception):
    """Stops a sound call from being recorded ahead of one that waits."""


@frozen
class Call:
    shared: SharedPayload
    form: fx.Form
    shown: Shown
    ctx: RunContext[object]
    earlier: Sequence[ModelMessage]
    response: ModelResponse | None

    async def answer(self, reply: object) -> str:
        """A fault is a result and no `ModelRetry`, since a second one of those would end the run."""
        ctx, answered, paused = self.ctx, self.shared._answered, self.shared._paused
        key = self._key(ctx.tool_call_id)
        # A durable engine runs the call again when it recovers, and a host may send one approval twice.
        if not (ctx.tool_call_approved or getattr(ctx, "in_durable_context", False)):
            paused.pop(key, None)
            return await self._ask_or_land(reply, None)
        if key in paused and not ctx.tool_call_approved:
            raise ApprovalRequired(paused[key])
        if key not in answered:
            answered[key] = await (self._resume if ctx.tool_call_approved else self._ask_or_land)(reply, key)
        return answered[key]

    async def _ask_or_land(self, reply: object, request: str | None) -> str:
        judge, paused = self.shared._judge, self.shared._paused
        questions: list[fx.Question] = []

        def note(outcome: fx.Outcome) -> list[bool]:
            # Taken as meant for now, so that one pause can also tell what the rules hold.
            questions[:] = fx.generate_questions(outcome)
            return [True] * len(questions)

        def inspect(outcome: fx.Outcome) -> None:
            asked = request_for(outcome, questions, with_pending=judge.on_pending == "pause")
            if asked["questions"] or asked["pending"]:
                paused[self._key(self.ctx.tool_call_id)] = asked
                raise ApprovalRequired(asked)
            if any(self._key(call.tool_call_id) in paused for call in self._siblings()[0]):
                raise _QueuedError

        reviewer = judge.reviewer(words_in(self.response), note)
        try:
            taken = await self.shared._keeper.change(self.shown, reply, self.form, reviewer, inspect, request)
        except _QueuedError:
            return _QUEUED
        return refusal(taken.failure()) if isinstance(taken, Failure) else taken.unwrap().outcome.receipt

    async def _resume(self, reply: object, request: str) -> str:
        receipts = [await self._land(reply, Consent.to(self._asked(reply), self.ctx), request)]
        for call in self._queued():
            receipt = await self._land(call.args or {}, Consent(), self._key(call.tool_call_id))
            receipts.append(f"Then came the call that waited, {call.tool_call_id}:\n{receipt}")
        return "\n\n".join(receipts)

    def _asked(self, reply: object) -> Plain:
        """What the person was asked. After a restart, what the reply raises against its own view."""
        if "questions" in (returned := metadata_of(self.ctx)):
            return returned
        if (kept := self.shared._paused.get(self._key(self.ctx.tool_call_id))) is not None:
            return kept
        outcome = self.shared._judge.alone(self.shown.handoff, reply, self.form).value_or(None)
        return (
            {} if outcome is None else request_for(outcome, fx.generate_questions(outcome), with_pending=True)
        )

    async def _land(self, reply: object, consent: Consent, request: str) -> str:
        judge = self.shared._judge

        def inspect(outcome: fx.Outcome) -> None:
            if judge.on_pending == "pause" and consent.covered(outcome):
                consent.approver(outcome.agent)

        reviewer = judge.reviewer(words_in(self.response), consent.answers)
        taken = await self.shared._keeper.change(self.shown, reply, self.form, reviewer, inspect, request)
        if isinstance(taken, Failure):
            return refusal(taken.failure())
        rulings = await self._approve(taken.unwrap(), consent) if judge.on_pending == "pause" else []
        return told(taken.unwrap().outcome, rulings)[0]

    async def _approve(self, landed: Landed, consent: Consent) -> list[Ruling]:
        rulings = []
        for held in consent.covered(landed.outcome):
            by = consent.approver(landed.outcome.agent)
            approved = await self.shared._keeper.approve(landed, held, by)
            if isinstance(approved, Failure):
                rulings.append(Ruling(held, unapproved(approved.failure())))
            else:
                rulings += [Ruling(held, None, approved.unwrap().outcome.pending)]
                rulings += await self._approve(approved.unwrap(), consent)
        return rulings

    def _key(self, call_id: str | None) -> str:
        """Some providers number each response's calls from 0, so the id alone would not do."""
        facts = (call_id, len(self.earlier), self.response and self.response.timestamp.timestamp())
        return sha256(repr((*facts, self.shown.handoff.policy.agent)).encode()).hexdigest()[:32]

    def _siblings(self) -> tuple[list[ToolCallPart], list[ToolCallPart]]:
        """The response's other calls of this tool: those before this one, and those after it."""
        calls = self.response.tool_calls if self.response else []
        own = next((call for call in calls if call.tool_call_id == self.ctx.tool_call_id), None)
        if own is None:
            return [], []
        calls = [call for call in calls if call.tool_name == own.tool_name]
        return calls[: calls.index(own)], calls[calls.index(own) + 1 :]

    def _queued(self) -> Iterator[ToolCallPart]:
        """The calls that wait behind this one, up to the next that has an approval of its own."""
        results = {
            part.tool_call_id: part.content for part in latest_returns(self.ctx.messages[len(self.earlier) :])
        }
        for call in self._siblings()[1]:
            if call.tool_call_id not in results:
                return
            if str(results[call.tool_call_id]).startswith(_QUEUED):
                yield call
