"""What stands for left-out content is never stored, in whichever form it is sent back."""

import json

import pytest

import payload_fx as fx

PAYLOAD = {"items": [1, 2], "meta": {"a": 1}, "report": "One. Two.", "inbox": ["hidden"]}
POLICY = {"read": ["*", "!inbox"], "write": ["*"]}
MARKS = [
    "<<not shown: list of 1,200 items>>",
    "Intro. <<not shown: 300 more characters; read report[200:]>>",
    "<<part of items: list of 900 items>>",
    "<<not shown>>",
    "not shown: object of 3 keys",
    "<not shown: text of 5,000 characters>",
]


def operation(op, path, value):
    return {"operations": [{"op": op, "path": path, "value_json": json.dumps(value)}]}


def replies(mark):
    return [
        ("operations", operation("set", "meta", {"a": [mark]})),
        ("operations", operation("set", "meta", {mark: 1})),
        ("operations", operation("set", f"meta[{json.dumps(mark)}]", 1)),
        ("operations", operation("append", "items", mark)),
        ("operations", operation("append", "inbox", mark)),
        ("operations", operation("append_text", "report", mark)),
        ("operations", operation("replace_text", "report", {"old": "Two.", "new": mark})),
        ("whole", {"items": [mark, 1, 2], "meta": {"a": 1}, "report": "One. Two."}),
        ("whole", json.dumps({"items": [1, mark], "meta": {"a": 1}, "report": "One. Two."})),
        ("partial", {"items": [mark]}),
        ("merge-patch", {"meta": {"b": mark}}),
        ("json-patch", [{"op": "add", "path": "/items/0", "value": {"k": mark}}]),
        ("request", {"newElements": {"items": [mark]}}),
        ("request", {"newElements": {"inbox": {"k": mark}}}),
        ("request", {"updateElements": {"report": mark}}),
        ("request", {"replaceElements": {"meta": {"a": mark}}}),
    ]


@pytest.mark.parametrize("mark", MARKS)
def test_a_reply_with_a_stand_in_is_refused(mark):
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()
    results = [fx.hand_back(handoff, reply, form=form) for form, reply in replies(mark)]
    assert {result.failure().code for result in results} == {"stand_in"}


@pytest.mark.parametrize(
    "text", ["Prices are not shown: 3 more items follow.", "a << b >> c", "<<part of it>>"]
)
def test_prose_that_is_a_little_like_one_lands(text):
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()
    assert all(fx.hand_back(handoff, reply, form=form).unwrap() for form, reply in replies(text))


def test_one_that_the_view_holds_is_data_and_one_that_is_hidden_does_not_count():
    reply = operation("append", "items", MARKS[0])
    shown, hidden = (fx.hand_off(PAYLOAD | {key: [MARKS[0]]}, POLICY).unwrap() for key in ("log", "inbox"))
    assert fx.hand_back(shown, reply, form="operations").unwrap().payload["items"][2] == MARKS[0]
    assert fx.hand_back(hidden, reply, form="operations").failure().code == "stand_in"


def test_a_range_cannot_be_written():
    handoff = fx.hand_off(PAYLOAD, POLICY).unwrap()
    assert (
        fx.hand_back(handoff, operation("set", "items[0:1]", [5]), form="operations").failure().code
        == "bad_reply"
    )
