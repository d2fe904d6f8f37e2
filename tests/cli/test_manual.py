import doctest
import re
import shlex
import shutil
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manual_shows_what_the_commands_print(cli, tmp_path):
    shutil.copytree(DOCS / "examples/newsroom", tmp_path, dirs_exist_ok=True)
    page = (DOCS / "command-line.md").read_text(encoding="utf-8")
    examples = re.findall(r"^\$ payload-fx (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(examples) == page.count("\n$ ") > 0
    for command, expected in examples:
        status, out, err = cli(*shlex.split(command))
        assert (status, err) == (0, "")
        assert doctest.OutputChecker().check_output(expected, out, doctest.ELLIPSIS), out
