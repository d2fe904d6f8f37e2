"""The laws of feedback: verdicts, handlers, no content, and settling."""

import asyncio
import json

from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.testing.feedback import FakeClock, ScriptedDecider

law = settings(deadline=None)

# Every value carries a mark, and so does the name of every hidden key, so that any leak shows.
VALUE, HIDDEN_KEY = "§", "¤"
NUMBER = 73190457
keys = st.sampled_from(["a", "b", "a.b", "*", "0", ""])
leaves = st.sampled_from([VALUE, VALUE * 60, VALUE * 600, f"[{VALUE}]", VALUE * 120 + "...", NUMBER, None])
values = st.recursive(
    leaves, lambda v: st.lists(v, max_size=4) | st.dictionaries(keys, v, max_size=4), max_leaves=8
)
policies = st.fixed_dictionaries(
    {
        "read": st.sampled_from([["*"], ["*"], ["a", "b.a"]]).map(lambda read: [*read, f"!**.{HIDDEN_KEY}"]),
        "write": st.sampled_from([["*"], ["*"], ["a", "b"]]),
    }
)


@st.composite
def with_hidden_keys(draw, value):
    if not isinstance(value, dict):
        return value
    members = {key: draw(with_hidden_keys(member)) for key, member in value.items()}
    return members | ({HIDDEN_KEY: VALUE * 70} if draw(st.integers(0, 3)) == 3 else {})


@st.composite
def damaged(draw, value):
    if isinstance(value, dict):
        return {key: draw(part_damaged(member)) for key, member in value.items() if draw(st.booleans())}
    if isinstance(value, list):
        return [draw(part_damaged(item)) for item in value if draw(st.booleans())]
    return value


def part_damaged(value):
    return leaves | damaged(value)


@st.composite
def outcomes(draw):
    plain = draw(st.dictionaries(keys, values, min_size=2))
    handoff = fx.hand_off(draw(with_hidden_keys(plain)), draw(policies)).unwrap()
    return fx.hand_back(handoff, draw(damaged(plain)), form="whole").unwrap()


probabilities = st.floats(0, 1) | st.sampled_from([0, 0.5, 1])
junk = st.sampled_from([None, float("nan"), -1, 2, True, "0.7"])
answers = st.lists(probabilities | junk, max_size=6) | st.sampled_from([OSError("down"), "junk", None])
options = st.fixed_dictionaries(
    {
        "threshold": probabilities,
        "on_unanswered": st.sampled_from(["accept", "reject"]),
        "max_questions": st.sampled_from([10, 2]),
        "user": st.sampled_from(["system", "system", "system", None]),
    }
)
durations = st.sampled_from([0, 1.5, 29, 30])


def handler(answer, seconds=0):
    clock = FakeClock()
    return fx.Handler(decide=ScriptedDecider(answer, clock=clock, seconds=seconds), clock=clock)


def test_the_outcomes_drawn_have_hidden_plain_and_list_findings():
    search = settings(max_examples=3000, database=None, derandomize=True, phases=[Phase.generate])
    for wanted in (
        lambda finding: finding.touches_hidden,
        lambda finding: finding.removed_keys and not finding.touches_hidden,
        lambda finding: finding.signal == "list_shortened",
    ):
        outcome = find(outcomes(), lambda o, wanted=wanted: any(map(wanted, o.findings)), settings=search)
        assert outcome.requires_feedback


@law
@given(outcomes(), answers, options, durations)
def test_verdicts(outcome, answer, options, seconds):
    review = fx.run(fx.review(outcome, **options), handler(answer, seconds)).unwrap()
    assert [v.question_id for v in review.verdicts] == [q.id for q in fx.generate_questions(outcome)]
    assert [v.at for v in review.verdicts] == [finding.at for finding in outcome.findings]
    heard = dict(enumerate(answer if options["user"] and isinstance(answer, list) else []))
    for position, verdict in enumerate(review.verdicts):
        batch, place = divmod(position, options["max_questions"])
        value = heard.get(place) if (batch + 1) * seconds < 30 else None
        if type(value) in (int, float) and 0 <= value <= 1:
            assert verdict.probability == value
            assert verdict.status == ("intended" if value >= options["threshold"] else "unintended")
            assert verdict.accepted == (verdict.status == "intended")
        else:
            assert (verdict.status, verdict.probability) == ("unanswered", None)
            assert verdict.reason
            assert verdict.accepted == (options["on_unanswered"] == "accept")


@law
@given(outcomes(), answers, options, durations)
def test_handlers(outcome, answer, options, seconds):
    program = fx.review(outcome, reasoning="Tidied up.", **options)
    review, recording = fx.run(fx.recorded(program), handler(answer, seconds)).unwrap()
    recording = json.loads(json.dumps(recording, allow_nan=False))
    assert fx.run(program, handler(answer, seconds)).unwrap() == review
    assert asyncio.run(fx.run_async(program, handler(answer, seconds))).unwrap() == review
    assert fx.rerun(program, recording).unwrap() == review

    steps = recording["steps"]
    misfits = [(program, [*steps, {"time": "2000-01-01T00:00:00+00:00"}])]
    if steps:
        other = fx.review(outcome, reasoning="Other words.", **options)
        misfits += [(program, steps[:-1]), (program, steps[1:]), (other, steps)]
    for misfit, taken in misfits:
        assert fx.rerun(misfit, {"steps": taken}).failure().code == "bad_recording"


@law
@given(outcomes(), answers)
def test_no_content(outcome, answer):
    used = handler(answer)
    review, recording = fx.run(fx.recorded(fx.review(outcome, on_unanswered="reject")), used).unwrap()
    told = [
        recording,
        [question.to_json() for question in fx.generate_questions(outcome)],
        [decision.state for decision in used.decide.decisions],
        [verdict.explanation for verdict in review.verdicts],
        fx.build_unintended_changes_message(review),
        fx.settle(outcome, review).unwrap().receipt,
        str(fx.settle(outcome, outcome).failure()),
    ]
    text = json.dumps(told, ensure_ascii=False)
    assert not any(mark in text for mark in (VALUE, HIDDEN_KEY, str(NUMBER)))


@law
@given(outcomes(), st.data())
def test_settling(outcome, data):
    """Exactly the edits behind rejected findings are withheld, and the rest give the payload."""
    meant = [data.draw(st.booleans()) for _ in outcome.findings]
    settled = fx.settle(outcome, fx.review_from_answers(outcome, meant).unwrap()).unwrap()
    behind = [[outcome.edits[n] for n in finding.edits] for finding in outcome.findings]
    rejected = [edit for edits, is_meant in zip(behind, meant, strict=True) if not is_meant for edit in edits]
    assert [entry.edit for entry in settled.withheld] == [edit for edit in outcome.edits if edit in rejected]
    assert list(settled.edits) == [edit for edit in outcome.edits if edit not in rejected]
    assert fx.patch(outcome.before, settled.edits).unwrap() == settled.payload
    for finding, edits in zip(settled.findings, behind, strict=True):
        assert [settled.edits[n] for n in finding.edits] == [edit for edit in edits if edit not in rejected]
