"""Who was shown a place: by a recorded read, or in the view that a recorded reply answers."""

from collections.abc import Iterator, Mapping

from attrs import field, frozen

from payload_fx.access.disclosure import shown_at
from payload_fx.edits.edit import Placed
from payload_fx.ledger.blame import Places
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.lineage import Replay, follow
from payload_fx.ledger.places import Place
from payload_fx.ledger.scenes import Scene, Stage
from payload_fx.paths.lookup import parts_of, value_at
from payload_fx.paths.matcher import Coverage
from payload_fx.problems import Location
from payload_fx.values import ABSENT, Json, Slot


@frozen
class Sighting(Placed):
    """One place that the agent of an entry had in view."""

    entry: Entry
    at: Location
    """Its position in the payload that the agent was handed."""
    seen: Json = field(repr=False)
    """As the agent's policy shows it."""
    is_whole: bool
    """False if some of it was masked or hidden."""


def sightings(replay: Replay, cited: Mapping[int, int], places: Places) -> Iterator[Sighting]:
    """Oldest first. `cited` has the entries that later ones cite, as `citations` gives them."""
    stage, is_known = Stage(cited), False
    where_left: dict[int, Location] = {}
    for step, before, place in follow(replay, places.start):
        scene, number = stage.scene_of(step), step.entry.number
        if place is None:
            continue
        if place.is_changed and not is_known:
            is_known = any(_found(place.new, (), places.inside))
        if scene.is_agents_turn:
            if (handed := scene.entry.handed) is not None:
                at = where_left.pop(handed, None) if cited.get(handed) == number else where_left.get(handed)
            elif (at := place.old_at) is not None and scene.way_back:
                earlier = Place.root(before, scene.handed, scene.way_back).below(at)
                at = None if earlier.new is ABSENT else earlier.at
            if at is not None:
                yield from _in_view(scene, at, places.inside)
        if number in cited:
            where_left[number] = place.at
    if not is_known:
        raise places.missing


def _in_view(scene: Scene, start: Location, inside: Coverage) -> Iterator[Sighting]:
    held, read = value_at(scene.handed, start), scene.read_places
    for place, _ in _found(held, start, inside):
        is_covered = any(place[: len(at)] == at for at in read)
        for at in [place] if is_covered else [at for at in read if at[: len(place)] == place]:
            if (seen := shown_at(scene.handed, at, scene.guard)) is not ABSENT:
                yield Sighting(scene.entry, at, seen, seen is value_at(scene.handed, at))


def _found(value: Slot, at: Location, coverage: Coverage) -> Iterator[tuple[Location, Json]]:
    if value is not ABSENT and coverage.allowed:
        yield at, value
    elif coverage.possible:
        for segment, part in parts_of(value):
            yield from _found(part, (*at, segment), coverage.child(segment, part))
