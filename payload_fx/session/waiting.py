"""The edits that wait for a person. A session knows them by entry and id, and reads the entries on demand."""

import re

from attrs import frozen
from returns.result import Failure

from payload_fx.edits.edit import Edit
from payload_fx.ledger.entry import Entry
from payload_fx.outcome.records import Pending
from payload_fx.problems import Refusal, attempt, expect
from payload_fx.store.follower import Window
from payload_fx.store.journal import log
from payload_fx.store.recent import Recent

_WITH_NUMBER = re.compile(r"([0-9]{1,18})-(.+)")


@frozen
class Waiting:
    """Edits that a rule holds for a person: the `Pending` record, its entry's number, and whose they are."""

    entry: int
    agent: str | None
    pending: Pending

    @property
    def id(self) -> str:
        """For `approve` and `deny`. No other edits in the ledger have it."""
        return f"{self.entry}-{self.pending.id}"

    @property
    def path(self) -> str:
        """The place of the held edits, from the payload's root."""
        return self.pending.path

    @property
    def edits(self) -> tuple[Edit, ...]:
        """What an approval would apply, each with its `before` and `after`."""
        return self.pending.edits


class Holders:
    """The entries that hold edits, each read once, and again after an erasure."""

    def __init__(self) -> None:
        self._read: tuple[int, dict[int, Entry]] = (0, {})

    def waiting(self, window: Window) -> tuple[Waiting, ...]:
        (erasure, read), recent = self._read, window.recent
        holders, keys = {}, set(recent.held)
        for number in {key.number for key in keys}:
            if erasure == recent.last_erasure and number in read:
                holders[number] = read[number]
            elif isinstance(found := attempt(window.entry, number), Failure):
                log.warning("the edits that entry %d holds cannot be shown: %s", number, found.failure())
            else:
                holders[number] = found.unwrap()
        self._read = recent.last_erasure, holders
        return tuple(
            Waiting(number, entry.agent, held)
            for number, entry in sorted(holders.items())
            for held in entry.pending
            if (number, held.id) in keys
        )


def split_id(id: object) -> tuple[int | None, str]:
    """A `Waiting`'s id names an entry, and a `Pending`'s does not."""
    named = _WITH_NUMBER.fullmatch(text := expect(str, "id", id))
    return (int(named[1]), named[2]) if named else (None, text)


def holder_of(recent: Recent, id: str, number: int | None) -> int:
    numbers = [key.number for key in recent.held if key.id == id and number in (None, key.number)]
    if not numbers and number is not None and number < recent.last_erasure:
        renamed = [f"{number}-{key.id}" for key in recent.held if key.number == number]
        if renamed:
            cause = f"an erasure replaces ids, and entry {number} now holds {', '.join(renamed[:10])}"
            raise Refusal("no_such_pending", f"no edits wait under that id; {cause}")
    if not numbers:
        raise Refusal("no_such_pending", "no edits wait under that id; they may have been approved or denied")
    if len(numbers) > 1:
        ids = ", ".join(f"{number}-{id}" for number in numbers[:10])
        raise Refusal("no_such_pending", f"several edits wait under that id, so name one of them: {ids}")
    return numbers[0]
