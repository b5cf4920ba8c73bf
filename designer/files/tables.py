"""The one table reader: a header and rows of text, from a file or a DataFrame."""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeAlias, Union

import numpy as np

from designer.data.arrays import Bools, Floats
from designer.data.plates import as_well
from designer.data.pool import FORMULA_STARTS, Pool
from designer.errors import InputError, listed, suggest
from designer.files.numbers import parse_numbers
from designer.files.sheets import PathLike, Sheet, cell_text, read_sheets

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = Union[PathLike, "pd.DataFrame"]
_HEADER_WITHIN = 200


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


@dataclass(frozen=True)
class Table:
    """Text cells under a header. Columns are found whatever their letter case; an unnamed column's name is ``""``."""

    source: str
    columns: tuple[str, ...]
    rows: list[list[str]]
    row_numbers: list[int]

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return _key(name) in self._places

    @cached_property
    def _places(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for place, column in enumerate(self.columns):
            places.setdefault(_key(column), []).append(place)
        return places

    def index(self, name: str) -> int:
        """Return the position of the one column called ``name``."""
        places = self._places.get(_key(name))
        if not places:
            raise InputError(f"{self.source} has no column '{name}'. {suggest(name, filter(None, self.columns))}")
        if len(places) > 1:
            raise InputError(f"{self.source} has {len(places)} columns called '{name}'. Rename or delete all but one.")
        return places[0]

    def where(self, row: int, column: str | None = None) -> str:
        """Name a row, or a cell, as the user's spreadsheet numbers it."""
        return f"{self.source}, row {self.row_numbers[row]}" + (f", column '{column}'" if column else "")

    def select(self, rows: Iterable[int]) -> Self:
        """Return some rows, which keep their numbers."""
        kept = list(rows)
        return replace(self, rows=[self.rows[row] for row in kept], row_numbers=[self.row_numbers[row] for row in kept])

    def without(self, *names: str) -> Self:
        """Return the table without the columns so named, if it has any."""
        unwanted = set(map(_key, names))
        kept = [place for place, name in enumerate(self.columns) if _key(name) not in unwanted]
        if len(kept) == len(self.columns):
            return self
        rows = [[row[place] for place in kept] for row in self.rows]
        return replace(self, columns=tuple(self.columns[place] for place in kept), rows=rows)

    def having(self, name: str, cells: Sequence[str]) -> Self:
        """Return the table with ``cells`` as its first column, in place of any other of that name."""
        rest = self.without(name)
        rows = [[cell, *row] for cell, row in zip(cells, rest.rows, strict=True)]
        return replace(self, columns=(name, *rest.columns), rows=rows)

    def text(self, name: str) -> list[str]:
        """Return a column as text, without the apostrophe that keeps a spreadsheet from running a cell."""
        place = self.index(name)
        cells = (row[place] for row in self.rows)
        return [cell[1:] if cell[:1] == "'" and cell[1:2] in FORMULA_STARTS else cell for cell in cells]

    def numbers(self, names: Sequence[str]) -> Floats:
        """Return (rows, names) numbers, NaN where there is none. Ask for all numeric columns at once."""
        places = [self.index(name) for name in names]
        cells = [row[place] for row in self.rows for place in places]
        values = parse_numbers(cells, lambda cell: self.where(cell // len(names), names[cell % len(names)]), len(names))
        return values.reshape(len(self), len(names))

    def wells(self, name: str = "well") -> list[str]:
        """Return a column of wells as ``A1``, however they were padded."""
        wells = []
        for row, cell in enumerate(self.text(name)):
            if (well := as_well(cell)) is None:
                raise InputError(f"{self.where(row)}: '{cell}' is not a well. Write it like A1 or H12.")
            wells.append(well)
        return wells

    def communities(self, pool: Pool, name: str = "community") -> Bools:
        """Return a column of ``A+B+C`` names as a (rows, strains) matrix."""
        cells = self.text(name)
        known = {}
        for cell in dict.fromkeys(cells):
            try:
                known[cell] = pool.community(cell)
            except InputError as error:
                raise InputError(f"{self.where(cells.index(cell))}: {error}") from None
        return np.array([known[cell] for cell in cells], dtype=bool).reshape(len(self), len(pool))


def table_name(source: TableLike) -> str:
    """Name a file or a DataFrame in messages."""
    return str(source) if isinstance(source, str | os.PathLike) else "the DataFrame"


def read_table(source: TableLike | Sequence[str], expect: Collection[str] = ()) -> Table:
    """Read a CSV, TSV, workbook or DataFrame, skipping titles, empty rows and empty columns.

    A list is a column of communities.
    The header is the first row to hold one of the ``expect`` names, or else the first that spans the table.
    """
    return find_table(read_sheets(source), expect) if isinstance(source, str | os.PathLike) else _from_frame(source)


def as_sheets(source: TableLike) -> list[Sheet]:
    """Read a file's sheets, or a DataFrame as the sheet that it would be saved as."""
    if isinstance(source, str | os.PathLike):
        return read_sheets(source)
    # Row letters or names in the index are part of the table; row numbers are not.
    labelled = source.index.name is None and source.index.nlevels == 1 and source.index.dtype.kind == "O"
    table = _from_frame(source.rename_axis("") if labelled else source)
    return [Sheet(table.source, "", [list(table.columns), *table.rows])]


def _from_frame(frame: "pd.DataFrame | Sequence[str]") -> Table:
    import pandas as pd

    if not isinstance(frame, pd.DataFrame):
        names = [[cell_text(name)] for name in frame]
        return Table("the list", ("community",), names, list(range(len(names))))
    if any(name is not None for name in frame.index.names):
        frame = frame.reset_index()
    cells = frame.astype(object).where(frame.notna(), "").to_numpy().tolist()
    rows = [[cell_text(cell) for cell in row] for row in cells]
    return Table(table_name(frame), tuple(map(cell_text, frame.columns)), rows, list(range(len(rows))))


def find_table(sheets: Sequence[Sheet], expect: Collection[str] = ()) -> Table:
    """Pick the table out of a file's sheets."""
    filled = [sheet for sheet in sheets if any(map(any, sheet.rows))]
    if not filled:
        raise InputError(f"{sheets[0].source if sheets else 'The file'} is empty. Check that it is the right file.")
    headed = [(sheet, row) for sheet in filled if (row := named_header(sheet, expect)) is not None]
    found = headed or [(sheet, _spanning_header(sheet)) for sheet in filled]
    if len(found) > 1:
        names = listed(f"'{sheet.name}'" for sheet, _ in found)
        raise InputError(
            f"{filled[0].source} has a table on several sheets ({names}). Save the one you mean by itself."
        )
    return table_below(*found[0])


def named_header(sheet: Sheet, expect: Collection[str]) -> int | None:
    """Find the header by name. A line such as ``Plate: 3`` above it can hold one too, so the widest wins."""
    top, wanted = sheet.rows[:_HEADER_WITHIN], set(map(_key, expect))
    spellings = {cell for cell in set().union(*top) if _key(cell) in wanted}
    named = [place for place, row in enumerate(top) if not spellings.isdisjoint(row)]
    return max(named, key=lambda place: sum(map(bool, top[place])), default=None)


def _spanning_header(sheet: Sheet) -> int:
    widths = [sum(map(bool, row)) for row in sheet.rows[:_HEADER_WITHIN]]
    # A header may leave its corner cell empty.
    least = max(max(widths) - 1, min(max(widths), 2))
    return next(place for place, width in enumerate(widths) if width >= least)


def table_below(sheet: Sheet, header: int) -> Table:
    """Return the table whose header is ``sheet.rows[header]``."""
    names = sheet.rows[header]
    numbered = [(number, row) for number, row in enumerate(sheet.rows, 1) if number > header + 1 and any(row)]
    numbered = [(number, row) for number, row in numbered if row != names]
    for number, row in numbered:
        if any(row[len(names) :]):
            raise InputError(
                f"{sheet.source}, row {number} has more cells than the header in row {header + 1}. "
                "Name every column, and put quotes around cells that hold the separator, such as decimal commas."
            )
    rows = [row + [""] * (len(names) - len(row)) for _, row in numbered]
    used = [place for place, name in enumerate(names) if name or any(row[place] for row in rows)]
    if any(len(row) > len(used) for row in rows):
        rows = [[row[place] for place in used] for row in rows]
    return Table(sheet.source, tuple(names[place] for place in used), rows, [number for number, _ in numbered])
