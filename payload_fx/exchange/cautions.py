"""Notes on writes that land as they were sent, and that are probably mistakes: lookalike keys, repeated ids.

Both rest on what the agent may read, since a note must not tell whether a hidden key or id is there.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence

from payload_fx.access.disclosure import Disclosure, Seen
from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.edit import Edit
from payload_fx.edits.identity import find_identity, identity_of, is_in_use
from payload_fx.edits.origin import Accepted
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location, clip, quote
from payload_fx.replies.intents import Note
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, lookalike_key

_LONGEST_KEY = 80


def lookalike_notes(edits: Iterable[Edit], handed: Disclosure) -> Iterator[Note]:
    sees_all = handed.seen.readable.allowed_throughout
    writes = (edit for edit in edits if edit.op == "add" or (edit.op == "update" and not sees_all))
    yield from dict.fromkeys(note for edit in writes if (note := _lookalike_note(edit.at, handed.seen)))


def _lookalike_note(at: Location, seen: Seen) -> Note | None:
    for key in at[len(seen.at) :]:
        siblings, seen = seen.value, seen.child(key)
        if seen.value is ABSENT:
            if isinstance(siblings, JsonMap) and (twin := lookalike_key(siblings, str(key))) is not None:
                other = quote(clip(twin, _LONGEST_KEY))
                cause = f"this is a separate key: it differs from {other} in letter case or Unicode form"
                return Note("lookalike_key", seen.at, cause)
            break
    return None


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
        readable = shown(items, guard.read.root.at(at))
        key, indices = (isinstance(readable, JsonList) and find_identity(readable, keys)) or (None, {})
        ids.update((key or "", name) for name, index in indices.items() if (*at, index) not in deleted)
        if any(count > 1 and name is not ABSENT and held == key for (held, name), count in ids.items()):
            cause = "a new item has an id that another item has; give each item an id of its own"
            yield Note("id_repeated", entries[0].origin.at[:-1], cause)


def _may_repeat(ids: Counter[tuple[str, Hashable]], items: JsonList) -> bool:
    """A quick look, so that only a hit has to read the whole list. For many ids, reading it is quicker."""
    present = [(key, name, count) for (key, name), count in ids.items() if name is not ABSENT]
    return len(present) > 16 or any(count > 1 or is_in_use(items, key, name) for key, name, count in present)
