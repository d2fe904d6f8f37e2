"""What a session and `apply` share when they land a reply under a lock.

Other writers must not wait for a model or a person. So a turn that needs a review is broken off, the question
is asked with the lock let go, and the reply is judged again, onto whatever the payload has become. The
answers are used again if the questions are the same.
"""

from collections.abc import Callable, Hashable
from typing import TypeVar

from attrs import evolve
from returns.result import Result, Success

from payload_fx.effects.handlers import Handler, run
from payload_fx.feedback.questions import generate_questions
from payload_fx.feedback.review import Review, outcome_digest
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, expect
from payload_fx.program import Program, value_of
from payload_fx.records import unwrap
from payload_fx.turns import Reviewer

T = TypeVar("T")

NOT_THE_REPLYS = frozenset({
    "bad_clock", "bad_entry", "bad_hash", "bad_mac", "bad_option", "bad_replay", "broken_chain",
    "io_error", "ledger_busy", "ledger_changed", "missing_entry", "missing_ledger", "newer_version",
    "unknown_handoff", "wrong_key", "wrong_review",
})  # fmt: skip
"""Faults of the host or of the store. They say nothing of a reply, so it is not recorded as refused."""

_MOST_REVIEWS = 5


class NeedsReview(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Reviews:
    """The answers that have been given about one reply."""

    def __init__(self, reviewer: Reviewer, handler: Handler) -> None:
        self._reviewer, self._handler = reviewer, handler
        self._given: dict[Hashable, Review] = {}

    def known(self, outcome: Outcome) -> Result[Review, Problem]:
        """The reviewer for a turn that holds a lock. It raises `NeedsReview` in place of asking."""
        if (given := self._given.get(_subject(outcome))) is not None:
            return Success(evolve(given, outcome_digest=outcome_digest(outcome)))
        if len(self._given) < _MOST_REVIEWS:
            raise NeedsReview(outcome)
        cause = f"others changed what was under review {_MOST_REVIEWS} times; nothing was applied"
        raise Refusal("ledger_busy", cause)

    def asking(self, outcome: Outcome) -> Program[None]:
        def keep(given: Review) -> None:
            if expect(Review, "review", given).outcome_digest != outcome_digest(outcome):
                raise Refusal("wrong_review", "the review is of another outcome")
            self._given[_subject(outcome)] = given

        return Program(lambda: value_of(self._reviewer(outcome))).map(keep)

    def repeating(self, locked_step: Callable[[], T]) -> T:
        """Run a step until it no longer breaks off for a review."""
        while True:
            try:
                return locked_step()
            except NeedsReview as stop:
                asking = self.asking(stop.outcome)
            unwrap(run(asking, self._handler))


def entry_requested(ledger: Ledger, request_id: str | None) -> Entry:
    return next(entry for entry in ledger.entries if entry.request_id == request_id)


def _subject(outcome: Outcome) -> Hashable:
    return generate_questions(outcome), tuple(finding.at for finding in outcome.findings)
