"""A ledger's entries, and what a verification found, put into words."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby

from attrs import define, evolve, field
from rich.text import Text

from payload_fx.audit.source import Checks
from payload_fx.cli.ledgers import KEY_VARIABLE, ledger_key
from payload_fx.ledger.entry import Entry, Step
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.report import summary
from payload_fx.paths.lookup import parts_of, value_at
from payload_fx.problems import clip, printable, quote
from payload_fx.values import dumps

INDENT = "    "
_LONGEST_LIST = 1000
_LONGEST_CONTEXT = 400


def who(entry: Entry) -> str:
    name = entry.by or entry.agent
    return printable(name or ("(start)" if entry.kind == "start" else "(unnamed)"))


def when(entry: Entry) -> str:
    return printed_time(entry.time)


def printed_time(time: datetime) -> str:
    time = time if time.year in (1, 9999) else time.astimezone(UTC)
    return f"{time.replace(tzinfo=None).isoformat(' ', 'seconds')} {time.tzname()}"


def what(entry: Entry, outcome: Outcome | None) -> str:
    """It holds no value of the payload and no words of an agent's."""
    if entry.kind == "refused":
        return f"was refused whole: {printable(str(entry.content['code']))}"
    if entry.kind == "read":
        paths = (str(path) or "its view" for _, path in parts_of(entry.content["paths"]))
        return f"was shown {printable(listed(paths))}"
    if entry.kind == "erase":
        return f"erased from {numbered(entry.rewrites)}"
    if outcome is None:
        return "started the ledger"
    if entry.kind == "approval":
        held = f"what {printable(entry.agent or 'an agent')} asked for in entry {entry.held_in}"
        counts = summary(evolve(outcome, policy=evolve(outcome.policy, agent=None), approval=None))
        return f"approved {held}: {counts}" if outcome.approval else f"denied {held}"
    counts = summary(evolve(outcome, policy=evolve(outcome.policy, agent=None)))
    if entry.kind == "host":
        return f"edited as the host: {counts}"
    return counts if entry.reverts is None else f"reverted entry {entry.reverts}: {counts}"


def heading(entry: Entry, deed: str) -> Iterator[Text]:
    number = (f"{entry.number:<3}", "bold yellow")
    yield Text.assemble(number, " ", (when(entry), "dim"), "  ", (who(entry), "bold"), "  ", deed)
    if entry.reasoning:
        yield Text(f"{INDENT}Reasoning: {printable(entry.reasoning)}", style="italic")


def particulars(entry: Entry) -> Iterator[Text]:
    """What format 2 adds to an entry."""
    context = "" if entry.context is None else clip(dumps(entry.context), _LONGEST_CONTEXT)
    erased = ", ".join(sorted({*map(field_name, entry.erased)}))
    fields = entry.content
    told = {
        "Problem": value_at(fields, ("problem", "message")),
        "Request": entry.request_id,
        "Context": context,
    }
    told |= {"Reviewer": fields.get("reviewer"), "Decider": fields.get("model"), "Erased from": erased}
    present = {name: text for name, text in told.items() if isinstance(text, str) and text}
    return (Text(f"{INDENT}{name}: {printable(text)}", style="dim") for name, text in present.items())


def listed(items: Iterable[object]) -> str:
    return clip(", ".join(map(str, items)), _LONGEST_LIST)


def numbered(numbers: Sequence[int]) -> str:
    return f"{'entry' if len(numbers) == 1 else 'entries'} {listed(runs(numbers))}"


def runs(numbers: Iterable[int]) -> Iterator[str]:
    """Rising numbers, with three or more in a row as `4 to 9`."""
    for _, together in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in together]
        yield from run if len(run) < 3 else [f"{run[0]} to {run[-1]}"]


def field_name(field: str) -> str:
    """An entry's `before` and `after` would be taken for values."""
    return "digests" if field in ("before", "after") else field


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def erasures_line(numbers: Sequence[int]) -> str:
    count = counted(len(numbers), "erasure", "erasures")
    return f"The ledger has {count}, in {numbered(numbers)}. What was erased reads as <erased-...>."


@define
class Tally:
    """Is given each step of a verification."""

    checks: Checks
    last: Entry | None = None
    by_grants: list[int] = field(factory=list)
    cannot_tell: list[int] = field(factory=list)
    erasures: list[int] = field(factory=list)

    def add(self, step: Step) -> None:
        self.last = step.entry
        if step.status != "in_full":
            (self.by_grants if step.status == "by_grants" else self.cannot_tell).append(step.entry.number)
        if step.entry.kind == "erase":
            self.erasures.append(step.entry.number)

    def assurances(self) -> list[str]:
        """What a passed verification has shown, and what it has not."""
        assert self.last is not None, "an empty ledger does not pass"
        last, head = self.last, self.checks.head
        lines = [f"Entries 0 to {last.number} are chained and replay. Head: {last.head}"]
        if last.ledger_id is not None:
            erased = erasures_line(self.erasures) if self.erasures else "Nothing was erased."
            lines += [f"Its id is {quote(last.ledger_id)}.", erased]
        if self.checks.rejudge:
            lines += self._judgements()
        is_authenticated = ledger_key() is not None
        if is_authenticated:
            lines.append("Every HMAC matches the key.")
        elif last.key_id is not None:
            lines.append(f"The entries are signed, but no HMAC was checked: set {KEY_VARIABLE}.")
        if head is None:
            unseen = "entries cut off the end" if is_authenticated else "a rewritten or shortened chain"
            return [*lines, f"No --head was given, so {unseen} would not show."]
        lines.append("The ledger holds the head that was given.")
        if later := [number for number in self.erasures if number >= head.length]:
            lines.append(f"Allowed by --allow-erased, since they came after that head: {numbered(later)}")
        return lines

    def _judgements(self) -> Iterator[str]:
        which = "Each other reply" if self.cannot_tell else "Each reply"
        if self.cannot_tell:
            yield f"Not judged, since that turns on what was erased: {listed(self.cannot_tell)}"
        yield f"{which} was judged again, and nothing got in that its policy did not allow."
        if self.by_grants:
            why = "this release reads them otherwise" + ", or a part was erased" * bool(self.erasures)
            yield f"Checked by their grants alone, since {why}: {listed(self.by_grants)}"
