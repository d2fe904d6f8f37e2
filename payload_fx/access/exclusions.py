"""Which exclusion decided a blocked edit, found without trying every pattern for every edit."""

from collections import Counter
from collections.abc import Iterable

from payload_fx.paths.patterns import Pattern
from payload_fx.paths.syntax import Wildcard
from payload_fx.places import Location


class Exclusions:
    """Each is filed under its rarest key or index, which every place that it covers must hold."""

    def __init__(self, patterns: Iterable[Pattern]) -> None:
        exclusions = [pattern for pattern in patterns if pattern.excludes]
        uses = Counter(name for pattern in exclusions for name in _names(pattern))
        self._by_name: dict[str | None, list[Pattern]] = {}
        for pattern in exclusions:
            rarest = min(_names(pattern), key=uses.__getitem__, default=None)
            self._by_name.setdefault(rarest, []).append(pattern)

    def deciding(self, at: Location, operations: int) -> str:
        """The least, so that the order of the patterns does not show in the outcome."""
        return min(
            str(pattern)
            for name in {None, *map(str, at)}
            for pattern in self._by_name.get(name, ())
            if pattern.operations & operations and pattern.covers(at)
        )


def _names(pattern: Pattern) -> list[str]:
    return [str(part) for part in pattern.stem if not isinstance(part, Wildcard)]
