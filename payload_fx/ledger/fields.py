"""What an entry's fields hold, in both directions."""

from collections.abc import Iterable
from datetime import datetime
from typing import get_args

from payload_fx.access.policy import Policy
from payload_fx.edits.diff import diff
from payload_fx.edits.edit import Edit, Op
from payload_fx.edits.patch import invert
from payload_fx.outcome.outcome import Outcome
from payload_fx.places import Segment
from payload_fx.problems import Refusal
from payload_fx.records import Record, unwrap
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonList, JsonMap, Slot

REMARKS = ("blocked", "conflicts", "withheld", "notes", "findings", "verdicts")
"""The fields that are for people. Verifying never reads them, so their wording is free to change."""

_OPS: dict[str, Op] = {op: op for op in get_args(Op)}
_NULL = type(None)
_EVERY_ENTRY: dict[str, tuple[type, ...]] = {
    "number": (int,),
    "time": (str,),
    "agent": (str, _NULL),
    "previous": (str, _NULL),
    "key_id": (str, _NULL),
    "before": (str, _NULL),
    "after": (str,),
}
_EVERY_CHANGE: dict[str, tuple[type, ...]] = {
    **_EVERY_ENTRY,
    "policy": (JsonMap,),
    "reasoning": (str, _NULL),
    "on_conflict": (str,),
    **dict.fromkeys(("edits", *REMARKS), (JsonList,)),
}
_ANY_VALUE = (JsonMap, JsonList, str, int, float, bool, _NULL)
_SHAPES: dict[str, dict[str, tuple[type, ...]]] = {
    "start": {**_EVERY_ENTRY, "payload": _ANY_VALUE},
    "reply": {
        **_EVERY_CHANGE,
        "form": (str,),
        "reply": _ANY_VALUE,
        "ignore_stray_keys": (bool,),
        "handed": (JsonList,),
    },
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


def write_reply(outcome: Outcome) -> dict[str, object]:
    # Diffed forwards and then inverted, since what others appended is found without aligning the whole list.
    way_back = () if outcome.handed is ABSENT else invert(diff(outcome.handed, outcome.before))
    return {
        "form": outcome.form,
        "reply": outcome.reply,
        "ignore_stray_keys": outcome.ignore_stray_keys,
        # The way back to what the agent was handed, so that the entry can be judged with no earlier one.
        "handed": _write_edits(way_back),
    }


def write_change(outcome: Outcome) -> dict[str, object]:
    return {
        "policy": outcome.policy.to_json(),
        "reasoning": outcome.reasoning,
        "on_conflict": outcome.on_conflict,
        "edits": _write_edits(outcome.edits),
        **{name: _write_records(getattr(outcome, name)) for name in REMARKS},
    }


def read_policy(fields: JsonMap) -> Policy:
    return unwrap(Policy.from_json(fields["policy"], limits=STORED_LIMITS))


def read_edits(fields: JsonMap, name: str) -> tuple[Edit, ...]:
    listed = fields.get(name, ABSENT)
    return tuple(_read_edit(edit, name) for edit in listed) if isinstance(listed, JsonList) else ()


def _write_records(records: tuple[Record, ...]) -> object:
    return records and [record.to_json() for record in records]


def _write_edits(edits: Iterable[Edit]) -> list[dict[str, object]]:
    written = []
    for edit in edits:
        # A list of segments, so that a verifier needs no path parser.
        fields: dict[str, object] = {"op": edit.op, "at": edit.at}
        if edit.before is not ABSENT:
            fields["before"] = edit.before
        if edit.after is not ABSENT:
            fields["after"] = edit.after
        if edit.to is not None:
            fields["to"] = edit.to
        written.append(fields)
    return written


def _read_edit(edit: Json, name: str) -> Edit:
    if isinstance(edit, JsonMap):
        op, at, to = edit.get("op"), edit.get("at"), edit.get("to")
        if (
            isinstance(op, str)
            and op in _OPS
            and isinstance(at, JsonList)
            and (to is None or type(to) is int)
        ):
            place = tuple(_read_segment(segment, name) for segment in at)
            return Edit(_OPS[op], place, edit.get("before", ABSENT), edit.get("after", ABSENT), to)
    raise bad_field(name)


def _read_segment(segment: Slot, name: str) -> Segment:
    if type(segment) is str or (type(segment) is int and segment >= 0):
        return segment
    raise bad_field(name)
