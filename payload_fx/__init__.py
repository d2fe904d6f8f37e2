"""Guards the JSON payload that LLM agents share."""

from payload_fx.access.policy import Policy
from payload_fx.analysis.findings import Finding, Thresholds
from payload_fx.edits.edit import Edit
from payload_fx.exchange.handoff import Handoff
from payload_fx.feedback import *
from payload_fx.guidance import *
from payload_fx.ledger import *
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
from payload_fx.operations.values import diff, digest, freeze, invert, loads, patch
from payload_fx.outcome.outcome import Applied, Outcome
from payload_fx.outcome.refused import Blocked, Conflict, Withheld
from payload_fx.outcome.report import render
from payload_fx.outcome.verdict import Verdict
from payload_fx.policy_tools import *
from payload_fx.problems import Problem
from payload_fx.replies.forms import Form
from payload_fx.replies.notes import Note
from payload_fx.replies.request import ChangeRequest
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits, dumps, thaw
