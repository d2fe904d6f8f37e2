"""A suspicious change, and the thresholds that make it one."""

from typing import Literal, NamedTuple, TypeAlias

from attrs import field, frozen

from payload_fx.edits.edit import Placed
from payload_fx.outcome.passages import Passage
from payload_fx.problems import Location
from payload_fx.records import ADDED, Record
from payload_fx.values import Slot

Kind: TypeAlias = Literal[
    "content_truncation", "pattern_anomaly", "key_removal", "type_change", "unintended_overwrite"
]
Severity: TypeAlias = Literal["medium", "high", "critical"]
Signal: TypeAlias = Literal[
    "text_shortened", "text_cut_off", "text_elided", "text_placeholder", "list_shortened",
    "root_keys_removed", "keys_removed", "large_key_removed", "type_changed", "identity_overwritten",
    "passage_lost", "text_replaced", "items_lost", "list_replaced", "key_lost", "fields_blanked",
    "text_redacted", "escapes_doubled", "digits_lost",
]  # fmt: skip


@frozen(kw_only=True)
class Finding(Placed):
    """A change that landed and looks like an accident, such as a text that lost most of its length.

    It holds sizes, types and key names, and never a value. `review` asks whether the change was meant.
    """

    kind: Kind
    severity: Severity
    at: Location
    message: str
    signal: Signal
    """The rule that noticed it."""
    edits: tuple[int, ...]
    """The edits behind it, as positions in the outcome's `edits`."""
    size_before: int | None = None
    """Characters of a string, items of a list, keys of an object, or characters of a deleted key's JSON."""
    size_after: int | None = None
    type_before: str | None = None
    type_after: str | None = None
    removed_keys: tuple[str, ...] = ()
    agent_path: str = ""
    """The place as the agent knows it, relative to its scope."""
    touches_hidden: bool = False
    """The agent could not read all of the place, so the message, sizes and types are for the host alone."""
    passage: Passage | None = field(default=None, metadata=ADDED)
    """Set if only this part of a text is in doubt. Rejecting it then keeps the rest of the edit."""
    alone: bool = field(default=False, metadata=ADDED)
    """For a lost passage, item or key: it is the one such loss, and the reply did no other work."""
    amid_rewriting: bool = field(default=False, metadata=ADDED)
    """For a lost passage: new text stands in its place, or it is small beside all that the agent wrote."""


@frozen(kw_only=True)
class Thresholds(Record):
    """How large a loss must be to become a `Finding`. Pass it as `analysis`.

    Lengths are in characters. A loss is a percentage, and counts when it is exceeded.
    """

    long_text: int = 100
    text_loss: float = 70
    critical_text_loss: float = 90
    substantial_text: int = 50
    """A longer string is flagged when it becomes a placeholder or null."""
    list_loss: float = 50
    high_list_loss: float = 80
    root_keys: int = 5
    root_key_loss: float = 30
    key_loss: float = 50
    critical_key_loss: float = 80
    large_key: int = 50
    very_large_key: int = 500


DEFAULT_THRESHOLDS = Thresholds()


class Sign(NamedTuple):
    """What a rule noticed."""

    signal: Signal
    severity: Severity
    message: str
    sizes: tuple[int | None, int | None] = (None, None)
    removed_keys: tuple[str, ...] = ()
    passage: Passage | None = None
    alone: bool = False
    amid_rewriting: bool = False


class Suspect(NamedTuple):
    """A sign at its place, with the positions of the edits behind it. It may become a finding."""

    at: Location
    sign: Sign
    edits: tuple[int, ...]
    before: Slot
    after: Slot


def loses(old: int, new: int, percent: float) -> bool:
    # Multiplied out, so that a loss of exactly the threshold is not rounded over it.
    return (old - new) * 100 > percent * old


def share_lost(old: int, new: int) -> str:
    return f"{(old - new) / old:.1%}"
