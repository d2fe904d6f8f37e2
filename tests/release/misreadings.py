"""Honest ledgers of steps that the release misread or misplaced. Only `make.py` runs this.

Today's reader takes these replies otherwise, or refuses them. The ledgers must verify all the same.
A step that the release itself refused has no entry, and so no case here.
"""

from scenarios import ALL, AT, operations, recorded

import payload_fx as fx

SSN = {"read": ["*", "!**.ssn"], "write": ["*", "!**.ssn"]}
SSN_WRITABLE = {"read": ["*", "!**.ssn"], "write": ["*"]}


def case(payload, *steps):
    """Each step takes the ledger so far, and gives it with one more entry."""
    ledger = fx.start_ledger(payload, at=AT).unwrap()
    for step in steps:
        ledger = step(ledger)
    return ledger


def reply(body, form="request", policy=ALL, *, late=False, answer=None, **options):
    """A late reply was made from the starting payload. `answer` is given to every question of a review."""

    def step(ledger):
        handed = fx.payload_at(ledger, 0).unwrap() if late else ledger.payload
        handoff = fx.hand_off(handed, policy).unwrap()
        if answer is None:
            return recorded(ledger, handoff, body, form, **options)
        outcome = fx.hand_back(handoff, body, form=form, current=ledger.payload, **options).unwrap()
        review = fx.review_from_answers(outcome, [answer] * len(outcome.findings)).unwrap()
        return fx.record(ledger, fx.settle(outcome, review).unwrap(), at=AT).unwrap()

    return step


def whole(body, policy=ALL, **options):
    return reply(body, "whole", policy, **options)


def sets(fields, policy=ALL, **options):
    return reply(operations(*(("set", *field) for field in fields.items())), "operations", policy, **options)


def move(source, target, policy=ALL, **options):
    return reply([{"op": "move", "from": source, "path": target}], "json-patch", policy, **options)


def revert(number, **options):
    return lambda ledger: fx.revert(ledger, number, at=AT, agent="ops", **options).unwrap()[0]


def states(*names):
    return {"l": [{"s": name} for name in names]}


def wrong_item():
    costs = {"items": [{"cost": 4, "qty": 1}, {"cost": 9, "qty": 2}]}
    quantities = {"read": ["items[*].qty"], "write": ["items"]}
    people = {"p": [{"name": "Ann", "n": 1, "ssn": "ann's"}, {"name": "Bob", "n": 2, "ssn": "bob's"}]}
    swapped = {"p": [{"name": "Bob", "n": 3}, {"name": "Ann", "n": 4}]}
    for form in ("whole", "partial", "merge-patch"):
        yield f"edit-{form}", case(costs, reply({"items": [{"qty": 2}, {"qty": 3}]}, form, quantities))
        yield f"swap-{form}", case(people, reply(swapped, form, SSN))
    yield "swap-request", case(people, reply({"replaceElements": swapped}, "request", SSN_WRITABLE))
    yield "swap-operations", case(people, sets(swapped, SSN))
    yield (
        "swap-json-patch",
        case(people, reply([{"op": "replace", "path": "/p", "value": swapped["p"]}], "json-patch", SSN)),
    )
    yield "drop-and-edit", case(people, whole({"p": [{"name": "Bob", "n": 3}]}, SSN_WRITABLE))
    only_delete = {"read": ["*"], "write": ["l:delete"]}
    yield "equal-scalars", case({"l": list("xyyx")}, reply({"l": list("xyx")}, "partial", only_delete))


def wrong_item_late():
    start, other = states("done", "done", "todo"), sets({"l[0].s": "todo", "l[2].s": "done"})
    for choice in ("keep", "overwrite"):
        late = {"late": True, "on_conflict": choice}
        yield f"parallel-{choice}", case(start, other, sets({"l[1].s": "todo"}, **late))
        yield (
            f"kept-item-{choice}",
            case(
                {"l": [{"name": "A"}, {"name": "B"}]},
                sets({"l[0].name": "A2"}),
                whole({"l": [{"name": "B", "ok": True}]}, **late),
            ),
        )
    yield "parallel-request", case(start, other, reply({"updateElements": {"l[1].s": "x"}}, late=True))
    yield (
        "parallel-delete",
        case(start, other, reply([{"op": "remove", "path": "/l/1"}], "json-patch", late=True)),
    )
    a, b, c, d = ({"name": name, "n": 0} for name in "ABCD")
    yield (
        "insert",
        case([a, b, c, d], whole([a, {**b, "n": 1}, c]), whole([a, {"name": "new"}, b, c, d], late=True)),
    )
    edited = {"n": "A", "u": 1}
    yield "same-change", case([{"n": "a", "u": 1}], whole([edited, {"n": "X"}]), whole([edited], late=True))


def wrong_revert():
    steps = sets({"l[0].s": "doing"}), sets({"l[0].s": "todo", "l[1].s": "doing"})
    start = states("done", "done")
    yield "keep", case(start, *steps, revert(1))
    yield "overwrite", case(start, *steps, revert(1, on_conflict="overwrite"))
    yield "under-a-policy", case(start, *steps, revert(1, policy={"read": ["*"], "write": ["l[*].s"]}))
    yield "reverted-again", case(start, *steps, revert(1), revert(3))
    yield "scalars", case({"l": [0, 0]}, sets({"l[0]": 1}), sets({"l[0]": 2, "l[1]": 1}), revert(1))


def fenced_draft():
    answer, draft = '{"updateElements": {"a": 2}}', '```json\n{"updateElements": {"a": 99}}\n```'
    start = {"a": 1, "code": ""}
    yield "think", case(start, reply(f"<think>Maybe:\n{draft}\nNo, 2.</think>\n{answer}"))
    yield "example", case(start, reply(f"{answer}\n\nTo undo it, send:\n{draft}"))
    yield "inside-a-string", case(start, whole('Here: {"a": 2, "code": "use ```[1, 2]``` here"}'))
    yield "merge-patch", case(start, reply('<think>```json\n{"a": 99}\n```</think>{"a": 2}', "merge-patch"))


def junk_key():
    start = {"a": {"b": 1}, "l": [{"c": 1}]}
    for name, path in [("pointer", "/a/b"), ("jsonpath", "$.a.b"), ("pointer-index", "/l/0/c")]:
        yield f"{name}-operations", case(start, sets({path: 2}))
        yield f"{name}-request", case(start, reply({"updateElements": {path: 2}}))
    yield "jsonpath-index", case(start, sets({"$.l[0].c": 2}))
    yield "append", case(start, reply(operations(("append", "/l", {"c": 2})), "operations"))
    yield "written-again", case(start, sets({"/a/b": 2}), sets({"/a/b": 3}), revert(2))
    yield "excluded-target", case(start, sets({"/a/b": 2}, {"read": ["*"], "write": ["*", "!a"]}))


def index_on_object():
    start = {"a": {"b": 1}, "n": 0}
    yield "operations", case(start, sets({"a[0]": 2, "n": 1}))
    yield "deeper", case(start, sets({"a[0].b": 2, "n": 1}))
    yield "request", case(start, reply({"updateElements": {"a[0].b": 2, "n": 1}}))
    yield "digit-key", case({"a": {"0": 1}, "n": 0}, sets({"a[0]": 2, "n": 1}))
    yield "past-the-end", case({"l": [{"c": 1}], "n": 0}, reply({"updateElements": {"l[7].c": 2, "n": 1}}))


def stray_key():
    start = {"名前": "a", "été": 1, "2024": 1, "Name": "a", "_id": 1, "a": 1}
    update = {"updateElements": {"a": 2}}
    yield "unicode", case(start, reply({"名前": "b", "été": 2, "2024": 5, **update}, strict=True))
    yield "ascii", case(start, reply({"Name": "b", "_id": 2, **update}))
    yield "alone", case(start, reply({"名前": "b"}))


def other_form():
    start, set_a = {"a": 0}, {"reasoning": "", **operations(("set", "a", 1))}
    for form in ("request", "whole", "partial", "merge-patch"):
        yield f"operations-as-{form}", case(start, reply(set_a, form))
    for form in ("whole", "partial", "merge-patch"):
        yield f"request-as-{form}", case(start, reply({"updateElements": {"a": 1}}, form))
    for form in ("whole", "merge-patch"):
        yield f"json-patch-as-{form}", case(start, reply([{"op": "replace", "path": "/a", "value": 1}], form))


def set_fields():
    start = {"name": "a", "n": 0}
    yield "alone", case(start, reply({"setFields": {"name": "b"}}))
    yield "beside-a-bucket", case(start, reply({"setFields": {"name": "b"}, "updateElements": {"n": 1}}))
    yield "in-an-envelope", case(start, reply({"payloadChangeRequest": {"setFields": {"name": "b"}}}))


def idle_exclusion():
    """These exclusions matched nothing in the release, so its agents could read and write the place."""
    start = {"a": {"b": "secret", "c": 1}, "copy": ""}
    test = [{"op": "test", "path": "/a/b", "value": "secret"}, {"op": "replace", "path": "/a/c", "value": 2}]
    for name, pattern in [("pointer", "!/a/b"), ("jsonpath", "!$.a.b")]:
        no_write, no_read = {"read": ["*"], "write": ["*", pattern]}, {"read": ["*", pattern], "write": ["*"]}
        yield f"{name}-write", case(start, sets({"a.b": "new"}, no_write))
        yield f"{name}-delete-parent", case(start, whole({"copy": ""}, no_write))
        yield f"{name}-revert", case(start, sets({"a.b": "new"}), revert(1, policy=no_write))
        yield (
            f"{name}-copy",
            case(start, reply([{"op": "copy", "from": "/a/b", "path": "/copy"}], "json-patch", no_read)),
        )
        yield f"{name}-test", case(start, reply(test, "json-patch", no_read))
        yield f"{name}-omit", case(start, whole({"a": {"c": 1}, "copy": ""}, no_read))
    for name, pattern in [("pointer", "!/l/0/b"), ("jsonpath", "!$.l[*].b"), ("descendant", "!$.**.b")]:
        policy = {"read": ["*", pattern], "write": ["*", pattern]}
        yield f"{name}-in-a-list", case({"l": [{"b": 1}]}, sets({"l[0].b": 2}, policy))
    yield (
        "real-slash-key",
        case({"/a/b": 1, "$": {"a": 1}}, sets({"/a/b": 2, "$.a": 2}, {**ALL, "write": ["/a/b", "$.a"]})),
    )


def stale_test():
    patch = [
        {"op": "test", "path": "/amount", "value": 1200},
        {"op": "replace", "path": "/ok", "value": True},
    ]
    start = {"amount": 1200, "ok": False}
    for choice in ("keep", "overwrite", "fail"):
        yield (
            choice,
            case(start, sets({"amount": 99000}), reply(patch, "json-patch", late=True, on_conflict=choice)),
        )
    yield "deleted", case(start, whole({"ok": False}), reply(patch, "json-patch", late=True))


def contradicted_set():
    start, other, fields = {"ok": False, "n": 0}, sets({"ok": True}), {"ok": False, "n": 1}
    for choice in ("keep", "overwrite", "fail"):
        yield choice, case(start, other, sets(fields, late=True, on_conflict=choice))
    yield "alone", case(start, other, sets({"ok": False}, late=True))
    yield "request", case(start, other, reply({"updateElements": fields}, late=True, on_conflict="overwrite"))


def changed_ids():
    start = {"p": [{"id": 1, "t": "draft", "ssn": "a"}, {"id": 2, "t": "back up", "ssn": "b"}]}
    retyped = {"p": [{"id": "1", "t": "draft"}, {"id": "2", "t": "back up"}]}
    renumbered = {"p": [{"id": n, "t": title} for n, title in enumerate(["draft", "drop", "back up"], 1)]}
    repeated = {"p": [{"id": 1, "t": "draft"}, {"id": 1, "t": "back up"}]}
    for name, body in [("retyped", retyped), ("renumbered", renumbered), ("repeated", repeated)]:
        yield f"{name}-whole", case(start, whole(body, SSN_WRITABLE))
        yield f"{name}-partial", case(start, reply(body, "partial", SSN))
    yield (
        "repeated-append",
        case(start, reply([{"op": "add", "path": "/p/-", "value": {"id": 1}}], "json-patch")),
    )
    docs, cache = (operations(("append", "p", {"id": 3, "t": title})) for title in ("docs", "cache"))
    yield "repeated-late", case(start, reply(docs, "operations"), reply(cache, "operations", late=True))


def settled():
    fees = {"fees": [{"id": n, "amount": 100} for n in range(10)], "total": 1000}
    one_fee = {"fees": [{"id": 0, "amount": 100}], "total": 100}
    yield "atomic-whole", case(fees, whole(one_fee, atomic=True, answer=False))
    yield (
        "atomic-request",
        case(
            {"text": "Some long text. " * 10, "n": 0},
            reply({"updateElements": {"text": "x", "n": 1}}, atomic=True, answer=False),
        ),
    )
    yield "atomic-skipped-part", case({"l": [], "n": 0}, sets({"l[7].c": 1, "n": 1}, atomic=True))
    yield (
        "overwrite",
        case(
            {"l": [{"id": 1, "t": "a"}, {"id": 2, "t": "x" * 200}]},
            sets({"l[0].t": "theirs"}),
            sets({"l[0].t": "n/a", "l[1].t": "n/a"}, late=True, on_conflict="overwrite", answer=False),
        ),
    )
    no_ids = {"read": ["*", "!**.id"], "write": ["users"]}
    for guess in 4710, 4711:
        yield (
            f"guess-{guess}",
            case({"users": [{"id": 4711, "n": "a"}]}, sets({"users[0].id": guess}, no_ids, answer=False)),
        )


def late_move():
    start = {"draft": "the only copy", "l": [{"id": 1}, {"id": 2}]}
    insert = reply([{"op": "add", "path": "/l/0", "value": {"id": 0}}], "json-patch")
    by_index = {"read": ["*"], "write": ["draft", "l[1]"]}
    yield "arrival-blocked", case(start, insert, move("/draft", "/l/1/text", by_index, late=True))
    long = {**start, "l": [{"id": 1}, {"id": 2, "text": "A paragraph that matters. " * 8}]}
    yield "arrival-withheld", case(long, insert, move("/draft", "/l/1/text", late=True, answer=False))
    yield "source-changed", case(start, sets({"draft": "newer"}), move("/draft", "/l/1/text", late=True))
    for hidden in "bb", "cc":
        blind = move("/x", "/sec", {"read": ["x"], "write": ["*"]}, late=True)
        yield f"onto-hidden-{hidden}", case({"x": "bb", "sec": "old"}, sets({"sec": hidden}), blind)


def blocked_parent():
    only_z = {"read": ["*"], "write": ["z"]}
    yield "nested", case({"z": 1}, reply({"updateElements": {"car.hue": "red", "z": 2}}, policy=only_z))
    yield "stray", case({"z": 1}, reply({"car": "red"}, policy=only_z))


def skipped_today():
    start = {"t": "x", "tags": ["p"]}
    for path in "/tags/-", "/tags/9", "/t/x", "$.t.x":
        yield f"set {path}", case(start, sets({path: 9}))
        yield f"update {path}", case(start, reply({"updateElements": {path: 9}}))
    yield "append", case(start, reply(operations(("append", "/t", 9)), "operations"))
    people = {"p": [{"name": "Ann", "ssn": 1}, {"name": "Bob", "ssn": 2}]}
    yield (
        "names",
        case(people, reply({"updateElements": {"p": [{"name": "Bob"}, {"name": "Ann"}]}}, policy=SSN)),
    )
    chores = [{"id": n, "text": text, "ssn": n} for n, text in enumerate(["wash", "dry", "fold"], 1)]
    for name, policy in ("hidden", SSN_WRITABLE), ("shown", ALL):
        yield (
            f"renumbered-{name}",
            case(chores, whole([{"id": 1, "text": "dry"}, {"id": 2, "text": "fold"}], policy)),
        )
    yield "inexact-move", case({"a": 2**60, "b": float(2**60)}, move("/a", "/b"))
    yield "empty-operations", case(start, reply({"reasoning": "none", "operations": []}, "partial"))
    yield "bucket-as-text", case(start, reply({"updateElements": '{"t":"y"}'}, "partial"))
    yield "final-answer", case([0], whole("```\n[1,2]\n```\nFinal answer is [3,4]."))
    yield "late-thoughts", case(start, whole('Ok.\n<Thought>```\n{"t":"y"}\n```</Thought>\nNo change.'))


KINDS = [
    wrong_item, wrong_item_late, wrong_revert, fenced_draft, junk_key, index_on_object, stray_key, other_form,
    set_fields, idle_exclusion, stale_test, contradicted_set, changed_ids, settled, late_move, blocked_parent,
    skipped_today,
]  # fmt: skip
