"""The graph and the agent that the release paused, and that the tests resume."""

import json

PAYLOAD = {"notes": [], "summary": "The service was down. " * 6, "card": "4111", "big": 2**70, "rate": 12.0}
POLICY = {"read": ["notes", "summary"], "write": ["notes:add", "summary"]}
THREAD = {"configurable": {"thread_id": "1"}}


def reply(note, summary=None):
    rows = [{"op": "append", "path": "notes", "value_json": json.dumps(note)}]
    if summary:
        rows.append({"op": "set", "path": "summary", "value_json": json.dumps(summary)})
    return {"reasoning": "Added a note.", "operations": rows}


def graph(connection):
    """One agent's reply lands. Two more then reply in parallel, and the second of those is flagged."""
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import START, StateGraph

    from payload_fx.integrations.langgraph import PayloadState, gate, guard

    builder = StateGraph(PayloadState)
    builder.add_node("opener", guard(lambda brief: {"reply": reply("opened")}, POLICY))
    builder.add_node("checker", guard(lambda brief: {"reply": reply("checked")}, POLICY))
    builder.add_node("writer", guard(lambda brief: {"reply": reply("written", "The")}, POLICY))
    builder.add_node("first_gate", gate())
    builder.add_node("gate", gate(decider="person"))
    builder.add_edge(START, "opener").add_edge("opener", "first_gate")
    for node in ("checker", "writer"):
        builder.add_edge("first_gate", node).add_edge(node, "gate")
    return builder.compile(checkpointer=SqliteSaver(connection))


def agent(shared, *calls):
    """Its model makes each tool call, given as a name, arguments and an id, and then ends the run."""
    from pydantic_ai import Agent, DeferredToolRequests
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from payload_fx.integrations.pydantic_ai import PayloadToolset

    parts = iter([*(ToolCallPart(*call) for call in calls), TextPart("Done.")])
    model = FunctionModel(lambda messages, info: ModelResponse([next(parts)]))
    return Agent(model, toolsets=[PayloadToolset(shared, POLICY)], output_type=[str, DeferredToolRequests])
