"""Looking up a field on the page, held to `fx.history` and `fx.blame`."""

import os
from random import Random

import pytest

import payload_fx as fx
from payload_fx.paths.lookup import parts_of
from payload_fx.problems import format_path
from tests.audit.support import begin, reply, rewrite
from tests.report.support import busy_case, shown, texts

SEEDS = int(os.environ.get("PAYLOAD_FX_REPORT_SEEDS", "4"))
ANYONE = {"agent": "writer", "read": ["*"], "write": ["*"]}
PATTERNS = ["*", "rows[*]", "rows[*].n", "rows.*.parts[*].n", "rows[0].*", "rows[*].*", "*[*].id"]
LOOK_UP = """paths => paths.map(path => changesOf(path).map(([entry, at, op, , after]) =>
    [entry, at, after ? after[1].map(([text]) => text).join("") : null]))"""


def item(random, depth=1):
    parts = {"parts": [item(random, 0) for _ in range(random.randrange(3))]} if depth else {}
    return {"id": f"i{random.randrange(10**6)}", "n": random.randrange(3), **parts}


def disturb(random, holder, key, depth=1):
    items = holder.get(key)
    if not isinstance(items, list):
        holder[key] = [item(random, depth) for _ in range(3)]
    elif (luck := random.random()) < 0.25 or not items:
        items.insert(random.randint(0, len(items)), item(random, depth))
    elif luck < 0.4:
        del items[random.randrange(len(items))]
    elif luck < 0.55:
        random.shuffle(items)
    elif luck < 0.6:
        holder[key] = random.choice([None, {"n": 1}])
    elif depth and luck < 0.8:
        disturb(random, random.choice(items), "parts", 0)
    else:
        random.choice(items)["n"] += 1


def generated(seed):
    """Lists in lists that grow, shrink, are shuffled, change their type, and are written with a parent."""
    random = Random(seed)
    ledger = begin({"rows": [item(random) for _ in range(3)], "7": 0}, format=1 + seed % 2)
    for _ in range(14):
        document = fx.thaw(ledger.payload)
        for _ in range(random.randint(1, 3)):
            disturb(random, document, "rows")
        if ledger.format == 1 and random.random() < 0.3:
            ledger = rewrite(ledger, ("rows",), document["rows"])
        else:
            ledger = reply(ledger, ANYONE, document, form="whole")
    return ledger


def paths_in(value, at=()):
    for segment, part in parts_of(value):
        yield format_path((*at, segment))
        yield from paths_in(part, (*at, segment))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_page_agrees_with_history_and_blame(visit, seed):
    ledger = generated(seed)
    places = [*paths_in(ledger.payload)]
    paths = [*places, *PATTERNS, "7", "rows.0", "rows[0].parts.n", "rows.n", "nothing", "constructor"]
    for path, found in zip(paths, visit(ledger).evaluate(LOOK_UP, paths), strict=True):
        expected = fx.history(ledger, path).value_or(())
        assert sorted(row[:2] for row in found) == sorted([c.entry.number, c.path] for c in expected), path
        if path in places:
            assert found[-1][0] == fx.blame(ledger, path).unwrap().entry.number
        if path.endswith("n") and path in places:
            assert [row[2] for row in found] == [
                None if change.after is fx.ABSENT else str(change.after) for change in expected
            ]


@pytest.mark.parametrize("options", [(), ("--no-values",)])
def test_a_field_of_an_item_that_shifted(visit, options):
    tab = visit(busy_case(), *options)
    tab.fill("[name=field]", "items[1].amount")
    assert texts(tab, "#blame :is(b, a)") == ["assessor", "entry 3"]
    assert texts(tab, "#history li code") == ["items[1].amount", "items[0].amount"]
    assert texts(tab, "#history :is(del, ins)") == ([] if options else ["7", "7", "8"])
    assert shown(tab) == [0, 3]
    tab.check("[value=assessor]")
    assert texts(tab, "#history li code") == ["items[0].amount"]


def test_a_path_that_cannot_be_answered_gets_a_reason_and_no_history(visit):
    tab, reasons = visit(busy_case()), set()
    for path in "items[", "items[9]", "**.amount", 'items[id="a"]', ".items":
        tab.fill("[name=field]", path)
        assert (shown(tab), texts(tab, "#history li")) == ([], [])
        reasons.add(tab.inner_text("#blame"))
    assert len(reasons) == 3
