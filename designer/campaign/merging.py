"""Joins the files that were recorded for one plate, which may arrive weeks apart."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from designer.bench.readings_echo import is_correction, received
from designer.data.arrays import Floats
from designer.data.layout import Layout
from designer.data.measurements import Measurements


@dataclass(frozen=True)
class Readings:
    """One file's wells on one plate; ``passage`` is None for the plate's final state."""

    wells: Measurements
    passage: int | None = None

    def cells(self) -> dict[tuple[str, str], float]:
        """Return every value by well and column."""
        wells = self.wells
        columns = dict(zip(wells.pool.strains, wells.abundances.T, strict=True)) | {"reads": wells.reads}
        return {
            (well, name): value
            for name, values in (columns | dict(wells.functions)).items()
            for well, value in zip(wells.text("well"), values.tolist(), strict=True)
            if not math.isnan(value)
        }


def merge(layout: Layout, files: Sequence[Readings], plate: int, round_: int) -> Measurements:
    """Return a row for each of the plate's wells.

    Each function, and the abundances as a whole, come from the last passage in which they were measured.
    A well that is missing there stays empty, since an earlier passage's value would mean something else.
    """
    reports = [file.wells for file in files if is_correction(file.wells)]
    origins = [f"plate {plate}, well {well}" for well in layout.wells]
    merged = Measurements.unread(layout.pool, received(layout.communities, layout.wells, reports), origins)
    row_of = {well: row for row, well in enumerate(layout.wells)}
    functions: dict[str, Floats] = {}
    texts = {"plate": [str(plate)], "round": [str(round_)], "well": layout.wells, "role": layout.roles}
    metadata = {name: np.resize(np.array(cells, dtype=object), len(layout)) for name, cells in texts.items()}
    passage_of: dict[str, int | None] = {}
    for file in sorted(files, key=lambda file: -math.inf if file.passage is None else -file.passage):
        wells, rows = file.wells, [row_of[well] for well in file.wells.text("well")]
        if not np.isnan(wells.abundances).all() and passage_of.setdefault("", file.passage) == file.passage:
            _fill(merged.abundances, rows, wells.abundances)
            _fill(merged.reads, rows, wells.reads)
        for name, values in wells.functions.items():
            if not np.isnan(values).all() and passage_of.setdefault(name, file.passage) == file.passage:
                _fill(functions.setdefault(name, np.full(len(layout), np.nan)), rows, values)
        for name in [name for name in wells.metadata if name not in (*texts, "arrived")]:
            column = metadata.setdefault(name, np.full(len(layout), "", dtype=object))
            for row, text in zip(rows, wells.metadata[name], strict=True):
                column[row] = "; ".join(dict.fromkeys(filter(None, [column[row], text])))
    return replace(merged, functions=functions, metadata=metadata)


def _fill(target: Floats, rows: list[int], values: Floats) -> None:
    target[rows] = np.where(np.isnan(target[rows]), values, target[rows])
