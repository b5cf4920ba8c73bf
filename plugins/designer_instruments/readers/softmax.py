"""SoftMax Pro's text export, whose grids have no row letters."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from designer.plugin import SHAPES, Grid, InputError, Options, Rows, well_name
from designer_instruments.readers.cells import hours, pick, runs
from designer_instruments.readers.grid import numbered_columns
from designer_instruments.readers.well_columns import well_columns

_HEIGHTS = {columns: rows for rows, columns in SHAPES.values()}
# Each read is its time's cell, and a cell per well.
_Reads = list[tuple[str, list[str]]]


class SoftMaxReader:
    """Reads the ``Plate:`` blocks. The ``Group:`` blocks only hold what was calculated from them."""

    def __init__(self, options: Options) -> None:
        """Take no options."""

    def claims(self, rows: Rows) -> bool:
        """Say whether the sheet has a plate block."""
        return any(map(_opens_plate, rows))

    def grids(self, rows: Rows) -> list[Grid]:
        """Return a grid per plate and wavelength, and one for a plate's reduced values."""
        return [grid for start, row in enumerate(rows) if _opens_plate(row) for grid in _plate(rows, start)]


def _opens_plate(row: Sequence[str]) -> bool:
    return "Plate:" in row[:3] and not {"PlateFormat", "TimeFormat"}.isdisjoint(row)


def _plate(rows: Rows, start: int) -> Iterator[Grid]:
    margin = rows[start].index("Plate:")
    fields = rows[start][margin:]
    if {"Endpoint", "Kinetic"}.isdisjoint(fields):
        raise InputError(f"row {start + 1}: the plate is neither an endpoint nor a kinetic read. Export one of those.")
    end = next((row for row in range(start, len(rows)) if "~End" in rows[row][:3]), None)
    if end is None:
        raise InputError(f"row {start + 1}: the plate has no '~End', so the file is cut short. Export it again.")
    by_well = "TimeFormat" in fields
    headers = [row for row in range(start + 1, end) if _is_header(rows[row][margin:], by_well)]
    for header, stop in pairwise([*headers, end]):
        section = [row[margin:] for row in rows[header:stop]]
        raw = section[0][1].casefold().startswith("temp")
        kinetic = raw and "Kinetic" in fields
        found = list(_by_well(section, kinetic) if by_well else _by_position(section, header))
        labels = _wavelengths(fields, len(found)) if raw else ["reduced"] * len(found)
        for label, (wells, reads) in zip(labels, found, strict=True):
            times = [_time(time, header) for time, _ in reads] if kinetic else []
            yield Grid(f"{fields[1]} {label}".strip(), header, wells, [cells for _, cells in reads], times)


def _is_header(row: Sequence[str], by_well: bool) -> bool:
    if by_well:
        return bool(well_columns(row))
    columns = next(numbered_columns(row[2:]), {})
    return len(columns) in _HEIGHTS and all(number == place + 1 for place, number in columns.items())


def _wavelengths(fields: Sequence[str], count: int) -> list[str]:
    """Find the wavelengths, which follow their count at a place that depends on the read mode."""
    for stated, names in pairwise(fields[14:17]):
        if stated == str(count) and len(names.split()) == count:
            return names.split()
    return [""] * count


def _time(text: str, header: int) -> float:
    time = hours(f"0:{text.zfill(5)}" if text.count(":") == 1 else text)
    if time is None:
        raise InputError(f"below row {header + 1}, '{text}' is not a time. Export the plate again.")
    return time


def _by_well(section: Rows, kinetic: bool) -> Iterator[tuple[list[str], _Reads]]:
    """Read a column per well; wavelengths follow one another."""
    wells = well_columns(section[0])
    reads = [(row[0], cells) for row in section[1:] if any(cells := pick(row, wells))]
    for run in runs([_time(time, 0) if kinetic else 0 for time, _ in reads]):
        yield list(wells.values()), reads[run]


def _by_position(section: Rows, header: int) -> Iterator[tuple[list[str], _Reads]]:
    """Read plate-shaped blocks; wavelengths lie side by side, and times follow one another."""
    blocks = [[place + 2 for place in columns] for columns in numbered_columns(section[0][2:])]
    height, width = _HEIGHTS[len(blocks[0])], len(blocks[0])
    # Only row A carries the time and the temperature.
    starts = [row for row in range(1, len(section)) if any(section[row][:2])] or [1]
    inside = {row for start in starts for row in range(start, start + height)}
    outside = [row for row in range(1, len(section)) if row not in inside and any(section[row])]
    if outside or len(inside) < height * len(starts) or max(inside) >= len(section):
        raise InputError(
            f"below row {header + 1}, a read does not have {height} rows, and they have no letters to place them by. "
            "Export the plate again, and do not add or delete rows."
        )
    wells = [well_name(row, column) for row in range(height) for column in range(width)]
    for places in blocks:
        plates = [section[start : start + height] for start in starts]
        reads = [(pick(plate[0], [0])[0], [cell for row in plate for cell in pick(row, places)]) for plate in plates]
        if filled := [(time, cells) for time, cells in reads if any(cells)]:
            yield wells, filled
