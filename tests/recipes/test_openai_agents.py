import asyncio

import pytest

from tests.recipes.scripts import (
    READ,
    WORK,
    assert_worked,
    insider,
    openai_client,
    recipe,
    saw_hidden,
    writer,
)

agents = pytest.importorskip("agents", reason="needs openai-agents")
from openai import AsyncOpenAI  # noqa: E402

guarded = recipe("OpenAI Agents SDK")["guarded"]


def scripted(turns):
    client, requests = openai_client(AsyncOpenAI, turns)
    return agents.OpenAIChatCompletionsModel("m", client), requests


def run(agent):
    return asyncio.run(agents.Runner.run(agent, "Go.", run_config=agents.RunConfig(tracing_disabled=True)))


def test_an_agent_reads_and_changes_under_the_policy(session):
    one_at_a_time = [[call] for turn in WORK[:-1] for call in turn]
    model, requests = scripted([*one_at_a_time, WORK[-1]])
    assert run(guarded(writer(session), model)).final_output == "Done."
    assert_worked(session, requests)
    assert all(tool["function"]["strict"] for tool in requests[0]["tools"])
    assert requests[0]["parallel_tool_calls"] is False


@pytest.mark.parametrize("as_in_the_recipe", [True, False])
def test_a_handoff_shows_the_last_agents_view_unless_it_is_filtered(session, as_in_the_recipe):
    first, seen_first = scripted([[READ], [READ, ("transfer_to_writer", {})]])
    second, seen_second = scripted([[READ], "Done."])
    receiver = guarded(writer(session), second)
    sender = guarded(insider(session), first, [receiver])
    run(sender if as_in_the_recipe else sender.clone(handoffs=[receiver]))
    assert saw_hidden(seen_first) and len(seen_second) == 2
    assert saw_hidden(seen_second) is not as_in_the_recipe
