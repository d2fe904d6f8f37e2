"""Checks one version of a value only where edits can have made a difference to its faults.

A part that no edit touches, under a subschema that applies to it in both versions, has the same faults in
both, and they would all be excused. So the check follows the edits' paths down. At each container on the way
it applies only the keywords that the edits can affect, and only to the parts that they touch. New and
replaced values go to the ordinary walk.

Where the edits can change which subschemas apply, as under a union with no tags, that keyword is widened: it
reads the whole container. Each such decision looks at both versions alike, so their reports can be compared.
"""

from collections.abc import Callable, Collection
from typing import TypeAlias

from attrs import evolve

from payload_fx.exchange.schema.edited import Edited, EditedPlaces
from payload_fx.exchange.schema.faults import Choice, Report
from payload_fx.exchange.schema.keywords import COUNTS, KEYWORDS
from payload_fx.exchange.schema.nodes import REFERENCES, Node
from payload_fx.exchange.schema.stack import Call
from payload_fx.exchange.schema.stock import apply_stock, top_level
from payload_fx.exchange.schema.unions import sole_branch
from payload_fx.exchange.schema.visit import Scope, Steps, Visit
from payload_fx.exchange.schema.walk import Walk, run
from payload_fx.problems import Location, Segment
from payload_fx.values import Json, JsonList, JsonMap, Plain, make_map


class Recheck:
    def __init__(self, walk: Walk, twin_walk: Walk, edited: EditedPlaces) -> None:
        """`twin_walk` is the walk over the other version."""
        self._walk, self._twin_walk, self._edited = walk, twin_walk, edited
        self._known: dict[tuple[Node, Location], Report] = {}
        self.wide_faults: set[Location] = set()
        """The containers in which a widened keyword found faults."""

    def of(self, value: Json) -> Report:
        return run(self._check(self._walk.schema.root, value, (), (), False))

    def _check(self, node: Node, value: Json, at: Location, scope: Scope, is_key: bool) -> Call[Report]:
        if is_key or (edited := self._edited.get(at)) is None:
            return self._walk.check(node, value, at, scope, is_key)
        if node.dialect.draft == 3 or _may_change_unevaluated(node, edited):
            return self._widen_all(node, value, at)
        return self._recheck(node, at, edited)

    def _widen_all(self, node: Node, value: Json, at: Location) -> Call[Report]:
        if (report := (yield self._walk.check(node, value, at, (), False))).count:
            self.wide_faults.add(at)
        return report

    def _recheck(self, node: Node, at: Location, edited: Edited) -> Call[Report]:
        walk = self._walk
        walk.budget.spend(1)
        if (node, at) not in self._known:
            report = self._known[node, at] = Report()
            visit = Visit(walk.schema, walk.budget, self._check, node, edited.value, at, (), False, report)
            walk.budget.spend(len(node.terms))
            for keyword, term in node.terms.items():
                if keyword not in _UNAFFECTED:
                    recheck = _RECHECKS.get(keyword, Recheck._widen)
                    yield from recheck(self, visit, keyword, term, edited) or ()
        return self._known[node, at]

    def _whole(self, visit: Visit, keyword: str, term: Plain, _: Edited | None = None) -> Steps | None:
        """A keyword that judges the container as one thing."""
        return _apply(evolve(visit, check=self._walk.check), keyword, term)

    def _widen(self, visit: Visit, keyword: str, term: Plain, _: Edited | None = None) -> Steps:
        so_far = visit.report.count
        yield from self._whole(visit, keyword, term) or ()
        if visit.report.count > so_far:
            self.wide_faults.add(visit.at)

    def _shape(self, visit: Visit, keyword: str, term: Plain, edited: Edited) -> Steps | None:
        return _apply(visit, keyword, term) if edited.is_reshaped else None

    def _reference(self, visit: Visit, keyword: str, term: Plain, _: Edited) -> Steps | None:
        return _apply(visit, keyword, term)

    def _all_of(self, visit: Visit, _: str, subschemas: Plain, __: Edited) -> Steps:
        for subschema in subschemas:
            visit.require((yield visit.on_value(visit.schema.node(subschema))))

    def _members(self, visit: Visit, keyword: str, term: Plain, edited: Edited) -> Steps | None:
        """These keywords judge each member by itself, so they are shown only the members that changed."""
        if not isinstance(edited.value, JsonMap):
            return None
        changed = make_map({str(key): member for key, member in edited.parts.items()})
        return _apply(evolve(visit, value=changed), keyword, term)

    def _items(self, visit: Visit, keyword: str, term: Plain, edited: Edited) -> Steps:
        leading = visit.node.terms.get("items" if keyword == "additionalItems" else "prefixItems")
        if keyword == "additionalItems" and not isinstance(leading, list):
            return
        if isinstance(edited.value, JsonList) and edited.is_reshaped and (leading or isinstance(term, list)):
            # An item that shifts may come under another subschema.
            yield from self._widen(visit, keyword, term)
            return
        for index, item in edited.parts.items():
            if isinstance(index, int) and (subschema := _for_item(index, term, leading)) is not None:
                visit.require_of_part(index, (yield visit.on_part(subschema, index, item)))

    def _dependent(self, visit: Visit, keyword: str, needs: Plain, edited: Edited) -> Steps | None:
        value, twin = edited.value, edited.twin
        if isinstance(value, JsonMap) and any((key in value) != (key in twin) for key in needs):
            return self._widen(visit, keyword, needs)
        return _apply(visit, keyword, needs)

    def _if(self, visit: Visit, keyword: str, condition: Plain, edited: Edited) -> Steps:
        test = visit.schema.node(condition)
        holds = not (yield self._walk.check(test, edited.value, visit.at, (), False)).count
        twin_holds = not (yield self._twin_walk.check(test, edited.twin, edited.twin_at, (), False)).count
        if holds != twin_holds:
            yield from self._widen(visit, keyword, condition)
        elif (consequence := visit.node.schema.get("then" if holds else "else")) is not None:
            visit.require((yield visit.on_value(visit.schema.node(consequence))))

    def _union(self, visit: Visit, keyword: str, subschemas: Plain, edited: Edited) -> Steps:
        branches = [visit.schema.node(subschema) for subschema in subschemas]
        visit.budget.spend(len(branches) // 4)
        sole = sole_branch(edited.value, branches)
        if sole is None or sole != sole_branch(edited.twin, branches):
            yield from self._widen(visit, keyword, subschemas)
            return
        branch, tags = sole
        if (report := (yield visit.on_value(branch))).count:
            choice = Choice(visit.fault(keyword), tuple(tags))
            visit.report.include(Report(parts=[report], count=report.count, choice=choice))


def _apply(visit: Visit, keyword: str, term: Plain) -> Steps | None:
    if keyword in KEYWORDS:
        return KEYWORDS[keyword](visit, keyword, term)
    return apply_stock(visit, keyword, term, top_level(visit))


def _for_item(index: int, term: Plain, leading: Plain) -> Plain:
    """`term` is a subschema for each position, or one for all the items after the `leading` ones."""
    if isinstance(term, list):
        return term[index] if index < len(term) else None
    return term if index >= len(leading or ()) else None


def _may_change_unevaluated(node: Node, edited: Edited) -> bool:
    if isinstance(edited.value, JsonList):
        return "unevaluatedItems" in node.terms
    if "unevaluatedProperties" not in node.terms:
        return False
    return not (node.is_unconditional and _names_all(node, edited.written))


def _names_all(node: Node, keys: Collection[Segment]) -> bool:
    """Whether each key is under the `properties` of the node, or of a subschema that it requires."""
    waiting, seen = [node], {node}
    while waiting and keys:
        node = waiting.pop()
        keys = {key for key in keys if key not in node.terms.get("properties", ())}
        waiting += (part for part in node.required_parts if part not in seen)
        seen.update(node.required_parts)
    return not keys


_Recheck: TypeAlias = Callable[[Recheck, Visit, str, Plain, Edited], Steps | None]

# A container keeps its type while it is edited inside. `_check` has already seen to `unevaluated`.
_UNAFFECTED = frozenset(
    ("type", "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
) | {"minLength", "maxLength", "pattern", "unevaluatedItems", "unevaluatedProperties"}

_RECHECKS: dict[str, _Recheck] = {
    keyword: recheck
    for recheck, keywords in (
        (Recheck._whole, ("enum", "const", "not", "contains", "uniqueItems")),
        (Recheck._shape, (*COUNTS, "required", "dependentRequired")),
        (Recheck._reference, REFERENCES),
        (Recheck._all_of, ("allOf",)),
        (Recheck._members, ("properties", "patternProperties", "additionalProperties", "propertyNames")),
        (Recheck._items, ("items", "prefixItems", "additionalItems")),
        (Recheck._dependent, ("dependencies", "dependentSchemas")),
        (Recheck._if, ("if",)),
        (Recheck._union, ("anyOf", "oneOf")),
    )
    for keyword in keywords
}
