"""The policy tools, held to brute force over a small alphabet and to the real gate."""

from functools import cache
from itertools import product

from hypothesis import example, given
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.access.gate import Proposal, judge
from payload_fx.access.policy import guard_of
from payload_fx.paths.syntax import parse_path
from payload_fx.problems import format_path
from payload_fx.values import DEFAULT_LIMITS
from properties import model as twin

WRITES = ("add", "update", "delete")
OPERATIONS = ("read", *WRITES)
# "z" and 2 stand for the keys and indices that no pattern names.
SEGMENTS = ("a", "0", "1", "z", 0, 1, 2)
PLACES = [at for depth in range(4) for at in product(SEGMENTS, repeat=depth)]
PARTS = {
    ".a": lambda segment: segment == "a",
    '["0"]': lambda segment: segment == "0",
    "[0]": lambda segment: segment in (0, "0"),
    "[1]": lambda segment: segment in (1, "1"),
    ".*": lambda segment: True,
    "[*]": lambda segment: isinstance(segment, int),
    ".**": None,
}

parts = st.lists(st.sampled_from([".a", ".*", *PARTS]), min_size=1, max_size=3).map(tuple)
operations = st.sampled_from([WRITES, WRITES, ("add",), ("update",), ("delete",), ("add", "update")])
rules = st.lists(st.tuples(st.sampled_from([False, False, True]), parts, operations), max_size=4)
models = st.fixed_dictionaries(
    {"read": rules, "write": rules, "scope": st.sampled_from([(), (), (), ("a",), ("a", "0")])}
)


@st.composite
def near_pairs(draw):
    """Two unrelated policies nearly always differ at once, which would leave the fine cases untried."""
    one, other = draw(models), draw(models)
    for field in ("read", "write"):
        other[field] = [rule for rule in one[field] if draw(st.integers(0, 4))] + other[field][:1]
    return one, other | {"scope": draw(st.sampled_from([one["scope"], one["scope"], other["scope"]]))}


pairs = near_pairs() | st.tuples(models, models)


def policy_of(model):
    def written(rules):
        return ["!" * no + "".join(path).removeprefix(".") + ":" + ",".join(ops) for no, path, ops in rules]

    return fx.Policy(
        read=written(model["read"]), write=written(model["write"]), scope="/".join(model["scope"])
    )


@cache
def covers(path, at):
    def begins(path, at):
        if not path:
            return True
        if path[0] == ".**":
            return any(begins(path[1:], at[skipped:]) for skipped in range(len(at) + 1))
        return bool(at) and PARTS[path[0]](at[0]) and begins(path[1:], at[1:])

    return begins(path[:-1] if "*" in path[-1] else path, at)


def allows(model, operation, at):
    rules = (
        model["read"] if operation == "read" else [rule for rule in model["write"] if operation in rule[2]]
    )
    in_scope = tuple(map(str, at[: len(model["scope"])])) == model["scope"]
    return in_scope and {excludes for excludes, path, _ in rules if covers(path, at)} == {False}


@given(models, st.lists(st.sampled_from(PLACES), min_size=5, max_size=5))
def test_explain_agrees_with_the_model(model, places):
    for at, operation in product(places, OPERATIONS):
        found = fx.explain(policy_of(model), format_path(at), operation).unwrap()
        is_barred = changes_its_holder(operation, at) and len(at) == len(model["scope"])
        assert found.allowed == (allows(model, operation, at) and not is_barred)


def changes_its_holder(operation, at):
    return operation == "delete" or (operation == "add" and at and isinstance(at[-1], int))


def exceeds(new, old, operation, at):
    only_from_above = changes_its_holder(operation, at) and len(new["scope"]) < len(old["scope"]) == len(at)
    return allows(new, operation, at) and (only_from_above or not allows(old, operation, at))


@given(pairs)
def test_widening_agrees_with_brute_force(pair):
    found = {each.kind: parse_path(each.path) for each in fx.widening(*map(policy_of, pair)).unwrap()}
    for operation in OPERATIONS:
        if operation in found:
            assert exceeds(*pair, operation, found[operation])
        else:
            assert not any(exceeds(*pair, operation, at) for at in PLACES)


def nested(at, value):
    for segment in reversed(at):
        value = {segment: value} if isinstance(segment, str) else [0] * segment + [value]
    return value


def edits_around(at):
    """Small payloads, each with one edit that changes what the place holds."""
    for segment in SEGMENTS:
        yield nested(at, 0), fx.Edit("update", at, before=0, after=fx.freeze(nested((segment,), 1)).unwrap())
    for length in range(4):
        payload = nested(at, [0] * length)
        for index in range(length + 1):
            yield payload, fx.Edit("add", (*at, index), after=1)
        for index in range(length):
            yield payload, fx.Edit("delete", (*at, index), before=0)
        if length > 1:
            yield payload, fx.Edit("move", (*at, length - 1), before=0, after=0, to=0)


def passes(model, guard, payload, edit):
    in_scope = tuple(map(str, edit.at[: len(model["scope"])])) == model["scope"]
    if not in_scope or (edit.op != "update" and len(edit.at) == len(model["scope"])):
        return False
    accepted, denied = judge(payload, guard, [Proposal(edit)])
    return bool(accepted) and not denied


def writer(*write, read=()):
    return {
        "read": list(read),
        "write": [(False, (".a",), ops) for ops in write[:1]] + [*write[1:]],
        "scope": (),
    }


@given(near_pairs())
@example((writer(WRITES) | {"scope": ("a", "0")}, writer(WRITES, (True, (".a", "[1]"), WRITES))))
@example((writer(("update",)), writer(("update",), (True, (".a", ".a"), ("add",)))))
@example((writer(("delete",)), writer(WRITES, (True, (".a", "[1]"), ("update",)))))
@example((writer(("add",)), writer(WRITES, read=[(True, (".a", "[0]"), WRITES)])))
@example((writer(("update",)), writer(WRITES, read=[(True, (".a", "[1]"), WRITES)])))
def test_widening_agrees_with_the_gate(pair):
    guards = [guard_of(policy_of(model), DEFAULT_LIMITS) for model in pair]

    def gate_differs(at):
        for plain, edit in edits_around(at):
            payload = fx.freeze(plain).unwrap()
            if passes(pair[0], guards[0], payload, edit) and not passes(pair[1], guards[1], payload, edit):
                return True
        return False

    found = [each for each in fx.widening(*map(policy_of, pair)).unwrap() if each.kind != "read"]
    if not found:
        assert not any(gate_differs(at) for at in PLACES if len(at) < 2)
    elif all(each.kind == "shift" for each in found):
        assert gate_differs(parse_path(found[0].path)[:-1])


@given(pairs)
def test_delegation(pair):
    """A policy narrowed by its parent's allows nothing that the parent's does not, nor anything new."""
    narrowed = fx.narrow(*map(policy_of, pair)).unwrap()
    for model in pair:
        assert fx.widening(narrowed, policy_of(model)).unwrap() == ()


@given(pairs)
def test_narrowing_loses_nothing(pair):
    """Unless it has to fence off a key of digits, which takes an exclusion of its own."""
    policies = [guard_of(policy_of(model), DEFAULT_LIMITS) for model in pair]
    narrowed = guard_of(fx.narrow(*map(policy_of, pair)).unwrap(), DEFAULT_LIMITS)
    for operation, bit in zip(OPERATIONS, (1, 1, 2, 4), strict=True):
        field = "read" if operation == "read" else "write"
        given_ones = {pattern for guard in policies for pattern in getattr(guard, field).patterns}
        fences = [p for p in getattr(narrowed, field).patterns if p.excludes and p not in given_ones]
        for at in PLACES:
            if all(allows(model, operation, at) for model in pair):
                is_fenced = any(twin.covers(fence, at) for fence in fences) and {"0", "1"} & set(at)
                assert getattr(narrowed, field).root.at(at).allowed & bit or is_fenced


def containers(inner):
    return st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "0", "z"]), inner)


values = st.recursive(st.integers(0, 3) | st.none(), containers, max_leaves=8)
objects = st.fixed_dictionaries({"a": st.fixed_dictionaries({"0": values, "a": values}), "z": values})


@given(pairs, objects, objects, st.sampled_from(["whole", "partial", "request"]))
def test_delegation_through_a_hand_off(pair, payload, wanted, form):
    """The parent could have seen all that the delegate saw, and made each edit that it made."""
    child, parent = map(policy_of, pair)
    narrowed = fx.narrow(child, parent).unwrap()
    handoff = fx.hand_off(payload, narrowed).unwrap()
    parents_view = fx.reverse_payload_scope(fx.hand_off(payload, parent).unwrap().view, parent.scope).unwrap()
    assert fx.hand_off(parents_view, narrowed).map(lambda each: each.view).value_or({}) == handoff.view

    reply = fx.apply_payload_scope(wanted, narrowed.scope).unwrap()
    if form == "request":
        reply = {"replaceElements": reply if isinstance(reply, fx.JsonMap) else {}}
    edits = fx.hand_back(handoff, reply, form=form).unwrap().edits
    accepted, denied = judge(handoff.payload, guard_of(parent, DEFAULT_LIMITS), list(map(Proposal, edits)))
    assert (tuple(accepted), denied) == (edits, [])


@given(models)
def test_idle_grants_can_all_be_struck_out(model):
    policy = policy_of(model)
    kinds = ("redundant", "wholly_excluded", "outside_scope")
    only_writes = fx.Policy(write=policy.write, scope=policy.scope)
    kept = [str(pattern) for pattern in guard_of(only_writes, DEFAULT_LIMITS).write.patterns]
    for issue in fx.check_policies({}, only_writes).unwrap():
        if issue.kind in kinds:
            kept.remove(issue.pattern)
    assert fx.widening(only_writes, fx.Policy(write=kept, scope=policy.scope)).unwrap() == ()
