"""Entries of a request that stand at one list item and carry the identity of another."""

from collections.abc import Sequence

from payload_fx.access.view import Seen
from payload_fx.edits.identity import find_identity, identity_of, keeps_identity
from payload_fx.paths.lookup import child
from payload_fx.replies.notes import Note
from payload_fx.values import JsonList, Slot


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
