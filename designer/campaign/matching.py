"""Reads a new file in a campaign's terms: which of its plates it is of, and which of its functions."""

import os
import warnings
from dataclasses import replace

from designer.bench.readings.options import ReadOptions
from designer.bench.readings.plate import read_passages
from designer.campaign.history import sha256
from designer.campaign.merging import Readings
from designer.campaign.overlaps import adds_something, echoes_a_plate
from designer.campaign.state import State
from designer.data.measurements import Measurements
from designer.errors import InputError, Notice, listed, notify, suggest
from designer.files.sheets import read_bytes
from designer.files.tables import TableLike, table_name


def read_as_plate(state: State, source: TableLike, plate: int, options: ReadOptions, update: bool) -> list[Readings]:
    """Read each passage of a file as readings of ``plate``."""
    passages = read_passages(source, state.plates[plate].layout, plate, options)
    return [
        Readings(match_functions(state, wells, table_name(source)), passage, update)
        for passage, wells in passages.items()
    ]


def only_plate(state: State, source: TableLike, options: ReadOptions, update: bool) -> int:
    """Find a file's plate: by its communities, or as the only one to lack a whole plate of such readings."""
    if len(state.plates) == 1:
        return state.plate().number
    name, readable, open_, errors = table_name(source), {}, [], {}
    with warnings.catch_warnings(action="ignore", category=Notice):
        for number in state.plates:
            try:
                readable[number] = files = read_as_plate(state, source, number, options, update)
                if not sum(adds_something(state, number, file, name) for file in files):
                    return number
                open_.append(number)
            except InputError as error:
                errors[number] = error
    if not readable:
        likeliest = (state.pending_plates or [state.plate().number])[0]
        raise InputError(f"{name} fits no plate. As plate {likeliest}: {errors[likeliest]}")
    if len(readable) == 1:
        return next(iter(readable))
    if len(open_) == 1:
        # A file that contradicts the other plates may just as well be a correction to one of them.
        number, file = open_[0], readable[open_[0]][-1]
        is_whole = file.wells.has_reading.sum() > 0.75 * len(state.plates[number].layout)
        known = {event.sha256 for event in state.history.in_use}
        is_known = isinstance(source, str | os.PathLike) and sha256(read_bytes(source)) in known
        if is_whole and not is_known and not echoes_a_plate(state, number, file):
            return number
    raise InputError(f"{name} could be of plate {listed(readable)}. Say which, with --plate.")


def match_functions(state: State, wells: Measurements, source: str) -> Measurements:
    """Match functions to the campaign's whatever their letter case, point out a near miss, and refuse predictions."""
    for name in (*state.pool.strains, *wells.functions):
        if f"{name}_low" in wells.functions and f"{name}_high" in wells.functions:
            raise InputError(
                f"{source} has {name}, {name}_low and {name}_high, as predictions do. Record what was measured; "
                "if this is, leave the last two out with --ignore."
            )
    known = state.functions
    known += [name for name in state.settings.goal.responses if name not in state.pool and name not in known]
    spelling = {name.casefold(): name for name in reversed(known)}
    functions = {spelling.get(name.casefold(), name): values for name, values in wells.functions.items()}
    for name in sorted(functions.keys() - set(known)):
        if (hint := suggest(name, sorted(set(known) - functions.keys()))).startswith("Did"):
            notify(f"'{name}' is a function that the campaign has not seen before. {hint}")
    return replace(wells, functions=functions)
