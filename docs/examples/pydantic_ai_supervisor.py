"""A pydantic-ai supervisor with two parallel sub-agents.

python docs/examples/pydantic_ai_supervisor.py                  # offline, with scripted replies
python docs/examples/pydantic_ai_supervisor.py openai:MODEL     # needs pydantic-ai's extra for the provider
"""

import json
import sys
from typing import Literal

from pydantic_ai import Agent
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

import payload_fx as fx
from payload_fx.integrations.pydantic_ai import PayloadToolset, SharedPayload

PAYLOAD = {
    "summary": "The checkout service was down for 41 minutes after a certificate expired. " * 4,
    "notes": [],
    "status": "draft",
    "billing": {"card": "4111-1111-1111-1111"},
}
POLICIES = {
    "researcher": {"agent": "researcher", "read": ["summary", "notes", "status"], "write": ["notes:add"]},
    "editor": {"agent": "editor", "read": ["summary", "notes"], "write": ["notes:add", "summary"]},
}


def change(*edits):
    operations = [{"op": op, "path": path, "value_json": json.dumps(value)} for op, path, value in edits]
    return ToolCallPart("change_payload", {"reasoning": "Added a note.", "operations": operations})


# The researcher may not set the status, and the editor cuts the summary short without meaning to.
SCRIPTS = {
    "supervisor": [
        [
            ToolCallPart("delegate", {"agent": "researcher", "task": "Add a note on the cause."}),
            ToolCallPart("delegate", {"agent": "editor", "task": "Add a note on the wording."}),
        ]
    ],
    "researcher": [
        [ToolCallPart("read_payload")],
        [change(("append", "notes", "The renewal job had been disabled."), ("set", "status", "final"))],
    ],
    "editor": [
        [ToolCallPart("read_payload")],
        [change(("append", "notes", "The wording is clear."), ("set", "summary", "The checkout"))],
    ],
}


def scripted(agent):
    turns = iter(SCRIPTS[agent])
    return FunctionModel(lambda messages, info: ModelResponse(next(turns, [TextPart("Done.")])))


def main(model=None):
    shared = SharedPayload(PAYLOAD)
    team = {
        agent: Agent(model or scripted(agent), toolsets=[PayloadToolset(shared, policy)])
        for agent, policy in POLICIES.items()
    }
    supervisor = Agent(model or scripted("supervisor"))

    @supervisor.tool_plain
    async def delegate(agent: Literal["researcher", "editor"], task: str) -> str:
        """Give a task to a sub-agent. Calls in one response run in parallel."""
        await team[agent].run(task)
        # The sub-agent's own words could repeat what only it may read.
        return "Finished."

    supervisor.run_sync(
        "At once, have the researcher add a note on the cause, and the editor one on the wording."
    )

    ledger = shared.ledger
    for entry in ledger.entries[1:]:
        outcome = entry.outcome(fx.payload_at(ledger, entry.number - 1).unwrap()).unwrap()
        print(f"To the {entry.agent}:\n{outcome.receipt}\n")
    print("Notes:", shared.payload["notes"])
    print("Ledger entries verified:", fx.verify(ledger, rejudge=True).unwrap().length)
    return shared


if __name__ == "__main__":
    main(*sys.argv[1:])
