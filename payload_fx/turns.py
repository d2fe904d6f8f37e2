"""One step as one program: judge a reply, review what looks like an accident, settle, and record.

Every host runs this: the command line, both frameworks, and your own loop. What is left to a host is where
the ledger is kept, and who answers the review.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from returns.result import Result

from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.commit import Check, Options, require_check
from payload_fx.exchange.handoff import Handoff
from payload_fx.feedback.questions import Question, generate_questions
from payload_fx.feedback.review import OnUnanswered, Review, check_request, review, review_from_answers
from payload_fx.feedback.settle import settle
from payload_fx.ledger.append import Stamp, check_stamp
from payload_fx.ledger.format1 import Key
from payload_fx.ledger.late import hand_back_at_head
from payload_fx.ledger.ledger import extend, model_of
from payload_fx.ledger.replay import outcome_at
from payload_fx.ledger.requests import problem_of, reply_in, require_same_reply
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, expect
from payload_fx.program import Program, Runnable, Steps, as_program, now, seed, value_of
from payload_fx.records import unwrap
from payload_fx.replies.forms import Form

Reviewer: TypeAlias = Callable[[Outcome], Runnable[Review] | Result[Review, Problem]]


class Turn(NamedTuple):
    """The ledger with one more entry, and the outcome that this entry records."""

    ledger: Ledger
    outcome: Outcome


@as_program
def turn(
    ledger: Ledger,
    handoff: Handoff,
    reply: object,
    *,
    form: Form = "request",
    check: Check | None = None,
    on_conflict: OnConflict = "keep",
    merge_text: bool = False,
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    ignore_stray_keys: bool = False,
    reasoning: str | None = None,
    message: str | None = None,
    on_unanswered: OnUnanswered = "accept",
    reviewer: Reviewer | bool = True,
    key: Key = None,
    request_id: str | None = None,
    context: object = None,
    reviewed_by: str | None = None,
    handed: int | None = None,
) -> Steps[Turn]:
    """Take one reply onto a ledger. Give the program to `run` or `run_async`, which answer with a `Turn`.

    A late reply is followed through the entries since its hand-off. Suspicious changes go to `review`, with
    `reasoning`, `message` and `on_unanswered`. A `reviewer`, or `False` for none, excludes those three.
    It fails as `hand_back`, `settle` and `record` do, or with `check_failed`, and then nothing is recorded.

    Format 2 keeps `context`, and `reviewed_by` if there was a review. A repeated `request_id` gives the
    ledger as it is, with the first outcome. `handed` is the entry whose payload was handed off, if you know.

    >>> ledger = fx.start_ledger({"status": "new"}, at="2026-01-01T00:00:00Z").unwrap()
    >>> handoff = fx.hand_off(ledger.payload, {"read": ["*"], "write": ["status"]}).unwrap()
    >>> ledger, outcome = fx.run(fx.turn(ledger, handoff, {"status": "open"}, form="partial")).unwrap()
    >>> fx.thaw(ledger.payload), outcome.complete
    ({'status': 'open'}, True)
    """
    options = Options(form, on_conflict, strict, atomic, analysis, ignore_stray_keys, merge_text)
    if not (callable(check) or check is None) or not (callable(reviewer) or isinstance(reviewer, bool)):
        raise Refusal("bad_option", "`check` is a function or None, and `reviewer` a function or a boolean")
    if reviewer is not True and (reasoning, message, on_unanswered) != (None, None, "accept"):
        cause = "give `reasoning`, `message` and `on_unanswered` to the `reviewer`: step(review, message=...)"
        raise Refusal("bad_option", cause)
    # Nobody should be asked about a reply that could not be recorded.
    stamp = Stamp(None, key, None, request_id, context, reviewed_by)
    check_stamp(expect(Ledger, "ledger", ledger).entries[-1], stamp)
    if first := ledger._requested(request_id):
        sent = reply_in(reply, expect(Handoff, "handoff", handoff).limits)
        require_same_reply(first, handoff.policy.agent, form, sent)
        if first.kind == "refused":
            raise Refusal.of(problem_of(first))
        return Turn(ledger, outcome_at(ledger, first.number))
    outcome, reviewed = hand_back_at_head(ledger, handoff, reply, options, handed), None
    check_request(outcome, on_unanswered)
    if outcome.requires_feedback and reviewer:
        usual = review(outcome, reasoning=reasoning, message=message, on_unanswered=on_unanswered)
        reviewed = yield from value_of(reviewer(outcome) if callable(reviewer) else usual)
        outcome = unwrap(settle(outcome, reviewed))
    require_check(check, outcome)
    at = yield from now()
    salt = (yield from seed()) if ledger.format == 2 else None
    stamp = Stamp(
        at, key, salt, request_id, context, *((reviewed_by, model_of(reviewed)) if reviewed else ())
    )
    return Turn(extend(ledger, outcome, stamp, handed=handed, strict=strict), outcome)


def asking_once(ask: Callable[[Outcome], Program[Review]]) -> Callable[[Outcome], Program[Review]]:
    """For a host that runs a turn again because the ledger moved on: nobody is asked the same thing twice."""
    answered: dict[tuple[Question, ...], Review] = {}

    def steps(outcome: Outcome) -> Steps[Review]:
        questions = generate_questions(outcome)
        if (last := answered.get(questions)) is None:
            answered[questions] = yield from value_of(ask(outcome))
            return answered[questions]
        return unwrap(review_from_answers(outcome, last.decision, on_unanswered=last.on_unanswered))

    return lambda outcome: Program(lambda: steps(outcome))
