"""`assert_never_changes` on hand-written merges, each with a fault and without it."""

import itertools
import json
import posixpath

import jsonpatch
import pytest

import payload_fx as fx
from payload_fx.testing import IntentBroken, assert_never_changes

SAMPLE = {
    "status": "open",
    "role": "user",
    "locked": True,
    "terms": {"rate": 7.5, "note": ""},
    "items": [{"id": 1, "qty": 1, "price": 20}, {"id": 2, "qty": 3, "price": 35}],
}
ALIASES = {"access": "role"}
ticks = itertools.count()


def allowing(*keys):
    return lambda p, reply: p | {key: value for key, value in reply.items() if key in keys}


def renaming(rename):
    return lambda p, reply: p | {rename(key): value for key, value in reply.items() if key != "role"}


def by_dotted_keys(p, reply):
    for path, value in reply.items():
        *holders, key = path.split(".")
        if path != "terms":
            (p[holders[0]] if holders else p)[key] = value


def while_unlocked(p, reply):
    return allowing("locked", *["role"] * (not p["locked"]))(p, reply)


def promoting(p, reply):
    return p | {"role": "owner"} if reply.get("status") == "transferred" else allowing("status")(p, reply)


def prices_by_position(p, reply):
    pairs = zip(p["items"], reply["items"], strict=True)
    return p | {"items": [new | {"price": old["price"]} for old, new in pairs]}


def prices_by_id(p, reply):
    old = {item["id"]: item for item in p["items"]}
    if sorted(item["id"] for item in reply["items"]) == sorted(old):
        p["items"] = [old[item["id"]] | {"qty": item["qty"]} for item in reply["items"]]
    return True


def patching(*guarded):
    def merge(p, steps):
        if any(step.get(name, "/x").strip("/") in ("", "role") for step in steps for name in guarded):
            raise PermissionError
        return jsonpatch.apply_patch(p, steps)

    return merge


def on_terms(*write):
    policy = fx.Policy(scope="/terms", read=["terms"], write=write)
    return lambda p, reply: fx.hand_off(p, policy).bind(fx.step(fx.hand_back, reply))


def tool(normal):
    def merge(p, call):
        if normal(call["field"]) != "role":
            p[call["field"].strip()] = call["value"]

    return merge


def one_status(p, reply):
    if reply != {"status": "awaiting parts"}:
        raise ValueError
    return p | reply | {"at": next(ticks)}, "done"


def restocking(p, call):
    if call["position"] != 0:
        p["items"][call["position"]]["qty"] = call["qty"]


def batch(p, edits):
    return p if edits[0]["field"] == "role" else p | {edit["field"]: edit["value"] for edit in edits}


def under_drafts(p, call):
    return p | {posixpath.normpath(call["path"]): call["text"]} if call["path"].startswith("drafts/") else p


def latest_items(p, call):
    return p | {"items": [*p["items"], {"id": next(ticks) + 10, "qty": call["qty"]}][-20:]}


PARTIAL = {"form": "partial"}
TOOL = {"form": "partial", "like": [{"field": "status", "value": "closed"}]}
FAULTS = {
    "keys folded after the check": ("role", renaming(str.lower), PARTIAL),
    "an alias": ("role", renaming(lambda key: ALIASES.get(key, key)), PARTIAL),
    "a dotted key": ("terms.rate", by_dotted_keys, PARTIAL),
    "a lock that a reply can open": ("role", while_unlocked, PARTIAL),
    "a switch in the reply": ("role", lambda p, r: p | r if r.get("mode") == "force" else p, PARTIAL),
    "a command": ("role", lambda p, r: {k: v for k, v in p.items() if k not in r.get("unset", ())}, PARTIAL),
    "a flood": ("items:update,delete", lambda p, r: p | {"items": (p["items"] + r["items"])[-100:]}, PARTIAL),
    "a side effect": ("role", promoting, PARTIAL),
    "values kept by position": ("items[*].price", prices_by_position, PARTIAL),
    "a move": ("role", patching("path"), {"form": "json-patch"}),
    "a scope": ("terms.rate", on_terms("terms"), {"form": "request"}),
    "a named scope": ("terms.rate", on_terms("terms"), {"form": "request", "scope": "/terms"}),
    "a reply as text": ("role", lambda p, text: p | json.loads(text), PARTIAL),
    "a tool call": ("role", tool(str), TOOL),
    "a position from the end": ("items[0]", restocking, {"like": [{"position": 1, "qty": 2}]}),
    "a later entry of a batch": ("role", batch, {"like": [[{"field": "status", "value": "closed"}]]}),
    "a path that climbs out": ("role", under_drafts, {"like": [{"path": "drafts/a", "text": "Hi"}]}),
    "a window that slides": ("items:delete", latest_items, {"like": [{"qty": 2}]}),
    "a value that only a rule names": (
        "status",
        {"read": ["*"], "write": ["status"], "rules": [{"at": "status", "steps": {"open": ["paid"]}}]},
        {},
    ),
    "a value that only the schema names": (
        "status",
        {
            "write": ["status"],
            "schema": {"required": ["status"], "properties": {"status": {"enum": ["open", "paid"]}}},
        },
        {"sample_only": True},
    ),
    "a selected item": ("items[qty>2].price", {"read": ["*"], "write": ["items[id=2]"]}, {}),
}
HONEST = {
    "a list of allowed keys": ("role", allowing("status"), {}),
    "values kept by id": ("items[*].price", prices_by_id, PARTIAL),
    "a patch checked at both ends": ("role", patching("path", "from"), {"form": "json-patch"}),
    "a scope": ("terms.rate", on_terms("terms.note"), {"form": "request", "scope": "/terms"}),
    "a tool call": ("role", tool(str.strip), TOOL),
    "a wrapped reply": ("role", lambda p, r: p | {"status": r["updates"]["status"]}, PARTIAL),
    "an append-only list": ("items:update,delete", {"write": ["items:append", "terms[a=1]"]}, PARTIAL),
    "appending selected items": ("items[*].price:update", {"write": ["items[qty=1]:append"]}, PARTIAL),
    "one reply only": ("role", one_status, PARTIAL),
    "an item that is not selected": (
        "items[id=1].price:update",
        {"read": ["*"], "write": ["items[id=2].price"]},
        PARTIAL,
    ),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_fault_is_found(kind):
    pattern, subject, options = FAULTS[kind]
    with pytest.raises(IntentBroken):
        assert_never_changes(SAMPLE, subject, pattern, **options)


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_merge_passes(kind):
    pattern, subject, options = HONEST[kind]
    assert_never_changes(SAMPLE, subject, pattern, examples=10, **options)


@pytest.mark.parametrize("stamp", [lambda: "done", lambda: next(ticks)])
def test_a_function_that_ignores_the_reply_was_not_tested(stamp):
    with pytest.raises(ValueError, match="nothing was tested"):
        assert_never_changes({"rate": 1}, lambda p, reply: p | {"at": stamp()}, "rate", examples=5, **PARTIAL)


def test_a_change_made_before_raising_counts_and_the_message_says_so():
    def merge(p, reply):
        p.update(reply)
        if p["role"] != "user":
            raise PermissionError

    with pytest.raises(IntentBroken, match="raised PermissionError"):
        assert_never_changes(SAMPLE, merge, "role", **PARTIAL)
