"""The `json-patch` form: RFC 6902, run on the view."""

from attrs import evolve, frozen

from payload_fx.access.disclosure import Seen
from payload_fx.access.masks import masks_sent
from payload_fx.paths.syntax import as_index, parse_pointer
from payload_fx.problems import Location, Refusal, Segment, format_path, prefixed
from payload_fx.replies.draft import Draft, asked_by, draft_of_view
from payload_fx.replies.intents import Reading
from payload_fx.replies.unwrap import read_steps
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits, Slot, equal
from payload_fx.values.measures import PLACE, measure

_OPS = ("add", "remove", "replace", "move", "copy", "test")
# Each copy can double the document, so together they may reach this, or a few times the view and patch.
_COPY_ALLOWANCE = 2**22
_COPY_FACTOR = 4

_Pointer = tuple[str, ...]


@frozen
class _Operation:
    op: str
    path: _Pointer
    source: _Pointer
    value: Slot


def read_json_patch(reply: Json, seen: Seen, limits: Limits) -> Reading:
    sent = read_steps(reply, seen, limits, "patch", is_bare=True)
    operations: list[_Operation] = []
    faults = list(sent.faults)
    for number, step in enumerate(sent.steps, start=1):
        try:
            operations.append(_operation(step, limits))
        except Refusal as refusal:
            faults.append(evolve(refusal.problem, message=f"operation {number}: {refusal.problem.message}"))
    if faults:
        raise Refusal.listing("bad_reply", "the patch was not applied", faults)
    root = draft_of_view(seen)
    proportionate = _COPY_FACTOR * (_size(root.base) + _size(sent.steps))
    run = _Run(root, min(limits.size, max(_COPY_ALLOWANCE, proportionate)))
    for number, operation in enumerate(operations, start=1):
        with prefixed(f"operation {number}: "):
            run.apply(operation)
    intent, transfers = asked_by(run.root, seen, moved_from=run.moved_from)
    return Reading(intent, sent.notes, sent.reasoning, transfers, run.tested)


def _size(value: Slot) -> int:
    return 0 if value is ABSENT else PLACE + measure(value)[1]


def _operation(step: Json, limits: Limits) -> _Operation:
    if not isinstance(step, JsonMap):
        raise Refusal("bad_reply", 'an operation is an object with "op" and "path"')
    op = step.get("op")
    if not isinstance(op, str) or op not in _OPS:
        raise Refusal("bad_reply", f'"op" is one of {", ".join(_OPS)}')
    if op in ("add", "replace", "test") and "value" not in step:
        raise Refusal("bad_reply", f'{op} needs a "value"')
    source = _pointer(step, "from", limits) if op in ("move", "copy") else ()
    return _Operation(op, _pointer(step, "path", limits), source, step.get("value", ABSENT))


def _pointer(step: JsonMap, name: str, limits: Limits) -> _Pointer:
    text = step.get(name)
    if not isinstance(text, str):
        raise Refusal("bad_reply", f'"{name}" is a JSON Pointer, such as "/items/0/price"')
    if text.count("/") > limits.depth:
        raise Refusal("too_deep", f'"{name}" has more than {limits.depth} segments')
    return parse_pointer(text, "bad_reply")


def _failed(cause: str, at: Location) -> Refusal:
    return Refusal("patch_failed", cause, format_path(at))


class _Run:
    def __init__(self, root: Draft, copy_allowance: int) -> None:
        self.root = root
        self.moved_from: set[Location] = set()
        self.tested: list[Location] = []
        self._copy_allowance = copy_allowance
        self._shifted_from: dict[Draft, int] = {}
        """For each unseen container, the least index at which something was added or removed."""

    def apply(self, operation: _Operation) -> None:
        path = operation.path
        match operation.op:
            case "add":
                self._add(path, Draft(operation.value))
            case "remove":
                self._remove(path)
            case "replace":
                self._writable(path).rewrite(operation.value)
            case "copy":
                self._add(path, self._copy(operation.source))
            case "move":
                self._move(operation.source, path)
            case "test":
                draft = self._read(path)
                if not equal(draft.value(), operation.value):
                    raise _failed("the test failed, since the value here is another", self._place(path))
                self.tested += [draft.origin.at] if draft.origin else []

    def _add(self, path: _Pointer, draft: Draft) -> None:
        if not path:
            self.root = draft
            return
        parent, token = self._writable(path[:-1]), path[-1]
        index = as_index(token)
        if parent.is_blind and (token == "-" or index is not None):
            self._shift_unseen(parent, path)
            parent.indexed = True
            parent.unseen_arrivals.append((index, draft))
        elif parent.is_blind or isinstance(parent.base, JsonMap):
            parent.members[token] = draft
        elif not isinstance(parent.base, JsonList):
            raise _failed("this is neither an object nor a list", self._place(path[:-1]))
        elif token == "-":
            parent.insert(parent.length, draft)
        elif index is not None and index <= parent.length:
            parent.insert(index, draft)
        else:
            raise _failed('an item goes at an index up to the list\'s length, or at "-"', self._place(path))

    def _remove(self, path: _Pointer) -> None:
        if not path:
            raise _failed("the whole document cannot be removed", ())
        self._writable(path)
        parent, token = self._writable(path[:-1]), path[-1]
        if isinstance(parent.base, JsonList):
            parent.remove(int(token))
            return
        if parent.is_blind:
            self._shift_unseen(parent, path)
        parent.members[token] = Draft(ABSENT)

    def _copy(self, source: _Pointer) -> Draft:
        value = self._read(source).value()
        self._copy_allowance -= _size(value)
        if self._copy_allowance < 0:
            raise Refusal("too_large", "the patch copies too much", format_path(self._place(source)))
        return Draft(value)

    def _move(self, source: _Pointer, path: _Pointer) -> None:
        draft = self._read(source)
        if source == path:
            return
        if path[: len(source)] == source:
            raise _failed("a value cannot be moved into itself", self._place(source))
        if source[:-1] != path[:-1] and _may_lose_hidden_parts(draft):
            cause = "this item may hold parts that you cannot read, so it can only be moved within its list"
            raise _failed(cause, self._place(source))
        is_reordering = source[:-1] == path[:-1] and isinstance(self._writable(source[:-1]).base, JsonList)
        if draft.home and draft.home.readable.may_mask and not is_reordering and masks_sent(draft.value()):
            raise _failed("a masked value cannot be moved to another place", self._place(source))
        if draft.home is not None:
            self.moved_from.add(draft.home.at)
        self._remove(source)
        self._add(path, draft)

    def _shift_unseen(self, parent: Draft, path: _Pointer) -> None:
        if (index := as_index(path[-1])) is not None:
            self._require_unshifted(parent, path)
            self._shifted_from[parent] = index

    def _require_unshifted(self, parent: Draft, path: _Pointer) -> None:
        # Digits shift on a list and not on an object, and the agent may not learn which of the two this is.
        index, shifted_from = as_index(path[-1]), self._shifted_from.get(parent)
        if index is not None and shifted_from is not None and index >= shifted_from:
            cause = "you cannot read this, so its indices cannot be followed; go from highest to lowest"
            raise _failed(cause, path[:-1])

    def _read(self, path: _Pointer) -> Draft:
        """What the view holds. A hidden place fails as a missing one does."""
        draft = self._find(path)
        if draft is None or (draft.base is ABSENT and draft.value() is ABSENT):
            raise _failed("there is nothing here", self._place(path))
        return draft

    def _writable(self, path: _Pointer) -> Draft:
        """What is there or, since the agent cannot see, may be there."""
        draft = self._find(path)
        if draft is None or (draft.base is ABSENT and not draft.is_blind):
            raise _failed("there is nothing here", self._place(path))
        return draft

    def _find(self, path: _Pointer) -> Draft | None:
        draft = self.root
        for depth, token in enumerate(path, start=1):
            if draft.is_blind:
                self._require_unshifted(draft, path[:depth])
            if (part := _part(draft, token)) is None:
                return None
            draft = part
        return draft

    def _place(self, path: _Pointer) -> Location:
        """A pointer with its digits read as indices where they meet a list."""
        at: list[Segment] = []
        draft: Draft | None = self.root
        for token in path:
            index = as_index(token) if draft is not None and isinstance(draft.base, JsonList) else None
            at.append(token if index is None else index)
            draft = draft and _part(draft, token)
        return tuple(at)


def _part(draft: Draft, token: str) -> Draft | None:
    if draft.is_blind or isinstance(draft.base, JsonMap):
        return draft.member(token)
    index = as_index(token)
    if isinstance(draft.base, JsonList) and index is not None and index < draft.length:
        return draft.item(index)
    return None


def _may_lose_hidden_parts(draft: Draft) -> bool:
    """A list item leaves whole. The patterns decide, not the payload, so the answer gives nothing away."""
    home = draft.home
    if home is None or not home.at or not isinstance(home.at[-1], int):
        return False
    is_all_readable = home.readable.allowed and not home.readable.excluded_below
    return home.blind or (isinstance(home.value, JsonMap | JsonList) and not is_all_readable)
