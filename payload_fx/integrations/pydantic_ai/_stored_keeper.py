"""The keeper of a payload that is in a `Session`. Whatever may block on the store runs in a thread."""

from asyncio import to_thread
from collections.abc import Callable
from uuid import uuid4

from attrs import frozen
from returns.result import Failure, Result

import payload_fx as fx
from payload_fx.integrations._judge import Judge, must, on_wire, raise_if_the_hosts
from payload_fx.integrations._stored import Request, lend, replier
from payload_fx.integrations.pydantic_ai._keeper import LOOK_BACK, Landed, Shown
from payload_fx.session import Session
from payload_fx.turns import Reviewer


@frozen
class InSession:
    _session: Session
    _judge: Judge

    @property
    def payload(self) -> fx.Json:
        return self._session.payload

    @property
    def ledger(self) -> fx.Ledger:
        return must(self._session.ledger())

    async def lend(self, policy: fx.Policy) -> Result[Shown, fx.Problem]:
        return await to_thread(self._lend, policy, None)

    async def lend_again(self, policy: fx.Policy, mark: str) -> Shown | None:
        number = mark.partition(" ")[0]
        if not number.isdecimal():
            return None
        shown = (await to_thread(self._lend, policy, int(number))).value_or(None)
        return shown if shown is not None and shown.mark == mark else None

    async def find(self, policy: fx.Policy, is_wanted: Callable[[fx.Handoff], bool]) -> Shown | None:
        def search() -> Shown | None:
            numbers = reversed(range(self._session.head.length)[-LOOK_BACK:])
            lent = (self._lend(policy, number).value_or(None) for number in numbers)
            return next((shown for shown in lent if shown is not None and is_wanted(shown.handoff)), None)

        return await to_thread(search)

    async def change(
        self,
        shown: Shown,
        reply: object,
        form: fx.Form,
        reviewer: Reviewer | bool,
        inspect: Callable[[fx.Outcome], None],
        request: str | None,
    ) -> Result[Landed, fx.Problem]:
        made = Request(self._session, request or uuid4().hex, shown.number)
        agent = replier(self._session, self._judge, shown.handoff.policy, reviewer)
        taken = await agent.change_async(
            on_wire(reply), form=form, seen=made.seen, request_id=made.id, inspect=inspect
        )
        return taken.map(lambda outcome: Landed(outcome, made.seen, made.id))

    async def approve(self, landed: Landed, held: fx.Pending, by: str) -> Result[Landed, fx.Problem]:
        approval, approved = await to_thread(self._request(landed).approve, landed.outcome, held, by)
        return approved.map(lambda outcome: Landed(outcome, approval.seen, approval.id))

    async def take_back(self, landed: Landed, reason: str) -> bool:
        return await to_thread(self._take_back, self._request(landed), landed.outcome, reason)

    def _take_back(self, request: Request, outcome: fx.Outcome, reason: str) -> bool:
        if outcome.edits and (number := request.entry()) is not None:
            undone = self._session.revert(number, by="host", reason=reason, on_conflict="fail")
            if isinstance(undone, Failure):
                raise_if_the_hosts(undone.failure())
                return False
        # Left waiting, these could be approved beside their twins in the next output.
        denials = (request.deny(outcome, held, "host", reason) for held in outcome.pending)
        return not any(isinstance(denial, Failure) for denial in denials)

    def _request(self, landed: Landed) -> Request:
        return Request(self._session, landed.request, landed.number)

    def _lend(self, policy: fx.Policy, seen: int | None) -> Result[Shown, fx.Problem]:
        def marked(number: int, handoff: fx.Handoff) -> Shown:
            # The view's digest tells a history of another ledger from one of this.
            return Shown(f"{number} {must(fx.digest(handoff.view, limits=handoff.limits))}", number, handoff)

        return lend(self._session, policy, seen).map(lambda lent: marked(*lent))
