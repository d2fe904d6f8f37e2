import pytest

import payload_fx as fx

POLICY = {
    "read": ["order", "customer.name", "!**.ssn"],
    "write": ["order.items[*].qty:update", "order.notes", "!order.notes.legal:delete"],
}


@pytest.mark.parametrize(
    ("path", "operation", "reason", "rule", "exceptions"),
    [
        ("order.total", "read", "granted", "order", ("!**.ssn",)),
        ("order.buyer.ssn", "read", "excluded", "!**.ssn", ()),
        ("customer", "read", "not_granted", None, ("customer.name",)),
        ("order.items[3].qty", "update", "granted", "order.items[*].qty:update", ()),
        ("order.items.3.qty", "update", "granted", "order.items[*].qty:update", ()),
        ('order.items["3"].qty', "update", "not_granted", None, ()),
        ("order.items[3].qty", "delete", "not_granted", None, ()),
        ("order.notes", "delete", "granted", "order.notes", ("!order.notes.legal:delete",)),
        ("order.notes.legal", "update", "granted", "order.notes", ()),
        ("order.notes.legal.x", "delete", "excluded", "!order.notes.legal:delete", ()),
    ],
)
def test_verdict_and_rule(path, operation, reason, rule, exceptions):
    found = fx.explain(POLICY, path, operation).unwrap()
    assert (found.reason, found.rule, found.exceptions) == (reason, rule, exceptions)
    assert found.allowed == (reason == "granted")
    assert fx.Explanation.from_json(found.to_json()).unwrap() == found


def test_a_payload_tells_a_key_of_digits_from_an_index():
    found = fx.explain({"read": ["a[*].b"]}, "a.0.b", payload={"a": {"0": {}}}).unwrap()
    assert (found.path, found.allowed) == ('a["0"].b', False)


@pytest.mark.parametrize(("path", "allowed"), [("a[0].b", True), ("a[1]", False), ("a", False), ("", False)])
def test_a_scope_limits_what_is_granted(path, allowed):
    found = fx.explain({"read": ["*"], "scope": "/a/0"}, path).unwrap()
    assert found.reason == ("granted" if allowed else "outside_scope")


@pytest.mark.parametrize(
    ("scope", "path", "barred"),
    [
        (None, "", ["delete"]),
        ("/a", "a", ["delete"]),
        ("/a/0", "a[0]", ["add", "delete"]),
        ("/a/0", 'a["0"]', ["delete"]),
        ("/a", "a[0]", []),
    ],
)
def test_the_scope_itself_cannot_be_deleted_or_inserted(scope, path, barred):
    policy = {"read": ["*"], "write": ["*"], "scope": scope}
    for operation in ("read", "add", "update", "delete"):
        found = fx.explain(policy, path, operation).unwrap()
        assert found.reason == ("is_scope" if operation in barred else "granted")


def test_the_grants_inside_the_scope_are_named():
    found = fx.explain({"write": ["a", "b"], "scope": "/a"}, "a", "delete").unwrap()
    assert (
        str(found)
        == "delete a: denied, since a reply works only inside it, though parts of it are granted by a"
    )


def test_an_exclusion_that_holds_a_later_item_in_place_is_named():
    policy = {"read": ["*", "!a[2].pin"], "write": ["a"]}
    assert fx.explain(policy, "a[0]", "delete").unwrap().exceptions == ("!a[2].pin",)
    assert fx.explain(policy, "a[3]", "delete").unwrap().exceptions == ()


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ((POLICY, "a.*"), "bad_path"),
        ((POLICY, 3), "bad_path"),
        ((POLICY, "a", "remove"), "bad_option"),
        (({"raed": []}, "a"), "bad_policy"),
    ],
)
def test_bad_input(arguments, code):
    assert fx.explain(*arguments).failure().code == code
