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
# It passes over quoted strings, so that a tag inside the JSON is text.
_THOUGHT_TAG = re.compile(
    r'(?<![\w\\])"(?:[^"\\\n]|\\.)*+"|<(/?)(think|thinking|thought|reasoning|scratchpad)>', re.IGNORECASE
)
_MENTIONED_TAG = re.compile(r"(?:(?<=\w )|(?<=`))<\w++>[ .,`]")
_LINE_END = re.compile(r"[ \t\r]*+$", re.MULTILINE)
_OBJECT_IN_PROSE = r"""\{\s*+["']|\[\s*+\{|(?:^|:)[ \t]*+\{\}"""
_RIVALS = (
    # For each way in which a fenced document can open, what would be another answer of its kind.
    (r"\s*+\{", _OBJECT_IN_PROSE),
    (r"\s*+\[\s*+\{", rf"{_OBJECT_IN_PROSE}|(?<![\w\]])\[\]"),
    (
        "",
        rf"""{_OBJECT_IN_PROSE}|(?<![\w\]])\[(?:\]|\s*+(?:["'\[]|true|false|null|-?\d[-+\d\s.,eE]*+["\]]))""",
    ),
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
    """The JSON in a text, and whether it stood in a Markdown fence or beside a model's thoughts."""
    try:
        return loads(text, reply_limits(limits)), False
    except Refusal as refusal:
        if refusal.problem.code != "bad_json":
            raise
        answer = _without_thoughts(text)
        # Backticks inside a string of broken JSON are no fence.
        is_json = answer.lstrip().startswith(("{", "[", '"')) and not _FENCE_LINE.search(answer)
        is_fenced = _FENCE in answer and not is_json
        if answer is text and not is_fenced:
            raise
    return loads(_fenced(answer) if is_fenced else answer, reply_limits(limits)), True


def _without_thoughts(text: str) -> str:
    """A reasoning model's thoughts hold drafts. Some servers send only the tag that closes them."""
    closed = {tag.lower() for tag in re.findall(r"</(\w++)>", text)}
    parts: list[str] = []
    answer_from = kept_from = position = 0
    while tag := _THOUGHT_TAG.search(text, position):
        position = tag.end()
        if tag[1] and _LINE_END.match(text, position):
            parts, kept_from, answer_from = [], position, position
        elif tag[1] == "" and (tag[2].lower() in closed or not _MENTIONED_TAG.match(text, tag.start())):
            if not (closing := re.compile(f"</{tag[2]}>", re.IGNORECASE).search(text, position)):
                raise Refusal("bad_json", f"<{tag[2]}> is never closed, so the reply may have been cut off")
            parts += text[kept_from : tag.start()], _blank(text[tag.start() : closing.end()])
            kept_from = position = closing.end()
    return "".join([_blank(text[:answer_from]), *parts, text[kept_from:]]) if kept_from else text


def _blank(text: str) -> str:
    """Padding, which keeps the lines and columns of any message true to the reply."""
    return "\n" * text.count("\n") + " " * (len(text) - text.rfind("\n") - 1)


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
    rival = next(rival for opens, rival in _RIVALS if re.match(opens, block))
    if re.search(rival, text[:opening] + "\n" + text[closing:].lstrip("`"), re.MULTILINE):
        cause = "there is JSON both inside the code fence and beside it; send one JSON document"
        raise Refusal("ambiguous_reply", cause)
    return _blank(text[:start]) + block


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
    unknown = (quote(name[:_SHOWN_CHARACTERS]) for name in sent if name not in known)
    return [f"{name} is not one of {', '.join(map(quote, known))}" for name in unknown]
