"""Small graphs for the tests. As a program, it pauses or resumes a thread in a process of its own."""

import json
import sys

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from payload_fx.integrations.langgraph import PayloadState, gate, guard, pack, send, unpack
from tests.integrations.samples import PAYLOAD, WIDE, WRITER, ops, truncation

THREAD = {"configurable": {"thread_id": "1"}}


def saying(reply, policy=WRITER, **options):
    return guard(lambda brief: {"reply": reply}, policy, **options)


def fan_out(nodes, checkpointer=None, **options):
    builder = StateGraph(PayloadState).add_node("gate", gate(**options))
    for name, node in nodes.items():
        builder.add_node(name, node).add_edge(name, "gate")
    builder.add_conditional_edges(START, lambda state: [send(name, state) for name in nodes], list(nodes))
    return builder.compile(checkpointer=checkpointer or InMemorySaver())


def chain(*nodes, state=PayloadState, **options):
    """The nodes in a row, named n0, n1 and so on."""
    builder = StateGraph(state).add_sequence([(f"n{number}", node) for number, node in enumerate(nodes)])
    return builder.add_edge(START, "n0").compile(**{"checkpointer": InMemorySaver(), **options})


def answer(state, intended):
    return Command(resume={q["id"]: intended for q in state["__interrupt__"][0].value["questions"]})


def open_saver(url):
    if url.startswith("postgres"):
        from langgraph.checkpoint.postgres import PostgresSaver

        return PostgresSaver.from_conn_string(url)
    from langgraph.checkpoint.sqlite import SqliteSaver

    return SqliteSaver.from_conn_string(url)


def main(url, thread, answers=None):
    drafted = []

    def editor(brief):
        drafted.append("editor")
        return {"reply": truncation("edited")}

    nodes = {"editor": guard(editor, WRITER), "counter": saying(ops(("append", "notes", [-WIDE, "\0"])))}
    with open_saver(url) as saver:
        saver.setup()
        given = Command(resume=json.loads(answers)) if answers else {"payload": pack({**PAYLOAD, "id": WIDE})}
        state = fan_out(nodes, saver, decider="person").invoke(given, {"configurable": {"thread_id": thread}})
    asked = [pause.value for pause in state.pop("__interrupt__", ())]
    print(json.dumps({**unpack(state), "asked": asked, "drafted": drafted}))


if __name__ == "__main__":
    main(*sys.argv[1:])
