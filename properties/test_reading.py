"""The law of reading: within the budget, blind to what is hidden, and complete.

`rebuilt` is a reader that knows nothing but the text. It follows every pointer, and puts the view together.
"""

import json
import re

from hypothesis import given
from hypothesis import strategies as st

import payload_fx as fx
from payload_fx.paths.syntax import parse_path
from payload_fx.reading.pages import ENOUGH
from payload_fx.session import Session
from payload_fx.testing import strategies

AWKWARD = [
    "", " ", "a b ", "0", "007", "*", "**", "$", ".", "/", "/a", "#/a", "a.b", "a[0]", "[0:2]", "[#0]",
    "[@1]", 'a"b', "a\\", "a:b", "!a", "a = 1", "a\nb", "\u2028", "\x7f", "é😀", "k" * 70, "k" * 700,
    "<<not shown: 1 more key; read a>>", "<<a", "\x00" * 90,
]  # fmt: skip
keys = st.sampled_from(["a", "b", "id", *AWKWARD])
texts = st.builds(
    lambda text, times: text * times, keys | st.text(max_size=4), st.sampled_from([1, 1, 3, 40])
)
scalars = st.sampled_from([0, -1.5, True, None, 10**400]) | texts.map(lambda text: text[:1500])
budgets = st.sampled_from([ENOUGH, ENOUGH, 600, 4000]) | st.integers(ENOUGH, 500)


def nested(value, key, depth):
    return nested({key: value}, key, depth - 1) if depth else value


def containers(inner):
    return st.one_of(
        st.lists(inner, max_size=4),
        st.dictionaries(keys, inner, max_size=4),
        st.lists(scalars, min_size=1, max_size=2).map(lambda items: items * 8),
        st.builds(lambda key, value: {f"{key[:80]}{n}": value for n in range(34)}, keys, st.integers(0, 9)),
    )


values = st.recursive(scalars, containers, max_leaves=8)
values |= st.builds(nested, values, st.sampled_from(["a.b", "k" * 50]), st.just(12))
payloads = st.dictionaries(keys, values, min_size=1, max_size=3)


@st.composite
def handoffs(draw):
    payload = draw(payloads | strategies.payloads())
    policy = draw(st.just({"read": ["**"]}) | strategies.policies(payload))
    return fx.hand_off(payload, policy).value_or(None) or fx.hand_off(payload, {"read": ["*"]}).unwrap()


HEADING = re.compile(r"<<part of (.*): (object|list|text|number) of ([\d,]+) \w+>>")
ENDING = re.compile(r"<<not shown: [\d,]+ more \w+; read (.*)(\[\d+:\d*\])>>")
STEP = r'(\[(?:[#@]?\d+|\d+:\d+|"(?:[^"\\]|\\.)*")\]|[^.\[\]]+?)'
PART = re.compile(rf"\.?{STEP} (?:= (.*)|<<not shown: (?:object|list|text|number|key) of \d.*>>)")


def rebuilt(handoff, budget, path=""):
    parts, span = [], ""
    while span is not None:
        text = fx.read(handoff, path + span, budget=budget).unwrap()
        assert len(text) <= budget
        if not text.startswith("<<"):
            assert not span
            return json.loads(text)
        first, *lines = text.split("\n")
        name, kind, length = HEADING.fullmatch(first).groups()
        prefix = "*" if name.startswith("*") else path
        ending = ENDING.fullmatch(lines[-1])
        assert ending is None or ending[1] == prefix
        span = ending and ending[2]
        for line in lines[:-1] if ending else lines:
            assert line.startswith(prefix)
            step, shown = PART.fullmatch(line[len(prefix) :]).groups()
            inner = path + ("." if path and not step.startswith("[") else "") + step
            parts.append((step, rebuilt(handoff, budget, inner) if shown is None else json.loads(shown)))
    value = joined(kind, parts)
    assert len(str(value) if kind == "number" else value) == int(length.replace(",", ""))
    return value


def joined(kind, parts):
    if kind == "list":
        assert [step for step, _ in parts] == [f"[{n}]" for n in range(len(parts))]
        return [value for _, value in parts]
    if kind != "object":
        text = "".join(value for _, value in parts)
        return text if kind == "text" else json.loads(text)
    long_keys = {step.replace("@", "#"): key for step, key in parts if step.startswith("[@")}
    members = [(step, value) for step, value in parts if not step.startswith("[@")]
    return {long_keys[step] if step in long_keys else parse_path(step)[0]: value for step, value in members}


@given(handoffs(), budgets)
def test_the_pointers_lead_to_every_readable_value_within_the_budget(handoff, budget):
    assert json.dumps(rebuilt(handoff, budget)) == json.dumps(fx.thaw(handoff.view))


def test_each_awkward_key_can_be_followed_at_the_root_and_beneath_it():
    inner = dict.fromkeys(AWKWARD, "x" * 300)
    payload = {key: ["y" * 300] for key in AWKWARD} | {"inner": inner}
    assert rebuilt(fx.hand_off(payload, {"read": ["*"]}).unwrap(), ENOUGH) == payload


@given(handoffs(), st.data(), st.integers(1, 600))
def test_no_budget_is_ever_exceeded(handoff, data, budget):
    path = data.draw(strategies.paths(fx.thaw(handoff.view))) + data.draw(
        st.sampled_from(["", "[1:]", "[:3]"])
    )
    text = data.draw(st.sampled_from(["a", "k", "0", "a b", "😀", "absent"]))
    for result in fx.read(handoff, path, budget=budget), fx.search(handoff, text, path=path, budget=budget):
        assert len(result.value_or("")) <= budget
    assert fx.search(handoff, text, budget=ENOUGH).value_or(None)


@given(handoffs(), st.data(), budgets)
def test_the_text_is_that_of_a_payload_with_nothing_hidden_in_it(handoff, data, budget):
    """So it cannot vary with hidden values: not in a size, a count, a hit or a failure."""
    bare = fx.hand_off({"view": fx.thaw(handoff.view)}, {"scope": "/view", "read": ["**"]}).unwrap()
    path = data.draw(strategies.paths(fx.thaw(handoff.payload)) | strategies.paths(fx.thaw(handoff.view)))
    text = data.draw(st.sampled_from(["a", "x", "k", "0", "id", "1"]))
    assert fx.read(handoff, path, budget=budget) == fx.read(bare, path, budget=budget)
    assert fx.search(handoff, text, budget=budget) == fx.search(bare, text, budget=budget)


@given(
    handoffs(), st.sampled_from(["whole", "partial", "merge-patch", "json-patch", "operations", "request"])
)
def test_no_page_can_be_written_back(handoff, form):
    page = fx.read(handoff, budget=ENOUGH).unwrap()
    if page.startswith("<<"):
        reply = {
            "json-patch": [{"op": "add", "path": "/new", "value": page}],
            "operations": {"operations": [{"op": "set", "path": "new", "value_json": json.dumps(page)}]},
            "request": {"newElements": {"new": page}},
        }.get(form, {"new": page})
        empty = fx.hand_off({}, {"read": ["*"], "write": ["*"]}).unwrap()
        assert fx.hand_back(empty, reply, form=form).failure().code == "stand_in"


positions = st.integers(0, 4)
actions = st.one_of(
    st.tuples(st.sampled_from(["insert", "remove", "write", "write", "delete", "restart"]), positions),
    st.tuples(st.just("read"), st.sampled_from(["", "other", "rows", "rows[0:2]", "rows[2:]"])),
    st.tuples(
        st.just("read"), positions.flatmap(lambda n: st.sampled_from([f"rows[{n}]", f"rows[{n}].tag"]))
    ),
)


def shown_tags(path, text):
    """The tag that a read showed at each index."""
    if text.startswith("<<"):
        return {int(n): int(tag) for n, tag in re.findall(r'rows\[(\d+)\] = \{"tag":(\d+)', text)}
    value = json.loads(text)
    if path in ("", "rows"):
        return {n: row["tag"] for n, row in enumerate(value if path else value["rows"])}
    return {} if path == "other" else {int(path[5]): value if path.endswith("tag") else value["tag"]}


@given(st.lists(actions, min_size=4, max_size=14))
def test_a_change_lands_on_the_item_last_shown_at_its_index_or_nowhere(history):
    session = Session.open({"rows": [{"tag": tag} for tag in range(5)], "other": 0}).unwrap()
    policy = {"read": ["*"], "write": ["*"]}
    agent, last_shown = session.agent(policy, analysis=None).unwrap(), {}
    for step, (action, where) in enumerate(history, start=10):
        if action == "read":
            text = agent.read(where).value_or(None)
            last_shown = {} if where in ("", "rows") else last_shown
            last_shown |= shown_tags(where, text) if text else {}
        elif action == "restart":
            agent = session.agent(policy, analysis=None).unwrap()
        elif action in ("insert", "remove"):
            edit = {"op": "add", "value": {"tag": step}} if action == "insert" else {"op": "remove"}
            session.agent(policy, analysis=None).unwrap().change(
                [edit | {"path": f"/rows/{where}"}], form="json-patch"
            )
        elif where in last_shown:
            before = fx.thaw(session.payload["rows"])
            op, path = ("set", f"rows[{where}].mark") if action == "write" else ("delete", f"rows[{where}]")
            sent = {"operations": [{"op": op, "path": path, "value_json": str(step)}]}
            agent.tools().call("change_payload", sent)
            after = fx.thaw(session.payload["rows"])
            touched = {row.get("tag") for row in before + after if (row in before) != (row in after)}
            assert touched <= {last_shown[where]}
    # However tangled that was, reading an item again is enough.
    if agent.read("rows[0]").value_or(None):
        assert (
            agent.change({"operations": [{"op": "set", "path": "rows[0].mark", "value_json": "0"}]})
            .unwrap()
            .complete
        )
