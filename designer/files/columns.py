"""Brings other people's tables into the standard shape: a ``community`` column, then a column per response."""

import re
from collections import Counter
from dataclasses import replace
from fnmatch import fnmatchcase
from itertools import compress

from pydantic import Field, field_validator

from designer.data.pool import METADATA, Pool, split_community
from designer.data.settings import Settings
from designer.errors import InputError, listed, notify
from designer.files.tables import Table, TableLike, read_table

_YES, _NO = {"1", "1.0", "1,0", "true", "yes", "y", "x"}, {"0", "0.0", "0,0", "false", "no", "n"}
_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "grand total"}


class Columns(Settings):
    """How to read a table that is not in the standard shape."""

    rename: dict[str, str] = Field(default_factory=dict)
    """New names for columns, such as `{"Experiment No." = "round"}`."""
    ignore: list[str] = Field(default_factory=list)
    """Columns to leave out; `*` stands for any text."""
    metadata: list[str] = Field(default_factory=list)
    """More columns that describe a well and are not responses."""
    abundance: str = "{}"
    """The name of each strain's abundance column, with `{}` for the strain, such as `{} Fraction`."""
    joiner: str = Field(default="+", min_length=1)
    """What joins the strains in the community column."""
    flag: str | None = None
    """A yes/no column that marks wells to leave out, such as contaminated ones."""
    long: tuple[str, str] | None = None
    """For a table with a row per value: the column that names the response, and the column with its value."""

    @field_validator("abundance")
    @classmethod
    def _has_place_for_strain(cls, pattern: str) -> str:
        if pattern.count("{}") != 1:
            raise ValueError("write {} once, where the strain's name stands, such as '{} Fraction'")
        return pattern


def standard_table(source: TableLike, columns: Columns, pool: Pool | None) -> tuple[Table, Pool, dict[str, str]]:
    """Return the table in the standard shape, its pool, and what each of the user's columns was taken for."""
    table = read_table(source, ["community", *columns.rename, *(columns.long or ())])
    table, meanings = tidy_columns(table, columns)
    if "community" in table:
        table = _rejoined(table, columns.joiner)
        meanings[table.columns[table.index("community")]] = "community"
    else:
        table, presence = _community_from_presence(table, columns, pool)
        meanings |= dict.fromkeys(presence, "strain inoculated (0/1)")
        pool = pool or _pool(table, presence)
    if not len(table):
        raise InputError(f"{table.source} has a header and no rows. Check that it is the right file.")
    pool = pool or _pool(table, _named_strains(table, columns))
    table, abundances = name_abundances(table, columns, pool)
    meanings |= abundances
    described = {name.casefold() for name in (*METADATA, *columns.metadata)}
    for name in table.columns:
        if name.casefold() in described:
            meanings.setdefault(name, "metadata")
        elif name not in pool and name.casefold() != "community":
            meanings.setdefault(name, "function")
    return table, pool, meanings


def tidy_columns(table: Table, columns: Columns) -> tuple[Table, dict[str, str]]:
    """Rename and drop columns and spread a long table; say what became of the columns that are gone."""
    for name in (*columns.metadata, *filter(None, [columns.flag])):
        if name.casefold() not in map(str.casefold, columns.rename.values()):
            table.index(name)
    names = list(table.columns)
    for old, new in columns.rename.items():
        names[table.index(old)] = new
    meanings = {old: f"renamed to {new}" for old, new in columns.rename.items()}
    dropped = [name for name in names if any(_matches(name, pattern) for pattern in columns.ignore)]
    for pattern in columns.ignore:
        if not any(_matches(name, pattern) for name in names):
            table.index(pattern)
    if "" in names:
        _check_unnamed(table, names)
    meanings |= dict.fromkeys(dropped, "ignored")
    table = _without(replace(table, columns=tuple(names)), [*dropped, ""])
    if columns.flag:
        table = _with_flag(table, columns.flag)
        meanings[columns.flag] = "marks wells to leave out"
    return (_spread(table, *columns.long) if columns.long else table), meanings


def _matches(name: str, pattern: str) -> bool:
    return name.casefold() == pattern.casefold() or fnmatchcase(name.casefold(), pattern.casefold())


def _check_unnamed(table: Table, names: list[str]) -> None:
    """R and pandas write row labels as an unnamed first column; any other unnamed column is a mistake."""
    if "" in names[1:]:
        place = names.index("", 1)
        row = next(row for row, cells in enumerate(table.rows) if cells[place])
        raise InputError(f"{table.where(row)}: column {place + 1} has a value and no name. Name it, or delete it.")
    notify(f"{table.source}: the first column has no name, so it is taken as row labels and not used.")


def _without(table: Table, names: list[str]) -> Table:
    kept = [place for place, name in enumerate(table.columns) if name not in names]
    if len(kept) == len(table.columns):
        return table
    rows = [[row[place] for place in kept] for row in table.rows]
    return replace(table, columns=tuple(table.columns[place] for place in kept), rows=rows)


def _with(table: Table, name: str, cells: list[str]) -> Table:
    rows = [[cell, *row] for cell, row in zip(cells, table.rows, strict=True)]
    return replace(table, columns=(name, *table.columns), rows=rows)


def _yes_or_no(table: Table, name: str) -> list[bool]:
    cells = [cell.casefold() for cell in table.text(name)]
    for row, cell in enumerate(cells):
        if cell and cell not in _YES | _NO:
            raise InputError(f"{table.where(row, name)}: '{cell}' is neither yes nor no. Write 1 or 0.")
    return [cell in _YES for cell in cells]


def _with_flag(table: Table, name: str) -> Table:
    """Turn the user's yes/no column into the standard ``excluded`` column, which holds the reason."""
    reasons = [f"marked in '{name}'" if flagged else "" for flagged in _yes_or_no(table, name)]
    return _with(_without(table, [table.columns[table.index(name)]]), "excluded", reasons)


def _spread(table: Table, names: str, values: str) -> Table:
    """Turn a row per value into a row per well; the remaining columns say which well a row belongs to."""
    keys = _without(table, [table.columns[table.index(name)] for name in (names, values)])
    responses: dict[str, str] = {}
    wells: dict[tuple[str, ...], tuple[int, dict[str, str]]] = {}
    for row, (key, response, value) in enumerate(zip(keys.rows, table.text(names), table.text(values), strict=True)):
        found = wells.setdefault(tuple(key), (table.row_numbers[row], {}))[1]
        response = responses.setdefault(response.casefold(), response)
        if response in found:
            raise InputError(
                f"{table.where(row)}: a second value of '{response}' for the same {listed(keys.columns)}. "
                "Add a 'replicate' column that tells the wells apart."
            )
        found[response] = value
    rows = [[*key, *(found.get(name, "") for name in responses.values())] for key, (_, found) in wells.items()]
    return Table(table.source, (*keys.columns, *responses.values()), rows, [number for number, _ in wells.values()])


def _rejoined(table: Table, joiner: str) -> Table:
    if joiner == "+":
        return table
    cells = ["+".join(cell.split(joiner)) for cell in table.text("community")]
    return _with(_without(table, [table.columns[table.index("community")]]), "community", cells)


def _community_from_presence(table: Table, columns: Columns, pool: Pool | None) -> tuple[Table, list[str]]:
    """Replace the strains' 0/1 columns by a community column."""
    described = {name.casefold() for name in (*METADATA, *columns.metadata)}
    if pool:
        presence = [name for name in table.columns if name in pool]
    else:
        presence = [
            name
            for name in table.columns
            if name.casefold() not in described
            and (cells := {cell.casefold() for cell in table.text(name)} - {""}) <= _YES | _NO
            and cells & _YES
            and (columns.abundance == "{}" or columns.abundance.replace("{}", name) in table)
        ]
    if not presence:
        raise InputError(
            f"{table.source} has no 'community' column and no 0/1 column per strain; its columns are "
            f"{listed(table.columns)}. Add one, or point to it with --rename 'NAME=community'."
        )
    rows = zip(*(_yes_or_no(table, name) for name in presence), strict=True)
    communities = ["+".join(compress(presence, row)) for row in rows]
    return _with(_without(table, presence), "community", communities), presence


def _named_strains(table: Table, columns: Columns) -> list[str]:
    """List the strains of the community column: those with an abundance column in its order, the rest by name."""
    cells = table.text("community")
    spellings = Counter(name for cell in cells for name in split_community(cell) if name)
    strains: dict[str, str] = {}
    for name, _ in spellings.most_common():
        if (usual := strains.setdefault(name.casefold(), name)) != name:
            notify(f"{table.source}: '{name}' is taken as the strain '{usual}'. If they are two strains, rename one.")
    if cells[-1].casefold().rstrip(":") in _SUMMARY_ROWS and spellings[cells[-1]] == 1:
        raise InputError(f"{table.where(len(table) - 1)}: '{cells[-1]}' is a summary, not a community. Delete the row.")
    wanted = {columns.abundance.replace("{}", name).casefold(): name for name in strains.values()}
    with_column = [wanted[name.casefold()] for name in table.columns if name.casefold() in wanted]
    without = sorted(set(strains.values()) - set(with_column), key=_natural)
    # In a table with a column for most strains, a name without one that is used once is a slip, not a strain.
    if len(with_column) > len(without) and any(spellings[name] == 1 for name in without):
        table.communities(_pool(table, with_column + [name for name in without if spellings[name] > 1]))
    return list(dict.fromkeys(with_column + without))


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def _pool(table: Table, strains: list[str]) -> Pool:
    try:
        return Pool(tuple(strains))
    except InputError as error:
        raise InputError(f"{table.source}: {error}") from None


def name_abundances(table: Table, columns: Columns, pool: Pool) -> tuple[Table, dict[str, str]]:
    """Call each abundance column by its strain, and drop those of organisms outside the pool."""
    before, after = (re.escape(part) for part in columns.abundance.split("{}"))
    pattern = re.compile(f"{before}(.+){after}", re.IGNORECASE)
    matched = {name: match[1] for name in table.columns if (match := pattern.fullmatch(name))}
    strains = {name: pool.strains[pool.index(strain)] for name, strain in matched.items() if strain in pool}
    meanings = dict.fromkeys(strains, "abundance")
    if columns.abundance != "{}":
        if not strains:
            raise InputError(f"{table.source} has no column like '{columns.abundance}'. Check the pattern.")
        outside = [name for name in matched if name not in strains]
        shadowed = [name for name in table.columns if name in pool]
        meanings |= dict.fromkeys(outside, "ignored: not a strain of the pool") | dict.fromkeys(shadowed, "ignored")
        table = _without(table, outside + shadowed)
    return replace(table, columns=tuple(strains.get(name, name) for name in table.columns)), meanings
