"""Replies that are wrapped, spelled or shaped for another tool."""

import json

import pytest

import payload_fx as fx
from tests.forms.replying import operations, reply, result_of

ANSWER = '{"updateElements": {"a": 2}}'
DRAFT = '```json\n{"updateElements": {"a": 99}}\n```'
PAYLOAD = {"a": {"b": 1}, "l": [{"id": "x", "c": 1}, {"id": 2, "c": 1}], "s/t": {"~": 1}}


def codes(result):
    return [(note.code, note.skipped) for note in result.unwrap().notes]


def setting(form, path, value=2):
    return operations(("set", path, value)) if form == "operations" else {"updateElements": {path: value}}


by_path = pytest.mark.parametrize("form", ["operations", "request"])


@pytest.mark.parametrize(
    "text",
    [
        f"<think>Maybe:\n{DRAFT}\nNo, 2.</think>\n{ANSWER}",
        f"\n<thinking>{DRAFT}</thinking>Here:\n```json\n{ANSWER}\n```",
        f"Maybe:\n{DRAFT}\nNo.\n</think>\n\n{ANSWER}",
        f"```json\n{ANSWER}\n```\n<think>done</think>\n",
        f"<think>a</think>\n<Thinking>{DRAFT}</Thinking>{ANSWER}",
        f"Ok. <thought>{DRAFT}</thought>\n```json\n{ANSWER}\n```",
        f"I left the <reasoning> tag and `<think>` out.\n```json\n{ANSWER}\n```",
        f'Tags are now: ["p","q"]\n```json\n{ANSWER}\n```',
        f"```json\n{ANSWER}\n```\nSee:\n[1]",
        f'See items["a"] and {{name}}.\n[1] A source\n```\n{ANSWER}\n```',
    ],
)
@pytest.mark.parametrize("encode", [str, str.encode])
def test_the_answer_is_found_after_thoughts_and_among_prose(text, encode):
    result = reply("request", {"a": 1}, encode(text))
    assert result_of(result) == {"a": 2} and codes(result) == [("unwrapped", False)]


def test_a_tag_inside_a_string_is_text():
    sent = json.dumps({"a": "<think>x</think>\n"})
    for text in sent, f"```json\n{sent}\n```", f"<think>no</think>{sent}":
        assert result_of(reply("whole", {"a": 1}, text)) == json.loads(sent)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"{ANSWER}\n\nTo undo it, send:\n{DRAFT}", "ambiguous_reply"),
        (f"{DRAFT}\nOn second thought: {ANSWER}", "ambiguous_reply"),
        (f"{DRAFT}\nBetter: {{'updateElements': {{}}}}", "ambiguous_reply"),
        (f"{DRAFT}\nBetter:\n{{}}", "ambiguous_reply"),
        ("```\n[1]\n```\nNo: [1, 2]", "ambiguous_reply"),
        ('Here: {"a": 2, "code": "use ```[1, 2]``` here"}', "ambiguous_reply"),
        ("```\n[1,2]\n```\nFinal answer is [3,4].", "ambiguous_reply"),
        ('```\n["a"]\n```\nRather ["b"], I think.', "ambiguous_reply"),
        ('```\n[{"a": 1}]\n```\nOr just [] instead.', "ambiguous_reply"),
        (f"<think>{DRAFT}", "bad_json"),
        (f"Ok. <think>{DRAFT}", "bad_json"),
        (f"{DRAFT}\n</thinking>", "bad_json"),
        (f"Ok.\n<thinking>{DRAFT}</thinking>\nNo change.", "bad_json"),
        (f"<think>a</think>\n<think>{DRAFT}</think>\nNo change needed.", "bad_json"),
        (f"<think>{DRAFT}</think>I would rather not.", "bad_json"),
    ],
)
@pytest.mark.parametrize("form", ["request", "whole", "merge-patch", "operations"])
def test_a_draft_never_lands_in_place_of_the_answer(text, code, form):
    assert reply(form, {"a": 1}, text).failure().code == code


def test_a_fault_after_thoughts_is_placed_in_the_reply_as_sent():
    assert "line 3, column 7" in reply("whole", {}, '<think>\n</think>\n{"a": x}').failure().message


@by_path
@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("/a/b", "a.b"),
        ("#/a/new", "a.new"),
        ("/l/1/c", "l[1].c"),
        ("/s~1t/~0", "s/t.~"),
        ("$.a.b", "a.b"),
        ("$['a'][\"b\"]", "a.b"),
        ("$.l[0].c", "l[0].c"),
        ("$.fresh", "fresh"),
    ],
)
def test_a_pointer_or_a_json_path_lands_where_it_leads(form, path, meant):
    result = reply(form, PAYLOAD, setting(form, path))
    assert [edit.path for edit in result.unwrap().edits] == [meant]
    assert ("path_respelled", False) in codes(result)


@pytest.mark.parametrize("path", ["/l/-", "/l/9", "/a/b/x", "$.a.b.x"])
def test_a_respelled_path_is_noted_although_it_is_skipped(path):
    result = reply("operations", PAYLOAD, setting("operations", path))
    assert result_of(result) == PAYLOAD and codes(result)[1:] == [("path_respelled", False)]


@pytest.mark.parametrize(
    ("path", "meant"), [("$.l[?(@.id==2)].c", "l[1].c"), ("$.l[?@.id == 'x'].c", "l[0].c")]
)
def test_a_filter_picks_an_item_in_an_operation(path, meant):
    outcome = reply("operations", PAYLOAD, setting("operations", path)).unwrap()
    assert [edit.path for edit in outcome.edits] == [meant]


@by_path
@pytest.mark.parametrize(
    "path", ["/fresh", "/", "/a/", "/a/~", "a/b", "$", "$..b", "$.l[*].c", "$.l[?(@.c>0)]"]
)
def test_a_path_that_may_be_a_key_is_skipped_with_advice(form, path):
    result = reply(form, PAYLOAD, setting(form, path))
    assert result_of(result) == PAYLOAD and codes(result) == [("unclear_path", True)]


@pytest.mark.parametrize("key", ['l[id="x"].c', "l[*].c", "l[-1].c", "$.l[?(@.id==2)].c"])
def test_a_request_makes_no_key_of_a_path_that_it_cannot_follow(key):
    result = reply("request", PAYLOAD, {"updateElements": {key: 2, "a.b": 3}})
    assert [edit.path for edit in result.unwrap().edits] == ["a.b"]
    assert codes(result) == [("unclear_path", True)]


@by_path
@pytest.mark.parametrize(
    ("payload", "path", "expected"),
    [
        ({"/pets": 1, "pets": 1}, "/pets", {"/pets": 2, "pets": 1}),
        ({"/pets": {"get": 1}}, "/pets.get", {"/pets": {"get": 2}}),
        ({"/pets": 1}, "/owners", {"/pets": 1, "/owners": 2}),
        ({}, "/pets", {"/pets": 2}),
        ({}, '["/pets"]', {"/pets": 2}),
        ({"paths": {}}, "paths./pets", {"paths": {"/pets": 2}}),
        ({"$": {"a": 1}, "a": 1}, "$.a", {"$": {"a": 2}, "a": 1}),
        ({}, "$ref", {"$ref": 2}),
        ({"text": "x"}, "text/html", {"text": "x", "text/html": 2}),
    ],
)
def test_keys_with_slashes_and_dollars_stay_keys(form, payload, path, expected):
    assert result_of(reply(form, payload, setting(form, path))) == expected


@by_path
def test_a_pointer_that_is_a_path_beside_keys_with_slashes_is_unclear(form):
    assert codes(reply(form, {"/pets": 1, "info": {}}, setting(form, "/info/x"))) == [("unclear_path", True)]


@by_path
@pytest.mark.parametrize("read", [["*"], []])
def test_an_index_makes_no_key_in_an_object(form, read):
    result = reply(form, PAYLOAD, setting(form, "a[0].b"), {"read": read, "write": ["*"]})
    assert result_of(result) == PAYLOAD and ("index_on_object", True) in codes(result)


@by_path
def test_a_key_of_digits_can_be_written(form):
    assert result_of(reply(form, {"a": {"0": 1}}, setting(form, "a[0]"))) == {"a": {"0": 2}}
    assert result_of(reply(form, {"a": {}}, setting(form, 'a["0"]'))) == {"a": {"0": 2}}


def test_a_place_is_said_to_be_created_only_if_it_is():
    assert codes(reply("request", PAYLOAD, setting("request", "l[7].c"))) == [("past_the_end", True)]
    assert codes(reply("request", PAYLOAD, setting("request", "l[2].c"))) == [("parent_created", False)]
    assert codes(reply("request", PAYLOAD, setting("request", "n.m.c"))) == [("parent_created", False)]


def test_no_stray_key_is_dropped_without_a_word():
    payload = {"名前": "a", "2024": 1, "_id": 1}
    result = reply("request", payload, {"名前": "b", "2024": 2, "_id": 2, "été": 1, "_meta": 1})
    assert result_of(result) == {"名前": "b", "2024": 2, "_id": 2, "été": 1}
    assert [note.path for note in result.unwrap().notes if note.skipped] == ["_meta"]
    enveloped = reply("request", payload, {"payloadChangeRequest": {}, "名前": "b"})
    assert ("outside_envelope", True) in codes(enveloped)


def test_set_fields_is_a_name_for_update_elements():
    sent = {"setFields": {"a": 1}, "updateElements": {"b": 1}}
    assert result_of(reply("request", {"a": 0, "b": 0}, sent)) == {"a": 1, "b": 1}
    assert reply("request", {"a": 0}, {**sent, "updateElements": {"a": 2}}).failure().code == "bad_reply"


PATCH = [{"op": "replace", "path": "/a", "value": 1}]
OTHER_FORMS = [
    *((form, operations(("set", "a", 1))) for form in ("request", "whole", "partial", "merge-patch")),
    *((form, {"patch": PATCH}) for form in ("request", "whole", "partial", "merge-patch")),
    *((form, {"updateElements": {"a": 1}}) for form in ("whole", "partial", "merge-patch")),
    *((form, PATCH) for form in ("whole", "partial", "merge-patch")),
    *((form, operations()) for form in ("request", "whole", "partial", "merge-patch")),
    ("partial", {"updateElements": '{"a": 1}'}),
    ("partial", {"reasoning": "none", "updateElements": None}),
    ("partial", {"patch": json.dumps(PATCH)}),
]


@pytest.mark.parametrize(("form", "sent"), OTHER_FORMS)
def test_a_reply_in_another_form_is_refused(form, sent):
    assert reply(form, {"a": 0}, sent).failure().code == "other_form"
    assert reply(form, {"a": 0}, json.dumps(sent)).failure().code == "other_form"


def test_data_that_looks_like_another_form_can_be_stored():
    assert result_of(reply("partial", {"patch": []}, {"patch": PATCH})) == {"patch": PATCH}
    assert result_of(reply("request", {}, {"newElements": {"patch": PATCH}})) == {"patch": PATCH}
    assert result_of(reply("whole", {}, {"operations": ["cut"]})) == {"operations": ["cut"]}
    for data in {"name": "a", "operations": []}, {"patch": "v1", "new_elements": "3"}:
        assert result_of(reply("partial", {}, data)) == data
    assert result_of(reply("whole", [], PATCH)) == PATCH
    assert result_of(reply("whole", PATCH, PATCH * 2)) == PATCH * 2
    assert reply("whole", [1], PATCH).failure().code == "other_form"


def test_a_malformed_request_object_raises_no_private_exception():
    with pytest.raises(ValueError, match="mappings"):
        fx.ChangeRequest(buckets=3).to_json()
    assert reply("request", {}, fx.ChangeRequest(buckets=3)).failure().code == "bad_reply"
