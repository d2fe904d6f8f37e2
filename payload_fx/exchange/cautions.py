"""Notes on writes that probably miss their aim: lookalike keys, repeated ids, digits past a float's reach.

All rest on what the agent may read, since a note must not tell whether a hidden key, id or number is there.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal

from payload_fx.access.disclosure import Disclosure, Seen
from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.align import align
from payload_fx.edits.edit import Edit
from payload_fx.edits.identity import holders_of, identity_key, identity_of, is_name_key
from payload_fx.edits.origin import Accepted
from payload_fx.paths.lookup import parts_of, value_at
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, clip, quote
from payload_fx.replies.intents import Intent, ItemOr, Merge, Note, Put, Rebuild
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, equal, lookalike_key, token
from payload_fx.values.measures import may_be_rounded
from payload_fx.values.numbers import decimal_of
from payload_fx.values.scalars import Numeral
from payload_fx.values.wide import fold

_LONGEST_KEY = 80


def lookalike_notes(edits: Iterable[Edit], handed: Disclosure) -> Iterable[Note]:
    seen = handed.seen
    notes: dict[Note, None] = {}
    twins: dict[tuple[Location, str], str | None] = {}
    for edit in edits:
        may_be_new = edit.op == "add" or (edit.op == "update" and not seen.readable.allowed_throughout)
        if may_be_new and (note := _lookalike_note(edit.at, seen, twins)):
            notes[note] = None
    return notes


def _lookalike_note(at: Location, seen: Seen, twins: dict[tuple[Location, str], str | None]) -> Note | None:
    """`twins` holds the answers so far, since all new spellings of one key have the same."""
    for key in at[len(seen.at) :]:
        siblings, seen = seen.value, seen.child(key)
        if seen.value is ABSENT:
            question = seen.at[:-1], fold(str(key))
            if isinstance(siblings, JsonMap) and question not in twins:
                twins[question] = lookalike_key(siblings, str(key))
            if (twin := twins.get(question)) is not None:
                other = quote(clip(twin, _LONGEST_KEY))
                cause = f"this is a separate key: it differs from {other} in letter case or Unicode form"
                return Note("lookalike_key", seen.at, cause)
            break
    return None


def moved_item_notes(edits: Sequence[Edit], handed: Disclosure) -> Iterator[Note]:
    """One for each item that is deleted and written anew, if the patterns could hide a part of it."""
    if handed.seen.readable.allowed_throughout:
        return

    def marks(item: JsonMap, at: Location) -> set[Hashable]:
        keys = (*handed.guard.identity_keys(at[:-1]), *filter(is_name_key, item))
        return {token(item), *((key, name) for key in keys if (name := identity_of(item, key)) is not ABSENT)}

    def written(value: Slot, at: Location) -> Iterator[Hashable]:
        yield from marks(value, at) if isinstance(value, JsonMap) else ()
        for segment, part in parts_of(value) if isinstance(value, JsonMap | JsonList) else ():
            yield from written(part, (*at, segment))

    deleted = (handed.seen_at(edit.at) for edit in edits if edit.op == "delete" and edit.is_on_item)
    if gone := [seen for seen in deleted if not seen.readable.allowed_throughout]:
        # The edits at a hidden place depend on what it holds.
        come = {mark for edit in edits if not handed.hides(edit.at) for mark in written(edit.after, edit.at)}
        cause = "this item was deleted and written anew, without any parts of it that you cannot read"
        for seen in gone:
            if isinstance(seen.value, JsonMap) and marks(seen.value, seen.at) & come:
                yield Note("item_recreated", seen.at, cause)


def repeated_id_notes(before: Json, accepted: Sequence[Accepted], guard: Guard) -> Iterator[Note]:
    """One for each list in which an added item takes an id that another item has."""
    added: dict[Location, list[Accepted]] = {}
    for entry in accepted:
        if type(entry.edit.after) is JsonMap and entry.edit.op == "add" and entry.edit.is_on_item:
            added.setdefault(entry.edit.at[:-1], []).append(entry)
    deleted = {edit.at for edit, _ in accepted if edit.op == "delete"} if added else ()
    for at, entries in added.items():
        items, keys = value_at(before, at), guard.identity_keys(at)
        ids = Counter((key, identity_of(edit.after, key)) for edit, _ in entries for key in keys)
        if not (isinstance(items, JsonList) and _may_repeat(ids, items)):
            continue
        readable = shown(items, guard.read.at(at, before))
        if not isinstance(readable, JsonList) or (key := identity_key(readable, keys)) is None:
            continue
        names = [name for held, name in ids if held == key and name is not ABSENT]
        kept = (index for name in names for index in holders_of(readable, key, name))
        if any(ids[key, name] > 1 for name in names) or any((*at, index) not in deleted for index in kept):
            cause = "a new item has an id that another item has; give each item an id of its own"
            yield Note("id_repeated", entries[0].origin.at[:-1], cause)


def _may_repeat(ids: Counter[tuple[str, Hashable]], items: JsonList) -> bool:
    """A quick look, so that only a hit has to ask whether the key tells all the items apart."""
    present = ((key, name, count) for (key, name), count in ids.items() if name is not ABSENT)
    return any(count > 1 or holders_of(items, key, name) for key, name, count in present)


def inexact_notes(intent: Intent | None, handed: Disclosure) -> Iterator[Note]:
    """One for each number that differs from the one in its place only past the digits that a float holds.

    Such numbers are equal, so writing one over the other is no edit.
    """
    for route, put in _puts(intent, ()):
        is_named = put.insists and isinstance(put.value, int | float)
        if is_named or may_be_rounded(put.value):
            seen = handed.seen
            for segment in route:
                index = as_index(segment) if isinstance(seen.value, JsonList) else None
                seen = seen.child(str(segment) if index is None else index)
            yield from (note for note in _inexact(put.value, seen, is_named) if handed.may_note(note.at))


def _puts(intent: Intent | None, route: Location) -> Iterator[tuple[Location, Put]]:
    if isinstance(intent, Put):
        yield route, intent
    elif isinstance(intent, Merge):
        for segment, inner in intent.children.items():
            yield from _puts(inner, (*route, segment))
    elif isinstance(intent, Rebuild | ItemOr):
        yield from _puts(intent.content if isinstance(intent, Rebuild) else intent.otherwise, route)


def _inexact(value: Json, seen: Seen, is_named: bool = False) -> Iterator[Note]:
    shown = seen.value
    if isinstance(value, JsonMap):
        for key, member in value.items():
            if may_be_rounded(member) and (place := seen.child(key)).value is not member:
                yield from _inexact(member, place)
    elif isinstance(value, JsonList) and isinstance(shown, JsonList):
        for old, new in align(shown, value, seen.identity_keys(seen.at)).pairs(len(shown)):
            if may_be_rounded(item := value[new]) and item is not shown[old]:
                yield from _inexact(item, seen.child(old))
    elif isinstance(value, Numeral) and seen.blind and not _is_rounding(value):
        cause = "numbers are compared to about 16 digits; if this place held one that close, it still does"
        yield Note("inexact_number", seen.at, cause)
    elif isinstance(value, int | float) and isinstance(shown, int | float) and equal(value, shown):
        was, now = decimal_of(shown), decimal_of(value)
        # A reply that went through a float returns each number rounded, and so with other decimal places.
        if was != now and (is_named or was.same_quantum(now) or not _is_rounding(value)):
            cause = "numbers are compared to about 16 digits, so this one stays as it was; use text for more"
            yield Note("inexact_number", seen.at, cause, skipped=True)


def _is_rounding(number: float) -> bool:
    """Whether a number says no more than its float does."""
    if not isinstance(number, Numeral):
        return True
    return decimal_of(number) in (Decimal(repr(number)), Decimal.from_float(float(number)))
