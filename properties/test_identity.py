"""The identity law: every change lands on the list item that it was meant for, or is reported.

Each item is drawn with a tag, its true identity, which no agent may read. Agents follow scripts that name
items by tag, so the true result is known whatever form a script is sent in. Apart from the tags, most items
look alike.

`pytest properties/test_identity.py --hypothesis-profile=identity -s` tries 100,000 examples, and prints the
tally.
"""

import json
from collections import Counter
from copy import deepcopy
from random import Random
from typing import NamedTuple

import hypothesis
from hypothesis import currently_in_test_context, example, given
from hypothesis import strategies as st

import payload_fx as fx

AT = "2026-01-01T00:00:00+00:00"
POLICY = {"read": ["*", "!**.tag"], "write": ["l"]}
BY_INDEX = ("operations", "json-patch", "request")
AS_DOCUMENT = ("whole", "partial", "merge-patch", "set", "replace")
VALUES = {"s": ["todo", "doing", "done"], "n": [0, 1, 2]}


class Move(NamedTuple):
    """One step of a script. `other` is the tag that an item is put before, or the field that is set."""

    op: str
    tag: str
    other: object = None
    value: object = None


class World:
    """Draws lists and scripts. `kind` says what tells items apart, besides their tags."""

    def __init__(self, random, kind):
        self.random, self.kind, self.made = random, kind, 0
        self.fields = random.choice([["s"], ["s", "n"], ["s", "n"]]) if kind == "alike" else ["s", "n"]

    def item(self):
        self.made += 1
        labels = {"alike": {}, "named": {"name": f"Name {self.made}"}, "ids": {"id": self.made}}[self.kind]
        return {
            **labels,
            **{key: self.random.choice(VALUES[key]) for key in self.fields},
            "tag": f"t{self.made}",
        }

    def script(self, items, ops, length):
        """Each step is about another item, so that a script says the same in every form."""
        free, script = self.random.sample(items, len(items)), []
        for op in self.random.choices(ops, k=length):
            if op == "append" or not free:
                script.append(Move("add", (new := self.item())["tag"], None, new))
                continue
            item = free.pop()
            if op == "set":
                key = self.random.choice(self.fields)
                value = self.random.choice([value for value in VALUES[key] if value != item[key]])
                script.append(Move("set", item["tag"], key, value))
            elif op == "insert":
                script.append(Move("add", (new := self.item())["tag"], item["tag"], new))
            else:
                script.append(Move(op, item["tag"], free.pop()["tag"] if op == "move" and free else None))
        return script


def position(items, tag):
    return next((index for index, item in enumerate(items) if item.get("tag") == tag), len(items))


def played(items, script):
    items = deepcopy(items)
    for op, tag, other, value in script:
        if op == "set":
            items[position(items, tag)][other] = value
            continue
        item = dict(value) if op == "add" else items.pop(position(items, tag))
        if op != "delete":
            items.insert(len(items) if other is None else position(items, other), item)
    return items


def untagged(items):
    return [{key: value for key, value in item.items() if key != "tag"} for item in items]


def spelled(form, items, script):
    """The reply, and its form."""
    shown = untagged(played(items, script))
    if form in ("whole", "partial", "merge-patch"):
        return {"l": shown}, form
    if form == "set":
        return {"operations": [{"op": "set", "path": "l", "value_json": json.dumps(shown)}]}, "operations"
    if form == "replace":
        return {"replaceElements": {"l": shown}}, "request"
    return {"json-patch": as_patch, "operations": as_operations, "request": as_request}[form](
        items, script
    ), form


def as_patch(items, script):
    patch = []
    for move in script:
        after = played(items, [move])
        here, there = (f"/l/{position(version, move.tag)}" for version in (items, after))
        patch.append(
            {"op": "replace", "path": f"{here}/{move.other}", "value": move.value}
            if move.op == "set"
            else {"op": "add", "path": there, "value": untagged([move.value])[0]}
            if move.op == "add"
            else {"op": "move", "from": here, "path": there}
            if move.op == "move"
            else {"op": "remove", "path": here}
        )
        items = after
    return patch


def as_operations(items, script):
    def operation(op, tag, other, value):
        if op == "add":
            return {"op": "append", "path": "l", "value_json": json.dumps(untagged([value])[0])}
        path = f"l[{position(items, tag)}]" + (f".{other}" if op == "set" else "")
        return {"op": op, "path": path, "value_json": json.dumps(value)}

    return {"operations": [operation(*move) for move in script]}


def as_request(items, script):
    changes = {
        str(position(items, tag)): {other: value} if op == "set" else "__DELETE__"
        for op, tag, other, value in script
        if op != "add"
    }
    added = untagged([move.value for move in script if move.op == "add"])
    return {"updateElements": {"l": changes}, "newElements": {"l": added}}


def ops_in(form):
    usual = ["set", "set", "set", "delete", "append"]
    return usual if form in ("operations", "request") else [*usual, "insert", "move"]


def is_identifiable(world, items, script):
    """Whether the two versions of the list, as shown, can tell what this script did.

    Where items look alike, nothing can if a script with fewer steps gives the same list. Nor can it if a new
    item takes the place of a dropped one, which is also a change of that item.
    """
    if world.kind != "alike":
        return True
    after = played(items, script)
    old, new = ({item["tag"] for item in version} for version in (items, after))
    replaces = (
        old - new
        and new - old
        and len(items) == len(after)
        and count_differences(items, after) <= len(script)
    )
    return not replaces and fewest_steps(untagged(items), untagged(after), len(script) - 1) is None


def count_differences(items, after):
    return sum(was[key] != now[key] for was, now in zip(untagged(items), after, strict=True) for key in was)


def fewest_steps(before, after, most):
    """The fewest single steps from one shown list to another, if that is at most `most`."""

    def frozen(items):
        return tuple(tuple(item.items()) for item in items)

    goal, reached = frozen(after), {frozen(before)}
    for steps in range(most + 1):
        if goal in reached:
            return steps
        if steps < most:
            near = {next_ for items in reached for next_ in neighbours(items, goal)}
            reached = {items for items in near if abs(len(items) - len(goal)) < most - steps}
    return None


def neighbours(items, goal):
    for index in range(len(items) + 1):
        yield from ((*items[:index], new, *items[index:]) for new in set(goal))
    for index, item in enumerate(items):
        rest = (*items[:index], *items[index + 1 :])
        yield rest
        yield from ((*rest[:place], item, *rest[place:]) for place in range(len(items)))
        for number, (key, _) in enumerate(item):
            for value in VALUES[key]:
                yield (
                    *items[:index],
                    (*item[:number], (key, value), *item[number + 1 :]),
                    *items[index + 1 :],
                )


def note(text):
    if currently_in_test_context():
        hypothesis.note(text)


def with_only(tags, items):
    """As the payload holds them. A new item has no tag there, since no agent can write what it cannot see."""
    return [item if item["tag"] in tags else untagged([item])[0] for item in items]


def is_turned_away(outcome):
    return any(entry.reason == "ambiguous" for entry in outcome.blocked) or any(
        conflict.cause == "not_found" for conflict in outcome.conflicts
    )


def take(handoff, form, items, script, **options):
    reply, form = spelled(form, items, script)
    return fx.hand_back(handoff, reply, form=form, analysis=None, **options).unwrap()


def fresh(world, items):
    """A reply in any form gives the true list, or is blocked whole."""
    form = world.random.choice([*BY_INDEX, *AS_DOCUMENT])
    script = world.script(items, ops_in(form), world.random.randint(1, 3))
    note(f"{form}: {script}")
    if form in AS_DOCUMENT and not is_identifiable(world, items, script):
        return "unidentifiable"
    outcome = take(fx.hand_off({"l": items}, POLICY).unwrap(), form, items, script)
    if is_turned_away(outcome):
        assert form in AS_DOCUMENT and world.kind != "ids" and not outcome.edits
        return "turned away"
    assert fx.thaw(outcome.payload)["l"] == with_only({item["tag"] for item in items}, played(items, script))
    return "landed"


def merged(theirs, mine, base):
    """The true list after my script on top of their result, and how many of my steps conflict."""
    was, now = ({item["tag"]: item for item in items} for items in (base, theirs))
    lands, conflicts = [], 0
    for move in mine:
        old, new = was.get(move.tag), now.get(move.tag)
        is_deletable = move.op == "delete" and new == old
        is_settable = move.op == "set" and new and new[move.other] in (old[move.other], move.value)
        if move.op == "add" or is_deletable or is_settable:
            lands.append(move)
        else:
            conflicts += not (move.op == "delete" and new is None)
    return played(theirs, lands), conflicts


def late(world, items):
    """A late reply gives the true list. It is turned away only where some edits are not known."""
    random, way = world.random, world.random.choice(["fold", "ledger", "snapshot"])
    # Tags in the payload would tell its items apart, so in most cases the scripts alone have them.
    tags = {item["tag"] for item in items} if random.random() < 0.3 else set()
    handoff = fx.hand_off({"l": with_only(tags, items)}, POLICY).unwrap()
    theirs = world.script(items, ops_in("json-patch"), random.randint(1, 3))
    form = random.choice(BY_INDEX + AS_DOCUMENT * (world.kind != "alike"))
    mine = world.script(items, ["set", "set", "delete", "append"], random.randint(1, 2))
    note(f"{way}, tags: {bool(tags)}, theirs: {theirs}, mine as {form}: {mine}")
    first, (reply, sent_as) = as_patch(items, theirs), spelled(form, items, mine)
    current = with_only(tags, played(items, theirs))
    left_no_mark = current == with_only(tags, items) and way == "ledger"
    if left_no_mark or (way == "snapshot" and not is_identifiable(world, items, theirs)):
        return "unidentifiable"
    if way == "fold":
        replies = [(handoff, first, "json-patch"), (handoff, reply, sent_as)]
        outcome = fx.hand_back_all(handoff.payload, replies, analysis=None).unwrap()[-1]
    elif way == "ledger":
        ledger = fx.start_ledger(handoff.payload, at=AT).unwrap()
        for sent, sent_form in (first, "json-patch"), (reply, sent_as):
            turn = fx.run(fx.turn(ledger, handoff, sent, form=sent_form, analysis=None)).unwrap()
            ledger, outcome = turn.ledger, turn.outcome
        assert fx.verify(ledger, rejudge=True).unwrap().by_grants == ()
    else:
        outcome = take(handoff, form, items, mine, current={"l": current})
    result = fx.thaw(outcome.payload)["l"]
    expected, conflicts = merged(played(items, theirs), mine, items)
    if result == with_only(tags, expected) and (conflicts or not is_turned_away(outcome)):
        assert bool(outcome.conflicts or outcome.blocked) == bool(conflicts) or way == "snapshot"
        return "landed"
    if (
        form in AS_DOCUMENT
        and world.kind == "named"
        and is_replacement(items, mine)
        and not is_turned_away(outcome)
    ):
        return "unidentifiable"
    assert is_turned_away(outcome) and world.kind != "ids" and (way == "snapshot" or form in AS_DOCUMENT)
    parts = [[], *([move] for move in mine), mine]
    assert result in [with_only(tags, merged(played(items, theirs), part, items)[0]) for part in parts]
    return "turned away"


def is_replacement(items, script):
    """A document that ends with a new item in place of a dropped one is also a change of that item."""
    dropped = {move.tag for move in script if move.op == "delete"}
    return items[-1]["tag"] in dropped and any(move.op == "add" for move in script)


def reverted(world, items):
    """A revert undoes its own entry, on the items that the entry changed, and nothing else."""
    ledger, versions = fx.start_ledger({"l": untagged(items)}, at=AT).unwrap(), [items]
    first = world.script(items, ["set", "set", "append", "insert"], world.random.randint(1, 2))
    for number in range(world.random.randint(2, 4)):
        now = versions[-1]
        script = world.script(now, ops_in("json-patch"), world.random.randint(1, 2)) if number else first
        note(f"entry {number + 1}: {script}")
        outcome = take(fx.hand_off(ledger.payload, POLICY).unwrap(), "json-patch", now, script)
        ledger = fx.record(ledger, outcome, at=AT).unwrap()
        versions.append(played(now, script))
    inverse = [
        Move("delete", tag) if op == "add" else Move("set", tag, other, items[position(items, tag)][other])
        for op, tag, other, _ in first
    ]
    expected, conflicts = merged(versions[-1], inverse, versions[1])
    ledger, outcome = fx.revert(ledger, 1, at=AT).unwrap()
    assert (fx.thaw(outcome.payload)["l"], bool(outcome.conflicts)) == (untagged(expected), bool(conflicts))
    assert not is_turned_away(outcome) and fx.verify(ledger, rejudge=True).unwrap().by_grants == ()
    return "landed"


def test_every_change_lands_on_its_own_item_or_is_reported():
    tally = Counter()

    # A seed, since drawing each choice through Hypothesis would give few and nearly equal lists.
    @given(st.integers(0, 2**63))
    @example(37209628)  # An item is replaced by one that shares nothing with it, while another moves past.
    def holds(seed):
        for kind in "alike", "named", "ids":
            world = World(Random(f"{seed} {kind}"), kind)
            items = [world.item() for _ in range(world.random.randint(1, 6))]
            story = world.random.choice([fresh, fresh, late, late, reverted])
            note(f"{story.__name__}: {items}")
            tally[kind, story.__name__, story(world, items)] += 1

    holds()
    print(*(f"{' '.join(key)}: {count}" for key, count in sorted(tally.items())), sep="\n")
    assert all(tally[kind, story, "landed"] for kind, story, _ in tally)
    assert tally["alike", "fresh", "turned away"]


def test_lists_of_named_items_are_seldom_turned_away():
    results = Counter()
    for seed in range(2000):
        world = World(Random(seed), "named")
        items = [world.item() for _ in range(world.random.randint(1, 6))]
        results[(fresh, late)[seed % 2](world, items)] += 1
    assert results["turned away"] < 0.01 * results.total()
