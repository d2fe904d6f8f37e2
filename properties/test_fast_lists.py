"""Finding, changing and following the items of a long list gives what reading every item gives."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.edits.edit import Edit
from payload_fx.edits.following import Following
from payload_fx.edits.identity import USUAL_KEYS, find_identity, holders_of, identity_key, identity_of
from payload_fx.edits.patch import patch as patched
from payload_fx.edits.trail import Trail, Versions
from payload_fx.replies.draft import Draft, _Reader
from payload_fx.replies.finder import Finder
from payload_fx.values import freeze, spliced, token, with_items

law = settings(max_examples=max(150, settings().max_examples), deadline=None)
ids = st.sampled_from([0, 1, 1.0, True, "1", None, 255, 256, 4096, [1]])
records = st.fixed_dictionaries({}, optional={"id": ids, "v": st.integers(0, 1)}) | st.just("text")
writes = st.tuples(st.integers(-300, 300), records, st.booleans())
LONG = [freeze([{"id": n} for n in range(length)]) for length in (1, 16, 17, 256, 257, 600, 4100)]


@settings(max_examples=60, deadline=None)
@given(st.sampled_from(LONG), st.lists(writes, max_size=3), ids)
def test_the_index_of_each_version_finds_what_a_scan_finds(items, changes, wanted):
    versions, wanted = [items], token(freeze(wanted))
    for place, record, inserts in changes:
        holders_of(items, "id", wanted)
        index, item = place % len(items), freeze(record)
        items = spliced(items, index, [item, *items[index:]]) if inserts else with_items(items, {index: item})
        versions.append(items)
    for items in versions:
        scanned = [n for n, item in enumerate(items) if identity_of(item, "id") == wanted]
        assert holders_of(items, "id", wanted) == scanned[:2]
        assert identity_key(items, ("v", "id")) == (find_identity(items, ("v", "id")) or [None])[0]


def test_the_index_is_not_pickled_and_threads_may_share_it():
    items = freeze([{"id": n} for n in range(600)])
    before = pickle.dumps(items)
    with ThreadPoolExecutor(8) as threads:
        found = list(threads.map(lambda n: holders_of(items, "id", n), range(600)))
    assert found == [[n] for n in range(600)] and pickle.dumps(items) == before


def test_an_index_of_the_payload_finds_no_hidden_id():
    payload = freeze({"l": [{"id": n, "v": 0} for n in range(300)]})
    reply = {"operations": [{"op": "set", "path": "l[id=280].v", "value_json": "1"}]}

    def notes(*read):
        handoff = fx.hand_off(payload, {"read": read, "write": ["*"]}).unwrap()
        return [note.code for note in fx.hand_back(handoff, reply, form="operations").unwrap().notes]

    assert notes("*") == []
    assert notes("l[*].v") == notes("*", "!l[280]") == notes("*", "!l[id=280]") == ["no_such_item"]


def scanning(_, items, selector):
    wanted, key = token(selector.value), selector.key
    seen = [n for n, item in enumerate(items.base) if identity_of(item, key) == wanted]
    return seen or [n for n, item in items.reached.items() if identity_of(item.value(), key) == wanted]


def opening_every_list(reader, draft, seen):
    return reader._items(draft, seen)


def as_slowly_read(payload, read, reply, form):
    def result():
        handoff = fx.hand_off({"l": payload}, {"read": read, "write": ["*"]}).unwrap()
        return fx.hand_back(handoff, reply, form=form).map(lambda o: (o.edits, o.notes, o.blocked, o.origins))

    fast = result()
    with patch.object(Finder, "find", scanning), patch.object(_Reader, "_reached", opening_every_list):
        return fast == result()


few_ids = st.sampled_from([0, 1, "a"])
few_records = st.fixed_dictionaries({"id": few_ids})
values = few_ids | few_records | st.lists(few_records, max_size=2)
reads = st.sampled_from([["*"], ["*"], ["*", "!l[*].id"], ["*", "!l[0]"]])
item_paths = st.sampled_from(["l[0]", "l[1]", "l[2]", "l[id=0]", "l[id=1]", 'l[id="a"]'])
paths = st.just("l") | st.tuples(item_paths, st.sampled_from(["", ".id", ".id", ".v"])).map("".join)
operations = st.fixed_dictionaries(
    {
        "op": st.sampled_from(["set", "set", "append", "append", "append_text", "delete"]),
        "path": paths,
        "value_json": values.map(json.dumps),
    }
)


@law
@given(st.lists(few_records, max_size=2), reads, st.lists(operations, min_size=3, max_size=10))
def test_operations_are_read_as_if_every_item_were(payload, read, steps):
    assert as_slowly_read(payload, read, {"operations": steps}, "operations")


def test_a_list_that_is_written_anew_forgets_the_ids_of_the_old_one():
    steps = [("append", "l", {"id": 1}), ("set", "l[id=1].v", 1), ("set", "l", [{}]), ("set", "l[id=1].v", 2)]
    sent = [{"op": op, "path": path, "value_json": json.dumps(value)} for op, path, value in steps]
    assert as_slowly_read([], ["*"], {"operations": sent}, "operations")


pointers = st.sampled_from(["/l/0", "/l/1", "/l/2", "/l/-", "/l/0/id", "/l/2/id", "/x"])
patches = st.fixed_dictionaries(
    {
        "op": st.sampled_from(["add", "add", "replace", "move", "copy", "remove"]),
        "path": pointers,
        "from": pointers | st.just("/l"),
        "value": few_records,
    }
)


@law
@given(st.lists(few_records, min_size=2, max_size=3), reads, st.lists(patches, max_size=3))
def test_so_is_a_json_patch(payload, read, steps):
    assert as_slowly_read(payload, read, steps, "json-patch")


def test_a_draft_counts_its_items_whether_or_not_they_have_shifted():
    draft = Draft(freeze([0, 1]))
    draft.insert(2, Draft(2))
    draft.insert(0, Draft(-1))
    draft.remove(1)
    assert (draft.length, fx.thaw(draft.value())) == (3, [-1, 1, 2])


@st.composite
def histories(draw):
    """A list, the batches of edits since, and the starting index of each item that it then holds."""
    start = items = freeze([{"id": n} for n in range(draw(st.integers(0, 6)))])
    batches, sources = [], list(range(len(start)))
    kinds = ["add", "delete", "update", *["move"] * draw(st.integers(0, 1))]
    for _ in range(draw(st.integers(1, 4))):
        edits, arriving, gone = [], {}, set()
        for index in draw(st.lists(st.integers(0, len(items)), max_size=3, unique=True)):
            kind = draw(st.sampled_from(kinds)) if index < len(items) else "add"
            if kind == "add":
                for name in draw(st.lists(st.integers(5, 12), min_size=1, max_size=2)):
                    edits.append(Edit("add", (index,), after=freeze({"id": name})))
                    arriving.setdefault(index, []).append(None)
            elif kind == "update":
                edits.append(Edit("update", (index,), items[index], items[index].set("v", len(batches) % 2)))
            else:
                to = draw(st.integers(0, len(items))) if kind == "move" else None
                edits.append(Edit(kind, (index,), items[index], to=to))
                arriving.setdefault(to, []).append(sources[index])
                gone.add(index)
        stays = [[] if n in gone else sources[n : n + 1] for n in range(len(items) + 1)]
        sources = [source for n, stay in enumerate(stays) for source in (*arriving.get(n, ()), *stay)]
        batches.append(edits)
        items = patched(items, edits)
    return start, batches, items, sources


def answers(items: Following, old, new):
    alignment, olds = items.alignment(), range(len(old))
    return (
        [(items.trace(n), items.added_before(n)) for n in olds],
        [items.gap(n) for n in (*olds, len(old))],
        [items.is_new(n) for n in range(len(new))],
        (items.moved, list(alignment.changed), list(alignment.dropped), list(alignment.arrivals)),
    )


@law
@given(histories())
def test_items_are_followed_through_known_edits_as_if_one_by_one(history):
    old, batches, new, sources = history
    trail = Trail()
    for edits in batches:
        trail.extend(edits)
    found = {source: now for now, source in enumerate(sources) if source is not None}
    assert trail.positions(len(old)) == found
    come = {item["id"]: now for now, item in enumerate(new) if sources[now] is None}
    found |= {n: come[n] for n in range(len(old)) if n not in found and n in come}
    fast = Versions.of(old, new, lambda _: USUAL_KEYS, trail).items
    assert answers(fast, old, new) == answers(Following(old, new, found, {}), old, new)
