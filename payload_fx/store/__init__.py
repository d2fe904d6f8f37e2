"""A ledger in a JSON Lines file that several processes can append to."""

from payload_fx.ledger.entry import Step
from payload_fx.store.ledger_file import LedgerFile, Transaction

__all__ = ["LedgerFile", "Step", "Transaction"]
