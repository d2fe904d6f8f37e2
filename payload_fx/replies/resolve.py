"""The one step from intents to edits, and the only part of reading a reply that looks at the payload.

It knows no write policy. It marks the edits that are idle or that rest on a guess, and the gate decides.
"""

from payload_fx.access.disclosure import Disclosure
from payload_fx.access.gate import Proposal
from payload_fx.edits.edit import Edit, change
from payload_fx.paths.lookup import deepest_present
from payload_fx.paths.syntax import as_index, wrap
from payload_fx.problems import Segment
from payload_fx.replies.compare import Place, Proposer, insert, new_content, offer, put
from payload_fx.replies.dialects import INDEX_ON_OBJECT
from payload_fx.replies.intents import Delete, Insert, Intent, ItemOr, Merge, Move, Note, Omit, Put, Rebuild
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, equal, make_list, make_map

_USE_REPLACE = "to replace it, set it whole (in a change request, under replaceElements)"


def resolve(handed: Disclosure, intent: Intent | None) -> Proposer:
    proposer = Proposer(handed.scope)
    if intent is not None:
        _visit(proposer, Place(handed.content, handed.seen), intent)
    if handed.content is ABSENT:
        proposer.proposals = [_creating_scope(handed, proposal) for proposal in proposer.proposals]
    return proposer


def _creating_scope(handed: Disclosure, proposal: Proposal) -> Proposal:
    """The first write to a missing scope creates the objects that lead to it."""
    edit = proposal.edit
    if proposal.idle or edit.after is ABSENT:
        return proposal
    depth, holder = deepest_present(handed.payload, edit.at)
    if holder is None:
        return Proposal(change(edit.at[:depth], None, wrap(edit.after, edit.at[depth:])))
    return Proposal(change(edit.at[: depth + 1], ABSENT, wrap(edit.after, edit.at[depth + 1 :])))


def _visit(proposer: Proposer, place: Place, intent: Intent) -> None:
    proposed = len(proposer.proposals)
    match intent:
        case Put():
            put(proposer, place, intent.value, intent)
            if intent.insists:
                _restate(proposer, place, intent.value)
        case Merge():
            _merge(proposer, place, intent)
        case Delete():
            proposer.delete(place)
        case Omit():
            proposer.omit(place)
        case Rebuild():
            value = _build(proposer, Place(ABSENT, place.seen.vacated()), intent.content)
            _visit(proposer, place, Delete() if value is ABSENT else Put(value))
        case ItemOr() if isinstance(place.value, JsonList):
            proposer.notes.append(
                Note("appended_as_item", place.at, "this was appended to the list as one item")
            )
            insert(proposer, place, place.value, [Insert(intent.item)])
        case ItemOr():
            _visit(proposer, place, intent.otherwise)
    proposer.answer_no_guess(place, proposed)


def _restate(proposer: Proposer, place: Place, value: Json) -> None:
    if not (place.seen.blind or isinstance(value, JsonMap | JsonList)) and equal(place.value, value):
        proposer.restated.append(Edit("update", place.at, value, value))


def _merge(proposer: Proposer, place: Place, merge: Merge) -> None:
    if isinstance(place.value, JsonMap):
        _skip_arrivals(proposer, place, merge)
        for segment, intent in merge.children.items():
            if merge.is_list and place.seen.blind and as_index(segment) is not None:
                # Whether such a key is there must not show, so it makes no difference.
                proposer.skip((*place.at, str(segment)), "index_on_object", INDEX_ON_OBJECT)
                proposer.answer_no_guess(place.child(str(segment)), len(proposer.proposals))
                continue
            _visit(proposer, place.child(str(segment)), intent)
            # Beside other members it may be a copy of old data. Alone, it is what the agent came to say.
            if len(merge.children) == 1 and isinstance(intent, Put) and not intent.insists:
                _restate(proposer, place.child(str(segment)), intent.value)
    elif isinstance(place.value, JsonList):
        _merge_items(proposer, place, place.value, merge)
    elif place.value is ABSENT or place.value is None or merge.overwrites:
        if (value := _build(proposer, place, merge)) is not ABSENT:
            proposer.write(place, value)
    else:
        proposer.skip(
            place.at, "through_scalar", "this is neither an object nor a list, so no path leads through it"
        )


def _merge_items(proposer: Proposer, place: Place, items: JsonList, merge: Merge) -> None:
    deleted: set[int] = set()
    for segment, intent in merge.children.items():
        if (index := _index(proposer, place, merge, segment, len(items))) is None:
            continue
        if isinstance(intent, Delete):
            deleted.add(index)
        if index < len(items):
            _visit(proposer, place.child(index), intent)
        elif (item := _build(proposer, place.child(index), intent)) is not ABSENT:
            insert(proposer, place, items, [Insert(item)])
    offered = [entry.value for entry in merge.arrivals if isinstance(entry, Insert) and entry.unless_present]
    if offered or (merge.is_list and place.seen.blind and not (merge.children or merge.arrivals)):
        offer(proposer, place, items, offered)
    for entry in merge.arrivals:
        if isinstance(entry, Move):
            if entry.index not in deleted:
                proposer.propose(Edit("move", (*place.at, entry.index), items[entry.index], to=entry.target))
        elif not entry.unless_present:
            insert(proposer, place, items, [entry])


def _index(proposer: Proposer, place: Place, merge: Merge, segment: Segment, length: int) -> int | None:
    """The index of an item, or the length, which appends."""
    index = None if merge.keys_only else as_index(segment)
    if index is not None and (index <= length or isinstance(merge.children[segment], Delete)):
        return index
    aim = place.child(segment if index is None else index)
    # On a hidden list the note stands where the gate judges, so that a grant there cannot silence both.
    at = aim.at if place.seen.blind else place.at
    if index is None:
        cause = "this is in a list" if place.seen.blind else "this is a list"
        proposer.skip(at, "wrong_shape", f"{cause}, which has no keys; {_USE_REPLACE}")
    else:
        proposer.skip(at, "past_the_end", "an index is past the end of this list")
    proposer.answer_no_guess(aim, len(proposer.proposals))
    return None


def _skip_arrivals(proposer: Proposer, place: Place, merge: Merge) -> None:
    if merge.arrivals or (merge.is_list and not merge.children):
        proposer.skip(place.at, "wrong_shape", f"this is an object, not a list; {_USE_REPLACE}")


def _build(proposer: Proposer, place: Place, intent: Intent) -> Slot:
    """What an intent makes of a place that holds nothing to keep."""
    match intent:
        case Put():
            return new_content(proposer, place, intent.value, intent)
        case Rebuild(inner) | ItemOr(_, inner):
            return _build(proposer, place, inner)
        case Merge():
            built = (_build_list if intent.is_list else _build_object)(proposer, place, intent)
            # A container is not created only to delete something inside it.
            return built if len(built) or not intent.children else ABSENT
    proposer.delete(place)
    return ABSENT


def _build_object(proposer: Proposer, place: Place, merge: Merge) -> JsonMap:
    _skip_arrivals(proposer, place, merge)
    members = {
        str(key): _build(proposer, place.child(str(key)), intent) for key, intent in merge.children.items()
    }
    return make_map({key: member for key, member in members.items() if member is not ABSENT})


def _build_list(proposer: Proposer, place: Place, merge: Merge) -> JsonList:
    items: list[Json] = []
    for segment, intent in merge.children.items():
        index = _index(proposer, place, merge, segment, len(items))
        if index is not None and (item := _build(proposer, place.child(index), intent)) is not ABSENT:
            items.append(item)
    return make_list([*items, *(entry.value for entry in merge.arrivals if isinstance(entry, Insert))])
