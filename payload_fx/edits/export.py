"""Edits as an RFC 6902 patch, in which each operation sees the indices that the one before it left."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterable, Iterator
from typing import TypeAlias

from payload_fx.edits.edit import Edit
from payload_fx.edits.tree import EditTree, arrange, moved_from
from payload_fx.paths.scopes import format_pointer
from payload_fx.places import Location
from payload_fx.problems import Refusal
from payload_fx.values import ABSENT, Plain, thaw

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
    yield from _arrivals(tree, at, sorted(deleted))


def _arrivals(tree: EditTree, at: Location, left: list[int]) -> Iterator[_Operation]:
    """`left` holds the old indices that are vacated so far, in order."""
    filled: list[int] = []

    def now(old: int) -> Location:
        return (*at, old - bisect_left(left, old) + bisect_right(filled, old))

    for target, edit in sorted(tree.arrivals, key=lambda arrival: arrival[0]):
        if (source := moved_from(edit)) is None:
            yield _operation(edit, now(target))
        else:
            origin = now(source)
            insort(left, source)
            yield {"op": "move", "from": format_pointer(origin), "path": format_pointer(now(target))}
        filled.append(target)


def _operation(edit: Edit, at: Location) -> _Operation:
    if edit.after is ABSENT:
        return {"op": "remove", "path": format_pointer(at)}
    # On an object `add` also replaces, and some libraries refuse to `replace` a key named "-".
    op = "add" if edit.op == "add" or at[-1:] == ("-",) else "replace"
    return {"op": op, "path": format_pointer(at), "value": thaw(edit.after)}
