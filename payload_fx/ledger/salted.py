"""A salted hash tree over JSON, from which a node can be erased without changing the root.

One seed salts every node: a container's seed is stretched into its own salt and a seed for each child, and an
object's keys are children too. To erase a node, its commitment is kept, and each seed above it is replaced by
those that it was stretched into. Nothing that is left can then confirm a guess at the node.

What is kept of the seeds is called a cover. It is a seed in hex, or a hole, `{"erased": commitment}`, or for
a container with holes inside, the list of its salt and its children's covers.
"""

import re
from collections.abc import Iterator, Sequence
from hashlib import sha256, shake_128
from itertools import chain

from payload_fx.ledger.format1 import bad_field, value_text
from payload_fx.values import Json, JsonList, JsonMap, make_list, make_map

SEED_BYTES = 16

_SEED = re.compile("[0-9a-f]{32}")
_COMMITMENT = re.compile("[0-9a-f]{64}")
_SHORT_INTEGER = 2**63


def commitment(value: object, seed: bytes) -> bytes:
    if isinstance(value, str):
        return sha256(seed + b'"' + value.encode()).digest()
    if type(value) is int and abs(value) < _SHORT_INTEGER:
        return sha256(seed + b"%d" % value).digest()
    if (parts := _parts(value)) is None:
        return sha256(seed + value_text(value).encode()).digest()
    bracket, children = parts
    seeds, end = shake_128(seed).digest(SEED_BYTES * (len(children) + 1)), SEED_BYTES
    whole = sha256(seeds[:end] + bracket)
    for child in children:
        whole.update(commitment(child, seeds[end : (end := end + SEED_BYTES)]))
    return whole.digest()


def text_commitment(text: str, seed: bytes) -> bytes:
    """For a value that is only ever erased whole: one hash of its JSON text, however large it is."""
    return sha256(seed + b"=" + text.encode()).digest()


def stretched(seed: bytes, children: int) -> list[bytes]:
    """A container's salt, and then its children's seeds."""
    seeds = shake_128(seed).digest(SEED_BYTES * (children + 1))
    return [seeds[start : start + SEED_BYTES] for start in range(0, len(seeds), SEED_BYTES)]


def covered(value: Json, cover: Json) -> bytes:
    """The commitment of a value that may have holes."""
    if isinstance(cover, JsonMap):
        return kept_in(cover)
    if not isinstance(cover, JsonList):
        return commitment(value, seed_in(cover))
    parts = _parts(value)
    if parts is None or len(cover) != len(parts[1]) + 1:
        raise bad_field("seed")
    whole = sha256(seed_in(cover[0]) + parts[0])
    for child, below in zip(children_of(value), cover[1:], strict=True):
        whole.update(covered(child, below))
    return whole.digest()


def holes(value: Json, cover: Json, at: tuple[Json, ...] = ()) -> Iterator[tuple[tuple[Json, ...], Json]]:
    """The place and the stand-in of each hole, under a cover that `covered` has accepted."""
    if isinstance(cover, JsonMap):
        yield at, value
    elif isinstance(cover, JsonList):
        children = children_of(value)
        for index, (child, below) in enumerate(zip(children, cover[1:], strict=True)):
            if not isinstance(below, str):
                name = index if isinstance(value, JsonList) else children[index - 1] if index % 2 else None
                yield from holes(child, below, (*at, name))


def cover_after(old: Json, new: Json, cover: Json) -> Json:
    """The cover under which `new` has the commitment of `old`: it has a hole wherever the two differ."""
    if new is old or isinstance(cover, JsonMap):
        return cover
    if not isinstance(new, JsonMap | JsonList):
        return cover if type(new) is type(old) and new == old else hole(covered(old, cover))
    olds = children_of(old)
    salt, *covers = opened(cover, len(olds))
    below = []
    for was, now, kept in zip(olds, children_of(new), covers, strict=True):
        below.append(cover_after(was, now, kept))
    return cover if below == covers else make_list([salt, *below])


def opened(cover: Json, children: int) -> list[Json]:
    if isinstance(cover, JsonList):
        return list(cover)
    return [seed.hex() for seed in stretched(seed_in(cover), children)]


def hole(kept: bytes) -> JsonMap:
    return make_map({"erased": kept.hex()})


def kept_in(cover: JsonMap) -> bytes:
    kept = cover.get("erased")
    if len(cover) != 1 or not (isinstance(kept, str) and _COMMITMENT.fullmatch(kept)):
        raise bad_field("seed")
    return bytes.fromhex(kept)


def seed_in(cover: object) -> bytes:
    if not (isinstance(cover, str) and _SEED.fullmatch(cover)):
        raise bad_field("seed")
    return bytes.fromhex(cover)


def children_of(value: Json) -> list[Json]:
    if isinstance(value, JsonMap):
        return [*chain.from_iterable(value.items())]
    return list(value) if isinstance(value, JsonList) else []


def _parts(value: object) -> tuple[bytes, Sequence[object]] | None:
    if type(value) is dict or type(value) is JsonMap:
        return b"{", [*chain.from_iterable(value.items())]
    if type(value) is list or type(value) is tuple:
        return b"[", value
    return (b"[", value.tolist()) if type(value) is JsonList else None
