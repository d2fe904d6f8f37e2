"""What a check finds, and the words for it. The words quote the schema, never the value."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from attrs import define, field

from payload_fx.problems import Location, Refusal, Segment, printable, quote
from payload_fx.values import STORED_LIMITS, Plain, dumps, freeze

SHOWN_CHARACTERS = 300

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
    "divisibleBy": "must be a multiple of {}",
    "minLength": "must have at least {} characters",
    "maxLength": "must have at most {} characters",
    "pattern": "must match the pattern {}",
    "minItems": "must have at least {} items",
    "maxItems": "must have at most {} items",
    "minProperties": "must have at least {} keys",
    "maxProperties": "must have at most {} keys",
    "minContains": "must have at least {} items of the kind that the schema asks for",
    "maxContains": "must have at most {} items of the kind that the schema limits",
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


def unusable(cause: str) -> Refusal:
    return Refusal("bad_schema", f"the policy's `schema` cannot be used: {cause}")


class Fault(NamedTuple):
    """One rule broken at one place. Two are the same fault if `at`, `key`, `rule` and `variant` agree."""

    at: Location
    """The value that was checked."""
    rule: Hashable
    keyword: str
    term: Plain = None
    key: str | None = None
    """The key of that object which is missing or unwanted, if that is the fault."""
    variant: Hashable = None
    """Tells apart the ways to break the rule here, such as which item is repeated."""
    degree: float | None = None
    """Larger is worse, for a rule that can be broken by more or by less."""
    branches: Mapping[int, "Report"] | None = None
    """For a union that no branch fits, what is wrong under each branch that the value may be meant for."""

    def demand(self, *, quotes_content: bool) -> str:
        """`enum` and `const` spell out content, which may be a hidden value or hold a hidden key."""
        if self.keyword in ("enum", "const") and not quotes_content:
            return "must be a value that the schema lists"
        if self.keyword not in _DEMANDS:
            return f"breaks the schema's {quote(self.keyword)} rule"
        term = printable(dumps(freeze(self.term, STORED_LIMITS))) if "{}" in _DEMANDS[self.keyword] else ""
        cut = "..." if len(term) > SHOWN_CHARACTERS else ""
        return _DEMANDS[self.keyword].format(term[:SHOWN_CHARACTERS] + cut)


class Choice(NamedTuple):
    """A union whose branch was picked by the value's tags. To name that branch's faults tells the tags."""

    union: Fault
    tags: tuple[str, ...]


@define(eq=False)
class Report:
    """One subschema's verdict on one value. Reports share their parts, as schemas do through `$ref`."""

    faults: list[Fault] = field(factory=list)
    parts: list["Report"] = field(factory=list)
    """The reports of the subschemas that had to hold and did not."""
    count: int = 0
    """The faults in it and in its parts."""
    is_other_type: bool = False
    evaluated: set[Segment] | None = None
    """The keys or indices that it has dealt with, if the schema has an `unevaluated` keyword to ask."""
    choice: Choice | None = None

    def add(self, fault: Fault) -> None:
        self.faults.append(fault)
        self.count += min(branch.count for branch in fault.branches.values()) if fault.branches else 1

    def include(self, part: "Report") -> None:
        if part.count:
            self.parts.append(part)
            self.count += part.count
