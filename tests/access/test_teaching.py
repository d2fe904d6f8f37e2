"""What an agent is taught of its rules, and told of a breach. The words are what is tested here."""

import pytest

import payload_fx as fx
from payload_fx.access.policy import guard_of
from payload_fx.access.sight import is_always_shown, may_be_shown
from payload_fx.access.teaching import lessons
from payload_fx.paths.patterns import parse_pattern
from tests.access.test_gate import add, remove, replace
from tests.forms.replying import EVERYTHING, reply

STEPS = {"steps": {"a": ["b", "c"], "b": ["c"], "c": []}}
EVERY_STEP = 'starts as "a", and may go only from "a" to "b" or "c"; from "b" to "c"'
UNTOLD = "a rule of your policy does not allow this change"
THIRTY = ", ".join(map(str, range(30)))


def guard(**policy):
    return guard_of(EVERYTHING | policy, fx.Limits())


@pytest.mark.parametrize(
    ("terms", "lesson"),
    [
        ({}, "may not change."),
        ({"min": 1, "max": "2.50"}, "must be at least 1 and at most 2.50."),
        ({"equals": {"sum": "l[*].n"}}, "must be equal to the sum of l[*].n."),
        ({"max": {"path": "cap"}}, "must be at most cap."),
        ({"one_of": []}, "may not be set."),
        ({"one_of": ["x", 1, None]}, 'must be "x", 1 or null.'),
        ({"one_of": [*range(30)]}, f"must be {THIRTY.removesuffix(', 29')} or 29."),
        ({"one_of": [*range(31)]}, f"must be {THIRTY} or one of 1 more."),
        (
            {"min": 1, "one_of": [2], "required": True},
            "must be at least 1, and must be 2, and must be given in each new entry.",
        ),
        (STEPS, f"{EVERY_STEP}."),
        ({"steps": {"a": []}, "first": []}, "may not be added, and may not change."),
        ({"else": "ask"}, "may not change. Otherwise the change waits for a person's approval."),
        ({"else": "refuse", "message": "No."}, "may not change. Otherwise the whole reply is refused. No."),
    ],
)
def test_a_rule_is_taught_once_in_words(terms, lesson):
    rules = [{"at": "v", **terms}] * 2
    assert fx.instructions(EVERYTHING | {"rules": rules}).unwrap().splitlines().count(f"- v {lesson}") == 1


def test_a_long_term_is_cut():
    [lesson] = lessons(guard(rules=[{"at": "v", "one_of": ["x" * 500]}]))
    assert 70 < lesson.count("x") < 80


@pytest.mark.parametrize(
    ("at", "policy", "place"),
    [
        ("o", {"scope": "/o"}, "the document"),
        ("o.p.n", {"scope": "/o/p"}, "n"),
        ("*.n", {"scope": "/o"}, "n"),
        ("**.n", {"scope": "/o/p"}, "**.n"),
        ("l[0].n", {"scope": "/l/0"}, "n"),
        ("l[*].n", {"scope": "/l/0"}, "n"),
        ("l[k=1].n", {"scope": "/l/0"}, "n"),
        ("l[1].n", {"scope": "/l/0"}, None),
        ("o", {"scope": "/o/p"}, None),
        ("l[k=1].n", {}, "l[k=1].n"),
        ("l[k=1].n", {"read": ["l.*.n"]}, "for some entries, l.*.n"),
        ("l[k=1].n", {"read": ["l.*.k"]}, None),
    ],
)
def test_a_place_is_named_from_the_scope_and_without_hidden_fields(at, policy, place):
    assert lessons(guard(rules=[{"at": at}], **policy)) == ([f"- {place} may not change."] if place else [])


@pytest.mark.parametrize(
    ("terms", "policy", "step", "told"),
    [
        ({"message": "No\nway."}, {}, replace("/o/v", 9), "No\\nway."),
        ({"max": 1}, {"read": ["cap"]}, replace("/o/v", 9), UNTOLD),
        (
            {"min": 0, "max": {"path": "cap"}},
            {},
            replace("/o/v", 9),
            "o.v must be at least 0 and at most cap (5)",
        ),
        ({"max": {"path": "none"}}, {}, replace("/o/v", 9), "o.v must be at most none"),
        (
            {"max": {"path": "cap"}},
            {"read": ["o"]},
            replace("/o/v", 9),
            "o.v must be at most a limit that you cannot read",
        ),
        ({"max": {"sum": "l[*].n"}}, {}, replace("/o/v", 9), "o.v must be at most the sum of l[*].n (3)"),
        (
            {"max": {"sum": "l[*].n"}},
            {"read": ["o", "l[0]"]},
            replace("/o/v", 9),
            "o.v must be at most the sum of l[*].n",
        ),
        (
            {"max": {"sum": "l[n=1].n"}},
            {"read": ["o", "l[*].n"]},
            replace("/o/v", 9),
            "o.v must be at most the sum of l[n=1].n (1)",
        ),
        (STEPS, {}, replace("/o/v", 9), 'o.v may go from "b" only to "c"'),
        (STEPS, {"scope": "/o"}, replace("/v", 9), 'v may go from "b" only to "c"'),
        (STEPS | {"at": "o.*"}, {}, add("/o/w", 9), f"o.* {EVERY_STEP}"),
        (STEPS | {"at": "o.*"}, {"mask": {"o.v": "all"}}, replace("/o/v", 9), f"o.* {EVERY_STEP}"),
        (STEPS | {"at": "cap"}, {}, replace("/cap", 9), f"cap {EVERY_STEP}"),
        ({"max": 1}, {}, remove("/o/v"), "o.v must be at most 1, and may not be removed"),
        ({}, {}, remove("/o/v"), "o.v may not change"),
    ],
)
def test_a_breach_is_told_with_only_the_values_that_the_agent_may_read(terms, policy, step, told):
    payload = {"o": {"v": "b"}, "cap": 5, "l": [{"n": 1}, {"n": 2}]}
    policy = EVERYTHING | policy | {"rules": [{"at": "o.v", **terms}]}
    line = reply("json-patch", payload, [step], policy).unwrap().receipt.splitlines()[1]
    assert line.partition(": ")[2] == told


@pytest.mark.parametrize(
    ("pattern", "policy", "is_ever", "is_always"),
    [
        ("o.n", {}, True, True),
        ("o.n", {"mask": {"o": "all"}}, False, False),
        ("o.n", {"scope": "/o"}, True, True),
        ("o.n", {"scope": "/l"}, False, False),
        ("*.n", {"scope": "/o"}, True, False),
        ("**.n", {"read": ["o.p.n"]}, True, False),
        ("**.n", {"read": ["**.n"]}, True, True),
        ("**.n", {"read": ["*", "!**.n"]}, False, False),
        ("o.**.n", {"read": ["o.n"]}, True, False),
        ("o.*.n", {"read": ["o._", "o.__", "o[*].n"]}, True, False),
        ("l[*]", {"read": ["l[0]", "l[1]"]}, True, False),
        ("l[*]", {"read": ["l", "!l[0]"]}, True, False),
        ("l[*]", {"read": ["l", "!l.key"]}, True, True),
        ("l[0].n", {"read": ["l[k=1]"]}, True, False),
        ("l[*].n", {"read": ["l[k=1]"]}, True, False),
        ("l[k=1].n", {"read": ["l[k=1]"]}, True, True),
        ("l[k=1,j=2].n", {"read": ["l[k=1]"]}, True, True),
        ("l[k=1].n", {"read": ["l[k=1,j=2]"]}, True, False),
        ("l[k=1].n", {"read": ["l", "!l[k=1]"]}, False, False),
        ("l[k=1].n", {"read": ["l[*]"]}, True, True),
        ("o[k=1].n", {"read": ["o[*].k", "o[*].n"]}, True, False),
        ("l[k=1].n", {"read": ["l[*].n"]}, True, False),
        ("l[k=1].n", {"read": ["l[*].k"]}, False, False),
        ("l[k=1].n", {"read": ["l[*].k", "l[*].n"]}, True, True),
    ],
)
def test_whether_the_places_of_a_pattern_are_shown(pattern, policy, is_ever, is_always):
    parts, checked = parse_pattern(pattern).parts, guard(**policy)
    assert may_be_shown(parts, checked) is is_ever
    assert is_always_shown(parts, checked, fx.freeze({"l": [], "o": {}}).unwrap()) is is_always


@pytest.mark.parametrize(
    ("count", "end"), [(100, "; k99"), (101, "; k99; and 1 more"), (0, "You may write nothing.")]
)
def test_a_long_list_of_grants_is_cut(count, end):
    assert guard(write=[f"k{n}" for n in range(count)]).what_may_be_written().endswith(end)
