"""What a breach of a rule stops, what waits with it, and what the agent is told."""

import pytest

import payload_fx as fx
from tests.exchange.test_commit import TEXT, move, rejected
from tests.forms.replying import EVERYTHING, operations, reply, result_of
from tests.forms.telling import assert_fails, assert_says, fault

CLAIM = {"limit": 50, "pay": 0, "fee": 0, "note": ""}
CAP = {"at": "pay", "max": {"path": "limit"}}
ASK = {"else": "ask"}


def under(rules, *steps, payload=CLAIM, policy=EVERYTHING, **options):
    sent = operations(*(("set", path, value) for path, value in steps))
    return reply("operations", payload, sent, policy | {"rules": rules}, **options)


def stopped(outcome):
    return [(entry.path, entry.reason) for entry in outcome.blocked]


def waiting(outcome):
    return [(entry.path, sorted(edit.path for edit in entry.edits)) for entry in outcome.pending]


def test_a_blocked_edit_names_its_rule_and_the_bound_in_the_result():
    outcome = under([CAP], ("pay", 90), ("note", "x")).unwrap()
    (entry,) = outcome.blocked
    assert fx.thaw(outcome.payload) == CLAIM | {"note": "x"}
    assert (entry.path, entry.reason, entry.edit.after) == ("pay", "breaks_rule", 90)
    assert_says(entry.rule, ["rule 1", "pay"])
    assert_says(outcome.receipt, ["at most limit (50)"])


def test_a_step_is_told_from_the_value_before_the_reply():
    rule = {"at": "note", "steps": {"": ["open"], "open": ["shut"]}}
    assert_says(under([rule], ("note", "shut")).unwrap().receipt, ['may go from "" only to "open"'])


def test_a_rule_that_refuses_lists_every_breach():
    rules = [CAP | {"else": "refuse"}, {"at": "fee", "min": 0, "else": "refuse", "message": "no refunds"}]
    assert_fails(
        under(rules, ("fee", -1), ("pay", 90), ("note", "x")),
        fault("rule_broken", None, "the reply was not applied"),
        fault("rule_broken", "fee", "no refunds"),
        fault("rule_broken", "pay", "at most limit (50)"),
    )


@pytest.mark.parametrize("otherwise", ["refuse", "ask", "block"])
def test_hidden_places_are_told_last_and_by_name(otherwise):
    policy, payload = {"read": ["z", "y"], "write": ["*"]}, dict.fromkeys("bzay", 0)
    steps = ((key, 9) for key in payload)
    result = under([{"at": "*", "max": 1, "else": otherwise}], *steps, payload=payload, policy=policy)
    told = result.map(lambda outcome: outcome.blocked + outcome.pending).value_or(None)
    assert [entry.path for entry in told or result.failure().details] == ["z", "y", "a", "b"]


def test_the_bounds_of_two_rules_each_stop_their_own_edits():
    rules = [CAP, {"at": "fee", "max": {"path": "cap"}} | ASK, {"at": "fee", "min": {"path": "floor"}} | ASK]
    outcome = under(rules, ("cap", -1), ("floor", 1), payload=CLAIM | {"cap": 5, "floor": 0}).unwrap()
    assert not outcome.edits and waiting(outcome) == [("cap", ["cap"]), ("floor", ["floor"])]


def test_a_value_stays_where_it_was_if_a_rule_blocks_its_arrival():
    policy = EVERYTHING | {"rules": [{"at": "pay", "max": 10}]}
    outcome = reply("json-patch", CLAIM, move("/limit", "/pay"), policy).unwrap()
    assert fx.thaw(outcome.payload) == CLAIM
    assert stopped(outcome) == [("pay", "breaks_rule"), ("limit", "move_incomplete")]
    assert (outcome.blocked[1].edit.op, outcome.blocked[1].agent_path) == ("delete", "limit")


def test_a_move_waits_whole_and_apart_from_other_held_edits():
    policy = EVERYTHING | {"rules": [{"at": key, "max": 10} | ASK for key in ("pay", "fee")]}
    patch = [*move("/limit", "/pay"), {"op": "replace", "path": "/fee", "value": 20}]
    outcome = reply("json-patch", CLAIM, patch, policy).unwrap()
    assert sorted(waiting(outcome)) == [("fee", ["fee"]), ("pay", ["limit", "pay"])]


@pytest.mark.parametrize(
    ("steps", "atomic", "held", "is_rest_told"),
    [
        ([], True, ["pay"], False),
        ([("note", "x")], False, ["pay"], False),
        ([("note", "x")], True, ["note", "pay"], True),
    ],
)
def test_an_atomic_reply_waits_whole(steps, atomic, held, is_rest_told):
    outcome = under([CAP | ASK], ("pay", 90), *steps, atomic=atomic).unwrap()
    assert waiting(outcome) == [("pay", held)] and not outcome.blocked
    assert_says(outcome.receipt, ["at most limit (50)"])
    assert ("(50) (the rest of the reply waits with it)" in outcome.receipt) == is_rest_told


def test_two_breaches_of_an_atomic_reply_wait_as_one_under_the_first_rule():
    rules = [CAP | ASK, {"at": "fee", "max": 1} | ASK]
    outcome = under(rules, ("fee", 2), ("pay", 90), atomic=True).unwrap()
    assert waiting(outcome) == [("pay", ["fee", "pay"])] and outcome.pending[0].rule == 1


def test_a_held_entry_is_named_for_the_place_of_its_rule_and_not_for_the_bound():
    assert waiting(under([CAP | ASK], ("limit", 10), ("pay", 20)).unwrap()) == [("pay", ["limit", "pay"])]


def test_a_bound_that_breaks_two_places_waits_with_both():
    rule, payload = {"at": "l[*]", "max": {"path": "limit"}} | ASK, {"limit": 50, "l": [0, 0]}
    outcome = under([rule], ("limit", 10), ("l[0]", 20), ("l[1]", 30), payload=payload).unwrap()
    assert waiting(outcome) == [("l[0]", ["l[0]", "l[1]", "limit"])]


BOOKS = {"a": {"n": 1, "copy": 1}, "b": {"n": 1, "copy": 1}, "note": ""}
LARGE = {"at": "*.n", "max": 5} | ASK
COPIED = [{"at": f"{key}.copy", "equals": {"path": f"{key}.n"}} for key in "ab"]


def test_an_edit_that_is_wrong_without_a_held_one_waits_with_that_one_only():
    steps = [(f"{key}.{field}", 9) for key in "ab" for field in ("n", "copy")]
    outcome = under([LARGE, *COPIED], *steps, ("note", "x"), payload=BOOKS).unwrap()
    assert waiting(outcome) == [("a.n", ["a.copy", "a.n"]), ("b.n", ["b.copy", "b.n"])]
    assert stopped(outcome) == [("a.copy", "waits_with_held"), ("b.copy", "waits_with_held")]
    done = fx.approve(outcome, outcome.pending[1].id, by="Pat")
    assert result_of(done) == BOOKS | {"b": {"n": 9, "copy": 9}, "note": "x"}


def test_a_chain_of_such_edits_waits_too():
    rules = [LARGE, COPIED[0], {"at": "b.copy", "max": {"path": "a.copy"}}]
    outcome = under(rules, ("a.n", 9), ("a.copy", 9), ("b.copy", 9), ("b.n", 7), payload=BOOKS).unwrap()
    assert waiting(outcome) == [("a.n", ["a.copy", "a.n", "b.copy"]), ("b.n", ["b.n"])]
    assert sorted(stopped(outcome)) == [("a.copy", "waits_with_held"), ("b.copy", "waits_with_held")]


def test_a_total_waits_with_all_the_held_terms_of_its_sum():
    rules = [LARGE, {"at": "note", "equals": {"sum": "*.n"}}, {"at": "fee", "max": 0} | ASK]
    steps = ("a.n", 7), ("b.n", 8), ("note", 15), ("fee", 1)
    outcome = under(rules, *steps, payload=BOOKS | {"note": 2, "fee": 0}).unwrap()
    assert waiting(outcome) == [("a.n", ["a.n", "b.n", "note"]), ("fee", ["fee"])]


def test_a_bound_that_is_wrong_without_a_held_edit_waits_with_it():
    rules = [{"at": key, "min": 10} | ASK for key in ("pay", "fee")]
    outcome = under([*rules, CAP], ("pay", 5), ("limit", 6), ("fee", 1), payload=CLAIM | {"pay": 40}).unwrap()
    assert waiting(outcome) == [("pay", ["limit", "pay"]), ("fee", ["fee"])]


def test_equal_new_items_of_different_lists_wait_apart():
    policy = EVERYTHING | {"rules": [{"at": "o.*[*]", "max": 5} | ASK]}
    sent = operations(("append", "o.a", 9), ("append", "o.b", 9), ("append", "o.a", 9))
    outcome = reply("operations", {"o": {"a": [], "b": []}}, sent, policy).unwrap()
    assert [len(entry.edits) for entry in outcome.pending] == [2, 1]


def test_an_id_stands_for_the_edits_the_rule_and_the_payload():
    def id_of(rules=(CAP | ASK,), pay=90, note=""):
        return under([*rules], ("pay", pay), payload=CLAIM | {"note": note}).unwrap().pending[0].id

    others = [id_of(pay=91), id_of(note="x"), id_of(rules=[{"at": "fee"}, CAP | ASK])]
    assert id_of() == id_of() and len({id_of(), *others}) == 4


def test_a_review_keeps_what_waits():
    outcome = under([CAP | ASK], ("pay", 90), ("note", "x"), payload=CLAIM | {"note": TEXT}).unwrap()
    settled = rejected(outcome).unwrap()
    assert result_of(fx.approve(settled, settled.pending[0].id, by="Pat")) == CLAIM | {
        "note": TEXT,
        "pay": 90,
    }


@pytest.mark.parametrize(
    ("check", "facts"),
    [
        (lambda before, after: after["missing"], ["the host's check raised KeyError"]),
        (lambda before, after: True, ["the host's check gave neither text nor None"]),
        (lambda before, after: "", ["the host's check gave neither text nor None"]),
        (lambda before, after: f"{before['pay']} to {after['pay']} is too much", ["0 to 90 is too much"]),
    ],
)
def test_the_hosts_check_refuses_unless_it_returns_none(check, facts):
    held = under([CAP | ASK], ("pay", 90)).unwrap()
    assert_fails(
        fx.approve(held, held.pending[0].id, by="Pat", check=check), fault("check_failed", None, *facts)
    )
