"""The real matcher, view and gate agree with the slow model."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.access.gate import Proposal, judge
from payload_fx.paths.matcher import Rules
from payload_fx.paths.patterns import OPERATIONS, Pattern
from payload_fx.problems import format_path
from payload_fx.testing import patterns, payloads
from payload_fx.testing.plain import get, places, plain
from payload_fx.testing.responses import changed
from payload_fx.testing.strategies import Setting, any_settings
from properties import model
from properties.model import parsed


@given(st.data())
def test_matcher(data):
    payload = data.draw(payloads())
    rules = parsed(data.draw(st.lists(patterns(payload) | patterns(), min_size=1, max_size=5)))
    root = Rules(rules).root
    everywhere = [(*at, *beyond) for at, _ in places(payload) for beyond in ((), (0,), ("0",), ("a",))]
    for at in everywhere:
        assert [bool(Rules([Pattern(rule.parts)]).root.at(at).allowed) for rule in rules] == [
            model.covers(rule, at) for rule in rules
        ]
        for operation in OPERATIONS.values():
            is_allowed = model.allowed(rules, at, operation)
            assert bool(root.at(at).allowed & operation) == is_allowed
            # The masks that let a walk stop early must never promise too much.
            for above in (root.at(at[:depth]) for depth in range(len(at) + 1)):
                assert is_allowed or not above.allowed_throughout & operation
                assert not is_allowed or above.possible & operation


@given(any_settings())
def test_view(setting):
    shown = model.view(parsed(setting.policy.read), get(setting.payload, setting.scope), setting.scope)
    assert repr(setting.view) == repr({} if shown is fx.ABSENT else shown)


def described(edits):
    return [(edit.op, edit.at, plain(edit.after), edit.to) for edit in edits]


def test_gate():
    seen = Counter()

    @settings(max_examples=max(300, settings().max_examples))
    @given(any_settings(), st.data())
    def agrees(setting, data):
        payload, policy = setting.payload, setting.policy
        edits = fx.diff(payload, data.draw(changed(payload).flatmap(changed))).unwrap()
        accepted, denied = judge(setting.handoff.payload, setting.guard, [Proposal(edit) for edit in edits])
        expected = model.gate(payload, parsed(policy.read), parsed(policy.write), described(edits))
        assert repr(described(accepted)) == repr(expected)
        assert bool(denied) == (list(edits) != accepted)
        seen.update([edit.op for edit in accepted] + [denial.reason for denial in denied])

    agrees()
    assert {"add", "update", "delete", "not_granted", "excluded"} <= seen.keys()


@given(st.data())
def test_exclusions_in_other_spellings(data):
    """The view, the gate and the policy tools all read them as the model does."""
    where = st.sampled_from(["/a/b", "a/b", "#/a/b", "$.a.b", "$.l[*].b", "/l/1/b", "l/0", '["/a/b"]', "$.a"])
    rule = st.tuples(st.sampled_from("!!! "), where, st.sampled_from(["", "", ":add", ":update"]))
    rules = ["*", *(text.strip() for text in data.draw(st.lists(rule.map("".join), min_size=1, max_size=3)))]
    payload = {"a": {"b": 1, "c": 2}, "/a/b": 3, "a/b": 4, "$": {"a": {"b": 5}}, "l": [{"b": 6}, {"b": 7}]}
    setting, patterns = Setting(fx.Policy(read=rules, write=rules), payload), parsed(rules)
    assert setting.view == model.view(patterns, payload)
    edits = fx.diff(payload, data.draw(changed(payload))).unwrap()
    accepted, _ = judge(setting.handoff.payload, setting.guard, [Proposal(edit) for edit in edits])
    assert described(accepted) == model.gate(payload, patterns, patterns, described(edits))
    for at, _ in places(payload):
        explained = fx.explain(setting.policy, format_path(at), "update").unwrap()
        assert explained.allowed == model.allowed(patterns, at, OPERATIONS["update"])
    spelled_out = setting.policy.replace(read=[*map(str, patterns)], write=[*map(str, patterns)])
    narrowed = fx.narrow({"read": "*", "write": "*"}, setting.policy).unwrap()
    for other in (spelled_out, narrowed):
        assert (
            fx.widening(other, setting.policy).unwrap() == fx.widening(setting.policy, other).unwrap() == ()
        )


@given(st.data())
def test_gate_on_numbered_rules(data):
    """Shifts and half-admitted lists are too rare among all payloads, so they get a search of their own."""
    where = st.sampled_from(["l", "l[0]", "l[1]", "l[2]", "l[3]", "l[1].a", "l[*].a", "**.2", "*"])
    rule = st.tuples(
        st.sampled_from(["", "", "!"]), where, st.sampled_from(["", ":add", ":update", ":delete"])
    )
    read, write = (data.draw(st.lists(rule.map("".join), max_size=size)) for size in (1, 4))
    items = st.lists(st.integers(0, 4), unique=True).map(lambda ids: [{"id": n, "a": n} for n in ids])
    documents = st.one_of(items, items, items, st.sampled_from([None, 1])).map(lambda value: {"l": value})
    before = data.draw(documents | st.just({}))
    edits = fx.diff(before, data.draw(documents)).unwrap()
    guard = Setting(fx.Policy(read=read, write=write), before).guard
    accepted, _ = judge(fx.freeze(before).unwrap(), guard, [Proposal(edit) for edit in edits])
    assert described(accepted) == model.gate(before, parsed(read), parsed(write), described(edits))
