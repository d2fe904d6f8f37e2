import copy
import enum
import pickle
from collections import OrderedDict, namedtuple
from collections.abc import Mapping, Sequence
from decimal import Decimal
from types import MappingProxyType

import pytest
from pyrsistent import CheckedPMap, PMap, PRecord, PVector, field, pmap, pvector

from payload_fx.problems import Refusal
from payload_fx.values import (
    EMPTY_LIST,
    EMPTY_MAP,
    JsonList,
    JsonMap,
    Limits,
    dumps,
    freeze,
    height,
    kind_of,
    lookalike_key,
    thaw,
)


class Colour(str, enum.Enum):  # noqa: UP042 - its `str` is the member's name, which must not be stored
    RED = "red"


class Level(enum.IntEnum):
    HIGH = 3


class Share(float):
    pass


def refusal(data, **limits):
    with pytest.raises(Refusal) as caught:
        freeze(data, Limits(**limits))
    return caught.value.problem


def test_other_classes_become_the_built_in_kinds():
    data = {
        Colour.RED: (Colour.RED, Level.HIGH, Share(0.5), namedtuple("Pair", "x y")(1, 2)),
        "ordered": OrderedDict(b=1, a=MappingProxyType({"é": "ü"})),
        "stock": pmap({"c": pvector([1]), "a": 1, "b": 2}),
    }
    assert repr(thaw(freeze(data))) == repr(
        {
            "red": ["red", 3, 0.5, [1, 2]],
            "ordered": {"b": 1, "a": {"é": "ü"}},
            "stock": {"a": 1, "b": 2, "c": [1]},
        }
    )
    assert type(freeze(Share(0.5))) is float


@pytest.mark.parametrize(
    ("data", "path", "cause"),
    [
        ({"a": [0, float("nan")]}, "a[1]", "NaN"),
        ({"a": ({"b": float("-inf")},)}, "a[0].b", "infinity"),
        ({"a": {"x": [], 1: 2}}, "a", "not int"),
        ({"a": pmap({1: 2, "b": 3})}, "a", "not int"),
        ({"a.b": "\ud800"}, '["a.b"]', "surrogate"),
        ([{"\udc00": 1}], "[0]", "surrogate"),
        ({"a": {1}}, "a", "set"),
        ([b"secret"], "[0]", "bytes"),
        (Decimal(1), "", "Decimal"),
    ],
)
def test_what_is_not_json_is_refused_at_its_place(data, path, cause):
    problem = refusal(data)
    assert (problem.code, problem.path) == ("not_json", path)
    assert cause in problem.message
    assert "secret" not in problem.message


@pytest.mark.parametrize("kind", [dict, OrderedDict])
@pytest.mark.parametrize("width", [0, 100])
def test_a_cycle_is_named_where_it_closes(kind, width):
    loop = kind.fromkeys(map(str, range(width)))
    loop["self"] = [loop]
    problem = refusal({"a": loop})
    assert (problem.code, problem.path, problem.message) == (
        "not_json",
        "a.self[0]",
        "the data contains itself",
    )


def test_a_reference_used_twice_is_no_cycle():
    shared = [list(range(40)), dict.fromkeys(map(str, range(40))), (1,), {Colour.RED: 1}]
    assert thaw(freeze([shared, *shared])) == thaw(freeze(copy.deepcopy([shared]) + copy.deepcopy(shared)))


def test_frozen_values_pass_through_but_count_towards_the_limits():
    value = freeze({"a": [1]})
    assert freeze(value) is value
    assert freeze({"b": value})["b"] is value
    assert height(freeze([value], Limits(depth=3))) == 3
    assert refusal([value], depth=2).code == refusal(value, depth=1).code == "too_deep"
    assert freeze(value, Limits(size=33)) is value
    assert refusal(value, size=32).code == refusal({"a": [1]}, size=32).code == "too_large"


def test_a_shared_reference_is_held_to_the_depth_at_each_place():
    shared = [[1]]
    assert refusal([shared, [shared]], depth=3).path == "[1][0]"


def test_neither_side_can_change_the_other():
    data = {"a": [1], "wide": dict.fromkeys(map(str, range(40)))}
    value, expected = freeze(data), copy.deepcopy(data)
    for plain in data, thaw(value):
        plain["a"].append(2)
        plain["wide"].clear()
    assert thaw(value) == expected
    assert type(thaw(value)["wide"]) is dict


@pytest.mark.parametrize(
    "put",
    [
        lambda it: JsonMap({"k": it})["k"],
        lambda it: JsonMap([("k", it)])["k"],
        lambda it: EMPTY_MAP.set("k", it)["k"],
        lambda it: (EMPTY_MAP | {"k": it})["k"],
        lambda it: EMPTY_MAP.update_with(max, {"k": it})["k"],
        lambda it: EMPTY_MAP.evolver().set("k", it).persistent()["k"],
        lambda it: EMPTY_MAP.transform(["k"], it)["k"],
        lambda it: JsonList([it])[0],
        lambda it: EMPTY_LIST.append(it)[0],
        lambda it: JsonList([0]).mset(0, it)[0],
        lambda it: EMPTY_LIST.evolver().append(it).persistent()[0],
    ],
)
def test_methods_check_and_freeze_what_they_are_given(put):
    assert repr(put({"a": (1,)})) == "JsonMap({'a': [1]})"
    with pytest.raises(ValueError, match="NaN"):
        put([float("nan")])


def test_the_containers_are_pyrsistent_s():
    assert all(isinstance(EMPTY_MAP, kind) for kind in (PMap, Mapping))
    assert all(isinstance(EMPTY_LIST, kind) for kind in (PVector, Sequence))
    match freeze({"a": [1, 2]}):
        case {"a": [first, *_]}:
            assert first == 1
        case _:
            pytest.fail("a match statement should see a mapping and a sequence")


class Point(PRecord):
    x = field()


class Scores(CheckedPMap):
    __key_type__ = str


@pytest.mark.parametrize("stock", [pmap, Point.create, Scores])
def test_a_stock_map_of_any_class_compares_and_hashes_with_ours(stock):
    theirs, ours = stock({"x": pvector([1, pmap({"y": pvector()})])}), freeze({"x": [1, {"y": []}]})
    for _ in "before the hashes are cached", "after":
        assert (theirs == ours, ours == theirs, theirs != ours) == (True, True, False)
        assert (theirs == freeze({"x": 2}), theirs != freeze({"x": 2})) == (False, True)
        assert ours in {theirs}
        assert theirs in {ours}


@pytest.mark.parametrize("length", [0, 2, 40])
def test_a_list_is_found_where_an_equal_stock_vector_is(length):
    assert freeze([[0.5]] * length) in {pvector([pvector([0.5])] * length)}


def test_keys_cannot_pose_as_hooks():
    value = freeze({"_cached_hash": 1, "__deepcopy__": 2, "__setstate__": 3, "_repr_html_": "<b>"})
    assert hash(value) != 1
    assert copy.deepcopy(value) == pickle.loads(pickle.dumps(value)) == value
    assert not hasattr(value, "_repr_html_")


def test_searching_a_list_uses_json_equality():
    items = freeze([1, True, 1.0, {"a": [0]}])
    assert (items.count(1), items.index(True), items.index({"a": [0]})) == (2, 1, 3)
    assert {"a": [False]} not in items
    assert object() not in items


@pytest.mark.parametrize("width", [0, 100])
@pytest.mark.parametrize(
    ("held", "new"), [("Name", "name"), ("caf\u00e9", "CAFE\u0301"), ("\ufb01le", "file")]
)
def test_lookalike_keys(width, held, new):
    others = freeze(dict.fromkeys(map(str, range(width))))
    for value in others.set(held, 1), freeze({**others, held: 1}):
        assert lookalike_key(value, new) == held
        assert lookalike_key(value, held) is None
        assert lookalike_key(value.remove(held), new) is None


def test_kinds():
    kinds = [kind_of(value) for value in freeze([{}, [], "", 1, 0.5, True, None])]
    assert kinds == ["object", "list", "string", "number", "number", "boolean", "null"]


def test_plain_data_with_frozen_parts_is_thawed_and_printed():
    mixed = {"é": (freeze({"b": 1, "a": []}),)}
    assert repr(thaw(mixed)) == "{'é': [{'b': 1, 'a': []}]}"
    assert dumps(mixed) == '{"é":[{"b":1,"a":[]}]}'
