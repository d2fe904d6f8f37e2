"""The laws of the gate: no forbidden write gets in, and nothing is lost without a word."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial

from hypothesis import strategies as st
from returns.result import Failure, Result, Success

from payload_fx import memberjunction
from payload_fx.api import diff, hand_back, hand_off, patch
from payload_fx.edits.edit import Edit, arrange, follow
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.patterns import ADD, DELETE, OPERATIONS, UPDATE
from payload_fx.problems import Location, Problem, format_path
from payload_fx.records import Record
from payload_fx.testing.laws.law import (
    Exchange,
    Settings,
    exchanges,
    labels,
    law,
    plain,
    require,
    stale_exchanges,
)
from payload_fx.testing.plain import (
    get,
    has_index,
    is_container,
    leaves,
    overlap,
    places,
    same,
    same_node,
    starts_with,
)
from payload_fx.testing.setting import Setting
from payload_fx.testing.strategies import patterns
from payload_fx.values import ABSENT, Plain, equal, thaw


def answer(result: Result[object, Problem]) -> object:
    """All that a caller can observe of a result, key order included."""
    value = result.unwrap() if isinstance(result, Success) else result.failure()
    return repr(value.to_json()) if isinstance(value, Record) else value


@law(
    "purity",
    stale_exchanges,
    "No operation changes its arguments, raises, or gives two answers for one input.",
)
def PURITY(case: Exchange) -> Iterator[str]:
    policy = case.setting.policy
    payload, reply, current = arguments = deepcopy((case.setting.payload, case.reply, case.current))
    untouched = repr(arguments)
    calls: list[Callable[[], Result[object, Problem]]] = [
        lambda: hand_off(payload, policy).bind(
            lambda handoff: hand_back(handoff, reply, form=case.form, current=current)
        ),
        partial(memberjunction.extract_downstream_payload, payload, policy.read),
        partial(memberjunction.merge_upstream_payload, payload, reply, policy.write),
        partial(memberjunction.apply_agent_change_request, payload, reply, strict=True),
        partial(memberjunction.apply_sub_agent_change_request, payload, reply, policy.write, atomic=True),
        partial(memberjunction.apply_payload_scope, reply, policy.scope),
        partial(memberjunction.reverse_payload_scope, reply, policy.scope),
        partial(memberjunction.transform_change_request_paths, reply, policy.scope),
        partial(memberjunction.auto_correct_stray_keys, reply, payload),
        partial(memberjunction.deep_merge, payload, reply),
        partial(diff, payload, reply),
        partial(patch, payload, reply),
    ]
    for call in calls:
        require(answer(call()) == answer(call()), f"{call} gave two answers")
        require(repr(arguments) == untouched, f"{call} changed an argument")
    yield "refused" if isinstance(calls[0](), Failure) else "answered"


@law("default deny", stale_exchanges, "With no write grant, no reply of any form changes anything.")
def DEFAULT_DENY(case: Exchange) -> Iterator[str]:
    exclusions = [str(pattern) for pattern in case.setting.guard.write.patterns if pattern.excludes]
    if outcome := case.outcome(case.setting.under(write=exclusions)):
        before = case.setting.payload if case.current is None else case.current
        require(not outcome.edits and same(thaw(outcome.payload), before), "the payload changed")
        yield from labels(outcome)


@st.composite
def _reordered(draw: st.DrawFn, among: Settings) -> tuple[Exchange, Setting, str]:
    case = draw(exchanges(among))
    policy = case.setting.policy
    read, write = (draw(st.permutations([*rules, *rules[:1]])) for rules in (policy.read, policy.write))
    return case, case.setting.under(read=read, write=write), draw(patterns(case.setting.payload))


def _written(outcome: Outcome) -> set[tuple[str, Location]]:
    edits = outcome.edits
    return {(e.op, e.at) for e in edits} | {
        (e.op, at) for e in edits for at, _ in places(plain(e.after), e.at)
    }


@law(
    "rule order",
    _reordered,
    "The order and repetition of patterns do not matter. "
    "A grant never revokes, and an exclusion never grants.",
)
def RULE_ORDER(drawn: tuple[Exchange, Setting, str]) -> Iterator[str]:
    case, shuffled, extra = drawn
    setting, order = case.setting, -1 if extra.startswith("!") else 1
    require(repr(shuffled.view) == repr(setting.view), "the order of read patterns shows in the view")
    narrow, wide = (setting, setting.under(read=[*setting.policy.read, extra]))[::order]
    require(leaves(narrow.view).keys() <= leaves(wide.view).keys(), f"reading {extra} works backwards")
    outcome, again = case.outcome(), case.outcome(shuffled)
    extended = case.outcome(setting.under(write=[*setting.policy.write, extra]))
    require(
        (outcome is None) == (again is None), "the order of patterns decides whether the reply is refused"
    )
    if outcome and again and extended:
        require(
            (outcome.edits, outcome.blocked) == (again.edits, again.blocked), "the order of patterns matters"
        )
        fewer, more = (_written(outcome), _written(extended))[::order]
        require(fewer <= more, f"writing {extra} works backwards")
        yield from labels(outcome)


def fates(outcome: Outcome) -> Iterator[tuple[Location, Plain, Location | None, Plain]]:
    """Each old place and its value, then where list shifts took it and what is there now."""
    tree, after = arrange(outcome.edits), thaw(outcome.payload)
    for at, value in places(thaw(outcome.before)):
        now = follow(tree, at) if has_index(at) else at
        yield at, value, now, ABSENT if now is None else get(after, now)


def _creates_parent(old: Plain, new: Plain) -> bool:
    return old is None and is_container(new)


@law(
    "integrity",
    stale_exchanges,
    "A place that is not writable keeps its existence and its value, also after a rebase.",
    "Parents of permitted content are created, also over a `null`. "
    "List items are followed through permitted shifts.",
)
def INTEGRITY(case: Exchange) -> Iterator[str]:
    if not (outcome := case.outcome()):
        return
    setting = case.setting
    # Someone else may have shifted a list item that the scope leads through.
    scope = () if case.current is not None and has_index(setting.scope) else setting.scope
    for at, old, now, new in fates(outcome):
        if starts_with(at, scope) and any(setting.may_write(at, bit) for bit in OPERATIONS.values()):
            continue
        require(same_node(old, new) or _creates_parent(old, new), f"{format_path(at)} was changed")
        require(now is not None and now[-1:] == at[-1:], f"{format_path(at)} was shifted")
    yield from labels(outcome)


def _may_appear(setting: Setting, edit: Edit, at: Location, value: Plain) -> bool:
    if setting.may_write(at, ADD):
        return True
    if edit.op == "update" and setting.may_write(edit.at, UPDATE):
        return setting.may_write(at, UPDATE)
    is_new_item = bool(at) and isinstance(at[-1], int) and (edit.op == "add" or at != edit.at)
    return not is_new_item and any(setting.may_write(below, ADD) for below, _ in places(value, at))


@law(
    "operations",
    stale_exchanges,
    "At each place: without `delete` nothing disappears, without `add` nothing appears, "
    "and without `update` no value changes.",
    "As for integrity, and the content of a permitted update appears without `add`.",
)
def OPERATIONS_LAW(case: Exchange) -> Iterator[str]:
    if not (outcome := case.outcome()):
        return
    setting = case.setting
    for at, old, _, new in fates(outcome):
        if new is ABSENT:
            require(setting.may_write(at, DELETE), f"{format_path(at)} disappeared")
        elif not (same_node(old, new) or _creates_parent(old, new)):
            require(setting.may_write(at, UPDATE), f"{format_path(at)} changed")
    for edit in outcome.edits:
        require(edit.op != "move" or setting.may_write(edit.at, UPDATE), f"{edit.path} moved")
        for at, value in places(plain(edit.after), edit.at):
            require(_may_appear(setting, edit, at, value), f"{format_path(at)} appeared")
        yield edit.op
    yield from labels(outcome)


@law(
    "accounting",
    stale_exchanges,
    "Accepted, blocked and conflicting edits are all that was proposed. The accepted ones, patched in, "
    "give the result. A full grant blocks nothing.",
    "A full grant still blocks an `ambiguous` list, "
    "and a shift of an item that a read exclusion names by number.",
)
def ACCOUNTING(case: Exchange) -> Iterator[str]:
    setting = case.setting
    full = setting.under(write=["*"]).take(case.reply, case.form).value_or(None)
    fresh, outcome = setting.take(case.reply, case.form).value_or(None), case.outcome()
    require((full is None) == (fresh is None) == (outcome is None), "a blocked or stale edit was a Failure")
    if not (full and fresh and outcome):
        return
    require(equal(patch(outcome.before, outcome.edits).unwrap(), outcome.payload), "the edits lead elsewhere")
    for entry in full.blocked:
        by_number = entry.reason == "shifts_items" and setting.guard.read.root.at(entry.edit.at[:-1])
        excused = entry.reason == "ambiguous" or (by_number and by_number.excluded_indices())
        require(excused, f"a full grant blocks {entry.edit!r}")
    proposed = [*full.edits, *(entry.edit for entry in full.blocked)]
    for edit in proposed:
        reported = any(starts_with(entry.edit.at, edit.at) for entry in fresh.blocked)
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
            require(
                landed or any(overlap(at, other) for other in reported), f"{edit!r} was lost in the rebase"
            )
