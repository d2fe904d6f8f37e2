"""The trie that a list of patterns shares, and one step through it. `matcher.py` gives the verdicts."""

from collections.abc import Callable, Collection
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from attrs import define, field

from payload_fx.paths.patterns import Part, Pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Segment
from payload_fx.values import ABSENT, Slot

Chooser: TypeAlias = Callable[[Select], bool]
"""Stands in for an item that is not at hand, and says which selectors it passes."""


class Mask(NamedTuple):
    kept: int
    """How many last characters of a scalar stay in sight."""
    shortest: int
    """The least length at which any do."""

    def under(self, other: "Mask | None") -> "Mask":
        return self if other is None else Mask(min(self.kept, other.kept), max(self.shortest, other.shortest))


@define(eq=False)
class Node:
    part: Part | None = None
    children: dict[Part, "Node"] = field(factory=dict)
    named: dict[Segment, list["Node"]] = field(factory=dict)
    names_index: bool = False
    selecting: dict[Select, "Node"] = field(factory=dict)
    ending: list[int] = field(factory=list)
    """The positions of the patterns whose stem ends here."""
    grants: int = 0
    excludes: int = 0
    grants_below: int = 0
    excludes_below: int = 0
    mask: Mask | None = None
    masks_below: bool = False

    def grow(self, part: Part) -> "Node":
        if part is self.part is Wildcard.DEEP:
            return self
        if part not in self.children:
            node = self.children[part] = Node(part)
            if isinstance(part, Select):
                self.selecting[part] = node
            name = part.only if isinstance(part, Select) else part
            if isinstance(name, str | int):
                for segment in {name, str(name)}:
                    self.named.setdefault(segment, []).append(node)
                self.names_index |= isinstance(name, int)
        return self.children[part]


def step(nodes: Collection[Node], segment: Segment | Wildcard, item: Slot | Chooser = ABSENT) -> set[Node]:
    """The nodes that one more segment leads to. A wildcard stands for a key or index that nothing names."""
    is_index = segment is Wildcard.INDEX or isinstance(segment, int)
    wildcards = (Wildcard.ANY, Wildcard.INDEX) if is_index else (Wildcard.ANY,)
    reached = {node for node in nodes if node.part is Wildcard.DEEP}
    for node in nodes:
        reached.update(node.children[wildcard] for wildcard in wildcards if wildcard in node.children)
        if not isinstance(segment, Wildcard):
            reached.update(n for n in node.named.get(segment, ()) if not isinstance(n.part, Select))
        if item is not ABSENT:
            selecting = node.selecting.items()
            reached.update(
                below for select, below in selecting if select.is_for(segment) and passes(item, select)
            )
    return with_deep(reached)


def passes(item: Slot | Chooser, select: Select) -> bool:
    return item(select) if callable(item) else select.holds(item)


def any_item(_: Select) -> bool:
    return True


def at_best(select: Select) -> bool:
    """An item that every grant selects, and nothing that restricts."""
    return not select.in_doubt


def at_worst(select: Select) -> bool:
    return select.in_doubt


def with_deep(nodes: set[Node]) -> set[Node]:
    """`**` also matches no segment at all."""
    return nodes | {node.children[Wildcard.DEEP] for node in nodes if Wildcard.DEEP in node.children}


def insert(trie: Node, pattern: Pattern, position: int) -> list[Node]:
    """Add a pattern to the trie, and give the nodes along it, the root first."""
    grants, excludes = (0, pattern.operations) if pattern.excludes else (pattern.operations, 0)
    trail = list(accumulate(pattern.stem, Node.grow, initial=trie))
    end = trail[-1]
    for node in set(trail) - {end}:
        node.grants_below |= grants
        node.excludes_below |= excludes
    end.grants |= grants
    end.excludes |= excludes
    end.ending.append(position)
    return trail


def insert_mask(trie: Node, pattern: Pattern, kept: int) -> list[Node]:
    *above, end = trail = list(accumulate(pattern.stem, Node.grow, initial=trie))
    for node in above:
        node.masks_below = True
    end.mask = Mask(kept, 2 * kept).under(end.mask)
    return trail
