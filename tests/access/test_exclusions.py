"""Which exclusion a blocked edit names, when several cover it."""

from tests.replying import hand_back


def test_each_blocked_edit_names_the_least_exclusion_that_covers_it():
    payload = {"a": {"x": 0, "y": 0}, "b": {"x": 0}, "l": [0], "c": [{"z": 0}]}
    write = ["*", "!a.x", "!*.x", "!a.y", "!a.y:delete", "!l[0]", "!*.*.*"]
    changes = dict.fromkeys(["a.x", "a.y", "b.x", "l[0]", "c[0].z"], 1)
    blocked = hand_back(payload, {"updateElements": changes}, write=write[:-1]).blocked
    assert {entry.path: entry.rule for entry in blocked} == {
        "a.x": "!*.x",
        "a.y": "!a.y",
        "b.x": "!*.x",
        "l[0]": "!l[0]",
    }
    blocked = hand_back(payload, {"updateElements": {"c[0].z": 1}}, write=write).blocked
    assert [entry.rule for entry in blocked] == ["!*.*.*"]
