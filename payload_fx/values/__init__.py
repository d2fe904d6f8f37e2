"""Persistent JSON: freezing and thawing, text, equality and digests."""

from payload_fx.values.containers import EMPTY_LIST, EMPTY_MAP, Json, JsonList, JsonMap, Slot, equal, kind_of
from payload_fx.values.containers import make_list, make_map, merged, spliced, with_items, with_members
from payload_fx.values.differences import differing_indices, differing_keys, lookalike_key
from payload_fx.values.digests import digest, token
from payload_fx.values.freezer import freeze, thaw
from payload_fx.values.limits import DEFAULT_LIMITS, STORED_LIMITS, Limits
from payload_fx.values.measures import height
from payload_fx.values.scalars import ABSENT, Absent, Plain
from payload_fx.values.text import decode, dumps, loads

__all__ = [
    "ABSENT", "DEFAULT_LIMITS", "EMPTY_LIST", "EMPTY_MAP", "STORED_LIMITS", "Absent", "Json", "JsonList",
    "JsonMap", "Limits", "Plain", "Slot", "decode", "differing_indices", "differing_keys", "digest", "dumps",
    "equal", "freeze", "height", "kind_of", "loads", "lookalike_key", "make_list", "make_map", "merged",
    "spliced", "thaw", "token", "with_items", "with_members",
]  # fmt: skip
