"""A working copy of the view, for the forms that change it one step at a time.

Each part remembers where in the view it came from. Comparing the result with the view would have to guess,
and a wrong guess would leave a hidden field on another item.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from payload_fx.access.disclosure import Seen
from payload_fx.edits.lcs import longest_in_order
from payload_fx.edits.origin import Transfer
from payload_fx.edits.text_follow import Revision
from payload_fx.paths import lookup
from payload_fx.paths.syntax import as_index
from payload_fx.problems import Location, Segment
from payload_fx.replies.intents import AppendText, Delete, Insert, Intent, Merge, Move, Omit, Put, ReviseText
from payload_fx.values import ABSENT, Absent, Json, JsonList, JsonMap, Slot
from payload_fx.values.containers import EMPTY_MAP, make_list, make_map, with_members


class Draft:
    """The content of one place, which may be nothing. Its parts become drafts when a path reaches them."""

    __slots__ = (
        "appended",
        "base",
        "home",
        "indexed",
        "items",
        "length",
        "members",
        "reached",
        "revision",
        "rewritten",
        "unseen_arrivals",
    )

    def __init__(self, base: Slot, home: Seen | None = None) -> None:
        self.home = home
        """Where it stood in the view, or `None` if the reply brought it."""
        self.rewritten = False
        self._start(base)

    def _start(self, base: Slot) -> None:
        self.base = base
        self.members: dict[str, Draft] = {}
        self.reached: dict[int, Draft] = {}
        """The items of a list that a path has reached or appended, for as long as none has shifted."""
        self.length = len(base) if type(base) is JsonList else 0
        self.items: list[Draft | int] | None = None
        """All the items, once one has shifted. An untouched one is its index in `base`."""
        self.unseen_arrivals: list[tuple[int | None, Draft]] = []
        """The items added to a list that the agent cannot see, each with the index that it goes before."""
        self.appended: list[str] = []
        """The pieces of text added to the end of what the payload holds here."""
        self.revision: Revision | None = None
        """The text here, once a passage of it has been replaced. It takes over from `appended`."""
        self.indexed = False
        """The reply treats this unseen place as a list."""

    @property
    def origin(self) -> Seen | None:
        """The place in the view whose content this still is."""
        return None if self.rewritten else self.home

    @property
    def is_blind(self) -> bool:
        return self.origin is not None and self.origin.blind

    def rewrite(self, value: Slot) -> None:
        self.rewritten = True
        self._start(value)

    def append_text(self, text: str) -> None:
        if self.revision is None:
            self.appended.append(text)
        else:
            self.revision.replace(len(self.revision.text), len(self.revision.text), text)

    def replace_text(self, start: int, end: int, new: str) -> None:
        """`start` and `end` count in the text that `value` gives."""
        if self.revision is None:
            self.revision = Revision(self.base if isinstance(self.base, str) else "")
            if self.appended:
                self.append_text("".join(self.appended))
            self.appended = []
        self.revision.replace(start, end, new)

    def member(self, key: str) -> "Draft":
        if key not in self.members:
            self.members[key] = self._part(key)
        return self.members[key]

    def item(self, position: int) -> "Draft":
        if self.items is None:
            if position not in self.reached:
                self.reached[position] = self._part(position)
            return self.reached[position]
        entry = self.items[position]
        if isinstance(entry, int):
            entry = self.items[position] = self._part(entry)
        return entry

    def insert(self, position: int, item: "Draft") -> None:
        if self.items is None and position == self.length:
            self.reached[position] = item
        else:
            self.opened().insert(position, item)
        self.length += 1

    def remove(self, position: int) -> None:
        del self.opened()[position]
        self.length -= 1

    def opened(self) -> "list[Draft | int]":
        if self.items is None:
            self.items, self.reached = self._listed(), {}
        return self.items

    def _listed(self) -> "list[Draft | int]":
        return [self.reached.get(position, position) for position in range(self.length)]

    def scalar(self, key: str) -> Slot:
        """What `value` would hold under a key, if that is no container. It builds none of the rest."""
        if self.revision is not None or self.appended or self.unseen_arrivals:
            return ABSENT
        member = self.members.get(key)
        value = lookup.child(self.base, key) if member is None else member.base
        if member is not None and not isinstance(value, JsonMap | JsonList):
            value = member.value()
        return ABSENT if isinstance(value, JsonMap | JsonList) else value

    def _part(self, segment: Segment) -> "Draft":
        return Draft(lookup.child(self.base, segment), self.origin and self.origin.child(segment))

    def parts(self) -> Iterator["Draft"]:
        """The parts that a path has reached."""
        yield from self.members.values()
        yield from (self.reached[position] for position in sorted(self.reached))
        yield from (entry for entry in self.items or () if isinstance(entry, Draft))
        yield from (draft for _, draft in self.unseen_arrivals)

    def value(self) -> Slot:
        """What the agent would now see here, its own writes included."""
        base = self.base
        if self.revision is not None:
            return self.revision.text
        if self.appended:
            return (base if isinstance(base, str) else "") + "".join(self.appended)
        if (self.items is not None or self.reached) and isinstance(base, JsonList):
            entries = self._listed() if self.items is None else self.items
            return _list_of(base[entry] if isinstance(entry, int) else entry.value() for entry in entries)
        if self.unseen_arrivals:
            return _list_of(draft.value() for _, draft in self.unseen_arrivals)
        members = {key: draft.value() for key, draft in self.members.items()}
        if isinstance(base, JsonMap):
            return with_members(base, members)
        written = {key: value for key, value in members.items() if not isinstance(value, Absent)}
        return make_map(written) if written else base


def draft_of_view(seen: Seen) -> Draft:
    """A view with nothing in it is shown as `{}`."""
    return Draft(EMPTY_MAP if seen.value is ABSENT else seen.value, seen)


def _list_of(slots: Iterator[Slot]) -> Json:
    return make_list(slot for slot in slots if not isinstance(slot, Absent))


class Asked(NamedTuple):
    intent: Intent | None
    transfers: list[Transfer]


def asked_by(draft: Draft, seen: Seen, *, moved_from: Collection[Location] = ()) -> Asked:
    """`moved_from` holds the places that were vacated by a move. What is hidden in them stays."""
    reader = _Reader(moved_from)
    return Asked(reader.intent(draft, seen), reader.transfers)


class _Reader:
    def __init__(self, moved_from: Collection[Location]) -> None:
        self._moved_from = moved_from
        self.transfers: list[Transfer] = []

    def intent(self, draft: Draft, seen: Seen) -> Intent | None:
        if draft.origin is not None and draft.origin.at == seen.at:
            return self._inside(draft, seen)
        value = draft.value()
        if value is not ABSENT:
            self.transfers += _transfers(draft, seen.at)
            return Put(value, insists=True)
        if seen.value is ABSENT and not seen.blind:
            return None
        return Omit() if seen.at in self._moved_from else Delete()

    def _inside(self, draft: Draft, seen: Seen) -> Intent | None:
        if draft.revision is not None:
            return ReviseText(draft.revision.splices)
        if draft.appended:
            return AppendText("".join(draft.appended))
        read = self._items if draft.items is not None else self._reached if draft.reached else self._members
        merge = read(draft, seen)
        return merge if merge.children or merge.arrivals else None

    def _members(self, draft: Draft, seen: Seen) -> Merge:
        children: dict[Segment, Intent] = {}
        for key, member in draft.members.items():
            if (intent := self.intent(member, seen.child(key))) is not None:
                index = as_index(key) if draft.indexed else None
                children[key if index is None else index] = intent
        unseen = draft.unseen_arrivals
        arrivals = [insert for target, item in unseen for insert in self._insert(item, seen, target)]
        return Merge(children, arrivals, is_list=draft.indexed)

    def _reached(self, draft: Draft, seen: Seen) -> Merge:
        """What `_items` would give, where every item has kept its index."""
        length = len(draft.base) if isinstance(draft.base, JsonList) else 0
        children: dict[Segment, Intent] = {}
        arrivals: list[Insert] = []
        for index in sorted(draft.reached):
            if index >= length:
                arrivals += self._insert(draft.reached[index], seen, None)
            elif (intent := self.intent(draft.reached[index], seen.child(index))) is not None:
                children[index] = intent
        return Merge(children, arrivals, is_list=True)

    def _items(self, draft: Draft, seen: Seen) -> Merge:
        entries = draft.opened()
        olds = [entry if isinstance(entry, int) else _old_index(entry, seen) for entry in entries]
        kept = [(old, new) for new, old in enumerate(olds) if old is not None]
        staying = {old for old, _ in (kept if kept == sorted(kept) else longest_in_order(kept))}
        length = len(draft.base) if isinstance(draft.base, JsonList) else 0
        children: dict[Segment, Intent] = dict.fromkeys(sorted(set(range(length)).difference(olds)), Delete())
        arrivals: list[Insert | Move] = []
        targets = iter(sorted(staying))
        target = next(targets, None)
        for entry, old in zip(entries, olds, strict=True):
            if old is None:
                assert isinstance(entry, Draft), "an untouched item is its old index"
                arrivals += self._insert(entry, seen, target)
                continue
            if isinstance(entry, Draft) and (intent := self.intent(entry, seen.child(old))) is not None:
                children[old] = intent
            if old in staying:
                target = next(targets, None)
            else:
                arrivals.append(Move(old, length if target is None else target))
        return Merge(children, arrivals, is_list=True)

    def _insert(self, item: Draft, seen: Seen, target: int | None) -> list[Insert]:
        value = item.value()
        if value is ABSENT:
            return []
        if isinstance(seen.value, JsonList):
            self.transfers += _transfers(item, (*seen.at, len(seen.value) if target is None else target))
        else:
            # The agent cannot tell at which index of an unseen list the item will land.
            self.transfers += _transfers(item, seen.at, is_exact=False)
        return [Insert(value, target)]


def _old_index(item: Draft, seen: Seen) -> int | None:
    if item.home is None or item.home.at[:-1] != seen.at or len(item.home.at) <= len(seen.at):
        return None
    index = item.home.at[-1]
    return index if isinstance(index, int) else None


def _transfers(draft: Draft, at: Location, *, is_exact: bool = True) -> Iterator[Transfer]:
    """The content of the view that a newly written value took from elsewhere."""
    if draft.home is not None and not (is_exact and draft.home.at == at):
        yield Transfer(draft.home.at, at)
    if is_exact and isinstance(draft.base, JsonMap):
        for key, member in draft.members.items():
            yield from _transfers(member, (*at, key))
    else:
        # Where an item of a new list lands is not known yet, so the whole list stands for it.
        for part in draft.parts():
            yield from _transfers(part, at, is_exact=False)
