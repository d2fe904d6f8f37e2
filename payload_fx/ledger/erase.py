"""Erasing a person's data from a ledger, so that no hash changes and the erasure itself cannot be hidden."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from attrs import field, frozen

from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import diff
from payload_fx.ledger import format2
from payload_fx.ledger.append import Stamp, check_stamp, event_step, require_format_2, require_name
from payload_fx.ledger.chain import checked_steps
from payload_fx.ledger.entry import Entry, Step
from payload_fx.ledger.erasure.by_path import PathTarget
from payload_fx.ledger.erasure.by_text import TextTarget, without_text
from payload_fx.ledger.erasure.places import matches, read_place
from payload_fx.ledger.erasure.rewrite import changes_to
from payload_fx.ledger.erasure.search import Search
from payload_fx.ledger.erasure.target import StandIns, Target
from payload_fx.ledger.events import host_edit
from payload_fx.ledger.format1 import Key, fields_of, secret_of
from payload_fx.ledger.held import waiting
from payload_fx.ledger.holes import listing
from payload_fx.ledger.replay import steps_of
from payload_fx.ledger.value import Ledger, Seeded, gather
from payload_fx.problems import Refusal, expect, total
from payload_fx.values import ABSENT, freeze

_NAMES = ("id", "request_id", "agent", "by", "reviewer", "model", "policy")


class Spot(NamedTuple):
    """One field of one entry."""

    number: int
    field: str


@frozen
class Erasure:
    """What `erase` did, or on a dry run would do. It holds none of what was erased."""

    ledger: Ledger
    """On a dry run, the ledger as it was."""
    erased: tuple[Spot, ...] = field(repr=False)
    removed: tuple[str, ...]
    """The paths at which the current payload was changed first."""
    remaining: tuple[Spot, ...]
    """Where a copy stays: in a policy or a name, or after erasing a path, at another place of the payload."""
    cancelled: tuple[str, ...]
    """The ids of held edits that can no longer be approved, since a part of them was erased."""

    @property
    def rewritten(self) -> tuple[int, ...]:
        """The earlier entries whose lines are replaced. A `host` entry is added with its holes."""
        numbers = tuple(dict.fromkeys(spot.number for spot in self.erased))
        return numbers[:-1] if self.removed else numbers


@total
def erase(
    ledger: Ledger,
    *,
    path: str | None = None,
    text: str | None = None,
    by: str,
    reason: str,
    at: datetime | str,
    seed: Seeded,
    key: Key = None,
    context: object = None,
    dry_run: bool = False,
) -> Erasure:
    """Erase every copy of a `text`, or all that a `path` ever held, and record who did that and why.

    What the current payload still holds is first removed by a `host` entry. Stand-ins take the erased values'
    places, and every head that was kept stays good. It fails with `nothing_to_erase`, with `old_format`, as
    `verify` does, and with `bad_option` if `by`, `reason` or `context` holds the text.

    >>> import os
    >>> person = {"ssn": "078-05-1120"}
    >>> ledger = fx.start_ledger(person, format=2, at="2026-01-01T00:00Z", seed=os.urandom(16))
    >>> asked = {"by": "privacy desk", "reason": "Request 41", "at": "2026-02-01T00:00Z"}
    >>> erased = erase(ledger.unwrap(), path="ssn", seed=os.urandom(16), **asked).unwrap().ledger
    >>> "078-05-1120" in str(erased.to_json()), fx.verify(erased).unwrap().erasures
    (False, (2,))
    """
    stamp = Stamp(at, key, seed, None, context)
    require_format_2(expect(Ledger, "ledger", ledger).entries[-1], "erasing")
    check_stamp(ledger.entries[-1], stamp)
    _check_request(path, text, require_name("by", by), reason, context)
    expect(bool, "dry_run", dry_run)
    # The erase entry vouches for each line that it rewrites, so a line must be sound before that.
    whole = gather(checked_steps(ledger.entries, secret=secret_of(key)))
    stand_ins = StandIns(seed, whole.head.hash)
    steps, target = _cleaned(whole, path, text, stand_ins, by, stamp)
    lines, erased, listings = [], list[Spot](), []
    for (entry, _), changes in zip(steps, changes_to(steps, target, stand_ins), strict=True):
        line = entry.line
        if changes:
            line = format2.with_holes(fields_of(line), changes, stand_ins.random(f"salt {entry.number}"))
            erased += (Spot(entry.number, name) for name in changes)
            listings.append(listing(entry.number, line))
        lines.append(line)
    if not erased:
        raise _nothing(list(_remaining(whole.entries, target.distinct)), is_path=text is None)
    fields = {"by": by, "reasoning": reason, "rewrites": listings}
    lines.append(event_step(steps[-1], "erase", by, fields, stamp).entry.line)
    after = gather(checked_steps(lines, head=whole.head, allow_erased=True))
    return Erasure(
        ledger if dry_run else after,
        tuple(erased),
        tuple(edit.path for entry in after.entries[len(whole.entries) :] for edit in entry.edits),
        tuple(_remaining(after.entries, target.distinct)),
        tuple(_cancelled(whole.entries, after.entries, stand_ins)),
    )


def _check_request(path: object, text: object, by: str, reason: object, context: object) -> None:
    if (path is None) == (text is None):
        raise Refusal("bad_option", "give either a `path` or a `text` to erase")
    if not (isinstance(reason, str) and reason.strip()):
        raise Refusal("bad_option", "`reason` says why, as text")
    if text is None:
        return
    if not (isinstance(text, str) and text.strip()):
        raise Refusal("bad_option", "`text` is the text to erase, and not blank")
    if Search([text]).finds(freeze([by, reason, context])):
        raise Refusal("bad_option", "`by`, `reason` or `context` holds the text, and they would be recorded")


def _cleaned(
    ledger: Ledger, path: str | None, text: str | None, stand_ins: StandIns, by: str, stamp: Stamp
) -> tuple[list[Step], Target]:
    """The steps to a payload that holds nothing to erase, and what to erase from their entries."""
    end = ledger.entries[-1].number
    if text is None:
        places = read_place(path, ledger.payload)
        edits = tuple(Edit("delete", at, before=value) for at, value in matches(ledger.payload, places))
    else:
        edits = diff(ledger.payload, without_text(ledger.payload, text))
    cleaned = host_edit(ledger, edits, by, None, stamp)[0] if edits else ledger
    steps = [*steps_of(cleaned)]
    if text is None:
        return steps, PathTarget(places, steps, end, stand_ins)
    target = TextTarget(text, cleaned.entries, cleaned.payload, stand_ins)
    if target.distinct.finds(cleaned.payload):
        raise Refusal("bad_option", "`text` is too short to be taken out of the payload's keys")
    return steps, target


def _remaining(entries: Sequence[Entry], search: Search) -> Iterator[Spot]:
    for entry in entries:
        for name in (*_NAMES, "payload", "reasoning", "context"):
            if search.finds(entry.content.get(name)):
                yield Spot(entry.number, name)
        keys = (segment for edit in entry.edits for segment in edit.at if isinstance(segment, str))
        values = (value for edit in entry.edits for value in (edit.before, edit.after) if value is not ABSENT)
        if any(map(search.finds, (*keys, *values))):
            yield Spot(entry.number, "edits")


def _cancelled(before: Sequence[Entry], after: Sequence[Entry], stand_ins: StandIns) -> Iterator[str]:
    for number, id in waiting(before):
        if {id, stand_ins.of(id)}.isdisjoint(after[number].holds):
            yield id


def _nothing(remaining: Sequence[Spot], *, is_path: bool) -> Refusal:
    if is_path:
        cause = "no entry holds a value at that path; for list items that are gone, use [*] or erase by text"
    elif remaining:
        number, name = remaining[0]
        cause = f"the text is only in fields that cannot be erased, such as the `{name}` of entry {number}"
    else:
        cause = "no entry holds that text"
    return Refusal("nothing_to_erase", cause)
