"""An entry with all that it was made from: the payload that it found, and the one that its agent was handed.

The two formats name that payload differently. What looks back at entries gets it from here, for either.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from typing import get_args

from attrs import evolve

from payload_fx.access.policy import Guard, guard_of
from payload_fx.edits.edit import Edit
from payload_fx.edits.patch import invert, patch
from payload_fx.edits.rebase import OnConflict
from payload_fx.edits.trail import Trail
from payload_fx.exchange.commit import Options
from payload_fx.ledger.entry import Entry, Step, restore_outcome
from payload_fx.ledger.format1 import read_edits, read_policy
from payload_fx.ledger.format2 import STAND_IN
from payload_fx.ledger.recall import Recall, citations
from payload_fx.ledger.rejudge import choice, options_of
from payload_fx.ledger.replay import steps_of
from payload_fx.ledger.value import Ledger
from payload_fx.outcome.outcome import Outcome
from payload_fx.paths.lookup import locate, parts_of, value_at
from payload_fx.paths.syntax import Selector, parse_selecting_path
from payload_fx.problems import Location, Refusal, expect, prefixed
from payload_fx.values import STORED_LIMITS, Json


class Scene:
    """Ask it before the next scene is made, since the pass forgets what no later entry cites."""

    def __init__(self, step: Step, before: Json, recall: Recall) -> None:
        self.step, self.entry, self.before, self._recall = step, step.entry, before, recall

    @property
    def is_agents_turn(self) -> bool:
        """Whether it records a reply or a read. In format 1 an approval has the kind of a reply."""
        kind, content = self.entry.kind, self.entry.content
        if kind == "refused" and content["code"] == "stale_read" and "reply" not in content:
            return False  # It answered a view from before an erasure, and only the agent's name was kept.
        return kind in ("reply", "refused", "read") and "approval" not in content

    @cached_property
    def outcome(self) -> Outcome | None:
        if self.entry.kind in ("start", "refused", "read", "erase"):
            return None
        with prefixed(f"entry {self.entry.number}: "):
            return restore_outcome(
                self.entry, self.before, None if self.entry.handed is None else self.handed
            )

    @cached_property
    def way_back(self) -> tuple[Edit, ...]:
        """In format 1, the edits from `before` to `handed`."""
        return read_edits(self.entry.content, "handed")

    @cached_property
    def handed(self) -> Json:
        late = self.entry.handed
        return patch(self.before, self.way_back) if late is None else self._recall.step(late).payload

    @property
    def trail(self) -> Trail:
        """The edits from `handed` to `before`."""
        if self.entry.handed is not None:
            return self._recall.trail(self.entry.handed)
        trail = Trail()
        trail.extend(invert(self.way_back))
        return trail

    @cached_property
    def guard(self) -> Guard:
        return guard_of(read_policy(self.entry.content), STORED_LIMITS)

    @property
    def options(self) -> Options:
        fields = self.entry.content
        on_conflict = choice(fields, "on_conflict", get_args(OnConflict))
        atomic, strict = bool(fields.get("atomic")), bool(fields.get("strict"))
        return evolve(options_of(fields), on_conflict=on_conflict, atomic=atomic, strict=strict)

    @property
    def read_places(self) -> list[Location]:
        """What the agent asked to see of `handed`. A reply counts as having had the whole view."""
        paths = [str(path) for _, path in parts_of(self.entry.content.get("paths"))] or [""]
        return [*dict.fromkeys(locate(self.handed, (*self.guard.scope, *_start(p)))[0] for p in paths)]


def _start(path: str) -> Location:
    """As much of a path as is plain. To name too much sooner than too little, any other is the whole view."""
    with suppress(Refusal):
        plain = takewhile(lambda step: not isinstance(step, Selector), parse_selecting_path(path))
        return (
            () if STAND_IN.search(path) else tuple(step for step in plain if not isinstance(step, Selector))
        )
    return ()


class Stage:
    """Makes the scenes of one pass, in order. `cited` is what `citations` gives."""

    def __init__(self, cited: Mapping[int, int]) -> None:
        self._recall = Recall(cited)
        self._last: Step | None = None

    def scene_of(self, step: Step) -> Scene:
        last, self._last = self._last, step
        if last is not None:
            self._recall.add(last)
        return Scene(step, None if last is None else last.payload, self._recall)


def scenes(steps: Iterable[Step], cited: Mapping[int, int]) -> Iterator[Scene]:
    return map(Stage(cited).scene_of, steps)


def scenes_of(ledger: object) -> Iterator[Scene]:
    whole = whole_ledger(ledger)
    return scenes(steps_of(whole), citations(whole.entries))


def whole_ledger(ledger: object) -> Ledger:
    checked = expect(Ledger, "ledger", ledger)
    if checked.entries[0].kind != "start":
        raise Refusal("bad_option", "this is only the end of a ledger; the question needs all of it")
    return checked


def person_of(entry: Entry) -> str | None:
    """Who edited, approved, denied or erased, in either format."""
    by = entry.by if entry.format == 2 else value_at(entry.content, ("approval", "by"))
    return by if isinstance(by, str) else None
