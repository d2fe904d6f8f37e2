"""The recipes as the manual prints them, and what their scripted models do."""

import json
import re
from pathlib import Path

from tests.integrations.samples import EVERYTHING, WRITER, note, ops

PAGE = Path(__file__).parents[2] / "docs" / "recipes.md"

READ = ("read_payload", {})
# Each turn is a list of calls, or words.
WORK = [
    [READ, ("search_payload", {"text": "4111"})],
    [
        ("change_payload", ops(("append", "notes", "first"), ("set", "status", "final"))),
        ("change_payload", note("second")),
    ],
    [("change_payload", {"operations": 1})],
    "Done.",
]


def recipe(heading):
    section = PAGE.read_text(encoding="utf-8").partition(f"## {heading}\n")[2]
    names = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], names)
    return names


def writer(session):
    return session.agent({**WRITER, "agent": "writer"}).unwrap()


def insider(session):
    return session.agent({**EVERYTHING, "agent": "insider"}).unwrap()


def assert_worked(session, requests):
    assert (list(session.payload["notes"]), session.payload["status"]) == (["first", "second"], "draft")
    assert all(
        text in repr(requests[-1]) for text in ("The service was down", "Blocked", "Nothing was applied")
    )
    assert not saw_hidden(requests)


def saw_hidden(requests):
    return "4111-1111" in repr(requests)


def openai_client(kind, turns, finish_reason="stop"):
    """A real client whose transport answers from the script, and the requests that it sends."""
    import httpx2

    requests, remaining = [], iter(turns)

    def answer(request):
        requests.append(json.loads(request.content))
        turn = next(remaining)
        message = {"content": turn} if isinstance(turn, str) else {"tool_calls": calls(turn, len(requests))}
        choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}
        head = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
        return httpx2.Response(200, json={**head, "choices": [choice]})

    http = httpx2.AsyncClient if kind.__name__.startswith("Async") else httpx2.Client
    transport = httpx2.MockTransport(answer)
    return kind(
        api_key="none", base_url="http://127.0.0.1/v1", http_client=http(transport=transport)
    ), requests


def calls(turn, number):
    texts = ((name, args if isinstance(args, str) else json.dumps(args)) for name, args in turn)
    return [
        {"id": f"call_{number}_{position}", "type": "function", "function": {"name": name, "arguments": text}}
        for position, (name, text) in enumerate(texts)
    ]
