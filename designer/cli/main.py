"""The ``designer`` command: gathers the command groups, and turns errors into messages and exit codes."""

import io
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from designer.cli import amend, bench, campaign, landscape, planning, plugins, readings, report, series, simulate
from designer.cli.output import progress_bars, say, show
from designer.errors import DesignerError, InputError, Notice
from designer.version import __version__

app = typer.Typer(
    name="designer",
    help="Learn a microbial community landscape from your plates, and propose the next one.",
    epilog="Example: designer demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for group in (campaign, bench, readings, amend, planning, landscape, report, simulate):
    app.add_typer(group.app)
app.add_typer(series.app, name="series")
app.add_typer(plugins.app, name="plugins")


def _version(asked: bool) -> None:
    if asked:
        show(f"consortium-designer {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Hold the options that come before a command."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit with 0 when done, 2 for bad input, 130 on Ctrl-C, and 1 for any other failure."""
    # On Windows a pipe has a narrow encoding, and a strain such as β1 must not end the command.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    told: set[str] = set()

    def tell(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in told:
            told.add(str(message))
            say(f"Note: {message}", "yellow")

    with warnings.catch_warnings(), progress_bars():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = tell
        try:
            app(arguments, prog_name="designer")
        except (DesignerError, OSError) as error:
            say(f"Error: {error}", "red")
            sys.exit(2 if isinstance(error, InputError) else 1)
        except MemoryError:
            say("Error: out of memory. Close other programs, use --workers 1, or use a smaller input.", "red")
            sys.exit(1)
