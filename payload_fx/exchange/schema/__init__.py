"""Holds a result to the policy's JSON Schema, in words that give nothing hidden away.

`compiled` reads the schema, and `walk` checks a value against it within a `budget`. `recheck` leads that walk
to what the edits can affect, `excuses` sets aside the faults that were there before, and `verdict` words the
rest. Only this package uses jsonschema, which it loads on first use.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from payload_fx.access.policy import Guard
from payload_fx.cache import Cache
from payload_fx.edits.edit import Edit
from payload_fx.exchange.schema.faults import unusable
from payload_fx.problems import MOST_LINES, Refusal
from payload_fx.values import Json, JsonMap, dumps
from payload_fx.values.containers import remembered

if TYPE_CHECKING:
    from payload_fx.exchange.schema.compiled import Compiled

_VALIDATORS: "Cache[Compiled]" = Cache(most_bytes=32 * 2**20)


def require_usable(schema: Json) -> "Compiled":
    text = remembered(schema, "text", _text_of) if isinstance(schema, JsonMap) else dumps(schema)
    if known := _VALIDATORS.get(text):
        return known
    from payload_fx.exchange.schema.compiled import Compiled

    compiled = Compiled(schema)
    # Parsed JSON takes up to some thirty times the memory of its text.
    return _VALIDATORS.keep(text, compiled, 4096 + 32 * len(text) + compiled.extra_bytes)


def _text_of(schema: JsonMap, _: str) -> str:
    return dumps(schema)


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
    from payload_fx.exchange.schema.verdict import Verdict

    schema = require_usable(guard.policy.schema)
    if edits and (faults := Verdict(schema, before, edits, after, guard).faults()):
        rest = f" ({MOST_LINES} of {len(faults)} faults)" if len(faults) > MOST_LINES else ""
        heading = f"the reply was not applied, since the result would break the schema{rest}"
        raise Refusal.listing("schema", heading, faults[:MOST_LINES])
