"""Patterns that are written as a JSON Pointer or in JSONPath."""

import pytest

import payload_fx as fx
from payload_fx.access.policy import as_first_released

PAYLOAD = {
    "a": {"b": "SECRET", "c": 1},
    "items": [{"x": "ITEM", "y": 1}],
    "files": {"index.html": "PAGE", "a/b": "SLASH", "it's: ~": "ODD"},
}
SPELLINGS = {
    ("SECRET", "a.b"): "/a/b /a/b/ a/b #/a/b $.a.b $['a']['b'] $[\"a\"].b $..b $.**.b $.*.b $[*].b /*/b **/b",
    (
        "ITEM",
        "items[0].x",
    ): "/items/0/x /items/*/x $.items[0].x $.items[*].x /items[0].x items[*]/x items.0/x",
    ("PAGE", 'files["index.html"]'): "/files/index.html /*/index.html $.files['index.html']",
    ("SLASH", "files.a/b"): "/files/a~1b $.files.a/b",
    ("ODD", 'files["it\'s: ~"]'): "#/files/it's%3A%20~0",
}


def view(payload, *read):
    return fx.thaw(fx.hand_off(payload, {"read": read}).unwrap().view)


@pytest.mark.parametrize(
    ("secret", "path", "place"),
    [(*key, place) for key, places in SPELLINGS.items() for place in places.split()]
    + [("ODD", 'files["it\'s: ~"]', "$.files['it\\'s: ~']")],
)
def test_an_exclusion_hides_and_protects_the_place_that_it_spells(secret, path, place):
    shown = str(view(PAYLOAD, "*", f"!{place}"))
    assert [word for word, _ in SPELLINGS if word not in shown] == [secret]
    policy = fx.Policy(read="*", write=["*", f"! {place}:update"])
    reply = {"operations": [{"op": "set", "path": path, "value_json": "0"}]}
    outcome = fx.hand_back(fx.hand_off(PAYLOAD, policy).unwrap(), reply, form="operations").unwrap()
    assert [(entry.path, entry.rule) for entry in outcome.blocked] == [(path, f"!{place}:update")]
    assert fx.explain(policy, path, "update").unwrap().rule == f"!{place}:update"
    assert fx.check_policies(PAYLOAD, policy).unwrap() == ()


def test_an_exclusion_still_covers_the_literal_key_and_a_quoted_one_nothing_else():
    payload = {"/pets": 1, "pets": 2, "$ref": 3, "ref": 4, "$": 5, "/": 6, "paths": {"/pets": 7, "pets": 8}}
    assert payload.keys() - view(payload, "*", "!/pets").keys() == {"/pets", "pets"}
    assert payload.keys() - view(payload, "*", '!["/pets"]').keys() == {"/pets"}
    for key in ("$ref", "$", "/"):
        assert payload.keys() - view(payload, "*", f"!{key}").keys() == {key}
    assert view(payload, "paths", "!paths./pets") == {"paths": {"pets": 8}}


@pytest.mark.parametrize("root", ["$", "/", "#"])
def test_a_root_with_operations_is_the_whole_payload(root):
    assert not fx.explain({"write": ["*", f"!{root}:delete"]}, "a", "delete").unwrap().allowed


@pytest.mark.parametrize(
    ("grant", "meant"), [("/a/b", "a.b"), ("$.a.b", "a.b"), ("/files/index.html", 'files["index.html"]')]
)
def test_a_grant_is_not_widened_and_the_check_says_what_to_write(grant, meant):
    assert view(PAYLOAD, grant) == {}
    for scope in (None, "/a"):
        (issue,) = fx.check_policies(PAYLOAD, {"read": [grant], "scope": scope}).unwrap()
        assert (issue.kind, issue.message.rpartition("; write ")[2]) == ("matches_nothing", meant)


def test_a_grant_of_a_real_key_is_no_issue():
    assert view({"/pets": 1, "pets": 2}, "/pets") == {"/pets": 1}
    assert fx.check_policies({"/pets": 1, "pets": 2}, {"read": ["/pets"]}).unwrap() == ()


def test_an_exclusion_that_matches_in_no_reading_is_one_issue():
    (issue,) = fx.check_policies(PAYLOAD, {"read": ["*", "!/a/B"]}).unwrap()
    assert (issue.pattern, issue.message.endswith('did you mean "b" for "B"?')) == ("!/a/B", True)


@pytest.mark.parametrize(
    "text", ["!$.a[?(@.b)]", "!$.a[0:2]", "!/a*/b", "!/a/b:c", "!/a[b]/c", "$..b", "/a/*"]
)
def test_what_cannot_be_read_is_refused(text):
    assert fx.Policy.from_json({"read": [text]}).failure().code == "bad_pattern"


def test_the_limits_count_a_pattern_as_it_is_written():
    handoff = fx.hand_off(PAYLOAD, {"read": ["*", "!/a/b"]}, limits=fx.Limits(patterns=2, segments=1))
    assert handoff.unwrap().view["a"] == {"c": 1}


def test_the_table_and_a_memberjunction_scope_read_it_too():
    rows = fx.access_table(PAYLOAD, {"read": ["*", "!/a/b"]}).unwrap().rows
    assert {row.path: row.access[0].read for row in rows}["a.b"] == "none"
    record = {"PayloadScope": "/s", "PayloadSelfReadPaths": ["*", "!$.a.b"]}
    own = fx.Policy.from_memberjunction(record, role="self").unwrap()
    assert fx.hand_off({"s": PAYLOAD}, own).unwrap().view["a"] == {"c": 1}


def test_the_first_release_read_only_the_literal_key():
    policy = fx.Policy(read=["/a", "!/a/b", "!$..b"], write=["!$.a:add"])
    assert as_first_released(policy) == fx.Policy(read=["/a", '!["/a/b"]', "!$..b"], write=['!["$"].a:add'])
    unchanged = fx.Policy(read=["/a", "!$ref", '!["/a/b"]', "!a.0"])
    assert as_first_released(unchanged) is unchanged
