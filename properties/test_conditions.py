"""For each side condition of a law, the counterexample that makes it necessary."""

import pytest

import payload_fx as fx


def take(payload, reply, form="request", *, current=None, read=("*",), write=("*",), scope=None):
    handoff = fx.hand_off(payload, fx.Policy(read=read, write=write, scope=scope)).unwrap()
    return fx.hand_back(handoff, reply, form=form, current=current).unwrap()


def result(*arguments, **options):
    return fx.thaw(take(*arguments, **options).payload)


def next_view(payload, document, read):
    outcome = take(payload, document, "whole", read=read)
    assert not (outcome.blocked or outcome.notes)
    return fx.thaw(fx.extract_downstream_payload(outcome.payload, read).unwrap())


def in_both_orders(payload, one, other, form, **policy):
    return [
        take(payload, second, form, current=take(payload, first, form, **policy).payload, **policy)
        for first, second in ((one, other), (other, one))
    ]


def test_unscope_turns_an_index_into_a_key():
    part = fx.apply_payload_scope({"a": [1]}, "/a/0").unwrap()
    assert fx.thaw(fx.reverse_payload_scope(part, "/a/0").unwrap()) == {"a": {"0": 1}}


@pytest.mark.parametrize(
    ("payload", "sent"),
    [
        ({"s": {}}, {"b": {"x": "__DELETE__"}}),
        ({"s": {"a.b": 1}}, {"updateElements": {"a.b": 2}}),
        ({"s": {"a": 1}, "s.a": 1}, {"updateElements": {"a": 2}}),
        ({"s": {"a": 0}}, {"replaceElements": []}),
        ({"s": [1]}, {"newElements": {"x": 1}}),
    ],
    ids=[
        "stray key",
        "dot in the scope's key",
        "dot in the root's key",
        "list for an object",
        "object for a list",
    ],
)
def test_a_scoped_request_can_only_be_read_against_a_payload(payload, sent):
    transformed = fx.transform_change_request_paths(sent, "/s").unwrap().to_json()
    assert result(payload, transformed) != result(payload, sent, scope="/s")


def test_deep_merge_is_not_associative_where_an_object_meets_a_scalar():
    def merge(a, b):
        return fx.thaw(fx.deep_merge(a, b).unwrap())

    a, b, c = {"k": {"x": 1}}, {"k": 0}, {"k": {"y": 1}}
    assert merge(merge(a, b), c) == {"k": {"y": 1}}
    assert merge(a, merge(b, c)) == {"k": {"x": 1, "y": 1}}


@pytest.mark.parametrize("payload", [{}, {"a": None}])
def test_an_unwritable_parent_is_created(payload):
    assert result(payload, {"a": {"b": 1}}, "partial", write=["a.b:add"]) == {"a": {"b": 1}}


def test_an_unwritable_value_shifts_with_its_item():
    payload, reply = {"l": [{"x": 1}, {"x": 2}]}, {"l": [{}, {"x": 1}, {"x": 2}]}
    assert result(payload, reply, "whole", write=["l:add", "!l[*].x"]) == reply


def test_the_content_of_an_update_appears_without_add():
    assert result({"a": 1}, {"a": {"b": 1}}, "partial", write=["a:update"]) == {"a": {"b": 1}}


def test_a_full_grant_blocks_an_ambiguous_list():
    payload = {"l": [{"x": 1, "secret": 1}, {"x": 1, "secret": 2}]}
    outcome = take(payload, {"l": [{"x": 1}]}, "whole", read=["l[*].x"])
    assert [entry.reason for entry in outcome.blocked] == ["ambiguous"]


def test_a_full_grant_blocks_a_shift_that_would_uncover_an_item():
    outcome = take({"l": [1, 2]}, {"removeElements": {"l": ["__DELETE__"]}}, read=["l", "!l[1]"])
    assert [entry.reason for entry in outcome.blocked] == ["shifts_items"]


def test_a_hidden_null_is_not_like_other_hidden_scalars():
    outcomes = [take({"a": held}, {"a": {"b": 1}}, "partial", read=[], write=["a.b"]) for held in (None, 1)]
    assert [bool(outcome.blocked) for outcome in outcomes] == [False, True]


def test_removing_a_container_tells_whether_it_holds_a_protected_key():
    rules = ["*", "!o.secret"]
    outcomes = [take({"o": o}, {"o": 0}, "partial", read=rules, write=rules) for o in ({}, {"secret": 1})]
    assert [outcome.complete for outcome in outcomes] == [True, False]


def test_a_review_of_an_overwritten_container_tells_whether_it_held_anything():
    outcomes = [take({"o": held}, {"o": 0}, "partial", read=["o", "!o.h"]) for held in ({}, {"h": "x" * 999})]
    assert [outcome.requires_feedback for outcome in outcomes] == [False, True]


def test_a_late_edit_in_a_list_tells_whether_its_item_has_a_hidden_id():
    def cause(hidden):
        handed, current = ([{**hidden, "a": a}] for a in (0, 5))
        return take(handed, [{"a": 1}], "whole", current=current, read=["[*].a"]).conflicts[0].cause

    assert [cause({"id": 1}), cause({})] == ["changed", "not_found"]


def test_a_blind_write_tells_whether_the_key_is_there():
    outcomes = [take(held, {"a": 2}, "partial", read=[], write=["a:add"]) for held in ({}, {"a": 1})]
    assert [outcome.complete for outcome in outcomes] == [True, False]


def test_the_next_view_lacks_an_unreadable_write():
    assert next_view({"a": 1}, {"a": 1, "b": 2}, ["a"]) == {"a": 1}


def test_the_next_view_lacks_an_emptied_container():
    assert next_view({"a": {"b": 1}}, {"a": {}}, ["a.b"]) == {}


def test_a_granted_blind_write_replaces_hidden_data():
    assert result({"secret": 1}, {"secret": 2}, "partial", read=[]) == {"secret": 2}


def test_a_dropped_item_takes_its_hidden_data_along():
    payload = {"l": [{"id": 1, "secret": 1}, {"id": 2, "secret": 2}]}
    assert result(payload, {"l": [{"id": 2}]}, "whole", read=["l[*].id"]) == {"l": [{"id": 2, "secret": 2}]}


def test_appends_land_in_the_order_merged():
    outcomes = in_both_orders({"l": [0]}, {"l": [0, 1]}, {"l": [0, 2]}, "whole")
    assert [fx.thaw(outcome.payload) for outcome in outcomes] == [{"l": [0, 1, 2]}, {"l": [0, 2, 1]}]


def test_a_move_and_an_insertion_in_one_list_do_not_commute():
    first, second = in_both_orders([1, 2, 3], [2, 3, 1], [1, 2, 3, 4], "whole")
    assert fx.thaw(first.payload) != fx.thaw(second.payload)


def test_an_item_that_changed_wholly_cannot_be_found_again():
    one, other = ({"updateElements": {"l": items}} for items in ([{"a": 2}], [{"b": 1}]))
    late, _ = in_both_orders({"l": [{"a": 1}]}, one, other, "request")
    assert [conflict.cause for conflict in late.conflicts] == ["not_found"]


def test_a_read_grant_by_index_shows_whatever_shifts_there():
    assert next_view({"l": [1, 2]}, {"l": [{}]}, ["l[0]"]) == {"l": [2]}


def test_a_null_root_cannot_be_passed_as_current():
    emptied = take({"a": 1}, [{"op": "replace", "path": "", "value": None}], "json-patch").payload
    assert result({"a": 1}, {"a": 2}, "partial", current=emptied) == {"a": 2}


def test_equal_items_cannot_be_told_apart():
    one, other = ({"removeElements": {"l": {index: "__DELETE__"}}} for index in "01")
    outcomes = in_both_orders({"l": [0, 0]}, one, other, "request")
    assert [(fx.thaw(o.payload)["l"], o.conflicts[0].cause) for o in outcomes] == [([0], "not_found")] * 2
