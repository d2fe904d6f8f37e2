"""`replace_text` and `append_text`, fresh and late."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply, result_of
from tests.forms.telling import assert_outcome, skipped

TEXT = "The roof is sound.\n\nThe floor was relaid in May.\n\nThe door sticks."


def replace(old, new, path="t"):
    return "replace_text", path, {"old": old, "new": new}


def edited(*steps, payload=None, policy=EVERYTHING, **options):
    return reply("operations", payload or {"t": TEXT}, operations(*steps), policy, **options)


def codes(result):
    return [note.code for note in result.unwrap().notes]


def test_each_operation_builds_on_the_one_before():
    result = edited(
        ("append_text", "t", " Oil it."),
        replace("sticks. Oil", "creaks. Grease"),
        replace("roof", "tiled roof"),
        replace("tiled", "slate"),
        ("append_text", "t", " Soon."),
    )
    expected = TEXT.replace("roof", "slate roof").replace("sticks.", "creaks. Grease it. Soon.")
    assert (result_of(result), codes(result)) == ({"t": expected}, [])


@pytest.mark.parametrize("first", ["set", "append_text"])
def test_a_text_that_the_reply_started_can_be_edited(first):
    assert result_of(edited((first, "u", "a b"), replace("b", "c", "u")))["u"] == "a c"


def test_a_later_write_or_delete_overrules_a_text_edit():
    assert codes(edited(replace("roof", "top"), ("set", "t", "x"))) == ["overruled"]
    assert result_of(edited(("append_text", "u", "x"), ("delete", "u"))) == {"t": TEXT}
    assert codes(edited(("append_text", "u", "x"), ("set", "u.v", 1))) == ["wrong_shape"]


@pytest.mark.parametrize(
    ("step", "code", "told"),
    [
        (replace("The", "A"), "ambiguous_text", "3 times"),
        (replace("floor was laid in May", "x"), "no_such_text", '"floor was relaid in May"'),
        (replace("sound. The floor", "x"), "no_such_text", r'"sound.\n\nThe floor"'),
        (replace("Quite other words", "x"), "no_such_text", "anything like it"),
        (replace("", "x"), "no_such_text", "empty"),
        (replace("a", "b", "missing"), "no_such_text", "no text"),
        (replace("a", "b", "t.deeper"), "no_such_text", "no text"),
        (("replace_text", "t", {"old": "roof"}), "wrong_shape", '"new"'),
        (("replace_text", "t", {"old": "roof", "new": "top", "all": True}), "wrong_shape", '"new"'),
        (("replace_text", "t", "roof"), "wrong_shape", '"old"'),
    ],
)
def test_a_replacement_that_cannot_be_made_changes_nothing_and_helps(step, code, told):
    result = edited(step)
    assert (result_of(result), codes(result)) == ({"t": TEXT}, [code])
    assert told in result.unwrap().receipt
    assert edited(step, atomic=True).failure().code == "skipped"


def test_matches_that_overlap_are_several():
    assert codes(edited(replace("aa", "b"), payload={"t": "aaa"})) == ["ambiguous_text"]


@pytest.mark.parametrize("hiding", [{"read": ["u"]}, {"mask": {"t": "all"}}, {"mask": {"t": {"last": 4}}}])
def test_a_right_guess_at_unseen_text_is_answered_as_a_wrong_one(hiding):
    for old in "roof", "***", "cks.":
        payloads = {"t": TEXT}, {"t": "Nothing of the kind, but it sticks."}
        outcomes = [
            edited(replace(old, "x"), payload=p, policy=EVERYTHING | hiding).unwrap() for p in payloads
        ]
        assert outcomes[0].receipt == outcomes[1].receipt
        assert [outcome.edits for outcome in outcomes] == [(), ()]


def test_a_late_replacement_does_not_search_a_text_that_has_been_hidden_since():
    policy = {"read": ["docs[open=true]"], "write": ["*"]}
    step, handed = replace("roof", "top", "docs.a.t"), {"docs": {"a": {"open": True, "t": TEXT}}}
    nows = ({"docs": {"a": {"open": False, "t": text}}} for text in (TEXT + " More.", "Gone."))
    one, other = (edited(step, payload=handed, policy=policy, current=now).unwrap() for now in nows)
    assert (one.edits, other.edits, one.receipt) == ((), (), other.receipt)


def test_an_append_grant_admits_only_what_adds_to_the_end():
    policy = {"read": ["*"], "write": ["t:append"]}
    assert edited(replace("roof", "top"), policy=policy).unwrap().blocked
    at_the_end = replace("sticks.", "sticks. Oil it.")
    assert result_of(edited(at_the_end, policy=policy)) == {"t": TEXT + " Oil it."}
    late = edited(at_the_end, policy=policy, current={"t": TEXT + " So does the gate."}).unwrap()
    assert late.blocked and not late.edits


@pytest.mark.parametrize(
    "now",
    [
        "A survey.\n\n" + TEXT,
        TEXT.replace("in May", "in June"),
        "The floor was relaid in May.\n\nThe roof is sound.\n\nThe door sticks.",
        "The roof is sound.\n\nThe door sticks.\n\nThe floor was relaid in May.",
    ],
)
def test_a_late_replacement_follows_its_passage(now):
    result = edited(replace("floor", "deck"), ("append_text", "t", " End."), current={"t": now})
    assert result_of(result) == {"t": now.replace("floor", "deck") + " End."}


@pytest.mark.parametrize(
    ("base", "old", "now", "told"),
    [
        (TEXT, "floor", TEXT + " Mind the floor.", "more than once"),
        (TEXT, "floor", TEXT.replace("floor", "deck") + " Mind the floor.", "changed or removed"),
        (TEXT, "floor", "Sweep every floor daily", "changed or removed"),
        ("Pay 10 now", "10", "Pay 100 now", "changed or removed"),
        ("# A\nState: open.\n# B\nState: done.", "open", "# A\nState: done.\n# B\nState: open.", "removed"),
    ],
)
def test_a_late_replacement_never_guesses(base, old, now, told):
    sent = {"payload": {"t": base}, "current": {"t": now}}
    outcome = edited(replace(old, "x"), **sent).unwrap()
    assert (outcome.edits, [conflict.cause for conflict in outcome.conflicts]) == ((), ["changed"])
    assert told in outcome.receipt
    assert told in str(edited(replace(old, "x"), on_conflict="fail", **sent).failure())
    assert fx.Outcome.from_json(outcome.to_json()).unwrap() == outcome


@pytest.mark.parametrize("new", ["deck", "floor below", "ground floor", ""])
def test_the_same_replacement_made_twice_counts_once(new):
    now = TEXT.replace("floor", new) + " More."
    outcome = edited(replace("floor", new), current={"t": now}).unwrap()
    assert (outcome.edits, outcome.conflicts) == ((), ())


@pytest.mark.parametrize("payload", [{"u": 1}, {"t": None}])
def test_appends_that_each_start_a_text_both_land(payload):
    assert result_of(edited(("append_text", "t", "b"), payload=payload, current={"t": "a"}))["t"] == "ab"


@pytest.mark.parametrize(
    ("payload", "path", "expected"),
    [
        ({"u": 1}, "o.p.t", {"u": 1, "o": {"p": {"t": "b"}}}),
        ({"l": ["a"]}, "l[1]", {"l": ["a", "b"]}),
        ({"t": None}, "t", {"t": "b"}),
    ],
)
def test_an_append_starts_a_text_where_there_is_none(payload, path, expected):
    assert result_of(edited(("append_text", path, "b"), payload=payload)) == expected


def test_an_append_starts_a_text_where_the_reply_has_deleted_one():
    assert result_of(edited(("delete", "t"), ("append_text", "t", "b"))) == {"t": "b"}


@pytest.mark.parametrize(
    ("step", "policy", "note"),
    [
        (("append_text", "t", 5), {}, skipped("wrong_shape", "t", "append_text takes a text", "own quotes")),
        (("append_text", "n", "a"), {}, skipped("wrong_shape", "n", "this is not a text")),
        (replace("roof", 5), {}, skipped("wrong_shape", "t", "replace_text takes", "two texts")),
        (replace("*", "a"), {"mask": {"t": "all"}}, skipped("no_such_text", "t", "this is a mask")),
    ],
)
def test_a_text_edit_that_fits_no_text_is_skipped(step, policy, note):
    payload = {"t": TEXT, "n": 1}
    assert_outcome(edited(step, payload=payload, policy=EVERYTHING | policy), payload, [note])


def nearest(text, old):
    (note,) = edited(replace(old, "x"), payload={"t": text}).unwrap().notes
    return note.message.partition("the nearest passage is ")[2] or None


@pytest.mark.parametrize(
    ("text", "old", "passage"),
    [
        ("a b c d e f", "a b x y", '"a b c d"'),
        ("a b c d e f", "a b x y z", None),
        ("a b c d e f", "c x y", None),
        ("a b c d e f", "d e x", '"d e f"'),
        ("a a a q q q a b c", "a b x", '"a b c"'),
        ("a b q q q a b r", "a b x", '"a b q"'),
        ("b q q b a q q", "a b x", '"q b a"'),
        ("a b", " \t", None),
    ],
)
def test_the_nearest_passage_is_the_first_that_shares_the_most_words_and_at_least_half(text, old, passage):
    assert nearest(text, old) == passage


LONG = " ".join(f"w{n:03}" for n in range(120))


@pytest.mark.parametrize(
    ("word", "passage"),
    [(1, f'"{LONG[:240]}"...'), (60, f'..."{LONG[180:420]}"...'), (118, f'..."{LONG[-240:]}"')],
    ids=["start", "middle", "end"],
)
def test_a_long_passage_is_quoted_around_the_first_difference(word, passage):
    assert nearest(LONG, " " + LONG.replace(f"w{word:03}", "other")) == passage


def test_only_the_first_five_misses_of_a_reply_get_a_near_passage():
    notes = edited(*[replace("roof is round", "x")] * 7).unwrap().notes
    assert [note.message.endswith("is not in this text") for note in notes] == [False] * 5 + [True] * 2
