"""A measurement table, by well or by community, set against the plate that it is said to be of."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from designer.bench.readings.options import ReadOptions
from designer.bench.readings.samples import Sample, as_sample, by_passage, on_this_plate
from designer.data.layout import Layout
from designer.data.measurements import Measurements
from designer.errors import InputError, counted, listed, notify
from designer.files.columns import standard_table
from designer.files.measurements import refuse_repeated_wells, table_measurements
from designer.files.tables import Table

_KNOWN_TO_CAMPAIGN = ("plate", "role", "round", "replicate", "passage")


def table_wells(table: Table, layout: Layout, plate: int, options: ReadOptions) -> dict[int | None, Measurements]:
    """Read a table's values for each passage, with the metadata ``well``."""
    annotations = [
        name for name in table.columns if name.casefold() == "why" or name.casefold().startswith("predicted_")
    ]
    table = standard_table(table.without(*annotations), options.columns, layout.pool)[0]
    if "well" in table:
        samples = [as_sample(cell) or Sample("", cell, "") for cell in table.text("well")]
        for name, cells in zip(Sample._fields, zip(*samples, strict=True), strict=True):
            table = table.having(name, cells) if any(cells) else table
    if "plate" in table:
        table = table.select(on_this_plate(table.text("plate"), plate, table.source))
    labels = table.text("passage") if "passage" in table else [""] * len(table)
    passages = by_passage(labels, options.passage, table.source)
    return {passage: _passage(table.select(rows), layout, plate, options) for passage, rows in passages.items()}


def _passage(table: Table, layout: Layout, plate: int, options: ReadOptions) -> Measurements:
    wells = _given_wells(table, layout, plate) if "well" in table else _wells_by_community(table, layout, plate)
    kept = table.without(*_KNOWN_TO_CAMPAIGN).having("well", wells)
    metadata = [name for name in options.columns.metadata if name in kept]
    found = table_measurements(kept, layout.pool, np.zeros((len(table), len(layout.pool)), dtype=bool), metadata)
    measured = {name: values for name, values in found.functions.items() if not np.isnan(values).all()}
    found = replace(found, functions=measured)
    # A whole plate read at once has values in unused wells; in a table that skips used ones, they are slips.
    used = set(layout.wells)
    strays = [row for row, filled in enumerate(found.has_reading) if filled and wells[row] not in used]
    if strays and not used <= set(wells) and not options.rotated:
        raise InputError(
            f"{table.where(strays[0])}: plate {plate} does not use well {wells[strays[0]]}. "
            "Correct the well, or delete the row."
        )
    return _with_function_named(found, options.function, table.source)


def _given_wells(table: Table, layout: Layout, plate: int) -> list[str]:
    wells = table.wells()
    refuse_repeated_wells(table, wells)
    if "community" in table:
        planned = dict(zip(layout.wells, layout.names, strict=True))
        for row, (well, name) in enumerate(zip(wells, _community_names(table, layout), strict=True)):
            if name and name != planned.get(well):
                raise InputError(
                    f"{table.where(row)}: well {well} is given as {name}, and on plate {plate} it holds "
                    f"{planned.get(well) or 'no strain'}. Check the file and --plate."
                )
    return wells


def _community_names(table: Table, layout: Layout) -> list[str]:
    """Spell the communities as the layout does, in which a blank has no name."""
    return layout.pool.names(table.communities(layout.pool))


def _wells_by_community(table: Table, layout: Layout, plate: int) -> list[str]:
    """Give a community's rows to its wells in the layout's order, one each."""
    holding = defaultdict(list)
    for well, name in zip(layout.wells, layout.names, strict=True):
        holding[name].append(well)
    wells, uses = [], Counter[str]()
    for row, name in enumerate(_community_names(table, layout)):
        if uses[name] == len(holding[name]):
            problem = f"only {counted(uses[name], 'well')}" if uses[name] else "no well"
            raise InputError(
                f"{table.where(row)}: plate {plate} has {problem} of {name or 'medium alone'}. "
                "Give one row per well, and check --plate. For wells from outside the campaign, use --imported."
            )
        wells.append(holding[name][uses[name]])
        uses[name] += 1
    if any(len(holding[name]) > 1 for name in uses):
        notify(f"{table.source} has no 'well' column, so each community's rows go to its wells in the order A1, A2....")
    return wells


def _with_function_named(found: Measurements, function: str | None, source: str) -> Measurements:
    names = list(found.functions)
    if function is None:
        if [name.casefold() for name in names] == ["value"]:
            raise InputError(f"{source} does not say what its values are of. Name it, such as --function od.")
        return found
    if len(names) != 1:
        raise InputError(
            f"--function names one column of values, and {source} has {listed(names) or 'none'}. "
            "Leave it out, or use --rename."
        )
    return replace(found, functions={function: found.functions[names[0]]})
