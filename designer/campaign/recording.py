"""Takes a file of readings into a campaign: on the right plate, only once, and never over another value."""

from dataclasses import dataclass, replace

from designer.bench.readings.options import ReadOptions
from designer.campaign.amending import withdraw
from designer.campaign.exclusions import BY_HAND, decided
from designer.campaign.history import Event, Judged, Recorded, Selection
from designer.campaign.matching import match_functions, only_plate, read_as_plate
from designer.campaign.merging import Readings
from designer.campaign.overlaps import adds_something, is_repeated, refuse_copy, row_keys
from designer.campaign.state import Change, State
from designer.campaign.storing import store
from designer.data.arrays import is_among
from designer.data.measurements import Measurements
from designer.errors import InputError, listed, notify
from designer.files.measurements import read_measurements
from designer.files.tables import TableLike, table_name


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
        state, events = state.extended(withdrawal), [withdrawal]
    if imported or (plate is None and not state.plates):
        arrival = import_wells(
            state, source, read_measurements(source, options.columns, state.pool).measurements, options
        )
    else:
        arrival = _record_plate(state, source, plate, options, update)
    events += arrival.change.events
    if replaces is not None:
        events += _carried_over(before, old, arrival)
    return replace(arrival, change=Change(arrival.change.files, tuple(events)))


def import_wells(state: State, source: TableLike, wells: Measurements, options: ReadOptions) -> Arrival:
    """Store measurements from outside the campaign's plates, unless it has them already."""
    wells = match_functions(state, wells, table_name(source))
    for event, file in [pair for plate in (None, *state.plates) for pair in state.readings(plate)]:
        if is_repeated(wells, table_name(source), event, file.wells):
            return Arrival(event.plate, wells, Change())
    return Arrival(None, wells, store(state, source, None, [Readings(wells)], options))


def _record_plate(state: State, source: TableLike, plate: int | None, options: ReadOptions, update: bool) -> Arrival:
    """Store a plate's readings. Without ``plate``, it is the only one that the file can belong to."""
    name = table_name(source)
    number = only_plate(state, source, options, update) if plate is None else state.plate(plate).number
    layout, files = state.plates[number].layout, read_as_plate(state, source, number, options, update)
    fresh = [file for file in files if adds_something(state, number, file, name)]
    for file in fresh:
        refuse_copy(state, number, file, name)
        _report_shadowed(state, number, file, name)
        # References and re-tests may honestly agree with imported wells; untried communities cannot be among them.
        untried = file.wells.rows(is_among(file.wells.communities, layout.communities[layout.having("new")]))
        for event, imported in state.readings(None):
            if is_repeated(untried, name, event, imported.wells):
                raise InputError(
                    f"{name} was imported as file {event.file}. To move it here, add --replaces {event.file}."
                )
    return Arrival(number, files[-1].wells, store(state, source, number, fresh, options) if fresh else Change())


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
