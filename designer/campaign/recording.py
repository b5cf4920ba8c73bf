"""Takes a file of readings into a campaign: on the right plate, only once, and never over another value."""

import hashlib
import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from designer.bench.readings.options import ReadOptions
from designer.bench.readings.plate import read_passages
from designer.campaign.amending import withdraw
from designer.campaign.exclusions import BY_HAND, decided
from designer.campaign.history import Event, Judged, Recorded, Selection
from designer.campaign.merging import Readings
from designer.campaign.overlaps import adds_something, echoes_a_plate, is_repeated, refuse_copy, row_keys
from designer.campaign.plates import plate_path
from designer.campaign.state import Change, State
from designer.data.measurements import Measurements
from designer.errors import InputError, Notice, listed, notify, suggest
from designer.files.measurements import measurement_rows, read_measurements
from designer.files.output import csv_text
from designer.files.sheets import read_bytes
from designer.files.tables import TableLike


@dataclass(frozen=True)
class Arrival:
    """A file's wells and where they belong; ``change`` is empty when the campaign already has them all."""

    plate: int | None
    wells: Measurements
    change: Change


def record(
    state: State,
    source: TableLike,
    plate: int | None,
    options: ReadOptions,
    *,
    replaces: int | str | None,
    update: bool,
    imported: bool,
) -> Arrival:
    """Take a file in, as `Campaign.record` describes."""
    if imported and (plate is not None or update):
        raise InputError("Imported measurements belong to no plate, so --imported goes without --plate and --update.")
    before, events = state, list[Event]()
    if replaces is not None:
        withdrawal = withdraw(state, replaces, f"replaced by file {state.history.next_file}")
        old = next(event for event in state.history.in_use if event.file == withdrawal.file)
        if not imported and plate is None:
            imported, plate = old.plate is None, old.plate
        state, events = replace(state, history=state.history.extended(withdrawal)), [withdrawal]
    if imported or (plate is None and not state.plates):
        arrival = import_wells(
            state, source, read_measurements(source, options.columns, state.pool).measurements, options
        )
    else:
        arrival = _record_plate(state, source, plate, options, update)
    events += [*arrival.change.events, *(_carried_over(before, old, arrival) if events else ())]
    return replace(arrival, change=Change(arrival.change.files, tuple(events)))


def import_wells(state: State, source: TableLike, wells: Measurements, options: ReadOptions) -> Arrival:
    """Store measurements from outside the campaign's plates, unless it has them already."""
    wells = _named(state, wells, _name(source))
    for event, file in [pair for plate in (None, *state.plates) for pair in state.readings(plate)]:
        if is_repeated(wells, _name(source), event, file.wells):
            return Arrival(event.plate, wells, Change())
    return Arrival(None, wells, _store(state, source, None, [Readings(wells)], options))


def _record_plate(state: State, source: TableLike, plate: int | None, options: ReadOptions, update: bool) -> Arrival:
    """Store a plate's readings. Without ``plate``, it is the only one that the file can belong to."""
    name = _name(source)
    number = _only_plate(state, source, options, update) if plate is None else state.plate(plate).number
    files = _read(state, source, number, options, update)
    fresh = [file for file in files if adds_something(state, number, file, name)]
    for file in fresh:
        refuse_copy(state, number, file, name)
        _report_shadowed(state, number, file, name)
        for event, imported in state.readings(None):
            if is_repeated(file.wells, name, event, imported.wells):
                raise InputError(
                    f"{name} was imported as file {event.file}. To move it here, add --replaces {event.file}."
                )
    return Arrival(number, files[-1].wells, _store(state, source, number, fresh, options) if fresh else Change())


def _read(state: State, source: TableLike, plate: int, options: ReadOptions, update: bool) -> list[Readings]:
    passages = read_passages(source, state.plates[plate].layout, plate, options)
    return [Readings(_named(state, wells, _name(source)), passage, update) for passage, wells in passages.items()]


def _only_plate(state: State, source: TableLike, options: ReadOptions, update: bool) -> int:
    """Find a file's plate: by its communities, or as the only one to lack a whole plate of such readings."""
    if len(state.plates) == 1:
        return state.plate().number
    name, readable, open_, errors = _name(source), {}, [], {}
    with warnings.catch_warnings(action="ignore", category=Notice):
        for number in state.plates:
            try:
                readable[number] = files = _read(state, source, number, options, update)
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
        is_known = isinstance(source, str | os.PathLike) and hashlib.sha256(read_bytes(source)).hexdigest() in known
        if is_whole and not is_known and not echoes_a_plate(state, number, file):
            return number
    raise InputError(f"{name} could be of plate {listed(readable)}. Say which, with --plate.")


def _report_shadowed(state: State, plate: int, file: Readings, name: str) -> None:
    final = {column for _, other in state.readings(plate) if other.passage is None for _, column in other.cells()}
    if file.passage is not None and (columns := final.intersection(column for _, column in file.cells())):
        notify(
            f"{name}: fits keep using the {listed(sorted(columns))} that plate {plate} has from a file with no "
            "passage, which counts as the last. If it is not, record that file again with --passage and --replaces."
        )


def _carried_over(state: State, old: Recorded, arrival: Arrival) -> tuple[Judged, ...]:
    """Check that a replacement loses nothing unnoticed, and repeat the exclusions of an imported file's rows."""
    before = state.measurements.rows(state.measurements.text("import") == str(old.file))
    held = max(file.wells.has_reading.sum() for event, file in state.readings(old.plate) if event.file == old.file)
    if arrival.wells.has_reading.sum() < held / 2:
        raise InputError(
            f"The new file has under half of the wells of file {old.file}, and the others would be lost. To correct "
            f"some of a plate's wells, use --update instead of --replaces; otherwise withdraw file {old.file} first."
        )
    if arrival.plate is not None or not arrival.change.events:
        return ()
    keys, names = row_keys(arrival.wells, before), state.pool.names(arrival.wells.communities)
    events, reasons = [], decided(before, state.history.of(Judged))[0]
    for row, key in enumerate(row_keys(before, arrival.wells)):
        if reasons[row]:
            # By its values, or else by its place if its values are what was corrected.
            places = [place for place, other in enumerate(keys) if other == key]
            places = [row] if row in places or (not places and names[row : row + 1] == [key[0]]) else places[:1]
            if places:
                selection = Selection(file=state.history.next_file, rows=[places[0] + 2])
                events.append(Judged(event="excluded", selection=selection, reason=reasons[row].removeprefix(BY_HAND)))
            else:
                notify(f"{before.origins[row]} was excluded, and the new file has no row like it.")
    return tuple(events)


def _named(state: State, wells: Measurements, source: str) -> Measurements:
    """Match functions to the campaign's whatever their letter case, point out a near miss, and refuse predictions."""
    for name in (*state.pool.strains, *wells.functions):
        if f"{name}_low" in wells.functions and f"{name}_high" in wells.functions:
            raise InputError(
                f"{source} has {name}, {name}_low and {name}_high, as predictions do. Record what was measured; "
                "if this is, leave the last two out with --ignore."
            )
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
        Recorded(
            **common,
            table=path,
            passage=file.passage,
            update=file.update,
            metadata=list(file.wells.metadata),
            options=options,
        )
        for path, file in zip(paths, files, strict=True)
    )
    return Change(stored, tuple(events))
