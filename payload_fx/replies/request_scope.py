"""A request that was made inside a scope, rewritten for the whole payload."""

from attrs import evolve

from payload_fx.paths.syntax import as_index
from payload_fx.places import Location, format_segment
from payload_fx.problems import Refusal
from payload_fx.replies.request import UPDATE, ChangeRequest
from payload_fx.replies.request_keys import as_path
from payload_fx.replies.strays import move_strays
from payload_fx.values import Json, JsonMap, Limits, make_map


def prefix_keys(
    request: ChangeRequest, scope: tuple[str, ...], limits: Limits, *, ignore_stray_keys: bool
) -> ChangeRequest:
    if not scope:
        return request
    # With no payload to ask, a stray key is an update, which adds what is missing.
    request = move_strays(request, lambda key: (UPDATE, as_path(key, limits)), ignore=ignore_stray_keys)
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
