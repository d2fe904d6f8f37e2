"""The `mcp` command: one agent's tools, served to an MCP client on standard input and output."""

import os
from contextlib import ExitStack
from functools import partial
from typing import Annotated

from returns.result import Failure

from payload_fx.access.policy import Policy, guard_of
from payload_fx.agents.tools import Tools, Worker
from payload_fx.api import hand_off
from payload_fx.cli import files, options
from payload_fx.cli.file_agent import FileAgent
from payload_fx.cli.ledgers import id_to_write, ledger_key
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, checked, complain, name_file
from payload_fx.reading.pages import DEFAULT_BUDGET, ENOUGH
from payload_fx.session import Session
from payload_fx.store.opening import without_password
from payload_fx.values import DEFAULT_LIMITS

_PAYLOAD = argument("PAYLOAD", "The payload's file. With --ledger, it only starts a ledger that is missing.")
_LEDGER = option("--ledger LEDGER", "Keep the payload in this ledger: a file, or a database's URL.")
_ID = option("--id ID", "Which ledger of a database.", is_text=True)
_BUDGET = option("--budget N", "The most characters that a read or a search gives.", least=ENOUGH)


def mcp(
    payload: Annotated[str, _PAYLOAD],
    policy: options.PolicyFile = None,
    agent: options.Agent = None,
    read: options.Read = None,
    write: options.Write = None,
    scope: options.Scope = None,
    ledger: Annotated[str | None, _LEDGER] = None,
    id: Annotated[str | None, _ID] = None,
    budget: Annotated[int, _BUDGET] = DEFAULT_BUDGET,
    record_reads: Annotated[bool, option("--record-reads", "Put each read in the ledger too.")] = False,
) -> None:
    """Serve one agent's tools to an MCP client: read, search and change."""
    if STANDARD_STREAM in (payload, policy, ledger):
        raise BadInput("the client speaks on standard input, so no file can be `-`")
    if record_reads and ledger is None:
        raise BadInput("--record-reads writes to a ledger, so it needs --ledger")
    try:
        from payload_fx.agents.mcp_server import serve
    except ImportError:
        raise BadInput(
            "this needs the `mcp` extra. In a clone of payload_fx, run: pip install '.[mcp]'"
        ) from None
    rules = files.read_policy(policy, agent, read, write, scope)
    with ExitStack() as stack:
        worker: Worker
        if ledger is None:
            worker = _on_file(payload, rules, policy, id)
        else:
            session = stack.enter_context(_opened(payload, ledger, id_to_write(ledger, id), record_reads))
            checked(hand_off(session.payload, rules), without_password(ledger))
            worker = checked(session.agent(rules), without_password(ledger))
        serve(Tools(worker, budget=budget), lambda problem: complain(str(problem)))


def _on_file(payload: str, rules: Policy, policy_file: str | None, id: str | None) -> FileAgent:
    if id is not None:
        raise BadInput("--id picks a ledger, so it needs --ledger")
    if any(rule.otherwise == "ask" for rule in guard_of(rules, DEFAULT_LIMITS).rules):
        raise BadInput(
            "the policy asks a person to approve some changes, which wait in a ledger; give --ledger"
        )
    if files.is_same_file(payload, policy_file):
        raise BadInput(
            f"{name_file(payload)}: this is the policy too, so the agent could change its own grants"
        )
    if os.path.exists(payload) and not os.path.isfile(payload):
        raise BadInput(f"{name_file(payload)}: it is not a regular file")
    return FileAgent(payload, rules)


def _opened(payload: str, ledger: str, id: str, record_reads: bool) -> Session:
    """The ledger is the truth, so the payload's file is read only if there is none yet."""
    if files.is_same_file(payload, ledger):
        raise BadInput(f"{name_file(ledger)}: the ledger needs a file of its own")
    start = partial(Session.open, store=ledger, id=id, key=ledger_key(), record_reads=record_reads)
    opened = start()
    if isinstance(opened, Failure) and opened.failure().code == "missing_ledger":
        opened = start(files.read_json(payload))
    return checked(opened, without_password(ledger))
