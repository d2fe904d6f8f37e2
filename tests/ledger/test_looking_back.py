import pytest

import payload_fx as fx
from tests.audit.support import rewrite
from tests.ledger.support import NOON, start, update, versions, write

A, B, C = ({"id": name, "n": 0} for name in "abc")
B1 = {"id": "b", "n": 1}


def story(ledger, path):
    return [(change.entry.number, change.path) for change in fx.history(ledger, path).unwrap()]


def test_history_follows_an_item():
    ledger = versions({"l": [A, B]}, {"l": [A, B1]}, {"l": [C, A, B1]}, {"l": [B1, C, A]}, {"l": [B1, C]})
    assert story(ledger, "l[0].n") == story(ledger, "l.0.n") == [(0, "l[1].n"), (1, "l[1].n")]
    assert story(ledger, "l[0]") == [(0, "l[1]"), (1, "l[1]"), (3, "l[0]")]
    assert story(ledger, "l[1].n") == [(2, "l[0].n")]
    assert story(ledger, "l") == [(number, "l") for number in range(5)]
    assert fx.blame(ledger, "l[0].n").unwrap().edits == (fx.Edit("update", ("l", 1, "n"), 0, 1),)


def test_a_key_keeps_its_past_and_an_item_does_not():
    ledger = versions({"o": {"k": 1, "l": [1]}}, {}, {"o": {"other": 1}}, {"o": {"k": 2, "l": [1]}})
    assert story(ledger, "o.k") == [(0, "o.k"), (1, "o.k"), (3, "o.k")]
    assert story(ledger, "o.l[0]") == [(3, "o.l[0]")]
    assert fx.blame(ledger, "o.other").unwrap().edits[0].op == "delete"


def test_a_blocked_write_is_not_blamed():
    assert story(write(start({"a": 1}), update(a=2), write=[]), "a") == [(0, "a")]


def test_an_item_is_followed_through_a_write_of_its_parent():
    ledger = versions({"o": {"l": [A, B]}}, {"o": {"l": [A, B1]}})
    ledger = rewrite(ledger, ("o",), {"l": [C, A, B1]})
    assert story(ledger, "o.l[2].n") == [(0, "o.l[1].n"), (1, "o.l[1].n")]
    assert story(ledger, "o.l[0].n") == [(2, "o.l[0].n")]
    assert fx.blame(ledger, "o.l[0].n").unwrap().edits == ledger.entries[2].edits


def test_an_item_of_a_deleted_list_keeps_its_past():
    ledger = versions({"l": [A]}, {"l": [B, A]}, {})
    assert story(ledger, "l[1].n") == story(ledger, "l.1.n") == [(0, "l[0].n"), (2, "l[1].n")]


def test_digits_name_a_key_of_an_object():
    ledger = versions({"o": {"0": [1]}}, {"o": {"0": [2, 1]}}, {"o": [[5]]}, {"o": {"0": [7]}})
    assert story(ledger, "o.0.0") == story(ledger, "o[0][0]") == [(3, 'o["0"][0]')]


def test_the_end_of_a_ledger_is_not_taken_for_all_of_it():
    ledger = versions({"a": 0}, {"a": 1}, {"a": 1, "b": 1})
    end = fx.Ledger(ledger.entries[2:], ledger.payload)
    assert fx.blame(end, "a").failure().code == fx.what_if(end, {"read": []}).failure().code == "bad_option"


@pytest.mark.parametrize("listed", [[[]], [[2, 0], {}], [2]])
def test_a_key_of_digits_does_not_inherit_a_list_items_past(listed):
    assert story(versions({"a": []}, {"a": listed}, {"a": {"0": 2}}), 'a["0"]') == [(2, 'a["0"]')]


@pytest.mark.parametrize("last", [0, {}])
def test_an_index_past_the_end_of_a_list_that_is_gone_names_no_item(last):
    assert (
        fx.history(versions({"a": [{}, 0]}, {"a": []}, {"a": last}), "a[0]").failure().code == "missing_path"
    )
    assert story(versions({"a": [1]}, {"a": last}), "a[0]") == [(0, "a[0]"), (1, "a[0]")]


def values(ledger, pattern):
    return [(c.entry.number, c.path, c.before, c.after) for c in fx.history(ledger, pattern).unwrap()]


def test_a_pattern_finds_each_place_with_its_values_and_ignores_shifts():
    ledger = versions({"l": [A, B]}, {"l": [A, B1]}, {"l": [B1, A]}, {"l": [C, B1, A]}, {"l": [C, A]})
    assert values(ledger, "l[*].n") == values(ledger, "**.n")
    assert values(ledger, "l[*].n") == [
        (0, "l[0].n", fx.ABSENT, 0),
        (0, "l[1].n", fx.ABSENT, 0),
        (1, "l[1].n", 0, 1),
        (3, "l[0].n", fx.ABSENT, 0),
        (4, "l[1].n", 1, fx.ABSENT),
    ]
    assert [change[0] for change in values(ledger, 'l[id="b"].n')] == [0, 1, 4]
    assert [change[0] for change in values(ledger, "l[n>0].n")] == [1, 4]
    assert [change[0] for change in values(ledger, "l[*]")] == [0, 0, 1, 2, 3, 4]


def test_the_start_of_a_pattern_is_followed_as_a_path_is():
    first, second = {"id": "a", "t": [1]}, {"id": "b", "t": [2]}
    ledger = versions({"l": [first, second]}, {"l": [second]}, {"l": [{"id": "b", "t": [2, 3]}]})
    assert values(ledger, "l[0].t[*]") == [(0, "l[1].t[0]", fx.ABSENT, 2), (2, "l[0].t[1]", fx.ABSENT, 3)]


@pytest.mark.parametrize(
    ("pattern", "code"),
    [
        ("l[*].x", "missing_path"),
        ("!l[*]", "bad_pattern"),
        ("l[*]:add", "bad_pattern"),
        ("l*", "bad_pattern"),
    ],
)
def test_patterns_without_a_past(pattern, code):
    ledger = versions({"l": [A]})
    assert fx.history(ledger, pattern).failure().code == code
    assert fx.blame(ledger, pattern).failure().code == "bad_path"


@pytest.mark.parametrize(
    ("path", "code"), [("b", "missing_path"), ("l[1]", "missing_path"), ("l[", "bad_path"), (1, "bad_path")]
)
def test_paths_without_a_past(path, code):
    ledger = versions({"l": [1, 2]}, {"l": [2]})
    assert fx.blame(ledger, path).failure().code == fx.history(ledger, path).failure().code == code


@pytest.mark.parametrize("number", [-1, 2, True, "1", None])
def test_entries_that_are_not_there(number):
    ledger = versions({}, {"a": 1})
    assert fx.payload_at(ledger, number).failure().code == "missing_entry"
    assert fx.revert(ledger, number, at=NOON).failure().code == "missing_entry"


def test_a_revert_keeps_later_work_and_reports_conflicts():
    ledger = versions({"a": 0, "b": 0}, {"a": 1, "b": 1}, {"a": 2, "b": 1, "c": 2})
    kept, outcome = fx.revert(ledger, 1, at=NOON, agent="ops", reasoning="why").unwrap()
    assert kept.payload == {"a": 2, "b": 0, "c": 2}
    assert [conflict.path for conflict in outcome.conflicts] == ["a"]
    entry = kept.entries[3]
    assert (entry.kind, entry.reverts, entry.agent, entry.reasoning) == ("revert", 1, "ops", "why")
    assert entry.outcome(ledger.payload).unwrap() == outcome
    assert fx.revert(ledger, 1, at=NOON, on_conflict="overwrite").unwrap()[0].payload == {
        "a": 0,
        "b": 0,
        "c": 2,
    }
    assert fx.revert(ledger, 1, at=NOON, on_conflict="fail").failure().code == "conflict"


def test_a_revert_passes_the_gate():
    ledger = versions({"a": 0, "b": 0}, {"a": 1, "b": 1})
    after, outcome = fx.revert(ledger, 1, at=NOON, policy={"read": ["*"], "write": ["a"]}).unwrap()
    assert after.payload == {"a": 0, "b": 1} and [blocked.path for blocked in outcome.blocked] == ["b"]
    assert (
        fx.revert(ledger, 1, at=NOON, policy={"write": ["*"], "scope": "/a"}).failure().code == "bad_policy"
    )


def test_a_revert_keeps_to_its_policy_s_schema():
    ledger, policy = versions({}, {"a": 1}), {"read": ["*"], "write": ["*"]}
    assert fx.revert(ledger, 1, at=NOON, policy=policy | {"schema": {"type": "object"}}).unwrap()
    assert (
        "schema"
        in fx.revert(ledger, 1, at=NOON, policy=policy | {"schema": {"required": ["a"]}}).failure().code
    )


def test_a_revert_finds_items_by_the_keys_of_the_entry_it_undoes():
    ledger = start({"l": [{"sku": "x", "n": 0, "m": 0}]})
    ledger = write(ledger, {"updateElements": {"l[0].n": 1}}, keys={"l": "sku"})
    moved = {"l": [{"sku": "y"}, {"sku": "x", "n": 1, "m": 1}]}
    ledger = write(ledger, moved, form="whole", keys={"l": "sku"})
    assert fx.revert(ledger, 1, at=NOON).unwrap()[0].payload["l"][1] == {"sku": "x", "n": 0, "m": 1}


@pytest.mark.parametrize(("back", "conflicts"), [(B, []), (B1, ["l[1]"])])
def test_a_revert_does_not_repeat_an_identity(back, conflicts):
    ledger, outcome = fx.revert(versions({"l": [A, B, C]}, {"l": [A]}, {"l": [A, back]}), 1, at=NOON).unwrap()
    assert ledger.payload == {"l": [A, back, C]}
    assert [conflict.path for conflict in outcome.conflicts] == conflicts


def test_an_entry_is_undone_once():
    ledger, _ = fx.revert(versions({"l": [1, 2]}, {"l": [1]}), 1, at=NOON).unwrap()
    assert fx.revert(ledger, 1, at=NOON).failure().code == "already_reverted"
    assert fx.revert(ledger, 0, at=NOON).failure().code == "nothing_to_revert"
    ledger, _ = fx.revert(ledger, 2, at=NOON).unwrap()
    assert fx.revert(ledger, 1, at=NOON).unwrap()[0].payload == {"l": [1, 2]}
