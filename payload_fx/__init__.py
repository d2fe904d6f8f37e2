"""Guards the JSON payload that LLM agents share.

Only the values are loaded with the package. Each other part is loaded when one of its names is first used, so
a program that keeps no ledger, say, does not pay for building the ledger's classes.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from payload_fx.problems import Problem
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits

_NAMES_BY_MODULE = {
    "access.policy": "Policy PolicyLike",
    "analysis.findings": "Finding Thresholds",
    "edits.edit": "Edit",
    "edits.rebase": "OnConflict",
    "exchange.handoff": "Handoff",
    "feedback": """
        Answer Decider Decision DecisionResult Feedback Handler Now Program Question Review
        build_unintended_changes_message describe_change generate_questions process_feedback query_agent
        recorded rerun review review_from_answers run run_async settle
    """,
    "guidance": "instructions to_json_patch tool_schema",
    "ledger": """
        Change Entry Head Ledger blame history next_entry payload_at record revert start_ledger verify
    """,
    "operations.exchange": "hand_back hand_back_all hand_off",
    "operations.manager": """
        apply_agent_change_request apply_payload_scope apply_sub_agent_change_request
        auto_correct_stray_keys deep_merge extract_downstream_payload merge_upstream_payload
        reverse_payload_scope transform_change_request_paths
    """,
    "operations.pipelines": "step",
    "operations.values": "diff digest dumps freeze invert loads patch thaw",
    "outcome.outcome": "Outcome",
    "outcome.refused": "Blocked Conflict Withheld",
    "outcome.report": "render",
    "outcome.verdict": "Verdict",
    "policy_tools": """
        AccessTable Explanation PolicyIssue Widening access_table check_policies explain narrow widening
    """,
    "replies.forms": "Form",
    "replies.notes": "Note",
    "replies.request": "ChangeRequest",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from payload_fx.access.policy import Policy, PolicyLike
    from payload_fx.analysis.findings import Finding, Thresholds
    from payload_fx.edits.edit import Edit
    from payload_fx.edits.rebase import OnConflict
    from payload_fx.exchange.handoff import Handoff
    from payload_fx.feedback import (
        Answer,
        Decider,
        Decision,
        DecisionResult,
        Feedback,
        Handler,
        Now,
        Program,
        Question,
        Review,
        build_unintended_changes_message,
        describe_change,
        generate_questions,
        process_feedback,
        query_agent,
        recorded,
        rerun,
        review,
        review_from_answers,
        run,
        run_async,
        settle,
    )
    from payload_fx.guidance import instructions, to_json_patch, tool_schema
    from payload_fx.ledger import (
        Change,
        Entry,
        Head,
        Ledger,
        blame,
        history,
        next_entry,
        payload_at,
        record,
        revert,
        start_ledger,
        verify,
    )
    from payload_fx.operations.exchange import hand_back, hand_back_all, hand_off
    from payload_fx.operations.manager import (
        apply_agent_change_request,
        apply_payload_scope,
        apply_sub_agent_change_request,
        auto_correct_stray_keys,
        deep_merge,
        extract_downstream_payload,
        merge_upstream_payload,
        reverse_payload_scope,
        transform_change_request_paths,
    )
    from payload_fx.operations.pipelines import step
    from payload_fx.operations.values import diff, digest, dumps, freeze, invert, loads, patch, thaw
    from payload_fx.outcome.outcome import Outcome
    from payload_fx.outcome.refused import Blocked, Conflict, Withheld
    from payload_fx.outcome.report import render
    from payload_fx.outcome.verdict import Verdict
    from payload_fx.policy_tools import (
        AccessTable,
        Explanation,
        PolicyIssue,
        Widening,
        access_table,
        check_policies,
        explain,
        narrow,
        widening,
    )
    from payload_fx.replies.forms import Form
    from payload_fx.replies.notes import Note
    from payload_fx.replies.request import ChangeRequest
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
    "ABSENT",
    "AccessTable",
    "Answer",
    "Blocked",
    "Change",
    "ChangeRequest",
    "Conflict",
    "Decider",
    "Decision",
    "DecisionResult",
    "Edit",
    "Entry",
    "Explanation",
    "Feedback",
    "Finding",
    "Form",
    "Handler",
    "Handoff",
    "Head",
    "Json",
    "JsonList",
    "JsonMap",
    "Ledger",
    "Limits",
    "Note",
    "Now",
    "OnConflict",
    "Outcome",
    "Policy",
    "PolicyIssue",
    "PolicyLike",
    "Problem",
    "Program",
    "Question",
    "Review",
    "Thresholds",
    "Verdict",
    "Widening",
    "Withheld",
    "access_table",
    "apply_agent_change_request",
    "apply_payload_scope",
    "apply_sub_agent_change_request",
    "auto_correct_stray_keys",
    "blame",
    "build_unintended_changes_message",
    "check_policies",
    "deep_merge",
    "describe_change",
    "diff",
    "digest",
    "dumps",
    "explain",
    "extract_downstream_payload",
    "freeze",
    "generate_questions",
    "hand_back",
    "hand_back_all",
    "hand_off",
    "history",
    "instructions",
    "invert",
    "loads",
    "merge_upstream_payload",
    "narrow",
    "next_entry",
    "patch",
    "payload_at",
    "process_feedback",
    "query_agent",
    "record",
    "recorded",
    "render",
    "rerun",
    "reverse_payload_scope",
    "revert",
    "review",
    "review_from_answers",
    "run",
    "run_async",
    "settle",
    "start_ledger",
    "step",
    "thaw",
    "to_json_patch",
    "tool_schema",
    "transform_change_request_paths",
    "verify",
    "widening",
]
