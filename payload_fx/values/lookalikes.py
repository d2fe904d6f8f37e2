"""Keys that a reader would take for one another."""

from payload_fx.values.maps import JsonMap
from payload_fx.values.wide import Base, Revision, bucket_for, fold


def lookalike_key(node: JsonMap, key: str) -> str | None:
    """The first other key that differs from this one only by letter case or Unicode normalization."""
    members, folded = node._members, fold(key)
    if not (type(members) is Base or type(members) is Revision):
        return next((other for other in members if fold(other) == folded and other != key), None)
    revision = Revision.of(members)
    candidates = {*_by_folded_key(revision.base).get(folded, ()), *bucket_for(revision.overlay, key)}
    found = [other for other in candidates - {key} if fold(other) == folded and other in members]
    return revision.in_order(found)[0] if found else None


def _by_folded_key(base: Base) -> dict[str, list[str]]:
    if base.folded is None:
        index: dict[str, list[str]] = {}
        for key in base:
            index.setdefault(fold(key), []).append(key)
        base.folded = index
    return base.folded
