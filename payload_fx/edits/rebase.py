"""Carries edits from the payload that they were made for onto the payload as it is now."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from payload_fx.edits.edit import Edit, EditTree, Shift, change, moved_from
from payload_fx.edits.following import Trace
from payload_fx.edits.origin import Current, Handed
from payload_fx.edits.text_follow import Lost
from payload_fx.edits.trail import Versions
from payload_fx.problems import Location
from payload_fx.values import ABSENT, JsonList, JsonMap, Slot, equal, token

OnConflict: TypeAlias = Literal["keep", "overwrite", "fail"]
Cause: TypeAlias = Literal["changed", "deleted", "not_found"]


class Carried(NamedTuple):
    sent: Handed
    edit: Current
    is_forced: bool = False
    """It overwrites someone else's change."""


class Clash(NamedTuple):
    sent: Handed
    cause: Cause
    lost: Lost | None = None
    """For a text edit, why its passage could not be followed."""


TextMerge: TypeAlias = Callable[[Edit, str, Location], str | Lost | None]
"""Is given an edit to a text, what that text is now, and where. It gives the text with both changes."""


class Rebase:
    """The edits for the current payload, and those that met another change. It asks no policy."""

    def __init__(
        self,
        versions: Versions,
        edits: EditTree,
        *,
        overwrite: bool,
        restores: bool,
        appends: Callable[[Edit], bool] = lambda _: False,
        merges: TextMerge = lambda _edit, _text, _at: None,
        keeps_repeats: bool = False,
    ) -> None:
        """`restores` says that added items are old ones that come back, so none may come back twice.

        `appends` tells the edits that only add to the end of a text, and so land whatever it has become.
        `merges` is asked about any other text that someone else has changed too.
        `keeps_repeats` lets an item be inserted where an equal one has just been.
        """
        self._overwrite, self._restores = overwrite, restores
        self._appends, self._merges, self._keeps_repeats = appends, merges, keeps_repeats
        self.carried: list[Carried] = []
        self.clashes: list[Clash] = []
        self.already_made: list[Handed] = []
        """The writes that someone else has made too."""
        self._carry(edits, versions)

    def _carry(self, tree: EditTree, place: Versions) -> None:
        if tree.own is not None:
            self._own(tree.own, place.new, place.at)
        elif isinstance(place.old, JsonMap) and isinstance(place.new, JsonMap):
            for key, branch in tree.children.items():
                self._carry(branch, place.part(key))
        elif isinstance(place.old, JsonList) and isinstance(place.new, JsonList):
            for index, branch in tree.children.items():
                assert isinstance(index, int), "the edits fit the old payload"
                self._in_item(branch, place, index)
            if tree.arrivals:
                self._arrivals(tree, place, len(place.old))
        else:
            self._clash(tree.edits(), "deleted" if place.new is ABSENT else "changed")

    def _own(self, edit: Edit, current: Slot, at: Location) -> None:
        before, after = edit.before, edit.after
        is_created = (before is ABSENT or before is None) and before is not after
        if isinstance(current, str) and isinstance(after, str) and self._appends(edit):
            start = len(before) if isinstance(before, str) else 0
            self._land(edit, change(at, current, current + after[start:]))
        elif equal(current, after):
            self.already_made += [] if equal(current, before) else [Handed(edit)]
        elif equal(current, before):
            self._land(edit, change(at, current, after))
        elif current is ABSENT:
            self._clash([edit], "deleted")
        elif is_created and isinstance(current, JsonMap) and isinstance(after, JsonMap):
            for key, member in after.items():
                self._own(Edit("add", (*edit.at, key), after=member), current.get(key, ABSENT), (*at, key))
        elif is_created and isinstance(current, JsonList) and isinstance(after, JsonList):
            for index, item in enumerate(after):
                sent = Edit("add", (*edit.at, index), after=item)
                self._land(sent, Edit("add", (*at, len(current)), after=item))
        elif not (isinstance(current, str) and isinstance(after, str)):
            self._collide(edit, change(at, current, after))
        elif not isinstance(both := self._merges(edit, current, at), str):
            self._collide(edit, change(at, current, after), both)
        elif both == current:
            self.already_made.append(Handed(edit))
        else:
            self._land(edit, change(at, current, both))

    def _land(self, sent: Edit, edit: Edit) -> None:
        self.carried.append(Carried(Handed(sent), Current(edit)))

    def _collide(self, sent: Edit, forced: Edit, lost: Lost | None = None) -> None:
        self.clashes.append(Clash(Handed(sent), "changed", lost))
        if self._overwrite:
            self.carried.append(Carried(Handed(sent), Current(forced), is_forced=True))

    def _clash(self, edits: Iterable[Edit], cause: Cause) -> None:
        self.clashes += (Clash(Handed(edit), cause) for edit in edits)

    def _in_item(self, tree: EditTree, place: Versions, index: int) -> None:
        now, certainty = place.items.trace(index)
        item = place.part(index)
        are_scalars = not any(isinstance(value, JsonMap | JsonList) for value in (item.old, item.new))
        if now is None:
            if certainty != "sure" or tree.moves or not tree.leaves:
                self._clash(tree.edits(), "deleted" if certainty == "sure" else "not_found")
        elif certainty == "sure" or (certainty == "in_its_place" and are_scalars):
            self._carry(tree, item)
        elif certainty == "unsure":
            self._clash(tree.edits(), "not_found")
        else:
            # The item here may be another, so it is left alone. But the same change twice is no conflict.
            trial = Rebase(item, tree, overwrite=False, restores=False)
            self._clash(tree.edits() if trial.carried or trial.clashes else (), "not_found")

    def _arrivals(self, tree: EditTree, place: Versions, old_length: int) -> None:
        items = place.items
        arrivals: list[tuple[Edit, Edit]] = []
        others: dict[int, Counter[Hashable]] = {}
        for target, edit in sorted(tree.arrivals, key=lambda arrival: arrival[0]):
            gap, source = items.gap(target), moved_from(edit)
            now, certainty = (gap, "sure") if source is None else items.trace(source)
            if gap is None or certainty != "sure":
                self._clash([edit], "not_found")
            elif now is None:
                self._clash([edit], "deleted")
            elif source is not None:
                arrivals.append((edit, Edit("move", (*place.at, now), place.part(source).new, to=gap)))
            elif self._restores and (twin := place.newcomer_like(edit.after)) is not ABSENT:
                self._clash([] if equal(twin, edit.after) else [edit], "changed")
            elif edit.after is not ABSENT:
                # The same insertion made twice counts once. Appended items all land.
                if target < old_length and gap not in others:
                    others[gap] = Counter(
                        map(token, () if self._keeps_repeats else items.added_before(target))
                    )
                if target < old_length and others[gap][same := token(edit.after)]:
                    others[gap][same] -= 1
                else:
                    arrivals.append((edit, Edit("add", (*place.at, gap), after=edit.after)))
        reorders = _reorders([carried for _, carried in arrivals if carried.op == "move"])
        for edit, carried in arrivals:
            if edit.op == "move" and moved_from(edit) in items.moved and reorders:
                self._collide(edit, carried)
            elif edit.op == "add" or reorders:
                self._land(edit, carried)


def _reorders(moves: list[Edit]) -> bool:
    """False when others have already made the same moves."""
    steps = [(move.to or 0, moved_from(move) or 0) for move in moves]
    sources = [source for _, source in steps]
    return Shift(sources, steps).arrived != sources


class Doubted:
    """List items that a reply may have changed otherwise than was read, and that others have touched."""

    def __init__(self, place: Versions | None, indices: Collection[int]) -> None:
        self.indices = indices
        self._gone_members: set[Hashable] | None = None
        """What the items held, if others have deleted them all."""
        if place is not None and all(place.items.trace(index) == Trace(None) for index in indices):
            self._gone_members = {member for index in indices for member in _members(place.part(index).old)}

    def may_be(self, added: Slot, target: int) -> bool:
        """Whether an added item could be one of these, changed.

        Where they are gone, the only harm is to bring one back. An object that stands elsewhere and has
        mostly other content is no such item.
        """
        if self._gone_members is None or target in self.indices or target - 1 in self.indices:
            return True
        members = _members(added)
        return 2 * len(members & self._gone_members) >= len(members)


def _members(item: Slot) -> set[Hashable]:
    return {(key, token(value)) for key, value in item.items()} if isinstance(item, JsonMap) else set()


def are_untouched(versions: Versions, at: Location, indices: Collection[int]) -> bool:
    """Whether these items of a list are as they were, with neighbours still side by side."""
    if (place := versions.find(at)) is None or not isinstance(place.new, JsonList):
        return False
    traced = [(index, place.items.trace(index).now or 0, place.part(index)) for index in sorted(indices)]
    return all(equal(item.old, item.new) for _, _, item in traced) and all(
        m - n == 1 if j - i == 1 else n < m for (i, n, _), (j, m, _) in pairwise(traced)
    )
