import pytest

import payload_fx as fx


def wider(policy, baseline):
    return [(example.kind, example.path) for example in fx.widening(policy, baseline).unwrap()]


def after(policy, payload, request):
    outcome = fx.hand_back(fx.hand_off(payload, policy).unwrap(), request)
    return outcome.map(lambda found: fx.thaw(found.payload)).value_or("refused")


@pytest.mark.parametrize(
    ("policy", "baseline", "expected"),
    [
        ({"read": ["a.*"]}, {"read": ["a"]}, []),
        ({"read": ["*.**.a"]}, {"read": ["**.*.a"]}, []),
        ({"read": ["*", "!a.ssn"]}, {"read": ["*", "!**.ssn"]}, [("read", "ssn")]),
        ({"read": ["a.*.b"]}, {"read": ["a[*].b"]}, [("read", "a.other.b")]),
        ({"read": ["a[0].b"]}, {"read": ["a[*].b"]}, [("read", 'a["0"].b')]),
        ({"write": ["a"]}, {"write": ["a:add", "a:update"]}, [("delete", "a")]),
        ({"read": ["*"], "scope": "/a"}, {"read": ["a"]}, []),
        ({"write": ["a"]}, {"write": ["a"], "scope": "/a"}, [("delete", "a")]),
        ({"write": ["a[0]:add"]}, {"write": ["a"], "scope": "/a/0"}, [("add", "a[0]")]),
        ({"read": ["a"]}, {"read": ["*"], "scope": "/a/b"}, [("read", "a")]),
        ({"write": ["a"]}, {"write": ["a"], "schema": {"type": "object"}}, [("schema", "")]),
        ({"read": ["a"]}, {"read": ["a"], "schema": {"type": "object"}}, []),
    ],
)
def test_examples(policy, baseline, expected):
    assert wider(policy, baseline) == expected


def test_dropping_an_exclusion_on_add_widens_an_update():
    new, old = {"read": ["*"], "write": ["a:update"]}, {"read": ["*"], "write": ["a:update", "!a.x:add"]}
    assert wider(new, old) == [("fill", "a.x")]
    request = {"replaceElements": {"a": {"x": 1}}}
    assert [after(policy, {"a": 0}, request) for policy in (new, old)] == [{"a": {"x": 1}}, {"a": {}}]


def test_dropping_a_numbered_exclusion_lets_items_shift():
    new, old = {"read": ["*"], "write": ["a:delete"]}, {"read": ["*"], "write": ["a", "!a[1]:update"]}
    assert wider(new, old) == [("shift", "a[1]")]
    request = {"removeElements": {"a": ["__DELETE__"]}}
    assert [after(policy, {"a": [1, 2]}, request) for policy in (new, old)] == [{"a": [2]}, {"a": [1, 2]}]


def test_the_bound_is_a_failure_and_never_a_guess():
    tangled = {"read": ["**.a" + ".*" * 20 + ".b"]}
    assert fx.widening(tangled, tangled, max_steps=2000).failure().code == "too_complex"
    chains = [{"read": [".".join(["**", key] * 20)]} for key in "ab"]
    assert fx.narrow(*chains, max_steps=2000).failure().code == "too_complex"
    assert fx.widening({}, {}, max_steps=0).failure().code == "bad_option"


@pytest.mark.parametrize(
    ("own", "parents", "expected"),
    [
        (["*"], ["a", "!a.b"], ["a", "!a.b"]),
        (["a:add,update"], ["*.b:update,delete"], ["a.b:update"]),
        (["a"], ["b"], []),
        (["a"], ["**.b"], ["a.**.b"]),
        (["*.*.*"], ["a"], ["a.*.*"]),
        (["a", "a.b"], ["*"], ["a"]),
        (["a[0]"], ["a[*].b"], ["a[0].b", '!a["0"].b']),
        (["a[0]"], ["a.*.b"], ["a[0].b"]),
    ],
)
def test_narrowed_patterns(own, parents, expected):
    assert list(fx.narrow({"write": own}, {"write": parents}).unwrap().write) == expected


def test_the_deeper_scope_and_the_parents_keys_win():
    child = {"agent": "child", "keys": {"a.items": "name", "a.tags": "id"}}
    narrowed = fx.narrow(child, {"agent": "parent", "scope": "/a", "keys": {"a.items": "sku"}}).unwrap()
    assert (narrowed.agent, narrowed.scope) == ("child", "/a")
    assert fx.thaw(narrowed.keys) == {"a.items": "sku", "a.tags": "id"}
    assert fx.narrow({"scope": "a/b"}, {"scope": "/a"}).unwrap().scope == "a/b"
    assert fx.narrow({"scope": "/b"}, {"scope": "/a"}).failure().code == "bad_scope"


def bounded(**bounds):
    schema = {"$defs": {"n": bounds}, "properties": {"n": {"$ref": "#/$defs/n"}}}
    return {"read": ["*"], "write": ["*"], "schema": schema}


def test_both_schemas_hold_with_their_references():
    child, parent = bounded(minimum=1), bounded(maximum=5)
    narrowed = fx.narrow(child, parent).unwrap()
    results = [after(narrowed, {"n": 2}, {"updateElements": {"n": n}}) for n in (0, 3, 6)]
    assert results == ["refused", {"n": 3}, "refused"]
    assert wider(narrowed, parent) == wider(narrowed, child) == []
    assert wider(fx.narrow(bounded(multipleOf=2), narrowed).unwrap(), parent) == []


def test_a_schema_is_never_dropped():
    assert fx.narrow({"scope": "/n"}, bounded(maximum=5)).failure().code == "bad_policy"
    assert fx.narrow({}, {"schema": False}).unwrap().schema is False
    one, other = ({"schema": {"$id": "urn:x", "minimum": n}} for n in (1, 2))
    assert fx.narrow(one, other).failure().code == "bad_policy"
