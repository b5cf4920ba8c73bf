"""Measurement tables: which column is what, and the wells that they hold."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from designer import limits
from designer.data.arrays import Bools, Floats
from designer.data.measurements import Measurements, Texts
from designer.data.plates import as_well
from designer.data.pool import METADATA, Pool, check_name
from designer.errors import InputError, blaming, listed, notify, suggest
from designer.files.columns import Columns, standard_table
from designer.files.numbers import is_reading
from designer.files.output import column_rows
from designer.files.tables import Table, TableLike
from designer.files.time_courses import keep_last_time


@dataclass(frozen=True)
class Imported:
    """A table's wells, and how each of its columns was read."""

    measurements: Measurements
    meanings: dict[str, str]


def read_measurements(source: TableLike, columns: Columns | None = None, pool: Pool | None = None) -> Imported:
    """Read a measurement table. Without ``pool``, the strains are those that the table names."""
    columns = columns or Columns()
    table, pool, meanings = standard_table(source, columns, pool)
    measurements = table_measurements(table, pool, table.communities(pool), columns.metadata)
    measurements = keep_last_time(measurements, table.source, columns.metadata)
    meanings |= dict.fromkeys(measurements.functions, "function")
    meanings = {name: "metadata" for name in table.columns if name not in (*pool.strains, "community")} | meanings
    meanings = {name: meaning for name, meaning in meanings.items() if name != "excluded" or not columns.flag}
    unnamed = ~measurements.communities.any(axis=1) & measurements.has_reading
    unnamed &= np.array([role.casefold() != "blank" for role in measurements.text("role")], dtype=bool)
    if unnamed.any():
        notify(f"{table.where(int(unnamed.argmax()))}: rows with no community are taken as blanks, and not fitted.")
    wells = [as_well(cell) or cell for cell in measurements.text("well")]
    labels = [cells for name, cells in measurements.metadata.items() if name not in ("well", "role", "notes")]
    refuse_repeated_wells(table, wells, *labels)
    return Imported(measurements, meanings)


def table_measurements(table: Table, pool: Pool, communities: Bools, metadata: Sequence[str] = ()) -> Measurements:
    """Read the values of a table whose rows hold ``communities``."""
    limits.WELLS.check(len(table), table.source)
    described = {name.casefold(): name for name in (*_text_columns(table, pool, metadata), *metadata, *METADATA)}
    labels = {described[name.casefold()]: name for name in table.columns if name.casefold() in described}
    rest = [name for name in table.columns if name.casefold() not in (*described, "community")]
    strains, functions = [name for name in rest if name in pool], [name for name in rest if name not in pool]
    _check_functions(table, functions, pool if strains else None)

    depth = [labels.pop("reads")] if "reads" in labels else []
    values = table.numbers([*strains, *depth, *functions])
    counts = values[:, : len(strains) + len(depth)]
    if (counts < 0).any():
        row, column = np.argwhere(counts < 0)[0]
        raise InputError(
            f"{table.where(row, [*strains, *depth][column])}: {counts[row, column]:g} is negative, which an amount "
            "cannot be. Write 0 for none found, or leave the cell empty if it was not measured."
        )
    wells = Measurements.unread(pool, communities, [table.where(row) for row in range(len(table))])
    wells.abundances[:, [pool.index(name) for name in strains]] = values[:, : len(strains)]
    reads: Floats = values[:, len(strains)] if depth else wells.reads
    texts = {key: np.array(table.text(name), dtype=object) for key, name in labels.items()}
    for key in {"plate", "round", "replicate"} & set(texts):
        # pandas writes whole numbers as 2.0 in a column that has ever had a gap.
        texts[key] = np.array([re.sub(r"^(\d+)[.,]0$", r"\1", cell) for cell in texts[key]], dtype=object)
    return replace(
        wells, reads=reads, functions=dict(zip(functions, values[:, counts.shape[1] :].T, strict=True)), metadata=texts
    )


def _text_columns(table: Table, pool: Pool, metadata: Sequence[str]) -> list[str]:
    """List the columns that only hold words. Cells such as ``12 mM`` are measurements gone wrong, not words."""
    known = {name.casefold() for name in (*METADATA, *metadata, "community")}
    names = []
    for name in table.columns:
        if name.casefold() not in known and name not in pool:
            cells = [cell for cell in dict.fromkeys(table.text(name)) if cell]
            if any(map(_is_word, cells)) and all(_is_word(cell) or cell.upper() == "NA" for cell in cells):
                names.append(name)
    if names:
        notify(f"{table.source}: columns of text are kept as metadata, and not fitted: {listed(map(repr, names))}.")
    return names


def _is_word(cell: str) -> bool:
    return cell[0].isalpha() and not is_reading(cell)


def _check_functions(table: Table, functions: list[str], pool: Pool | None) -> None:
    limits.FUNCTIONS.check(len(functions), table.source)
    lacking = [strain for strain in pool.strains if strain not in table] if pool else []
    for name in functions:
        with blaming(table.source):
            check_name(name, "function")
        if pool and (bare := unicodedata.normalize("NFKC", name).strip(".,;:*'\"")) in pool:
            raise InputError(f"{table.source}: {name!r} is nearly the strain '{bare}'. Correct it, or rename it.")
        filled = [(row, cell) for row, cell in enumerate(table.text(name)) if cell]
        if filled and not any(is_reading(cell) for _, cell in filled):
            raise InputError(
                f"{table.where(filled[0][0], name)}: the column holds text, such as {filled[0][1][:40]!r}. "
                f"If it describes the wells, keep it with --metadata '{name}'; otherwise write plain numbers."
            )
        if len(name) > 2 and (hint := suggest(name, lacking)).startswith("Did"):
            notify(f"{table.source}: the column '{name}' is no strain of the pool, so it is a function. {hint}")


def refuse_repeated_wells(table: Table, wells: Sequence[str], *labels: Texts) -> None:
    """Refuse a table that gives a well twice with the same ``labels``, such as its plate."""
    first: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(zip(wells, *labels, strict=True)):
        if key[0] and first.setdefault(key, row) != row:
            raise InputError(
                f"{table.where(row)}: well {key[0]} is also in row {table.row_numbers[first[key]]}. "
                "Keep one of them, or add a 'plate' column if they are from different plates."
            )


def measurement_rows(measurements: Measurements) -> list[Sequence[object]]:
    """Return the header and rows of a measurement table, without the columns that are wholly empty."""
    columns: dict[str, list[object]] = {"community": list(measurements.pool.names(measurements.communities))}
    if measurements.has_abundances:
        columns |= dict(zip(measurements.pool.strains, measurements.abundances.T.tolist(), strict=True))
    columns |= {name: values.tolist() for name, values in measurements.functions.items()}
    if not np.isnan(measurements.reads).all():
        columns["reads"] = measurements.reads.tolist()
    columns |= {name: values.tolist() for name, values in measurements.metadata.items() if any(values)}
    return column_rows(columns)
