"""Persistent JSON: freezing and thawing, text, equality and digests."""

from payload_fx.values.absent import ABSENT, Absent
from payload_fx.values.digests import digest, token
from payload_fx.values.encoding import decode
from payload_fx.values.equality import differing_indices, differing_keys, equal
from payload_fx.values.freezing import freeze
from payload_fx.values.kinds import Json, Plain, Slot, kind_of
from payload_fx.values.limits import DEFAULT_LIMITS, STORED_LIMITS, Limits
from payload_fx.values.lists import EMPTY_LIST, JsonList, make_list
from payload_fx.values.lookalikes import lookalike_key
from payload_fx.values.maps import EMPTY_MAP, JsonMap, make_map
from payload_fx.values.measures import height
from payload_fx.values.reading import loads
from payload_fx.values.thawing import dumps, thaw
from payload_fx.values.updates import merged, spliced, with_items, with_members

__all__ = [
    "ABSENT",
    "DEFAULT_LIMITS",
    "EMPTY_LIST",
    "EMPTY_MAP",
    "STORED_LIMITS",
    "Absent",
    "Json",
    "JsonList",
    "JsonMap",
    "Limits",
    "Plain",
    "Slot",
    "decode",
    "differing_indices",
    "differing_keys",
    "digest",
    "dumps",
    "equal",
    "freeze",
    "height",
    "kind_of",
    "loads",
    "lookalike_key",
    "make_list",
    "make_map",
    "merged",
    "spliced",
    "thaw",
    "token",
    "with_items",
    "with_members",
]
