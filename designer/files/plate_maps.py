"""Plate maps that users draw themselves: a grid, or a table by well."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

import numpy as np

from designer.data.arrays import Bools
from designer.data.layout import Layout
from designer.data.plates import SHAPES
from designer.data.pool import Pool
from designer.errors import InputError, blaming, notify
from designer.files.sheets import Sheet
from designer.files.tables import Table, TableLike, as_sheets, find_table

_BLANK, _UNUSED = {"blank", "(blank)", "medium", "media"}, {"", "na", "n/a", "-", "empty", "unused"}


def read_plate_map(source: TableLike, pool: Pool, size: int, tried: Bools, references: Bools) -> Layout:
    """Read a plate that the user designed, as a grid or as a table of ``well`` and ``community``.

    A cell holds a community, or ``blank``, or nothing for an unused well. Roles follow from ``tried`` and
    ``references``. A whole grid sets the plate's size; otherwise it is ``size``.
    """
    table, size = _map_table(as_sheets(source), size)
    roles = table.text("role") if "role" in table else [""] * len(table)
    contents: dict[str, Bools] = {}
    for row, (well, cell, role) in enumerate(zip(table.wells(), table.text("community"), roles, strict=True)):
        word = None if cell in pool else cell.casefold()
        if word in _UNUSED and role.casefold() != "blank":
            continue
        if well in contents:
            raise InputError(f"{table.where(row)}: well {well} is listed twice. Keep one row for each well.")
        with blaming(f"{table.where(row)}, well {well}"):
            contents[well] = pool.community("" if word in _BLANK | _UNUSED else cell)
    with blaming(table.source):
        return Layout.of(pool, size, contents, tried, references)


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
