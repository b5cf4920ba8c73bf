"""The command that previews an instrument's file."""

import math
import sys
from pathlib import Path
from typing import Annotated

import typer

from designer.cli.options import Json, comma_list
from designer.cli.output import next_step, number, say, show, show_json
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
    as_json: Json = False,
) -> None:
    """Preview a plate reader's file, or turn it into a table of wells and values."""
    from designer.bench.readings_instrument import instrument_values
    from designer.bench.readings_options import ReadOptions
    from designer.files.output import csv_text, protect_inputs, write_rows

    chosen = {"grid": grid, "reader": reader, "reduce": reduce, "blanks": ",".join(comma_list(blanks))}
    options = ReadOptions.parse(chosen | {"blanks": comma_list(blanks)}, "Reading options")
    values = instrument_values(file, options)
    rows = [("well", "value"), *values.items()]
    if out:
        protect_inputs(out, file)
        write_rows(out, rows)
    if as_json:
        show_json([{"well": well, "value": value} for well, value in values.items()])
    elif sys.stdout.isatty():
        _show_plate(values)
    elif not out:
        sys.stdout.write(csv_text(rows))
    missing = sum(map(math.isnan, values.values()))
    say(f"Read {counted(len(values), 'well')}" + (f", {missing} of them without a value." if missing else "."))
    flags = [word for key, value in chosen.items() if value for word in (f"--{key}", value)]
    next_step("record", "DIR", *([out] if out else [file, *flags]), "--function", "NAME", why="NAME is od, for example")


def _show_plate(values: dict[str, float]) -> None:
    """Print the values as they lie on the plate, twelve columns at a time; ``?`` is a read without a value."""
    from rich.table import Table

    letters, columns = sorted({well[0] for well in values}), sorted({int(well[1:]) for well in values})
    cells = {well: number(round(value, 3) if 0.01 < abs(value) < 1 else value) or "?" for well, value in values.items()}
    for start in range(0, len(columns), 12):
        table = Table("", box=None, pad_edge=False, padding=(0, 0, 0, 1))
        for column in columns[start : start + 12]:
            table.add_column(str(column), justify="right", overflow="fold")
        for letter in letters:
            table.add_row(letter, *(cells.get(f"{letter}{column}", "") for column in columns[start : start + 12]))
        show(table)
