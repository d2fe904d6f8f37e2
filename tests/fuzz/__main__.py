"""`python -m tests.fuzz TARGET [libFuzzer options]`: fuzz one parser, for two minutes unless told."""

import contextlib
import sys
from pathlib import Path
from random import Random

import atheris

from tests.fuzz.reshaping import reshaped

with atheris.instrument_imports(include=["payload_fx"]):
    from tests.fuzz.targets import TARGETS


def mutate(data, most, seed):
    random = Random(seed)
    if data.startswith((b"{", b"[")) and random.random() < 0.7:
        with contextlib.suppress(ValueError, RecursionError):
            return reshaped(data, random)[:most]
    return atheris.Mutate(data, most)


def main(program, name=None, *options):
    if name not in TARGETS:
        sys.exit(f"name a target: {', '.join(TARGETS)}")
    corpus = Path(__file__).parents[2] / "build" / "fuzz" / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name].seeds):
        (corpus / f"seed-{number}").write_bytes(seed)
    defaults = ["-max_total_time=120", "-timeout=5", "-max_len=8192", f"-artifact_prefix={corpus}-"]
    atheris.Setup([program, str(corpus), *defaults, *options], TARGETS[name].run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv)
