"""What the tools repair and the run loop forgives, and where they must not."""

import json

import pytest

import payload_fx as fx
from tests.reading.scripts import EVERYTHING, op, plain, reply, team
from tests.reading.test_run import CLOSE, scripted

PAYLOAD = {"status": "new", "qty": 1, "tags": ["a"], "sizes": [1], "items": [{"id": "ink", "qty": 1}]}
TAG = ("change_payload", reply(op("append", "tags", "b")))


def raw(name, path, text):
    return reply({"op": name, "path": path, "value_json": text})


@pytest.mark.parametrize("wrapped", [dict, json.dumps])
@pytest.mark.parametrize(
    ("sent", "changed"),
    [
        (raw("set", "status", "closed"), {"status": "closed"}),
        (raw("set", "status", "2026-05-01"), {"status": "2026-05-01"}),
        (raw("set", "owner", "Bo Li"), {"owner": "Bo Li"}),
        (raw("append", "tags", "it's late."), {"tags": ["a", "it's late."]}),
        (raw("append_text", "status", " again"), {"status": "new again"}),
        (raw("set", "items[id=ink].qty", "7"), {"items": [{"id": "ink", "qty": 7}]}),
        (raw("set", "items[id='ink'].note", "low"), {"items": [{"id": "ink", "qty": 1, "note": "low"}]}),
    ],
)
def test_missing_quotes_are_put_back_and_noted(sent, changed, wrapped):
    session, agent, _ = team(PAYLOAD)
    assert agent.change(sent).failure().code == "bad_reply"
    result = agent.tools().call("change_payload", wrapped(sent))
    assert fx.thaw(session.payload) == PAYLOAD | changed
    assert result.repairs and all(repair in result.text for repair in result.repairs)


@pytest.mark.parametrize(
    "sent",
    [
        *(raw("set", "status", text) for text in ["True", "None", "undefined", "", "...", "__DELETE__"]),
        *(raw("set", "status", text) for text in ['"clo', 'sed"', "'closed'", "{a: 1}", "[1,"]),
        raw("set", "qty", "qty + 1"),
        raw("set", "new", "1,000"),
        raw("set", "items", "unchanged"),
        raw("append", "sizes", "two"),
        raw("set", "items[id=pen].qty", "7"),
        raw("set", "status", "<<not shown: text of 9 characters>>"),
    ],
)
def test_a_call_in_doubt_is_refused(sent):
    session, agent, _ = team(PAYLOAD)
    assert agent.tools().call("change_payload", sent).is_error and fx.thaw(session.payload) == PAYLOAD


def test_a_repair_tells_nothing_of_a_hidden_place():
    policy = {"read": ["status"], "write": ["*"]}
    told = {
        team({"status": "new"} | hidden, policy)[1]
        .tools()
        .call("change_payload", raw("set", "pin", text))
        .text
        for hidden in ({}, {"pin": 1}, {"pin": "x"})
        for text in ["word"]
    }
    assert len(told) == 1


@pytest.mark.parametrize(
    ("read", "value", "is_told"),
    [
        ("*", {"qty": 4}, True),
        ("*", 4, False),
        ("*", {"n": 4, "unit": "kg"}, False),
        ("status", {"qty": 4}, False),
    ],
)
def test_a_value_wrapped_in_an_object_lands_and_is_pointed_out_if_the_old_one_was_shown(read, value, is_told):
    session, agent, _ = team(PAYLOAD, {"read": [read], "write": ["*"]})
    result = agent.tools().call("change_payload", reply(op("set", "qty", value)))
    assert (plain(session, "qty"), "value_json" in result.text) == (value, is_told)


def test_a_read_of_a_missing_key_lists_the_few_that_are_shown():
    _, agent, _ = team({"files": {"a.txt": "", "b.txt": "", "pin": 1}}, {"read": ["*", "!**.pin"]})
    assert agent.tools().call("read_payload", {"path": "files.other"}).text.endswith('"a.txt", "b.txt"')


def test_a_strict_agent_gets_no_repair():
    session, agent, _ = team(PAYLOAD, strict=True)
    model = scripted([("change_payload", raw("set", "status", "closed"))], json.dumps(CLOSE[1]), "Done.")
    assert len(agent.run(model, "Close it.").unwrap().refusals) == 2 and plain(session, "status") == "new"


NAMED = {"name": TAG[0], "arguments": TAG[1]}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TAG[1]),
        f"```json\n{json.dumps(NAMED)}\n```",
        f"<tool_call>{json.dumps([NAMED])}</tool_call>",
    ],
)
def test_a_text_that_is_only_a_call_is_made_once(text):
    session, agent, _ = team(PAYLOAD)
    run = agent.run(scripted([CLOSE], text, f"I sent {text}"), "Close and tag it.").unwrap()
    assert plain(session, "tags") == ["a", "b"] and run.finished
    assert [len(repairs) for repairs in run.repairs] == [0, 1]


def test_a_call_among_words_is_neither_made_nor_taken_for_the_end():
    session, agent, _ = team(PAYLOAD)
    run = agent.run(
        scripted([CLOSE], f"Shall I send this? {json.dumps(TAG[1])}", "No."), "Close it."
    ).unwrap()
    assert (run.answer, len(run.refusals), plain(session, "tags")) == ("No.", 1, ["a"])


@pytest.mark.parametrize("stored", [TAG[1], json.dumps(TAG[1])])
def test_a_call_quoted_from_the_payload_is_an_answer(stored):
    _, agent, _ = team(PAYLOAD | {"draft": stored})
    run = agent.run(scripted(json.dumps(TAG[1])), "Print the draft.").unwrap()
    assert run.finished and not run.outcomes


@pytest.mark.parametrize(
    ("turns", "count"),
    [([[TAG], [TAG], [TAG]], 1), ([[TAG, TAG]], 2), ([[TAG], [("read_payload", {})], [TAG]], 2)],
)
def test_a_change_sent_again_at_once_lands_once(turns, count):
    session, agent, _ = team(PAYLOAD)
    agent.run(scripted(*turns, "Done."), "Tag it.").unwrap()
    assert plain(session, "tags").count("b") == count


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_call_that_was_cut_off_is_not_made_though_it_parses(reason):
    session, agent, _ = team(PAYLOAD)
    run = agent.run(scripted({"tool_calls": [TAG], "finish_reason": reason}, "Done."), "Tag it.").unwrap()
    assert [problem.code for problem in run.refusals] == ["cut_off"] and plain(session, "tags") == ["a"]
    assert run.messages[3]["role"] == "tool"


@pytest.mark.parametrize("path", ["items[id=ink]", "items[id='ink']", "items[-1]"])
def test_paths_as_models_write_them_can_be_read(path):
    assert '"ink"' in team(PAYLOAD)[1].read(path).unwrap()


@pytest.mark.parametrize("text", ['"ink"', '"id": "ink"', "items.id", "id=ink"])
def test_a_search_with_no_hit_is_tried_without_its_punctuation(text):
    handoff = fx.hand_off(PAYLOAD, EVERYTHING).unwrap()
    assert "items[0]" in fx.search(handoff, text, budget=250).unwrap()
