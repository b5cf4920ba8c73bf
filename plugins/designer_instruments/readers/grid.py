"""Grids with lettered rows under numbered columns."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from designer.plugin import Grid, InputError, Options, Rows, is_number
from designer_instruments.readers.cells import holds_readings, pick, title_above

_COLUMN = re.compile(r"X?([0-9]{1,2}([.,][0-9]+)?(E\+0[01])?)")
# A 1536-well grid is found whole, to be refused, and not read in part.
_COLUMNS = frozenset(range(1, 49))


class GridReader:
    """Reads grids anywhere on a sheet, below or beside each other."""

    def __init__(self, options: Options) -> None:
        """Take no options."""

    def grids(self, rows: Rows) -> list[Grid]:
        """Return the grids that hold readings."""
        return [
            grid
            for header, row in enumerate(rows)
            for columns in numbered_columns(row)
            for grid in _grids_below(rows, header, columns)
        ]


def numbered_columns(row: Sequence[str]) -> Iterator[dict[int, int]]:
    """Find each run of column numbers in a row, as the plate's column for each place in the row."""
    run: dict[int, int] = {}
    for place, cell in enumerate([*row, ""]):
        number = float(match[1].replace(",", ".")) if (match := _COLUMN.fullmatch(cell)) else 0
        if number in _COLUMNS:
            run[place] = int(number)
            continue
        if len(set(run.values())) > 1 and len(set(run.values())) > len(run) / 2:
            yield run
        run = {}


def _is_letter(cell: str) -> bool:
    return len(cell) == 1 and cell.isascii() and cell.isalpha()


def _grids_below(rows: Rows, header: int, columns: dict[int, int]) -> Iterator[Grid]:
    # R writes no corner cell, which leaves the header one cell to the left of its values.
    below = next((row for row in rows[header + 1 : header + 4] if any(row)), [])
    shift = int(0 in columns or _is_letter(pick(below, [min(columns)])[0]))
    places = [place + shift for place in columns]
    corner = rows[header][min(columns) - 1] if min(columns) else ""
    if _is_letter(corner):
        return
    title = corner.strip("<>") or title_above(rows, header, places[0] - 1, places[-1] + 1)
    if title.casefold() == "layout":
        return
    for lines in _lines(rows, header, places):
        cells = [cell for _, row in lines for cell in pick(row, places)]
        labels = {pick(row, [places[-1] + 1])[0] for _, row in lines}
        if holds_readings(cells):
            wells = [f"{letter}{number}" for letter, _ in lines for number in columns.values()]
            label = labels.pop() if len(labels) == 1 else ""
            yield Grid(title if len(label) < 2 else label, header, wells, [cells])


def _lines(rows: Rows, header: int, places: list[int]) -> list[list[tuple[str, Sequence[str]]]]:
    """Return each read's lettered rows. Gen5 interleaves reads, letters the first, and names each on the right."""
    width = max(place for place, cell in enumerate(rows[header]) if cell) + 1
    reads: dict[int, list[tuple[str, Sequence[str]]]] = defaultdict(list)
    letter, read = "", 0
    for number in range(header + 1, len(rows)):
        row = rows[number]
        first, *cells, label = pick(row, [places[0] - 1, *places, places[-1] + 1])
        if _is_letter(first):
            letter, read = first.upper(), 0
        elif not first and not any(cells):
            continue
        elif letter and label and not first:
            read += 1
        else:
            break
        if sum(map(is_number, row[width:])) > 2:
            raise InputError(
                f"row {number + 1} has more values than the grid has columns. "
                "Delete what is beside the grid, or save decimal commas with another separator."
            )
        reads[read].append((letter, row))
    return list(reads.values())
