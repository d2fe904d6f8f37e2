"""What is to be erased, as the rewriting of entries needs to know it, and the stand-ins that replace it."""

from collections.abc import Callable, Hashable, Iterable
from typing import Protocol

from payload_fx.edits.edit import Edit
from payload_fx.ledger.append import derived
from payload_fx.ledger.entry import Entry
from payload_fx.ledger.erasure.search import Search
from payload_fx.ledger.format2 import is_stand_in
from payload_fx.ledger.salted import children_of
from payload_fx.values import Json, JsonList, JsonMap, make_list, make_map, token


class Target(Protocol):
    """Each method gives back the very object that it was given, if nothing in that is to be erased."""

    search: Search
    """Finds copies outside the payload."""
    distinct: Search
    """Finds only the copies that are no coincidence."""

    def start(self, payload: Json) -> Json: ...

    def edits(self, entry: Entry) -> list[Edit]:
        """With stand-ins, such that they apply to what the earlier entries' now lead to."""

    def held(self, entry: Entry, edit: Edit) -> Edit: ...

    def variable(self, value: Json) -> Json:
        """The value of one of a policy's variables."""

    def is_inside(self, entry: Entry, path: Json) -> bool:
        """Whether a path that was read spells out keys which are erased."""

    def is_named_by(self, entry: Entry, field: str) -> bool:
        """Whether a reply or a remark must go even if it holds no copy that `search` finds."""


class StandIns:
    """Random, and the same for equal values. They are numbered, so that no guess at a value leads to one."""

    def __init__(self, seed: object, head: str) -> None:
        self._seed, self._head = seed, head
        self._given: dict[Hashable, str] = {}

    def of(self, value: Json) -> str:
        return str(value) if is_stand_in(value) else self.named(token(value))

    def named(self, name: Hashable) -> str:
        if name not in self._given:
            self._given[name] = f"<erased-{self.random(f'stand-in {len(self._given)}')[:16]}>"
        return self._given[name]

    def random(self, purpose: str) -> str:
        return derived(self._seed, f"{purpose} {self._head}").hex()

    def where(self, is_erased: Callable[[Json], bool], value: Json) -> Json:
        """The value with a stand-in for each such key and scalar."""
        if isinstance(value, JsonMap | JsonList):
            return rebuilt(value, [self.where(is_erased, child) for child in children_of(value)])
        return self.of(value) if is_erased(value) and not is_stand_in(value) else value


def rebuilt(container: Json, children: list[Json]) -> Json:
    """A container with these children, of which an object's keys are every other one."""
    if are_same(children_of(container), children):
        return container
    if isinstance(container, JsonList):
        return make_list(children)
    return make_map(dict(zip(map(str, children[::2]), children[1::2], strict=True)))


def are_same(olds: Iterable[object], news: Iterable[object]) -> bool:
    return all(old is new or (type(old) is str and old == new) for old, new in zip(olds, news, strict=True))


def with_parts(edit: Edit, other: Edit) -> Edit:
    """`other`, unless it is `edit` all over again."""
    is_same = edit.at == other.at and are_same((edit.before, edit.after), (other.before, other.after))
    return edit if is_same else other
