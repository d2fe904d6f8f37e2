"""One subschema being applied to one value: what a keyword reads, and where it records what it finds."""

from collections.abc import Callable, Generator, Hashable
from typing import TypeAlias

from attrs import define

from payload_fx.exchange.schema.budget import Budget
from payload_fx.exchange.schema.compiled import Compiled
from payload_fx.exchange.schema.faults import Fault, Report
from payload_fx.exchange.schema.nodes import Node
from payload_fx.exchange.schema.stack import Call
from payload_fx.problems import Location, Segment
from payload_fx.values import Json, Plain

Steps: TypeAlias = Generator[Call[Report], Report, None]
"""A keyword that applies subschemas. It yields each check, and is sent the report."""

Scope: TypeAlias = tuple[tuple[str, Node], ...]
"""For each dynamic anchor's name, the outermost node that has it on the way here."""


@define
class Visit:
    schema: Compiled
    budget: Budget
    check: Callable[[Node, Json, Location, Scope, bool], Call[Report]]
    node: Node
    value: Json
    at: Location
    scope: Scope
    is_key: bool
    """Whether the value is the key that ends `at`, as under `propertyNames`."""
    report: Report

    def on_value(self, node: Node) -> Call[Report]:
        return self.check(node, self.value, self.at, self.scope, self.is_key)

    def on_part(
        self, subschema: Plain, segment: Segment, part: Json, *, is_key: bool = False
    ) -> Call[Report]:
        return self.check(self.schema.node(subschema), part, (*self.at, segment), self.scope, is_key)

    def require(self, report: Report) -> None:
        """Take on the verdict of a subschema that the value itself must keep to."""
        self.report.include(report)
        self.report.is_other_type |= report.is_other_type
        self.credit(report)

    def require_of_part(self, segment: Segment, report: Report) -> None:
        self.report.include(report)
        self.mark_evaluated(segment)

    def credit(self, report: Report) -> None:
        """What a subschema has evaluated counts as evaluated here."""
        if self.report.evaluated is not None and report.evaluated:
            self.budget.spend(len(report.evaluated) // 16)
            self.report.evaluated |= report.evaluated

    def mark_evaluated(self, segment: Segment) -> None:
        if self.report.evaluated is not None:
            self.report.evaluated.add(segment)

    def fault(
        self, keyword: str, key: str | None = None, variant: Hashable = None, degree: float | None = None
    ) -> Fault:
        self.budget.spend(1)
        term = self.node.schema.get(keyword)
        return Fault(self.at, (self.node, keyword), keyword, term, key, variant, degree)

    def fail(
        self, keyword: str, key: str | None = None, variant: Hashable = None, degree: float | None = None
    ) -> None:
        self.report.add(self.fault(keyword, key, variant, degree))
