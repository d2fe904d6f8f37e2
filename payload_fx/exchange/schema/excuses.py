"""Which faults of a result are the reply's doing.

A fault is excused if the payload had the same one before, at the place that the edits took here, and it is no
worse now. So a payload that is unfinished or already broken can still be worked on.
"""

from collections.abc import Callable, Hashable, Iterator

from payload_fx.exchange.schema.faults import Choice, Fault, Report
from payload_fx.exchange.schema.stack import Call, finish
from payload_fx.problems import Location

_UNWANTED_KEY = ("additionalProperties", "unevaluatedProperties")
# What a reply has added to the faults under one branch of a union: none, only unwanted keys, or more.
_NOTHING, _KEYS, _MORE = range(3)


def faults_in(
    report: Report, *, hides: Callable[[Choice], bool] | None = None, in_branches: bool = False
) -> Iterator[tuple[Fault, Fault]]:
    """Each fault with the one to name for it: itself, or the union around it if `hides` that choice."""
    waiting: list[tuple[Report, Fault | None]] = [(report, None)]
    seen: set[tuple[Report, int]] = set()
    while waiting:
        report, cover = waiting.pop()
        if (report, id(cover)) in seen:
            continue
        seen.add((report, id(cover)))
        if cover is None and report.choice and hides and hides(report.choice):
            cover = report.choice.union
        waiting += ((part, cover) for part in report.parts)
        for fault in report.faults:
            yield fault, cover or fault
            if in_branches and fault.branches:
                waiting += ((branch, cover) for branch in fault.branches.values())


class Excuses:
    """`follow` takes an old place to its new one. `is_blind_write` is asked of places in the result."""

    def __init__(
        self,
        old: Report,
        follow: Callable[[Location], Location | None],
        is_blind_write: Callable[[Location], bool],
    ) -> None:
        self._old = {
            _identity(fault, follow(fault.at)): fault for fault, _ in faults_in(old, in_branches=True)
        }
        self._is_blind_write = is_blind_write
        self._gains: dict[Report, int] = {}

    def cover(self, fault: Fault) -> bool:
        return not finish(self._gain_of_fault(fault))

    def _gain_of_fault(self, fault: Fault) -> Call[int]:
        old = self._old.get(_identity(fault, fault.at))
        if old is None or (fault.degree or 0) > (old.degree or 0):
            return _KEYS if fault.keyword in _UNWANTED_KEY else _MORE
        if fault.degree is not None and self._is_blind_write(fault.at):
            # "No worse than before" would let an agent find a hidden number by halving.
            return _MORE
        if not fault.branches:
            return _NOTHING
        gains = {}
        for index, branch in fault.branches.items():
            gains[index] = yield self._gain(branch)
        # It is not known which branch is meant. One must be no further off. The others may object to its
        # keys, and to more than that only if the reply has brought the value closer to that one.
        before, steady = old.branches or {}, [index for index, gain in gains.items() if gain == _NOTHING]
        is_closer = any(n in before and fault.branches[n].count < before[n].count for n in steady)
        return _NOTHING if is_closer or (steady and _MORE not in gains.values()) else max(gains.values())

    def _gain(self, report: Report) -> Call[int]:
        if report not in self._gains:
            gain = _NOTHING
            for fault in report.faults:
                gain = max(gain, (yield self._gain_of_fault(fault)))
            for part in report.parts:
                gain = max(gain, (yield self._gain(part)))
            self._gains[report] = gain
        return self._gains[report]


def _identity(fault: Fault, at: Location | None) -> Hashable:
    return at, fault.key, fault.rule, fault.variant
