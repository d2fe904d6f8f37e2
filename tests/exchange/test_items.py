"""Which list item an edit lands on. `properties/test_identity.py` has the law."""

import pytest

import payload_fx as fx
from tests.forms.replying import EVERYTHING, operations, reply, result_of

AT = "2026-01-01T00:00:00Z"
NO_SSN = {"read": ["*", "!**.ssn"], "write": ["*"]}
PEOPLE = [{"name": "Ann", "n": 1, "ssn": "a"}, {"name": "Bob", "n": 2, "ssn": "b"}]
TASKS = [{"id": 1, "title": "draft", "ssn": "a"}, {"id": 2, "title": "back up", "ssn": "b"}]


def sets(fields):
    return operations(*(("set", *field) for field in fields.items()))


def states(*names):
    return {"l": [{"s": name} for name in names]}


def codes(result):
    return [note.code for note in result.unwrap().notes]


def test_hidden_fields_follow_a_name():
    result = reply("whole", PEOPLE, [{"name": "Bob", "n": 3}, {"name": "Ann", "n": 4}], NO_SSN)
    assert result_of(result) == [{"name": "Bob", "n": 3, "ssn": "b"}, {"name": "Ann", "n": 4, "ssn": "a"}]


def test_readings_that_give_different_payloads_are_blocked():
    payload = {"l": [{"qty": 1, "ssn": "a"}, {"qty": 2, "ssn": "b"}]}
    result = reply("whole", payload, {"l": [{"qty": 2}, {"qty": 3}]}, NO_SSN)
    assert result_of(result) == payload and {b.reason for b in result.unwrap().blocked} == {"ambiguous"}


def test_retyped_ids_keep_their_hidden_fields():
    result = reply("whole", TASKS, [{"id": "1", "title": "draft"}, {"id": "2", "title": "back up"}], NO_SSN)
    assert [task["ssn"] for task in result_of(result)] == ["a", "b"] and codes(result) == ["id_retyped"]


def test_renumbered_ids_are_reported():
    sent = [{"id": n, "title": title} for n, title in enumerate(["draft", "drop", "back up"], 1)]
    result = reply("whole", TASKS, sent, NO_SSN)
    assert "id_renumbered" in codes(result)
    assert all(
        task.get("ssn") in (None, {"draft": "a", "back up": "b"}.get(task["title"]))
        for task in result_of(result)
    )


def test_an_id_that_is_taken_is_reported():
    def appending(*ids, deleting=(), **options):
        steps = [*(("delete", f"[{index}]") for index in deleting), *(("append", "", {"id": n}) for n in ids)]
        return codes(reply("operations", TASKS, operations(*steps), **options))

    assert (
        appending(1)
        == appending(3, 3)
        == appending(3, current=[*TASKS, {"id": 3, "title": "x"}])
        == ["id_repeated"]
    )
    assert appending(*range(2, 30)) == ["id_repeated"]
    assert appending(3) == appending(*range(3, 30)) == appending(1, deleting=[0]) == []
    assert appending(1, policy={"read": ["*", "!**.id"], "write": ["*"]}) == []


def test_a_late_edit_among_lookalikes_is_a_conflict_if_only_snapshots_are_known():
    current = states("todo", "done", "done")
    result = reply("operations", states("done", "done", "todo"), sets({"l[1].s": "x"}), current=current)
    assert result_of(result) == current and [c.cause for c in result.unwrap().conflicts] == ["not_found"]


def test_a_fold_follows_lookalikes_exactly():
    handoff = fx.hand_off(states("done", "done", "todo"), EVERYTHING).unwrap()
    replies = [(handoff, sets({"l[0].s": "todo", "l[2].s": "done"})), (handoff, sets({"l[1].s": "x"}))]
    outcomes = fx.hand_back_all(handoff.payload, replies, form="operations").unwrap()
    assert fx.thaw(outcomes[-1].payload) == states("todo", "x", "done")


def test_a_fold_follows_a_hand_off_that_was_made_on_its_way():
    first = fx.hand_off({"l": ["a", "x", "x"]}, EVERYTHING).unwrap()
    second = fx.hand_off({"l": ["x", "x"]}, EVERYTHING).unwrap()
    drop = operations(("delete", "l[0]"))
    replies = [(first, drop), (second, drop), (second, sets({"l[1]": "y"})), (first, sets({"l[1]": "z"}))]
    outcomes = fx.hand_back_all(first.payload, replies, form="operations").unwrap()
    assert fx.thaw(outcomes[-1].payload) == {"l": ["y"]}
    assert [outcome.complete for outcome in outcomes] == [True, True, True, False]


def test_a_fold_follows_a_hand_off_from_before_its_start():
    old = fx.hand_off({"l": ["x", "x"], "n": 0}, EVERYTHING).unwrap()
    replies = [(old, operations(("delete", "l[0]"))), (old, sets({"l[1]": "y"}))]
    outcomes = fx.hand_back_all({"l": ["x", "x"], "n": 1}, replies, form="operations").unwrap()
    assert fx.thaw(outcomes[-1].payload) == {"l": ["y"], "n": 1}


@pytest.mark.parametrize(("on_conflict", "expected"), [("keep", "todo"), ("overwrite", "done")])
def test_a_revert_never_undoes_another_entry(on_conflict, expected):
    ledger = fx.start_ledger(states("done", "done"), at=AT).unwrap()
    for fields in {"l[0].s": "doing"}, {"l[0].s": "todo", "l[1].s": "doing"}:
        outcome = reply("operations", ledger.payload, sets(fields)).unwrap()
        ledger = fx.record(ledger, outcome, at=AT).unwrap()
    ledger, outcome = fx.revert(ledger, 1, at=AT, on_conflict=on_conflict).unwrap()
    assert fx.thaw(ledger.payload) == states(expected, "doing") and outcome.conflicts


CHORES = ["Wash the towels", "Dry them outside", "Fold the lot", "Put away", "Lock up"]
CONTENTS = {
    "a sentence": [{"chore": chore} for chore in CHORES],
    "a word": [{"text": word} for word in ("wash", "dry", "fold", "stow", "lock")],
    "a nested name": [{"user": {"name": name}} for name in ("ann", "bob", "cy", "di", "ed")],
}
REORDERINGS = [[1, 2, 3, 4], [1, 0, 2, 3, 4], [4, 1, 2, 3, 0], [0, 1, 2, 4]]


def numbered(keys, contents):
    return [{**dict.fromkeys(keys, n), **content} for n, content in enumerate(contents, 1)]


def with_ssn(items):
    return [{**item, "ssn": f"of {index}"} for index, item in enumerate(items)]


@pytest.mark.parametrize("keys", [["id"], ["step"], ["rank"], ["id", "position"]])
@pytest.mark.parametrize("kind", CONTENTS)
@pytest.mark.parametrize("order", REORDERINGS)
def test_renumbering_never_gives_hidden_fields_to_another_item(keys, kind, order):
    payload = with_ssn(numbered(keys, CONTENTS[kind]))
    result = reply("whole", payload, numbered(keys, [CONTENTS[kind][n] for n in order]), NO_SSN)
    if result.unwrap().blocked:
        assert result_of(result) == payload and {b.reason for b in result.unwrap().blocked} == {"ambiguous"}
    else:
        assert [item["ssn"] for item in result_of(result)] == [f"of {n}" for n in order]
    assert ("id_renumbered" in codes(result)) == ("id" in keys)


@pytest.mark.parametrize("key", ["id", "step", "index", "order"])
@pytest.mark.parametrize("kind", CONTENTS)
def test_two_items_that_trade_numbers_are_blocked_or_keep_their_hidden_fields(key, kind):
    contents = CONTENTS[kind][:2]
    result = reply("whole", with_ssn(numbered([key], contents)), numbered([key], contents[::-1]), NO_SSN)
    owners = {item.pop("ssn"): item for item in result_of(result)}
    assert all(contents[n].items() <= owners[f"of {n}"].items() for n in (0, 1))


@pytest.mark.parametrize("amounts", [[20, 30, 40, 50], [5, 10, 20, 30, 40, 50]])
def test_amounts_that_all_shift_along_their_ids_are_reported(amounts):
    payload = with_ssn(numbered(["id"], [{"qty": qty} for qty in (10, 20, 30, 40, 50)]))
    result = reply("whole", payload, numbered(["id"], [{"qty": qty} for qty in amounts]), NO_SSN)
    assert result_of(result) == payload and codes(result) == ["id_renumbered"]


@pytest.mark.parametrize(
    "contents",
    [
        [{"status": "In progress"}, {"status": "Done"}],
        [{"qty": qty} for qty in (3, 5, 8, 13, 21)],
        [{"owner": "Ann Lee", "qty": 3}, {"owner": "Bob Roe", "qty": 5}],
    ],
)
def test_values_that_two_items_with_ids_trade_are_an_ordinary_edit(contents):
    sent, key = numbered(["id"], contents), next(iter(contents[0]))
    payload = with_ssn(sent)
    sent[0][key], sent[1][key] = sent[1][key], sent[0][key]
    for form, body in ("whole", sent), ("request", {"updateElements": sent}):
        result = reply(form, payload, body, NO_SSN)
        assert result_of(result) == with_ssn(sent) and codes(result) == []


@pytest.mark.parametrize(
    ("payload", "entries"),
    [
        (PEOPLE, [{"name": "Bob"}, {"name": "Ann"}]),
        (PEOPLE, [{"name": "Bob", "n": 5}]),
        (PEOPLE, [{"name": "Cy"}, {"name": "Ann"}, {"name": "Bob"}]),
        (TASKS, [{"id": 1, "title": "back up"}, {"id": 2, "title": "draft"}]),
        (with_ssn(numbered(["step"], CONTENTS["a word"][:2])), numbered(["step"], CONTENTS["a word"][1::-1])),
    ],
)
def test_an_update_that_carries_another_items_name_is_skipped(payload, entries):
    result = reply("request", {"l": payload}, {"updateElements": {"l": entries}}, NO_SSN)
    assert result_of(result) == {"l": payload} and set(codes(result)) == {"other_identity"}
    assert not result.unwrap().complete


def test_an_update_can_still_rename_an_item():
    def names(payload, update, policy=NO_SSN):
        result = reply("request", {"l": payload}, {"updateElements": update}, policy, strict=True)
        return [item.get("name") or item["title"] for item in result_of(result)["l"]]

    assert names(PEOPLE, {"l": [{"name": "Cy"}]}) == ["Cy", "Bob"]
    assert names(PEOPLE, {"l[0].name": "Bob", "l[1].name": "Ann"}) == ["Bob", "Ann"]
    assert names(PEOPLE, {"l": [{"name": "Bob"}, {"name": "Ann"}]}, EVERYTHING) == ["Bob", "Ann"]
    assert names(TASKS, {"l": [{"id": 1, "title": "back up"}]}) == ["back up", "back up"]


@pytest.mark.parametrize("hidden", [{"ssn": "a"}, {}])
@pytest.mark.parametrize("done", [{"done": []}, {}])
def test_an_item_that_goes_to_another_list_is_reported_whatever_it_hides(hidden, done):
    payload = {"todo": [{"id": 1, **hidden}, {"id": 2, **hidden}], **done}
    sent = {"todo": [{"id": 2}], "done": [{"id": 1, "by": "me"}]}
    notes = reply("whole", payload, sent, NO_SSN).unwrap().notes
    assert [(note.code, note.path) for note in notes] == [("item_recreated", "todo[0]")]
    assert reply("whole", payload, sent, NO_SSN, strict=True).failure().code == "strict"
    assert codes(reply("whole", payload, sent)) == []
    assert codes(reply("whole", payload, {**sent, "done": [{"id": 3}]}, NO_SSN)) == []
