"""Opening the ledger that a command names, in a file, a pipe or a database."""

import logging
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import TYPE_CHECKING

from payload_fx.audit.source import Source, chosen_id
from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, about, complain, name_file, show
from payload_fx.problems import Problem, Refusal
from payload_fx.records import unwrap
from payload_fx.store import LedgerFile
from payload_fx.store.opening import open_store
from payload_fx.store.protocol import DEFAULT_ID
from payload_fx.store.urls import is_url

if TYPE_CHECKING:
    from payload_fx.session import Session

KEY_VARIABLE = "PAYLOAD_FX_LEDGER_KEY"
_PATIENCE_SECONDS = 1.0
_SQLITE = b"SQLite format 3\0"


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


def require_writable(ledger: str) -> None:
    if ledger == STANDARD_STREAM:
        raise BadInput("standard input cannot be appended to; name the ledger's file")
    if os.path.isdir(ledger or "."):
        raise BadInput(f"{name_file(ledger)}: is a directory")


@contextmanager
def ledger_to_extend(file: str) -> Iterator[LedgerFile]:
    require_writable(file)
    with warnings_shown(file):
        yield LedgerFile(file, key=ledger_key())


def id_to_write(ledger: str, id: str | None) -> str:
    """The ledger that a writer means. In a database it is the one that `log` would read, if there is any."""
    if id is not None:
        return id
    if not is_url(ledger):
        return DEFAULT_ID
    with about(ledger), closing(unwrap(open_store(ledger))) as store:
        try:
            return chosen_id(store)
        except Refusal as refusal:
            if refusal.problem.code != "missing_ledger":
                raise
            return DEFAULT_ID


def is_old_file(ledger: str, id: str | None) -> bool:
    """Whether it is a file in format 1, which takes no `Session`."""
    require_writable(ledger)
    with reading(ledger, id, with_progress=False) as source:
        return not is_url(ledger) and next(source.steps()).entry.format == 1


@contextmanager
def session_of(ledger: str, id: str | None) -> Iterator["Session"]:
    """To add to a ledger. A refusal inside the block ends the command, as in `reading`."""
    from payload_fx.session import Session  # Slow to load, and most commands only read.

    require_writable(ledger)
    with reading(ledger, id, with_progress=False) as source:
        id = source.id or DEFAULT_ID
    with (
        about(ledger),
        warnings_shown(ledger),
        unwrap(Session.open(store=ledger, id=id, key=ledger_key())) as session,
    ):
        yield session


@contextmanager
def reading(ledger: str, id: str | None, *, with_progress: bool = True) -> Iterator[Source]:
    """A refusal inside the block ends the command, with the ledger's name on it."""
    key = ledger_key()
    with ExitStack() as stack, about(ledger):
        kept = ledger if is_url(ledger) else _as_file(ledger, stack)
        stack.enter_context(warnings_shown(ledger))
        progress = stack.enter_context(_progress()) if with_progress else None
        yield stack.enter_context(closing(Source(kept, id, key, progress)))


def _as_file(file: str, stack: ExitStack) -> Path:
    """A ledger is read more than once, so what comes through a pipe is put in a private folder first."""
    if file == STANDARD_STREAM and sys.stdin is None:
        raise Refusal("bad_option", "it is closed")
    source = sys.stdin.buffer if file == STANDARD_STREAM else stack.enter_context(open(file, "rb"))  # noqa: SIM115
    path = Path(file)
    if file == STANDARD_STREAM or stat.S_ISFIFO(path.stat().st_mode):
        path = Path(stack.enter_context(TemporaryDirectory()), "ledger.jsonl")
        with path.open("wb") as copy:
            shutil.copyfileobj(source, copy)
    elif path.is_file() and source.read(len(_SQLITE)) == _SQLITE:
        raise Refusal("bad_option", f"it is an SQLite database; name it as sqlite:///{name_file(file)}")
    return path


def file_of(ledger: str) -> str:
    """The file that holds a ledger, which an output must not replace."""
    return (
        ledger.partition(":///")[2].partition("?")[0]
        if ledger.startswith("sqlite") and is_url(ledger)
        else ledger
    )


@contextmanager
def warnings_shown(ledger: str) -> Iterator[None]:
    logger, warnings = logging.getLogger("payload_fx.store"), _Warnings(ledger)
    logger.addHandler(warnings)
    try:
        yield
    finally:
        logger.removeHandler(warnings)


def require_readable(fault: Problem) -> None:
    """Tell a fault of the ledger, which is a finding, from a ledger that cannot be read."""
    if fault.code in ("missing_ledger", "io_error", "ledger_busy", "ledger_changed"):
        raise Refusal.of(fault)


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """Silent for the first second. Then a bar on a terminal, and elsewhere a line for each tenth."""
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(file=sys.stderr), transient=True, redirect_stdout=False)
    task, began, told = bar.add_task("Checking"), monotonic(), -1

    def advance(done: int, size: int) -> None:
        nonlocal told
        if monotonic() - began < _PATIENCE_SECONDS or not size:
            return
        if bar.console.is_interactive:
            bar.update(task, completed=done, total=size)
            (bar.start if done < size else bar.stop)()
        elif (tenths := done * 10 // size) != told:
            told = tenths
            show([f"Checked {done * 100 // size}%"], aside=True)

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
