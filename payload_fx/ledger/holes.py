"""Accounting for holes. No hash shows them, so each line that has any must be listed by an `erase` entry."""

import re
from hashlib import sha256

from payload_fx.ledger.entry import Entry, Head
from payload_fx.ledger.format1 import bad_field
from payload_fx.ledger.format2 import has_holes
from payload_fx.problems import Refusal
from payload_fx.values import JsonList

_LISTING = re.compile("(0|[1-9][0-9]{0,17}):[0-9a-f]{64}")


def listing(number: int, line: str) -> str:
    """How an erase entry names a line that it rewrote. The hash is of its bytes, holes and all."""
    return f"{number}:{sha256(line.encode()).hexdigest()}"


class Holes:
    """Is shown every entry in order. A later erasure may rewrite a line again, so only the end tells."""

    def __init__(self, head: Head | None, allow_erased: bool) -> None:
        self._unwanted_from = None if head is None or allow_erased else head.length
        self._found: dict[int, int] = {}
        self._listed: dict[int, int] = {}

    def add(self, entry: Entry) -> None:
        if has_holes(entry.line, entry.content):
            self._found[entry.number] = _hash_in(listing(entry.number, entry.line))
        if entry.kind == "erase":
            self._add_erasure(entry)

    def _add_erasure(self, entry: Entry) -> None:
        listed = entry.content["rewrites"]
        for item in listed if isinstance(listed, JsonList) else ():
            if not (found := _LISTING.fullmatch(str(item))) or int(found[1]) >= entry.number:
                raise Refusal("bad_entry", f"entry {entry.number}: {bad_field('rewrites').problem}")
            self._listed[int(found[1])] = _hash_in(found[0])
        if self._unwanted_from is not None and entry.number >= self._unwanted_from:
            cause = (
                "it erased parts of earlier entries after the head was taken; to accept that, allow erasures"
            )
            raise Refusal("erased", f"entry {entry.number}: {cause} (`allow_erased=True`)")

    def require_listed(self) -> None:
        if self._found != self._listed:
            number = min(number for number, _ in self._found.items() ^ self._listed.items())
            cause = "is not as the erase entry that lists it left it"
            cause = cause if number in self._listed else "has holes that no erase entry lists"
            raise Refusal("unlisted_hole", f"entry {number}: it {cause}")


def _hash_in(listed: str) -> int:
    # A number takes half the memory of its digits, and a ledger may have a hole in every entry.
    return int(listed[-64:], 16)
