"""`history` follows a place while list items shift around it."""

import pytest

import payload_fx as fx
from tests.ledger.support import versions


@pytest.mark.parametrize(
    ("documents", "path", "story"),
    [
        ([[1, 2, 3, 4], [2, 4]], "[1]", ["0 [3]"]),
        ([[1, 2, 3], [1, 3]], "[0]", ["0 [0]"]),
        ([[1, 2], [8, 1, 9, 2]], "[3]", ["0 [1]"]),
        ([[1, 2], [8, 1, 9, 2]], "[2]", ["1 [2] add"]),
        ([[[1], [2], [3]], [[3], [1], [2]]], "[0][0]", ["0 [2][0]"]),
        ([[[1], [2], [3]], [[3], [1], [2]]], "[0]", ["0 [2]", "1 [0] move"]),
        ([[], [{"a": 1}], [{"a": 1, "b": 2}]], "[0].b", ["2 [0].b add"]),
        ([[], [{"a": 1}]], "[0].a", ["1 [0].a add"]),
        ([{"o": {"l": [1]}}, {}], "o.l.0", ["0 o.l[0]", "1 o.l[0] delete"]),
        ([{"o": [{"a": 1}]}, {"o": [{}]}, {"o": 1}], "o.0.a", ["0 o[0].a", "1 o[0].a delete"]),
    ],
)
def test_the_story_of_a_place(documents, path, story):
    changes = fx.history(versions(*documents), path).unwrap()
    assert [" ".join([str(c.entry.number), c.path, *(e.op for e in c.edits)]) for c in changes] == story
