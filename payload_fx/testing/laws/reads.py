"""The laws of views: no hidden value gets out, and none is lost."""

from collections import Counter
from collections.abc import Iterator

from hypothesis import strategies as st
from returns.result import Success

from payload_fx.memberjunction import extract_downstream_payload
from payload_fx.problems import Location, format_path
from payload_fx.testing.laws.law import Exchange, Settings, exchanges, labels, law, require
from payload_fx.testing.laws.writes import fates
from payload_fx.testing.plain import get, has_index, is_container, leaves, places, put, same, starts_with
from payload_fx.testing.responses import changed
from payload_fx.testing.setting import Setting
from payload_fx.testing.strategies import scalars
from payload_fx.values import ABSENT, Plain, equal, freeze, thaw, token


def _hidden(setting: Setting) -> list[Location]:
    return [
        at for at, value in leaves(setting.payload).items() if value is not None and not setting.may_read(at)
    ]


@st.composite
def _secretive(draw: st.DrawFn, among: Settings) -> Setting:
    """A setting that hides something. Where the policy hides nothing, one field is hidden for it."""
    setting = draw(among)
    fields = [at for at in leaves(setting.payload) if at and isinstance(at[-1], str)]
    if _hidden(setting) or not fields:
        return setting
    key = draw(st.sampled_from(fields))[-1]
    return setting.under(read=[*setting.policy.read, f"!**.{format_path((key,))}"])


@st.composite
def _swaps(draw: st.DrawFn, among: Settings) -> tuple[Exchange, list[tuple[Location, Plain]]]:
    case = draw(exchanges(_secretive(among)))
    hidden = _hidden(case.setting)
    chosen = draw(st.lists(st.sampled_from(hidden), min_size=1, max_size=4, unique=True)) if hidden else []
    others = (scalars | st.sampled_from([*leaves(case.reply).values(), "other"])).filter(
        lambda v: v is not None
    )
    return case, [(at, draw(others)) for at in chosen]


def _told(case: Exchange, setting: Setting) -> str:
    result = setting.take(case.reply, case.form)
    return result.unwrap().receipt if isinstance(result, Success) else str(result.failure())


@law(
    "secrecy",
    _swaps,
    "Changing one hidden non-null scalar to another changes neither the view nor the receipt.",
)
def SECRECY(drawn: tuple[Exchange, list[tuple[Location, Plain]]]) -> Iterator[str]:
    case, swaps = drawn
    told = _told(case, case.setting)
    for at, value in swaps:
        twin = case.setting.on(put(case.setting.payload, at, value))
        require(repr(twin.view) == repr(case.setting.view), f"the view depends on {format_path(at)}")
        require(
            _told(case, twin) == told, f"{format_path(at)} changes the receipt:\n{told}\n{_told(case, twin)}"
        )
    if swaps and (outcome := case.outcome()):
        yield from labels(outcome)


@law("view", lambda among: among, "Extracting twice is extracting once.")
def VIEW(setting: Setting) -> Iterator[str]:
    once = extract_downstream_payload(setting.payload, setting.policy.read).unwrap()
    require(equal(extract_downstream_payload(once, setting.policy.read).unwrap(), once), "the view shrank")
    yield "whole" if same(thaw(once), setting.payload) else "narrowed"


@st.composite
def _moved_on(draw: st.DrawFn, among: Settings) -> tuple[Setting, Plain]:
    setting = draw(among)
    return setting, draw(st.none() | changed(setting.payload))


@law("get, put", _moved_on, "Returning the view untouched makes no edit, even when the payload has moved on.")
def GET_PUT(case: tuple[Setting, Plain]) -> Iterator[str]:
    setting, current = case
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


@law(
    "put, get",
    lambda among: exchanges(among, forms=["whole"], mistakes=False),
    "After a returned view is wholly accepted, the next view equals it.",
    "What it writes is readable, no read pattern names an index, and empty containers are not compared.",
)
def PUT_GET(case: Exchange) -> Iterator[str]:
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
    require(
        shown.keys() == sent.keys() and all(same(shown[at], sent[at]) for at in sent), f"it shows {shown}"
    )
    yield from labels(outcome)


@law(
    "hidden data",
    lambda among: exchanges(_secretive(among), forms=["whole", "whole", "partial", "request"]),
    "It survives any reply, on the same list item.",
    "Except for explicit or blind writes that the policy grants, and dropped items.",
)
def HIDDEN_DATA(case: Exchange) -> Iterator[str]:
    setting, outcome = case.setting, case.outcome()
    if not outcome or _holds_marker(case.reply) or "remove" in repr(case.reply):
        return
    hidden = set(_hidden(setting))
    explicit = [e.at for e in outcome.edits if e.op == "update" or (e.op == "delete" and e.is_on_item)]
    for at, old, _, new in fates(outcome):
        if at in hidden and not any(starts_with(at, written) for written in explicit):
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
            readings[key] = [
                next((n for n, name in enumerate(names) if same(name, item.get(key, ABSENT))), -1)
                for item in sent
            ]
    for key, origins in readings.items():
        agreed = all(n in (-1, m) for other in readings.values() for n, m in zip(other, origins, strict=True))
        if agreed and -1 not in origins and origins == sorted(set(origins)):
            return key, origins
    return None
