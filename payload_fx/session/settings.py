"""The options of `Session.agent`."""

from typing import TypedDict, get_args

from attrs import evolve, frozen

from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.commit import Check, Options
from payload_fx.feedback.review import OnUnanswered
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.problems import require_choice
from payload_fx.replies.forms import Form
from payload_fx.session.shell import require_function
from payload_fx.turns import Reviewer
from payload_fx.values import Json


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
