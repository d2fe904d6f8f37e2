"""Holding a reply to the policy's schema, in words that give nothing hidden away."""

from collections.abc import Sequence

from payload_fx.access.policy import Guard
from payload_fx.access.view import Sight, look
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import invert
from payload_fx.edits.tree import arrange, follow
from payload_fx.exchange.violations import Violation, require_usable, violations
from payload_fx.paths.lookup import locate
from payload_fx.places import Location, format_path
from payload_fx.problems import Problem, Refusal
from payload_fx.values import ABSENT, Json, JsonList, JsonMap

_MOST_FAULTS = 100


def require_schema(before: Json, edits: Sequence[Edit], after: Json, guard: Guard) -> None:
    """Refuse edits that break the schema in a way that it was not broken before."""
    schema = guard.policy.schema
    if not isinstance(schema, JsonMap | bool):
        return
    require_usable(schema)
    if not edits:
        return
    # Other agents may have shifted a list item that the scope leads through, and the edits have followed it.
    deepest = max((edit.at for edit in edits), key=len)
    scope = (*deepest[: len(guard.scope)], *guard.scope[len(deepest) :])
    (at, content), (_, old_content) = locate(after, scope), locate(before, scope)
    broken = [] if content is ABSENT else violations(schema, content)
    if broken and old_content is not ABSENT:
        tree = arrange(edits)
        old = {(follow(tree, (*at, *v.at)), v.key, v.rule) for v in violations(schema, old_content)}
        broken = [v for v in broken if ((*at, *v.at), v.key, v.rule) not in old]
    if broken:
        sight = look(after, guard, at)
        written = {edit.at for edit in invert(edits) if edit.op in ("update", "delete")}
        # Sorted and without repeats, since the order and the number could depend on hidden content.
        faults = sorted({_told(violation, sight, written) for violation in broken}, key=str)
        rest = f" ({_MOST_FAULTS} of {len(faults)} faults)" if len(faults) > _MOST_FAULTS else ""
        heading = f"the reply was not applied, since the result would break the schema{rest}"
        raise Refusal.listing("schema", heading, faults[:_MOST_FAULTS])


def _told(violation: Violation, sight: Sight, written: set[Location]) -> Problem:
    start = len(sight.seen.at)
    checked = (*sight.seen.at, *violation.at)
    at = checked if violation.key is None else (*checked, violation.key)
    seen = sight.seen_at(at)
    is_missing = violation.key is not None and violation.key not in _keys(sight, checked)
    was_sent = not is_missing and any(at[:depth] in written for depth in range(len(at) + 1))
    if seen.blind and not was_sent:
        while len(at) > start and sight.seen_at(at).blind:
            at = at[:-1]
        return Problem(
            "schema", "a part that you cannot read would break the schema", format_path(at[start:])
        )
    is_shown_whole = bool(seen.readable.allowed_throughout) or not (
        seen.blind or isinstance(seen.value, JsonMap | JsonList)
    )
    return Problem("schema", violation.demand(quotes_content=is_shown_whole), sight.name_for_agent(at)[0])


def _keys(sight: Sight, at: Location) -> JsonMap | tuple[()]:
    _, members = locate(sight.payload, at)
    return members if isinstance(members, JsonMap) else ()
