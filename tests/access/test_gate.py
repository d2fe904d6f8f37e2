"""What the gate lets in, and the reason and rule that it gives for the rest."""

import pytest

import payload_fx as fx
from tests.forms.replying import operations, reply


def ruling(payload, sent, write, read=("*",), form="json-patch", **options):
    outcome = reply(form, payload, sent, {"read": read, "write": write}, **options).unwrap()
    blocked = [" ".join(filter(None, (b.op, b.path, b.reason, b.rule))) for b in outcome.blocked]
    return fx.thaw(outcome.payload), blocked


def add(path, value):
    return {"op": "add", "path": path, "value": value}


def replace(path, value):
    return {"op": "replace", "path": path, "value": value}


def remove(path):
    return {"op": "remove", "path": path}


def move(source, path):
    return {"op": "move", "from": source, "path": path}


@pytest.mark.parametrize(
    ("step", "write", "blocked"),
    [
        (replace("/s", 2), ["s:add,delete"], "update s not_granted"),
        (replace("/s", 2), ["*", "!s:update", "!**.s", "!*:add", "!**.a"], "update s excluded !**.s"),
        (replace("/s", 2), ["*", "!s", "!*.s", "!**.s:add"], "update s excluded !s"),
        (replace("/s", 2), ["!s:add"], "update s not_granted"),
        (replace("/s", {"k": 1}), ["s:add"], "update s not_granted"),
        (replace("/n", 2), ["n:add"], "update n not_granted"),
        (replace("/n", {"k": 1}), ["n:delete"], "update n not_granted"),
        (replace("/l/2", {"k": 1}), ["l[*].k"], "update l[2] not_granted"),
        (remove("/s"), ["*", "!s:delete"], "delete s excluded !s:delete"),
        (remove("/o"), ["o.k"], "delete o not_granted"),
        (remove("/o"), ["o", "!o.k.x:delete"], "delete o holds_protected !o.k.x:delete"),
        (replace("/o", 1), ["o:update"], "update o holds_protected"),
        (replace("/o", []), ["o", "!o.k:delete"], "update o holds_protected !o.k:delete"),
        (add("/z", 1), ["*", "!z:add"], "add z excluded !z:add"),
        (add("/z", 1), ["z:update", "!z:update"], "add z not_granted"),
        (add("/z", 1), ["z.k"], "add z not_granted"),
        (add("/z", {}), ["z.k"], "add z not_granted"),
        (add("/z", {"j": 1}), ["z.k"], "add z.j not_granted"),
        (add("/z", {"j": 1}), ["z.k:update"], "add z not_granted"),
        (add("/z", [{"k": 1}]), ["z[*].k"], "add z[0] not_granted"),
        (add("/l/-", {"k": 1}), ["l[*].k"], "add l[3] not_granted"),
    ],
)
def test_blocked_whole(step, write, blocked):
    payload = {"s": 1, "n": None, "o": {"j": 1, "k": {"x": 1}}, "l": [0, 1, None]}
    assert ruling(payload, [step], write) == (payload, [blocked])


@pytest.mark.parametrize(
    ("old", "new", "write", "kept", "blocked"),
    [
        (None, {"j": 1, "k": 2}, ["a.k:add"], {"k": 2}, ["add a.j not_granted"]),
        (None, {"j": 1}, ["a:add", "!a.j:add"], {}, ["add a.j excluded !a.j:add"]),
        (0, {"j": 1, "k": [2]}, ["a:update"], {"j": 1, "k": [2]}, []),
        (0, {"j": 1, "k": 2}, ["a:update", "!a.j:add"], {"k": 2}, ["add a.j excluded !a.j:add"]),
        (0, {"j": 1, "k": 2}, ["a:update", "!a.j:update"], {"k": 2}, ["add a.j excluded !a.j:update"]),
        (0, {"j": 1}, ["a:update", "!a.j:delete"], {"j": 1}, []),
        (0, {"j": 1}, ["a:update", "!a:add"], {}, ["add a.j excluded !a:add"]),
        (0, 1, ["a:update", "!a:add"], 1, []),
        (0, {"o": {"j": 1}}, ["a", "!a.o.j"], {"o": {}}, ["add a.o.j excluded !a.o.j"]),
        (0, [1, 2, 3], ["a", "!a[1]"], [1], ["add a[1] excluded !a[1]", "add a[2] follows_blocked_item"]),
        ({"j": 1}, 1, ["a:update", "a.j:delete"], 1, []),
    ],
)
def test_new_content_over_old(old, new, write, kept, blocked):
    assert ruling({"a": old}, [replace("/a", new)], write) == ({"a": kept}, blocked)


def test_the_blocked_part_of_new_content_is_kept_for_the_host():
    outcome = reply("merge-patch", {}, {"a": [1, 2, 3]}, {"read": "*", "write": ["a", "!a[1]"]}).unwrap()
    assert [entry.edit for entry in outcome.blocked] == [
        fx.Edit("add", ("a", n), after=n + 1) for n in (1, 2)
    ]


def test_a_container_over_a_null_item_counts_as_added():
    assert ruling([None], [replace("/0", {"k": 1})], ["*:add"]) == ([{"k": 1}], [])


@pytest.mark.parametrize(
    ("steps", "write", "read", "after"),
    [
        ([remove("/1")], ["[1]", "[2]"], [], [0, 2]),
        ([remove("/1")], ["[1]"], [], None),
        ([remove("/0")], ["[0]", "[2]"], [], None),
        ([remove("/1")], ["[1]", "[2]:add,update"], [], None),
        ([remove("/2")], ["[2]"], [], [0, 1]),
        ([remove("/1")], ["*", "![0]"], [], [0, 2]),
        ([remove("/1")], ["*", "![1].k"], [], None),
        ([remove("/1")], ["*", "![2]:update"], [], None),
        ([remove("/1")], ["*", "![3]"], [], [0, 2]),
        ([remove("/0")], ["[0]", "[1]", "[2]"], [], [1, 2]),
        ([remove("/1")], ["*"], ["![2]"], None),
        ([remove("/1")], ["*"], ["![0]"], [0, 2]),
        ([add("/0", 9)], ["*", "![3]"], [], None),
        ([add("/0", 9)], ["*", "![4]"], [], [9, 0, 1, 2]),
        ([add("/0", 9)], ["*"], ["![3]"], [9, 0, 1, 2]),
        ([add("/2", 9)], ["[2]"], [], None),
        ([add("/-", 9)], ["[3]"], [], [0, 1, 2, 9]),
        ([add("/-", 9), add("/-", 8)], ["[3]"], [], None),
        ([move("/2", "/1")], ["*:update"], [], [0, 2, 1]),
        ([move("/2", "/1")], ["*", "![0]"], [], None),
        ([move("/2", "/1")], ["[1]", "[2]"], [], None),
    ],
)
def test_a_shift_needs_every_position_that_it_reaches(steps, write, read, after):
    payload, blocked = ruling([0, 1, 2], steps, write, ["*", *read])
    assert payload == (after or [0, 1, 2])
    assert [text.split()[-1] for text in blocked] == ([] if after else ["shifts_items"] * len(steps))


def test_each_list_and_operation_is_judged_for_itself():
    steps = [remove("/a/0"), add("/a/-", 9), remove("/b/0"), replace("/b/0", 8)]
    write = ["a:add", "a[0]:delete", "b", "!b[2]"]
    after = {"a": [0, 1, 9], "b": [8]}
    assert ruling({"a": [0, 1], "b": [0, 1]}, steps, write) == (after, ["delete a[0] shifts_items"])


@pytest.mark.parametrize("write", [["*"], ["a:update"], []])
def test_a_right_guess_at_a_hidden_value_is_answered_as_a_wrong_one(write):
    right, wrong = (reply("partial", {"a": 1}, {"a": n}, {"write": write}).unwrap() for n in (1, 2))
    assert right.receipt == wrong.receipt
    assert (right.edits, bool(right.blocked)) == ((), not write)


@pytest.mark.parametrize(
    ("write", "blocked"),
    [(["a:add"], []), (["a:update"], []), (["a:delete"], ["not_granted"]), (["!a:add"], ["excluded"])],
)
def test_an_empty_object_sent_to_a_hidden_one(write, blocked):
    outcome = reply("partial", {"a": {"k": 1}}, {"a": {}}, {"write": write}).unwrap()
    assert (outcome.edits, [entry.reason for entry in outcome.blocked]) == ((), blocked)


@pytest.mark.parametrize(
    ("read", "write", "is_blocked"),
    [(["*"], ["*"], False), (["l[*].n", "z"], ["*"], True), (["*"], ["*", "!l[*].k:update"], True)],
)
def test_a_guess_at_which_item_is_which(read, write, is_blocked):
    items = [{"n": 1, "k": 1}, {"n": 2, "k": 2}]
    handoff = fx.hand_off({"l": items, "z": 0}, {"read": read, "write": write}).unwrap()
    outcome = fx.hand_back(handoff, {"l": fx.thaw(handoff.view)["l"][::-1], "z": 1}, form="whole").unwrap()
    assert outcome.payload == {"l": items if is_blocked else items[::-1], "z": 1}
    assert [(entry.op, entry.reason) for entry in outcome.blocked] == [("move", "ambiguous")] * is_blocked


def test_a_guess_is_blocked_if_a_field_of_an_item_would_stay_behind():
    payload = {"l": [{"j": 1, "k": 1}, {"n": 2}], "m": 0}
    after, blocked = ruling(payload, {"l": [{"n": 3}], "m": 1}, ["*", "!l[*].k:delete"], form="whole")
    assert after == payload | {"m": 1}
    assert {text.split()[-1] for text in blocked} == {"ambiguous"}


def test_a_guess_stands_if_only_a_whole_item_or_an_add_is_blocked():
    sent = {"l": [{"n": 3, "k": 1}]}
    after, blocked = ruling({"l": [{"n": 1}, {"n": 2}]}, sent, ["*:update"], form="whole")
    assert after == {"l": [{"n": 3}, {"n": 2}]}
    assert sorted(blocked) == ["add l[0].k not_granted", "delete l[1] not_granted"]


@pytest.mark.parametrize(
    ("steps", "write", "held"),
    [
        ([move("/a", "/z")], ["*", "!z"], ["a"]),
        ([move("/a", "/z")], ["*", "!z.k"], ["a"]),
        ([move("/a", "/o/z")], ["*", "!o"], ["a"]),
        ([add("/z", {}), move("/a", "/z/y")], ["*", "!z"], ["a"]),
        ([move("/a", "/z"), move("/b", "/a")], ["*", "!z"], ["a.k", "b"]),
        ([move("/a", "/z"), add("/a", {"k": 1, "j": 2})], ["*", "!z"], []),
        ([move("/a", "/z"), remove("/b"), add("/y", 1)], ["*", "!y"], []),
    ],
)
def test_a_moved_value_leaves_only_if_it_arrives(steps, write, held):
    _, blocked = ruling({"a": {"k": 1}, "b": {"k": 2}, "o": {}}, steps, write)
    assert sorted(text.split()[1] for text in blocked if text.endswith("move_incomplete")) == held


def test_a_carried_edit_is_judged_where_it_lands():
    payload, current = {"l": [{"id": 1, "n": 0}]}, {"l": [{"id": 2}, {"id": 1, "n": 0}]}
    policy = {"read": "*", "write": "l[0]", "scope": "/l/0"}
    outcome = reply("operations", payload, operations(("set", "n", 1)), policy, current=current).unwrap()
    assert outcome.payload == current
    assert [(b.path, b.agent_path, b.blind) for b in outcome.blocked] == [("l[1].n", "n", False)]


def test_moving_an_item_deletes_nothing():
    assert ruling([[1], [2], [3]], [move("/2", "/0")], ["*:update"]) == ([[3], [1], [2]], [])


def test_a_blocked_member_is_kept_for_the_host():
    outcome = reply("json-patch", {}, [add("/a", {"k": 1})], {"read": "*", "write": ["a", "!a.k"]}).unwrap()
    assert [entry.edit for entry in outcome.blocked] == [fx.Edit("add", ("a", "k"), after=1)]
