"""From what a user names, a path or a database URL, to a store."""

import os
from typing import TypeAlias

from payload_fx.problems import Refusal, total
from payload_fx.store.disk import resolved_path
from payload_fx.store.file import FileStore
from payload_fx.store.memory import MemoryStore
from payload_fx.store.protocol import Store, checked_timeout
from payload_fx.store.urls import is_url, without_password

__all__ = ["Where", "is_url", "open_store", "without_password"]

Where: TypeAlias = str | os.PathLike[str] | Store | None


@total
def open_store(where: Where, *, timeout: float = 60) -> Store:
    """The store that a file's path or a database URL names, or a new one in memory for `None`.

    Nothing is read or created yet. `timeout` is the seconds to wait for another writer.
    It fails with `bad_option`, also for a URL without the extra `sql`.

    >>> open_store(None).unwrap().ids()
    []
    """
    checked_timeout(timeout)
    if where is None:
        return MemoryStore(timeout=timeout)
    if isinstance(where, Store):
        return where
    if not isinstance(where, str | os.PathLike):
        cause = f"`store` is a file's path, a database URL, a Store or None, not {type(where).__name__}"
        raise Refusal("bad_option", cause)
    if not is_url(name := os.fsdecode(where)):
        return FileStore(resolved_path(name), timeout=timeout)
    try:
        from payload_fx.store.sql import SqlStore
    except ImportError as error:
        raise Refusal("bad_option", f"a database needs the extra `sql`, which brings {error.name}") from None
    return SqlStore(name, timeout=timeout).checked()
