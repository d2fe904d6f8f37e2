import json
from pathlib import Path

import pytest

from tests.audit.support import ASSESSOR, CLAIM, PAYER, begin, read, reply, stored
from tests.ledger.support import update

IBAN = CLAIM["claimant"]["iban"]
ASKED = ("--by", "privacy desk", "--reason", "Request 41")
LEDGER = reply(
    read(begin(CLAIM), PAYER, "claimant"), ASSESSOR, update(payout=7) | {"reasoning": f"To {IBAN}"}
)


@pytest.fixture(params=["case.jsonl", "sqlite:///cases.db"])
def kept(request, cli):
    return stored(LEDGER, request.param)


def is_on_disk():
    return any(IBAN.encode() in file.read_bytes() for file in Path().iterdir())


@pytest.mark.parametrize("target", [("--path", "claimant.iban"), ("--text", IBAN), ("--text", "-")])
def test_erasing_leaves_no_copy_and_shows_against_a_kept_head(cli, kept, target):
    dry = cli("log", "erase", kept, *target, *ASKED, "--dry-run", stdin=IBAN + "\r\n")
    assert dry.status == 0 and "reasoning: entry 2" in dry.out and is_on_disk()
    assert cli("log", "verify", kept, "--head", LEDGER.head).status == 0
    done = cli("log", "erase", kept, *target, *ASKED, stdin=IBAN + "\r\n")
    assert done.status == 0 and not is_on_disk() and IBAN not in dry.out + done.out
    assert cli("log", "verify", kept, "--head", LEDGER.head).status == 1
    assert cli("log", "verify", kept, "--head", LEDGER.head, "--allow-erased", "--rejudge").status == 0


def test_every_answer_counts_the_erasures(cli, put):
    kept = stored(LEDGER, "case.jsonl")
    assert cli("log", "erase", kept, "--text", IBAN, *ASKED).status == 0
    policy = put("policy.json", ASSESSOR.replace(write=["*"]).to_json())
    questions = [["verify"], ["show"], ["replay"], ["pending"], ["export"], ["what-if", "--policy", policy]]
    questions += [[command, "claimant.iban"] for command in ("blame", "history", "shown")]
    answers = {command: cli("log", command, kept, *rest) for command, *rest in questions}
    assert [command for command, ran in answers.items() if "1 erasure," not in ran.out + ran.err] == []
    assert {command: ran.status for command, ran in answers.items() if ran.status} == {"what-if": 1}
    assert "payer" in answers["shown"].out
    assert "reply" in json.loads(answers["export"].out.splitlines()[2])["erased"]
    assert cli("log", "verify", kept, "--rejudge").out.count("grants alone") == 1


def test_what_cannot_be_erased_is_refused(cli):
    kept = stored(LEDGER, "case.jsonl")
    for target in (), ("--path", "a", "--text", "b"), ("--text", "absent"), ("--text", "-"):
        assert cli("log", "erase", kept, *target, *ASKED).complaint
    old = stored(begin(CLAIM, 1), "old.jsonl")
    assert "log upgrade" in cli("log", "erase", old, "--text", IBAN, *ASKED).complaint
    assert cli("log", "upgrade", old, "new.jsonl").status == 0
    assert cli("log", "erase", "new.jsonl", "--text", IBAN, *ASKED).status == 0
    assert IBAN not in Path("new.jsonl").read_text()


def test_a_selector_in_the_path_is_named_as_the_cause(cli, kept):
    assert "selector" in cli("log", "erase", kept, "--path", 'items[id="a"].amount', *ASKED).complaint


def test_a_copy_that_stays_comes_with_the_way_to_erase_it(cli):
    kept = stored(begin({"iban": IBAN, "note": f"Pay to {IBAN}"}), "case.jsonl")
    assert "--text" in cli("log", "erase", kept, "--path", "iban", *ASKED).out and is_on_disk()
    assert "--text" not in cli("log", "erase", kept, "--text", IBAN, *ASKED).out and not is_on_disk()
