"""Changes to what a campaign already holds. Nothing is deleted: each adds to the history."""

from itertools import count
from typing import Any, Literal

import numpy as np

from designer.bench.dosing import dose_plate
from designer.campaign.exclusions import selected
from designer.campaign.folder import LAYOUT, MANIFEST
from designer.campaign.history import Cancelled, Edited, Judged, Recorded, Selection, Withdrawn
from designer.campaign.plates import planned_wells, plate_files, plate_path
from designer.campaign.state import Change, State
from designer.data.doses import DosedPlate
from designer.data.plates import well_name, well_position
from designer.errors import InputError, listed, suggest
from designer.files.records import record_text
from designer.files.sheets import read_bytes
from designer.files.stocks import read_stocks
from designer.files.tables import TableLike


def cancel(state: State, plate: int, reason: str) -> Change:
    """Drop a plate that has no readings."""
    state.plate(plate)
    if files := [event.file for event in state.history.in_use if event.plate == plate]:
        raise InputError(
            f"Plate {plate} has readings (file {listed(dict.fromkeys(files))}). To leave them out of fits, use "
            "designer exclude; if they are not this plate's, use designer withdraw first."
        )
    return Change(events=(Cancelled(plate=plate, reason=reason),))


def withdraw(state: State, file: int | str, reason: str) -> Withdrawn:
    """Stop using a recorded file, given by its number or its name."""
    name = str(file).replace("\\", "/").rpartition("/")[2]
    numbers = {event.file for event in state.history.in_use if name in (str(event.file), event.name)}
    if len(numbers) > 1:
        raise InputError(f"Files {listed(sorted(numbers))} are all called {name}. Give the number of one.")
    if not numbers:
        in_use = listed(dict.fromkeys(f"{event.file} ({event.name})" for event in state.history.in_use), 30)
        known = any(name in (str(event.file), event.name) for event in state.history.of(Recorded))
        problem = f"File {name} is already withdrawn" if known else f"{state.folder} has no file {name}"
        raise InputError(f"{problem}. In use: {in_use or 'none'}.")
    return Withdrawn(file=numbers.pop(), reason=_reason(reason))


def judge(state: State, event: Literal["excluded", "included"], reason: str, **parts: Any) -> tuple[Judged, int]:
    """Exclude or include the wells that match ``parts`` (see `Selection`); return the event and their number."""
    given = {key: value for key, value in parts.items() if value is not None and np.size(value)}
    if not given:
        raise InputError("Say which wells: a --plate (with --wells), a --round (with --strain), or a --file's --rows.")
    if "wells" in given:
        given["wells"] = [well_name(*well_position(well)) for well in np.atleast_1d(given["wells"])]
        if "file" not in given and "plate" not in given and len(state.plates) != 1:
            raise InputError("Say which plate the wells are on, with --plate.")
        if "file" not in given:
            given["plate"] = state.plate(given.get("plate")).number
    if "rows" in given and "file" not in given:
        raise InputError("Say which imported file the rows are in, with --file; designer status lists the files.")
    if "strain" in given:
        given["strain"] = state.pool.strains[state.pool.index(given["strain"])]
    if "plate" in given:
        state.plate(given["plate"])
    if "round" in given:
        given["round"] = _round(state, str(given["round"]))
    selection = Selection.parse(given, "The wells")
    wells = state.measurements.rows(selected(state.measurements, selection))
    missed = set(selection.wells).difference(wells.text("well"))
    missed |= set(map(str, selection.rows)).difference(wells.text("row"))
    if missed or not len(wells):
        what = listed(sorted(missed)) or "that"
        raise InputError(f"No well of {state.folder} matches {what}. designer status lists its plates and files.")
    return Judged(event=event, selection=selection, reason=_reason(reason)), len(wells)


def _round(state: State, name: str) -> str:
    rounds = list(dict.fromkeys(state.measurements.text("round")))
    if name not in rounds:
        raise InputError(f"{state.folder} has no round '{name}'. {suggest(f'import-{name}', rounds)}")
    return name


def _reason(text: str) -> str:
    if not text.strip():
        raise InputError("Give a reason; it is kept in the campaign's history.")
    return text.strip()


def dose(state: State, number: int | None, stocks: TableLike | None, **changes: Any) -> tuple[DosedPlate, Change]:
    """Work out a plate's volumes; the change stores whatever was given."""
    if number is None and len(state.pending_plates) > 1:
        raise InputError(f"Plates {listed(state.pending_plates)} are all waiting to be made. Say which, with --plate.")
    plate = state.plate(number)
    manifest, dosing = plate.manifest, plate.manifest.dosing.changed("Dosing", **changes)
    kept = {} if changes.get("stock_od") is not None else manifest.stocks
    known = kept if stocks is None else read_stocks(stocks, state.pool)
    dosed = dose_plate(plate.layout, dosing, known, plate.number)
    manifest = manifest.model_copy(update={"dosing": dosing, "stocks": known, "doses": dosed.dosing})
    return dosed, Change({plate_path(plate.number, MANIFEST): record_text(manifest)})


def accept_edits(state: State, number: int | None) -> Change:
    """Take layout.csv, as the user edited it, for what is on the plate."""
    plate = state.plate(number)
    layout = plate.read_layout()
    read = {well for _, file in state.readings(plate.number) for well in file.wells.text("well")}
    if dropped := read.difference(layout.wells):
        raise InputError(f"Well {listed(sorted(dropped))} has readings. Keep its row, and use designer exclude.")
    manifest = plate.manifest.model_copy(update=planned_wells(layout))
    files = {plate_path(plate.number, MANIFEST): record_text(manifest)}
    before = dict(zip(plate.planned.wells, plate.planned.names, strict=True))
    after = dict(zip(layout.wells, layout.names, strict=True))
    was = {well: before.get(well) for well in before | after if before.get(well) != after.get(well)}
    return Change(files, (Edited(plate=plate.number, was=was),))


def restore_layout(state: State, number: int | None) -> Change:
    """Write layout.csv afresh from the manifest, keeping the file that was there beside it."""
    plate = state.plate(number)
    files: dict[str, str | bytes] = dict(plate_files(plate.number, plate.planned, plate.manifest))
    if plate.path(LAYOUT).is_file():
        spare = next(name for copy in count(1) if not plate.path(name := f"layout.edited-{copy}.csv").exists())
        files[plate_path(plate.number, spare)] = read_bytes(plate.path(LAYOUT))
    return Change(files)
