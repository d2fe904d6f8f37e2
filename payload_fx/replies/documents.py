"""The `whole` and `partial` forms: the agent returns a document."""

from payload_fx.access.view import Seen
from payload_fx.replies.envelopes import read_text, unwrap_text
from payload_fx.replies.intents import Put, Reading
from payload_fx.replies.notes import Note
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Limits, equal


def read_document(reply: Json, seen: Seen, limits: Limits, *, keeps_omitted: bool) -> Reading:
    notes = []
    view = EMPTY_MAP if seen.value is ABSENT else seen.value
    # Where the view is a container, text can only be its JSON. Prose must not overwrite it.
    if isinstance(reply, str) and isinstance(view, JsonMap | JsonList):
        reply, was_fenced = read_text(reply, limits)
        if was_fenced or isinstance(reply, str):
            notes.append(Note("unwrapped", seen.at, "the document was taken out of the text around it"))
            reply = unwrap_text(reply, limits)
    if reply is None or equal(reply, view):
        return Reading(None, notes)
    return Reading(Put(reply, keeps_omitted=keeps_omitted, obeys_markers=True), notes)
