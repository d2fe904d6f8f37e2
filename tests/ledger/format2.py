"""Building and forging ledgers of format 2."""

import json

import payload_fx as fx
from payload_fx.ledger import format2
from tests.ledger.support import NOON, lines_of, verify_independently

STAMP = {"at": NOON, "seed": bytes(range(16))}
HANDLER = fx.Handler(clock=lambda: NOON, effects={fx.Seed: lambda _: STAMP["seed"].hex()})
ALL = {"agent": "writer", "read": ["*"], "write": ["*"]}
ASKING = {**ALL, "rules": [{"at": "pay", "max": 50, "else": "ask"}]}


def start(payload, **options):
    return fx.start_ledger(payload, format=2, **{"id": "case-7", **STAMP, **options}).unwrap()


def lend(ledger, policy=ALL):
    return fx.hand_off(ledger.payload, policy).unwrap()


def turn(ledger, reply, policy=ALL, *, handoff=None, form="partial", reviewer=False, **options):
    program = fx.turn(ledger, handoff or lend(ledger, policy), reply, form=form, reviewer=reviewer, **options)
    return fx.run(program, HANDLER)


def write(ledger, *replies, **options):
    for reply in replies:
        ledger = turn(ledger, reply, **options).unwrap().ledger
    return ledger


def edit(ledger, payload, **options):
    return fx.record_edit(ledger, payload, by="ops", **STAMP, **options).unwrap()[0]


def reopened(ledger):
    return fx.Ledger.from_json(json.loads(json.dumps(ledger.to_json()))).unwrap()


def rewritten(ledger, number, /, drop=(), **changes):
    """What someone without the key can do: change an entry, and make every hash fit again."""
    forged, previous = [], None
    for line in lines_of(ledger):
        fields = json.loads(line) | {"previous": previous}
        if fields["number"] == number:
            fields = {name: value for name, value in (fields | changes).items() if name not in drop}
        seed = bytes.fromhex(fields["seed"])
        own = {n: v for n, v in fields.items() if n not in ("format", "version", "seed", "mac", "hash")}
        erasable = {name: own.pop(name) for name in list(own) if name in format2.ERASABLE}
        line, previous = format2.seal(own, erasable, seed, None)
        forged.append(line)
    return forged


def erasing(ledger, **options):
    return fx.erase(ledger, **{"by": "privacy desk", "reason": "On request", **STAMP, **options})


def sound(before, after, key=None):
    """Holds an erased ledger to all that must still be true of it, and gives its re-judged head."""
    lines = lines_of(after)
    assert [entry.hash for entry in before.entries] == [e.hash for e in after.entries[: len(before.entries)]]
    head = fx.verify(lines, head=before.head, key=key, rejudge=True, allow_erased=True).unwrap()
    options = {"head": str(before.head), "key": key and key.encode(), "allow_erased": True}
    found, payload = verify_independently(lines, **options)
    assert (found, payload) == (str(head), fx.thaw(after.payload))
    continued = write(reopened(after), {"afterwards": 1}, key=key)
    assert fx.verify(continued, head=head, key=key).unwrap().erasures == head.erasures
    return head
