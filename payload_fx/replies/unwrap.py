"""Gets a reply out of what a model wrapped it in: text, code fences, and an object around a list of steps."""

import re
from functools import lru_cache
from typing import NamedTuple

from attrs import evolve

from payload_fx.access.disclosure import Seen
from payload_fx.problems import Problem, Refusal, quote
from payload_fx.replies.intents import Note
from payload_fx.values import EMPTY_LIST, Json, JsonList, JsonMap, Limits, decode, freeze, loads

MOST_WRAPPINGS = 8
TOO_WRAPPED = f"the reply is wrapped {MOST_WRAPPINGS} times or more; send plain JSON"

_FENCE = "```"
_LANGUAGE = re.compile(r"[A-Za-z][A-Za-z0-9]*+(?=[\s\[{])|")
_FENCE_LINE = re.compile(r"^[ \t]*+```", re.MULTILINE)
_THOUGHTS = re.compile(r"\s*+<(think|thinking|thought|reasoning|scratchpad)>")
_JSON_IN_PROSE = re.compile(
    r"""\{\s*+["']|\[\s*+\{|(?:^|:)[ \t]*+(?:\{\}|\[\s*+["\[]|\[[-\d\s.,]*+\][ \t\r]*+$)""", re.MULTILINE
)
# A reply wraps what it says of the payload in a few levels of its own.
_REPLY_LEVELS = 3
_SHOWN_CHARACTERS = 40


@lru_cache(maxsize=16)
def reply_limits(limits: Limits) -> Limits:
    return evolve(limits, depth=limits.depth + _REPLY_LEVELS)


def receive(reply: object, limits: Limits) -> Json:
    """A reply as it arrived, frozen. Bytes are a file or a wire, so plain JSON in them is simply read."""
    if not isinstance(reply, bytes | bytearray):
        return freeze(reply, reply_limits(limits))
    if len(reply) > limits.text_bytes:
        raise Refusal("too_large", f"the reply is longer than {limits.text_bytes} bytes")
    text = decode(bytes(reply))
    value, was_fenced = read_text(text, limits)
    return text if was_fenced else value


def read_text(text: str, limits: Limits) -> tuple[Json, bool]:
    """The JSON in a text, and whether it stood in a Markdown fence or after a model's thoughts."""
    try:
        return loads(text, reply_limits(limits)), False
    except Refusal as refusal:
        if refusal.problem.code != "bad_json":
            raise
        answer = _after_thoughts(text)
        # Backticks inside a string of broken JSON are no fence.
        is_json = answer.lstrip().startswith(("{", "[", '"')) and not _FENCE_LINE.search(answer)
        is_fenced = _FENCE in answer and not is_json
        if answer is text and not is_fenced:
            raise
    return loads(_fenced(answer) if is_fenced else answer, reply_limits(limits)), True


def _after_thoughts(text: str) -> str:
    """A reasoning model's thoughts hold drafts. Some servers send only the tag that closes them."""
    opening = _THOUGHTS.match(text)
    # A line break cannot follow a tag that stands inside a JSON string.
    closing = re.search(f"</{opening[1]}>" if opening else r"</think>(?=[ \t\r]*+\n)", text)
    if opening and not closing:
        raise Refusal("bad_json", f"<{opening[1]}> is never closed, so the reply may have been cut off")
    return _from(text, closing.end()) if closing else text


def _from(text: str, start: int) -> str:
    """The padding keeps the lines and columns of any message true to the reply."""
    return "\n" * text.count("\n", 0, start) + " " * (start - text.rfind("\n", 0, start) - 1) + text[start:]


def unwrap_text(value: Json, limits: Limits) -> Json:
    """Read text as JSON for as long as it is text."""
    for _ in range(MOST_WRAPPINGS):
        if not isinstance(value, str):
            return value
        value, _ = read_text(value, limits)
    raise Refusal("bad_reply", TOO_WRAPPED)


def _fenced(text: str) -> str:
    opening, closing = text.find(_FENCE), text.rfind(_FENCE)
    start = len(text) - len(text[opening:].lstrip("`"))
    if closing < start:
        raise Refusal("bad_json", "the code fence is never closed, so the reply may have been cut off")
    language = _LANGUAGE.match(text, start)
    start = language.end() if language else start
    block = text[start:closing].rstrip("`")
    if _FENCE_LINE.search(block):
        raise Refusal("bad_json", "the reply has more than one code fence; send one JSON document")
    if _JSON_IN_PROSE.search(text[:opening] + "\n" + text[closing:].lstrip("`")):
        cause = "there is JSON both inside the code fence and beside it; send one JSON document"
        raise Refusal("ambiguous_reply", cause)
    return _from(text[:start] + block, start)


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
