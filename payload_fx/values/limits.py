"""The bounds on outside input."""

from attrs import field, frozen, validators

_POSITIVE = validators.and_(validators.instance_of(int), validators.gt(0))


@frozen(kw_only=True)
class Limits:
    """Bounds on input, for the `limits` option. Input past one fails with `too_deep` or `too_large`.

    A bound that is not a whole number above 0 raises `ValueError` or `TypeError`.
    """

    depth: int = field(default=128, validator=_POSITIVE)
    """Objects and lists inside one another."""
    text_bytes: int = field(default=256 * 2**20, validator=_POSITIVE)
    """The length of JSON text."""
    digits: int = field(default=4000, validator=_POSITIVE)
    """Digits in one number."""
    size: int = field(default=2**30, validator=_POSITIVE)
    """A value with its shared references written out: 16 for each member or item, 1 for each character."""
    patterns: int = field(default=10_000, validator=_POSITIVE)
    """Patterns in one policy."""
    segments: int = field(default=128, validator=_POSITIVE)
    """Segments in one pattern."""


DEFAULT_LIMITS = Limits()

STORED_LIMITS = Limits(
    depth=512, text_bytes=2**34, digits=100_000, size=2**36, patterns=1_000_000, segments=512
)
"""For our own records, which wrap a payload, may hold it several times, and outlive a raised limit."""
