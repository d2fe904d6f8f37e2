"""The public functions that hand a payload off, take a reply back, and read, compare and patch values.

Each checks and freezes its input here, once, so that the layers beneath can trust their arguments.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

from attrs import evolve
from returns.result import Result

from payload_fx import values
from payload_fx.access.policy import PolicyLike
from payload_fx.edits import patch as patching
from payload_fx.edits.edit import Edit
from payload_fx.edits.rebase import OnConflict
from payload_fx.exchange.commit import Options
from payload_fx.exchange.hand_back import Fold, take_reply
from payload_fx.exchange.handoff import Handoff, lend
from payload_fx.outcome.findings import DEFAULT_THRESHOLDS, Thresholds
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Refusal, expect, prefixed, raising, total
from payload_fx.records import read_record
from payload_fx.replies.forms import Form
from payload_fx.values import ABSENT, DEFAULT_LIMITS, STORED_LIMITS, Json, Limits, Plain


@total
def hand_off(payload: object, policy: PolicyLike, *, limits: Limits = DEFAULT_LIMITS) -> Handoff:
    """Prepare a payload for one agent. The `Handoff` has a `view`, which is all that the agent may see.

    Keep the `Handoff` on the host, and pass it to `hand_back` with the agent's reply. It fails with
    `bad_policy`, `bad_pattern` or `bad_scope` if the policy is malformed, with `missing_scope` if its scope
    is neither in the payload nor can be created there, and as `freeze` does if the payload is not JSON.

    >>> handoff = fx.hand_off({"name": "Ada", "ssn": "123"}, {"read": ["name"]}).unwrap()
    >>> fx.thaw(handoff.view)
    {'name': 'Ada'}
    >>> fx.hand_off({}, {"read": ["a..b"]}).failure().code
    'bad_pattern'
    """
    return lend(payload, policy, limits)


@total
def hand_back(
    handoff: Handoff,
    reply: object,
    *,
    form: Form = "request",
    current: object = None,
    on_conflict: OnConflict = "keep",
    merge_text: bool = False,
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    ignore_stray_keys: bool = False,
) -> Outcome:
    """Apply what the policy allows of an agent's reply. The `Outcome` has the new `payload`.

    A forbidden edit is no failure: it is listed in `blocked`, and the outcome's `receipt` tells the agent. If
    the payload has changed since the hand-off, pass it as `current`, and `on_conflict` decides where both
    changed one place. With `merge_text`, changes to different parts of a long text both land.

    After a failure nothing is applied. The codes are:

    - for a reply that cannot be read: `bad_reply`, `bad_json`, `ambiguous_reply`, `other_form`, `stand_in`,
      `patch_failed`, and those of `freeze`;
    - for one that the policy refuses whole: `schema`, `rule_broken`, `stale_read`, or `stale_test`;
    - under `atomic`, `blocked`, `skipped` or `conflict`, and the last also under `on_conflict="fail"`;
    - under `strict`, `strict` if the reply got any note;
    - for the host's mistakes: `bad_option`, `bad_schema`, and `too_complex` if a schema takes too much work.

    >>> policy = {"read": ["*"], "write": ["note"]}
    >>> handoff = fx.hand_off({"note": "", "total": 9}, policy).unwrap()
    >>> reply = {"updateElements": {"note": "paid", "total": 0}}
    >>> outcome = fx.hand_back(handoff, reply).unwrap()
    >>> fx.thaw(outcome.payload), [entry.path for entry in outcome.blocked]
    ({'note': 'paid', 'total': 9}, ['total'])
    >>> fx.hand_back(handoff, reply, atomic=True).failure().code
    'blocked'
    """
    options = Options(form, on_conflict, strict, atomic, analysis, ignore_stray_keys, merge_text)
    return take_reply(handoff, reply, options, ABSENT if current is None else current)


@total
def hand_back_all(
    current: object,
    replies: Iterable[tuple[Handoff, object] | tuple[Handoff, object, Form]],
    *,
    form: Form = "request",
    on_conflict: OnConflict = "keep",
    merge_text: bool = False,
    strict: bool = False,
    atomic: bool = False,
    analysis: Thresholds | None = DEFAULT_THRESHOLDS,
    ignore_stray_keys: bool = False,
) -> tuple[Outcome, ...]:
    """Apply several agents' replies to `current`, in the order given. It gives one `Outcome` for each.

    Each outcome starts where the one before ended, so the last holds the result. A reply is `(handoff,
    reply)`, or `(handoff, reply, form)` to name its own form. If one fails as in `hand_back`, the whole call
    does, and the message gives that reply's number. Any other shape of `replies` is a `bad_option`.

    >>> payload = {"log": []}
    >>> handoff = fx.hand_off(payload, {"read": ["log"], "write": ["log"]}).unwrap()
    >>> replies = [(handoff, {"newElements": {"log": [line]}}) for line in ("packed", "billed")]
    >>> fx.thaw(fx.hand_back_all(payload, replies).unwrap()[-1].payload)
    {'log': ['packed', 'billed']}
    """
    if not isinstance(replies, Iterable) or isinstance(replies, Result):
        raise Refusal("bad_option", "`replies` is a list of (handoff, reply) pairs")
    options = Options(form, on_conflict, strict, atomic, analysis, ignore_stray_keys, merge_text)
    fold = Fold(current)
    for number, entry in enumerate(replies, start=1):
        if not isinstance(entry, tuple | list) or len(entry) not in (2, 3):
            raise Refusal("bad_option", f"reply {number} is not a (handoff, reply) pair")
        with prefixed(f"reply {number}: "):
            fold.take(entry[0], entry[1], evolve(options, form=entry[2]) if len(entry) == 3 else options)
    return tuple(fold.outcomes)


@total
def freeze(data: object, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Check Python data, and give it as an immutable value made of `JsonMap` and `JsonList`.

    A value that is frozen already is not copied. It fails with `not_json` for what JSON cannot hold, such as
    a set, NaN or a key that is not text, and with `too_deep` or `too_large` past the `limits`.

    >>> fx.freeze({"tags": ["new"]}).unwrap()
    JsonMap({'tags': ['new']})
    >>> problem = fx.freeze({"tags": {"new"}}).failure()
    >>> problem.code, problem.path
    ('not_json', 'tags')
    """
    return values.freeze(data, expect(Limits, "limits", limits))


@total
def loads(text: str | bytes, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Parse JSON text or bytes into an immutable value.

    It fails with `bad_json` if the text is not one JSON document or repeats a key, with `bad_encoding` for
    bytes that cannot be decoded, and with `too_deep` or `too_large` past the `limits`.

    >>> fx.loads('{"total": 9}').unwrap()
    JsonMap({'total': 9})
    >>> fx.loads('{"total": 9, "total": 0}').failure().code
    'bad_json'
    """
    return values.loads(text, expect(Limits, "limits", limits))


@raising
def thaw(value: object) -> Plain:
    """Copy a value into new dicts and lists, which are yours to change. What is not JSON raises `ValueError`.

    >>> fx.thaw(fx.loads('{"tags": ["new"]}').unwrap())
    {'tags': ['new']}
    """
    return values.thaw(value)


@raising
def dumps(value: object, *, indent: int | None = None) -> str:
    """Write a value as JSON text, with its keys in document order. What is not JSON raises `ValueError`.

    The text is compact unless `indent` is given. A number that came from `loads` keeps its digits.

    >>> fx.dumps(fx.loads('{"b": 0.10000000000000000001, "a": null}').unwrap())
    '{"b":0.10000000000000000001,"a":null}'
    """
    return values.dumps(value, indent=indent)


@total
def digest(payload: object, *, limits: Limits = DEFAULT_LIMITS) -> str:
    """A value's SHA-256 Merkle hash, as 64 hex digits. It fails as `freeze` does.

    Two values have the same digest exactly when they are equal as JSON. The order of keys does not count.

    >>> fx.digest({"a": 1, "b": 2}) == fx.digest({"b": 2, "a": 1})
    True
    >>> fx.digest({"a": 1}) == fx.digest({"a": True})
    False
    """
    return values.digest(values.freeze(payload, expect(Limits, "limits", limits)))


@total
def diff(before: object, after: object, *, limits: Limits = DEFAULT_LIMITS) -> tuple[Edit, ...]:
    """The edits that lead from `before` to `after`, as a tuple of `Edit`. It fails as `freeze` does.

    >>> edits = fx.diff({"total": 9, "tags": []}, {"total": 12, "tags": ["new"]}).unwrap()
    >>> [(edit.op, edit.path, edit.after) for edit in edits]
    [('update', 'total', 12), ('add', 'tags[0]', 'new')]
    """
    return patching.diff(
        values.freeze(before, expect(Limits, "limits", limits)), values.freeze(after, limits)
    )


@total
def patch(payload: object, edits: Iterable[Edit | object], *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """The payload with all the edits applied. They may be given as their JSON.

    No policy is asked, so this is for the host's own edits. It fails with `stale_edit` if the payload does
    not hold what an edit expects, with `bad_edit` if one is malformed or two overlap, with `bad_record` for
    JSON that is no edit's, and as `freeze` does.

    >>> edits = fx.diff({"total": 9}, {"total": 12}).unwrap()
    >>> fx.thaw(fx.patch({"total": 9, "paid": True}, edits).unwrap())
    {'total': 12, 'paid': True}
    >>> fx.patch({"total": 10}, edits).failure().code
    'stale_edit'
    """
    frozen = values.freeze(payload, expect(Limits, "limits", limits))
    return values.freeze(patching.patch(frozen, checked_edits(edits)), limits)


@raising
def invert(edits: Iterable[Edit | object]) -> tuple[Edit, ...]:
    """The edits that undo those of one diff or one outcome. They may be given as their JSON.

    Anything that is not a list of edits raises `ValueError`.

    >>> edits = fx.diff({"tags": []}, {"tags": ["new"]}).unwrap()
    >>> fx.thaw(fx.patch({"tags": ["new"]}, fx.invert(edits)).unwrap())
    {'tags': []}
    """
    return patching.invert(checked_edits(edits))


def checked_edits(edits: object) -> list[Edit]:
    # A `Result` can be iterated too, for the sake of `Result.do`.
    if not isinstance(edits, Iterable) or isinstance(edits, Result | Mapping | str):
        raise Refusal("bad_edit", "`edits` is a list of edits, such as an outcome's, and not a Result")
    return [_checked(edit) for edit in edits]


def _checked(edit: object) -> Edit:
    if not isinstance(edit, Edit):
        return read_record(Edit, edit)
    is_located = isinstance(edit.at, tuple) and all(type(segment) in (str, int) for segment in edit.at)
    if not (is_located and isinstance(edit.op, str) and isinstance(edit.to, int | None)):
        raise Refusal("bad_edit", "an edit's `at` is a tuple of keys and indices, and its `to` an index")
    before, after = (v if v is ABSENT else values.freeze(v, STORED_LIMITS) for v in (edit.before, edit.after))
    return Edit(edit.op, edit.at, before, after, edit.to)


@total
def to_json_patch(edits: Iterable[Edit | object]) -> list[dict[str, Plain]]:
    """The edits of one diff or one outcome as an RFC 6902 JSON Patch, in plain lists and dicts.

    The patch is for the host: it starts at the payload's root, and may hold hidden values. It fails with
    `bad_edit` if `edits` is not a list of edits, and with `bad_record` for JSON that is no edit's.

    >>> fx.to_json_patch(fx.diff({"total": 9}, {"total": 12}).unwrap()).unwrap()
    [{'op': 'replace', 'path': '/total', 'value': 12}]
    """
    return patching.as_json_patch(checked_edits(edits))


P = ParamSpec("P")
Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


def step(
    operation: Callable[Concatenate[Subject, P], Answer], /, *args: P.args, **kwargs: P.kwargs
) -> Callable[[Subject], Answer]:
    """The operation as a function of its first argument alone, for `bind`, `flow` and `pipe`.

    Unlike `partial` and `curry`, it lets a type checker check the other arguments. It pickles if they do.
    Nothing is called yet, so it cannot fail.

    >>> handoff = fx.loads('{"name": "Ada", "ssn": "123"}').bind(fx.step(fx.hand_off, {"read": ["name"]}))
    >>> fx.thaw(handoff.unwrap().view)
    {'name': 'Ada'}
    """
    return partial(_on_subject, operation, args, kwargs)


def _on_subject(
    operation: Callable[..., Answer], args: tuple[object, ...], kwargs: Mapping[str, object], subject: object
) -> Answer:
    return operation(subject, *args, **kwargs)
