"""Where ledgers are kept: in memory, in a JSON Lines file, or in a database (`payload_fx.store.sql`)."""

from payload_fx.ledger.entry import Step
from payload_fx.problems import Refusal
from payload_fx.store.file import FileStore
from payload_fx.store.ledger_file import LedgerFile, Transaction
from payload_fx.store.memory import MemoryStore
from payload_fx.store.opening import open_store
from payload_fx.store.protocol import Store, Writer

__all__ = [
    "FileStore",
    "LedgerFile",
    "MemoryStore",
    "Refusal",
    "Step",
    "Store",
    "Transaction",
    "Writer",
    "open_store",
]
