"""The one node that writes the payload."""

from collections.abc import Mapping
from typing import Unpack
from warnings import warn

from langchain_core.runnables import Runnable, RunnableConfig, RunnableLambda
from langgraph.channels import DeltaChannel
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx.integrations._judge import DENIED, Judge, Options, Plain, Ruling, must, unapproved
from payload_fx.integrations._stored import judge_for_session
from payload_fx.integrations.langgraph._asking import ask_if_meant, ask_to_approve
from payload_fx.integrations.langgraph._inbox import Inbox
from payload_fx.integrations.langgraph._run import Run, run_of
from payload_fx.integrations.langgraph._state import as_state, pack, payload_in, unpack
from payload_fx.integrations.langgraph._stored_gate import SessionLike, merge_into, session_for
from payload_fx.ledger.late import recent
from payload_fx.problems import attempt
from payload_fx.program import Steps, now

_HOST = {"agent": "host", "read": ["*"], "write": ["*"]}
_PRUNED = "if old checkpoints are dropped, use a `session`, or declare `ledger: list[str]` in your state"


def gate(*, session: SessionLike | None = None, **options: Unpack[Options]) -> Runnable[Plain, Plain]:
    """A node that judges the inbox in order, records each outcome, writes receipts and clears the inbox.

    With a `session`, the payload and the ledger are kept there and not in the state. A model's mistake
    becomes a receipt. A wrong option raises `ValueError`, and a store that fails raises `OSError`.

    >>> from payload_fx.integrations.langgraph import guard
    >>> state = {"payload": {"n": 1}}
    >>> state |= guard(lambda brief: {"reply": {"n": 2}}, {"write": ["n"]}, form="partial").invoke(state)
    >>> gate().invoke(state)["payload"]
    {'n': 2}
    """
    if session is not None:
        return _stored_gate(session, judge_for_session(options))
    judge = Judge(**options)

    def call(state: object, config: RunnableConfig) -> Plain:
        return must(fx.run(_merge(judge, as_state(state), run_of(config)), judge.handler))

    async def call_async(state: object, config: RunnableConfig) -> Plain:
        return must(await fx.run_async(_merge(judge, as_state(state), run_of(config)), judge.handler))

    return RunnableLambda(call, call_async, name="gate")


def _stored_gate(session: SessionLike, judge: Judge) -> Runnable[Plain, Plain]:
    def call(given: object, config: RunnableConfig) -> Plain:
        state = as_state(given)
        return merge_into(session_for(session, state, config), judge, state, run_of(config))

    # Under `ainvoke`, LangChain runs it in a thread.
    return RunnableLambda(call, name="gate")


def _merge(judge: Judge, state: Mapping[str, Plain], run: Run) -> Steps[Result[Plain, fx.Problem]]:
    """One run of the gate. It changes only its own copies, so LangGraph may repeat it."""
    inbox = Inbox(state, run)
    if any("seen" in letter for letter in inbox.letters):
        raise ValueError("a guard has a `session`, so give the same to the gate")
    payload = must(fx.freeze(payload_in(state), limits=judge.limits))
    handoffs = [
        must(fx.Handoff.from_json(unpack(e["handoff"]))) if "handoff" in e else None for e in inbox.letters
    ]
    stored = list(state.get("ledger") or ())
    if not stored and state.get("gate_memory"):
        warn(f"the ledger is gone, so a new one begins; {_PRUNED}", stacklevel=1)
    lines = yield from _caught_up(judge, stored, payload)
    ledger = must(attempt(recent, lines, payload, [handoff.payload for handoff in handoffs if handoff]))
    known = len(ledger.entries)
    for letter, handoff in zip(inbox.letters, handoffs, strict=True):
        for reply in inbox.replies_in(letter):
            if isinstance(reply, fx.Problem):
                inbox.answer(letter, Failure(reply))
                continue
            assert handoff is not None, "a node that was lent nothing gives only a problem"
            reviewer = judge.reviewer(letter["message"], fx.step(ask_if_meant, ledger.head.length))
            taken = yield from iter(judge.turn(ledger, handoff, reply, letter["form"], reviewer))
            rulings: list[Ruling] = []
            if isinstance(taken, Success):
                ledger, outcome = taken.unwrap()
                if judge.on_pending == "pause" and run.saver is not None:
                    ledger = yield from _approvals(judge, ledger, outcome, rulings)
            inbox.answer(letter, taken.map(lambda turn: turn.outcome), rulings)
    lines = [*lines, *(entry.line for entry in ledger.entries[known:])]
    update = {**inbox.update(ledger.head), "payload": pack(ledger.payload)}
    if not isinstance((run.channels or {}).get("ledger"), DeltaChannel):
        return Success({**update, "ledger": lines})
    return Success({**update, "ledger": lines[len(stored) :] or lines[-1:]})


def _approvals(
    judge: Judge, ledger: fx.Ledger, outcome: fx.Outcome, rulings: list[Ruling]
) -> Steps[fx.Ledger]:
    """Ask about the held edits and land those approved. Another rule may hold them again."""
    answers = ask_to_approve(outcome, outcome.pending, ledger.head.length) if outcome.pending else []
    for held, (is_approved, by) in zip(outcome.pending, answers, strict=True):
        if not is_approved:
            rulings.append(Ruling(held, DENIED))
            continue
        taken = yield from iter(judge.approval(ledger, outcome, held, by))
        if isinstance(taken, Failure):
            rulings.append(Ruling(held, unapproved(taken.failure())))
            continue
        ledger, approved = taken.unwrap()
        rulings.append(Ruling(held, None, approved.pending))
        ledger = yield from _approvals(judge, ledger, approved, rulings)
    return ledger


def _caught_up(judge: Judge, lines: list[str], payload: fx.Json) -> Steps[list[str]]:
    """Start the ledger, or record what an unguarded node or a new input has done to the payload."""
    if not lines:
        return [must(fx.start_ledger(payload, at=(yield from now()), key=judge.key)).entries[0].line]
    last = must(fx.Entry.from_json(lines[-1]))
    if last.number != len(lines) - 1:
        raise ValueError(f"entries are missing from the state's `ledger`; {_PRUNED}")
    if last.after == must(fx.digest(payload, limits=judge.limits)):
        return lines
    ledger = must(fx.Ledger.from_json(lines))
    handoff = must(fx.hand_off(ledger.payload, _HOST, limits=judge.limits))
    change = [{"op": "replace", "path": "", "value": payload}]
    taken = yield from iter(fx.turn(ledger, handoff, change, form="json-patch", analysis=None, key=judge.key))
    return [*lines, must(taken).ledger.entries[-1].line]
