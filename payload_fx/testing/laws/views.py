"""The laws of views: no hidden value gets out, and none is lost."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from hypothesis import strategies as st
from returns.result import Result, Success

import payload_fx as fx
from payload_fx import Outcome, Problem
from payload_fx.problems import Location, format_path
from payload_fx.testing.law import Exchange, Settings, Trial, exchanges, fates, labels, law, require, trials
from payload_fx.testing.plain import get, has_index, is_container, leaves, lies_in, places, put, same
from payload_fx.testing.responses import changed
from payload_fx.testing.spelling import Wish
from payload_fx.testing.strategies import Setting, keys, scalars, values
from payload_fx.values import ABSENT, Plain, equal, freeze, thaw, token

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
    # Under `depends_on`, a payload that has moved on rightly fails the reply.
    setting = setting.under(depends_on=None)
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
    for at, old, _, new in fates(outcome):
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
