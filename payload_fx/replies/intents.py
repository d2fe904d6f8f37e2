"""What an agent means, whichever form it said it in. An intent is made from the reply and the view alone."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from attrs import field, frozen

from payload_fx.access.transfers import Transfer
from payload_fx.places import Segment
from payload_fx.replies.notes import Note
from payload_fx.values import Json


@frozen
class Delete:
    """Delete this place, with whatever hidden parts it has."""


@frozen
class Omit:
    """Delete what the agent was shown of this place."""


@frozen
class Put:
    """Make this place look like the value. Only the differences from the view become edits."""

    value: Json
    keeps_omitted: bool = False
    obeys_markers: bool = False


@frozen
class Insert:
    value: Json
    target: int | None = None
    """The index, as seen, that the item goes before. `None` is the end."""
    unless_present: bool = False


@frozen
class Move:
    index: int
    target: int


@frozen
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


Intent: TypeAlias = Delete | Omit | Put | Merge | Rebuild | ItemOr


@frozen
class Reading:
    """A reply as understood. `intent` is aimed at the scope, and is `None` if the reply asks for nothing."""

    intent: Intent | None
    notes: Sequence[Note] = ()
    reasoning: str | None = None
    transfers: Sequence[Transfer] = ()
