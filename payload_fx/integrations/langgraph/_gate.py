"""The one node that writes the payload."""

from collections.abc import Mapping
from typing import Unpack

from attrs import define, field
from langchain_core.runnables import Runnable, RunnableLambda
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx.integrations._judging import Judge, Options, Plain, Steps, is_complete, must, now
from payload_fx.integrations._wording import refusal
from payload_fx.integrations.langgraph._packing import pack, unpack
from payload_fx.integrations.langgraph._person import ask_person
from payload_fx.integrations.langgraph._state import Judged, Letter, Receipt, payload_in

_HOST = {"agent": "host", "read": ["*"], "write": ["*"]}


def gate(**options: Unpack[Options]) -> Runnable[Plain, Plain]:
    """A node that judges the inbox in order, records each outcome, writes receipts and clears the inbox."""
    judge = Judge(**options)

    def call(state: Mapping[str, Plain]) -> Plain:
        return must(fx.run(_merge(judge, state), judge.handler))

    async def call_async(state: Mapping[str, Plain]) -> Plain:
        return must(await fx.run_async(_merge(judge, state), judge.handler))

    return RunnableLambda(call, call_async, name="gate")


def _merge(judge: Judge, state: Mapping[str, Plain]) -> Steps[Result[Plain, fx.Problem]]:
    found = must(fx.freeze(payload_in(state), limits=judge.limits))
    inbox: list[Letter] = state.get("inbox") or []
    sitting = _Sitting(judge, found, list(state.get("ledger") or ()))
    yield from sitting.catch_up()
    for letter in inbox:
        yield from sitting.take(letter)
    answered = {letter["sender"]["policy_digest"] for letter in inbox}
    earlier = [receipt for receipt in state.get("receipts") or () if receipt["policy_digest"] not in answered]
    update = {
        "payload": pack(sitting.payload),
        "inbox": Judged(judged=len(inbox)),
        "receipts": [*earlier, *sitting.receipts],
        "ledger": sitting.ledger,
    }
    return Success(update)


@define
class _Sitting:
    """One run of the gate. It changes only its own copies, so LangGraph may repeat it."""

    judge: Judge
    payload: fx.Json
    ledger: list[str]
    receipts: list[Receipt] = field(factory=list)

    def catch_up(self) -> Steps[None]:
        """Start the ledger, or record what an unguarded node or a new input has done to the payload."""
        limits = self.judge.limits
        if not self.ledger:
            started = must(fx.start_ledger(self.payload, at=(yield from now()), key=self.judge.key))
            self.ledger.append(started.entries[0].line)
        elif must(fx.Entry.from_json(self.ledger[-1])).after != must(fx.digest(self.payload, limits=limits)):
            recorded = must(fx.Ledger.from_json(self.ledger)).payload
            handoff = must(fx.hand_off(recorded, _HOST, limits=limits))
            change = [{"op": "replace", "path": "", "value": self.payload}]
            yield from self._record(must(fx.hand_back(handoff, change, form="json-patch", analysis=None)))

    def take(self, letter: Letter) -> Steps[None]:
        handoff = must(fx.Handoff.from_json(unpack(letter["handoff"]))) if "handoff" in letter else None
        # Its own copy of an unchanged payload tells `hand_back` that there is nothing to carry over.
        if handoff is not None and fx.dumps(handoff.payload) == fx.dumps(self.payload):
            self.payload = handoff.payload
        for item in letter["replies"]:
            if handoff is None or "problem" in item:
                self._refuse(letter, must(fx.Problem.from_json(item["problem"])))
                continue
            judged = self.judge.hand_back(handoff, unpack(item["reply"]), letter["form"], self.payload)
            if isinstance(judged, Success):
                judged = yield from self._settled(judged.unwrap(), letter["message"])
            if isinstance(judged, Failure):
                self._refuse(letter, judged.failure())
                continue
            outcome = judged.unwrap()
            yield from self._record(outcome)
            self.payload = must(fx.freeze({})) if outcome.payload is None else outcome.payload
            self._tell(letter, outcome.receipt, is_complete(outcome), None)

    def _settled(self, outcome: fx.Outcome, message: str | None) -> Steps[Result[fx.Outcome, fx.Problem]]:
        if not outcome.requires_feedback or self.judge.decider is None:
            return Success(outcome)
        if self.judge.decider == "person":
            return self.judge.settle(outcome, ask_person(outcome, len(self.ledger)))
        return self.judge.settle(outcome, (yield from self.judge.ask_decider(outcome, message)))

    def _record(self, outcome: fx.Outcome) -> Steps[None]:
        entry = fx.next_entry(self.ledger[-1], outcome, at=(yield from now()), key=self.judge.key)
        self.ledger.append(must(entry).line)

    def _refuse(self, letter: Letter, problem: fx.Problem) -> None:
        self._tell(letter, refusal(problem), False, problem.code)

    def _tell(self, letter: Letter, text: str, complete: bool, problem: str | None) -> None:
        self.receipts.append(Receipt(**letter["sender"], text=text, complete=complete, problem=problem))
