"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from designer.errors import InputError

_MODEL, _TABLE, _CORES = "Model", "Reading a table", "Cores"

Folder = Annotated[Path, Argument(metavar="DIR", help="The campaign's folder.")]
Source = Annotated[Path, Argument(metavar="SOURCE", help="A campaign's folder, or a measurement table.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, Option(min=0, help="The same inputs and seed give the same output.")]
Solver = Annotated[str | None, Option(help="The solver. Default: the campaign's, or ensemble.", rich_help_panel=_MODEL)]
Basis = Annotated[str | None, Option(help="The basis. Default: the campaign's, or walsh.", rich_help_panel=_MODEL)]
MethodOptions = Annotated[
    list[str] | None,
    Option("--option", metavar="KEY=VALUE", help="An option of the method; repeat for more.", rich_help_panel=_MODEL),
]
Scale = Annotated[
    str | None,
    Option(
        metavar="fractions|as-given|absolute",
        help="Abundances as shares of each well (the default), unchanged, or shares times --total.",
        rich_help_panel=_TABLE,
    ),
]
Total = Annotated[
    str | None, Option(help="The function, such as od, that makes abundances absolute.", rich_help_panel=_TABLE)
]
Metadata = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="A column that describes wells and is not a response.", rich_help_panel=_TABLE),
]
Workers = Annotated[int | None, Option(min=1, help="Local cores to use. Default: all.", rich_help_panel=_CORES)]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this existing Dask scheduler.", rich_help_panel=_CORES)
]


def key_values(pairs: list[str] | None) -> dict[str, Any]:
    """Read repeated ``KEY=VALUE`` options. Values stay text, for the options' model to convert."""
    values = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip():
            raise InputError(f"'{pair}' is not KEY=VALUE. Write it like penalty=0.01.")
        values[key.strip()] = value.strip()
    return values


def comma_list(texts: list[str] | str | None) -> list[str]:
    """Read names given as ``A,B,C``, in one option or several."""
    groups = [texts] if isinstance(texts, str) else texts or []
    return [name.strip() for group in groups for name in group.split(",") if name.strip()]
