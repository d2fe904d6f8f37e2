"""The `payload-fx` command."""

import sys
from collections.abc import Sequence

import typer

from payload_fx.cli import log, mcp, payloads, policy
from payload_fx.cli.terminal import BAD_INPUT, BadInput, complain
from payload_fx.cli.usage import Commands
from payload_fx.problems import Refusal

__all__ = ["main"]

app = typer.Typer(
    cls=Commands,
    help="Guard the JSON payload that LLM agents share. Any one input file may be -, for standard input.",
    no_args_is_help=True,
    add_completion=False,
    # Rich would read a pattern's brackets as markup, and print payload values in a traceback.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(payloads.view)
app.command()(payloads.apply)
app.command()(payloads.diff)
app.command()(mcp.mcp)
app.add_typer(log.app, name="log")
app.add_typer(policy.app, name="policy")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    try:
        # Left to find the arguments itself, Typer would expand the pattern `*` to file names on Windows.
        app(args=sys.argv[1:] if arguments is None else arguments, prog_name="payload-fx")
    except SystemExit as stop:
        return stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BadInput as error:
        complain(str(error))
    except Refusal as refusal:
        complain(str(refusal.problem))
    except MemoryError:
        complain("the input does not fit in memory")
    else:
        return 0
    return BAD_INPUT
