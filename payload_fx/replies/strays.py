"""Keys that a model put beside the buckets, when it meant them to go in one."""

from collections.abc import Callable, Iterable

from payload_fx.access.view import Seen
from payload_fx.paths.lookup import locate
from payload_fx.paths.scopes import wrap
from payload_fx.places import Location
from payload_fx.replies.claims import as_deletes, names_keys
from payload_fx.replies.notes import Note
from payload_fx.replies.request import NEW, REMOVE, UPDATE, ChangeRequest
from payload_fx.replies.request_keys import KeyReader
from payload_fx.values import (
    ABSENT,
    EMPTY_MAP,
    Json,
    JsonList,
    JsonMap,
    Limits,
    Slot,
    make_map,
    merged,
    with_members,
)


def adopt_strays(request: ChangeRequest, seen: Seen, limits: Limits, *, ignore: bool) -> ChangeRequest:
    keys = KeyReader(seen, limits)

    def home(key: str) -> tuple[str, Location]:
        at, value = locate(seen.value, keys.read(key)[0])
        return NEW if value is ABSENT else UPDATE, at

    return move_strays(request, home, ignore=ignore)


def move_strays(
    request: ChangeRequest, home: Callable[[str], tuple[str, Location]], *, ignore: bool
) -> ChangeRequest:
    """`home` gives a key's bucket, and its place in the view."""
    if not request.strays:
        return request
    buckets = dict(request.buckets.items())
    notes = list(request.notes)
    adopted: dict[str, dict[str, Slot]] = {}
    explicit: dict[Location, list[tuple[Location, Json]]] = {}
    for name, bucket in request.buckets.items():
        entries = _spelled_out(bucket) if name == REMOVE else bucket
        for key, value in entries.items() if isinstance(entries, JsonMap) else ():
            _, at = home(key)
            explicit.setdefault(at[:1], []).append((at, value))
    for key, stray in request.strays.items():
        name, at = home(key)
        bucket, gaps = buckets.get(name) or EMPTY_MAP, _gaps(stray, at, explicit.get(at[:1], ()))
        if ignore or not isinstance(bucket, JsonMap):
            notes.append(Note("stray_key", at, "this key stands outside the buckets", skipped=True))
        elif gaps is ABSENT:
            cause = "this key stands outside the buckets, and its entry in a bucket wins"
            notes.append(Note("stray_key", at, cause, skipped=True))
        else:
            adopted.setdefault(name, {})[key] = merged(bucket.get(key, ABSENT), gaps)
            wins = "" if gaps is stray else ", where explicit entries win"
            notes.append(
                Note("stray_key", at, f"this key stood outside the buckets, and went into `{name}`{wins}")
            )
    for name, members in adopted.items():
        if isinstance(bucket := buckets.get(name) or EMPTY_MAP, JsonMap):
            buckets[name] = with_members(bucket, members)
    return ChangeRequest(make_map(buckets), request.reasoning, notes=tuple(notes))


def _spelled_out(removals: Json) -> Json:
    """A list of key names speaks of those keys, and of no others."""
    if isinstance(removals, JsonMap):
        return make_map({key: _spelled_out(part) for key, part in removals.items()})
    return as_deletes(removals) if isinstance(removals, JsonList) and names_keys(removals) else removals


def _gaps(stray: Json, at: Location, explicit: Iterable[tuple[Location, Json]]) -> Slot:
    """What no explicit entry speaks of, however its path is spelled."""
    gaps: Slot = stray
    for place, value in explicit:
        if place[: len(at)] == at:
            gaps = _without(gaps, wrap(value, place[len(at) :]))
        elif at[: len(place)] == place:
            gaps = _without(gaps, locate(value, at[len(place) :])[1])
    return gaps


def _without(stray: Slot, explicit: Slot) -> Slot:
    if explicit is ABSENT:
        return stray
    if not (isinstance(stray, JsonMap) and isinstance(explicit, JsonMap)):
        return ABSENT
    rest = with_members(
        stray, {key: _without(stray[key], part) for key, part in explicit.items() if key in stray}
    )
    return rest or ABSENT
