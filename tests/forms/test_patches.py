import pytest

from tests.forms.replying import reply, result_of

PEOPLE = {"l": [{"n": "a", "secret": 1}, {"n": "a", "secret": 2}, {"n": "c", "secret": 3}], "done": []}
NO_SECRETS = {"read": ["*", "!**.secret"], "write": ["*"]}


def move(source, path):
    return {"op": "move", "from": source, "path": path}


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def remove(path):
    return {"op": "remove", "path": path}


def test_hidden_fields_follow_their_item_even_among_lookalikes():
    sent = [remove("/l/0"), add("/l/0", {"n": "new"}), move("/l/2", "/l/0"), add("/l/2/n", "b")]
    assert result_of(reply("json-patch", PEOPLE, sent, NO_SECRETS))["l"] == [
        {"n": "c", "secret": 3},
        {"n": "new"},
        {"n": "b", "secret": 2},
    ]


def test_an_item_that_may_hold_hidden_parts_does_not_leave_its_list():
    sent = [move("/l/0", "/done/-")]
    with_secret = reply("json-patch", PEOPLE, sent, NO_SECRETS).failure()
    assert with_secret == reply("json-patch", {"l": [{"n": "a"}], "done": []}, sent, NO_SECRETS).failure()
    assert with_secret.path == "l[0]"


def test_a_moved_key_leaves_its_hidden_parts_behind():
    result = reply("json-patch", {"a": {"n": 1, "secret": 2}}, [move("/a", "/b")], NO_SECRETS)
    assert result_of(result) == {"a": {"secret": 2}, "b": {"n": 1}}


@pytest.mark.parametrize(
    "sent",
    [
        [move("/a", "/locked")],
        [move("/a", "/b"), move("/b", "/locked")],
        [move("/a", "/locked"), move("/l", "/a")],
        [move("/l/0", "/shelf/-")],
        [move("/l/0", "/shelf/0")],
        [add("/locked", {}), move("/a/x", "/locked/x")],
        [move("/a", "/part")],
    ],
)
def test_a_move_that_cannot_arrive_does_not_leave(sent):
    payload = {"a": {"x": 1}, "l": [1], "shelf": [0], "part": {}}
    policy = {"read": ["*"], "write": ["*", "!locked", "!shelf", "!part.x"]}
    result = reply("json-patch", payload, [*sent, add("/ok", 1)], policy)
    assert result_of(result) == {**payload, "ok": 1}
    assert "move_incomplete" in {entry.reason for entry in result.unwrap().blocked}


@pytest.mark.parametrize(
    ("secret", "path"), [([1], "/secret"), (1, "/secret/x"), ({}, "/secret/-"), ([], "/secret/3")]
)
def test_a_move_that_a_hidden_place_cannot_take_does_not_leave(secret, path):
    payload = {"a": 1, "secret": secret}
    assert result_of(reply("json-patch", payload, [move("/a", path)], NO_SECRETS)) == payload


@pytest.mark.parametrize("path", ["/l/0/x", "/none/2", "/l/-"])
def test_a_blocked_move_into_a_hidden_list_does_not_leave(path):
    payload = {"a": 1, "l": [{}], "none": None}
    assert (
        result_of(reply("json-patch", payload, [move("/a", path)], {"read": "a", "write": ["a", "**.other"]}))
        == payload
    )


def test_a_move_into_a_conflict_does_not_leave():
    result = reply("json-patch", {"a": 1}, [move("/a", "/b"), add("/c", 3)], current={"a": 1, "b": 2})
    assert result_of(result) == {"a": 1, "b": 2, "c": 3}
    assert [conflict.path for conflict in result.unwrap().conflicts] == ["b"]


@pytest.mark.parametrize(
    "step",
    [
        {"op": "test", "path": "/secret", "value": 7},
        {"op": "copy", "from": "/secret", "path": "/a"},
        move("/secret", "/a"),
        move("/secret", "/secret"),
    ],
)
def test_reading_fails_alike_for_hidden_and_missing(step):
    hidden = reply("json-patch", {"secret": 7}, [step], NO_SECRETS).failure()
    assert hidden == reply("json-patch", {}, [step], NO_SECRETS).failure()
    assert hidden == reply("json-patch", {}, [step]).failure()


def test_blind_writes_reach_the_gate():
    payload = {"log": [1], "box": {"a": 1, "b": 2}, "rows": [1, 2, 3], "locked": 1}
    replace = {"op": "replace", "path": "/box/b", "value": 3}
    sent = [
        add("/log/-", 2),
        remove("/box/a"),
        replace,
        remove("/rows/2"),
        remove("/rows/0"),
        remove("/locked"),
    ]
    result = reply("json-patch", payload, sent, {"write": ["log", "box", "rows"]})
    assert result_of(result) == {"log": [1, 2], "box": {"b": 3}, "rows": [2], "locked": 1}
    assert [entry.path for entry in result.unwrap().blocked] == ["locked"]


def test_indices_are_not_followed_through_an_unseen_shift():
    result = reply("json-patch", {"l": [1, 2, 3]}, [remove("/l/0"), remove("/l/1")], {"write": ["*"]})
    assert "highest to lowest" in result.failure().message


def test_copies_cannot_blow_up():
    doublings = [{"op": "copy", "from": "", "path": f"/k{n}"} for n in range(60)]
    assert reply("json-patch", {"a": "x"}, doublings).failure().code == "too_large"
    assert len(result_of(reply("json-patch", {"a": "x"}, doublings[:8]))) == 9


def test_every_malformed_operation_is_reported_at_once():
    sent = [{"op": "add", "path": "/a"}, remove("a"), {"op": "merge"}, 3]
    assert len(reply("json-patch", {}, sent).failure().details) == 4


def test_a_patch_may_come_as_a_tools_arguments():
    result = reply("json-patch", {}, {"reasoning": "why", "patch": [add("/a", 1)]}, strict=True)
    assert (result_of(result), result.unwrap().reasoning) == ({"a": 1}, "why")


def test_markers_are_ordinary_values():
    payload, expected = {"a": 1, "l": [1]}, {"a": "__DELETE__", "l": [{}, "__DELETE__"]}
    sent = [
        add("/a", "__DELETE__"),
        {"op": "replace", "path": "/l/0", "value": {}},
        add("/l/-", "__DELETE__"),
    ]
    assert result_of(reply("json-patch", payload, sent)) == expected
    assert result_of(reply("merge-patch", payload, expected)) == expected


def test_a_merge_patch_as_text():
    assert result_of(reply("merge-patch", {"a": 1}, '{"a": null, "b": 2}', strict=True)) == {"b": 2}
    assert reply("merge-patch", {"a": 1}, '{"a": nu').failure().code == "bad_json"
    assert reply("merge-patch", {"a": 1}, 'Here it is: {"a": 2}').failure().code == "bad_json"
    assert reply("merge-patch", {"a": 1}, "Sorry", strict=True).failure().code == "strict"
    assert reply("merge-patch", {"a": 1}, "Sorry, I cannot.").failure().code == "bad_json"


def test_a_merge_patch_keeps_what_it_does_not_name_at_a_hidden_place():
    result = reply("merge-patch", {"a": {"x": 1, "y": 2}}, {"a": {"x": None, "z": 3}}, {"write": ["a"]})
    assert result_of(result) == {"a": {"y": 2, "z": 3}}


@pytest.mark.parametrize(("form", "sent"), [("merge-patch", {}), ("json-patch", [])])
def test_an_empty_patch_does_not_create_the_scope(form, sent):
    assert reply(form, {}, sent, {"read": ["*"], "write": ["*"], "scope": "a"}).unwrap().edits == ()
