"""The `request` form: four buckets, read together place by place into one intent."""

from collections.abc import Iterable, Iterator

from attrs import evolve

from payload_fx.access.disclosure import Seen
from payload_fx.problems import NoteCode, Segment
from payload_fx.replies.dialects import require_own_form
from payload_fx.replies.intents import (
    MARKER,
    Delete,
    Intent,
    ItemOr,
    Merge,
    Note,
    Put,
    Reading,
    Rebuild,
    without_markers,
)
from payload_fx.replies.request.claims import (
    MARKERS,
    Claim,
    Spread,
    addresses_items,
    as_deletes,
    is_marker,
    names_keys,
)
from payload_fx.replies.request.keys import KeyReader, adopt_strays
from payload_fx.replies.request.wire import NEW, REMOVE, REPLACE, UPDATE, parse_request
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits, Slot, equal

_BY_PRECEDENCE = (REPLACE, REMOVE, UPDATE, NEW)


def read_request(reply: Json, seen: Seen, limits: Limits, *, ignore_stray_keys: bool) -> Reading:
    request = parse_request(reply, limits)
    if request.strays:
        require_own_form(None if ignore_stray_keys else request.strays, seen)
        request = adopt_strays(request, seen, limits, ignore=ignore_stray_keys)
    reader = _Reader(seen, limits, [evolve(note, at=seen.at + note.at) for note in request.notes])
    buckets = dict(request.buckets.items())
    claims = [
        claim for name in _BY_PRECEDENCE if name in buckets for claim in reader.claims(name, buckets[name])
    ]
    intent = reader.read(seen, claims, is_new=False) if claims else None
    return Reading(intent, reader.notes, request.reasoning)


class _Reader:
    """Claims are always in order of precedence."""

    def __init__(self, root: Seen, limits: Limits, notes: list[Note]) -> None:
        self._root, self._keys, self.notes = root, KeyReader(root, limits), notes

    def claims(self, name: str, bucket: Json) -> Iterator[Claim]:
        shown = self._root.value
        if not bucket and name in (NEW, REMOVE):
            return
        if isinstance(bucket, JsonList) and not isinstance(shown, JsonList):
            if name == REMOVE and names_keys(bucket):
                self._note(
                    self._root, "removed_by_name", "the names in this list were taken as keys to delete"
                )
                bucket = as_deletes(bucket)
            elif not bucket and name == UPDATE:
                return
            elif name == REPLACE and (isinstance(shown, JsonMap) or self._root.blind):
                # A list here is more often a list of changes than a wish to throw the payload away.
                name = UPDATE
        if isinstance(bucket, JsonList):
            yield Claim(name, bucket)
        elif isinstance(bucket, JsonMap):
            yield from self._entries(name, bucket)

    def _entries(self, name: str, bucket: JsonMap) -> Iterator[Claim]:
        claims, are_plain_keys = [], name != REPLACE
        for key, value in bucket.items():
            path, note = self._keys.read(key)
            self.notes += [note] if note else []
            claims += [] if note and note.skipped else [Claim(name, value, path)]
            are_plain_keys = are_plain_keys and path == (key,)
        yield from [Claim(name, bucket)] if are_plain_keys and 0 < len(claims) == len(bucket) else claims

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
        is_new = is_new or not (
            seen.blind or seen is self._root or isinstance(seen.value, JsonMap | JsonList)
        )
        read = {
            key: self.read(seen.child(key), below, is_new=is_new) for key, below in spread.children.items()
        }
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
        self._overrule(
            seen, (c for c in claims if c.bucket != REMOVE and not c.deletes and c not in refills), deleting
        )
        content = self.read(seen.vacated(), refills, is_new=True)
        return Delete() if content is None else Rebuild(content)

    def _put(self, seen: Seen, value: Json) -> Intent | None:
        content = without_markers(value, MARKERS, seen.at, self.notes)
        return None if content is ABSENT else Put(content)

    def _or_item(self, seen: Seen, claims: list[Claim], intent: Intent) -> Intent:
        """One object or scalar in `newElements` is an item, if the place turns out to be a list."""
        bucket, value, rest = claims[0]
        if not seen.blind or len(claims) > 1 or bucket != NEW or rest:
            return intent
        if isinstance(value, JsonList) or addresses_items(value):
            return intent
        item = without_markers(value, MARKERS, seen.at, [])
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


def _is_scalar(value: Slot) -> bool:
    return not isinstance(value, JsonMap | JsonList)
