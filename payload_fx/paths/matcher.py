"""The one matcher: many patterns at once, one step of a walk at a time.

The patterns share a trie, and a place is matched by the set of nodes that its segments lead to. A `Coverage`
is such a set with its verdicts worked out. It is made only when a walk reaches it, because the full automaton
of a pattern such as `**.a.*.*` is exponential.
"""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import accumulate, pairwise

from attrs import define, field

from payload_fx.paths.lookup import parts_of
from payload_fx.paths.patterns import Part, Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.problems import Location, Segment
from payload_fx.values import Json

_MOST_COPIED = 64
# Memory, in bytes: rough sizes of a node or a state, of an entry in one, and of all the states of one list.
_OBJECT, _ENTRY, _MOST_FOR_STATES = 900, 80, 32 * 2**20


@define(eq=False)
class _Node:
    part: Part | None = None
    children: dict[Part, "_Node"] = field(factory=dict)
    named: dict[Segment, list["_Node"]] = field(factory=dict)
    names_index: bool = False
    ending: list[int] = field(factory=list)
    """The positions of the patterns whose stem ends here."""
    grants: int = 0
    excludes: int = 0
    grants_below: int = 0
    excludes_below: int = 0

    def grow(self, part: Part) -> "_Node":
        if part is self.part is Wildcard.DEEP:
            return self
        if part not in self.children:
            node = self.children[part] = _Node(part)
            if not isinstance(part, Wildcard):
                for segment in {part, str(part)}:
                    self.named.setdefault(segment, []).append(node)
                self.names_index |= isinstance(part, int)
        return self.children[part]


def _step(nodes: Collection[_Node], segment: Part) -> set[_Node]:
    """The nodes that one more segment leads to. A wildcard stands for a key or index that nothing names."""
    is_index = segment is Wildcard.INDEX or isinstance(segment, int)
    wildcards = (Wildcard.ANY, Wildcard.INDEX) if is_index else (Wildcard.ANY,)
    reached = {node for node in nodes if node.part is Wildcard.DEEP}
    for node in nodes:
        reached.update(node.children[wildcard] for wildcard in wildcards if wildcard in node.children)
        if not isinstance(segment, Wildcard):
            reached.update(node.named.get(segment, ()))
    return _with_deep(reached)


def _with_deep(nodes: set[_Node]) -> set[_Node]:
    """`**` also matches no segment at all."""
    return nodes | {node.children[Wildcard.DEEP] for node in nodes if Wildcard.DEEP in node.children}


class Rules:
    """One list of patterns, compiled. `root` gives their joint verdicts, and the methods tell them apart."""

    def __init__(self, patterns: Iterable[Pattern], on_growth: Callable[[int], object] | None = None) -> None:
        """`on_growth` is told how many bytes each newly remembered state or step takes."""
        self.patterns, trie = tuple(patterns), _Node()
        self._trails = [_insert(trie, pattern, position) for position, pattern in enumerate(self.patterns)]
        self._start = _with_deep({trie})
        self.size = _OBJECT * (3 + len(self.patterns) + len(set().union(*self._trails)))
        self.root = _States(on_growth).of(self._start, 0, 0)

    def _walk(self, at: Location) -> list[set[_Node]]:
        """The nodes reached at each depth, from the root down to the place."""
        reached = [self._start]
        for segment in at:
            reached.append(_step(reached[-1], segment))
        return reached

    def matching(self, at: Location) -> list[int]:
        """The positions of the patterns whose stem matches this very place."""
        return [position for node in self._walk(at)[-1] for position in node.ending]

    def deciding(self, at: Location, operations: int, *, excludes: bool) -> str:
        """Of the exclusions or grants that cover a place, the least, so that their order does not show."""
        covering = (self.patterns[n] for node in set().union(*self._walk(at)) for n in node.ending)
        return min(str(p) for p in covering if p.excludes == excludes and p.operations & operations)

    def inside(self, at: Location) -> Iterator[tuple[Pattern, Pattern]]:
        """Each pattern that covers anything in a place, with what it comes to relative to that place."""
        walk = self._walk(at)
        passed = set().union(*walk)
        for pattern, trail in zip(self.patterns, self._trails, strict=True):
            if trail[-1] in passed:
                yield pattern, Pattern((Wildcard.ANY,), pattern.operations, pattern.excludes)
                continue
            for n, part in enumerate(pattern.stem):
                # What follows a `**` is covered by the pattern that still starts with it.
                if trail[n].part is not Wildcard.DEEP and trail[n + (part is Wildcard.DEEP)] in walk[-1]:
                    yield pattern, Pattern(pattern.parts[n:], pattern.operations, pattern.excludes)

    def dead_ends(self, payload: Json) -> Iterator[tuple[Part | None, list[Json]] | None]:
        """For each pattern that matches nothing: the part that fails, and the values that it was tried on."""
        found: dict[_Node, list[Json]] = {}
        pending, visited = [(payload, self._start)], set()
        while pending:
            value, nodes = pending.pop()
            if nodes and (visit := (id(value), frozenset(nodes))) not in visited:
                visited.add(visit)
                for node in nodes:
                    found.setdefault(node, []).append(value)
                pending += ((member, _step(nodes, segment)) for segment, member in parts_of(value))
        for trail in self._trails:
            yield next(((b.part, found[a]) for a, b in pairwise(trail) if b not in found), None)


def _insert(trie: _Node, pattern: Pattern, position: int) -> list[_Node]:
    """Add a pattern to the trie, and give the nodes along it, the root first."""
    grants, excludes = (0, pattern.operations) if pattern.excludes else (pattern.operations, 0)
    trail = list(accumulate(pattern.stem, _Node.grow, initial=trie))
    end = trail[-1]
    for node in set(trail) - {end}:
        node.grants_below |= grants
        node.excludes_below |= excludes
    end.grants |= grants
    end.excludes |= excludes
    end.ending.append(position)
    return trail


class _States:
    """The coverages of one list that are remembered. Once they fill their room, others are made each time."""

    def __init__(self, on_growth: Callable[[int], object] | None) -> None:
        self._known: dict[tuple[frozenset[_Node], int, int], Coverage] = {}
        self._room, self._on_growth = _MOST_FOR_STATES, on_growth

    def take_room(self, size: int) -> bool:
        if self._room <= 0:
            return False
        self._room -= size
        if self._on_growth:
            self._on_growth(size)
        return True

    def of(self, reached: set[_Node], granted: int, excluded: int) -> "Coverage":
        for node in reached:
            granted |= node.grants
            excluded |= node.excludes
        undecided = ~(granted | excluded)
        live = frozenset(node for node in reached if node.excludes_below or node.grants_below & undecided)
        if (coverage := self._known.get(key := (live, granted, excluded))) is None:
            coverage = Coverage(*key, self)
            if self.take_room(_OBJECT + _ENTRY * (len(live) + min(len(coverage.names), _MOST_COPIED))):
                self._known[key] = coverage
        return coverage


class Coverage:
    """What a list of patterns says about one place, and could still say beneath it.

    All its sets of operations are bit masks. Its caches change no answer.
    """

    def __init__(self, nodes: frozenset[_Node], granted: int, excluded: int, states: _States) -> None:
        self._nodes, self._granted, self._states = nodes, granted, states
        self.names = _together([node.named for node in nodes if node.named])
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
            return self._next.get(segment) or self._after(segment)
        if isinstance(segment, int):
            return self._other_index or self._after(Wildcard.INDEX)
        return self._other_key or self._after(Wildcard.ANY)

    def at(self, at: Location) -> "Coverage":
        coverage = self
        for segment in at:
            if not coverage._nodes:
                break
            coverage = coverage.child(segment)
        return coverage

    def other_index(self) -> "Coverage":
        """The coverage of any list item that no pattern names by number."""
        return self._other_index or self._after(Wildcard.INDEX)

    def other_key(self) -> "Coverage":
        """The coverage of any member that no pattern names."""
        return self._other_key or self._after(Wildcard.ANY)

    def only_keys(self) -> frozenset[str]:
        """The keys, if all that is allowed of an object here is some named members, each of them whole."""
        if self._only_keys is None:
            by_name = not (self.allowed or self.other_key().possible)
            keys = frozenset(name for name in self.names if isinstance(name, str)) if by_name else frozenset()
            are_whole = all(self.child(key).allowed_throughout for key in keys)
            is_kept = are_whole and self._states.take_room(_ENTRY * len(keys))
            self._only_keys = keys if is_kept else frozenset()
        return self._only_keys

    def named_indices(self) -> set[int]:
        return {segment for segment in self.names if isinstance(segment, int)}

    def excluded_indices(self) -> set[int]:
        """The indices that an exclusion names by number."""
        named = ((part, below) for node in self._nodes for part, below in node.children.items())
        return {n for n, below in named if isinstance(n, int) and below.excludes | below.excludes_below}

    def _after(self, segment: Part) -> "Coverage":
        coverage = self._states.of(_step(self._nodes, segment), self._granted, self.excluded)
        if not self._states.take_room(_ENTRY):
            return coverage
        if segment is Wildcard.INDEX:
            self._other_index = coverage
        elif isinstance(segment, Wildcard):
            self._other_key = coverage
        else:
            # Filed under the pattern's own string, so that no key of a payload is kept alive.
            name = next(node.named[segment][0].part for node in self._nodes if segment in node.named)
            self._next[segment if isinstance(segment, int) else str(name)] = coverage
        return coverage


def _together(named: list[dict[Segment, list[_Node]]]) -> Collection[Segment]:
    """Many names are not copied, since a node after `**` is part of every coverage beneath it."""
    if len(named) == 1:
        return named[0]
    return set().union(*named) if sum(map(len, named)) <= _MOST_COPIED else ChainMap(*named)
