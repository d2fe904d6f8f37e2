import json

import payload_fx as fx

EVERYTHING = {"read": ["*"], "write": ["*"]}


def reply(form, payload, sent, policy=EVERYTHING, **options):
    return fx.hand_back(fx.hand_off(payload, policy).unwrap(), sent, form=form, **options)


def result_of(result):
    return fx.thaw(result.unwrap().payload)


def same(left, right):
    """JSON equality, in which true is not 1."""
    return fx.digest(left).unwrap() == fx.digest(right).unwrap()


def operations(*steps):
    listed = [
        {"op": op, "path": path, "value_json": json.dumps(next(iter(v), None))} for op, path, *v in steps
    ]
    return {"reasoning": "", "operations": listed}
