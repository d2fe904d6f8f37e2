"""Printing outcomes, edits and messages, and the way that a command ends."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn, TextIO, TypeVar

import typer
from returns.result import Result
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from payload_fx.ledger.entry import Entry, Head
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.report import Line, Topic, sections, summary
from payload_fx.problems import Problem, Refusal, printable
from payload_fx.records import unwrap
from payload_fx.store.urls import without_password
from payload_fx.values import STORED_LIMITS, dumps, freeze

T = TypeVar("T")

FOUND_FAULTS = 1
BAD_INPUT = 2
STANDARD_STREAM = "-"


class BadInput(Exception):
    """Ends the command with one message and exit status 2."""


def as_typed(argument: str) -> str:
    """An ASCII locale leaves the other bytes of an argument undecoded. Like our files, they are UTF-8."""
    if not any("\udc80" <= char <= "\udcff" for char in argument):
        return argument
    return os.fsencode(argument).decode(errors="surrogateescape")


def name_file(file: str) -> str:
    """For a message. It may be a database's URL, whose password is left out."""
    if file == STANDARD_STREAM:
        return "standard input"
    return printable(without_password(as_typed(file))) or '""'


@contextmanager
def about(file: str) -> Iterator[None]:
    """Put a file's name on whatever is refused inside, by the library or by the system."""
    try:
        yield
    except Refusal as refusal:
        raise BadInput(f"{name_file(file)}: {refusal.problem}") from None
    except OSError as error:
        raise BadInput(f"{name_file(file)}: {_cause(error)}") from None


def checked(result: Result[T, Problem], file: str) -> T:
    """The value of a result, or the end of the command with the blame on a file."""
    with about(file):
        return unwrap(result)


def fail(file: str, fault: Problem, *, aside: bool = False) -> NoReturn:
    """End the command with a finding, which unlike bad input has exit status 1."""
    show([Text.assemble(f"{name_file(file)}: ", ("failed", "bold red"), f": {fault}")], aside=aside)
    raise typer.Exit(FOUND_FAULTS)


def show(lines: Iterable[str | Text], *, aside: bool = False) -> None:
    """Print lines, with their styles on a terminal only. An aside goes to standard error.

    A `str` is never read as markup, and nothing in a line can act on the terminal.
    """
    stream = sys.stderr if aside else sys.stdout
    console = Console(file=stream, soft_wrap=True)
    if not console.is_terminal:
        _write(stream, "".join(harmless(str(line)) + "\n" for line in lines))
        return
    with console.capture() as styled:
        for line in lines:
            safe = harmless(str(line))
            console.print(line if isinstance(line, Text) and safe == line.plain else Text(safe))
    _write(stream, styled.get())


def show_json(data: object) -> None:
    """Print one JSON document, which reads back the same whatever the locale."""
    text = harmless(json_text(data))
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    if not text.isascii() and encoding.lower().replace("-", "") != "utf8":
        text = "".join(char if char.isascii() else _json_escape(char) for char in text)
    _write(sys.stdout, text)


def show_document(text: str) -> None:
    """Print text that was made safe already, exactly as it is."""
    _write(sys.stdout, text)


def json_text(data: object) -> str:
    return dumps(freeze(data, STORED_LIMITS), indent=2) + "\n"


def complain(message: str) -> None:
    with suppress(BadInput):
        show([f"payload-fx: {message}"], aside=True)


def harmless(text: str) -> str:
    """Printable text that keeps its line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def _json_escape(char: str) -> str:
    units = char.encode("utf-16-be").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError as error:
        # Python flushes once more as it exits, and would report the same fault with a traceback.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())
        # A reader that has seen enough, as `head` does, changes neither the work nor the exit status.
        if not isinstance(error, BrokenPipeError):
            raise BadInput(f"standard output: {_cause(error)}") from None


def _cause(error: OSError) -> str:
    cause = error.strerror or str(error) or type(error).__name__
    return cause[0].lower() + cause[1:]


_WIDEST_PLACE = 40
_COLOURS = {"+": "green", "-": "red", ">": "blue", "x": "red", "!": "magenta", "*": "blue", "?": "yellow"}
_TOPIC_COLOURS: dict[Topic, str] = {
    "Changed": "green", "Blocked": "red", "Pending": "yellow", "Conflicts": "magenta", "Withheld": "magenta",
    "Repaired": "blue", "Skipped": "yellow", "Suspicious": "yellow", "Verdicts": "cyan",
}  # fmt: skip
_SEVERITY_COLOURS = {"critical": "bold red", "high": "red", "medium": "yellow"}
_LEADING_WORDS = _SEVERITY_COLOURS | {"intended": "green", "unintended": "bold red", "unanswered": "yellow"}


def outcome_lines(outcome: Outcome) -> Iterator[Text]:
    yield Text(summary(outcome), style="bold")
    yield from section_lines(sections(outcome, with_values=True))


def recorded_line(entry: Entry, file: str) -> Text:
    return Text(f"Recorded as entry {entry.number} of {name_file(file)}. Head: {entry.head}", style="dim")


def head_line(head: Head, ledger: str) -> Text:
    return Text(f"Recorded in {name_file(ledger)}. Head: {head}", style="dim")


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
