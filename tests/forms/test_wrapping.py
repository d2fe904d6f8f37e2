"""Replies that come as text, in a fence, after thoughts, or in another form."""

import json

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply
from tests.forms.telling import applied, assert_fails, assert_outcome, fault

DOCUMENT = '{"a": 2}'
UNWRAPPED = applied("unwrapped", "", "the document", "out of the text")


def quoted(value, times):
    return quoted(json.dumps(value), times - 1) if times else value


def limited(sent, form="whole", **limits):
    return fx.hand_back(fx.hand_off({}, EVERYTHING, limits=fx.Limits(**limits)).unwrap(), sent, form=form)


@pytest.mark.parametrize("before", [{"a": 1}, {"a": 2}])
@pytest.mark.parametrize(
    "text",
    [
        f"```json\n{DOCUMENT}\n```",
        f"````json\n{DOCUMENT}\n````",
        f"Here: ```{DOCUMENT}``` Done.",
        f"[Draft 2]\n```\n{DOCUMENT}\n```",
        f'<think>{{"a": 3}}</think>{DOCUMENT}',
        quoted(DOCUMENT, 1),
    ],
)
def test_a_document_is_taken_out_of_its_wrapping_with_a_note(before, text):
    assert_outcome(reply("whole", before, text), {"a": 2}, [UNWRAPPED])


@pytest.mark.parametrize(
    ("text", "code", "facts"),
    [
        (f"```json\n{DOCUMENT}", "bad_json", ["the code fence is never closed", "cut off"]),
        (f"<thinking>{DOCUMENT}", "bad_json", ["<thinking>", "cut off"]),
        (f"```\n{DOCUMENT}\n```\n```\n{DOCUMENT}\n```", "bad_json", ["more than one", "one JSON document"]),
        (f'```\n{DOCUMENT}\n```\nOr {{"a": 3}}', "ambiguous_reply", ["beside it", "one JSON document"]),
        (f'```\n{DOCUMENT}\n```[{{"a": 3}}]', "ambiguous_reply", []),
        (f'Or: [{{"a": 3}}]```\n{DOCUMENT}\n```', "ambiguous_reply", []),
        (quoted(DOCUMENT, 9), "bad_reply", ["wrapped 8 times", "send plain JSON"]),
    ],
)
def test_text_that_holds_no_single_answer_is_refused(text, code, facts):
    assert_fails(reply("whole", {"a": 1}, text), fault(code, None, *facts))


@pytest.mark.parametrize("start", ['{"a": "', '["', '"', '  {"a": "'])
def test_a_fence_inside_a_string_of_broken_json_is_not_read(start):
    assert reply("whole", {"a": 1}, start + "see ```[1]``` and").failure().code == "bad_json"


@pytest.mark.parametrize(
    ("text", "line", "column"),
    [
        ('```{"a": ?}```', 1, 10),
        ('\n```{"a": ?}```', 2, 10),
        ('Here.\n\nSee: ```json {"a": ?}\n```\nDone.', 3, 20),
        ('<think>\nSo.\n</think>{"a": ?}', 3, 15),
        ('```json\n{\n  "a": ?}\n```', 3, 8),
    ],
)
def test_a_syntax_error_is_placed_in_the_reply_as_it_was_sent(text, line, column):
    assert text.splitlines()[line - 1][column - 1] == "?"
    assert_fails(reply("whole", {"a": 1}, text), fault("bad_json", None, f"line {line}", f"column {column}"))


def test_bytes_are_read_up_to_the_limit():
    sent = DOCUMENT.encode()
    assert_outcome(limited(sent, text_bytes=8), {"a": 2})
    assert_fails(limited(sent, text_bytes=7), fault("too_large", None, "the reply", "7 bytes"))


@pytest.mark.parametrize("wrap", [json.loads, str, "```\n{}\n```".format])
def test_a_reply_keeps_to_the_limits_of_the_hand_off_even_where_it_changes_nothing(wrap):
    text = '{"reasoning": 123456}'
    assert limited(wrap(text), "request", digits=6).unwrap().reasoning == "123456"
    assert limited(wrap(text), "request", digits=5).failure().code == "too_large"


def test_the_levels_that_a_form_adds_do_not_count_against_the_depth():
    sent = {"patch": [{"op": "add", "path": "", "value": {"a": {"b": 1}}}]}
    assert_outcome(limited(sent, "json-patch", depth=2), {"a": {"b": 1}})


@pytest.mark.parametrize(
    ("sent", "called"),
    [
        ({"updateElements": {"a": 2}}, "a change request"),
        (operations(("set", "a", 2)), "the `operations` form"),
        ([{"op": "remove", "path": "/a"}], "a list of operations"),
    ],
)
def test_a_reply_in_another_form_is_told_which(sent, called):
    expected = fault("other_form", None, called, "the form that you were asked for")
    assert_fails(reply("partial", {"a": 1}, sent), expected)


def test_a_key_that_is_only_named_like_another_form_is_data():
    sent = {"operations": 3, "patch": "1.2"}
    assert_outcome(reply("partial", {}, sent), sent)
