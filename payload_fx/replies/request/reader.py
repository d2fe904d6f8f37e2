"""The `request` form: four buckets, read together place by place into one intent.

What a bucket says about one place is a claim. The claims on a place are weighed, and those on a container
are spread to the places inside it.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

from attrs import evolve

from payload_fx.access.disclosure import Seen
from payload_fx.edits import doubts
from payload_fx.edits.align import align
from payload_fx.edits.identity import (
    holders_of,
    identity_key,
    identity_of,
    index_by,
    is_name_key,
    keeps_identity,
)
from payload_fx.edits.lcs import Run
from payload_fx.paths.lookup import child, fit
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, NoteCode, Segment
from payload_fx.replies import intents
from payload_fx.replies.dialects import INDEX_ON_OBJECT, is_index_on_object, require_own_form
from payload_fx.replies.intents import MARKER, Delete, Insert, Intent, ItemOr, Merge, Move, Note, Put, Rebuild
from payload_fx.replies.request.keys import KeyReader, adopt_strays, as_deletes, is_marker, names_keys
from payload_fx.replies.request.wire import NEW, REMOVE, REPLACE, UPDATE, parse_request
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Limits, Slot, equal
from payload_fx.values.containers import merged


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
        content = intents.without_markers(item, intents.MARKERS, (*self._seen.at, index), self._notes)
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
            cause = f"[] in {UPDATE} changes nothing; to clear the list, put [] in {REPLACE}"
            self._skip("empty_update", cause)
        elif len(value) < len(items) and _picks_from(value, items):
            cause = "this shorter list only repeats items, so it was taken as the new list"
            self._note("shorter_list", cause)
            self._become(value, items)
        else:
            if len(value) < len(items) and all(map(_is_plain_scalar, value)):
                cause = f"this was applied by position, and the rest of the list stayed; see {REPLACE}"
                self._note("tail_kept", cause)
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
    sent = {n: (i, v) for n, (i, v) in enumerate(entries) if isinstance(v, JsonMap) and n not in owners}
    if not seen.readable.allowed_throughout and _may_be_reordered(seen, sent.values()):
        cause = (
            "an entry has another item's name or text; keep the order, and rename by path, as in a[0].name"
        )
        notes.append(Note("other_identity", seen.at, cause, skipped=True))
        homes.update(dict.fromkeys(sent))
    return homes


def _may_be_reordered(seen: Seen, entries: Iterable[tuple[int, JsonMap]]) -> bool:
    """Whether entries may as well stand for other items as rename the ones at their indices."""
    items = seen.value
    assert isinstance(items, JsonList), "only a list has entries"
    sent = [(items[index], entry) for index, entry in entries if index < len(items)]
    old, new, places = [item for item, _ in sent], [merged(*pair) for pair in sent], list(range(len(sent)))
    id_key = next((k for k in seen.identity_keys(seen.at) if index_by((entry for _, entry in sent), k)), None)
    if doubts.any_text_moved(old, new, places, places):
        if doubts.renumbered(old, new, dict(enumerate(places)), Run(places, places), id_key):
            return True
    elif id_key is not None:
        # Under its own id an item may take a name that is in use.
        return False
    holders = cache(lambda key: index_by(items, key) or {})
    names = ((key, item, entry) for item, entry in sent for key in filter(is_name_key, entry))
    return any(not keeps_identity(e, item, (k,)) and identity_of(e, k) in holders(k) for k, item, e in names)


def _owners(seen: Seen, entries: Sequence[tuple[int, Slot]]) -> dict[int, int]:
    items, keys = seen.value, seen.identity_keys(seen.at)
    # Finding a list's identity takes an index of all its items, which most requests need not pay for.
    if all(keeps_identity(sent, child(items, index), keys) for index, sent in entries):
        return {}
    assert isinstance(items, JsonList), "only a list has entries"
    if (key := identity_key(items, keys)) is None:
        return {}
    owners = [min(holders_of(items, key, identity_of(sent, key)), default=index) for index, sent in entries]
    return {number: owner for number, owner in enumerate(owners) if owner != entries[number][0]}


_BY_PRECEDENCE = (REPLACE, REMOVE, UPDATE, NEW)


def read_request(reply: Json, seen: Seen, limits: Limits, *, ignore_stray_keys: bool) -> intents.Reading:
    request = parse_request(reply, limits)
    if request.strays:
        require_own_form(None if ignore_stray_keys else request.strays, seen)
        request = adopt_strays(request, seen, limits, ignore=ignore_stray_keys)
    reader = _Reader(seen, limits, [evolve(note, at=seen.at + note.at) for note in request.notes])
    buckets = dict(request.buckets.items())
    claims = [c for name in _BY_PRECEDENCE if name in buckets for c in reader.claims(name, buckets[name])]
    intent = reader.read(seen, claims, is_new=False) if claims else None
    return intents.Reading(intent, reader.notes, request.reasoning)


class _Reader:
    """Claims are always in order of precedence."""

    def __init__(self, root: Seen, limits: Limits, notes: list[Note]) -> None:
        self._root, self._keys, self.notes = root, KeyReader(root, limits), notes

    def claims(self, name: str, bucket: Json) -> list[Claim]:
        shown = self._root.value
        if name in (NEW, REMOVE) and not bucket:
            return []
        if isinstance(bucket, JsonList) and not isinstance(shown, JsonList):
            if name == REMOVE and names_keys(bucket):
                cause = "the names in this list were taken as keys to delete"
                self._note(self._root, "removed_by_name", cause)
                bucket = as_deletes(bucket)
            elif not bucket and name == UPDATE:
                return []
            elif name == REPLACE and (isinstance(shown, JsonMap) or self._root.blind):
                # A list here is more often a list of changes than a wish to throw the payload away.
                name = UPDATE
        if isinstance(bucket, JsonList):
            return [Claim(name, bucket)]
        return self._entries(name, bucket) if isinstance(bucket, JsonMap) else []

    def _entries(self, name: str, bucket: JsonMap) -> list[Claim]:
        entries, are_plain_keys = [], name != REPLACE
        for key, value in bucket.items():
            path, note = self._keys.read(key)
            self.notes += [note] if note else []
            entries += [] if note and note.skipped else [(value, path)]
            are_plain_keys = are_plain_keys and path == (key,)
        if are_plain_keys and 0 < len(entries) == len(bucket):
            return [Claim(name, bucket)]
        return [Claim(name, value, path) for value, path in entries]

    def read(self, seen: Seen, claims: list[Claim], *, is_new: bool) -> Intent | None:
        """`is_new` says that the place lies in content that is being added, which has had its note."""
        if len(claims) == 1 and claims[0].bucket == UPDATE and not claims[0].rest:
            return self._lone_update(seen, claims[0].value, is_new)
        return self._weigh(seen, claims, is_new)

    def _lone_update(self, seen: Seen, value: Json, is_new: bool) -> Intent | None:
        """Most of most requests: one update, of something shown, that needs no weighing and no note."""
        if type(value) is JsonMap:
            if type(seen.value) is JsonMap:
                children: dict[Segment, Intent] = {}
                for key, member in value.items():
                    if (intent := self._lone_update(seen.child(key), member, is_new)) is not None:
                        children[key] = intent
                return Merge(children, overwrites=True)
            if type(seen.value) is JsonList:
                if (lone := _lone_item(seen, seen.value, value)) is not None:
                    index, entry = lone
                    intent = self._lone_update(seen.child(index), entry, is_new)
                    return None if intent is None else Merge({index: intent})
                return self._merge(seen, [Claim(UPDATE, value)], is_new)
        elif type(value) is not JsonList and seen.value is not ABSENT and not is_marker(value):
            return Put(value)
        return self._weigh(seen, [Claim(UPDATE, value)], is_new)

    def _weigh(self, seen: Seen, claims: list[Claim], is_new: bool) -> Intent | None:
        claims = [claim for claim in claims if not self._is_stray_marker(seen, claim)]
        if not claims:
            return None
        replacing = next((claim for claim in claims if claim.bucket == REPLACE and not claim.rest), None)
        deleting = next((claim for claim in claims if claim.deletes), None)
        if replacing is not None and not replacing.deletes:
            self._overrule(seen, claims, replacing)
            return self._put(seen, replacing.value)
        if deleting is not None:
            return self._delete(seen, claims, deleting)
        writing = [claim for claim in claims if claim.bucket != REMOVE]
        if writing and self._sets_scalar(seen, writing[0]):
            self._overrule(seen, writing, writing[0])
            self._note_misfiled(seen, writing[0], is_new)
            return self._or_item(seen, claims, Put(writing[0].value))
        scalars = [claim for claim in writing if self._sets_scalar(seen, claim)]
        if writing:
            self._overrule(seen, scalars, writing[0])
            self._note_misfiled(seen, writing[0], is_new)
        merge = self._merge(seen, (claim for claim in claims if claim not in scalars), is_new)
        return merge and self._or_item(seen, claims, merge)

    def _merge(self, seen: Seen, claims: Iterable[Claim], is_new: bool) -> Merge | None:
        spread = Spread(seen, claims, self.notes)
        if not (spread.children or spread.arrivals or spread.overwrites):
            return None
        is_there = seen.blind or seen is self._root or isinstance(seen.value, JsonMap | JsonList)
        is_new, below = is_new or not is_there, spread.children.items()
        read = {key: self.read(seen.child(key), claims, is_new=is_new) for key, claims in below}
        children = {key: intent for key, intent in read.items() if intent is not None}
        if not (children or spread.arrivals or spread.overwrites):
            return None
        return Merge(children, spread.arrivals, bool(spread.is_list), spread.overwrites)

    def _delete(self, seen: Seen, claims: list[Claim], deleting: Claim) -> Intent:
        if deleting.value != MARKER:
            self._note(seen, "taken_as_delete", f'this was taken as "{MARKER}"')
        refills = [
            claim
            for claim in claims
            if (claim.bucket == NEW and deleting.bucket == REMOVE)
            or (claim.bucket == REPLACE and claim.rest and deleting.bucket != REPLACE)
        ]
        overruled = (c for c in claims if c.bucket != REMOVE and not c.deletes and c not in refills)
        self._overrule(seen, overruled, deleting)
        content = self.read(seen.vacated(), refills, is_new=True)
        return Delete() if content is None else Rebuild(content)

    def _put(self, seen: Seen, value: Json) -> Intent | None:
        content = intents.without_markers(value, intents.MARKERS, seen.at, self.notes)
        return None if content is ABSENT else Put(content)

    def _or_item(self, seen: Seen, claims: list[Claim], intent: Intent) -> Intent:
        """One object or scalar in `newElements` is an item, if the place turns out to be a list."""
        bucket, value, rest = claims[0]
        if not seen.blind or len(claims) > 1 or bucket != NEW or rest:
            return intent
        if isinstance(value, JsonList) or addresses_items(value):
            return intent
        item = intents.without_markers(value, intents.MARKERS, seen.at, [])
        return intent if item is ABSENT else ItemOr(item, intent)

    def _is_stray_marker(self, seen: Seen, claim: Claim) -> bool:
        if claim.bucket != NEW or claim.rest or not is_marker(claim.value):
            return False
        return self._put(seen, claim.value) is None

    @staticmethod
    def _sets_scalar(seen: Seen, claim: Claim) -> bool:
        if claim.rest or isinstance(claim.value, JsonMap | JsonList):
            return False
        return not (claim.bucket == NEW and isinstance(seen.value, JsonList))

    def _note_misfiled(self, seen: Seen, claim: Claim, is_new: bool) -> None:
        shown = seen.value
        if is_new or seen.blind or seen is self._root:
            return
        if claim.rest:
            if shown is ABSENT or shown is None:
                self._note(seen, "parent_created", "this was missing, and is created to hold the path")
        elif shown is ABSENT:
            if claim.bucket == UPDATE and isinstance(seen.at[-1], str):
                self._note(seen, "update_on_missing", f"this was missing, so its entry in {UPDATE} is an add")
        elif claim.bucket == NEW and (_is_scalar(shown) or self._sets_scalar(seen, claim)):
            self._note(seen, "new_on_existing", f"this was already there, so its entry in {NEW} is an update")

    def _overrule(self, seen: Seen, claims: Iterable[Claim], winner: Claim) -> None:
        for claim in claims:
            if claim is not winner and (claim.rest or winner.rest or not equal(claim.value, winner.value)):
                cause = f"the entry in {claim.bucket} gives way to one in {winner.bucket}"
                self.notes.append(Note("overruled", seen.at, cause, skipped=True))

    def _note(self, seen: Seen, code: NoteCode, message: str) -> None:
        self.notes.append(Note(code, seen.at, message))


def _lone_item(seen: Seen, items: JsonList, entries: JsonMap) -> tuple[int, Json] | None:
    """The index and the entry, if there is only one, and it cannot stand for another item."""
    if len(entries) != 1 or not seen.readable.allowed_throughout:
        return None
    ((key, entry),) = entries.items()
    if (index := as_index(key)) is None or entry == EMPTY_MAP:
        return None
    return (index, entry) if keeps_identity(entry, child(items, index), seen.identity_keys(seen.at)) else None


def _is_scalar(value: Slot) -> bool:
    return not isinstance(value, JsonMap | JsonList)
