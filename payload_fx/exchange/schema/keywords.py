"""The keywords that are not left to jsonschema, apart from unions.

For each, jsonschema's own code misreads a number or a pattern, takes more time than it needs, recurses
outside the counted walk, or gives one error for several faults, so that an old fault would excuse a new one.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from typing import TypeAlias

from payload_fx.exchange.schema.decimals import is_multiple
from payload_fx.exchange.schema.nodes import REFERENCES, Nothing, listing
from payload_fx.exchange.schema.stock import top_level
from payload_fx.exchange.schema.unions import union
from payload_fx.exchange.schema.visit import Steps, Visit
from payload_fx.problems import Segment
from payload_fx.values import Json, JsonList, JsonMap, Plain, dumps, kind_of, token

Keyword: TypeAlias = Callable[[Visit, str, Plain], Steps | None]

COUNTS = ("minItems", "maxItems", "minProperties", "maxProperties")


def _this_scalar(value: Json) -> Hashable:
    """Another wrong scalar is another fault. A container stays the same one while its content is edited."""
    return kind_of(value) if isinstance(value, JsonMap | JsonList) else ("scalar", token(value))


def _listed(visit: Visit, keyword: str, _: Plain) -> None:
    if token(visit.value) not in visit.node.listed[keyword]:
        visit.fail(keyword, variant=_this_scalar(visit.value))


def _multiple_of(visit: Visit, keyword: str, unit: Plain) -> None:
    value = visit.value
    if isinstance(value, int | float) and not isinstance(value, bool):
        texts = dumps(value), dumps(unit)
        visit.budget.spend(sum(map(len, texts)) // 16)
        if not is_multiple(*texts):
            visit.fail(keyword, variant=_this_scalar(value))


def _pattern(visit: Visit, keyword: str, text: Plain) -> None:
    if isinstance(visit.value, str) and not visit.node.patterns[text].is_found_in(visit.value, visit.budget):
        visit.fail(keyword, variant=_this_scalar(visit.value))


def _unique_items(visit: Visit, keyword: str, is_demanded: Plain) -> None:
    if is_demanded and isinstance(visit.value, JsonList):
        visit.budget.spend(len(visit.value))
        for item, times in Counter(map(token, visit.value)).items():
            if times > 1:
                visit.fail(keyword, variant=item, degree=times)


def _count(visit: Visit, keyword: str, bound: Plain) -> None:
    value = visit.value
    if isinstance(value, JsonMap | JsonList) and isinstance(value, JsonList) == keyword.endswith("Items"):
        sign = 1 if keyword.startswith("max") else -1
        if sign * len(value) > sign * bound:
            visit.fail(keyword, degree=sign * len(value))


def _required(visit: Visit, keyword: str, keys: Plain, cause: str | None = None) -> None:
    if isinstance(visit.value, JsonMap):
        visit.budget.spend(len(keys) // 16)
        for key in keys:
            if key not in visit.value:
                visit.fail(keyword, key, variant=cause)


def _dependencies(visit: Visit, keyword: str, needs: Plain) -> Steps:
    if isinstance(visit.value, JsonMap):
        visit.budget.spend(len(needs) // 4)
        for key, need in needs.items():
            if key in visit.value and isinstance(need, dict):
                visit.require((yield visit.on_value(visit.schema.node(need))))
            elif key in visit.value:
                _required(visit, keyword, listing(need), key)


def _pattern_properties(visit: Visit, _: str, subschemas: Plain) -> Steps:
    if isinstance(visit.value, JsonMap):
        for text, subschema in subschemas.items():
            for key, member in visit.value.items():
                if visit.node.patterns[text].is_found_in(key, visit.budget):
                    visit.require_of_part(key, (yield visit.on_part(subschema, key, member)))


def _additional_properties(visit: Visit, keyword: str, subschema: Plain) -> Steps:
    if isinstance(visit.value, JsonMap):
        node = visit.node
        named = node.terms.get("properties", {})
        patterns = [node.patterns[text] for text in node.terms.get("patternProperties", ())]
        visit.budget.spend(len(visit.value) // 16)
        for key, member in visit.value.items():
            if key not in named and not any(pattern.is_found_in(key, visit.budget) for pattern in patterns):
                yield from _leftover(visit, keyword, subschema, key, member)


def _unevaluated(visit: Visit, keyword: str, subschema: Plain) -> Steps:
    value = visit.value
    parts: list[tuple[Segment, Json]] = []
    if isinstance(value, JsonMap) and keyword == "unevaluatedProperties":
        parts += value.items()
    elif isinstance(value, JsonList) and keyword == "unevaluatedItems":
        parts += enumerate(value)
    visit.budget.spend(len(parts) // 16)
    for segment, part in parts:
        if segment not in (visit.report.evaluated or ()):
            yield from _leftover(visit, keyword, subschema, segment, part)


def _leftover(visit: Visit, keyword: str, subschema: Plain, segment: Segment, part: Json) -> Steps:
    if isinstance(subschema, Nothing) and isinstance(segment, str):
        visit.fail(keyword, key=segment)
        visit.mark_evaluated(segment)
    else:
        visit.require_of_part(segment, (yield visit.on_part(subschema, segment, part)))


def _property_names(visit: Visit, keyword: str, subschema: Plain) -> Steps:
    if isinstance(visit.value, JsonMap):
        for key in visit.value:
            if (yield visit.on_part(subschema, key, key, is_key=True)).count:
                visit.fail(keyword, key)


def _contains(visit: Visit, keyword: str, subschema: Plain) -> Steps:
    if not isinstance(visit.value, JsonList):
        return
    matches = 0
    for index, item in enumerate(visit.value):
        if not (yield visit.on_part(subschema, index, item)).count:
            matches += 1
            visit.mark_evaluated(index)
    bounds = visit.node.schema if visit.node.dialect.draft >= 2019 else {}
    if matches < bounds.get("minContains", 1):
        visit.fail("minContains" if "minContains" in bounds else keyword, degree=-matches)
    if matches > bounds.get("maxContains", matches):
        visit.fail("maxContains", degree=matches)


def _if(visit: Visit, _: str, condition: Plain) -> Steps:
    tested = yield visit.on_value(visit.schema.node(condition))
    if not tested.count:
        visit.credit(tested)
    consequence = visit.node.schema.get("else" if tested.count else "then")
    if consequence is not None:
        visit.require((yield visit.on_value(visit.schema.node(consequence))))


def _not(visit: Visit, keyword: str, subschema: Plain) -> Steps:
    banned = visit.schema.node(subschema)
    if (yield visit.on_value(banned)).count:
        return
    visit.fail(keyword, variant=_this_scalar(visit.value))
    # A list of banned shapes is broken anew by each one that the value takes on.
    for index, shape in enumerate(banned.targets.get("$ref", banned).terms.get("anyOf", ())):
        if not (yield visit.on_value(visit.schema.node(shape))).count:
            visit.fail(keyword, variant=index)


def _reference(visit: Visit, keyword: str, reference: Plain) -> Steps:
    target = visit.node.targets[keyword]
    name = str(reference).partition("#")[2]
    if keyword != "$ref" and target.dynamic_anchors.get(name) is target:
        target = dict(visit.scope).get(name, target)
    visit.require((yield visit.on_value(target)))


def _draft3_types(visit: Visit, keyword: str, types: Plain) -> Steps:
    """In draft 3, a list of types may hold schemas."""
    is_one = False
    for kind in listing(types):
        if isinstance(kind, dict):
            is_one |= not (yield visit.on_value(visit.schema.node(kind))).count
        else:
            is_one |= visit.node.dialect.validator.TYPE_CHECKER.is_type(top_level(visit), kind)
    if is_one == (keyword == "disallow"):
        visit.fail(keyword, variant=kind_of(visit.value))


KEYWORDS: dict[str, Keyword] = {
    **dict.fromkeys(REFERENCES, _reference),
    **dict.fromkeys(COUNTS, _count),
    "additionalProperties": _additional_properties,
    "anyOf": union,
    "const": _listed,
    "contains": _contains,
    "dependencies": _dependencies,
    "dependentRequired": _dependencies,
    "dependentSchemas": _dependencies,
    "divisibleBy": _multiple_of,
    "enum": _listed,
    "if": _if,
    "multipleOf": _multiple_of,
    "not": _not,
    "oneOf": union,
    "pattern": _pattern,
    "patternProperties": _pattern_properties,
    "propertyNames": _property_names,
    "required": _required,
    "unevaluatedItems": _unevaluated,
    "unevaluatedProperties": _unevaluated,
    "uniqueItems": _unique_items,
}
DRAFT3_KEYWORDS: dict[str, Keyword] = {**KEYWORDS, "type": _draft3_types, "disallow": _draft3_types}
