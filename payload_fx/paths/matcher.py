"""Many patterns matched at once, one step of a walk at a time.

The patterns share a trie. A `Coverage` is a set of its nodes, made only when a walk reaches it,
because the full automaton of a pattern such as `**.a.*.*` is exponential.
"""

from collections import ChainMap
from collections.abc import Collection, Iterable
from typing import TypeAlias

from payload_fx.paths.patterns import Part, Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Location, Segment

_MOST_REMEMBERED = 20_000
_MOST_COPIED = 64


class _Node:
    __slots__ = (
        "children",
        "excludes",
        "excludes_below",
        "grants",
        "grants_below",
        "loops",
        "named",
        "names_index",
    )

    def __init__(self, loops: bool = False) -> None:
        self.loops = loops
        self.children: dict[Part, _Node] = {}
        self.named: dict[Segment, list[_Node]] = {}
        self.names_index = False
        self.grants = self.excludes = self.grants_below = self.excludes_below = 0

    def grow(self, part: Part) -> "_Node":
        if part not in self.children:
            node = self.children[part] = _Node(loops=part is Wildcard.DEEP)
            if not isinstance(part, Wildcard):
                for segment in {part, str(part)}:
                    self.named.setdefault(segment, []).append(node)
                self.names_index |= isinstance(part, int)
        return self.children[part]


_Known: TypeAlias = dict[tuple[frozenset[_Node], int, int], "Coverage"]


class Coverage:
    """What a list of patterns says about one place, and could still say beneath it.

    All its sets of operations are bit masks. Its caches change no answer.
    """

    __slots__ = (
        "_granted",
        "_known",
        "_named",
        "_next",
        "_nodes",
        "_only_keys",
        "_other_index",
        "_other_key",
        "allowed",
        "allowed_throughout",
        "excluded",
        "excluded_below",
        "names",
        "names_index",
        "possible",
    )

    def __init__(self, nodes: frozenset[_Node], granted: int, excluded: int, known: _Known) -> None:
        self._nodes, self._granted, self._known = nodes, granted, known
        self._named = tuple(node.named for node in nodes if node.named)
        self.names = _together(self._named)
        """The keys and indices that some pattern names here. Other keys behave alike, as do other indices."""
        self.names_index = any(node.names_index for node in nodes)
        self._next: dict[Segment, Coverage] = {}
        self._only_keys: frozenset[str] | None = None
        self._other_key: Coverage | None = None
        self._other_index: Coverage | None = None
        granted_below = excluded_below = 0
        for node in nodes:
            granted_below |= node.grants_below
            excluded_below |= node.excludes_below
        self.excluded = excluded
        self.excluded_below = excluded_below
        """Excluded at some place that could lie beneath."""
        self.allowed = granted & ~excluded
        self.allowed_throughout = self.allowed & ~excluded_below
        """Allowed here and at every place that could lie beneath."""
        self.possible = (granted | granted_below) & ~excluded
        """What is not in this mask is allowed neither here nor beneath."""

    def child(self, segment: Segment) -> "Coverage":
        if segment in self.names:
            return self._next.get(segment) or self._step(segment)
        if isinstance(segment, int):
            return self._other_index or self._step(Wildcard.INDEX)
        return self._other_key or self._step(Wildcard.ANY)

    def at(self, at: Location) -> "Coverage":
        coverage = self
        for segment in at:
            if not coverage._nodes:
                break
            coverage = coverage.child(segment)
        return coverage

    def other_index(self) -> "Coverage":
        """The coverage of any list item that no pattern names by number."""
        return self._other_index or self._step(Wildcard.INDEX)

    def other_key(self) -> "Coverage":
        """The coverage of any member that no pattern names."""
        return self._other_key or self._step(Wildcard.ANY)

    def only_keys(self) -> frozenset[str]:
        """The keys, if all that is allowed of an object here is some named members, each of them whole."""
        if self._only_keys is None:
            by_name = not (self.allowed or self.other_key().possible)
            keys = frozenset(name for name in self.names if isinstance(name, str)) if by_name else frozenset()
            are_whole = all(self.child(key).allowed_throughout for key in keys)
            self._only_keys = keys if are_whole else frozenset()
        return self._only_keys

    def named_segments(self) -> set[Segment]:
        """The keys and indices that some pattern names here. All the others behave alike."""
        return {segment for named in self._named for segment in named}

    def named_indices(self) -> set[int]:
        return {segment for segment in self.named_segments() if isinstance(segment, int)}

    def excluded_indices(self) -> set[int]:
        """The indices that an exclusion names by number."""
        return {
            segment
            for named in self._named
            for segment, nodes in named.items()
            if isinstance(segment, int) and any(node.excludes | node.excludes_below for node in nodes)
        }

    def _step(self, segment: Segment | Wildcard) -> "Coverage":
        is_index = segment is Wildcard.INDEX or isinstance(segment, int)
        wildcards = (Wildcard.ANY, Wildcard.INDEX) if is_index else (Wildcard.ANY,)
        reached = [node for node in self._nodes if node.loops]
        for node in self._nodes:
            reached.extend(node.children[wildcard] for wildcard in wildcards if wildcard in node.children)
            if not isinstance(segment, Wildcard):
                reached.extend(node.named.get(segment, ()))
        coverage = _coverage(reached, self._granted, self.excluded, self._known)
        if len(self._known) < _MOST_REMEMBERED:
            if not isinstance(segment, Wildcard):
                self._next[segment] = coverage
            elif is_index:
                self._other_index = coverage
            else:
                self._other_key = coverage
        return coverage


def _together(named: tuple[dict[Segment, list[_Node]], ...]) -> Collection[Segment]:
    """Many names are not copied, since a node after `**` is part of every coverage beneath it."""
    if len(named) == 1:
        return named[0]
    return set().union(*named) if sum(map(len, named)) <= _MOST_COPIED else ChainMap(*named)


def compile_patterns(patterns: Iterable[Pattern]) -> Coverage:
    """The coverage of the root."""
    root = _Node()
    for pattern in patterns:
        grants, excludes = (0, pattern.operations) if pattern.excludes else (pattern.operations, 0)
        node = root
        for part in pattern.stem:
            if not (node.loops and part is Wildcard.DEEP):
                node.grants_below |= grants
                node.excludes_below |= excludes
                node = node.grow(part)
        node.grants |= grants
        node.excludes |= excludes
    return _coverage([root], 0, 0, {})


def _coverage(reached: list[_Node], granted: int, excluded: int, known: _Known) -> Coverage:
    reached += [node.children[Wildcard.DEEP] for node in reached if Wildcard.DEEP in node.children]
    for node in reached:
        granted |= node.grants
        excluded |= node.excludes
    undecided = ~(granted | excluded)
    live = frozenset(node for node in reached if node.excludes_below or node.grants_below & undecided)
    key = (live, granted, excluded)
    coverage = known.get(key) or Coverage(live, granted, excluded, known)
    if len(known) < _MOST_REMEMBERED:
        known[key] = coverage
    return coverage
