"""Making the next entry of a format 2 ledger from the last one."""

from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from typing import NamedTuple

from attrs import asdict, evolve

from payload_fx.access.policy import Policy
from payload_fx.edits.patch import patch
from payload_fx.exchange.commit import Options
from payload_fx.exchange.handoff import writable_payload
from payload_fx.ledger import format1, format2
from payload_fx.ledger.chain import recordable, require_key
from payload_fx.ledger.entry import Entry, Step
from payload_fx.ledger.salted import SEED_BYTES
from payload_fx.ledger.splices import write_aside, write_landed
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.problems import Refusal, prefixed
from payload_fx.records import exact_json
from payload_fx.values import DEFAULT_LIMITS, STORED_LIMITS, Plain, digest, freeze

_LONGEST_NAME = 200


class Stamp(NamedTuple):
    """What the host brings to any entry, not yet checked."""

    at: object
    key: object = None
    seed: object = None
    request_id: object = None
    context: object = None
    reviewer: object = None
    model: str | None = None
    reader: int = format2.READER
    """0 for an entry that is copied from format 1, which does not say who read it."""


def first_step(payload: object, name: object, stamp: Stamp) -> Step:
    start = writable_payload(payload, STORED_LIMITS)
    name = derived(stamp.seed, "id").hex() if name is None else require_name("id", name)
    return Step(_link(None, name, "start", None, digest(start), {"payload": start}, stamp), start)


def event_step(last: Step, kind: str, agent: str | None, fields: Mapping[str, object], stamp: Stamp) -> Step:
    """An entry that leaves the payload as it is."""
    entry = _link(last.entry, last.entry.ledger_id, kind, agent, last.entry.after, fields, stamp)
    return Step(entry, last.payload)


def change_step(last: Step, kind: str, outcome: Outcome, fields: Mapping[str, object], stamp: Stamp) -> Step:
    """An entry that records an outcome. `fields` are those of its kind."""
    outcome = recordable(last.entry, outcome)
    content = {**fields, **option_fields(outcome), **_results(outcome)}
    if kind != "host":
        content |= policy_fields(outcome.policy)
    entry = _link(
        last.entry, last.entry.ledger_id, kind, outcome.agent, digest(outcome.payload), content, stamp
    )
    entry._remember(outcome.edits)
    # An equal payload can differ in key order, and the ledger's must be the one that a replay gives.
    return Step(
        entry, outcome.payload if outcome.before is last.payload else patch(last.payload, outcome.edits)
    )


def policy_fields(policy: Policy) -> dict[str, object]:
    """Variables often name a person, so they are a field of their own, which can be erased."""
    data = policy.to_json()
    if "vars" not in data:
        return {"policy": data}
    return {"policy": {name: value for name, value in data.items() if name != "vars"}, "vars": policy.vars}


def option_fields(given: Outcome | Options) -> dict[str, object]:
    """The options that are not at their defaults."""
    flags = ("ignore_stray_keys", "merge_text", "atomic", "strict")
    fields: dict[str, object] = {name: True for name in flags if getattr(given, name, False)}
    return fields if given.on_conflict == "keep" else fields | {"on_conflict": given.on_conflict}


def _results(outcome: Outcome) -> dict[str, object]:
    results: dict[str, object] = {} if outcome.reasoning is None else {"reasoning": outcome.reasoning}
    if outcome.edits:
        results["edits"] = write_landed(outcome.edits)
    if outcome.pending:
        # Held edits are judged again when they are approved, and under the same limits.
        results |= {} if outcome.limits == DEFAULT_LIMITS else {"limits": asdict(outcome.limits)}
        results["pending"] = freeze([*map(_write_pending, outcome.pending)], STORED_LIMITS)
    for name in ("blocked", "conflicts", "withheld"):
        if records := getattr(outcome, name):
            written = [write_aside(record, outcome.before, outcome.handed) for record in records]
            results[name] = freeze(written, STORED_LIMITS)
    for name in ("notes", "findings", "verdicts"):
        if records := getattr(outcome, name):
            results[name] = freeze([*map(exact_json, records)], STORED_LIMITS)
    return results


def _write_pending(held: Pending) -> Plain:
    return exact_json(evolve(held, edits=())) | {"edits": format1.write_edits(held.edits)}


def require_format_2(last: Entry, needing: str) -> None:
    if last.format != 2:
        cause = f"{needing} needs ledger format 2, and this ledger is in format 1"
        raise Refusal("old_format", f"{cause}; `payload-fx log upgrade` copies it into a new one")


def check_stamp(last: Entry, stamp: Stamp) -> None:
    """All that can be known of an entry's fate before its time and its seed are."""
    require_key(last, format1.secret_of(stamp.key))
    if (stamp.request_id, stamp.context, stamp.reviewer) != (None, None, None):
        require_format_2(last, "a `request_id`, a `context` or `reviewed_by`")
        _from_host(stamp)
    if last.format == 2 and (last.reader or 0) > stamp.reader:
        raise Refusal("newer_version", "a later release has written to this ledger; upgrade payload_fx")


def require_name(name: str, value: object) -> str:
    if not (isinstance(value, str) and value.strip() and len(value) <= _LONGEST_NAME and value.isprintable()):
        cause = f"`{name}` is printable text of at most {_LONGEST_NAME} characters, and not empty"
        raise Refusal("bad_option", cause)
    return str(freeze(value))


def derived(seed: object, purpose: str) -> bytes:
    """Only this is stored, never the host's seed. So even a seed given twice salts no two entries alike."""
    with suppress(ValueError):
        seed = bytes.fromhex(seed) if isinstance(seed, str) else seed
    if not isinstance(seed, bytes) or len(seed) < SEED_BYTES:
        cause = "adding to a format 2 ledger takes a `seed`: 16 or more random bytes, such as os.urandom(16)"
        raise Refusal("bad_option", cause)
    return sha256(sha256(seed).digest() + purpose.encode()).digest()[:SEED_BYTES]


def _from_host(stamp: Stamp) -> dict[str, object]:
    fields: dict[str, object] = {}
    if stamp.request_id is not None:
        fields["request_id"] = require_name("request_id", stamp.request_id)
    if stamp.reviewer is not None:
        fields["reviewer"] = require_name("reviewed_by", stamp.reviewer)
    if stamp.model is not None:
        fields["model"] = stamp.model
    if stamp.context is not None:
        with prefixed("in `context`: "):
            fields["context"] = freeze(stamp.context)
    return fields


def _link(
    last: Entry | None,
    name: str | None,
    kind: str,
    agent: str | None,
    after: str,
    content: Mapping[str, object],
    stamp: Stamp,
) -> Entry:
    secret = format1.secret_of(stamp.key)
    if last is not None:
        check_stamp(last, Stamp(None, secret, reader=stamp.reader))
    number, key_id = (0, format1.id_of(secret)) if last is None else (last.number + 1, last.key_id)
    lasting: dict[str, object] = {"number": number, "kind": kind, "id": name, "reader": stamp.reader}
    lasting |= {"request_id": None, "time": format1.write_time(stamp.at), "agent": agent}
    lasting |= {"previous": last and last.hash, "key_id": key_id}
    erasable: dict[str, object] = {}
    for field, value in (*_from_host(stamp).items(), *content.items()):
        (erasable if field in format2.ERASABLE else lasting)[field] = value
    erasable |= {"before": last and last.after, "after": after}
    seed = derived(stamp.seed, f"entry {name} {lasting['previous']}")
    line, line_hash = format2.seal(lasting, erasable, seed, secret)
    return Entry(line, number, line_hash, after, key_id)
