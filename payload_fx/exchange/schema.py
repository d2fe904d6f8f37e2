"""Holds a result to the policy's JSON Schema, in words that give nothing hidden away.

This is the only module that uses jsonschema, which it loads on first use.
"""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import Guard
from payload_fx.cache import Cache
from payload_fx.edits.edit import Edit, arrange, follow
from payload_fx.edits.origin import HandedAt
from payload_fx.edits.patch import invert
from payload_fx.paths.lookup import locate, value_at
from payload_fx.problems import MOST_LINES, Location, Problem, Refusal, format_path, printable, quote
from payload_fx.values import ABSENT, Json, JsonMap, Plain, dumps, freeze, loads, thaw
from payload_fx.values.limits import STORED_LIMITS

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_SHOWN_CHARACTERS = 300

# jsonschema's own messages quote the value, so none of them is used. `{}` is the schema's own term.
_DEMANDS = {
    "type": "must be of type {}",
    "enum": "must be one of {}",
    "const": "must be {}",
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be more than {}",
    "exclusiveMaximum": "must be less than {}",
    "multipleOf": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "pattern": "must match the pattern {}",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} keys",
    "maxProperties": "must have at most {} keys",
    "uniqueItems": "must not hold an item twice",
    "anyOf": "must have one of the shapes that the schema allows",
    "oneOf": "must have exactly one of the shapes that the schema allows",
    "required": "is required",
    "dependentRequired": "is required by a key beside it",
    "dependencies": "is required by a key beside it",
    "additionalProperties": "is not a key that the schema allows",
    "unevaluatedProperties": "is not a key that the schema allows",
    "propertyNames": "is not a key that the schema allows",
    "false": "is not allowed by the schema",
}


class Violation(NamedTuple):
    at: Location
    """The value that was checked."""
    key: str | None
    """The key of that object which is missing or unwanted, if that is the fault."""
    rule: Hashable
    keyword: str
    term: Plain

    def demand(self, *, quotes_content: bool) -> str:
        """`enum` and `const` spell out content, which may be a hidden value or hold a hidden key."""
        if self.keyword in ("enum", "const") and not quotes_content:
            return "must be a value that the schema lists"
        if self.keyword not in _DEMANDS:
            return f"breaks the schema's {quote(self.keyword)} rule"
        term = printable(dumps(freeze(self.term, STORED_LIMITS))) if "{}" in _DEMANDS[self.keyword] else ""
        cut = "..." if len(term) > _SHOWN_CHARACTERS else ""
        return _DEMANDS[self.keyword].format(term[:_SHOWN_CHARACTERS] + cut)


def require_usable(schema: Json) -> None:
    _validator(dumps(schema))


def violations(schema: Json, value: Json) -> list[Violation]:
    from referencing.exceptions import Unresolvable

    try:
        errors = list(_precise(_validator(dumps(schema)).iter_errors(thaw(value))))
    except Unresolvable as error:
        cause = f"the $ref {quote(error.ref[:_SHOWN_CHARACTERS])} is not in the schema; nothing is fetched"
        raise _unusable(cause) from None
    except RecursionError:
        raise _unusable("a $ref leads back to itself, or the value is too deep to check") from None
    except (ArithmeticError, AttributeError, TypeError, ValueError, re.error) as error:
        raise _unusable(f"it could not be checked against this result ({type(error).__name__})") from None
    return [violation for error in errors for violation in _violations(error, value)]


def _unusable(cause: str) -> Refusal:
    return Refusal("bad_schema", f"the policy's `schema` cannot be used: {cause}")


_VALIDATORS: "Cache[Validator]" = Cache(most_bytes=32 * 2**20)


def _validator(text: str) -> "Validator":
    # Parsed JSON takes up to some thirty times the memory of its text.
    return _VALIDATORS.get(text) or _VALIDATORS.keep(text, _new_validator(text), 4096 + 32 * len(text))


def _new_validator(text: str) -> "Validator":
    from jsonschema import Draft202012Validator, SchemaError
    from jsonschema.validators import validator_for
    from referencing import Registry

    schema = thaw(loads(text, STORED_LIMITS))
    dialect = schema.get("$schema", "") if isinstance(schema, dict) else ""
    try:
        usual = Draft202012Validator
        kind = validator_for(schema, usual) if isinstance(dialect, str) else usual
        kind.check_schema(schema)
    except SchemaError as error:
        place = format_path(tuple(error.absolute_path)) or "its root"
        raise _unusable(f"it is not valid JSON Schema at {place}") from None
    except (ValueError, OverflowError):
        raise _unusable("it is not valid JSON Schema") from None
    # The default registry downloads a $ref that it lacks. An empty one refuses it.
    return kind(schema, registry=Registry())


def _precise(errors: Iterable["ValidationError"]) -> Iterator["ValidationError"]:
    """Look inside a choice of shapes when only one is of the value's type, as in pydantic's `Model | None`.

    Otherwise an old fault anywhere in the value would excuse every new one.
    """
    for error in errors:
        branches: dict[str | int, list[ValidationError]] = {}
        for inner in error.context if error.validator in ("anyOf", "oneOf") else ():
            choice = inner.relative_schema_path[0] if inner.relative_schema_path else -1
            branches.setdefault(choice, []).append(inner)
        fitting = [branch for branch in branches.values() if not any(map(_is_of_another_type, branch))]
        yield from _precise(fitting[0]) if len(fitting) == 1 else (error,)


def _is_of_another_type(error: "ValidationError") -> bool:
    return error.validator in ("type", None) and not error.relative_path


def _violations(error: "ValidationError", value: Json) -> Iterator[Violation]:
    at, rule = tuple(error.absolute_path), tuple(error.absolute_schema_path)
    keyword = error.validator if isinstance(error.validator, str) else "false"
    is_of_keys = "propertyNames" in rule and isinstance(value_at(value, at), JsonMap)
    if is_of_keys and isinstance(error.instance, str):
        yield Violation(at, error.instance, rule, "propertyNames", None)
    elif keys := _faulty_keys(error):
        yield from (Violation(at, key, rule, keyword, None) for key in keys)
    else:
        yield Violation(at, None, rule, keyword, error.validator_value)


def _faulty_keys(error: "ValidationError") -> list[str]:
    """One error can stand for several keys, and an old one must not excuse a new one."""
    members, term, schema = error.instance, error.validator_value, error.schema
    if not isinstance(members, dict):
        return []
    match error.validator:
        case "required" if isinstance(term, list):
            return [key for key in term if key not in members]
        case "dependentRequired" | "dependencies" if isinstance(term, dict):
            needs = (keys for key, keys in term.items() if key in members and isinstance(keys, list))
            return [key for keys in needs for key in keys if key not in members]
        case "additionalProperties" if isinstance(schema, dict):
            named, patterns = schema.get("properties", {}), schema.get("patternProperties", {})
            unnamed = (key for key in members if key not in named)
            return [key for key in unnamed if not any(re.search(pattern, key) for pattern in patterns)]
        case "unevaluatedProperties":
            # jsonschema tells which keys these are only in its message.
            return [key for key in members if repr(key) in error.message]
    return []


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
        result = Disclosure(after, guard, at)
        written = {edit.at for edit in invert(edits) if edit.op in ("update", "delete")}
        # Sorted and without repeats, since the order and the number could depend on hidden content.
        faults = sorted({_told(violation, result, written) for violation in broken}, key=str)
        rest = f" ({MOST_LINES} of {len(faults)} faults)" if len(faults) > MOST_LINES else ""
        heading = f"the reply was not applied, since the result would break the schema{rest}"
        raise Refusal.listing("schema", heading, faults[:MOST_LINES])


def _told(violation: Violation, result: Disclosure, written: set[Location]) -> Problem:
    """A new item has no position in what was handed off, so these places count in the result."""
    checked = (*result.scope, *violation.at)
    at = checked if violation.key is None else (*checked, violation.key)
    is_missing = violation.key is not None and value_at(result.payload, at) is ABSENT
    was_sent = not is_missing and any(at[:depth] in written for depth in range(len(at) + 1))
    if result.hides(at) and not was_sent:
        cause = "a part that you cannot read would break the schema"
        return Problem("schema", cause, result.nearest_shown(at))
    demand = violation.demand(quotes_content=result.may_quote(at))
    return Problem("schema", demand, result.name(HandedAt(at)).path)
