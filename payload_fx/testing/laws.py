"""The laws of the core, as values that run on any policy and payload. docs/laws.md lists them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from functools import partial
from itertools import product
from types import MappingProxyType

from hypothesis import strategies as st
from returns.result import Failure, Result, Success

import payload_fx as fx
from payload_fx import Edit, Form, Outcome, Problem
from payload_fx.edits.edit import arrange, follow
from payload_fx.paths.patterns import ADD, DELETE, EVERY_OPERATION, UPDATE, Pattern, parse_pattern
from payload_fx.paths.syntax import Wildcard, parse_path
from payload_fx.problems import Location, format_path
from payload_fx.records import Record
from payload_fx.testing.law import Exchange, Law, Settings, Trial, exchanges, labels, law, require, trials
from payload_fx.testing.plain import get, is_container, lies_in, parts, places, plain, put, same, same_node
from payload_fx.testing.responses import changed, replies_in, wishes
from payload_fx.testing.spelling import FORMS, Wish, spell
from payload_fx.testing.strategies import Setting, keys, one_in, patterns, scalars, scope_of, segments, values
from payload_fx.values import ABSENT, Plain, equal, freeze, thaw, token

_STALE = partial(exchanges, stale=True)


def leaves(value: Plain, at: Location = ()) -> dict[Location, Plain]:
    return {place: part for place, part in places(value, at) if not is_container(part)}


def overlap(a: Location, b: Location) -> bool:
    return lies_in(a, b) or lies_in(b, a)


def has_index(at: Location) -> bool:
    return any(isinstance(segment, int) for segment in at)


# Paths, edits, scopes and merges. These laws hold whatever the policy.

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


@law("undo", _STALE)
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


# The gate: no forbidden write gets in, and nothing is lost without a word.


def _answer(result: Result[object, Problem]) -> object:
    """All that a caller can observe of a result, key order included."""
    value = result.unwrap() if isinstance(result, Success) else result.failure()
    return repr(value.to_json()) if isinstance(value, Record) else value


@law("purity", _STALE)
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


@law("default deny", _STALE)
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


def _fates(outcome: Outcome) -> Iterator[tuple[Location, Plain, Location | None, Plain]]:
    """Each old place and its value, then where list shifts took it and what is there now."""
    tree, after = arrange(outcome.edits), thaw(outcome.payload)
    for at, value in places(thaw(outcome.before)):
        now = follow(tree, at) if has_index(at) else at
        yield at, value, now, ABSENT if now is None else get(after, now)


def _creates_parent(old: Plain, new: Plain) -> bool:
    return old is None and is_container(new)


@law("integrity", _STALE)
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
    for at, old, now, new in _fates(outcome):
        if lies_in(at, scope) and setting.may_write(at):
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


@law("operations", _STALE)
def OPERATIONS_LAW(case: Exchange) -> Iterator[str]:
    """At each place: without `delete` nothing disappears, without `add` nothing appears, and without `update`
    no value changes.

    As for integrity, and the content of a permitted update appears without `add`.
    """
    if not (outcome := case.outcome()):
        return
    setting = case.setting
    for at, old, _, new in _fates(outcome):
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


@law("accounting", _STALE)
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


# Views: no hidden value gets out, and none is lost.

# The payloads are small, so the analyzer must be touchy for a review to have anything to reject.
_TOUCHY = fx.Thresholds(long_text=1, substantial_text=0, large_key=1, list_loss=0, key_loss=0)


def _hidden(setting: Setting) -> list[Location]:
    present = (at for at, value in leaves(setting.payload).items() if value is not None)
    return [at for at in present if not setting.may_read(at)]


@st.composite
def _secretive(draw: st.DrawFn, among: Settings) -> Setting:
    """A setting that hides something. Where the policy hides nothing, one field is hidden for it."""
    setting = draw(among)
    fields = [at for at in leaves(setting.payload) if at and isinstance(at[-1], str)]
    if _hidden(setting) or not fields:
        return setting
    key = draw(st.sampled_from(fields))[-1]
    return setting.under(read=[*setting.policy.read, f"!**.{format_path((key,))}"])


def _is_secret(setting: Setting, at: Location, value: Plain) -> bool:
    return not lies_in(setting.scope, at) and not any(setting.may_read(p) for p, _ in places(value, at))


@st.composite
def _variations(draw: st.DrawFn, case: Exchange) -> list[Wish]:
    """Other content for hidden places: another scalar or shape, a key more or less, another length."""
    payload, drawn = case.setting.payload, []
    spare = [(*at, draw(keys)) for at, value in places(payload) if isinstance(value, dict)]
    hidden = [at for at in (*dict(places(payload)), *spare) if _is_secret(case.setting, at, get(payload, at))]
    guesses = scalars | st.sampled_from([*leaves(case.reply).values(), "other"])
    for at in draw(st.lists(st.sampled_from(hidden), min_size=1, max_size=4)) if hidden else []:
        old = get(payload, at)
        gone: Plain = ABSENT if isinstance(at[-1], str) else {}
        near: list[Plain] = [old[1:], [*old, 0]] if isinstance(old, list) else [gone]
        drawn += [Wish(at, draw(others)) for others in (guesses, st.sampled_from(near), values(2))]
    return [wish for wish in drawn if _is_secret(case.setting, *wish)]


def _outcomes(case: Exchange, setting: Setting, rival: Wish) -> list[Result[Outcome, Problem]]:
    """The reply taken at once, then with every finding rejected, and then late, after a rival's write."""
    fresh = fx.hand_back(setting.handoff, case.reply, form=case.form, analysis=_TOUCHY)
    reviewed = fresh.bind(lambda outcome: fx.review_from_answers(outcome, [0] * len(outcome.findings)))
    settled = fresh.bind(lambda outcome: reviewed.bind(partial(fx.settle, outcome)))
    return [fresh, settled, setting.take(case.reply, case.form, put(setting.payload, *rival))]


def _told(result: Result[Outcome, Problem]) -> str:
    return result.unwrap().receipt if isinstance(result, Success) else str(result.failure())


def _aims(result: Result[Outcome, Problem]) -> list[Location]:
    return result.map(lambda o: [e.at for e in (*o.edits, *(b.edit for b in o.blocked))]).value_or([])


def _disturbs(setting: Setting, aim: Location, at: Location) -> bool:
    """Whether an edit is to what holds a hidden place, or in a partly shown list that does."""
    lists = (at[:n] for n, segment in enumerate(at) if isinstance(segment, int) and lies_in(aim, at[:n]))
    are_secret = all(_is_secret(setting, p, get(setting.payload, p)) for p in lists)
    return lies_in(at[:-1], aim) or not are_secret


@law("secrecy", lambda among: trials(_secretive(among)))
def SECRECY(trial: Trial) -> Iterator[str]:
    """Hidden values, keys, shapes and list lengths change neither the view nor the receipt, also after a
    review or a conflict.

    None for the view, or for the first receipt when one non-null scalar takes another's place. Otherwise the
    reply does not remove, move or overwrite what holds the hidden place, or edit a partly shown list that
    holds it. For keys, shapes and lengths, the agent also has no write grant at the place or inside it.
    """
    setting, draw = trial.setting, trial.data.draw
    case = draw(exchanges(st.just(setting)))
    aims = [at for at in _aims(setting.take(case.reply, case.form)) if at] or [("rival",)]
    rival = Wish(draw(st.sampled_from(aims)), draw(st.sampled_from(["rival", ABSENT])))
    results = _outcomes(case, setting, rival)
    for at, new in draw(_variations(case)):
        old, twin = get(setting.payload, at), setting.on(put(setting.payload, at, new))
        require(repr(twin.view) == repr(setting.view), f"the view depends on {format_path(at)}")
        others = _outcomes(case, twin, rival)
        is_swap = all(isinstance(value, str | int | float) for value in (old, new))
        is_clear = not any(_disturbs(setting, aim, at) for aim in _aims(results[0]) + _aims(others[0]))
        if not is_swap and (not is_clear or setting.guard.write.root.at(at).possible):
            continue
        for result, other in zip(results if is_clear else results[:1], others, strict=False):
            told, told_twin = _told(result), _told(other)
            require(told == told_twin, f"{format_path(at)} changes it:\n{told}\n{told_twin}")
            yield from result.map(labels).value_or(())
        shape = "list" if isinstance(old, list) else "shape"
        yield "value" if is_swap else "key" if ABSENT in (old, new) else shape


@law("view", lambda among: among)
def VIEW(setting: Setting) -> Iterator[str]:
    """Extracting twice is extracting once."""
    once = fx.extract_downstream_payload(setting.payload, setting.policy.read).unwrap()
    require(equal(fx.extract_downstream_payload(once, setting.policy.read).unwrap(), once), "the view shrank")
    yield "whole" if same(thaw(once), setting.payload) else "narrowed"


@law("get, put", trials)
def GET_PUT(trial: Trial) -> Iterator[str]:
    """Returning the view untouched makes no edit, even when the payload has moved on."""
    setting, current = trial.setting, trial.data.draw(st.none() | changed(trial.setting.payload))
    view, extra = setting.view, "a key of the law's own"
    for form in ("whole", "partial"):
        outcome = setting.take(view, form, current).unwrap()
        require(not [*labels(outcome)], f"the untouched view, as {form}, is taken for a change")
        # An untouched view may be recognised whole. With one key more, each part of it has to be.
        if isinstance(view, dict) and view:
            outcome = setting.take({**view, extra: 1}, form).unwrap()
            for edit in (*outcome.edits, *(entry.edit for entry in outcome.blocked)):
                require(edit.at[-1:] == (extra,), f"an untouched part of the view gave {edit!r}")
    yield "fresh" if current is None else "stale"


def _holds_marker(reply: Plain) -> bool:
    return any(isinstance(leaf, str) and "_DELETE_" in leaf for leaf in leaves(reply).values())


@law("put, get", lambda among: exchanges(among, forms=["whole"], mistakes=False))
def PUT_GET(case: Exchange) -> Iterator[str]:
    """After a returned view is wholly accepted, the next view equals it.

    What it writes is readable, no read pattern names an index, and empty containers are not compared.
    """
    setting, outcome = case.setting, case.outcome()
    if not outcome or outcome.blocked or outcome.notes or case.reply is None or _holds_marker(case.reply):
        return
    if isinstance(case.reply, str) and is_container(setting.view):
        return  # Text in place of a container is read as its JSON.
    sent = leaves(case.reply)
    if not all(setting.may_read(setting.scope + at) for at in sent):
        return
    if any(isinstance(part, int) for pattern in setting.guard.read.patterns for part in pattern.parts):
        return
    shown = leaves(setting.on(thaw(outcome.payload)).view)
    is_same = shown.keys() == sent.keys() and all(same(shown[at], sent[at]) for at in sent)
    require(is_same, f"it shows {shown}")
    yield from labels(outcome)


@law("hidden data", lambda among: exchanges(_secretive(among), ["whole", "whole", "partial", "request"]))
def HIDDEN_DATA(case: Exchange) -> Iterator[str]:
    """It survives any reply, on the same list item.

    Except for explicit or blind writes that the policy grants, and dropped items.
    """
    setting, outcome = case.setting, case.outcome()
    if not outcome or _holds_marker(case.reply) or "remove" in repr(case.reply):
        return
    hidden = set(_hidden(setting))
    explicit = [e.at for e in outcome.edits if e.op == "update" or (e.op == "delete" and e.is_on_item)]
    for at, old, _, new in _fates(outcome):
        if at in hidden and not any(lies_in(at, written) for written in explicit):
            require(same(old, new), f"{format_path(at)} was deleted by omission")
    if hidden:
        yield from labels(outcome)
    if case.form != "request":
        yield from _require_items_whole(case, thaw(outcome.payload))


def _counted(items: Plain) -> Counter[object]:
    return Counter(token(freeze(item)) for item in items)


def _require_items_whole(case: Exchange, result: Plain) -> Iterator[str]:
    """Items are told apart here by their content, so that no edit and no alignment has to be trusted."""
    for at, shown in places(case.setting.view):
        sent, place = get(case.reply, at), case.setting.scope + at
        if has_index(at) or not (isinstance(shown, list) and isinstance(sent, list)):
            continue
        old, new = get(case.setting.payload, place), get(result, place)
        mixes = f"{format_path(place)} mixes the parts of its items"
        if _counted(sent) <= _counted(shown):
            require(new is not ABSENT and _counted(new) <= _counted(old), mixes)
        elif told := _told_apart(shown, sent):
            key, origins = told
            for item, origin in zip(sent, origins, strict=True):
                unsaid = old[origin].keys() - shown[origin].keys() - item.keys()
                for kept in (other for other in new if same(get(other, (key,)), item[key])):
                    require(all(same(kept[name], old[origin][name]) for name in unsaid & kept.keys()), mixes)
        else:
            continue
        if not same(sent, shown) and not same(shown, old):
            yield "rearranged"


def _told_apart(shown: list[Plain], sent: list[Plain]) -> tuple[str, list[int]] | None:
    """A field that shows the sent items to be old ones in their old order, unless another field disagrees."""
    if not shown or not all(isinstance(item, dict) for item in (*shown, *sent)):
        return None
    readings: dict[str, list[int]] = {}
    for key in shown[0]:
        names = [item.get(key, []) for item in shown]
        if not any(map(is_container, names)) and len(_counted(names)) == len(names):
            wanted = (item.get(key, ABSENT) for item in sent)
            readings[key] = [next((n for n, name in enumerate(names) if same(name, w)), -1) for w in wanted]
    for key, origins in readings.items():
        agreed = all(n in (-1, m) for other in readings.values() for n, m in zip(other, origins, strict=True))
        if agreed and -1 not in origins and origins == sorted(set(origins)):
            return key, origins
    return None


# Several replies to one payload.


def _updated(setting: Setting, chosen: list[Location], form: Form, word: str) -> Setting | None:
    """The setting once each leaf has a new value, if that was accepted as just those updates."""
    reply = spell(form, setting.view, [Wish(at, f"{word} {n}") for n, at in enumerate(chosen)])
    outcome = setting.take(reply, form).value_or(None)
    wanted = {("update", setting.scope + at) for at in chosen}
    if not outcome or {(edit.op, edit.at) for edit in outcome.edits} != wanted:
        return None
    return setting.on(thaw(outcome.payload))


@law("put, put", trials)
def PUT_PUT(trial: Trial) -> Iterator[str]:
    """A second accepted update of the same leaves supersedes the first."""
    setting, form = trial.setting, trial.data.draw(st.sampled_from(FORMS))
    if not (shown := [*leaves(setting.view)]):
        return
    chosen = trial.data.draw(st.lists(st.sampled_from(shown), min_size=1, max_size=3, unique=True))
    first, direct = (_updated(setting, chosen, form, word) for word in ("first", "second"))
    if first and direct and (second := _updated(first, chosen, form, "second")):
        require(same(second.payload, direct.payload), "the first update left a trace")
        yield "accepted"


def _arrives(edit: Edit) -> bool:
    return edit.op == "move" or (edit.op == "add" and edit.is_on_item)


def _shared_lists(a: Edit, b: Edit) -> set[Location]:
    lists = (a.at[:n] for n, segment in enumerate(a.at) if isinstance(segment, int))
    return {at for at in lists if lies_in(b.at, at)}


def _has_twins(outcome: Outcome, at: Location) -> bool:
    """Whether an old item of the list is equal to another item, before the edits or after them."""
    now = follow(arrange(outcome.edits), at)
    old, new = get(thaw(outcome.before), at), ABSENT if now is None else get(thaw(outcome.payload), now)
    for index, item in parts(old):
        place = (*at, index)
        inside = (edit for edit in outcome.edits if lies_in(edit.at, place))
        stays = all(edit.at == place and _arrives(edit) for edit in inside)
        before, after = (sum(same(item, other) for _, other in parts(items)) for items in (old, new))
        if before > 1 or after > stays:
            return True
    return False


def _clash(a: Edit, b: Edit) -> bool:
    mine, theirs = plain(a.after), plain(b.after)
    merges = is_container(mine) and type(mine) is type(theirs)
    return a.at == b.at and not (_arrives(a) or _arrives(b) or merges or same(mine, theirs))


def _apart(a: Edit, b: Edit) -> bool:
    if _arrives(a) and _arrives(b) and a.at[:-1] == b.at[:-1]:
        return False
    return not overlap(a.at, b.at)


def _after(case: Exchange, earlier: Outcome) -> Outcome:
    return case.setting.take(case.reply, case.form, earlier.payload).unwrap()


@law("commuting", trials)
def COMMUTING(trial: Trial) -> Iterator[str]:
    """Replies to different places give one result in either order. Different writes to one place conflict.

    Neither makes the root `null`, which as `current` means that nothing moved on. At most one of them adds or
    moves items in any one list. Where both touch a list, none of its old items has or gets an equal twin, and
    an item that cannot be found again, or that has shifted out of a grant, is reported instead.
    """
    setting, draw = trial.setting, trial.data.draw
    if draw(st.booleans()):
        # Two blocked replies commute with nothing tested.
        setting = setting.under(read=["*"], write=["*"])
    first = draw(wishes(setting.view, setting.content))
    second = Wish(first.at, "rival") if draw(one_in(4)) else draw(wishes(setting.view, setting.content))
    wished = [(wish, draw(st.sampled_from(FORMS))) for wish in (first, second)]
    pair = [Exchange(setting, spell(form, setting.view, [wish]), form) for wish, form in wished]
    one, other = (case.outcome() for case in pair)
    if not (one and other and one.edits and other.edits):
        return
    if one.payload is None or other.payload is None:
        return
    orders = _after(pair[1], one), _after(pair[0], other)
    meetings = list(product(one.edits, other.edits))
    if any(_clash(a, b) and not has_index(a.at) for a, b in meetings) or (
        len(meetings) == 1 and _clash(*meetings[0]) and {one.edits[0].op, other.edits[0].op} == {"update"}
    ):
        require(all(outcome.conflicts for outcome in orders), "rival writes to one place did not conflict")
        yield "conflict"
    elif all(_apart(a, b) for a, b in meetings):
        shared = {at for a, b in meetings for at in _shared_lists(a, b)}
        if any(_has_twins(outcome, at) for outcome in (one, other) for at in shared):
            return
        blocks_more = [o.blocked for o in orders] != [other.blocked, one.blocked]
        reported = any(o.conflicts for o in orders) or blocks_more
        if reported:
            require(shared, "replies to different places got in the way")
            return
        require(equal(orders[0].payload, orders[1].payload), f"{orders[0].payload} != {orders[1].payload}")
        yield "accepted"


LAWS: Mapping[str, Law[Plain]] = MappingProxyType(
    {value.name: value for value in globals().values() if isinstance(value, Law)}
)


def check_laws(
    payload: object,
    policy: fx.PolicyLike,
    *,
    laws: Iterable[str] | None = None,
    examples: int | None = None,
    seed: int | None = None,
) -> dict[str, Counter[str]]:
    """Try the laws with replies aimed at this payload and policy, and raise `AssertionError` if one breaks.

    Returns, for each law, how many cases exercised what. The policy's schema is left aside,
    since it would refuse most generated replies before a law could look at them.
    """
    names = list(LAWS) if laws is None else [laws] if isinstance(laws, str) else list(laws)
    if not names:
        raise ValueError("`laws` is empty, so nothing would be checked; leave it out to try them all")
    if unknown := [name for name in names if name not in LAWS]:
        raise ValueError(f"there is no law {unknown[0]!r}; the laws are {', '.join(map(repr, LAWS))}")
    setting = Setting.of(policy, payload).under(schema=None)
    read, write = setting.guard.read, setting.guard.write
    has_terms = setting.guard.rules or read.masks or setting.guard.depends.patterns
    if has_terms or read.has_selectors or write.has_selectors or write.has_append:
        cause = (
            "these laws are about path grants, and take no selector, `:append`, rule, mask or `depends_on`"
        )
        raise ValueError(f"{cause}; use `assert_never_sees` and `assert_never_changes`")
    return {name: LAWS[name]._try_on(st.just(setting), examples, seed) for name in names}
