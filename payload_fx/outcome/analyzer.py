"""From accepted edits to findings. Reading edits keeps a deleted item's neighbours blameless.

A finding can get an edit withheld, which the agent sees. So an edit to a shown place is judged by what is
shown there, and by whether anything is hidden, but not by how much.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence

from payload_fx.access.disclosure import Disclosure, shown_at
from payload_fx.edits.edit import Edit
from payload_fx.edits.identity import identity_key
from payload_fx.edits.origin import Accepted, HandedAt, Origin
from payload_fx.outcome.container_rules import Sent, container_suspects
from payload_fx.outcome.findings import Finding, Kind, Severity, Sign, Signal, Suspect, Thresholds
from payload_fx.outcome.moves import Changes
from payload_fx.outcome.value_rules import is_ordinary, value_signs
from payload_fx.paths.lookup import value_at
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, JsonList, kind_of

_KINDS: dict[Signal, Kind] = {
    "text_shortened": "content_truncation",
    "passage_lost": "content_truncation",
    "text_replaced": "unintended_overwrite",
    "list_replaced": "unintended_overwrite",
    "fields_blanked": "unintended_overwrite",
    "key_lost": "key_removal",
    "keys_removed": "key_removal",
    "large_key_removed": "key_removal",
    "type_changed": "type_change",
    "identity_overwritten": "unintended_overwrite",
}
_RANKS: dict[Severity, int] = {"medium": 1, "high": 2, "critical": 3}


def analyze(
    before: Json, accepted: Sequence[Accepted], handed: Disclosure, limits: Thresholds, sent: Sent
) -> tuple[Finding, ...]:
    """One place gets one finding: its most severe, and of those the first. Each lost part is a place."""
    if all(is_ordinary(edit, limits) and not _may_be_identity(edit.at, handed) for edit, _ in accepted):
        return ()
    changes = Changes(before, accepted, handed, sent.texts)
    worst: dict[Hashable, Suspect] = {}
    for suspect in (*_in_values(changes, limits), *container_suspects(changes, sent, limits)):
        place = _place_of(suspect)
        held = worst.setdefault(place, suspect)
        if _RANKS[suspect.sign.severity] > _RANKS[held.sign.severity] or _explains(suspect, held):
            worst[place] = suspect
        elif suspect.sign == held.sign and suspect is not held:
            # Items added at one index share a place.
            worst[place] = held._replace(edits=held.edits + suspect.edits)
    if not worst:
        return ()
    ordered = sorted(worst.values(), key=lambda suspect: suspect.edits[0])
    # Putting a passage back leaves in place whatever the edit brought, so no move is undone by it.
    whole = (s if s.sign.passage else s._replace(edits=changes.with_other_halves(s.edits)) for s in ordered)
    return tuple(_finding(suspect, accepted[suspect.edits[0]].origin, before, handed) for suspect in whole)


def _may_be_identity(at: Location, handed: Disclosure) -> bool:
    return len(at) >= 2 and isinstance(at[-2], int) and at[-1] in handed.guard.identity_keys(at[:-2])


def _place_of(suspect: Suspect) -> Hashable:
    is_of_some = suspect.sign.signal in ("items_lost", "fields_blanked")
    return suspect.at, suspect.edits if is_of_some else suspect.sign.passage


def _explains(suspect: Suspect, held: Suspect) -> bool:
    """A marker must be withheld together with the loss of the items that it stands for."""
    is_wider = len(suspect.edits) > 1 and set(suspect.edits).issuperset(held.edits)
    return suspect.sign.signal == "text_elided" and is_wider


def _finding(suspect: Suspect, origin: Origin, payload: Json, handed: Disclosure) -> Finding:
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
        passage=sign.passage,
        alone=sign.alone,
        amid_rewriting=sign.amid_rewriting,
    )


def _in_values(changes: Changes, limits: Thresholds) -> Iterator[Suspect]:
    payload, edits, guard = changes.before, changes.edits, changes.guard
    identities: dict[tuple[Location, bool], str | None] = {}

    def is_hidden(at: Location) -> bool:
        readable = guard.read.at(at, payload)
        return not readable.allowed or readable.mask is not None

    def is_identity(at: Location) -> bool:
        if len(at) < 2 or not isinstance(at[-2], int) or at[-1] not in (keys := guard.identity_keys(at[:-2])):
            return False
        if (kind := (at[:-2], is_hidden(at))) not in identities:
            items = value_at(payload, at[:-2]) if is_hidden(at) else shown_at(payload, at[:-2], guard)
            identities[kind] = identity_key(items, keys) if isinstance(items, JsonList) else None
        return identities[kind] == at[-1]

    renamed = {e.at[:-1]: n for n, e in enumerate(edits) if e.op == "update" and is_identity(e.at)}
    inside = _edits_inside(renamed, edits)
    for number, edit in enumerate(edits):
        behind, signs = [number], list(value_signs(changes, number, limits))
        if renamed.get(edit.at[:-1]) == number:
            # What came with another identity describes another item, so it stands or falls with it.
            others = (other for other in inside[edit.at[:-1]] if other != number)
            behind += (other for other in others if is_hidden(edits[other].at) or not is_hidden(edit.at))
            signs.append(Sign("identity_overwritten", "high", "The identity of a list item was overwritten"))
        for sign in signs:
            yield Suspect(edit.at, sign, tuple(behind), edit.before, edit.after)


def _edits_inside(places: Iterable[Location], edits: Sequence[Edit]) -> dict[Location, list[int]]:
    inside: dict[Location, list[int]] = {place: [] for place in places}
    for depth in {len(place) for place in inside}:
        for number, edit in enumerate(edits):
            if len(edit.at) > depth and edit.at[:depth] in inside:
                inside[edit.at[:depth]].append(number)
    return inside
