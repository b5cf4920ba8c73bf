"""layout.csv, plate maps that users draw themselves, and tables of stocks."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase

import numpy as np

from designer.data.arrays import Bools
from designer.data.doses import Stock
from designer.data.layout import ROLES, Layout, Mixes, Role
from designer.data.plates import SHAPES, well_position
from designer.data.pool import Pool
from designer.errors import InputError, listed, notify, suggest
from designer.files.numbers import is_number
from designer.files.output import csv_text
from designer.files.sheets import Sheet, read_sheets
from designer.files.tables import Table, TableLike, find_table, read_table

_BLANK, _UNUSED = {"blank", "(blank)", "medium", "media"}, {"", "na", "n/a", "-", "empty", "unused"}
_OD_COLUMN = re.compile(r"(stock[ _]?)?od[ _]?(\(?\d{3} ?(nm)?\)?)?", re.IGNORECASE)
_VOLUME_COLUMN = re.compile(r"vol(ume)?[ _]?[(\[]?([uµμ]l)?[)\]]?", re.IGNORECASE)


def layout_text(layout: Layout) -> str:
    """Format layout.csv."""
    columns = layout.columns()
    return csv_text([list(columns), *zip(*columns.values(), strict=True)])


def read_layout(source: TableLike, pool: Pool, size: int, mixes: Mixes | None = None) -> Layout:
    """Read layout.csv, as it was written or as a spreadsheet saved it again."""
    table = read_table(source, ["well"])
    in_order = sorted(zip(map(well_position, table.wells()), range(len(table)), strict=True))
    table = table.select(row for _, row in in_order)
    roles = tuple(_role(table, row, cell) for row, cell in enumerate(table.text("role")))
    wells, communities = tuple(table.wells()), table.communities(pool)
    others = [name for name in table.columns if name.casefold() not in ("well", "role", "community", "")]
    numeric = [name for name in others if set(map(is_number, filter(None, table.text(name)))) == {True}]
    numbers = dict(zip(numeric, table.numbers(numeric).T.tolist(), strict=True))
    extras = {name: numbers.get(name) or table.text(name) for name in others}
    try:
        layout = Layout(pool, size, wells, roles, communities, extras)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None
    if mixes and (edited := layout.unlike(mixes)):
        notify(f"{table.source}: {listed(edited)} no longer match the row and column mixes, so those are not used.")
        return layout
    return replace(layout, mixes=mixes)


def _role(table: Table, row: int, cell: str) -> Role:
    for role in ROLES:
        if role == cell.casefold():
            return role
    raise InputError(f"{table.where(row)}: '{cell}' is not a role. {suggest(cell, ROLES)}")


def read_plate_map(source: TableLike, pool: Pool, size: int, tried: Bools, references: Bools) -> Layout:
    """Read a plate that the user designed, as a grid or as a table of ``well`` and ``community``.

    A cell holds a community, or ``blank``, or nothing for an unused well. Roles follow from ``tried`` and
    ``references``. A whole grid sets the plate's size; otherwise it is ``size``.
    """
    table, size = _map_table(_sheets(source), size)
    roles = table.text("role") if "role" in table else [""] * len(table)
    contents: dict[str, Bools] = {}
    for row, (well, cell, role) in enumerate(zip(table.wells(), table.text("community"), roles, strict=True)):
        word = None if cell in pool else cell.casefold()
        if word in _UNUSED and role.casefold() != "blank":
            continue
        if well in contents:
            raise InputError(f"{table.where(row)}: well {well} is listed twice. Keep one row for each well.")
        try:
            contents[well] = pool.community("" if word in _BLANK | _UNUSED else cell)
        except InputError as error:
            raise InputError(f"{table.where(row)}, well {well}: {error}") from None
    try:
        return Layout.of(pool, size, contents, tried, references)
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def _sheets(source: TableLike) -> list[Sheet]:
    """A DataFrame's index may hold the row letters, so it is read as its first column."""
    if isinstance(source, str | os.PathLike):
        return read_sheets(source)
    table = read_table(source.rename_axis(str(source.index.name or "row")))
    return [Sheet(table.source, "", [list(table.columns), *table.rows])]


def _map_table(sheets: list[Sheet], size: int) -> tuple[Table, int]:
    """Return a file's grid as a table of wells, with the plate's size, or else the table that it holds."""
    path = sheets[0].source
    grids = [grid for sheet in sheets for grid in _grids(sheet)]
    if not grids:
        table = find_table(sheets, ["well"])
        if "well" not in table:
            raise InputError(
                f"{path} has no plate map. Put 1, 2, 3... above the columns and A, B, C... beside the rows, "
                "or list the wells under 'well' and 'community'."
            )
        return table, size
    chosen = [grid for grid in grids if grid[0].casefold() == "community"] or grids
    if len(chosen) > 1:
        raise InputError(f"{path} has {len(chosen)} grids. Write 'community' in the corner of just the one to use.")
    _, table, shape = chosen[0]
    drawn = next((wells for wells, whole in SHAPES.items() if whole == shape), size)
    if drawn != size:
        notify(f"{path} has the shape of a {drawn}-well plate, and is taken as one. For part of a plate, draw it all.")
    return table, drawn


def _grids(sheet: Sheet) -> Iterator[tuple[str, Table, tuple[int, int]]]:
    """Yield each grid's corner cell, wells and shape. Wells are named by the labels, never by position."""
    headers = {top: labels for top, row in enumerate(sheet.rows) if (labels := _column_labels(row))}
    ends = [*headers, len(sheet.rows)][1:]
    for (top, labels), end in zip(headers.items(), ends, strict=True):
        corner, rows, numbers, stray = min(labels) - 1, [], [], []
        for number, cells in enumerate(sheet.rows[top + 1 : end], top + 2):
            letter, *values = cells[corner:] or [""]
            if len(letter) == 1 and letter.upper() in ascii_uppercase:
                stray += [number] if any(values[len(labels) :]) else []
                for label, value in zip(labels.values(), values + [""] * len(labels), strict=False):
                    rows.append([f"{letter}{label}", value])
                    numbers.append(number)
            elif any(values):
                stray.append(number)
        if rows and stray:
            raise InputError(
                f"{sheet.source}, row {stray[0]} has a cell with no row letter or no column number. "
                "Label it, or delete it."
            )
        if rows:
            table = Table(sheet.source, ("well", "community"), rows, numbers)
            yield sheet.rows[top][corner], table, (len(set(numbers)), len(labels))


def _column_labels(row: Sequence[str]) -> dict[int, int]:
    """Return the column numbers by position, if ``row`` is a corner and then a run such as 1, 2, 3."""
    labels = {place: int(cell.split(".")[0]) for place, cell in enumerate(row) if re.fullmatch(r"\d\d?(\.0+)?", cell)}
    if len(labels) < 2 or 0 in labels or any(row[max(labels) + 1 :]):
        return {}
    corner = row[min(labels) - 1]
    # With strains called 1, 2, 3, a lettered row can look like a header.
    in_order = len({place - label for place, label in labels.items()}) == 1 and (np.diff(list(labels)) == 1).all()
    return labels if in_order and not (len(corner) == 1 and corner.isalpha()) else {}


def read_stocks(source: TableLike, pool: Pool) -> dict[str, Stock]:
    """Read a table of ``strain``, ``od`` and, optionally, the ``volume`` at hand in microlitres."""
    table = read_table(source, ["strain"])
    strains = table.text("strain")
    ods = [name for name in table.columns if _OD_COLUMN.fullmatch(name)]
    volumes = [name for name in table.columns if name.casefold().startswith("vol")]
    if len(ods) != 1 or len(volumes) > 1 or not all(map(_VOLUME_COLUMN.fullmatch, volumes)):
        raise InputError(
            f"{table.source} has the columns {listed(table.columns)}. It needs one called 'od', and may have one "
            "called 'volume', in µL."
        )
    if not strains:
        raise InputError(f"{table.source} has a header and no rows. Add a row for each strain.")
    stocks: dict[str, Stock] = {}
    for row, (name, values) in enumerate(zip(strains, table.numbers(ods + volumes).tolist(), strict=True)):
        if name not in pool:
            raise InputError(f"{table.where(row)}: '{name}' is not in the pool. {suggest(name, pool.strains)}")
        if (strain := pool.strains[pool.index(name)]) in stocks:
            raise InputError(f"{table.where(row)}: {strain} is listed twice. Keep the stock that will be used.")
        if not values[0] > 0:
            raise InputError(f"{table.where(row)}: {strain} needs an OD above 0. Measure it, or delete the row.")
        known = {key: value for key, value in zip(("od", "volume"), values, strict=False) if not np.isnan(value)}
        stocks[strain] = Stock.parse(known, table.where(row))
    return stocks
