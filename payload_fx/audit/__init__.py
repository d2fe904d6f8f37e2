"""For an auditor: questions about a stored ledger, signed heads, and copying format 1 into format 2."""

from payload_fx.audit.filters import Filters
from payload_fx.audit.questions import Audit, list_ledgers
from payload_fx.audit.signing import SignedHead, new_keys, sign_head
from payload_fx.audit.upgrading import upgrade
from payload_fx.ledger.sightings import Sighting

__all__ = ["Audit", "Filters", "Sighting", "SignedHead", "list_ledgers", "new_keys", "sign_head", "upgrade"]
