"""The files that a command reads and writes. `-` is standard input."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TypeAlias

from payload_fx.access.policy import Policy
from payload_fx.cli.policy_files import pick_policy, policies_in
from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, about, name_file
from payload_fx.problems import Refusal
from payload_fx.records import unwrap
from payload_fx.store.disk import replacing
from payload_fx.values import DEFAULT_LIMITS, Json, loads

_Texts: TypeAlias = Sequence[str] | None
_STOPPING = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def require_one_stdin(*files: str | None) -> None:
    if files.count(STANDARD_STREAM) > 1:
        raise BadInput("standard input can be read only once; give `-` for one file at most")


def read_bytes(file: str) -> bytes:
    limit = DEFAULT_LIMITS.text_bytes
    with about(file):
        if file != STANDARD_STREAM:
            with open(file, "rb") as stream:
                data = stream.read(limit + 1)
        elif sys.stdin is None:
            raise Refusal("bad_option", "it is closed")
        else:
            data = sys.stdin.buffer.read(limit + 1)
        if len(data) > limit:
            raise Refusal("too_large", f"it is longer than {limit:,} bytes")
    return data


def read_json(file: str) -> Json:
    with about(file):
        return loads(read_bytes(file))


def read_policies(file: str, agent: str | None = None) -> tuple[Policy, ...]:
    """Every policy in a file, checked."""
    with about(file):
        return policies_in(read_bytes(file), file, agent)


def read_policy(
    file: str | None, agent: str | None, read: _Texts = None, write: _Texts = None, scope: str | None = None
) -> Policy:
    """The one policy that a command's options name, from a file or from the options themselves."""
    is_inline = bool(read or write) or scope is not None
    if file is not None and is_inline:
        raise BadInput("give either --policy, or --read, --write and --scope, not both")
    if file is not None:
        with about(file):
            return pick_policy(read_policies(file, agent), agent)
    if not is_inline:
        raise BadInput("no policy was given; give --policy FILE, or --read and --write")
    given = {"agent": agent, "read": _listed(read), "write": _listed(write), "scope": scope}
    for name, value in given.items():
        with about(f"--{name}"):
            unwrap(Policy.from_json({name: value}))
    with about("--read and --write"):
        return unwrap(Policy.from_json(given))


def _listed(options: _Texts) -> list[str]:
    """Each option is one pattern, or a JSON list of them."""
    return [pattern for option in options or () for pattern in Policy(read=option).read]


def is_device(file: str) -> bool:
    """Or a pipe, or a directory: whatever is there and cannot be replaced."""
    return os.path.exists(file) and not os.path.isfile(file)


def save(file: str, text: str, *, private: bool = False) -> None:
    # Stopped halfway, it would leave a draft behind. A pipe has none, and may block.
    with nullcontext() if is_device(file) else signals_held(), staged(file, private=private) as write:
        write(text)


@contextmanager
def signals_held() -> Iterator[Sequence[int]]:
    """Put off a request to stop until the block has ended. A second request is obeyed at once."""
    held: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    usual = {number: signal.getsignal(number) for number in _STOPPING if is_main}

    def hold(number: int, _: object) -> None:
        held.append(number)
        signal.signal(number, usual[number])

    for number in usual:
        signal.signal(number, hold)
    try:
        yield held
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        for number in held:
            signal.raise_signal(number)


@contextmanager
def staged(
    file: str, *, private: bool = False, then: Callable[[], None] | None = None
) -> Iterator[Callable[[str], object]]:
    """Check the destination now, and put what is written in its place at the end."""
    with about(file):
        if is_device(file):
            # A directory is refused here.
            with open(file, "wb") as device:
                yield lambda text: device.write(text.encode(errors="backslashreplace"))
        elif os.path.exists(file) and not os.access(file, os.W_OK):
            raise Refusal("io_error", "permission denied")
        elif not os.path.basename(file):
            raise Refusal("io_error", "this is not the name of a file")
        else:
            # A link stays a link: it is its target that is replaced.
            with replacing(Path(os.path.realpath(file)), private=private, then=then) as write:
                yield lambda text: write(text.encode(errors="backslashreplace"))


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
