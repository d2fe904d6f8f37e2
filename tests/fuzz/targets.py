"""What is fuzzed. Each target takes bytes, and raises only if the library did or broke a promise."""

import hashlib
import json
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from returns.pipeline import is_successful

import payload_fx as fx
from payload_fx.paths.patterns import parse_pattern
from payload_fx.paths.syntax import format_pointer, parse_path, parse_scope
from payload_fx.problems import format_path, total
from tests.forms.replying import operations
from tests.ledger.support import NOON, lines_of, start, update, write

# Made at run time: the fuzzer learns constants from comparisons, but cannot guess a hash.
SECRET = hashlib.sha256(b"hidden").hexdigest()
PAYLOAD = {
    "a": {"b": 1, "0": None, "a.b": "text"},
    "items": [{"id": 1, "n": 2, "cost": SECRET}, {"id": "x", "n": 3, "cost": SECRET}],
    "tags": ["p", "q", "p", [1, {}]],
    "vault": {"pin": SECRET},
}
GUARDED = {"read": ["*", "!vault", "!**.cost"], "write": ["a", "items[*].n", "tags:add,update"]}
OPEN = fx.hand_off(PAYLOAD, {"read": ["*"], "write": ["*"]}).unwrap()
NARROW = [fx.hand_off(PAYLOAD, GUARDED | {"scope": scope}).unwrap() for scope in ("", "/items")]
LATER = fx.freeze(PAYLOAD | {"a": [], "items": PAYLOAD["items"][::-1], "tags": ["q", "r"]}).unwrap()
LEDGER = write(start(PAYLOAD), update(tags=["__DELETE__"]))


def text_of(data):
    """Bytes that are not UTF-8 become lone surrogates, which are worth trying too."""
    return data.decode(errors="surrogateescape")


def settled(result):
    """The value of a result, or `None` once its failure has proved fit to print."""
    if is_successful(result):
        return result.unwrap()
    assert str(result.failure()).encode()
    return None


def patterns(data):
    text = text_of(data)
    handoff = settled(fx.hand_off(PAYLOAD, {"read": text, "write": text}))
    settled(fx.hand_off(PAYLOAD, {"keys": {text: "id"}}))
    if handoff:
        fx.hand_back(handoff, update(a={"b": 2}, tags=["__DELETE__"], new=[1])).unwrap().receipt.encode()
        for pattern in map(parse_pattern, handoff.policy.read):
            assert parse_pattern(str(pattern)) == pattern


def paths(data):
    text = text_of(data)
    settled(fx.history(LEDGER, text))
    settled(fx.hand_back(OPEN, operations(("set", text, 1)), form="operations"))
    if settled(fx.hand_back(OPEN, {"updateElements": {text: 1}})) and (
        at := settled(total(parse_path)(text))
    ):
        assert parse_path(format_path(at)) == at


def scopes(data):
    text = text_of(data)
    settled(fx.apply_payload_scope(PAYLOAD, text))
    settled(fx.reverse_payload_scope(1, text))
    settled(fx.transform_change_request_paths(update(b=1), text))
    if handoff := settled(fx.hand_off(PAYLOAD, GUARDED | {"scope": text})):
        assert SECRET not in json.dumps(fx.thaw(handoff.view))
        settled(fx.hand_back(handoff, update(b=2)))
        at = parse_scope(text, fx.Limits())
        assert parse_scope(format_pointer(at) + "/", fx.Limits()) == at


def replies(form, data):
    text = text_of(data)
    if outcome := settled(fx.hand_back(OPEN, text, form=form, current=LATER, on_conflict="overwrite")):
        assert fx.patch(outcome.before, outcome.edits).unwrap() == outcome.payload
    for handoff in NARROW:
        result = fx.hand_back(handoff, text, form=form)
        outcome = settled(result)
        assert SECRET.encode() not in (outcome.receipt if outcome else str(result.failure())).encode()
        if outcome:
            after = fx.thaw(outcome.payload)
            assert after.keys() | {"a"} == PAYLOAD.keys() and after["vault"] == PAYLOAD["vault"]
            assert [(item["id"], item["cost"]) for item in after["items"]] == [(1, SECRET), ("x", SECRET)]


def resealed(data):
    """A list of entries gets hashes that fit, or the fuzzer would never get past them."""
    try:
        entries = json.loads(data)
    except (ValueError, RecursionError):
        entries = None
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return data.split(b"\n")
    lines, previous = [], None
    for entry in entries:
        fields = {"format": "payload_fx ledger", "version": 1} | entry | {"previous": previous}
        body = json.dumps(fields, separators=(",", ":"))[:-1]
        previous = hashlib.sha256(body.encode()).hexdigest()
        lines.append(f'{body},"hash":"{previous}"}}')
    return lines


def ledgers(data):
    lines = resealed(data)
    settled(fx.Head.from_json(text_of(data)))
    settled(fx.verify(lines, key="key"))
    if not (ledger := settled(fx.Ledger.from_json(lines))):
        return
    settled(fx.verify(ledger, rejudge=True))
    settled(fx.history(ledger, "l[0]"))
    for entry in ledger.entries[1:]:
        if outcome := settled(entry.outcome(fx.payload_at(ledger, entry.number - 1).unwrap())):
            outcome.receipt.encode()
        settled(fx.revert(ledger, entry.number, at=NOON))


def ledger_seeds():
    first = start({"l": [1, 2, 3], "k": "long " * 30})
    blocked = write(first, update(l=["__DELETE__"], k="", new=1), write=["l", "k"])
    stale = write(first, {"l": [3, 1, 2], "k": 1}, form="whole", handed={"l": [1, 2, 3], "k": 0})
    reverted, _ = fx.revert(blocked, 1, at=NOON).unwrap()
    for ledger in (first, blocked, stale, reverted):
        yield [{k: v for k, v in json.loads(line).items() if k != "hash"} for line in lines_of(ledger)]
    yield from ("\n".join(lines_of(start({}, key="key"))), str(first.head))


class Target(NamedTuple):
    run: Callable[[bytes], None]
    samples: list

    @property
    def seeds(self):
        return [
            (sample if isinstance(sample, str) else json.dumps(sample)).encode() for sample in self.samples
        ]


PATHS = ["a.b", "items[0].n", "tags.3.[1]", 'a["a.b"]', 'items[id="x"].n', '["\\u00e9"][007]']
DOCUMENTS = [
    {"a": {"b": "__DELETE__", "c": [1]}, "items": [{"id": "x", "n": 4}, {"id": 1}], "tags": ["q", "p"]},
    [{"id": 1, "n": 5}, {"n": 3}],
    '```json\n{"vault": {"pin": null}}\n```',
]
SAMPLES_BY_FORM = {
    "request": [
        {"updateElements": {"items[1].n": 1, "tags": [{}, "__DELETE__"]}, "newElements": {"tags": ["z"]}},
        {"replaceElements": {"a": {"b": 2}}, "removeElements": {"a": ["0"], "items": {"0": True}}},
        {"payloadChangeRequest": json.dumps({"update_elements": [{"id": "x"}], "stray": 1, "reasoning": ""})},
    ],
    "whole": DOCUMENTS,
    "partial": DOCUMENTS,
    "operations": [
        operations(("set", 'items[id="x"].n', 1), ("append", "tags", {"k": 1}), ("delete", "tags[0]")),
        operations(("set", "", []), ("set", "[0].n", None), ("delete", "vault.pin")),
    ],
    "json-patch": [
        [{"op": "move", "from": "/tags/0", "path": "/tags/-"}, {"op": "add", "path": "/a/c~1", "value": [1]}],
        [{"op": "test", "path": "/a/b", "value": 1}, {"op": "copy", "from": "/items/0", "path": "/a/b"}],
        [{"op": "replace", "path": "/0/n", "value": {}}, {"op": "remove", "path": "/1"}],
    ],
    "merge-patch": [*DOCUMENTS, {"a": {"b": None}, "items": None}],
}
TARGETS = {
    "patterns": Target(patterns, [*PATHS, "**.n", "! items[*].*:Add, delete", ["a.*", "!a.b"]]),
    "paths": Target(paths, PATHS),
    "scopes": Target(scopes, ["/a/b", "items/0/", "/new/~0~1", "/tags/9", "/"]),
    **{form: Target(partial(replies, form), samples) for form, samples in SAMPLES_BY_FORM.items()},
    "ledger": Target(ledgers, list(ledger_seeds())),
}
