"""A LangGraph supervisor with two parallel sub-agents.

python docs/examples/langgraph_supervisor.py                  # offline, with scripted replies
python docs/examples/langgraph_supervisor.py openai:MODEL     # needs langchain and the provider's package
"""

import json
import sys

from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph

import payload_fx as fx
from payload_fx.integrations.langgraph import PayloadState, gate, guard, send

PAYLOAD = {
    "summary": "The checkout service was down for 41 minutes after a certificate expired. " * 4,
    "notes": [],
    "status": "draft",
    "billing": {"card": "4111-1111-1111-1111"},
}
POLICIES = {
    "researcher": {"read": ["summary", "notes", "status"], "write": ["notes:add"]},
    "editor": {"read": ["summary", "notes"], "write": ["notes:add", "summary"]},
}
TASKS = {"researcher": "Add a note on the cause.", "editor": "Add a note on the wording."}

# The researcher may not set the status, and the editor cuts the summary short without meaning to.
SCRIPTS = {
    "researcher": [("append", "notes", "The renewal job had been disabled."), ("set", "status", "final")],
    "editor": [("append", "notes", "The wording is clear."), ("set", "summary", "The checkout")],
}


def chat_model(name, agent):
    if name is not None:
        from langchain.chat_models import init_chat_model

        return init_chat_model(name)
    operations = [{"op": op, "path": path, "value_json": json.dumps(v)} for op, path, v in SCRIPTS[agent]]
    call = {
        "id": "1",
        "name": "change_payload",
        "args": {"reasoning": "Added a note.", "operations": operations},
    }
    return GenericFakeChatModel(messages=iter([AIMessage("", tool_calls=[call])]))


def supervisor(state):
    return [send(agent, state, task=task) for agent, task in TASKS.items()]


def build(model=None):
    builder = StateGraph(PayloadState)
    builder.add_node("gate", gate())
    for agent, policy in POLICIES.items():
        builder.add_node(agent, guard(chat_model(model, agent), policy))
        builder.add_edge(agent, "gate")
    builder.add_conditional_edges(START, supervisor, list(POLICIES))
    return builder.compile(checkpointer=InMemorySaver())


def main(model=None):
    state = build(model).invoke({"payload": PAYLOAD}, {"configurable": {"thread_id": "incident"}})
    for receipt in state["receipts"]:
        print(f"To the {receipt['agent']}:\n{receipt['text']}\n")
    print("Notes:", state["payload"]["notes"])
    print("Ledger entries verified:", fx.verify(state["ledger"], rejudge=True).unwrap().length)
    return state


if __name__ == "__main__":
    main(*sys.argv[1:])
