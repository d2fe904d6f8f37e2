"""Parses a change request into a `ChangeRequest`, and writes one back as JSON.

Models wrap a request in envelopes and misspell its buckets. What is repaired here gets a note.
"""

from collections.abc import Mapping
from typing import Final

from attrs import field, frozen
from returns.result import Result

from payload_fx.problems import Problem, Refusal, attempt, quote, raising
from payload_fx.records import Record
from payload_fx.replies.intents import Note
from payload_fx.replies.unwrap import MOST_WRAPPINGS, TOO_WRAPPED, receive, unwrap_text
from payload_fx.values import DEFAULT_LIMITS, Json, JsonList, JsonMap, Limits, Plain, dumps, thaw
from payload_fx.values.containers import EMPTY_MAP, kind_of, make_map, merged

NEW: Final = "newElements"
UPDATE: Final = "updateElements"
REPLACE: Final = "replaceElements"
REMOVE: Final = "removeElements"
BUCKETS: Final = (NEW, UPDATE, REPLACE, REMOVE)

_ENVELOPE = "payloadChangeRequest"
_BY_SPELLING = {name.lower(): name for name in (*BUCKETS, _ENVELOPE)} | {"setfields": UPDATE}


@frozen(repr=False)
class ChangeRequest(Record):
    """A parsed reply in the `request` form. `hand_back` takes it as it takes the JSON."""

    buckets: JsonMap = EMPTY_MAP
    """By wire name, such as `updateElements`."""
    reasoning: str | None = None
    strays: JsonMap = EMPTY_MAP
    """Keys that stand beside the buckets. They can only be placed against a payload."""
    notes: tuple[Note, ...] = field(default=(), eq=False)

    @raising
    def to_json(self) -> dict[str, Plain]:
        """The request as a model would send it, in new dicts and lists. The notes are left out."""
        return wire_form(self, exact=False)

    @classmethod
    def from_json(cls, data: object) -> "Result[ChangeRequest, Problem]":
        """Parse a request from its JSON, or from a model's text that holds it.

        It fails with `bad_reply` if that has another shape, with `bad_json` or `ambiguous_reply` for text
        that does not hold one JSON document, and as `freeze` does.

        >>> fx.ChangeRequest.from_json('{"updateElements": {"total": 12}}').unwrap().buckets
        JsonMap({'updateElements': {'total': 12}})
        """
        return attempt(lambda: parse_request(receive(data, DEFAULT_LIMITS), DEFAULT_LIMITS))

    def __repr__(self) -> str:
        return f"ChangeRequest({', '.join(self.buckets)})"


def wire_form(request: ChangeRequest, *, exact: bool = True) -> dict[str, Plain]:
    """A hand-built request is outside input too, so every operation reads it through this."""
    if not (isinstance(request.buckets, Mapping) and isinstance(request.strays, Mapping)):
        raise Refusal("bad_reply", "a ChangeRequest's `buckets` and `strays` are mappings")
    if not (isinstance(request.notes, tuple) and all(isinstance(note, Note) for note in request.notes)):
        raise Refusal("bad_reply", "a ChangeRequest's `notes` are a tuple of notes")
    said = {} if request.reasoning is None else {"reasoning": request.reasoning}
    return {**thaw(request.buckets, exact=exact), **thaw(request.strays, exact=exact), **said}


def parse_request(reply: Json, limits: Limits) -> ChangeRequest:
    """Its notes are about the root of the agent's view."""
    notes: list[Note] = []
    fields, reasoning = _unwrapped(reply, limits, notes)
    buckets: dict[str, Json] = {}
    strays: dict[str, Json] = {}
    faults: list[Problem] = []
    for key, value in fields.items():
        name = key if key in BUCKETS else known_name(key)
        if name is None:
            if key != "reasoning":
                strays[key] = value
        elif value is not None:
            try:
                _take_bucket(buckets, name, _bucket(key, name, value, limits, notes))
            except Refusal as refusal:
                faults.append(Problem(refusal.problem.code, f"`{name}`: {refusal.problem}"))
    if len(faults) == 1:
        raise Refusal.of(faults[0])
    if faults:
        raise Refusal.listing("bad_reply", "the request cannot be read", faults)
    said = reasoning if reasoning is None or isinstance(reasoning, str) else dumps(reasoning)
    present: dict[str, Json] = {name: bucket for name, bucket in buckets.items() if bucket is not None}
    return ChangeRequest(make_map(present), said, make_map(strays) if strays else EMPTY_MAP, tuple(notes))


def known_name(key: str) -> str | None:
    """The bucket or the envelope that a key stands for."""
    return _BY_SPELLING.get(key.replace("_", "").replace("-", "").lower()) if key[:1].isalpha() else None


def _unwrapped(reply: Json, limits: Limits, notes: list[Note]) -> tuple[JsonMap, Json]:
    """The request's fields, and the innermost reasoning that there is."""
    reasoning: Json = None
    for _ in range(MOST_WRAPPINGS):
        if isinstance(reply, str):
            reply = unwrap_text(reply, limits)
            notes.append(Note("unwrapped", (), "the request came as text, and was read as JSON"))
        if not isinstance(reply, JsonMap):
            cause = f"a request is an object with buckets such as `{UPDATE}`; this is a JSON {kind_of(reply)}"
            raise Refusal("bad_reply", cause)
        if (said := reply.get("reasoning", None)) is not None:
            reasoning = said
        others = [key for key, value in reply.items() if key not in BUCKETS and value is not None]
        envelope = next((key for key in others if known_name(key) == _ENVELOPE), None) if others else None
        if envelope is None:
            return reply, reasoning
        notes.append(Note("unwrapped", (), f"the request was taken out of `{_ENVELOPE}`"))
        notes.extend(
            Note("outside_envelope", (), f"{quote(key)} stands outside `{_ENVELOPE}`", skipped=True)
            for key, value in reply.items()
            if key not in (envelope, "reasoning") and value is not None
        )
        reply = reply[envelope]
    raise Refusal("bad_reply", TOO_WRAPPED)


def _bucket(key: str, name: str, value: Json, limits: Limits, notes: list[Note]) -> Json:
    if key != name:
        notes.append(Note("bucket_renamed", (), f"{quote(key)} was taken as `{name}`"))
    if isinstance(value, str):
        value = unwrap_text(value, limits)
        notes.append(Note("unwrapped", (), f"`{name}` came as text, and was read as JSON"))
    if not isinstance(value, JsonMap | JsonList | None):
        raise Refusal("bad_reply", f"a bucket is an object or a list; this is a JSON {kind_of(value)}")
    return value


def _take_bucket(buckets: dict[str, Json], name: str, bucket: Json) -> None:
    if (earlier := buckets.setdefault(name, bucket)) is bucket:
        return
    if isinstance(earlier, JsonMap) and isinstance(bucket, JsonMap) and earlier.keys().isdisjoint(bucket):
        buckets[name] = merged(earlier, bucket)
    elif earlier != bucket:
        raise Refusal("bad_reply", "it is given twice, in different spellings and with different content")
