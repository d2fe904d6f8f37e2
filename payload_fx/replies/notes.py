"""A word on each part of a reply that was repaired or skipped."""

from attrs import frozen

from payload_fx.edits.edit import Placed
from payload_fx.places import Location


@frozen
class Note(Placed):
    """The agent reads the message, so it holds no payload value and no hidden key's name."""

    code: str
    at: Location
    message: str
    skipped: bool = False
    """That part of the reply had no effect. Otherwise it took effect as the message says."""
