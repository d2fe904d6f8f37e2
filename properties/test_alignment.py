"""The list alignment's fast paths and the subsequence search agree with slow twins."""

from functools import cache
from itertools import pairwise, product

from hypothesis import given
from hypothesis import strategies as st

from payload_fx.edits.align import align, align_whole
from payload_fx.edits.identity import USUAL_KEYS
from payload_fx.edits.lcs import common_subsequence, longest_in_order
from payload_fx.testing.plain import same
from payload_fx.values import freeze


def longest_common(old, new):
    @cache
    def length(i, j):
        if i == len(old) or j == len(new):
            return 0
        return 1 + length(i + 1, j + 1) if old[i] == new[j] else max(length(i + 1, j), length(i, j + 1))

    return length(0, 0)


def assert_is_common(pairs, old, new):
    assert all(i >= 0 and j >= 0 and old[i] == new[j] for i, j in pairs)
    assert all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(pairs))


sequences = st.lists(st.integers(0, 3), max_size=12) | st.lists(st.integers(0, 9), unique=True)


@given(sequences, sequences)
def test_the_subsequence_is_a_longest_one(old, new):
    pairs = common_subsequence(old, new)
    assert_is_common(pairs, old, new)
    assert len(pairs) == longest_common(old, new)


def test_past_its_cap_the_search_still_gives_a_common_subsequence():
    old, new = [0] * 300 + [1] * 300, [1] * 300 + [0] * 300
    pairs = common_subsequence(old, new)
    assert_is_common(pairs, old, new)
    assert len(pairs) == 300


@given(st.lists(st.integers(0, 12), unique=True))
def test_longest_in_order(olds):
    chain = longest_in_order([(old, new) for new, old in enumerate(olds)])
    assert_is_common(chain, range(13), olds)
    assert len(chain) == longest_common(sorted(olds), olds)


def identities(items, key):
    names = [item.get(key) if isinstance(item, dict) else None for item in items]
    return names if None not in names and len(set(names)) == len(names) else None


def sources(alignment, old, new):
    """For each new item, the old index that the alignment takes it from, or `None`."""
    gone = {*alignment.dropped, *(arrival.old for arrival in alignment.arrivals)}
    order = []
    for index in range(len(old) + 1):
        order += [arrival.old for arrival in alignment.arrivals if arrival.target == index]
        order += [index] * (index < len(old) and index not in gone)
    assert len(order) == len(new)
    differing = {(i, j) for j, i in enumerate(order) if i is not None and not same(old[i], new[j])}
    assert set(alignment.changed) == differing
    return order


def assert_agrees(old, new):
    """With the reading of every item and, where both lists have ids, with plainly looking each one up."""
    fast, slow = (how(freeze(old), freeze(new), USUAL_KEYS) for how in (align, align_whole))
    assert (sources(fast, old, new), fast.unsure) == (sources(slow, old, new), slow.unsure), (old, new)
    key = next((key for key in USUAL_KEYS if identities(old, key)), None)
    if key and (names := identities(new, key)) is not None:
        known = identities(old, key)
        assert sources(fast, old, new) == [known.index(name) if name in known else None for name in names]


def test_every_short_list_of_scalars_is_aligned_as_without_the_fast_paths():
    lists = [list(items) for length in range(5) for items in product(range(3), repeat=length)]
    for old, new in product(lists[:67], lists):
        assert_agrees(old, new)


items = st.fixed_dictionaries(
    {"id": st.integers(0, 4)}, optional=dict.fromkeys(["key", "a"], st.integers(0, 2))
)


@given(st.data())
def test_the_fast_paths_change_no_alignment(data):
    kind = data.draw(st.sampled_from([items, items | st.just({}), st.integers(0, 3)]))
    old = data.draw(st.lists(kind, max_size=6))
    in_place = [data.draw(st.just(item) | kind) for item in old]
    assert_agrees(old, in_place)
    assert_agrees(old, old + data.draw(st.lists(kind, max_size=2)))
    assert_agrees(old, data.draw(st.permutations(in_place))[data.draw(st.integers(0, 1)) :])
