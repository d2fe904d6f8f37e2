"""`payload-fx mcp`, driven by the official client over standard input and output."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from payload_fx.cli import main
from payload_fx.session import Session
from tests.reading.scripts import op, plain, reply
from tests.store.places import place

mcp = pytest.importorskip("mcp")

ROOT = Path(__file__).parent.parent.parent
PAYLOAD = {
    "status": "new",
    "refund": 0,
    "card": "4111-secret",
    "notes": [{"text": "first"}, {"text": "second"}],
}
POLICIES = {
    "support": {"read": ["status", "notes"], "write": ["status", "notes"]},
    "billing": {
        "read": ["*"],
        "write": ["refund", "notes"],
        "rules": [{"at": "refund", "max": 100, "else": "ask"}],
    },
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("payload.json").write_text(json.dumps(PAYLOAD))
    Path("agents.json").write_text(json.dumps(POLICIES))


@pytest.fixture(params=["file", "sqlite", "postgres"])
def ledger(request, tmp_path):
    with place(request.param, tmp_path) as url:
        yield url


def client(agent, *more):
    arguments = [
        "-m",
        "payload_fx",
        "mcp",
        "payload.json",
        "--policy",
        "agents.json",
        "--agent",
        agent,
        *more,
    ]
    variables = {"PYTHONPATH": str(ROOT), "OTEL_SDK_DISABLED": "true"}
    return mcp.Client(
        mcp.StdioServerParameters(command=sys.executable, args=arguments, env=variables, cwd=os.getcwd())
    )


async def said(server, tool, arguments=None, *, is_error=False):
    result = await server.call_tool(tool, arguments)
    assert result.is_error == is_error, result.content
    return result.content[0].text


def change(server, *operations, **expected):
    return said(server, "change_payload", reply(*operations), **expected)


def test_two_servers_with_different_policies_share_one_ledger(ledger):
    async def drive():
        async with (
            client("support", "--ledger", ledger) as support,
            client("billing", "--ledger", ledger) as billing,
        ):
            names = [tool.name for tool in (await support.list_tools()).tools]
            assert names == ["read_payload", "search_payload", "change_payload"]
            assert "secret" in await said(billing, "read_payload")
            told = [
                await said(support, "read_payload"),
                await said(support, "search_payload", {"text": "4111"}),
            ]
            await change(billing, op("delete", "notes[0]"), op("set", "refund", 500))
            told += [await change(support, op("set", "notes[1].text", "edited"), op("set", "refund", 9))]
            told += [await said(support, "read_payload", {"path": "card"}, is_error=True)]
            assert "secret" not in "".join(told)
            assert '"path"' in await said(support, "read_payload", {"path": 1}, is_error=True)
            assert "value_json" in await said(support, "change_payload", {"operations": "all"}, is_error=True)
            await said(billing, "approve", {"id": "1"}, is_error=True)
            assert await said(billing, "read_payload", {"path": "refund"}) == "0"
            with Session.open(store=ledger).unwrap() as session:
                (waiting,) = session.pending
            assert main(["log", "approve", ledger, waiting.id, "--by", "ada"]) == 0
            assert await said(billing, "read_payload", {"path": "refund"}) == "500"
            both = [
                change(server, op("append", "notes", n)) for n in range(4) for server in (support, billing)
            ]
            await asyncio.gather(*both)

    asyncio.run(drive())
    with Session.open(store=ledger).unwrap() as session:
        first, *appended = plain(session, "notes")
    assert first == {"text": "edited"} and sorted(appended) == [0, 0, 1, 1, 2, 2, 3, 3]
    assert json.loads(Path("payload.json").read_text()) == PAYLOAD
    assert main(["log", "verify", ledger]) == 0


def test_reads_are_recorded_on_request():
    async def drive():
        async with client("billing", "--ledger", "run.jsonl", "--record-reads") as billing:
            await said(billing, "read_payload", {"path": "card"})

    asyncio.run(drive())
    with Session.open(store="run.jsonl").unwrap() as session:
        _, read = session.ledger().unwrap().entries
    assert (read.kind, read.agent, list(read.content["paths"])) == ("read", "billing", ["card"])
    assert main(["mcp", "payload.json", "--read", "*", "--record-reads"]) == 2


def test_with_no_ledger_the_file_is_the_truth():
    file = Path("payload.json")

    async def drive():
        async with client("support") as support:
            await said(support, "read_payload")
            edited = PAYLOAD | {"refund": 7, "notes": [{"text": "by hand"}, *PAYLOAD["notes"]]}
            file.write_text('{"card": 4111-secret')
            assert "secret" not in await change(support, op("set", "status", "x"), is_error=True)
            assert file.read_text() == '{"card": 4111-secret'
            file.write_text(json.dumps(edited), encoding="utf-8-sig")
            await change(support, op("delete", "notes[0]"))

    asyncio.run(drive())
    assert json.loads(file.read_text()) == PAYLOAD | {
        "refund": 7,
        "notes": [{"text": "by hand"}, {"text": "second"}],
    }
    assert sorted(os.listdir()) == ["agents.json", "payload.json"]


def test_two_servers_on_one_file_lose_nothing_and_guess_no_index():
    async def drive():
        async with client("support") as one, client("support") as other:
            await change(one, op("delete", "notes[0]"), is_error=True)
            await said(one, "read_payload")
            await change(other, op("delete", 'notes[text="first"]'))
            await change(one, op("set", "notes[1].text", "edited"))
            await asyncio.gather(
                *(change(s, op("append", "notes", n)) for n in range(5) for s in (one, other))
            )

    asyncio.run(drive())
    first, *appended = json.loads(Path("payload.json").read_text())["notes"]
    assert first == {"text": "edited"} and sorted(appended) == sorted([*range(5)] * 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("payload.json", "--policy"),
        ("payload.json --policy agents.json", "--agent"),
        ("payload.json --policy agents.json --agent billing", "--ledger"),
        ("agents.json --policy agents.json --agent support", "policy"),
        ("- --read *", "standard input"),
        (". --read *", "regular file"),
        ("missing.json --read *", "missing.json"),
        ("missing.json --read * --ledger ledger.jsonl", "missing.json"),
        ("payload.json --read * --ledger payload.json", "of its own"),
        ("payload.json --read * --id a", "--ledger"),
        ("payload.json --read * --budget 10", "--budget"),
        ("payload.json --read * --scope /status/a", "scope"),
        ("payload.json --read * --scope /status/a --ledger ledger.jsonl", "scope"),
    ],
)
def test_a_server_that_could_not_work_does_not_start(arguments, cause, capsys):
    assert main(["mcp", *arguments.split()]) == 2
    printed = capsys.readouterr()
    assert cause in printed.err and not printed.out
