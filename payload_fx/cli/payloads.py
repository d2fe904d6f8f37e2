"""`view` and `diff`."""

from typing import Annotated

import typer

from payload_fx import api
from payload_fx.api import hand_off
from payload_fx.cli.files import (
    AgentOption,
    PolicyOption,
    ReadOption,
    ScopeOption,
    WriteOption,
    read_json,
    read_policy,
    require_one_stdin,
)
from payload_fx.cli.output import aligned, checked, show, show_json
from payload_fx.outcome.report import edit_line
from payload_fx.records import exact_json


def view(
    payload: Annotated[str, typer.Argument(metavar="PAYLOAD", help="The payload, as JSON.")],
    policy: PolicyOption = None,
    agent: AgentOption = None,
    read: ReadOption = None,
    write: WriteOption = None,
    scope: ScopeOption = None,
) -> None:
    """Print what an agent would be shown."""
    require_one_stdin(payload, policy)
    rules = read_policy(policy, agent, read, write, scope)
    show_json(checked(hand_off(read_json(payload), rules), payload).view)


def diff(
    before: Annotated[str, typer.Argument(metavar="BEFORE", help="The older document.")],
    after: Annotated[str, typer.Argument(metavar="AFTER", help="The newer document.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the edits as JSON, with whole values.")
    ] = False,
) -> None:
    """Print the edits that lead from one JSON document to another."""
    require_one_stdin(before, after)
    edits = checked(api.diff(read_json(before), read_json(after)), after)
    if as_json:
        show_json([exact_json(edit) for edit in edits])
    else:
        show(aligned([edit_line(edit, with_values=True) for edit in edits]) if edits else ["No differences."])
