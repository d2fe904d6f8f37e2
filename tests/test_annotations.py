"""The typed sample program runs, and `help` shows that an operation gives a `Result`."""

import inspect
import subprocess
import sys
from pathlib import Path

from returns.result import Result

import payload_fx as fx


def test_the_typed_program_runs(tmp_path):
    program = Path(__file__).parent / "typing" / "program.py"
    done = subprocess.run([sys.executable, program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "ticket.jsonl").exists()


def test_help_shows_the_result():
    shown = inspect.signature(fx.hand_off).return_annotation
    assert (shown.__origin__, shown.__args__) == (Result, (fx.Handoff, fx.Problem))
    assert fx.hand_off.__annotations__["return"] == shown
