import json

import payload_fx as fx
from payload_fx.session import Session

ALL = {"read": ["*"], "write": ["*"]}
ASKING = {**ALL, "agent": "clerk", "rules": [{"at": "pay", "max": 50, "else": "ask"}]}


def operation(op, path, value=None):
    return {
        "reasoning": "as asked",
        "operations": [{"op": op, "path": path, "value_json": json.dumps(value)}],
    }


def put(path, value):
    return operation("set", path, value)


def opened(where, payload=fx.ABSENT, **options):
    return Session.open(payload, where, **options).unwrap()


def agent_of(session, name="clerk", **options):
    return session.agent({**ALL, "agent": name}, **options).unwrap()


def kinds(session):
    return [entry.kind for entry in session.ledger().unwrap().entries]


def pass_time(session, entries):
    for _ in range(entries):
        session.edit(lambda payload: payload.update(n=payload.get("n", 0) + 1), by="clock").unwrap()
