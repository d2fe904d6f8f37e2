"""Guards the JSON payload that LLM agents share.

Only the values are loaded with the package. Each other part is loaded when one of its names is first used, so
a program that keeps no ledger, say, does not pay for building the ledger's classes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from payload_fx import pickles
from payload_fx.problems import NoteCode, Problem, ProblemCode
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits

pickles.answer_for_old_modules()

_NAMES_BY_MODULE = {
    "access.policy": "Policy PolicyLike",
    "api": """
        diff digest dumps freeze hand_back hand_back_all hand_off invert loads patch step thaw to_json_patch
    """,
    "edits.edit": "Edit",
    "edits.rebase": "OnConflict",
    "exchange.approve": "approve",
    "exchange.handoff": "Handoff",
    "effects.handlers": "Decider Handler run run_async",
    "effects.recording": "recorded rerun",
    "feedback.answers": "Answer DecisionResult",
    "feedback.questions": "Decision Question describe_change generate_questions",
    "feedback.review": """
        Feedback Review build_unintended_changes_message process_feedback query_agent review
        review_from_answers
    """,
    "feedback.settle": "settle",
    "ledger.blame": "Change blame history",
    "ledger.entry": "Entry Head",
    "ledger.erase": "Erasure erase",
    "ledger.events": "record_approval record_edit record_read record_refusal",
    "ledger.ledger": "next_entry record start_ledger",
    "ledger.replay": "payload_at",
    "ledger.value": "Ledger",
    "ledger.verifying": "verify",
    "ledger.revert": "revert",
    "ledger.what_if": "Divergence what_if",
    "memberjunction": """
        apply_agent_change_request apply_payload_scope apply_sub_agent_change_request
        auto_correct_stray_keys deep_merge extract_downstream_payload merge_upstream_payload
        reverse_payload_scope transform_change_request_paths
    """,
    "outcome.findings": "Finding Thresholds",
    "outcome.outcome": "Outcome",
    "outcome.records": "Approval Blocked Conflict Pending Verdict Withheld",
    "outcome.report": "render",
    "policy_tools.channels": "FlowStep",
    "policy_tools.check": "PolicyIssue check_policies",
    "policy_tools.compare": "Widening widening",
    "policy_tools.explain": "Explanation explain",
    "policy_tools.flows": "Flow flows",
    "policy_tools.narrow": "narrow",
    "policy_tools.table": "AccessTable access_table",
    "program": "Now Program Seed",
    "prompts": "instructions tool_schema",
    "reading.pages": "read",
    "reading.search": "search",
    "replies.forms": "Form",
    "replies.intents": "Note",
    "replies.request.wire": "ChangeRequest",
    "turns": "Turn turn",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from payload_fx.access.policy import Policy, PolicyLike
    from payload_fx.api import (
        diff, digest, dumps, freeze, hand_back, hand_back_all, hand_off, invert, loads, patch, step, thaw,
        to_json_patch,
    )  # fmt: skip
    from payload_fx.edits.edit import Edit
    from payload_fx.edits.rebase import OnConflict
    from payload_fx.effects.handlers import Decider, Handler, run, run_async
    from payload_fx.effects.recording import recorded, rerun
    from payload_fx.exchange.approve import approve
    from payload_fx.exchange.handoff import Handoff
    from payload_fx.feedback.answers import Answer, DecisionResult
    from payload_fx.feedback.questions import Decision, Question, describe_change, generate_questions
    from payload_fx.feedback.review import (
        Feedback, Review, build_unintended_changes_message, process_feedback, query_agent, review,
        review_from_answers,
    )  # fmt: skip
    from payload_fx.feedback.settle import settle
    from payload_fx.ledger.blame import Change, blame, history
    from payload_fx.ledger.entry import Entry, Head
    from payload_fx.ledger.erase import Erasure, erase
    from payload_fx.ledger.events import record_approval, record_edit, record_read, record_refusal
    from payload_fx.ledger.value import Ledger
    from payload_fx.ledger.ledger import next_entry, record, start_ledger
    from payload_fx.ledger.replay import payload_at
    from payload_fx.ledger.verifying import verify
    from payload_fx.ledger.revert import revert
    from payload_fx.ledger.what_if import Divergence, what_if
    from payload_fx.memberjunction import (
        apply_agent_change_request, apply_payload_scope, apply_sub_agent_change_request,
        auto_correct_stray_keys, deep_merge, extract_downstream_payload, merge_upstream_payload,
        reverse_payload_scope, transform_change_request_paths,
    )  # fmt: skip
    from payload_fx.outcome.findings import Finding, Thresholds
    from payload_fx.outcome.outcome import Outcome
    from payload_fx.outcome.records import Approval, Blocked, Conflict, Pending, Verdict, Withheld
    from payload_fx.outcome.report import render
    from payload_fx.policy_tools.channels import FlowStep
    from payload_fx.policy_tools.check import PolicyIssue, check_policies
    from payload_fx.policy_tools.compare import Widening, widening
    from payload_fx.policy_tools.explain import Explanation, explain
    from payload_fx.policy_tools.flows import Flow, flows
    from payload_fx.policy_tools.narrow import narrow
    from payload_fx.policy_tools.table import AccessTable, access_table
    from payload_fx.program import Now, Program, Seed
    from payload_fx.prompts import instructions, tool_schema
    from payload_fx.reading.pages import read
    from payload_fx.reading.search import search
    from payload_fx.replies.forms import Form
    from payload_fx.replies.intents import Note
    from payload_fx.replies.request.wire import ChangeRequest
    from payload_fx.turns import Turn, turn
else:
    # A type checker that saw this function would take any misspelled name for a real one.
    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        found = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return found

    def __dir__() -> list[str]:
        return [*__all__, *(name for name in globals() if name.startswith("__"))]


__all__ = [
    "ABSENT", "AccessTable", "Answer", "Approval", "Blocked", "Change", "ChangeRequest", "Conflict",
    "Decider", "Decision", "DecisionResult", "Divergence", "Edit", "Entry", "Erasure", "Explanation",
    "Feedback", "Finding", "Flow", "FlowStep", "Form", "Handler", "Handoff", "Head", "Json", "JsonList",
    "JsonMap", "Ledger", "Limits", "Note", "NoteCode", "Now", "OnConflict", "Outcome", "Pending", "Policy",
    "PolicyIssue", "PolicyLike", "Problem", "ProblemCode", "Program", "Question", "Review", "Seed",
    "Thresholds", "Turn", "Verdict", "Widening", "Withheld", "access_table", "apply_agent_change_request",
    "apply_payload_scope", "apply_sub_agent_change_request", "approve", "auto_correct_stray_keys", "blame",
    "build_unintended_changes_message", "check_policies", "deep_merge", "describe_change", "diff", "digest",
    "dumps", "erase", "explain", "extract_downstream_payload", "flows", "freeze", "generate_questions",
    "hand_back", "hand_back_all", "hand_off", "history", "instructions", "invert", "loads",
    "merge_upstream_payload", "narrow", "next_entry", "patch", "payload_at", "process_feedback",
    "query_agent", "read", "record", "record_approval", "record_edit", "record_read", "record_refusal",
    "recorded", "render", "rerun", "reverse_payload_scope", "revert", "review", "review_from_answers", "run",
    "run_async", "search", "settle", "start_ledger", "step", "thaw", "to_json_patch", "tool_schema",
    "transform_change_request_paths", "turn", "verify", "what_if", "widening",
]  # fmt: skip
