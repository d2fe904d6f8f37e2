"""The policy tools, the harness and the example, on policies that depend on values."""

import runpy
from pathlib import Path

import pytest

import payload_fx as fx
from payload_fx import testing

SAMPLE = {
    "items": [{"by": "ann", "amount": 1, "done": False}, {"by": "bob", "amount": 2, "done": True}],
    "notes": [],
    "ssn": "078-05-1120",
    "pay": 0,
    "budget": 9,
}
ANN = {"agent": "ann", "read": ["*"], "write": ["items[by=$agent]", "!items[done=true]", "notes:append"]}


@pytest.mark.parametrize(
    ("path", "operation", "reason", "rule"),
    [
        ("items[0].amount", "update", "granted", 'items[by="ann"]'),
        ("items[1].amount", "update", "excluded", "!items[done=true]"),
        ("notes", "append", "granted", "notes:append"),
        ("notes", "update", "not_granted", None),
        ("pay", "append", "not_granted", None),
    ],
)
def test_explain_looks_at_the_items_of_a_payload(path, operation, reason, rule):
    found = fx.explain(ANN, path, operation, payload=SAMPLE).unwrap()
    assert (found.reason, found.rule) == (reason, rule)


def test_without_a_payload_explain_lists_the_selectors_that_could_decide():
    found = fx.explain(ANN, "items[0].amount", "update").unwrap()
    assert (found.allowed, found.exceptions) == (False, ('items[by="ann"]',))


def test_explain_names_the_rules_and_masks_on_a_place():
    rules = [{"at": "pay", "max": {"path": "budget"}}, {"at": "ssn"}]
    policy = {"read": ["*"], "write": ["*"], "rules": rules, "mask": {"ssn": "all"}}
    assert fx.explain(policy, "budget", "update").unwrap().rules == ("rule 1, at pay",)
    assert fx.explain(policy, "ssn").unwrap().rules == ("the mask on ssn",)
    assert fx.explain(policy, "notes", "add").unwrap().rules == ()


@pytest.mark.parametrize(
    ("fields", "kinds"),
    [
        ({}, []),
        ({"read": ["items[by=$agent]", "notes"]}, []),
        ({"rules": [{"at": "notes[*].by", "required": True}]}, []),
        (
            {"rules": [{"at": "pay", "max": {"sum": "items[done=true].amount"}}], "mask": {"**.ssn": "all"}},
            [],
        ),
        ({"rules": [{"at": "pya", "max": 1}]}, ["matches_nothing"]),
        ({"rules": [{"at": "pay", "max": {"path": "budgt"}}]}, ["matches_nothing"]),
        ({"mask": {"**.SSN": "all"}}, ["matches_nothing"]),
        ({"depends_on": ["items[*].amnt"]}, ["matches_nothing"]),
        ({"write": ["items[byy=$agent]"]}, ["matches_nothing"]),
        (
            {"read": ["pay"], "write": ["pay"], "rules": [{"at": "pay", "max": {"path": "budget"}}]},
            ["tells_hidden"],
        ),
        ({"read": ["items[by=$agent].amount"], "write": []}, ["tells_hidden"]),
        ({"read": ["items[by=$agent]"], "write": ["items[*].by"]}, ["write_only", "can_unhide"]),
        ({"read": ["*", "!items[done=true]"], "write": ["items"]}, ["write_only", "can_unhide"]),
        ({"read": ["*", "!items[done=true]"], "write": ["items", "!items[done=true]"]}, []),
    ],
)
def test_check_reports_terms_that_miss_or_give_something_away(fields, kinds):
    assert [issue.kind for issue in fx.check_policies(SAMPLE, ANN | fields).unwrap()] == kinds


def test_check_gives_the_nearest_field_for_a_selector():
    (issue,) = fx.check_policies(SAMPLE, {"read": ["*", "!items[dne=true]"]}).unwrap()
    assert 'did you mean "done" for "dne"?' in issue.message


def test_the_table_sets_selected_items_apart_and_marks_appends_masks_and_rules():
    policy = ANN | {
        "write": [*ANN["write"], "pay"],
        "mask": {"ssn": "all"},
        "rules": [{"at": "pay", "min": 0}],
    }
    rows = {row.path: str(row.access[0]) for row in fx.access_table(SAMPLE, policy).unwrap().rows}
    assert rows == {
        "items": "Raud",
        'items[by="ann"]': "RAUD",
        "items[done=true]": "R---",
        "notes": "R---+",
        "ssn": "R---*",
        "pay": "RAUD!",
        "budget": "R---",
    }


@pytest.mark.parametrize(
    ("own", "parents", "both"),
    [
        (["l[*].x"], ["l[by=$agent]"], ['l[*,by="boss"].x']),
        (["l[n>1]"], ["l[by=$agent]"], ['l[by="boss",n>1]']),
        (["l.k"], ["l[n=1]"], ['l["k",n=1]']),
        (["notes:append"], ["*"], ["notes:append"]),
        (["notes:append"], ["notes:add"], ["notes:append", "!notes:update"]),
        (["notes[by=$agent]"], ["notes:append"], ['notes[by="helper"]:append']),
        (["l[*].notes"], ["*:append"], []),
    ],
)
def test_narrow_keeps_each_sides_meaning_of_its_variables(own, parents, both):
    parent = {"agent": "boss", "write": parents}
    narrowed = fx.narrow({"agent": "helper", "write": own}, parent).unwrap()
    assert list(narrowed.write) == both
    assert fx.widening(narrowed, parent).unwrap() == ()


def test_narrow_keeps_both_sides_rules_masks_and_dependencies():
    parent = {"read": ["*"], "write": ["*"], "vars": {"n": 5}, "rules": [{"at": "pay", "max": "$n"}]}
    parent |= {"mask": {"ssn": {"last": 4}}, "depends_on": ["budget"]}
    asked = parent | {"vars": {"n": 50}, "mask": {"ssn": {"last": 5}, "budget": "all"}, "depends_on": []}
    narrowed = fx.narrow(asked, parent).unwrap()
    handoff = fx.hand_off(SAMPLE, narrowed).unwrap()
    assert (handoff.view["ssn"], handoff.view["budget"], narrowed.depends_on) == ("***", "***", ("budget",))
    assert fx.hand_back(handoff, {"pay": 6}, form="partial").unwrap().payload["pay"] == 0
    assert fx.widening(narrowed, parent).unwrap() == fx.widening(narrowed, asked).unwrap() == ()


def ruled(**keys):
    return {"write": ["*"], "rules": [{"at": "pay", **keys}]}


@pytest.mark.parametrize(
    ("wide", "slim", "kinds"),
    [
        ({"read": ["l[n>=5]"]}, {"read": ["l[n>5]"]}, ["read"]),
        ({"read": ["l[n>5]"]}, {"read": ["l[n>5.5]"]}, ["read"]),
        ({"read": ["l[n>=5,n<=5]"]}, {"read": ["l[n=5]"]}, ["read"]),
        ({"read": ["*", "!l[n>5]"]}, {"read": ["l[n<=5]"]}, ["read"]),
        ({"read": ["*"], "mask": {"a": {"last": 4}}}, {"read": ["*"], "mask": {"a": "all"}}, ["read"]),
        ({"write": ["a:append"]}, {"write": []}, ["append", "add"]),
        ({"write": ["a:append"]}, {"write": ["a:append", "!a[*].secret"]}, ["append", "add"]),
        ({"write": ["a"]}, {"write": ["a", "!a:append"]}, ["append"]),
        (ruled(max=6), ruled(max=5), ["rule"]),
        (ruled(one_of=[1, 2]), ruled(one_of=[1]), ["rule"]),
        (ruled(max=5, **{"else": "ask"}), ruled(max=5), ["rule"]),
        ({"write": ["*"]}, {"write": ["*"], "depends_on": ["a"]}, ["depends_on"]),
    ],
)
def test_widening_sees_a_loosened_term_and_not_a_tightened_one(wide, slim, kinds):
    found = fx.widening(wide, slim).unwrap()
    assert found and {example.kind for example in found} <= set(kinds)
    assert all(example.unsure == (example.kind in ("rule", "depends_on")) for example in found)
    assert fx.widening(slim, wide).unwrap() == ()


def test_the_assertions_know_that_a_selector_can_pick_items_that_the_sample_lacks():
    policy = {"agent": "cy", "read": ["items[by=$agent]"], "write": ["items[by=$agent]:update", "ssn:append"]}
    for check in testing.assert_never_sees, testing.assert_never_changes:
        check(SAMPLE, policy, "items[*].amount", sample_only=True)
        with pytest.raises(testing.IntentBroken, match="selector"):
            check(SAMPLE, policy, "items[*].amount")
    with pytest.raises(testing.IntentBroken):
        testing.assert_never_changes(SAMPLE, policy | {"read": ["*"]}, "ssn", examples=1)


def test_the_claims_pipeline_ends_with_an_approved_payout(capsys):
    ledger = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/claims_pipeline.py"))["ledger"]
    claim = fx.thaw(ledger.payload)
    assert (claim["payout"], claim["claimant"]["ssn"]) == ("6800.00", "078-05-1120")
    assert [item["approved"] for item in claim["items"]] == [True, False]
    assert ledger.entries[-1].content["approval"]["by"] == "claims manager"
    assert "078-05" not in capsys.readouterr().out
