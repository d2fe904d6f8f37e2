"""The table of reply forms."""

import re
from typing import Literal, TypeAlias

from payload_fx.access.disclosure import Seen
from payload_fx.replies.documents import read_document, read_merge_patch
from payload_fx.replies.intents import Reading
from payload_fx.replies.json_patch import read_json_patch
from payload_fx.replies.operations import read_operations
from payload_fx.replies.request.reader import read_request
from payload_fx.values import Json, Limits, dumps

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
    return (
        re.search(r"(?i)</?think|<(?:thought|reasoning|scratchpad)>|set[_-]*fields", dumps(reply)) is not None
    )
