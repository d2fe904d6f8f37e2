"""The wordings by which the analyzer knows that a text was cut, and near misses."""

import pytest

import payload_fx as fx

BODY = "Some plain prose that goes on for a while. " * 4


def signals(before, after):
    outcome = fx.apply_agent_change_request({"t": before}, {"updateElements": {"t": after}}).unwrap()
    return [finding.signal for finding in outcome.findings]


@pytest.mark.parametrize(
    "mark",
    ["# ... other methods ...", "// rest of the code", "/* existing code here */", "[sub-items unchanged]"],
)
def test_an_elision(mark):
    assert signals(BODY, f"{BODY}\n{mark}\n") == ["text_elided"]


@pytest.mark.parametrize("text", ["[previous]", "<remaining>", "# existing code is kept in lib/"])
def test_no_elision(text):
    assert signals(BODY, f"{BODY}\n{text}\n") == []


@pytest.mark.parametrize(("old", "new"), [("end.", "(a, b)\netc."), ("a, etc.", "a...")])
def test_a_new_kind_of_cut_ending(old, new):
    assert signals(BODY + old, BODY + new) == ["text_cut_off"]


@pytest.mark.parametrize(("old", "new"), [(BODY[:80], "TBD: later"), (f"[{BODY[:80]}]", "[...]")])
def test_a_placeholder(old, new):
    assert signals(old, new) == ["text_placeholder"]


def test_a_long_to_do_can_be_reworded():
    assert signals(f"TODO: {BODY}", f"TODO: first, {BODY}") == []
