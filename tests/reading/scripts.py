"""Short ways to write an agent's replies."""

import json

import payload_fx as fx
from payload_fx.session import Session

EVERYTHING = {"read": ["*"], "write": ["*"]}


def op(name, path, value=None):
    return {"op": name, "path": path, "value_json": json.dumps(value)}


def reply(*operations):
    return {"reasoning": "As asked.", "operations": list(operations)}


def team(payload, policy=EVERYTHING, **options):
    """A session, an agent, and a function by which someone else changes the payload."""
    session = Session.open(payload).unwrap()

    def other(*patch):
        agent = session.agent(EVERYTHING, form="json-patch", analysis=None).unwrap()
        assert agent.change(list(patch)).unwrap().complete

    return session, session.agent(policy, analysis=None, **options).unwrap(), other


def plain(session, key):
    return fx.thaw(session.payload[key])
