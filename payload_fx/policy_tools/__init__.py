"""Questions about policies: why, what is amiss, who may do what, and whether one exceeds another."""

from payload_fx.policy_tools.checking import PolicyIssue, check_policies
from payload_fx.policy_tools.comparing import Widening, widening
from payload_fx.policy_tools.explaining import Explanation, explain
from payload_fx.policy_tools.narrowing import narrow
from payload_fx.policy_tools.table import AccessTable, access_table

__all__ = [
    "AccessTable",
    "Explanation",
    "PolicyIssue",
    "Widening",
    "access_table",
    "check_policies",
    "explain",
    "narrow",
    "widening",
]
