"""The time of one change request against the payload's size."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from tests.benchmarks.documents import SIZES

_TITLES = {"list": "long list", "wide": "wide object", "deep": "deep tree", "real": "botocore models"}
_LINES = [
    ("MJ", "MemberJunction", "#d55e00", "s"),
    ("cold", "payload_fx, plain data in and out", "#56b4e9", "^"),
    ("warm", "payload_fx, frozen payload, with a ledger entry", "#0072b2", "o"),
]
_TIMES = {"0.1 ms": 1e-4, "1 ms": 1e-3, "10 ms": 1e-2, "100 ms": 0.1, "1 s": 1}


def draw(curves, path):
    """Each of `curves` is a shape, a size in bytes and a row of the step table."""
    shapes = list(dict.fromkeys(shape for shape, _, _ in curves))
    figure = Figure(figsize=(10, 3.6), dpi=110, layout="constrained")
    [panels] = figure.subplots(1, len(shapes), sharex=True, sharey=True, squeeze=False)
    for panel, wanted in zip(panels, shapes, strict=True):
        for column, label, colour, marker in _LINES:
            if points := [
                (size, row[column]) for shape, size, row in curves if shape == wanted and row[column]
            ]:
                panel.loglog(*zip(*points, strict=True), color=colour, marker=marker, label=label)
        panel.set_title(_TITLES[wanted], fontsize=11)
        panel.set_xlabel("payload size")
        for axis, ticks in (panel.xaxis, SIZES), (panel.yaxis, _TIMES):
            axis.set_ticks(list(ticks.values()), list(ticks))
            axis.set_minor_locator(NullLocator())
        panel.grid(color="#e6e6e6")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("time for one three-field request")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, metadata={"Software": None} if path.suffix == ".png" else None)
