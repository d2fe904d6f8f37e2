"""The laws of paths, edits, scopes and merges. They hold whatever the policy."""

from collections.abc import Iterator

from hypothesis import strategies as st
from returns.result import Failure

from payload_fx.api import diff, invert, patch
from payload_fx.memberjunction import (
    apply_agent_change_request,
    apply_payload_scope,
    auto_correct_stray_keys,
    deep_merge,
    extract_downstream_payload,
    reverse_payload_scope,
    transform_change_request_paths,
)
from payload_fx.paths.patterns import EVERY_OPERATION, Pattern, parse_pattern
from payload_fx.paths.syntax import Wildcard, parse_path
from payload_fx.problems import Location, format_path
from payload_fx.testing.laws.law import Exchange, Settings, exchanges, law, require, stale_exchanges
from payload_fx.testing.plain import get, has_index, leaves, parts, places, put, same
from payload_fx.testing.responses import changed, replies_in
from payload_fx.testing.setting import Setting
from payload_fx.testing.strategies import keys, scope_of, segments, values
from payload_fx.values import ABSENT, Plain, equal, thaw

_ANY_SEGMENT = segments | st.text(' .[]*:!"\\=0a\n', max_size=4) | st.text(max_size=3) | st.integers(0, 10**9)


@st.composite
def _patterns(draw: st.DrawFn, among: Settings) -> Pattern:
    written = draw(st.lists(_ANY_SEGMENT | st.sampled_from(Wildcard), min_size=1, max_size=4))
    return Pattern(tuple(written), draw(st.integers(1, EVERY_OPERATION)), draw(st.booleans()))


@law("path round trip", _patterns, "Parsing a printed path or pattern gives it back.")
def PATH_ROUND_TRIP(pattern: Pattern) -> Iterator[str]:
    require(parse_pattern(str(pattern)) == pattern, f"{pattern} reads back as another pattern")
    at = tuple(part for part in pattern.parts if not isinstance(part, Wildcard))
    require(parse_path(format_path(at)) == at, f"{format_path(at)} reads back as another path")
    yield "quoted" if '"' in str(pattern) else "bare"


@st.composite
def _pairs(draw: st.DrawFn, among: Settings) -> tuple[Plain, Plain]:
    before = draw(among).payload
    return before, draw(
        st.one_of(changed(before), changed(before).flatmap(changed), values(2), st.just(before))
    )


@law("diff, patch", _pairs, "`patch(a, diff(a, b))` is `b`, and the diff is empty exactly when `a` is `b`.")
def DIFF_PATCH(pair: tuple[Plain, Plain]) -> Iterator[str]:
    before, after = pair
    edits = diff(before, after).unwrap()
    require(same(thaw(patch(before, edits).unwrap()), after), "the patch leads somewhere else")
    require(same(before, after) != bool(edits), "the diff disagrees with equality")
    yield from (edit.op for edit in edits)


@law(
    "undo",
    stale_exchanges,
    "`patch(patch(a, e), invert(e))` is `a`, and a patch whose `before` is stale fails whole.",
)
def UNDO(case: Exchange) -> Iterator[str]:
    batches = [(case.setting.payload, diff(case.setting.payload, case.current).unwrap())]
    if outcome := case.outcome():
        batches.append((thaw(outcome.before), outcome.edits))
    for before, edits in batches:
        undone = patch(patch(before, edits).unwrap(), invert(edits))
        require(same(undone.map(thaw).value_or(ABSENT), before), "the undo fails")
        for edit in edits:
            if edit.before is not ABSENT:
                stale = patch(put(before, edit.at, ["stale", thaw(edit.before)]), edits)
                require(isinstance(stale, Failure), f"the stale {edit!r} was applied")
            yield edit.op


@st.composite
def _scoped(draw: st.DrawFn, among: Settings) -> tuple[Plain, Location]:
    payload = draw(among).payload
    return payload, draw(st.sampled_from([at for at, _ in places(payload)][::-1]))


@law(
    "scope, unscope",
    _scoped,
    "`scope(unscope(v, s), s)` is `v`, and `unscope(scope(p, s), s)` is the view of `p` under that one path.",
    "The second half needs a scope of object keys.",
)
def SCOPE_UNSCOPE(case: tuple[Plain, Location]) -> Iterator[str]:
    payload, at = case
    scope = scope_of(at)
    back = apply_payload_scope(reverse_payload_scope(payload, scope).unwrap(), scope).unwrap()
    require(same(thaw(back), payload), "unscoping and scoping changed the value")
    part = apply_payload_scope(payload, scope).unwrap()
    require(same(thaw(part), get(payload, at)), "the scope holds something else")
    if not has_index(at):
        view = extract_downstream_payload(payload, [str(Pattern(at))]).unwrap()
        require(equal(reverse_payload_scope(part, scope).unwrap(), view), "the scope is not that path's view")
        yield "keys"


@st.composite
def _scoped_requests(draw: st.DrawFn, among: Settings) -> tuple[Plain, Location, Plain]:
    payload = draw(among).payload
    at = draw(st.sampled_from([at for at, value in places(payload) if parts(value)][::-1] or [()]))
    inside = Setting.of({"read": ["*"], "scope": scope_of(at)}, payload)
    return payload, at, draw(replies_in(inside, "request", False))


def _is_shaped_like(bucket: Plain, content: Plain) -> bool:
    if isinstance(content, list):
        return all(str(segment).isdigit() for segment, _ in parts(bucket))
    return isinstance(bucket, dict)


@law(
    "scoped request",
    _scoped_requests,
    "A request applied inside a scope equals its transformed form applied to the whole payload.",
    "No stray keys, and no dot or bracket in a bucket's own keys or in keys of the root or the scope. "
    "Its buckets are objects, or address items where the scope holds a list.",
)
def SCOPED_REQUEST(case: tuple[Plain, Location, Plain]) -> Iterator[str]:
    payload, at, request = case
    named = [key for holder in (payload, get(payload, at), *request.values()) for key, _ in parts(holder)]
    if any(mark in str(key) for key in (*named, *at) for mark in ".[]"):
        return
    if not all(_is_shaped_like(bucket, get(payload, at)) for bucket in request.values()):
        return
    inside = Setting.of({"read": ["*"], "write": ["*"], "scope": scope_of(at)}, payload)
    if outcome := inside.take(request, "request").value_or(None):
        transformed = transform_change_request_paths(request, scope_of(at)).unwrap()
        for sent in (transformed, transformed.to_json()):
            whole = apply_agent_change_request(payload, sent).unwrap()
            require(equal(whole.payload, outcome.payload), f"{transformed.to_json()} does something else")
        if at and outcome.edits:
            yield "accepted"


@st.composite
def _triples(draw: st.DrawFn, among: Settings) -> tuple[Plain, Plain, Plain]:
    payload = draw(among).payload
    first = payload if isinstance(payload, dict) else {"a": payload}
    others = changed(first).filter(lambda value: isinstance(value, dict)) | st.dictionaries(keys, values(1))
    return first, draw(others), draw(others)


def _merge(destination: Plain, source: Plain) -> Plain:
    return thaw(deep_merge(destination, source).unwrap())


@law(
    "deep merge",
    _triples,
    "On objects it is idempotent, `{}` is its identity, and it is associative.",
    "Associativity needs that no object meets a non-object.",
)
def DEEP_MERGE(case: tuple[Plain, Plain, Plain]) -> Iterator[str]:
    a, b, c = case
    merged = _merge(a, b)
    require(same(_merge(a, a), a) and same(_merge(merged, b), merged), "merging again changes it")
    require(same(_merge(a, {}), a) and same(_merge({}, a), a), "{} changes it")
    require(all(same(get(merged, at), leaf) for at, leaf in leaves(b).items()), "the source does not win")
    objects = {at for value in case for at, part in places(value) if isinstance(part, dict)}
    if all(get(value, at) is ABSENT or isinstance(get(value, at), dict) for value in case for at in objects):
        require(same(_merge(merged, c), _merge(a, _merge(b, c))), "the grouping matters")
        yield "associative"


@st.composite
def _with_strays(draw: st.DrawFn, among: Settings) -> tuple[Plain, Plain]:
    case = draw(exchanges(among, forms=["request"]))
    strays = draw(st.dictionaries(keys, values(1), min_size=1, max_size=2))
    return case.setting.payload, {**strays, **case.reply} if isinstance(case.reply, dict) else case.reply


@law("repair", _with_strays, "Repairing stray keys twice is repairing once.")
def REPAIR(case: tuple[Plain, Plain]) -> Iterator[str]:
    payload, request = case
    if once := auto_correct_stray_keys(request, payload).value_or(None):
        for repaired in (once, once.to_json()):
            twice = auto_correct_stray_keys(repaired, payload).unwrap()
            require(same(twice.to_json(), once.to_json()), "the second repair changes the request")
        if once.notes:
            yield "repaired"
