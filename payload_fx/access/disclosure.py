"""What an agent has been shown of a payload, and so what it may be told.

A place is shown, masked or hidden. Whatever names a place to an agent, in a receipt, a question or a
Failure, gets the name from here, and asks here whether the place may be spoken of at all.
"""

from functools import cached_property
from typing import NamedTuple

from attrs import define

from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.identity import IdentityKeys
from payload_fx.edits.origin import AgentPath, HandedAt
from payload_fx.paths.lookup import child, deepest_present, locate, value_at
from payload_fx.paths.matcher import Coverage
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, Refusal, Segment, format_path
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Slot


@define(weakref_slot=False)
class Seen:
    """One place as the agent knows it. It rests on the view and the policy, never on hidden content."""

    at: Location
    value: Slot
    readable: Coverage
    blind: bool
    """The view shows nothing here, though the payload may hold something."""
    identity_keys: IdentityKeys
    _held: Slot = ABSENT
    """What the payload holds here, if the read patterns have selectors, and for those alone."""

    @property
    def is_masked(self) -> bool:
        """The view shows a mask here, in place of a scalar."""
        return self.readable.mask is not None and type(self.value) is str

    def child(self, segment: Segment) -> "Seen":
        if self.readable.allowed_throughout:
            return Seen(
                (*self.at, segment), child(self.value, segment), self.readable, False, self.identity_keys
            )
        held = ABSENT if self._held is ABSENT else child(self._held, segment)
        at, readable = (*self.at, segment), self.readable.child(segment, held)
        value = child(self.value, segment)
        if readable.allowed:
            return Seen(at, value, readable, False, self.identity_keys, held)
        if value is ABSENT:
            # A list keeps its length in a view and a scalar has no parts, so those hide nothing further.
            blind = self.blind or isinstance(self.value, JsonMap)
            return Seen(at, value, readable, blind, self.identity_keys, held)
        is_placeholder = isinstance(value, JsonMap) and not value
        return Seen(
            at, ABSENT if is_placeholder else value, readable, is_placeholder, self.identity_keys, held
        )

    def vacated(self) -> "Seen":
        """This place once all that it held is gone."""
        return Seen(self.at, ABSENT, self.readable, False, self.identity_keys)


class Naming(NamedTuple):
    path: AgentPath
    blind: bool
    """The path leads through a hidden place, so not even the kind of change there may be told."""


def shown_at(payload: Json, at: Location, guard: Guard) -> Slot:
    """What a policy shows of one place."""
    return shown(value_at(payload, at), guard.read.at(at, payload))


class Disclosure:
    """A payload as one policy discloses it. The view is made only on demand, since that can be slow."""

    def __init__(self, payload: Json, guard: Guard, scope: Location | None = None) -> None:
        """`scope` overrides the policy's, for when list items have shifted it."""
        self.payload, self.guard = payload, guard
        self.scope, self.content = locate(payload, guard.scope if scope is None else scope)

    @cached_property
    def seen(self) -> Seen:
        """What the agent knows of its scope."""
        readable = self.guard.read.at(self.scope, self.payload)
        value = shown(self.content, readable)
        blind = value is ABSENT and not readable.allowed
        held = self.content if self.guard.read.has_selectors else ABSENT
        return Seen(self.scope, value, readable, blind, self.guard.identity_keys, held)

    @property
    def view(self) -> Json:
        return EMPTY_MAP if self.seen.value is ABSENT else self.seen.value

    def seen_at(self, at: Location) -> Seen:
        seen = self.seen
        for segment in at[len(self.scope) :]:
            seen = seen.child(segment)
        return seen

    def hides(self, at: Location) -> bool:
        """What happens at such a place can depend on what it holds, so the agent is not told of it."""
        readable = self.guard.read.at(at, self.payload)
        if readable.allowed:
            return readable.mask is not None and self.seen_at(at).is_masked
        return self.seen_at(at).blind

    def may_note(self, at: Location) -> bool:
        """A note on a hidden place tells its shape. With no grant there, the blocked edit says enough."""
        return bool(self.guard.write.at(at, self.payload).allowed) or not self.hides(at)

    def may_quote(self, at: Location) -> bool:
        """Whether content that belongs at a place holds nothing that the agent could not read there."""
        seen = self.seen_at(at)
        is_container = isinstance(seen.value, JsonMap | JsonList)
        return bool(seen.readable.allowed_throughout) or not (
            seen.blind or is_container or seen.readable.mask is not None
        )

    def nearest_shown(self, at: Location) -> AgentPath:
        while len(at) > len(self.scope) and self.hides(at):
            at = at[:-1]
        return self.name(HandedAt(at)).path

    def name(self, at: HandedAt) -> Naming:
        """A path from the scope.

        In hidden content it stops before an index, which would give away a list's length, and where no write
        is possible, since going on would show which hidden keys exist.
        """
        start = len(self.scope)
        seen, writable = self.seen, self.guard.write.at(at[:start], self.payload)
        blind = (seen.blind or seen.is_masked) and len(at) <= start
        for segment in at[start:]:
            if (seen.blind and isinstance(segment, int)) or (blind and not writable.possible):
                return Naming(AgentPath(format_path(seen.at[start:])), True)
            seen, writable = seen.child(segment), writable.child(segment)
            blind = blind or seen.blind or seen.is_masked
        return Naming(AgentPath(format_path(at[start:])), blind)

    def require_room(self) -> None:
        """Refuse a scope that is missing and that no write could create."""
        at = self.scope
        depth, obstacle = deepest_present(self.payload, at)
        if depth == len(at) or obstacle is None or isinstance(obstacle, JsonMap):
            return
        if not isinstance(obstacle, JsonList):
            cause = "a value that is not an object is in the way"
        else:
            cause = "the list has no such item" if as_index(at[depth]) is not None else "a list has no keys"
        raise Refusal("missing_scope", f"the scope cannot be created: {cause}", format_path(at[: depth + 1]))
