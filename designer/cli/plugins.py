"""``designer plugins``: list, start and check plugins."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from designer.cli.options import Json, MethodOptions, key_values
from designer.cli.output import next_step, say, show, show_json, show_rows
from designer.errors import InputError, suggest

app = typer.Typer(
    help="List the installed methods, or start and check a plugin of your own.",
    epilog="Example: designer plugins list",
    no_args_is_help=True,
)
_KINDS = "basis, solver, strategy, simulator, count-model, exporter or reader"
_COLOURS = {"passed": "green", "failed": "red", "skipped": "dim"}


@app.command("list", epilog="Example: designer plugins list micrm")
def list_methods(
    name: Annotated[
        str | None, Argument(help="A kind, a plugin or a method: show only its methods, with their options.")
    ] = None,
    json: Json = False,
) -> None:
    """List the installed methods, and report any plugin that is broken."""
    from designer.contracts.catalogue import installed_methods
    from designer.contracts.registry import registry

    found = installed_methods()
    if name is not None:
        known = [text for entry in found for text in (entry.kind, entry.plugin, entry.name)]
        if not (found := [entry for entry in found if name in (entry.kind, entry.plugin, entry.name)]):
            raise InputError(f"No kind, plugin or method is called '{name}'. {suggest(name, known)}")
    if json:
        show_json({"methods": found, "problems": registry().problems})
    elif name is None:
        rows = [(entry.kind, entry.name, entry.plugin, entry.summary) for entry in found]
        show_rows(rows, ["kind", "name", "plugin", "summary"])
        next_step("plugins", "list", "lasso", why="see a method's options")
    else:
        for entry in found:
            show(f"{entry.kind} {entry.name} ({entry.package} {entry.version})", "bold")
            show(f"{entry.summary} {entry.citation}".strip())
            show_rows((f"  {key}={value.default}", value.description) for key, value in entry.options.items())
            show()
        next_step("plugins", "check", found[0].name)


@app.command(epilog="Example: designer plugins new ridge --kind solver --out ridge")
def new(
    name: Annotated[str, Argument(metavar="NAME", help="The name of the plugin and of its method.")],
    kind: Annotated[str, Option("--kind", metavar="KIND", help=f"{_KINDS}.")],
    out: Annotated[Path, Option(metavar="DIR", help="The root of the new package.")],
) -> None:
    """Write a small, working, tested package to start a plugin from."""
    from designer.testing import new_plugin

    code, *_ = new_plugin(name, kind, out)
    say(f"Wrote the {kind} '{name}'; its code is in {code}.")
    say(f'Install it beside designer: "{sys.executable}" -m pip install -e "{out.resolve()}"')
    next_step("plugins", "check", name, why="once it is installed")


@app.command(epilog="Example: designer plugins check walsh")
def check(
    name: Annotated[str, Argument(metavar="NAME", help="An installed plugin, or one of its methods.")],
    option: MethodOptions = None,
    sample: Annotated[Path | None, Option(metavar="FILE", help="For a reader: a file that it should read.")] = None,
    json: Json = False,
) -> None:
    """Run the conformance checks. The exit code is 1 if any fails."""
    from rich.text import Text

    from designer.testing import check_plugin

    verdicts = check_plugin(name, key_values(option), sample)
    tally = Counter[str](verdict.status for verdict in verdicts)
    if json:
        show_json(verdicts)
    else:
        for kind, method in dict.fromkeys((verdict.kind, verdict.method) for verdict in verdicts):
            own = [verdict for verdict in verdicts if (verdict.kind, verdict.method) == (kind, method)]
            show(f"{kind} {method}", "bold")
            show_rows((Text(f"  {one.status}", _COLOURS[one.status]), one.check, one.detail) for one in own)
        show(", ".join(f"{tally[status]} {status}" for status in _COLOURS if tally[status]) + ".")
    if tally["failed"]:
        next_step("plugins", "check", name, why="after making those changes")
        raise typer.Exit(1)
    next_step("plugins", "list", name, why="see its options")
