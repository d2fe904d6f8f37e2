"""The payload that toolsets and outputs share."""

from typing import Unpack

import payload_fx as fx
from payload_fx.integrations._judge import Judge, Options, Plain, must
from payload_fx.integrations.pydantic_ai._keeper import InMemory, Keeper


class SharedPayload:
    """For the host alone. Runs in any number of tasks and threads may share it.

    It starts from a payload, or goes on from a `Ledger`. A wrong option, a payload that is not JSON or a
    ledger that does not verify raises `ValueError`.
    """

    def __init__(self, payload: object, **options: Unpack[Options]) -> None:
        self._judge = judge = Judge(**options)
        self._keeper: Keeper = InMemory(_ledger_of(payload, judge), judge)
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
