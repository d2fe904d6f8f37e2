import json

import pytest

from tests.integrations.samples import note
from tests.recipes.scripts import WORK, assert_worked, openai_client, recipe, saw_hidden, writer

openai = pytest.importorskip("openai")
work = recipe("A chat-completions loop")["work"]


def test_the_loop_reads_and_changes_under_the_policy(session):
    client, requests = openai_client(openai.OpenAI, WORK)
    assert work(client, "m", writer(session), "Add notes.") == "Done."
    assert_worked(session, requests)


def test_a_broken_or_cut_call_lands_nothing(session):
    whole = json.dumps(note("x"))
    broken = [("change_payload", whole[:-1]), ("change_payload", '{"operations": [], ' + whole[1:])]
    client, requests = openai_client(openai.OpenAI, [broken, "Done."])
    work(client, "m", writer(session), "Go.")
    client, more = openai_client(openai.OpenAI, [[("change_payload", whole)]], "length")
    with pytest.raises(RuntimeError, match="cut off"):
        work(client, "m", writer(session), "Go.")
    assert not session.payload["notes"] and not saw_hidden([requests, more])
