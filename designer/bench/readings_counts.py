"""A sequencing count table whose samples are a plate's wells."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from designer.bench.readings_options import ReadOptions
from designer.bench.readings_table import on_this_plate, sample_well
from designer.data.measurements import Measurements
from designer.data.pool import Pool
from designer.errors import InputError, listed, notify
from designer.files.counts import read_counts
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
        header = max(rows[:_HEADER_WITHIN], key=lambda row: sum(map(bool, row)), default=[])
        side = [next(filter(None, row)) for row in rows]
        for samples, taxa in ((header, side), (side, header)):
            wells = list(filter(None, map(sample_well, samples)))
            named = any(label for label, _ in wells) or any(name in pool for name in taxa)
            if named and 2 * len(wells) >= sum(map(bool, samples)):
                return True
    return False


def count_wells(source: TableLike, pool: Pool, plate: int, strain_map: Mapping[str, str]) -> Measurements:
    """Add up each strain's variants in each well. ``reads`` is the whole depth, with organisms outside the pool."""
    strains, table = mapped_strains(strain_map, pool), read_counts(source)
    table = table.facing([name for name in (*table.samples, *table.taxa) if sample_well(name)], strains)
    known = np.array([strains.get(name.casefold(), -1) for name in table.taxa])
    named = {place: sample for place, name in enumerate(table.samples) if (sample := sample_well(name))}
    if not named:
        raise InputError(f"{table.source} has no sample named by its well, like B3 or plate01-B03. Rename them.")
    if (known < 0).all():
        raise InputError(
            f"{table.source} names no strain of the pool; it has {listed(table.taxa, 4)}. Give their strains with "
            "--strain-map TABLE. If these are not counts, call the column of samples 'well'."
        )
    if others := [name for place, name in enumerate(table.samples) if place not in named]:
        notify(f"{table.source}: these samples are not named by a well, and are not recorded: {listed(others)}.")
    chosen = [[*named][place] for place in on_this_plate([label for label, _ in named.values()], plate, table.source)]
    wells = [named[place][1] for place in chosen]
    if twice := [well for well, uses in Counter(wells).items() if uses > 1]:
        raise InputError(f"{table.source} has several samples of well {listed(twice)}. Add them up, or keep one.")
    table = replace(table, samples=tuple(wells), counts=table.counts[:, chosen])
    relative = np.nansum(table.counts, axis=0).max() < 102 and (table.counts % 1 > 0).any()
    table = table if relative else table.as_reads()
    known = np.array([strains.get(name.casefold(), -1) for name in table.taxa])
    _report_unmatched(table.source, table.taxa, table.counts, known, pool)
    found = Measurements.unread(pool, np.zeros((len(wells), len(pool)), dtype=bool), wells)
    return replace(
        found,
        abundances=np.column_stack([table.counts[known == strain].sum(axis=0) for strain in range(len(pool))]),
        reads=found.reads if relative else table.counts.sum(axis=0),
        metadata={"well": np.array(wells, dtype=object)},
    )


def _report_unmatched(source: str, taxa: Sequence[str], counts: np.ndarray, known: np.ndarray, pool: Pool) -> None:
    totals = np.where(known < 0, np.nansum(counts, axis=1), 0)
    if totals.any():
        notify(
            f"{source}: {totals.sum() / np.nansum(counts):.1%} of the reads are of no strain of the pool, and count "
            f"only towards depth. The commonest such taxon is '{taxa[totals.argmax()][:40]}'."
        )
    if unseen := [name for strain, name in enumerate(pool.strains) if strain not in known]:
        notify(f"{source} has no row for {listed(unseen)}, which counts as no reads. If it has, use --strain-map.")
