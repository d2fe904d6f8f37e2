"""One reply on its way into a stored ledger. It is judged and recorded under the ledger's lock."""

from collections.abc import Callable
from functools import partial

from attrs import evolve, frozen
from returns.result import Failure, Result

from payload_fx.access.policy import Policy
from payload_fx.effects.handlers import run, run_async
from payload_fx.exchange.handoff import lend
from payload_fx.feedback.review import review
from payload_fx.ledger.entry import trail_of
from payload_fx.ledger.events import record_refusal
from payload_fx.ledger.requests import problem_of, require_same
from payload_fx.ledger.value import Ledger, without_repeats
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt
from payload_fx.reading.basis import basis_for
from payload_fx.reading.memory import Memory, Version
from payload_fx.records import unwrap
from payload_fx.replies.unwrap import reply_limits
from payload_fx.session.background import in_background
from payload_fx.session.settings import Settings
from payload_fx.session.shell import Shell, require_function
from payload_fx.store.follower import Appending, Window
from payload_fx.store.landing import NOT_THE_REPLYS, NeedsReview, Reviews, entry_requested
from payload_fx.turns import Turn, turn
from payload_fx.values import ABSENT, Limits, freeze

_ERASED_SINCE = Problem("stale_read", "something was erased since you read the payload; read it again")


@frozen
class Request:
    reply: object
    request_id: str | None
    context: object
    seen: int | None
    reasoning: str | None
    message: str | None
    inspect: Callable[[Outcome], object] | None

    def as_sent(self, limits: Limits) -> "Request":
        """The caller may go on to change its dictionaries while this waits for the lock or a review."""

        def copy(value: object) -> object:
            is_plain = isinstance(value, dict | list)
            return attempt(freeze, value, reply_limits(limits)).value_or(value) if is_plain else value

        return evolve(self, reply=copy(self.reply), context=copy(self.context))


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
        self._shell, self._policy, self._settings = shell, policy, settings
        self._request, self._memory, self._on_landing = request.as_sent(shell.limits), memory, on_landing
        self._basis: Version | None = None
        usual = partial(
            review, reasoning=request.reasoning, message=request.message, on_unanswered=settings.on_unanswered
        )
        self._reviews = Reviews(settings.reviewer if callable(settings.reviewer) else usual, shell.handler)

    def land(self) -> Result[Outcome, Problem]:
        return attempt(self._reviews.repeating, self._attempt)

    async def land_async(self) -> Result[Outcome, Problem]:
        while True:
            try:
                return await in_background(attempt)(self._attempt)
            except NeedsReview as stop:
                asking = self._reviews.asking(stop.outcome)
            if isinstance(asked := await run_async(asking, self._shell.handler), Failure):
                return Failure(asked.failure())

    def _attempt(self) -> Outcome:
        request, follower = self._request, self._shell.follower
        require_function("inspect", request.inspect)
        if not (isinstance(request.reasoning, str | None) and isinstance(request.message, str | None)):
            raise Refusal("bad_option", "`reasoning` and `message` are text")
        if type(request.seen) is int:
            follower.prepare(request.seen)
        elif latest := self._memory.latest:
            follower.prepare(latest.entry)
        with self._shell.writing() as window:
            if earlier := window.requested(request.request_id):
                return self._repeated(earlier)
            if self._rests_on_erased(window):
                # Only the agent's name is kept. Its reply may quote what was erased, and its view is gone.
                unseen = current(window, Policy(agent=self._policy.agent), self._shell)
                self._record_refusal(window, unseen, ABSENT, _ERASED_SINCE)
                judged: Result[Turn, Problem] = Failure(_ERASED_SINCE)
            elif isinstance(judged := attempt(self._judged, window), Failure):
                basis, problem = self._basis or self._memory.latest, judged.failure()
                if basis is not None and problem.code not in NOT_THE_REPLYS:
                    self._record_refusal(window, basis, request.reply, problem)
            else:
                if request.inspect is not None:
                    request.inspect(judged.unwrap().outcome)
                window.add(judged.unwrap().ledger)
        ledger, outcome = unwrap(judged)
        self._on_landing(outcome, ledger.entries[-1].number)
        return outcome

    def _repeated(self, earlier: Ledger) -> Outcome:
        first, latest = entry_requested(earlier, self._request.request_id), self._memory.latest
        if first.kind == "refused" and "reply" not in first.content:
            require_same(first, ("refused",), agent=self._policy.agent, form=self._settings.form)
            raise Refusal.of(problem_of(first))
        # The turn only compares the reply with the entry's, so any payload will do for the hand-off.
        anything = Version(0, lend(None, Policy(agent=self._policy.agent), self._shell.limits))
        outcome = self._turn(earlier, anything).outcome
        # If the first answer was lost, the agent has yet to learn of its change. Where the edits of a late
        # reply were aimed is not stored, so those places count as unread.
        if latest is not None and latest.entry < first.number and first.handed is None:
            self._on_landing(outcome, first.number)
        return outcome

    def _rests_on_erased(self, window: Window) -> bool:
        seen, looks = self._request.seen, self._memory.looks
        numbers = [look.version.entry for look in looks] if seen is None else [seen]
        numbers += [] if self._basis is None else [self._basis.entry]
        return any(type(number) is int and 0 <= number < window.recent.last_erasure for number in numbers)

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
        return self._turn(without_repeats(window.since(self._basis.entry)), self._basis)

    def _turn(self, ledger: Ledger, basis: Version) -> Turn:
        request, given = self._request, self._settings
        program = turn(
            ledger, basis.handoff, request.reply, handed=basis.entry, key=self._shell.secret,
            form=given.form, on_conflict=given.on_conflict, merge_text=given.merge_text, strict=given.strict,
            atomic=given.atomic, analysis=given.analysis, ignore_stray_keys=given.ignore_stray_keys,
            check=given.check, reviewer=self._reviews.known if given.reviewer else False,
            reviewed_by=given.reviewed_by, request_id=request.request_id, context=request.context,
        )  # fmt: skip
        return unwrap(run(program, self._shell.handler))

    def _record_refusal(self, window: Appending, basis: Version, reply: object, problem: Problem) -> None:
        request, given = self._request, self._settings
        recorded = record_refusal(
            window.since(basis.entry), basis.handoff, reply, problem, handed=basis.entry,
            form=given.form, on_conflict=given.on_conflict, merge_text=given.merge_text,
            strict=given.strict, atomic=given.atomic, ignore_stray_keys=given.ignore_stray_keys,
            request_id=request.request_id, context=request.context, **self._shell.stamp(),
        )  # fmt: skip
        window.add(unwrap(recorded))
