"""What a review means for the host's next step, and for the agent's."""

from attrs import frozen

from payload_fx.feedback.verdicts import Review
from payload_fx.outcome.records import Verdict
from payload_fx.problems import raising, require_instance
from payload_fx.records import Record


@frozen
class Feedback(Record):
    derived = ("requires_revision",)

    accepted_paths: tuple[str, ...]
    rejected_paths: tuple[str, ...]

    @property
    def requires_revision(self) -> bool:
        return bool(self.rejected_paths)


@raising
def process_feedback(review: Review) -> Feedback:
    require_instance("review", review, Review)
    return Feedback(
        accepted_paths=tuple(verdict.path for verdict in review.verdicts if verdict.accepted),
        rejected_paths=tuple(verdict.path for verdict in review.verdicts if not verdict.accepted),
    )


@raising
def build_unintended_changes_message(review: Review) -> str | None:
    """The text for an agent whose rejected changes were kept. After `settle`, send the receipt instead."""
    require_instance("review", review, Review)
    doubted = [
        f"- {question.description} ({_doubt(verdict)})"
        for question, verdict in zip(review.questions, review.verdicts, strict=False)
        if not verdict.accepted
    ]
    if not doubted:
        return None
    return "\n".join(
        [
            "These changes from your last step may not have been intended:",
            *doubted,
            "Nothing was reverted: the payload holds these changes now.",
            "If you meant a change, confirm it. If not, rebuild the content from your sources: "
            "send removed keys under `newElements`, and shortened values in full under `updateElements`.",
        ]
    )


def _doubt(verdict: Verdict) -> str:
    # Why a question went unanswered is the host's business: it can quote a provider's error.
    if verdict.probability is None:
        return "it could not be confirmed"
    return f"probability that it was intended: {verdict.probability:.2f}"
