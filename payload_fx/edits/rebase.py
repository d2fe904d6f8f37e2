"""Carrying edits from the payload that they were made for onto the payload as it is now."""

from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Literal, NamedTuple, TypeAlias

from payload_fx.edits.align import Following, IdentityKeys
from payload_fx.edits.edit import Edit, EditTree, Shift, arrange, change, moved_from
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, equal, token

OnConflict: TypeAlias = Literal["keep", "overwrite", "fail"]
Cause: TypeAlias = Literal["changed", "deleted", "not_found"]


class Clash(NamedTuple):
    edit: Edit
    cause: Cause
    forced_at: Location | None = None
    """The place of the carried edit that overwrites the other change, if there is one."""


def rebase(
    base: Json, current: Json, edits: Iterable[Edit], identity_keys: IdentityKeys, *, overwrite: bool
) -> tuple[list[Edit], list[Clash]]:
    """The edits for the current payload, and those that met another change. It asks no policy."""
    carrier = _Carrier(identity_keys, overwrite)
    carrier.carry(arrange(edits), base, current, ())
    return carrier.carried, carrier.clashes


class _Carrier:
    """Throughout, `at` is a place in the current payload."""

    def __init__(self, identity_keys: IdentityKeys, overwrite: bool) -> None:
        self._identity_keys, self._overwrite = identity_keys, overwrite
        self.carried: list[Edit] = []
        self.clashes: list[Clash] = []

    def carry(self, tree: EditTree, base: Slot, current: Slot, at: Location) -> None:
        if tree.own is not None:
            self._own(tree.own, current, at)
        elif isinstance(base, JsonMap) and isinstance(current, JsonMap):
            for segment, branch in tree.children.items():
                key = str(segment)
                self.carry(branch, base.get(key, ABSENT), current.get(key, ABSENT), (*at, key))
        elif isinstance(base, JsonList) and isinstance(current, JsonList):
            if tree.children or tree.arrivals:
                self._in_list(tree, base, current, at)
        else:
            self._clash(tree, "deleted" if current is ABSENT else "changed")

    def _own(self, edit: Edit, current: Slot, at: Location) -> None:
        before, after = edit.before, edit.after
        if equal(current, after):
            return
        is_created = before is ABSENT or before is None
        if equal(current, before):
            self.carried.append(change(at, current, after))
        elif current is ABSENT:
            self.clashes.append(Clash(edit, "deleted"))
        elif is_created and isinstance(current, JsonMap) and isinstance(after, JsonMap):
            for key, member in after.items():
                self._own(Edit("add", (*edit.at, key), after=member), current.get(key, ABSENT), (*at, key))
        elif is_created and isinstance(current, JsonList) and isinstance(after, JsonList):
            self.carried += (Edit("add", (*at, len(current)), after=item) for item in after)
        else:
            self._collide(edit, change(at, current, after))

    def _collide(self, edit: Edit, forced: Edit) -> None:
        self.clashes.append(Clash(edit, "changed", forced.at if self._overwrite else None))
        if self._overwrite:
            self.carried.append(forced)

    def _clash(self, tree: EditTree, cause: Cause) -> None:
        self.clashes += (Clash(edit, cause) for edit in tree.edits())

    def _in_list(self, tree: EditTree, base: JsonList, current: JsonList, at: Location) -> None:
        following = Following(base, current, self._identity_keys(at))
        for index, branch in tree.children.items():
            assert isinstance(index, int), "the edits fit the base"
            now, is_sure = following.trace(index)
            if now is not None and (is_sure or _are_scalars(base[index], current[now])):
                self.carry(branch, base[index], current[now], (*at, now))
            elif now is not None:
                self._unless_already_made(branch, base[index], current[now])
            elif not (is_sure and branch.own is not None and branch.own.op == "delete"):
                self._clash(branch, "deleted" if is_sure else "not_found")
        self._arrivals(tree, base, current, at, following)

    def _unless_already_made(self, tree: EditTree, base: Json, stand_in: Json) -> None:
        """The item here may be another, so it is left alone. But the same change twice is no conflict."""
        trial = _Carrier(self._identity_keys, overwrite=False)
        trial.carry(tree, base, stand_in, ())
        if trial.carried or trial.clashes:
            self._clash(tree, "not_found")

    def _arrivals(
        self, tree: EditTree, base: JsonList, current: JsonList, at: Location, following: Following
    ) -> None:
        arrivals: list[tuple[Edit, Edit]] = []
        others: dict[int, Counter[Hashable]] = {}
        for target, edit in sorted(tree.arrivals, key=lambda arrival: arrival[0]):
            gap = following.gap(target)
            if (source := moved_from(edit)) is not None:
                now, is_sure = following.trace(source)
                if now is not None and is_sure:
                    arrivals.append((edit, Edit("move", (*at, now), before=current[now], to=gap)))
                else:
                    self.clashes.append(Clash(edit, "deleted" if is_sure else "not_found"))
                continue
            if target < len(base) and edit.after is not ABSENT:
                if gap not in others:
                    others[gap] = Counter(map(token, following.added_before(target)))
                if others[gap][twin := token(edit.after)]:
                    others[gap][twin] -= 1
                    continue
            arrivals.append((edit, Edit("add", (*at, gap), after=edit.after)))
        reorders = _reorders([carried for _, carried in arrivals if carried.op == "move"])
        for edit, carried in arrivals:
            if edit.op == "move" and moved_from(edit) in following.moved and reorders:
                self._collide(edit, carried)
            elif edit.op == "add" or reorders:
                self.carried.append(carried)


def _are_scalars(*values: Json) -> bool:
    return not any(isinstance(value, JsonMap | JsonList) for value in values)


def _reorders(moves: list[Edit]) -> bool:
    """False when others have already made the same moves."""
    steps = [(move.to or 0, moved_from(move) or 0) for move in moves]
    sources = [source for _, source in steps]
    return Shift(sources, steps).arrived != sources
