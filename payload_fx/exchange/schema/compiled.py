"""Reads a schema once into a graph of nodes, with its references resolved and its patterns compiled.

A schema that its metaschema refuses cannot be used at all. Other defects, such as a `$ref` to nowhere, stay
with their node, and fail only a check that reaches it.
"""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from urllib.parse import urldefrag, urljoin

from jsonschema.exceptions import UndefinedTypeCheck
from jsonschema_specifications import REGISTRY as METASCHEMAS
from referencing import Registry, Resource
from referencing.exceptions import Unresolvable

from payload_fx.exchange.schema.dialects import IN_PLACE, USUAL, Schema, declared_dialect
from payload_fx.exchange.schema.faults import SHOWN_CHARACTERS, unusable
from payload_fx.exchange.schema.nodes import REFERENCES, Node, Nothing, listing, place_of
from payload_fx.exchange.schema.outline import outline
from payload_fx.exchange.schema.patterns import Pattern
from payload_fx.problems import Location, quote
from payload_fx.values import STORED_LIMITS, Json, Plain, freeze, thaw, token

LOOP = "a $ref leads back to itself"


class Compiled:
    """It does not change once it is made, so threads may share it."""

    def __init__(self, schema: Json) -> None:
        self._nodes: dict[int, Node] = {}
        self._named: dict[tuple[str, str], Node] = {}
        self._patterns: dict[tuple[str, bool], Pattern] = {}
        self._unlinked: list[Node] = []
        self._loop: Node | None = None
        try:
            self.root = self._add_document(thaw(schema, exact=True), "")
            while self._unlinked:
                self._link(self._unlinked.pop())
            outline(self._inner_first(), self.node)
        except RecursionError:
            raise unusable("it is nested too deep") from None
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            # The metaschemas leave gaps, such as a malformed URI.
            raise unusable("it is not valid JSON Schema") from None
        self.needs_evaluated = any(
            keyword.startswith("unevaluated") for node in self._nodes.values() for keyword in node.terms
        )
        is_dynamic = any(node.dynamic_anchors for node in self._nodes.values())
        self.can_recheck = not (is_dynamic or self.defects())
        """False if a verdict can depend on the way to it, or a skipped part could lead to a defect."""
        self.extra_bytes = 1024 * len(self._nodes) + 2**15 * len(self._patterns)

    def node(self, subschema: Plain) -> Node:
        return self._nodes[id(subschema)]

    def defects(self) -> list[str]:
        """What would fail a check that came to it."""
        found = [node.defect for node in self._nodes.values() if node.defect]
        return found + ([f"{LOOP} at {self._loop.place}"] if self._loop else [])

    def _add_document(self, document: Plain, uri: str) -> Node:
        root = self._add(_as_object(document), (), None, uri, is_checked=False)
        self._named.setdefault((uri, ""), root)
        return root

    def _add(
        self, schema: Schema, where: Location, outer: Node | None, base: str, *, is_checked: bool
    ) -> Node:
        if id(schema) in self._nodes:
            return self.node(schema)
        declared, around = declared_dialect(schema), outer.dialect if outer else USUAL
        dialect = declared or around
        if (not is_checked or dialect != around) and (at := dialect.first_mistake(schema)) is not None:
            raise unusable(f"it is not valid JSON Schema at {place_of((*where, *at))}")
        # An embedded schema is named in the way of the dialect around it, as well as in its own.
        names = [reader.specification.id_of(schema) for reader in dict.fromkeys((around, dialect))]
        uris = [urldefrag(urljoin(base, name)).url for name in names if isinstance(name, str)]
        is_standard = declared is not None or (outer is not None and outer.is_standard)
        dynamic_anchors = outer.dynamic_anchors if outer and not uris else {}
        node = Node(schema, where, dialect, is_standard, uris[-1] if uris else base, dynamic_anchors)
        self._nodes[id(schema)] = node
        self._unlinked.append(node)
        self._name(node, uris, is_resource=outer is None or bool(uris))
        for steps, part in list(dialect.subschemas(schema)):
            inner = _as_object(part)
            holder: Plain = schema if len(steps) == 1 else schema[str(steps[0])]
            holder[steps[-1]] = inner
            self._add(inner, (*where, *steps), node, node.base, is_checked=True)
        self._read_terms(node)
        return node

    def _name(self, node: Node, uris: list[str], *, is_resource: bool) -> None:
        schema, draft = node.schema, node.dialect.draft
        for uri in uris:
            self._named.setdefault((uri, ""), node)
        for anchor in node.dialect.specification.anchors_in(schema):
            self._named.setdefault((node.base, anchor.name), node)
        if draft == 2020 and "$dynamicAnchor" in schema:
            node.dynamic_anchors[str(schema["$dynamicAnchor"])] = node
            node.is_target = True
        if draft == 2019 and is_resource and schema.get("$recursiveAnchor"):
            node.dynamic_anchors[""] = node
            node.is_target = True

    def _read_terms(self, node: Node) -> None:
        schema, dialect = node.schema, node.dialect
        keywords = ["$ref"] if dialect.draft <= 7 and "$ref" in schema else list(schema)
        # The `unevaluated` keywords depend on all the others.
        keywords.sort(key=lambda keyword: keyword.startswith("unevaluated"))
        terms = node.terms = {k: schema[k] for k in keywords if dialect.applies(k) and k != "format"}
        for keyword in terms.keys() & {"enum", "const"}:
            values = terms[keyword] if keyword == "enum" else [terms[keyword]]
            node.listed[keyword] = frozenset(token(freeze(value, STORED_LIMITS)) for value in values)
        if "pattern" in terms:
            self._add_pattern(node, terms["pattern"], "pattern")
        for text in terms.get("patternProperties", ()):
            self._add_pattern(node, text, "patternProperties")
        for keyword in terms.keys() & {"type", "disallow"}:
            try:
                for name in listing(terms[keyword]):
                    if isinstance(name, str):
                        dialect.validator.TYPE_CHECKER.is_type(None, name)
            except UndefinedTypeCheck:
                node.defect = f"it names an unknown type at {node.place}"

    def _add_pattern(self, node: Node, text: str, keyword: str) -> None:
        key = text, node.is_standard
        try:
            if key not in self._patterns:
                self._patterns[key] = Pattern(text, is_standard=node.is_standard)
        except ValueError as error:
            place = place_of((*node.where, keyword))
            raise unusable(f"the pattern at {place} cannot be read, since {error}") from None
        node.patterns[text] = self._patterns[key]

    def _link(self, node: Node) -> None:
        for keyword in (keyword for keyword in REFERENCES if keyword in node.terms):
            reference = str(node.terms[keyword])
            if target := self._resolve(reference, node.base):
                node.targets[keyword] = target
                target.is_target = True
            else:
                shown = quote(reference[:SHOWN_CHARACTERS])
                node.defect = f"the $ref {shown} at {node.place} is not in the schema; nothing is fetched"

    def _resolve(self, reference: str, base: str) -> Node | None:
        # `urljoin` would drop a base such as `urn:x`.
        uri, fragment = (base, reference[1:]) if reference[:1] == "#" else urldefrag(urljoin(base, reference))
        if (uri, "") not in self._named and uri in METASCHEMAS:
            self._add_document(thaw(METASCHEMAS.contents(uri)), uri)
        if (root := self._named.get((uri, ""))) is None or not fragment:
            return root
        if not fragment.startswith("/"):
            return self._named.get((root.base, fragment))
        try:
            found = Resource.opaque(root.schema).pointer(fragment, Registry().resolver()).contents
        except (Unresolvable, TypeError, ValueError):
            return None
        if not isinstance(found, dict | bool):
            return None
        # It is new if it lies under a key that is no keyword, such as OpenAPI's `components`.
        where = (*root.where, *fragment.split("/")[1:])
        return self._add(_as_object(found), where, root, root.base, is_checked=False)

    def _applied_in_place(self, node: Node) -> Iterator[Node]:
        # Where a dynamic reference leads depends on the way that the check came.
        yield from [node.targets["$ref"]] if "$ref" in node.targets else []
        for (keyword, *_), part in node.dialect.subschemas(node.schema):
            if keyword in IN_PLACE and ("if" if keyword in ("then", "else") else keyword) in node.terms:
                yield self.node(part)

    def _inner_first(self) -> list[Node]:
        """Each node after those that it applies to the same value. Nodes that lead to a loop are left out."""
        graph = TopologicalSorter({node: list(self._applied_in_place(node)) for node in self._nodes.values()})
        try:
            graph.prepare()
        except CycleError as error:
            self._loop = error.args[1][0]
        order: list[Node] = []
        while ready := graph.get_ready():
            order += ready
            graph.done(*ready)
        return order


def _as_object(schema: Plain) -> Schema:
    return schema if isinstance(schema, dict) else {} if schema else Nothing()
