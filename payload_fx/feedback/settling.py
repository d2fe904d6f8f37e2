"""Taking back the edits that a review rejected."""

from collections.abc import Sequence

from attrs import evolve

from payload_fx.access.disclosure import Lookout
from payload_fx.access.policy import guard_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.exchange.schema import require_schema
from payload_fx.feedback.verdicts import Review, outcome_digest
from payload_fx.outcome.outcome import Outcome, checked_outcome
from payload_fx.outcome.records import Conflict, Withheld
from payload_fx.problems import Refusal, total
from payload_fx.values import STORED_LIMITS, equal


@total
def settle(outcome: Outcome, review: Review) -> Outcome:
    """The outcome without the edits behind rejected findings, and with all the others.

    An edit behind two findings is withheld if either is rejected. It fails if the edits that stay
    would break the policy's schema without the others.
    """
    _require_match(outcome, review)
    if outcome.verdicts:
        return outcome
    rejected = {
        position
        for finding, verdict in zip(outcome.findings, review.verdicts, strict=True)
        if not verdict.accepted
        for position in finding.edits
    }
    if not rejected:
        return evolve(outcome, verdicts=review.verdicts)
    # Paths in edits are positions in `before`, so any subset of them still means the same list items.
    kept = {old: edit for old, edit in enumerate(outcome.edits) if old not in rejected}
    withheld = [edit for old, edit in enumerate(outcome.edits) if old in rejected]
    renumbered = {old: new for new, old in enumerate(kept)}
    guard = guard_of(outcome.policy, STORED_LIMITS)
    lookout = Lookout(outcome.before, guard)
    payload = patch(outcome.before, kept.values())
    try:
        require_schema(outcome.before, tuple(kept.values()), payload, guard)
    except Refusal as refusal:
        heading = "without the rejected edits, the others would break the schema"
        raise Refusal.listing("schema", heading, refusal.problem.details or [refusal.problem]) from None
    return evolve(
        outcome,
        payload=payload,
        edits=tuple(kept.values()),
        withheld=tuple(Withheld(edit, lookout.name_for_agent(edit.at)[0]) for edit in withheld),
        conflicts=tuple(_after_withholding(conflict, withheld) for conflict in outcome.conflicts),
        findings=tuple(
            evolve(finding, edits=tuple(renumbered[old] for old in finding.edits if old in renumbered))
            for finding in outcome.findings
        ),
        verdicts=review.verdicts,
    )


def _require_match(outcome: Outcome, review: object) -> None:
    checked_outcome(outcome)
    if not isinstance(review, Review):
        raise Refusal("bad_option", "`review` is the Review that `run` gave, taken out of its Result")
    places = [finding.at for finding in outcome.findings]
    if review.outcome_digest != outcome_digest(outcome) or [v.at for v in review.verdicts] != places:
        raise Refusal("wrong_review", "the review is of another outcome")
    if outcome.verdicts and outcome.verdicts != review.verdicts:
        raise Refusal(
            "wrong_review", "the outcome was already settled by another review; settle the original"
        )


def _after_withholding(conflict: Conflict, withheld: Sequence[Edit]) -> Conflict:
    """An edit that was forced over someone else's change and then withheld has overwritten nothing."""
    if conflict.overwritten and any(_is_carried_form(conflict.edit, edit) for edit in withheld):
        return evolve(conflict, overwritten=False)
    return conflict


def _is_carried_form(sent: Edit, carried: Edit) -> bool:
    """Carrying an edit onto a newer payload can shift its indices, but not its keys or its value."""
    sent_keys, carried_keys = ([s if isinstance(s, str) else None for s in e.at] for e in (sent, carried))
    return sent_keys == carried_keys and equal(sent.after, carried.after)
