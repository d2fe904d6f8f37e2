"""A sample order, and two short ways to hand a payload off and take a reply back."""

import payload_fx as fx

ALL = ["*"]
PAYLOAD = {"order": {"note": "", "total": 9, "card": "4111"}, "log": ["opened"], "big": {"rows": [1, 2]}}
POLICY = {"agent": "clerk", "read": ["*", "!order.card"], "write": ["order", "log:add", "!order.total"]}
OPEN = {"read": ["*"], "write": ["*"]}


def exchange(reply, policy=POLICY, payload=PAYLOAD, **options):
    return fx.hand_off(payload, policy).bind(fx.step(fx.hand_back, reply, **options))


def hand_back(payload, reply, read=ALL, write=ALL, **options):
    handoff = fx.hand_off(payload, {"read": read, "write": write}).unwrap()
    return fx.hand_back(handoff, reply, **options).unwrap()
