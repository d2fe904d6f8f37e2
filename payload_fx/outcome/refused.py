"""The edits that did not land as they were sent."""

from attrs import frozen

from payload_fx.access.gate import Reason
from payload_fx.edits.edit import AboutEdit, Edit
from payload_fx.edits.rebase import Cause


@frozen
class Blocked(AboutEdit):
    """An edit that the gate did not let in."""

    edit: Edit
    reason: Reason
    rule: str | None
    """The exclusion that decided, if one did. It is for the host alone."""
    agent_path: str
    blind: bool
    """The path leads through a place that the agent cannot read."""


@frozen
class Conflict(AboutEdit):
    """An edit that met someone else's change. Its path is a position in the payload that was handed off."""

    edit: Edit
    cause: Cause
    overwritten: bool
    """The edit landed all the same, under `on_conflict="overwrite"`."""
    agent_path: str | None
    """`None` where the agent cannot read, and so is not told."""


@frozen
class Withheld(AboutEdit):
    """An edit that the gate let in, and that was taken back because it was not confirmed as meant."""

    edit: Edit
    agent_path: str
