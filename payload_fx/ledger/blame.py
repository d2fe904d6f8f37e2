"""Who wrote a place, followed back through the list shifts of later entries."""

from collections.abc import Iterator

from attrs import frozen

from payload_fx.edits.edit import Edit, EditTree, Placed, Shift, arrange, moved_from
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.ledger import Ledger
from payload_fx.paths.lookup import locate
from payload_fx.paths.syntax import parse_path
from payload_fx.problems import Location, Refusal, Segment, expect, format_path, total
from payload_fx.values import ABSENT, STORED_LIMITS, equal


@frozen
class Change(Placed):
    """What one entry did to a place. The entry tells who, when and why."""

    entry: Entry
    at: Location
    """Where the place was just after this entry."""
    edits: tuple[Edit, ...]
    """The entry's edits at the place, inside it, or on something that holds it. The start has none."""


@total
def blame(ledger: Ledger, path: str) -> Change:
    """The last entry that changed a place of the current payload, or that deleted it."""
    return next(_changes(ledger, path))


@total
def history(ledger: Ledger, path: str) -> tuple[Change, ...]:
    """Every entry that changed a place of the current payload, oldest first."""
    return tuple(_changes(ledger, path))[::-1]


def _changes(ledger: Ledger, path: object) -> Iterator[Change]:
    if not isinstance(path, str):
        raise Refusal("bad_path", 'a path is text, such as "items[0].price"')
    asked, _ = locate(expect(Ledger, "ledger", ledger).payload, parse_path(path, most=STORED_LIMITS.depth))
    is_known = False
    for change in _latest_first(ledger, asked):
        is_known = True
        yield change
    if not is_known:
        cause = "the payload has nothing here, and no entry wrote it"
        raise Refusal("missing_path", cause, format_path(asked))


def _latest_first(ledger: Ledger, at: Location) -> Iterator[Change]:
    for number in range(len(ledger.entries) - 1, 0, -1):
        entry = ledger.entries[number]
        earlier, edits = _trace(arrange(entry.edits), at)
        if edits:
            yield Change(entry, at, tuple(edits))
        if earlier is None:
            return
        at = earlier
    start = ledger.entries[0]
    at, value = locate(start.content["payload"], at)
    if value is not ABSENT:
        yield Change(start, at, ())


def _trace(tree: EditTree, at: Location) -> tuple[Location | None, list[Edit]]:
    """Where a place was before some edits, and those that changed it. A new list item was nowhere."""
    earlier: list[Segment] = []
    moves: list[Edit] = []
    for depth, segment in enumerate(at):
        if tree.own is not None:
            rest, was = locate(tree.own.before, at[depth:])
            _, now = locate(tree.own.after, rest)
            is_new_item = now is not ABSENT and any(isinstance(part, int) for part in at[depth:])
            return None if is_new_item else (*earlier, *rest), [] if equal(was, now) else [tree.own]
        if isinstance(segment, int):
            source, arrival = _source(tree, segment)
            if source is None:
                assert arrival is not None, "an item without an old index was added"
                return None, [] if locate(arrival.after, at[depth + 1 :])[1] is ABSENT else [arrival]
            # Moving an item changes the item's place, and none of its fields.
            moves = [arrival] if arrival is not None and depth == len(at) - 1 else []
            segment = source
        earlier.append(segment)
        if segment not in tree.children:
            return (*earlier, *at[depth + 1 :]), []
        tree = tree.children[segment]
    return tuple(earlier), [*moves, *tree.edits()]


def _source(tree: EditTree, index: int) -> tuple[int | None, Edit | None]:
    """The old index of the item that ends up at an index, and the edit that brought it there, if one did."""
    shift = Shift.of(tree)
    if index not in shift.arrived:
        return shift.old_index(index), None
    _, edit = tree.arrivals[shift.arrived.index(index)]
    return moved_from(edit), edit
