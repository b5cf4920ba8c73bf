"""Brings other people's tables into the standard shape: a ``community`` column, then a column per response."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field, field_validator

from designer import limits
from designer.data.measurements import NO, YES
from designer.data.pool import Pool
from designer.data.settings import Settings
from designer.errors import InputError, listed, notify
from designer.files.strains import from_presence, named_strains, presence_columns, table_pool
from designer.files.tables import Table, TableLike, read_table


class Columns(Settings):
    """How to read a table that is not in the standard shape."""

    rename: dict[str, str] = Field(default_factory=dict)
    """New names for columns, such as `{"Experiment No." = "round"}`."""
    ignore: list[str] = Field(default_factory=list)
    """Columns to leave out; `*` stands for any text."""
    metadata: list[str] = Field(default_factory=list)
    """More columns that describe a well and are not responses."""
    abundance: str | None = None
    """The name of each strain's abundance column, such as `{} Fraction`. Default: the one pattern that fits all."""
    joiner: str = Field(default="+", min_length=1)
    """What joins the strains in the community column."""
    flag: str | None = None
    """A yes/no column that marks wells to leave out, such as contaminated ones."""
    long: tuple[str, str] | None = None
    """For a table with a row per value: the column that names the response, and the column with its value."""

    @field_validator("abundance")
    @classmethod
    def _has_place_for_strain(cls, pattern: str | None) -> str | None:
        if pattern is not None and pattern.count("{}") != 1:
            raise ValueError("write {} once, where the strain's name stands, such as '{} Fraction'")
        return pattern

    @property
    def header_names(self) -> list[str]:
        """Names by which the table's header can be found below a title."""
        return ["community", *self.rename, *(self.long or ())]


def standard_table(
    source: TableLike | Table | Sequence[str], columns: Columns, pool: Pool | None
) -> tuple[Table, Pool, dict[str, str]]:
    """Return the table in the standard shape, its pool, and what became of the columns that were changed.

    With a ``pool``, a table by well need not say what its communities are.
    """
    table = source if isinstance(source, Table) else read_table(source, columns.header_names)
    if not len(table):
        raise InputError(f"{table.source} has a header and no rows. Check that it is the right file.")
    table, meanings = _tidy(table, columns)
    if "community" in table:
        meanings[table.columns[table.index("community")]] = "community"
        blank = "" if "blank" in (pool or table) else "blank"
        cells = [
            "" if cell.casefold() == blank else cell.replace(columns.joiner, "+") for cell in table.text("community")
        ]
        table = table.having("community", cells)
        strains = list(pool.strains) if pool else named_strains(table, columns.abundance or "{}")
        pattern = columns.abundance or _shared_pattern(table, strains)
    else:
        presence = presence_columns(table, columns.metadata, pool)
        strains = list((pool or table_pool(table, presence)).strains)
        pattern = columns.abundance or _shared_pattern(table.without(*presence), strains)
        if presence:
            table = from_presence(table, presence, pattern)
        meanings |= dict.fromkeys(presence, "strain inoculated (0/1)")
    pool = pool or table_pool(table, strains)
    table, abundances = _name_abundances(table, pattern, pool)
    return table, pool, meanings | abundances


def _tidy(table: Table, columns: Columns) -> tuple[Table, dict[str, str]]:
    """Rename and drop columns and spread a long table; say what became of the columns that are gone."""
    names = list(table.columns)
    for old, new in columns.rename.items():
        names[table.index(old)] = new
    table = replace(table, columns=tuple(names))
    meanings = {old: f"renamed to {new}" for old, new in columns.rename.items()}
    for name in columns.metadata:
        table.index(name)
    for pattern in columns.ignore:
        wildcard = re.compile(".*".join(map(re.escape, pattern.split("*"))), re.IGNORECASE)
        dropped = [name for name in names if wildcard.fullmatch(name)] or [names[table.index(pattern)]]
        meanings |= dict.fromkeys(dropped, "ignored")
    _check_unnamed(table)
    table = table.without("", *(name for name, meaning in meanings.items() if meaning == "ignored"))
    if columns.flag:
        table = _with_flag(table, columns.flag)
        meanings[columns.flag] = "marks wells to leave out"
    return (_spread(table, *columns.long) if columns.long else table), meanings


def _check_unnamed(table: Table) -> None:
    """R and pandas write row labels as an unnamed first column; any other unnamed column is a mistake."""
    for place in (place for place, name in enumerate(table.columns) if not name):
        row = next((row for row, cells in enumerate(table.rows) if cells[place]), None)
        if row is not None and place:
            raise InputError(f"{table.where(row)}: column {place + 1} has a value and no name. Name it, or delete it.")
        notify(f"{table.source}: the first column has no name, so it is taken as row labels and not used.")


def _with_flag(table: Table, name: str) -> Table:
    """Turn the user's column into the standard ``excluded`` one. Any word but no marks a well, and is its reason."""
    cells = table.text(name)
    marks = {cell for cell in cells if cell and cell.casefold() not in (*NO, "na", "nan")}
    if all(cell in marks for cell in cells):
        raise InputError(f"{table.source}: '{name}' marks every well. Write no, 0 or nothing for a well to keep.")
    if words := sorted(mark for mark in marks if mark.casefold() not in YES):
        notify(
            f"{table.source}: wells with {listed(map(repr, words))} in '{name}' are left out, as those with yes are."
        )
    earlier = table.text("excluded") if "excluded" in table else [""] * len(table)
    reasons = [f"{name}: {cell}" if cell in marks else other for cell, other in zip(cells, earlier, strict=True)]
    return table.without(name).having("excluded", reasons)


def _spread(table: Table, names: str, values: str) -> Table:
    """Turn a row per value into a row per well; the remaining columns say which well a row belongs to."""
    # Read while they are one column, so that a bad value is refused by its own row.
    numbers = ["" if math.isnan(number) else repr(number) for number in table.numbers([values])[:, 0].tolist()]
    keys = table.without(names, values)
    responses: dict[str, str] = {}
    wells: dict[tuple[str, ...], tuple[int, dict[str, str]]] = {}
    for row, (key, response, value) in enumerate(zip(keys.rows, table.text(names), numbers, strict=True)):
        if not response:
            raise InputError(f"{table.where(row, names)} is empty. Say what the value is of, or delete the row.")
        found = wells.setdefault(tuple(key), (table.row_numbers[row], {}))[1]
        response = responses.setdefault(response.casefold(), response)
        if response in found:
            raise InputError(
                f"{table.where(row)}: a second value of '{response}' for the same {listed(keys.columns)}. "
                "Add a 'replicate' column that tells the wells apart."
            )
        found[response] = value
    limits.CELLS.check(len(wells) * len(responses), table.source)
    rows = [[*key, *(found.get(name, "") for name in responses.values())] for key, (_, found) in wells.items()]
    return Table(table.source, (*keys.columns, *responses.values()), rows, [number for number, _ in wells.values()])


def _shared_pattern(table: Table, strains: Sequence[str]) -> str:
    """Find the pattern, such as ``{} Fraction``, by which most strains have a column, if none has its own name."""
    names = {name.casefold() for name in table.columns}
    if any(strain.casefold() in names for strain in strains):
        return "{}"
    uses = Counter(
        pattern
        for strain in strains
        for whole_word in [re.compile(rf"(?<![a-z0-9]){re.escape(strain)}(?![a-z0-9])", re.IGNORECASE)]
        for pattern in {whole_word.sub("{}", name, count=1) for name in table.columns if whole_word.search(name)}
    )
    patterns = [pattern for pattern, count in uses.items() if count > max(1, len(strains) / 2)]
    if len(patterns) > 1:
        raise InputError(
            f"{table.source} has several columns per strain: {listed(map(repr, patterns))}. "
            "Choose the abundances with --abundance PATTERN, and leave the others out with --ignore."
        )
    if patterns:
        notify(f"{table.source}: the columns named like '{patterns[0]}' are taken as the strains' abundances.")
    return patterns[0] if patterns else "{}"


def _name_abundances(table: Table, pattern: str, pool: Pool) -> tuple[Table, dict[str, str]]:
    """Call each abundance column by its strain, and drop those of organisms outside the pool."""
    shape = re.compile("(.+)".join(map(re.escape, pattern.split("{}", 1))), re.IGNORECASE)
    matched = {name: match[1] for name in table.columns if (match := shape.fullmatch(name))}
    strains = {name: pool.strains[pool.index(strain)] for name, strain in matched.items() if strain in pool}
    meanings = dict.fromkeys(strains, "abundance")
    if pattern != "{}":
        if not strains:
            raise InputError(f"{table.source} has no column like '{pattern}'. Check the pattern.")
        outside = [name for name in matched if name not in strains]
        shadowed = [name for name in table.columns if name in pool]
        meanings |= dict.fromkeys(outside, "ignored: not a strain of the pool") | dict.fromkeys(shadowed, "ignored")
        table = table.without(*outside, *shadowed)
    return replace(table, columns=tuple(strains.get(name, name) for name in table.columns)), meanings
