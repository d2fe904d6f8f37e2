"""Picking entries by who, what kind, when, and the host's context."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import TypedDict, get_args

from payload_fx.ledger.entry import Entry, Kind
from payload_fx.ledger.format1 import time_in
from payload_fx.ledger.scenes import person_of
from payload_fx.paths.lookup import child, locate
from payload_fx.paths.syntax import parse_path
from payload_fx.problems import Refusal, clip, did_you_mean, quote
from payload_fx.values import ABSENT, Json, JsonMap, Slot, dumps, equal, freeze


class Filters(TypedDict, total=False):
    """The keywords by which an `Audit`'s methods choose entries.

    An entry must pass all that are given.
    """

    agent: str | Collection[str] | None
    """The agent, or the person who edited, approved, denied or erased. Several names mean any of them."""
    kind: str | Collection[str] | None
    since: datetime | date | str | None
    """From this time on. A date starts at midnight in UTC."""
    until: datetime | date | str | None
    """Before this time. A date is included whole."""
    context: Mapping[str, object] | None
    """The value under each key or path of the entry's context. Text also matches a number that reads so."""


def read_filters(filters: Filters) -> Callable[[Entry], bool]:
    for name in filters.keys() - Filters.__annotations__.keys():
        hint = did_you_mean(name, Filters.__annotations__)
        raise Refusal("bad_option", f"there is no filter {quote(name)}{hint}")
    agents, kinds = _names("agent", filters.get("agent")), _names("kind", filters.get("kind"))
    for kind in sorted((kinds or set()).difference(get_args(Kind))):
        hint = did_you_mean(kind, get_args(Kind))
        raise Refusal("bad_option", f"no entry has the kind {quote(clip(kind, 80))}{hint}")
    since, until = _moment("since", filters.get("since"), 0), _moment("until", filters.get("until"), 1)
    if since and until and since >= until:
        raise Refusal("bad_option", "`since` is not before `until`, so no entry could pass")
    context = freeze(filters.get("context") or {})
    if not isinstance(context, JsonMap):
        raise Refusal("bad_option", '`context` is a mapping, such as {"trace": "a7"}')

    def passes(entry: Entry) -> bool:
        return (
            (agents is None or entry.agent in agents or person_of(entry) in agents)
            and (kinds is None or entry.kind in kinds)
            and (since is None or since <= entry.time)
            and (until is None or entry.time < until)
            and all(_is_as_wanted(_held(entry.context, name), wanted) for name, wanted in context.items())
        )

    return passes


def _names(filter: str, given: object) -> set[str] | None:
    if given is None or isinstance(given, str):
        return None if given is None else {given}
    if isinstance(given, Collection) and all(isinstance(name, str) for name in given):
        return set(given)
    raise Refusal("bad_option", f"`{filter}` is a text or a list of texts")


def _moment(filter: str, given: object, days: int) -> datetime | None:
    """`days` after the start of a date."""
    if isinstance(given, str):
        # This is how the command line prints a time.
        given = given.strip().replace(" UTC", "Z")
        with suppress(ValueError):
            given = date.fromisoformat(given)
    if isinstance(given, date) and not isinstance(given, datetime):
        return None if given == date.max and days else datetime.combine(given + timedelta(days), time(), UTC)
    if (moment := time_in(given)) is None and given is not None:
        examples = "such as 2026-03-01, or a time with its zone, such as 2026-03-01T12:00Z"
        raise Refusal("bad_option", f"`{filter}` is a date, {examples}")
    return moment


def _held(context: Json, name: str) -> Slot:
    """Tracing libraries put dots in their keys, so a key comes before a path."""
    if (found := child(context, name)) is ABSENT:
        with suppress(Refusal):
            return locate(context, parse_path(name))[1]
    return found


def _is_as_wanted(held: Slot, wanted: Json) -> bool:
    if held is ABSENT:
        return False
    return equal(held, wanted) or (
        isinstance(wanted, str) and not isinstance(held, str) and dumps(held) == wanted
    )
