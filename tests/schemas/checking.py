import payload_fx as fx
from payload_fx.exchange.schema import require_usable
from payload_fx.exchange.schema.budget import Budget
from payload_fx.exchange.schema.walk import check

OPEN = {"read": ["*"], "write": ["*"]}
DRAFT3, DRAFT4, DRAFT6, DRAFT7 = (f"http://json-schema.org/draft-0{n}/schema#" for n in (3, 4, 6, 7))
DRAFT2019, DRAFT2020 = (f"https://json-schema.org/draft/{n}/schema" for n in ("2019-09", "2020-12"))


def answer(schema, before, after, **policy):
    handoff = fx.hand_off(before, {**OPEN, "schema": schema, **policy}).unwrap()
    return fx.hand_back(handoff, after, form="whole")


def code(result):
    return result.map(lambda _: "lands").value_or(None) or result.failure().code


def at_v(rule, dialect=None):
    return {"properties": {"v": rule}} | ({"$schema": dialect} if dialect else {})


def takes(rule, value, dialect=None):
    return {"lands": True, "schema": False}[code(answer(at_v(rule, dialect), {}, {"v": value}))]


def told(result):
    return {fault.path: fault.message for fault in result.failure().details}


def measured(schema, value):
    """Whether the value is valid, and the steps that it took to tell."""
    budget = Budget(frozen := fx.freeze(value).unwrap())
    return not check(require_usable(fx.freeze(schema).unwrap()), frozen, budget).count, budget.spent


def said(result):
    """Each fault as "path: message". There are none if the reply lands."""
    if code(result) == "lands":
        return []
    assert code(result) == "schema", result
    return [f"{fault.path}: {fault.message}" for fault in result.failure().details]


def places(result):
    return [line.partition(": ")[0] for line in said(result)]
