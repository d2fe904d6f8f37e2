"""Holds a result to the policy's JSON Schema, in words that give nothing hidden away.

`compiled` reads the schema, `walk` checks a value against it within a `budget`, and `excuses` sets aside the
faults that were there before. Only this package uses jsonschema, which it loads on first use.
"""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Guard
from payload_fx.cache import Cache
from payload_fx.edits.edit import Edit, Shift, arrange, follow
from payload_fx.edits.origin import HandedAt
from payload_fx.edits.patch import invert
from payload_fx.exchange.schema.budget import Budget
from payload_fx.exchange.schema.excuses import Excuses, faults_in
from payload_fx.exchange.schema.faults import Choice, Fault, Report, unusable
from payload_fx.paths.lookup import locate, value_at
from payload_fx.problems import MOST_LINES, Location, Problem, Refusal
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, dumps

if TYPE_CHECKING:
    from payload_fx.exchange.schema.compiled import Compiled

_VALIDATORS: "Cache[Compiled]" = Cache(most_bytes=32 * 2**20)


def require_usable(schema: Json) -> "Compiled":
    from payload_fx.exchange.schema.compiled import Compiled

    text = dumps(schema)
    if known := _VALIDATORS.get(text):
        return known
    compiled = Compiled(schema)
    # Parsed JSON takes up to some thirty times the memory of its text.
    return _VALIDATORS.keep(text, compiled, 4096 + 32 * len(text) + compiled.extra_bytes)


def schema_defects(schema: Json) -> list[str]:
    """The message of each `bad_schema` Failure that the schema could give, whatever the payload."""
    if not isinstance(schema, JsonMap):
        return []
    try:
        return [unusable(defect).problem.message for defect in require_usable(schema).defects()]
    except Refusal as refusal:
        return [refusal.problem.message]


def require_schema(before: Json, edits: Sequence[Edit], after: Json, guard: Guard) -> None:
    """Refuse edits that break the schema in a new way, or make an old fault worse."""
    if not isinstance(guard.policy.schema, JsonMap | bool):
        return
    from payload_fx.exchange.schema.walk import check

    schema = require_usable(guard.policy.schema)
    if not edits:
        return
    # Other agents may have shifted a list item that the scope leads through, and the edits have followed it.
    deepest = max((edit.at for edit in edits), key=len)
    scope = (*deepest[: len(guard.scope)], *guard.scope[len(deepest) :])
    (at, content), (_, old_content) = locate(after, scope), locate(before, scope)
    if content is ABSENT or not (report := check(schema, content, Budget(content))).count:
        return
    old = Report() if old_content is ABSENT else check(schema, old_content, Budget(old_content))
    teller, tree = _Teller(Disclosure(after, guard, at), edits), arrange(edits)
    shift_of = cache(Shift.of)

    def followed(place: Location) -> Location | None:
        moved = follow(tree, (*at, *place), shift_of)
        return moved[len(at) :] if moved is not None and moved[: len(at)] == at else None

    excuses = Excuses(old, followed, teller.is_blind_write)
    new = (named for fault, named in faults_in(report, hides=teller.hides) if not excuses.cover(fault))
    # Sorted and without repeats, since the order and the number could depend on hidden content.
    if faults := sorted(set(map(teller.tell, new)), key=str):
        rest = f" ({MOST_LINES} of {len(faults)} faults)" if len(faults) > MOST_LINES else ""
        heading = f"the reply was not applied, since the result would break the schema{rest}"
        raise Refusal.listing("schema", heading, faults[:MOST_LINES])


class _Teller:
    """Words faults for the agent. A new item has no position in the view, so places count in the result."""

    def __init__(self, result: Disclosure, edits: Sequence[Edit]) -> None:
        self._result = result
        self._written = {edit.at for edit in invert(edits) if edit.op in ("update", "delete")}
        self._demands: dict[tuple[object, bool], str] = {}

    def hides(self, choice: Choice) -> bool:
        union = (*self._result.scope, *choice.union.at)
        return not all(self._result.may_quote((*union, tag)) for tag in choice.tags)

    def is_blind_write(self, place: Location) -> bool:
        at = (*self._result.scope, *place)
        is_scalar = not isinstance(value_at(self._result.payload, at), JsonMap | JsonList)
        return is_scalar and self._was_written(at) and not self._result.may_quote(at)

    def tell(self, fault: Fault) -> Problem:
        result = self._result
        checked = (*result.scope, *fault.at)
        at = checked if fault.key is None else (*checked, fault.key)
        is_missing = fault.key is not None and value_at(result.payload, at) is ABSENT
        if result.hides(at) and (is_missing or not self._was_written(at)):
            cause = "a part that you cannot read would break the schema"
            return Problem("schema", cause, result.nearest_shown(at))
        # A long `enum` is written out once, however many values break it.
        wording = fault.rule, result.may_quote(at)
        if wording not in self._demands:
            self._demands[wording] = fault.demand(quotes_content=wording[1])
        return Problem("schema", self._demands[wording], result.name(HandedAt(at)).path)

    def _was_written(self, at: Location) -> bool:
        return any(at[:depth] in self._written for depth in range(len(at) + 1))
