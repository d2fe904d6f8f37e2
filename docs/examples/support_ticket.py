"""A triage agent works on a support ticket. It oversteps once, and shortens a text without meaning to."""

from datetime import UTC, datetime
from pathlib import Path

import payload_fx as fx
from payload_fx.deciders import by_keywords

DATA = Path(__file__).parent / "support"


def load(name: str) -> fx.Json:
    return fx.loads((DATA / name).read_bytes()).unwrap()


ledger = fx.start_ledger(load("payload.json"), at=datetime.now(UTC)).unwrap()
handoff = fx.hand_off(ledger.payload, load("policy.json")).unwrap()
print("What the agent is shown:", fx.dumps(handoff.view, indent=2), sep="\n")

# A real agent would be called here, with the view. This reply is a recorded one.
program = fx.turn(ledger, handoff, load("reply.json"))
ledger, outcome = fx.run(program, fx.Handler(decide=by_keywords)).unwrap()

print("\nWhat the host logs:", fx.render(outcome, verbose=True), sep="\n")
print("\nWhat the agent is told:", outcome.receipt, sep="\n")
