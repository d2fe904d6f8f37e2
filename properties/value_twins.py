"""Slow, obvious equality, measures and digests, on plain data."""

import re
from pathlib import Path


def same(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(same(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(same, a, b))
    return isinstance(a, bool) == isinstance(b, bool) and a == b


def height_and_size(value):
    if not isinstance(value, dict | list):
        return 0, len(value) if isinstance(value, str) else 0
    inner = [height_and_size(item) for item in (value.values() if isinstance(value, dict) else value)]
    keys = sum(map(len, value)) if isinstance(value, dict) else 0
    return 1 + max((height for height, _ in inner), default=0), keys + sum(16 + size for _, size in inner)


def _documented_digest():
    """The twin is the manual's own listing, so the format cannot drift from its description."""
    page = (Path(__file__).parents[1] / "docs" / "digest.md").read_text(encoding="utf-8")
    namespace = {}
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], namespace)
    return namespace["digest"]


slow_digest = _documented_digest()
