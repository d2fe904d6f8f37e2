"""Who changed what, under which policy, and what was refused: a hash chain that replays to the payload."""

from payload_fx.ledger.audit import payload_at, verify
from payload_fx.ledger.entry import Entry, Head
from payload_fx.ledger.ledger import Ledger, next_entry, record, start_ledger
from payload_fx.ledger.provenance import Change, blame, history
from payload_fx.ledger.undo import revert

__all__ = [
    "Change",
    "Entry",
    "Head",
    "Ledger",
    "blame",
    "history",
    "next_entry",
    "payload_at",
    "record",
    "revert",
    "start_ledger",
    "verify",
]
