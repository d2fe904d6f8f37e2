"""What one agent has been shown, and from which version of the payload.

An agent that reads in parts holds a patchwork: one list as it was a minute ago, and one field as it is now.
`basis.py` uses this record to decide what a reply means. Locations here count from the view's root.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set
from functools import cached_property
from math import inf
from typing import NamedTuple

from attrs import evolve, field, frozen

from payload_fx.access.disclosure import Disclosure
from payload_fx.edits.edit import Edit
from payload_fx.exchange.handoff import Handoff, disclosure_of
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location
from payload_fx.reading.pages import Page
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, equal

_MOST_CHANGES = 32
_MOST_LOOKS = 200


class Version(NamedTuple):
    entry: int
    """The number of the ledger entry that left this payload."""
    handoff: Handoff


def prefixes(at: Location) -> Iterator[Location]:
    return (at[:depth] for depth in range(len(at) + 1))


@frozen(eq=False)
class Look:
    """One read or search, or what the agent knows of its own change."""

    version: Version
    whole: Set[Location]
    opened: Mapping[Location, range] = field(factory=dict)
    """The places of which it showed a range."""
    named: Set[Location] = frozenset()
    """The places of which it gave only the path and the size."""
    is_own: bool = False
    shifted: Set[Location] = frozenset()
    """The lists whose items the agent's own change renumbered. It may count in either way from then on."""

    def covers(self, at: Location) -> bool:
        return not self.whole.isdisjoint(prefixes(at))

    def touches(self, at: Location) -> bool:
        """Whether it showed or named a place, or anything in it."""
        return at in self._holders or self.covers(at)

    def inside(self, at: Location) -> list[Location]:
        """The ways from a place to what was shown whole beneath it."""
        found = (place for place in self.whole if place[: len(at)] == at) if at in self._holders else ()
        return [place[len(at) :] for place in found]

    def replaces(self, older: "Look") -> bool:
        if self.is_own and not older.is_own:
            return False
        return (
            all(self.covers(at) or self.opened.get(at) == span for at, span in older.opened.items())
            and all(self.covers(at) or at in self.named for at in older.named)
            and all(map(self.covers, older.shifted))
            and all(map(self.covers, older.whole))
        )

    @cached_property
    def _holders(self) -> frozenset[Location]:
        return frozenset(
            holder
            for at in (*self.whole, *self.opened, *self.named, *self.shifted)
            for holder in prefixes(at)
        )


@frozen
class Memory:
    looks: tuple[Look, ...] = ()
    """The latest first."""
    is_partial: bool = False
    """The model may have read more than this, as before a restart."""
    has_forgotten: bool = False
    """It did read more, and the oldest looks were dropped."""
    steady_since: float = inf
    """From this entry to the latest look only the agent itself wrote, and no list item left its index."""

    @classmethod
    def of_view(cls, version: Version) -> "Memory":
        return cls((Look(version, {()}),))

    @property
    def latest(self) -> Version | None:
        return self.looks[0].version if self.looks else None

    def since(self, entry: int) -> "Memory":
        kept = tuple(look for look in self.looks if look.version.entry >= entry)
        return evolve(self, looks=kept, has_forgotten=self.has_forgotten or len(kept) < len(self.looks))

    def after_reading(self, version: Version, page: Page) -> "Memory":
        look = Look(version, frozenset(page.whole), page.opened, frozenset(page.named))
        return self._with(look, version.handoff.payload)

    def after_change(self, outcome: Outcome, landed: Version) -> "Memory":
        """The agent knows what it wrote, where that landed just as it was sent."""
        before = Disclosure(outcome.before, disclosure_of(landed.handoff).guard)
        start = len(before.scope)
        aimed = [source.at for source in outcome.origins or outcome.edits]
        pairs = zip(outcome.edits, aimed, strict=True)
        edits = [(e, at) for e, at in pairs if len(e.at) >= start and not before.hides(e.at)]
        shifted = {edit.at[start:-1] for edit, _ in edits if len(edit.at) > start and _shifts(edit, outcome)}
        written, named, appended = set[Location](), set[Location](), defaultdict[Location, int](int)
        for edit, at in edits:
            place = edit.at[start:]
            if at == edit.at and shifted.isdisjoint(prefixes(place)):
                if edit.op == "add" and place and isinstance(index := place[-1], int):
                    appended[place] += 1
                    place = (*place[:-1], index + appended[place] - 1)
                (written if self._knows(edit, place, outcome) else named).add(place)
        look = Look(landed, written, named=named, is_own=True, shifted=shifted)
        is_steady = not any(
            isinstance(e.before, JsonMap | JsonList) or _shifts(e, outcome) for e in outcome.edits
        )
        return self._with(look, outcome.before if is_steady else ABSENT)._without_old_changes()

    def _without_old_changes(self) -> "Memory":
        """Of an old change it keeps only which lists it grew or renumbered, so that a step's cost is bounded.

        That is safe: writing to such a place again, unread, is then a conflict or is refused.
        """
        old = {*[look for look in self.looks if look.is_own][_MOST_CHANGES:]}
        kept, known = [], set[Location]()
        for look in self.looks:
            if look not in old:
                kept.append(look)
                continue
            lists = {*look.shifted, *(at[:-1] for at in look.whole if at and isinstance(at[-1], int))}
            if lists - known:
                kept.append(Look(look.version, frozenset(), is_own=True, shifted=lists))
                known |= lists
        return evolve(self, looks=tuple(kept))

    def _knows(self, edit: Edit, at: Location, outcome: Outcome) -> bool:
        """A text can land with more in it than the agent has seen: unread, merged in or put back."""
        if not (isinstance(edit.before, str) and isinstance(edit.after, str)):
            return True
        handed = outcome.before if outcome.handed is ABSENT else outcome.handed
        if not equal(value_at(handed, edit.at), edit.before) or any(
            w.partly and not w.blind for w in outcome.withheld
        ):
            return False
        last = next((look for look in self.looks if look.touches(at) and at not in look.named), None)
        return last is None or last.covers(at)

    def _with(self, look: Look, numbered_as: Slot) -> "Memory":
        """`numbered_as` is a payload whose list items have the same indices in the look's version."""
        if not (look.whole or look.opened or look.named or look.shifted):
            return self
        looks = (look, *(older for older in self.looks if not look.replaces(older)))
        # Each look keeps a version alive. But `depends_on` must hold for a read however old it is.
        kept = looks if disclosure_of(look.version.handoff).guard.depends.patterns else looks[:_MOST_LOOKS]
        steady_since: float = look.version.entry
        if self.latest and self.latest.handoff.payload is numbered_as:
            steady_since = min(self.steady_since, self.latest.entry)
        return evolve(
            self,
            looks=kept,
            has_forgotten=self.has_forgotten or len(kept) < len(looks),
            steady_since=steady_since,
        )


def _shifts(edit: Edit, outcome: Outcome) -> bool:
    items = value_at(outcome.before, edit.at[:-1])
    is_appended = edit.op == "add" and isinstance(items, JsonList) and edit.at[-1] == len(items)
    return edit.is_on_item and edit.op != "update" and not is_appended
