"""layout.csv: writing it, and reading it back."""

from dataclasses import replace

from designer.data.layout import ROLES, Layout, Mixes, Role
from designer.data.plates import well_position
from designer.data.pool import Pool
from designer.errors import InputError, blaming, listed, notify, suggest
from designer.files.numbers import is_number
from designer.files.output import column_rows, csv_text
from designer.files.tables import Table, TableLike, read_table


def layout_text(layout: Layout) -> str:
    """Format layout.csv."""
    return csv_text(column_rows(layout.columns()))


def read_layout(source: TableLike, pool: Pool, size: int, mixes: Mixes | None = None) -> Layout:
    """Read layout.csv, as it was written or as a spreadsheet saved it again."""
    table = read_table(source, ["well"])
    in_order = sorted(zip(map(well_position, table.wells()), range(len(table)), strict=True))
    table = table.select(row for _, row in in_order)
    roles = tuple(_role(table, row, cell) for row, cell in enumerate(table.text("role")))
    wells, communities = tuple(table.wells()), table.communities(pool)
    others = [name for name in table.columns if name.casefold() not in ("well", "role", "community", "")]
    numeric = [name for name in others if set(map(is_number, filter(None, table.text(name)))) == {True}]
    numbers = dict(zip(numeric, table.numbers(numeric).T.tolist(), strict=True))
    extras = {name: numbers.get(name) or table.text(name) for name in others}
    with blaming(table.source):
        layout = Layout(pool, size, wells, roles, communities, extras)
    if mixes and (edited := layout.unlike(mixes)):
        notify(f"{table.source}: {listed(edited)} no longer match the row and column mixes, so those are not used.")
        return layout
    return replace(layout, mixes=mixes)


def _role(table: Table, row: int, cell: str) -> Role:
    for role in ROLES:
        if role == cell.casefold():
            return role
    raise InputError(f"{table.where(row)}: '{cell}' is not a role. {suggest(cell, ROLES)}")
