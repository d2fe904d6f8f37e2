"""`log`: making a key pair, signing a ledger's head, and checking a signed head."""

import os
from typing import Annotated

import typer
from rich.text import Text

from payload_fx.audit import new_keys, sign_head
from payload_fx.audit.source import Checks
from payload_fx.cli import ledgers, terminal
from payload_fx.cli import log_options as given
from payload_fx.cli.files import read_bytes, require_apart, require_one_stdin, save
from payload_fx.cli.log_words import Tally, erasures_line, printed_time
from payload_fx.cli.options import argument, option
from payload_fx.cli.terminal import STANDARD_STREAM, BadInput, checked, fail, name_file, show
from payload_fx.problems import Refusal, quote
from payload_fx.records import unwrap

app = typer.Typer()

PASSPHRASE_VARIABLE = "PAYLOAD_FX_KEY_PASSPHRASE"


def verified(ledger: str, id: str | None, checks: Checks) -> Tally:
    """A fault ends the command with exit status 1."""
    tally, fault = Tally(checks), None
    with ledgers.reading(ledger, id) as source:
        try:
            for step in source.steps(checks):
                tally.add(step)
        except Refusal as refusal:
            ledgers.require_readable(fault := refusal.problem)
    if fault is not None:
        show([erasures_line(tally.erasures)] if tally.erasures else [], aside=True)
        fail(ledger, fault)
    return tally


@app.command("keygen")
def make_keys(
    file: Annotated[str, argument("FILE", "For the private key. The public one goes to FILE.pub.")],
) -> None:
    """Make an Ed25519 key pair to sign heads with."""
    if file == STANDARD_STREAM:
        raise BadInput("a private key is not printed; name its file")
    keys, public = unwrap(new_keys(passphrase=_passphrase())), f"{file}.pub"
    for name in filter(os.path.lexists, (file, public)):
        raise BadInput(f"{name_file(name)}: it exists already, and a key is never overwritten")
    save(file, keys.private, private=True)
    save(public, keys.public)
    show([f"Wrote the private key to {name_file(file)}. Give {name_file(public)} to whoever checks."])


@app.command("sign")
def sign_ledger(
    ledger: given.Ledger,
    private_key: Annotated[str, option("--private-key FILE", "An Ed25519 key, as from `log keygen`.")],
    id: given.Id = None,
    output: Annotated[
        str, option("--output FILE", "Where to write, in place of standard output.")
    ] = STANDARD_STREAM,
    head: given.KeptHead = None,
    signed_head: given.SignedHeadFile = None,
    public_key: given.PublicKey = None,
    rejudge: given.Rejudge = False,
    allow_erased: given.AllowErased = False,
) -> None:
    """Verify a ledger, and sign its head. Exit 1, and sign nothing, on any fault."""
    require_one_stdin(ledger, private_key, signed_head, public_key)
    for kept, role in (
        (ledgers.file_of(ledger), "the ledger"),
        (private_key, "the key"),
        (public_key, "the key"),
    ):
        require_apart(output, kept, role)
    key, passphrase = read_bytes(private_key), _passphrase()
    checks = given.checks_of(head, given.signed_head_in(signed_head, public_key), rejudge, allow_erased)
    tally = verified(ledger, id, checks)
    assert tally.last is not None, "an empty ledger does not pass"
    signed = checked(
        sign_head(tally.last.head, key, id=tally.last.ledger_id, passphrase=passphrase), private_key
    )
    if output == STANDARD_STREAM:
        terminal.show_json(signed.to_json())
        show(tally.assurances(), aside=True)
    else:
        save(output, terminal.json_text(signed.to_json()))
        show([*tally.assurances(), f"Wrote the signed head to {name_file(output)}"])


@app.command("check-head")
def check_head(
    file: Annotated[str, argument("FILE", "A head from `log sign`.")],
    public_key: Annotated[str, option("--public-key FILE", "The key of whoever signed it.")],
) -> None:
    """Check a head's signature, without the ledger. Exit 1 if it does not hold."""
    require_one_stdin(file, public_key)
    signed = given.signed_head_in(file, public_key)
    assert signed is not None, "both files were given"
    whose = "a ledger of format 1" if signed.id is None else f"the ledger {quote(signed.id)}"
    verdict = Text.assemble(f"{name_file(file)}: ", ("signed by the holder of this key", "bold green"))
    show([verdict, f"At {printed_time(signed.time)}, {whose} had the head {signed.head}"])


def _passphrase() -> bytes | None:
    passphrase = os.environ.get(PASSPHRASE_VARIABLE)
    if passphrase == "":
        raise BadInput(f"{PASSPHRASE_VARIABLE} is empty; set it to the key's passphrase, or unset it")
    return None if passphrase is None else os.fsencode(passphrase)
