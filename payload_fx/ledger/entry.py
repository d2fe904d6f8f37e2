"""One link of the chain, and the name of a chain's end."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Literal, NamedTuple

from attrs import evolve, field, frozen
from returns.result import Result

from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import patch
from payload_fx.edits.trail import Trail
from payload_fx.ledger.format1 import REMARKS, check_shape, fields_of, read_edits, read_policy, unseal
from payload_fx.outcome.outcome import Outcome
from payload_fx.problems import Problem, Refusal, attempt
from payload_fx.records import Record, read_record
from payload_fx.values import ABSENT, STORED_LIMITS, Json, JsonMap, Plain, digest, freeze, thaw

_HEAD = re.compile(r"([1-9][0-9]{0,17}):([0-9a-f]{64})")


@frozen
class Head(Record):
    """Kept where a ledger's writers cannot reach, it shows a later rewrite. It prints as `length:hash`."""

    length: int
    hash: str
    by_grants: tuple[int, ...] = field(default=(), eq=False, repr=False, kw_only=True)
    """From `verify(rejudge=True)`: the entries that could be checked only by their grants."""

    def __str__(self) -> str:
        return f"{self.length}:{self.hash}"

    def to_json(self) -> dict[str, Plain]:
        return {"length": self.length, "hash": self.hash}

    @staticmethod
    def from_json(data: object) -> "Result[Head, Problem]":
        """It takes the printed form too."""
        return attempt(read_head, data)


@frozen
class Entry:
    """`line` is the entry itself. All else is read from it."""

    line: str = field(repr=False)
    number: int
    hash: str
    after: str = field(repr=False)
    """The digest of the payload that it leaves."""
    key_id: str | None = field(repr=False)
    """Set if it carries an HMAC."""

    @cached_property
    def content(self) -> JsonMap:
        """Every field, as the format defines it."""
        return fields_of(self.line)

    @cached_property
    def edits(self) -> tuple[Edit, ...]:
        return () if self.kind == "start" else read_edits(self.content, "edits")

    @property
    def kind(self) -> Literal["start", "reply", "revert"]:
        kind = self.content["kind"]
        return "start" if kind == "start" else "revert" if kind == "revert" else "reply"

    @property
    def time(self) -> datetime:
        return datetime.fromisoformat(str(self.content["time"]))

    @property
    def agent(self) -> str | None:
        return self._text("agent")

    @property
    def reasoning(self) -> str | None:
        return self._text("reasoning")

    @property
    def before(self) -> str | None:
        """The digest of the payload that it found."""
        return self._text("before")

    @property
    def previous(self) -> str | None:
        return self._text("previous")

    @property
    def reverts(self) -> int | None:
        number = self.content.get("reverts")
        return number if self.kind == "revert" and isinstance(number, int) else None

    @property
    def head(self) -> Head:
        """The head of the ledger that ends with this entry."""
        return Head(self.number + 1, self.hash)

    def outcome(self, before: object) -> Result[Outcome, Problem]:
        """The recorded outcome, given the payload that the entry found. A revert's reply is `None`."""
        return attempt(_restore_outcome, self, before)

    def to_json(self) -> dict[str, Plain]:
        # As text, since queues and databases reorder keys and respell numbers, and the hash is over bytes.
        return {"line": self.line}

    @staticmethod
    def from_json(data: object) -> "Result[Entry, Problem]":
        """It takes the bare line too, and checks its hash."""
        return attempt(read_entry, data)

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


class GrantedStep(Step):
    """A subclass and not a third field, since users unpack a step as a pair."""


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
    fields = unseal(line)
    check_shape(fields)
    number, key_id = fields["number"], fields["key_id"]
    assert isinstance(number, int) and isinstance(key_id, str | None), "the shape was checked"
    entry = Entry(line, number, str(fields["hash"]), str(fields["after"]), key_id)
    object.__setattr__(entry, "content", fields)  # Fills the cache, to spare a second parse.
    object.__setattr__(entry, "edits", () if entry.kind == "start" else read_edits(fields, "edits"))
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


def _restore_outcome(entry: Entry, before: object) -> Outcome:
    if entry.kind == "start":
        raise Refusal("bad_option", "entry 0 starts the ledger, and holds no outcome")
    found: Json = freeze(before, STORED_LIMITS)
    if digest(found) != entry.before:
        raise Refusal("bad_option", f"`before` is not the payload that entry {entry.number} found")
    fields = entry.content
    options = ("form", "on_conflict", "merge_text", "ignore_stray_keys")
    names = (*REMARKS, "pending", "approval", "reasoning", *options)
    stored = {name: thaw(fields[name], exact=True) for name in names if name in fields}
    blanks = dict.fromkeys(("payload", "before", "reply")) | {"edits": (), "policy": {}, "form": "request"}
    way_back = read_edits(fields, "handed")
    return evolve(
        read_record(Outcome, blanks | stored),
        payload=patch(found, entry.edits),
        edits=entry.edits,
        before=found,
        handed=patch(found, way_back) if way_back else ABSENT,
        policy=read_policy(fields),
        reply=fields.get("reply"),
    )
