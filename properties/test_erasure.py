"""The laws of ledger format 2, with and without erasure."""

import json
import re

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.ledger.replay import outcome_at
from tests.ledger.format2 import STAMP, edit, erasing, lend, reopened, sound, start, turn
from tests.ledger.support import lines_of, verify_independently

SECRET, LONG = "sécret/x", "A sentence of no interest. " * 12
MARKS = re.compile(r"cret|mark\d")
"""Every spelling of the secret holds the first. Only the place `p` ever holds the others."""

law = settings(deadline=None, max_examples=max(settings().max_examples * 3 // 10, 1))

texts = st.sampled_from(
    ["x", SECRET, f"a {SECRET.upper()}", LONG, f"{LONG}{SECRET}", f"{LONG}{SECRET}!", f"!{LONG}"]
)
values = st.recursive(
    st.sampled_from([None, True, 1, 0.5]) | texts,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "0", SECRET]), inner, max_size=2)
    ),
    max_leaves=4,
)
marks = st.sampled_from(["mark1", "mark2", f"{LONG}mark3", f"{LONG}mark4"])
private = (
    marks | st.lists(marks, max_size=2) | st.dictionaries(st.sampled_from(["a", "b"]), marks, max_size=2)
)
items = st.lists(
    st.fixed_dictionaries({"id": st.integers(0, 3), "t": texts}, optional={"p": private}),
    unique_by=lambda item: item["id"],
    max_size=3,
)
documents = st.fixed_dictionaries(
    {"l": items, "t": texts, "pay": st.sampled_from([0, 10, 90])},
    optional={"a": values, "p": private, SECRET: texts},
)
policies = st.fixed_dictionaries(
    {
        "agent": st.just("writer"),
        "read": st.sampled_from([["*"], ["*"], ["*", "!l[*].t"], ["l", "t", "pay"]]),
        "write": st.sampled_from(
            [["*"], ["*"], ["*:add,update"], ["l[*].t", "t:append", "pay"], ["l[t=$who]"], []]
        ),
        "vars": st.fixed_dictionaries({"who": texts}),
    },
    optional={"rules": st.just([{"at": "pay", "max": 50, "else": "ask"}])},
)


@st.composite
def histories(draw):
    """A ledger with every kind of entry, and the outcome that each was made from."""
    ledgers, outcomes = [start(draw(documents))], {}
    for _ in range(draw(st.integers(1, 5))):
        ledger, outcome = ledgers[-1], None
        kind = draw(st.sampled_from(["reply", "reply", "reply", "host", "revert", "read"]))
        handoff = lend(draw(st.sampled_from(ledgers[::-1])), draw(policies))
        if ledger.pending and draw(st.booleans()):
            made = fx.record_approval(
                ledger, ledger.pending[0].id, by="t", granted=draw(st.booleans()), **STAMP
            )
            ledger, outcome = made.value_or((ledger, None))
        elif kind == "revert":
            made = fx.revert(ledger, draw(st.integers(0, len(ledger.entries) - 1)), **STAMP)
            ledger, outcome = made.value_or((ledger, None))
        elif kind == "host":
            ledger = edit(ledger, draw(documents))
        elif kind == "read":
            ledger = fx.record_read(ledger, handoff, [draw(texts)], **STAMP).unwrap()
        else:
            form, reply = draw(st.sampled_from(["whole", "partial", "request"])), draw(documents)
            reply = {"updateElements": reply, "reasoning": draw(texts)} if form == "request" else reply
            reply = json.dumps(reply) if draw(st.booleans()) else reply
            options = {
                "form": form,
                "atomic": draw(st.integers(0, 4)) == 4,
                "merge_text": draw(st.booleans()),
            }
            options["on_conflict"] = draw(st.sampled_from(["keep", "overwrite"]))
            reviewer = draw(st.sampled_from([False, rejecting]))
            made = turn(ledger, reply, handoff=handoff, context=draw(values), reviewer=reviewer, **options)
            refuse = fx.step(
                fx.record_refusal, handoff, reply, made.swap().value_or(None), **options, **STAMP
            )
            ledger, outcome = made.value_or(None) or (refuse(ledger).unwrap(), None)
        ledgers.append(ledger)
        outcomes |= {len(ledger.entries) - 1: outcome} if outcome else {}
    return ledgers[-1], outcomes


def rejecting(outcome):
    return fx.review_from_answers(outcome, [False] * len(outcome.findings))


def erased(ledger, **target):
    made = erasing(ledger, **target)
    assume(made.value_or(None) or made.failure().code != "nothing_to_erase")
    return made.unwrap().ledger


def test_a_ledger_replays_is_judged_in_full_and_gives_back_its_outcomes():
    met = set()

    @settings(law, derandomize=True, max_examples=settings().max_examples)
    @given(histories())
    def holds(history):
        ledger, outcomes = history
        head = fx.verify(lines_of(ledger), rejudge=True).unwrap()
        assert (head, head.by_grants, head.cannot_tell) == (ledger.head, (), ())
        assert verify_independently(lines_of(ledger)) == (str(head), fx.thaw(ledger.payload))
        again = reopened(ledger)
        assert fx.dumps(again.payload) == fx.dumps(ledger.payload)
        assert {number: outcome_at(again, number) for number in outcomes} == outcomes
        for entry in ledger.entries:
            met.update(
                name for name in ("blocked", "conflicts", "withheld", "pending") if entry.content.get(name)
            )
            met.update([entry.kind, entry.is_spliced and "splices", entry.handed is not None and "late"])

    holds()
    assert met >= {
        "blocked",
        "conflicts",
        "withheld",
        "pending",
        "splices",
        "late",
        "refused",
        "revert",
        "host",
    }


@law
@given(histories())
def test_after_erasing_a_text_no_byte_is_left_and_no_hash_has_changed(history):
    ledger, _ = history
    after = erased(ledger, text=SECRET)
    assert "cret" not in "".join(lines_of(after)).lower()
    sound(ledger, after)
    for entry in ledger.entries:
        held = "cret" in fx.dumps(fx.payload_at(ledger, entry.number).unwrap()).lower()
        assert not (held and entry.after in "".join(lines_of(after)))


@law
@given(histories(), st.booleans())
def test_after_erasing_a_path_no_byte_is_left_whatever_else_is_erased(history, is_text_first):
    ledger, _ = history
    targets = [{"path": "**.p"}, {"text": SECRET}][:: -1 if is_text_first else 1]
    for target in targets:
        before, ledger = ledger, erased(ledger, **target)
        sound(before, ledger)
    assert MARKS.findall("".join(lines_of(ledger)).lower()) == []


@law
@given(histories(), st.sampled_from(["t", "a", "l", "l[0]", "l[1].p", "l[0].t", "p.a", "p[0]", "pay"]))
def test_after_erasing_any_place_the_ledger_replays_and_can_be_continued(history, path):
    ledger, _ = history
    sound(ledger, erased(ledger, path=path))


@law
@given(st.lists(st.lists(st.integers(0, 3), unique=True, min_size=1), min_size=1, max_size=5), st.data())
def test_erasing_an_items_field_takes_all_its_values_and_no_other_items(orders, data):
    def document(version, order):
        return {"l": [{"id": id, "p": f"<{id}:{version // 2}>"} for id in order]}

    ledger = start({"l": []})
    for version, order in enumerate(orders):
        ledger = turn(ledger, document(version, order), form="whole").unwrap().ledger
    index = data.draw(st.integers(0, len(orders[-1]) - 1))
    after, id = erased(ledger, path=f"l[{index}].p"), orders[-1][index]
    assert f"<{id}:" not in "".join(lines_of(after))
    for version, order in enumerate(orders):
        pairs = zip(
            fx.payload_at(after, version + 1).unwrap()["l"], document(version, order)["l"], strict=True
        )
        assert [kept == item for kept, item in pairs] == [other != id for other in order]


@law
@given(histories(), st.booleans(), st.data())
def test_any_other_change_to_a_stored_entry_is_caught(history, is_erased, data):
    """† The head is kept."""
    ledger = erased(history[0], text=SECRET) if is_erased else history[0]
    lines = [line.encode() for line in lines_of(ledger)]
    for _ in range(5):
        number = data.draw(st.integers(0, len(lines) - 1))
        line = lines[number]
        offset = data.draw(st.randoms(use_true_random=False)).randrange(1, len(line))
        byte = bytes([data.draw(st.sampled_from(b'0a A",\\'))])
        for middle in {b"", byte, byte + line[offset : offset + 1]} - {line[offset : offset + 1]}:
            changed = [*lines[:number], line[:offset] + middle + line[offset + 1 :], *lines[number + 1 :]]
            assert fx.verify(changed, head=ledger.head, allow_erased=True).value_or(None) is None
            with pytest.raises(ValueError):
                verify_independently(changed, head=str(ledger.head), allow_erased=True)
