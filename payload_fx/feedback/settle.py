"""Takes back the edits that a review rejected."""

from payload_fx.exchange.commit import commit, resubmitted
from payload_fx.feedback.review import Review, outcome_digest
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, total


@total
def settle(outcome: Outcome, review: Review) -> Outcome:
    """The outcome without the edits behind rejected findings, and with all the others.

    An edit behind two findings is withheld if either is rejected, and so is one that stands or falls with it:
    the other half of a move, or all of an atomic reply. It fails with `wrong_review` if the review is of
    another outcome, and as `hand_back` does if the edits that stay would break the schema or a limit.

    >>> payload, reply = {"bio": "word " * 40, "age": 36}, {"updateElements": {"bio": "word", "age": 37}}
    >>> outcome = fx.apply_agent_change_request(payload, reply).unwrap()
    >>> settled = fx.settle(outcome, fx.review_from_answers(outcome, [False]).unwrap()).unwrap()
    >>> [edit.path for edit in settled.edits], [entry.path for entry in settled.withheld]
    (['age'], ['bio'])
    """
    _require_match(outcome, review)
    if outcome.verdicts or not review.verdicts:
        return outcome
    try:
        return commit(resubmitted(outcome), [*zip(outcome.findings, review.verdicts, strict=True)])
    except Refusal as refusal:
        problem, heading = refusal.problem, "without the rejected edits"
        if problem.code == "schema":
            cause = f"{heading}, the others would break the schema"
            raise Refusal.listing("schema", cause, problem.details) from None
        raise Refusal(problem.code, f"{heading}, {problem}") from None


def _require_match(outcome: Outcome, review: object) -> None:
    outcome, review = expect(Outcome, "outcome", outcome), expect(Review, "review", review)
    places = [finding.at for finding in outcome.findings]
    if review.outcome_digest != outcome_digest(outcome) or [v.at for v in review.verdicts] != places:
        raise Refusal("wrong_review", "the review is of another outcome")
    if outcome.verdicts and outcome.verdicts != review.verdicts:
        cause = "the outcome was already settled by another review; settle the original"
        raise Refusal("wrong_review", cause)
