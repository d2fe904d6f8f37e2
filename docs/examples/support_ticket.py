"""A triage agent works on a support ticket. It oversteps once, and shortens a text without meaning to."""

from datetime import UTC, datetime
from pathlib import Path

import payload_fx as fx
from payload_fx.deciders import by_keywords

DATA = Path(__file__).parent / "support"


def load(name: str) -> fx.Json:
    return fx.loads((DATA / name).read_bytes()).unwrap()


handoff = fx.hand_off(load("payload.json"), load("policy.json")).unwrap()
print("What the agent is shown:", fx.dumps(handoff.view, indent=2), sep="\n")

# A real agent would be called here, with the view. This reply is a recorded one.
outcome = fx.hand_back(handoff, load("reply.json")).unwrap()

handler = fx.Handler(decide=by_keywords, clock=lambda: datetime.now(UTC))
review = fx.run(fx.review(outcome), handler).unwrap()
settled = fx.settle(outcome, review).unwrap()

print("\nWhat the host logs:", fx.render(settled, verbose=True), sep="\n")
print("\nWhat the agent is told:", settled.receipt, sep="\n")
