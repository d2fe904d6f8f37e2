"""`rejudge` holds an entry's edits to its reply and its policy."""

import pytest

import payload_fx as fx
from tests.ledger.exact import said, three_entries
from tests.ledger.support import NOON, lines_of, rewritten, start, versions, write


def test_rejudging_minds_where_a_moved_item_landed():
    ledger = versions({"l": [1, 2, 3, 4], "k": 0}, {"l": [4, 1, 2, 3], "k": 0})
    more, other = ({"l": items, "k": 1} for items in ([4, 1, 2, 3], [1, 4, 2, 3]))
    assert fx.verify(rewritten(lines_of(ledger), 1, reply=more), rejudge=True).unwrap().length == 2
    forged = rewritten(lines_of(ledger), 1, reply=other)
    assert said(fx.verify(forged, rejudge=True)).endswith("at l[3]: its reply does not lead to this move")


def test_rejudging_skips_the_stray_keys_that_were_skipped():
    lines = lines_of(write(start({}), {"stray": 1}))
    forged = rewritten(lines, 1, ignore_stray_keys=True)
    assert fx.verify(forged, rejudge=True).failure().code == "not_allowed"


def test_rejudging_minds_the_order_of_a_moved_and_an_added_item():
    lines = lines_of(versions({"o": {"l": [1, 2, 3]}}, {"o": {"l": [3, 9, 1, 2]}}))
    forged = rewritten(lines, 1, reply={"o": {"l": [9, 3, 1, 2]}})
    assert fx.verify(forged, rejudge=True).failure().code == "not_allowed"


@pytest.mark.parametrize("number", [1, 2])
def test_rejudging_minds_the_items_that_an_edit_shifts(number):
    ledger = versions({"l": [1, 2]}, {"l": [0, 1, 2]})
    lines = lines_of(fx.revert(ledger, 1, at=NOON).unwrap()[0])
    policy = {"agent": "writer" if number == 1 else None, "read": ["*"], "write": ["l[0]"]}
    assert "its policy does not allow" in said(
        fx.verify(rewritten(lines, number, policy=policy), rejudge=True)
    )


def test_rejudging_holds_a_revert_to_the_entry_that_it_names():
    ledger = versions({"a": 0, "b": 0}, {"a": 1, "b": 0}, {"a": 1, "b": 1}, {"a": 2, "b": 1})
    lines = lines_of(fx.revert(ledger, 1, at=NOON, on_conflict="overwrite").unwrap()[0])
    assert fx.verify(lines, rejudge=True).unwrap().length == 5
    other, failing = (
        said(fx.verify(rewritten(lines, 4, **changes), rejudge=True))
        for changes in ({"reverts": 2}, {"on_conflict": "fail"})
    )
    assert other == "not_allowed: entry 4: at a: reverting entry 2 does not lead to this update"
    assert failing.startswith("not_allowed: entry 4: its revert is refused: the reply was not applied")


def test_a_reply_that_nulls_the_root_excuses_no_other_edit():
    forged = rewritten(
        lines_of(three_entries()), 1, form="json-patch", reply=[{"op": "replace", "path": "", "value": None}]
    )
    assert said(fx.verify(forged, rejudge=True)).endswith("at a: its reply does not lead to this update")
