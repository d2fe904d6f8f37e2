"""A step costs what the change costs, not what the payload weighs. Work is counted, never timed."""

import gc
import sys
import tracemalloc
from functools import cache

import pytest

import payload_fx as fx
from tests.benchmarks.documents import SHAPES, generated, operation, records, request_for
from tests.benchmarks.growth import (
    all_alike,
    folded_appends,
    folded_updates,
    lookalike_keys,
    many_edits,
    many_patterns,
    selectors_on_new_items,
    shuffled_records,
    shuffled_without_ids,
)
from tests.benchmarks.rules import RULED, RuledRun, price_request
from tests.benchmarks.steps import Run, late_turn, stale_step
from tests.values.test_sharing import steps

every_shape = pytest.mark.parametrize("shape", SHAPES)
document = generated


def growth_with_size(shape, work):
    """How many times more lines of Python are run on a payload that is a hundred times larger."""
    return work(document(shape, "1 MB")) / work(document(shape, "10 KB"))


def warmed(call, document):
    """The first calls build the indexes that later ones use."""
    for turn in 1, 2:
        call(request_for(document.changes(turn)))
    request = request_for(document.changes(3))
    return steps(lambda: call(request))


# The deep tree's records lie twice as deep, and a step pays for each level.
MOST_GROWTH = 2.5


@every_shape
def test_a_recorded_step_does_not_grow_with_the_payload(shape):
    assert growth_with_size(shape, lambda document: warmed(Run(document).step, document)) < MOST_GROWTH


@pytest.mark.parametrize("shape", ["list", "wide"])
def test_nor_does_one_under_rules_selectors_and_a_sum(shape):
    def work(document):
        run = RuledRun(document, RULED)
        assert all(run.step(price_request(document, turn)).complete for turn in (1, 2))
        request = price_request(document, 3)
        return steps(lambda: run.step(request))

    assert growth_with_size(shape, work) < MOST_GROWTH


@pytest.mark.parametrize(("shape", "appended"), [*((shape, False) for shape in SHAPES), ("list", True)])
def test_nor_does_a_stale_step(shape, appended):
    def work(document):
        return warmed(stale_step(document, appended=appended), document)

    assert growth_with_size(shape, work) < MOST_GROWTH


@pytest.mark.parametrize("read", [["*"], ["*", "!items[0]"], ["items[*].id", "items[*].state"]])
@pytest.mark.parametrize("form", ["operations", "json-patch"])
def test_nor_does_a_step_on_one_item_by_its_id_or_pointer(form, read):
    def work(document):
        payload = fx.freeze(document.plain()).unwrap()

        def step(index):
            nonlocal payload
            by_id = {"operations": [operation("set", f'items[id="r{index:06}"].state', "lost")]}
            by_pointer = [{"op": "replace", "path": f"/items/{index}/state", "value": "lost"}]
            handoff = fx.hand_off(payload, fx.Policy(read=read, write=["*"])).unwrap()
            outcome = fx.hand_back(handoff, by_id if form == "operations" else by_pointer, form=form).unwrap()
            assert [edit.at for edit in outcome.edits] == [("items", index, "state")]
            payload = outcome.payload

        step(1)
        return steps(lambda: step(len(document.records) - 1))

    assert growth_with_size("list", work) < MOST_GROWTH


@pytest.mark.parametrize("deleted", [0, 50])
def test_nor_does_a_late_turn_after_a_known_delete(deleted):
    def work(document):
        return warmed(late_turn(document, deleted), document)

    assert growth_with_size("list", work) < MOST_GROWTH


@every_shape
def test_nor_does_a_small_merge_or_a_diff_of_two_versions(shape):
    def work(document):
        before = fx.freeze(document.plain()).unwrap()
        after = fx.apply_agent_change_request(before, request_for(document.changes(0))).unwrap().payload
        fx.freeze(after).unwrap()
        merging = steps(
            lambda: fx.merge_upstream_payload(before, {"meta": {"owner": "ops"}}, ["meta"]).unwrap()
        )
        return merging + steps(lambda: fx.diff(before, after).unwrap())

    assert growth_with_size(shape, work) < MOST_GROWTH


@pytest.mark.parametrize(
    ("shape", "pattern"),
    [("list", "items"), ("list", "items[40]"), ("wide", "items.r000040"), ("deep", "items.left")],
)
def test_nor_does_the_view_of_a_subtree(shape, pattern):
    def work(document):
        fx.extract_downstream_payload(document.plain(), [pattern]).unwrap()
        payload = fx.freeze(document.plain()).unwrap()
        return steps(lambda: fx.extract_downstream_payload(payload, [pattern]).unwrap())

    assert growth_with_size(shape, work) < MOST_GROWTH


@pytest.mark.parametrize(
    ("shape", "pattern"), [("list", "items[*].price"), ("list", "**.id"), ("deep", "**.id")]
)
def test_a_later_version_is_viewed_by_its_changes(shape, pattern):
    def work(document):
        before = fx.freeze(document.plain()).unwrap()
        fx.extract_downstream_payload(before, [pattern]).unwrap()
        after = fx.apply_agent_change_request(before, request_for(document.changes(0))).unwrap().payload
        fx.freeze(after).unwrap()
        return steps(lambda: fx.extract_downstream_payload(after, [pattern]).unwrap())

    assert growth_with_size(shape, work) < MOST_GROWTH


@pytest.mark.parametrize("form", ["request", "whole"])
def test_a_step_shares_every_record_that_it_does_not_touch(form):
    before = fx.freeze({"items": records(500)}).unwrap()
    whole = fx.thaw(before)
    whole["items"][250]["state"] = "lost"
    reply = whole if form == "whole" else {"updateElements": {"items[250].state": "lost"}}
    handoff = fx.hand_off(before, fx.Policy(read=["*"], write=["*"])).unwrap()
    after = fx.hand_back(handoff, reply, form=form).unwrap().payload
    assert [n for n in range(500) if after["items"][n] is not before["items"][n]] == [250]
    assert after["items"][250]["tags"] is before["items"][250]["tags"]


@pytest.mark.parametrize(
    "case", [many_edits, shuffled_records, shuffled_without_ids, all_alike, many_patterns]
)
def test_ten_times_the_input_is_about_ten_times_the_work(case):
    def work(size):
        call, prepare = case(size)
        arguments = () if prepare is None else (prepare(1),)
        return steps(lambda: call(*arguments))

    assert work(1_000) < 12 * work(100)


@pytest.mark.parametrize("case", [selectors_on_new_items, lookalike_keys, folded_updates, folded_appends])
def test_so_it_is_for_parts_of_a_reply_or_a_fold_that_build_on_each_other(case):
    assert steps(case(400)[0]) < 12 * steps(case(40)[0])


@cache
def ledger_lines():
    run = Run(document("list", "10 KB"))
    for turn in range(500):
        run.step({"updateElements": {"meta": {"status": f"turn {turn}"}}})
    return run.ledger.to_json()["entries"]


def test_verifying_does_the_same_work_for_every_entry():
    lines = ledger_lines()
    fx.verify(lines[:2]).unwrap()
    first, half, whole = (steps(lambda n=n: fx.verify(lines[:n]).unwrap()) for n in (1, 101, 201))
    assert whole - half <= 1.05 * (half - first)


def test_verifying_holds_no_more_memory_for_more_entries():
    held = []

    def stream(lines):
        for number, line in enumerate(lines):
            if number in (100, 500):
                gc.collect()
                # CPython keeps up to 4,096 of the method names that `datetime` makes for its calls.
                sys._clear_type_cache()
                held.append(tracemalloc.get_traced_memory()[0])
            yield line

    lines = ledger_lines()
    tracemalloc.start()
    try:
        fx.verify(stream(lines)).unwrap()
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 3_000
