"""Locking and writing, so that what was acknowledged survives a crash."""

import os
import secrets
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from payload_fx.problems import Refusal, printable

_OWNER_ONLY = 0o600
_POLL_SECONDS = 0.005


@contextmanager
def refusing(verb: str, path: Path) -> Iterator[None]:
    """Turn the system's errors into refusals."""
    try:
        yield
    except OSError as error:
        cause = error.strerror or type(error).__name__
        is_missing = verb == "read" and isinstance(error, FileNotFoundError)
        message = f"cannot {verb} {printable(str(path))}: {cause}"
        raise Refusal("missing_ledger" if is_missing else "io_error", message) from None


@contextmanager
def locked(path: Path, timeout: float, *, tidy: bool = False) -> Iterator[None]:
    """The system lets go of the lock when its holder dies. With `tidy`, no lock file is left behind."""
    if os.path.isdir(path):  # Its lock file would be left in the folder above, and the root has none.
        raise Refusal("io_error", f"cannot write {printable(str(path))}: it is not a regular file")
    # A lock object for each use, so that threads exclude each other as processes do.
    lock = FileLock(_beside(path, ".lock"), mode=_OWNER_ONLY, thread_local=False)
    with refusing("lock", path):
        path.parent.stat()  # filelock would create a mistyped folder.
        try:
            lock.acquire(timeout=timeout, poll_interval=_POLL_SECONDS)
        except Timeout:
            cause = f"another writer has held {printable(str(path))} for more than {timeout:g} seconds"
            raise Refusal("ledger_busy", cause) from None
    try:
        yield
    finally:
        if tidy:
            # While it is held. A waiter that then locks the removed file sees that, and tries again.
            with suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


def wait_for_writer(path: Path, timeout: float) -> None:
    """For a reader, who may be unable to lock, and must not leave a lock file that shuts the owner out."""
    if os.path.exists(_beside(path, ".lock")):
        with suppress(Refusal), locked(path, timeout):
            pass


@contextmanager
def replacing(path: Path, *, private: bool) -> Iterator[Callable[[bytes], None]]:
    """Gives a function that writes the file's next content, which takes its place whole or not at all.

    The draft is opened at once, so that a bad destination shows before other work.
    """
    existing = None if private or not path.exists() else path.stat()
    draft = path.with_name(f".payload-fx-{secrets.token_hex(8)}.tmp")
    mode = _OWNER_ONLY if private or existing else 0o666
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            yield partial(_write_all, file.fileno())
        if existing:
            _inherit(draft, existing)
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
    _sync_folder(path.parent)


def _inherit(path: Path, original: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, and anyone may keep a group that they belong to.
        for owner, group in ((-1, original.st_gid), (original.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    path.chmod(stat.S_IMODE(original.st_mode))


def append(path: Path, size: int, data: bytes) -> None:
    """Write at the end of a file of this size, or leave it as it was."""
    with open(path, "r+b", buffering=0) as file:
        try:
            file.seek(size)
            _write_all(file.fileno(), data)
        except BaseException:
            # If this fails too, the next writer finds a torn line.
            with suppress(OSError):
                file.truncate(size)
            raise


def set_aside(path: Path, offset: int, torn: bytes) -> Path:
    """Move a torn last line to a file of its own. It is safe there before the ledger loses it."""
    aside = next(name for n in count(1) if not os.path.lexists(name := _beside(path, f".torn-{n}")))
    with replacing(aside, private=True) as write:
        write(torn)
    os.truncate(path, offset)
    return aside


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    # A folder that may be written to and not read cannot be opened.
    if os.name == "posix" and os.access(folder, os.R_OK):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
