"""New keys that are easily taken for existing ones."""

from collections.abc import Iterable, Iterator

from payload_fx.access.view import Sight
from payload_fx.edits.edit import Edit
from payload_fx.places import quote
from payload_fx.replies.notes import Note
from payload_fx.values import JsonMap, lookalike_key


def lookalike_notes(edits: Iterable[Edit], sight: Sight) -> Iterator[Note]:
    """Only keys in the view count, since the note names them."""
    for edit in edits:
        if edit.op == "add" and isinstance(key := edit.at[-1], str) and len(edit.at) > len(sight.seen.at):
            siblings = sight.seen_at(edit.at[:-1]).value
            if isinstance(siblings, JsonMap) and (twin := lookalike_key(siblings, key)) is not None:
                cause = f"this is a new key: it differs from {quote(twin)} in letter case or Unicode form"
                yield Note("lookalike_key", edit.at, cause)
