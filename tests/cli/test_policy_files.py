import codecs
import json
from pathlib import Path

import pytest

from tests.cli.samples import PAYLOAD, POLICY, VIEW

YAML = 'agent: writer  # drafts\nread:\n  - "*"\n  - "!billing.card"\nwrite: [draft, "tags:add"]\n'
TOML = '# drafts\nagent = "writer"\nread = ["*", "!billing.card"]\nwrite = ["draft", "tags:add"]\n'
TEXTS = {"json": json.dumps(POLICY, indent=1), "yaml": YAML, "YML": YAML, "toml": TOML}
TAGS = {"read": ["tags"]}
OUTSIDE = Path(__file__).parents[3] / "shared/outside/memberjunction"


@pytest.fixture
def view(cli, put):
    put("payload.json", PAYLOAD)
    return lambda name, text, *options: cli("view", "payload.json", "--policy", put(name, text), *options)


@pytest.mark.parametrize("suffix", TEXTS)
@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_a_policy_reads_the_same_however_it_was_saved(view, suffix, save):
    assert view(f"policy.{suffix}", save(TEXTS[suffix])).json == VIEW
    assert view("no-suffix", save(TEXTS[suffix])).json == VIEW


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.json", [{"agent": "a", "read": ["*"]}, {"agent": "b", **TAGS}]),
        ("p.json", {"agents": [{"agent": "a", "read": ["*"]}, {"agent": "b", **TAGS}]}),
        ("p.json", {"a": {"read": ["*"]}, "b": TAGS}),
        (
            "p.json",
            [{"Name": "a", "PayloadScope": "/x"}, {"Name": "b", "PayloadDownstreamPaths": '["tags"]'}],
        ),
        ("p.toml", '[agents.a]\nread = ["*"]\n[agents.b]\nread = ["tags"]'),
        ("p", '[[agents]]\nagent = "a"\n[[agents]]\nagent = "b"\nread = ["tags"]'),
        ("p.yaml", "a: &base\n  read: [draft]\n  write: &all [tags]\nb:\n  <<: *base\n  read: *all"),
        ("p.yaml", "agents:\n  a: &base {read: [tags]}\n  b: {<<: *base}"),
    ],
)
def test_one_file_holds_several_agents(view, name, text):
    assert view(name, text, "--agent", "b").json == {"tags": ["sea"]}
    assert view(name, text).complaint == f'{name}: it holds 2 agents; pick one with --agent: "a", "b"'
    assert view(name, text, "--agent", "c").complaint == f'{name}: it has no agent "c"; it holds "a", "b"'


@pytest.mark.parametrize(
    ("text", "place", "hint"),
    [
        ("read:\n  - *\n", "line 2", "as an alias"),
        ("read:\n  - **.name\n", "line 2", "as an alias"),
        ("read: [*.name]", "line 1", "as an alias"),
        ("read: [*name]", "line 1, column 8", "as an alias"),
        ('read:\n  - "*"\n  - !billing\n', "line 3, column 5", "as a tag"),
        ('read:\n  - "*"\n  - ! billing\n', "line 3, column 5", "as a tag"),
        ('read: ["*", !!str billing]', "line 1, column 13", "as a tag"),
        ('read:\n  - "*"\n  - draft\n    - "!billing"\n', "line 3", "indentation"),
        ('read: ["*", draft !billing]', "column 13", "runs into an exclusion"),
        ('read: ["*", "!billing"]\nread: ["*"]', "line 2, column 1", '"read" is given twice'),
        ("read: [items[*].price]", "line 1", "brackets in quotes"),
        ("read: [items[0].price]", "column 13", "brackets in quotes"),
        ("write: [tags:add,update]", "column 9", "comma splits"),
        ("write:\n  - tags: add", "line 2", "a colon and a space"),
        ("read:\n\t- tags", "line 2", "not tabs"),
        ("read: [a]\n---\nread: [b]", "line 2", "second document"),
        ("schema: &a {not: *a}", "line 1", "alias stands inside"),
        ("read: [a\x1b]", "line 1, column 9", "control character"),
        ('read: ["\\UFFFFFFFF"]', "line 1, column 11", "out of range"),
        ('read: ["\\U00110000"]', "line 1, column 11", "out of range"),
        pytest.param(f"%YAML 1.{'1' * 5000}\n---\nread: []", "line 1", "out of range", id="a long version"),
        ("# nothing\n", "line 1", "empty"),
    ],
)
def test_yaml_never_changes_a_pattern_quietly(view, text, place, hint):
    message = view("p.yaml", text).complaint
    assert message.startswith("p.yaml: ")
    assert place in message
    assert hint in message


def test_yaml_words_and_dates_are_text(cli, put):
    payload = {"no": 1, "on": 2, "2024-01-01": 3, "007": 4}
    policy = put("p.yaml", "read: [no, on, 2024-01-01]")
    assert list(cli("view", put("payload.json", payload), "--policy", policy).json) == list(payload)[:3]


def test_yaml_aliases_cannot_blow_up(view):
    levels = [f"  l{n}: &l{n} [{', '.join([f'*l{n - 1}'] * 10)}]" for n in range(1, 30)]
    assert "size" in view("p.yaml", "\n".join(["schema:", "  l0: &l0 [x]", *levels])).complaint


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("p.yaml", "schema: " + "[" * 3000, "nested deeper"),
        ("p.toml", "schema = " + "[" * 3000, "nested deeper"),
        ("p.toml", "```toml\nread = []\n```", "code fence at line 1, column 1"),
        ("p.toml", "read = [*]", "line 1, column 9"),
        ("p.toml", "read = []\nread = []\n", "line 2"),
        ("p.toml", "scope = 2024-01-01", "at scope"),
        ("p.json", {"reads": ["*"]}, 'did you mean "read"?'),
        ("p.json", {"a": TAGS, "b": {"read": ["user*"]}}, 'in agent "b": '),
        ("p.json", {"a": {"agent": "b"}}, "another name"),
        ("p.json", [TAGS, TAGS], "policy 1 needs an `agent`"),
        ("p.json", [POLICY, POLICY], '"writer" has 2 policies'),
        ("p.json", [], "no policy"),
        ("p.json", "3", "a policy is an object"),
        # Taken for MemberJunction records, these would grant everything.
        ("p.json", {"Name": "a"}, 'no field "Name"'),
        ("p.json", {"PayloadScope": "/", "Read": ["tags"]}, "no field"),
        ("p.json", {"PayloadScope": "/", "PayloadDownstreamPath": ["tags"]}, "no field"),
    ],
)
def test_a_bad_policy_is_refused_with_its_cause(view, name, text, cause):
    message = view(name, text).complaint
    assert message.startswith(f"{name}: ")
    assert cause in message


def test_options_stand_in_for_a_policy_file(cli, put):
    payload = put("payload.json", PAYLOAD)
    assert cli("view", payload, "--read", "*", "--read", "!billing.card").json == VIEW
    assert cli("view", payload, "--read", '["*", "!billing.card"]').json == VIEW
    assert cli("view", payload, "--read", "draft.title", "--scope", "/draft").json == {"title": "Tides"}
    assert cli("view", payload, "--write", "*").json == {}
    assert cli("view", payload, "--write", "a:remove").complaint.startswith("--write: ")
    assert "no policy" in cli("view", payload).complaint
    assert "not both" in cli("view", payload, "--policy", put("p.json", POLICY), "--read", "*").complaint


@pytest.mark.skipif(not OUTSIDE.is_dir(), reason="MemberJunction's agents are not beside this checkout")
def test_memberjunction_agents_are_read_as_they_are_stored(cli):
    files = (OUTSIDE / "marketing_payload.json", "--policy", OUTSIDE / "agents.json")
    seen = cli("view", *files, "--agent", "Copywriter Agent").json
    assert set(seen["seo"]) == {"primaryKeyword", "secondaryKeywords"}
