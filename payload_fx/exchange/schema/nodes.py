"""One subschema of a compiled schema."""

from collections.abc import Hashable

from attrs import define, field

from payload_fx.exchange.schema.dialects import Dialect, Schema
from payload_fx.exchange.schema.patterns import Pattern
from payload_fx.problems import Location, format_path
from payload_fx.values import Plain

REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
CONTAINERS = frozenset(("object", "array"))


class Nothing(dict[str, Plain]):
    """Stands for the schema `false`, so that every subschema is an object with an identity of its own."""


@define(eq=False, repr=False)
class Node:
    """One subschema."""

    schema: Schema
    where: Location
    dialect: Dialect
    is_standard: bool
    """Whether it lies under a `$schema`, which pydantic never writes."""
    base: str
    """The URI that its references start from."""
    dynamic_anchors: dict[str, "Node"]
    """Those of the resource that it is in. A `$recursiveAnchor` has the empty name."""
    terms: Schema = field(factory=dict)
    """The keywords that apply."""
    targets: dict[str, "Node"] = field(factory=dict)
    is_target: bool = False
    patterns: dict[str, Pattern] = field(factory=dict)
    listed: dict[str, frozenset[Hashable]] = field(factory=dict)
    """The values under `enum` and `const`, as tokens."""
    takes_objects: bool = True
    only: frozenset[Hashable] | None = None
    """No value outside these can be valid."""
    tags: dict[str, frozenset[Hashable]] = field(factory=dict)
    """No object can be valid that has another value at one of these keys."""
    own_kinds: frozenset[str] = frozenset()
    """Of `CONTAINERS`, those that it never reports as being of another type, whatever they hold."""
    other_kinds: frozenset[str] = frozenset()
    """Those that it always reports so."""
    required_parts: list["Node"] = field(factory=list)
    """The subschemas under `allOf` and `$ref`."""
    is_unconditional: bool = False
    """Whether it applies the same subschemas to every value, so a key's name tells if it is evaluated."""
    defect: str | None = None

    @property
    def place(self) -> str:
        return place_of(self.where)


def place_of(where: Location) -> str:
    return format_path(where) or "its root"


def listing(term: Plain) -> list[Plain]:
    return term if isinstance(term, list) else [term]
