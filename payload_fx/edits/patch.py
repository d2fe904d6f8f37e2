"""A batch of edits: finding it between two values, applying it, undoing it, and writing it as RFC 6902."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from payload_fx.edits.align import align
from payload_fx.edits.edit import Edit, EditTree, Shift, arrange, change, moved_from
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.edits.trail import Versions
from payload_fx.paths.lookup import child
from payload_fx.paths.syntax import format_pointer
from payload_fx.problems import Location, Refusal, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Plain, Slot, differing_keys, equal, thaw
from payload_fx.values.containers import spliced, with_items, with_members


def diff(before: Json, after: Json, known: Versions | None = None) -> tuple[Edit, ...]:
    """With `known`, list items are paired as the edits between the two values have left them."""
    return tuple(_diff((), before, after, known))


def _diff(at: Location, before: Slot, after: Slot, known: Versions | None) -> Iterator[Edit]:
    known = known if known and known.is_known else None
    if isinstance(before, JsonMap) and isinstance(after, JsonMap):
        for key in differing_keys(before, after):
            part = known and known.part(key)
            yield from _diff((*at, key), before.get(key, ABSENT), after.get(key, ABSENT), part)
    elif isinstance(before, JsonList) and isinstance(after, JsonList):
        yield from _diff_lists(at, before, after, known)
    elif not equal(before, after):
        yield change(at, before, after)


def _diff_lists(at: Location, before: JsonList, after: JsonList, known: Versions | None) -> Iterator[Edit]:
    alignment = known.items.alignment() if known else align(before, after, USUAL_KEYS)
    for old, new in alignment.changed:
        yield from _diff((*at, old), before[old], after[new], known and known.part(old))
    for old in alignment.dropped:
        yield Edit("delete", (*at, old), before=before[old])
    for arrival in alignment.arrivals:
        if arrival.old is None:
            yield Edit("add", (*at, arrival.target), after=after[arrival.new])
        else:
            yield Edit("move", (*at, arrival.old), before=before[arrival.old], to=arrival.target)


def patch(payload: Json, edits: Iterable[Edit]) -> Json:
    """Apply all the edits or none. The result shares every untouched subtree with the payload."""
    patched = _patch(payload, arrange(edits))
    assert patched is not ABSENT, "`arrange` refuses to delete the root"
    return patched


def invert(edits: Iterable[Edit]) -> tuple[Edit, ...]:
    """The edits that lead from the patched payload back to the original."""
    return tuple(_invert(arrange(edits), ()))


def _stale(edit: Edit) -> Refusal:
    return Refusal("stale_edit", f"the payload does not hold what this {edit.op} expects", edit.path)


def _patch(value: Slot, tree: EditTree) -> Slot:
    if tree.own is not None:
        if tree.children or tree.arrivals:
            raise Refusal("bad_edit", "one edit changes this place and another lies inside it", tree.own.path)
        if not equal(value, tree.own.before):
            raise _stale(tree.own)
        return tree.own.after
    if not (tree.children or tree.arrivals):
        return value
    if isinstance(value, JsonList):
        return _patch_list(value, tree)
    if not isinstance(value, JsonMap) or tree.arrivals:
        raise _stale(next(tree.edits()))
    changes: dict[str, Slot] = {}
    for key, branch in tree.children.items():
        if not isinstance(key, str):
            raise _stale(next(branch.edits()))
        changes[key] = _patch(value.get(key, ABSENT), branch)
    return with_members(value, changes)


def _patch_list(items: JsonList, tree: EditTree) -> JsonList:
    arriving: dict[int, list[Edit]] = {}
    for target, edit in tree.arrivals:
        if not 0 <= target <= len(items) or (edit.op == "move" and not _is_there(items, edit)):
            raise _stale(edit)
        arriving.setdefault(target, []).append(edit)
    changes: dict[int, Json] = {}
    leaving: set[int] = set()
    for index, branch in tree.children.items():
        if not isinstance(index, int):
            raise _stale(next(branch.edits()))
        if (item := _patch(child(items, index), branch)) is not ABSENT:
            changes[index] = item
        if branch.leaves:
            leaving.add(index)
    items = with_items(items, changes) if changes else items
    if not (leaving or arriving):
        return items
    start = min((*leaving, *arriving))
    return spliced(items, start, _new_tail(items, start, leaving, arriving))


def _is_there(items: JsonList, move: Edit) -> bool:
    return equal(child(items, move.at[-1]), move.before)


def _new_tail(items: JsonList, start: int, leaving: set[int], arriving: dict[int, list[Edit]]) -> list[Json]:
    old = list(items[start:])
    tail: list[Json] = []
    copied = start
    for index in sorted(leaving | arriving.keys()):
        tail += old[copied - start : index - start]
        for edit in arriving.get(index, ()):
            item = edit.after if edit.op == "add" else child(items, edit.at[-1])
            assert item is not ABSENT, "arrivals were checked against the list"
            tail.append(item)
        copied = index + (index in leaving)
    return tail + old[copied - start :]


def _invert(tree: EditTree, at: Location) -> Iterator[Edit]:
    """`at` is where the tree's place is after the edits."""
    if (own := tree.own) is not None:
        yield change(at, own.after, own.before)
        return
    shift = Shift.of(tree)
    moves: dict[Segment, tuple[int, Edit]] = {}
    for (_, edit), index in zip(tree.arrivals, shift.arrived, strict=True):
        if (source := moved_from(edit)) is None:
            yield Edit("delete", (*at, index), before=edit.after)
        else:
            moves[source] = index, edit
    for key, branch in tree.children.items():
        if isinstance(key, str):
            yield from _invert(branch, (*at, key))
    # Items that go back to one gap must do so in their old order.
    for old in sorted(index for index in tree.children if isinstance(index, int)):
        branch = tree.children[old]
        if old in moves:
            index, move = moves[old]
            yield Edit("move", (*at, index), before=_patch(move.before, branch), to=shift.gap(old))
        else:
            index = shift.gap(old)
        yield from _invert(branch, (*at, index))


_Operation: TypeAlias = dict[str, Plain]


def as_json_patch(edits: Iterable[Edit]) -> list[_Operation]:
    return list(_operations(arrange(edits), ()))


def _operations(tree: EditTree, at: Location) -> Iterator[_Operation]:
    if tree.own is not None:
        if tree.children or tree.arrivals:
            raise Refusal("bad_edit", "one edit changes this place and another lies inside it", tree.own.path)
        yield _operation(tree.own, at)
        return
    # Changes inside items come first, while the old indices still hold.
    deleted: dict[int, EditTree] = {}
    for segment, branch in tree.children.items():
        if isinstance(segment, int) and branch.leaves and not branch.moves:
            deleted[segment] = branch
        else:
            yield from _operations(branch, (*at, segment))
    for index in sorted(deleted, reverse=True):
        yield from _operations(deleted[index], (*at, index))
    yield from _arrivals(tree, at, Shift(deleted))


def _arrivals(tree: EditTree, at: Location, shift: Shift) -> Iterator[_Operation]:
    for target, edit in sorted(tree.arrivals, key=lambda arrival: arrival[0]):
        if (source := moved_from(edit)) is None:
            yield _operation(edit, (*at, shift.arrive(target)))
        else:
            start, end = (*at, shift.leave(source)), (*at, shift.arrive(target))
            yield {"op": "move", "from": format_pointer(start), "path": format_pointer(end)}


def _operation(edit: Edit, at: Location) -> _Operation:
    if edit.after is ABSENT:
        return {"op": "remove", "path": format_pointer(at)}
    # On an object `add` also replaces, and some libraries refuse to `replace` a key named "-".
    op = "add" if edit.op == "add" or at[-1:] == ("-",) else "replace"
    return {"op": op, "path": format_pointer(at), "value": thaw(edit.after)}
