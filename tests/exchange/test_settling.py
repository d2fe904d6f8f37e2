"""What an outcome keeps of its reply, before a review and after it."""

import attrs
import pytest

import payload_fx as fx
from tests.exchange.test_commit import TEXT, move, rejected
from tests.forms.replying import reply, result_of
from tests.forms.telling import assert_fails, fault


def test_settling_keeps_all_that_the_review_did_not_rule_on():
    handed = {"text": TEXT, "n": 0, "locked": 0}
    sent = {"reasoning": "Shorter.", "updateElements": {"text": "x", "n": 1, "locked": 1}, "stray": 1}
    policy, options = (
        {"read": ["*"], "write": ["text", "n"]},
        {"on_conflict": "fail", "ignore_stray_keys": True},
    )
    outcome = reply("request", handed, sent, policy, current={**handed, "new": 1}, **options).unwrap()
    for each in outcome, rejected(outcome).unwrap():
        assert (fx.thaw(each.handed), fx.thaw(each.reply), each.reasoning) == (handed, sent, "Shorter.")
        assert (each.on_conflict, each.ignore_stray_keys) == ("fail", True)
        assert [entry.path for entry in (*each.blocked, *each.notes)] == ["locked", "stray"]


def test_a_reply_to_the_current_payload_does_not_keep_it_twice():
    outcome = reply("partial", {"text": TEXT}, {"text": "x"}).unwrap()
    assert outcome.handed is rejected(outcome).unwrap().handed is fx.ABSENT
    assert outcome.origins == ()


@pytest.mark.parametrize(("read", "blind"), [(["*"], False), (["n"], True)])
def test_a_withheld_edit_says_whether_the_agent_can_read_its_place(read, blind):
    outcome = reply("partial", {"text": TEXT, "n": 0}, {"text": "x"}, {"read": read, "write": ["*"]}).unwrap()
    assert [(entry.path, entry.blind) for entry in rejected(outcome).unwrap().withheld] == [("text", blind)]


def test_a_stored_outcome_whose_origins_do_not_fit_its_edits_is_refused():
    outcome = reply("json-patch", {"note": "short", "text": TEXT}, move("/note", "/text")).unwrap()
    damaged = attrs.evolve(outcome, origins=outcome.origins[:1])
    assert_fails(rejected(damaged), fault("bad_record", None, "the outcome's `origins`", "its edits"))


def test_an_item_that_is_moved_has_still_overwritten_when_an_edit_to_it_is_withheld():
    handed, current = {"l": [TEXT, "b", "c"]}, {"l": ["b", TEXT, "c"]}
    patch = [{"op": "replace", "path": "/l/0", "value": "x"}, *move("/l/0", "/l/2")]
    settled = rejected(reply("json-patch", handed, patch, current=current, on_conflict="overwrite").unwrap())
    assert result_of(settled) == {"l": ["b", "c", TEXT]}
    assert all(conflict.overwritten for conflict in settled.unwrap().conflicts)
