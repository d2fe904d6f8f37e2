import re

import pytest

from tests.audit.support import ASSESSOR, CLAIM, begin, reply, stored
from tests.ledger.support import update

PLACES = [(2, "case.jsonl"), (2, "sqlite:///cases.db")]


def holding(format, where):
    return stored(reply(begin(CLAIM, format), ASSESSOR, update(payout=90)), where)


def waiting(cli, kept):
    ran = cli("log", "pending", kept)
    assert ran.status == 0
    return re.findall(r"\b\d+-[0-9a-f]{8,}", ran.out)


@pytest.mark.parametrize(("format", "where"), [(1, "case.jsonl"), *PLACES])
def test_a_person_approves_once_and_can_take_it_back(cli, format, where):
    kept = holding(format, where)
    (id,) = waiting(cli, kept)
    assert cli("log", "approve", kept, id, "--by", "assessor").complaint
    assert cli("log", "approve", kept, "2" + id, "--by", "Grace").complaint
    assert cli("log", "approve", kept, id, "--by", "Grace").status == 0
    assert cli("log", "approve", kept, id, "--by", "Grace").complaint
    assert waiting(cli, kept) == [] and cli("log", "replay", kept).json["payout"] == 90
    assert "Grace" in cli("log", "show", kept, "--agent", "Grace").out
    assert cli("log", "revert", kept, 2, "--agent", "ops").status == 0
    assert cli("log", "replay", kept).json == CLAIM
    assert cli("log", "verify", kept, "--rejudge").status == 0


@pytest.mark.parametrize(("format", "where"), PLACES)
def test_a_person_denies(cli, format, where):
    kept = holding(format, where)
    (id,) = waiting(cli, kept)
    assert cli("log", "deny", kept, id, "--by", "Grace", "--reason", "Too much").status == 0
    assert cli("log", "approve", kept, id, "--by", "Grace").complaint
    assert waiting(cli, kept) == [] and cli("log", "replay", kept).json == CLAIM
    assert "Too much" in cli("log", "show", kept, "--kind", "approval").out


def test_what_format_1_cannot_record_names_the_way_out(cli):
    kept = holding(1, "case.jsonl")
    (id,) = waiting(cli, kept)
    assert "log upgrade" in cli("log", "deny", kept, id, "--by", "Grace").complaint
    assert "log upgrade" in cli("log", "approve", kept, id, "--by", "Grace", "--reason", "Fine").complaint


def test_a_held_value_is_printed_whole_and_harmless(cli):
    policy = ASSESSOR.replace(rules=[{"at": "payout", "one_of": [0], "else": "ask"}])
    kept = stored(reply(begin(CLAIM), policy, update(payout="x" * 500 + "\x1b[2J\u202eend")), "case.jsonl")
    assert "x" * 500 + "\\u001b[2J\\u202eend" in cli("log", "pending", kept).out
