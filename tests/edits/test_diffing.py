"""Which edits lead from one value to another, and that they lead there, back, and as a JSON Patch."""

from itertools import product
from random import Random

import jsonpatch
import pytest

import payload_fx as fx
from payload_fx.edits.lcs import common_subsequence
from tests.edits.lists import records, told
from tests.forms.replying import reply


def there_and_back(old, new):
    edits = fx.diff(old, new).unwrap()
    assert fx.patch(old, edits).unwrap() == new
    assert fx.patch(new, fx.invert(edits)).unwrap() == old
    assert jsonpatch.apply_patch(old, fx.to_json_patch(edits).unwrap()) == new
    return edits


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("abc", "abc", ""),
        ("abc", "axc", "update [1] x"),
        ("abc", "xbcd", "update [0] x; add [3] d"),
        ("abc", "ac", "delete [1]"),
        ("abc", "xabc", "add [0] x"),
        ("abc", "cab", "move [2] 0"),
        ("abc", "bca", "move [0] 3"),
        ("aaa", "aa", "delete [2]"),
        ("ab", "xbb", "update [0] x; add [1] b"),
        ("abc", "bcx", "delete [0]; add [3] x"),
        ("paq", "xqyz", "update [0] x; delete [1]; add [3] y; add [3] z"),
        ("ab", "axb", "add [1] x"),
        ("abcd", "xcy", "update [0] x; update [3] y; delete [1]"),
        ("pabq", "pxabyq", "add [1] x; add [3] y"),
        ("abcd", "xdbc", "update [0] x; move [3] 1"),
        ("abcd", "bcxa", "update [3] x; move [0] 4"),
        ("xaya", "azb", "update [2] z; update [3] b; delete [0]"),
    ],
)
def test_items_matched_by_content(old, new, edits):
    found = there_and_back(list(old), list(new))
    assert told(found) == edits


@pytest.mark.parametrize(
    ("old", "new", "edits"),
    [
        ("a b", "a1 b1", "update [0].n 1; update [1].n 1"),
        ("a b c", "c1 a b2", "update [1].n 2; update [2].n 1; move [2] 0"),
        ("a b", "b1", "update [1].n 1; delete [0]"),
        ("a", "b", "delete [0]; add [1] {'id': 'b', 'n': 0}"),
        ("a b", "b b", "update [0].id b"),
        ("a a1", "a1", "delete [0]"),
    ],
)
def test_items_matched_by_identity(old, new, edits):
    assert told(there_and_back(records(old), records(new))) == edits


def test_an_identity_is_a_scalar():
    assert told(there_and_back([{"id": [1]}], [{"id": [2]}])) == "update [0].id[0] 2"


def test_keys_come_and_go():
    edits = there_and_back({"a": 1, "b": [], "-": 1}, {"b": {}, "-": 2, "c": None})
    assert sorted(told(edits).split("; ")) == ["add c None", "delete a", "update - 2", "update b {}"]


@pytest.mark.parametrize("seed", range(6))
def test_shuffled_lists(seed):
    random = Random(seed)
    for _ in range(10):
        old, new = (" ".join(k + random.choice("01") for k in random.sample("abcdefg", 5)) for _ in "12")
        there_and_back({"l": records(old)}, {"l": records(new)})
        there_and_back(*(random.choices("abcd", k=random.randrange(8)) for _ in "12"))


def longest(old, new):
    lengths = {}
    for i, j in product(range(len(old)), range(len(new))):
        skipping = max(lengths.get((i - 1, j), 0), lengths.get((i, j - 1), 0))
        lengths[i, j] = lengths.get((i - 1, j - 1), 0) + 1 if old[i] == new[j] else skipping
    return max(lengths.values(), default=0)


@pytest.mark.parametrize("letters", ["ab", "abc", "abcdefgh"])
def test_no_common_subsequence_is_longer(letters):
    random = Random(letters)
    for _ in range(80):
        old, new = (random.choices(letters, k=random.randrange(9)) for _ in "12")
        pairs = common_subsequence(old, new)
        assert len(pairs) == longest(old, new)
        assert all(old[i] == new[j] for i, j in pairs)
        assert all(list(side) == sorted(set(side)) for side in zip(*pairs, strict=True))


def test_of_equally_long_subsequences_the_one_in_place_is_taken():
    assert common_subsequence("abc", "cba") == [(1, 1)]


@pytest.mark.parametrize(
    ("old", "new", "is_guess"),
    [
        ("abc", "axc", False),
        ("abc", "xbcd", False),
        ("abc", "ac", False),
        ("abc", "bxy", True),
        ("abc", "xby", False),
        ("abcd", "xcd", True),
        ("abcd", "bcx", False),
        ("abc", "abxy", True),
        ("abc", "xyabc", False),
        ("abc", "xbyz", True),
        ("abc", "cab", True),
        ("aab", "ab", True),
        ("aab", "b", False),
    ],
)
def test_when_matching_by_content_is_a_guess(old, new, is_guess):
    payload = {"l": [{"n": n, "hidden": 1} for n in old]}
    sent = {"l": [{"n": n} for n in new]}
    outcome = reply("whole", payload, sent, {"read": "l[*].n", "write": "*"}).unwrap()
    assert {entry.reason for entry in outcome.blocked} == ({"ambiguous"} if is_guess else set())


def test_an_identity_leaves_nothing_to_guess():
    policy = {"read": ["*", "!**.hidden"], "write": "*"}
    outcome = reply("whole", [{"id": "a", "n": 0, "hidden": 1}], records("a1 b"), policy).unwrap()
    assert outcome.payload == [{"id": "a", "n": 1, "hidden": 1}, {"id": "b", "n": 0}]


@pytest.mark.parametrize("names", [(1.5, 2.5), (True, None), (1, "1")])
def test_any_scalar_can_be_an_identity(names):
    old = [{"id": name, "n": 0} for name in names]
    assert told(there_and_back(old, [old[1] | {"n": 1}])) == "update [1].n 1; delete [0]"


def test_what_is_equal_needs_no_edit_and_what_becomes_null_does():
    assert fx.diff(1, 1.0).unwrap() == ()
    assert told(there_and_back({"a": 1}, {"a": None})) == "update a None"


def test_lists_too_unlike_for_the_exact_search():
    there_and_back(["a"] * 150 + ["b"] * 150, ["b"] * 150 + ["a"] * 150)
