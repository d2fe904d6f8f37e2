"""The time of the step by id against the payload's size."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from tests.benchmarks.documents import SIZES

_LINES = [
    ("MJ", "MemberJunction: by index, no schema, no record", "#d55e00", "s"),
    ("by hand", "jsonpatch, then pydantic", "#e69f00", "D"),
    ("session", "payload_fx: schema, rules, review and ledger", "#0072b2", "o"),
    ("judged", "payload_fx: schema alone", "#56b4e9", "^"),
]
_TIMES = {"0.1 ms": 1e-4, "1 ms": 1e-3, "10 ms": 1e-2, "100 ms": 0.1, "1 s": 1}


def draw(curves, path):
    """Each of `curves` is a size in bytes and the times of one row of the headline table."""
    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    panel = figure.subplots()
    for column, label, colour, marker in _LINES:
        if points := [(size, times[column]) for size, times in curves if times[column]]:
            panel.loglog(*zip(*points, strict=True), color=colour, marker=marker, label=label)
    for axis, ticks in (panel.xaxis, SIZES), (panel.yaxis, _TIMES):
        axis.set_ticks(list(ticks.values()), list(ticks))
        axis.set_minor_locator(NullLocator())
    panel.set(xlabel="payload size", ylabel="time to set one field of one record")
    panel.grid(color="#e6e6e6")
    panel.spines[["top", "right"]].set_visible(False)
    panel.legend(loc="upper left", frameon=False, fontsize=9)
    figure.savefig(path, metadata={"Software": None} if path.suffix == ".png" else None)
