"""What the gate decides where a selector, `:append` or a mask has a say."""

import pytest

import payload_fx as fx
from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.access.policy import guard_of
from tests.access.test_gate import add, move, remove, replace, ruling
from tests.forms.replying import EVERYTHING, operations, reply

DATA = {"l": [{"k": 1, "n": 0, "t": "a"}, {"k": 2, "n": 0, "t": "a"}], "t": "ab", "z": None, "o": {"m": None}}


@pytest.mark.parametrize(
    ("step", "write"),
    [
        (replace("/t", "abc"), ["t:append"]),
        (replace("/t", "x"), ["t", "!t:append"]),
        (replace("/z", "x"), ["z:append"]),
        (replace("/z", [1, {"a": 1}]), ["z:append"]),
        (replace("/z", 1), ["z", "!z:append"]),
        (add("/y", "x"), ["y:append"]),
        (add("/y", [[1]]), ["y:append"]),
        (add("/y", {"log": ["x"]}), ["y.log:append"]),
        (add("/y", 1), ["y", "!y:append"]),
        (add("/l/-", {"k": 3}), ["l:append"]),
        (add("/l/-", {"k": 3}), ["l[k=3]:append"]),
        (add("/l/0", {"k": 3}), ["l", "!l:append"]),
        (add("/l/0", {"k": 3}), ["l[k=3]"]),
        (remove("/l/0"), ["l[k=1]"]),
        (replace("/l/0/k", 2), ["l[k=1]"]),
        (replace("/l/0/t", "ab"), ["l[k=1].t:append"]),
        (add("/l/0/x", [1]), ["l[k=1]"]),
        (replace("/o/m", {"k": 1}), ["o[k=1]"]),
    ],
)
def test_what_is_let_in(step, write):
    assert ruling(DATA, [step], write) == (ruling(DATA, [step], ["*"])[0], [])


@pytest.mark.parametrize(
    ("step", "write", "blocked"),
    [
        (replace("/t", "xab"), ["t:append"], "update t not_granted"),
        (replace("/t", "abc"), ["t", "!t:append"], "update t excluded !t:append"),
        (replace("/t", "abc"), ["t:append", "!t:update"], "update t excluded !t:update"),
        (replace("/z", "x"), ["z", "!z:append"], "update z excluded !z:append"),
        (replace("/z", 1), ["z:append"], "update z not_granted"),
        (replace("/z", "x"), ["t:append"], "update z not_granted"),
        (add("/y", 1), ["y:append"], "add y not_granted"),
        (add("/y", "x"), ["y:append", "!y:add"], "add y excluded !y:add"),
        (add("/y", "x"), ["y:append", "!y:update"], "add y not_granted"),
        (add("/y", [1]), ["y", "!y:append"], "add y excluded !y:append"),
        (add("/l/0", {"k": 3}), ["l:append"], "add l[0] not_granted"),
        (add("/l/-", {"k": 3}), ["l", "!l:append"], "add l[2] excluded !l:append"),
        (add("/l/-", {"k": 3}), ["l", "!l[k=3]:append"], "add l[2] excluded !l[k=3]:append"),
        (add("/l/-", {"k": 3}), ["l", "!l[k=3]"], "add l[2] excluded !l[k=3]"),
        (add("/l/-", {"k": 4}), ["l[k=3]:append"], "add l[2] not_granted"),
        (add("/o/x", {"k": 3}), ["o", "!o[k=3]"], "add o.x excluded !o[k=3]"),
        (replace("/o/m", {"k": 3}), ["o", "!o[k=3]"], "update o.m excluded !o[k=3]"),
        (replace("/o/m", {"k": 3}), ["o", "!o[k=3]:add"], "update o.m excluded !o[k=3]:add"),
        (replace("/l/1/k", 1), ["l[k=1]"], "update l[1].k not_granted"),
        (replace("/l/1/n", 1), ["l", "!l[k=2]"], "update l[1].n excluded !l[k=2]"),
        (remove("/l"), ["l", "!l[k=2]"], "delete l holds_protected !l[k=2]"),
    ],
)
def test_what_is_kept_out(step, write, blocked):
    assert ruling(DATA, [step], write) == (DATA, [blocked])


def test_the_items_of_a_new_list_are_selected_one_by_one():
    assert ruling({}, [add("/l", [{"k": 1}, {"k": 2}])], ["l", "!l[k=2]"]) == (
        {"l": [{"k": 1}]},
        ["add l[1] excluded !l[k=2]"],
    )


def test_a_new_item_is_selected_as_it_would_land():
    sent = [add("/l/-", {"k": 1, "x": 1})]
    assert ruling({"l": []}, sent, ["l[k=1]", "!**.x"]) == ({"l": [{"k": 1}]}, ["add l[0].x excluded !**.x"])
    payload, blocked = ruling({"l": []}, sent, ["l[k=1]", "!**.k"])
    assert (payload, sorted(blocked)) == ({"l": []}, ["add l[0] not_granted", "add l[0].k excluded !**.k"])


@pytest.mark.parametrize("sight", [{"read": []}, {"read": ["*"], "mask": {"t": "all"}}])
def test_an_unread_text_takes_an_append_and_confirms_no_guess(sight):
    def text_after(step, *write):
        policy = sight | {"write": write}
        return reply("operations", {"t": "ab"}, operations(step), policy).unwrap().payload["t"]

    assert text_after(("append_text", "t", "c"), "t:append") == "abc"
    assert text_after(("set", "t", "abc"), "t:append") == "ab"
    assert [text_after(("set", "t", guess), "t", "!t:append") for guess in ("abc", "xyz")] == ["ab", "ab"]


CARDS = {"l": [{"k": 1, "pin": "12345678"}, {"k": 2, "pin": "open"}], "note": "", "stars": "***"}


@pytest.mark.parametrize(
    ("steps", "blocked"),
    [
        ([add("/l/-", {"k": 1, "pin": "***"})], ["l[2]"]),
        ([add("/l/-", {"k": 1, "pin": "***0000"})], ["l[2]"]),
        ([add("/l/-", {"k": 1, "pin": "***0"})], []),
        ([add("/l/-", {"k": 1, "pin": "abc0000"})], []),
        ([add("/l/-", {"k": 2, "pin": "***"})], []),
        ([replace("/l/0/pin", "***5678 seen")], ["l[0].pin"]),
        ([replace("/l/0/pin", "new")], []),
        ([replace("/l/1/pin", "open now")], []),
        ([replace("/note", "***5678")], []),
        ([remove("/l/0/pin"), replace("/note", "***0000")], []),
        ([remove("/l/0"), add("/x", {"a": ["***5678"]}), replace("/note", "x")], ["l[0]", "x"]),
        ([remove("/stars"), replace("/note", "***")], []),
        ([move("/l/0", "/l/1"), replace("/note", "***5678")], []),
    ],
)
def test_a_mask_is_never_traded_for_its_value(steps, blocked):
    outcome = reply("json-patch", CARDS, steps, EVERYTHING | {"mask": {"l[k=1].pin": {"last": 4}}}).unwrap()
    assert sorted((b.path, b.reason) for b in outcome.blocked) == [(path, "holds_mask") for path in blocked]


def test_a_mask_is_found_deep_in_new_content():
    policy = EVERYTHING | {"mask": {"l[k=1].pin": "all"}}
    outcomes = (reply("json-patch", {}, [add("/l", [{"k": k, "pin": "***"}])], policy) for k in (1, 2))
    assert [[b.reason for b in outcome.unwrap().blocked] for outcome in outcomes] == [["holds_mask"], []]


@pytest.mark.parametrize("scope", ["", "/l", "/l/0"])
@pytest.mark.parametrize(
    ("key", "value", "is_hidden"), [("n", 0, False), ("pin", "***", True), ("secret", fx.ABSENT, True)]
)
def test_a_selected_item_is_disclosed_as_the_view_shows_it(scope, key, value, is_hidden):
    payload, at = fx.freeze({"l": [{"k": 1, "n": 0, "pin": "1", "secret": 1}]}).unwrap(), ("l", 0, key)
    policy = {"read": ["l[k=1].n", "l[k=1].pin"], "write": ["l[k=1].pin"], "mask": {"**.pin": "all"}}
    guard = guard_of(policy | {"scope": scope, "keys": {"l": "k"}}, fx.Limits())
    disclosure = Disclosure(payload, guard)
    seen = disclosure.seen_at(at)
    assert seen.value == shown_at(payload, at, guard) == value
    assert seen.identity_keys(("l",)) == seen.vacated().identity_keys(("l",)) == ("k",)
    assert (disclosure.hides(at), disclosure.may_quote(at)) == (is_hidden, not is_hidden)
    assert disclosure.may_note(at) is (key != "secret")
    assert not disclosure.may_quote(at[:-1])
    nearest = {"": "l[0]", "/l": "[0]", "/l/0": ""}[scope]
    assert disclosure.nearest_shown(at) == (nearest if is_hidden else f"{nearest}.n".lstrip("."))
