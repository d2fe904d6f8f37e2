"""Strategies for replies: aimed at a payload and a policy, and with the mistakes that models make.

What an agent means to do is drawn first, as wishes, and is then spelled in one of the reply forms.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple, get_args

from hypothesis import strategies as st

from payload_fx.access.policy import PolicyLike
from payload_fx.paths.syntax import format_pointer
from payload_fx.problems import Location, format_path
from payload_fx.replies.forms import Form
from payload_fx.testing.plain import get, is_container, places, put
from payload_fx.testing.strategies import Setting, keys, locations, one_in, payloads, scalars, values
from payload_fx.values import ABSENT, Plain

FORMS: tuple[Form, ...] = get_args(Form)
DELETE_MARKER = "__DELETE__"
BUCKETS = ("updateElements", "newElements", "replaceElements", "removeElements")

_AIMS = [*Counter(scalar=2, delete=2, value=2, list=3, grow=2, wipe=1, copy=1).elements()]
_STEPS = ["drop", "move", "insert", "edit"]
_REWORKINGS = [[step] for step in _STEPS] + [[step, then] for step in _STEPS for then in ("edit", "drop")]
_MARKERS: st.SearchStrategy[Plain] = st.sampled_from([DELETE_MARKER, "_DELETE_", True, {}, [], None])


class Wish(NamedTuple):
    """Give a place, relative to the scope, this value. `ABSENT` deletes it."""

    at: Location
    value: Plain


def spell(form: Form, view: Plain, wishes: Sequence[Wish]) -> Plain:
    """The wishes as a reply in one form, from an agent that saw this view."""
    match form:
        case "request":
            return reduce(lambda request, wish: with_entry(request, "updateElements", wish), wishes, {})
        case "whole":
            return _edited(view, wishes)
        case "partial" | "merge-patch":
            return _sparse(view, wishes, DELETE_MARKER if form == "partial" else None)
        case "operations":
            return {"reasoning": "", "operations": [_operation(view, wish) for wish in wishes]}
        case "json-patch":
            return [_patch_step(view, wish) for wish in wishes]


def with_entry(request: Plain, bucket: str, wish: Wish, *, as_path: bool = False) -> Plain:
    """A change request with one more entry, nested like the payload or under a key that is a path."""
    at = (format_path(wish.at),) if as_path and wish.at else wish.at
    return put(request, (bucket, *at), DELETE_MARKER if wish.value is ABSENT else wish.value)


def _edited(view: Plain, wishes: Sequence[Wish]) -> Plain:
    for at, value in wishes:
        view = put(view, at, value)
    return {} if view is ABSENT else view


def _sparse(view: Plain, wishes: Sequence[Wish], deleted: Plain) -> Plain:
    """Only the keys that lead to a change. A list is always sent whole."""
    edited = _edited(view, wishes)
    document: Plain = {}
    for at, _ in wishes:
        keys = at[: next((n for n, segment in enumerate(at) if isinstance(segment, int)), len(at))]
        value = get(edited, keys)
        document = put(document, keys, deleted if value is ABSENT else value)
    return document


def _operation(view: Plain, wish: Wish) -> Plain:
    at, value = wish
    if value is ABSENT:
        return {"op": "delete", "path": format_path(at), "value_json": "null"}
    appends = bool(at) and isinstance(at[-1], int) and get(view, at) is ABSENT
    op, target = ("append", at[:-1]) if appends else ("set", at)
    return {"op": op, "path": format_path(target), "value_json": json.dumps(value)}


def _patch_step(view: Plain, wish: Wish) -> Plain:
    path = format_pointer(wish.at)
    if wish.value is ABSENT:
        return {"op": "remove", "path": path}
    return {"op": "add" if get(view, wish.at) is ABSENT else "replace", "path": path, "value": wish.value}


def replies(
    payload: object = None, policy: PolicyLike | None = None, *, form: Form = "request", mistakes: bool = True
) -> st.SearchStrategy[Plain]:
    """Replies in one form, aimed at what the policy shows of the payload and at what it hides.

    With no policy the agent sees everything, and with no payload the replies fit those of `payloads()`.
    """
    if form not in FORMS:
        raise ValueError(f"`form` is one of {', '.join(FORMS)}")
    rules = {"read": ["*"]} if policy is None else policy
    if payload is None:
        return payloads().flatmap(lambda drawn: replies(drawn, rules, form=form, mistakes=mistakes))
    return replies_in(Setting.of(rules, payload), form, mistakes)


@st.composite
def replies_in(draw: st.DrawFn, setting: Setting, form: Form, mistakes: bool) -> Plain:
    wished = [draw(wishes(setting.view, setting.content)) for _ in range(draw(st.sampled_from([1, 1, 2, 3])))]
    reply = draw(_requests(wished)) if form == "request" else spell(form, setting.view, wished)
    if form == "json-patch" and draw(one_in(3)):
        reply = [*reply[1:], draw(_other_patch_steps(setting.content))]
    return draw(_mistaken(reply, form)) if mistakes and draw(one_in(4)) else reply


@st.composite
def wishes(draw: st.DrawFn, view: Plain, content: Plain) -> Wish:
    """`content` is what is really there, so that some wishes hit hidden places and guess their values."""
    known = content if draw(one_in(3)) else view
    aim = draw(st.sampled_from(_AIMS))
    lists = [(at, value) for at, value in places(known) if isinstance(value, list) and value]
    if aim == "list" and lists:
        at, items = draw(st.sampled_from(lists))
        return Wish(at, draw(_reworked(items)))
    holders = [(at, value) for at, value in places(known) if is_container(value)]
    if aim == "grow" and holders:
        at, holder = draw(st.sampled_from(holders))
        return Wish((*at, len(holder) if isinstance(holder, list) else draw(keys)), draw(values(2)))
    if aim == "wipe" and holders[1:]:
        return Wish(draw(st.sampled_from(holders[1:]))[0], draw(st.sampled_from([ABSENT, None, 0, {}, []])))
    at = draw(locations(known))
    if aim == "copy":
        guess = get(content, at if draw(st.booleans()) else draw(locations(content)))
        return Wish(at, guess)
    return Wish(at, ABSENT if aim == "delete" else draw(values(2) if aim == "value" else scalars))


@st.composite
def changed(draw: st.DrawFn, payload: Plain) -> Plain:
    """The payload after someone else's work."""
    for _ in range(draw(st.integers(1, 2))):
        moved = put(payload, *draw(wishes(payload, payload)))
        payload = payload if moved is ABSENT or moved is None else moved
    return payload


@st.composite
def _reworked(draw: st.DrawFn, items: list[Plain]) -> list[Plain]:
    """A list with items dropped, moved, repeated, inserted or edited."""
    items = list(items)
    for step in draw(st.sampled_from(_REWORKINGS)):
        if not items:
            break
        index = draw(st.integers(0, len(items) - 1))
        if step == "drop":
            del items[index]
        elif step == "move":
            items.insert((index + draw(st.integers(1, 2))) % len(items), items.pop(index))
        elif step == "insert":
            like = {**items[index], "id": "new"} if isinstance(items[index], dict) else "new"
            items.insert(draw(st.integers(0, len(items))), draw(st.sampled_from([like, like, items[index]])))
        else:
            at = (draw(keys),) if isinstance(items[index], dict) else draw(locations(items[index]))
            items[index] = put(items[index], at, draw(scalars))
    return items


@st.composite
def _requests(draw: st.DrawFn, wished: Sequence[Wish]) -> Plain:
    request: Plain = {}
    for wish in wished:
        fitting = ["updateElements", "removeElements"] if wish.value is ABSENT else BUCKETS[:3]
        bucket = draw(st.sampled_from(fitting))
        as_path = bucket == "replaceElements" or draw(one_in(4))
        request = with_entry(request, bucket, wish, as_path=as_path)
    return request


@st.composite
def _other_patch_steps(draw: st.DrawFn, content: Plain) -> Plain:
    source, target = draw(locations(content)), draw(locations(content))
    op = draw(st.sampled_from(["add", "move", "copy", "test"]))
    if op in ("move", "copy"):
        return {"op": op, "from": format_pointer(source), "path": format_pointer(target)}
    held = get(content, target)
    value = held if op == "test" and held is not ABSENT else draw(values(1))
    return {"op": op, "path": format_pointer(target), "value": value}


@st.composite
def _mistaken(draw: st.DrawFn, reply: Plain, form: Form) -> Plain:
    at = draw(locations(reply))
    text = json.dumps(reply)
    slips: list[Plain] = [text, f"Here it is:\n```json\n{text}\n```", text[:-1]]
    slips += [put(reply, at, draw(_MARKERS)), put(reply, at, draw(values(1)))]
    if form == "request":
        name, bucket = next(iter(reply.items()))
        rest = {key: value for key, value in reply.items() if key != name}
        slips += [
            {"payloadChangeRequest": reply},
            {**rest, name: json.dumps(bucket)},
            {**rest, re.sub("E", "_e", name): bucket},
            {**rest, draw(st.sampled_from(BUCKETS)): bucket},
            {**rest, **bucket} if isinstance(bucket, dict) else bucket,
            {**reply, draw(keys): draw(values(1))},
        ]
    return draw(st.sampled_from(slips))
