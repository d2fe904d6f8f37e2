"""What an agent is shown, and what it can tell from that."""

from typing import NamedTuple

from attrs import frozen

from payload_fx.access.policy import Guard
from payload_fx.access.view import shown
from payload_fx.edits.align import IdentityKeys, usual_keys
from payload_fx.paths.lookup import child, deepest_present, locate, value_at
from payload_fx.paths.matcher import Coverage
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, Refusal, Segment, format_path
from payload_fx.values import ABSENT, EMPTY_MAP, Json, JsonList, JsonMap, Slot


class Seen(NamedTuple):
    """One place as the agent knows it. It rests on the view and the policy, never on hidden content."""

    at: Location
    value: Slot
    readable: Coverage
    blind: bool
    """The view shows nothing here, though the payload may hold something."""
    identity_keys: IdentityKeys = usual_keys

    def child(self, segment: Segment) -> "Seen":
        at, readable = (*self.at, segment), self.readable.child(segment)
        value = child(self.value, segment)
        if readable.allowed:
            return Seen(at, value, readable, False, self.identity_keys)
        if value is ABSENT:
            # A list keeps its length in a view and a scalar has no parts, so those hide nothing further.
            return Seen(
                at, value, readable, self.blind or isinstance(self.value, JsonMap), self.identity_keys
            )
        is_placeholder = isinstance(value, JsonMap) and not value
        return Seen(at, ABSENT if is_placeholder else value, readable, is_placeholder, self.identity_keys)

    def vacated(self) -> "Seen":
        """This place once all that it held is gone."""
        return Seen(self.at, ABSENT, self.readable, False, self.identity_keys)


@frozen
class Sight:
    """A payload as one policy sees it."""

    guard: Guard
    payload: Json
    content: Slot
    """All that the payload holds at the scope."""
    seen: Seen
    """What the agent knows of the scope."""

    @property
    def view(self) -> Json:
        return EMPTY_MAP if self.seen.value is ABSENT else self.seen.value

    def seen_at(self, at: Location) -> Seen:
        seen = self.seen
        for segment in at[len(seen.at) :]:
            seen = seen.child(segment)
        return seen

    def name_for_agent(self, at: Location) -> tuple[str, bool]:
        """A path relative to the scope, and whether it leads through a place that the agent cannot read.

        There it stops before an index, which would give away a list's length, and where no write is possible,
        since going on would show which hidden keys exist.
        """
        start = len(self.seen.at)
        seen, writable = self.seen, self.guard.write.root.at(at[:start])
        blind = seen.blind and len(at) <= start
        for segment in at[start:]:
            if (seen.blind and isinstance(segment, int)) or (blind and not writable.possible):
                return format_path(seen.at[start:]), True
            seen, writable = seen.child(segment), writable.child(segment)
            blind = blind or seen.blind
        return format_path(at[start:]), blind


def look(payload: Json, guard: Guard, scope: Location | None = None) -> Sight:
    """`scope` overrides the policy's, for when list items have shifted it."""
    at, content = locate(payload, guard.scope if scope is None else scope)
    readable = guard.read.root.at(at)
    value = shown(content, readable)
    blind = value is ABSENT and not readable.allowed
    return Sight(guard, payload, content, Seen(at, value, readable, blind, guard.identity_keys))


class Lookout:
    """How an agent knows the places of its edits. It makes a view only if asked, since that can be slow."""

    def __init__(self, payload: Json, guard: Guard) -> None:
        self._payload, self._guard = payload, guard
        self._sights: dict[Location, Sight] = {}

    def name_for_agent(self, at: Location) -> tuple[str, bool]:
        return self._sight(at).name_for_agent(at)

    def hides_part_of(self, at: Location) -> bool:
        readable, value = self._guard.read.root.at(at), value_at(self._payload, at)
        return not readable.allowed if value is ABSENT else shown(value, readable) is not value

    def _sight(self, at: Location) -> Sight:
        # The scope is taken from the place, since others may have shifted a list item that it leads through.
        scope = at[: len(self._guard.scope)]
        if scope not in self._sights:
            self._sights[scope] = look(self._payload, self._guard, scope)
        return self._sights[scope]


def require_room(sight: Sight) -> None:
    """Refuse a scope that is missing and that no write could create."""
    at = sight.seen.at
    depth, obstacle = deepest_present(sight.payload, at)
    if depth == len(at) or obstacle is None or isinstance(obstacle, JsonMap):
        return
    if not isinstance(obstacle, JsonList):
        cause = "a value that is not an object is in the way"
    else:
        cause = "the list has no such item" if as_index(at[depth]) is not None else "a list has no keys"
    raise Refusal("missing_scope", f"the scope cannot be created: {cause}", format_path(at[: depth + 1]))
