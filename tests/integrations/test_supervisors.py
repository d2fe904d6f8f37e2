import runpy
from pathlib import Path

import pytest

import payload_fx as fx

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def check(example, payload, ledger, sent, printed):
    start = example["PAYLOAD"]
    assert sorted(payload["notes"]) == ["The renewal job had been disabled.", "The wording is clear."]
    assert {**payload, "notes": []} == start
    assert "Blocked:\n- status" in printed and "Withheld:\n- summary" in printed
    assert fx.verify(ledger, rejudge=True).unwrap().length == 3
    assert start["summary"] in repr(sent)
    assert start["billing"]["card"] not in repr(sent) and "billing" not in repr(sent)


def test_the_langgraph_supervisor(monkeypatch, capsys):
    pytest.importorskip("langgraph", reason="needs the langgraph extra")
    from langchain_core.language_models import GenericFakeChatModel

    sent, generate = [], GenericFakeChatModel._generate

    def spy(self, messages, *args, **options):
        sent.append(messages)
        return generate(self, messages, *args, **options)

    monkeypatch.setattr(GenericFakeChatModel, "_generate", spy)
    example = runpy.run_path(str(EXAMPLES / "langgraph_supervisor.py"))
    state = example["main"]()
    check(example, state["payload"], state["ledger"], sent, capsys.readouterr().out)


def test_the_pydantic_ai_supervisor(monkeypatch, capsys):
    pytest.importorskip("pydantic_ai", reason="needs the pydantic-ai extra")
    from pydantic_ai.models.function import FunctionModel

    sent, request = [], FunctionModel.request

    async def spy(self, *args):
        sent.append(repr(args))
        return await request(self, *args)

    monkeypatch.setattr(FunctionModel, "request", spy)
    example = runpy.run_path(str(EXAMPLES / "pydantic_ai_supervisor.py"))
    shared = example["main"]()
    check(example, shared.payload, shared.ledger, sent, capsys.readouterr().out)
