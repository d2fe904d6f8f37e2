"""The options that the `log` commands share."""

from typing import Annotated, TypeAlias

from returns.result import Failure

from payload_fx.audit.filters import Filters, read_filters
from payload_fx.audit.signing import SignedHead
from payload_fx.audit.source import Checks
from payload_fx.cli.files import read_bytes
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import BadInput, checked, fail
from payload_fx.ledger.entry import Head
from payload_fx.problems import quote

_Text: TypeAlias = str | None
_Texts: TypeAlias = list[str] | None

Ledger: TypeAlias = Annotated[str, argument("LEDGER", "The ledger's file, or a database URL.")]
Id: TypeAlias = Annotated[
    _Text, option("--id ID", "The ledger's id. It picks one in a database.", is_text=True)
]
By: TypeAlias = Annotated[str, option("--by NAME", "The person who decides this.", is_text=True)]
Reason: TypeAlias = Annotated[_Text, option("--reason TEXT", "Why.", is_text=True)]

KeptHead: TypeAlias = Annotated[_Text, option("--head LENGTH:HASH", "A head that was kept elsewhere.")]
SignedHeadFile: TypeAlias = Annotated[_Text, option("--signed-head FILE", "A head from `log sign`.")]
PublicKey: TypeAlias = Annotated[_Text, option("--public-key FILE", "The key of whoever signed the head.")]
Rejudge: TypeAlias = Annotated[
    bool, option("--rejudge", "Run each recorded reply through its recorded policy again.")
]
AllowErased: TypeAlias = Annotated[
    bool, option("--allow-erased", "Pass although something was erased after the head was taken.")
]

Agents: TypeAlias = Annotated[
    _Texts, option("--agent NAME", "Only entries by this agent or person. Repeatable.", is_text=True)
]
Kinds: TypeAlias = Annotated[_Texts, option("--kind KIND", "Only entries of this kind. Repeatable.")]
Since: TypeAlias = Annotated[_Text, option("--since TIME", "Only from this date or time on.")]
Until: TypeAlias = Annotated[
    _Text, option("--until TIME", "Only before this time, or up to this date's end.")
]
Context: TypeAlias = Annotated[
    _Texts, option("--context KEY=VALUE", "Only entries whose context holds this. Repeatable.", is_text=True)
]


def filters_of(agents: _Texts, kinds: _Texts, since: _Text, until: _Text, context: _Texts) -> Filters:
    wanted: dict[str, str] = {}
    for pair in context or ():
        name, sign, value = pair.partition("=")
        if not (name and sign):
            raise BadInput(f"--context: {quote(pair)} is not KEY=VALUE")
        if wanted.setdefault(name, value) != value:
            raise BadInput(f"--context: {quote(name)} has two values, and no entry could hold both")
    filters = Filters(agent=agents or None, kind=kinds or None, since=since, until=until, context=wanted)
    read_filters(filters)
    return filters


def checks_of(head: _Text, signed: SignedHead | None, rejudge: bool, allow_erased: bool) -> Checks:
    """`signed` has been checked."""
    if head is not None and signed is not None:
        raise BadInput("give either --head or --signed-head, not both")
    if signed is not None:
        return Checks(signed.head, rejudge, allow_erased, signed.id)
    return Checks(None if head is None else checked(Head.from_json(head), "--head"), rejudge, allow_erased)


def signed_head_in(file: _Text, public_key: _Text) -> SignedHead | None:
    """A signature that does not hold is a finding, and ends the command with exit status 1."""
    if file is None and public_key is None:
        return None
    if file is None or public_key is None:
        raise BadInput("a signed head is checked with the signer's key: give --signed-head and --public-key")
    signed = checked(SignedHead.from_json(read_bytes(file)), file)
    result = signed.check(read_bytes(public_key))
    if isinstance(result, Failure) and result.failure().code == "bad_signature":
        fail(file, result.failure())
    checked(result, public_key)
    return signed
