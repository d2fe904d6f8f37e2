"""The public functions on values and edits."""

from collections.abc import Iterable, Mapping

from returns.result import Result

from payload_fx import values
from payload_fx.edits import diff as diffing
from payload_fx.edits import patch as patching
from payload_fx.edits.edit import Edit
from payload_fx.exchange.handoff import checked_limits
from payload_fx.problems import Refusal, raising, total
from payload_fx.records import read_record
from payload_fx.values import ABSENT, DEFAULT_LIMITS, STORED_LIMITS, Json, Limits, Plain, Slot


@total
def freeze(data: object, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Plain data as a persistent value. A frozen value passes through."""
    return values.freeze(data, checked_limits(limits))


@total
def loads(text: str | bytes, *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """JSON text as a persistent value."""
    return values.loads(text, checked_limits(limits))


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
    return values.digest(values.freeze(payload, checked_limits(limits)))


@total
def diff(before: object, after: object, *, limits: Limits = DEFAULT_LIMITS) -> tuple[Edit, ...]:
    """The edits that lead from one value to another."""
    return diffing.diff(values.freeze(before, checked_limits(limits)), values.freeze(after, limits))


@total
def patch(payload: object, edits: Iterable[Edit | object], *, limits: Limits = DEFAULT_LIMITS) -> Json:
    """Apply edits, or their JSON, all or none. No policy is asked: this is for the host."""
    frozen = values.freeze(payload, checked_limits(limits))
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
    return Edit(edit.op, edit.at, _frozen(edit.before), _frozen(edit.after), edit.to)


def _frozen(slot: Slot) -> Slot:
    return slot if slot is ABSENT else values.freeze(slot, STORED_LIMITS)
