"""Takes a file of readings into a campaign: on the right plate, only once, and never over another value."""

import hashlib
import math
import os
import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from designer.bench.readings import ReadOptions, is_correction, read_passages
from designer.campaign.history import Recorded
from designer.campaign.merging import Readings
from designer.campaign.plates import plate_path
from designer.campaign.state import Change, State
from designer.data.measurements import Measurements
from designer.errors import InputError, Notice, counted, listed, notify, suggest
from designer.files.measurements import measurement_rows
from designer.files.output import csv_text
from designer.files.sheets import read_bytes
from designer.files.tables import TableLike

_FEWEST_COPIED = 5
"""Fewer distinct values than this can agree between two plates by chance."""


@dataclass(frozen=True)
class Arrival:
    """A file's wells and where they belong; ``change`` is empty when the campaign already has them all."""

    plate: int | None
    wells: Measurements
    change: Change


def import_wells(state: State, source: TableLike, wells: Measurements, options: ReadOptions) -> Arrival:
    """Store measurements from outside the campaign's plates, without the rows that it already has."""
    wells = _spelled_as_before(state, wells)
    had = Counter(key for _, file in state.readings(None) for key in _row_keys(file.wells))
    had.update(_row_keys(state.measurements.rows(state.measurements.text("import") == "")))
    fresh = np.ones(len(wells), dtype=bool)
    for row, key in enumerate(_row_keys(wells) if had else []):
        fresh[row] = had[key] < 1
        had[key] -= 1
    if not (fresh & wells.has_reading).any() and wells.has_reading.any():
        return Arrival(None, wells, Change())
    if not fresh.all():
        notify(f"{_name(source)}: the campaign already has {counted(int((~fresh).sum()), 'row')}; the rest are added.")
    return Arrival(None, wells.rows(fresh), _store(state, source, None, [Readings(wells.rows(fresh))], options))


def _row_keys(wells: Measurements) -> list[tuple[object, ...]]:
    """Identify a row by its community and values, rounded as a spreadsheet might save them."""
    names = [*wells.pool.strains, *wells.functions]
    values = np.column_stack([wells.abundances, *wells.functions.values()]).tolist()
    return [
        (community, frozenset((name, f"{value:.6g}") for name, value in zip(names, row, strict=True) if value == value))
        for community, row in zip(wells.pool.names(wells.communities), values, strict=True)
    ]


def record_plate(state: State, source: TableLike, plate: int | None, options: ReadOptions) -> Arrival:
    """Store a plate's readings. Without ``plate``, it is the only one that the file can belong to."""
    number = _only_plate(state, source, options) if plate is None else state.plate(plate).number
    files = _read(state, source, number, options)
    fresh = [file for file in files if _adds_something(state, number, file, _name(source))]
    for file in fresh:
        _refuse_copy(state, number, file, _name(source))
    return Arrival(number, files[-1].wells, _store(state, source, number, fresh, options) if fresh else Change())


def _read(state: State, source: TableLike, plate: int, options: ReadOptions) -> list[Readings]:
    layout = state.plates[plate].layout
    passages = read_passages(source, layout, plate, options)
    return [Readings(_spelled_as_before(state, wells), passage) for passage, wells in passages.items()]


def _only_plate(state: State, source: TableLike, options: ReadOptions) -> int:
    if len(state.plates) == 1:
        return state.plate().number
    possible, errors = [], {}
    with warnings.catch_warnings(action="ignore", category=Notice):
        for number in state.plates:
            try:
                files = _read(state, source, number, options)
                if not any([_adds_something(state, number, file, _name(source)) for file in files]):  # noqa: C419
                    return number
                possible.append(number)
            except InputError as error:
                errors[number] = error
    if len(possible) > 1:
        raise InputError(f"{_name(source)} could be of plate {listed(possible)}. Say which, with --plate.")
    if not possible:
        likeliest = (state.pending_plates or [state.plate().number])[0]
        raise InputError(f"{_name(source)} fits no plate. As plate {likeliest}: {errors[likeliest]}")
    return possible[0]


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-6)


def _adds_something(state: State, plate: int, file: Readings, name: str) -> bool:
    """Say whether the plate lacks any of a file's values; refuse a file that contradicts one that it has."""
    earlier = [(event, other) for event, other in state.readings(plate) if other.passage == file.passage]
    if is_correction(file.wells):
        rows = csv_text(measurement_rows(file.wells))
        return all((state.folder / event.table).read_text("utf-8") != rows for event, _ in earlier)
    cells = file.cells()
    lacking = set(cells)
    for event, other in earlier:
        had = other.cells()
        lacking -= had.keys()
        if clashes := [key for key, value in cells.items() if not _same(value, had.get(key, value))]:
            well, column = first = clashes[0]
            raise InputError(
                f"{name} gives {column} {cells[first]:g} for well {well} of plate {plate}, which has {had[first]:g} "
                f"from file {event.file} ({event.name}); {counted(len(clashes), 'value')} in all would change. "
                f"To correct that file, add --replaces {event.file}. For a second measurement, give it another name "
                "or a --passage. Otherwise check --plate."
            )
    return bool(lacking)


def _refuse_copy(state: State, plate: int, file: Readings, name: str) -> None:
    """Refuse values that another plate has in the same wells: the wrong file was picked."""
    cells = file.cells()
    uses = Counter(cells.values())
    telling = {key: value for key, value in cells.items() if uses[value] == 1}
    for number in state.plates.keys() - {plate}:
        for event, other in state.readings(number):
            had = other.cells()
            copied = sum(_same(value, had[key]) for key, value in telling.items() if key in had)
            if copied >= max(_FEWEST_COPIED, len(telling) / 2):
                raise InputError(
                    f"{name} has the same values in the same wells as file {event.file} ({event.name}) of plate "
                    f"{number}, so it cannot be of plate {plate}. Check the file; if the earlier one was on the wrong "
                    f"plate, add --replaces {event.file}."
                )


def _spelled_as_before(state: State, wells: Measurements) -> Measurements:
    """Match functions to the campaign's whatever their letter case, and point out a near miss."""
    known = [*state.measurements.functions]
    known += [name for name in state.settings.goal.responses if name not in state.pool and name not in known]
    spelling = {name.casefold(): name for name in reversed(known)}
    functions = {spelling.get(name.casefold(), name): values for name, values in wells.functions.items()}
    for name in functions.keys() - set(known):
        if (hint := suggest(name, _without(known, functions))).startswith("Did"):
            notify(f"'{name}' is a function that the campaign has not seen before. {hint}")
    return replace(wells, functions=functions)


def _without(names: Iterable[str], others: Iterable[str]) -> list[str]:
    return sorted(set(names).difference(others))


def _name(source: TableLike) -> str:
    return str(source) if isinstance(source, str | os.PathLike) else "the DataFrame"


def _store(state: State, source: TableLike, plate: int | None, files: list[Readings], options: ReadOptions) -> Change:
    """Keep a measurement table of each passage, and for a plate the user's file too, byte for byte."""
    number, name = state.history.next_file, Path(_name(source)).name
    stem = f"{number:02}-" + re.sub(r"[^\w-]+", "_", Path(name).stem, flags=re.ASCII)[:40]
    stem = f"imported/{stem}" if plate is None else plate_path(plate, f"readings/{stem}")
    paths = [stem + ("" if file.passage is None else f".passage{file.passage}") + ".csv" for file in files]
    tables = {path: csv_text(measurement_rows(file.wells)) for path, file in zip(paths, files, strict=True)}
    stored: dict[str, str | bytes] = dict(tables)
    if isinstance(source, str | os.PathLike):
        original = read_bytes(source)
        if plate is not None:
            stored[f"{stem}.original" + re.sub(r"[^\w.]", "_", Path(name).suffix[:10], flags=re.ASCII)] = original
    else:
        original = "".join(tables.values()).encode()
    common = {"file": number, "name": name, "sha256": hashlib.sha256(original).hexdigest(), "plate": plate}
    events = (
        Recorded(**common, table=path, passage=file.passage, metadata=list(file.wells.metadata), options=options)
        for path, file in zip(paths, files, strict=True)
    )
    return Change(stored, tuple(events))
