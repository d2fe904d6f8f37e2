"""The public functions on payloads and edits. Each freezes its input and composes the layers beneath."""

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
    """Lend a payload to an agent. Show it `view`, and keep the rest for `hand_back`."""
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
    """Let in what the policy allows of a reply. With `current`, carry it onto the payload as it is now.

    With `merge_text`, changes that the reply and others made to different parts of a long text both land.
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
    """Fold replies onto a payload in the order given. Each may name its own form.

    Each outcome starts where the one before ended, so the last holds the result.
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
    """Plain data as a persistent value. A frozen value passes through."""
    return values.freeze(data, expect(Limits, "limits", limits))


@total
def loads(text: str | bytes, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """JSON text as a persistent value."""
    return values.loads(text, expect(Limits, "limits", limits))


@raising
def thaw(value: object) -> Plain:
    """A copy made of new dicts and lists. What is not JSON raises `ValueError`."""
    return values.thaw(value)


@raising
def dumps(value: object, *, indent: int | None = None) -> str:
    """JSON text in document order, compact unless indented. What is not JSON raises `ValueError`."""
    return values.dumps(value, indent=indent)


@total
def digest(payload: object, *, limits: Limits = DEFAULT_LIMITS) -> str:
    """A SHA-256 Merkle hash, in hex. Two values have one digest exactly when they are equal."""
    return values.digest(values.freeze(payload, expect(Limits, "limits", limits)))


@total
def diff(before: object, after: object, *, limits: Limits = DEFAULT_LIMITS) -> tuple[Edit, ...]:
    """The edits that lead from one value to another."""
    return patching.diff(
        values.freeze(before, expect(Limits, "limits", limits)), values.freeze(after, limits)
    )


@total
def patch(payload: object, edits: Iterable[Edit | object], *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Apply edits, or their JSON, all or none. No policy is asked: this is for the host."""
    frozen = values.freeze(payload, expect(Limits, "limits", limits))
    return values.freeze(patching.patch(frozen, checked_edits(edits)), limits)


@raising
def invert(edits: Iterable[Edit | object]) -> tuple[Edit, ...]:
    """The edits that undo those of one diff or one outcome, or their JSON. Others raise `ValueError`."""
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
    """The edits of one outcome or diff, or their JSON, as a JSON Patch on the whole payload. For the host."""
    return patching.as_json_patch(checked_edits(edits))


P = ParamSpec("P")
Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


def step(
    operation: Callable[Concatenate[Subject, P], Answer], /, *args: P.args, **kwargs: P.kwargs
) -> Callable[[Subject], Answer]:
    """Fix every argument but the first. Unlike `partial` and `curry`, it keeps the types. It pickles."""
    return partial(_on_subject, operation, args, kwargs)


def _on_subject(
    operation: Callable[..., Answer], args: tuple[object, ...], kwargs: Mapping[str, object], subject: object
) -> Answer:
    return operation(subject, *args, **kwargs)
