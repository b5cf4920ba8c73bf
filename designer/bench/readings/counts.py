"""A sequencing count table whose samples are a plate's wells."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from designer.bench.readings.options import ReadOptions
from designer.bench.readings.samples import as_sample, by_passage, on_this_plate
from designer.data.arrays import Ints
from designer.data.layout import Layout
from designer.data.measurements import Measurements
from designer.data.pool import Pool
from designer.errors import InputError, listed, notify
from designer.files.counts import CountTable, read_counts
from designer.files.sheets import Sheet
from designer.files.tables import TableLike, named_header, read_table

_PACKED = (".biom", ".qza", ".gz", ".json", ".shared")
_HEADER_WITHIN = 20


def read_strain_map(source: TableLike) -> dict[str, str]:
    """Read a table whose ``strain`` column gives the strain of each name in its first other column."""
    table = read_table(source, ["strain"])
    strains, rest = table.text("strain"), table.without("strain", "")
    if not rest.columns:
        raise InputError(f"{table.source} has only strains. Add a column with the name that each has in the file.")
    found: dict[str, str] = {}
    for row, (name, strain) in enumerate(zip(rest.text(rest.columns[0]), strains, strict=True)):
        if strain and found.setdefault(name, strain) != strain:
            raise InputError(f"{table.where(row)}: '{name}' is already given to {found[name]}. Give it one strain.")
    if not found:
        raise InputError(f"{table.source} gives no name a strain. Check that it is the right file.")
    return found


def mapped_strains(strain_map: Mapping[str, str], pool: Pool) -> dict[str, int]:
    """Return the strain that each name, in lower case, stands for; a strain's own name stands for itself."""
    try:
        mapped = {name.casefold(): pool.index(strain) for name, strain in strain_map.items()}
    except InputError as error:
        raise InputError(f"In the strain map, {error} Leave the strain empty for other organisms.") from None
    return {name.casefold(): place for place, name in enumerate(pool.strains)} | mapped


def is_packed(source: TableLike) -> bool:
    """Say whether a file's ending is one that only count tables have."""
    return isinstance(source, str | os.PathLike) and os.fspath(source).lower().endswith(_PACKED)


def is_count_table(sheets: Sequence[Sheet], pool: Pool, options: ReadOptions) -> bool:
    """Say whether wells run along one edge of a table and strains along the other, or samples are named by plate."""
    if options.counts or options.strain_map:
        return True
    names = ["well", *options.columns.header_names]
    if options.function or options.grid or any(named_header(sheet, names) is not None for sheet in sheets):
        return False
    for sheet in sheets:
        rows = [row for row in sheet.rows if any(row)]
        # With an empty corner, a header of samples is one cell narrower than the rows below it.
        header = max(rows[:_HEADER_WITHIN], key=lambda row: sum(map(bool, row)) + (not row[0]), default=[])
        side = [next(filter(None, row)) for row in rows]
        for samples, taxa in ((header, side), (side, header)):
            wells = list(filter(None, map(as_sample, samples)))
            named = any(sample.plate for sample in wells) or any(name in pool for name in taxa)
            if named and 2 * len(wells) >= sum(map(bool, samples)):
                return True
    return False


def count_wells(source: TableLike, layout: Layout, plate: int, options: ReadOptions) -> dict[int | None, Measurements]:
    """Add up each strain's variants, by passage and well. ``reads`` includes organisms outside the pool."""
    table, strains = read_counts(source), mapped_strains(options.strain_map, layout.pool)
    table = table.facing(list(filter(as_sample, (*table.samples, *table.taxa))), strains)
    named = [(place, sample) for place, name in enumerate(table.samples) if (sample := as_sample(name))]
    if not named:
        raise InputError(f"{table.source} has no sample named by its well, like B3 or plate01-B03. Rename them.")
    if others := [name for name in table.samples if not as_sample(name)]:
        notify(f"{table.source}: these samples are not named by a well, and are not recorded: {listed(others)}.")
    named = [named[place] for place in on_this_plate([sample.plate for _, sample in named], plate, table.source)]
    passages = {}
    for passage, places in by_passage([sample.passage for _, sample in named], options.passage, table.source).items():
        columns, wells = [named[place][0] for place in places], tuple(named[place][1].well for place in places)
        passages[passage] = _passage(replace(table, samples=wells, counts=table.counts[:, columns]), layout, strains)
    return passages


def _passage(table: CountTable, layout: Layout, strains: Mapping[str, int]) -> Measurements:
    pool = layout.pool
    if twice := [well for well, uses in Counter(table.samples).items() if uses > 1]:
        raise InputError(f"{table.source} has several samples of well {listed(twice)}. Add them up, or keep one.")
    relative = np.nansum(table.counts, axis=0).max() < 102 and (table.counts % 1 > 0).any()
    table = table if relative and (table.counts >= 0).all() else table.as_reads()
    known = np.array([strains.get(name.casefold(), -1) for name in table.taxa])
    _account_for_unmatched(table, known, layout)
    return replace(
        Measurements.unread(pool, np.zeros((len(table.samples), len(pool)), dtype=bool), table.samples),
        abundances=np.column_stack([table.counts[known == strain].sum(axis=0) for strain in range(len(pool))]),
        reads=np.full(len(table.samples), np.nan) if relative else table.counts.sum(axis=0),
        metadata={"well": np.array(table.samples, dtype=object)},
    )


def _account_for_unmatched(table: CountTable, known: Ints, layout: Layout) -> None:
    """A strain without a row had no reads, unless they are there under a name that was not matched to it."""
    if (known < 0).all():
        raise InputError(
            f"{table.source} names no strain of the pool; it has {listed(table.taxa, 4)}. Give their strains with "
            "--strain-map TABLE. If these are not counts, call the column of samples 'well'."
        )
    unmatched = table.counts * (known < 0)[:, None]
    totals = unmatched.sum(axis=1)
    for strain in np.setdiff1d(np.flatnonzero(layout.communities.any(axis=0)), known):
        name = layout.pool.strains[strain]
        inside = np.isin(table.samples, [*compress(layout.wells, layout.communities[:, strain])])
        reads = unmatched[:, inside].sum(axis=1)
        if (likely := (reads > 0.95 * totals) & (reads > 0.01 * table.counts[:, inside].sum())).any():
            raise InputError(
                f"{table.source} has no row for {name}, and '{table.taxa[likely.argmax()][:40]}' is found where {name} "
                "was inoculated. Give it its strain with --strain-map TABLE, or add a row of zeros for the strain."
            )
        notify(f"{table.source} has no row for {name}, which is taken as no reads of it.")
    if totals.any():
        notify(
            f"{table.source}: {totals.sum() / table.counts.sum():.1%} of the reads are of no strain of the pool, and "
            f"count only towards depth. The commonest such taxon is '{table.taxa[totals.argmax()][:40]}'."
        )
