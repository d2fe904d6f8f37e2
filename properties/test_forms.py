"""Laws of the reply forms."""

import copy
import json
from collections import Counter

import jsonpatch
from hypothesis import given, settings
from hypothesis import strategies as st
from returns.result import Failure

import payload_fx as fx
from payload_fx.paths.syntax import format_pointer
from payload_fx.problems import format_path
from tests.forms.replying import operations, reply, result_of, same

law = settings(deadline=None)

KEYS = st.sampled_from(["a", "b", "a.b", "*", "0", "", "~/"])
SCALARS = st.sampled_from([None, True, 1, 2, "x", "y"])
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(KEYS, VALUES, min_size=1, max_size=4)
PLACES = st.sampled_from(["*", "a", "b", "a.b", "*.a", "**.b", '["a.b"]', "*.0", "*[*].a", '[""]', "a[1]"])
SUFFIXES = st.sampled_from(["", "", ":add", ":update", ":delete", ":add,update"])
RULES = st.lists(st.tuples(st.sampled_from(["", "", "!"]), PLACES, SUFFIXES).map("".join), max_size=4)


def places(value, at=()):
    yield at, value
    parts = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for segment, part in parts:
        yield from places(part, (*at, segment))


def with_value(document, at, value):
    if not at:
        return value
    changed = copy.copy(document)
    changed[at[0]] = with_value(document[at[0]], at[1:], value)
    return changed


def pointers(document):
    known = st.sampled_from([at for at, _ in places(document)])
    beyond = st.tuples(known, KEYS | st.sampled_from(["-", 0, 1, 2])).map(lambda pair: (*pair[0], pair[1]))
    return (known | beyond).map(format_pointer)


@st.composite
def patch_steps(draw, document):
    op = draw(st.sampled_from(["add", "remove", "replace", "move", "move", "copy", "test"]))
    return {
        "op": op,
        "path": draw(pointers(document)),
        "from": draw(pointers(document)),
        "value": draw(VALUES),
    }


def merged(target, patch):
    """RFC 7396, the slow and obvious way."""
    if not isinstance(patch, dict):
        return patch
    old = target if isinstance(target, dict) else {}
    new = {key: merged(old.get(key), value) for key, value in patch.items() if value is not None}
    return {**{key: value for key, value in old.items() if key not in patch}, **new}


@st.composite
def one_change_in_every_form(draw):
    """A scalar set, a key added or deleted, or an item appended. † No null: a merge patch writes none."""
    payload = draw(OBJECTS)
    reachable = [(at, v) for at, v in places(payload) if all(isinstance(segment, str) for segment in at)]
    at, old = draw(st.sampled_from(reachable))
    if isinstance(old, dict) and (not at or draw(st.booleans())):
        op, at, new = "set", (*at, "new"), draw(st.sampled_from(["z", {"a": 1, "b": [2]}]))
    elif draw(st.booleans()):
        op, new = "delete", None
    else:
        op, new = "append" if isinstance(old, list) else "set", "z"

    def nested(value, first=at[0]):
        for key in reversed(at[1:]):
            value = {key: value}
        return {first: value}

    whole = copy.deepcopy(payload)
    parent = dict(places(whole))[at[:-1]]
    if op == "delete":
        del parent[at[-1]]
    else:
        parent[at[-1]] = [*old, new] if op == "append" else new
    literal, pointer = f"[{json.dumps(at[0])}]", format_pointer(at)
    request, partial, step = {
        "set": ({"updateElements": nested(new, literal)}, new, {"op": "add", "path": pointer}),
        "append": (
            {"newElements": nested([new], literal)},
            parent.get(at[-1]),
            {"op": "add", "path": pointer + "/-"},
        ),
        "delete": (
            {"removeElements": nested("__DELETE__", literal)},
            "__DELETE__",
            {"op": "remove", "path": pointer},
        ),
    }[op]
    return payload, {
        "request": request,
        "whole": whole,
        "partial": nested(partial),
        "operations": operations((op, format_path(at), new)),
        "json-patch": [{**step, "value": new}],
        "merge-patch": nested(parent.get(at[-1])),
    }


def test_one_gate():
    met = Counter()

    @law
    @given(one_change_in_every_form(), RULES)
    def check(change, write):
        payload, replies = change
        verdicts = {}
        for form, sent in replies.items():
            outcome = reply(form, payload, sent, {"read": ["*"], "write": write}).unwrap()
            verdicts[form] = (outcome.edits, outcome.blocked)
        assert verdicts == dict.fromkeys(replies, verdicts["operations"])
        met.update(accepted=len(outcome.edits), blocked=len(outcome.blocked))

    check()
    assert met["accepted"] and met["blocked"]


SHUFFLED = st.lists(st.integers(0, 9), unique=True).map(lambda ids: [{"id": n} for n in ids])


@law
@given(st.tuples(VALUES, VALUES) | st.tuples(OBJECTS, OBJECTS) | st.tuples(SHUFFLED, SHUFFLED))
def test_export_agrees_with_jsonpatch(pair):
    before, after = ({"doc": value} for value in pair)
    exported = fx.to_json_patch(fx.diff(before, after).unwrap()).unwrap()
    assert same(jsonpatch.apply_patch(before, exported), after)
    assert same(result_of(reply("json-patch", before, exported)), after)


def peer_applies(document, step):
    """† The package departs from the RFC in some corners, so a step in one of them is not compared."""
    found = {format_pointer(at): value for at, value in places(document)}
    path, source = step["path"], step["from"] if step["op"] in ("move", "copy") else step["path"]
    if any(isinstance(found.get(p.rpartition("/")[0]), str) for p in (path, source)):
        return None  # It indexes strings.
    if "" in (path, source) or (step["op"] == "move" and path.startswith(source + "/")):
        return None
    if step["op"] == "test":
        return path in found and same(found[path], step["value"]) and [document]  # It takes true for 1.
    if step["op"] == "replace" and path.endswith("/-"):
        return None
    try:
        return [jsonpatch.apply_patch(document, [copy.deepcopy(step)])]
    except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError):
        return False


@law
@given(OBJECTS, st.data())
def test_json_patch_agrees_with_jsonpatch(payload, data):
    document, steps = payload, []
    for _ in range(8):
        step = data.draw(patch_steps(document))
        applied = peer_applies(document, step)
        if applied:
            document, steps = applied[0], [*steps, step]
        elif applied is False:
            assert isinstance(reply("json-patch", payload, [*steps, step]), Failure)
    outcome = reply("json-patch", payload, steps).unwrap()
    assert same(outcome.payload, document) and not outcome.blocked
    assert same(jsonpatch.apply_patch(payload, fx.to_json_patch(outcome.edits).unwrap()), document)


@law
@given(OBJECTS | st.lists(VALUES, max_size=3), OBJECTS | VALUES)
def test_merge_patch_agrees_with_the_rfc(payload, patch):
    assert same(result_of(reply("merge-patch", payload, patch)), merged(payload, patch))


def told(result, policy):
    """All that the agent learns: the refusal, or the receipt and its next view."""
    if isinstance(result, Failure):
        return result.failure()
    outcome = result.unwrap()
    return outcome.receipt, fx.dumps(fx.hand_off(outcome.payload, policy).unwrap().view)


@law
@given(OBJECTS, RULES, st.data())
def test_secrecy_of_copy_test_move_and_selectors(payload, write, data):
    holders = [at for at, value in places(payload) if isinstance(value, dict)]
    at = data.draw(st.sampled_from(holders))
    holder = dict(places(payload))[at]
    twins = [
        {**with_value(payload, at, {**holder, "pin": pin}), "l": [{"pin": pin, "a": 1}]} for pin in (1, 2)
    ]
    policy = {"read": ["*", "!**.pin"], "write": write}
    guess = st.sampled_from([format_pointer((*at, "pin")), "/l/0/pin", "/l/0"])
    probe = st.fixed_dictionaries(
        {"op": st.sampled_from(["test", "copy", "move"]), "from": guess, "path": guess | st.just("/a")}
    ).map(lambda step: {**step, "value": 1})
    replies = {
        "json-patch": data.draw(st.lists(probe | patch_steps(twins[0]), min_size=1, max_size=2)),
        "operations": operations((data.draw(st.sampled_from(["set", "delete"])), "l[pin=1].a", 2)),
        "merge-patch": {"pin": 1, "l": [{"pin": 1, "a": 1}]},
    }
    for form, sent in replies.items():
        first, second = (told(reply(form, twin, sent, policy), policy) for twin in twins)
        assert first == second


@law
@given(st.lists(st.tuples(st.sampled_from(["add", "remove", "move"]), st.integers(0, 9), st.integers(0, 9))))
def test_hidden_data_stays_with_its_item_through_a_json_patch(moves):
    items = [{"n": "same", "pin": pin} for pin in range(5)]
    expected, steps = list(items), []
    for op, source, target in moves:
        if not expected and op != "add":
            continue
        source %= len(expected) or 1
        item = {"n": "same"} if op == "add" else expected.pop(source)
        target = source if op == "remove" else target % (len(expected) + 1)
        if op != "remove":
            expected.insert(target, item)
        steps.append({"op": op, "from": f"/{source}", "path": f"/{target}", "value": {"n": "same"}})
    assert result_of(reply("json-patch", items, steps, {"read": ["*", "!*.pin"], "write": ["*"]})) == expected


@law
@given(OBJECTS, RULES, RULES, st.data())
def test_a_moved_value_is_never_lost(payload, read, write, data):
    """† The patch holds one move, so nothing else may overwrite the value."""
    at = data.draw(st.sampled_from([at for at, value in places(payload) if isinstance(value, dict)]))
    payload = with_value(payload, at, {**dict(places(payload))[at], "cargo": "precious"})
    source = (*at, "cargo")[: data.draw(st.integers(1, len(at) + 1))]
    step = {"op": "move", "from": format_pointer(source), "path": data.draw(pointers(payload))}
    result = reply(
        "json-patch", payload, [step], {"read": ["**.cargo", *read], "write": ["**.cargo", *write]}
    )
    view = fx.dumps(fx.hand_off(payload, {"read": ["**.cargo", *read]}).unwrap().view)
    if "precious" in view and not isinstance(result, Failure):
        assert "precious" in fx.dumps(result.unwrap().payload)
