"""Asking whether a suspicious change was meant, and taking it back if it was not."""

from payload_fx.feedback.answers import Answer, DecisionResult
from payload_fx.feedback.effects import Decision, Now, Program
from payload_fx.feedback.follow_up import Feedback, build_unintended_changes_message, process_feedback
from payload_fx.feedback.handlers import Decider, Handler, run, run_async
from payload_fx.feedback.programs import query_agent, review
from payload_fx.feedback.questions import Question, describe_change, generate_questions
from payload_fx.feedback.recording import recorded, rerun
from payload_fx.feedback.settling import settle
from payload_fx.feedback.verdicts import Review, review_from_answers

__all__ = [
    "Answer",
    "Decider",
    "Decision",
    "DecisionResult",
    "Feedback",
    "Handler",
    "Now",
    "Program",
    "Question",
    "Review",
    "build_unintended_changes_message",
    "describe_change",
    "generate_questions",
    "process_feedback",
    "query_agent",
    "recorded",
    "rerun",
    "review",
    "review_from_answers",
    "run",
    "run_async",
    "settle",
]
