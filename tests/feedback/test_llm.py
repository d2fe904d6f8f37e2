import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path

import pytest

from payload_fx.deciders import by_llm
from payload_fx.testing.feedback import FakeClock
from tests.feedback.outcomes import reasons, reviewed, truncated

needs_extra = pytest.mark.skipif(
    not (find_spec("pydantic_ai") and find_spec("openai")), reason="the `llm` extra is not installed"
)
REAL_URL = os.environ.get("PAYLOAD_FX_LLM_URL")


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        if self.server.on_stall:
            self.server.on_stall()
            if self.rfile.read(1) == b"":
                self.server.hung_up.set()
            return
        status, reply = self.server.reply
        data = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.requests, server.on_stall, server.hung_up = [], None, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def completion(content=None, **message):
    choice = {
        "index": 0,
        "finish_reason": "stop",
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 11, "completion_tokens": 5, "total_tokens": 16}
    head = {"id": "1", "object": "chat.completion", "created": 1, "model": "served"}
    return 200, {**head, "choices": [choice], "usage": usage}


def probabilities(review):
    return [verdict.probability for verdict in review.verdicts]


@needs_extra
def test_one_request_with_an_enforced_integer_scale(server, run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    server.reply = completion('{"change_1": 90, "change_2": 5}')
    review = reviewed(truncated(2), by_llm("small", base_url=server.url), run=run, reasoning="Shortened it.")
    assert probabilities(review) == [0.9, 0.05]
    assert (review.decision.model, review.decision.usage["input_tokens"]) == ("served", 11)
    [(headers, body)] = server.requests
    field = body["response_format"]["json_schema"]["schema"]["properties"]["change_2"]
    assert (field["type"], field["minimum"], field["maximum"]) == ("integer", 0, 100)
    assert (body["model"], body["temperature"]) == ("small", 0.1)
    assert "Shortened it." in json.dumps(body)
    assert "Confidential" not in json.dumps(body)
    assert "meant-for-openai" not in str(headers)


@needs_extra
def test_by_name_with_a_key_and_more_than_once(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.reply = completion('{"change_1": 70}')
    decide = by_llm("openai-chat:gpt-4o-mini", api_key="mine")
    assert [probabilities(reviewed(truncated(), decide)) for _ in range(2)] == [[0.7], [0.7]]
    assert server.requests[0][0]["Authorization"] == "Bearer mine"


@needs_extra
def test_a_model_that_is_given_answers_in_one_run_after_another(server, monkeypatch):
    from pydantic_ai.models import infer_model

    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "mine")
    monkeypatch.setattr(Endpoint, "protocol_version", "HTTP/1.1")  # Keeps the connection open.
    server.reply = completion('{"change_1": 70}')
    decide = by_llm(infer_model("openai-chat:gpt-4o-mini"))
    assert [probabilities(reviewed(truncated(), decide)) for _ in range(3)] == [[0.7]] * 3


@needs_extra
def test_a_reasoning_model_has_a_cost_and_is_sent_no_temperature(server, monkeypatch, recwarn):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    status, body = completion('{"change_1": 70}')
    server.reply = status, {**body, "model": "gpt-5-mini"}
    assert reviewed(truncated(), by_llm("openai-chat:gpt-5-mini", api_key="mine")).decision.cost > 0
    assert not any("temperature" in str(warning.message) for warning in recwarn)


@needs_extra
def test_tool_and_prompted_output(server):
    call = {
        "id": "c",
        "type": "function",
        "function": {"name": "likelihoods", "arguments": '{"change_1": 20}'},
    }
    server.reply = completion(tool_calls=[call])
    assert probabilities(reviewed(truncated(), by_llm("m", base_url=server.url, output="tool"))) == [0.2]
    server.reply = completion('Sure:\n```json\n{"change_1": 30}\n```')
    assert probabilities(reviewed(truncated(), by_llm("m", base_url=server.url, output="prompted"))) == [0.3]
    assert "tools" in server.requests[0][1]
    assert "change_1" in json.dumps(server.requests[1][1]["messages"])


@needs_extra
def test_a_decision_model_gives_its_own_probability():
    from pydantic_ai.models.decision import DecisionModel, DecisionResponse, NoulAnswer

    class Fixed(DecisionModel):
        model_name = system = base_url = "fixed"

        async def decide(self, request, model_settings):
            answers = {name: NoulAnswer(noul=0.37) for name in request.questions}
            return DecisionResponse(answers=answers, model_name="fixed")

    assert probabilities(reviewed(truncated(2), by_llm(Fixed()))) == [0.37, 0.37]


@needs_extra
@pytest.mark.parametrize("reply", [(500, {}), (429, {}), (401, {}), (200, "<html>"), (200, {"choices": []})])
def test_an_error_is_not_retried(server, reply):
    server.reply = reply
    assert reasons(reviewed(truncated(), by_llm("m", base_url=server.url))) == ["decider_failed"]
    assert len(server.requests) == 1


@needs_extra
def test_retries_on_request(server):
    server.reply = 429, {}
    review = reviewed(truncated(), by_llm("m", base_url=server.url, retries=2))
    assert "429" in review.verdicts[0].explanation
    assert len(server.requests) == 3


@needs_extra
@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("I think so.", ["bad_answer", "bad_answer"]),
        ('{"change_1": 9', ["bad_answer", "bad_answer"]),
        ('{"change_1": 250, "change_2": 10}', ["bad_answer", None]),
        ('{"change_1": 0.9, "change_2": true}', ["bad_answer", "bad_answer"]),
        ('{"change_2": 10}', ["no_answer", None]),
    ],
)
def test_junk_is_unanswered_and_still_counted(server, content, expected):
    server.reply = completion(content)
    review = reviewed(truncated(2), by_llm("m", base_url=server.url))
    assert (reasons(review), review.decision.usage["output_tokens"]) == (expected, 5)


@needs_extra
def test_a_stalled_request_is_hung_up_on(server, run):
    clock = FakeClock()
    server.on_stall = lambda: clock.advance(30)
    assert reasons(reviewed(truncated(), by_llm("m", base_url=server.url), clock=clock, run=run)) == [
        "timeout"
    ]
    assert server.hung_up.wait(10)


@needs_extra
@pytest.mark.parametrize("options", [{"output": "json"}, {"retries": -1}, {"base_url": "localhost:80"}])
def test_a_wrong_option_is_met_at_once(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        by_llm("m", **options)


@needs_extra
@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("opnai:gpt-5-mini", {}, "Unknown model: opnai:gpt-5-mini$"),
        ("opnai:gpt-5-mini", {"api_key": "k"}, "Unknown provider"),
        ("openai:gpt-5-mini", {}, "OPENAI_API_KEY"),
        ("openai:", {}, "PROVIDER:MODEL"),
        ("gpt-5-mini", {}, "PROVIDER:MODEL"),
        (None, {}, "a model's name"),
        ("m", {"base_url": "http://"}, "needs a host"),
        ("m", {"base_url": "http://127.0.0.1:80a/v1"}, "port is a number"),
    ],
)
def test_a_model_that_could_never_answer_is_refused_at_once(model, options, cause, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(ValueError, match=cause):
        by_llm(model, **options)


@needs_extra
def test_the_command_line_refuses_a_mistyped_provider():
    pytest.importorskip("typer")
    from payload_fx.cli.payloads import decider_named
    from payload_fx.cli.terminal import BadInput

    with pytest.raises(BadInput, match=r"--decider: .*opnai"):
        decider_named("opnai:gpt-5-mini")


def test_a_missing_extra_is_met_with_the_command():
    script = "import sys; sys.modules['pydantic_ai'] = None; import payload_fx.deciders as d; d.by_llm('m')"
    root = Path(__file__).parents[2]
    done = subprocess.run([sys.executable, "-c", script], cwd=root, capture_output=True, text=True)
    assert done.stderr.strip().endswith("pip install '.[llm]'")


@needs_extra
@pytest.mark.skipif(not REAL_URL, reason="PAYLOAD_FX_LLM_URL names no OpenAI-compatible server")
def test_a_real_server(run):
    decide = by_llm(os.environ.get("PAYLOAD_FX_LLM_MODEL", "smol"), base_url=REAL_URL)
    review = reviewed(truncated(2), decide, run=run, reasoning="Shortened the first text.", timeout=120)
    assert reasons(review) == [None, None]
    assert review.decision.usage["output_tokens"] > 0
