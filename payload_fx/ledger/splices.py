"""Edits as format 2 stores them, so that an entry grows with the change and not with what was there.

A long text that was partly changed is stored as splices. An edit that did not land does not copy the value
that it was aimed at. Both are read back with the help of the payload.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from attrs import evolve

from payload_fx.edits.edit import Edit, arrange, follow
from payload_fx.edits.text import Splice, changed_words, spliced
from payload_fx.ledger.format1 import bad_field, read_edit, write_edits
from payload_fx.ledger.format2 import is_stand_in
from payload_fx.outcome.records import Blocked, Conflict, Withheld
from payload_fx.paths.lookup import value_at
from payload_fx.paths.syntax import parse_path
from payload_fx.problems import Refusal
from payload_fx.records import exact_json
from payload_fx.values import ABSENT, EMPTY_LIST, Json, JsonList, JsonMap, Plain, Slot, digest, equal, thaw

Cut = tuple[int, str, str]
"""Where in the old text a splice starts, what it removes, and what it inserts. So it can be undone, too."""

_LONG_TEXT = 256
_CHARACTERS_OF_A_CUT = 16
_WORTH_A_SEARCH = 512


def write_landed(edits: Sequence[Edit]) -> list[object]:
    written = write_edits(edits)
    # A move holds its whole item, texts included, so splices would spare nothing.
    for position, edit in enumerate(edits):
        if (cuts := cuts_of(edit)) is not None and not any(other.op == "move" for other in edits):
            yields = digest(str(edit.after))
            written[position] = {"op": "update", "at": edit.at, "splices": cuts, "yields": yields}
    return written


def read_landed(fields: JsonMap, *, before: Slot = ABSENT, after: Slot = ABSENT) -> tuple[Edit, ...]:
    """Given neither the payload before nor the one after, a spliced edit holds only the changed passages."""
    listed = fields.get("edits", EMPTY_LIST)
    if not isinstance(listed, JsonList):
        raise bad_field("edits")
    edits = [read_edit(stored, "edits") for stored in listed]
    found = {n: s for n, s in enumerate(listed) if isinstance(s, JsonMap) and "splices" in s}
    for position, stored in found.items():
        cuts = read_cuts(stored["splices"])
        removed, inserted = "".join(cut[1] for cut in cuts), "".join(cut[2] for cut in cuts)
        edits[position] = evolve(edits[position], before=removed, after=inserted)
    tree = arrange(edits) if found and after is not ABSENT else None
    for position, stored in found.items() if before is not ABSENT or after is not ABSENT else ():
        edit, cuts = edits[position], read_cuts(stored["splices"])
        if tree is None:
            new = applied(old := value_at(before, edit.at), cuts)
        else:
            at = follow(tree, edit.at)
            old = applied(text := None if at is None else value_at(after, at), undone(cuts))
            new = str(text)
        if stored.get("yields") != digest(new) and not (is_stand_in(new) and stored.get("yields") == new):
            raise Refusal("stale_edit", "its splices do not lead to the text that they name", edit.path)
        edits[position] = evolve(edit, before=old, after=new)
    return tuple(edits)


def write_aside(record: Blocked | Conflict | Withheld, found: Json, handed: Slot) -> Plain:
    """`in` names the payload that holds the edit's `before`."""
    edit = record.edit
    sources = (("found", found), ("handed", handed)) if edit.before is not ABSENT else ()
    source = next((name for name, held in sources if equal(value_at(held, edit.at), edit.before)), None)
    if source is None:
        return exact_json(record)
    cuts = cuts_of(edit)
    data = exact_json(evolve(record, edit=evolve(edit, before=ABSENT, after=ABSENT if cuts else edit.after)))
    data["edit"] |= {"in": source} | ({"splices": cuts} if cuts else {})
    return data


def read_aside(stored: Json, found: Json, handed: Slot) -> Plain:
    """The record's usual JSON. Where the payload that held `before` is not at hand, that is null."""
    data, edit = thaw(stored, exact=True), stored.get("edit") if isinstance(stored, JsonMap) else None
    if isinstance(edit, JsonMap) and "in" in edit:
        before = value_at(found if edit["in"] == "found" else handed, parse_path(str(edit.get("path"))))
        data["edit"]["before"] = None if before is ABSENT else before
        if "splices" in edit:
            cuts = read_cuts(edit["splices"])
            data["edit"]["after"] = "".join(cut[2] for cut in cuts)
            with suppress(Refusal):
                data["edit"]["after"] = applied(before, cuts)
    return data


def read_cuts(stored: Json) -> list[Cut]:
    cuts = []
    for cut in stored if isinstance(stored, JsonList) else [None]:
        match thaw(cut):
            case [int(start), str(removed), str(inserted)]:
                cuts.append((start, removed, inserted))
            case _:
                raise bad_field("splices")
    return cuts


def applied(text: Slot, cuts: Iterable[Cut]) -> str:
    splices, end = [], 0
    unfit = Refusal("stale_edit", "the payload does not hold the text that these splices expect")
    if not isinstance(text, str):
        raise unfit
    for start, removed, inserted in cuts:
        if start < end or not text.startswith(removed, start):
            raise unfit
        splices.append(Splice(start, end := start + len(removed), inserted))
    return spliced(text, splices)


def undone(cuts: Iterable[Cut]) -> list[Cut]:
    back, growth = [], 0
    for start, removed, inserted in cuts:
        back.append((start + growth, inserted, removed))
        growth += len(inserted) - len(removed)
    return back


def cuts_of(edit: Edit) -> list[Cut] | None:
    """`None` unless the edit is to a long text, and splices take less than half the room."""
    old, new = edit.before, edit.after
    if not (type(old) is str and type(new) is str and len(old) >= _LONG_TEXT):
        return None
    head = _shared_length(old, new)
    tail = _shared_length(old[head:][::-1], new[head:][::-1])
    went, came = old[head : len(old) - tail], new[head : len(new) - tail]
    cuts = [(head, went, came)]
    if min(len(went), len(came)) > _WORTH_A_SEARCH:
        cuts = [(head + start, went[start:end], text) for start, end, text in changed_words(went, came)]
    size = sum(_CHARACTERS_OF_A_CUT + len(removed) + len(inserted) for _, removed, inserted in cuts)
    return cuts if 2 * size < len(old) + len(new) else None


def _shared_length(one: str, other: str) -> int:
    """Of the two texts' common beginning. Halving leaves the comparing to C."""
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
