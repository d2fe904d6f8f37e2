import asyncio

import pytest

from tests.recipes.scripts import READ, WORK, assert_worked, insider, recipe, saw_hidden, writer

pytest.importorskip("google.adk", reason="needs google-adk")

from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import InMemoryRunner
from google.genai.types import Content, Part

guarded = recipe("Google ADK")["guarded"]


class Scripted(BaseLlm):
    model: str = "scripted"
    turns: list
    requests: list

    async def generate_content_async(self, llm_request, stream=False):
        self.requests.append(llm_request.model_dump(include={"contents", "config"}, exclude_none=True))
        turn = self.turns[len(self.requests) - 1]
        if isinstance(turn, str):
            parts = [Part(text=turn)]
        else:
            parts = [Part.from_function_call(name=name, args=args) for name, args in turn]
        yield LlmResponse(content=Content(role="model", parts=parts))


def run(agent, state=None):
    async def converse():
        runner = InMemoryRunner(agent, app_name="app")
        chat = await runner.session_service.create_session(app_name="app", user_id="u", state=state)
        task = Content(role="user", parts=[Part(text="Add notes.")])
        return [event async for event in runner.run_async(user_id="u", session_id=chat.id, new_message=task)]

    return asyncio.run(converse())


def test_an_agent_reads_and_changes_under_the_policy(session):
    model = Scripted(turns=WORK, requests=[])
    events = run(guarded(writer(session), model))
    assert_worked(session, model.requests)
    assert not any(event.actions.state_delta for event in events)


def test_braces_in_a_view_or_a_policy_are_not_filled_from_the_state(session):
    session.edit(lambda payload: payload.update(summary="Pay {payee}."), by="host").unwrap()
    model = Scripted(turns=[[READ], "Done."], requests=[])
    agent = session.agent({"agent": "writer", "read": ["summary"], "write": ['["{payee}"]']}).unwrap()
    run(guarded(agent, model), {"payee": "4111-1111"})
    assert "{payee}" in model.requests[0]["config"]["system_instruction"]
    assert "Pay {payee}." in repr(model.requests) and not saw_hidden(model.requests)


@pytest.mark.parametrize("as_in_the_recipe", [True, False])
def test_a_later_agent_is_not_shown_an_earlier_view(session, as_in_the_recipe):
    first = Scripted(turns=[[READ], [READ, ("transfer_to_agent", {"agent_name": "writer"})]], requests=[])
    second = Scripted(turns=[[READ], "Done."], requests=[])
    receiver = guarded(writer(session), second)
    if not as_in_the_recipe:
        receiver.before_model_callback, receiver.include_contents = None, "none"
    run(guarded(insider(session), first, sub_agents=[receiver]))
    assert saw_hidden(first.requests) and "The service was down" in repr(second.requests[1])
    assert saw_hidden(second.requests) is not as_in_the_recipe
    assert "Add notes." in repr(second.requests[0]) or not as_in_the_recipe
