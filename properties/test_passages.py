"""The laws of lost passages: restoring undoes a deletion, and re-judging knows every restoration."""

from itertools import combinations

from hypothesis import given, settings
from hypothesis import strategies as st

from payload_fx.outcome.passages import Rewrite, restored

law = settings(deadline=None)

SENTENCES = [" ".join(f"{letter}{n}x" for n in range(6)) + "." for letter in "abcdefgh"]
gaps = st.sampled_from([" ", "\n", "\n\n", "\n  "])
parts = st.sampled_from([*SENTENCES, "}", "...", "[rest]", "a0x a1x a2x", "备件价格上涨了。", ""])
texts = st.lists(st.tuples(parts, gaps).map("".join), max_size=9).map("".join)


def every_restoration(rewrite):
    """The slow twin of `is_partly_restored_in`."""
    passages = [loss.passage for loss in rewrite.losses]
    choices = (chosen for size in range(len(passages) + 1) for chosen in combinations(passages, size))
    return {restored(rewrite.before, rewrite.after, chosen) for chosen in choices}


@law
@given(texts, texts, texts)
def test_exactly_the_restorations_are_recognised(before, after, other):
    rewrite = Rewrite(before, after)
    honest = every_restoration(rewrite)
    for text in (*honest, other, before, *(text[1:] for text in honest)):
        assert rewrite.is_partly_restored_in(text) == (text in honest)


@law
@given(st.permutations(SENTENCES), st.lists(gaps, min_size=8, max_size=8), st.sets(st.integers(0, 7)))
def test_restoring_undoes_deletions(sentences, between, lost):
    """If no two sentences are alike."""
    pieces = [sentence + gap for sentence, gap in zip(sentences, between, strict=True)]
    before, after = "".join(pieces), "".join(piece for n, piece in enumerate(pieces) if n not in lost)
    assert restored(before, after, [loss.passage for loss in Rewrite(before, after).losses]) == before


@law
@given(texts, texts)
def test_restoring_keeps_every_sentence_that_was_sent(before, after):
    for text in every_restoration(Rewrite(before, after)):
        assert all(text.count(sentence) >= after.count(sentence) for sentence in SENTENCES)
