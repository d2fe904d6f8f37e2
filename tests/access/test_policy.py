"""Reading a policy, from its JSON or from a MemberJunction record."""

import doctest

import pydantic
import pytest
from attrs import evolve

import payload_fx as fx
from payload_fx.access import policy as policy_module

KEYS = '`keys` maps a list\'s pattern to a key, such as {"items": "sku"}'
KEYS_PATTERN = 'a pattern in `keys` names lists, so it has no "!" and no operations'
FIELDS = "agent, read, write, scope, keys, schema, vars, rules, mask, depends_on"
NO_RECORD = "an agent's record is an object with `Name` or its Payload... fields"
RECORD = {
    "Name": "clerk",
    "PayloadScope": "/l/0",
    "PayloadDownstreamPaths": '["a"]',
    "PayloadUpstreamPaths": ["b:add"],
    "PayloadSelfReadPaths": '["*", "!c"]',
    "PayloadSelfWritePaths": "[]",
    "Other": 1,
}


class Undescribable:
    @staticmethod
    def model_json_schema():
        raise TypeError("a secret")


@pytest.mark.parametrize(
    ("data", "code", "message"),
    [
        ([], "bad_policy", 'a policy is an object, such as {"read": ["*"], "write": ["notes"]}'),
        ({"reads": []}, "bad_policy", 'a policy has no field "reads"; did you mean "read"?'),
        ({"zzz": []}, "bad_policy", f'a policy has no field "zzz"; it takes {FIELDS}'),
        ({"agent": 1}, "bad_policy", "`agent` is a name, as text"),
        ({"read": ["a", 1]}, "bad_pattern", "`read` is a list of patterns, each of them text"),
        ({"write": {"a": 1}}, "bad_pattern", "`write` is a list of patterns, each of them text"),
        ({"schema": []}, "bad_policy", "`schema` is a JSON Schema object"),
        ({"schema": Undescribable}, "bad_policy", "`schema` cannot be used: it has no JSON form (TypeError)"),
        ({"keys": ["id"]}, "bad_policy", KEYS),
        ({"keys": {"l": 1}}, "bad_policy", KEYS),
        ({"keys": {"!l": "id"}}, "bad_policy", KEYS_PATTERN),
        ({"keys": {"l:add": "id"}}, "bad_policy", KEYS_PATTERN),
    ],
)
def test_a_policy_that_cannot_be_used(data, code, message):
    assert fx.Policy.from_json(data).failure() == fx.Problem(code, message)


def test_a_schema_that_is_not_json_is_refused_with_its_place():
    problem = fx.Policy.from_json({"schema": {"maximum": float("nan")}}).failure()
    assert problem.message.startswith("`schema` cannot be used: at maximum: ")


@pytest.mark.parametrize("data", [{"agent": "\ud800"}, {"read": ["\ud800"]}])
def test_a_policy_holds_only_what_json_can(data):
    assert "surrogate" in fx.Policy.from_json(data).failure().message


def test_limits_on_a_policy():
    def read(**data):
        return fx.Policy.from_json(data, limits=fx.Limits(patterns=2, segments=2))

    assert read(read="a.b", write="a.b", keys={"a.b": "id"}).unwrap().read == ("a.b",)
    too_many = read(read=["a", "b"], write="c").failure()
    assert too_many == fx.Problem("too_large", "the policy has more than 2 patterns")
    for data in ({"read": "a.b.c"}, {"write": "a.b.c"}, {"keys": {"a.b.c": "id"}}):
        assert read(**data).failure().code == "too_deep"


def test_replace_gives_a_new_policy_and_reads_its_fields_as_the_constructor_does():
    policy = fx.Policy(agent="a", read=["r"], scope="/s", schema={"type": "object"})
    changed = policy.replace(write="w", scope=None, keys={"l": "k"})
    assert changed == fx.Policy(
        agent="a", read=["r"], write=["w"], keys={"l": "k"}, schema={"type": "object"}
    )
    assert (policy.write, policy.replace()) == ((), policy)
    with pytest.raises(TypeError, match="writes"):
        policy.replace(writes=["w"])


def test_the_examples_in_docstrings():
    failed, tried = doctest.testmod(policy_module, extraglobs={"fx": fx})
    assert tried and not failed


def test_a_policy_as_json():
    data = {"agent": "a", "read": ["r"], "write": ["w"], "scope": "/s", "keys": {"l": "k"}, "schema": True}
    assert fx.Policy.from_json(data).unwrap().to_json() == data
    assert fx.Policy(read=None).to_json() == {"agent": None, "read": [], "write": []}


@pytest.mark.parametrize(("named", "ops"), [("l", ["move"]), ("l[*]", ["move"]), ("m", ["update"] * 4)])
def test_keys_name_a_list_or_its_items(named, ops):
    handoff = fx.hand_off(
        {"l": [{"k": 1, "n": 1}, {"k": 2, "n": 2}]}, {"read": "*", "write": "*", "keys": {named: "k"}}
    ).unwrap()
    reply = {"l": [{"k": 2}, {"k": 1}] if named != "m" else [{"k": 2, "n": 3}, {"k": 1, "n": 4}]}
    assert [edit.op for edit in fx.hand_back(handoff, reply, form="partial").unwrap().edits] == ops


def test_a_memberjunction_record_in_each_role():
    sub_agent = fx.Policy(agent="clerk", read=["a"], write=["b:add"], scope="/l/0")
    own = fx.Policy(agent="clerk", read=["l[0].*", "!l[0].c"], scope="/l/0")
    assert fx.Policy.from_memberjunction(RECORD).unwrap() == sub_agent
    assert fx.Policy.from_memberjunction(RECORD, role="self").unwrap() == own


def test_a_missing_memberjunction_field_grants_everything():
    policy = fx.Policy.from_memberjunction({"PayloadUpstreamPaths": '["a.0"]'}).unwrap()
    assert policy == fx.Policy(read=["*"], write=["a.0"])


@pytest.mark.parametrize(
    ("record", "message"),
    [
        (["Name"], NO_RECORD),
        ({"read": []}, NO_RECORD),
        ({"Name": "a", "payload_scope": ""}, 'the field "payload_scope" is spelled `PayloadScope`'),
        ({"PayloadUpstreamPaths": "a"}, "`PayloadUpstreamPaths` is not a JSON list of paths"),
        ({"PayloadUpstreamPaths": '"a"'}, "`PayloadUpstreamPaths` is not a JSON list of paths"),
        ({"PayloadDownstreamPaths": [1]}, "`PayloadDownstreamPaths` is not a JSON list of paths"),
    ],
)
def test_a_record_that_cannot_be_read(record, message):
    assert fx.Policy.from_memberjunction(record).failure() == fx.Problem("bad_policy", message)


def test_a_bad_pattern_or_role_is_named():
    problem = fx.Policy.from_memberjunction({"PayloadUpstreamPaths": ["a."]}).failure()
    assert problem == fx.Problem(
        "bad_pattern", 'in `PayloadUpstreamPaths`: "a.", character 3: expected a key'
    )
    for role in ("parent", []):
        problem = fx.Policy.from_memberjunction(RECORD, role=role).failure()
        assert problem == fx.Problem("bad_option", '`role` is "sub_agent" or "self"')


@pytest.mark.parametrize(
    ("text", "patterns"),
    [(' ["a", "b"]', ("a", "b")), ("[]", ()), ("[0]", ("[0]",)), ("[*].a", ("[*].a",)), ("a", ("a",))],
)
def test_one_string_is_a_json_list_of_patterns_or_else_one_pattern(text, patterns):
    assert fx.Policy(read=text).read == patterns


def test_a_model_stands_for_its_schema():
    class Model:
        @staticmethod
        def model_json_schema():
            return {"type": "object"}

    assert fx.Policy(schema=Model) == fx.Policy(schema={"type": "object"})


def test_a_pydantic_model_is_described_once_and_again_after_a_rebuild():
    described = []

    class Model(pydantic.BaseModel):
        model_config = pydantic.ConfigDict(json_schema_extra=lambda schema: described.append(schema))
        total: int

    class Wider(Model):
        note: str

    def required(model):
        return fx.thaw(fx.hand_off({}, {"schema": model}).unwrap().policy.schema).get("required")

    assert (required(Model), required(Model), len(described)) == (["total"], ["total"], 1)
    assert required(Wider) == ["total", "note"]
    Model.model_fields["total"].default = 0
    Model.model_rebuild(force=True)
    assert required(Model) is None


def test_a_model_that_describes_itself_is_asked_each_time():
    limits = iter([1, 2])

    class Model(pydantic.BaseModel):
        @classmethod
        def model_json_schema(cls):
            return {"maxProperties": next(limits)}

    assert [fx.Policy(schema=Model).schema["maxProperties"] for _ in range(2)] == [1, 2]


def test_a_copy_of_a_policy_keeps_the_cause_of_its_fault():
    policy = fx.Policy(schema=Undescribable)
    assert fx.Policy.from_json(evolve(policy, agent="a")) == fx.Policy.from_json(policy)


@pytest.mark.parametrize("key", ["1" * 18, "1" * 19, "1" * 20])
def test_a_scope_of_many_digits_names_that_very_key(key):
    policy = fx.Policy.from_memberjunction({"PayloadScope": key}, role="self").unwrap()
    assert fx.hand_off({key: {"a": 1}}, policy).unwrap().view == {"a": 1}
