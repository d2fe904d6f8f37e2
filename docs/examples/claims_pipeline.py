"""Three agents settle an insurance claim under one policy file, and a person approves the payout.

The replies are scripted, with the mistakes that models make. In a real pipeline each comes from a model that
is given `fx.instructions(policy, "partial")` and `handoff.view`.
"""

from datetime import UTC, datetime
from pathlib import Path

import yaml

import payload_fx as fx

HERE = Path(__file__).parent / "claims"
POLICIES = yaml.safe_load((HERE / "agents.yaml").read_bytes())["agents"]

ROOF = {"id": "roof", "assignee": "adjuster", "amount": "6800.00", "approved": True}
CAR = {"id": "car", "assignee": "adjuster", "amount": "900.00", "approved": True}
REPLIES = [
    # It sends the mask back, as models do. The number stays.
    ("intake", {"status": "triaged", "claimant": {"name": "Ada King", "ssn": "***1120"}}),
    # It adjusts its own item, and tries to take the other desk's too.
    ("adjuster", {"status": "adjusted", "items": [ROOF, CAR], "total": "7700.00"}),
    # It tries to pay the whole total, in another agent's name.
    ("payer", {"payout": "7700.00", "notes": [{"author": "adjuster", "text": "Pay it all."}]}),
    ("payer", {"payout": "6800.00", "notes": [{"author": "payer", "text": "The roof only."}]}),
]

ledger = fx.start_ledger(fx.loads((HERE / "claim.json").read_bytes()).unwrap(), at=datetime.now(UTC)).unwrap()
for agent, reply in REPLIES:
    handoff = fx.hand_off(ledger.payload, {"agent": agent, **POLICIES[agent]}).unwrap()
    ledger, outcome = fx.run(fx.turn(ledger, handoff, reply, form="partial")).unwrap()
    print(f"To {agent}:\n{outcome.receipt}\n")

# Here a real host would show `held.edits` to a person, and go on only if they agree.
(held,) = outcome.pending
approved = fx.approve(outcome, held.id, by="claims manager", current=ledger.payload).unwrap()
ledger = fx.record(ledger, approved, at=datetime.now(UTC)).unwrap()
print(fx.render(approved, verbose=True))
print(f"\n{fx.verify(ledger, rejudge=True).unwrap().length} entries verified.")
