"""Writing a file so that a reader finds the old content or the new, and never a part."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from payload_fx.cli.output import STANDARD_STREAM, BadInput, about, name_file

_OWNER_ONLY = 0o600


def save(file: str, text: str, *, private: bool = False) -> None:
    with staged(file, private=private) as draft:
        draft.write(text)


class Draft:
    """The content that will take a file's place."""

    def __init__(self, file: str, descriptor: int) -> None:
        self._file, self._descriptor = file, descriptor

    def write(self, text: str) -> None:
        with about(self._file), open(self._descriptor, "wb", closefd=False) as stream:
            stream.write(text.encode(errors="backslashreplace"))


@contextmanager
def staged(file: str, *, private: bool = False) -> Iterator[Draft]:
    """Open a draft now, so that a bad destination shows before other work, and put it in place last."""
    with about(file):
        existing = _status(file)
    if existing and not stat.S_ISREG(existing.st_mode):
        # A pipe or a device cannot be replaced. A directory is refused here.
        with about(file):
            device = os.open(file, os.O_WRONLY)
        try:
            yield Draft(file, device)
        finally:
            os.close(device)
        return
    if existing and not os.access(file, os.W_OK):
        raise BadInput(f"{name_file(file)}: permission denied")
    if not os.path.basename(file):
        raise BadInput(f"{name_file(file)}: this is not the name of a file")
    # A link stays a link: it is its target that is replaced.
    target = os.path.realpath(file)
    temporary = os.path.join(os.path.dirname(target), f".payload-fx-{secrets.token_hex(8)}.tmp")
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    with about(file):
        descriptor = os.open(temporary, flags, _OWNER_ONLY if private or existing else 0o666)
    try:
        try:
            yield Draft(file, descriptor)
            with about(file):
                os.fsync(descriptor)
        finally:
            os.close(descriptor)
        with about(file):
            if existing and not private:
                _inherit(temporary, existing)
            os.replace(temporary, target)
    finally:
        with suppress(OSError):
            os.unlink(temporary)


def require_apart(output: str | None, kept: str | None, role: str) -> None:
    """An output may replace the payload, but not a file that nothing could bring back."""
    if output is not None and is_same_file(output, kept):
        raise BadInput(f"{name_file(output)}: --output would overwrite {role}")


def is_same_file(one: str | None, other: str | None) -> bool:
    if one is None or other is None or STANDARD_STREAM in (one, other):
        return False
    with suppress(OSError):
        return os.path.samefile(one, other)
    return os.path.realpath(one) == os.path.realpath(other)


def _status(file: str) -> os.stat_result | None:
    try:
        return os.stat(file)
    except FileNotFoundError:
        return None


def _inherit(file: str, original: os.stat_result) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, and anyone may keep a group that they belong to.
        for owner, group in ((-1, original.st_gid), (original.st_uid, -1)):
            with suppress(OSError):
                os.chown(file, owner, group)
    os.chmod(file, stat.S_IMODE(original.st_mode))
