"""The laws of paths, edits, scopes and merges, which hold whatever the policy."""

from collections.abc import Iterator

from hypothesis import strategies as st
from returns.result import Failure

import payload_fx as fx
from payload_fx.paths.patterns import EVERY_OPERATION, Pattern, parse_pattern
from payload_fx.paths.syntax import Wildcard, parse_path
from payload_fx.problems import format_path
from payload_fx.testing.law import Exchange, Trial, law, require, stale_exchanges, trials
from payload_fx.testing.plain import get, has_index, leaves, parts, places, put, same
from payload_fx.testing.responses import changed, replies_in
from payload_fx.testing.strategies import Setting, keys, scope_of, segments, values
from payload_fx.values import ABSENT, Plain, equal, thaw

_ANY_SEGMENT = segments | st.text(' .[]*:!"\\=0a\n', max_size=4) | st.text(max_size=3) | st.integers(0, 10**9)


@law("path round trip", trials)
def PATH_ROUND_TRIP(trial: Trial) -> Iterator[str]:
    """Parsing a printed path or pattern gives it back."""
    written = trial.data.draw(st.lists(_ANY_SEGMENT | st.sampled_from(Wildcard), min_size=1, max_size=4))
    operations = st.integers(1, EVERY_OPERATION)
    pattern = trial.data.draw(st.builds(Pattern, st.just(tuple(written)), operations, st.booleans()))
    require(parse_pattern(str(pattern)) == pattern, f"{pattern} reads back as another pattern")
    at = tuple(part for part in pattern.parts if isinstance(part, str | int))
    require(parse_path(format_path(at)) == at, f"{format_path(at)} reads back as another path")
    yield "quoted" if '"' in str(pattern) else "bare"


@law("diff, patch", trials)
def DIFF_PATCH(trial: Trial) -> Iterator[str]:
    """`patch(a, diff(a, b))` is `b`, and the diff is empty exactly when `a` is `b`."""
    before = trial.setting.payload
    after = trial.data.draw(changed(before) | changed(before).flatmap(changed) | values(2) | st.just(before))
    edits = fx.diff(before, after).unwrap()
    require(same(thaw(fx.patch(before, edits).unwrap()), after), "the patch leads somewhere else")
    require(same(before, after) != bool(edits), "the diff disagrees with equality")
    yield from (edit.op for edit in edits)


@law("undo", stale_exchanges)
def UNDO(case: Exchange) -> Iterator[str]:
    """`patch(patch(a, e), invert(e))` is `a`, and a patch whose `before` is stale fails whole."""
    batches = [(case.setting.payload, fx.diff(case.setting.payload, case.current).unwrap())]
    if outcome := case.outcome():
        batches.append((thaw(outcome.before), outcome.edits))
    for before, edits in batches:
        undone = fx.patch(fx.patch(before, edits).unwrap(), fx.invert(edits))
        require(same(undone.map(thaw).value_or(ABSENT), before), "the undo fails")
        for edit in edits:
            if edit.before is not ABSENT:
                stale = fx.patch(put(before, edit.at, ["stale", thaw(edit.before)]), edits)
                require(isinstance(stale, Failure), f"the stale {edit!r} was applied")
            yield edit.op


@law("scope, unscope", trials)
def SCOPE_UNSCOPE(trial: Trial) -> Iterator[str]:
    """`scope(unscope(v, s), s)` is `v`, and `unscope(scope(p, s), s)` is the view of `p` under that one path.

    The second half needs a scope of object keys.
    """
    payload = trial.setting.payload
    at = trial.data.draw(st.sampled_from([at for at, _ in places(payload)][::-1]))
    scope = scope_of(at)
    back = fx.apply_payload_scope(fx.reverse_payload_scope(payload, scope).unwrap(), scope).unwrap()
    require(same(thaw(back), payload), "unscoping and scoping changed the value")
    part = fx.apply_payload_scope(payload, scope).unwrap()
    require(same(thaw(part), get(payload, at)), "the scope holds something else")
    if not has_index(at):
        view = fx.extract_downstream_payload(payload, [str(Pattern(at))]).unwrap()
        unscoped = fx.reverse_payload_scope(part, scope).unwrap()
        require(equal(unscoped, view), "the scope is not that path's view")
        yield "keys"


def _is_shaped_like(bucket: Plain, content: Plain) -> bool:
    if isinstance(content, list):
        return all(str(segment).isdigit() for segment, _ in parts(bucket))
    return isinstance(bucket, dict)


@law("scoped request", trials)
def SCOPED_REQUEST(trial: Trial) -> Iterator[str]:
    """A request applied inside a scope equals its transformed form applied to the whole payload.

    No stray keys, and no dot or bracket in a bucket's own keys or in keys of the root or the scope. Its
    buckets are objects, or address items where the scope holds a list.
    """
    payload, draw = trial.setting.payload, trial.data.draw
    at = draw(st.sampled_from([at for at, value in places(payload) if parts(value)][::-1] or [()]))
    inside = Setting.of({"read": ["*"], "write": ["*"], "scope": scope_of(at)}, payload)
    request = draw(replies_in(inside, "request", False))
    named = [key for holder in (payload, get(payload, at), *request.values()) for key, _ in parts(holder)]
    if any(mark in str(key) for key in (*named, *at) for mark in ".[]"):
        return
    if not all(_is_shaped_like(bucket, get(payload, at)) for bucket in request.values()):
        return
    if outcome := inside.take(request, "request").value_or(None):
        transformed = fx.transform_change_request_paths(request, scope_of(at)).unwrap()
        for sent in (transformed, transformed.to_json()):
            whole = fx.apply_agent_change_request(payload, sent).unwrap()
            require(equal(whole.payload, outcome.payload), f"{transformed.to_json()} does something else")
        if at and outcome.edits:
            yield "accepted"


def _merge(destination: Plain, source: Plain) -> Plain:
    return thaw(fx.deep_merge(destination, source).unwrap())


@law("deep merge", trials)
def DEEP_MERGE(trial: Trial) -> Iterator[str]:
    """On objects it is idempotent, `{}` is its identity, and it is associative.

    Associativity needs that no object meets a non-object.
    """
    payload = trial.setting.payload
    a = payload if isinstance(payload, dict) else {"a": payload}
    others = changed(a).filter(lambda value: isinstance(value, dict)) | st.dictionaries(keys, values(1))
    _, b, c = case = a, trial.data.draw(others), trial.data.draw(others)
    merged = _merge(a, b)
    require(same(_merge(a, a), a) and same(_merge(merged, b), merged), "merging again changes it")
    require(same(_merge(a, {}), a) and same(_merge({}, a), a), "{} changes it")
    require(all(same(get(merged, at), leaf) for at, leaf in leaves(b).items()), "the source does not win")
    objects = {at for value in case for at, part in places(value) if isinstance(part, dict)}
    if all(get(value, at) is ABSENT or isinstance(get(value, at), dict) for value in case for at in objects):
        require(same(_merge(merged, c), _merge(a, _merge(b, c))), "the grouping matters")
        yield "associative"


@law("repair", trials)
def REPAIR(trial: Trial) -> Iterator[str]:
    """Repairing stray keys twice is repairing once."""
    payload, reply = trial.setting.payload, trial.data.draw(replies_in(trial.setting, "request", True))
    strays = trial.data.draw(st.dictionaries(keys, values(1), min_size=1, max_size=2))
    request = {**strays, **reply} if isinstance(reply, dict) else reply
    if once := fx.auto_correct_stray_keys(request, payload).value_or(None):
        for repaired in (once, once.to_json()):
            twice = fx.auto_correct_stray_keys(repaired, payload).unwrap()
            require(same(twice.to_json(), once.to_json()), "the second repair changes the request")
        if once.notes:
            yield "repaired"
