"""Sets a new file against what a campaign holds, so that no reading is doubled, changed or put on the wrong plate."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from designer.bench.readings.echo import is_correction
from designer.campaign.history import Recorded
from designer.campaign.merging import Readings, by_precedence
from designer.campaign.state import State
from designer.data.measurements import Measurements
from designer.errors import InputError, counted, listed

RowKey: TypeAlias = tuple[str, tuple[str, ...], tuple[str, ...]]
_LABELS = ("round", "replicate", "passage")
_FEWEST_COPIED = 5
"""Fewer distinct values than this can agree by chance."""
_ALIKE = 0.95
"""Plates are laid out at random, so two never correlate this well by position."""


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-6)


def adds_something(state: State, plate: int, file: Readings, name: str) -> bool:
    """Say whether a file changes its plate. Only an update may contradict a value that the plate has."""
    earlier = [(event, other) for event, other in state.readings(plate) if other.passage == file.passage]
    if is_correction(file.wells):
        return all(other.remarks() != file.remarks() for _, other in earlier)
    events = {id(other): event for event, other in earlier}
    had: dict[tuple[str, str], tuple[float, Recorded]] = {}
    for other in by_precedence([other for _, other in earlier]):
        had = {key: (value, events[id(other)]) for key, value in other.cells().items()} | had
    cells = file.cells()
    clashes = [key for key, value in cells.items() if key in had and not _same(value, had[key][0])]
    if clashes and not file.update:
        (well, column), (value, event) = clashes[0], had[clashes[0]]
        raise InputError(
            f"{name} gives {column} {cells[well, column]:g} for well {well} of plate {plate}, which has {value:g} "
            f"from file {event.file} ({event.name}); {counted(len(clashes), 'value')} in all would change. Check "
            f"--plate. To correct just these wells, add --update; to correct that whole file, --replaces {event.file}. "
            "To keep both, give the column another name."
        )
    remarks = file.remarks().difference(*(other.remarks() for _, other in earlier))
    return bool(clashes or remarks or cells.keys() - had.keys())


def _other_plates(state: State, plate: int) -> Iterator[tuple[Recorded, dict[tuple[str, str], float]]]:
    """Yield each file of every other plate, with its values by well and column."""
    for number in state.plates.keys() - {plate}:
        for event, other in state.readings(number):
            yield event, other.cells()


def refuse_copy(state: State, plate: int, file: Readings, name: str) -> None:
    """Refuse values that another plate has in the same wells: the wrong file was picked."""
    cells = file.cells()
    uses = Counter(cells.values())
    for event, had in _other_plates(state, plate):
        pairs = [(value, had[key]) for key, value in cells.items() if key in had and uses[value] == 1]
        if sum(_same(*pair) for pair in pairs) >= max(_FEWEST_COPIED, len(pairs) / 2):
            raise InputError(
                f"{name} has the same values in the same wells as file {event.file} ({event.name}) of plate "
                f"{event.plate}, so it cannot be of plate {plate}. Check the file; if the earlier one was on the wrong "
                f"plate, add --replaces {event.file}."
            )


def echoes_a_plate(state: State, plate: int, file: Readings) -> bool:
    """Say whether a column follows another plate's well by well, as that plate's readings in other units would."""
    cells = file.cells()
    for _, had in _other_plates(state, plate):
        for column in {column for _, column in cells}:
            pairs = np.array([(value, had[key]) for key, value in cells.items() if key[1] == column and key in had])
            if len(pairs) >= _FEWEST_COPIED and np.ptp(pairs, axis=0).all() and np.corrcoef(pairs.T)[0, 1] > _ALIKE:
                return True
    return False


def row_keys(wells: Measurements, other: Measurements) -> list[RowKey]:
    """Identify rows by their community, and by the rounds and values of the columns that ``other`` has too."""
    columns = [wells.functions[name] for name in sorted(wells.functions.keys() & other.functions.keys())]
    if wells.has_abundances and other.has_abundances:
        columns += list(wells.abundances.T)
    values = np.column_stack([np.empty((len(wells), 0)), *columns]).tolist()
    labels = [name for name in _LABELS if name in wells.metadata and name in other.metadata]
    return [
        # Rounded, since a spreadsheet may have saved one of the two.
        (community, tuple(wells.metadata[name][row] for name in labels), tuple(f"{value:.6g}" for value in values[row]))
        for row, community in enumerate(wells.pool.names(wells.communities))
    ]


def is_repeated(wells: Measurements, name: str, event: Recorded, other: Measurements) -> bool:
    """Say whether a recorded file has all of ``wells`` already; refuse wells that it has in part."""
    wells = wells.rows(wells.has_reading)
    keys = row_keys(wells, other)
    mine, theirs = Counter(keys), Counter(key for key in row_keys(other, wells) if set(key[2]) - {"nan"})
    telling = {key for key in mine & theirs if any(map(_is_precise, key[2]))}
    labelled_alike = all((label in wells.metadata) == (label in other.metadata) for label in _LABELS)
    if not (telling or labelled_alike):
        return False
    columns = wells.functions.keys() <= other.functions.keys() and wells.has_abundances <= other.has_abundances
    if mine and mine <= theirs and columns and wells.excluded.sum() <= other.excluded.sum():
        return True
    # Even precise values agree now and then, but not in most of the communities that two experiments share.
    shared = len({key[0] for key in mine} & {key[0] for key in theirs})
    is_copy = len(telling) >= max(min(_FEWEST_COPIED, shared), 1) and len(mine & theirs) > shared / 2
    if is_copy or (min(mine.total(), theirs.total()) >= _FEWEST_COPIED and (theirs <= mine or mine <= theirs)):
        rows = [origin.rpartition(", ")[2] for origin, key in zip(wells.origins, keys, strict=True) if key in theirs]
        raise InputError(
            f"{name} repeats {counted(len(rows), 'row')} of file {event.file} ({event.name}), which would count twice: "
            f"{listed(rows, 20)}. If it is a newer version of that file, add --replaces {event.file}; otherwise delete "
            "those rows."
        )
    return False


def _is_precise(value: str) -> bool:
    """Zeros, pure cultures and small scores recur by chance; three significant digits seldom do."""
    return len(value.partition("e")[0].replace(".", "").strip("-0")) >= 3 and value != "nan"
