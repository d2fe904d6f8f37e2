"""What a rewritten text, list or object has lost: finding it, asking about it, and putting it back."""

import json

import pytest
from attrs import evolve

import payload_fx as fx
from payload_fx.testing import ScriptedDecider

ALL = {"read": ["*"], "write": ["*"]}
AT = "2026-01-01T00:00:00Z"
ENGLISH = [
    "The survey covered four sites in March. Each was visited twice by the same crew.",
    "Pumps at the northern site run well above their rated pressure. Two seals need replacing soon.",
    "Pricing for spare parts rose by a tenth, and the supplier now asks for payment in advance.",
    "Staff asked for better lighting along the access road, where a van slid into the ditch last winter.",
    "Our next visit is planned for autumn. It will include the reservoir and both filter beds.",
]
GERMAN = [
    "Die Prüfung umfasste vier Standorte im März. Jeder wurde zweimal besucht.",
    "Die Pumpen im Norden laufen weit über ihrem Nenndruck. Zwei Dichtungen sind bald zu ersetzen.",
    "Ersatzteile kosten ein Zehntel mehr, und der Lieferant verlangt inzwischen Vorkasse.",
    "Das Personal wünscht sich mehr Licht an der Zufahrt, wo im Winter ein Wagen in den Graben rutschte.",
    "Unser nächster Besuch ist für den Herbst geplant. Er schließt beide Filterbecken ein.",
]
CHINESE = [
    "本次检查于三月进行。共走访了四个站点。",
    "北部站点的水泵压力远高于额定值。两个密封圈需要尽快更换。",
    "备件价格上涨了一成。供应商现在要求提前付清全部货款。",
    "员工希望改善进场道路的照明。去年冬天有一辆货车滑进了沟里。",
    "下次走访定在秋季。届时将查看水库和两个滤池。",
]
# The paragraphs, a small change to the first, and reasonings about that change and about the third paragraph.
LANGUAGES = [
    (
        ENGLISH,
        ("March", "April"),
        "Corrected the month.",
        "Corrected the month and removed the pricing part.",
    ),
    (
        GERMAN,
        ("März", "April"),
        "Ich habe den Monat korrigiert.",
        "Der Absatz über Ersatzteile ist gelöscht.",
    ),
    (CHINESE, ("三月", "四月"), "更正了月份。", "更正了月份。删除了关于备件的段落。"),
]


def text(paragraphs, *without):
    return "\n\n".join(paragraph for n, paragraph in enumerate(paragraphs) if n not in without)


REPORT = text(ENGLISH)
REDATED = REPORT.replace("March", "April")
CUT = text(ENGLISH, 2).replace("March", "April")


def taken(before, after, policy=ALL, form="whole", **options):
    return fx.hand_back(fx.hand_off(before, policy).unwrap(), after, form=form, **options).unwrap()


def signals(*args, **options):
    return [finding.signal for finding in taken(*args, **options).findings]


def settled(outcome, reasoning):
    return fx.settle(outcome, fx.run(fx.review(outcome, reasoning=reasoning)).unwrap()).unwrap()


def rejected(outcome):
    return fx.settle(outcome, fx.review_from_answers(outcome, [0] * len(outcome.findings)).unwrap()).unwrap()


@pytest.mark.parametrize(("paragraphs", "change", "silent", "spoken"), LANGUAGES)
@pytest.mark.parametrize("lost", [(1,), (2,), (4,), (2, 3), (1, 3)])
def test_a_dropped_paragraph_goes_back_and_the_rest_lands(paragraphs, change, silent, spoken, lost):
    outcome = taken({"t": text(paragraphs)}, {"t": text(paragraphs, *lost).replace(*change)})
    result = settled(outcome, silent)
    assert result.payload == {"t": text(paragraphs).replace(*change)}
    assert [(entry.edit, entry.partly) for entry in result.withheld] == [(outcome.edits[0], True)]
    assert not result.complete and "put back" in result.receipt


@pytest.mark.parametrize(("paragraphs", "change", "silent", "spoken"), LANGUAGES)
def test_reasoning_excuses_only_the_passage_that_it_speaks_of(paragraphs, change, silent, spoken):
    outcome = taken({"t": text(paragraphs)}, {"t": text(paragraphs, 2, 4).replace(*change)})
    assert settled(outcome, spoken).payload == {"t": text(paragraphs, 2).replace(*change)}


@pytest.mark.parametrize(("paragraphs", "change", "silent", "spoken"), LANGUAGES)
@pytest.mark.parametrize(
    "marker",
    ["...", "[Rest unverändert]", "\uff08其余内容不变\uff09", "……", "// wie zuvor", "*(suite inchangée)*"],
)
def test_a_marker_is_known_by_its_shape(paragraphs, change, silent, spoken, marker):
    sent = text([*paragraphs[:2], marker, *paragraphs[4:]]).replace(*change)
    outcome = taken({"t": text(paragraphs)}, {"t": sent})
    assert [finding.signal for finding in outcome.findings] == ["text_elided"]
    assert settled(outcome, silent).payload == {"t": text(paragraphs).replace(*change)}


@pytest.mark.parametrize(
    "sent",
    [
        text(ENGLISH[::-1]),
        REPORT.replace(" the ", "\nthe "),
        REPORT.replace(ENGLISH[2], "Spares cost ten percent more now, and must be paid for up front."),
        text(GERMAN),
        f"{REPORT}\n\nIt works with valves, meters and more. Try it.",
    ],
)
def test_a_move_a_rewording_or_a_translation_is_no_loss(sent):
    assert signals({"t": REPORT}, {"t": sent}) == []


def test_a_passage_that_went_to_another_field_or_was_there_twice_is_no_loss():
    assert signals({"t": REPORT}, {"t": text(ENGLISH, 2), "prices": ENGLISH[2]}) == []
    assert signals({"t": text([*ENGLISH, ENGLISH[1]])}, {"t": REPORT}) == []


def test_a_sentence_that_breaks_off_is_completed():
    outcome = taken({"t": text(ENGLISH[:4])}, {"t": text(ENGLISH[:3]) + "\n\nStaff asked for"})
    assert rejected(outcome).payload == outcome.before and outcome.findings


def test_new_text_in_the_place_of_a_lost_passage_stays():
    outcome = taken({"t": REPORT}, {"t": text(ENGLISH, 3, 4) + "\n\nSigned by Ana."})
    assert rejected(outcome).payload == {"t": REPORT + "\n\nSigned by Ana."}


@pytest.mark.parametrize(
    ("reasoning", "stays"),
    [
        ("Shortened the report.", True),
        ("The pricing is out of date. I removed it.", True),
        ("Yes, I meant to do that.", True),
        ("Removed the lighting complaint.", False),
        ("Removed a typo from the report.", False),
        ("Fixed the month. I kept the pricing as it is.", False),
        ("I won't remove the pricing.", False),
        (None, False),
    ],
)
def test_what_excuses_a_lost_passage(reasoning, stays):
    assert settled(taken({"report": REPORT}, {"report": CUT}), reasoning).complete == stays


def test_a_passage_that_was_condensed_is_flagged_but_left_unanswered():
    outcome = taken({"t": REPORT}, {"t": text([ENGLISH[0], "Fix seals. Pay early. Add lamps.", ENGLISH[4]])})
    [verdict] = settled(outcome, "Updated the report.").verdicts
    assert verdict.status == "unanswered" and outcome.findings[0].amid_rewriting


def test_a_removal_that_is_all_the_reply_did_need_not_be_named():
    assert settled(taken({"t": REPORT}, {"t": text(ENGLISH, 2)}), "Removed the bit about money.").complete
    assert not settled(taken({"t": REPORT}, {"t": text(ENGLISH, 2)}), "Corrected the month.").complete


def test_a_question_holds_only_words_that_the_agent_wrote():
    decider = ScriptedDecider(1)
    program = fx.review(taken({"t": REPORT}, {"t": CUT}), reasoning="Dropped the PRICING.")
    fx.run(program, fx.Handler(decide=decider)).unwrap()
    [decision] = decider.decisions
    assert decision.questions[0].shared_words == ("PRICING",)
    assert "from line 5" in decision.state and "supplier" not in json.dumps(decision.to_json())


@pytest.mark.parametrize("hidden", [ENGLISH[2], "Something else."])
def test_a_hidden_text_has_no_passages_and_excuses_none(hidden):
    policy = {"read": ["t"], "write": ["*"]}
    assert signals({"t": REPORT, "h": hidden}, {"t": CUT, "h": ENGLISH[2]}, policy) == ["passage_lost"]
    assert signals({"h": REPORT}, {"h": CUT}, policy, form="partial") == []


def test_thresholds_govern_lost_parts_too():
    for limits in {"text_loss": 80}, {"long_text": 1000}, {"substantial_text": 200}:
        assert signals({"t": REPORT}, {"t": CUT}, analysis=fx.Thresholds(**limits)) == []
    items = {"l": list("abcdefg")}, {"l": list("abefg")}
    assert (signals(*items), signals(*items, analysis=fx.Thresholds(list_loss=60))) == (["items_lost"], [])


def test_an_atomic_reply_is_withheld_whole():
    outcome = taken({"t": REPORT, "n": 1}, {"t": CUT, "n": 2}, atomic=True)
    assert rejected(outcome).payload == outcome.before


@pytest.mark.parametrize(
    "policy",
    [
        {"write": ["*", "!t:append"]},
        {"schema": {"properties": {"t": {"maxLength": len(REPORT)}}}},
        {"rules": [{"at": "t", "one_of": [text(ENGLISH, 2) + " Done."]}]},
    ],
)
def test_what_is_left_of_an_edit_must_be_allowed_too(policy):
    sent = {"t": text(ENGLISH, 2) + " Done.", "n": 2}
    assert rejected(taken({"t": REPORT, "n": 1}, sent)).payload == {"t": REPORT + " Done.", "n": 2}
    result = rejected(taken({"t": REPORT, "n": 1}, sent, ALL | policy))
    assert result.payload == {"t": REPORT, "n": 2}
    assert [entry.partly for entry in result.withheld] == [False] and not result.blocked


def test_a_stored_outcome_is_settled_alike_and_only_once():
    outcome = taken({"t": REPORT}, {"t": CUT})
    review = fx.review_from_answers(outcome, [False]).unwrap()
    result = fx.settle(
        fx.Outcome.from_json(json.loads(json.dumps(outcome.to_json()))).unwrap(), review
    ).unwrap()
    assert result.payload == {"t": REDATED}
    assert fx.settle(result, review).unwrap() == result


@pytest.mark.parametrize("answers", [[0, 0], [0, 1], [1, 0]])
def test_a_partly_withheld_edit_is_rejudged_in_full(answers):
    outcome = taken({"t": REPORT}, {"t": text(ENGLISH, 1, 3).replace("March", "April")})
    result = fx.settle(outcome, fx.review_from_answers(outcome, answers).unwrap()).unwrap()
    ledger = fx.record(fx.start_ledger(outcome.before, at=AT).unwrap(), result, at=AT).unwrap()
    assert fx.verify(ledger.to_json(), rejudge=True).unwrap().by_grants == ()
    assert ledger.entries[-1].outcome(outcome.before).unwrap().withheld == result.withheld


@pytest.mark.parametrize(
    "forged",
    [
        REDATED.replace("rose", "fell"),
        REDATED.replace(" by a tenth", ""),
        f"{CUT}\n\n{ENGLISH[2]}",
        REDATED + "!",
    ],
)
def test_a_forged_restoration_fails_rejudging(forged):
    result = rejected(taken({"t": REPORT}, {"t": CUT}))
    other = evolve(
        result, payload=fx.freeze({"t": forged}).unwrap(), edits=taken({"t": REPORT}, {"t": forged}).edits
    )
    ledger = fx.record(fx.start_ledger(result.before, at=AT).unwrap(), other, at=AT).unwrap()
    assert fx.verify(ledger.to_json(), rejudge=True).failure().code == "not_allowed"


def test_a_rename_is_no_loss():
    assert signals({"discription": ENGLISH[0]}, {"description": ENGLISH[0]}) == []
    assert signals({"o": {"a": 1, "b": 2}}, {"o": {"x": 1, "y": 2}}) == []
    assert signals({"old": {"t": REPORT}, "new": {}}, {"new": {"t": REPORT}}) == []


@pytest.mark.parametrize(
    "sent",
    [{"description": "Short."}, {"summary": f"{REPORT} [rest unchanged]"}, {"description": "[unchanged]"}],
)
def test_a_rename_is_never_half_applied(sent):
    assert rejected(taken({"discription": REPORT, "n": 1}, sent | {"n": 2})).payload == {
        "discription": REPORT,
        "n": 2,
    }


TOWNS = ["Alden", "Brook", "Cole", "Dunmore", "Elm", "Fenn", "Garth", "Holt"]


@pytest.mark.parametrize("marker", [[], ["..."], ["# weitere Orte"], ["\uff08略\uff09"], [{"...": "more"}]])
def test_items_that_were_left_out_go_back(marker):
    outcome = taken({"stops": TOWNS}, {"stops": [*TOWNS[:2], *marker, *TOWNS[5:], "Ives"]})
    assert settled(outcome, "Added Ives.").payload == {"stops": [*TOWNS, "Ives"]}


def test_items_that_are_named_or_were_duplicates_are_no_accident():
    assert settled(taken({"l": TOWNS, "n": 1}, {"l": TOWNS[2:], "n": 2}), "Removed Alden and Brook.").complete
    assert signals({"l": [*TOWNS, "Alden", "Brook"]}, {"l": TOWNS}) == []
    removals = [{"op": "remove", "path": "/l/0"}] * 2
    assert signals({"l": TOWNS}, removals, form="json-patch") == []


def test_a_small_key_that_was_left_out_beside_other_work_goes_back():
    before = {"n": 1, "site": {"city": "Elm", "zip": "123", "fax": "456"}}
    outcome = taken(before, {"n": 2, "site": {"city": "Elm", "zip": "123"}})
    assert settled(outcome, "Raised n.").payload == before | {"n": 2}
    assert settled(outcome, "Raised n and dropped the fax.").complete
    assert signals(before, {"n": 1, "site": {"city": "Elm", "zip": "123"}}) == []


def test_a_marker_among_keys_stands_for_those_that_went():
    before = {"o": dict.fromkeys("abcde", 1)}
    assert rejected(taken(before, {"o": {"a": 2, "b": 1, "c": 1, "...": "more"}})).payload == {
        "o": before["o"] | {"a": 2}
    }


@pytest.mark.parametrize(
    ("before", "after", "signal"),
    [
        (
            text(ENGLISH[:2]),
            "Closing this one, since the fix went out with build 418 today.",
            "text_replaced",
        ),
        (["peanuts", "shellfish"], ["sesame"], "list_replaced"),
        (["peanuts", "shellfish", "eggs"], ["sesame"], "list_shortened"),
        (
            {"name": "Guides", "size": 3, "icon": "a"},
            {"name": "", "size": None, "icon": "a"},
            "fields_blanked",
        ),
        (ENGLISH[0], "", "fields_blanked"),
        ("vendor/large", "[REDACTED]", "text_redacted"),
        ("sk-12345678", "sk-****", "text_redacted"),
        ("a + b", {"$replace": {"old": "a", "new": "c"}}, "type_changed"),
        (REPORT, 0, "type_changed"),
        ("1.9", 1.1, "type_changed"),
        (0.4, "0.5", "type_changed"),
        ("Roles\n- one\n- two", "Roles\\n- one\\n- two\\n- three", "escapes_doubled"),
        ('Say "hi"', 'Say \\"hi\\"', "escapes_doubled"),
        ("Zürich", "Z\\u00fcrich", "escapes_doubled"),
        (1234567890123456789, 1234567890123456800, "digits_lost"),
        (48.858372, 48.86, "digits_lost"),
        ("00420", "420", "digits_lost"),
        (None, "def load():\n    ret...[truncated]", "text_elided"),
    ],
)
def test_other_accidents_are_withheld(before, after, signal):
    outcome = taken({"v": before, "n": 1}, {"v": after, "n": 2})
    assert [finding.signal for finding in outcome.findings] == [signal]
    result = settled(outcome, "Raised n.").payload
    assert result["n"] == 2
    assert result["v"] == before or fx.thaw(result["v"]) == [*before, *after]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("unknown", 3),
        (None, "1"),
        (1.25, 1.5),
        (1234567890123456789, 2234567890123456789),
        ("open", "[WIP]"),
        ("a\nb", "a\nb, or \\n in code"),
        (["red"], ["blue"]),
        (REPORT, ENGLISH),
        ({"name": "Guides", "icon": "a"}, {"name": "Guides", "icon": ""}),
    ],
)
def test_ordinary_changes_are_no_finding(before, after):
    assert signals({"v": before}, {"v": after}) == []


def edited(*steps, **options):
    operations = [{"op": op, "path": "t", "value_json": json.dumps(value)} for op, value in steps]
    return taken({"t": REPORT}, {"operations": operations}, form="operations", **options)


@pytest.mark.parametrize("new", ["", "See the offer"])
@pytest.mark.parametrize("now", [REPORT, REDATED])
def test_a_passage_that_the_agent_quotes_is_not_lost(new, now):
    outcome = edited(("replace_text", {"old": ENGLISH[2], "new": new}), current={"t": now})
    assert outcome.payload == {"t": now.replace(ENGLISH[2], new)} and not outcome.findings


def test_appended_text_may_trail_off():
    assert not edited(("append_text", " We will bring ladders, lamps, etc.")).findings


@pytest.mark.parametrize(
    ("steps", "signal"),
    [
        ([("replace_text", {"old": ENGLISH[2], "new": "[Rest unverändert]"})], "text_elided"),
        ([("replace_text", {"old": text(ENGLISH, 0), "new": ""})], "text_shortened"),
        ([("append_text", " We will bring [truncated]")], "text_cut_off"),
        ([("set", CUT), ("replace_text", {"old": "April", "new": "May"})], "passage_lost"),
        ([("set", CUT), ("append_text", " Signed.")], "passage_lost"),
        ([("replace_text", {"old": "March", "new": "May"}), ("set", CUT)], "passage_lost"),
        ([("append_text", " Signed."), ("set", CUT)], "passage_lost"),
    ],
)
def test_a_text_edit_hides_no_other_accident(steps, signal):
    assert [finding.signal for finding in edited(*steps).findings] == [signal]


@pytest.mark.parametrize("name", ["reports", "body"])
@pytest.mark.parametrize("sent", [text(ENGLISH, 2), REPORT.replace(ENGLISH[2], "[Rest unverändert]")])
def test_a_text_that_loses_a_passage_while_it_is_renamed_is_flagged(name, sent):
    outcome = taken({"report": REPORT, "n": 1}, {name: sent, "n": 1})
    assert [finding.signal for finding in outcome.findings] == ["large_key_removed"]
    assert rejected(outcome).payload == outcome.before


def test_a_text_may_be_corrected_or_split_while_it_is_renamed():
    assert not signals({"report": REPORT, "n": 1}, {"body": REDATED, "n": 1})
    assert not signals({"report": REPORT, "n": 1}, {"body": text(ENGLISH, 2), "prices": ENGLISH[2], "n": 1})


@pytest.mark.parametrize(("paragraphs", "space"), [(ENGLISH, " "), (GERMAN, " "), (CHINESE, "")])
@pytest.mark.parametrize("marker", ["[...]", "[Rest unverändert]", "\uff08其余内容不变\uff09", "……"])
def test_a_marker_within_a_paragraph_goes_when_its_passage_returns(paragraphs, space, marker):
    whole = space.join(paragraphs)
    outcome = taken({"t": whole}, {"t": whole.replace(paragraphs[2], marker)})
    assert [finding.signal for finding in outcome.findings] == ["text_elided"]
    assert rejected(outcome).payload == {"t": whole}


@pytest.mark.parametrize("verbose", [False, True])
def test_the_report_tells_a_partial_withholding_from_a_whole_one(verbose):
    partly, wholly = (rejected(taken({"t": REPORT}, {"t": CUT}, atomic=atomic)) for atomic in (False, True))
    assert "Withheld\n  ~ t  in part: lost text was put back" in fx.render(partly, verbose=verbose)
    assert "in part" not in fx.render(wholly, verbose=verbose)
    assert ("Pricing" in fx.render(partly, verbose=verbose)) == verbose


def test_a_last_sentence_is_followed_though_text_was_added_after_it():
    now = REPORT.replace("autumn", "winter") + "\n\nThe roof of the warehouse leaks."
    outcome = edited(("replace_text", {"old": "filter beds.", "new": "wells."}), current={"t": now})
    assert outcome.payload == {"t": now.replace("filter beds.", "wells.")}
