"""Tables with a row per well."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from designer.plugin import Grid, InputError, Options, Rows, as_well, is_number
from designer_instruments.readers.cells import holds_readings, hours, is_time_label, pick, runs, title_above
from designer_instruments.readers.well_columns import well_columns

_NOT_A_READING = re.compile(
    r"(well )?(row|col|column)|plate|round|passage|replicate|count|conc/dil"
    r"|sd|st(d|d?\.? ?dev.*)|cv\b.*|temp(\b|erature).*",
    re.IGNORECASE,
)
_WELL_WITHIN = 12
_HEADER_ROWS = 3


class WellListReader:
    """Reads a grid per column of values, or a kinetic run where the columns or the rows have times."""

    def __init__(self, options: Options) -> None:
        """Take no options."""

    def grids(self, rows: Rows) -> list[Grid]:
        """Return the grids of every list on the sheet."""
        rows = _with_whole_wells(rows)
        grids: list[Grid] = []
        start = 0
        while start < len(rows):
            end = start + 1
            places = [place for place, cell in enumerate(rows[start][:_WELL_WITHIN]) if as_well(cell)]
            if places and (len(places) < 3 or not well_columns(rows[start])):
                above = [row for row in range(max(start - 2 * _HEADER_ROWS, 0), start) if any(rows[row])]
                names = rows[above[-1]] if above else []
                place = max(places, key=lambda place: "well" in pick(names, [place])[0].casefold())
                while end < len(rows) and (not any(rows[end]) or as_well(pick(rows[end], [place])[0])):
                    end += 1
                grids += _grids(rows, above[-_HEADER_ROWS:], range(start, end), place)
            start = end
        return grids


def _with_whole_wells(rows: Rows) -> Rows:
    """Join wells that are given as a row and a column, as BMG's tables give them."""
    joined, pair = [], None
    for row in rows:
        names = [cell.casefold().removeprefix("well").strip() for cell in row[:_WELL_WITHIN]]
        if "row" in names and (column := next((name for name in names if name in ("col", "column")), None)):
            pair = names.index("row"), names.index(column)
        elif pair and (well := as_well("".join(pick(row, pair)))):
            row = [*row[: pair[0]], well, *row[pair[0] + 1 :]]
        joined.append(row)
    return joined


def _grids(rows: Rows, above: list[int], body: range, place: int) -> list[Grid]:
    lines = [rows[row] for row in body if any(rows[row])]
    columns = list(zip_longest(*lines, fillvalue=""))
    values = [index for index, column in enumerate(columns) if index != place and holds_readings(column)]
    named = [row for row in above if "well" in pick(rows[row], [place])[0].casefold()]
    header = (named or above or [body.start])[-1]
    names = pick(rows[header] if above else [], range(len(columns)))
    if not values or (len(lines) == 1 and "well" not in names[place].casefold()):
        return []
    if body.stop < len(rows) and any(rows[body.stop - 1]) and any(map(is_number, pick(rows[body.stop], values))):
        raise InputError(
            f"row {body.stop + 1}: '{pick(rows[body.stop], [place])[0]}' is not a well. "
            "Write it like A1, or delete the row."
        )
    if kinetic := list(_timed_columns(rows, above, columns, place, values)):
        return kinetic
    values = [index for index in values if not (_NOT_A_READING.fullmatch(names[index]) or is_time_label(names[index]))]
    if "Count" in names:
        # Gen5 follows a list's values with statistics of each group of wells.
        values = [index for index in values if index < names.index("Count")] or values
    clock = next((index for index, name in enumerate(names) if is_time_label(name)), None)
    if clock is not None and len(set(columns[place])) < len(lines):
        times = [hours(cell, names[clock]) for cell in columns[clock]]
        return [_timed_rows(names[index], header, columns[place], times, columns[index]) for index in values]
    return [Grid(names[index], header, columns[place], [columns[index]]) for index in values]


def _timed_columns(
    rows: Rows, above: list[int], columns: Sequence[Sequence[str]], place: int, values: list[int]
) -> Iterator[Grid]:
    """Read a column per time, when one of the rows above the wells holds the times."""
    for header in above:
        label = next(filter(is_time_label, rows[header]), None)
        cells = zip(values, pick(rows[header], values), strict=True)
        timed = {index: time for index, cell in cells if (time := hours(cell, label)) is not None}
        if len(timed) > max(1, len(values) / 2):
            for run in runs(list(timed.values())):
                chosen = list(timed)[run]
                name = pick(rows[header - 1], chosen)[0] if header else ""
                name = title_above(rows, above[0]) if is_number(name) else name
                yield Grid(name, header, columns[place], [columns[index] for index in chosen], [*timed.values()][run])
            return


def _timed_rows(name: str, header: int, wells: Sequence[str], times: list[float | None], cells: Sequence[str]) -> Grid:
    """Read a row per well and time."""
    found = {(well, time): cell for well, time, cell in zip(wells, times, cells, strict=True) if time is not None}
    distinct, order = list(dict.fromkeys(wells)), sorted({time for _, time in found})
    if len(found) < len(wells) or len(distinct) * len(order) > 2 * len(found):
        raise InputError(f"below row {header + 1}, the wells do not share their times. Give each well each time once.")
    return Grid(name, header, distinct, [[found.get((well, time), "") for well in distinct] for time in order], order)
