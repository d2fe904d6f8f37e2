"""Ledger format 1: what an entry's fields hold, and the seal over the exact bytes of its line.

A line is written once and never again, so nothing here depends on how a later release would spell it.
"""

import hmac
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from operator import attrgetter
from typing import TypeAlias, get_args

from attrs import evolve

from payload_fx.access.policy import Policy, guard_of
from payload_fx.edits.edit import Edit, Op
from payload_fx.edits.patch import diff, invert
from payload_fx.edits.trail import Trail, Versions
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, Segment
from payload_fx.records import exact_json, unwrap
from payload_fx.values import ABSENT, DEFAULT_LIMITS, STORED_LIMITS, Plain, dumps, freeze, height, loads, thaw
from payload_fx.values.containers import EMPTY_MAP, Json, JsonList, JsonMap, Slot
from payload_fx.values.scalars import Numeral

Key: TypeAlias = bytes | str | None

VERSION = 1
OPENING = f'{{"format":"payload_fx ledger","version":{VERSION},'

_ANY_VERSION = re.compile(r'\{"format":"payload_fx ledger","version":([1-9][0-9]{0,8}),')
_REVERTS = re.compile(rb'"(?:reverts|handed)"\s*+:\s*+([0-9]{1,18})')
_HASH_BYTES = len(',"hash":""}') + 64
_MAC_BYTES = len(',"mac":""') + 64
_LAST_FIELDS_BYTES = 500
# JSON allows these in a string, but `str.splitlines` and some editors break a line at them.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def secret_of(key: object) -> bytes | None:
    if key is None:
        return None
    if not isinstance(key, bytes | str) or not key:
        raise Refusal("bad_option", "`key` is bytes or text, and not empty")
    return key.encode(errors="surrogatepass") if isinstance(key, str) else key


def id_of(secret: bytes | None) -> str | None:
    """Tells one key from another, so that a wrong key is not taken for a forgery."""
    return None if secret is None else _mac(secret, b"payload_fx key id")[:16]


def seal(fields: Mapping[str, object], secret: bytes | None) -> tuple[str, str]:
    """The line that holds these fields, and its hash."""
    text = OPENING + members_text(fields)
    data = text.encode()
    if secret is not None:
        mac = mac_field(secret, data)
        text, data = text + mac, data + mac.encode()
    line_hash = sha256(data).hexdigest()
    return text + hash_field(line_hash), line_hash


def unseal(line: str) -> JsonMap:
    """The fields of a line whose hash is right."""
    if not line.startswith(OPENING):
        raise _foreign(line)
    data = line.encode(errors="surrogatepass")
    if not line.endswith(hash_field(sha256(data[:-_HASH_BYTES]).hexdigest())):
        raise Refusal("bad_hash", "it does not match its hash, so it was altered or cut short")
    return fields_of(line)


def fields_of(line: str) -> JsonMap:
    fields = loads(line, STORED_LIMITS)
    assert isinstance(fields, JsonMap), "a line opens with a brace"
    return fields


def maybe_reverted_by(line: bytes) -> set[int]:
    """The entry that a line reverts or was handed, found without parsing it. Its values can add others."""
    return set(map(int, _REVERTS.findall(line)))


def after_in(line: str | bytes) -> str:
    """The digest that a checked line leaves. It is among the last fields, so the line is not parsed."""
    end = line[-_LAST_FIELDS_BYTES:]
    return (end if isinstance(end, str) else end.decode(errors="replace")).rpartition('"after":"')[2][:64]


def is_signed_by(line: str, secret: bytes) -> bool:
    data = line.encode()[:-_HASH_BYTES]
    return hmac.compare_digest(data[-_MAC_BYTES:], mac_field(secret, data[:-_MAC_BYTES]).encode())


def hash_field(line_hash: str) -> str:
    """How a line ends."""
    return f',"hash":"{line_hash}"}}'


def _mac(secret: bytes, data: bytes) -> str:
    return hmac.digest(secret, data, "sha256").hex()


def mac_field(secret: bytes, data: bytes) -> str:
    return f',"mac":"{_mac(secret, data)}"'


def _foreign(line: str) -> Refusal:
    if found := _ANY_VERSION.match(line):
        cause = f"it is in ledger format {found[1]}, and this release reads formats 1 and 2"
        return Refusal("newer_version", f"{cause}; upgrade payload_fx")
    cause = "it does not begin as a ledger entry does, so it is something else, or was altered or reformatted"
    return Refusal("bad_entry", cause)


def _holds_numeral(fields: Mapping[str, object]) -> bool:
    return Numeral in map(type, fields.values())


def _simple(value: object) -> Plain:
    if isinstance(value, (JsonMap, JsonList)) and height(value) <= DEFAULT_LIMITS.depth and not value._traits:
        return thaw(value)
    raise ValueError("it is deep, or holds a number with a literal of its own")


# An entry is made of frozen values and new containers, so it has no cycle to look for.
_encode_simple = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"), default=_simple
).encode


def members_text(fields: Mapping[str, object]) -> str:
    """`dumps` keeps literals, and refuses what could not be read back. Most entries need neither."""
    try:
        text = None if _holds_numeral(fields) else _encode_simple(fields).encode().decode()
    except ValueError:
        text = None
    text = text or dumps(fields, digits=STORED_LIMITS.digits)
    text = text if text.isascii() else _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return text[1:-1]


def value_text(value: object) -> str:
    """A value as it is spelled in a line."""
    if value is None or type(value) is bool:
        return "null" if value is None else "true" if value else "false"
    return repr(value) if type(value) is float else members_text({"": value})[3:]


REMARKS = ("blocked", "conflicts", "withheld", "notes", "findings", "verdicts")
"""The fields that are for people. Verifying never reads them, so their wording is free to change."""

_remarks_of = attrgetter(*REMARKS)
_OPS: dict[str, Op] = {op: op for op in get_args(Op)}
NULL = type(None)
Shape: TypeAlias = dict[str, tuple[type, ...]]
ANY_VALUE = (JsonMap, JsonList, str, int, float, Numeral, bool, NULL)
EVERY_ENTRY: Shape = {"number": (int,), "time": (str,), "after": (str,)}
EVERY_ENTRY |= dict.fromkeys(("agent", "previous", "key_id", "before"), (str, NULL))
_EVERY_CHANGE = EVERY_ENTRY | {"policy": (JsonMap,), "reasoning": (str, NULL), "on_conflict": (str,)}
_EVERY_CHANGE |= dict.fromkeys(("edits", *REMARKS), (JsonList,))
_OF_REPLY: Shape = {"form": (str,), "reply": ANY_VALUE, "ignore_stray_keys": (bool,), "handed": (JsonList,)}
_SHAPES: dict[str, Shape] = {
    "start": {**EVERY_ENTRY, "payload": ANY_VALUE},
    "reply": {**_EVERY_CHANGE, **_OF_REPLY},
    "revert": {**_EVERY_CHANGE, "reverts": (int,)},
}


def check_shape(fields: JsonMap) -> None:
    kind = fields.get("kind")
    if not isinstance(kind, str) or kind not in _SHAPES:
        raise bad_field("kind")
    for name, kinds in _SHAPES[kind].items():
        if type(fields.get(name, ABSENT)) not in kinds:
            raise bad_field(name)
    if kind == "start" and fields["payload"] is None:
        raise bad_field("payload")
    if kind != "reply" and "handed" in fields:
        raise bad_field("handed")
    if type(fields.get("merge_text", False)) is not bool:
        raise bad_field("merge_text")
    if time_in(fields["time"]) is None:
        raise bad_field("time")


def bad_field(name: str) -> Refusal:
    return Refusal("bad_entry", f"its `{name}` is missing or malformed")


def time_in(time: object) -> datetime | None:
    """A datetime or its ISO 8601 text, if it has a time zone."""
    try:
        parsed = datetime.fromisoformat(time) if isinstance(time, str) else time
    except ValueError:
        return None
    return parsed if isinstance(parsed, datetime) and parsed.utcoffset() is not None else None


def write_time(at: object) -> str:
    if (time := time_in(at)) is None:
        raise Refusal("bad_option", "`at` is a time with a time zone, such as datetime.now(UTC)")
    return time.isoformat()


def write_reply(outcome: Outcome, trail: Trail | None) -> dict[str, object]:
    # Diffed forwards and then inverted, since what others appended is found without aligning the whole list.
    way_back: tuple[Edit, ...] = ()
    if outcome.handed is not ABSENT:
        keys = guard_of(outcome.policy, STORED_LIMITS).identity_keys
        known = None if trail is None else Versions.of(outcome.handed, outcome.before, keys, trail)
        way_back = invert(diff(outcome.handed, outcome.before, known))
    return {
        "form": outcome.form,
        "reply": outcome.reply,
        "ignore_stray_keys": outcome.ignore_stray_keys,
        # The way back to what the agent was handed, so that the entry can be judged with no earlier one.
        "handed": write_edits(way_back),
    }


def write_change(outcome: Outcome) -> dict[str, object]:
    remarks = zip(REMARKS, _remarks_of(outcome), strict=True)
    # These three are written only where there is something to say, so other entries keep their bytes.
    held = {"pending": freeze([*map(exact_json, outcome.pending)], STORED_LIMITS)} if outcome.pending else {}
    approval = {"approval": outcome.approval.to_json()} if outcome.approval else {}
    merging = {"merge_text": True} if outcome.merge_text else {}
    return {
        "policy": outcome.policy.to_json(),
        "reasoning": outcome.reasoning,
        "on_conflict": outcome.on_conflict,
        **merging,
        "edits": write_edits(outcome.edits),
        **{name: found and freeze([*map(exact_json, found)], STORED_LIMITS) for name, found in remarks},
        **held,
        **approval,
    }


def without_null_root(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """A null payload counts as `{}` at the next write, so that is what the ledger holds."""
    return tuple(e if e.at or e.after is not None else evolve(e, after=EMPTY_MAP) for e in edits)


def read_policy(fields: JsonMap) -> Policy:
    return unwrap(Policy.from_json(fields["policy"], limits=STORED_LIMITS))


def read_edits(fields: JsonMap, name: str) -> tuple[Edit, ...]:
    listed = fields.get(name, ABSENT)
    return tuple(read_edit(edit, name) for edit in listed) if isinstance(listed, JsonList) else ()


def write_edits(edits: Iterable[Edit]) -> list[object]:
    written: list[object] = []
    for edit in edits:
        # A list of segments, so that a verifier needs no path parser.
        fields: dict[str, object] = {"op": edit.op, "at": edit.at}
        if edit.before is not ABSENT:
            fields["before"] = edit.before
        if edit.after is not ABSENT:
            fields["after"] = edit.after
        if edit.to is not None:
            fields["to"] = edit.to
        has_literal = type(edit.before) is Numeral or type(edit.after) is Numeral
        written.append(freeze(fields, STORED_LIMITS) if has_literal else fields)
    return written


def read_edit(edit: Json, name: str) -> Edit:
    if isinstance(edit, JsonMap):
        op, at, to = edit.get("op"), edit.get("at"), edit.get("to")
        is_known = isinstance(op, str) and op in _OPS
        if is_known and isinstance(at, JsonList) and (to is None or type(to) is int):
            place = tuple(_read_segment(segment, name) for segment in at)
            return Edit(_OPS[str(op)], place, edit.get("before", ABSENT), edit.get("after", ABSENT), to)
    raise bad_field(name)


def _read_segment(segment: Slot, name: str) -> Segment:
    if type(segment) is str or (type(segment) is int and segment >= 0):
        return segment
    raise bad_field(name)
