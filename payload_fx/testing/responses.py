"""Strategies for replies: aimed at a payload and a policy, and with the mistakes that models make.

What an agent means to do is drawn first, as wishes, and is then spelled in one of the reply forms.
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from random import Random

from hypothesis import strategies as st

from payload_fx.access.policy import PolicyLike
from payload_fx.paths.syntax import format_pointer
from payload_fx.replies.forms import Form
from payload_fx.testing.moves import Aims, Knows, Moves, require_knows
from payload_fx.testing.plain import copied, get, is_container, places, put
from payload_fx.testing.spelling import BUCKETS, DELETE_MARKER, Wish, require_form, spell, with_entry
from payload_fx.testing.strategies import Setting, keys, locations, one_in, payloads, scalars, values
from payload_fx.values import ABSENT, Plain

_AIMS = [*Counter(scalar=2, delete=2, value=2, list=3, grow=2, wipe=1, copy=1).elements()]
_MOST_TRIES = 12
_STEPS = ["drop", "move", "insert", "edit"]
_REWORKINGS = [[step] for step in _STEPS] + [[step, then] for step in _STEPS for then in ("edit", "drop")]
_MARKERS: list[Plain] = [DELETE_MARKER, "_DELETE_", True, {}, [], None]


def replies(
    payload: object = None,
    policy: PolicyLike | None = None,
    *,
    form: Form = "request",
    mistakes: bool = True,
    knows: Knows = "payload",
) -> st.SearchStrategy[Plain]:
    """A strategy for replies in one form, aimed at what the policy shows of the payload and at what it hides.

    Under a schema or rules, most replies keep to them. With `knows="view"`, none uses a hidden value or key.
    With no policy the agent sees everything, and with no payload the replies fit those of `payloads()`.
    A malformed argument raises `ValueError`.

    >>> from hypothesis import find
    >>> policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "status", "one_of": ["new", "paid"]}]}
    >>> find(replies({"status": "new"}, policy, form="partial"), lambda reply: reply == {"status": "paid"})
    {'status': 'paid'}
    """
    require_form(form)
    require_knows(knows)
    rules = {"read": ["*"]} if policy is None else policy
    if payload is None:
        return payloads().flatmap(lambda p: replies(p, rules, form=form, mistakes=mistakes, knows=knows))
    return replies_in(Setting.of(rules, payload), form, mistakes, knows)


def replies_in(
    setting: Setting, form: Form, mistakes: bool, knows: Knows = "payload"
) -> st.SearchStrategy[Plain]:
    if setting.policy.schema is None and not setting.guard.rules:
        return _free_replies(
            setting.view, setting.view if knows == "view" else setting.content, form, mistakes
        )
    return _fitting_replies(Moves(setting, Aims(setting.payload, [setting.guard]), knows), form, mistakes)


@st.composite
def _free_replies(draw: st.DrawFn, view: Plain, known: Plain, form: Form, mistakes: bool) -> Plain:
    wished = [draw(wishes(view, known)) for _ in range(draw(st.sampled_from([1, 1, 2, 3])))]
    reply = draw(_requests(wished)) if form == "request" else spell(form, view, wished)
    if form == "json-patch" and draw(one_in(3)):
        reply = [*reply[1:], draw(_other_patch_steps(known))]
    return draw(_mistaken(reply, form)) if mistakes and draw(one_in(4)) else reply


@st.composite
def _fitting_replies(draw: st.DrawFn, moves: Moves, form: Form, mistakes: bool) -> Plain:
    """Replies that keep to the schema and the rules. With `mistakes`, a few do not."""
    # These two are drawn apart, so that a failing reply shrinks to one edit with no mistake.
    count, may_slip = draw(st.sampled_from([1, 1, 2, 3])), mistakes and draw(st.booleans())
    setting, random = moves.setting, Random(f"{count} {may_slip} {draw(st.integers(0, 2**64))}")
    slip = may_slip and random.random() < 0.2
    reply: Plain = {}
    for _ in range(1 if slip else _MOST_TRIES):
        wished = moves.draw(random, count, strays=True) or [Wish(("x",), 0)]
        reply = spell(form, setting.view, wished)
        if not slip and _keeps_terms(setting, reply, form):
            break
    if not (slip and random.random() < 0.5):
        return copied(reply)
    # Hypothesis repeats the examples that draw the most, so a mistake draws nothing more.
    junk = Wish(random.choice([*places(reply)])[0], "x")
    return copied(
        random.choice(_slips(reply, form, junk, random.choice(_MARKERS), random.choice(BUCKETS), "x"))
    )


def _keeps_terms(setting: Setting, reply: Plain, form: Form) -> bool:
    """A schema can tie any place to any other, so only the whole result tells whether a reply fits."""
    outcome = setting.take(reply, form).value_or(None)
    if outcome is None or any(entry.reason == "breaks_rule" for entry in outcome.blocked):
        return False
    return bool(outcome.edits or outcome.blocked or outcome.pending)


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
    at, bucket, key = draw(locations(reply)), draw(st.sampled_from(BUCKETS)), draw(keys)
    slips = _slips(reply, form, Wish(at, draw(values(1))), draw(st.sampled_from(_MARKERS)), bucket, key)
    return draw(st.sampled_from(slips))


def _slips(
    reply: Plain, form: Form, junk: Wish, marker: Plain, other_bucket: str, stray_key: str
) -> list[Plain]:
    """The reply with each of the mistakes that models make."""
    text = json.dumps(reply)
    slips: list[Plain] = [text, f"Here it is:\n```json\n{text}\n```", text[:-1]]
    slips += [put(reply, junk.at, marker), put(reply, *junk)]
    if form == "request" and reply:
        name, bucket = next(iter(reply.items()))
        rest = {key: value for key, value in reply.items() if key != name}
        slips += [
            {"payloadChangeRequest": reply},
            {**rest, name: json.dumps(bucket)},
            {**rest, re.sub("E", "_e", name): bucket},
            {**rest, other_bucket: bucket},
            {**rest, **bucket} if isinstance(bucket, dict) else bucket,
            {**reply, stray_key: junk.value},
        ]
    return slips
