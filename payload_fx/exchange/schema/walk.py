"""Checks a value against a compiled schema, within a budget.

A subschema can be reached twice at one place only through a reference. So the report of each reference's
target is kept for its place, and the work is at most the size of the schema times the size of the value.
"""

from payload_fx.exchange.schema.budget import Budget
from payload_fx.exchange.schema.compiled import LOOP, Compiled
from payload_fx.exchange.schema.faults import Report, unusable
from payload_fx.exchange.schema.keywords import DRAFT3_KEYWORDS, KEYWORDS
from payload_fx.exchange.schema.nodes import Node, Nothing
from payload_fx.exchange.schema.stack import Call, finish
from payload_fx.exchange.schema.stock import apply_stock, top_level
from payload_fx.exchange.schema.visit import Scope, Visit
from payload_fx.problems import Location
from payload_fx.values import Json, Plain

_VALID = Report()


def check(schema: Compiled, value: Json, budget: Budget) -> Report:
    return run(Walk(schema, budget).check(schema.root, value, (), (), False))


def run(call: Call[Report]) -> Report:
    try:
        return finish(call)
    except (ArithmeticError, AttributeError, TypeError, ValueError) as error:
        raise unusable(f"it could not be checked against this result ({type(error).__name__})") from None


class Walk:
    def __init__(self, schema: Compiled, budget: Budget) -> None:
        self.schema, self.budget = schema, budget
        # Keyed by place and not by the value's identity, so that equal payloads take equal steps.
        # `None` marks a check that is under way.
        self._known: dict[tuple[Node, Location, Scope, bool], Report | None] = {}

    def check(self, node: Node, value: Json, at: Location, scope: Scope, is_key: bool) -> Call[Report]:
        """Every subschema is applied here, to the frozen value."""
        if node.defect:
            raise unusable(node.defect)
        if node.dynamic_anchors:
            self.budget.spend(len(scope) + len(node.dynamic_anchors))
            scope = tuple(sorted((node.dynamic_anchors | dict(scope)).items()))
        key = node, at, scope, is_key
        if node.is_target:
            if key in self._known:
                self.budget.spend(1)
                if (known := self._known[key]) is None:
                    raise unusable(f"{LOOP} at {node.place}")
                return known
            self._known[key] = None
        self.budget.spend(1 + len(node.terms))
        report = Report(evaluated=set() if self.schema.needs_evaluated else None)
        visit = Visit(self.schema, self.budget, self.check, node, value, at, scope, is_key, report)
        if isinstance(node.schema, Nothing):
            report.is_other_type = True
            visit.fail("false")
        own = DRAFT3_KEYWORDS if node.dialect.draft == 3 else KEYWORDS
        instance: Plain = None
        for keyword, term in node.terms.items():
            if keyword in own:
                yield from own[keyword](visit, keyword, term) or ()
            else:
                instance = top_level(visit) if instance is None else instance
                yield from apply_stock(visit, keyword, term, instance)
        if not report.count and not report.evaluated:
            report = _VALID
        if node.is_target:
            self._known[key] = report
        return report
