"""Hypothesis strategies for payloads, paths, patterns and policies, and the `Setting` that pairs two of them.

They share one small alphabet, since random keys would never meet a pattern and nothing would be tested.
"""

from functools import cache, cached_property
from typing import Self, Unpack

from attrs import evolve, frozen
from hypothesis import strategies as st
from returns.result import Result

import payload_fx as fx
from payload_fx.access.policy import Guard, Policy, PolicyFields, guard_of
from payload_fx.paths.lookup import locate
from payload_fx.paths.patterns import EVERY_OPERATION, Part, Pattern
from payload_fx.paths.syntax import Wildcard, format_pointer
from payload_fx.problems import Location, format_path, raising
from payload_fx.records import unwrap
from payload_fx.testing.plain import get, is_container, lies_in, places
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Plain, freeze, thaw

keys = st.sampled_from(["a", "b", "c", "a", "b", "id", "a.b", "*", "0", ""])
scalars: st.SearchStrategy[Plain] = st.sampled_from([0, 1, 2, "x", "y", "", None, True, 1.0, 0.5])
segments = keys | st.integers(0, 2)

_FIELDS = st.dictionaries(st.sampled_from("abc"), scalars, min_size=1, max_size=3)
_IDENTIFIED = st.lists(_FIELDS, min_size=1, max_size=4).map(
    lambda items: [{"id": number, **item} for number, item in enumerate(items)]
)
_OPERATIONS = st.sampled_from([EVERY_OPERATION] * 6 + list(range(1, EVERY_OPERATION)))


@raising
def as_plain(data: object) -> Plain:
    """A checked copy of a sample, frozen or plain. In a test, unusable input is an error, never a pass."""
    return thaw(freeze(data))


def one_in(odds: int) -> st.SearchStrategy[bool]:
    """Rarely true, and false once shrunk."""
    return st.sampled_from([False] * (odds - 1) + [True])


@cache
def values(depth: int = 2) -> st.SearchStrategy[Plain]:
    """Any JSON value. Its lists hold anything, or records with or without an `id`."""
    if depth == 0:
        return scalars
    inner = values(depth - 1)
    lists = st.lists(inner, max_size=3)
    kinds = [scalars, st.dictionaries(keys, inner, max_size=3), lists]
    if depth > 1:
        kinds += [st.lists(_FIELDS, min_size=2, max_size=4), _IDENTIFIED]
    return st.sampled_from(kinds).flatmap(lambda kind: kind)


@cache
def payloads() -> st.SearchStrategy[Plain]:
    """Small payloads as plain data: mostly objects, and now and then a list or a scalar.

    >>> from hypothesis import find
    >>> payload = find(payloads(), lambda payload: isinstance(payload, dict))
    >>> fx.hand_off(payload, {"read": ["*"]}).map(lambda handoff: thaw(handoff.view) == payload).unwrap()
    True
    """
    usual = st.dictionaries(keys, values(2), min_size=1, max_size=3)
    deep = st.dictionaries(keys, values(3), min_size=1, max_size=2)
    others = values(2).filter(lambda value: value is not None)
    return st.sampled_from([usual] * 5 + [deep] * 2 + [others]).flatmap(lambda kind: kind)


@st.composite
def locations(draw: st.DrawFn, payload: Plain) -> Location:
    """A place in the payload, or one step beyond it."""
    at, value = draw(st.sampled_from([*places(payload)][::-1]))
    if not draw(one_in(4 if is_container(value) else 12)):
        return at
    return (*at, len(value) if isinstance(value, list) else draw(keys))


def paths(payload: object = None) -> st.SearchStrategy[str]:
    """Printed paths. Given a payload, most of them exist in it. What is not JSON raises `ValueError`.

    >>> from hypothesis import find
    >>> find(paths({"order": {"total": 5}}), lambda path: path == "order.total")
    'order.total'
    """
    return _aimed(as_plain(payload)).map(format_path)


def patterns(payload: object = None, *, excludes: bool | None = None) -> st.SearchStrategy[str]:
    """Well-formed patterns. Given a payload, most of them match something in it.

    A payload that is not JSON raises `ValueError`.

    >>> from hypothesis import find
    >>> find(patterns({"total": 5}, excludes=True), lambda pattern: pattern == "!total")
    '!total'
    """
    return _patterns(_aimed(as_plain(payload)), excludes)


def policies(payload: object = None) -> st.SearchStrategy[Policy]:
    """Policies with grants and exclusions. Given a payload, they are aimed at it and may be scoped.

    A payload that is not JSON raises `ValueError`.

    >>> from hypothesis import find
    >>> find(policies({"total": 5}), lambda policy: policy.write == ("total",)).write
    ('total',)
    """
    return _policies(as_plain(payload))


def _aimed(payload: Plain) -> st.SearchStrategy[Location]:
    return st.lists(segments, max_size=3).map(tuple) if payload is None else locations(payload)


@st.composite
def _patterns(draw: st.DrawFn, aimed: st.SearchStrategy[Location], excludes: bool | None) -> str:
    excludes = draw(one_in(3)) if excludes is None else excludes
    at = draw(aimed)
    if not excludes:
        at = at[: draw(st.sampled_from([9, 1, 1, 2]))]
    parts: list[Part] = []
    for segment in at:
        usual: Part = Wildcard.INDEX if isinstance(segment, int) else segment
        choices = [segment, segment, usual, usual, usual, Wildcard.ANY, Wildcard.DEEP]
        parts.append(draw(st.sampled_from(choices)))
    if draw(one_in(6)):
        parts.insert(draw(st.integers(0, len(parts))), draw(st.sampled_from(Wildcard)))
    return str(Pattern(tuple(parts), draw(_OPERATIONS), excludes))


@st.composite
def _rules(draw: st.DrawFn, aimed: st.SearchStrategy[Location]) -> list[str]:
    grants = ["*"] if draw(st.booleans()) else draw(st.lists(_patterns(aimed, False), min_size=1, max_size=3))
    return grants + [draw(_patterns(aimed, True)) for _ in range(draw(st.sampled_from([0, 0, 1, 1, 2])))]


@st.composite
def _policies(draw: st.DrawFn, payload: Plain) -> Policy:
    aimed, scope = _aimed(payload), None
    if payload is not None and draw(one_in(6)):
        at, value = draw(st.sampled_from([*places(payload)]))
        missing = (value is None or isinstance(value, dict)) and draw(one_in(3))
        scope = scope_of((*at, "new") if missing else at)
    identity = {"**": draw(keys)} if draw(one_in(10)) else None
    return Policy(read=draw(_rules(aimed)), write=draw(_rules(aimed)), scope=scope, keys=identity)


def scope_of(at: Location) -> str:
    # One trailing slash is ignored, so an empty last key needs a second one.
    return format_pointer(at) + "/" * (at[-1:] == ("",))


@frozen
class Setting:
    """A policy and a payload: what a law or an assertion is tried on."""

    policy: Policy
    payload: Plain

    @classmethod
    @raising
    def of(cls, policy: fx.PolicyLike, payload: object) -> Self:
        """Check a user's policy and sample."""
        handoff = unwrap(fx.hand_off(payload, policy))
        return cls(handoff.policy, thaw(handoff.payload))

    @cached_property
    def handoff(self) -> fx.Handoff:
        return fx.hand_off(self.payload, self.policy).unwrap()

    @cached_property
    def guard(self) -> Guard:
        return guard_of(self.policy, DEFAULT_LIMITS)

    @cached_property
    def view(self) -> Plain:
        return thaw(self.handoff.view)

    @cached_property
    def scope(self) -> Location:
        return locate(self.handoff.payload, self.guard.scope)[0]

    @property
    def content(self) -> Plain:
        """All that the scope holds, hidden parts included."""
        content = get(self.payload, self.scope)
        return {} if content is ABSENT else content

    def take(self, reply: Plain, form: fx.Form, current: Plain = None) -> Result[fx.Outcome, fx.Problem]:
        return fx.hand_back(self.handoff, reply, form=form, current=current)

    def on(self, payload: Plain) -> Self:
        return evolve(self, payload=payload)

    def under(self, **fields: Unpack[PolicyFields]) -> Self:
        return evolve(self, policy=self.policy.replace(**fields))

    def may_read(self, at: Location) -> bool:
        return lies_in(at, self.scope) and bool(self.guard.read.at(at, self.handoff.payload).allowed)

    def may_write(self, at: Location, operation: int = EVERY_OPERATION) -> bool:
        """By the patterns alone, whatever the scope."""
        return bool(self.guard.write.at(at, self.handoff.payload).allowed & operation)


@st.composite
def any_settings(draw: st.DrawFn) -> Setting:
    payload = draw(payloads())
    return Setting(draw(policies(payload)), payload)
