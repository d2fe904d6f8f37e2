"""The wrapping that `operations` and `json-patch` share: a list of steps, and perhaps the reasoning."""

from typing import NamedTuple

from payload_fx.access.view import Seen
from payload_fx.places import quote
from payload_fx.problems import Problem, Refusal
from payload_fx.replies.envelopes import read_text, unwrap_text
from payload_fx.replies.notes import Note
from payload_fx.values import EMPTY_LIST, Json, JsonList, JsonMap, Limits

_SHOWN_CHARACTERS = 40


class Steps(NamedTuple):
    steps: JsonList
    reasoning: str | None
    notes: list[Note]
    faults: list[Problem]


def read_steps(reply: Json, seen: Seen, limits: Limits, field: str, *, is_bare: bool) -> Steps:
    """`field` holds the list in an object. `is_bare` says that the list alone is the form's own shape."""
    reply, notes = read_json(reply, seen, limits)
    if isinstance(reply, JsonList):
        bare = Note("unwrapped", seen.at, f'the list was taken as "{field}"')
        return Steps(reply, None, notes if is_bare else [*notes, bare], [])
    if not isinstance(reply, JsonMap) or field not in reply:
        shape = "a list of operations" if is_bare else f'an object with "reasoning" and a list of "{field}"'
        raise Refusal("bad_reply", f"the reply is {shape}")
    steps, reasoning = reply[field], reply.get("reasoning")
    if isinstance(steps, str):
        steps = unwrap_text(steps, limits)
        notes.append(Note("unwrapped", seen.at, f'"{field}" was sent as text, and was read as JSON'))
    causes = unknown_fields(reply, ("reasoning", field))
    if not isinstance(steps, JsonList):
        causes.append(f'"{field}" is a list')
        steps = EMPTY_LIST
    if not isinstance(reasoning, str | None):
        causes.append('"reasoning" is text')
        reasoning = None
    return Steps(steps, reasoning, notes, [Problem("bad_reply", cause) for cause in causes])


def read_json(reply: Json, seen: Seen, limits: Limits, *, called: str = "reply") -> tuple[Json, list[Note]]:
    """Read a reply that came as text. Plain JSON text is no repair, so it leaves no note."""
    if not isinstance(reply, str):
        return reply, []
    reply, was_fenced = read_text(reply, limits)
    if not (was_fenced or isinstance(reply, str)):
        return reply, []
    note = Note("unwrapped", seen.at, f"the {called} was taken out of the text around it")
    return unwrap_text(reply, limits), [note]


def unknown_fields(sent: JsonMap, known: tuple[str, ...]) -> list[str]:
    fields = ", ".join(map(quote, known))
    return [f"{quote(name[:_SHOWN_CHARACTERS])} is not one of {fields}" for name in sent if name not in known]
