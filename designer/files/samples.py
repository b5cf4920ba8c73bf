"""Sample tables, QIIME 2 metadata included, with times as numbers or dates."""

import re
from collections.abc import Collection

import numpy as np

from designer.data.arrays import Floats
from designer.errors import InputError, listed
from designer.files.numbers import is_number, parse_numbers
from designer.files.tables import Table, TableLike, read_table

_IDS = ("sample", "sample-id", "sample_id", "sample id", "sampleid", "#sampleid", "#sample id", "sample_name", "id")
_DAY_AND_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)(\s.*)?")
_WHOLE_DATE = re.compile(r"\d{4}\W?\d\d?\W?\d\d?.*|(?=.*[a-z]{3})\D*\d+\D+\d+.*", re.IGNORECASE)
_LABELLED = re.compile(r"([a-z]+)[ _]?(-?[\d.,]+)", re.IGNORECASE)


def read_samples(source: TableLike) -> Table:
    """Read a sample table without its comments and its ``#q2:types`` row."""
    table = read_table(source, (*_IDS, "subject", "time"))
    return table.select(place for place, row in enumerate(table.rows) if not row[0].startswith("#"))


def sample_ids(table: Table, known: Collection[str]) -> list[str]:
    """Return the column of IDs: of those with a usual name, and the first, the one that holds most of ``known``."""
    candidates = [table.text(name) for name in _IDS if name in table] + [[row[0] for row in table.rows]]
    return max(candidates, key=lambda ids: len(set(ids).intersection(known)))


def filled(table: Table, name: str) -> list[str]:
    """Return a column that may have no empty cell."""
    cells = table.text(name)
    if "" in cells:
        raise InputError(f"{table.where(cells.index(''), name)} is empty. Fill it in, or delete the row.")
    return cells


def read_times(table: Table, name: str) -> tuple[Floats, bool]:
    """Return a column of times, and whether they were dates, which become days since 1970."""
    cells = filled(table, name)
    labelled = [match for cell in cells if (match := _LABELLED.fullmatch(cell))]
    if len(labelled) == len(cells):  # Day 3, T3
        if len(units := {match[1].casefold() for match in labelled}) > 1:
            raise InputError(f"{table.source}, column '{name}' mixes {listed(sorted(units))}. Use one unit of time.")
        if all(match[2].startswith("-") for match in labelled):
            raise InputError(
                f"{table.where(0, name)}: the '-' in '{cells[0]}' could be a hyphen or a minus. Write plain numbers."
            )
        cells = [match[2] for match in labelled]
    compact_dates = all(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", cell) for cell in cells)
    if compact_dates or 2 * sum(map(is_number, cells)) < len(cells):
        times, dated = _days(cells, f"{table.source}, column '{name}'"), True
    else:
        times, dated = parse_numbers(cells, lambda row: table.where(row, name)), False
    if np.isnan(times).any():
        row = int(np.isnan(times).argmax())
        raise InputError(f"{table.where(row, name)}: '{cells[row]}' is not a time. Write a number, or like 2024-01-31.")
    return times, dated


def _days(cells: list[str], where: str) -> Floats:
    import pandas as pd

    matches = [match for cell in cells if (match := _DAY_AND_MONTH.fullmatch(cell))]
    day_first = any(int(match[1]) > 12 or match[2] == "." for match in matches)
    month_first = any(int(match[3]) > 12 for match in matches)
    unclear = next((match[0] for match in matches if int(match[1]) != int(match[3])), None)
    if day_first == month_first and unclear:
        raise InputError(f"{where}: '{unclear}' could have the day or the month first. Write dates like 2024-01-31.")

    def unambiguous(cell: str) -> str | None:
        if not (match := _DAY_AND_MONTH.fullmatch(cell)):
            return cell if _WHOLE_DATE.fullmatch(cell) else None
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        century = "" if len(match[4]) == 4 else "19" if match[4] > "68" else "20"
        return f"{century}{match[4]}-{month:0>2}-{day:0>2}{match[5] or ''}"

    dates = pd.to_datetime(pd.Series(map(unambiguous, cells)), format="mixed", errors="coerce", utc=True)
    return np.asarray((dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1), dtype=np.float64)
