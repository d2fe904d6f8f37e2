"""The one step from intents to edits, and the only part of reading a reply that looks at the payload.

It knows no write policy. It marks the edits that are idle or that rest on a guess, and the gate decides.
"""

from collections.abc import Iterable, Iterator

from payload_fx.access.disclosure import Seen, Sight
from payload_fx.access.gate import Proposal
from payload_fx.edits.edit import Edit, change
from payload_fx.paths.lookup import deepest_present
from payload_fx.paths.syntax import as_index, wrap
from payload_fx.problems import Location, Segment, quote
from payload_fx.replies.compare import Proposer, Site, insert, new_content, offer, put
from payload_fx.replies.intents import Delete, Insert, Intent, ItemOr, Merge, Move, Note, Omit, Put, Rebuild
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, lookalike_key, make_list, make_map

_USE_REPLACE = "to replace it, set it whole (in a change request, under replaceElements)"


def resolve(sight: Sight, intent: Intent | None) -> tuple[list[Proposal], list[Note]]:
    proposer = Proposer(sight.seen.at, sight.guard.identity_keys)
    if intent is not None:
        _visit(proposer, Site(sight.content, sight.seen), intent)
    if sight.content is ABSENT:
        return [_creating_scope(sight, proposal) for proposal in proposer.proposals], proposer.notes
    return proposer.proposals, proposer.notes


def _creating_scope(sight: Sight, proposal: Proposal) -> Proposal:
    """The first write to a missing scope creates the objects that lead to it."""
    edit = proposal.edit
    if proposal.idle or edit.after is ABSENT:
        return proposal
    depth, holder = deepest_present(sight.payload, edit.at)
    if holder is None:
        return Proposal(change(edit.at[:depth], None, wrap(edit.after, edit.at[depth:])))
    return Proposal(change(edit.at[: depth + 1], ABSENT, wrap(edit.after, edit.at[depth + 1 :])))


def _visit(proposer: Proposer, site: Site, intent: Intent) -> None:
    proposed = len(proposer.proposals)
    match intent:
        case Put():
            put(proposer, site, intent.value, intent)
        case Merge():
            _merge(proposer, site, intent)
        case Delete():
            proposer.delete(site)
        case Omit():
            proposer.omit(site)
        case Rebuild():
            value = _build(proposer, Site(ABSENT, site.seen.vacated()), intent.content)
            _visit(proposer, site, Delete() if value is ABSENT else Put(value))
        case ItemOr() if isinstance(site.value, JsonList):
            proposer.notes.append(
                Note("appended_as_item", site.at, "this was appended to the list as one item")
            )
            insert(proposer, site, site.value, [Insert(intent.item)])
        case ItemOr():
            _visit(proposer, site, intent.otherwise)
    proposer.answer_no_guess(site, proposed)


def _merge(proposer: Proposer, site: Site, merge: Merge) -> None:
    if isinstance(site.value, JsonMap):
        _skip_arrivals(proposer, site, merge)
        for segment, intent in merge.children.items():
            _visit(proposer, site.child(str(segment)), intent)
    elif isinstance(site.value, JsonList):
        _merge_items(proposer, site, site.value, merge)
    elif site.value is ABSENT or site.value is None or merge.overwrites:
        if (value := _build(proposer, site, merge)) is not ABSENT:
            proposer.write(site, value)
    else:
        proposer.skip(
            site.at, "through_scalar", "this is neither an object nor a list, so no path leads through it"
        )


def _merge_items(proposer: Proposer, site: Site, items: JsonList, merge: Merge) -> None:
    deleted: set[int] = set()
    for segment, intent in merge.children.items():
        if (index := _index(proposer, site, merge, segment, len(items))) is None:
            continue
        if isinstance(intent, Delete):
            deleted.add(index)
        if index < len(items):
            _visit(proposer, site.child(index), intent)
        elif (item := _build(proposer, site.child(index), intent)) is not ABSENT:
            insert(proposer, site, items, [Insert(item)])
    offered = [entry.value for entry in merge.arrivals if isinstance(entry, Insert) and entry.unless_present]
    if offered or (merge.is_list and site.seen.blind and not (merge.children or merge.arrivals)):
        offer(proposer, site, items, offered)
    for entry in merge.arrivals:
        if isinstance(entry, Move):
            if entry.index not in deleted:
                proposer.propose(Edit("move", (*site.at, entry.index), items[entry.index], to=entry.target))
        elif not entry.unless_present:
            insert(proposer, site, items, [entry])


def _index(proposer: Proposer, site: Site, merge: Merge, segment: Segment, length: int) -> int | None:
    """The index of an item, or the length, which appends."""
    index = None if merge.keys_only else as_index(segment)
    if index is not None and (index <= length or isinstance(merge.children[segment], Delete)):
        return index
    aim = site.child(segment if index is None else index)
    # On a hidden list the note stands where the gate judges, so that a grant there cannot silence both.
    at = aim.at if site.seen.blind else site.at
    if index is None:
        cause = "this is in a list" if site.seen.blind else "this is a list"
        proposer.skip(at, "wrong_shape", f"{cause}, which has no keys; {_USE_REPLACE}")
    else:
        proposer.skip(at, "past_the_end", "an index is past the end of this list")
    proposer.answer_no_guess(aim, len(proposer.proposals))
    return None


def _skip_arrivals(proposer: Proposer, site: Site, merge: Merge) -> None:
    if merge.arrivals or (merge.is_list and not merge.children):
        proposer.skip(site.at, "wrong_shape", f"this is an object, not a list; {_USE_REPLACE}")


def _build(proposer: Proposer, site: Site, intent: Intent) -> Slot:
    """What an intent makes of a place that holds nothing to keep."""
    match intent:
        case Put():
            return new_content(proposer, site, intent.value, intent)
        case Rebuild(inner) | ItemOr(_, inner):
            return _build(proposer, site, inner)
        case Merge():
            built = (_build_list if intent.is_list else _build_object)(proposer, site, intent)
            # A container is not created only to delete something inside it.
            return built if len(built) or not intent.children else ABSENT
    proposer.delete(site)
    return ABSENT


def _build_object(proposer: Proposer, site: Site, merge: Merge) -> JsonMap:
    _skip_arrivals(proposer, site, merge)
    members = {
        str(key): _build(proposer, site.child(str(key)), intent) for key, intent in merge.children.items()
    }
    return make_map({key: member for key, member in members.items() if member is not ABSENT})


def _build_list(proposer: Proposer, site: Site, merge: Merge) -> JsonList:
    items: list[Json] = []
    for segment, intent in merge.children.items():
        index = _index(proposer, site, merge, segment, len(items))
        if index is not None and (item := _build(proposer, site.child(index), intent)) is not ABSENT:
            items.append(item)
    return make_list([*items, *(entry.value for entry in merge.arrivals if isinstance(entry, Insert))])


def lookalike_notes(edits: Iterable[Edit], sight: Sight) -> Iterator[Note]:
    """Only the view counts: the note names a key, and must not tell whether a hidden one was there."""
    sees_all = sight.seen.readable.allowed_throughout
    writes = (edit for edit in edits if edit.op == "add" or (edit.op == "update" and not sees_all))
    yield from dict.fromkeys(note for edit in writes if (note := _lookalike_note(edit.at, sight.seen)))


def _lookalike_note(at: Location, seen: Seen) -> Note | None:
    for key in at[len(seen.at) :]:
        siblings, seen = seen.value, seen.child(key)
        if seen.value is ABSENT:
            if isinstance(siblings, JsonMap) and (twin := lookalike_key(siblings, str(key))) is not None:
                cause = (
                    f"this is a separate key: it differs from {quote(twin)} in letter case or Unicode form"
                )
                return Note("lookalike_key", seen.at, cause)
            break
    return None
