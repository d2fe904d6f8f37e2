import json

import pytest

import payload_fx as fx
from payload_fx.cli import main


def team(**policies):
    return [{"agent": name, **policy} for name, policy in policies.items()]


def chains(policies, pattern, kind="leak", **options):
    found = fx.flows(policies, pattern, kind=kind, **options).unwrap()
    return [" ".join(f"{step.agent}:{step.action}" for step in flow.steps) for flow in found]


CLERK = {"read": ["ssn"], "write": ["notes"]}
COPIED = "a:reads a:writes b:reads"


def test_a_chain_runs_through_an_agent_in_between():
    policies = team(
        a=CLERK, b={"read": ["notes"], "write": ["mail"]}, c={"read": ["mail"]}, d={"read": ["x"]}
    )
    near, far = fx.flows(policies, "ssn").unwrap()
    assert (near.agent, far.agent, far.path, far.direct) == ("b", "c", "ssn", True)
    assert [step.paths for step in far.steps] == [("ssn",), ("notes",), ("notes",), ("mail",), ("mail",)]
    assert fx.Flow.from_json(far.to_json()).unwrap() == far


def test_every_grant_that_can_carry_a_step_is_named():
    policies = team(a={"read": ["ssn"], "write": ["x", "y.z", "own"]}, b={"read": ["x", "y"]})
    [flow] = fx.flows(policies, "ssn").unwrap()
    assert flow.steps[1].paths == ("x", "y.z")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (CLERK, {"read": ["*"]}, []),
        (CLERK, {"read": ["*", "!ssn", "!notes"]}, []),
        (CLERK, {"read": ["*"], "scope": "/other"}, []),
        (CLERK, {"read": ["*"], "scope": "/notes"}, [COPIED]),
        (CLERK, {"read": ["*"], "mask": {"ssn": {"last": 4}}}, [COPIED]),
        (CLERK | {"mask": {"ssn": "all"}}, {"read": ["notes"]}, []),
        (CLERK | {"mask": {"ssn": {"last": 4}}}, {"read": ["notes"]}, [COPIED]),
        (CLERK | {"mask": {"ssn": {"last": 4}}}, {"read": ["*"], "mask": {"ssn": {"last": 4}}}, []),
        (CLERK | {"mask": {"ssn": {"last": 4}}}, {"read": ["*"], "mask": {"ssn": {"last": 2}}}, [COPIED]),
        (CLERK | {"write": ["notes:append"]}, {"read": ["notes[*].text"]}, [COPIED]),
        (CLERK, {"read": ["notes"], "mask": {"notes": "all"}}, ["a:reads a:writes b:sees_shape"]),
        (
            CLERK | {"write": ["log", "!log[*].title"]},
            {"read": ["log[*].title"]},
            ["a:reads a:writes b:sees_shape"],
        ),
        (CLERK | {"write": ["by.*.x"]}, {"read": ["by", "!by.*.x"]}, ["a:reads a:writes b:sees_shape"]),
        (CLERK | {"write": ["log[*].x"]}, {"read": ["log[*].y"]}, []),
        (CLERK | {"write": ["case.x"]}, {"read": ["case", "!case.x"]}, []),
        (
            CLERK,
            {"write": ["pay"], "rules": [{"at": "pay", "max": {"path": "notes"}}]},
            ["a:reads a:writes b:tests"],
        ),
        ({}, {"write": ["pay"], "rules": [{"at": "pay", "max": {"path": "ssn"}}]}, ["b:tests"]),
    ],
)
def test_what_carries_a_value_from_one_agent_to_another(first, second, expected):
    assert chains(team(a=first, b=second), "ssn") == expected


OWN = {"read": ["items[owner=$agent]"], "write": ["items[owner=$agent].text"]}


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"b": OWN}, []),
        ({"b": {"write": ["items:append"]}}, []),
        ({"b": {"write": ["items[*].owner"]}}, ["b:opens a:reads"]),
    ],
)
def test_an_item_stays_with_its_owner_unless_someone_can_hand_it_on(others, expected):
    assert chains(team(a=OWN, **others), "items[*].text") == expected


def test_an_agent_that_can_only_give_its_items_away_gains_none():
    assert (
        chains(team(a={"read": ["items[owner=$agent]"], "write": ["items[owner=$agent]"]}), "items[*].x")
        == []
    )


@pytest.mark.parametrize(
    "reader",
    [{"read": ["queue[0]"]}, {"read": ["queue", "!queue[1]"]}, {"read": ["*"], "scope": "/queue/0"}],
)
def test_a_shift_brings_an_item_into_view(reader):
    assert "b:opens a:reads" in chains(team(a=reader, b={"write": ["queue:delete"]}), "queue[1].x")
    assert chains(team(a=reader, b={"write": ["queue[*].y"]}), "queue[1].x") == []


def test_an_agent_can_lift_its_own_mask():
    policy = {"read": ["*"], "write": ["users[*].vip"], "mask": {"users[vip=true].phone": "all"}}
    assert chains(team(a=policy), "users[*].phone") == ["a:opens a:reads"]


PAYER = {"read": ["notes"], "write": ["pay"]}


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        ({"write": ["notes"]}, ["a:writes b:reads b:writes"]),
        ({"write": ["other"]}, []),
        ({"write": ["notes", "pay"]}, []),
        ({"write": ["notes", "pay:add"]}, ["a:writes b:reads b:writes"]),
        ({"write": ["notes", "pay"], "rules": [{"at": "pay", "max": 9}]}, ["a:writes b:reads b:writes"]),
    ],
)
def test_steering_needs_an_agent_that_may_do_more(first, expected):
    assert chains(team(a=first, b=PAYER), "pay", "steer") == expected


def test_an_agent_can_grant_itself_an_item():
    policy = {"write": ["items[*].role", 'items[role="boss"].ok']}
    assert chains(team(a=policy), "items[*].ok", "steer") == ["a:opens a:writes"]


def test_a_sample_narrows_the_pattern():
    policies = team(a={"read": ["*"], "write": ["own"]}, b={"write": ["public"]})
    assert chains(policies, "**.ssn", "steer") == ["b:writes a:reads a:writes"]
    assert chains(policies, "**.ssn", "steer", payload={"people": [{"ssn": 1}]}) == []


@pytest.mark.parametrize(
    ("pattern", "options", "code"),
    [
        ("a..b", {}, "bad_pattern"),
        (["ssn"], {}, "bad_pattern"),
        ("!ssn", {}, "bad_pattern"),
        ("snn", {"payload": {"ssn": 1}}, "bad_pattern"),
        ("ssn", {"kind": "both"}, "bad_option"),
        ("ssn", {"max_steps": 2}, "too_complex"),
    ],
)
def test_bad_input_is_a_failure(pattern, options, code):
    assert fx.flows(team(a=CLERK, b={"read": ["notes"]}), pattern, **options).failure().code == code


def test_the_command_fails_ci_only_when_asked_and_there_is_a_chain(tmp_path, capsys):
    file = tmp_path / "team.json"
    file.write_text(json.dumps(team(a=CLERK, b={"read": ["notes"], "mask": {"notes": "all"}})))
    command = ["policy", "flows", "/ssn", str(file)]
    assert [main([*command, *flags]) for flags in ([], ["--check"], ["--check", "--direct"])] == [0, 1, 0]
    assert capsys.readouterr().out.startswith("b could learn")
    main([*command, "--json"])
    assert [flow["direct"] for flow in json.loads(capsys.readouterr().out)] == [False]
