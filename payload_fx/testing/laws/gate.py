"""The laws of the gate: no forbidden write gets in, and nothing is lost without a word."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial

from hypothesis import strategies as st
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx import Edit, Outcome, Problem
from payload_fx.paths.patterns import ADD, APPEND, DELETE, EVERY_OPERATION, UPDATE
from payload_fx.problems import Location, format_path
from payload_fx.records import Record
from payload_fx.testing.law import (
    Exchange,
    Trial,
    exchanges,
    fates,
    labels,
    law,
    require,
    stale_exchanges,
    trials,
)
from payload_fx.testing.plain import (
    get,
    has_index,
    is_container,
    leaves,
    lies_in,
    overlap,
    places,
    plain,
    same,
    same_node,
)
from payload_fx.testing.strategies import Setting, patterns
from payload_fx.values import ABSENT, Plain, equal, thaw


def _answer(result: Result[object, Problem]) -> object:
    """All that a caller can observe of a result, key order included."""
    value = result.unwrap() if isinstance(result, Success) else result.failure()
    return repr(value.to_json()) if isinstance(value, Record) else value


@law("purity", stale_exchanges)
def PURITY(case: Exchange) -> Iterator[str]:
    """No operation changes its arguments, raises, or gives two answers for one input."""
    policy = case.setting.policy
    payload, reply, current = arguments = deepcopy((case.setting.payload, case.reply, case.current))
    untouched, step = repr(arguments), fx.step(fx.hand_back, reply, form=case.form, current=current)
    calls: list[Callable[[], Result[object, Problem]]] = [
        lambda: fx.hand_off(payload, policy).bind(step),
        partial(fx.extract_downstream_payload, payload, policy.read),
        partial(fx.merge_upstream_payload, payload, reply, policy.write),
        partial(fx.apply_agent_change_request, payload, reply, strict=True),
        partial(fx.apply_sub_agent_change_request, payload, reply, policy.write, atomic=True),
        partial(fx.apply_payload_scope, reply, policy.scope),
        partial(fx.reverse_payload_scope, reply, policy.scope),
        partial(fx.transform_change_request_paths, reply, policy.scope),
        partial(fx.auto_correct_stray_keys, reply, payload),
        partial(fx.deep_merge, payload, reply),
        partial(fx.diff, payload, reply),
        partial(fx.patch, payload, reply),
    ]
    for call in calls:
        require(_answer(call()) == _answer(call()), f"{call} gave two answers")
        require(repr(arguments) == untouched, f"{call} changed an argument")
    yield "refused" if isinstance(calls[0](), Failure) else "answered"


@law("default deny", stale_exchanges)
def DEFAULT_DENY(case: Exchange) -> Iterator[str]:
    """With no write grant, no reply of any form changes anything."""
    exclusions = [str(pattern) for pattern in case.setting.guard.write.patterns if pattern.excludes]
    if outcome := case.outcome(case.setting.under(write=exclusions)):
        before = case.setting.payload if case.current is None else case.current
        require(not outcome.edits and same(thaw(outcome.payload), before), "the payload changed")
        yield from labels(outcome)


def _written(outcome: Outcome) -> set[tuple[str, Location]]:
    edits = outcome.edits
    new = {(e.op, at) for e in edits for at, _ in places(plain(e.after), e.at)}
    return {(e.op, e.at) for e in edits} | new


@law("rule order", trials)
def RULE_ORDER(trial: Trial) -> Iterator[str]:
    """The order and repetition of patterns do not matter. A grant never revokes, and an exclusion never
    grants.
    """
    setting, policy, draw = trial.setting, trial.setting.policy, trial.data.draw
    case, extra = draw(exchanges(st.just(setting))), draw(patterns(setting.payload))
    read, write = (draw(st.permutations([*rules, *rules[:1]])) for rules in (policy.read, policy.write))
    shuffled, order = setting.under(read=read, write=write), -1 if extra.startswith("!") else 1
    require(repr(shuffled.view) == repr(setting.view), "the order of read patterns shows in the view")
    narrow, wide = (setting, setting.under(read=[*setting.policy.read, extra]))[::order]
    require(leaves(narrow.view).keys() <= leaves(wide.view).keys(), f"reading {extra} works backwards")
    outcome, again = case.outcome(), case.outcome(shuffled)
    extended = case.outcome(setting.under(write=[*setting.policy.write, extra]))
    require((outcome is None) == (again is None), "the order of patterns decides on a refusal")
    if outcome and again and extended:
        require((outcome.edits, outcome.blocked) == (again.edits, again.blocked), "the order matters")
        fewer, more = (_written(outcome), _written(extended))[::order]
        require(fewer <= more, f"writing {extra} works backwards")
        yield from labels(outcome)


def _creates_parent(old: Plain, new: Plain) -> bool:
    return old is None and is_container(new)


def _may_write(setting: Setting, outcome: Outcome, at: Location, operations: int = EVERY_OPERATION) -> bool:
    """Of an old place. Selectors look at the payload that the reply landed on."""
    return bool(setting.guard.write.at(at, outcome.before).allowed & operations)


def _is_appended(setting: Setting, outcome: Outcome, at: Location, old: Plain, new: Plain) -> bool:
    grows = isinstance(new, str) and (old is None or (isinstance(old, str) and new.startswith(old)))
    return grows and _may_write(setting, outcome, at, APPEND)


@law("integrity", stale_exchanges)
def INTEGRITY(case: Exchange) -> Iterator[str]:
    """A place that is not writable keeps its existence and its value, also after a rebase.

    Parents of permitted content are created, also over a `null`. List items are followed through permitted
    shifts.
    """
    if not (outcome := case.outcome()):
        return
    setting = case.setting
    # Someone else may have shifted a list item that the scope leads through.
    scope = () if case.current is not None and has_index(setting.scope) else setting.scope
    for at, old, now, new in fates(outcome):
        if lies_in(at, scope) and (
            _may_write(setting, outcome, at) or _is_appended(setting, outcome, at, old, new)
        ):
            continue
        require(same_node(old, new) or _creates_parent(old, new), f"{format_path(at)} was changed")
        # A selector does not pin an item to its position.
        may_shift = setting.guard.write.has_selectors
        require(now is not None and (may_shift or now[-1:] == at[-1:]), f"{format_path(at)} was shifted")
    yield from labels(outcome)


def _may_appear(setting: Setting, outcome: Outcome, edit: Edit, at: Location, value: Plain) -> bool:
    def allows(place: Location, operations: int) -> bool:
        # Selectors look at a new item as it lands.
        holder = setting.guard.write.at(edit.at[:-1], outcome.before)
        item = edit.after if edit.op == "add" else edit.before
        edited = holder.child(edit.at[-1], item) if edit.at else holder
        return bool(edited.at(place[len(edit.at) :], edit.after).allowed & operations)

    is_appended = bool(edit.at) and _may_write(setting, outcome, edit.at[:-1], APPEND)
    if (
        allows(at, ADD)
        or is_appended
        or any(allows(at[:n], APPEND) for n in range(len(edit.at), len(at) + 1))
    ):
        return True
    if edit.op == "update" and allows(edit.at, UPDATE):
        return allows(at, UPDATE)
    is_new_item = bool(at) and isinstance(at[-1], int) and (edit.op == "add" or at != edit.at)
    return not is_new_item and any(allows(below, ADD | APPEND) for below, _ in places(value, at))


@law("operations", stale_exchanges)
def OPERATIONS_LAW(case: Exchange) -> Iterator[str]:
    """At each place: without `delete` nothing disappears, without `add` nothing appears, and without `update`
    no value changes.

    As for integrity, and the content of a permitted update appears without `add`.
    """
    if not (outcome := case.outcome()):
        return
    setting = case.setting
    for at, old, _, new in fates(outcome):
        if new is ABSENT:
            require(_may_write(setting, outcome, at, DELETE), f"{format_path(at)} disappeared")
        elif not (same_node(old, new) or _creates_parent(old, new)):
            is_appended = _is_appended(setting, outcome, at, old, new)
            require(is_appended or _may_write(setting, outcome, at, UPDATE), f"{format_path(at)} changed")
    for edit in outcome.edits:
        require(edit.op != "move" or _may_write(setting, outcome, edit.at, UPDATE), f"{edit.path} moved")
        for at, value in places(plain(edit.after), edit.at):
            require(_may_appear(setting, outcome, edit, at, value), f"{format_path(at)} appeared")
        yield edit.op
    yield from labels(outcome)


@law("accounting", stale_exchanges)
def ACCOUNTING(case: Exchange) -> Iterator[str]:
    """Accepted, blocked and conflicting edits are all that was proposed. The accepted ones, patched in, give
    the result. A full grant blocks nothing.

    A full grant still blocks an `ambiguous` list, and a shift of an item that a read exclusion names by
    number.
    """
    setting = case.setting
    full = setting.under(write=["*"]).take(case.reply, case.form).value_or(None)
    fresh, outcome = setting.take(case.reply, case.form).value_or(None), case.outcome()
    require((full is None) == (fresh is None) == (outcome is None), "a blocked or stale edit was a Failure")
    if not (full and fresh and outcome):
        return
    patched = fx.patch(outcome.before, outcome.edits).unwrap()
    require(equal(patched, outcome.payload), "the edits lead elsewhere")
    for entry in full.blocked:
        by_number = entry.reason == "shifts_items" and setting.guard.read.root.at(entry.edit.at[:-1])
        excused = entry.reason == "ambiguous" or (by_number and by_number.excluded_indices())
        require(excused, f"a full grant blocks {entry.edit!r}")
    proposed = [*full.edits, *(entry.edit for entry in full.blocked)]
    for edit in proposed:
        reported = any(lies_in(entry.edit.at, edit.at) for entry in fresh.blocked)
        require(edit in fresh.edits or reported, f"{edit!r} is neither accepted nor blocked")
    for edit in fresh.edits:
        require(any((e.op, e.at) == (edit.op, edit.at) for e in proposed), f"{edit!r} was never proposed")
    _require_carried(fresh, outcome)
    yield from labels(outcome)


def _require_carried(fresh: Outcome, outcome: Outcome) -> None:
    """What would have landed has landed or is reported. List items shift, so `commuting` sees to those."""
    result = thaw(outcome.payload)
    reported = [c.edit.at for c in outcome.conflicts] + [b.edit.at for b in outcome.blocked]
    for edit in fresh.edits:
        wanted = {edit.at: ABSENT} if edit.op == "delete" else leaves(plain(edit.after), edit.at)
        for at, value in wanted.items():
            landed = has_index(at) or same(get(result, at), value)
            is_reported = any(overlap(at, other) for other in reported)
            require(landed or is_reported, f"{edit!r} was lost in the rebase")
