"""Rules as they are written: what a mistake is answered with, and how they are passed on to a delegate."""

import pytest

import payload_fx as fx
from tests.access.test_terms import rule, view
from tests.forms.replying import EVERYTHING
from tests.forms.telling import assert_says

BOUND = 'a bound is a number, a variable, {"path": ...} or {"sum": ...}'


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        ({"vars": [1]}, '`vars` maps names to values, such as {"limit": 5000}'),
        ({"vars": {"agent": 1}}, "`vars` cannot set $agent, which is the policy's `agent`"),
        (
            {"vars": {"$n": 1}},
            '"$n": a name is a word, such as "limit", and gets its "$" only where it is used',
        ),
        ({"mask": ["a"]}, '`mask` maps patterns to "all" or {"last": 4}'),
        ({"mask": {"a": "hide"}}, 'a mask is "all" or {"last": 4}; it is neither'),
        ({"mask": {"a": 4}}, 'a mask is "all" or {"last": 4}'),
        *(
            ({"mask": {"a": {"last": n}}}, "`last` is a whole number of characters, such as 4")
            for n in (True, 1.5, "4")
        ),
        ({"rules": {}}, '`rules` is a list, such as [{"at": "payout", "max": 5000}]'),
        ({"rules": [1]}, 'a rule is an object, such as {"at": "payout", "max": 5000}'),
        (rule(at=1), '`at` is the pattern of the places that it is about, such as "items[*].price"'),
        (rule(required=1), "`required` is true or false"),
        (rule(message=1), "`message` is text"),
        (rule(**{"else": 1}), "`else` cannot be 1; it takes block, ask, refuse"),
        (rule(max="x"), f"`max`: {BOUND}"),
        (rule(equals="x"), f"`equals`: {BOUND}; for other values, use `one_of`"),
        (rule(max={"path": 1}), 'it takes one of `path` and `sum`, as text, such as {"path": "total"}'),
        (rule(max={"path": "/a/b"}), '"/a/b" can be read in several ways; did you mean a.b?'),
        (rule(max={"path": "a.*"}), "`path` names one place; to add up several, use `sum`"),
        (rule(min=2, max=1), "`min` is above `max`, so no value could pass"),
        (rule(one_of=1), "`one_of`: it is a list of values, even if there is only one"),
        (rule(steps={"a": []}, first=1), "`first`: it is a list of values, even if there is only one"),
        (rule(first=[]), "`first` goes with `steps`"),
        (rule(steps=["a"]), '`steps` maps each value to those that may follow, as in {"new": ["open"]}'),
    ],
)
def test_a_mistake_is_answered_with_the_right_form(policy, cause):
    problem = fx.Policy.from_json(policy).failure()
    assert (problem.code, problem.message[-len(cause) :]) == ("bad_policy", cause)
    assert_says(problem.message, [cause])


@pytest.mark.parametrize(
    ("policy", "place"), [(rule(at="a..b"), "rule 2: `at`:"), (rule(steps={"$x": []}), "rule 2: `steps`:")]
)
def test_a_mistake_inside_a_key_is_placed_there(policy, place):
    assert fx.Policy.from_json(policy).failure().message.startswith(f"{place} ")


@pytest.mark.parametrize(
    "policy",
    [
        {"vars": {"$" * 999: 1}},
        {"mask": {"a" * 999: 1}},
        rule(**{"a" * 999: 1}),
        rule(**{"else": "a" * 999}),
        rule(steps={"a" * 999: 1}),
    ],
)
def test_a_long_name_is_cut_in_the_answer(policy):
    assert len(fx.Policy.from_json(policy).failure().message) < 300


@pytest.mark.parametrize("policy", [rule(at="a.b.c"), rule(max={"sum": "a.b.c"}), {"mask": {"a.b.c": "all"}}])
def test_their_patterns_keep_to_the_limits(policy):
    assert fx.Policy.from_json(policy, limits=fx.Limits(segments=3)).unwrap()
    assert fx.Policy.from_json(policy, limits=fx.Limits(segments=2)).failure().code == "too_deep"


@pytest.mark.parametrize(("last", "shown"), [(0, "***"), (1, "***4"), (2, "***34"), (3, "***")])
def test_a_mask_shows_at_most_half(last, shown):
    policy = {"agent": "a", "read": ["*"], "mask": {"[by=$agent].pin": {"last": last}}}
    assert view([{"by": "a", "pin": "1234"}], **policy) == [{"by": "a", "pin": shown}]


@pytest.mark.parametrize(
    ("written", "passed_on"),
    [
        ({"at": "l[by=$agent].n", "min": "$n"}, {"at": 'l[by="ann"].n', "min": 1}),
        ({"max": {"sum": "l[k=$n].n"}}, {"max": {"sum": "l[k=1].n"}}),
        ({"equals": {"path": "a.b"}}, {}),
        ({"one_of": "$all"}, {"one_of": ["$$5", 2]}),
        ({"one_of": ["$n", "$$x", "x"]}, {"one_of": [1, "$$x", "x"]}),
        (
            {"steps": {"$n": ["$agent"], "$$x": "$all"}},
            {"steps": {"1": ["ann"], "$$x": ["$$5", 2]}, "first": ["1", 1]},
        ),
        ({"steps": {"a": []}, "first": "$all"}, {"first": ["$$5", 2]}),
        ({"required": True, "message": "No.", "else": "ask"}, {}),
    ],
)
def test_a_delegate_gets_each_rule_with_its_variables_filled_in(written, passed_on):
    parent = EVERYTHING | {
        "agent": "ann",
        "vars": {"n": 1, "all": ["$5", 2]},
        "rules": [{"at": "v", **written}],
    }
    narrowed = fx.narrow(parent, EVERYTHING | {"agent": "bob"}).unwrap()
    assert narrowed.to_json()["rules"] == [{"at": "v", "else": "block", **written, **passed_on}]
