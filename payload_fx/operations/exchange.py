"""Handing a payload to an agent, and taking its reply."""

from collections.abc import Iterable
from functools import partial

from attrs import evolve
from returns.result import Result

from payload_fx.access.policy import PolicyLike
from payload_fx.analysis.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.decide import decide
from payload_fx.exchange.handoff import Handoff, lend
from payload_fx.exchange.options import Options
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, total
from payload_fx.records import unwrap
from payload_fx.replies.envelopes import receive
from payload_fx.replies.forms import Form
from payload_fx.replies.request import ChangeRequest
from payload_fx.values import ABSENT, DEFAULT_LIMITS, EMPTY_MAP, Limits, Slot, freeze


@total
def hand_off(payload: object, policy: PolicyLike, *, limits: Limits = DEFAULT_LIMITS) -> Handoff:
    """Lend a payload to an agent. Show it `view`, and keep the rest for `hand_back`."""
    return lend(payload, policy, limits)


@total
def hand_back(
    handoff: Handoff,
    reply: object,
    *,
    form: Form = "request",
    current: object = None,
    on_conflict: OnConflict = "keep",
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    ignore_stray_keys: bool = False,
) -> Outcome:
    """Let in what the policy allows of a reply. With `current`, carry it onto the payload as it is now."""
    options = Options(
        form=form,
        on_conflict=on_conflict,
        strict=strict,
        atomic=atomic,
        analysis=analysis,
        ignore_stray_keys=ignore_stray_keys,
    )
    return take_reply(handoff, reply, options, ABSENT if current is None else current)


@total
def hand_back_all(
    current: object,
    replies: Iterable[tuple[Handoff, object] | tuple[Handoff, object, Form]],
    *,
    form: Form = "request",
    on_conflict: OnConflict = "keep",
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    ignore_stray_keys: bool = False,
) -> tuple[Outcome, ...]:
    """Fold replies onto a payload in the order given. Each may name its own form.

    Each outcome starts where the one before ended, so the last holds the result.
    """
    if not isinstance(replies, Iterable) or isinstance(replies, Result):
        raise Refusal("bad_option", "`replies` is a list of (handoff, reply) pairs")
    outcomes: list[Outcome] = []
    for number, entry in enumerate(replies, start=1):
        if not isinstance(entry, tuple | list) or len(entry) not in (2, 3):
            raise Refusal("bad_option", f"reply {number} is not a (handoff, reply) pair")
        outcome = hand_back(
            entry[0],
            entry[1],
            form=entry[2] if len(entry) == 3 else form,
            current=EMPTY_MAP if current is None else current,
            on_conflict=on_conflict,
            strict=strict,
            atomic=atomic,
            analysis=analysis,
            ignore_stray_keys=ignore_stray_keys,
        )
        outcomes.append(unwrap(outcome.alt(partial(_in_reply, number))))
        current = outcomes[-1].payload
    return tuple(outcomes)


def take_reply(handoff: object, reply: object, options: Options, current: object = ABSENT) -> Outcome:
    if not isinstance(handoff, Handoff):
        raise Refusal("bad_option", "`handoff` is the Handoff that `hand_off` gave, taken out of its Result")
    now: Slot = ABSENT if current is ABSENT else freeze(current, handoff.limits)
    sent = reply.to_json() if isinstance(reply, ChangeRequest) else reply
    return decide(handoff, receive(sent, handoff.limits), options, now)


def _in_reply(number: int, problem: Problem) -> Problem:
    return evolve(problem, message=f"reply {number}: {problem.message}")
