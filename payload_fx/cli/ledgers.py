"""Opening the ledger that a command names, and putting its entries into words."""

import logging
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC
from pathlib import Path
from tempfile import TemporaryDirectory

from attrs import evolve
from returns.result import Failure, Result

from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, about, checked, complain, name_file
from payload_fx.ledger.entry import Entry
from payload_fx.outcome.outcome import Outcome
from payload_fx.outcome.report import summary
from payload_fx.problems import Problem, Refusal, clip, printable
from payload_fx.store import LedgerFile, Step

KEY_VARIABLE = "PAYLOAD_FX_LEDGER_KEY"
_LONGEST_LIST = 1000


class _Warnings(logging.Handler):
    def __init__(self, file: str) -> None:
        super().__init__(logging.WARNING)
        self._file = file

    def emit(self, record: logging.LogRecord) -> None:
        complain(f"{name_file(self._file)}: {record.getMessage()}")


def ledger_key() -> bytes | None:
    """It comes from the environment, since other users can see a command's arguments."""
    key = os.environ.get(KEY_VARIABLE)
    # An unset secret often arrives as an empty variable, which must not switch signing off.
    if key == "":
        raise BadInput(f"{KEY_VARIABLE} is empty; set it to the ledger's key, or unset it")
    return None if key is None else os.fsencode(key)


@contextmanager
def ledger_to_extend(file: str) -> Iterator[LedgerFile]:
    if file == STANDARD_STREAM:
        raise BadInput("standard input cannot be appended to; name the ledger's file")
    if os.path.isdir(file or "."):
        raise BadInput(f"{name_file(file)}: is a directory")
    with _opened(file, file) as ledger:
        yield ledger


@contextmanager
def ledger_to_read(file: str) -> Iterator[LedgerFile]:
    """The store reads back and forth, so what comes through a pipe is put in a private folder first."""
    with ExitStack() as stack:
        with about(file):
            if file == STANDARD_STREAM and sys.stdin is None:
                raise Refusal("bad_option", "it is closed")
            source = sys.stdin.buffer if file == STANDARD_STREAM else stack.enter_context(open(file, "rb"))
            path = Path(file)
            if file == STANDARD_STREAM or stat.S_ISFIFO(path.stat().st_mode):
                path = Path(stack.enter_context(TemporaryDirectory()), "ledger.jsonl")
                with path.open("wb") as copy:
                    shutil.copyfileobj(source, copy)
        yield stack.enter_context(_opened(path, file))


@contextmanager
def _opened(path: str | Path, file: str) -> Iterator[LedgerFile]:
    logger, warnings = logging.getLogger("payload_fx.store"), _Warnings(file)
    logger.addHandler(warnings)
    try:
        yield LedgerFile(path, key=ledger_key())
    finally:
        logger.removeHandler(warnings)


def with_outcomes(steps: Iterable[Result[Step, Problem]]) -> Iterator[tuple[Step, Outcome | None] | Problem]:
    """Each sound entry with what came of it, which the start lacks, and then the fault if there is one."""
    last: Step | None = None
    for result in steps:
        if isinstance(result, Failure):
            yield result.failure()
            return
        step = result.unwrap()
        outcome = None if last is None else step.entry.outcome(last.payload)
        if isinstance(outcome, Failure):
            problem = outcome.failure()
            yield Problem(problem.code, f"entry {step.entry.number}: {problem}")
            return
        yield step, None if outcome is None else outcome.unwrap()
        last = step


def require_readable(fault: Problem, file: str) -> None:
    """Tell a fault of the ledger, which is a finding, from a file that cannot be read."""
    if fault.code in ("missing_ledger", "io_error"):
        checked(Failure(fault), file)


def who(entry: Entry) -> str:
    return printable(entry.agent or ("(start)" if entry.kind == "start" else "(unnamed)"))


def when(entry: Entry) -> str:
    time = entry.time if entry.time.year in (1, 9999) else entry.time.astimezone(UTC)
    return f"{time.replace(tzinfo=None).isoformat(' ', 'seconds')} {time.tzname()}"


def what(entry: Entry, outcome: Outcome | None) -> str:
    if outcome is None:
        return "started the ledger"
    counts = summary(evolve(outcome, policy=evolve(outcome.policy, agent=None)))
    return counts if entry.reverts is None else f"reverted entry {entry.reverts}: {counts}"


def assurances(last: Entry, by_grants: Sequence[int], *, has_head: bool, is_rejudged: bool) -> list[str]:
    """What a passed verification has shown, and what it has not."""
    lines = [f"Entries 0 to {last.number} are chained and replay. Head: {last.head}"]
    if is_rejudged:
        lines.append("Each reply was judged again, and nothing got in that its policy did not allow.")
    if by_grants:
        numbers = clip(", ".join(map(str, by_grants)), _LONGEST_LIST)
        lines.append(f"Checked by their grants alone, since this release reads them otherwise: {numbers}")
    is_authenticated = ledger_key() is not None
    if is_authenticated:
        lines.append("Every HMAC matches the key.")
    elif last.key_id is not None:
        lines.append(f"The entries are signed, but no HMAC was checked: set {KEY_VARIABLE}.")
    if has_head:
        lines.append("The ledger holds the head that was given.")
    else:
        unseen = "entries cut off the end" if is_authenticated else "a rewritten or shortened chain"
        lines.append(f"No --head was given, so {unseen} would not show.")
    return lines
