"""The options that both integrations take, and the steps from a reply to a settled outcome."""

from collections.abc import Callable, Generator
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias, TypedDict, TypeVar

from attrs import field, frozen
from returns.result import Failure, Result

import payload_fx as fx

T = TypeVar("T")

Plain: TypeAlias = Any
"""Ordinary dicts, lists and scalars, as `json.loads` gives."""

Steps: TypeAlias = Generator[fx.Now | fx.Decision, object, T]
"""Written once as effects, so that `fx.run` and `fx.run_async` can both run them."""

DEFAULT_LIMITS = fx.Limits()
_USUAL = fx.Handler()


class Options(TypedDict, total=False):
    decider: fx.Decider | Literal["person"] | None
    on_unanswered: Literal["accept", "reject"]
    on_conflict: Literal["keep", "overwrite", "fail"]
    strict: bool
    atomic: bool
    analysis: fx.Thresholds | None
    limits: fx.Limits
    clock: Callable[[], datetime]
    key: bytes | str | None


@frozen(kw_only=True)
class Judge:
    decider: fx.Decider | Literal["person"] | None = _USUAL.decide
    on_unanswered: Literal["accept", "reject"] = "accept"
    on_conflict: Literal["keep", "overwrite", "fail"] = "keep"
    strict: bool = False
    atomic: bool = False
    analysis: fx.Thresholds | None = field(factory=fx.Thresholds)
    limits: fx.Limits = DEFAULT_LIMITS
    clock: Callable[[], datetime] = _USUAL.clock
    key: bytes | str | None = field(default=None, repr=False)

    def __attrs_post_init__(self) -> None:
        # Found later, a wrong option would be reported to an agent as a fault of its reply.
        if not (callable(self.decider) or self.decider in ("person", None)):
            raise ValueError('`decider` is a decider, "person", or None')
        nothing = must(fx.hand_off({}, {}, limits=self.limits))
        trial = must(self.hand_back(nothing, {}, "merge-patch", nothing.payload))
        must(fx.run(fx.review(trial, on_unanswered=self.on_unanswered), self.handler))
        must(fx.start_ledger({}, at=datetime.fromtimestamp(0, UTC), key=self.key))

    @property
    def handler(self) -> fx.Handler:
        return fx.Handler(decide=self.decider if callable(self.decider) else _USUAL.decide, clock=self.clock)

    def hand_back(
        self, handoff: fx.Handoff, reply: object, form: fx.Form, current: fx.Json
    ) -> Result[fx.Outcome, fx.Problem]:
        return fx.hand_back(
            handoff,
            # A model's text is JSON on a wire. As a string it would get a note, which `strict` refuses.
            reply.encode(errors="surrogatepass") if isinstance(reply, str) else reply,
            form=form,
            current=current,
            on_conflict=self.on_conflict,
            strict=self.strict,
            atomic=self.atomic,
            analysis=self.analysis,
        )

    def ask_decider(self, outcome: fx.Outcome, message: str | None) -> Steps[fx.DecisionResult | None]:
        program = fx.review(outcome, message=message, on_unanswered=self.on_unanswered)
        return must((yield from iter(program))).decision

    def settle(self, outcome: fx.Outcome, answers: object) -> Result[fx.Outcome, fx.Problem]:
        """It fails if what stays of the reply breaks the schema or the limits without what is withheld."""
        review = must(fx.review_from_answers(outcome, answers, on_unanswered=self.on_unanswered))
        return fx.settle(outcome, review).bind(self._within_limits)

    def _within_limits(self, settled: fx.Outcome) -> Result[fx.Outcome, fx.Problem]:
        # The refusal's own path may lead through what the agent cannot read.
        cause = "without the rejected edits, the others would take the document past its limits"
        checked = fx.freeze(settled.payload, limits=self.limits)
        return checked.map(lambda _: settled).alt(lambda problem: fx.Problem(problem.code, cause))


def must(result: Result[T, fx.Problem]) -> T:
    """For the host's own mistakes, which a framework expects as exceptions. Never for a reply's."""
    if isinstance(result, Failure):
        raise ValueError(str(result.failure()))
    return result.unwrap()


def now() -> Steps[datetime]:
    time = yield fx.Now()
    if not isinstance(time, datetime):
        raise ValueError("the clock must give a datetime with a time zone")
    return time


def is_complete(outcome: fx.Outcome) -> bool:
    """Whether all of a reply landed, as far as its receipt tells. A hidden conflict must not show in it."""
    return not (
        outcome.blocked
        or outcome.withheld
        or any(c.agent_path is not None and not c.overwritten for c in outcome.conflicts)
        or any(note.skipped and note.code != "no_change" for note in outcome.notes)
    )
