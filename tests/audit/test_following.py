"""History, held to a slow twin that knows each item by its id."""

from hypothesis import given, settings
from hypothesis import strategies as st

import payload_fx as fx
from tests.audit.support import rewrite
from tests.ledger.support import start, write


def listed(names, **fields):
    item = st.fixed_dictionaries({"id": st.sampled_from(names), **fields})
    return st.lists(item, max_size=3, unique_by=lambda found: found["id"])


documents = st.fixed_dictionaries({"o": listed("abc", l=listed("xyz", n=st.integers(0, 1)))})


def amounts(document):
    return {
        (outer["id"], inner["id"]): (f"o[{i}].l[{j}].n", inner["n"])
        for i, outer in enumerate(document["o"])
        for j, inner in enumerate(outer["l"])
    }


@settings(max_examples=60, deadline=None)
@given(documents, st.lists(st.tuples(documents, st.booleans()), max_size=4))
def test_history_follows_nested_items_through_shifts_and_whole_writes(first, later):
    ledger, last = start(first), amounts(first)
    pasts = {name: [(0, path, n)] for name, (path, n) in last.items()}
    for number, (document, is_whole) in enumerate(later, start=1):
        ledger = rewrite(ledger, ("o",), document["o"]) if is_whole else write(ledger, document, form="whole")
        now = amounts(document)
        pasts = {name: pasts.get(name, []) for name in now}
        for name, (path, n) in now.items():
            pasts[name] += [(number, path, n)] * (name not in last or last[name][1] != n)
        last = now
    everything = [(c.entry.number, c.path, c.after) for c in fx.history(ledger, "o[*].l[*].n").value_or(())]
    for name, (path, _) in last.items():
        found = fx.history(ledger, path).unwrap()
        assert [(change.entry.number, change.path, change.after) for change in found] == pasts[name]
        assert fx.blame(ledger, path).unwrap() == found[-1]
        assert all(change in everything for change in pasts[name])
