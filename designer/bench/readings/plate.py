"""Recognises a file of readings, whatever its kind, and puts its values into a plate's wells."""

from dataclasses import replace
from itertools import compress

import numpy as np

from designer.bench.readings.counts import count_wells, is_count_table, is_packed
from designer.bench.readings.echo import echo_wells, is_correction, transfer_table
from designer.bench.readings.instrument import choose_grid, find_grids, grid_values, minus_blanks
from designer.bench.readings.options import ReadOptions
from designer.bench.readings.table import table_wells
from designer.data.layout import Layout
from designer.data.measurements import Measurements
from designer.data.plates import plate_wells
from designer.errors import InputError, counted, listed, notify
from designer.files.columns import Columns
from designer.files.sheets import Sheet
from designer.files.tables import TableLike, as_sheets, find_table, named_header, table_name


def read_passages(
    source: TableLike, layout: Layout, plate: int, options: ReadOptions | None = None
) -> dict[int | None, Measurements]:
    """Read a table by well or by community, a count table, a plate reader's export or an Echo transfer report.

    Returns the wells of each passage that the file names, in order, or else of ``options.passage``: a row for each of
    the planned ``layout``'s wells that the file speaks of, in the layout's order, with the metadata ``plate`` and
    ``well``. A transfer report has no values; see `is_correction`.
    """
    options = _with_blanks(options or ReadOptions(), layout)
    name = table_name(source)
    sheets = [] if is_packed(source) else as_sheets(source)
    found: dict[int | None, Measurements]
    if (transfers := transfer_table(sheets)) is not None:
        _refuse_unused(options, name, "an Echo transfer report", "function", "grid", "reduce", "blanks", "rotated")
        found = {options.passage: echo_wells(transfers, layout, plate, options)}
    elif not sheets or is_count_table(sheets, layout.pool, options):
        _refuse_unused(options, name, "a count table", "function", "grid", "reduce", "blanks")
        found = count_wells(source, layout, plate, options)
    elif _is_table(sheets, options):
        _refuse_unused(options, name, "a table of single values", "reduce")
        tables = table_wells(find_table(sheets, ["well", *options.columns.header_names]), layout, plate, options)
        found = {passage: _minus_blanks(wells, options.blanks, name) for passage, wells in tables.items()}
    else:
        if options.columns != Columns():
            raise InputError(f"{name} is read as an instrument's export, to which column options do not apply.")
        found = {options.passage: _instrument_wells(sheets, layout, options)}
    return {passage: _on_plate(wells, layout, plate, options.rotated, name) for passage, wells in found.items()}


def _with_blanks(options: ReadOptions, layout: Layout) -> ReadOptions:
    """Name the wells to subtract, as the file calls them."""
    blanks = options.blank_wells(layout)
    if options.subtract_blank and not blanks:
        raise InputError("The plate has no blanks to subtract. Name wells that hold only medium with --blanks.")
    return options.model_copy(update={"blanks": _turned(blanks, layout) if options.rotated else blanks})


def _turned(wells: list[str], layout: Layout) -> list[str]:
    every = plate_wells(layout.size)
    opposite = dict(zip(every, reversed(every), strict=True))
    return [opposite.get(well, well) for well in wells]


def _refuse_unused(options: ReadOptions, source: str, kind: str, *names: str) -> None:
    for name in names:
        if getattr(options, name):
            flag = "blank subtraction" if name == "blanks" else f"--{name}"
            raise InputError(f"{source} is {kind}, to which {flag} does not apply. Leave it out.")


def _is_table(sheets: list[Sheet], options: ReadOptions) -> bool:
    """Tell a table whose header names its responses from an instrument's export, which may hold a well list too."""

    def headers(*names: str) -> list[int]:
        return [row for sheet in sheets if (row := named_header(sheet, names)) is not None]

    if options.grid or options.reader:
        return False
    if headers(*options.columns.header_names):
        return True
    by_well = headers("well")
    if set(by_well) & set(headers("plate", "passage", "excluded")) or options.columns != Columns():
        return True
    return not options.function and all(grid.row in by_well and not grid.hours for grid in find_grids(sheets))


def _instrument_wells(sheets: list[Sheet], layout: Layout, options: ReadOptions) -> Measurements:
    source = sheets[0].source
    grid = choose_grid(find_grids(sheets, options.reader), options.grid, source)
    if options.function is None:
        raise InputError(f"{source} does not say what was measured. Name it, such as --function od.")
    values = grid_values(grid, options, source)
    found = Measurements.unread(layout.pool, np.zeros((len(values), len(layout.pool)), dtype=bool), list(values))
    wells = np.array(list(values), dtype=object)
    return replace(found, functions={options.function: np.array(list(values.values()))}, metadata={"well": wells})


def _minus_blanks(found: Measurements, blanks: list[str], source: str) -> Measurements:
    wells = list(found.text("well"))
    functions = {
        name: minus_blanks(values[None], wells, blanks, f"{source}, column '{name}'")[0]
        for name, values in found.functions.items()
    }
    return replace(found, functions=functions)


def _on_plate(found: Measurements, layout: Layout, plate: int, rotated: bool, source: str) -> Measurements:
    """Keep the layout's wells, and account for every value that is in another."""
    if clash := [name for name in found.functions if name in layout.pool]:
        raise InputError(f"'{clash[0]}' is a strain, so it cannot name a function. Choose another name.")
    wells = _turned([*found.text("well")], layout) if rotated else [*found.text("well")]
    if not is_correction(found):
        _account_for_wells(wells, [*compress(wells, found.has_reading)], layout, plate, source)
    rows = {well: row for row, well in enumerate(wells)}
    places = [place for place, well in enumerate(layout.wells) if well in rows]
    names = np.array(layout.wells, dtype=object)[places]
    kept = found.rows(np.array([rows[well] for well in names]))
    return replace(
        kept,
        communities=kept.communities if is_correction(kept) else layout.communities[places],
        origins=np.array([f"plate {plate}, well {well}" for well in names], dtype=object),
        metadata={**kept.metadata, "plate": np.full(len(kept), str(plate), dtype=object), "well": names},
    )


def _account_for_wells(named: list[str], filled: list[str], layout: Layout, plate: int, source: str) -> None:
    if not filled:
        raise InputError(f"{source} holds no readings. Add a column for each strain or function that was measured.")
    strays, on_plate = [well for well in filled if well not in layout.wells], set(plate_wells(layout.size))
    if outside := [well for well in strays if well not in on_plate]:
        raise InputError(
            f"{source} has values for {listed(outside)}, and plate {plate} has only {layout.size} wells. "
            "Correct the wells, or check the file and --plate."
        )
    if strays == filled:
        raise InputError(f"{source} has no value for any well that plate {plate} uses. Check the file and --plate.")
    if strays:
        notify(f"{source}: plate {plate} does not use {listed(strays)}, so their values are not recorded.")
    if absent := [well for well in compress(layout.wells, ~layout.having("blank")) if well not in named]:
        notify(f"{source} has nothing for {counted(len(absent), 'well')} of plate {plate}: {listed(absent)}.")
