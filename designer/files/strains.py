"""Which strains a table is about: those in its community column, or its 0/1 columns."""

import difflib
import re
from collections import Counter
from collections.abc import Sequence
from itertools import compress

from designer import limits
from designer.data.measurements import NO, YES
from designer.data.pool import METADATA, Pool, split_community
from designer.errors import InputError, blaming, listed, notify
from designer.files.tables import Table

_SUMMARY_ROWS = {"total", "totals", "sum", "mean", "average", "grand total"}


def table_pool(table: Table, strains: Sequence[str]) -> Pool:
    """Make a pool, naming the table if that fails."""
    with blaming(table.source):
        return Pool(tuple(strains))


def named_strains(table: Table, pattern: str) -> list[str]:
    """List the strains of the community column: those with an abundance column in its order, the rest by name."""
    cells = table.text("community")
    spellings = Counter(name for cell in cells for name in split_community(cell) if name)
    strains: dict[str, str] = {}
    for name, _ in spellings.most_common():
        if (usual := strains.setdefault(name.casefold(), name)) != name:
            notify(f"{table.source}: '{name}' is taken as the strain '{usual}'. If they are two strains, rename one.")
    if not strains:
        raise InputError(f"{table.source}: the column 'community' is empty. Name each well's strains, like A+B.")
    limits.STRAINS.check(len(strains), table.source)
    if cells[-1].casefold().rstrip(":") in _SUMMARY_ROWS and spellings[cells[-1]] == 1:
        raise InputError(f"{table.where(len(table) - 1)}: '{cells[-1]}' is a summary, not a community. Delete the row.")
    _refuse_other_joiner(table, cells, set(strains))
    wanted = {pattern.replace("{}", name).casefold(): name for name in strains.values()}
    with_column = list(dict.fromkeys(wanted[name.casefold()] for name in table.columns if name.casefold() in wanted))
    without = sorted(set(strains.values()) - set(with_column), key=_natural)
    # In a table with a column for most strains, a name without one that is used once is a slip, not a strain.
    if len(with_column) > len(without) and any(spellings[name] == 1 for name in without):
        table.communities(table_pool(table, with_column + [name for name in without if spellings[name] > 1]))
    common = [name for name in strains.values() if spellings[name] > 1]
    for name in (name for name in without if spellings[name] == 1 and not re.search(r"\d", name)):
        if nearest := difflib.get_close_matches(name, common, n=1, cutoff=0.85):
            notify(
                f"{table.source}: '{name}' is in one row only, and is taken as a strain. Did you mean '{nearest[0]}'?"
            )
    return with_column + without


def _refuse_other_joiner(table: Table, cells: list[str], strains: set[str]) -> None:
    """Refuse ``A-B`` beside ``A`` and ``B``, which would otherwise make every community a strain of its own."""
    if any("+" in cell for cell in cells):
        return
    known = strains | {name.casefold() for name in table.columns}
    for row, cell in enumerate(cells):
        for joiner in "-_/|&:. ":
            if joiner in cell and known.issuperset(part.strip() for part in cell.casefold().split(joiner)):
                raise InputError(
                    f"{table.where(row)}: '{cell}' looks like several strains. "
                    f"Join them by '+', or use --joiner '{joiner}'."
                )


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())]


def presence_columns(table: Table, metadata: Sequence[str], pool: Pool | None) -> list[str]:
    """List the columns that say which strains were inoculated, in a table without a community column."""
    described = {name.casefold() for name in (*METADATA, *metadata)}
    if pool is None:
        names = [name for name in table.columns if name.casefold() not in described and _is_yes_or_no(table, name)]
    else:
        names = [name for name in table.columns if name in pool]
        if "well" in table:
            # Beside a well, they are abundances unless they are all 0 or 1 with several strains in a row.
            rows = [[cell.casefold() for cell in row] for row in zip(*map(table.text, names), strict=True)]
            binary = all(cell in YES or cell in NO or not cell for row in rows for cell in row)
            return names if binary and any(sum(cell in YES for cell in row) > 1 for row in rows) else []
    if not names:
        raise InputError(
            f"{table.source} has no 'community' column and no 0/1 column per strain; its columns are "
            f"{listed(table.columns)}. Add one, or point to it with --rename 'NAME=community'."
        )
    return names


def _is_yes_or_no(table: Table, name: str) -> bool:
    """Say whether a column is 0/1 but for a slip, which must be refused and not make the strain a function."""
    cells = Counter(map(str.casefold, table.text(name)))
    yes, no = (sum(cells[word] for word in words) for words in (YES, NO))
    others = len(table) - yes - no - cells[""]
    return yes > 0 and others <= min(3, max(min(yes, no + cells[""]) / 4, no > 0))


def from_presence(table: Table, names: Sequence[str], pattern: str) -> Table:
    """Replace the strains' 0/1 columns by a community column."""
    columns = []
    for name in names:
        if pattern != "{}" and pattern.replace("{}", name) not in table:
            raise InputError(
                f"{table.source}: '{name}' holds yes or no like a strain, and has no column like '{pattern}'. "
                f"If it is a strain, add an empty one; otherwise use --flag, --metadata or --ignore '{name}'."
            )
        cells = [cell.casefold() for cell in table.text(name)]
        for row, cell in enumerate(cells):
            if cell and cell not in YES and cell not in NO:
                raise InputError(
                    f"{table.where(row, name)}: '{cell[:40]}' is neither 1 nor 0. Correct it; or, if the column does "
                    "not say where a strain was inoculated, add a 'community' column."
                )
        columns.append([cell in YES for cell in cells])
    communities = ["+".join(compress(names, row)) for row in zip(*columns, strict=True)]
    return table.without(*names).having("community", communities)
