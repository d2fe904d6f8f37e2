"""Reading a policy's selectors, variables, rules and masks, and what the agent is taught of them."""

import pickle

import pytest

import payload_fx as fx
from payload_fx.paths.patterns import parse_pattern


def view(payload, **policy):
    return fx.thaw(fx.hand_off(payload, policy).unwrap().view)


def rule(**keys):
    return {"rules": [{"at": "a"}, {"at": "b", **keys}]}


@pytest.mark.parametrize(
    ("policy", "code", "words"),
    [
        (rule(maxx=1), "bad_policy", ["rule 2", '"maxx"', 'did you mean "max"?']),
        (rule(oneOf=[1]), "bad_policy", ["rule 2", 'did you mean "one_of"?']),
        (rule(**{"else": "asks"}), "bad_policy", ["rule 2", "`else`", 'did you mean "ask"?']),
        (rule(max={"summ": "a"}), "bad_policy", ["rule 2", "`max`", 'did you mean "sum"?']),
        (rule(max={"path": "a[*]"}), "bad_policy", ["rule 2", "`max`", "`sum`"]),
        (rule(max={"path": "/a/b"}), "bad_policy", ["rule 2", "did you mean a.b?"]),
        (rule(max={"path": "a", "sum": "b"}), "bad_policy", ["rule 2", "one of"]),
        (rule(max=True), "bad_policy", ["rule 2", "`max`", "a number"]),
        (rule(equals="open"), "bad_policy", ["rule 2", "`one_of`"]),
        (rule(min=2, max=1), "bad_policy", ["rule 2", "`min` is above `max`"]),
        (rule(one_of="a"), "bad_policy", ["rule 2", "`one_of`", "a list"]),
        (rule(steps={"a": "b"}), "bad_policy", ["rule 2", '`steps`, under "a"']),
        (rule(steps={}), "bad_policy", ["rule 2", "`steps`"]),
        (rule(first=["a"]), "bad_policy", ["rule 2", "`first` goes with `steps`"]),
        (rule(required="yes"), "bad_policy", ["rule 2", "`required`"]),
        (rule(message=1), "bad_policy", ["rule 2", "`message`"]),
        (rule(at="!b"), "bad_pattern", ["rule 2", "`at`", '"!"']),
        (rule(at="b:add"), "bad_pattern", ["rule 2", "no operations"]),
        (rule(at="b..c"), "bad_pattern", ["rule 2", '"b..c", character 3']),
        (rule(at="b[0,c=1]"), "bad_pattern", ["rule 2", "position"]),
        (rule(max="$limt") | {"vars": {"limit": 1}}, "bad_policy", ["rule 2", 'did you mean "$limit"?']),
        (rule(one_of=["$5"]), "bad_policy", ["rule 2", '"$$"']),
        ({"rules": [{"max": 1}]}, "bad_policy", ["rule 1", "`at`"]),
        ({"rules": ["a"]}, "bad_policy", ["rule 1", "an object"]),
        ({"rules": {"at": "a"}}, "bad_policy", ["`rules` is a list"]),
        ({"rules": [{"at": "a", "max": float("nan")}]}, "bad_policy", ["`rules` cannot be used"]),
        ({"rule": []}, "bad_policy", ['did you mean "rules"?']),
        ({"vars": {"agent": "x"}}, "bad_policy", ["$agent"]),
        ({"vars": {"$limit": 1}}, "bad_policy", ['"$limit"']),
        ({"vars": [1]}, "bad_policy", ["`vars`"]),
        ({"mask": {"a": "al"}}, "bad_policy", ['`mask`, "a"', 'did you mean "all"?']),
        ({"mask": {"a": {"lats": 4}}}, "bad_policy", ['did you mean "last"?']),
        ({"mask": {"a": {"last": -1}}}, "bad_policy", ["`last`"]),
        ({"mask": ["a"]}, "bad_policy", ["`mask` maps"]),
        ({"depends_on": ["!a"]}, "bad_pattern", ["`depends_on`"]),
        ({"read": ["l[a=$agent]"]}, "bad_policy", ["$agent", "has none"]),
        ({"read": ["l[a=open]"]}, "bad_pattern", ["character 2", "quotes"]),
        ({"read": ['l[a>"x"]']}, "bad_pattern", ["compares numbers"]),
        ({"read": ["l[a.b=1]"]}, "bad_pattern", ["one field"]),
        ({"read": ["l[a=1"]}, "bad_pattern", ["a selector such as"]),
        ({"read": ["l[a=1,]"]}, "bad_pattern", ["a selector such as"]),
        ({"read": ["l[a=$v]"], "vars": {"v": [1]}}, "bad_pattern", ["a selector's value"]),
        ({"write": ["a:apend"]}, "bad_pattern", ['did you mean "append"?']),
        ({"keys": {"l[a=1].m": "k"}}, "bad_policy", ["`keys`", "selector"]),
    ],
)
def test_a_mistake_is_named_with_its_place_and_the_nearest_spelling(policy, code, words):
    problem = fx.Policy.from_json(policy).failure()
    assert (problem.code, [word for word in words if word not in problem.message]) == (code, [])


def test_rules_and_masks_count_as_patterns():
    policy = {"read": ["a"], "rules": [{"at": "a"}], "mask": {"a": "all"}}
    assert fx.Policy.from_json(policy, limits=fx.Limits(patterns=3)).unwrap()
    assert fx.Policy.from_json(policy, limits=fx.Limits(patterns=2)).failure().code == "too_large"


@pytest.mark.parametrize(
    "text",
    [
        'l[a="x,]:/"]',
        'l["a.b">=1.50,c!=null].d:append',
        '!l[a="$$x"]',
        "l[*,a=true]",
        'l["k",a<1]',
        "l[0,a=1]",
    ],
)
def test_a_pattern_prints_as_it_is_read(text):
    assert str(parse_pattern(text)) == text


@pytest.mark.parametrize("agent", ['a"],*', "$other", "*", "a:b", "a/b"])
def test_a_variable_is_a_value_and_never_pattern_text(agent):
    payload = {"l": [{"by": agent}, {"by": "x"}]}
    policy = {"agent": agent, "read": ["l[by=$agent]"], "vars": {"other": "x"}}
    assert view(payload, **policy) == {"l": [{"by": agent}, {}]}
    assert view(payload, **fx.narrow(policy, {"read": ["*"]}).unwrap().to_json()) == view(payload, **policy)
    assert view(payload, **policy | {"read": ["*", "!l[by=$agent]"]}) == {"l": [{}, {"by": "x"}]}


def test_agents_that_share_patterns_do_not_share_their_meaning():
    payload = {"l": [{"by": "a"}, {"by": "b"}]}
    views = [view(payload, agent=agent, read=["l[by=$agent]"])["l"] for agent in "ab"]
    assert views == [[{"by": "a"}, {}], [{}, {"by": "b"}]]


@pytest.mark.parametrize(
    ("selector", "picked"),
    [("v=1", [0, 1]), ("v=true", [2]), ("v>=1", [0, 1, 3]), ("v!=1", [2, 3, 4]), ("v=null", [4])],
)
def test_selectors_compare_as_json_does(selector, picked):
    items = [{"v": 1}, {"v": 1.0}, {"v": True}, {"v": "1.5"}, {"v": None}, {"w": 1}, 1]
    assert [n for n, item in enumerate(view(items, read=[f"[{selector}]"])) if item] == picked


@pytest.mark.parametrize("spelling", ["who.ssn", "/who/ssn", "$..ssn", "who"])
def test_a_mask_never_misses_for_its_spelling(spelling):
    assert view({"who": {"ssn": 123456789}}, read=["*"], mask={spelling: {"last": 2.0}}) == {
        "who": {"ssn": "***89"}
    }


def test_masks_that_overlap_show_no_more_than_each():
    mask = {"*": {"last": 2}, "**.a": {"last": 4}}
    payload = {"x": {"a": "123456"}, "y": {"a": "12345678"}, "z": [True, None, "1234", {}]}
    shown = {"x": {"a": "***"}, "y": {"a": "***78"}, "z": ["***", None, "***34", {}]}
    assert view(payload, read=["*"], mask=mask) == shown


def test_a_policy_keeps_its_terms_through_json_and_pickle_and_a_plain_one_gains_no_field():
    data = {"agent": "a", "read": ["*"], "write": [], "vars": {"n": 1}, "rules": [{"at": "a", "max": "$n"}]}
    data |= {"mask": {"b": "all"}, "depends_on": ["a"]}
    policy = fx.Policy.from_json(data).unwrap()
    assert pickle.loads(pickle.dumps(policy)).to_json() == data
    assert list(fx.Policy(read=["*"]).to_json()) == ["agent", "read", "write"]


def test_instructions_teach_the_rules_on_readable_places_and_name_nothing_hidden():
    rules = [
        {"at": "claim.pay", "min": 5, "max": {"path": "claim.budget"}, "else": "ask"},
        {"at": "claim.budget", "max": 7777},
        {"at": "claim.items[risk>33].ok", "one_of": [False], "message": "Ask\nfirst."},
        {"at": "claim.pin", "one_of": ["4321"]},
        {"at": "outside", "max": 8888},
    ]
    policy = {"scope": "/claim", "read": ["*", "!**.budget", "!**.risk"], "write": ["*"], "rules": rules}
    text = fx.instructions(policy | {"mask": {"**.pin": "all"}}).unwrap()
    assert "- pay must be at least 5 and at most a limit that you cannot read." in text
    assert "items.*.ok must be false. Ask\\nfirst." in text
    assert [
        word for word in ("budget", "7777", "risk", "33", "pin", "4321", "8888", "claim") if word in text
    ] == []
