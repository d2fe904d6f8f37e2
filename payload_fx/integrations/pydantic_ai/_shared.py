"""The payload that toolsets and outputs share."""

from typing import Unpack

import payload_fx as fx
from payload_fx.integrations._judge import Judge, Options, Plain, must
from payload_fx.integrations._stored import judge_for_session
from payload_fx.integrations.pydantic_ai._keeper import InMemory, Keeper
from payload_fx.integrations.pydantic_ai._stored_keeper import InSession
from payload_fx.session import Session


class SharedPayload:
    """For the host alone. Runs in any number of tasks and threads may share it.

    It starts from a payload, goes on from a `Ledger`, or leaves both in a `Session`. A wrong option, a
    payload that is not JSON or a ledger that does not verify raises `ValueError`.
    """

    def __init__(self, payload: object, **options: Unpack[Options]) -> None:
        self._keeper: Keeper
        if isinstance(payload, Session):
            self._judge = judge_for_session(options)
            self._keeper = InSession(payload, self._judge)
        else:
            self._judge = Judge(**options)
            self._keeper = InMemory(_ledger_of(payload, self._judge), self._judge)
        self._paused: dict[str, Plain] = {}
        """What each call that paused for a person asked."""
        self._answered: dict[str, str] = {}
        """The receipt of each call that may be made again."""

    @property
    def payload(self) -> Plain:
        """A plain copy of the payload as it is now."""
        return fx.thaw(self._keeper.payload)

    @property
    def ledger(self) -> fx.Ledger:
        """The whole ledger as it is now."""
        return self._keeper.ledger


def _ledger_of(payload: object, judge: Judge) -> fx.Ledger:
    if isinstance(payload, fx.Ledger):
        must(fx.verify(payload, key=judge.key))
        # Found later, this would be told to an agent, with a path that it may not read.
        must(fx.freeze(payload.payload, limits=judge.limits))
        return payload
    checked = must(fx.freeze(payload, limits=judge.limits))
    return must(fx.start_ledger(checked, at=judge.clock(), key=judge.key))
