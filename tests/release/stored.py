"""What the tests of the release's fixtures share."""

import json
from pathlib import Path

import payload_fx as fx
from tests.release.scenarios import ALL, AT

FIXTURES = Path(__file__).parent / "fixtures"

# Text that a record derives from its fields, and that may be reworded.
_DERIVED = {"receipt", "text", "state"}
# Fields that hold the user's data, in which a further key would be a change.
_DATA = {"payload", "before", "after", "handed", "reply", "schema", "keys"}


def read_json(name):
    return json.loads((FIXTURES / name).read_bytes())


def assert_holds(written, stored, path="$"):
    """A record's JSON has every stored field with its stored value. It may have gained fields."""
    if isinstance(stored, dict):
        for name in stored.keys() - _DERIVED:
            if name in _DATA:
                assert json.dumps(written[name]) == json.dumps(stored[name]), f"{path}.{name}"
            else:
                assert_holds(written[name], stored[name], f"{path}.{name}")
        assert stored.keys() <= written.keys(), path
    elif isinstance(stored, list):
        for index, pair in enumerate(zip(written, stored, strict=True)):
            assert_holds(*pair, f"{path}[{index}]")
    else:
        assert (type(written), written) == (type(stored), stored), path


def further_step(payload):
    """The outcome of adding "further" to the root, which is an object or a list."""
    place = "/-" if isinstance(payload, fx.JsonList) else "/further"
    patch = [{"op": "add", "path": place, "value": "further"}]
    return fx.hand_back(fx.hand_off(payload, ALL).unwrap(), patch, form="json-patch").unwrap()


def assert_continues(ledger, key=None):
    """It verifies, takes a further step and reverts that step, and its old entries stay as they are."""
    assert fx.verify(ledger, key=key, rejudge=True).unwrap() == ledger.head
    longer = fx.record(ledger, further_step(ledger.payload), at=AT, key=key).unwrap()
    assert "further" in longer.payload
    undone, _ = fx.revert(longer, ledger.head.length, at=AT, key=key).unwrap()
    assert fx.dumps(undone.payload) == fx.dumps(ledger.payload)
    assert (
        fx.verify(undone, head=ledger.head, key=key, rejudge=True).unwrap().length == ledger.head.length + 2
    )


def assert_takes_a_late_reply(handoff):
    """For the hand-off of the sample order to the clerk."""
    assert "card" not in handoff.view
    reply = {"updateElements": {"items[1].qty": 9, "total": 0}}
    current = handoff.payload.set("items", handoff.payload["items"][1:])
    outcome = fx.hand_back(handoff, reply, current=current).unwrap()
    assert outcome.payload == current.set("items", [{"sku": "b", "qty": 9}])
    assert [blocked.path for blocked in outcome.blocked] == ["total"]
    assert fx.hand_back(handoff, {"updateElements": {"status": 5}}).failure().code == "schema"


def assert_records_without_the_summary(settled):
    """For the sample reply, once its review has withheld the shortened summary."""
    assert [withheld.path for withheld in settled.withheld] == ["summary"]
    assert "summary" in settled.receipt and "summary" in fx.render(settled)
    assert settled.payload["summary"] == settled.before["summary"]
    assert (settled.payload["owner"], settled.payload["tags"]) == ("stores", ["été", "new"])
    assert_continues(fx.record(fx.start_ledger(settled.before, at=AT).unwrap(), settled, at=AT).unwrap())
