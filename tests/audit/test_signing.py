import json
import sys
import textwrap

import pytest

from payload_fx.audit import Audit, SignedHead, new_keys, sign_head
from tests.audit.support import begin, case
from tests.ledger.support import NOON, lines_of

forms = pytest.importorskip("cryptography.hazmat.primitives.serialization")
KEYS, CASE = new_keys().unwrap(), case()
SIGNED = sign_head(CASE.head, KEYS.private, id=CASE.id, at=NOON).unwrap()


def test_the_signed_bytes_are_as_documented_and_need_only_the_public_key():
    message = f"payload_fx signed head 1\n{CASE.head}\n2026-03-01T12:00:00Z\ncase-7".encode()
    forms.load_pem_public_key(KEYS.public.encode()).verify(bytes.fromhex(SIGNED.signature), message)
    assert (
        SignedHead.from_json(json.dumps(SIGNED.to_json())).unwrap().check(KEYS.public).unwrap() == CASE.head
    )


@pytest.mark.parametrize(
    "change",
    [
        {"id": "case-8"},
        {"id": None},
        {"length": 6},
        {"hash": "0" * 64},
        {"time": "2026-03-01T12:00:01+00:00"},
    ],
)
def test_each_field_is_signed(change):
    altered = SignedHead.from_json(SIGNED.to_json() | change).unwrap()
    assert altered.check(KEYS.public).failure().code == "bad_signature"


@pytest.mark.parametrize(
    "change", [{"id": ""}, {"id": 1}, {"time": "noon"}, {"signature": "ab"}, {"hash": None}, {"format": "x"}]
)
def test_a_malformed_head(change):
    assert SignedHead.from_json(SIGNED.to_json() | change).failure().code == "bad_head"


@pytest.mark.parametrize("time", ["2026-03-01 12:00:00.000+00:00", "2026-03-01T17:30:00+0530"])
def test_the_same_moment_may_be_spelled_otherwise(time):
    assert SignedHead.from_json(SIGNED.to_json() | {"time": time}).unwrap().check(KEYS.public).unwrap()


def test_a_ledger_is_verified_against_a_signed_head():
    def fault(ledger, *id, key=KEYS.public):
        return Audit.open(ledger, *id).unwrap().verify(head=SIGNED, public_key=key).failure().code

    assert Audit.open(CASE).unwrap().verify(head=SIGNED, public_key=KEYS.public).unwrap() == CASE.head
    assert fault(lines_of(CASE)[:-1]) == fault(case()) == "wrong_head"
    assert fault(begin({}, id="case-8")) == fault(CASE, "case-8") == "wrong_ledger"
    assert fault(CASE, key=new_keys().unwrap().public) == "bad_signature"
    assert fault(CASE, key=None) == "bad_option"


@pytest.mark.parametrize(
    "saved",
    [
        lambda key: key.replace("\n", "\r\n").encode("utf-16"),
        lambda key: key.encode("utf-8-sig"),
        lambda key: "\n" + textwrap.indent(key, "    ").rstrip(),
    ],
)
def test_keys_as_people_save_them(saved):
    assert sign_head(CASE.head, saved(KEYS.private), id=CASE.id, at=NOON).unwrap() == SIGNED
    assert SIGNED.check(saved(KEYS.public)).unwrap() == CASE.head


def test_keys_from_ssh_keygen():
    key = forms.load_pem_private_key(KEYS.private.encode(), None)
    private = key.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.OpenSSH, forms.NoEncryption())
    public = key.public_key().public_bytes(forms.Encoding.OpenSSH, forms.PublicFormat.OpenSSH) + b" me@host\n"
    assert sign_head(CASE.head, private).unwrap().check(public).unwrap() == CASE.head


def test_a_passphrase():
    keys = new_keys(passphrase="sesame").unwrap()
    assert sign_head(CASE.head, keys.private, passphrase="sesame").unwrap().check(keys.public).unwrap()
    for key, passphrase in (keys.private, None), (keys.private, "other"), (KEYS.private, "sesame"):
        assert sign_head(CASE.head, key, passphrase=passphrase).failure().code == "bad_key"


def test_what_is_not_the_right_key():
    from cryptography.hazmat.primitives.asymmetric.ed448 import Ed448PrivateKey

    other = Ed448PrivateKey.generate()
    private = other.private_bytes(forms.Encoding.PEM, forms.PrivateFormat.PKCS8, forms.NoEncryption())
    public = other.public_key().public_bytes(forms.Encoding.PEM, forms.PublicFormat.SubjectPublicKeyInfo)
    for key in KEYS.public, KEYS.private[:70], private, "", None:
        assert sign_head(CASE.head, key).failure().code == "bad_key"
    for key in KEYS.private, KEYS.public[:50], public, "key.pub":
        assert SIGNED.check(key).failure().code == "bad_key"
    assert KEYS.private.splitlines()[1] not in repr(KEYS)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "cryptography.exceptions", None)
    assert new_keys().failure().code == SIGNED.check(KEYS.public).failure().code == "bad_option"
