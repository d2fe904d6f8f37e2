"""The ground that the step from intents to edits works on."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from attrs import evolve

from payload_fx.access.disclosure import Seen
from payload_fx.access.gate import Proposal
from payload_fx.edits.align import (
    Alignment,
    IdentityKeys,
    align,
    align_by_content,
    find_identity,
    identity_of,
    keeps_identity,
    pair_by_identity,
)
from payload_fx.edits.edit import Edit, change
from payload_fx.paths.lookup import child
from payload_fx.problems import Location, NoteCode, Segment
from payload_fx.replies.intents import MARKER, Insert, Note, Put, without_markers
from payload_fx.values import (
    ABSENT,
    EMPTY_MAP,
    Json,
    JsonList,
    JsonMap,
    Slot,
    differing_keys,
    equal,
    make_list,
    token,
)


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

    def skip(self, at: Location, code: NoteCode, message: str) -> None:
        self.notes.append(Note(code, at, message, skipped=True))

    def answer_no_guess(self, site: Site, proposed_before: int) -> None:
        """A write to a hidden place goes to the gate even if it changed nothing."""
        if site.seen.blind and len(self.proposals) == proposed_before:
            value = None if site.value is ABSENT else site.value
            self.propose(Edit("update", site.at, value, value), idle=True)


def put(proposer: Proposer, site: Site, value: Json, how: Put) -> None:
    shown, proposed = site.seen.value, len(proposer.proposals)
    if value is shown:
        return
    if how.obeys_markers and value == MARKER and shown != MARKER:
        proposer.delete(site)
    elif isinstance(site.value, JsonMap) and isinstance(value, JsonMap):
        _put_members(proposer, site, value, how)
    elif isinstance(site.value, JsonList) and site.seen.blind:
        _put_unseen_list(proposer, site, value, how)
    elif isinstance(shown, JsonList) and isinstance(value, JsonList):
        _put_items(proposer, site, shown, value, how)
    else:
        proposer.write(site, new_content(proposer, site, value, how))
    proposer.answer_no_guess(site, proposed)


def new_content(proposer: Proposer, site: Site, value: Json, how: Put) -> Slot:
    return without_markers(value, (MARKER,), site.at, proposer.notes) if how.obeys_markers else value


def insert(proposer: Proposer, site: Site, items: JsonList, inserts: Sequence[Insert]) -> None:
    present = {token(item) for item in items} if any(entry.unless_present for entry in inserts) else set()
    for entry in inserts:
        target = len(items) if entry.target is None else entry.target
        if target > len(items):
            proposer.skip(site.at, "past_the_end", "an index is past the end of this list")
        else:
            is_there = entry.unless_present and token(entry.value) in present
            proposer.propose(Edit("add", (*site.at, target), after=entry.value), idle=is_there)


def offer(proposer: Proposer, site: Site, items: JsonList, offered: Iterable[Json]) -> None:
    """A list that the agent could not see is never replaced."""
    cause = (
        "you could not see this list, so it keeps its items, and those of yours that it lacks are appended"
    )
    proposer.notes.append(Note("unseen_list", site.at, cause))
    insert(
        proposer, site, items, [Insert(item, unless_present=True) for item in offered if item != EMPTY_MAP]
    )


def _put_members(proposer: Proposer, site: Site, value: JsonMap, how: Put) -> None:
    shown = site.seen.value
    if not isinstance(shown, JsonMap):
        keys = list(value)
    elif how.keeps_omitted and len(value) < len(shown):
        keys = [key for key, member in value.items() if not equal(shown.get(key, ABSENT), member)]
    else:
        keys = differing_keys(shown, value)
    for key in keys:
        member = value.get(key, ABSENT)
        if member is not ABSENT:
            put(proposer, site.child(key), member, how)
        elif not how.keeps_omitted:
            proposer.omit(site.child(key))


def _put_unseen_list(proposer: Proposer, site: Site, value: Json, how: Put) -> None:
    content = new_content(proposer, site, value, how)
    if isinstance(content, JsonList) and isinstance(site.value, JsonList):
        offer(proposer, site, site.value, content)
    else:
        proposer.skip(
            site.at, "unseen_list", "a list that you cannot see is never replaced; send a list to append"
        )


def _put_items(proposer: Proposer, site: Site, shown: JsonList, value: JsonList, how: Put) -> None:
    keys = proposer.identity_keys(site.at)
    if how.obeys_markers and (marked := _marked(shown, value)):
        unmarked = make_list(item for index, item in enumerate(value) if index not in marked)
        has_identity = pair_by_identity(shown, unmarked, keys) is not None
        if len(value) == len(shown) and not has_identity:
            # The markers hold their items' places, which says more than the contents could.
            _put_around_markers(proposer, site, shown, value, marked, how)
            return
        alignment = align(shown, unmarked, keys)
        # Items that pair by position keep the markers among them, or one would take a deleted item's place.
        if has_identity or not alignment.changed:
            value = unmarked
            if len(marked) > len(alignment.dropped):
                proposer.skip(
                    site.at, "marker_dropped", "a delete marker that stands for no item was dropped"
                )
    _put_aligned(proposer, site, shown, value, range(len(shown) + 1), how)


def _marked(shown: JsonList, value: JsonList) -> set[int]:
    marked = {index for index, item in enumerate(value) if isinstance(item, str) and item == MARKER}
    if marked and MARKER in shown:
        was_marked = {index for index, item in enumerate(shown) if item == MARKER}
        return marked - was_marked if len(value) == len(shown) and marked >= was_marked else set()
    return marked


def _put_around_markers(
    proposer: Proposer, site: Site, shown: JsonList, value: JsonList, marked: set[int], how: Put
) -> None:
    for index in sorted(marked):
        proposer.delete(site.child(index))
    kept = [index for index in range(len(shown)) if index not in marked]
    old, new = (make_list(items[index] for index in kept) for items in (shown, value))
    _put_aligned(proposer, site, old, new, [*kept, len(shown)], how)


def _put_aligned(
    proposer: Proposer, site: Site, old: JsonList, new: JsonList, positions: Sequence[int], how: Put
) -> None:
    """`positions` gives the real index of each index of `old`, and of its end."""
    keys, proposed = proposer.identity_keys(site.at), len(proposer.proposals)
    alignment, matching = align(old, new, keys), keys
    if how.obeys_markers and _deletes_identity(old, new, alignment, keys):
        alignment, matching = align_by_content(old, new), ()
    item_how = how
    if how.keeps_omitted and alignment.changed and pair_by_identity(old, new, matching) is None:
        item_how = evolve(how, keeps_omitted=False)
    for old_index, new_index in alignment.changed:
        put(proposer, site.child(positions[old_index]), new[new_index], item_how)
    for old_index in alignment.dropped:
        _drop(proposer, site.child(positions[old_index]))
    _arrive(proposer, site, new, alignment, positions, how)
    if alignment.guessed or _crosses_identities(old, new, alignment, keys):
        proposer.proposals[proposed:] = [
            p._replace(guessed_list=site.at) for p in proposer.proposals[proposed:]
        ]


def _deletes_identity(old: JsonList, new: JsonList, alignment: Alignment, keys: Sequence[str]) -> bool:
    """Whether an item only seems new, since a marker stands in place of its identity."""
    added = [new[arrival.new] for arrival in alignment.arrivals if arrival.old is None]
    marked = {key for item in added for key in keys if identity_of(item, key) == MARKER}
    return bool(marked) and (identity := find_identity(old, keys)) is not None and identity[0] in marked


def _crosses_identities(old: JsonList, new: JsonList, alignment: Alignment, keys: Sequence[str]) -> bool:
    """Whether an item that was paired by position carries another's identity, and so was reordered."""
    suspects = [(i, j) for i, j in alignment.changed if not keeps_identity(old[i], new[j], keys)]
    if not suspects or (identity := find_identity(old, keys)) is None:
        return False
    key, indices = identity
    return any(indices.get(identity_of(new[j], key), i) != i for i, j in suspects)


def _drop(proposer: Proposer, item: Site) -> None:
    if item.seen.blind or (item.seen.value == EMPTY_MAP and item.value != EMPTY_MAP):
        proposer.skip(item.at, "hidden_parts_kept", "this item was left out, but stays: it was not shown")
    else:
        proposer.delete(item)


def _arrive(
    proposer: Proposer, site: Site, new: JsonList, alignment: Alignment, positions: Sequence[int], how: Put
) -> None:
    for arrival in alignment.arrivals:
        target = positions[arrival.target]
        if arrival.old is not None:
            item = site.child(positions[arrival.old])
            proposer.propose(Edit("move", item.at, before=item.value, to=target))
        elif (content := new_content(proposer, site.child(arrival.new), new[arrival.new], how)) is not ABSENT:
            proposer.propose(Edit("add", (*site.at, target), after=content))
