"""A page never takes the place of the whole, even with its marks taken off and no review."""

import re

import pytest

from tests.reading.scripts import op, plain, reply, team

PAYLOAD = {
    "rows": list(range(120)),
    "report": "Some words. " * 60,
    "table": {f"key{number}": number for number in range(60)},
}
PAGES = {"rows": [0, 1, 7], "report": "Some other words.", "table": {"key0": 7}}


def read_all(agent, path):
    while path:
        ending = re.search(r"; read (\S+)>>\Z", agent.read(path, budget=300).unwrap())
        path = ending and ending[1]


@pytest.mark.parametrize("key", PAGES)
@pytest.mark.parametrize("form", ["operations", "json-patch", "request", "whole"])
def test_a_page_is_refused_as_the_value(key, form):
    session, agent, _ = team(PAYLOAD)
    agent.read(key, budget=300).unwrap()
    sent = {
        "operations": reply(op("set", key, PAGES[key])),
        "json-patch": [{"op": "replace", "path": f"/{key}", "value": PAGES[key]}],
        "request": {"replaceElements": {key: PAGES[key]}},
        "whole": {key: PAGES[key]},
    }
    assert agent.change(sent[form], form=form).failure().code == "partly_read"
    assert session.payload == PAYLOAD


@pytest.mark.parametrize("form", ["partial", "merge-patch"])
def test_forms_that_keep_what_is_left_out_of_an_object_still_send_a_list_or_a_text_whole(form):
    session, agent, _ = team(PAYLOAD)
    for key in PAGES:
        agent.read(key, budget=300).unwrap()
    assert {agent.change({k: PAGES[k]}, form=form).failure().code for k in ("rows", "report")} == {
        "partly_read"
    }
    assert agent.change({"table": PAGES["table"]}, form=form).unwrap().complete
    assert len(session.payload["table"]) == 60


@pytest.mark.parametrize(("key", "words"), [("rows", "77"), ("report", "words"), ("table", "key44")])
def test_a_hit_is_a_part_too(key, words):
    _, agent, _ = team(PAYLOAD)
    agent.search(words).unwrap()
    assert agent.change(reply(op("set", key, PAGES[key]))).failure().code == "partly_read"


@pytest.mark.parametrize("key", PAGES)
def test_it_lands_once_every_page_was_read(key):
    session, agent, _ = team(PAYLOAD)
    read_all(agent, key)
    agent.change(reply(op("set", key, PAGES[key]))).unwrap()
    assert plain(session, key) == PAGES[key]


@pytest.mark.parametrize("key", PAGES)
def test_it_lands_after_an_outright_delete(key):
    session, agent, _ = team(PAYLOAD)
    agent.read(key, budget=300)
    agent.change(reply(op("delete", key), op("set", key, PAGES[key]))).unwrap()
    assert plain(session, key) == PAGES[key]


def test_a_value_that_has_outgrown_an_earlier_whole_read():
    _, agent, other = team({"rows": [0, 1]})
    agent.read("rows")
    other({"op": "replace", "path": "/rows", "value": PAYLOAD["rows"]})
    agent.read("rows", budget=250)
    assert agent.change(reply(op("set", "rows", PAGES["rows"]))).failure().code in (
        "partly_read",
        "stale_read",
    )


def test_editing_a_passage_does_not_make_the_rest_read():
    _, agent, _ = team(PAYLOAD)
    agent.read("report", budget=300)
    assert agent.change(reply(op("append_text", "report", "More."))).unwrap().complete
    assert agent.change(reply(op("set", "report", "Some words. More."))).failure().code == "partly_read"


def test_parts_are_changed_by_their_paths():
    session, agent, _ = team(PAYLOAD)
    agent.read("rows", budget=300)
    assert agent.change(reply(op("set", "rows[2]", 7), op("append", "rows", 8))).unwrap().complete
    assert plain(session, "rows") == [0, 1, 7, *range(3, 120), 8]


def test_a_value_of_which_nothing_was_shown_can_be_replaced():
    session, agent, _ = team(PAYLOAD)
    agent.read(budget=300)
    for text in "New.", "Newer.":
        assert agent.change(reply(op("set", "report", text))).unwrap().complete
    assert plain(session, "report") == "Newer."
