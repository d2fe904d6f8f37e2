"""The ground that the step from intents to edits works on."""

from typing import NamedTuple

from payload_fx.access.gate import Proposal
from payload_fx.access.view import Seen
from payload_fx.edits.edit import Edit, change
from payload_fx.edits.identity import IdentityKeys
from payload_fx.paths.lookup import child
from payload_fx.places import Location, Segment
from payload_fx.replies.notes import Note
from payload_fx.values import ABSENT, JsonMap, Slot, equal


class Site(NamedTuple):
    """A place: what the payload holds there, and what the agent knows of it."""

    value: Slot
    seen: Seen

    @property
    def at(self) -> Location:
        return self.seen.at

    def child(self, segment: Segment) -> "Site":
        return Site(child(self.value, segment), self.seen.child(segment))


class Proposer:
    """Collects the proposals and notes of one reply."""

    def __init__(self, scope: Location, identity_keys: IdentityKeys) -> None:
        self._scope = scope
        self.identity_keys = identity_keys
        self.proposals: list[Proposal] = []
        self.notes: list[Note] = []

    def propose(self, edit: Edit, *, idle: bool = False) -> None:
        self.proposals.append(Proposal(edit, idle))

    def write(self, site: Site, value: Slot) -> None:
        if not equal(site.value, value):
            self.propose(change(site.at, site.value, value))

    def delete(self, site: Site) -> None:
        if site.at == self._scope:
            self.skip(site.at, "root_delete", "the whole payload cannot be deleted; delete its keys instead")
        elif site.value is not ABSENT:
            self.write(site, ABSENT)
        elif site.seen.blind:
            self.propose(Edit("delete", site.at), idle=True)
        else:
            self.skip(site.at, "nothing_to_delete", "there is nothing here to delete")

    def omit(self, site: Site) -> None:
        """Delete what was shown, and spare what was not."""
        shown = site.seen.value
        if shown is site.value:
            self.write(site, ABSENT)
        elif isinstance(shown, JsonMap):
            for key in shown:
                self.omit(site.child(key))
        elif shown is not ABSENT:
            self.skip(
                site.at, "hidden_parts_kept", "this list was left out, but stays: not all of it was shown"
            )

    def skip(self, at: Location, code: str, message: str) -> None:
        self.notes.append(Note(code, at, message, skipped=True))

    def answer_no_guess(self, site: Site, proposed_before: int) -> None:
        """A write to a hidden place goes to the gate even if it changed nothing."""
        if site.seen.blind and len(self.proposals) == proposed_before:
            value = None if site.value is ABSENT else site.value
            self.propose(Edit("update", site.at, value, value), idle=True)
