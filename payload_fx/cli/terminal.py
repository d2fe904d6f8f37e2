"""Outcomes and edits as styled lines."""

from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len
from rich.text import Text

from payload_fx.cli.output import name_file
from payload_fx.ledger import Entry
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.report import Line, Topic, sections, summary
from payload_fx.places import printable

_WIDEST_PLACE = 40
_COLOURS = {
    "+": "green",
    "~": "cyan",
    "-": "red",
    ">": "blue",
    "x": "red",
    "!": "magenta",
    "*": "blue",
    "?": "yellow",
}
_TOPIC_COLOURS: dict[Topic, str] = {
    "Changed": "green",
    "Blocked": "red",
    "Conflicts": "magenta",
    "Withheld": "magenta",
    "Repaired": "blue",
    "Skipped": "yellow",
    "Suspicious": "yellow",
    "Verdicts": "cyan",
}
_LEADING_WORDS = {
    "critical": "bold red",
    "high": "red",
    "medium": "yellow",
    "intended": "green",
    "unintended": "bold red",
    "unanswered": "yellow",
}


def outcome_lines(outcome: Outcome) -> Iterator[Text]:
    yield Text(summary(outcome), style="bold")
    yield from section_lines(sections(outcome, with_values=True))


def recorded_line(entry: Entry, file: str) -> Text:
    return Text(f"Recorded as entry {entry.number} of {name_file(file)}. Head: {entry.head}", style="dim")


def section_lines(topics: Mapping[Topic, Sequence[Line]], indent: str = "") -> Iterator[Text]:
    width = _width([line for lines in topics.values() for line in lines])
    for topic, lines in topics.items():
        yield Text.assemble(indent, (topic, f"bold {_TOPIC_COLOURS[topic]}"))
        yield from (_styled(line, width, indent + "  ") for line in lines)


def aligned(lines: Sequence[Line], indent: str = "") -> Iterator[Text]:
    width = _width(lines)
    return (_styled(line, width, indent) for line in lines)


def _width(lines: Sequence[Line]) -> int:
    """One long path must not push every other line's detail off the screen."""
    return max((width for line in lines if (width := cell_len(line.place)) <= _WIDEST_PLACE), default=0)


def _styled(line: Line, width: int, indent: str) -> Text:
    colour = _COLOURS.get(line.mark, "cyan")
    text = Text.assemble(indent, (line.mark, f"bold {colour}"), " ", (line.place, colour))
    if line.detail:
        word, colon, rest = printable(line.detail).partition(":")
        text.append(" " * max(width - cell_len(line.place), 0) + "  ")
        text.append(word, _LEADING_WORDS.get(word))
        text.append(colon + rest)
    return text
