"""The gate of a graph whose payload is kept in a `Session`.

LangGraph may run it again, after a pause or a crash. Each write has an id that such a run repeats, so the
session gives the first result and writes nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from langchain_core.runnables import RunnableConfig
from returns.result import Failure

import payload_fx as fx
from payload_fx.integrations._judge import DENIED, Judge, Plain, Ruling, must, on_wire, unapproved
from payload_fx.integrations._stored import Request, replier
from payload_fx.integrations.langgraph._asking import ask_if_meant, ask_to_approve
from payload_fx.integrations.langgraph._inbox import ABANDONED, Inbox
from payload_fx.integrations.langgraph._run import Run
from payload_fx.integrations.langgraph._state import Letter, unpack
from payload_fx.session import Session
from payload_fx.values import STORED_LIMITS

SessionLike: TypeAlias = Session | Callable[[RunnableConfig], Session]


def session_for(given: SessionLike, state: Mapping[str, Plain], config: RunnableConfig) -> Session:
    if "payload" in state:
        raise ValueError("the payload is in the `session`, so the state must have none; use `session.edit`")
    session = given(config) if callable(given) else given
    if not isinstance(session, Session):
        raise ValueError(
            "`session` is a Session, or a function that gives one; unwrap `Session.open`'s Result"
        )
    return session


def merge_into(session: Session, judge: Judge, state: Mapping[str, Plain], run: Run) -> dict[str, object]:
    inbox = Inbox(state, run)
    if any("handoff" in letter for letter in inbox.letters):
        raise ValueError("the gate has a `session`, so give the same to each guard")
    counts = Counter[str]()
    for letter in inbox.letters:
        for request, reply in zip(_requests(session, letter, counts), inbox.replies_in(letter), strict=True):
            if reply is ABANDONED and request.entry() is not None:
                continue  # It landed before its run was left.
            if isinstance(reply, fx.Problem):
                inbox.answer(letter, Failure(reply))
                continue
            policy = must(fx.Policy.from_json(unpack(letter["policy"]), limits=STORED_LIMITS))
            reviewer = judge.reviewer(letter["message"], fx.step(ask_if_meant, request.id))
            agent = replier(session, judge, policy, reviewer)
            taken = agent.change(
                on_wire(reply), form=letter["form"], seen=request.seen, request_id=request.id
            )
            pauses = judge.on_pending == "pause" and run.saver is not None and not isinstance(taken, Failure)
            inbox.answer(letter, taken, list(_approvals(request, taken.unwrap())) if pauses else ())
    return inbox.update(session.head)


def _requests(session: Session, letter: Letter, counts: Counter[str]) -> Iterator[Request]:
    """One for each reply. They are numbered across letters, since one task may run a guard many times."""
    first = Request(session, letter.get("task") or letter["id"], letter.get("seen", 0))
    loan = f"{letter['sender']['policy_digest']} {letter.get('seen')}"
    for _ in letter["replies"]:
        yield first.then(f"{loan} {counts[first.id + loan]}")
        counts[first.id + loan] += 1


def _approvals(request: Request, outcome: fx.Outcome) -> Iterator[Ruling]:
    answers = ask_to_approve(outcome, outcome.pending, request.id) if outcome.pending else []
    for held, (is_approved, by) in zip(outcome.pending, answers, strict=True):
        if not is_approved:
            denied = request.deny(outcome, held, by)
            yield Ruling(held, unapproved(denied.failure()) if isinstance(denied, Failure) else DENIED)
            continue
        approval, approved = request.approve(outcome, held, by)
        if isinstance(approved, Failure):
            yield Ruling(held, unapproved(approved.failure()))
        else:
            yield Ruling(held, None, approved.unwrap().pending)
            yield from _approvals(approval, approved.unwrap())
