"""What both integrations share when the payload is kept in a `Session`."""

from hashlib import sha256

from attrs import frozen
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx.integrations._judge import Judge, Options, must, raise_if_the_hosts
from payload_fx.ledger.entry import read_entry
from payload_fx.problems import attempt
from payload_fx.session import Agent, Session
from payload_fx.turns import Reviewer

_ERASED = fx.Problem("stale_read", "something was erased since you read the document; read it again")


def judge_for_session(options: Options) -> Judge:
    """Refuses the options that a session has settled already, which would otherwise be ignored."""
    if callable(options.get("decider")) or "clock" in options:
        raise ValueError("a session has its own decider and clock: give them to `Session.open` as `handler=`")
    if "key" in options or "limits" in options:
        raise ValueError("a session has its own `key` and `limits`: give them to `Session.open`")
    with_defaults: Options = {"merge_text": True, **options}
    return Judge(**with_defaults)


def replier(session: Session, judge: Judge, policy: fx.Policy, reviewer: Reviewer | bool) -> Agent:
    agent = session.agent(
        policy,
        reviewer=reviewer,
        check=judge.check,
        on_conflict=judge.on_conflict,
        merge_text=judge.merge_text,
        strict=judge.strict,
        atomic=judge.atomic,
        analysis=judge.analysis,
    )
    return must(agent)


def lend(
    session: Session, policy: fx.Policy, seen: int | None = None
) -> Result[tuple[int, fx.Handoff], fx.Problem]:
    """The hand-off of entry `seen`, or else of the last one, with its number. A store's failure raises."""

    def shown(agent: Agent) -> Result[tuple[int, fx.Handoff], fx.Problem]:
        if seen is None:
            return agent.hand_off().map(lambda handoff: (agent.seen or 0, handoff))
        return Failure(_ERASED) if agent.handoff is None else Success((seen, agent.handoff))

    lent = session.agent(policy, seen=seen).bind(shown)
    if isinstance(lent, Failure):
        raise_if_the_hosts(lent.failure())
    return lent


@frozen
class Request:
    """One write to a session. It lands once however often it is made."""

    session: Session
    id: str
    seen: int
    """The entry that its reply answers, which is where to start looking for its own."""

    def then(self, step: str) -> "Request":
        return Request(self.session, sha256(f"{self.id} {step}".encode()).hexdigest()[:32], self.seen)

    def entry(self) -> int | None:
        """The number of the entry that it made, if it has made one."""

        def search(start: int) -> int | None:
            lines = (line for line in self.session.store.lines(self.session.id, start) if self.id in line)
            return next((e.number for e in map(read_entry, lines) if e.request_id == self.id), None)

        found = attempt(lambda: search(self.seen) or search(0))
        if isinstance(found, Failure):
            raise_if_the_hosts(found.failure())
        return must(found)

    def approve(
        self, outcome: fx.Outcome, held: fx.Pending, by: str
    ) -> tuple["Request", Result[fx.Outcome, fx.Problem]]:
        """Land edits that this request, with that outcome, left waiting."""
        ruling = self._ruling(outcome, held)
        return ruling, self.session.approve(f"{self.entry()}-{held.id}", by=by, request_id=ruling.id)

    def deny(
        self, outcome: fx.Outcome, held: fx.Pending, by: str, reason: str | None = None
    ) -> Result[fx.Entry, fx.Problem]:
        ruling = self._ruling(outcome, held)
        return self.session.deny(f"{self.entry()}-{held.id}", by=by, reason=reason, request_id=ruling.id)

    def _ruling(self, outcome: fx.Outcome, held: fx.Pending) -> "Request":
        # By position: `held.id` is a digest of the payload, and a request's id can never be erased.
        return self.then(f"ruling {[other.id for other in outcome.pending].index(held.id)}")
