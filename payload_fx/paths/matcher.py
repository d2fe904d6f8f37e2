"""The one matcher: many patterns at once, one step of a walk at a time.

The patterns share a trie, and a place is matched by the set of nodes that its segments lead to. A `Coverage`
is such a set with its verdicts worked out. It is made only when a walk reaches it, because the full automaton
of a pattern such as `**.a.*.*` is exponential.

A selector is a step that depends on the item, so a step is given the item as well as its key or index.
"""

from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise

from payload_fx.paths.lookup import child, parts_of
from payload_fx.paths.patterns import APPEND, Part, Pattern
from payload_fx.paths.selectors import Select
from payload_fx.paths.syntax import Wildcard
from payload_fx.paths.trie import Chooser, Mask, Node, any_item, insert, insert_mask, passes, step, with_deep
from payload_fx.problems import Location, Segment
from payload_fx.values import ABSENT, Json, JsonMap, Slot

_MOST_COPIED = 64
# Memory, in bytes: rough sizes of a node or a state, of an entry in one, and of all the states of one list.
_OBJECT, _ENTRY, _MOST_FOR_STATES = 900, 80, 32 * 2**20


class Rules:
    """One list of patterns, compiled. `root` gives their joint verdicts, and the methods tell them apart."""

    def __init__(
        self,
        patterns: Iterable[Pattern],
        on_growth: Callable[[int], object] | None = None,
        masks: Iterable[tuple[Pattern, int]] = (),
    ) -> None:
        """`on_growth` is told how many bytes each newly remembered state or step takes.

        Each of the `masks` has the number of characters that it leaves in sight.
        """
        self.patterns, self.masks, trie = tuple(patterns), tuple(masks), Node()
        self._trails = [insert(trie, pattern, position) for position, pattern in enumerate(self.patterns)]
        masked = [insert_mask(trie, pattern, kept) for pattern, kept in self.masks]
        self._start, nodes = with_deep({trie}), set().union(*self._trails, *masked)
        self.size = _OBJECT * (3 + len(self.patterns) + len(nodes))
        self.has_selectors = any(node.selecting for node in nodes)
        self.has_append = any(pattern.operations & APPEND for pattern in self.patterns)
        self.root = _States(on_growth).of(self._start, 0, 0, None)

    def at(self, at: Location, payload: Slot) -> "Coverage":
        """The coverage of a place in this payload."""
        return self.root.at(at, payload if self.has_selectors else ABSENT)

    def _walk(self, at: Location, items: Sequence[Slot | Chooser] = ()) -> list[set[Node]]:
        """The nodes reached at each depth, from the root down to the place. `items` are those on the way."""
        reached = [self._start]
        for depth, segment in enumerate(at):
            reached.append(step(reached[-1], segment, items[depth] if items else ABSENT))
        return reached

    def matching(self, at: Location) -> list[int]:
        """The positions of the patterns whose stem matches this very place."""
        return [position for node in self._walk(at)[-1] for position in node.ending]

    def deciding(
        self, at: Location, operations: int, items: Sequence[Slot | Chooser], *, excludes: bool
    ) -> str | None:
        """Of the exclusions or grants that cover a place, the least, so that their order does not show."""
        covering = (self.patterns[n] for node in set().union(*self._walk(at, items)) for n in node.ending)
        deciding = (p for p in covering if p.excludes == excludes and p.operations & operations)
        return min(map(str, deciding), default=None)

    def inside(self, at: Location, items: Sequence[Slot | Chooser] = ()) -> Iterator[tuple[Pattern, Pattern]]:
        """Each pattern that covers anything in a place, with what it comes to relative to that place.

        Without the `items` on the way to it, the place is taken to pass their selectors.
        """
        walk = self._walk(at, items or [any_item] * len(at))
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
        found: dict[Node, list[Json]] = {}
        pending, visited = [(payload, self._start)], set()
        while pending:
            value, nodes = pending.pop()
            if nodes and (visit := (id(value), frozenset(nodes))) not in visited:
                visited.add(visit)
                for node in nodes:
                    found.setdefault(node, []).append(value)
                pending += (
                    (member, step(nodes, segment, _has_fields(member))) for segment, member in parts_of(value)
                )
        for trail in self._trails:
            yield next(((b.part, found[a]) for a, b in pairwise(trail) if b not in found), None)


def _has_fields(item: Json) -> Chooser:
    """No item of a sample need pass a selector, but one should have its fields."""
    return lambda select: isinstance(item, JsonMap) and all(key in item for key in select.keys)


class _States:
    """The coverages of one list that are remembered. Once they fill their room, others are made each time."""

    def __init__(self, on_growth: Callable[[int], object] | None) -> None:
        self._known: dict[tuple[frozenset[Node], int, int, int, Mask | None], Coverage] = {}
        self._room, self._on_growth = _MOST_FOR_STATES, on_growth

    def take_room(self, size: int) -> bool:
        if self._room <= 0:
            return False
        self._room -= size
        if self._on_growth:
            self._on_growth(size)
        return True

    def of(self, reached: Collection[Node], granted: int, excluded: int, mask: Mask | None) -> "Coverage":
        lasting = granted
        for node in reached:
            granted |= node.grants
            # `notes[author="a"]:append` is about new notes, and not about what is inside the old ones.
            lasting |= node.grants & ~APPEND if isinstance(node.part, Select) else node.grants
            excluded |= node.excludes
            if node.mask is not None:
                mask = node.mask.under(mask)
        undecided = ~(granted & ~APPEND | excluded)
        live = frozenset(
            n for n in reached if n.excludes_below or n.masks_below or n.grants_below & undecided
        )
        if (coverage := self._known.get(key := (live, granted, lasting, excluded, mask))) is None:
            coverage = Coverage(*key, self)
            if self.take_room(_OBJECT + _ENTRY * (len(live) + min(len(coverage.names), _MOST_COPIED))):
                self._known[key] = coverage
        return coverage


class Coverage:
    """What a list of patterns says about one place, and could still say beneath it.

    All its sets of operations are bit masks. Its caches change no answer.
    """

    def __init__(
        self,
        nodes: frozenset[Node],
        granted: int,
        lasting: int,
        excluded: int,
        mask: Mask | None,
        states: _States,
    ) -> None:
        """`lasting` are the grants that hold beneath this place too."""
        self._nodes, self._lasting, self._states = nodes, lasting, states
        self.mask = mask
        self.selectors = tuple({select: None for node in nodes for select in node.selecting})
        """Those that tell the items of this place apart."""
        self._by_selectors: dict[tuple[object, ...], Coverage] = {}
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
        self.grows = bool(lasting & APPEND)
        """Whether `:append` is granted on what this place holds, and not only for making it."""
        self.excluded = excluded
        self.excluded_below = excluded_below
        """Excluded at some place that could lie beneath."""
        self.allowed = granted & ~excluded
        self.may_mask = mask is not None or any(node.masks_below for node in nodes)
        self.allowed_throughout = 0 if self.may_mask else self.allowed & ~excluded_below & ~APPEND
        """Allowed here and at every place that could lie beneath, with no mask."""
        self.possible = (granted | granted_below) & ~excluded
        """What is not in this mask is allowed neither here nor beneath."""

    def appends(self, implied_by: int) -> bool:
        """Whether a list may grow at its end (`ADD` includes that), or a text (`UPDATE` does)."""
        return bool(self.allowed & (APPEND | implied_by)) and not self.excluded & (APPEND | implied_by)

    def granting(self, operations: int) -> "Coverage":
        """This place, as if one more pattern granted it these."""
        return self._states.of(self._nodes, self._lasting | operations, self.excluded, self.mask)

    def child(self, segment: Segment, item: Slot | Chooser = ABSENT) -> "Coverage":
        """`item` is what the selectors look at."""
        if self.selectors and any(passed := [passes(item, select) for select in self.selectors]):
            return self._selected(segment, item, passed)
        if segment in self.names:
            return self._next.get(segment) or self._after(segment)
        if isinstance(segment, int):
            return self._other_index or self._after(Wildcard.INDEX)
        return self._other_key or self._after(Wildcard.ANY)

    def at(self, at: Location, held: Slot | Chooser = ABSENT) -> "Coverage":
        """`held` is the value of this place, in which the selectors on the way find their items."""
        coverage = self
        for segment in at:
            if not (coverage._nodes or coverage.allowed & APPEND):
                break
            if held is not ABSENT and not callable(held):
                held = child(held, segment)
            coverage = coverage.child(segment, held)
        return coverage

    def other_index(self) -> "Coverage":
        """The coverage of any list item that no pattern names by number, and no selector picks."""
        return self._other_index or self._after(Wildcard.INDEX)

    def other_key(self) -> "Coverage":
        """The coverage of any member that no pattern names, and no selector picks."""
        return self._other_key or self._after(Wildcard.ANY)

    def only_keys(self) -> frozenset[str]:
        """The keys, if all that is allowed of an object here is some named members, each of them whole."""
        if self._only_keys is None:
            by_name = not (self.allowed or self.selectors or self.other_key().possible)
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

    def _stepped(self, segment: Segment | Wildcard, item: Slot | Chooser = ABSENT) -> "Coverage":
        # Leave to append to a list is no leave to append to what its items hold.
        is_index = segment is Wildcard.INDEX or isinstance(segment, int)
        granted = self._lasting & ~APPEND if is_index else self._lasting
        return self._states.of(step(self._nodes, segment, item), granted, self.excluded, self.mask)

    def _selected(self, segment: Segment, item: Slot | Chooser, passed: list[bool]) -> "Coverage":
        kind = type(segment), self._name(segment) if segment in self.names else None, *passed
        if (coverage := self._by_selectors.get(kind)) is None:
            coverage = self._stepped(segment, item)
            if self._states.take_room(_ENTRY * len(kind)):
                self._by_selectors[kind] = coverage
        return coverage

    def _name(self, segment: Segment) -> Segment:
        """The pattern's own string for a key, so that no cache keeps a key of a payload alive."""
        name = next(node.named[segment][0].part for node in self._nodes if segment in node.named)
        return segment if isinstance(segment, int) else str(name.only if isinstance(name, Select) else name)

    def _after(self, segment: Segment | Wildcard) -> "Coverage":
        coverage = self._stepped(segment)
        if not self._states.take_room(_ENTRY):
            return coverage
        if segment is Wildcard.INDEX:
            self._other_index = coverage
        elif isinstance(segment, Wildcard):
            self._other_key = coverage
        else:
            self._next[self._name(segment)] = coverage
        return coverage


def _together(named: list[dict[Segment, list[Node]]]) -> Collection[Segment]:
    """Many names are not copied, since a node after `**` is part of every coverage beneath it."""
    if len(named) == 1:
        return named[0]
    return set().union(*named) if sum(map(len, named)) <= _MOST_COPIED else ChainMap(*named)
