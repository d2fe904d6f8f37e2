"""New keys that are easily taken for existing ones."""

from collections.abc import Iterable, Iterator

from payload_fx.access.view import Seen, Sight
from payload_fx.edits.edit import Edit
from payload_fx.places import Location, quote
from payload_fx.replies.notes import Note
from payload_fx.values import ABSENT, JsonMap, lookalike_key


def lookalike_notes(edits: Iterable[Edit], sight: Sight) -> Iterator[Note]:
    """Only the view counts: the note names a key, and must not tell whether a hidden one was there."""
    sees_all = sight.seen.readable.allowed_throughout
    writes = (edit for edit in edits if edit.op == "add" or (edit.op == "update" and not sees_all))
    yield from dict.fromkeys(note for edit in writes if (note := _lookalike_note(edit.at, sight.seen)))


def _lookalike_note(at: Location, seen: Seen) -> Note | None:
    for key in at[len(seen.at) :]:
        siblings, seen = seen.value, seen.child(key)
        if seen.value is ABSENT:
            if isinstance(siblings, JsonMap) and (twin := lookalike_key(siblings, str(key))) is not None:
                cause = (
                    f"this is a separate key: it differs from {quote(twin)} in letter case or Unicode form"
                )
                return Note("lookalike_key", seen.at, cause)
            break
    return None
