"""The entries of format 2 that are no agent's accepted reply: refusals, reads, approvals, the host's edits.

Each function takes a ledger or its `tail`, and gives it back with one more entry. Given an earlier entry's
`request_id`, it gives back the ledger as it is, or fails with `request_reused` if that was another request.
On a ledger of format 1 each fails with `old_format`.
"""

from collections.abc import Sequence
from datetime import datetime

from attrs import evolve

from payload_fx.access.policy import Policy
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import diff, patch
from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.approve import approve, require_person
from payload_fx.exchange.commit import Check, Options
from payload_fx.exchange.handoff import Handoff, writable_payload
from payload_fx.ledger.append import (
    Stamp,
    change_step,
    check_stamp,
    event_step,
    option_fields,
    policy_fields,
    require_format_2,
    require_name,
)
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.format1 import Key
from payload_fx.ledger.held import find_held
from payload_fx.ledger.late import handed_field
from payload_fx.ledger.ledger import extend
from payload_fx.ledger.replay import outcome_at
from payload_fx.ledger.requests import reply_in, require_same, require_same_reply
from payload_fx.ledger.value import Ledger, Seeded, appended, last_step
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, expect, total
from payload_fx.records import unwrap
from payload_fx.replies.forms import Form
from payload_fx.values import ABSENT, STORED_LIMITS, digest, freeze


@total
def record_refusal(
    ledger: Ledger,
    handoff: Handoff,
    reply: object,
    problem: Problem,
    *,
    form: Form = "request",
    on_conflict: OnConflict = "keep",
    merge_text: bool = False,
    strict: bool = False,
    atomic: bool = False,
    ignore_stray_keys: bool = False,
    handed: int | None = None,
    at: datetime | str,
    seed: Seeded,
    key: Key = None,
    request_id: str | None = None,
    context: object = None,
) -> Ledger:
    """The ledger with a `refused` entry: a reply that failed whole, and the problem that it failed with.

    A reply that is not JSON, or is past a limit, is not kept. It fails with `unknown_handoff` as `turn` does.

    >>> ledger = fx.start_ledger({"a": 1}, format=2, at="2026-01-01T00:00Z", seed=bytes(16)).unwrap()
    >>> handoff = fx.hand_off(ledger.payload, {"read": ["*"]}).unwrap()
    >>> problem = fx.hand_back(handoff, "{oops").failure()
    >>> ledger = record_refusal(ledger, handoff, "{oops", problem, at="2026-01-01T00:01Z", seed=bytes(16))
    >>> ledger.unwrap().entries[-1].kind
    'refused'
    """
    stamp, handoff = Stamp(at, key, seed, request_id, context), expect(Handoff, "handoff", handoff)
    options = option_fields(Options(form, on_conflict, strict, atomic, None, ignore_stray_keys, merge_text))
    sent, agent = reply_in(reply, handoff.limits), handoff.policy.agent
    if first := _first(ledger, "recording a refusal", stamp):
        require_same_reply(first, agent, form, sent)
        return ledger
    fields = {"form": form, "code": expect(Problem, "problem", problem).code, **policy_fields(handoff.policy)}
    kept = {"problem": freeze(problem.to_json(), STORED_LIMITS)} | ({} if sent is ABSENT else {"reply": sent})
    cited = handed_field(ledger, handoff.payload, handed)
    return appended(
        ledger, event_step(last_step(ledger), "refused", agent, fields | options | kept | cited, stamp)
    )


@total
def record_read(
    ledger: Ledger,
    handoff: Handoff,
    paths: Sequence[str] = ("",),
    *,
    handed: int | None = None,
    at: datetime | str,
    seed: Seeded,
    key: Key = None,
    request_id: str | None = None,
    context: object = None,
) -> Ledger:
    """The ledger with a `read` entry: an agent was shown these paths of its view, where `""` is all of it.

    It fails with `unknown_handoff` as `turn` does.

    >>> ledger = fx.start_ledger({"a": 1}, format=2, at="2026-01-01T00:00Z", seed=bytes(16)).unwrap()
    >>> handoff = fx.hand_off(ledger.payload, {"agent": "clerk", "read": ["a"]}).unwrap()
    >>> entry = record_read(ledger, handoff, at="2026-01-01T00:01Z", seed=bytes(16)).unwrap().entries[-1]
    >>> entry.kind, entry.agent
    ('read', 'clerk')
    """
    stamp, policy = Stamp(at, key, seed, request_id, context), expect(Handoff, "handoff", handoff).policy
    if not isinstance(paths, list | tuple) or not all(isinstance(path, str) for path in paths):
        raise Refusal("bad_option", "`paths` is a list of paths, each as text")
    if first := _first(ledger, "recording a read", stamp):
        require_same(first, ("read",), agent=policy.agent, paths=freeze(paths))
        return ledger
    fields = policy_fields(policy) | {"paths": freeze(paths)} | handed_field(ledger, handoff.payload, handed)
    return appended(ledger, event_step(last_step(ledger), "read", policy.agent, fields, stamp))


@total
def record_edit(
    ledger: Ledger,
    payload: object,
    *,
    by: str,
    reasoning: str | None = None,
    at: datetime | str,
    seed: Seeded,
    key: Key = None,
    request_id: str | None = None,
    context: object = None,
) -> tuple[Ledger, Outcome]:
    """The ledger with a `host` entry, and its outcome: a person or a program made `payload` the payload.

    No policy is asked, and only the difference is stored. It fails as `freeze` does if that is not JSON.

    >>> stamp = {"at": "2026-01-01T00:00Z", "seed": bytes(16)}
    >>> ledger = fx.start_ledger({"a": 1}, format=2, **stamp).unwrap()
    >>> ledger, outcome = record_edit(ledger, {"a": 2}, by="ops", **stamp).unwrap()
    >>> outcome.edits, fx.blame(ledger, "a").unwrap().entry.by
    ((Edit(update a),), 'ops')
    """
    stamp, new = Stamp(at, key, seed, request_id, context), writable_payload(payload, STORED_LIMITS)
    if first := _first(ledger, "recording the host's edit", stamp):
        require_same(first, ("host",), by=require_name("by", by), after=digest(new))
        return ledger, outcome_at(ledger, first.number)
    return host_edit(ledger, diff(ledger.payload, new), by, reasoning, stamp)


def host_edit(
    ledger: Ledger, edits: tuple[Edit, ...], by: object, reasoning: object, stamp: Stamp
) -> tuple[Ledger, Outcome]:
    outcome = Outcome(
        payload=patch(ledger.payload, edits),
        edits=edits,
        before=ledger.payload,
        policy=Policy(agent=require_name("by", by), read=("*",), write=("*",)),
        form="request",
        reply=None,
        reasoning=reason_in(reasoning),
    )
    return appended(ledger, change_step(last_step(ledger), "host", outcome, {"by": by}, stamp)), outcome


@total
def record_approval(
    ledger: Ledger,
    id: str,
    *,
    by: str,
    granted: bool = True,
    held_in: int | None = None,
    reasoning: str | None = None,
    check: Check | None = None,
    at: datetime | str,
    seed: Seeded,
    key: Key = None,
    request_id: str | None = None,
    context: object = None,
) -> tuple[Ledger, Outcome]:
    """The ledger with an `approval` entry, and its outcome: held edits land, or are denied for good.

    The edits come from the ledger, so no outcome has to be kept. `held_in` names their entry, should two
    wait under one id. It fails with `no_such_pending` if nothing waits under it, and as `approve` does.

    >>> stamp = {"at": "2026-01-01T00:00Z", "seed": bytes(16)}
    >>> ledger = fx.start_ledger({"pay": 0}, format=2, **stamp).unwrap()
    >>> policy = {"read": ["*"], "write": ["*"], "rules": [{"at": "pay", "max": 50, "else": "ask"}]}
    >>> handoff = fx.hand_off(ledger.payload, policy).unwrap()
    >>> ledger, held = fx.run(fx.turn(ledger, handoff, {"pay": 90}, form="partial")).unwrap()
    >>> ledger, _ = record_approval(ledger, held.pending[0].id, by="the treasurer", **stamp).unwrap()
    >>> fx.thaw(ledger.payload)
    {'pay': 90}
    """
    stamp, reason = Stamp(at, key, seed, request_id, context), reason_in(reasoning)
    expect(bool, "granted", granted)
    if first := _first(ledger, "recording an approval", stamp):
        where = {} if held_in is None else {"held_in": held_in}
        require_same(first, ("approval",), by=by, granted=granted, pending_id=id, **where)
        return ledger, outcome_at(ledger, first.number)
    number = find_held(ledger.entries, id, held_in)
    held = outcome_at(ledger, number)
    if granted:
        outcome = unwrap(approve(held, id, by=by, current=ledger.payload, check=check))
        outcome = evolve(outcome, reasoning=reason)
        return extend(ledger, outcome, stamp, held_in=number), outcome
    require_person(by, held.agent)
    fields = {"by": by, "granted": False, "held_in": number, "pending_id": id, **policy_fields(held.policy)}
    fields |= {} if reason is None else {"reasoning": reason}
    ledger = appended(ledger, event_step(last_step(ledger), "approval", held.agent, fields, stamp))
    return ledger, outcome_at(ledger, ledger.entries[-1].number)


def reason_in(reasoning: object) -> str | None:
    if not isinstance(reasoning, str | None):
        raise Refusal("bad_option", "`reasoning` is text")
    return None if reasoning is None else str(freeze(reasoning))


def _first(ledger: Ledger, doing: str, stamp: Stamp) -> Entry | None:
    """The earlier entry with the stamp's request id, if there is one."""
    last = expect(Ledger, "ledger", ledger).entries[-1]
    require_format_2(last, doing)
    check_stamp(last, stamp)
    return ledger._requested(stamp.request_id)
