"""What each bucket of a request says about one place, and how that spreads to the places inside it."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from payload_fx.access.disclosure import Seen
from payload_fx.edits.align import align
from payload_fx.edits.identity import find_identity, identity_of, keeps_identity
from payload_fx.paths.lookup import child, fit
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, NoteCode, Segment
from payload_fx.replies.dialects import INDEX_ON_OBJECT, is_index_on_object
from payload_fx.replies.intents import MARKER, SHORT_MARKER, Insert, Move, Note, without_markers
from payload_fx.replies.request.wire import NEW, REMOVE, REPLACE, UPDATE
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Slot, make_map

MARKERS = (MARKER, SHORT_MARKER)


class Claim(NamedTuple):
    bucket: str
    value: Json
    rest: Location = ()
    """The path that is still to go before the value's own place."""

    @property
    def deletes(self) -> bool:
        if self.rest or self.bucket == NEW:
            return False
        return is_marker(self.value) or (self.bucket == REMOVE and self.value is True)


def is_marker(value: Json) -> bool:
    return isinstance(value, str) and value in MARKERS


def addresses_items(value: Json) -> bool:
    return isinstance(value, JsonMap) and all(as_index(key) is not None for key in value)


class _Entry(NamedTuple):
    """A claim on one item of a list that the view shows."""

    position: int
    claim: Claim
    is_extra: bool
    """It stands past the end of a list of updates, and so is appended."""


class Spread:
    """The claims on one container, turned into claims on its parts and items that arrive in it."""

    def __init__(self, seen: Seen, claims: Iterable[Claim], notes: list[Note]) -> None:
        self._seen, self._notes = seen, notes
        self.children: dict[Segment, list[Claim]] = {}
        self.arrivals: list[Insert | Move] = []
        self.is_list: bool | None = None
        """What the first claim that takes effect takes the place for."""
        self.overwrites = False
        self._entries: list[_Entry] = []
        for bucket, group in groupby(claims, key=lambda claim: claim.bucket):
            for claim in group:
                self._add(claim)
            if self._entries:
                self._place_entries(bucket)

    def _add(self, claim: Claim) -> None:
        bucket, value, rest = claim
        if rest and is_index_on_object(self._seen.value, rest[0]):
            self._skip("index_on_object", INDEX_ON_OBJECT)
        elif rest:
            self._expect(isinstance(rest[0], int))
            self._claim(rest[0], Claim(bucket, value, rest[1:]))
        elif bucket == REMOVE:
            self._remove(value)
        elif isinstance(self._seen.value, JsonList):
            self._on_list(bucket, value, self._seen.value)
        elif isinstance(value, JsonMap):
            self._expect(False, overwrites=True)
            for key, member in value.items():
                self._claim(key, Claim(bucket, member))
        elif isinstance(self._seen.value, JsonMap):
            self._skip("wrong_shape", f"this is an object, not a list; to replace it, use {REPLACE}")
        elif isinstance(value, JsonList):
            self._expect(True, overwrites=True)
            for index, item in enumerate(value):
                if not (self._seen.blind and bucket == NEW and item == EMPTY_MAP):
                    self._append(item, index, unless_present=self._seen.blind and bucket != NEW)

    def _expect(self, is_list: bool, *, overwrites: bool = False) -> None:
        if self.is_list is None or (overwrites and not self.overwrites):
            self.is_list = is_list
        self.overwrites |= overwrites

    def _claim(self, segment: Segment, claim: Claim, *, is_extra: bool = False) -> None:
        fitted = fit(self._seen.value, segment)
        if not (isinstance(self._seen.value, JsonList) and isinstance(fitted, int)):
            # Where the view shows no container, `a[0]` and `a.0` must still meet.
            self.children.setdefault(str(fitted), []).append(claim)
        elif claim.rest or claim.bucket == REPLACE or claim.value != EMPTY_MAP:
            self._entries.append(_Entry(fitted, claim, is_extra))

    def _place_entries(self, bucket: str) -> None:
        """One bucket's entries go together, since each may name an item that another has taken."""
        entries, self._entries = self._entries, []
        sent = [(index, ABSENT if claim.rest else claim.value) for index, claim, _ in entries]
        homes = redirect(self._seen, sent, self._notes) if bucket in (UPDATE, REMOVE) else {}
        for number, (index, claim, is_extra) in enumerate(entries):
            home = homes.get(number, index)
            if is_extra and home == index:
                self._append(claim.value, index)
            elif home is not None:
                self.children.setdefault(home, []).append(claim)

    def _append(self, item: Json, index: int, *, unless_present: bool = False) -> None:
        content = without_markers(item, MARKERS, (*self._seen.at, index), self._notes)
        if content is not ABSENT:
            self.arrivals.append(Insert(content, unless_present=unless_present))

    def _remove(self, value: Json) -> None:
        shown = self._seen.value
        if isinstance(value, JsonMap) and value:
            for key, member in value.items():
                self._claim(key, Claim(REMOVE, member))
        elif not (isinstance(value, JsonList) and value):
            self._skip("not_a_delete", f'in {REMOVE}, only "{MARKER}" deletes')
        elif not isinstance(shown, JsonList) and names_keys(value):
            self._note("removed_by_name", "the names in this list were taken as keys to delete")
            for name in value:
                self._claim(str(name), Claim(REMOVE, MARKER))
        elif isinstance(shown, JsonMap):
            self._skip("not_a_delete", f'this is an object; in {REMOVE}, give each of its keys "{MARKER}"')
        else:
            for index, item in enumerate(value):
                if item != EMPTY_MAP:
                    self._claim(index, Claim(REMOVE, item))

    def _on_list(self, bucket: str, value: Json, items: JsonList) -> None:
        if isinstance(value, JsonMap) and addresses_items(value):
            for key, item in value.items():
                self._claim(key, Claim(bucket, item))
        elif bucket == NEW:
            if not isinstance(value, JsonList):
                self._note("appended_as_item", "this was appended to the list as one item")
            added = [item for item in value if item != EMPTY_MAP] if isinstance(value, JsonList) else [value]
            for index, item in enumerate(added, start=len(items)):
                self._append(item, index)
        elif not isinstance(value, JsonList):
            self._skip("wrong_shape", f"this is a list, not an object; to replace it, use {REPLACE}")
        elif items and not value:
            self._skip(
                "empty_update", f"[] in {UPDATE} changes nothing; to clear the list, put [] in {REPLACE}"
            )
        elif len(value) < len(items) and _picks_from(value, items):
            self._note(
                "shorter_list", "this shorter list only repeats items, so it was taken as the new list"
            )
            self._become(value, items)
        else:
            if len(value) < len(items) and all(map(_is_plain_scalar, value)):
                self._note(
                    "tail_kept",
                    f"this was applied by position, and the rest of the list stayed; see {REPLACE}",
                )
            for index, item in enumerate(value):
                if type(item) is not JsonMap or item:
                    self._claim(index, Claim(bucket, item), is_extra=index >= len(items))

    def _become(self, picked: JsonList, items: JsonList) -> None:
        alignment = align(items, picked, ())
        for index in alignment.dropped:
            self._claim(index, Claim(UPDATE, MARKER))
        self.arrivals += (Move(move.old, move.target) for move in alignment.arrivals if move.old is not None)

    def _note(self, code: NoteCode, message: str) -> None:
        self._notes.append(Note(code, self._seen.at, message))

    def _skip(self, code: NoteCode, message: str) -> None:
        self._notes.append(Note(code, self._seen.at, message, skipped=True))


def names_keys(value: JsonList) -> bool:
    return len(value) > 0 and all(isinstance(name, str) and not is_marker(name) for name in value)


def as_deletes(names: JsonList) -> JsonMap:
    return make_map(dict.fromkeys(map(str, names), MARKER))


def _is_plain_scalar(value: Json) -> bool:
    return not (isinstance(value, JsonMap | JsonList) or is_marker(value))


def _picks_from(picked: JsonList, items: JsonList) -> bool:
    if not (names_keys(picked) and all(isinstance(item, str) for item in items)):
        return False
    names, chosen = set(items), set(picked)
    return len(names) == len(items) and len(chosen) == len(picked) and chosen <= names


def redirect(seen: Seen, entries: Sequence[tuple[int, Slot]], notes: list[Note]) -> dict[int, int | None]:
    """Each entry is an index and what was sent for it.

    For those that mean another item, by their number: that item's index, or `None` if it is taken.
    """
    owners = _owners(seen, entries)
    taken = {index for number, (index, _) in enumerate(entries) if number not in owners} if owners else set()
    homes: dict[int, int | None] = {}
    for number, owner in owners.items():
        is_taken = owner in taken
        taken.add(owner)
        homes[number] = None if is_taken else owner
        fate = "which another entry already addresses" if is_taken else "and was taken to mean that item"
        cause = f"this carries the identity of item {owner}, {fate}"
        notes.append(Note("other_identity", (*seen.at, entries[number][0]), cause, skipped=is_taken))
    return homes


def _owners(seen: Seen, entries: Sequence[tuple[int, Slot]]) -> dict[int, int]:
    items, keys = seen.value, seen.identity_keys(seen.at)
    # Finding a list's identity reads all its items, which most requests need not pay for.
    if all(keeps_identity(sent, child(items, index), keys) for index, sent in entries):
        return {}
    assert isinstance(items, JsonList), "only a list has entries"
    key, indices = find_identity(items, keys) or ("", {})
    return {
        number: owner
        for number, (index, sent) in enumerate(entries)
        if (owner := indices.get(identity_of(sent, key), index)) != index
    }
