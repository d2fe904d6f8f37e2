"""The table of reply forms, and the three that are a document: `whole`, `partial` and `merge-patch`."""

import re
from typing import Literal, TypeAlias

from payload_fx.access.disclosure import Seen
from payload_fx.problems import Segment
from payload_fx.replies.dialects import require_own_form
from payload_fx.replies.intents import Delete, Intent, Merge, Note, Put, Reading
from payload_fx.replies.json_patch import read_json_patch
from payload_fx.replies.operations import read_operations
from payload_fx.replies.request.reader import read_request
from payload_fx.replies.unwrap import read_json
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Limits, dumps, equal, make_map
from payload_fx.values.measures import may_be_rounded

Form: TypeAlias = Literal["request", "whole", "partial", "operations", "json-patch", "merge-patch"]


def read_reply(form: Form, reply: Json, seen: Seen, limits: Limits, *, ignore_stray_keys: bool) -> Reading:
    """Read a reply against the view. The payload would let an agent probe what is hidden."""
    match form:
        case "request":
            return read_request(reply, seen, limits, ignore_stray_keys=ignore_stray_keys)
        case "whole" | "partial":
            return read_document(reply, seen, limits, keeps_omitted=form == "partial")
        case "operations":
            return read_operations(reply, seen, limits)
        case "json-patch":
            return read_json_patch(reply, seen, limits)
        case "merge-patch":
            return read_merge_patch(reply, seen, limits)


REVISED_CODES = ("ambiguous_reply", "index_on_object", "other_form", "path_respelled", "unclear_path")
"""The notes and failures that mark a reply as read otherwise than the first release read it."""


def has_revised_words(reply: Json) -> bool:
    """Whether it holds what is read otherwise, and gets no code of its own: thoughts, or `setFields`."""
    return bool(re.search(r"(?i)</?(?:think|thought>|reasoning>|scratchpad>)|set[_-]*fields", dumps(reply)))


# A bracket alone is not enough, since "[draft] ..." and "{name}, hello" are prose.
_OPENS_LIKE_JSON = re.compile(r'\s*+(?:```json|<think|\{\s*+["}]|\[\s*+[\[{"]|\[[-\d\s.,]*+\]\s*+\Z)')


def read_document(reply: Json, seen: Seen, limits: Limits, *, keeps_omitted: bool) -> Reading:
    notes: list[Note] = []
    view = EMPTY_MAP if seen.value is ABSENT else seen.value
    if isinstance(reply, str) and _is_json_text(reply, view):
        reply, notes = read_json(reply, seen, limits, called="document")
    if reply is None or (equal(reply, view) and not may_be_rounded(reply)):
        return Reading(None, notes)
    require_own_form(reply, seen)
    return Reading(Put(reply, keeps_omitted=keeps_omitted, obeys_markers=True), notes)


def _is_json_text(reply: str, view: Json) -> bool:
    """Prose must not overwrite a container. A null waits to be filled, with a text or with a document."""
    if view is None:
        return _OPENS_LIKE_JSON.match(reply) is not None
    return isinstance(view, JsonMap | JsonList)


_SIGNS_OF_JSON = ("{", "[", "```")


def read_merge_patch(reply: Json, seen: Seen, limits: Limits) -> Reading:
    notes: list[Note] = []
    is_container = seen.value is ABSENT or isinstance(seen.value, JsonMap | JsonList)
    # The RFC lets a string replace a container. A model's prose must not, so only a single word may.
    is_text = isinstance(reply, str) and any(sign in reply for sign in _SIGNS_OF_JSON)
    if is_text or (isinstance(reply, str) and is_container and not reply.isalnum()):
        reply, notes = read_json(reply, seen, limits)
    elif isinstance(reply, str) and is_container:
        cause = "the reply is no JSON object, so it was taken as the new value"
        notes.append(Note("taken_as_value", seen.at, cause))
    require_own_form(reply, seen)
    if seen.value is ABSENT and isinstance(reply, JsonMap):
        # The agent was shown `{}`, so a patch that leaves `{}` must not create the scope.
        intent = _merge(reply, seen)
        return Reading(intent if intent.children else None, notes)
    return Reading(_intent(reply, seen), notes)


def _intent(patch: Json, seen: Seen) -> Intent:
    if isinstance(patch, JsonMap) and (seen.blind or isinstance(seen.value, JsonMap)):
        return _merge(patch, seen)
    return Put(_without_nulls(patch))


def _merge(patch: JsonMap, seen: Seen) -> Merge:
    children: dict[Segment, Intent] = {}
    for key, value in patch.items():
        member = seen.child(key)
        if value is not None:
            children[key] = _intent(value, member)
        elif member.blind or member.value is not ABSENT:
            children[key] = Delete()
    return Merge(children, overwrites=True, keys_only=True)


def _without_nulls(patch: Json) -> Json:
    if not isinstance(patch, JsonMap):
        return patch
    return make_map({key: _without_nulls(value) for key, value in patch.items() if value is not None})
