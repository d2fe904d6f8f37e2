"""The top-level keys of a change request.

A bucket's own key is a path or a literal key. A key beside the buckets is moved into one. A request that was
made inside a scope gets that scope as a prefix of each key.
"""

from collections.abc import Callable, Iterable

from attrs import evolve

from payload_fx.access.disclosure import Seen
from payload_fx.paths.lookup import locate
from payload_fx.paths.syntax import Selector, as_index, parse_path, wrap
from payload_fx.problems import Location, Refusal, format_segment
from payload_fx.replies.dialects import RESPELLED, UNCLEAR, Notation
from payload_fx.replies.intents import MARKER, MARKERS, Note
from payload_fx.replies.request.wire import NEW, REMOVE, UPDATE, ChangeRequest
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits, Slot
from payload_fx.values.containers import EMPTY_MAP, make_map, merged, with_members

_NO_BUCKET = ""


def is_marker(value: Json) -> bool:
    return isinstance(value, str) and value in MARKERS


def names_keys(value: JsonList) -> bool:
    return len(value) > 0 and all(isinstance(name, str) and not is_marker(name) for name in value)


def as_deletes(names: JsonList) -> JsonMap:
    return make_map(dict.fromkeys(map(str, names), MARKER))


class KeyReader:
    """Reads keys against one view."""

    def __init__(self, seen: Seen, limits: Limits) -> None:
        self._at, self._view, self._limits = seen.at, seen.value, limits
        self._notation = Notation(seen, limits)
        self._members = seen.value if isinstance(seen.value, JsonMap) else EMPTY_MAP
        self._is_list = isinstance(seen.value, JsonList)
        self._has_dotted_key: bool | None = None

    def read(self, key: str) -> tuple[Location, Note | None]:
        """A note that is `skipped` means that the key's entry must be left out."""
        path = (key,) if key in self._members else as_path(key, self._limits)
        foreign = self._notation.foreign(key)
        if foreign or (path == (key,) and key not in self._members and self._notation.leads_inside(key)):
            steps = foreign and foreign.path
            if steps and len(at := tuple(s for s in steps if not isinstance(s, Selector))) == len(steps):
                return at, Note("path_respelled", self._at + locate(self._view, at)[0], RESPELLED)
            return (key,), Note("unclear_path", (*self._at, key), UNCLEAR, skipped=True)
        if self._is_list and len(path) > 1 and as_index(path[0]) is None:
            # No such path leads into a list, so this is a key of an item.
            return (key,), None
        is_path = len(path) > 1 and not key.startswith("[")
        if is_path and path[0] not in self._members and self._is_among_dotted():
            cause = "this was taken as one key, not as a path, since keys beside it hold dots"
            return (key,), Note("literal_key", (*self._at, key), cause)
        return path, None

    def _is_among_dotted(self) -> bool:
        if self._has_dotted_key is None:
            self._has_dotted_key = any("." in key for key in self._members)
        return self._has_dotted_key


def as_path(key: str, limits: Limits) -> Location:
    if "." not in key and "[" not in key:
        return (key,)
    try:
        return parse_path(key, most=limits.depth)
    except Refusal as refusal:
        if refusal.problem.code == "too_deep":
            raise
        return (key,)


def adopt_strays(request: ChangeRequest, seen: Seen, limits: Limits, *, ignore: bool) -> ChangeRequest:
    keys = KeyReader(seen, limits)

    def home(key: str) -> tuple[str, Location]:
        at, value = locate(seen.value, keys.read(key)[0])
        return UPDATE if value is not ABSENT else _unless_metadata(key, NEW), at

    return move_strays(request, home, ignore=ignore)


def _unless_metadata(key: str, bucket: str) -> str:
    """A new key such as `_meta` or `$schema` is more likely about the request than part of it."""
    return bucket if key[:1].isalpha() else _NO_BUCKET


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
        if ignore or name == _NO_BUCKET or not isinstance(bucket, JsonMap):
            notes.append(Note("stray_key", at, "this key stands outside the buckets", skipped=True))
        elif gaps is ABSENT:
            cause = "this key stands outside the buckets, and its entry in a bucket wins"
            notes.append(Note("stray_key", at, cause, skipped=True))
        else:
            adopted.setdefault(name, {})[key] = merged(bucket.get(key, ABSENT), gaps)
            wins = "" if gaps is stray else ", where explicit entries win"
            cause = f"this key stood outside the buckets, and went into `{name}`{wins}"
            notes.append(Note("stray_key", at, cause))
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
    gaps = {key: _without(stray[key], part) for key, part in explicit.items() if key in stray}
    rest = with_members(stray, gaps)
    return rest or ABSENT


def prefix_keys(
    request: ChangeRequest, scope: tuple[str, ...], limits: Limits, *, ignore_stray_keys: bool
) -> ChangeRequest:
    if not scope:
        return request
    # With no payload to ask, a stray key is an update, which adds what is missing.
    request = move_strays(
        request, lambda key: (_unless_metadata(key, UPDATE), as_path(key, limits)), ignore=ignore_stray_keys
    )
    buckets = {name: _prefixed(name, bucket, scope, limits) for name, bucket in request.buckets.items()}
    notes = tuple(evolve(note, at=(*scope, *note.at)) for note in request.notes)
    return ChangeRequest(make_map(buckets), request.reasoning, notes=notes)


def _prefixed(name: str, bucket: Json, scope: Location, limits: Limits) -> Json:
    if not isinstance(bucket, JsonMap):
        return make_map({_dotted(scope): bucket})
    entries = {_dotted((*scope, *as_path(key, limits))): value for key, value in bucket.items()}
    if len(entries) < len(bucket):
        raise Refusal("bad_reply", f"`{name}` has two keys that spell the same path")
    return make_map(entries)


def _dotted(at: Location) -> str:
    """Digits stay bare, since only the payload can tell a key from an index."""
    steps = (f".{s}" if isinstance(s, str) and as_index(s) is not None else format_segment(s) for s in at)
    return "".join(steps).removeprefix(".")
