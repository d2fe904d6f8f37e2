"""Ledger format 2: which fields an entry has, which of them can be erased, and the seal over both kinds.

The seal is that of format 1, taken over the line with each erasable value replaced by its commitment (see
`salted`). A line has one spelling, so it is sound exactly when sealing its fields again gives it back.
"""

import hmac
import json
import re
from collections.abc import Iterator, Mapping
from hashlib import sha256
from typing import NamedTuple

from payload_fx.ledger import format1, salted
from payload_fx.ledger.format1 import ANY_VALUE, NULL, REMARKS, Shape, bad_field, members_text, value_text
from payload_fx.problems import Refusal
from payload_fx.values import ABSENT, EMPTY_LIST, Json, JsonList, JsonMap, make_map

OPENING = '{"format":"payload_fx ledger","version":2,'

READER = 1
"""The version of the reply reader and the gate. Raise it with any change to what a reply leads to."""

IN_PARTS = frozenset({"payload", "edits", "pending", "paths", "context", "vars"})
"""The fields from which single values and keys can be erased."""
WHOLE = frozenset({"reply", "reasoning", "problem", "pending_id", "before", "after", *REMARKS})
"""The fields that can be erased as a whole."""
ERASABLE = IN_PARTS | WHOLE

COPIED_FROM = "copied_from"
"""The key of entry 0's context under which a copy of a format 1 ledger cites the old head."""

STAND_IN = re.compile("<erased-[0-9a-f]{16}>")

_SEAL = ("format", "version", "seed", "mac", "hash")
_STRING = r'"(?:[^"\\]++|\\.)*+"'
_FIRST_FIELDS = re.compile(
    re.escape(OPENING) + rf'"number":([0-9]{{1,18}}),"kind":"([a-z]++)","id":({_STRING}),'
    rf'"reader":([0-9]{{1,9}}),"request_id":(null|{_STRING}),'
)


class Label(NamedTuple):
    """The fields that every line begins with, so that a store can index it without parsing the rest."""

    number: int
    kind: str
    id: str
    reader: int
    request_id: str | None


def label_of(line: str) -> Label | None:
    """`None` unless the line begins as one of format 2 does. Nothing else about it is checked."""
    if (found := _FIRST_FIELDS.match(line)) is None:
        return None
    number, kind, name, reader, request = found.groups()
    try:
        return Label(
            int(number), kind, _text(name), int(reader), None if request == "null" else _text(request)
        )
    except ValueError:
        return None


def _text(literal: str) -> str:
    return str(json.loads(literal)) if "\\" in literal else literal[1:-1]


def seal(
    lasting: Mapping[str, object], erasable: Mapping[str, object], seed: bytes, secret: bytes | None
) -> tuple[str, str]:
    """The line that holds these fields, and its hash."""
    opening = OPENING + members_text(lasting)
    written, skeleton = [opening, f',"seed":"{seed.hex()}"'], [opening]
    for (name, value), own in zip(erasable.items(), salted.stretched(seed, len(erasable))[1:], strict=True):
        text = _spelled(value)
        kept = salted.commitment(value, own) if name in IN_PARTS else salted.text_commitment(text, own)
        written.append(f',"{name}":{text}')
        skeleton.append(f',"{name}":"{kept.hex()}"')
    data = "".join(skeleton).encode()
    mac = "" if secret is None else format1.mac_field(secret, data)
    line_hash = sha256(data + mac.encode()).hexdigest()
    return "".join([*written, mac, format1.hash_field(line_hash)]), line_hash


def _spelled(value: object) -> str:
    return f'"{value}"' if type(value) is str and value.isascii() and value.isalnum() else value_text(value)


def unseal(line: str) -> JsonMap:
    """The fields of a line whose hash is right."""
    altered = Refusal("bad_hash", "it does not match its hash, so it was altered or cut short")
    try:
        fields = format1.fields_of(line)
        again, data, mac = _sealed_again(fields)
    except Refusal as refusal:
        raise refusal if refusal.problem.code == "too_deep" else altered from None
    if line != again + format1.hash_field(sha256(data + mac.encode()).hexdigest()):
        raise altered
    if label_of(line) is None:
        raise Refusal("bad_entry", "it does not begin with its number, kind, id, reader and request id")
    return fields


def is_signed_by(line: str, secret: bytes) -> bool:
    _, data, mac = _sealed_again(format1.fields_of(line))
    return hmac.compare_digest(mac.encode(), format1.mac_field(secret, data).encode())


def with_holes(fields: JsonMap, changed: Mapping[str, Json], salt: str) -> str:
    """The line in which these fields differ, by stand-ins alone. Its hash is the same.

    `salt` keeps the erase entry's hash of this line from confirming a guess at what a later erasure takes.
    """
    covers = dict(_covers(fields))
    for name, new in changed.items():
        old, cover = fields[name], covers[name]
        if name == "edits":
            covers[name] = _edits_cover(old, new, cover)
        elif name in IN_PARTS:
            covers[name] = salted.cover_after(old, new, cover)
        else:
            covers[name] = salted.hole(_commitment(name, old, cover, _spelled(old)))
    holed = make_map({**fields, **changed, "seed": JsonList([salt, *covers.values()])})
    return _sealed_again(holed)[0] + format1.hash_field(str(fields["hash"]))


def _edits_cover(old: Json, new: Json, cover: Json) -> Json:
    """Splices that stand in for others are no stand-in of the usual kind, so they are made a hole first."""

    def holed(edit: Json, other: Json) -> Json:
        assert isinstance(edit, JsonMap) and isinstance(other, JsonMap), "reading the entry checked them"
        return other if edit.get("splices") == other.get("splices") else other.set("splices", None)

    pairs = zip(salted.children_of(old), salted.children_of(new), strict=True)
    return salted.cover_after(old, JsonList([holed(edit, other) for edit, other in pairs]), cover)


def _sealed_again(fields: JsonMap) -> tuple[str, bytes, str]:
    """The line up to its hash, what the HMAC is taken over, and the HMAC's field."""
    lasting = {name: value for name, value in fields.items() if name not in ERASABLE and name not in _SEAL}
    opening = OPENING + members_text(lasting)
    written, skeleton = [opening, f',"seed":{_spelled(fields.get("seed"))}'], [opening]
    for name, cover in _covers(fields):
        text = _spelled(fields[name])
        written.append(f',"{name}":{text}')
        skeleton.append(f',"{name}":"{_commitment(name, fields[name], cover, text).hex()}"')
    mac = f',"mac":{_spelled(fields["mac"])}' if "mac" in fields else ""
    return "".join([*written, mac]), "".join(skeleton).encode(), mac


def _covers(fields: JsonMap) -> Iterator[tuple[str, Json]]:
    names = [name for name in fields if name in ERASABLE]
    covers = salted.opened(fields.get("seed"), len(names))
    if len(covers) != len(names) + 1:
        raise bad_field("seed")
    salted.seed_in(covers[0])  # No hash covers this salt, so it must have no room for anything else.
    return zip(names, covers[1:], strict=True)


def _commitment(name: str, value: Json, cover: Json, text: str) -> bytes:
    if name in IN_PARTS or isinstance(cover, JsonMap):
        return salted.covered(value, cover)
    return salted.text_commitment(text, salted.seed_in(cover))


def has_holes(line: str, fields: JsonMap) -> bool:
    return line.startswith(OPENING) and not isinstance(fields["seed"], str)


def erased_in(fields: JsonMap) -> frozenset[str]:
    """The names of the fields that have holes."""
    if not isinstance(fields.get("seed"), JsonList):
        return frozenset()
    return frozenset(name for name, cover in _covers(fields) if not isinstance(cover, str))


def is_stand_in(value: object) -> bool:
    return isinstance(value, str) and STAND_IN.fullmatch(value) is not None


def holds_stand_in(value: object) -> bool:
    return STAND_IN.search(value_text(value)) is not None


_TEXT, _LIST, _MAP = (str,), (JsonList,), (JsonMap,)
_EVERY_ENTRY = format1.EVERY_ENTRY
_OF_HANDOFF: Shape = _EVERY_ENTRY | {"policy": _MAP}
_SHAPES: dict[str, Shape] = {
    "start": _EVERY_ENTRY | {"payload": ANY_VALUE[:-1]},
    "reply": _OF_HANDOFF | {"form": _TEXT, "reply": ANY_VALUE},
    "revert": _OF_HANDOFF | {"reverts": (int,)},
    "refused": _OF_HANDOFF | {"form": _TEXT, "code": _TEXT, "problem": (JsonMap, str)},
    "read": _OF_HANDOFF | {"paths": _LIST},
    "approval": _OF_HANDOFF | {"by": _TEXT, "granted": (bool,), "pending_id": _TEXT},
    "host": _EVERY_ENTRY | {"by": _TEXT},
    "erase": _EVERY_ENTRY | {"by": _TEXT, "rewrites": _LIST},
}
_OPTIONAL: Shape = {"reasoning": (str, NULL), "handed": (int,), "held_in": (int,), "limits": _MAP}
_OPTIONAL |= {"vars": _MAP}
_OPTIONAL |= dict.fromkeys(("edits", "pending", "lifted"), _LIST)
_OPTIONAL |= dict.fromkeys(("on_conflict", "reviewer", "model", "form"), _TEXT)
_OPTIONAL |= dict.fromkeys(("merge_text", "ignore_stray_keys", "atomic", "strict"), (bool,))
_OPTIONAL |= dict.fromkeys(REMARKS, (JsonList, str))
_ONLY_IN = {
    "edits": ("reply", "revert", "approval", "host"),
    "pending": ("reply", "revert", "approval"),
    "handed": ("reply", "refused", "read"),
    "rewrites": ("erase",),
}
_DEFAULTS: dict[str, Json] = dict.fromkeys(("edits", *REMARKS), EMPTY_LIST)
_DEFAULTS |= {"reasoning": None, "on_conflict": "keep", "ignore_stray_keys": False}


def check_shape(fields: JsonMap) -> None:
    kind = fields["kind"]
    if not isinstance(kind, str) or kind not in _SHAPES:
        raise bad_field("kind")
    for name, kinds in _SHAPES[kind].items():
        if type(fields.get(name, ABSENT)) not in kinds:
            raise bad_field(name)
    for name, value in fields.items():
        if type(value) not in _OPTIONAL.get(name, ANY_VALUE) or kind not in _ONLY_IN.get(name, _SHAPES):
            raise bad_field(name)
    if format1.time_in(fields["time"]) is None:
        raise bad_field("time")
    if ("mac" in fields) != (fields["key_id"] is not None):
        raise bad_field("mac")
    if "vars" in fields and not (
        isinstance(policy := fields.get("policy"), JsonMap) and "vars" not in policy
    ):
        raise bad_field("vars")
    if fields.get("granted") is False and ("edits" in fields or "pending" in fields):
        raise bad_field("granted")
    for name, cover in _covers(fields) if isinstance(fields["seed"], JsonList) else ():
        for at, value in salted.holes(fields[name], cover):
            if not _may_be_hole(name, at):
                raise Refusal("bad_entry", f"a hole in its `{name}` is in the frame, and not in a value")
            # Replaying holds spliced text to the digest beside it, so these splices need no check here.
            if not (is_stand_in(value) or (name == "edits" and at[1:] == ("splices",))):
                raise Refusal("bad_entry", f"a hole in its `{name}` holds something other than a stand-in")


def _may_be_hole(name: str, at: tuple[Json, ...]) -> bool:
    """An edit that lacked its `after` would read as another edit. `None` in a place stands for a key."""
    match (name, *at):
        case ("pending", _, "edits", *inside):
            return _may_be_hole("edits", tuple(inside))
        case (
            ("edits", _, "before" | "after", *_) | ("edits", _, "splices" | "yields") | ("edits", _, "at", _)
        ):
            return True
        case ("pending", _, "id" | "path" | "agent_path" | "message") | ("vars", str(), *_):
            return True
    return name not in ("edits", "pending", "vars")


def with_defaults(fields: JsonMap) -> JsonMap:
    """A line leaves out what is empty, and keeps a policy's variables apart. An erased remark is empty."""
    erased = {name: EMPTY_LIST for name in REMARKS if isinstance(fields.get(name), str)}
    members = dict(fields.items())
    if "vars" in members and isinstance(policy := members["policy"], JsonMap):
        members["policy"] = policy.set("vars", members["vars"])
    return make_map(members | {name: v for name, v in _DEFAULTS.items() if name not in members} | erased)
