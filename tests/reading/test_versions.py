"""Which version of the payload a change is judged against, when its parts were read at different times."""

import pytest

from payload_fx.values import ABSENT
from tests.reading.scripts import EVERYTHING, op, plain, reply, team


def order(**extra):
    return {"items": [{"name": name, "qty": 1} for name in "abc"], "status": "new", "limit": 9, **extra}


NEW_FIRST = {"op": "add", "path": "/items/0", "value": {"name": "z", "qty": 1}}


def quantities(session):
    return {item["name"]: item["qty"] for item in plain(session, "items")}


def set_to(path, value):
    return {"op": "replace", "path": path, "value": value}


@pytest.mark.parametrize("look", [lambda agent: agent.read("status"), lambda agent: agent.search("new")])
@pytest.mark.parametrize(
    ("form", "sent"),
    [
        ("operations", reply(op("set", "items[1].qty", 5))),
        ("json-patch", [set_to("/items/1/qty", 5)]),
        ("request", {"updateElements": {"items": [{}, {"qty": 5}]}}),
    ],
)
def test_reading_something_else_does_not_renumber_a_list(look, form, sent):
    session, agent, other = team(order())
    agent.read("items").unwrap()
    other(NEW_FIRST)
    look(agent).unwrap()
    assert agent.change(sent, form=form).unwrap().complete
    assert quantities(session) == {"z": 1, "a": 1, "b": 5, "c": 1}


def test_reading_the_list_again_does():
    session, agent, other = team(order())
    agent.read("items")
    other(NEW_FIRST)
    agent.read("items")
    agent.change(reply(op("set", "items[1].qty", 5))).unwrap()
    assert quantities(session) == {"z": 1, "a": 5, "b": 1, "c": 1}


def test_each_page_keeps_its_own_numbering_and_one_reply_cannot_mix_them():
    session, agent, other = team(order())
    agent.read("items[0:1]")
    other(NEW_FIRST)
    agent.read("items[3:]")
    first, last = op("set", "items[0].qty", 5), op("set", "items[3].qty", 6)
    assert agent.change(reply(first, last)).failure().code == "stale_read"
    assert agent.change(reply(first)).unwrap().complete and agent.change(reply(last)).unwrap().complete
    assert quantities(session) == {"z": 1, "a": 5, "b": 1, "c": 6}


def test_an_index_that_was_shown_as_two_items_is_refused_until_it_is_read_again():
    session, agent, other = team(order())
    agent.read("items")
    other(NEW_FIRST)
    agent.read("items[1].name")
    problem = agent.change(reply(op("set", "items[1].qty", 5))).failure()
    assert (problem.code, problem.details[0].path) == ("stale_read", "items[1]")
    agent.read("items[1]")
    agent.change(reply(op("set", "items[1].qty", 5))).unwrap()
    assert quantities(session) == {"z": 1, "a": 5, "b": 1, "c": 1}


def test_an_index_that_is_now_the_lists_length_is_no_append():
    session, agent, other = team(order())
    agent.read("items")
    other({"op": "remove", "path": "/items/0"})
    agent.read("status")
    agent.change(reply(op("set", "items[2].qty", 5))).unwrap()
    assert quantities(session) == {"b": 1, "c": 5}


def test_a_later_read_of_something_else_does_not_excuse_a_lost_update():
    session, agent, other = team(order())
    agent.read("status")
    other(set_to("/status", "held"))
    agent.read("items")
    assert agent.change(reply(op("set", "status", "sent"))).unwrap().conflicts
    assert plain(session, "status") == "held"


def test_parts_from_different_times_land_together_if_they_agree():
    session, agent, other = team(order())
    agent.read("items")
    other(set_to("/status", "held"))
    agent.read("status")
    assert agent.change(reply(op("set", "status", "sent"), op("set", "items[0].qty", 5))).unwrap().complete
    assert plain(session, "status") == "sent" and quantities(session)["a"] == 5


def test_an_agent_is_never_in_conflict_with_itself():
    session, agent, other = team(order(note="One."))
    agent.read()
    for number in range(3):
        other(set_to("/limit", number))
        operations = [
            op("set", "status", number),
            op("set", "items[0].qty", number),
            op("set", "note", f"{number}"),
        ]
        assert agent.change(reply(*operations)).unwrap().complete
    assert agent.change(reply(op("append", "items", {"name": "d"}))).unwrap().complete
    assert agent.change(reply(op("set", "items[3].qty", 4))).unwrap().complete
    assert agent.change(reply(op("set", 'items[name="d"].qty', 5))).unwrap().complete
    assert quantities(session) == {"a": 2, "b": 1, "c": 1, "d": 5}


def test_after_its_own_delete_an_index_could_be_old_or_new_but_an_id_is_clear():
    session, agent, _ = team(order())
    agent.read()
    agent.change(reply(op("delete", "items[1]"))).unwrap()
    assert agent.change(reply(op("delete", "items[1]"))).failure().code == "stale_read"
    assert (
        agent.change(reply(op("set", "items[0].qty", 5), op("set", 'items[name="c"].qty', 6)))
        .unwrap()
        .complete
    )
    assert quantities(session) == {"a": 5, "c": 6}


def test_what_a_policy_depends_on_counts_as_it_was_last_shown():
    session, agent, other = team(order(), EVERYTHING | {"depends_on": ["limit"]})
    agent.read("items")
    agent.read("limit")
    other(set_to("/limit", 2))
    agent.read("status")
    sent = reply(op("set", "status", "sent"), op("set", "items[0].qty", 2))
    assert agent.change(sent).failure().code == "stale_read"
    agent.read("limit")
    assert agent.change(sent).unwrap().complete and plain(session, "status") == "sent"


def test_a_scope_changes_none_of_this():
    session, agent, other = team(
        {"order": order()}, {"scope": "/order", "read": ["order"], "write": ["order"]}
    )
    agent.read("items").unwrap()
    other(NEW_FIRST | {"path": "/order/items/0"})
    agent.change(reply(op("set", "status", "a"))).unwrap()
    assert agent.change(reply(op("set", "status", "b"))).unwrap().complete
    assert agent.change(reply(op("set", "items[1].qty", 6))).unwrap().complete
    assert plain(session, "order")["items"][2] == {"name": "b", "qty": 6}


def test_a_path_that_a_search_only_named_keeps_its_item():
    session, agent, other = team({"items": [{"log": ["x"] * 90}, {"other": 1}]})
    assert "not shown" in agent.search("log").unwrap()
    other({"op": "add", "path": "/items/0", "value": {"log": []}})
    agent.change(reply(op("append", "items[0].log", "y"))).unwrap()
    assert [len(item["log"]) for item in plain(session, "items")[:2]] == [0, 91]


def test_an_old_outline_says_nothing_of_what_it_left_out():
    session, agent, other = team({"items": [{"name": f"n{n}", "qty": n} for n in range(90)]})
    agent.read(budget=250)
    other(NEW_FIRST)
    agent.read("items[4].name")
    assert agent.change(reply(op("set", "items[4].qty", 99))).unwrap().complete
    assert quantities(session)["n3"] == 99


def test_old_changes_are_forgotten_without_any_landing_amiss():
    session, agent, _ = team(order())
    agent.read()
    for number in range(60):
        agent.change(reply(op("append", "items", {"name": f"n{number}", "qty": 1}))).unwrap()
    assert len(agent._memory.looks) < 40
    assert agent.change(reply(op("set", "items[3].qty", 5))).failure().code == "stale_read"
    for index in 0, 62:
        assert agent.change(reply(op("set", f"items[{index}].qty", 5))).unwrap().complete
    assert [name for name, qty in quantities(session).items() if qty == 5] == ["a", "n59"]


def test_a_selector_means_the_item_that_was_shown_with_that_value():
    session, agent, other = team({"jobs": [{"state": "new", "n": 0}, {"state": "done", "n": 0}], "last": 0})
    agent.read("jobs")
    other(set_to("/jobs/0/state", "done"), set_to("/jobs/1/state", "new"))
    agent.read("last")
    agent.change(reply(op("set", 'jobs[state="new"].n', 5), op("set", "last", 1))).unwrap()
    assert [job["n"] for job in plain(session, "jobs")] == [5, 0]


def test_it_can_edit_its_own_passage_in_a_text_that_it_read_in_part():
    session, agent, _ = team({"report": "Start. " + "word " * 900})
    agent.read("report", budget=300)
    for old, new in ("Start", "Opening"), ("Opening", "Preface"):
        assert agent.change(reply(op("replace_text", "report", {"old": old, "new": new}))).unwrap().complete
    assert agent.change(reply(op("set", "report", "Preface."))).failure().code == "partly_read"
    assert plain(session, "report").startswith("Preface. word")


@pytest.mark.parametrize("since", [None, "status", "items[0]"])
@pytest.mark.parametrize("path", ["items[1].qty", "items.1.qty", "/items/1/qty", "items[4].qty"])
def test_tools_do_not_guess_at_an_index_from_before_a_restart(since, path):
    session, agent, other = team(order())
    other(NEW_FIRST)
    tools = agent.tools()
    if since:
        tools.call("read_payload", {"path": since})
    assert tools.call("change_payload", reply(op("set", path, 5))).problem.code == "stale_read"
    by_name = reply(op("set", 'items[name="b"].qty', 6), op("set", "status", "sent"))
    assert tools.call("change_payload", by_name).outcome.complete
    tools.call("read_payload", {"path": "items[1]"})
    assert tools.call("change_payload", reply(op("set", "items[1].qty", 5))).outcome.complete
    assert quantities(session) == {"z": 1, "a": 5, "b": 6, "c": 1}


def test_old_reads_are_forgotten_without_any_landing_amiss():
    session, agent, other = team(order(rows=list(range(300))))
    agent.read("items"), agent.read("status")
    other(NEW_FIRST, set_to("/status", "held"))
    for number in range(300):
        agent.read(f"rows[{number}]")
    assert len(agent._memory.looks) <= 200
    for path in "items[1].qty", "status":
        assert agent.change(reply(op("set", path, 5))).failure().code == "stale_read"
    assert agent.change(reply(op("set", "rows[299]", 5), op("set", "new", 1))).unwrap().complete
    assert plain(session, "status") == "held"


def test_a_change_is_not_followed_through_the_agents_own_earlier_ones():
    session, agent, _ = team({"rows": [{"n": 0} for _ in range(50)]})
    agent.read()
    for number in range(50):
        outcome = agent.change(reply(op("set", f"rows[{number}].n", number + 1))).unwrap()
    assert [row["n"] for row in plain(session, "rows")] == list(range(1, 51))
    assert outcome.handed is ABSENT
