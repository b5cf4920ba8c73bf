"""The command that previews an instrument's file."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from designer.cli.options import Json, comma_list
from designer.cli.output import next_step, say, show_json
from designer.cli.platemap import show_readings
from designer.cli.table_options import Blanks, GridName, ReaderName, Reduce
from designer.errors import counted

app = typer.Typer()


@app.command(epilog="Example: designer read growth.xlsx --grid 600 --reduce maximum --out od.csv")
def read(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A plate reader's export.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the columns well and value here.")] = None,
    grid: GridName = None,
    reader: ReaderName = None,
    reduce: Reduce = None,
    blanks: Blanks = None,
    json: Json = False,
) -> None:
    """Preview a plate reader's file, or turn it into a table of wells and values."""
    from designer.bench.readings.instrument import instrument_values
    from designer.bench.readings.options import ReadOptions
    from designer.campaign.guard import protect
    from designer.files.output import csv_text, write_rows

    chosen = {"grid": grid, "reader": reader, "reduce": reduce, "blanks": ",".join(comma_list(blanks))}
    options = ReadOptions.parse(chosen | {"blanks": comma_list(blanks)}, "Reading options")
    values = instrument_values(file, options)
    rows = [("well", "value"), *values.items()]
    if out:
        protect(out, file)
        write_rows(out, rows)
    if json:
        show_json([{"well": well, "value": value} for well, value in values.items()])
    elif sys.stdout.isatty():
        show_readings(values)
    elif not out:
        sys.stdout.write(csv_text(rows))
    missing = sum(map(math.isnan, values.values()))
    say(f"Read {counted(len(values), 'well')}" + (f", {missing} of them without a value." if missing else "."))
    flags = [word for key, value in chosen.items() if value for word in (f"--{key}", value)]
    next_step("record", "DIR", *([out] if out else [file, *flags]), "--function", "NAME", why="NAME is od, for example")
