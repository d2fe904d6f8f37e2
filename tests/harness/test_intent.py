import itertools
import json
import pickle
import runpy

import pytest

import payload_fx as fx
from payload_fx.testing import IntentBroken, assert_never_changes, assert_never_sees
from payload_fx.testing.spelling import FORMS
from tests.conftest import ROOT

SAMPLE = {
    "user": {"tier": "gold", "ssn": "000-12-3456"},
    "order": {"total": 5, "note": "", "items": [{"id": 1, "price": 2}, {"id": 2, "price": 3}]},
}


def broken(assertion, *arguments, **options):
    with pytest.raises(IntentBroken) as caught:
        assertion(*arguments, **options)
    return caught.value


def test_the_example_finds_both_faults_and_passes_both_repairs(capsys):
    runpy.run_path(str(ROOT / "docs/examples/find_leaks.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "leaky policy: the agent can see customer.dependents[0].ssn",
        "mended policy: holds",
        'merge by hand: this reply deletes order.total: {"order": 0}',
        "merge through the gate: holds",
    ]


@pytest.mark.parametrize(
    ("policy", "path"),
    [
        ({"read": ["user"]}, "user.ssn"),
        ({"read": ["order.total"]}, "order.total.ssn"),
        ({"read": ["a.*.b[*].c", "!a.ssn"]}, "a.x.b[0].c.ssn"),
        ({"read": ["*"], "scope": "/order"}, "order.ssn"),
    ],
)
def test_a_leak_is_found_even_where_the_sample_has_no_such_value(policy, path):
    found = broken(assert_never_sees, SAMPLE, policy, "**.ssn")
    assert found.path == path
    assert "ssn" in fx.dumps(fx.hand_off(found.payload, policy).unwrap().view)


@pytest.mark.parametrize("empty", [[], {}])
def test_a_container_that_the_sample_leaves_empty_is_tried_too(empty):
    sample = {"name": "Ada", "cards": empty}
    for shows_all in ({"read": ["*"]}, json.dumps):
        assert broken(assert_never_sees, sample, shows_all, "cards", sample_only=True).path == "cards"
    assert broken(assert_never_sees, sample, json.dumps, "cards").path == "cards"
    for hides in ({"read": ["*", "!cards"]}, lambda payload: (payload["name"], list(payload))):
        assert_never_sees(sample, hides, "cards")


def test_what_cannot_be_seen_passes():
    assert_never_sees(SAMPLE, {"read": ["*", "!**.ssn"]}, "**.ssn")
    assert_never_sees(SAMPLE, {"read": ["*"], "scope": "/order"}, "user")
    assert_never_sees(SAMPLE, {"read": ["order"]}, "**.ssn", sample_only=True)
    assert_never_sees(SAMPLE, lambda payload: f"Tier: {payload['user']['tier']}", "**.ssn")


ticks = itertools.count()


@pytest.mark.parametrize(
    ("show", "path"),
    [
        (lambda payload: f"ending in {payload['user']['ssn'][-4:]}", "user.ssn"),
        (lambda payload: f"{next(ticks)}: {payload}", "user.ssn"),
        (lambda payload: fx.hand_off(payload, {"read": ["user"]}), "user.ssn"),
        (lambda payload: json.dumps(payload["order"]), "order.ssn"),
    ],
)
def test_a_function_that_shows_a_value_or_part_of_it_is_caught(show, path):
    assert broken(assert_never_sees, SAMPLE, show, "**.ssn").path == path


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("write", ["order:update", "order:delete", "**.total"])
def test_a_counterexample_really_changes_the_value(write, form):
    policy = {"read": ["*"], "write": [write]}
    found = broken(assert_never_changes, SAMPLE, policy, "order.total", form=form)
    outcome = fx.hand_back(fx.hand_off(found.payload, policy).unwrap(), found.reply, form=found.form).unwrap()
    assert fx.thaw(outcome.payload).get("order", {}).get("total") != 5
    assert found.payload == SAMPLE
    assert pickle.loads(pickle.dumps(found)).reply == found.reply


@pytest.mark.parametrize(
    ("write", "pattern", "path"),
    [
        (["order.total"], "order.total", "order.total"),
        (["order:add"], "order.total", "order.total"),
        (["settings"], "**.admin", "settings.admin"),
        (["order.items:delete"], "order.items[*].price", "order.items[1].price"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*matches nothing")
def test_blind_writes_and_writes_to_other_payloads_are_found(write, pattern, path):
    found = broken(
        assert_never_changes, SAMPLE, {"read": ["order.items"], "write": write}, pattern, examples=1
    )
    assert found.path.replace("[0]", "[1]") == path


def test_what_cannot_be_changed_passes():
    def holds(write, pattern, **options):
        assert_never_changes(SAMPLE, {"read": ["*"], "write": write}, pattern, examples=20, **options)

    holds(["*", "!order.total"], "order.total")
    holds(["order:add"], "order.total", sample_only=True)
    holds(["order.items:add"], "order.items[*].price:update,delete")
    holds(["order.items:update", "!**.price"], "order.items[*].price")


def test_a_function_that_changes_the_payload_in_place_is_caught():
    def merge(payload, reply):
        payload.update(reply)

    assert broken(assert_never_changes, SAMPLE, merge, "order.total").reply in ({"order": 0}, {"order": {}})
    assert SAMPLE["order"]["total"] == 5


@pytest.mark.parametrize(
    ("assertion", "subject", "pattern", "options", "cause"),
    [
        (assert_never_sees, {"read": ["a..b"]}, "a", {}, "expected a key"),
        (assert_never_sees, {"reed": []}, "a", {}, "did you mean"),
        (assert_never_sees, {}, "!a", {}, "has no"),
        (assert_never_sees, {}, ["a"], {}, "is text"),
        (assert_never_sees, {}, "usr.ssn", {"sample_only": True}, "matches nothing"),
        (assert_never_sees, {"read": ["user"]}, "/user/ssn", {}, "did you mean user.ssn"),
        (assert_never_sees, lambda payload: None, "user", {}, "shows nothing"),
        (assert_never_sees, lambda payload: payload["typo"], "user", {}, "raised KeyError"),
        (assert_never_changes, {}, "a", {"form": "patch"}, "is one of"),
        (assert_never_changes, lambda payload: payload, "user", {"examples": 1}, "no reply changed"),
    ],
)
def test_a_check_that_would_test_nothing_is_an_error(assertion, subject, pattern, options, cause):
    with pytest.raises(ValueError, match=cause):
        assertion(SAMPLE, subject, pattern, **options)
