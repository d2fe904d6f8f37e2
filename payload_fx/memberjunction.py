"""The nine operations of MemberJunction's PayloadManager."""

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
    """What the patterns let an agent see."""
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
    """Merge the document that an agent returned, having seen everything."""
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
    """Apply an agent's own change request. `allowed_paths=None` is the absence of a guard."""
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
    """Apply a sub-agent's change request. `paths=None` grants nothing."""
    options = Options(strict=strict, atomic=atomic, analysis=analysis, ignore_stray_keys=ignore_stray_keys)
    return _take(parent, request, paths, agent, options, limits)


@total
def apply_payload_scope(payload: object, scope: str | None, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """The part of a payload at a scope."""
    whole = freeze(payload, expect(Limits, "limits", limits))
    at, part = locate(whole, parse_scope(scope, limits))
    if part is ABSENT:
        depth, _ = deepest_present(whole, at)
        raise Refusal("missing_scope", "the payload has nothing here", format_path(at[: depth + 1]))
    return part


@total
def reverse_payload_scope(value: object, scope: str | None, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """A value inside one object for each segment of the scope."""
    return freeze(wrap(freeze(value, expect(Limits, "limits", limits)), parse_scope(scope, limits)), limits)


@total
def transform_change_request_paths(
    request: object, scope: str | None, *, ignore_stray_keys: bool = False, limits: Limits = DEFAULT_LIMITS
) -> ChangeRequest:
    """A request that was made inside a scope, as one against the whole payload."""
    parsed = _parse(request, limits)
    return prefix_keys(parsed, parse_scope(scope, limits), limits, ignore_stray_keys=ignore_stray_keys)


@total
def auto_correct_stray_keys(
    request: object, payload: object, *, ignore_stray_keys: bool = False, limits: Limits = DEFAULT_LIMITS
) -> ChangeRequest:
    """Move the keys that stand beside a request's buckets into them."""
    seen = disclosure_of(lend(payload, Policy(read=_EVERYTHING), limits)).seen
    return adopt_strays(_parse(request, limits), seen, limits, ignore=ignore_stray_keys)


@total
def deep_merge(destination: object, source: object, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Objects merge, and anything else in the source wins. `None` on either side gives the other."""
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
