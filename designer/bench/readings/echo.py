"""An Echo's transfer report, which says what each well really received."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from designer.bench.readings.counts import mapped_strains
from designer.bench.readings.options import ReadOptions
from designer.bench.readings.samples import on_this_plate
from designer.data.arrays import Bools, Ints
from designer.data.layout import Layout
from designer.data.measurements import Measurements
from designer.data.plates import as_well, well_position
from designer.errors import InputError, listed, notify
from designer.files.sheets import Sheet
from designer.files.tables import Table

_NEEDED = ("source well", "destination well", "transfer volume", "actual volume")
_COLUMNS = (*_NEEDED, "source plate name", "destination plate name", "sample name")
_NO_STRAIN = ("medium", "media", "buffer", "water")
_SHORT = 0.9


def is_correction(readings: Measurements) -> bool:
    """Say whether these are a transfer report's wells.

    Their ``communities`` are what each received. In the metadata, ``correction`` says how that differs from the plan,
    and ``arrived`` names the strains whose transfer succeeded.
    """
    return "correction" in readings.metadata and "arrived" in readings.metadata


def received(planned: Bools, wells: Sequence[str], reports: Iterable[Measurements]) -> Bools:
    """Correct the communities of ``wells`` by any number of reports; a strain that arrived in any run is there."""
    kept, arrived, rows = planned.copy(), np.zeros_like(planned), {well: row for row, well in enumerate(wells)}
    for report in reports:
        places = [rows[well] for well in report.text("well")]
        kept[places] &= report.communities
        arrived[places] |= report.pool.communities(report.text("arrived"))
    return np.asarray(kept | arrived)


def transfer_table(sheets: Sequence[Sheet]) -> Table | None:
    """Join the tables of a report's sections, which each have their own header; None for any other file."""
    for sheet in sheets:
        rows, numbers, header = [], [], []
        for number, row in enumerate(sheet.rows, 1):
            names = [cell.casefold() for cell in row[:40]]
            if set(_NEEDED) <= set(names):
                header = names
            elif sum(map(bool, row)) > 2 and header:
                cells = dict(zip(header, row, strict=False))
                rows.append([cells.get(name, "") for name in _COLUMNS])
                numbers.append(number)
        if header:
            return Table(sheet.source, _COLUMNS, rows, numbers)
    return None


def delivered(table: Table) -> dict[str, float]:
    """Return the nanolitres that reached each destination well, for a preview."""
    if len(plates := set(table.text("destination plate name"))) > 1:
        raise InputError(f"{table.source} fills several plates ({listed(sorted(plates))}). Record it for each plate.")
    totals: dict[str, float] = defaultdict(float)
    for well, volume in zip(table.wells("destination well"), table.numbers(["actual volume"])[:, 0], strict=True):
        totals[well] += float(volume)
    return {well: totals[well] for well in sorted(totals, key=well_position)}


def echo_wells(table: Table, layout: Layout, plate: int, options: ReadOptions) -> Measurements:
    """Return the wells of a report, without each strain of which nothing arrived, and with any that was not planned."""
    table = table.select(on_this_plate(table.text("destination plate name"), plate, table.source))
    wells, places = table.wells("destination well"), {well: place for place, well in enumerate(layout.wells)}
    volumes = table.numbers(["transfer volume", "actual volume"])
    if not len(table):
        raise InputError(f"{table.source} lists no transfers. Check that the run's report is whole.")
    for row, well in enumerate(wells):
        if well not in places:
            raise InputError(f"{table.where(row)}: plate {plate} does not use well {well}. Check the file and --plate.")
        if np.isnan(volumes[row]).any():
            raise InputError(f"{table.where(row)}: a volume is missing. Write 0 if nothing arrived.")
    targets = np.array([places[well] for well in wells])
    strains = _strains(table, layout, targets, volumes[:, 1] < volumes[:, 0], options)
    totals = np.zeros((*layout.communities.shape, 2))
    np.add.at(totals, (targets[strains >= 0], strains[strains >= 0]), volumes[strains >= 0])
    asked, actual = totals[..., 0], totals[..., 1]
    arrived = actual > 0
    communities = arrived | (layout.communities & (asked == 0))
    if (communities & ~layout.communities).sum() > arrived.sum() / 4:
        raise InputError(f"{table.source} puts many strains where plate {plate} has none. Check the file and --plate.")
    short = np.argwhere(arrived & (actual < _SHORT * asked))
    if len(short):
        doses = listed(f"{layout.wells[well]} ({layout.pool.strains[strain]})" for well, strain in short)
        notify(f"{table.source}: these got less of a strain than planned, and keep their community: {doses}.")
    lost, gained = (
        layout.pool.names(change) for change in (layout.communities > communities, communities > layout.communities)
    )
    corrections = [
        "; ".join(filter(None, [less and f"{less} did not arrive", more and f"{more} was added"]))
        for less, more in zip(lost, gained, strict=True)
    ]
    texts = {"well": layout.wells, "correction": corrections, "arrived": layout.pool.names(arrived)}
    metadata = {name: np.array(cells, dtype=object) for name, cells in texts.items()}
    return replace(Measurements.unread(layout.pool, communities), metadata=metadata).rows(np.unique(targets))


def _strains(table: Table, layout: Layout, targets: Ints, failed: Bools, options: ReadOptions) -> Ints:
    """Find each transfer's strain (-1 for medium) by the strain map, its sample name, or where its source went."""
    by_well = {as_well(name) or name: strain for name, strain in options.strain_map.items()}
    known = mapped_strains(by_well, layout.pool)
    sources = defaultdict(list)
    keys = zip(table.text("source plate name"), table.wells("source well"), table.text("sample name"), strict=True)
    for row, key in enumerate(keys):
        sources[key].append(row)
    strains = np.full(len(table), -1)
    for (_, well, sample), rows in sources.items():
        served = np.isin(np.arange(len(layout)), targets[rows])
        matching = np.flatnonzero((layout.communities == served[:, None]).all(axis=0))
        if well in by_well or sample.casefold() in known:
            strains[rows] = known[(well if well in by_well else sample).casefold()]
        elif not sample and len(matching) == 1:
            strains[rows] = matching[0]
        elif failed[rows].any() and sample.casefold() in _NO_STRAIN:
            short = listed(layout.wells[place] for place in targets[rows][failed[rows]])
            notify(f"{table.source}: the {sample} did not reach {short} in full. Consider excluding them.")
        elif failed[rows].any():
            raise InputError(
                f"{table.where(rows[failed[rows].argmax()])}: a transfer from source well {well} failed, and its "
                "strain is not known. Give --strain-map a table with the columns source and strain."
            )
    if (strains < 0).all():
        raise InputError(f"{table.source} names no strain of the pool. Check the file, or use --strain-map.")
    return strains
