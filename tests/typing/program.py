"""A help desk written from the manual alone. It must run, and pass `mypy --strict` and pyright.

Each `type: ignore` marks a mistake that the checkers must catch: an unused one is an error.
"""
# pyright: reportUnnecessaryTypeIgnoreComment=true

import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path
from typing import assert_type

from returns.pipeline import flow
from returns.pointfree import bind
from returns.result import Failure, Result, Success
from toolz import pipe

import payload_fx as fx
from payload_fx.deciders import by_keywords
from payload_fx.store import LedgerFile
from payload_fx.testing import FakeClock, ScriptedDecider, assert_never_changes, assert_never_sees

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
TICKET = {
    "ticket": {"id": "T-1", "priority": "normal", "history": "The desk arrived with a cracked top. " * 8},
    "customer": {"tier": "gold", "card": "4111 1111 1111 1111"},
    "items": [{"sku": "desk", "qty": 1}],
    "log": ["opened"],
}
TRIAGE = fx.Policy(
    agent="triage",
    read=["*", "!customer.card"],
    write=["ticket", "!ticket.id", "log:add"],
    keys={"items": "sku"},
    schema={"properties": {"log": {"items": {"type": "string"}}}},
)
PICKER = {"agent": "picker", "read": ["items"], "write": ["items[*].qty:update"]}
REQUEST = {
    "reasoning": "A gold customer, so I raised the priority.",
    "updateElements": {"ticket": {"id": "T-2", "priority": "high", "history": "Damaged."}},
}
OPERATIONS = '{"operations": [{"op": "set", "path": "items[0].qty", "value_json": "2"}]}'


def prompt(handoff: fx.Handoff, form: fx.Form) -> Result[str, fx.Problem]:
    return fx.instructions(handoff.policy, form).map(lambda text: f"{text}\n{fx.dumps(handoff.view)}")


def exchange(
    payload: fx.Json, policy: fx.PolicyLike, reply: object, form: fx.Form = "request"
) -> Result[fx.Outcome, fx.Problem]:
    return fx.hand_off(payload, policy).bind(fx.step(fx.hand_back, reply, form=form))


def history_is_never_cut(decision: fx.Decision) -> fx.Answer:
    answers = {question.id: float(question.path != "ticket.history") for question in decision.questions}
    return fx.Answer(answers, model="house rules")


async def doubts_all(decision: fx.Decision) -> list[float]:
    return [0.0 for _ in decision.questions]


def reviewed(outcome: fx.Outcome, decide: fx.Decider) -> Result[fx.Outcome, fx.Problem]:
    review = fx.run(fx.review(outcome), fx.Handler(decide=decide, clock=FakeClock()))
    return review.bind(lambda review: fx.settle(outcome, review))


def one_step() -> fx.Outcome:
    handoff = fx.hand_off(TICKET, TRIAGE).unwrap()
    assert "4111" not in prompt(handoff, "request").unwrap()
    match fx.hand_back(handoff, REQUEST):
        case Success(outcome):
            assert [(entry.path, entry.reason) for entry in outcome.blocked] == [("ticket.id", "excluded")]
        case Failure(problem):
            raise AssertionError(problem.code)
    outcome = fx.hand_back(handoff, REQUEST, analysis=fx.Thresholds(text_loss=60)).unwrap()
    for decide in by_keywords, history_is_never_cut, doubts_all, ScriptedDecider(0.1):
        assert [entry.path for entry in reviewed(outcome, decide).unwrap().withheld] == ["ticket.history"]
    review = asyncio.run(fx.run_async(fx.review(outcome), fx.Handler(decide=doubts_all))).unwrap()
    assert assert_type(review, fx.Review).verdicts[0].status == "unintended"
    stored = json.dumps(fx.settle(outcome, review).unwrap().to_json())
    return assert_type(fx.Outcome.from_json(json.loads(stored)).unwrap(), fx.Outcome)


def pipelines() -> None:
    text = json.dumps(TICKET)
    lend, take = fx.step(fx.hand_off, PICKER), fx.step(fx.hand_back, OPERATIONS, form="operations")
    chained = assert_type(fx.loads(text).bind(lend).bind(take), Result[fx.Outcome, fx.Problem])
    assert fx.thaw(chained.unwrap().payload)["items"][0]["qty"] == 2
    assert flow(text, fx.loads, bind(lend), bind(take)) == chained
    assert pipe(text, fx.loads, bind(lend), bind(take)) == chained


def keep_a_record(settled: fx.Outcome, folder: Path) -> None:
    ledger = fx.start_ledger(TICKET, at=NOON).bind(fx.step(fx.record, settled, at=NOON)).unwrap()
    assert fx.verify(ledger, head=ledger.head, rejudge=True).unwrap().length == 2
    assert fx.blame(ledger, "ticket.priority").unwrap().entry.agent == "triage"
    ledger, undone = fx.revert(ledger, 1, at=NOON, agent="ops").unwrap()
    assert fx.patch(undone.payload, fx.invert(undone.edits)).unwrap() == settled.payload

    file = LedgerFile(folder / "ticket.jsonl")
    entry, _ = file.append(fx.step(exchange, PICKER, OPERATIONS, "operations"), start=TICKET).unwrap()
    with file.transaction() as opened:
        turn = opened.unwrap()
        last = exchange(turn.payload, TRIAGE, {"log": ["opened", "seen"]}, "partial").bind(turn.record)
    assert (entry.number, last.unwrap().number) == (1, 2)
    assert [step.unwrap().entry.agent for step in file.replay()] == [None, "picker", "triage"]


def audit_policies() -> None:
    assert not fx.explain(TRIAGE, "customer.card").unwrap().allowed
    assert fx.check_policies(TICKET, [TRIAGE, PICKER]).unwrap() == ()
    rows = fx.access_table(TICKET, [TRIAGE]).unwrap().rows
    assert {row.path: row.access[0].read for row in rows}["customer"] == "part"
    delegate = assert_type(fx.narrow(PICKER, TRIAGE).unwrap(), fx.Policy)
    assert fx.widening(delegate, TRIAGE).unwrap() == ()
    assert fx.thaw(assert_type(TRIAGE.keys, fx.Json)) == {"items": "sku"}
    assert_never_sees(TICKET, TRIAGE, "customer.card")
    assert_never_changes(TICKET, PICKER, "ticket", form="partial", examples=5)


def mistakes(handoff: fx.Handoff) -> None:
    """Never run."""
    fx.hand_back(handoff, REQUEST, form="patch")  # type: ignore[arg-type]
    fx.hand_back(fx.hand_off(TICKET, TRIAGE), REQUEST)  # type: ignore[arg-type]
    fx.step(fx.hand_back, REQUEST, atomic="yes")  # type: ignore[arg-type]
    fx.Policy(read=[1])  # type: ignore[list-item]
    print(fx.hand_off(TICKET, TRIAGE).view)  # type: ignore[attr-defined]


if __name__ == "__main__":
    pipelines()
    keep_a_record(one_step(), Path.cwd())
    audit_policies()
