"""What an agent is shown, and how places are named to it."""

import json
from functools import cache

import pytest

import payload_fx as fx
from payload_fx.access.disclosure import Disclosure
from payload_fx.access.policy import guard_of
from payload_fx.paths.patterns import parse_pattern
from properties import model

RECORD = {"b": 1, "a": {"x": 1, "y": 2}, "s": "secret"}
SHAPES = {
    "small": [RECORD, {"a": 1}, {"s": 1}, {"a": {}, "b": []}, 1, [RECORD, 2], [], {}],
    "scalars": list(range(40)),
    "long": [RECORD] * 16 + [{"s": 1}] * 16 + [{"a": 1}] * 16 + [1] * 16 + [RECORD] * 3,
    "plain": [{"a": 1}] * 40,
    "wide": {f"k{n}": RECORD if n % 2 else "long " * 60 for n in range(40)} | {"b": 1, "1": 2, "a": RECORD},
    "wide items": [{f"k{n}": n for n in range(40)} | RECORD],
}
READS = [
    "v.*.a",
    "v[*].a v[*].b",
    "v[*].a.x v[*].b",
    "v[*].a v[*].*.x",
    "v[*].none",
    "v[*].none v[*].other",
    "v[*][0]",
    "v[*].a !**.y",
    "v !v[*].**",
    "v !**.s",
    "v !v[*].*.*",
    "v !v.1",
    "v.1 v.0.a v.8 v.40 v.99",
    "v.0.none",
    "v.1 v[*].b",
    "v.a v.k3.b v.b v.1 v.none",
    "**.x",
    " ".join(f"v.k{n}.a **.k{n}.b" for n in range(40)),
]


def plain_view(value, at, patterns):
    """The rules for views, with no short cut."""
    covering = [pattern for pattern in patterns if model.covers(pattern, at)]
    is_covered = bool(covering) and not any(pattern.excludes for pattern in covering)
    if not isinstance(value, dict | list):
        return value if is_covered else fx.ABSENT
    members = value.items() if isinstance(value, dict) else enumerate(value)
    parts = {key: plain_view(part, (*at, key), patterns) for key, part in members}
    present = {key: part for key, part in parts.items() if part is not fx.ABSENT}
    if not (present or is_covered):
        return fx.ABSENT
    return present if isinstance(value, dict) else [present.get(index, {}) for index in parts]


@cache
def expected_view(shape, read):
    view = plain_view({"v": SHAPES[shape]}, (), list(map(parse_pattern, read.split())))
    return {} if view is fx.ABSENT else view


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("read", READS, ids=lambda read: read[:30])
def test_a_view_holds_what_is_covered_in_document_order(shape, read):
    texts, data = read.split(), {"v": SHAPES[shape]}
    expected = expected_view(shape, read)
    payload = fx.freeze(data).unwrap()
    # Twice, since large containers remember their views.
    for _ in range(2):
        view = fx.hand_off(payload, {"read": texts}).unwrap().view
        assert json.dumps(fx.thaw(view)) == json.dumps(expected)
        assert view == fx.freeze(expected).unwrap()
        assert (view is payload) == (expected == data)


def guard(**policy):
    return guard_of(policy, fx.Limits())


PAYLOAD = fx.freeze({"o": {"seen": 1, "h": {"l": [1], "k": {"x": 1}}}, "l": [{"a": 1}, {"b": 1}]}).unwrap()


@pytest.mark.parametrize(
    ("scope", "write", "at", "named"),
    [
        ("", [], ("o", "seen"), ("o.seen", False)),
        ("", [], ("o", "seen", "x"), ("o.seen.x", False)),
        ("", [], ("o", "h"), ("o.h", True)),
        ("", [], ("o", "h", "k", "x"), ("o.h", True)),
        ("", ["o.h.k"], ("o", "h", "k", "x"), ("o.h.k.x", True)),
        ("", ["o.h.k"], ("o", "h", "l", "x"), ("o.h.l", True)),
        ("", ["*"], ("o", "h", "l", 0), ("o.h.l", True)),
        ("", ["*"], ("o", "h", "open"), ("o.h.open", True)),
        ("", [], ("l", 0, "a"), ("l[0].a", False)),
        ("", [], ("l", 1), ("l[1]", True)),
        ("", [], ("l", 2), ("l[2]", False)),
        ("/o", ["o.h.k"], ("o", "h", "l", "x"), ("h.l", True)),
        ("/o", ["o.h.k"], ("o", "h", "k", "x"), ("h.k.x", True)),
        ("/o", [], ("o",), ("", False)),
        ("/o/h/k", [], ("o", "h", "k"), ("", True)),
        ("/o/h/k", [], ("o", "h", "k", "x", "y"), ("x", True)),
        ("/o/h/l", [], ("o", "h", "l", 0), ("", True)),
        ("/o/h/open", [], ("o", "h", "open"), ("", False)),
    ],
)
def test_a_place_is_named_only_as_far_as_the_agent_can_tell(scope, write, at, named):
    rules = guard(read=["o.seen", "o.h.open", "l[*].a"], write=write, scope=scope)
    assert Disclosure(PAYLOAD, rules).name(at) == named


@pytest.mark.parametrize(
    ("at", "hides"),
    [(("o",), False), (("o", "h"), True), (("o", "new"), False), (("new",), True), (("l", 0), True)],
)
def test_whether_a_place_is_hidden(at, hides):
    assert Disclosure(PAYLOAD, guard(read=["o", "!o.h"])).hides(at) is hides


@pytest.mark.parametrize(
    ("scope", "path", "cause"),
    [
        ("/o/seen/x/y", "o.seen.x", "a value that is not an object is in the way"),
        ("/l/2/x", "l[2]", "the list has no such item"),
        ("/l/x", "l.x", "a list has no keys"),
    ],
)
def test_a_scope_that_no_write_could_create(scope, path, cause):
    problem = fx.hand_off(PAYLOAD, {"scope": scope}).failure()
    assert problem == fx.Problem("missing_scope", f"the scope cannot be created: {cause}", path)


@pytest.mark.parametrize("suffix", ["add", "update", "delete"])
def test_an_exclusion_hides_whatever_operations_it_names(suffix):
    handoff = fx.hand_off({"a": 1, "secret": 2}, {"read": ["*", f"!secret:{suffix}"]}).unwrap()
    assert handoff.view == {"a": 1}


def test_a_conflict_at_a_hidden_place_is_not_told():
    handoff = fx.hand_off({"a": 0, "secret": 0}, {"read": ["*", "!secret"], "write": "*"}).unwrap()
    outcome = fx.hand_back(handoff, {"a": 1, "secret": 1}, form="partial", current={"a": 2, "secret": 2})
    assert [(c.path, c.agent_path) for c in outcome.unwrap().conflicts] == [("a", "a"), ("secret", None)]
    assert "secret" not in outcome.unwrap().receipt


def test_a_scope_that_has_shifted_is_looked_at_where_it_is_now():
    rules = guard(read=["l[0]"], scope="/l/0")
    named = [Disclosure(PAYLOAD, rules, ("l", index)).name(("l", index, "b")) for index in (0, 1)]
    assert named == [("b", False), ("b", True)]


def test_a_placeholder_is_not_a_value():
    item = Disclosure(PAYLOAD, guard(read=["l[*].a"])).seen_at(("l", 1))
    assert (item.value, item.blind) == (fx.ABSENT, True)
    assert (item.vacated().value, item.vacated().blind) == (fx.ABSENT, False)


@pytest.mark.parametrize("read", ["*", "l[*].k"])
def test_an_update_finds_its_item_by_the_key_that_the_policy_names(read):
    policy = {"read": read, "write": "*", "keys": {"l": "k"}}
    handoff = fx.hand_off({"l": [{"k": 1}, {"k": 2}]}, policy).unwrap()
    outcome = fx.hand_back(handoff, {"updateElements": {"l": [{"k": 2, "n": 1}]}}).unwrap()
    assert outcome.payload == {"l": [{"k": 1}, {"k": 2, "n": 1}]}
