"""Entries and changes as JSON Lines for programs, and as CSV for spreadsheets.

Both are printable text throughout, so neither can act on a terminal.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Protocol, TypeAlias

from payload_fx.edits.edit import Edit, change
from payload_fx.ledger.blame import Change
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.scenes import person_of
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.report import spread_out
from payload_fx.problems import format_path, printable
from payload_fx.values import ABSENT, STORED_LIMITS, JsonList, Slot, dumps, freeze
from payload_fx.values.scalars import Numeral

Format: TypeAlias = Literal["jsonl", "csv"]

COLUMNS = (
    "entry", "time", "kind", "agent", "by", "result", "op", "path", "before", "after", "detail", "reasoning",
    "request_id", "context", "erased", "head",
)  # fmt: skip
# Excel starts a new row with whatever a cell holds past 32,767 UTF-16 units.
_LONGEST_CELL = 16_000
_LONGEST_REPEAT = 200
_EXACT_DIGITS = 15
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_STARTS_AS_TEXT = re.compile(rf"(?!(true|false)\s*$|({_MONTH})[a-z]*[\s./-]*\d)[^\W\d]", re.IGNORECASE)
# Where a spreadsheet splits cells at semicolons, what follows one starts a cell.
_SEPARATOR_BEFORE_FORMULA = re.compile(r""";(?=[\s"]*+[-=+@\uff1d\uff0b\uff0d\uff20])""")


class Writable(Protocol):
    def write(self, text: str, /) -> object: ...


class Event(NamedTuple):
    """One thing that happened in an entry."""

    result: str
    op: str | None = None
    path: str | None = None
    before: Slot = ABSENT
    after: Slot = ABSENT
    detail: str | None = None

    @classmethod
    def of(cls, result: str, edit: Edit, detail: str | None = None) -> "Event":
        moved = None if edit.to is None else f"before the old index {edit.to}"
        return cls(result, edit.op, edit.path, edit.before, edit.after, detail or moved)

    def to_json(self) -> dict[str, object]:
        """`null` is a value that a place can hold, so only the other fields are left out for being `None`."""
        fields = ((name, value) for name, value in self._asdict().items() if value is not ABSENT)
        return {name: value for name, value in fields if value is not None or name in ("before", "after")}


def event_of(found: Change) -> Event:
    if found.before is not ABSENT and found.before is found.after:
        return Event("changed", "move", found.path, found.before, found.after)
    return Event.of("changed" if found.edits else "started", change(found.at, found.before, found.after))


def events_of(entry: Entry, outcome: Outcome | None) -> Iterator[Event]:
    content = entry.content
    if entry.kind == "start":
        yield Event("started", path="", after=content["payload"])
    elif entry.kind == "refused":
        yield Event("refused", detail=str(content["code"]))
    elif entry.kind == "erase":
        yield Event("erased", detail="in entries " + ", ".join(map(str, entry.rewrites)))
    elif entry.kind == "read" and isinstance(paths := content["paths"], JsonList):
        yield from (Event("read", path=str(path)) for path in paths)
    elif entry.kind == "approval":
        yield Event("approved" if content["granted"] else "denied", detail=entry.decides)
    elif entry.kind == "revert":
        yield Event("reverted", detail=f"entry {entry.reverts}")
    if outcome is None:
        return
    if outcome.approval and entry.kind != "approval":
        yield Event("approved", detail=outcome.approval.id)
    yield from (Event.of("changed", edit) for edit in spread_out(outcome.edits))
    yield from (Event.of("blocked", found.edit, found.reason) for found in outcome.blocked)
    yield from (Event.of("pending", edit, held.id) for held in outcome.pending for edit in held.edits)
    for conflict in outcome.conflicts:
        yield Event.of("overwrote" if conflict.overwritten else "conflict", conflict.edit, conflict.cause)
    yield from (Event.of("withheld", found.edit) for found in outcome.withheld)
    for note in outcome.notes:
        yield Event("skipped" if note.skipped else "repaired", path=note.path, detail=note.code)
    yield from (Event("suspicious", path=found.path, detail=found.message) for found in outcome.findings)
    yield from (Event("verdict", path=format_path(v.at), detail=v.status) for v in outcome.verdicts)


def write_export(file: Writable, format: Format, entries: Iterable[tuple[Entry, Iterable[Event]]]) -> int:
    """Gives the number of entries written."""
    table, count = csv.writer(file, lineterminator="\n"), 0
    if format == "csv":
        # Without the mark, Excel reads UTF-8 in the system's own code page.
        file.write("\ufeff")
        table.writerow(COLUMNS)
    for entry, events in entries:
        count += 1
        if format == "csv":
            table.writerows(_rows(entry, list(events) or [Event("unchanged")]))
        else:
            file.write(_line(entry, events))
    return count


def _line(entry: Entry, events: Iterable[Event]) -> str:
    fields = {
        "entry": entry.number,
        "time": entry.time.isoformat(),
        "kind": entry.kind,
        "agent": entry.agent,
        "by": person_of(entry),
        "events": [event.to_json() for event in events],
        "reasoning": entry.reasoning,
        "request_id": entry.request_id,
        "context": entry.context,
        "erased": sorted(entry.erased),
        "head": str(entry.head),
    }
    return printable(dumps(freeze(fields, STORED_LIMITS), digits=STORED_LIMITS.digits)) + "\n"


def _rows(entry: Entry, events: Iterable[Event]) -> Iterator[list[object]]:
    opening = [entry.number, entry.time.isoformat(), entry.kind, _text(entry.agent), _text(person_of(entry))]
    context = ABSENT if entry.context is None else entry.context
    told = [_text(entry.reasoning), _text(entry.request_id), _value(context)]
    for result, op, path, before, after, detail in events:
        happened = [result, op, _text(path), _value(before), _value(after), _text(detail)]
        yield [*opening, *happened, *told, " ".join(sorted(entry.erased)), str(entry.head)]
        # A long text in each of many rows would make the export far larger than the ledger.
        told = [_clipped(cell, _LONGEST_REPEAT) for cell in told]


def _text(text: str | None) -> str:
    """An apostrophe goes before what a spreadsheet would take for a formula, a number or a date."""
    cell = _cell(text or "")
    return cell if not cell or _STARTS_AS_TEXT.match(cell) else "'" + cell


def _value(value: Slot) -> str:
    """As JSON, where a text starts with a quotation mark, and so is no formula, number or date."""
    if value is ABSENT:
        return ""
    cell = _cell(dumps(value, digits=STORED_LIMITS.digits))
    is_rounded = isinstance(value, int | float | Numeral) and sum(map(str.isdigit, cell)) > _EXACT_DIGITS
    return "'" + cell if is_rounded else cell


def _cell(text: str) -> str:
    return _clipped(_SEPARATOR_BEFORE_FORMULA.sub(r"\\u003b", printable(text)), _LONGEST_CELL)


def _clipped(cell: str, length: int) -> str:
    return cell if len(cell) <= length else cell[: length - len("... (cut)")] + "... (cut)"
