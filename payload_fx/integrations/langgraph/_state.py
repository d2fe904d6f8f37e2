"""The keys that a graph's state needs. All that they hold is plain JSON."""

from collections.abc import Mapping
from typing import Annotated, NotRequired

# pydantic, which LangGraph describes a state with, refuses the standard TypedDict before Python 3.12.
from typing_extensions import TypedDict

import payload_fx as fx
from payload_fx.integrations._judging import Plain
from payload_fx.integrations.langgraph._packing import unpack


class Sender(TypedDict):
    agent: str | None
    policy_digest: str
    """One node can run under several policies, and each may see only its own receipts."""


class Letter(TypedDict):
    """What one run of a guarded node left for the gate."""

    sender: Sender
    replies: list[Plain]
    """Each is `{"reply": ...}`, or `{"problem": ...}` for one that could not be taken."""
    handoff: NotRequired[Plain]
    form: fx.Form
    message: str | None


class Receipt(Sender):
    text: str
    complete: bool
    problem: str | None
    """The code of the problem, if the reply was refused whole."""


class Judged(TypedDict):
    judged: int


def _deliver(inbox: list[Letter], update: list[Letter] | Judged) -> list[Letter]:
    # The gate removes only what it has read, since a slower branch can deliver in the same step.
    return inbox[update["judged"] :] if isinstance(update, dict) else [*inbox, *update]


class PayloadState(TypedDict, total=False):
    """Use it as a graph's state, or inherit from it."""

    payload: Plain
    inbox: Annotated[list[Letter], _deliver]
    receipts: list[Receipt]
    ledger: list[str]


def payload_in(state: Mapping[str, Plain]) -> Plain:
    if "payload" not in state:
        raise ValueError("there is no `payload`: give the graph one, and reach a guarded node with `send`")
    return {} if state["payload"] is None else unpack(state["payload"])
