"""Tables with a column per well, and a row per read."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from designer.plugin import Grid, InputError, Options, Rows, as_well, is_reading
from designer_instruments.readers.cells import holds_readings, hours, is_time_label, pick, title_above


class WellColumnsReader:
    """Reads a kinetic run where there is a time column, and otherwise a grid per row."""

    def __init__(self, options: Options) -> None:
        """Take no options."""

    def grids(self, rows: Rows) -> list[Grid]:
        """Return the tables found, joining the blocks into which a wide plate's run is cut."""
        grids: list[Grid] = []
        for header, row in enumerate(rows):
            for grid in _grids_below(rows, header, wells) if (wells := well_columns(row)) else ():
                if grids and _continues(grids[-1], grid):
                    reads = [[*left, *right] for left, right in zip(grids[-1].reads, grid.reads, strict=True)]
                    grids[-1] = replace(grids[-1], wells=[*grids[-1].wells, *grid.wells], reads=reads)
                else:
                    grids.append(grid)
        return grids


def well_columns(row: Sequence[str]) -> dict[int, str]:
    """Return the well at each place of a header that is mostly wells; nothing for any other row."""
    wells = {place: well for place, cell in enumerate(row) if cell[:1].isalpha() and (well := as_well(cell))}
    is_header = len(set(wells.values())) > 1 and 2 * len(wells) >= sum(map(bool, row))
    return wells if is_header else {}


def _continues(grid: Grid, block: Grid) -> bool:
    same_run = bool(block.hours) and block.hours == grid.hours and block.name in ("", grid.name)
    return same_run and set(block.wells).isdisjoint(grid.wells)


def _grids_below(rows: Rows, header: int, wells: dict[int, str]) -> Iterator[Grid]:
    clock = next((place for place, cell in enumerate(rows[header]) if is_time_label(cell)), None)
    reads, times = [], []
    for number in range(header + 1, len(rows)):
        row, cells = rows[number], pick(rows[number], wells)
        time = None if clock is None else hours(pick(row, [clock])[0], rows[header][clock])
        if not any(cells) and (time is not None or not any(row)):
            continue
        if time is not None:
            if any(map(is_reading, row[len(rows[header]) :])):
                raise InputError(f"row {number + 1} has more values than there are wells. Check the separator.")
            reads.append(cells)
            times.append(time)
        elif not holds_readings(cells):
            break
        elif clock is None:
            yield Grid(" ".join(filter(None, row[: min(wells)])), header, list(wells.values()), [cells])
        elif reads and not any(rows[number - 1]):
            break
        else:
            raise InputError(f"row {number + 1}: '{pick(row, [clock])[0]}' is not a time. Write it like 26:15:00.")
    if reads:
        yield Grid(title_above(rows, header), header, list(wells.values()), reads, times)
