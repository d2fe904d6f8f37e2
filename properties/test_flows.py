"""`flows` never misses: whatever a real run lets an agent tell about a value, it has a chain for.

Two payloads differ in one value. Agents send replies that depend only on what they were shown, to both.
An agent whose views were alike at first and then differ has learned something.
"""

import random

from hypothesis import given
from hypothesis import strategies as st

import payload_fx as fx

PLACES = [
    "x", "y", "box", "box.x", "box.*.x", "items", "items[*].x", "items[*].y", "items[*].tag", "items[0]",
    "items[1].x", "items[tag=1]", "items[tag=2].x", "items[tag!=1].y", "**.y",
]  # fmt: skip
TARGETS = ["x", "y", "box.x", "box.y", "box.k.x"] + [f"items[{n}].{key}" for n in range(3) for key in "xy"]
places = st.sampled_from(PLACES)
suffixes = st.sampled_from(["", "", ":update", ":delete", ":append", ":add"])
exclusions = st.lists(places.map("!{}".format), max_size=1)
policies = st.fixed_dictionaries(
    {
        "read": st.builds(list.__add__, st.lists(places, min_size=1, max_size=2), exclusions),
        "write": st.builds(
            list.__add__, st.lists(st.builds(str.__add__, places, suffixes), max_size=2), exclusions
        ),
        "mask": st.dictionaries(places, st.sampled_from(["all", {"last": 2}]), max_size=1),
    }
)


def payload_with(target, secret):
    items = [{"tag": n, "x": f"item-x{n}", "y": f"item-y{n}"} for n in range(3)]
    payload = {
        "x": "root-x",
        "y": "root-y",
        "box": {"x": "box-x", "y": "box-y", "k": {"x": "k-x"}},
        "items": items,
    }
    return after(payload, {"read": ["*"], "write": ["*"]}, [op("set", target, secret)])


def after(payload, policy, reply):
    outcome = fx.hand_back(fx.hand_off(payload, policy).unwrap(), reply, form="operations")
    return outcome.map(lambda done: done.payload).value_or(payload)


def op(name, path, value=None):
    return {"op": name, "path": path, "value_json": fx.dumps(value)}


def reply_to(view, turn):
    """Any difference between two views is likely to make another reply."""
    rng = random.Random(f"{turn}{fx.dumps(view)}")
    word, item = f"w{rng.randrange(10**6)}", f"items[{rng.randrange(3)}]"
    writes = [op("set", target, word) for target in rng.sample(TARGETS, 4)]
    others = [
        op("set", f"{item}.tag", rng.randrange(3)),
        op("set", f"box.{word}.x", word),
        op("append", "items", {"tag": rng.randrange(3), "x": word, "y": word}),
        op("delete", item),
    ]
    return [[one] for one in (*writes, *rng.sample(others, 2))]


def view_of(payload, policy):
    return fx.hand_off(payload, policy).unwrap().view


@given(st.lists(policies, min_size=2, max_size=3), st.sampled_from(TARGETS))
def test_no_run_tells_an_agent_what_flows_says_it_cannot_learn(drawn, target):
    team = [policy | {"agent": str(n)} for n, policy in enumerate(drawn)]
    worlds = [payload_with(target, secret) for secret in ("secret-11", "hidden-22")]
    assert worlds[0] != worlds[1]
    reported = {flow.agent for flow in fx.flows(team, target, kind="leak").unwrap()}
    unaware = [p for p in team if p["agent"] not in reported and len({view_of(w, p) for w in worlds}) == 1]
    for turn, policy in enumerate(team * 2 if unaware else ()):
        for n, world in enumerate(worlds):
            for reply in reply_to(view_of(world, policy), turn):
                worlds[n] = after(worlds[n], policy, reply)
        assert [p["agent"] for p in unaware if view_of(worlds[0], p) != view_of(worlds[1], p)] == []
