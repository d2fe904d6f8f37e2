"""What a person is asked about a tool call, and what their approval then covers.

pydantic-ai's approval is one yes for the whole call. The payload may have changed by the time that it comes,
so it is taken to cover only the questions that were put.
"""

from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen
from pydantic_ai import RunContext
from returns.result import Success

import payload_fx as fx
from payload_fx.exchange.approve import require_person
from payload_fx.integrations._judge import Plain, must
from payload_fx.problems import attempt


def request_for(
    outcome: fx.Outcome, questions: Sequence[fx.Question], *, with_pending: bool
) -> dict[str, Plain]:
    """The metadata of an approval request."""
    return {
        "agent": outcome.agent,
        "questions": [{"id": q.id, "path": q.path, "text": q.text} for q in questions],
        "pending": [
            {"path": held.path, "text": held.message, "edits": [edit.to_json() for edit in held.edits]}
            for held in (_every_hold(outcome) if with_pending else ())
        ],
    }


def _every_hold(outcome: fx.Outcome) -> Iterator[fx.Pending]:
    """Also those of rules that would hold the edits next, since a call is approved only once."""
    for held in outcome.pending:
        yield held
        trial = fx.approve(outcome, held.id, by=f"not {outcome.agent}")
        if isinstance(trial, Success):
            yield from _every_hold(trial.unwrap())


@frozen
class Consent:
    questions: frozenset[tuple[str, str]] = frozenset()
    holds: frozenset[tuple[str, str]] = frozenset()
    """Each is a path and the text that was shown."""
    by: object = None

    @staticmethod
    def to(request: Mapping[str, Plain], ctx: RunContext[object]) -> "Consent":
        def shown(kind: str) -> frozenset[tuple[str, str]]:
            return frozenset((item["path"], item["text"]) for item in request.get(kind, ()))

        # Recent versions of pydantic-ai keep `DeferredToolResults.answered_by` under a private name.
        by = metadata_of(ctx).get("by") or getattr(ctx, "_answered_by", None)
        return Consent(shown("questions"), shown("pending"), by)

    def answers(self, outcome: fx.Outcome) -> list[bool]:
        return [(q.path, q.text) in self.questions for q in fx.generate_questions(outcome)]

    def covered(self, outcome: fx.Outcome) -> list[fx.Pending]:
        return [held for held in outcome.pending if (held.path, held.message) in self.holds]

    def approver(self, agent: str | None) -> str:
        if self.by is None:
            example = 'DeferredToolResults(approvals=..., metadata={call_id: {"by": "Ann"}})'
            raise ValueError(f"a rule holds these edits, so say who approves them: {example}")
        must(attempt(require_person, self.by, agent))
        return str(self.by)


def metadata_of(ctx: RunContext[object]) -> Mapping[str, Plain]:
    """What the host sent with its approval."""
    metadata = getattr(ctx, "tool_call_metadata", None)
    return metadata if isinstance(metadata, Mapping) else {}
