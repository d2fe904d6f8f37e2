"""The outcome that an entry records, made again from its fields and the payload that it found."""

from collections.abc import Sequence

from attrs import evolve

from payload_fx.access.policy import Policy
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.ledger.format1 import REMARKS, bad_field, read_edits, read_policy
from payload_fx.ledger.format2 import holds_stand_in
from payload_fx.ledger.splices import read_aside
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.records import read_record
from payload_fx.values import ABSENT, EMPTY_LIST, Json, JsonList, JsonMap, Plain, Slot, thaw

_OPTIONS = ("form", "on_conflict", "merge_text", "ignore_stray_keys")
_BLANKS: dict[str, Plain] = dict.fromkeys(("payload", "before", "reply"))
_BLANKS |= {"edits": (), "policy": {}, "form": "request"}


def outcome_1(fields: JsonMap, edits: Sequence[Edit], found: Json) -> Outcome:
    stored = _thawed(fields, *REMARKS, "pending", "approval", "reasoning", *_OPTIONS)
    way_back = read_edits(fields, "handed")
    handed = patch(found, way_back) if way_back else ABSENT
    return _filled(stored, fields, edits, found, handed, read_policy(fields))


def outcome_2(fields: JsonMap, edits: Sequence[Edit], found: Json, handed: Slot) -> Outcome:
    """All but `pending`, which the entry reads."""
    stored = _thawed(fields, "notes", "findings", "verdicts", "reasoning", "atomic", "limits", *_OPTIONS)
    for name in ("blocked", "conflicts", "withheld"):
        stored[name] = [read_aside(record, found, handed) for record in listed(fields, name)]
    if fields["kind"] == "approval" and fields["granted"]:
        lifted = thaw(listed(fields, "lifted"))
        stored["approval"] = {"id": fields["pending_id"], "by": fields["by"], "lifted": lifted}
    is_host = fields["kind"] == "host"
    policy = Policy(agent=str(fields["by"]), read=("*",), write=("*",)) if is_host else read_policy(fields)
    return _filled(stored, fields, edits, found, handed, policy)


def read_pending(fields: JsonMap, *, has_holes: bool) -> tuple[Pending, ...]:
    """Held edits of which a part was erased are left out, since approving them would write a stand-in."""
    found = []
    for stored in listed(fields, "pending"):
        if not isinstance(stored, JsonMap):
            raise bad_field("pending")
        if not (has_holes and holds_stand_in(stored.get("edits"))):
            held = read_record(Pending, stored.set("edits", EMPTY_LIST))
            found.append(evolve(held, edits=read_edits(stored, "edits")))
    return tuple(found)


def listed(fields: JsonMap, name: str) -> JsonList:
    if not isinstance(items := fields.get(name, EMPTY_LIST), JsonList):
        raise bad_field(name)
    return items


def _thawed(fields: JsonMap, *names: str) -> dict[str, Plain]:
    return {name: thaw(fields[name], exact=True) for name in names if name in fields}


def _filled(
    stored: dict[str, Plain],
    fields: JsonMap,
    edits: Sequence[Edit],
    found: Json,
    handed: Slot,
    policy: Policy,
) -> Outcome:
    return evolve(
        read_record(Outcome, _BLANKS | stored),
        payload=patch(found, edits),
        edits=tuple(edits),
        before=found,
        handed=handed,
        policy=policy,
        reply=fields.get("reply"),
    )
