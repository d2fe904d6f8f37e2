"""Laws of text differences, text merge and text edits."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from payload_fx.edits.text import changed_words, sentences, spliced
from payload_fx.edits.text_follow import Revision, followed
from payload_fx.edits.text_merge import merged

PARTS = ["One. ", "Two.\n", "Three\n", "\n", "\n\n", "a ", "b", "\r\n", "四。", "! ", "  "]
texts = st.lists(st.sampled_from(PARTS), max_size=14).map("".join)
ACTIONS = ["keep"] * 6 + ["reword", "delete", "insert"]


@st.composite
def rewrites(draw):
    """A text and two rewrites of it. Its sentences are distinct, and so is each that a side writes."""
    ends = draw(st.lists(st.sampled_from([". ", ".\n", ".\n\n"]), min_size=1, max_size=8))
    base = [f"Old{n}{end}" for n, end in enumerate([".\n\n", *ends, ".\n"])]

    def side(name):
        for n, part in enumerate(base):
            new = part.replace(f"Old{n}", f"{name}{n}")
            action = draw(st.sampled_from(ACTIONS))
            yield {"keep": part, "reword": new, "delete": "", "insert": new + part}[action]

    return "".join(base), "".join(side("Ours")), "".join(side("Theirs"))


@given(texts, texts)
def test_the_changed_words_lead_from_one_text_to_the_other(old, new):
    assert "".join(sentences(old)) == old
    assert spliced(old, changed_words(old, new)) == new


@given(texts, texts)
def test_identity(base, other):
    assert merged(base, base, other) == merged(base, other, base) == merged(base, other, other) == other


@given(rewrites() | st.tuples(texts, texts, texts))
def test_symmetry(versions):
    base, ours, theirs = versions
    assert merged(base, ours, theirs) == merged(base, theirs, ours)


@given(rewrites())
def test_nothing_is_lost_from_either_side_and_nothing_comes_back(versions):
    if (result := merged(*versions)) is None:
        return
    base, ours, theirs = (set(text.split()) for text in versions)
    assert Counter(result.split()) == Counter((ours & theirs) | (ours - base) | (theirs - base))
    for side in versions[1:]:
        assert [w for w in result.split() if w in side.split()] == [w for w in side.split() if w in result]


@given(rewrites(), rewrites())
def test_changes_to_parts_that_lie_apart_always_merge(one, other):
    wall = "\nA heading\n\nA paragraph that nobody touches.\n\n"
    (top, new_top, _), (bottom, _, new_bottom) = one, (text.lower() for text in other)
    result = merged(top + wall + bottom, new_top + wall + bottom, top + wall + new_bottom)
    assert result == new_top + wall + new_bottom


@given(texts, st.lists(st.tuples(st.integers(0, 40), st.integers(1, 9), texts), max_size=6))
def test_a_revision_agrees_with_replacing_step_by_step(original, steps):
    revision, plain = Revision(original), original
    for position, length, new in steps:
        start, end = min(position, len(plain)), min(position + length, len(plain))
        revision.replace(start, end, new)
        plain = plain[:start] + new + plain[end:]
        assert revision.text == spliced(original, revision.splices) == plain
    assert followed(original, revision.splices, original) == plain


@given(rewrites(), st.data())
def test_a_late_replacement_changes_its_own_passage_or_nothing(versions, data):
    base, _, current = versions
    passage = data.draw(st.sampled_from(base.split()))
    revision = Revision(base)
    revision.replace(base.index(passage), base.index(passage) + len(passage), "Mine.")
    result = followed(base, revision.splices, current)
    assert not isinstance(result, str) or (passage in current and result == current.replace(passage, "Mine."))
