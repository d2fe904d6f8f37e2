"""Test policies and agent code with the strategies and laws that test this library."""

from importlib.util import find_spec

if find_spec("hypothesis") is None:
    advice = 'payload_fx.testing needs the "testing" extra. In a clone, run: pip install ".[testing]"'
    raise ModuleNotFoundError(advice, name="hypothesis")

from payload_fx.testing.feedback import FakeClock, ScriptedDecider, StallingDecider
from payload_fx.testing.law import Law
from payload_fx.testing.laws import LAWS, check_laws
from payload_fx.testing.leaks import assert_never_sees
from payload_fx.testing.responses import replies
from payload_fx.testing.scripts import play
from payload_fx.testing.sequences import assert_always
from payload_fx.testing.strategies import paths, patterns, payloads, policies
from payload_fx.testing.target import IntentBroken
from payload_fx.testing.writes import assert_never_changes

__all__ = [
    "LAWS", "FakeClock", "IntentBroken", "Law", "ScriptedDecider", "StallingDecider", "assert_always",
    "assert_never_changes", "assert_never_sees", "check_laws", "paths", "patterns", "payloads", "play",
    "policies", "replies",
]  # fmt: skip
