"""A policy and a payload: what a law or an assertion is tried on."""

from functools import cached_property
from typing import Self

from attrs import evolve, frozen
from hypothesis import strategies as st
from returns.result import Result

from payload_fx.access.policy import Guard, Policy, PolicyLike, guard_of
from payload_fx.api import hand_back, hand_off
from payload_fx.exchange.handoff import Handoff
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.patterns import EVERY_OPERATION, Pattern
from payload_fx.problems import Location, Problem
from payload_fx.replies.forms import Form
from payload_fx.testing.plain import fitted, get, starts_with
from payload_fx.testing.strategies import as_plain, payloads, policies, usable
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Plain, thaw


@frozen
class Setting:
    policy: Policy
    payload: Plain

    @classmethod
    def of(cls, policy: PolicyLike, payload: object) -> Self:
        """Check a user's policy and sample."""
        handoff = usable(hand_off(payload, policy))
        return cls(handoff.policy, as_plain(handoff.payload))

    @cached_property
    def handoff(self) -> Handoff:
        return usable(hand_off(self.payload, self.policy))

    @cached_property
    def guard(self) -> Guard:
        return guard_of(self.policy, DEFAULT_LIMITS)

    @cached_property
    def view(self) -> Plain:
        return thaw(self.handoff.view)

    @cached_property
    def scope(self) -> Location:
        return fitted(self.payload, self.guard.scope)

    @property
    def content(self) -> Plain:
        """All that the scope holds, hidden parts included."""
        content = get(self.payload, self.scope)
        return {} if content is ABSENT else content

    def take(self, reply: Plain, form: Form, current: Plain = None) -> Result[Outcome, Problem]:
        return hand_back(self.handoff, reply, form=form, current=current)

    def on(self, payload: Plain) -> Self:
        return evolve(self, payload=payload)

    def under(self, **fields: Plain) -> Self:
        return evolve(self, policy=evolve(self.policy, **fields))

    def may_read(self, at: Location) -> bool:
        return starts_with(at, self.scope) and _allowed(self.guard.read.patterns, at, EVERY_OPERATION)

    def may_write(self, at: Location, operation: int) -> bool:
        """By the patterns alone, whatever the scope."""
        return _allowed(self.guard.write.patterns, at, operation)


def _allowed(patterns: tuple[Pattern, ...], at: Location, operation: int) -> bool:
    return {p.excludes for p in patterns if p.operations & operation and p.covers(at)} == {False}


@st.composite
def any_settings(draw: st.DrawFn) -> Setting:
    payload = draw(payloads())
    return Setting(draw(policies(payload)), payload)
