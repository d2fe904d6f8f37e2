import hashlib
import json
import runpy
from datetime import UTC, datetime
from pathlib import Path

import payload_fx as fx

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
FIXTURE = Path(__file__).with_name("version_1.jsonl")
FIXTURE_KEY = "fixture key"
VERIFIER = Path(__file__).parents[2] / "docs" / "examples" / "verify_ledger.py"
_independent = runpy.run_path(str(VERIFIER))["verify"]


def verify_independently(lines, **options):
    return _independent([line.encode() if isinstance(line, str) else line for line in lines], **options)


def start(payload, **options):
    return fx.start_ledger(payload, at=NOON, **options).unwrap()


def answer(current, reply, *, handed=None, form="request", on_conflict="keep", **policy):
    policy = {"agent": "writer", "read": ["*"], "write": ["*"], **policy}
    handoff = fx.hand_off(current if handed is None else handed, policy).unwrap()
    return fx.hand_back(handoff, reply, form=form, current=current, on_conflict=on_conflict)


def write(ledger, reply, *, key=None, **options):
    return fx.record(ledger, answer(ledger.payload, reply, **options).unwrap(), at=NOON, key=key).unwrap()


def versions(first, *later):
    """A ledger in which each entry takes the payload to the next document."""
    ledger = start(first)
    for document in later:
        ledger = write(ledger, document, form="whole")
    return ledger


def update(**members):
    return {"updateElements": members}


def lines_of(ledger):
    return ledger.to_json()["entries"]


def rewritten(lines, number, /, **changes):
    """What someone without the key can do: change an entry, and make every hash fit again."""
    forged, previous = [], None
    for line in lines:
        fields = json.loads(line) | {"previous": previous}
        fields |= changes if fields["number"] == number else {}
        del fields["hash"]
        body = json.dumps(fields, separators=(",", ":"), ensure_ascii=False)[:-1]
        previous = hashlib.sha256(body.encode()).hexdigest()
        forged.append(f'{body},"hash":"{previous}"}}')
    return forged


def fault(result):
    """A failure's code, and the entry that it names."""
    problem = result.failure()
    return problem.code, int(problem.message.removeprefix("entry ").partition(":")[0])
