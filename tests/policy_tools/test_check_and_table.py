import pytest

import payload_fx as fx

SAMPLE = {
    "customer": {"name": "N", "ssn": "S"},
    "items": [{"sku": "a", "price": 1}, {"sku": "b", "price": 2}],
    "notes": [],
}


def issues(*policies):
    return [(i.kind, i.pattern or i.path) for i in fx.check_policies(SAMPLE, policies).unwrap()]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ({"read": ["*", "!**.ssn"], "write": ["notes.*", "items[*].price"], "keys": {"items": "sku"}}, []),
        ({"read": ["*", "!**.snn"]}, [("matches_nothing", "!**.snn")]),
        ({"read": ["items[2]"]}, [("matches_nothing", "items[2]")]),
        ({"read": ['items["0"]']}, [("matches_nothing", 'items["0"]')]),
        ({"keys": {"itmes": "sku"}}, [("matches_nothing", "itmes")]),
        ({"scope": "/custmer"}, [("matches_nothing", None)]),
        ({"read": ["customer", "customer.name"]}, [("redundant", "customer.name")]),
        ({"read": ["notes", "notes.*"]}, [("redundant", "notes.*")]),
        (
            {"read": ["*"], "write": ["notes:add", "notes:update", "notes:add,update"]},
            [("redundant", "notes:add,update")],
        ),
        ({"read": ["customer.ssn", "!**.ssn"]}, [("wholly_excluded", "customer.ssn")]),
        ({"read": ["*"], "write": ["notes", "!notes:delete"]}, []),
        ({"read": ["name"], "scope": "/customer"}, [("outside_scope", "name")]),
        ({"read": ["*", "!**.ssn"], "write": ["customer"]}, [("write_only", "customer.ssn")]),
        ({"write": ["items[*].price"]}, [("write_only", "items[*].price")]),
    ],
)
def test_issues_of_one_policy(policy, expected):
    assert issues(policy) == expected


@pytest.mark.parametrize(
    ("pattern", "hint"),
    [
        ("customer.SSN", '"ssn" for "SSN"'),
        ("**.pricee", '"price" for'),
        ("items.price", '[*] before "price"'),
    ],
)
def test_hints(pattern, hint):
    [issue] = fx.check_policies(SAMPLE, {"read": [pattern]}).unwrap()
    assert hint in issue.message
    assert fx.PolicyIssue.from_json(issue.to_json()).unwrap() == issue


def test_shared_places_are_named_once_even_if_the_sample_lacks_them():
    policies = [
        {"agent": "a", "read": ["*"], "write": ["items", "summary"]},
        {"agent": "b", "read": ["*"], "write": ["items[*].price", "summary:add"]},
        {"agent": "c", "read": ["*"], "write": ["notes"]},
    ]
    found = fx.check_policies(SAMPLE, policies).unwrap()
    shared = [(issue.path, issue.agents) for issue in found if issue.kind == "shared_write"]
    assert shared == [("items[*].price", ("a", "b")), ("summary", ("a", "b"))]


def test_the_table_opens_only_the_places_that_are_split():
    policies = [{"agent": "a", "read": ["*", "!**.ssn"], "write": ["notes:add"]}, {"read": ["items[1]"]}]
    table = fx.access_table(SAMPLE, policies).unwrap()
    assert table.agents == ("a", "policy 2")
    assert [(row.path, *map(str, row.access)) for row in table.rows] == [
        ("customer", "r---", "----"),
        ("customer.name", "R---", "----"),
        ("customer.ssn", "----", "----"),
        ("items", "R---", "r---"),
        ("items[*]", "R---", "----"),
        ("items[1]", "R---", "R---"),
        ("notes", "RA--", "----"),
    ]
    assert fx.AccessTable.from_json(table.to_json()).unwrap() == table
    assert [row.path for row in fx.access_table(SAMPLE, policies, depth=1).unwrap().rows] == list(SAMPLE)


def test_the_table_grants_no_deletion_or_insertion_of_a_scope():
    policies = [{"read": ["*"], "write": ["*"], "scope": scope} for scope in (None, "/a", "/a/0")]
    rows = fx.access_table({"a": [{"b": 1}]}, policies).unwrap().rows
    assert [(row.path, *map(str, row.access)) for row in rows] == [
        ("a", "RAUD", "RAUd", "raud"),
        ("a[0]", "RAUD", "RAUD", "RaUd"),
    ]


def test_two_policies_with_one_name_both_get_a_column():
    assert fx.access_table(1, [{"agent": "a"}, {"agent": "a"}]).unwrap().agents == ("a", "a (2)")


def test_keys_and_names_cannot_act_on_a_terminal():
    assert "\x1b" not in str(fx.access_table({"\x1b[2J": 1}, {"agent": "\x1b[2J"}).unwrap())


@pytest.mark.parametrize("tool", [fx.check_policies, fx.access_table])
def test_bad_input(tool):
    assert tool(SAMPLE, []).failure().code == "bad_policy"
    assert tool(SAMPLE, "a").failure().code == "bad_policy"
    assert tool(SAMPLE, [{}, {"read": ["a..b"]}]).failure().message.startswith("policy 2: ")


def test_a_long_policy_is_within_the_bound():
    policy = {"read": [f"users.u{number}.name" for number in range(500)]}
    assert fx.check_policies({"users": {f"u{n}": {"name": 1} for n in range(500)}}, policy).unwrap() == ()
