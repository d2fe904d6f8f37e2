"""Ledgers of ordinary use, which the release wrote and which today's code must write alike."""

import json

import payload_fx as fx

AT = "2026-01-01T00:00:00+00:00"
KEY = "a key that is only for tests"
ALL = {"read": ["*"], "write": ["*"]}
FORMS = ["request", "whole", "partial", "operations", "json-patch", "merge-patch"]

ORDER = {
    "status": "draft",
    "owner": "sales",
    "total": 12.0,
    "card": "4111",
    "summary": "The order is waiting for stock. " * 4,
    "items": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}],
    "tags": ["été"],
}
CLERK = {
    "agent": "clerk",
    "read": ["*", "!card"],
    "write": ["status", "owner", "summary", "items", "tags"],
    "keys": {"items": "sku"},
    "schema": {"type": "object", "required": ["status"], "properties": {"status": {"type": "string"}}},
}
SCOPED = {
    "scope": "/order",
    "read": ["order", "!order.card"],
    "write": ["order.items"],
    "keys": {"order.items": "sku"},
}
NUMBERS = (
    '{"whole": 12.0, "money": 12.00, "long": 12345678901234567.89, "large": 1e22, "small": 1E-7,'
    ' "zero": -0.0, "big": 123456789012345678901234567890, "list": [1, 1.0, 0.10, 100e-2], "note": "a"}'
)


def operations(*rows):
    return {"operations": [{"op": op, "path": path, "value_json": json.dumps(new)} for op, path, new in rows]}


def setting(form, view, fields):
    """A reply that sets top-level fields."""
    return {
        "request": {"updateElements": fields},
        "whole": {**fx.thaw(view), **fields},
        "partial": fields,
        "operations": operations(*(("set", name, new) for name, new in fields.items())),
        "json-patch": [{"op": "replace", "path": f"/{name}", "value": new} for name, new in fields.items()],
        "merge-patch": fields,
    }[form]


def restocking(form, view):
    """A reply that changes one list item and adds two."""
    new = {"sku": "c", "qty": 3}
    lists = {"items": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 5}, new], "tags": ["été", "名前"]}
    return {
        "request": {
            "updateElements": {"items[1].qty": 5},
            "newElements": {"items": [new], "tags": ["名前"]},
            "reasoning": "Stock came in.",
        },
        "whole": {**fx.thaw(view), **lists},
        "partial": lists,
        "operations": operations(
            ("set", "items[1].qty", 5), ("append", "items", new), ("append", "tags", "名前")
        ),
        "json-patch": [
            {"op": "replace", "path": "/items/1/qty", "value": 5},
            {"op": "add", "path": "/items/-", "value": new},
            {"op": "add", "path": "/tags/-", "value": "名前"},
        ],
        "merge-patch": lists,
    }[form]


def recorded(ledger, handoff, reply, form, key=None, **options):
    outcome = fx.hand_back(handoff, reply, form=form, current=ledger.payload, **options).unwrap()
    return fx.record(ledger, outcome, at=AT, key=key).unwrap()


def plain_ledger(form, key=None):
    """No entry has a note, a finding or a verdict, since those may be reworded."""
    ledger = fx.start_ledger(ORDER, at=AT, key=key).unwrap()
    handoff = fx.hand_off(ORDER, CLERK).unwrap()
    for reply, on_conflict in [
        (setting(form, handoff.view, {"status": "open", "total": 1.5}), "keep"),  # The total is blocked.
        (restocking(form, handoff.view), "keep"),  # This reply and the next two are late.
        (setting(form, handoff.view, {"status": "held", "owner": "stores"}), "keep"),
        (setting(form, handoff.view, {"status": "paid"}), "overwrite"),
    ]:
        ledger = recorded(ledger, handoff, reply, form, key, on_conflict=on_conflict)
    for number in (2, 5, 1):  # A revert, the revert of that revert, and one that meets a conflict.
        ledger, _ = fx.revert(ledger, number, at=AT, agent="ops", reasoning="By mistake.", key=key).unwrap()
    return ledger


def reviewed_ledger(form, key=None):
    """The plain ledger, and then a reply of which a review withholds a part."""
    ledger = plain_ledger(form, key)
    handoff = fx.hand_off(ledger.payload, CLERK).unwrap()
    reply = setting(form, handoff.view, {"summary": "The", "owner": "billing"})
    outcome = fx.hand_back(handoff, reply, form=form).unwrap()
    settled = fx.settle(outcome, fx.review_from_answers(outcome, [False]).unwrap()).unwrap()
    return fx.record(ledger, settled, at=AT, key=key).unwrap()


def number_ledger(payload, last_reply):
    ledger = fx.start_ledger(payload, at=AT).unwrap()
    for reply in [{"updateElements": {"note": "b", "whole": 13.0, "big": -(2**70)}}, last_reply]:
        ledger = recorded(ledger, fx.hand_off(ledger.payload, ALL).unwrap(), reply, "request")
    return ledger


def python_numbers():
    return number_ledger(json.loads(NUMBERS), {"newElements": {"list": [1e22, 2.50, 2**64, 5e-324]}})


def text_numbers():
    """The release kept only the nearest float of each decimal, so today's bytes may differ."""
    reply = '{"updateElements": {"money": 14.50, "long": 98765432109876543.21, "large": 1E+23}}'
    return number_ledger(fx.loads(NUMBERS).unwrap(), reply)


def scoped_ledger():
    ledger = fx.start_ledger({"order": ORDER, "audit": []}, at=AT).unwrap()
    first, second = ({"sku": "a", "qty": 1}, {"sku": "b", "qty": 2})
    for items in [second, first], [first]:
        handoff = fx.hand_off(ledger.payload, SCOPED).unwrap()
        reply = setting("whole", handoff.view, {"items": items})
        ledger = recorded(ledger, handoff, reply, "whole", analysis=None)
    return ledger
