"""Draws claims, policies on them, and replies in all six forms, for the laws in `test_rules.py`."""

import json
from copy import deepcopy
from typing import get_args

import jsonpatch

import payload_fx as fx
from properties.rules_twin import MISSING, Terms, Where, member, parts, same

FORMS = get_args(fx.Form)
MINE, APPROVED, LARGE = Where("assignee", "=", "ann"), Where("approved", "=", True), Where("amount", ">", 50)
SELECTORS = [MINE, MINE, APPROVED, LARGE, Where("assignee", "!=", "bob"), Where("amount", "<=", "20.5")]
STEPS = {"new": ["open"], "open": ["paid", "shut"]}
VALUES = {
    "status": ["new", "open", "open", "paid", "shut"],
    "payout": [0, 10, 30, 90, "20.5", -1, 500],
    "total": [0, 30, 100, 120],
    "amount": [0, 0.1, 0.2, 10, 20, "20.5", 60, 90, 90, "lots", None],
    "assignee": ["ann", "ann", "bob"],
    "author": ["ann", "ann", "bob"],
    "approved": [False, False, True],
    "text": ["seen", "called", "paid"],
    "name": ["Ada", "Grace"],
    "log": ["", "a", "ab", "b"],
}
RULES = [
    {"at": ("status",), "steps": STEPS},
    {"at": ("payout",), "min": 0, "max": {"path": ("total",)}},
    {"at": ("payout",), "max": 20},
    {"at": ("total",), "equals": {"sum": ("items", "*", "amount")}},
    {"at": ("payout",), "max": {"sum": ("items", APPROVED, "amount")}},
    {"at": ("total",), "min": {"sum": ("desks", "*", "amount")}},
    {"at": ("notes", "*", "author"), "one_of": ["ann"], "required": True},
    {"at": ("items", LARGE, "approved"), "one_of": [False]},
    {"at": ("desks", LARGE, "approved"), "one_of": [False]},
    {"at": ("items", "*", "amount"), "max": 50},
    {"at": ("items", "*", "amount"), "max": {"path": ("total",)}},
    {"at": ("*", "*", "amount"), "min": 1, "required": True},
    {"at": ("items", "*", "status"), "steps": STEPS},
    {"at": ("items", "*", "assignee")},
    {"at": ("items", APPROVED)},
    {"at": ("claimant", "name")},
]


class Claims:
    def __init__(self, random):
        self.random, self.has_ids, self._made = random, random.random() < 0.6, 0
        self.secrets = []

    def some(self, choices, least, most):
        return tuple(self.random.sample(choices, self.random.randint(least, most)))

    def secret(self):
        self.secrets.append(f"SECRET{len(self.secrets):03}-{self.random.choice(['1111', '2222'])}")
        return self.secrets[-1]

    def fields(self, *keys):
        return {key: self.random.choice(VALUES[key]) for key in keys if self.random.random() < 0.95}

    def item(self, *, is_old=False):
        self._made += 1
        item = self.fields("assignee", "amount", "approved", "status")
        return (
            ({"id": self._made} if self.has_ids else {}) | item | ({"ssn": self.secret()} if is_old else {})
        )

    def payload(self):
        return self.fields("status", "payout", "total", "log") | {
            "claimant": {"name": "Ada", "ssn": self.secret(), "history": "Nothing of note. " * 8},
            "notes": [self.fields("author", "text") for _ in range(self.random.randint(0, 2))],
            "items": [self.item(is_old=True) for _ in range(self.random.randint(1, 4))],
            "desks": {key: self.item(is_old=True) for key in self.some("abc", 0, 2)},
        }

    def rules(self, otherwise=("block", "block", "block", "ask", "ask", "refuse")):
        return tuple(rule | {"else": self.random.choice(otherwise)} for rule in self.some(RULES, 1, 5))

    def selecting(self):
        holder, field = (
            self.random.choice(["items", "items", "desks"]),
            self.some(["amount", "approved"], 0, 1),
        )
        return holder, self.random.choice(SELECTORS), *field[: self.random.randint(0, 1)]

    def grants(self):
        def selected(least, most):
            return tuple(self.selecting() for _ in range(self.random.randint(least, most)))

        plain = [("status",), ("payout",), ("total",), ("claimant",), ("desks",), ("notes",), ("log",)]
        reads_all = self.random.random() < 0.6
        return Terms(
            read=(("*",),) if reads_all else self.some(plain, 3, 7) + selected(1, 3),
            hidden=selected(0, 1) if self.random.random() < 0.3 else (),
            write=self.some(plain[:5], 1, 5) + selected(1, 3),
            frozen=selected(0, 1),
            append=self.some([("notes",), ("log",), ("notes",), ("log",), ("items",)], 0, 3),
        )

    def masks(self):
        kept = self.random.choice([0, 4])
        return (("claimant", "ssn"), kept), (("*", "*", "ssn"), kept)

    def terms(self):
        terms = self.grants() if self.random.random() < 0.5 else Terms()
        return terms._replace(rules=self.rules(), masks=self.masks() if self.random.random() < 0.3 else ())

    def step(self, document, guesses):
        """Some JSON Patch operations that apply to the document. `guesses` are values for some places."""
        pick, values = self.random.choice, VALUES
        spots = list(walk(document))
        objects = [("", document), *((at, value) for at, value in spots if isinstance(value, dict))]
        lists = [(at, value) for at, value in spots if isinstance(value, list)]
        fields = [(at, key) for at, _ in spots if (key := at.rpartition("/")[2]) in values]
        kind = pick(
            ["set"] * 6 + ["top"] * 3 + ["add", "add", "log", "drop", "parent", "again", "move", "copy"]
        )
        if (guessed := [at for at, _ in spots if at in guesses]) and pick([True, False]):
            return [{"op": "replace", "path": (at := pick(guessed)), "value": pick(guesses[at])}]
        if kind == "set" and fields:
            at, key = pick(fields)
            return [{"op": "replace", "path": at, "value": pick(values[key])}]
        if kind == "log" and isinstance(log := document.get("log", ""), str):
            return [{"op": "add", "path": "/log", "value": log + pick("xy")}]
        if kind == "add" and lists:
            at, items = pick(lists)
            new = self.item() if at == "/items" else self.fields("author", "text")
            return [{"op": "add", "path": f"{at}/{pick([0, len(items), len(items)])}", "value": new}]
        if kind == "drop" and spots:
            at, _ = pick(spots)
            return [pick([{"op": "remove", "path": at}] * 3 + [{"op": "replace", "path": at, "value": None}])]
        if kind in ("parent", "again") and objects[1:]:
            at, old = pick(objects[1:])
            new = old | {key: pick(values[key]) for key in self.some([*old, "amount"], 1, 1) if key in values}
            if kind == "parent":
                return [{"op": "replace", "path": at, "value": new}]
            return [{"op": "remove", "path": at}, {"op": "add", "path": at, "value": new}]
        if kind in ("move", "copy") and spots:
            source, value = pick([*objects[1:], *objects[1:], *spots])
            targets = ["/items/0", "/desks/d"] if isinstance(value, dict) else ["/payout", "/claimant/name"]
            return [{"op": kind, "from": source, "path": pick(targets)}]
        return [
            {
                "op": "add",
                "path": "/" + (key := pick(["status", "payout", "total"])),
                "value": pick(values[key]),
            }
        ]

    def reply(self, view, guesses=None):
        """A reply of a few steps, and its form."""
        wanted, patch = view, []
        for _ in range(self.random.randint(1, 4)):
            steps = self.step(wanted, guesses or {})
            try:
                wanted = jsonpatch.apply_patch(wanted, deepcopy(steps))
            except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError):
                continue
            patch += steps
        form = self.random.choice(FORMS)
        return patch if form == "json-patch" else spelled(form, view, wanted), form


def walk(value, at=""):
    for segment, part in parts(value):
        yield f"{at}/{segment}", part
        yield from walk(part, f"{at}/{segment}")


def differences(old, new, at=()):
    if same(old, new):
        return
    are_lists = isinstance(old, list) and isinstance(new, list)
    if new is MISSING:
        yield "delete", at, None
    elif isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(member(old, key), member(new, key), (*at, key))
    elif are_lists and len(old) <= len(new):
        for index, item in enumerate(new):
            yield from differences(old[index], item, (*at, index)) if old[index:] else [("append", at, item)]
    elif are_lists and (gone := [n for n in range(len(old)) if same(old[:n] + old[n + 1 :], new)]):
        yield "delete", (*at, gone[0]), None
    elif isinstance(old, str) and isinstance(new, str) and new.startswith(old) and len(new) % 2:
        yield "append_text", at, new[len(old) :]
    else:
        yield "set", at, new


def merge_patch(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return None if new is MISSING else new
    changed = (key for key in old | new if not same(member(old, key), member(new, key)))
    return {key: merge_patch(member(old, key), member(new, key)) for key in changed}


def spelled(form, view, wanted):
    if form == "whole":
        return wanted
    if form == "partial":
        return {key: value for key, value in wanted.items() if not same(member(view, key), value)}
    if form == "merge-patch":
        return merge_patch(view, wanted)
    if form == "operations":
        operations = [
            {"op": op, "path": "".join(f"[{s}]" if type(s) is int else f".{s}" for s in at)[1:]}
            | {"value_json": json.dumps(value)}
            for op, at, value in differences(view, wanted)
        ]
        return {"operations": operations}
    request = {}
    for op, at, value in differences(view, wanted):
        holder, written = (
            request.setdefault("newElements" if op == "append" else "updateElements", {}),
            wanted,
        )
        for segment in at[:-1]:
            holder = holder.setdefault(str(segment), {})
        if op == "append":
            holder.setdefault(str(at[-1]), []).append(value)
            continue
        for segment in at if op != "delete" else ():
            written = written[segment]
        holder[str(at[-1])] = "__DELETE__" if op == "delete" else written
    return request
