"""An instrument's export: which grids it has, and the value of each well in one of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from designer.bench.readings.echo import delivered, transfer_table
from designer.bench.readings.kinetics import reduce_reads
from designer.bench.readings.options import ReadOptions
from designer.contracts.readers import ClaimsSheets, Grid, Reader
from designer.contracts.registry import create, registry
from designer.data.arrays import Floats
from designer.data.plates import as_well, well_position
from designer.errors import InputError, counted, listed, notify
from designer.files.numbers import parse_numbers
from designer.files.sheets import Sheet
from designer.files.tables import TableLike, as_sheets

if TYPE_CHECKING:
    import pandas as pd


def read_instrument(source: TableLike, **options: Any) -> "pd.DataFrame":
    """Read a plate reader's export as the columns ``well`` and ``value``; overflow and missing values are NaN.

    The options are ``grid``, ``reader``, ``reduce`` and ``blanks``, as in `ReadOptions`.
    """
    import pandas as pd

    values = instrument_values(source, ReadOptions.parse(options, "Reading"))
    return pd.DataFrame({"well": list(values), "value": list(values.values())})


def instrument_values(source: TableLike, options: ReadOptions) -> dict[str, float]:
    """Return each read well's value, row by row; of an Echo transfer report, the volume that it received."""
    sheets = as_sheets(source)
    if transfers := transfer_table(sheets):
        notify(f"{transfers.source} is an Echo transfer report: the values are the nanolitres that each well received.")
        return delivered(transfers)
    grid = choose_grid(find_grids(sheets, options.reader), options.grid, sheets[0].source)
    return grid_values(grid, options, sheets[0].source)


def find_grids(sheets: Sequence[Sheet], reader: str | None = None) -> list[Grid]:
    """Show every sheet to the readers, and give each grid that they find a name of its own."""
    names = [reader] if reader else [method.name for method in registry().methods("reader")]
    readers: list[Reader] = [create("reader", name) for name in names]
    found: list[tuple[Sheet, Grid]] = []
    for sheet in sheets:
        claimants: list[Reader] = [one for one in readers if isinstance(one, ClaimsSheets) and one.claims(sheet.rows)]
        try:
            grids = [grid for one in claimants[:1] or readers for grid in one.grids(sheet.rows)]
        except InputError as error:
            raise InputError(f"{sheet.source}, {f'sheet {sheet.name!r}, ' if sheet.name else ''}{error}") from None
        found += [(sheet, grid) for grid in _without_repeats(grids)]
    several_sheets = len({sheet.name for sheet, _ in found}) > 1
    named, uses = [], Counter[str]()
    for place, (sheet, grid) in enumerate(found, 1):
        name = f"{sheet.name if several_sheets else ''} {grid.name}".strip() or f"grid {place}"
        uses[name.casefold()] += 1
        named.append(replace(grid, name=f"{name} ({uses[name.casefold()]})" if uses[name.casefold()] > 1 else name))
    return named


def _without_repeats(grids: list[Grid]) -> list[Grid]:
    """Drop a list that only repeats part of the grid of the same name."""
    first: dict[str, set[tuple[str, ...]]] = {}
    kept = []
    for grid in grids:
        cells = set(zip(grid.wells, *grid.reads, strict=True))
        if grid.name not in first or not cells <= first[grid.name]:
            first.setdefault(grid.name, cells)
            kept.append(grid)
    return kept


def choose_grid(grids: list[Grid], name: str | None, source: str) -> Grid:
    """Return the only grid, or the one that ``name`` or a word of its name points to."""
    if not grids:
        raise InputError(
            f"{source}: no readings were found. Export a grid with lettered rows and numbered columns, "
            "or a table with a row or a column per well."
        )
    chosen = grids
    if name is not None:
        words = name.casefold().split()
        exact = [grid for grid in grids if words == grid.name.casefold().split()]
        chosen = exact or [grid for grid in grids if set(words) <= set(grid.name.casefold().split())]
    if len(chosen) == 1:
        return chosen[0]
    lines = "".join(f"\n  {_describe(grid)}" for grid in grids[:40])
    if len(grids) > 40:
        lines += "\n  ..."
    problem = f"has {len(grids)} grids" if name is None else f"has no single grid called '{name}'"
    raise InputError(f"{source} {problem}. Choose one with --grid NAME:{lines}")


def _describe(grid: Grid) -> str:
    """Say what a grid holds, such as ``'600': 96 wells, 97 reads, at row 27``."""
    wells = sum(map(any, zip(*grid.reads, strict=True)))
    reads = f", {counted(len(grid.reads), 'read')}" if grid.hours else ""
    return f"{grid.name!r}: {counted(wells, 'well')}{reads}, at row {grid.row + 1}"


def grid_values(grid: Grid, options: ReadOptions, source: str) -> dict[str, float]:
    """Read a grid's numbers, subtract ``options.blanks`` and reduce a kinetic run. Unread wells are left out."""
    where = f"{source}, grid {grid.name!r}"
    wells = _checked_wells(grid, where)
    cells = [cell for read in grid.reads for cell in read]
    reads = parse_numbers(cells, lambda cell: f"{where}, well {wells[cell % len(wells)]}").reshape(-1, len(wells))
    reads = minus_blanks(reads, wells, options.blanks, where)
    values = _reduced(grid, reads, options, where)
    read = [place for place, column in enumerate(zip(*grid.reads, strict=True)) if any(column)]
    if gaps := [wells[place] for place in read if np.isnan(values[place]) and not np.isnan(reads[:, place]).all()]:
        notify(f"{where}: missing or overflowing reads leave no {options.reduce or 'endpoint'} for {listed(gaps)}.")
    return {wells[place]: float(values[place]) for place in sorted(read, key=lambda place: well_position(wells[place]))}


def _checked_wells(grid: Grid, where: str) -> list[str]:
    wells = []
    for given in grid.wells:
        if (well := as_well(given)) is None:
            raise InputError(f"{where}: '{given}' is not a well. Plates of up to 384 wells, A1 to P24, can be read.")
        wells.append(well)
    if twice := [well for well, uses in Counter(wells).items() if uses > 1]:
        raise InputError(f"{where} gives {listed(twice)} more than once. Keep one plate and one value per well.")
    return wells


def _reduced(grid: Grid, reads: Floats, options: ReadOptions, where: str) -> Floats:
    if len(reads) == 1:
        if options.reduce not in (None, "endpoint"):
            raise InputError(f"{where} was read once, so it has no {options.reduce}. Leave out --reduce.")
        return np.asarray(reads[0])
    hours = np.array(grid.hours)
    if len(hours) != len(reads) or (np.diff(hours) <= 0).any():
        raise InputError(
            f"{where}: the times of the reads do not increase. If a spreadsheet wrapped them at 24 hours, "
            "use the instrument's own export."
        )
    if options.reduce is None:
        notify(
            f"{where} has {len(reads)} reads over {hours[-1] - hours[0]:.3g} hours, and the last is used. "
            "--reduce also takes maximum, area and growth-rate."
        )
    if options.reduce == "growth-rate" and not options.blanks:
        notify(f"{where}: no blank is subtracted, so any background in the values lowers the growth rates.")
    return reduce_reads(hours, reads, options.reduce or "endpoint")


def minus_blanks(reads: Floats, wells: Sequence[str], blanks: Sequence[str], where: str) -> Floats:
    """Subtract from each row of (T, wells) reads the median of its blanks, which one grown blank does not move."""
    if not blanks:
        return reads
    background = reads[:, np.isin(wells, blanks)]
    if np.isnan(background).all(axis=1).any():
        raise InputError(f"{where} has no value for the blanks ({listed(blanks)}). Name others with --blanks.")
    return np.asarray(reads - np.nanmedian(background, axis=1, keepdims=True))
