"""The trial's script, against a local server that plays a model with a small one's habits."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

for module in "openai", "pydantic_ai", "jsonpatch":
    pytest.importorskip(module)

from tests.trials.__main__ import main  # noqa: E402

UNQUOTED = json.dumps(
    {"reasoning": "", "operations": [{"op": "set", "path": "status", "value_json": "closed"}]}
)


def answer(request):
    """The status, the message and why it ended."""
    asked = request["messages"][1]["content"]
    if "tools" not in request:
        return 200, {"content": 'It is: [{"op": "replace", "path": "/status", "value": "closed"}]'}, "stop"
    if "priority to 1" in asked:
        return 400, {}, None
    is_cut = "as urgent" in asked
    call = {"name": "change_payload", "arguments": UNQUOTED[:30] if is_cut else UNQUOTED}
    calls = [{"id": "1", "type": "function", "function": call}]
    return 200, {"content": None, "tool_calls": calls}, "length" if is_cut else "tool_calls"


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        status, message, ending = answer(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": ending}
        body = {"id": "1", "object": "chat.completion", "created": 1, "model": "smol", "choices": [choice]}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


def test_a_repair_a_cut_and_a_servers_error_are_each_counted(tmp_path, capsys):
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        Thread(target=server.serve_forever).start()
        try:
            main(
                [
                    f"http://127.0.0.1:{server.server_port}/v1",
                    str(tmp_path),
                    "--only",
                    "text",
                    "number",
                    "boolean",
                ]
            )
        finally:
            server.shutdown()
    assert capsys.readouterr().out.splitlines()[-3:] == [
        "| Agent.run | 3 | 4 | 1 | 1 | 3 | 1 |",
        "| JSON Patch, jsonpatch | 3 | 3 | 3 | 0 | 0 | 1 |",
        "| JSON Patch, hand_back | 3 | 3 | 0 | 0 | 3 | 0 |",
    ]
