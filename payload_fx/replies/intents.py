"""What an agent means, whichever form it said it in, and the notes on what was repaired or skipped.

An intent is made from the reply and the view alone, so that a reply cannot probe what is hidden.
None is changed once it is made. The common ones are not frozen only because those are slower to make.
"""

from collections.abc import Container, Mapping, Sequence
from typing import TypeAlias

from attrs import define, field, frozen

from payload_fx.edits.edit import Placed
from payload_fx.edits.origin import Transfer
from payload_fx.edits.text import Splice
from payload_fx.paths.lookup import child, parts_of
from payload_fx.problems import Location, NoteCode, Segment
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, make_list, make_map


@frozen
class Note(Placed):
    """Says that a part of a reply was repaired, skipped, or applied with a warning. `code` tells which.

    The agent reads the message, so it holds nothing of the payload that is not in its view.
    """

    code: NoteCode
    at: Location
    message: str
    skipped: bool = False
    """That part of the reply had no effect. Otherwise it took effect as the message says."""

    @property
    def is_loss(self) -> bool:
        """Whether something was asked for, and skipped."""
        return self.skipped and self.code != "no_change"


MARKER = "__DELETE__"
MARKERS = (MARKER, "_DELETE_")
"""A change request takes either."""


def without_markers(
    value: Json, markers: Container[str], at: Location, notes: list[Note], shown: Slot = ABSENT
) -> Slot:
    """New content, less its markers, or the same object if it has none. One that is `shown` is a value."""
    if isinstance(value, str) and value in markers and value != shown:
        notes.append(Note("marker_dropped", at, "a delete marker in new content was dropped", skipped=True))
        return ABSENT
    if not isinstance(value, JsonMap | JsonList):
        return value
    noted = len(notes)
    parts = [(k, without_markers(v, markers, (*at, k), notes, child(shown, k))) for k, v in parts_of(value)]
    if len(notes) == noted:
        return value
    kept = {str(segment): part for segment, part in parts if part is not ABSENT}
    return make_map(kept) if isinstance(value, JsonMap) else make_list(kept.values())


@frozen
class Delete:
    """Delete this place, with whatever hidden parts it has."""


@frozen
class Omit:
    """Delete what the agent was shown of this place."""


@define
class Put:
    """Make this place look like the value. Only the differences from the view become edits."""

    value: Json
    keeps_omitted: bool = False
    obeys_markers: bool = False
    insists: bool = False
    """The reply names this very place, so writing what it holds is a claim, and no copy of old data."""


@frozen
class AppendText:
    """Add to the end of a text, which the agent need not be able to read."""

    text: str


@frozen
class ReviseText:
    """Replace passages of a text that the agent was shown."""

    splices: Sequence[Splice]


@define
class Insert:
    value: Json
    target: int | None = None
    """The index, as seen, that the item goes before. `None` is the end."""
    unless_present: bool = False


@frozen
class Move:
    index: int
    target: int


@define
class Merge:
    """Reach into a container, which is created if the place is missing or null."""

    children: Mapping[Segment, "Intent"] = field(factory=dict)
    """By key, or by index as seen. The list's length appends."""
    arrivals: Sequence[Insert | Move] = ()
    is_list: bool = False
    overwrites: bool = False
    """The agent sent a container for this very place, not a path through it, so a scalar gives way."""
    keys_only: bool = False
    """The form has no indices, so digits name no item of a list that the agent cannot see."""


@frozen
class Rebuild:
    """Replace this place with what the inner intent would make of an empty one."""

    content: "Intent"


@frozen
class ItemOr:
    """Where the agent cannot see: append the item if the place is a list, else follow the other intent."""

    item: Json
    otherwise: "Intent"


Intent: TypeAlias = Delete | Omit | Put | AppendText | ReviseText | Merge | Rebuild | ItemOr


@define
class Reading:
    """A reply as understood. `intent` is aimed at the scope, and is `None` if the reply asks for nothing."""

    intent: Intent | None
    notes: Sequence[Note] = ()
    reasoning: str | None = None
    transfers: Sequence[Transfer] = ()
    tested: Sequence[Location] = ()
    """The places that the reply has tested, and that must still show the same if it comes late."""
