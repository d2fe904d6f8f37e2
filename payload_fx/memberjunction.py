"""The nine operations of MemberJunction's PayloadManager, for programs that are ported from it.

Those that write make a policy of their path lists and go through the same gate as `hand_back`.
docs/memberjunction.md lists where the results differ from MemberJunction's.
"""

from typing import Literal

from attrs import evolve

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Patterns, Policy, guard_of
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import take_reply
from payload_fx.exchange.handoff import disclosure_of, lend
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.lookup import deepest_present, locate
from payload_fx.paths.syntax import parse_scope, wrap
from payload_fx.problems import Refusal, expect, format_path, require_choice, total
from payload_fx.replies.forms import Form
from payload_fx.replies.request.keys import adopt_strays, prefix_keys
from payload_fx.replies.request.wire import ChangeRequest, parse_request, wire_form
from payload_fx.replies.unwrap import receive
from payload_fx.values import ABSENT, DEFAULT_LIMITS, Json, Limits, freeze, merged

_EVERYTHING = ("*",)


@total
def extract_downstream_payload(payload: object, paths: Patterns, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """The part of a payload that these read patterns let an agent see. With no patterns it is empty.

    It fails with `bad_pattern` for a malformed pattern, and as `freeze` does.

    >>> payload = {"customer": {"name": "Ada", "ssn": "123"}, "total": 9}
    >>> fx.thaw(fx.extract_downstream_payload(payload, ["customer", "!customer.ssn"]).unwrap())
    {'customer': {'name': 'Ada'}}
    """
    guard = guard_of(Policy(read=paths), limits)
    return Disclosure(freeze(payload, limits), guard).view


@total
def merge_upstream_payload(
    parent: object,
    returned: object,
    paths: Patterns,
    *,
    omitted: Literal["keep", "delete"] = "keep",
    agent: str | None = None,
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    limits: Limits = DEFAULT_LIMITS,
) -> Outcome:
    """Merge the document that a sub-agent returned into `parent`, where `paths` allow. It gives an `Outcome`.

    A key that the document leaves out is kept, unless `omitted="delete"`. The agent is taken to have seen all
    of `parent`; if it saw a part, use `hand_off` and `hand_back`. It fails as those two do.

    >>> outcome = fx.merge_upstream_payload({"total": 9}, {"total": 0, "note": "paid"}, ["note"]).unwrap()
    >>> fx.thaw(outcome.payload), [entry.path for entry in outcome.blocked]
    ({'total': 9, 'note': 'paid'}, ['total'])
    """
    require_choice("omitted", omitted, ("keep", "delete"))
    form: Form = "partial" if omitted == "keep" else "whole"
    options = Options(form, strict=strict, atomic=atomic, analysis=analysis)
    return _take(parent, returned, paths, agent, options, limits)


@total
def apply_agent_change_request(
    payload: object,
    request: object,
    *,
    allowed_paths: Patterns = None,
    ignore_stray_keys: bool = False,
    agent: str | None = None,
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    limits: Limits = DEFAULT_LIMITS,
) -> Outcome:
    """Apply an agent's change request to its own payload. It gives an `Outcome`.

    `allowed_paths=None` allows every write, and an empty list none. It fails as `hand_off` and `hand_back`
    do, such as with `bad_pattern` for a malformed pattern and `bad_reply` for a malformed request.

    >>> request = {"updateElements": {"total": 12}, "removeElements": {"draft": "__DELETE__"}}
    >>> fx.thaw(fx.apply_agent_change_request({"total": 9, "draft": "x"}, request).unwrap().payload)
    {'total': 12}
    """
    options = Options(strict=strict, atomic=atomic, analysis=analysis, ignore_stray_keys=ignore_stray_keys)
    paths = _EVERYTHING if allowed_paths is None else allowed_paths
    return _take(payload, request, paths, agent, options, limits)


@total
def apply_sub_agent_change_request(
    parent: object,
    request: object,
    paths: Patterns,
    *,
    ignore_stray_keys: bool = False,
    agent: str | None = None,
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    limits: Limits = DEFAULT_LIMITS,
) -> Outcome:
    """Apply a sub-agent's change request to `parent`, where `paths` allow. It gives an `Outcome`.

    `paths=None` allows nothing. It fails as `apply_agent_change_request` does.

    >>> request = {"updateElements": {"note": "paid", "total": 0}}
    >>> outcome = fx.apply_sub_agent_change_request({"note": "", "total": 9}, request, ["note"]).unwrap()
    >>> fx.thaw(outcome.payload), [entry.path for entry in outcome.blocked]
    ({'note': 'paid', 'total': 9}, ['total'])
    """
    options = Options(strict=strict, atomic=atomic, analysis=analysis, ignore_stray_keys=ignore_stray_keys)
    return _take(parent, request, paths, agent, options, limits)


@total
def apply_payload_scope(payload: object, scope: str | None, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """The part of a payload at a scope such as "/order". With no scope it is the whole payload.

    It fails with `missing_scope` if nothing is there, with `bad_scope`, and as `freeze` does.

    >>> fx.thaw(fx.apply_payload_scope({"order": {"total": 9}}, "/order").unwrap())
    {'total': 9}
    >>> fx.apply_payload_scope({}, "/order").failure().code
    'missing_scope'
    """
    whole = freeze(payload, expect(Limits, "limits", limits))
    at, part = locate(whole, parse_scope(scope, limits))
    if part is ABSENT:
        depth, _ = deepest_present(whole, at)
        raise Refusal("missing_scope", "the payload has nothing here", format_path(at[: depth + 1]))
    return part


@total
def reverse_payload_scope(value: object, scope: str | None, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """The value inside one object for each segment of the scope.

    It fails with `bad_scope`, and as `freeze` does.

    >>> fx.thaw(fx.reverse_payload_scope({"city": "Oslo"}, "/order/address").unwrap())
    {'order': {'address': {'city': 'Oslo'}}}
    """
    return freeze(wrap(freeze(value, expect(Limits, "limits", limits)), parse_scope(scope, limits)), limits)


@total
def transform_change_request_paths(
    request: object, scope: str | None, *, ignore_stray_keys: bool = False, limits: Limits = DEFAULT_LIMITS
) -> ChangeRequest:
    """Rewrite a request that was made inside a scope as a `ChangeRequest` against the whole payload.

    It fails with `bad_scope`, and as `ChangeRequest.from_json` does if the request cannot be read.

    >>> fx.transform_change_request_paths({"updateElements": {"total": 12}}, "/order").unwrap().to_json()
    {'updateElements': {'order.total': 12}}
    """
    parsed = _parse(request, limits)
    return prefix_keys(parsed, parse_scope(scope, limits), limits, ignore_stray_keys=ignore_stray_keys)


@total
def auto_correct_stray_keys(
    request: object, payload: object, *, ignore_stray_keys: bool = False, limits: Limits = DEFAULT_LIMITS
) -> ChangeRequest:
    """A `ChangeRequest` in which the keys that stood beside the buckets have been moved into them.

    The payload tells which bucket a key belongs in, and the request's `notes` list each move. It fails as
    `ChangeRequest.from_json` does if the request cannot be read, and as `freeze` does.

    >>> fx.auto_correct_stray_keys({"total": 12, "note": "paid"}, {"total": 9}).unwrap().to_json()
    {'updateElements': {'total': 12}, 'newElements': {'note': 'paid'}}
    """
    seen = disclosure_of(lend(payload, Policy(read=_EVERYTHING), limits)).seen
    return adopt_strays(_parse(request, limits), seen, limits, ignore=ignore_stray_keys)


@total
def deep_merge(destination: object, source: object, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """The two values merged: objects key by key, and anything else in `source` wins, lists included.

    If either argument is `None`, it gives the other. No policy is asked. It fails as `freeze` does.

    >>> fx.thaw(fx.deep_merge({"a": {"x": 1}, "tags": [1, 2]}, {"a": {"y": 2}, "tags": [3]}).unwrap())
    {'a': {'x': 1, 'y': 2}, 'tags': [3]}
    """
    base, over = freeze(destination, expect(Limits, "limits", limits)), freeze(source, limits)
    return base if over is None else merged(base, over)


def _take(
    payload: object, reply: object, paths: Patterns, agent: str | None, options: Options, limits: Limits
) -> Outcome:
    policy = Policy(agent=agent, read=_EVERYTHING, write=paths)
    return take_reply(lend(payload, policy, limits), reply, options)


def _parse(request: object, limits: Limits) -> ChangeRequest:
    if isinstance(request, ChangeRequest):
        parsed = _parse(wire_form(request), limits)
        return evolve(parsed, notes=request.notes + parsed.notes)
    return parse_request(receive(request, expect(Limits, "limits", limits)), limits)
