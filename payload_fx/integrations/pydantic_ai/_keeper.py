"""Where a shared payload is kept: the interface, and the keeper that holds a ledger in memory."""

from collections import deque
from collections.abc import Callable
from threading import Lock
from typing import NamedTuple, Protocol

from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx.integrations._judge import Judge, must
from payload_fx.ledger.replay import steps_of
from payload_fx.turns import Reviewer

LOOK_BACK = 100
"""How many entries back a view is looked for, when a history does not say which one it is of."""


class Shown(NamedTuple):
    """A hand-off, and the entry at which it was made."""

    mark: str
    """Names that entry in a run's messages."""
    number: int
    handoff: fx.Handoff


class Landed(NamedTuple):
    """An outcome, and how to find its entry: the one numbered so, or a later one with this request id."""

    outcome: fx.Outcome
    number: int
    request: str = ""


class Keeper(Protocol):
    @property
    def payload(self) -> fx.Json: ...

    @property
    def ledger(self) -> fx.Ledger: ...

    async def lend(self, policy: fx.Policy) -> Result[Shown, fx.Problem]: ...

    async def lend_again(self, policy: fx.Policy, mark: str) -> Shown | None:
        """The hand-off that was made at `mark`, maybe by another process. `None` for another ledger's."""

    async def find(self, policy: fx.Policy, is_wanted: Callable[[fx.Handoff], bool]) -> Shown | None:
        """The latest hand-off that passes the test."""

    async def change(
        self,
        shown: Shown,
        reply: object,
        form: fx.Form,
        reviewer: Reviewer | bool,
        inspect: Callable[[fx.Outcome], None],
        request: str | None,
    ) -> Result[Landed, fx.Problem]:
        """Judge a reply and record it. If `reviewer` or `inspect` raises, nothing is recorded."""

    async def approve(self, landed: Landed, held: fx.Pending, by: str) -> Result[Landed, fx.Problem]: ...

    async def take_back(self, landed: Landed, reason: str) -> bool:
        """Undo a reply. False if later changes rest on it."""


class InMemory:
    def __init__(self, ledger: fx.Ledger, judge: Judge) -> None:
        self.ledger, self._judge = ledger, judge
        self._lock = Lock()
        self._shown: dict[int, fx.Json] = {}
        self._landed: dict[str, Landed] = {}
        """By request, so that one which is made twice, even at the same moment, lands once."""

    @property
    def payload(self) -> fx.Json:
        return self.ledger.payload

    async def lend(self, policy: fx.Policy) -> Result[Shown, fx.Problem]:
        ledger = self.ledger
        self._shown[ledger.head.length] = ledger.payload
        return self._hand_off(ledger.head, ledger.payload, policy)

    async def lend_again(self, policy: fx.Policy, mark: str) -> Shown | None:
        ledger, head = self.ledger, fx.Head.from_json(mark).value_or(None)
        if head is None or head.length > len(ledger.entries) or ledger.entries[head.length - 1].head != head:
            return None
        if head.length not in self._shown:
            self._shown[head.length] = must(fx.payload_at(ledger, head.length - 1))
        return self._hand_off(head, self._shown[head.length], policy).value_or(None)

    async def find(self, policy: fx.Policy, is_wanted: Callable[[fx.Handoff], bool]) -> Shown | None:
        for step in reversed(deque(steps_of(self.ledger), LOOK_BACK)):
            shown = self._hand_off(step.entry.head, step.payload, policy).value_or(None)
            if shown is not None and is_wanted(shown.handoff):
                return shown
        return None

    async def change(
        self,
        shown: Shown,
        reply: object,
        form: fx.Form,
        reviewer: Reviewer | bool,
        inspect: Callable[[fx.Outcome], None],
        request: str | None,
    ) -> Result[Landed, fx.Problem]:
        def inspected(turn: fx.Turn) -> fx.Turn:
            inspect(turn.outcome)
            return turn

        judge = self._judge
        return await self._extend(
            lambda ledger: judge.turn(ledger, shown.handoff, reply, form, reviewer).map(inspected),
            request or "",
        )

    async def approve(self, landed: Landed, held: fx.Pending, by: str) -> Result[Landed, fx.Problem]:
        request = landed.request and f"{landed.request} {held.id}"
        return await self._extend(
            lambda ledger: self._judge.approval(ledger, landed.outcome, held, by), request
        )

    async def take_back(self, landed: Landed, reason: str) -> bool:
        if not landed.outcome.edits:
            return True
        undone = await self._extend(lambda ledger: self._judge.reverting(ledger, landed.number, reason))
        return isinstance(undone, Success)

    async def _extend(
        self, step: Callable[[fx.Ledger], fx.Program[fx.Turn]], request: str = ""
    ) -> Result[Landed, fx.Problem]:
        # No lock is held while a decider thinks. If another reply lands meanwhile, the step is run again.
        while True:
            ledger = self.ledger
            if request in self._landed:
                return Success(self._landed[request])
            taken = await fx.run_async(step(ledger), self._judge.handler)
            if isinstance(taken, Failure):
                return Failure(taken.failure())
            extended, outcome = taken.unwrap()
            with self._lock:
                if self.ledger is ledger:
                    landed = Landed(outcome, extended.entries[-1].number, request)
                    if request:
                        self._landed[request] = landed
                    self.ledger = extended
                    return Success(landed)

    def _hand_off(self, head: fx.Head, payload: fx.Json, policy: fx.Policy) -> Result[Shown, fx.Problem]:
        return fx.hand_off(payload, policy, limits=self._judge.limits).map(
            lambda handoff: Shown(str(head), head.length - 1, handoff)
        )
