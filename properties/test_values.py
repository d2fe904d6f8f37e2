"""The laws of values: freeze round trip, digest, and agreement with plain data and with pyrsistent."""

import json
import pickle
from collections.abc import Mapping, Sequence

from hypothesis import example, given, settings
from hypothesis import strategies as st
from pyrsistent import discard, ny, pmap, pvector

from payload_fx.values import (
    ABSENT,
    JsonList,
    JsonMap,
    differing_indices,
    differing_keys,
    digest,
    dumps,
    equal,
    freeze,
    loads,
    lookalike_key,
    spliced,
    thaw,
    token,
    with_items,
    with_members,
)
from payload_fx.values.measures import measure
from properties.value_twins import height_and_size, same, slow_digest

law = settings(deadline=None)

few_keys = st.sampled_from(["a", "b", "a.b", "*", "0", "", "_cached_hash", "__deepcopy__"])
confusable = st.sampled_from(
    [None, True, False, 0, 1, 1.0, -0.0, 0.5, -1, 2**53, 2**53 + 1, float(2**53), "", "1", "n", "s1:a", "a"]
)
long_text = st.sampled_from([1023, 1024, 1025]).map("é".__mul__)
any_scalar = (
    confusable | long_text | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()
)


def nested(scalars, keys, leaves):
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=4) | st.dictionaries(keys, inner, max_size=4),
        max_leaves=leaves,
    )


small = nested(confusable, few_keys, 3)
documents = nested(any_scalar, few_keys | st.text() | long_text, 12)
# Either side of each length at which a list's runs or an object's trie gain a level.
lengths = st.sampled_from([0, 1, 15, 16, 17, 31, 32, 33, 255, 256, 257, 272, 273, 512, 513])
widths = st.sampled_from([0, 5, 31, 32, 33, 34, 36, 70, 200, 520])


def assert_is(value, plain):
    assert dumps(value) == json.dumps(plain, ensure_ascii=False, separators=(",", ":"))
    assert measure(value) == height_and_size(plain)
    assert digest(value) == slow_digest(plain)


@law
@given(documents)
def test_freeze_round_trip(plain):
    value = freeze(plain)
    assert repr(thaw(value)) == repr(plain)
    assert_is(value, plain)
    assert_is(loads(dumps(value)), plain)
    assert_is(loads(dumps(value, indent=2).encode()), plain)
    assert_is(pickle.loads(pickle.dumps(value)), plain)


@settings(law, max_examples=max(300, law.max_examples))
@given(st.from_regex(r"-?(0|[1-9][0-9]{0,18})(\.0{0,6}[0-9]{1,18})?([eE][-+]?[0-9]{1,2})?", fullmatch=True))
@example("0.0001")
@example("0.00001")
@example("99999999999999.9")
@example("9007199254740993.0")
def test_a_number_is_written_as_it_was_read(literal):
    number, plain = loads(literal), json.loads(literal)
    assert dumps(number) == literal
    assert (thaw(number), digest(number)) == (plain, slow_digest(plain))
    assert (type(number) in (int, float)) == (repr(plain) == literal)


@settings(law, max_examples=max(300, law.max_examples))
@given(small, small)
@example({"a": 1, "b": [-0.0]}, {"b": [0], "a": 1.0})
@example([True], [1])
@example({"a": "b"}, ["a", "b"])
@example([[], []], [[[]]])
@example(["a", "b"], ["as1:b"])
@example([2**53 + 1], [float(2**53)])
def test_digest(a, b):
    """Equality, tokens and digests all agree with JSON equality, before and after anything is cached."""
    left, right, expected = freeze(a), freeze(b), same(a, b)
    assert equal(left, right) == equal(left, right) == expected
    assert (digest(left) == digest(right)) == expected
    assert (token(left) == token(right)) == expected
    assert equal(left, right) == expected
    assert not expected or hash(left) == hash(right)
    if isinstance(left, JsonMap | JsonList):
        assert (left == b) == (b == left) == (not left != b) == expected  # noqa: SIM202


member_keys = st.builds("{}{}".format, st.sampled_from("kkK"), st.integers(0, 6) | st.integers(0, 600))


@law
@given(widths, st.data())
def test_any_history_of_an_object_matches_a_dict(width, data):
    first = {f"k{index}": index for index in range(width)}
    versions = [(freeze(first), first)]
    for _ in range(data.draw(st.integers(1, 6))):
        old, plain = data.draw(st.sampled_from(versions[::-1]))
        changes = data.draw(st.dictionaries(member_keys, st.just(ABSENT) | small, min_size=1, max_size=5))
        plain = {key: value for key, value in (plain | changes).items() if value is not ABSENT}
        new = with_members(old, {key: it if it is ABSENT else freeze(it) for key, it in changes.items()})
        assert len(new) == len(plain)
        for key in changes:
            assert (key in new) == (key in plain)
            assert equal(new.get(key, ABSENT), freeze(plain[key]) if key in plain else ABSENT)
            alike = [other for other in plain if other.lower() == key.lower() and other != key]
            assert lookalike_key(new, key) == next(iter(alike), None)
        other, theirs = data.draw(st.sampled_from(versions))
        expected = [key for key in theirs | plain if not same(theirs.get(key, ...), plain.get(key, ...))]
        assert differing_keys(other, new) == differing_keys(freeze(theirs), new) == expected
        assert equal(other, new) == (not expected)
        if data.draw(st.booleans()):
            assert_is(new, plain)
        versions.append((new, plain))
    for value, plain in versions[0], versions[-1]:
        assert_is(value, plain)


@law
@given(lengths | st.sampled_from([4096, 4097]), st.data())
def test_any_history_of_a_list_matches_a_list(length, data):
    plain = list(range(length))
    value = freeze(plain)
    for _ in range(data.draw(st.integers(1, 3))):
        old, before = value, plain
        if plain and data.draw(st.booleans()):
            changes = data.draw(st.dictionaries(st.integers(0, len(plain) - 1), small, max_size=3))
            plain = [changes.get(index, item) for index, item in enumerate(plain)]
            value = with_items(old, {index: freeze(item) for index, item in changes.items()})
        else:
            start = data.draw(lengths | st.just(len(plain)))
            tail = [data.draw(small)] * data.draw(lengths)
            plain, value = plain[:start] + tail, spliced(old, start, freeze(tail))
        expected = [index for index, pair in enumerate(zip(before, plain, strict=False)) if not same(*pair)]
        assert differing_indices(old, value) == differing_indices(value, freeze(before)) == expected
        assert equal(old, value) == same(before, plain)
        assert_is(value, plain)


def outcome(call, subject):
    try:
        result = call(subject)
    except (KeyError, IndexError, ValueError, TypeError, AttributeError) as error:
        return type(error)
    if isinstance(result, Mapping):
        return dict(result)
    return list(result) if isinstance(result, Sequence) else result


def evolved(subject, change):
    evolver = subject.evolver()
    change(evolver)
    return evolver.is_dirty(), len(evolver), evolver.persistent(), evolver.is_dirty()


@law
@given(widths, member_keys, member_keys, st.integers(-3, 3))
def test_a_map_behaves_as_a_stock_map(width, key, other, number):
    plain = {f"k{index}": index for index in range(width)}
    ours, stock = JsonMap(plain).set(other, 7), pmap(plain).set(other, 7)
    for call in [
        len, bool, hash, sorted, dict, reversed,
        lambda m: m[key],
        lambda m: m.get(key),
        lambda m: m.get(key, default=number),
        lambda m: m.get(number),
        lambda m: getattr(m, key),
        lambda m: (key in m, number in m, (key, number) in m.items(), number in m.values()),
        lambda m: (set(m.keys()), set(m.iterkeys()), m.keys() & {key}),
        lambda m: (sorted(m.values()), sorted(m.itervalues()), sorted(m.items()), sorted(m.iteritems())),
        lambda m: m.set(key, number),
        lambda m: m.set(other, 7) is m,
        lambda m: m.remove(key),
        lambda m: m.discard(key),
        lambda m: m.update({key: 1}, pmap({key: 2, other: 3})),
        lambda m: m.update_with(max, {key: number}),
        lambda m: (m + {key: 1}, m | {key: 1}, m.copy()),
        lambda m: m.transform([ny], abs, [key], discard, ["new", "inner"], 1),
        lambda m: (m == stock, stock == m, m != plain, m == number),
        lambda m: m < m,
        lambda m: evolved(m, lambda e: e.set(key, number).remove(other)),
        lambda m: evolved(m, lambda e: e.__delitem__(key)),
    ]:  # fmt: skip
        assert outcome(call, ours) == outcome(call, stock)


positions = st.integers(-20, 20) | st.integers(-600, 600)


@law
@given(lengths, positions, positions, st.sampled_from([None, 1, 2, -1, -40]))
def test_a_list_behaves_as_a_stock_vector(length, i, j, step):
    plain = [index % 19 for index in range(length)]
    ours, stock = JsonList(plain), pvector(plain)
    for call in [
        len, bool, hash, list,
        lambda v: list(reversed(v)),
        lambda v: v.tolist(),
        lambda v: v[i],
        lambda v: v["a"],
        lambda v: (v[i:j:step], v[:j], v[i:], v[:]),
        lambda v: (i in v, v.count(i)),
        lambda v: v.index(i),
        lambda v: v.index(3, i, j),
        lambda v: v.set(i, j),
        lambda v: v.set(length, j),
        lambda v: v.mset(0, j, i, 1),
        lambda v: v.mset(0),
        lambda v: (v.append(i), v.extend(range(abs(j))), v + v, v * 2, 2 * v, v * -1),
        lambda v: v.delete(i),
        lambda v: v.delete(i, j),
        lambda v: v.remove(i),
        lambda v: v.transform([ny], lambda n: n + 1),
        lambda v: (v == stock, v == plain, v != plain, v == tuple(plain), v == i),
        lambda v: (v < v.append(1), v <= v, v > v[:i], v >= v[i:]),
        lambda v: evolved(v, lambda e: e.append(1).extend([2, 3]).set(i, e[j])),
        # The stock C evolver forgets that it is dirty after a deletion, so that flag is left out.
        lambda v: evolved(v.append(0), lambda e: e.append(1).delete(i))[1:],
    ]:  # fmt: skip
        assert outcome(call, ours) == outcome(call, stock)
