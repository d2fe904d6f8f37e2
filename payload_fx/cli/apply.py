"""`apply`: one reply, through the gate."""

from typing import Annotated

import typer

from payload_fx.cli.inputs import (
    AgentOption,
    PolicyOption,
    ReadOption,
    ScopeOption,
    WriteOption,
    read_bytes,
    read_json,
    read_policy,
    require_one_stdin,
)
from payload_fx.cli.output import FOUND_FAULTS, checked, json_text, show, show_json
from payload_fx.cli.saving import save
from payload_fx.cli.terminal import outcome_lines
from payload_fx.operations.exchange import hand_back, hand_off
from payload_fx.replies.forms import Form


def apply(
    payload: Annotated[str, typer.Argument(metavar="PAYLOAD")],
    reply: Annotated[str, typer.Argument(metavar="REPLY")],
    policy: PolicyOption = None,
    agent: AgentOption = None,
    read: ReadOption = None,
    write: WriteOption = None,
    scope: ScopeOption = None,
    form: Annotated[Form, typer.Option("--form")] = "request",
    as_json: Annotated[bool, typer.Option("--json")] = False,
    output: Annotated[str | None, typer.Option("--output", metavar="FILE")] = None,
    check: Annotated[bool, typer.Option("--check")] = False,
) -> None:
    """Let in what the policy allows of a reply, and report on it."""
    require_one_stdin(payload, reply, policy)
    rules = read_policy(policy, agent, read, write, scope)
    handoff = checked(hand_off(read_json(payload), rules), payload)
    outcome = checked(hand_back(handoff, read_bytes(reply), form=form), reply)
    if output is not None:
        save(output, json_text(outcome.payload))
    if as_json:
        show_json(outcome.to_json())
    else:
        show(outcome_lines(outcome))
    if check and (outcome.blocked or outcome.findings):
        raise typer.Exit(FOUND_FAULTS)
