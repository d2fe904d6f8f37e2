"""Where a rule is judged, whether it holds there, and which edits a breach stops."""

import pytest

from tests.access.test_gate import add, remove, replace
from tests.forms.replying import EVERYTHING, reply

STEPS = {"steps": {"new": ["open"], "open": ["shut"], "1": [2]}}
NEEDED = {"required": True}
ITEMS = {"cap": 5, "l": [{"on": True, "n": 5}, {"on": False, "n": 9}]}


def stopped(rule, payload, *steps):
    outcome = reply("json-patch", payload, [*steps], EVERYTHING | {"rules": [rule]}).unwrap()
    assert {entry.reason for entry in outcome.blocked} <= {"breaks_rule"}
    assert len(outcome.edits) + len(outcome.blocked) == len(steps)
    return sorted(entry.path for entry in outcome.blocked)


@pytest.mark.parametrize(
    ("terms", "old", "allowed", "denied"),
    [
        ({"min": 2}, 9, [2, 3, "2.0"], [1, "many", None, True]),
        ({"max": "2.5"}, 0, [2.5, -1], [2.51]),
        ({"min": 2, "max": 2}, 0, [2], [1, 3]),
        ({"equals": 2}, 0, [2, "2"], [1, 3]),
        ({"max": {"path": "missing"}}, 0, [], [-1]),
        ({"one_of": ["$$x", 1]}, 0, ["$x", 1], ["$$x", True]),
        ({"one_of": []}, 0, [], [1]),
        (STEPS, "new", ["open"], ["shut"]),
        (STEPS, "shut", [], ["new"]),
        (STEPS, 1, [2], ["open"]),
        ({"steps": {'"a"': ["b"]}}, "a", [], ["b"]),
        (NEEDED, 0, [1], []),
        ({}, 0, [], [1]),
    ],
)
def test_the_values_that_a_rule_admits(terms, old, allowed, denied):
    verdicts = [stopped({"at": "v", **terms}, {"v": old}, replace("/v", new)) for new in allowed + denied]
    assert verdicts == [[]] * len(allowed) + [["v"]] * len(denied)


@pytest.mark.parametrize(
    ("first", "allowed", "denied"), [({}, "new", "open"), ({"first": ["x"]}, "x", "new")]
)
def test_a_new_place_takes_a_first_step(first, allowed, denied):
    rule = {"at": "v", **STEPS, **first}
    assert [stopped(rule, {}, add("/v", value)) for value in (allowed, denied)] == [[], ["v"]]


@pytest.mark.parametrize(
    ("status", "blocked"), [("new", []), ("shut", []), ("draft", []), (1, []), ("odd", ["o.a.on"])]
)
def test_a_value_that_comes_under_a_selector_takes_no_step_but_must_be_a_known_one(status, blocked):
    rule = {"at": "o[on=true].s", "first": ["draft"], **STEPS}
    assert stopped(rule, {"o": {"a": {"on": False, "s": status}}}, replace("/o/a/on", True)) == blocked


@pytest.mark.parametrize(
    ("at", "payload", "step", "blocked"),
    [
        ("l[*].k", {"l": []}, add("/l/-", {"x": 1}), ["l[0]"]),
        ("l[*].k", {"l": []}, add("/l/-", {"k": 1}), []),
        ("l[*].k", {"l": []}, add("/l/-", 1), ["l[0]"]),
        ("l[*].k", {"l": [1]}, replace("/l/0", {"x": 1}), ["l[0]"]),
        ("l[*].k", {"l": [1]}, replace("/l/0", 2), []),
        ("l[*].k", {"l": [1]}, remove("/l/0"), []),
        ("l[*].k", {"l": [{"x": 1}]}, replace("/l/0/x", 2), []),
        ("l[on=true].k", {"l": []}, add("/l/-", {"on": True}), ["l[0]"]),
        ("l[on=true].k", {"l": []}, add("/l/-", {"on": False}), []),
        ("o.**.k", {"o": {}}, add("/o/a", 1), []),
        ("o.**.k", {"o": {}}, add("/o/a", {"x": 1}), ["o.a"]),
        ("o.k", {}, add("/o", {"x": 1}), ["o"]),
        ("o.k", {}, add("/x", 1), []),
        ("o.k", {"o": 1}, replace("/o", {"x": 1}), []),
    ],
)
def test_a_required_place_is_asked_of_new_entries_only(at, payload, step, blocked):
    assert stopped({"at": at, **NEEDED}, payload, step) == blocked
    assert stopped({"at": at, "max": 5}, payload, step) == []


@pytest.mark.parametrize(
    ("rule", "path", "is_blocked"),
    [
        ({"at": "o.*.n", "max": 5}, "o.a", False),
        ({"at": "o.*.n", "max": 5}, "o.a.n", True),
        ({"at": "o.a.n", "max": 5}, "o.a", True),
        ({"at": "o[n=1]"}, "o.a", True),
        ({"at": "o[n=1]", **NEEDED}, "o.a", False),
    ],
)
def test_a_place_may_go_only_with_its_entry(rule, path, is_blocked):
    assert stopped(rule, {"o": {"a": {"n": 1}}}, remove("/" + path.replace(".", "/"))) == [path] * is_blocked


@pytest.mark.parametrize(
    ("at", "held", "step", "blocked"),
    [
        ("v.1", [0, 0], replace("/v/1", 9), ["v[1]"]),
        ("v.1", [0, 0], replace("/v/0", 9), []),
        ("v.1", [9, 0], add("/v/0", 0), ["v[0]"]),
        ("v.1", {"1": 0}, replace("/v/1", 9), ['v["1"]']),
        ("v.1", [0], replace("/v", {"1": 9}), ["v"]),
        ("v.1", {}, replace("/v", [0, 9]), ["v"]),
        ("v.k", [0], replace("/v", {"k": 9}), ["v"]),
        ("**.a.**.n", {"a": {"a": {"n": 0}}}, replace("/v/a/a/n", 9), ["v.a.a.n"]),
        ("**.a.**.n", {"b": {"n": 0}}, replace("/v/b/n", 9), []),
        ("**.n", {"n": 0}, replace("/v/n", 9), ["v.n"]),
    ],
)
def test_the_places_that_a_pattern_names(at, held, step, blocked):
    assert stopped({"at": at, "max": 5}, {"v": held}, step) == blocked


@pytest.mark.parametrize("at", ["o.*.n", "**.n", "**.o.**.n", "o[n>0].n"])
def test_a_lowered_bound_is_judged_at_places_that_did_not_change(at):
    rule, payload = {"at": at, "max": {"path": "cap"}}, {"cap": 9, "o": {"a": {"n": 1}, "b": {"n": 7}}}
    assert [stopped(rule, payload, replace("/cap", cap)) for cap in (7, 6)] == [[], ["cap"]]


@pytest.mark.parametrize("at", ["o[on=true].p.n", "o[on=true].*.n", "o[on=true].**.n", "o[on=true][n>0].n"])
def test_an_item_is_judged_as_it_comes_under_a_selector_and_not_as_it_leaves(at):
    def switched(was):
        payload = {"o": {"a": {"on": was, "p": {"n": 9}, "x": 0}}}
        return stopped({"at": at, "max": 5}, payload, replace("/o/a/on", not was), replace("/o/a/x", 1))

    assert (switched(False), switched(True)) == (["o.a.on"], [])


def test_an_old_breach_stops_no_edit_beside_it():
    payload = {"l": [{"on": True, "n": 9, "x": 0}]}
    assert stopped({"at": "l[on=true].n", "max": 5}, payload, replace("/l/0/x", 1)) == []


def test_a_new_item_that_lacks_the_selectors_field_is_judged():
    assert stopped({"at": "l[on!=true].n", "max": 5}, {"l": []}, add("/l/-", {"n": 9})) == ["l[0]"]


@pytest.mark.parametrize(
    ("side", "step", "blocked"),
    [
        ("min", replace("/l/1/on", True), ["l[1].on"]),
        ("min", replace("/l/0/on", False), []),
        ("min", replace("/l/1/n", 99), []),
        ("max", replace("/l/0/on", False), ["l[0].on"]),
        ("max", remove("/l/0"), ["l[0]"]),
        ("max", remove("/l/1"), []),
    ],
)
def test_an_item_that_joins_or_leaves_a_sum_moves_the_bound(side, step, blocked):
    assert stopped({"at": "cap", side: {"sum": "l[on=true].n"}}, ITEMS, step) == blocked


def test_only_the_selectors_field_is_behind_an_item_that_leaves_a_sum():
    rule = {"at": "cap", "max": {"sum": "l[on=true].n"}}
    assert stopped(rule, ITEMS, replace("/l/0/on", False), add("/l/0/note", "x")) == ["l[0].on"]
