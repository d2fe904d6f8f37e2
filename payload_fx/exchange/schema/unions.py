"""`anyOf` and `oneOf`, and which branch a value that fits none was meant for.

One fault for the whole union would tell an agent little, and would excuse every later fault in the value. So
where the value's type and tags leave one branch, its faults stand for the union's. A tag is a key at which
every branch lists the values that it takes, as in pydantic's discriminated unions.
"""

from payload_fx.exchange.schema.faults import Choice, Report
from payload_fx.exchange.schema.nodes import Node
from payload_fx.exchange.schema.visit import Steps, Visit
from payload_fx.values import JsonList, JsonMap, Plain, kind_of, token


def union(visit: Visit, keyword: str, subschemas: Plain) -> Steps:
    branches = [visit.schema.node(subschema) for subschema in subschemas]
    reports: dict[int, Report] = {}
    fitting = 0
    if isinstance(visit.value, JsonMap):
        visit.budget.spend(sum(1 + len(branch.tags) for branch in branches) // 8)
    for index, branch in enumerate(branches):
        if isinstance(visit.value, JsonMap) and not all(
            _tag_fits(visit.value, branch, k) for k in branch.tags
        ):
            continue
        report = reports[index] = yield visit.on_value(branch)
        if not report.count:
            fitting += 1
            visit.credit(report)
            if keyword == "anyOf" and visit.report.evaluated is None:
                break
    if not fitting:
        yield from _explain(visit, keyword, branches, reports)
    elif keyword == "oneOf" and fitting > 1:
        visit.fail(keyword, variant="several", degree=fitting)


def sole_branch(value: JsonMap | JsonList, branches: list[Node]) -> tuple[Node, list[str]] | None:
    """The branch that stands for the union, and the tags that chose it, if the type and tags alone tell."""
    kind, indices, tags = "array", list(range(len(branches))), list[str]()
    if isinstance(value, JsonMap):
        kind, (indices, tags) = "object", _by_tags(value, branches)
    left = [branches[index] for index in indices if kind not in branches[index].other_kinds]
    return (left[0], tags) if len(left) == 1 and kind in left[0].own_kinds else None


def _tag_fits(value: JsonMap, branch: Node, key: str) -> bool:
    return key not in value or token(value[key]) in branch.tags[key]


def _explain(visit: Visit, keyword: str, branches: list[Node], reports: dict[int, Report]) -> Steps:
    indices, tags = list(range(len(branches))), list[str]()
    if isinstance(visit.value, JsonMap):
        indices, tags = _by_tags(visit.value, branches)
    meant: dict[int, Report] = {}
    for index in indices:
        report = reports[index] if index in reports else (yield visit.on_value(branches[index]))
        if not report.is_other_type:
            meant[index] = report
            visit.credit(report)
    fault = visit.fault(keyword, variant=kind_of(visit.value))._replace(branches=meant)
    if len(meant) != 1:
        visit.report.add(fault)
        visit.report.is_other_type |= not meant
        return
    (only,) = meant.values()
    visit.report.include(Report(parts=[only], count=only.count, choice=Choice(fault, tuple(tags))))


def _by_tags(value: JsonMap, branches: list[Node]) -> tuple[list[int], list[str]]:
    """The branches that the object's tags leave, and the tags that ruled out the others."""
    left = [index for index, branch in enumerate(branches) if branch.takes_objects]
    tags = []
    for key in branches[left[0]].tags if left else ():
        if all(key in branches[index].tags for index in left):
            fitting = [index for index in left if _tag_fits(value, branches[index], key)]
            if 0 < len(fitting) < len(left):
                left = fitting
                tags.append(key)
    return left, tags
