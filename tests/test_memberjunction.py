"""MemberJunction's own agents on our library, and its PayloadManager beside ours.

The tests of the peer need `PAYLOAD_FX_MJ_DIR`; docs/memberjunction.md says how to set it up.
"""

import json
import os
import re
from pathlib import Path

import pytest

import payload_fx as fx
from tests.memberjunction_peer import ask, translate

ROOT = Path(__file__).parent.parent
REAL = ROOT.parent / "shared" / "outside" / "memberjunction"
PEER = os.environ.get("PAYLOAD_FX_MJ_DIR")
MARKETING = ["Copywriter", "SEO AIEO Specialist", "Editor", "Brand Guardian", "Publisher"]

needs_peer = pytest.mark.skipif(not PEER, reason="PAYLOAD_FX_MJ_DIR does not name MemberJunction's package")


def real(name):
    if not REAL.is_dir():
        pytest.skip("MemberJunction's agents are not beside this checkout")
    return json.loads((REAL / name).read_text(encoding="utf-8"))


@pytest.fixture
def payload():
    return real("marketing_payload.json")


def marketing_agent(name):
    return next(record for record in real("agents.json") if record["Name"] == f"{name} Agent")


def lend(payload, record):
    return fx.hand_off(payload, fx.Policy.from_memberjunction(record).unwrap()).unwrap()


def leaves(value, at=()):
    if not (isinstance(value, dict | list) and value):
        return {at: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {place: leaf for key, part in parts for place, leaf in leaves(part, (*at, key)).items()}


def is_under(at, paths):
    """These agents' paths are plain keys, some with `.*` at the end, so no matcher is needed."""
    starts = [tuple(path.removesuffix(".*").split(".")) for path in paths]
    return any(at[: len(start)] == start for start in starts)


def edited(value):
    if isinstance(value, dict):
        return {key: edited(part) for key, part in value.items()}
    return [edited(item) for item in value] if isinstance(value, list) else f"{value} (edited)"


@pytest.mark.parametrize("role", ["sub_agent", "self"])
def test_all_shipped_policies_load(role):
    records = real("agents.json")
    names = [fx.Policy.from_memberjunction(record, role=role).unwrap().agent for record in records]
    assert names == [record["Name"] for record in records]
    assert len(names) == 28


@pytest.mark.parametrize("name", MARKETING)
def test_each_agent_sees_what_its_policy_means(payload, name):
    record = marketing_agent(name)
    view = fx.thaw(lend(payload, record).view)
    paths = record["PayloadDownstreamPaths"]
    assert leaves(view) == {at: leaf for at, leaf in leaves(payload).items() if is_under(at, paths)}
    assert view["iterations"] == payload["iterations"] != []


@pytest.mark.parametrize("form", ["whole", "partial"])
@pytest.mark.parametrize("name", MARKETING)
def test_an_untouched_view_changes_nothing(payload, name, form):
    handoff = lend(payload, marketing_agent(name))
    outcome = fx.hand_back(handoff, fx.thaw(handoff.view), form=form).unwrap()
    assert (outcome.edits, outcome.blocked, fx.thaw(outcome.payload)) == ((), (), payload)


@pytest.mark.parametrize("form", ["whole", "partial", "request"])
@pytest.mark.parametrize("name", MARKETING)
def test_an_edit_to_every_leaf_seen_lands_where_the_policy_allows(payload, name, form):
    record = marketing_agent(name)
    handoff = lend(payload, record)
    reply = edited(fx.thaw(handoff.view))
    outcome = fx.hand_back(handoff, {"updateElements": reply} if form == "request" else reply, form=form)
    sent, paths = leaves(reply), record["PayloadUpstreamPaths"]
    expected = leaves(payload) | {at: leaf for at, leaf in sent.items() if is_under(at, paths)}
    assert leaves(fx.thaw(outcome.unwrap().payload)) == expected != leaves(payload)
    blocked = [entry.edit.at for entry in outcome.unwrap().blocked]
    for at in (at for at, leaf in sent.items() if leaf != expected[at]):
        assert any(at[: len(start)] == start for start in blocked)


@pytest.mark.parametrize("name", MARKETING)
def test_an_edit_to_every_leaf_of_the_payload_lands_where_the_policy_allows(payload, name):
    paths = marketing_agent(name)["PayloadUpstreamPaths"]
    outcome = fx.merge_upstream_payload(payload, edited(payload), paths).unwrap()
    allowed = {at: leaf for at, leaf in leaves(edited(payload)).items() if is_under(at, paths)}
    assert leaves(fx.thaw(outcome.payload)) == leaves(payload) | allowed


@pytest.mark.parametrize("form", ["whole", "partial"])
def test_the_publishers_unreadable_section_survives(payload, form):
    handoff = lend(payload, marketing_agent("Publisher"))
    assert "publisher" not in handoff.view
    reply = fx.thaw(handoff.view) | {"publisher": {"url": "/launch"}}
    outcome = fx.hand_back(handoff, reply, form=form).unwrap()
    assert fx.thaw(outcome.payload)["publisher"] == payload["publisher"] | {"url": "/launch"}


def test_a_scope_is_under_a_sub_agents_paths_and_above_its_own():
    record = {
        "PayloadScope": "/a",
        "PayloadDownstreamPaths": '["a.x"]',
        "PayloadUpstreamPaths": [],
        "PayloadSelfWritePaths": '["y:add", "!y.z"]',
    }
    as_sub_agent, as_itself = (fx.Policy.from_memberjunction(record, role=r) for r in ("sub_agent", "self"))
    assert as_sub_agent.unwrap() == fx.Policy(read=["a.x"], scope="/a")
    assert as_itself.unwrap() == fx.Policy(read=["a.*"], write=["a.y:add", "!a.y.z"], scope="/a")


@pytest.mark.parametrize(
    "record",
    [
        {"Name": "a", "PayloadUpstreamPaths": '["a",'},
        {"Name": "a", "PayloadUpstreamPaths": "a"},
        {"Name": "a", "PayloadUpstreamPaths": ""},
        {"Name": "a", "PayloadUpstreamPaths": [1]},
        {"Name": "a", "payloadUpstreamPaths": []},
        {"Name": "a", "payload_scope": "/a"},
        {"fields": {"Name": "a"}},
        None,
    ],
)
def test_an_unreadable_record_grants_nothing(record):
    assert fx.Policy.from_memberjunction(record).failure().code == "bad_policy"


CALLS = {
    "extract": "extract_downstream_payload",
    "merge": "merge_upstream_payload",
    "apply": "apply_agent_change_request",
    "sub-agent": "apply_sub_agent_change_request",
    "scope": "apply_payload_scope",
    "transform": "transform_change_request_paths",
    "strays": "auto_correct_stray_keys",
    "deep-merge": "deep_merge",
}
PAGE = (ROOT / "docs" / "memberjunction.md").read_text(encoding="utf-8")
ROWS = re.findall(rf"^\| ({'|'.join(CALLS)}) \| `(.+?)` \| `(.+?)` \| `?(.+?)`? \|", PAGE, re.MULTILINE)


def call_in(name, written):
    arguments = json.loads(f"[{written}]")
    options = {"allowed_paths": arguments.pop()} if name == "apply" and len(arguments) == 3 else {}
    return CALLS[name], arguments, options


def plain(value):
    if isinstance(value, fx.ChangeRequest):
        return value.to_json()
    return fx.thaw(value.payload if isinstance(value, fx.Outcome) else value)


@pytest.mark.parametrize("key", ["__proto__", "constructor", "prototype"])
def test_the_keys_that_javascript_treats_specially_are_ordinary(key):
    request = {"newElements": {key: {"x": 1}, "a": {key: 1}}}
    outcome = fx.apply_agent_change_request({"a": {}}, request).unwrap()
    assert (plain(outcome), outcome.notes) == ({"a": {key: 1}, key: {"x": 1}}, ())
    assert plain(fx.extract_downstream_payload(outcome.payload, [key]).unwrap()) == {key: {"x": 1}}
    guarded = fx.apply_agent_change_request({"a": {}}, request, allowed_paths=["*", f"!**.{key}"]).unwrap()
    assert plain(guarded) == {"a": {}}


def test_every_documented_difference_is_read():
    assert len(ROWS) == len(re.findall(rf"^\| ({'|'.join(CALLS)}) \|", PAGE, re.MULTILINE)) > 0


@pytest.mark.parametrize(("name", "written", "theirs", "ours"), ROWS)
def test_our_side_of_each_documented_difference(name, written, theirs, ours):
    call, arguments, options = call_in(name, written)
    found = getattr(fx, call)(*arguments, **options).map(plain).value_or("Failure")
    assert found == (ours if ours == "Failure" else json.loads(ours)) != json.loads(theirs)


@needs_peer
def test_their_side_of_each_documented_difference():
    answers = ask(PEER, [translate(*call_in(name, written)) for name, written, _, _ in ROWS])
    for (name, written, theirs, _), answer in zip(ROWS, answers, strict=True):
        found = answer["value"]["result"] if name in ("merge", "apply", "sub-agent") else answer["value"]
        assert found == json.loads(theirs), written


TEXT = "A sentence of some length. " * 30
FLAGGED = [
    ({"t": TEXT}, {"updateElements": {"t": "Short."}}, ["content_truncation"], ["content_truncation"]),
    ({"t": TEXT}, {"updateElements": {"t": ""}}, [], ["content_truncation"]),
    ({"t": "One."}, {"updateElements": {"t": "Two. [rest unchanged]"}}, [], ["pattern_anomaly"]),
    ({"a": TEXT, "b": 1, "c": 1}, {"removeElements": {"a": "__DELETE__"}}, [], ["key_removal"]),
    ({"o": {"a": 1}}, {"updateElements": {"o": None}}, [], ["type_change"]),
    ({"l": [{"id": "a"}]}, {"updateElements": {"l": [{"id": "c"}]}}, [], ["unintended_overwrite"]),
    ({"l": [{"t": TEXT}, {"t": "b"}]}, {"removeElements": {"l": ["__DELETE__"]}}, ["content_truncation"], []),
]


@needs_peer
def test_the_documented_differences_in_findings():
    answers = ask(PEER, [translate("apply_agent_change_request", row[:2], {}) for row in FLAGGED])
    for (before, request, theirs, ours), answer in zip(FLAGGED, answers, strict=True):
        assert [warning["type"] for warning in answer["value"]["analysis"]["warnings"]] == theirs
        assert [
            each.kind for each in fx.apply_agent_change_request(before, request).unwrap().findings
        ] == ours


@needs_peer
def test_the_documented_differences_in_counts():
    calls = [
        ("apply_agent_change_request", [{"a": 1}, {"updateElements": {"a": 1}}], {}),
        ("apply_sub_agent_change_request", [{"a": 1}, {"updateElements": {"a": 2}}, ["b"]], {}),
        ("merge_upstream_payload", [{"a": None}, {"a": 1}, ["a"]], {}),
        ("apply_agent_change_request", [{"l": [1, 2, 3]}, {"replaceElements": {"l": [2]}}], {}),
    ]
    theirs = [answer["value"]["applied"] for answer in ask(PEER, [translate(*call) for call in calls])]
    ours = [getattr(fx, call)(*arguments).unwrap().applied.to_json() for call, arguments, _ in calls]
    assert [tuple(counts.values()) for counts in theirs] == [(0, 1, 0), (0, 1, 0), (1, 0, 0), (1, 0, 1)]
    assert [tuple(counts.values()) for counts in ours] == [(0, 0, 0), (0, 0, 0), (0, 1, 0), (0, 0, 2)]


@needs_peer
def test_what_the_peer_does_with_the_publisher(payload):
    record = marketing_agent("Publisher")
    [view] = ask(PEER, [["extractDownstreamPayload", "agent", payload, record["PayloadDownstreamPaths"]]])
    assert "iterations" not in view["value"]
    reply = view["value"] | {"publisher": {"url": "/launch"}}
    [merged] = ask(PEER, [["mergeUpstreamPayload", "agent", payload, reply, record["PayloadUpstreamPaths"]]])
    left = leaves(merged["value"]["result"]["publisher"])
    assert [leaf for leaf in left.values() if leaf] == ["/launch"]
