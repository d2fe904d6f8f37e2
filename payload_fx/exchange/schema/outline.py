"""What can be told of each subschema before any value is seen.

With it, a tagged union need try only one branch, and an edit inside a value need not check all of that value.
"""

from collections.abc import Callable, Hashable
from typing import TypeAlias

from payload_fx.exchange.schema.nodes import CONTAINERS, REFERENCES, Node, Nothing, listing
from payload_fx.values import Plain

NodeOf: TypeAlias = Callable[[Plain], Node]

_UNIONS = ("anyOf", "oneOf")
_DEPENDENT = ("dependentSchemas", "dependencies")


def outline(inner_first: list[Node], node_of: NodeOf) -> None:
    """Fill in the nodes. Each comes after those that it applies to the same value."""
    for node in inner_first:
        parts = node.required_parts = _required_parts(node, node_of)
        lists = [*node.listed.values(), *(part.only for part in parts)]
        node.only = next((values for values in lists if values is not None), None)
        types = listing(node.terms.get("type", "object"))
        is_typed_so = any(name in ("object", "any") or isinstance(name, dict) for name in types)
        node.takes_objects = is_typed_so and all(part.takes_objects for part in parts)
    for node in inner_first:
        parts = node.required_parts
        unions = [[node_of(branch) for branch in node.terms[key]] for key in _UNIONS if key in node.terms]
        _find_tags(node, parts, unions, node_of)
        # Draft 3 and dynamic references apply subschemas in ways that are not followed here.
        if node.dialect.draft > 3 and node.terms.keys().isdisjoint(REFERENCES[1:]):
            conditional = _conditional_parts(node, node_of)
            _find_kinds(node, parts, unions, conditional)
            node.is_unconditional = not (unions or conditional or "if" in node.terms) and all(
                part.is_unconditional for part in parts
            )


def _required_parts(node: Node, node_of: NodeOf) -> list[Node]:
    parts = [node_of(part) for part in node.terms.get("allOf", ())]
    return [*parts, node.targets["$ref"]] if "$ref" in node.targets else parts


def _conditional_parts(node: Node, node_of: NodeOf) -> list[Node]:
    parts = [node.schema.get("then"), node.schema.get("else")] if "if" in node.terms else []
    parts += (need for keyword in _DEPENDENT for need in node.terms.get(keyword, {}).values())
    return [node_of(part) for part in parts if isinstance(part, dict)]


def _find_tags(node: Node, parts: list[Node], unions: list[list[Node]], node_of: NodeOf) -> None:
    for part in parts:
        node.tags |= part.tags
    for branches in unions:
        node.tags |= _common_tags(branches)
    for key, member in node.terms.get("properties", {}).items():
        if (values := node_of(member).only) is not None:
            node.tags[key] = values


def _common_tags(branches: list[Node]) -> dict[str, frozenset[Hashable]]:
    """The keys at which every branch for objects lists its values, each with all those values."""
    tags = [branch.tags for branch in branches if branch.takes_objects]
    keys = [key for key in tags[0] if all(key in other for other in tags)] if tags else []
    return {key: frozenset().union(*(one[key] for one in tags)) for key in keys}


def _find_kinds(node: Node, parts: list[Node], unions: list[list[Node]], conditional: list[Node]) -> None:
    types = [] if isinstance(node.schema, Nothing) else listing(node.terms.get("type", [*CONTAINERS]))
    own = CONTAINERS.intersection(types, *(part.own_kinds for part in parts + conditional))
    other = CONTAINERS.difference(types).union(*(part.other_kinds for part in parts))
    for branches in unions:
        own &= {kind for branch in branches for kind in branch.own_kinds}
        other |= CONTAINERS.intersection(*(branch.other_kinds for branch in branches))
        # An object's tags may pick any branch that has tags.
        if any(one.tags and one.takes_objects and "object" not in one.own_kinds for one in branches):
            own -= {"object"}
    node.own_kinds, node.other_kinds = own, other
