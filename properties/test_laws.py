"""The laws that `payload_fx.testing` offers to users, on generated policies and payloads."""

import pytest

from payload_fx.testing import LAWS

# A law passes with nothing tested unless its cases reach these.
EXERCISED = {
    "path round trip": {"quoted", "bare"},
    "diff, patch": {"add", "update", "delete"},
    "undo": {"add", "update", "delete"},
    "scope, unscope": {"keys"},
    "scoped request": {"accepted"},
    "deep merge": {"associative"},
    "repair": {"repaired"},
    "purity": {"answered", "refused"},
    "default deny": {"blocked"},
    "rule order": {"accepted", "blocked"},
    "integrity": {"accepted", "blocked", "conflict"},
    "operations": {"add", "update", "delete", "blocked"},
    "accounting": {"accepted", "blocked", "conflict"},
    "secrecy": {"accepted", "blocked", "conflict", "withheld", "value", "key", "list", "shape"},
    "view": {"whole", "narrowed"},
    "get, put": {"fresh", "stale"},
    "put, get": {"accepted"},
    "hidden data": {"accepted", "blocked"},
    "put, put": {"accepted"},
    "commuting": {"accepted", "conflict"},
    "schema": {"accepted"},
    "rules": {"judged"},
    "masks": {"masked", "accepted", "blocked"},
}


@pytest.mark.parametrize("name", LAWS)
def test_law(name):
    seen = LAWS[name].run()
    # Hypothesis mixes in constants from the modules that are loaded, so even seeded runs differ.
    if not EXERCISED[name] <= seen.keys():
        seen += LAWS[name].run(examples=3000)
    assert EXERCISED[name] <= seen.keys()
