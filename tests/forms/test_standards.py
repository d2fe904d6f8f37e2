"""The published examples of RFC 6901, 6902 and 7396, under a full grant."""

import json
from pathlib import Path

import jsonpatch
import pytest
from returns.result import Failure

import payload_fx as fx
from tests.forms.replying import reply, result_of, same

OUTSIDE = Path(__file__).parents[3] / "shared" / "outside"
pytestmark = pytest.mark.skipif(not OUTSIDE.is_dir(), reason="the published test suites are not in ../shared")


def load(name, otherwise=()):
    return json.loads((OUTSIDE / name).read_text("utf-8")) if OUTSIDE.is_dir() else otherwise


PATCHES = [*load("json-patch-tests/tests.json"), *load("json-patch-tests/spec_tests.json")]
POINTERS = load("rfc6901/examples.json", {"cases": []})


@pytest.mark.parametrize("case", [case for case in PATCHES if not case.get("disabled")])
def test_json_patch(case):
    result = reply("json-patch", case["doc"], case["patch"])
    if "error" in case:
        assert isinstance(result, Failure)
        return
    assert same(result_of(result), case["expected"])
    exported = fx.to_json_patch(result.unwrap().edits).unwrap()
    assert same(jsonpatch.apply_patch(case["doc"], exported), case["expected"])


@pytest.mark.parametrize("case", load("rfc7396/appendix_a.json"))
def test_merge_patch(case):
    assert same(result_of(reply("merge-patch", case["original"], case["patch"])), case["result"])


@pytest.mark.parametrize("case", POINTERS["cases"])
def test_pointer(case):
    document, pointer = POINTERS["document"], case["pointer"]
    copied = reply("json-patch", document, [{"op": "copy", "from": pointer, "path": "/found"}])
    assert same(result_of(copied)["found"], case["value"])
    scoped = fx.apply_payload_scope(document, pointer).unwrap()
    assert same(scoped, document if pointer == "/" else case["value"])
