"""Each fast path of views, list alignment and requests gives what its slow twin gives."""

from unittest.mock import patch

from hypothesis import example, given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.access.policy import guard_of
from payload_fx.access.view import shown
from payload_fx.edits.align import align, align_whole
from payload_fx.edits.following import Following
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.replies.request.reader import _Reader
from payload_fx.values import (
    ABSENT,
    DEFAULT_LIMITS,
    EMPTY_MAP,
    JsonList,
    JsonMap,
    digest,
    dumps,
    freeze,
    make_list,
    make_map,
    thaw,
    with_items,
    with_members,
)
from payload_fx.values.containers import repeated
from properties import model

law = settings(max_examples=max(300, settings().max_examples), deadline=None)


def slow_shown(value, readable, at=()):
    """Every place is asked about, from the root."""
    is_allowed = model.allowed(readable, at)
    if isinstance(value, JsonMap):
        pairs = list(value.items())
    elif isinstance(value, JsonList):
        pairs = list(enumerate(value))
    else:
        return value if is_allowed else ABSENT
    parts = {segment: slow_shown(part, readable, (*at, segment)) for segment, part in pairs}
    if not is_allowed and all(part is ABSENT for part in parts.values()):
        return ABSENT
    if all(parts[segment] is part for segment, part in pairs):
        return value
    if isinstance(value, JsonList):
        return make_list(EMPTY_MAP if part is ABSENT else part for part in parts.values())
    return make_map({key: part for key, part in parts.items() if part is not ABSENT})


keys = st.sampled_from(["a", "b", "c", "0"])
small = st.recursive(
    st.sampled_from([1, None, "long " * 900]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=5,
)


@st.composite
def bodies(draw):
    """Lists of several runs and wide objects, mostly of one value, with a few others among them."""
    parts = [draw(small)] * draw(st.sampled_from([1, 2, 16, 17, 40, 260]))
    for index, odd in draw(st.dictionaries(st.sampled_from([0, 1, 2, -1]), small, max_size=3)).items():
        parts[index % len(parts)] = odd
    names = ["c", "b", "a", *map(str, range(len(parts)))]
    return freeze(parts if draw(st.booleans()) else dict(zip(names, parts, strict=False)))


segments = st.sampled_from(["a", "b", "0", "[0]", "[1]", "[16]", "*", "[*]", "[*]", "**"])
patterns = st.builds(
    lambda sign, parts: sign + ".".join(parts),
    st.sampled_from(["", "", "!"]),
    st.lists(segments, min_size=1, max_size=3),
)
reads = st.lists(patterns, min_size=1, max_size=3)


def assert_shown_as_by_the_twin(value, read):
    rules = guard_of({"read": read}, DEFAULT_LIMITS).read
    fast, slow = shown(value, rules.root), slow_shown(value, rules.patterns)
    assert (fast is ABSENT, fast is value) == (slow is ABSENT, slow is value)
    if slow is not ABSENT:
        assert dumps(fast) == dumps(slow)
        assert digest(fast) == digest(slow)


@law
@given(bodies(), st.lists(reads, min_size=1, max_size=2), small, st.booleans())
@example(freeze([{"b": 1, "a": 2, "c": 3}, {"a": 1}, {}, 1]), [["[*].a", "[*].b"], ["[*].a"]], 1, False)
@example(freeze([{"a": 1}, {"b": 1}]), [["[*].a", "![0]"]], 1, False)
@example(freeze([{"a": 1, "b": 2}] * 17), [["*", "![0]", "![16].a"], ["[*]", "![1].c"]], 1, False)
@example(freeze([{"a": 1, "b": 2}] * 33), [["[*].a"]], {"a": 1}, False)
@example(freeze([{}] * 17), [["*", "![*].a"], ["[0]"]], 1, False)
@example(freeze(dict.fromkeys(["b", "a", *map(str, range(40))], 1)), [["a", "b", "0"]], 1, True)
def test_a_view_is_that_of_a_plain_walk_also_when_it_is_remembered(body, policies, new, moves_a_key):
    if isinstance(body, JsonList):
        later = with_items(body, {len(body) // 2: freeze(new)})
    else:
        later = with_members(with_members(body, {"b": ABSENT}) if moves_a_key else body, {"b": freeze(new)})
    for version in body, later, freeze(later):
        for read in policies:
            assert_shown_as_by_the_twin(version, read)


def test_views_stay_right_for_more_policies_and_names_than_are_kept():
    value = freeze([{f"k{n}": {"a": n, "b": n} for n in range(80)}] * 17)
    for n in [*range(12), 0, 11]:
        assert_shown_as_by_the_twin(value, [f"[*].k{n}.a"])
    assert_shown_as_by_the_twin(value[0], [f"k{n}.a" if n % 2 else f"**.k{n}.b" for n in range(70)])


@given(st.sampled_from([0, 1, 16, 17, 32, 255, 256, 257, 272, 4096, 4097]))
def test_a_repeated_item_makes_the_usual_list(length):
    assert thaw(repeated(EMPTY_MAP, length)) == [{}] * length
    assert digest(repeated(EMPTY_MAP, length)) == digest(freeze([{}] * length))


@st.composite
def lists_changed_in_place_and_grown(draw):
    values = st.integers(0, 3)
    with_id = st.fixed_dictionaries({"id": st.integers(0, 7), "v": values})
    items = draw(st.sampled_from([values, with_id, with_id, with_id | st.fixed_dictionaries({"v": values})]))
    old = draw(st.lists(items, max_size=6))
    new = list(old)
    for index in draw(st.sets(st.sampled_from(range(len(old))), max_size=2)) if old else ():
        keeps_fields = isinstance(old[index], dict) and draw(st.booleans())
        new[index] = old[index] | {"v": draw(st.integers(0, 9))} if keeps_fields else draw(items)
    return old, new + draw(st.lists(items, max_size=2))


def fields(alignment):
    return list(alignment.changed), list(alignment.dropped), list(alignment.arrivals), alignment.unsure


@law
@given(lists_changed_in_place_and_grown())
@example(([0, 1], [2, 1, 1]))
@example(([0, 1], [2, 1, 0, 3]))
@example(([0, 1], [0, 2, 3]))
@example(([{"id": 0, "v": 0}], [{"id": 0, "v": 1}, {"id": 1, "v": 0}]))
def test_aligning_in_place_agrees_with_aligning_every_item(lists):
    old, new = map(freeze, lists)
    assert fields(align(old, new, USUAL_KEYS)) == fields(align_whole(old, new, USUAL_KEYS))


@law
@given(lists_changed_in_place_and_grown().filter(lambda pair: len(pair[0]) < len(pair[1])))
@example(([0, 1, 2], [0, 3, 2, 4]))
def test_following_a_grown_list_agrees_with_pairing_every_item(lists):
    old, new = map(freeze, lists)
    fast = Following.by_content(old, new, USUAL_KEYS)
    slow = Following(old, new, dict(fast.alignment().pairs(len(old))), fast._doubted)
    for index in range(len(old)):
        for ask in Following.trace, Following.gap, Following.added_before:
            assert (ask(fast, index), fast.moved) == (ask(slow, index), slow.moved)


def nested(scalars):
    few = st.sampled_from(["a", "0", "1"])
    return st.recursive(
        st.sampled_from(scalars),
        lambda inner: st.dictionaries(few, inner, max_size=3) | st.lists(inner, max_size=2),
        max_leaves=6,
    )


@law
@given(nested([1, None, "x"]), nested([1, 2, None, True, "__DELETE__", "_DELETE_"]), st.just(["*"]) | reads)
@example({"a": {"a": 1, "0": [1, {"a": 1}]}}, {"a": {"a": "_DELETE_", "0": {"1": {"a": 2}}, "1": 2}}, ["*"])
@example({"a": {"a": 1, "0": {}}}, {"a": {"a": {}, "0": [1], "1": {"a": 1}}}, ["a", "!a.1"])
def test_a_lone_update_is_read_as_one_among_others_would_be(content, update, read):
    handoff = fx.hand_off({"a": content}, fx.Policy(read=read, write=["*"])).unwrap()

    def outcome():
        return fx.hand_back(handoff, {"updateElements": {"a": update}}).unwrap().to_json()

    fast = outcome()
    with patch.object(_Reader, "read", _Reader._weigh):
        assert fast == outcome()


records = st.fixed_dictionaries({}, optional={"id": st.integers(0, 2), "name": st.sampled_from("xy")})


@law
@given(
    st.lists(records | nested([1]), max_size=3),
    st.sampled_from(["0", "1", "2", "3", "01", "a"]),
    records | nested([2, None, "__DELETE__"]),
    st.sampled_from([["*"], ["a[*].name"], ["*", "!a[*].id"]]),
)
@example([{"id": 0}, {"id": 1}], "0", {"id": 1, "name": "x"}, ["*"])
@example([{"name": "x", "id": 0}, {"name": "y", "id": 1}], "0", {"name": "y"}, ["a[*].name"])
@example([1], "0", {}, ["*"])
def test_an_update_of_one_item_is_read_as_that_of_several_would_be(items, key, entry, read):
    handoff = fx.hand_off({"a": items}, fx.Policy(read=read, write=["*"])).unwrap()

    def outcome():
        return fx.hand_back(handoff, {"updateElements": {"a": {key: entry}}}).unwrap().to_json()

    fast = outcome()
    with patch.object(_Reader, "read", _Reader._weigh):
        assert fast == outcome()


wide_keys = st.sampled_from(["a", "b", "c", "0", "1", "new", "newer"])
wide_members = st.sampled_from([ABSENT, 1, {"a": 1}, {"b": 2}, {"a": 1, "b": 2}])


@law
@given(
    wide_members.filter(lambda member: member is not ABSENT),
    st.sampled_from([["*.a.*"], ["*", "!*.b"], ["**.a"], ["*", "!c"], ["*.a", "b"]]),
    st.lists(st.tuples(st.integers(0, 9), wide_keys, wide_members, st.booleans()), max_size=8),
)
def test_the_view_of_a_wide_object_is_kept_up_through_any_family_of_versions(usual, read, changes):
    versions = [freeze(dict.fromkeys(["c", "b", "a", *map(str, range(400))], usual))]
    assert_shown_as_by_the_twin(versions[0], read)
    for parent, key, member, is_viewed in changes:
        change = {key: member if member is ABSENT else freeze(member)}
        versions.append(freeze(with_members(versions[-1 - parent % len(versions)], change)))
        if is_viewed:
            assert_shown_as_by_the_twin(versions[-1], read)
    assert_shown_as_by_the_twin(versions[-1], read)
