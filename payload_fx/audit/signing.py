"""A ledger's head signed with Ed25519, so that an outsider can check it and cannot forge it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import NamedTuple, TypeAlias

from attrs import evolve, field, frozen
from returns.result import Result

from payload_fx.ledger.entry import Head, read_head
from payload_fx.ledger.format1 import secret_of, time_in
from payload_fx.problems import Problem, Refusal, attempt, total
from payload_fx.values import JsonMap, Plain, decode, freeze, loads

Pem: TypeAlias = str | bytes

_FORMAT, _VERSION = "payload_fx signed head", 1
_SIGNATURE = re.compile("[0-9a-fA-F]{128}")
_OPENSSH_PRIVATE = b"BEGIN OPENSSH PRIVATE KEY"


class Keys(NamedTuple):
    """A key pair as PEM text. Only `public` is for others."""

    private: str
    public: str

    def __repr__(self) -> str:
        return "Keys(...)"


@frozen
class SignedHead:
    """The signer's word that the ledger `id` had this head at this time. It proves nothing until `check`."""

    id: str | None
    """`None` for a ledger of format 1, which has no id."""
    head: Head
    time: datetime
    """In UTC. It is the moment that is signed, since tools that store JSON spell a time their own way."""
    signature: str = field(repr=False)

    @property
    def message(self) -> bytes:
        """The bytes that are signed. The id comes last, since only it can hold a line break."""
        lines = (f"{_FORMAT} {_VERSION}", str(self.head), _spelled(self.time), self.id or "")
        return "\n".join(lines).encode()

    @total
    def check(self, public_key: Pem) -> Head:
        """The head, if the holder of this key signed it. It fails with `bad_signature` or `bad_key`."""
        with _cryptography("public key"):
            from cryptography.exceptions import InvalidSignature
            from cryptography.hazmat.primitives import serialization
            from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

            data = _key_text(public_key)
            if b"PRIVATE KEY" in data:
                raise Refusal("bad_key", "this is a private key; a signature is checked with the public one")
            is_ssh = b"-----" not in data
            key = (serialization.load_ssh_public_key if is_ssh else serialization.load_pem_public_key)(data)
        if not isinstance(key, Ed25519PublicKey):
            raise Refusal("bad_key", "the public key is not an Ed25519 key")
        try:
            key.verify(bytes.fromhex(self.signature), self.message)
        except (InvalidSignature, ValueError):
            cause = "the head was not signed by the holder of this key, or was altered since"
            raise Refusal("bad_signature", cause) from None
        return self.head

    def to_json(self) -> dict[str, Plain]:
        """The signed head as a dict, to keep or publish. It holds no key and nothing of the payload."""
        signed = {"id": self.id, **self.head.to_json(), "time": _spelled(self.time)}
        return {"format": _FORMAT, "version": _VERSION, **signed, "signature": self.signature}

    @staticmethod
    def from_json(data: object) -> "Result[SignedHead, Problem]":
        """Read what `to_json` gave, or its text or bytes. It fails with `bad_head`.

        The signature is not checked until `check`.
        """
        return attempt(_read_signed, data)


@total
def new_keys(*, passphrase: str | bytes | None = None) -> Keys:
    """A new Ed25519 key pair. A `passphrase` encrypts the private key.

    It fails with `bad_option` if the extra `sign` is not installed.

    >>> new_keys().unwrap().public.splitlines()[0]
    '-----BEGIN PUBLIC KEY-----'
    """
    secret = _passphrase(passphrase)
    with _cryptography("key"):
        from cryptography.hazmat.primitives import serialization as forms
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        key = Ed25519PrivateKey.generate()
        encryption = forms.BestAvailableEncryption(secret) if secret else forms.NoEncryption()
        private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, encryption)
        public = key.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo)
    return Keys(private.decode(), public.decode())


@total
def sign_head(
    head: Head | str,
    private_key: Pem,
    *,
    id: str | None = None,
    at: datetime | str | None = None,
    passphrase: str | bytes | None = None,
) -> SignedHead:
    """Sign a head that you have verified, as the head of the ledger `id`. `at` is now, unless given.

    The key is PEM text, from `new_keys`, OpenSSL or `ssh-keygen`. It fails with `bad_key` or `bad_head`.

    >>> keys, ledger = new_keys().unwrap(), fx.start_ledger({}, at="2026-03-01T12:00Z").unwrap()
    >>> sign_head(ledger.head, keys.private).unwrap().check(keys.public).unwrap() == ledger.head
    True
    """
    if not (id is None or (isinstance(id, str) and freeze(id))):
        raise Refusal("bad_option", "`id` is the ledger's id, as text")
    if (time := _in_utc(datetime.now(UTC) if at is None else at)) is None:
        raise Refusal("bad_option", "`at` is a time with a time zone, such as datetime.now(UTC)")
    unsigned = SignedHead(id, read_head(head), time.replace(microsecond=0), "")
    secret = _passphrase(passphrase)
    with _cryptography("private key, or its passphrase is wrong"):
        from cryptography.hazmat.primitives import serialization as forms
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        data = _key_text(private_key)
        if b"PUBLIC KEY" in data or data.startswith(b"ssh-"):
            raise Refusal("bad_key", "this is a public key; signing takes the private one")
        load = forms.load_ssh_private_key if _OPENSSH_PRIVATE in data else forms.load_pem_private_key
        try:
            key = load(data, secret)
        except TypeError:
            state = "is not encrypted, but a" if secret else "is encrypted, and no"
            raise Refusal("bad_key", f"the private key {state} passphrase was given") from None
    if not isinstance(key, Ed25519PrivateKey):
        raise Refusal("bad_key", "the private key is not an Ed25519 key")
    return evolve(unsigned, signature=key.sign(unsigned.message).hex())


@contextmanager
def _cryptography(expected: str) -> Iterator[None]:
    """The library's own messages are left out, since they can quote bytes of a key."""
    try:
        from cryptography.exceptions import UnsupportedAlgorithm
    except ImportError:
        raise Refusal("bad_option", "signing needs the extra `sign`, which installs cryptography") from None
    try:
        yield
    except UnsupportedAlgorithm:
        cause = "the key's algorithm or cipher is not supported; an encrypted OpenSSH key needs `bcrypt`"
        raise Refusal("bad_key", cause) from None
    except ValueError:
        raise Refusal("bad_key", f"it is not a whole PEM or OpenSSH Ed25519 {expected}") from None


def _key_text(key: object) -> bytes:
    if not isinstance(key, str | bytes):
        raise Refusal("bad_key", f"a key is the text of its file, not {type(key).__name__}")
    text = key.removeprefix("\ufeff") if isinstance(key, str) else decode(key)
    # A key that was pasted into a mail or a YAML file comes back indented.
    return "".join(f"{line.strip()}\n" for line in text.splitlines() if line.strip()).encode()


def _passphrase(given: object) -> bytes | None:
    if given is not None and not (isinstance(given, str | bytes) and given):
        raise Refusal("bad_option", "`passphrase` is bytes or text, and not empty")
    return secret_of(given)


def _in_utc(given: object) -> datetime | None:
    with suppress(OverflowError):
        return time.astimezone(UTC) if (time := time_in(given)) else None
    return None


def _spelled(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def _read_signed(data: object) -> SignedHead:
    fields = loads(data) if isinstance(data, str | bytes) else freeze(data)
    if not isinstance(fields, JsonMap) or fields.get("format") != _FORMAT:
        raise Refusal("bad_head", f"it is not a signed head, whose `format` is {json.dumps(_FORMAT)}")
    if isinstance(version := fields.get("version"), int) and version > _VERSION:
        raise Refusal("newer_version", f"this release reads signed heads of version {_VERSION} only")
    if version != _VERSION:
        raise Refusal("bad_head", f"the signed head's `version` is the number {_VERSION}")
    id, time, signature = fields.get("id"), _in_utc(fields.get("time")), fields.get("signature")
    if not (id is None or (isinstance(id, str) and id)):
        raise Refusal("bad_head", "the signed head's `id` is text or null")
    if time is None:
        raise Refusal("bad_head", "the signed head's `time` is ISO 8601 text with a time zone")
    if not (isinstance(signature, str) and _SIGNATURE.fullmatch(signature)):
        raise Refusal("bad_head", "the signed head's `signature` is 128 hex digits")
    return SignedHead(id, read_head(fields), time, signature)
