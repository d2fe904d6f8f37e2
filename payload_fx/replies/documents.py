"""The `whole` and `partial` forms: the agent returns a document."""

import re

from payload_fx.access.view import Seen
from payload_fx.replies.intents import Put, Reading
from payload_fx.replies.notes import Note
from payload_fx.replies.steps import read_json
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Limits, equal

# A bracket alone is not enough, since "[draft] ..." and "{name}, hello" are prose.
_OPENS_LIKE_JSON = re.compile(r'\s*+(?:```json|\{\s*+["}]|\[\s*+[\[{"]|\[[-\d\s.,]*+\]\s*+\Z)')


def read_document(reply: Json, seen: Seen, limits: Limits, *, keeps_omitted: bool) -> Reading:
    notes: list[Note] = []
    view = EMPTY_MAP if seen.value is ABSENT else seen.value
    if isinstance(reply, str) and _is_json_text(reply, view):
        reply, notes = read_json(reply, seen, limits, called="document")
    if reply is None or equal(reply, view):
        return Reading(None, notes)
    return Reading(Put(reply, keeps_omitted=keeps_omitted, obeys_markers=True), notes)


def _is_json_text(reply: str, view: Json) -> bool:
    """Prose must not overwrite a container. A null waits to be filled, with a text or with a document."""
    if view is None:
        return _OPENS_LIKE_JSON.match(reply) is not None
    return isinstance(view, JsonMap | JsonList)
