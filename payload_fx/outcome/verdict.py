"""The answer to whether a suspicious change was meant."""

from typing import Literal, TypeAlias

from attrs import frozen

from payload_fx.edits.edit import Placed
from payload_fx.places import Location

Status: TypeAlias = Literal["intended", "unintended", "unanswered"]


@frozen(kw_only=True)
class Verdict(Placed):
    question_id: str
    at: Location
    status: Status
    probability: float | None
    explanation: str
    accepted: bool
    """Whether the change stays. For an unanswered question the review's `on_unanswered` decides."""
    reason: str | None = None
    """A code for why the question is unanswered."""
