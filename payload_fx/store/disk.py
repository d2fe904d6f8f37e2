"""Locking and writing, so that what was acknowledged survives a crash."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from payload_fx.problems import Refusal, printable, quote
from payload_fx.store.protocol import busy
from payload_fx.store.urls import is_url, without_password

OWNER_ONLY = 0o600
_POLL_SECONDS = 0.005
_LONGEST_WRITE_SECONDS = 60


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


def resolved_path(path: object) -> Path:
    """Two names of one file must meet at one lock."""
    name = os.fspath(path) if isinstance(path, os.PathLike) else path
    if not isinstance(name, str):
        raise Refusal("bad_option", f"`path` is text or a Path, not {type(name).__name__}")
    if is_url(name):
        raise Refusal("bad_option", f"{printable(without_password(name))} is a URL, and not a file's path")
    with suppress(UnicodeError):
        if b"\0" not in os.fsencode(name):
            with refusing("find", Path(name)):
                return Path(os.path.realpath(name))
    raise Refusal("bad_option", f"`path` holds a character that no file's name can: {quote(name)}")


@contextmanager
def locked(path: Path, timeout: float, *, tidy: bool = False) -> Iterator[None]:
    """The system lets go of the lock when its holder dies. With `tidy`, no lock file is left behind."""
    if os.path.isdir(path):  # Its lock file would be left in the folder above, and the root has none.
        raise Refusal("io_error", f"cannot write {printable(str(path))}: it is not a regular file")
    with refusing("lock", path):
        lock = _acquired(path, timeout, path)
    with _releasing(lock, tidy):
        yield


def _acquired(path: Path, timeout: float, guarded: Path) -> FileLock:
    # A lock object for each use, so that threads exclude each other as processes do.
    lock = FileLock(beside(path, ".lock"), mode=OWNER_ONLY, thread_local=False)
    path.parent.stat()  # filelock would create a mistyped folder.
    try:
        lock.acquire(timeout=timeout, poll_interval=_POLL_SECONDS)
    except Timeout:
        raise busy(str(guarded), timeout) from None
    except RuntimeError:  # From filelock, in place of a wait that could never end.
        raise Refusal("ledger_busy", f"this thread holds the lock of {printable(str(guarded))}") from None
    return lock


@contextmanager
def _releasing(lock: FileLock, tidy: bool) -> Iterator[None]:
    try:
        yield
    finally:
        if tidy:
            # While it is held. A waiter that then locks the removed file sees that, and tries again.
            with suppress(OSError):
                os.unlink(lock.lock_file)
        lock.release()


@contextmanager
def steady(file: BinaryIO, *, to_write: bool = False) -> Iterator[None]:
    """A brief lock on the open file itself, which Windows lacks.

    A reader finds the file's end under it, and so never counts a line that a failed write takes back.
    It also holds between writers that came by different hard links, and so took different lock files.
    """
    if sys.platform == "win32":
        yield
        return
    import fcntl

    deadline = time.monotonic() + _LONGEST_WRITE_SECONDS
    while True:
        try:
            fcntl.flock(file, (fcntl.LOCK_EX if to_write else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            break
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise busy(file.name, _LONGEST_WRITE_SECONDS) from None
            time.sleep(_POLL_SECONDS / 10)
    try:
        yield
    finally:
        fcntl.flock(file, fcntl.LOCK_UN)


def wait_for_writer(path: Path, timeout: float) -> None:
    """For a reader, who may be unable to lock, and must not leave a lock file that shuts the owner out."""
    if os.path.exists(beside(path, ".lock")):
        with suppress(Refusal), locked(path, timeout):
            pass


def draft_of(path: Path) -> Path:
    """Each file has one name for its draft, so the next writer removes what a killed one left."""
    return path.with_name(f".payload-fx-{sha256(os.fsencode(path.name)).hexdigest()[:16]}.tmp")


@contextmanager
def replacing(
    path: Path, *, private: bool, then: Callable[[], None] | None = None
) -> Iterator[Callable[[bytes | Iterable[bytes]], None]]:
    """Gives a function that writes the file's next content, which takes its place whole or not at all.

    The draft is opened at once, so that a bad destination shows before other work.
    `then` is called once the content is in place, before another writer can begin.
    """
    existing = None if private or not path.exists() else path.stat()
    draft, mode = draft_of(path), OWNER_ONLY if private or existing else 0o666
    with _releasing(_acquired(draft, _LONGEST_WRITE_SECONDS, path), tidy=True):
        try:
            draft.unlink(missing_ok=True)
            with _drafting(draft, mode) as descriptor:
                yield partial(_write_all, descriptor)
            if existing:
                _inherit(draft, existing)
            draft.replace(path)
        finally:
            with suppress(OSError):
                draft.unlink()
        sync_folder(path.parent)
        if then is not None:
            then()


@contextmanager
def _drafting(draft: Path, mode: int) -> Iterator[int]:
    """On Linux a draft has no name until it is whole, so a writer that is killed meanwhile leaves nothing."""
    with ExitStack() as stack:
        try:
            open_files = os.open("/proc/self/fd", os.O_RDONLY)
            stack.callback(os.close, open_files)
            unnamed = os.open(draft.parent, os.O_TMPFILE | os.O_WRONLY, mode)
            stack.callback(os.close, unnamed)
        except (AttributeError, OSError):  # Other systems lack it, and so do some file systems.
            unnamed = None
        if unnamed is None:
            yield stack.enter_context(open(draft, "xb", opener=partial(os.open, mode=mode))).fileno()
        else:
            yield unnamed
            os.link(str(unnamed), draft, src_dir_fd=open_files)
            os.fsync(unnamed)  # Its count of links must be on the disk before the folder names it.


def create(path: Path, data: bytes) -> None:
    with open(path, "xb", opener=partial(os.open, mode=OWNER_ONLY)) as file:
        _write_all(file.fileno(), data)
    sync_folder(path.parent)


def _inherit(path: Path, original: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, and anyone may keep a group that they belong to.
        for owner, group in ((-1, original.st_gid), (original.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    path.chmod(stat.S_IMODE(original.st_mode))


@contextmanager
def _ending_at(path: Path, size: int) -> Iterator[BinaryIO]:
    with open(path, "r+b", buffering=0) as file, steady(file, to_write=True):
        if file.seek(0, os.SEEK_END) != size:
            raise Refusal("ledger_changed", "the file was changed by a writer that did not hold its lock")
        yield file


def append(path: Path, size: int, data: bytes) -> None:
    """Write at the end of a file of this size, or leave it as it was."""
    with _ending_at(path, size) as file:
        try:
            _write_all(file.fileno(), data)
        except BaseException:
            # If this fails too, the next writer finds a torn line.
            with suppress(OSError):
                file.truncate(size)
            raise


def set_aside(path: Path, offset: int, torn: bytes) -> Path:
    """Move a torn last line to a file of its own. It is safe there before the ledger loses it."""
    aside = next(name for n in count(1) if not os.path.lexists(name := beside(path, f".torn-{n}")))
    with _ending_at(path, offset + len(torn)) as file:
        with replacing(aside, private=True) as write:
            write(torn)
        file.truncate(offset)
    return aside


def beside(path: Path, suffix: str) -> Path:
    return path.with_name(path.name + suffix)


def _write_all(descriptor: int, data: bytes | Iterable[bytes]) -> None:
    for part in [data] if isinstance(data, bytes) else data:
        rest = memoryview(part)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    os.fsync(descriptor)


def sync_folder(folder: Path) -> None:
    # A folder that may be written to and not read cannot be opened.
    if os.name == "posix" and os.access(folder, os.R_OK):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            # Some file systems cannot sync a folder. The file is in place, and nothing more can be done.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)
