from random import Random
from typing import get_args

import pytest

import payload_fx as fx
from tests.fuzz.reshaping import reshaped
from tests.fuzz.targets import TARGETS, resealed


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_holds_on_its_seeds(name):
    for seed in TARGETS[name].seeds:
        TARGETS[name].run(seed)
        if seed.startswith((b"{", b"[{")):
            TARGETS[name].run(reshaped(seed, Random(0)))


def test_every_form_has_a_target():
    assert TARGETS.keys() >= set(get_args(fx.Form))


def test_ledger_seeds_get_past_the_hashes():
    heads = [fx.verify(resealed(seed), rejudge=True).unwrap() for seed in TARGETS["ledger"].seeds[:4]]
    assert [head.length for head in heads] == [1, 2, 2, 3]
