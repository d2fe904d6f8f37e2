"""One line of a ledger, and the seal over its exact bytes.

A line is written once and never again, so nothing here depends on how a later release would spell it.
"""

import hmac
import json
import re
from collections.abc import Mapping
from hashlib import sha256
from typing import TypeAlias

from payload_fx.problems import Refusal
from payload_fx.values import STORED_LIMITS, JsonList, JsonMap, Plain, dumps, height, loads, thaw

Key: TypeAlias = bytes | str | None

VERSION = 1
OPENING = f'{{"format":"payload_fx ledger","version":{VERSION},'

_ANY_VERSION = re.compile(r'\{"format":"payload_fx ledger","version":([1-9][0-9]{0,8}),')
_REVERTS = re.compile(rb'"reverts"\s*+:\s*+([0-9]{1,18})')
_HASH_BYTES = len(',"hash":""}') + 64
_MAC_BYTES = len(',"mac":""') + 64
_DEEPEST_VALUE = STORED_LIMITS.depth - 8
# JSON allows these in a string, but `str.splitlines` and some editors break a line at them.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def secret_of(key: object) -> bytes | None:
    if key is None:
        return None
    if not isinstance(key, bytes | str) or not key:
        raise Refusal("bad_option", "`key` is bytes or text, and not empty")
    return key.encode(errors="surrogatepass") if isinstance(key, str) else key


def id_of(secret: bytes | None) -> str | None:
    """Tells one key from another, so that a wrong key is not taken for a forgery."""
    return None if secret is None else _mac(secret, b"payload_fx key id")[:16]


def seal(fields: Mapping[str, object], secret: bytes | None) -> tuple[str, str]:
    """The line that holds these fields, and its hash."""
    text = OPENING + _as_text(fields)[1:-1]
    try:
        data = text.encode()
    except UnicodeEncodeError:
        raise Refusal("not_json", "some text of the outcome holds a lone surrogate") from None
    if secret is not None:
        mac = _mac_field(secret, data)
        text, data = text + mac, data + mac.encode()
    line_hash = sha256(data).hexdigest()
    return text + hash_field(line_hash), line_hash


def unseal(line: str) -> JsonMap:
    """The fields of a line whose hash is right."""
    if not line.startswith(OPENING):
        raise _foreign(line)
    data = line.encode(errors="surrogatepass")
    if not line.endswith(hash_field(sha256(data[:-_HASH_BYTES]).hexdigest())):
        raise Refusal("bad_hash", "it does not match its hash, so it was altered or cut short")
    return fields_of(line)


def fields_of(line: str) -> JsonMap:
    fields = loads(line, STORED_LIMITS)
    assert isinstance(fields, JsonMap), "a line opens with a brace"
    return fields


def maybe_reverted_by(line: bytes) -> set[int]:
    """The entry that a line reverts, found without parsing it. Its payload values can add other numbers."""
    return set(map(int, _REVERTS.findall(line)))


def is_signed_by(line: str, secret: bytes) -> bool:
    data = line.encode()[:-_HASH_BYTES]
    return hmac.compare_digest(data[-_MAC_BYTES:], _mac_field(secret, data[:-_MAC_BYTES]).encode())


def hash_field(line_hash: str) -> str:
    """How a line ends."""
    return f',"hash":"{line_hash}"}}'


def _mac(secret: bytes, data: bytes) -> str:
    return hmac.digest(secret, data, "sha256").hex()


def _mac_field(secret: bytes, data: bytes) -> str:
    return f',"mac":"{_mac(secret, data)}"'


def _foreign(line: str) -> Refusal:
    if found := _ANY_VERSION.match(line):
        cause = f"it is in ledger format {found[1]}, and this release reads format {VERSION}"
        return Refusal("newer_version", f"{cause}; upgrade payload_fx")
    cause = "it does not begin as a ledger entry does, so it is something else, or was altered or reformatted"
    return Refusal("bad_entry", cause)


def _plain(value: object) -> Plain:
    if isinstance(value, JsonMap | JsonList) and height(value) > _DEEPEST_VALUE:
        raise Refusal("too_deep", f"a ledger holds values of up to {_DEEPEST_VALUE} levels")
    return thaw(value)


_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode


def _as_text(fields: Mapping[str, object]) -> str:
    try:
        text = _encode(fields)
    except ValueError:
        # An integer too long for Python to print. What could not be read back must not be written.
        text = dumps(fields)
        loads(text, STORED_LIMITS)
    return text if text.isascii() else _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
