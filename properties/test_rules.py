"""The laws of selectors, `:append`, rules, approvals and masks, against the slow twin in `rules_twin.py`.

Each law is a story that is played on drawn claims, and yields a label for each kind of case that it met.
`pytest properties/test_rules.py -s` prints the tallies.
"""

import json
import pickle
import re
from collections import Counter
from copy import deepcopy
from random import Random

from hypothesis import given, note
from hypothesis import strategies as st
from returns.result import Failure

import payload_fx as fx
from payload_fx.access import sums
from payload_fx.paths.patterns import parse_place
from properties import rules_twin as twin
from properties.claims import FORMS, SELECTORS, VALUES, Claims, walk
from properties.rules_twin import MISSING, Pair, Terms, same

AT = "2026-01-01T00:00:00+00:00"
# The claims are small, so the analyzer must be touchy to have anything to ask.
TOUCHY = fx.Thresholds(long_text=1, substantial_text=0, large_key=1, list_loss=0, key_loss=0)
MASKED = r"/(claimant|\w+/\w+)/ssn"
ROUTES = ("fresh", "late", "fold", "settled", "revert")


def hold(story, *, cases, meeting):
    """Play the story so many times for each example. It must meet each of the labels."""
    tally = Counter()

    # A seed, since drawing each choice through Hypothesis would give few and nearly equal claims.
    @given(st.integers(0, 2**63))
    def holds(seed):
        for number in range(cases):
            note(f"{story.__name__}(Claims(Random('{seed} {number}')))")
            tally.update(["cases", *set(story(Claims(Random(f"{seed} {number}"))))])

    holds()
    print(story.__name__, dict(sorted(tally.items())))
    assert not set(meeting) - set(tally)


def change_of(outcome):
    edits = tuple((edit.op, edit.at, edit.to) for edit in outcome.edits)
    return Pair(fx.thaw(outcome.before), fx.thaw(outcome.payload), edits)


def sent(claims, payload, terms, guesses=None):
    handoff = fx.hand_off(payload, terms.policy()).unwrap()
    return handoff, *claims.reply(fx.thaw(handoff.view), guesses)


def recorded(ledger, outcome):
    return fx.record(ledger, outcome, at=AT).unwrap()


def settled(outcome, random):
    answers = [random.choice([0.0, 0.0, 1.0]) for _ in outcome.findings]
    review = fx.run(fx.review(outcome, max_questions=1000), fx.Handler(decide=lambda _: answers)).unwrap()
    return fx.settle(outcome, review)


def step(claims, terms, route):
    """A ledger, and the outcome under the terms that it ends in, or `None` if the reply was refused."""
    random, payload = claims.random, claims.payload()
    ledger = fx.start_ledger(payload, at=AT).unwrap()
    handoff, reply, form = sent(claims, payload, terms)
    rival = sent(claims, payload, Terms())
    on_conflict = random.choice(["keep", "overwrite"])
    options = {"form": form, "on_conflict": on_conflict, "analysis": TOUCHY}
    if route == "fold":
        outcomes = fx.hand_back_all(payload, [rival, (handoff, reply)], **options).value_or(None)
        return outcomes and (recorded(recorded(ledger, outcomes[0]), outcomes[1]), outcomes[1], form)
    if route in ("late", "revert") or (route == "settled" and random.random() < 0.3):
        first = fx.hand_back(rival[0], rival[1], form=rival[2])
        ledger = first.map(lambda outcome: recorded(ledger, outcome)).value_or(ledger)
    if route == "revert":
        later, reply, form = sent(claims, ledger.payload, Terms())
        if len(ledger.entries) > 1 and random.random() < 0.5:
            second = fx.hand_back(later, reply, form=form)
            ledger = second.map(lambda outcome: recorded(ledger, outcome)).value_or(ledger)
        undone = fx.revert(ledger, 1, at=AT, policy=terms.policy(), on_conflict=on_conflict)
        return undone.map(lambda both: (*both, rival[2])).value_or(None)
    taken = fx.hand_back(handoff, reply, current=None if route == "fresh" else ledger.payload, **options)
    if route == "settled":
        taken = taken.bind(lambda outcome: settled(outcome, random))
    return taken.map(lambda outcome: (recorded(ledger, outcome), outcome, form)).value_or(None)


def no_route_breaks_a_rule(claims):
    terms, route = claims.terms(), claims.random.choice(ROUTES)
    if not (taken := step(claims, terms, route)):
        yield "refused"
        return
    _, outcome, form = taken
    assert not twin.broken(terms.rules, change_of(outcome))
    if outcome.edits and (outcome.pending or any(entry.reason == "breaks_rule" for entry in outcome.blocked)):
        yield from (route, form, "ids" if claims.has_ids else "no ids")
    yield from ["withheld"] * bool(outcome.withheld)


def test_no_route_leaves_a_rule_newly_broken():
    hold(no_route_breaks_a_rule, cases=8, meeting=[*ROUTES, *FORMS, "ids", "no ids", "refused", "withheld"])


def lands_whole(claims):
    payload, terms = claims.payload(), Terms(rules=claims.rules())
    handoff, reply, form = sent(claims, payload, Terms())
    rival, theirs, their_form = sent(claims, payload, Terms())
    moved = fx.hand_back(rival, theirs, form=their_form).map(lambda outcome: outcome.payload).value_or(None)
    options = {"form": form, "current": claims.random.choice([None, moved]), "analysis": None}
    if not (free := fx.hand_back(handoff, reply, **options).value_or(None)):
        return
    ruled = fx.hand_back(fx.hand_off(payload, terms.policy()).unwrap(), reply, **options).value_or(None)
    is_whole = ruled is not None and ruled.edits == free.edits and not ruled.pending
    assert is_whole == (not twin.broken(terms.rules, change_of(free)))
    yield f"whole {form}" if is_whole and free.edits else "stopped"


def test_a_reply_lands_whole_exactly_if_it_breaks_no_rule():
    hold(lands_whole, cases=6, meeting=["stopped", *(f"whole {form}" for form in FORMS)])


def keeps_to_its_items(claims):
    terms, route = claims.grants(), claims.random.choice(ROUTES)
    if not (taken := step(claims, terms, route)):
        return
    _, outcome, form = taken
    assert not list(twin.trespasses(terms, change_of(outcome)))
    landed, blocked = (
        {edit.at[0] for edit in edits} for edits in (outcome.edits, [b.edit for b in outcome.blocked])
    )
    yield from (f"{key} landed" for key in landed & {"items", "notes", "log"})
    yield from (f"{key} blocked" for key in blocked & {"items", "notes", "log"})
    yield from (route, form) if landed and blocked else ()


def test_an_agent_changes_only_what_its_selectors_give_it_and_appends_only_at_the_end():
    ends = [f"{key} {end}" for key in ("items", "notes", "log") for end in ("landed", "blocked")]
    hold(keeps_to_its_items, cases=8, meeting=[*ROUTES, *FORMS, *ends])


def drawn_masks(claims):
    patterns = [claims.selecting(), ("claimant",), ("payout",), ("notes",), ("items", "*", "ssn")]
    return tuple((pattern, claims.random.choice([0, 1, 4])) for pattern in claims.some(patterns, 0, 2))


def sees_the_twins_view(claims):
    payload, terms = claims.payload(), claims.grants()._replace(masks=drawn_masks(claims))
    handoff = fx.hand_off(payload, terms.policy()).unwrap()
    view = fx.thaw(handoff.view)
    assert same(view, twin.view(payload, terms))
    for form in "whole", "partial":
        echoed = fx.hand_back(handoff, view, form=form).unwrap()
        assert echoed.complete and not echoed.edits
    yield from ["masked"] * ("***" in json.dumps(view)) + ["unselected"] * ({} in view.get("items", []))


def test_views_are_the_twins_and_sending_one_back_is_no_edit():
    hold(sees_the_twins_view, cases=5, meeting=["masked", "unselected"])


def told(payload, terms, reply, options):
    """Every text that the agent gets in one step, and the outcome."""
    handoff = fx.hand_off(payload, terms.policy()).unwrap()
    texts = [fx.dumps(handoff.view), fx.instructions(terms.policy(), options["form"]).unwrap()]
    taken = fx.hand_back(handoff, reply, analysis=TOUCHY, **options)
    if isinstance(taken, Failure):
        return [*texts, str(taken.failure())], [], None
    questions = [json.dumps(question.to_json()) for question in fx.generate_questions(taken.unwrap())]
    return [*texts, taken.unwrap().receipt], questions, taken.unwrap()


def moved_on(claims, payload):
    current = deepcopy(payload)
    for holder in current["claimant"], *current["items"]:
        holder |= claims.random.choice([{}, {"ssn": claims.secret()}, claims.fields("assignee", "approved")])
    return current


def guesses(*payloads):
    """For each masked place, values to write there. Most are right."""
    found = {}
    for at, value in (spot for payload in payloads for spot in walk(payload) if spot[0].endswith("/ssn")):
        found.setdefault(at, ["***", "***2222", "unknown"]).extend([value] * 4)
    return found


def keeps_masked_values(claims):
    random, payload = claims.random, claims.payload()
    guarding = [{"at": ("claimant", "ssn")}, {"at": ("items", "*", "ssn"), "one_of": ["unknown"]}]
    guarding = tuple(rule | {"else": random.choice(["block", "ask"])} for rule in claims.some(guarding, 0, 2))
    terms = claims.terms()._replace(masks=claims.masks())
    terms = terms._replace(rules=terms.rules[: random.randint(0, 2)] + guarding)
    current = random.choice([None, moved_on(claims, payload)])
    _, reply, form = sent(claims, payload, terms, guesses(payload, current))
    options = {
        "form": form,
        "atomic": random.random() < 0.2,
        "on_conflict": random.choice(["keep", "overwrite"]),
    }
    texts, questions, outcome = told(payload, terms, reply, options | {"current": current})
    # In this payload the masks are the same, and every guess is wrong.
    other, later = json.loads(json.dumps([payload, current]).replace("SECRET", "HIDDEN"))
    other_texts, other_questions, _ = told(other, terms, reply, options | {"current": later})
    assert "HIDDEN" not in "".join(other_texts + other_questions)
    assert texts == other_texts
    if outcome:
        written = walk(fx.thaw(outcome.payload))
        assert not [at for at, value in written if re.fullmatch(MASKED, at) and is_mask(value, terms)]
    yield from (form, "guess") if "SECRET" in json.dumps(reply) else ()
    yield from ["question"] * bool(questions) + ["failure"] * (outcome is None)
    yield from (
        ["mask stopped"] * any(entry.reason == "holds_mask" for entry in outcome.blocked) if outcome else ()
    )


def is_mask(value, terms):
    return value in ("***", "***1111", "***2222")[: 3 if terms.masks[0][1] else 1]


def test_a_masked_value_is_never_told_confirmed_or_replaced_by_its_mask():
    hold(keeps_masked_values, cases=6, meeting=[*FORMS, "guess", "question", "failure", "mask stopped"])


def unordered(value):
    """Items that are added at one position land in the order of their approvals."""
    if isinstance(value, list):
        return sorted(json.dumps(unordered(item), sort_keys=True) for item in value)
    return {key: unordered(part) for key, part in value.items()} if isinstance(value, dict) else value


def rewrites_an_item(outcome):
    """Then two versions of the list cannot tell which item is which, and so which approvals have landed."""
    edits = [
        edit for held in outcome.pending for edit in held.edits if len(edit.at) == 3 and edit.at[0] != "desks"
    ]
    inside = Counter(edit.at[:2] for edit in edits)
    return any(edit.at[2] == "id" or inside[edit.at[:2]] > 1 + (edit.at[0] == "items") for edit in edits)


def shifts_items_without_ids(edits, outcome):
    lists = (outcome.before[edit.at[0]] for edit in edits if edit.is_on_item and len(edit.at) == 2)
    return any(twin.member(item, "id") is MISSING for items in lists for item in fx.thaw(items))


def approves_exactly(claims):
    terms = claims.terms()._replace(rules=claims.rules(["ask"]) + claims.rules(["ask"]))
    if not (taken := step(claims, terms, route := claims.random.choice(ROUTES))) or not taken[1].pending:
        return
    ledger, outcome, _ = taken
    if outcome.pending[1:] and rewrites_an_item(outcome):
        yield "unidentifiable"
        return
    copy = claims.random.choice(
        [outcome, fx.Outcome.from_json(outcome.to_json()).unwrap(), pickle.loads(pickle.dumps(outcome))]
    )
    landed = list(outcome.edits)
    for held in claims.random.sample(outcome.pending, len(outcome.pending)):
        first = fx.approve(copy, held.id, by="Pat", current=ledger.payload)
        if isinstance(first, Failure) and shifts_items_without_ids(landed[len(outcome.edits) :], outcome):
            assert first.failure().code == "stale_approval"
            yield "turned away"
            return
        approved = first.unwrap()
        while approved.pending:
            assert not approved.edits
            yield "held again"
            ledger = recorded(ledger, approved)
            approved = fx.approve(approved, approved.pending[0].id, by="Sam", current=ledger.payload).unwrap()
        ledger, landed = recorded(ledger, approved), [*landed, *held.edits]
        expected = fx.patch(outcome.before, landed).unwrap()
        assert same(unordered(fx.thaw(ledger.payload)), unordered(fx.thaw(expected)))
        assert twin.broken(terms.rules, change_of(approved)) <= set(approved.approval.lifted)
        again = fx.approve(copy, held.id, by="Pat", current=ledger.payload)
        assert approved.payload == approved.before or again.failure().code == "stale_approval"
    assert fx.verify(ledger.to_json(), rejudge=True).unwrap().by_grants == ()
    yield from (route, "several" if outcome.pending[1:] else "one")


def test_an_approval_lands_exactly_the_held_edits_once_in_any_order():
    hold(approves_exactly, cases=8, meeting=[*ROUTES, "one", "several", "held again"])


def is_rejudged(claims):
    terms, route = claims.terms(), claims.random.choice(ROUTES)
    if taken := step(claims, terms, route):
        ledger, outcome, form = taken
        assert fx.verify(json.loads(json.dumps(ledger.to_json())), rejudge=True).unwrap() == ledger.head
        if route != "revert":
            assert ledger.entries[-1].outcome(outcome.before).unwrap().receipt == outcome.receipt
        yield from (route, form) if outcome.edits and not outcome.complete else ()


def test_every_step_under_such_a_policy_is_rejudged():
    hold(is_rejudged, cases=4, meeting=[*ROUTES, *FORMS])


def sums_plainly(claims):
    random = claims.random
    amounts = [value for value in VALUES["amount"] if twin.number(value) is not None]

    def item():
        return {
            "amount": random.choice(amounts),
            "assignee": random.choice(["ann", "bob"]),
            "approved": False,
        }

    length, is_list = random.choice([3, 33, 70, 1100]), random.random() < 0.5
    rows = [item() for _ in range(length)] if is_list else {f"k{n}": item() for n in range(length)}
    pattern = ("rows", random.choice(["*", *SELECTORS]), "amount")
    (parsed,) = parse_place(twin.text(pattern), 10, {})
    payload = fx.freeze({"rows": rows}).unwrap()
    for _ in range(6):
        found = sums.total(payload, parsed.parts)
        assert found == twin.total({"rows": rows}, pattern)
        yield "unclear" if found is None else f"{'list' if is_list else 'object'} of {length}"
        # The first few, so that a value that is no number is often taken out again.
        key, old = random.choice(twin.parts(rows)[:2])
        new = item() | {"amount": random.choice([*amounts[:4], "lots", None])}
        op = random.choice(["add", "update", "update", "delete"]) if len(rows) > 1 else "add"
        if op == "update":
            rows[key], edit = new, fx.Edit(op, ("rows", key), old, new)
        elif op == "delete":
            edit = fx.Edit(op, ("rows", key), rows.pop(key))
        elif is_list:
            rows[key:key], edit = [new], fx.Edit(op, ("rows", key), after=new)
        else:
            key = f"new{random.random()}"
            rows[key], edit = new, fx.Edit(op, ("rows", key), after=new)
        payload = fx.patch(payload, [edit]).unwrap()


def test_sums_that_are_kept_up_are_the_plain_sums():
    hold(sums_plainly, cases=1, meeting=["unclear", "list of 1100", "object of 1100", "object of 70"])


def is_shown_by(narrow, wide):
    """Whether one view shows nothing that the other does not."""
    if isinstance(narrow, dict | list):
        theirs = dict(twin.parts(wide))
        return all(is_shown_by(part, theirs.get(segment, MISSING)) for segment, part in twin.parts(narrow))
    if isinstance(narrow, str) and narrow.startswith("***") and wide is not MISSING:
        return str(wide).endswith(narrow[3:])
    return same(narrow, wide)


def excesses(claims, policy, terms):
    """What the policy is seen to allow, on a few claims and replies, that the terms do not."""
    payload = claims.payload()
    handoff = fx.hand_off(payload, policy).unwrap()
    yield from ["read"] * (not is_shown_by(fx.thaw(handoff.view), twin.view(payload, terms)))
    for _ in range(4):
        reply, form = claims.reply(fx.thaw(handoff.view))
        if outcome := fx.hand_back(handoff, reply, form=form, analysis=None).value_or(None):
            yield from ["write"] * any(True for _ in twin.trespasses(terms, change_of(outcome)))
            yield from ["rule"] * bool(twin.broken(terms.rules, change_of(outcome)))


def drawn_terms(claims):
    return claims.grants()._replace(masks=drawn_masks(claims), rules=claims.rules(["block", "ask"])[:2])


def narrows(claims):
    child, parent = drawn_terms(claims), drawn_terms(claims)
    narrowed = fx.narrow(child.policy(), parent.policy()).unwrap()
    assert not [*excesses(claims, narrowed, child), *excesses(claims, narrowed, parent)]
    yield from excesses(claims, child.policy(), parent)


def test_a_narrowed_policy_allows_only_what_both_allow():
    hold(narrows, cases=1, meeting=["read", "write", "rule"])


def finds_widenings(claims):
    baseline, other = drawn_terms(claims), drawn_terms(claims)
    field = claims.random.choice(Terms._fields)
    terms = baseline._replace(**{field: getattr(other, field)})
    kinds = {found.kind for found in fx.widening(terms.policy(), baseline.policy()).unwrap()}
    for excess in excesses(claims, terms.policy(), baseline):
        assert kinds - {"read", "rule"} if excess == "write" else excess in kinds
        yield f"{excess} by {field}"
    yield from ["no wider"] * (not kinds)


def test_widening_misses_nothing():
    ways = ["read by read", "read by masks", "write by write", "write by append", "rule by rules"]
    hold(finds_widenings, cases=3, meeting=[*ways, "no wider"])
