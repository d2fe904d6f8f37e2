"""One reply on its way into a stored ledger.

It is judged and recorded under the ledger's lock. If it needs a review, the lock is let go while the decider
is asked, and the reply is then judged again, onto whatever the payload has become. The answers are used
again if the questions are the same.
"""

from collections.abc import Callable, Hashable
from typing import TypedDict, get_args

from attrs import evolve, frozen
from returns.result import Failure, Result, Success

from payload_fx.access.policy import Policy
from payload_fx.edits.rebase import OnConflict
from payload_fx.effects.handlers import run, run_async
from payload_fx.exchange.commit import Check, Options
from payload_fx.exchange.handoff import lend
from payload_fx.feedback.questions import generate_questions
from payload_fx.feedback.review import OnUnanswered, Review, outcome_digest, review
from payload_fx.ledger.entry import trail_of
from payload_fx.ledger.events import record_refusal
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt, expect, require_choice
from payload_fx.program import Program, value_of
from payload_fx.reading.basis import basis_for
from payload_fx.reading.memory import Memory, Version
from payload_fx.records import unwrap
from payload_fx.replies.forms import Form
from payload_fx.session.shell import Shell, in_background, require_function
from payload_fx.store.follower import Appending, Window
from payload_fx.turns import Reviewer, Turn, turn
from payload_fx.values import Json

_MOST_REVIEWS = 5
# These are faults of the host or of the store, and say nothing of the reply.
_NOT_THE_REPLYS = frozenset({
    "bad_clock", "bad_entry", "bad_hash", "bad_mac", "bad_option", "bad_replay", "broken_chain",
    "io_error", "ledger_busy", "ledger_changed", "missing_entry", "missing_ledger", "newer_version",
    "unknown_handoff", "wrong_key", "wrong_review",
})  # fmt: skip


class AgentOptions(TypedDict, total=False):
    form: Form
    merge_text: bool
    on_conflict: OnConflict
    strict: bool
    atomic: bool
    analysis: Thresholds | None
    ignore_stray_keys: bool
    on_unanswered: OnUnanswered
    reviewer: Reviewer | bool
    reviewed_by: str | None
    check: Check | None


@frozen(kw_only=True)
class Settings:
    """`AgentOptions`, with their defaults."""

    form: Form = "operations"
    merge_text: bool = True
    on_conflict: OnConflict = "keep"
    strict: bool = False
    atomic: bool = False
    analysis: Thresholds | None = DEFAULT_THRESHOLDS
    ignore_stray_keys: bool = False
    on_unanswered: OnUnanswered = "accept"
    reviewer: Reviewer | bool = True
    reviewed_by: str | None = None
    check: Check | None = None

    def checked(self, of_session: Check | None) -> "Settings":
        """With the session's check before the agent's own. A bad option is refused before any reply comes."""
        Options(self.form, self.on_conflict, self.strict, self.atomic, self.analysis, self.ignore_stray_keys)
        require_choice("on_unanswered", self.on_unanswered, get_args(OnUnanswered))
        require_function("check", own := self.check)
        require_function("reviewer", None if isinstance(self.reviewer, bool) else self.reviewer)
        if of_session is None or own is None:
            return evolve(self, check=own or of_session)

        def both(before: Json, after: Json) -> str | None:
            return own(before, after) if (objection := of_session(before, after)) is None else objection

        return evolve(self, check=both)


@frozen
class Request:
    reply: object
    request_id: str | None
    context: object
    seen: int | None
    reasoning: str | None
    message: str | None
    inspect: Callable[[Outcome], object] | None


class _NeedsReview(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


def _subject(outcome: Outcome) -> Hashable:
    return generate_questions(outcome), tuple(finding.at for finding in outcome.findings)


def version_at(window: Window, number: int, policy: Policy, shell: Shell) -> Version:
    return Version(number, lend(window.payload_at(number), policy, shell.limits))


def current(window: Window, policy: Policy, shell: Shell) -> Version:
    return Version(window.recent.last.number, lend(window.recent.payload, policy, shell.limits))


class Change:
    def __init__(
        self,
        shell: Shell,
        policy: Policy,
        settings: Settings,
        request: Request,
        memory: Memory,
        on_landing: Callable[[Outcome, int], None],
    ) -> None:
        self._shell, self._policy, self._settings, self._request = shell, policy, settings, request
        self._memory, self._on_landing = memory, on_landing
        self._basis: Version | None = None
        self._reviews: dict[Hashable, Review] = {}

    def land(self) -> Result[Outcome, Problem]:
        while True:
            try:
                return attempt(self._attempt)
            except _NeedsReview as stop:
                asking = self._asking(stop.outcome)
            if isinstance(asked := run(asking, self._shell.handler), Failure):
                return Failure(asked.failure())

    async def land_async(self) -> Result[Outcome, Problem]:
        while True:
            try:
                return await in_background(attempt)(self._attempt)
            except _NeedsReview as stop:
                asking = self._asking(stop.outcome)
            if isinstance(asked := await run_async(asking, self._shell.handler), Failure):
                return Failure(asked.failure())

    def _asking(self, outcome: Outcome) -> Program[None]:
        request, settings = self._request, self._settings
        usual = review(
            outcome,
            reasoning=request.reasoning,
            message=request.message,
            on_unanswered=settings.on_unanswered,
        )
        asked = Program(
            lambda: value_of(settings.reviewer(outcome) if callable(settings.reviewer) else usual)
        )
        return asked.map(lambda given: self._keep(outcome, given))

    def _keep(self, outcome: Outcome, given: Review) -> None:
        if expect(Review, "review", given).outcome_digest != outcome_digest(outcome):
            raise Refusal("wrong_review", "the review is of another outcome")
        self._reviews[_subject(outcome)] = given

    def _answered(self, outcome: Outcome) -> Result[Review, Problem]:
        if (given := self._reviews.get(_subject(outcome))) is not None:
            return Success(evolve(given, outcome_digest=outcome_digest(outcome)))
        if len(self._reviews) < _MOST_REVIEWS:
            raise _NeedsReview(outcome)
        cause = f"others changed what was under review {_MOST_REVIEWS} times; nothing was applied"
        raise Refusal("ledger_busy", cause)

    def _attempt(self) -> Outcome:
        request, follower = self._request, self._shell.follower
        require_function("inspect", request.inspect)
        if not (isinstance(request.reasoning, str | None) and isinstance(request.message, str | None)):
            raise Refusal("bad_option", "`reasoning` and `message` are text")
        if type(request.seen) is int:
            follower.prepare(request.seen)
        elif latest := self._memory.latest:
            follower.prepare(latest.entry)
        with follower.writing() as window:
            if earlier := window.requested(request.request_id):
                # The turn only compares the reply with the entry's, so any payload will do for the hand-off.
                anything = Version(0, lend(None, Policy(agent=self._policy.agent), self._shell.limits))
                return self._turn(earlier, anything).outcome
            self._require_unerased(window)
            judged = attempt(self._judged, window)
            if isinstance(judged, Failure):
                self._record_refusal(window, judged.failure())
            else:
                if request.inspect is not None:
                    request.inspect(judged.unwrap().outcome)
                window.add(judged.unwrap().ledger)
        ledger, outcome = unwrap(judged)
        self._on_landing(outcome, ledger.entries[-1].number)
        return outcome

    def _require_unerased(self, window: Window) -> None:
        """Such a reply is not recorded, since it may quote what was erased."""
        seen, looks = self._request.seen, self._memory.looks
        numbers = [look.version.entry for look in looks] if seen is None else [seen]
        numbers += [] if self._basis is None else [self._basis.entry]
        if any(type(number) is int and 0 <= number < window.recent.last_erasure for number in numbers):
            raise Refusal("stale_read", "something was erased since you read the payload; read it again")

    def _judged(self, window: Window) -> Turn:
        # The basis is chosen once, so that the reply means the same after a review as before it.
        if self._basis is None and self._request.seen is not None:
            self._basis = version_at(window, self._request.seen, self._policy, self._shell)
        elif self._basis is None:
            self._basis = basis_for(
                self._memory,
                current(window, self._policy, self._shell),
                self._request.reply,
                self._settings.form,
                lambda version: trail_of(window.since(version.entry).entries[1:]),
            )
        return self._turn(window.since(self._basis.entry), self._basis)

    def _turn(self, ledger: Ledger, basis: Version) -> Turn:
        request, given = self._request, self._settings
        program = turn(
            ledger, basis.handoff, request.reply, handed=basis.entry, key=self._shell.secret,
            form=given.form, on_conflict=given.on_conflict, merge_text=given.merge_text, strict=given.strict,
            atomic=given.atomic, analysis=given.analysis, ignore_stray_keys=given.ignore_stray_keys,
            check=given.check, reviewer=self._answered if given.reviewer else False,
            reviewed_by=given.reviewed_by, request_id=request.request_id, context=request.context,
        )  # fmt: skip
        return unwrap(run(program, self._shell.handler))

    def _record_refusal(self, window: Appending, problem: Problem) -> None:
        request, given = self._request, self._settings
        basis = self._basis or self._memory.latest
        if basis is not None and problem.code not in _NOT_THE_REPLYS:
            recorded = record_refusal(
                window.since(basis.entry), basis.handoff, request.reply, problem, handed=basis.entry,
                form=given.form, on_conflict=given.on_conflict, merge_text=given.merge_text,
                strict=given.strict, atomic=given.atomic, ignore_stray_keys=given.ignore_stray_keys,
                request_id=request.request_id, context=request.context, **self._shell.stamp(),
            )  # fmt: skip
            window.add(unwrap(recorded))
