"""Turns what an agent asked for into edits on the real payload.

The agent wrote its reply against a view, which may lack hidden fields. This is the only reader that sees
both, so it is what keeps hidden fields from being deleted by omission, or from ending up on another list
item. It knows no write policy: it marks the edits that are idle or rest on a guess, and the gate decides.
"""

from collections.abc import Iterable, Sequence

from attrs import define, evolve

from payload_fx.access.disclosure import Disclosure, Seen
from payload_fx.access.gate import Guess, Proposal
from payload_fx.edits.align import Alignment, Oddity, align
from payload_fx.edits.edit import Edit, change
from payload_fx.edits.identity import find_identity, identity_of, index_by
from payload_fx.edits.text import Splice, spliced
from payload_fx.paths.lookup import child, deepest_present
from payload_fx.paths.syntax import as_index, wrap
from payload_fx.problems import Location, NoteCode, Segment
from payload_fx.replies import intents
from payload_fx.replies.dialects import INDEX_ON_OBJECT
from payload_fx.replies.intents import (
    AppendText,
    Delete,
    Insert,
    Intent,
    ItemOr,
    Merge,
    Move,
    Note,
    Omit,
    Put,
    Rebuild,
    ReviseText,
)
from payload_fx.replies.stand_ins import require_no_stand_in, writes_stand_in
from payload_fx.values import ABSENT, Json, JsonList, JsonMap, Slot, differing_keys, equal, token
from payload_fx.values.containers import EMPTY_MAP, make_list, make_map

_ODDITIES: dict[Oddity, str] = {
    "id_retyped": "an id came back as another type, such as text, and was taken as the same item's",
    "id_renumbered": "ids seem to be renumbered; an id stays with its item, and a new item gets a new one",
}


@define(weakref_slot=False)
class Place:
    """A place: what the payload holds there, and what the agent knows of it."""

    value: Slot
    seen: Seen

    @property
    def at(self) -> Location:
        return self.seen.at

    @property
    def hides_part(self) -> bool:
        return self.seen.value is not self.value and not equal(self.seen.value, self.value)

    def is_echo(self, value: Json) -> bool:
        """A mask that is sent back is no write, not even a blind one."""
        return self.seen.is_masked and value == self.seen.value

    def child(self, segment: Segment) -> "Place":
        seen = self.seen.child(segment)
        is_all_shown = self.value is self.seen.value and seen.readable.allowed_throughout
        return Place(seen.value if is_all_shown else child(self.value, segment), seen)


class Proposer:
    """Collects the proposals and notes of one reply."""

    def __init__(self, scope: Location) -> None:
        self._scope = scope
        self.proposals: list[Proposal] = []
        self.restated: list[Edit] = []
        """Writes of the value that is there. They are no edits, unless someone else changes it meanwhile."""
        self.aligned: set[Location] = set()
        """The lists that were sent whole, and in which there was a choice of which item is which."""
        self.revised: dict[Location, Sequence[Splice]] = {}
        """The passages that were replaced in each text, which a late reply looks for again."""
        self.notes: list[Note] = []

    def propose(self, edit: Edit, *, idle: bool = False) -> None:
        self.proposals.append(Proposal(edit, idle))

    def write(self, place: Place, value: Slot) -> None:
        if not equal(place.value, value):
            self.propose(change(place.at, place.value, value))

    def delete(self, place: Place) -> None:
        if place.at == self._scope:
            self.skip(place.at, "root_delete", "the whole payload cannot be deleted; delete its keys instead")
        elif place.value is not ABSENT:
            self.write(place, ABSENT)
        elif place.seen.blind:
            self.propose(Edit("delete", place.at), idle=True)
        else:
            self.skip(place.at, "nothing_to_delete", "there is nothing here to delete")

    def omit(self, place: Place) -> None:
        """Delete what was shown, and spare what was not."""
        shown = place.seen.value
        if shown is place.value or place.seen.is_masked:
            self.write(place, ABSENT)
        elif isinstance(shown, JsonMap):
            for key in shown:
                self.omit(place.child(key))
        elif shown is not ABSENT:
            cause = "this list was left out, but stays: not all of it was shown"
            self.skip(place.at, "hidden_parts_kept", cause)

    def skip(self, at: Location, code: NoteCode, message: str) -> None:
        self.notes.append(Note(code, at, message, skipped=True))

    def answer_no_guess(self, place: Place, proposed_before: int) -> None:
        """A write to a hidden place goes to the gate even if it changed nothing."""
        if len(self.proposals) == proposed_before and (place.seen.blind or place.seen.is_masked):
            value = None if place.value is ABSENT else place.value
            self.propose(Edit("update", place.at, value, value), idle=True)


def put(proposer: Proposer, place: Place, value: Json, how: Put) -> None:
    shown, proposed = place.seen.value, len(proposer.proposals)
    if value is shown or (place.seen.readable.mask and place.is_echo(value)):
        return
    if how.obeys_markers and value == intents.MARKER and shown != intents.MARKER:
        proposer.delete(place)
    elif isinstance(place.value, JsonMap) and isinstance(value, JsonMap):
        _put_members(proposer, place, value, how)
    elif isinstance(place.value, JsonList) and place.seen.blind:
        _put_unseen_list(proposer, place, value, how)
    elif isinstance(shown, JsonList) and isinstance(value, JsonList):
        _put_items(proposer, place, shown, value, how)
    else:
        proposer.write(place, new_content(proposer, place, value, how))
    proposer.answer_no_guess(place, proposed)


def new_content(proposer: Proposer, place: Place, value: Json, how: Put) -> Slot:
    markers = (intents.MARKER,)
    return intents.without_markers(value, markers, place.at, proposer.notes) if how.obeys_markers else value


def insert(proposer: Proposer, place: Place, items: JsonList, inserts: Sequence[Insert]) -> None:
    present = {token(item) for item in items} if any(entry.unless_present for entry in inserts) else set()
    for entry in inserts:
        target = len(items) if entry.target is None else entry.target
        if target > len(items):
            proposer.skip(place.at, "past_the_end", "an index is past the end of this list")
        else:
            is_there = entry.unless_present and token(entry.value) in present
            proposer.propose(Edit("add", (*place.at, target), after=entry.value), idle=is_there)


def offer(proposer: Proposer, place: Place, items: JsonList, offered: Iterable[Json]) -> None:
    """A list that the agent could not see is never replaced."""
    cause = "you could not see this list, so it keeps its items, and yours that it lacks are appended"
    proposer.notes.append(Note("unseen_list", place.at, cause))
    inserts = [Insert(item, unless_present=True) for item in offered if item != EMPTY_MAP]
    insert(proposer, place, items, inserts)


def _put_members(proposer: Proposer, place: Place, value: JsonMap, how: Put) -> None:
    shown = place.seen.value
    if not isinstance(shown, JsonMap):
        keys = list(value)
    elif how.keeps_omitted and len(value) < len(shown):
        keys = [key for key, member in value.items() if not equal(shown.get(key, ABSENT), member)]
    else:
        keys = differing_keys(shown, value)
    for key in keys:
        member = value.get(key, ABSENT)
        if member is not ABSENT:
            put(proposer, place.child(key), member, how)
        elif not how.keeps_omitted:
            proposer.omit(place.child(key))


def _put_unseen_list(proposer: Proposer, place: Place, value: Json, how: Put) -> None:
    content = new_content(proposer, place, value, how)
    if isinstance(content, JsonList) and isinstance(place.value, JsonList):
        offer(proposer, place, place.value, content)
    else:
        cause = "a list that you cannot see is never replaced; send a list to append"
        proposer.skip(place.at, "unseen_list", cause)


def _put_items(proposer: Proposer, place: Place, shown: JsonList, value: JsonList, how: Put) -> None:
    keys = place.seen.identity_keys(place.at)
    if how.obeys_markers and (marked := _marked(shown, value)):
        unmarked = make_list(item for index, item in enumerate(value) if index not in marked)
        has_identity = _share_identity(shown, unmarked, keys)
        if len(value) == len(shown) and not has_identity:
            # The markers hold their items' places, which says more than the contents could.
            _put_around_markers(proposer, place, shown, value, marked, how)
            return
        alignment = align(shown, unmarked, keys)
        # Items that pair by position keep the markers among them, or one would take a deleted item's place.
        if has_identity or not alignment.changed:
            value = unmarked
            if len(marked) > len(alignment.dropped):
                cause = "a delete marker that stands for no item was dropped"
                proposer.skip(place.at, "marker_dropped", cause)
    _put_aligned(proposer, place, shown, value, range(len(shown) + 1), how)


def _marked(shown: JsonList, value: JsonList) -> set[int]:
    marked = {index for index, item in enumerate(value) if isinstance(item, str) and item == intents.MARKER}
    if marked and intents.MARKER in shown:
        was_marked = {index for index, item in enumerate(shown) if item == intents.MARKER}
        return marked - was_marked if len(value) == len(shown) and marked >= was_marked else set()
    return marked


def _put_around_markers(
    proposer: Proposer, place: Place, shown: JsonList, value: JsonList, marked: set[int], how: Put
) -> None:
    for index in sorted(marked):
        proposer.delete(place.child(index))
    kept = [index for index in range(len(shown)) if index not in marked]
    old, new = (make_list(items[index] for index in kept) for items in (shown, value))
    _put_aligned(proposer, place, old, new, [*kept, len(shown)], how)


def _put_aligned(
    proposer: Proposer, place: Place, old: JsonList, new: JsonList, positions: Sequence[int], how: Put
) -> None:
    """`positions` gives the real index of each index of `old`, and of its end."""
    keys, proposed = place.seen.identity_keys(place.at), len(proposer.proposals)
    alignment = align(old, new, keys)
    if how.obeys_markers and _deletes_identity(old, new, alignment, keys):
        alignment, keys = align(old, new, ()), ()
    if alignment.dropped or alignment.arrivals or alignment.unsure or len(alignment.changed) > 1:
        proposer.aligned.add(place.at)
    proposer.notes += (Note(code, place.at, _ODDITIES[code]) for code in sorted(alignment.oddities))
    if (other := alignment.replacement) and any(place.child(positions[i]).hides_part for i in other.dropped):
        # Read as a change in place, this would hand one item's hidden fields to another.
        alignment = other
        cause = "an item with another name and other content was taken as new, and the old one as deleted"
        proposer.notes.append(Note("item_replaced", place.at, cause))
    item_how = how
    if how.keeps_omitted and alignment.changed and not _share_identity(old, new, keys):
        item_how = evolve(how, keeps_omitted=False)
    for old_index, new_index in alignment.changed:
        put(proposer, place.child(positions[old_index]), new[new_index], item_how)
    for old_index in alignment.dropped:
        _drop(proposer, place.child(positions[old_index]))
    _arrive(proposer, place, new, alignment, positions, how)
    if alignment.unsure:
        rearranged = {*dict(alignment.changed), *(arrival.old for arrival in alignment.arrivals)}
        items = frozenset(positions[index] for index in alignment.unsure)
        guess = Guess(place.at, items, only_twins=alignment.unsure.isdisjoint(rearranged))
        guessed = proposer.proposals[proposed:]
        proposer.proposals[proposed:] = [p._replace(guesses=(*p.guesses, guess)) for p in guessed]


def _share_identity(old: JsonList, new: JsonList, keys: Sequence[str]) -> bool:
    return (identity := find_identity(old, keys)) is not None and index_by(new, identity[0]) is not None


def _deletes_identity(old: JsonList, new: JsonList, alignment: Alignment, keys: Sequence[str]) -> bool:
    """Whether an item only seems new, since a marker stands in place of its identity."""
    added = [new[arrival.new] for arrival in alignment.arrivals if arrival.old is None]
    marked = {key for item in added for key in keys if identity_of(item, key) == intents.MARKER}
    return bool(marked) and (identity := find_identity(old, keys)) is not None and identity[0] in marked


def _drop(proposer: Proposer, item: Place) -> None:
    if item.seen.blind or (item.seen.value == EMPTY_MAP and item.value != EMPTY_MAP):
        proposer.skip(item.at, "hidden_parts_kept", "this item was left out, but stays: it was not shown")
    else:
        proposer.delete(item)


def _arrive(
    proposer: Proposer, place: Place, new: JsonList, alignment: Alignment, positions: Sequence[int], how: Put
) -> None:
    for arrival in alignment.arrivals:
        target = positions[arrival.target]
        if arrival.old is not None:
            item = place.child(positions[arrival.old])
            proposer.propose(Edit("move", item.at, before=item.value, to=target))
        elif (added := new_content(proposer, place.child(arrival.new), new[arrival.new], how)) is not ABSENT:
            proposer.propose(Edit("add", (*place.at, target), after=added))


_USE_REPLACE = "to replace it, set it whole (in a change request, under replaceElements)"


def resolve(handed: Disclosure, intent: Intent | None) -> Proposer:
    proposer = Proposer(handed.scope)
    if intent is not None:
        _visit(proposer, Place(handed.content, handed.seen), intent)
    # The edits tell cheaply that most replies are clean. The verdict itself rests on the view alone.
    if proposer.notes or any(p.idle or writes_stand_in(p.edit) for p in proposer.proposals):
        require_no_stand_in(intent, handed.seen)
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
        case Merge():
            _merge(proposer, place, intent)
        case _ if place.seen.readable.mask and _is_echo(place, intent):
            return
        case Put():
            put(proposer, place, intent.value, intent)
            if intent.insists:
                _restate(proposer, place, intent.value)
        case AppendText():
            _append_text(proposer, place, intent.text)
        case ReviseText():
            _revise_text(proposer, place, intent.splices)
        case Delete():
            proposer.delete(place)
        case Omit():
            proposer.omit(place)
        case Rebuild():
            value = _build(proposer, Place(ABSENT, place.seen.vacated()), intent.content)
            _visit(proposer, place, Delete() if value is ABSENT else Put(value))
        case ItemOr() if isinstance(place.value, JsonList):
            cause = "this was appended to the list as one item"
            proposer.notes.append(Note("appended_as_item", place.at, cause))
            insert(proposer, place, place.value, [Insert(intent.item)])
        case ItemOr():
            _visit(proposer, place, intent.otherwise)
    proposer.answer_no_guess(place, proposed)


def _is_echo(place: Place, intent: Intent) -> bool:
    inner = intent.content if isinstance(intent, Rebuild) else intent
    return isinstance(inner, Put) and place.is_echo(inner.value)


def _append_text(proposer: Proposer, place: Place, text: str) -> None:
    old = place.value
    if not (isinstance(old, str) or old is None or old is ABSENT):
        proposer.skip(place.at, "wrong_shape", "this is not a text")
    elif text:
        edit = change(place.at, old, (old if isinstance(old, str) else "") + text)
        proposer.proposals.append(Proposal(edit, is_append=True))


def _revise_text(proposer: Proposer, place: Place, splices: Sequence[Splice]) -> None:
    """The reader revises only a text that was shown as it is, or one that the reply itself has started."""
    proposer.write(place, spliced(place.value if isinstance(place.value, str) else "", splices))
    proposer.revised[place.at] = splices


def _restate(proposer: Proposer, place: Place, value: Json) -> None:
    if equal(place.value, value) and not (
        place.seen.blind or place.seen.is_masked or isinstance(value, JsonMap | JsonList)
    ):
        proposer.restated.append(Edit("update", place.at, value, value))


def _merge(proposer: Proposer, place: Place, merge: Merge) -> None:
    if isinstance(place.value, JsonMap):
        _skip_arrivals(proposer, place, merge)
        for segment, intent in merge.children.items():
            member = place.child(str(segment))
            if merge.is_list and place.seen.blind and as_index(segment) is not None:
                # Whether such a key is there must not show, so it makes no difference.
                proposer.skip(member.at, "index_on_object", INDEX_ON_OBJECT)
                proposer.answer_no_guess(member, len(proposer.proposals))
                continue
            _visit(proposer, member, intent)
            # Beside other members it may be a copy of old data. Alone, it is what the agent came to say.
            if len(merge.children) == 1 and isinstance(intent, Put) and not intent.insists:
                _restate(proposer, member, intent.value)
    elif isinstance(place.value, JsonList):
        _merge_items(proposer, place, place.value, merge)
    elif place.value is ABSENT or place.value is None or merge.overwrites:
        if (value := _build(proposer, place, merge)) is not ABSENT:
            proposer.write(place, value)
    else:
        cause = "this is neither an object nor a list, so no path leads through it"
        proposer.skip(place.at, "through_scalar", cause)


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
        case AppendText():
            return intent.text
        case ReviseText():
            return spliced("", intent.splices)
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
    children = ((str(key), intent) for key, intent in merge.children.items())
    members = {key: _build(proposer, place.child(key), intent) for key, intent in children}
    return make_map({key: member for key, member in members.items() if member is not ABSENT})


def _build_list(proposer: Proposer, place: Place, merge: Merge) -> JsonList:
    items: list[Json] = []
    for segment, intent in merge.children.items():
        index = _index(proposer, place, merge, segment, len(items))
        if index is not None and (item := _build(proposer, place.child(index), intent)) is not ABSENT:
            items.append(item)
    return make_list([*items, *(entry.value for entry in merge.arrivals if isinstance(entry, Insert))])
