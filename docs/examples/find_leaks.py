"""A support agent's policy leaks, and a hand-written merge has a bug. The harness finds both.

Run it from a clone, with the `testing` extra installed: python docs/examples/find_leaks.py
"""

import payload_fx as fx
from payload_fx.testing import IntentBroken, assert_never_changes, assert_never_sees

CASE = {
    "customer": {
        "tier": "gold",
        "ssn": "000-12-3456",
        "dependents": [{"relation": "child", "ssn": "000-65-4321"}],
    },
    "order": {"status": "open", "total": 129.5, "items": [{"sku": "A-1", "quantity": 2}]},
    "notes": [],
}

# The exclusion was written before customers had dependents.
LEAKY = fx.Policy(read=["customer", "order", "notes", "!customer.ssn"], write=["notes", "order.status"])
MENDED = fx.Policy(read=["customer", "order", "notes", "!**.ssn"], write=["notes", "order.status"])


def merge_by_hand(payload, reply):
    """Merge the agent's document, but never take a total from it."""
    if isinstance(reply.get("order"), dict):
        reply["order"].pop("total", None)
    for key, value in reply.items():
        both_objects = isinstance(value, dict) and isinstance(payload.get(key), dict)
        payload[key] = {**payload[key], **value} if both_objects else value
    return payload


def merge_through_the_gate(payload, reply):
    return fx.merge_upstream_payload(payload, reply, ["*", "!order.total"])


def report(title, assertion, subject, pattern, **options):
    try:
        assertion(CASE, subject, pattern, **options)
    except IntentBroken as broken:
        print(f"{title}: {broken}")
    else:
        print(f"{title}: holds")


if __name__ == "__main__":
    report("leaky policy", assert_never_sees, LEAKY, "**.ssn")
    report("mended policy", assert_never_sees, MENDED, "**.ssn")
    report("merge by hand", assert_never_changes, merge_by_hand, "order.total", form="partial")
    report(
        "merge through the gate", assert_never_changes, merge_through_the_gate, "order.total", form="partial"
    )
