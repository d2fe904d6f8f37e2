"""The drafts of JSON Schema that jsonschema knows: where each keeps its subschemas, and what is valid."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

import jsonschema
from jsonschema.protocols import Validator
from jsonschema.validators import validator_for
from referencing import Specification
from referencing import jsonschema as drafts

from payload_fx.problems import Location
from payload_fx.values import Plain

Schema: TypeAlias = dict[str, Plain]

IN_PLACE = frozenset(
    ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies", "extends")
) | {"type", "disallow"}
"""The keywords that apply their subschemas to the value itself, and not to a part of it."""

_BY_NAME = ("properties", "patternProperties", "dependentSchemas", "dependencies", "definitions", "$defs")
_HOLDERS = IN_PLACE.union(
    _BY_NAME,
    ("items", "prefixItems", "additionalItems", "unevaluatedItems", "contains"),
    ("additionalProperties", "unevaluatedProperties", "propertyNames"),
)


class Dialect(NamedTuple):
    draft: int
    validator: type[Validator]
    specification: Specification[drafts.Schema]

    def applies(self, keyword: str) -> bool:
        return keyword in self.validator.VALIDATORS

    def subschemas(self, schema: Schema) -> Iterator[tuple[Location, Plain]]:
        """The schemas directly inside one, each with the one or two steps that lead to it."""
        for keyword, term in schema.items():
            if keyword not in _HOLDERS or not self._reads(keyword):
                continue
            inside: list[tuple[Location, Plain]] = [((keyword,), term)]
            if isinstance(term, list):
                inside = [((keyword, index), item) for index, item in enumerate(term)]
            elif keyword in _BY_NAME and isinstance(term, dict):
                inside = [((keyword, name), member) for name, member in term.items()]
            yield from ((steps, part) for steps, part in inside if isinstance(part, dict | bool))

    def _reads(self, keyword: str) -> bool:
        if keyword in ("$defs", "definitions"):
            return self.draft >= (4 if keyword == "definitions" else 2019)
        return self.applies("if" if keyword in ("then", "else") else keyword)

    def first_mistake(self, schema: Schema) -> Location | None:
        """Where the schema breaks its metaschema. Parts in another dialect are left to that dialect."""
        # No formats are checked, since that would give each pattern to `re`.
        checker = self.validator(self.validator.META_SCHEMA)
        own = {keyword: self._own_part(term) for keyword, term in schema.items()}
        error = next(iter(checker.iter_errors(own)), None)
        return None if error is None else tuple(error.absolute_path)

    def _own_part(self, part: Plain) -> Plain:
        if isinstance(part, list):
            return list(map(self._own_part, part))
        if not isinstance(part, dict):
            return part
        if declared_dialect(part) not in (None, self):
            return {}
        return dict(zip(part, map(self._own_part, part.values()), strict=True))


USUAL = Dialect(2020, jsonschema.Draft202012Validator, drafts.DRAFT202012)
_DIALECTS = (
    Dialect(3, jsonschema.Draft3Validator, drafts.DRAFT3),
    Dialect(4, jsonschema.Draft4Validator, drafts.DRAFT4),
    Dialect(6, jsonschema.Draft6Validator, drafts.DRAFT6),
    Dialect(7, jsonschema.Draft7Validator, drafts.DRAFT7),
    Dialect(2019, jsonschema.Draft201909Validator, drafts.DRAFT201909),
    USUAL,
)


def declared_dialect(schema: Schema) -> Dialect | None:
    """The dialect that `$schema` names, or the usual one for a name that is not known."""
    if not isinstance(schema.get("$schema"), str):
        return None
    named = validator_for(schema, USUAL.validator)
    return next((dialect for dialect in _DIALECTS if dialect.validator is named), USUAL)
