"""The one node that writes the payload."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Unpack

from langchain_core.runnables import Runnable, RunnableLambda
from langgraph.types import interrupt
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx.integrations._judge import Judge, Options, Plain, must, refusal, seems_complete
from payload_fx.integrations.langgraph._state import Judged, Letter, Receipt, Sender, pack, payload_in, unpack
from payload_fx.ledger.ledger import recent
from payload_fx.problems import attempt
from payload_fx.program import Steps, now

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
    """One run of the gate. It changes only its own copies, so LangGraph may repeat it."""
    payload = must(fx.freeze(payload_in(state), limits=judge.limits))
    inbox: list[Letter] = state.get("inbox") or []
    handoffs = [must(fx.Handoff.from_json(unpack(e["handoff"]))) if "handoff" in e else None for e in inbox]
    lines = yield from _caught_up(judge, list(state.get("ledger") or ()), payload)
    ledger = must(attempt(recent, lines, payload, [handoff.payload for handoff in handoffs if handoff]))
    answered = {letter["sender"]["policy_digest"] for letter in inbox}
    receipts = [kept for kept in state.get("receipts") or () if kept["policy_digest"] not in answered]
    for letter, handoff in zip(inbox, handoffs, strict=True):
        for item in letter["replies"]:
            taken: Result[fx.Turn, fx.Problem]
            if handoff is None or "problem" in item:
                taken = Failure(must(fx.Problem.from_json(item["problem"])))
            else:
                reviewer = judge.reviewer(letter["message"], fx.step(_ask_person, len(lines)))
                program = judge.turn(ledger, handoff, unpack(item["reply"]), letter["form"], reviewer)
                taken = yield from iter(program)
            receipts.append(_receipt(letter["sender"], taken))
            if isinstance(taken, Success):
                ledger = taken.unwrap().ledger
                lines.append(ledger.entries[-1].line)
    judged = Judged(judged=len(inbox))
    return Success({"payload": pack(ledger.payload), "inbox": judged, "receipts": receipts, "ledger": lines})


def _caught_up(judge: Judge, lines: list[str], payload: fx.Json) -> Steps[list[str]]:
    """Start the ledger, or record what an unguarded node or a new input has done to the payload."""
    if not lines:
        return [must(fx.start_ledger(payload, at=(yield from now()), key=judge.key)).entries[0].line]
    if must(fx.Entry.from_json(lines[-1])).after == must(fx.digest(payload, limits=judge.limits)):
        return lines
    ledger = must(fx.Ledger.from_json(lines))
    handoff = must(fx.hand_off(ledger.payload, _HOST, limits=judge.limits))
    change = [{"op": "replace", "path": "", "value": payload}]
    taken = yield from iter(fx.turn(ledger, handoff, change, form="json-patch", analysis=None, key=judge.key))
    return [*lines, must(taken).ledger.entries[-1].line]


def _receipt(sender: Sender, taken: Result[fx.Turn, fx.Problem]) -> Receipt:
    if isinstance(taken, Failure):
        return Receipt(**sender, text=refusal(taken.failure()), complete=False, problem=taken.failure().code)
    outcome = taken.unwrap().outcome
    return Receipt(**sender, text=outcome.receipt, complete=seems_complete(outcome), problem=None)


def _ask_person(outcome: fx.Outcome, position: int) -> list[bool]:
    """LangGraph runs a resumed node from its start, and hands out the saved answers by their order.

    So each id names the very change that it asks about. If the state was edited during the pause,
    an old answer fits no question, and the person is asked again.
    """
    facts = fx.dumps([position, outcome.agent, [edit.to_json() for edit in outcome.edits]])
    mark = sha256(facts.encode()).hexdigest()[:12]
    questions = {f"{question.id}_{mark}": question for question in fx.generate_questions(outcome)}
    request: dict[str, Plain] = {
        "agent": outcome.agent,
        "reasoning": outcome.reasoning,
        "reply": pack(outcome.reply),
        "questions": [{"id": name, "path": q.path, "text": q.text} for name, q in questions.items()],
    }
    answers = interrupt(request)
    # A saved answer is given again on every run, so raising on a wrong one would leave the thread stuck.
    while not _answers_all(answers, questions):
        answers = interrupt({**request, "error": "resume with true or false under the id of each question"})
    return [answers[name] for name in questions]


def _answers_all(answers: object, questions: Mapping[str, fx.Question]) -> bool:
    if not isinstance(answers, Mapping) or answers.keys() != questions.keys():
        return False
    return all(isinstance(answer, bool) for answer in answers.values())
