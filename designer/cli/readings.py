"""The command that previews an instrument's file."""

import math
import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

from designer.cli.options import Json, comma_list
from designer.cli.output import next_step, say, show, show_json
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
    from designer.bench.readings.instrument import instrument_values
    from designer.bench.readings.options import ReadOptions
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
    """Print the values as they lie on the plate, in blocks that fit the terminal; ``?`` is a read without a value."""
    largest = max((abs(value) for value in values.values() if not math.isnan(value)), default=0)
    decimals = max(0, 3 - int(math.log10(largest or 1)))
    cells = {well: "?" if math.isnan(value) else f"{value:.{decimals}f}" for well, value in values.items()}
    letters, columns = sorted({well[0] for well in values}), sorted({int(well[1:]) for well in values})
    width = max(2, *map(len, cells.values())) + 1
    across = max(1, (shutil.get_terminal_size().columns - 1) // width)
    across = across // 6 * 6 or across
    for start in range(0, len(columns), across):
        block = columns[start : start + across]
        show(" " + "".join(f"{column:>{width}}" for column in block), "bold")
        for letter in letters:
            show(letter + "".join(cells.get(f"{letter}{column}", "").rjust(width) for column in block))
