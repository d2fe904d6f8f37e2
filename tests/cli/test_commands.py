import json
import re
from pathlib import Path

import pytest

import payload_fx as fx
from tests.cli.samples import HOSTILE, PAYLOAD, POLICY, RETITLE, RETITLED, TRESPASS, TRUNCATE, VIEW


def test_the_report_tells_what_changed_was_blocked_repaired_and_suspicious(apply):
    reply = {
        "updateElements": {"draft": {"body": "Tides"}, "billing": {"plan": "gold"}},
        "newElements": {"tags": "moon"},
    }
    status, out, err = apply(reply)
    assert (status, err) == (0, "")
    assert out.startswith("writer: 1 added, 1 updated, 0 deleted; 1 blocked; 1 noted; 1 suspicious\n")
    assert re.findall(r"^(\w+)$", out, re.MULTILINE) == ["Changed", "Blocked", "Repaired", "Suspicious"]
    assert '  + tags[1]       "moon"\n' in out
    assert "  x billing.plan  update: no pattern grants it\n" in out
    assert "  ? draft.body    critical: Content reduced by" in out
    assert json.loads(Path("payload.json").read_text()) == PAYLOAD


def test_json_is_the_outcome_alone(apply):
    outcome = fx.hand_off(PAYLOAD, POLICY).bind(fx.step(fx.hand_back, TRESPASS)).unwrap()
    assert apply(TRESPASS, "--json").json == outcome.to_json()


@pytest.mark.parametrize(("reply", "status"), [(RETITLE, 0), (TRESPASS, 1), (TRUNCATE, 1), ({}, 0)])
def test_check_fails_when_something_was_blocked_or_flagged(apply, reply, status):
    assert apply(reply, "--check").status == status
    assert apply(reply).status == 0


@pytest.mark.parametrize(
    ("form", "reply"),
    [
        ("request", f"Here you go:\n```json\n{json.dumps(RETITLE)}\n```\nAnything else?"),
        ("request", json.dumps(RETITLE, indent=1).replace("\n", "\r\n").encode("utf-16")),
        ("whole", {**VIEW, "draft": RETITLED["draft"]}),
        ("partial", {"draft": {"title": "Spring tides"}}),
        ("merge-patch", {"draft": {"title": "Spring tides"}}),
        ("json-patch", [{"op": "replace", "path": "/draft/title", "value": "Spring tides"}]),
        (
            "operations",
            {
                "reasoning": "",
                "operations": [{"op": "set", "path": "draft.title", "value_json": '"Spring tides"'}],
            },
        ),
    ],
)
def test_every_form_is_read(apply, form, reply):
    assert apply(reply, "--form", form, "--json").json["payload"] == RETITLED


@pytest.mark.parametrize(
    ("option", "reply", "place"),
    [("--atomic", TRESPASS, "billing.plan"), ("--strict", {"newElements": {"tags": "moon"}}, "tags")],
)
def test_a_refused_reply_writes_nothing(apply, option, reply, place):
    message = apply(reply, option, "--output", "new.json").complaint
    assert message.startswith("reply.json: ")
    assert place in message
    assert sorted(file.name for file in Path().iterdir()) == ["payload.json", "policy.json", "reply.json"]


def test_diff(cli, put):
    before, after = put("a.json", {"n": 1, "l": [1, 2, 3]}), put("b.json", {"n": True, "l": [1, 3]})
    assert cli("diff", before, after) == (0, "~ n     1 -> true\n- l[1]  2\n", "")
    assert cli("diff", before, before) == (0, "No differences.\n", "")
    edits = cli("diff", before, after, "--json").json
    assert fx.dumps(fx.patch({"n": 1, "l": [1, 2, 3]}, edits).unwrap()) == '{"n":true,"l":[1,3]}'


def test_any_one_file_may_be_standard_input(cli, put):
    files = [put("payload.json", PAYLOAD), put("reply.json", RETITLE), "--policy", put("p.json", POLICY)]
    for file in ("payload.json", "reply.json", "p.json"):
        arguments = ["-" if name == file else name for name in files]
        assert cli("apply", *arguments, "--json", stdin=Path(file).read_text()).json["payload"] == RETITLED
    assert "only once" in cli("apply", "-", "-", "--read", "*").complaint
    assert "only once" in cli("view", "-", "--policy", "-").complaint
    assert "only once" in cli("diff", "-", "-").complaint
    assert cli("view", "-", "--read", "*", stdin="{").complaint.startswith("standard input: not valid JSON")


@pytest.mark.parametrize(
    ("content", "place", "hint"),
    [
        ('{\n  // why\n  "a": 1}', "line 2, column 3", "comments"),
        ('{"a": 1,}', "line 1, column 8", "trailing comma"),
        ("{'a': 1}", "line 1, column 2", "single quotes"),
        ("{'a': None}", "line 1, column 2", "Python repr"),
        ('{"a": "café"}'.encode("cp1252"), "line 1, column 11", "Windows-1252"),
        ("", "line 1, column 1", "empty"),
        ("{}\n{}\n", "line 2, column 1", "JSON Lines"),
        ('{"a": "SECRET', "line 1", "cut off"),
    ],
)
@pytest.mark.parametrize("role", range(3))
def test_a_bad_file_is_named_with_the_place_and_the_cause(cli, put, content, place, hint, role):
    files = [put("good.json", {})] * 3
    files[role] = put("bäd.json", content)
    message = cli("apply", files[0], files[1], "--policy", files[2]).complaint
    assert message.startswith("bäd.json: ")
    assert place in message
    assert hint in message
    assert "SECRET" not in message


def test_a_file_that_cannot_be_opened_is_named(cli):
    Path("folder").mkdir()
    assert cli("diff", "no\x1bne", "x").complaint == "no\\u001bne: no such file or directory"
    assert cli("diff", "folder", "x").complaint == "folder: is a directory"


@pytest.mark.parametrize("arguments", [["nonsense"], ["view"], ["apply", "a", "b", "--form", "prose"]])
def test_bad_usage_is_bad_input(cli, arguments):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert "Usage: payload-fx" in err


def test_a_terminal_gets_colour_and_text_stays_text(cli, put, monkeypatch):
    reply = put("reply.json", {"newElements": {"a": {HOSTILE: HOSTILE}}})
    arguments = ("apply", put("p.json", {"a": {}}), reply, "--read", "*", "--write", "*", "--agent", HOSTILE)
    plain = cli(*arguments).out
    assert len(plain.splitlines()) == 3
    assert plain.replace("\n", "").isprintable()
    assert "[bold]" in plain
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    coloured = cli(*arguments).out
    assert "\x1b[1;32m" in coloured
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == plain


def test_printed_json_is_harmless_and_exact(cli, put):
    payload = {HOSTILE: [HOSTILE, "日本語\x7f\U000e0001", 10**40]}
    ran = cli("view", put("p.json", payload), "--read", "*")
    assert ran.json == payload
    assert "日本語" in ran.out
    assert ran.out.replace("\n", "").isprintable()
