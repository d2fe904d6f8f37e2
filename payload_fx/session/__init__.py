"""`Session`: one stored ledger, the agents that work on its payload, and the people who approve."""

from payload_fx.session.agent import Agent
from payload_fx.session.session import Session
from payload_fx.session.waiting import Waiting

__all__ = ["Agent", "Session", "Waiting"]
