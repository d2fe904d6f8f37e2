"""From accepted edits to findings. Reading edits keeps a deleted item's neighbours blameless.

A finding can get an edit withheld, which the agent sees. So an edit to a shown place is judged by what is
shown there, and by whether anything is hidden, but not by how much.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.access.policy import Guard
from payload_fx.edits.edit import Edit
from payload_fx.edits.identity import find_identity
from payload_fx.edits.origin import Accepted, HandedAt, Origin
from payload_fx.outcome import findings
from payload_fx.outcome.findings import Finding, Kind, Severity, Signal, Thresholds
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, dumps, equal, kind_of

_KINDS: dict[Signal, Kind] = {
    "text_shortened": "content_truncation",
    "keys_removed": "key_removal",
    "large_key_removed": "key_removal",
    "type_changed": "type_change",
    "identity_overwritten": "unintended_overwrite",
}
_RANKS: dict[Severity, int] = {"medium": 1, "high": 2, "critical": 3}


class _Sign(NamedTuple):
    signal: Signal
    severity: Severity
    message: str
    sizes: tuple[int | None, int | None] = (None, None)
    removed_keys: tuple[str, ...] = ()


class _Suspect(NamedTuple):
    at: Location
    sign: _Sign
    edits: tuple[int, ...]
    before: Slot
    after: Slot


def analyze(
    before: Json, accepted: Sequence[Accepted], handed: Disclosure, limits: Thresholds
) -> tuple[Finding, ...]:
    """One place gets one finding: its most severe, and of those the first."""
    edits: list[Edit] = [edit for edit, _ in accepted]
    guard = handed.guard
    worst: dict[Location, _Suspect] = {}
    for suspect in (*_in_values(before, edits, guard, limits), *_in_containers(before, edits, guard, limits)):
        held = worst.setdefault(suspect.at, suspect)
        if _RANKS[suspect.sign.severity] > _RANKS[held.sign.severity]:
            worst[suspect.at] = suspect
        elif suspect.sign == held.sign and suspect is not held:
            # Items added at one index share a place.
            worst[suspect.at] = held._replace(edits=held.edits + suspect.edits)
    ordered = sorted(worst.values(), key=lambda suspect: suspect.edits[0])
    return tuple(_finding(suspect, accepted[suspect.edits[0]].origin, before, handed) for suspect in ordered)


def _finding(suspect: _Suspect, origin: Origin, payload: Json, handed: Disclosure) -> Finding:
    at, sign, edits, before, after = suspect
    agent_path, blind = handed.name(HandedAt(origin.at[: len(at)]))
    return Finding(
        kind=_KINDS.get(sign.signal, "pattern_anomaly"),
        severity=sign.severity,
        at=at,
        message=sign.message,
        signal=sign.signal,
        edits=edits,
        size_before=sign.sizes[0],
        size_after=sign.sizes[1],
        type_before=None if before is ABSENT else kind_of(before),
        type_after=None if after is ABSENT else kind_of(after),
        removed_keys=sign.removed_keys,
        agent_path=agent_path,
        touches_hidden=blind or shown_at(payload, at, handed.guard) is not value_at(payload, at),
    )


def _in_values(payload: Json, edits: Sequence[Edit], guard: Guard, limits: Thresholds) -> Iterator[_Suspect]:
    identities: dict[tuple[Location, bool], str | None] = {}

    def is_hidden(at: Location) -> bool:
        readable = guard.read.at(at, payload)
        return not readable.allowed or readable.mask is not None

    def is_identity(at: Location) -> bool:
        if len(at) < 2 or not isinstance(at[-2], int) or at[-1] not in (keys := guard.identity_keys(at[:-2])):
            return False
        if (kind := (at[:-2], is_hidden(at))) not in identities:
            items = value_at(payload, at[:-2]) if is_hidden(at) else shown_at(payload, at[:-2], guard)
            found = find_identity(items, keys) if isinstance(items, JsonList) else None
            identities[kind] = found[0] if found else None
        return identities[kind] == at[-1]

    renamed = {e.at[:-1]: n for n, e in enumerate(edits) if e.op == "update" and is_identity(e.at)}
    inside = _edits_inside(renamed, edits)
    for number, edit in enumerate(edits):
        behind, signs = [number], list(_value_signs(edit, limits))
        if renamed.get(edit.at[:-1]) == number:
            # What came with another identity describes another item, so it stands or falls with it.
            others = (other for other in inside[edit.at[:-1]] if other != number)
            behind += (other for other in others if is_hidden(edits[other].at) or not is_hidden(edit.at))
            signs.append(_Sign("identity_overwritten", "high", "The identity of a list item was overwritten"))
        for sign in signs:
            yield _Suspect(edit.at, sign, tuple(behind), edit.before, edit.after)


def _edits_inside(places: Iterable[Location], edits: Sequence[Edit]) -> dict[Location, list[int]]:
    inside: dict[Location, list[int]] = {place: [] for place in places}
    for depth in {len(place) for place in inside}:
        for number, edit in enumerate(edits):
            if len(edit.at) > depth and edit.at[:depth] in inside:
                inside[edit.at[:depth]].append(number)
    return inside


def _value_signs(edit: Edit, limits: Thresholds) -> Iterator[_Sign]:
    before, after = edit.before, edit.after
    if after is ABSENT:
        return
    if isinstance(before, str) and isinstance(after, str):
        yield from _text_signs(before, after, limits)
    elif any(findings.gains_elision("", text) for text in _texts(after)):
        yield _Sign("text_elided", "high", "New content says that a part of it was left out")
    if before is ABSENT:
        return
    was_filled = isinstance(before, JsonMap | JsonList) and len(before) > 0
    lost_text = isinstance(before, str) and after is None and len(before) > limits.substantial_text
    if lost_text or (was_filled and kind_of(before) != kind_of(after)):
        message = f"Type changed from {kind_of(before)} to {kind_of(after)}"
        yield _Sign("type_changed", "high", message, (_size(before), _size(after)))


def _text_signs(before: str, after: str, limits: Thresholds) -> Iterator[_Sign]:
    old, new = sizes = len(before), len(after)
    span = f"(from {old} to {new} characters)"
    if old >= limits.long_text:
        if _loses(old, new, limits.text_loss):
            severity: Severity = "critical" if _loses(old, new, limits.critical_text_loss) else "high"
            yield _Sign("text_shortened", severity, f"Content reduced by {_loss(old, new)} {span}", sizes)
        if findings.gains_cut_mark(before, after):
            yield _Sign("text_cut_off", "medium", f"Content now looks cut off {span}", sizes)
    if findings.gains_elision(before, after):
        yield _Sign("text_elided", "high", f"Content now says that a part of it was left out {span}", sizes)
    # A long text in brackets, or a long to-do, can be reworded without becoming a placeholder.
    is_reworded = new > limits.substantial_text and findings.is_placeholder(before)
    if old > limits.substantial_text and findings.is_placeholder(after) and not is_reworded:
        yield _Sign("text_placeholder", "medium", f"Content replaced by a placeholder {span}", sizes)


def _in_containers(payload: Json, edits: list[Edit], guard: Guard, limits: Thresholds) -> Iterator[_Suspect]:
    deletes: dict[Location, dict[int, Edit]] = {}
    for number, edit in enumerate(edits):
        if edit.op == "delete":
            deletes.setdefault(edit.at[:-1], {})[number] = edit
    added = Counter(edit.at[:-1] for edit in edits if edit.op == "add") if deletes else {}
    for at, deleted in deletes.items():
        container = value_at(payload, at)
        if isinstance(container, JsonMap):
            seen = shown_at(payload, at, guard)
            counted = seen if isinstance(seen, JsonMap) else container
            yield from _in_object(at, container, counted, deleted, limits)
        elif isinstance(container, JsonList):
            old, new = sizes = len(container), len(container) - len(deleted) + added.get(at, 0)
            if _loses(old, new, limits.list_loss):
                severity: Severity = "high" if _loses(old, new, limits.high_list_loss) else "medium"
                message = f"List reduced by {_loss(old, new)} (from {old} to {new} items)"
                sign = _Sign("list_shortened", severity, message, sizes)
                yield _Suspect(at, sign, tuple(deleted), container, container)


def _in_object(
    at: Location, members: JsonMap, seen: JsonMap, deleted: dict[int, Edit], limits: Thresholds
) -> Iterator[_Suspect]:
    """`seen` is what is shown of the members, or all of them if the whole object is hidden."""
    names = {number: str(edit.at[-1]) for number, edit in deleted.items()}
    counted = {number: name for number, name in names.items() if name in seen}
    old, new = sizes = len(seen), len(seen) - len(counted)

    def lost(signal: Signal, severity: Severity, subject: str) -> _Suspect:
        message = f"{subject} lost {len(counted)} of {old} keys ({_loss(old, new)})"
        sign = _Sign(signal, severity, message, sizes, tuple(counted.values()))
        return _Suspect(at, sign, tuple(counted), members, members)

    if not at and old > limits.root_keys and _loses(old, new, limits.root_key_loss):
        yield lost("root_keys_removed", "high", "Payload")
    if _loses(old, new, limits.key_loss) and any(_has_content(members[name]) for name in counted.values()):
        is_critical = _loses(old, new, limits.critical_key_loss)
        yield lost("keys_removed", "critical" if is_critical else "high", "Object")
        names = {number: name for number, name in names.items() if number not in counted}
    for number, name in names.items():
        member = members[name]
        if (size := len(dumps(member))) > limits.large_key or not equal(seen.get(name, member), member):
            severity: Severity = "high" if size > limits.very_large_key else "medium"
            message = f"Removed a key that held {size} characters of JSON"
            sign = _Sign("large_key_removed", severity, message, (size, 0), (name,))
            yield _Suspect((*at, name), sign, (number,), member, ABSENT)


def _loses(old: int, new: int, percent: float) -> bool:
    # Multiplied out, so that a loss of exactly the threshold is not rounded over it.
    return (old - new) * 100 > percent * old


def _loss(old: int, new: int) -> str:
    return f"{(old - new) / old:.1%}"


def _size(value: Json) -> int | None:
    return len(value) if isinstance(value, str | JsonMap | JsonList) else None


def _has_content(value: Slot) -> bool:
    return value is not ABSENT and value is not None and _size(value) != 0


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, JsonMap | JsonList):
        for part in value.values() if isinstance(value, JsonMap) else value:
            yield from _texts(part)
