"""One link of the chain, and the name of a chain's end."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias, get_args

from attrs import evolve, field, frozen
from returns.result import Result

from payload_fx.edits.edit import Edit
from payload_fx.edits.trail import Trail
from payload_fx.ledger import format1, format2
from payload_fx.ledger.format1 import fields_of, read_edits
from payload_fx.ledger.outcomes import listed, outcome_1, outcome_2, read_pending
from payload_fx.ledger.splices import read_landed
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.records import Pending
from payload_fx.problems import Problem, Refusal, attempt
from payload_fx.records import Pickled, Record
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonMap, Plain, Slot, digest, freeze

Kind: TypeAlias = Literal["start", "reply", "revert", "refused", "host", "approval", "read", "erase"]
Status: TypeAlias = Literal["in_full", "by_grants", "cannot_tell"]

_KINDS: dict[str, Kind] = {kind: kind for kind in get_args(Kind)}
_HEAD = re.compile(r"([1-9][0-9]{0,17}):([0-9a-f]{64})")


@frozen
class Head(Record):
    """A ledger's length and the hash of its last entry. It prints as `length:hash`.

    Keep it where the ledger's writers cannot reach, and `verify(head=...)` shows a later rewrite.
    """

    length: int
    hash: str
    by_grants: tuple[int, ...] = field(default=(), eq=False, repr=False, kw_only=True)
    """From `verify(rejudge=True)`: the entries that could be checked only by their grants."""
    cannot_tell: tuple[int, ...] = field(default=(), eq=False, repr=False, kw_only=True)
    """From `verify(rejudge=True)`: the entries whose grants or rules turn on something that was erased."""
    erasures: tuple[int, ...] = field(default=(), eq=False, repr=False, kw_only=True)
    """From `verify`: the `erase` entries."""

    def __str__(self) -> str:
        return f"{self.length}:{self.hash}"

    def to_json(self) -> dict[str, Plain]:
        """Its `length` and `hash` as a dict."""
        return {"length": self.length, "hash": self.hash}

    @staticmethod
    def from_json(data: object) -> "Result[Head, Problem]":
        """Read what `to_json` gave, or the printed form. It fails with `bad_head`."""
        return attempt(read_head, data)


@frozen
class Entry(Pickled):
    """One step in a ledger: who did what to the payload, when and why.

    `line` is the entry itself. All else is read from it. What format 1 lacks is `None` or empty there.
    """

    line: str = field(repr=False)
    number: int
    hash: str
    after: str = field(repr=False)
    """The digest of the payload that it leaves, or a stand-in if that was erased."""
    key_id: str | None = field(repr=False)
    """Set if it carries an HMAC."""
    _whole_edits: tuple[Edit, ...] | None = field(default=None, init=False, eq=False, repr=False)

    @cached_property
    def content(self) -> JsonMap:
        """Every field, as the format defines it, with the defaults of those that the line leaves out."""
        return fields_of(self.line) if self.format == 1 else format2.with_defaults(fields_of(self.line))

    @property
    def edits(self) -> tuple[Edit, ...]:
        """In an entry that was read apart from its ledger, a spliced text is only its changed passages."""
        return self._stored_edits if self._whole_edits is None else self._whole_edits

    @cached_property
    def _stored_edits(self) -> tuple[Edit, ...]:
        if self.kind == "start":
            return ()
        return read_edits(self.content, "edits") if self.format == 1 else read_landed(self.content)

    @property
    def is_spliced(self) -> bool:
        """Whether it stores a long text's changed passages in place of the whole text. See `edits_on`."""
        return self.format == 2 and '"splices":' in self.line

    def edits_on(self, *, before: Slot = ABSENT, after: Slot = ABSENT) -> tuple[Edit, ...]:
        """Its edits with their texts in full, given the payload that it found or the one that it left."""
        if self.is_spliced:
            self._remember(read_landed(self.content, before=before, after=after))
        return self.edits

    @cached_property
    def _trails(self) -> "list[tuple[Trail, Entry] | None]":
        """For `late.trail_since`: the edits from here up to a later entry."""
        return []

    @cached_property
    def _payloads(self) -> list[Json]:
        """For `replay.first_payload`: the payload that it left, once that has been worked out."""
        return []

    def _remember(self, edits: tuple[Edit, ...]) -> None:
        object.__setattr__(self, "_whole_edits" if self.is_spliced else "_stored_edits", edits)

    @property
    def format(self) -> Literal[1, 2]:
        """The ledger format that its line is in."""
        return 2 if self.line.startswith(format2.OPENING) else 1

    @cached_property
    def _label(self) -> format2.Label | None:
        return format2.label_of(self.line)

    @property
    def kind(self) -> Kind:
        """What it records, such as "start", "reply" or "revert"."""
        return _KINDS[self._label.kind if self._label else str(self.content["kind"])]

    @property
    def ledger_id(self) -> str | None:
        """The id of its ledger."""
        return self._label.id if self._label else None

    @property
    def reader(self) -> int | None:
        """The version of the reply reader and the gate that it was written with."""
        return self._label.reader if self._label else None

    @property
    def request_id(self) -> str | None:
        """The name that the host gave the request, so that a repeat writes nothing."""
        return self._label.request_id if self._label else None

    @property
    def context(self) -> Json:
        """The JSON that the host kept with it, such as a trace id."""
        return self._added("context")

    @property
    def by(self) -> str | None:
        """Who made a `host` edit, an erasure, or the decision of an `approval`."""
        return name if isinstance(name := self._added("by"), str) else None

    @property
    def handed(self) -> int | None:
        """The entry whose payload the agent was handed, if that is not the payload that it found."""
        return number if isinstance(number := self._added("handed"), int) else None

    @cached_property
    def pending(self) -> tuple[Pending, ...]:
        """The edits that it holds for a person."""
        if self._added("pending") is None:
            return ()
        return read_pending(self.content, has_holes="pending" in self.erased)

    @property
    def holds(self) -> tuple[str, ...]:
        """The ids of its `pending` edits."""
        return tuple(held.id for held in self.pending)

    @property
    def decides(self) -> str | None:
        """The id of the held edits that an `approval` grants or denies."""
        return self._text("pending_id") if self.format == 2 and self.kind == "approval" else None

    @property
    def held_in(self) -> int | None:
        """The entry that held those edits."""
        number = None if self.decides is None else self.content.get("held_in")
        return number if isinstance(number, int) else None

    @cached_property
    def erased(self) -> frozenset[str]:
        """The names of its fields that have holes."""
        has_holes = self.format == 2 and '"seed":[' in self.line
        return format2.erased_in(fields_of(self.line)) if has_holes else frozenset()

    @property
    def rewrites(self) -> tuple[int, ...]:
        """The entries in which an `erase` made holes."""
        items = listed(self.content, "rewrites") if self.kind == "erase" else ()
        return tuple(int(str(item).partition(":")[0]) for item in items)

    @property
    def time(self) -> datetime:
        """When it was recorded, as an aware `datetime`."""
        return datetime.fromisoformat(str(self.content["time"]))

    @property
    def agent(self) -> str | None:
        """The name of the agent that it is about, if there is one."""
        return self._text("agent")

    @property
    def reasoning(self) -> str | None:
        """The reason that the agent or the host gave, if any."""
        return self._text("reasoning")

    @property
    def before(self) -> str | None:
        """The digest of the payload that it found."""
        return self._text("before")

    @property
    def previous(self) -> str | None:
        """The hash of the entry before it, or `None` for the first."""
        return self._text("previous")

    @property
    def reverts(self) -> int | None:
        """The number of the entry that a `revert` undoes."""
        number = self.content.get("reverts") if self.kind == "revert" else None
        return number if isinstance(number, int) else None

    @property
    def head(self) -> Head:
        """The head of the ledger that ends with this entry."""
        return Head(self.number + 1, self.hash)

    def outcome(self, before: object, handed: object = None) -> Result[Outcome, Problem]:
        """The recorded outcome, given the payload that the entry found. Only a reply's has a `reply`.

        For a late reply in format 2, `handed` is the payload that the entry of that number left. Without it,
        the outcome lacks that payload, and what the edits in conflict expected to find.
        """
        return attempt(restore_outcome, self, before, handed)

    def to_json(self) -> dict[str, Plain]:
        """A dict that holds its `line`."""
        # As text, since queues and databases reorder keys and respell numbers, and the hash is over bytes.
        return {"line": self.line}

    @staticmethod
    def from_json(data: object) -> "Result[Entry, Problem]":
        """Read what `to_json` gave, or the bare line. It fails with `bad_entry`, `bad_hash` or
        `newer_version`.
        """
        return attempt(read_entry, data)

    def _added(self, name: str) -> Json:
        """A field of format 2 that most lines lack, and are not parsed for."""
        return self.content.get(name) if self.format == 2 and f'"{name}":' in self.line else None

    def _text(self, name: str) -> str | None:
        text = self.content.get(name)
        return text if isinstance(text, str) else None


class Step(NamedTuple):
    """An entry, and the payload that it leaves."""

    entry: Entry
    payload: Json

    def __repr__(self) -> str:
        return f"Step({self.entry!r})"

    @property
    def by_grants(self) -> bool:
        """Whether re-judging could check this entry only against its policy's grants."""
        return isinstance(self, GrantedStep)

    @property
    def status(self) -> Status:
        """How far re-judging, if it was asked for, could check this entry."""
        return "cannot_tell" if isinstance(self, UntoldStep) else "by_grants" if self.by_grants else "in_full"


class GrantedStep(Step):
    """A subclass and not a third field, since users unpack a step as a pair."""


class UntoldStep(Step):
    """Whether its policy allowed it turns on something that was erased."""


def trail_of(entries: Iterable[Entry]) -> Trail:
    trail = Trail()
    for entry in entries:
        trail.extend(entry.edits, entry.number, entry.reverts)
    return trail


def read_head(data: object) -> Head:
    text = str(data) if isinstance(data, Head) else data
    if isinstance(data, dict | JsonMap):
        text = f"{data.get('length')}:{data.get('hash')}"
    if isinstance(text, str) and (found := _HEAD.fullmatch(text.strip().lower())):
        return Head(int(found[1]), found[2])
    raise Refusal("bad_head", "a head is a length and a hash of 64 hex digits, written as `length:hash`")


def read_entry(data: object) -> Entry:
    """Check an entry on its own. It may be an `Entry`, its JSON, or its line as text or bytes."""
    line = line_of(data)
    if line.startswith(format2.OPENING):
        format2.check_shape(stored := format2.unseal(line))
        fields, erased = format2.with_defaults(stored), format2.erased_in(stored)
    else:
        format1.check_shape(fields := format1.unseal(line))
        erased = frozenset()
    number, key_id = fields["number"], fields["key_id"]
    assert isinstance(number, int) and isinstance(key_id, str | None), "the shape was checked"
    entry = Entry(line, number, str(fields["hash"]), str(fields["after"]), key_id)
    object.__setattr__(entry, "content", fields)  # Fills the cache, to spare a second parse.
    object.__setattr__(entry, "erased", erased)
    _ = entry.edits, entry.pending  # Malformed ones are refused now.
    return entry


def line_of(data: object) -> str:
    line = data.get("line") if isinstance(data, dict | JsonMap) else data
    if isinstance(line, Entry):
        return line.line
    if isinstance(line, bytes):
        try:
            line = line.decode()
        except UnicodeDecodeError:
            cause = "it is not UTF-8, so it was damaged or saved in another encoding"
            raise Refusal("bad_encoding", cause) from None
    if not isinstance(line, str):
        raise Refusal("bad_entry", "an entry is kept as its line of text, since its hash is over those bytes")
    return line.removeprefix("\ufeff").strip(" \t\r\n")


def restore_outcome(entry: Entry, before: object, handed: object) -> Outcome:
    if entry.kind == "start":
        raise Refusal("bad_option", "entry 0 starts the ledger, and holds no outcome")
    if entry.kind in ("refused", "read", "erase"):
        raise Refusal(
            "bad_option", f"entry {entry.number} is of the kind `{entry.kind}`, and holds no outcome"
        )
    found: Json = freeze(before, STORED_LIMITS)
    if digest(found) != entry.before and "before" not in entry.erased:
        raise Refusal("bad_option", f"`before` is not the payload that entry {entry.number} found")
    if entry.format == 1:
        return outcome_1(entry.content, entry.edits, found)
    lent = ABSENT if handed is None or entry.handed is None else freeze(handed, STORED_LIMITS)
    return evolve(outcome_2(entry.content, entry.edits_on(before=found), found, lent), pending=entry.pending)
