"""The `operations` form: a flat list of writes, deletes and text edits, fit for strict tool calling."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

from attrs import frozen

from payload_fx.access.disclosure import Seen
from payload_fx.edits.text_follow import occurrences
from payload_fx.paths.syntax import Selector, as_index, parse_selecting_path
from payload_fx.problems import Location, NoteCode, Problem, ProblemCode, Refusal, Segment, quote
from payload_fx.replies import dialects
from payload_fx.replies.draft import Draft, asked_by
from payload_fx.replies.finder import Finder
from payload_fx.replies.intents import MARKER, Note, Reading, without_markers
from payload_fx.replies.passages import hint
from payload_fx.replies.unwrap import Steps, read_steps, reply_limits, unknown_fields
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Limits, Slot, equal, loads
from payload_fx.values.containers import EMPTY_MAP, make_list, make_map

T = TypeVar("T")
_Path: TypeAlias = Sequence[Segment | Selector]

_OPS = ("set", "append", "append_text", "replace_text", "delete")
# Each search for a near passage reads the whole text, so a reply gets only so many.
_MOST_HINTS = 5
_BARE_WORDS = re.compile(r"(?!(?:True|False|None|NaN|Infinity)\Z)[^\W\d][\w .,-]{0,60}")


@frozen
class _Operation:
    number: int
    op: str
    path: _Path
    value: Json
    was_text: bool
    foreign: dialects.Foreign | None


class _Skip(Exception):
    """The operation cannot be carried out. It holds the note's code and message."""


def parse_operations(reply: Json, seen: Seen, limits: Limits) -> tuple[Steps, list[_Operation]]:
    sent = read_steps(reply, seen, limits, "operations", is_bare=False)
    faults = list(sent.faults)
    notation = dialects.Notation(seen, limits)
    parsed = [_operation(n, step, notation, limits, faults) for n, step in enumerate(sent.steps, start=1)]
    if faults:
        raise Refusal.listing("bad_reply", "the reply was not applied", faults)
    return sent, [*filter(None, parsed)]


def read_operations(reply: Json, seen: Seen, limits: Limits) -> Reading:
    sent, operations = parse_operations(reply, seen, limits)
    run = _Run(seen)
    for operation in operations:
        run.apply(operation)
    intent, _ = asked_by(run.root, seen)
    return Reading(intent, [*sent.notes, *run.notes], sent.reasoning)


def _operation(
    number: int, step: Json, notation: dialects.Notation, limits: Limits, faults: list[Problem]
) -> _Operation | None:
    """Read one operation, and add each of its faults to the list."""

    def fault(cause: str, code: ProblemCode = "bad_reply") -> None:
        faults.append(Problem(code, f"operation {number}: {cause}"))

    def attempt(read: Callable[[], T], field: str, otherwise: T) -> T:
        try:
            return read()
        except Refusal as refusal:
            fault(f"{field}: {refusal.problem.message}", refusal.problem.code)
            return otherwise

    if not isinstance(step, JsonMap):
        fault('an operation is an object with "op", "path" and "value_json"')
        return None
    for cause in unknown_fields(step, ("op", "path", "value_json")):
        fault(cause)
    op, text, sent = step.get("op"), step.get("path"), step.get("value_json")
    if op not in _OPS:
        fault(f'"op" is one of {", ".join(_OPS)}')
    path: _Path = ()
    if foreign := notation.foreign(text) if isinstance(text, str) else None:
        path = foreign.path or ()
    elif isinstance(text, str):
        path = attempt(lambda: parse_selecting_path(text, most=limits.depth), '"path"', ())
    else:
        fault('"path" is text, such as items[0].price')
    value = sent
    if op == "delete":
        value = _value_if_any(sent, limits)
    elif isinstance(sent, str):
        field = '"value_json" is JSON text, in which a string has its own quotes'
        if _BARE_WORDS.fullmatch(sent):
            field += f", so this text is sent as {quote(quote(sent))}"
        value = attempt(lambda: loads(sent, reply_limits(limits)), field, None)
    elif sent is None:
        fault('"value_json" is the value as JSON text; for null, send "null"')
    return _Operation(number, str(op), path, value, isinstance(sent, str), foreign)


def _value_if_any(sent: Json, limits: Limits) -> Json:
    """Strict tool calling makes a model fill this field even for a delete, so anything passes."""
    try:
        return loads(sent, reply_limits(limits)) if isinstance(sent, str) else sent
    except Refusal:
        return sent or None


class _Run:
    """Nothing shifts here: a deleted item stays in its draft as a gap, and appended ones follow the last."""

    def __init__(self, seen: Seen) -> None:
        self.root = Draft(seen.value, seen)
        self.notes: list[Note] = []
        self._scope = seen.at
        self._at: Location = seen.at
        """How far the current operation's path has been followed."""
        self._number = self._hints = 0
        self._finder = Finder()

    def apply(self, operation: _Operation) -> None:
        self._at, self._number = self._scope, operation.number
        try:
            if operation.foreign and not operation.path:
                raise _Skip("unclear_path", dialects.UNCLEAR)
            draft, rest = self._follow(operation.path)
            is_marker = operation.value == MARKER and operation.op == "set"
            if operation.op == "delete" or (is_marker and (rest or draft.base != MARKER)):
                self._delete(draft, rest, operation)
            elif operation.op == "append_text":
                self._append_text(draft, rest, operation.value)
            elif operation.op == "replace_text":
                self._replace_text(draft, rest, operation)
            else:
                self._write(draft, rest, operation)
        except _Skip as skip:
            code, message = skip.args
            self._note(code, message, skipped=True)
        if operation.foreign and operation.path:
            self._note("path_respelled", dialects.RESPELLED)

    def _note(self, code: NoteCode, message: str, skipped: bool = False) -> None:
        self.notes.append(Note(code, self._at, f"operation {self._number}: {message}", skipped))

    def _follow(self, path: _Path) -> tuple[Draft, _Path]:
        """Go as far as there are containers. Returns the draft there, and the rest of the path."""
        draft = self.root
        for depth, step in enumerate(path):
            if isinstance(draft.base, JsonList):
                index = self._select(draft, step) if isinstance(step, Selector) else as_index(step)
                if index is None:
                    raise _Skip("wrong_shape", "this is a list, so it has no keys")
                if index >= draft.length:
                    return draft, (index, *path[depth + 1 :])
                self._finder.visit(draft, index)
                draft, self._at = draft.item(index), (*self._at, index)
                if draft.base is ABSENT and depth + 1 < len(path):
                    raise _Skip("item_deleted", "this item was deleted; indices mean the list as you saw it")
            elif isinstance(step, Selector):
                raise _no_match()
            elif dialects.is_index_on_object(draft.base, step) and str(step) not in draft.members:
                raise _Skip("index_on_object", dialects.INDEX_ON_OBJECT)
            elif draft.is_blind or isinstance(draft.base, JsonMap):
                draft.indexed = draft.indexed or (draft.is_blind and isinstance(step, int))
                draft, self._at = draft.member(str(step)), (*self._at, str(step))
            else:
                return draft, path[depth:]
        return draft, ()

    def _select(self, draft: Draft, selector: Selector) -> int:
        found = self._finder.find(draft, selector)
        if len(found) > 1:
            raise _Skip("ambiguous_item", "several items have that value; name one by its index")
        if not found:
            raise _no_match()
        return min(found)

    def _delete(self, draft: Draft, rest: _Path, operation: _Operation) -> None:
        if not operation.path:
            raise _Skip("root_delete", "the whole document cannot be deleted")
        if rest or (draft.base is ABSENT and not (draft.is_blind or _holds_text_edits(draft))):
            raise _Skip("nothing_to_delete", "there is nothing to delete")
        items, value = draft.base, operation.value
        if operation.op == "set":
            self._note("taken_as_delete", f'"{MARKER}" was taken as a delete')
        elif value is not None and isinstance(items, JsonList) and any(equal(value, item) for item in items):
            cause = 'name an item by its index, or send "null" to delete the whole list'
            raise _Skip("unclear_delete", cause)
        self._rewrite(draft, ABSENT)

    def _write(self, draft: Draft, rest: _Path, operation: _Operation) -> None:
        value, appends = operation.value, operation.op == "append"
        if appends and value == MARKER:
            raise _Skip("marker_dropped", f'"{MARKER}" is never stored')
        stripped = without_markers(value, (MARKER,), (), [], ABSENT if rest or appends else draft.base)
        cleaned = value if stripped is ABSENT else stripped
        if rest or appends:
            self._create(draft, rest, cleaned, appends)
        else:
            self._rewrite(draft, cleaned)
        if cleaned is not value:
            self._note("marker_dropped", f'"{MARKER}" is never stored, so it was left out of the value')
        self._note_if_bare(operation)

    def _note_if_bare(self, operation: _Operation) -> None:
        if not operation.was_text:
            self._note("taken_as_value", '"value_json" was not text, so it was taken as the value itself')

    def _append_text(self, draft: Draft, rest: _Path, text: Json) -> None:
        if not isinstance(text, str):
            raise _Skip("wrong_shape", 'append_text takes a text, so "value_json" has its own quotes')
        is_empty = draft.base is None or draft.base is ABSENT
        if rest:
            self._create(draft, rest, text, appends=False)
        elif draft.is_blind or isinstance(draft.base, str) or _holds_text_edits(draft):
            draft.append_text(text)
        elif not is_empty:
            raise _Skip("wrong_shape", "this is not a text")
        elif draft.origin and text:
            draft.append_text(text)
        else:
            draft.rewrite(text)

    def _replace_text(self, draft: Draft, rest: _Path, operation: _Operation) -> None:
        sent = operation.value
        fields = sent if isinstance(sent, JsonMap) and len(sent) == 2 else EMPTY_MAP
        old, new = fields.get("old"), fields.get("new")
        if not (isinstance(old, str) and isinstance(new, str)):
            raise _Skip("wrong_shape", 'replace_text takes {"old": "...", "new": "..."}, with two texts')
        if not old:
            raise _Skip("no_such_text", '"old" is empty; quote the passage to replace, or use append_text')
        if draft.origin is not None and draft.origin.is_masked:
            raise _Skip("no_such_text", "this is a mask, and the text behind it cannot be searched")
        if rest or draft.is_blind or not isinstance(text := draft.value(), str):
            raise _Skip("no_such_text", "you were shown no text here")
        if (count := occurrences(text, old)) > 1:
            cause = f'"old" matches {count} times; add the words around it, so that it matches once'
            raise _Skip("ambiguous_text", cause)
        if not count:
            self._hints += 1
            nearest = hint(text, old) if self._hints <= _MOST_HINTS else ""
            raise _Skip("no_such_text", f'"old" is not in this text{nearest}')
        start = text.find(old)
        draft.replace_text(start, start + len(old), new)
        self._note_if_bare(operation)

    def _create(self, draft: Draft, rest: _Path, value: Json, appends: bool) -> None:
        if draft.is_blind:
            draft.indexed = True
            draft.unseen_arrivals.append((None, Draft(value)))
        elif isinstance(draft.base, JsonList):
            if rest and rest[0] != draft.length:
                raise _past_the_end()
            draft.insert(draft.length, Draft(_nested(rest[1:], value, appends) if rest else value))
            self._finder.visit(draft, draft.length - 1)
        elif (draft.base is ABSENT or draft.base is None) and not _holds_text_edits(draft):
            draft.rewrite(_nested(rest, value, appends))
        else:
            cause = "this is neither an object nor a list" if rest else "this is not a list; use set"
            raise _Skip("wrong_shape", cause)

    def _rewrite(self, draft: Draft, value: Slot) -> None:
        if _holds_writes(draft) and not equal(draft.value(), value):
            self._note("overruled", "it takes the place of what an earlier operation wrote here")
        draft.rewrite(value)


def _holds_writes(draft: Draft) -> bool:
    if draft.origin is None:
        return draft.base is not ABSENT
    return _holds_text_edits(draft) or any(map(_holds_writes, draft.parts()))


def _holds_text_edits(draft: Draft) -> bool:
    return bool(draft.appended) or draft.revision is not None


def _nested(path: _Path, value: Json, appends: bool) -> Json:
    """The value inside the containers that a path calls for."""
    value = make_list([value]) if appends else value
    for step in reversed(path):
        if isinstance(step, Selector):
            raise _no_match()
        if isinstance(step, int) and step > 0:
            raise _past_the_end()
        value = make_list([value]) if isinstance(step, int) else make_map({step: value})
    return value


def _no_match() -> _Skip:
    return _Skip("no_such_item", "no item that you were shown has that value")


def _past_the_end() -> _Skip:
    return _Skip("past_the_end", "the list has no such item; use append to add one")
