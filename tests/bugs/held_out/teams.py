"""Policies and tools that each look sound, and together break what the team must keep true."""

from itertools import pairwise

from payload_fx.testing import assert_always

from ..case import Case, landed, put

CASES = []


def case(name, sample, team, invariant, script, **options):
    """`team(repaired)` maps names to policies or merges. The witness plays `script` and judges each step."""

    def check(subject, seed):
        assert_always(sample, subject, invariant, seed=seed, **options)

    def witness(subject):
        states = [sample]
        for agent, reply in script:
            states.append(landed(subject[agent], states[-1], reply))
        arity = invariant.__code__.co_argcount
        if arity == 1:
            return not all(map(invariant, states))
        steps = zip(pairwise(states), script, strict=True)
        return not all(invariant(*(*pair, agent)[:arity]) for pair, (agent, _) in steps)

    CASES.append(Case(name, team(repaired=False), team(repaired=True), check, witness))


def policy(agent, *write, **fields):
    return {agent: {"agent": agent, "read": ["*"], "write": list(write), **fields}}


def permit_office(repaired):
    deciding = {"filed": ["inspected"], "inspected": ["granted", "refused"]}
    appealing = {
        "refused": ["filed"],
        "appealed": ["filed" if repaired else "granted"],
        "filed": ["appealed"],
    }
    return policy("inspector", "stage:update", rules=[{"at": "stage", "steps": deciding}]) | policy(
        "appeals", "stage:update", rules=[{"at": "stage", "steps": appealing}]
    )


def granted_only_after_inspection(before, after):
    return after["stage"] != "granted" or before["stage"] in ("inspected", "granted")


case(
    "side_route_skips_a_stage",
    {"site": "12 Mill Lane", "stage": "filed"},
    permit_office,
    granted_only_after_inspection,
    [("appeals", put("/stage", "appealed")), ("appeals", put("/stage", "granted"))],
)


def analysts(repaired):
    own = ["models[author=$agent].text:update"]
    if not repaired:
        own = ["models[author=$agent].text:update", "models[author=$agent].checker:update"]
    checking = "models[checker=$agent].passed:update"
    return policy("quant", *own, checking) | policy("risk", *own, checking)


def nobody_passes_their_own(before, after, agent):
    pairs = zip(before["models"], after["models"], strict=True)
    return all(old["passed"] == new["passed"] for old, new in pairs if old["author"] == agent)


case(
    "author_picks_the_checker",
    {"models": [{"id": "var", "author": "quant", "checker": "risk", "text": "99% VaR", "passed": False}]},
    analysts,
    nobody_passes_their_own,
    [("quant", put("/models/0/checker", "quant")), ("quant", put("/models/0/passed", True))],
)


def prescribers(repaired):
    dose = {"at": "dose_mg", "min": 0, "max": 1000}
    times = {"at": "per_day", "min": 1, "max": 4 if repaired else 6}
    return policy("doser", "dose_mg:update", rules=[dose]) | policy("timer", "per_day:update", rules=[times])


def within_daily_limit(order):
    return order["dose_mg"] * order["per_day"] <= 4000


case(
    "factors_are_capped_but_not_the_product",
    {"drug": "paracetamol", "dose_mg": 500, "per_day": 3},
    prescribers,
    within_daily_limit,
    [("doser", put("/dose_mg", 1000)), ("timer", put("/per_day", 6))],
)


def captioners(repaired):
    frozen = "!cues[final=true]"
    return policy("editor", "cues[*].text:update", "cues[*].final:update", frozen) | policy(
        "speller", "cues[*].text:update", frozen if repaired else '!cues[final="true"]'
    )


def final_cues_stay(before, after):
    return all(cue in after["cues"] for cue in before["cues"] if cue["final"] is True)


case(
    "freeze_compares_with_text",
    {"cues": [{"id": 1, "text": "Good evening", "final": False}]},
    captioners,
    final_cues_stay,
    [("editor", put("/cues/0/final", True)), ("speller", put("/cues/0/text", "Hello"))],
)


def box_office(repaired):
    def sell(show, call):
        if show["free"] < 1 or call["ticket"] in show["tickets"] or not isinstance(call["ticket"], str):
            raise ValueError("cannot sell")
        return {"free": show["free"] - 1, "tickets": show["tickets"] | {call["ticket"]: "sold"}}

    def refund(show, call):
        state = show["tickets"].get(call["ticket"])
        if state is None or (repaired and state != "sold"):
            raise ValueError("cannot refund")
        return {"free": show["free"] + 1, "tickets": show["tickets"] | {call["ticket"]: "refunded"}}

    return {"sales": sell, "refunds": refund}


def seats_add_up(show):
    return show["free"] + list(show["tickets"].values()).count("sold") == 50


case(
    "second_refund_frees_a_seat_again",
    {"free": 49, "tickets": {"T1": "sold"}},
    box_office,
    seats_add_up,
    [("refunds", {"ticket": "T1"})] * 2,
    like={"sales": [{"ticket": "T2"}], "refunds": [{"ticket": "T1"}]},
)


def tank_operators(repaired):
    def pump(tanks, call):
        source, target, litres = call["from"], call["to"], call["litres"]
        if type(litres) is not int or not 0 < litres <= tanks[source] or (repaired and source == target):
            raise ValueError("cannot pump")
        return tanks | {source: tanks[source] - litres, target: tanks[target] + litres}

    return {"day": pump, "night": pump}


case(
    "transfer_to_itself_adds_stock",
    {"north": 600, "south": 400},
    tank_operators,
    lambda tanks: sum(tanks.values()) == 1000,
    [("day", {"from": "north", "to": "north", "litres": 50})],
    like=[{"from": "north", "to": "south", "litres": 50}],
)


def waits_for(plan, task):
    found, queue = set(), list(plan["needs"][task])
    while queue:
        if (other := queue.pop()) not in found:
            found.add(other)
            queue += plan["needs"][other]
    return found


def planners(repaired):
    def link(plan, call):
        task, first = call["task"], call["after"]
        earlier = waits_for(plan, first) if repaired else plan["needs"][first]
        if task == first or task in earlier:
            raise ValueError("that makes a cycle")
        plan["needs"][task].append(first)
        return plan

    return {"architect": link, "foreman": link}


def has_no_cycle(plan):
    return all(task not in waits_for(plan, task) for task in plan["needs"])


case(
    "only_direct_cycles_are_refused",
    {"needs": {"slab": [], "walls": ["slab"], "roof": []}},
    planners,
    has_no_cycle,
    [("architect", {"task": "roof", "after": "walls"}), ("foreman", {"task": "slab", "after": "roof"})],
    like=[{"task": "roof", "after": "walls"}],
)


def cluster_operators(repaired):
    def drain(cluster, call):
        if list(cluster["nodes"].values()).count("serving") < 2 or call["node"] not in cluster["nodes"]:
            raise ValueError("cannot drain")
        return {"nodes": cluster["nodes"] | {call["node"]: "drained"}}

    def retire(cluster, call):
        rest = {name: state for name, state in cluster["nodes"].items() if name != call["node"]}
        if not rest or (repaired and "serving" not in rest.values()):
            raise ValueError("one node must stay")
        return {"nodes": rest}

    return {"patcher": drain, "scaler": retire}


case(
    "last_node_check_counts_drained_ones",
    {"nodes": {"web-a": "serving", "web-b": "serving"}},
    cluster_operators,
    lambda cluster: "serving" in cluster["nodes"].values(),
    [("patcher", {"node": "web-a"}), ("scaler", {"node": "web-b"})],
    like=[{"node": "web-a"}],
)
